"""The one path from labelled rows to a fitted shape, which is `exact` or `validated`."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from kgon.errors import InputError
from kgon.families import Family, Polyhedra
from kgon.families.maximize import DEFAULT_TIME_LIMIT, check_options
from kgon.learn.exact import ExactFitting, columns_used, pilot_of
from kgon.learn.objectives import Formula, objective_for
from kgon.learn.permutations import check_permutations
from kgon.learn.results import FitProgress, ShapeFit
from kgon.learn.rows import Rows
from kgon.learn.validated.scope import Scope, is_auto, is_exact
from kgon.learn.workers import Workers, cluster
from kgon.model.scores import Floor
from kgon.solvers.budget import Budget


def fit_shape(
    family: Family | str,
    points: ArrayLike,
    positive: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    inside: bool | None = None,
    objective: str | Formula = "auto",
    beta: float = 1.0,
    min_precision: float | None = None,
    min_recall: float | None = None,
    permutations: int = 0,
    seed: int = 0,
    n_columns: int | str | None = None,
    exact: bool | None = None,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    gap: float | None = None,
    n_jobs: int | None = -1,
    method: str = "auto",
    scheduler: str | None = None,
    progress: Callable[[FitProgress], None] | None = None,
) -> ShapeFit:
    """Find the shape of `family`, and its columns, that best single out the `positive` rows.

    Args:
        family: The shapes to search. A size of "auto" is validated; "auto" itself chooses the
            family, size and columns.
        points: An (n, d) array with at least as many columns as a shape takes. NaN is a blank: it
            counts against the choice of its column, and costs its row only if that is chosen.
        positive: True or False for each row.
        weights: How much each row counts, 0 or more.
        groups: The sample or donor of each row. Validation of a size keeps each group together.
        inside: True to put the positives inside, False the others; by default, whichever is better.
        objective: "errors", "balanced", "fbeta", "mcc", "entropy", "significance", or a function of
            tp, fp, fn and tn to maximise. "auto" is "errors", unless `beta` is not 1 or a class is
            so rare that the shape with the fewest errors would all but ignore it.
        beta: How many times more important recall is than precision in F-beta.
        min_precision: Seek the most recall among the shapes with this precision.
        min_recall: Seek the most precision among the shapes with this recall.
        permutations: Shuffles of the labels that test whether so good a shape could be chance.
        seed: Of the shuffles.
        n_columns: How many columns a shape uses: a number, "all", or "auto" for those that help.
            By default a polyhedron uses three, and a box, ball or halfspace all.
        exact: True for the optimum on the training rows, and False for a short rule that aims at
            new rows. That is the default for "auto", for "all" or "auto" columns, for polyhedra in
            over three columns, and for unions of polyhedra or boxes.
        time_limit: Seconds for the whole fit, not counting compilation; None for no limit. At the
            limit, or on Ctrl-C, the best shape so far is returned with a valid bound.
        gap: The share by which the shape may fall short of the bound, measured in errors saved over
            the best constant guess, or in F-beta. The default is that of `maximize`.
        n_jobs: Threads; -1 is all cores. A search that the clock never cuts does not depend on it.
        method: "auto" for the fast solver, "sweep" for the paper's own algorithm.
        scheduler: The address of a Dask scheduler, whose workers then search the columns. Any
            backend that is set with `joblib.parallel_config` is used likewise.
        progress: Called about 20 times a second.
    """
    exact = is_exact(family, n_columns, exact)
    kind: Any = Polyhedra() if is_auto(family) else family
    check_options(pilot_of(kind), time_limit, gap, method)
    maker = objective_for(objective, beta, Floor.of(min_precision, min_recall))
    check_permutations(permutations, seed)
    if permutations and not exact:
        raise InputError("Permutations need an exact fit, and this one aims at new rows.")
    if permutations and kind.chooses_size:
        raise InputError(f"Permutations need a fixed number of {kind.size_name}, not 'auto'.")
    if inside not in (None, True, False):
        raise InputError(f"`inside` must be True, False or None, not {inside!r}.")

    def work() -> ShapeFit:
        rows = Rows.of_two_classes(points, positive, weights, kind.order_only, groups)
        offered = rows.points.shape[1]
        if exact:
            used = columns_used(kind, offered, n_columns)
            fitting: Any = ExactFitting(kind, rows, used, inside, gap, workers, permutations, seed)
        else:
            from kgon.learn.validated.fitting import ValidatedFitting  # which loads its kernels

            scope = Scope.of(family, n_columns, offered)
            fitting = ValidatedFitting(scope, rows, inside, gap, workers)
        with budget.reporting(lambda: progress(fitting.progress(budget)) if progress else None):
            return fitting.fit(maker, budget)

    with cluster(scheduler):
        workers, budget = Workers(method), Budget(time_limit, n_jobs)
        return budget.run(work)
