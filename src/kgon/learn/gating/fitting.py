"""The one path from labelled rows to chains of gates: design, validate, refit, prove."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from kgon.errors import InputError
from kgon.families.maximize import DEFAULT_TIME_LIMIT
from kgon.learn.gating.design import Design, Settings
from kgon.learn.gating.proof import Prover, can_be_met
from kgon.learn.gating.results import Chain, GateFit, open_gate
from kgon.learn.objectives import check_objective
from kgon.learn.results import FitProgress
from kgon.learn.rows import Rows, encoded_groups
from kgon.model.gates import Gate
from kgon.model.scores import Floor, Scores
from kgon.regions import Union
from kgon.solvers.budget import Budget

Name = TypeVar("Name", bound=Hashable)

MOST_GATES = 16
MOST_POPULATIONS = 500


def fit_chains(
    points: ArrayLike,
    codes: ArrayLike,
    populations: Mapping[Name, int],
    *,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    max_gates: int = 3,
    shape: str = "polygon",
    beta: float = 1.0,
    min_precision: float | None = None,
    min_recall: float | None = None,
    exact: bool = False,
    importance: bool = False,
    time_limit: float | str | None = "auto",
    n_jobs: int | None = -1,
    progress: Callable[[FitProgress], None] | None = None,
) -> dict[Name, Chain]:
    """A chain of gates for each population, against all other rows; the purest chain first.

    Args:
        points: An (n, d) array. NaN is a blank: it counts against the use of its column, and costs
            its row only if a gate uses that.
        codes: A whole number for each row, which says what class it is of.
        populations: The name and the code of each class to gate.
        weights: How much each row counts, 0 or more.
        groups: The sample or donor of each row. Validation then leaves out whole groups.
        max_gates: The most gates in a chain.
        shape: "polygon", which is a box where no slant pays, or "box".
        beta: How many times more important yield is than purity.
        min_precision: Aim at the most yield with this purity, in training and in validation.
        min_recall: Aim at the most purity with this yield.
        exact: Refit the gates until each is optimal on the training rows, given the others. By
            default they are placed to do well on new rows, and the gap to that optimum is proven.
        importance: Also validate a chain without each column that is used.
        time_limit: Seconds for everything, not counting compilation; None for no limit, and "auto"
            for 30 a population, or 120 with `importance`. At the limit, or on Ctrl-C, the best
            chains so far are returned.
        n_jobs: Threads; -1 is all cores. A fit that the clock never cuts does not depend on it.
        progress: Called about 20 times a second.
    """
    usual_limit = DEFAULT_TIME_LIMIT * len(populations) * (4 if importance else 1)
    limit: Any = usual_limit if time_limit == "auto" else time_limit
    check_objective("fbeta", beta)
    _check_counts(max_gates, len(populations))
    if shape not in ("polygon", "box"):
        raise InputError(f"The shape of a gate is 'polygon' or 'box', not {shape!r}.")
    floor = Floor.of(min_precision, min_recall)
    settings = Settings(int(max_gates), float(beta), floor, shape == "box", exact, importance)
    names, numbers = ([], None) if groups is None else encoded_groups(groups, np.size(codes))
    fitting = _Fitting(settings, names)

    def report() -> None:
        if progress:
            score, stage = 0.0 if fitting.latest is None else fitting.latest.score, fitting.stage
            progress(FitProgress(score, 1, budget.seconds, budget.compiling, "fbeta", stage))

    def work() -> dict[Name, Chain]:
        return fitting.fit(
            Rows.checked(points, codes, weights, groups=numbers), populations, budget
        )

    budget = Budget(limit, n_jobs, report)
    return dict(sorted(budget.run(work).items(), key=lambda item: -item[1].scores.precision))


def _check_counts(max_gates: object, populations: int) -> None:
    if not isinstance(max_gates, Integral) or not 1 <= int(max_gates) <= MOST_GATES:
        raise InputError(
            f"The most gates must be a whole number from 1 to {MOST_GATES}, not {max_gates!r}."
        )
    if not 1 <= populations <= MOST_POPULATIONS:
        raise InputError(
            f"There are {populations:,} populations, and 1 to {MOST_POPULATIONS} can be gated."
        )


class _Fitting:
    """The stages of one fit."""

    def __init__(self, settings: Settings, group_names: Sequence[Any]) -> None:
        self.settings, self.group_names, self.stage = settings, group_names, ""
        self.latest: Design | Chain | None = None

    def fit(self, rows: Rows, populations: Mapping[Name, int], budget: Budget) -> dict[Name, Chain]:
        """Every population gets its gates before any time goes on proofs."""
        if rows.labels.dtype.kind not in "biu":
            raise InputError(f"`codes` must be whole numbers, not {rows.labels.dtype} values.")
        present = np.unique(rows.labels).tolist()
        if len(present) < 2:
            raise InputError("Gating needs rows of two classes, but there is only one class.")
        for name, code in populations.items():
            if code not in present:
                raise InputError(f"The class {name!r} has no rows to learn from.")
        self.rows = rows.merged(np.random.default_rng(0))
        self._labelled = lru_cache(1)(partial(_labelled, rows, self.rows))
        blanks = np.isnan(rows.points).sum(axis=0) if rows.has_blanks.any() else rows.has_blanks
        self.plane = tuple(np.flatnonzero(blanks == 0)[:2].tolist() or [int(blanks.argmin())])
        """The columns of a gate that has no sides, chosen to cost the fewest rows."""
        chains: dict[Name, Chain] = {}
        for name, code in populations.items():
            self.stage, self.latest = f"designing gates for {name}", None
            with budget.part(budget.remaining / (len(populations) - len(chains))) as part:
                chains[name] = self._design(code, part)
        while True:
            columns = _columns_of(step for chain in chains.values() for step in chain)
            for done, (name, code) in enumerate(populations.items()):
                self.stage, self.latest = f"proving the gates of {name}", chains[name]
                with budget.part(budget.remaining * 2 / (len(populations) - done)) as part:
                    chains[name] = self._prove(code, chains[name], columns, part)
            # A refit can make a gate idle, and so give back the rows that were blank for it.
            left = _columns_of(step for chain in chains.values() for step in chain)
            if (rows.complete(left) == rows.complete(columns)).all():
                return chains

    def _design(self, code: int, budget: Budget) -> Chain:
        """The best gates that the time allows. With no time at all, a gate that selects nothing."""
        gates, scale, validated = [], np.ones(self.rows.points.shape[1]), None
        if not budget.stopped:
            self.latest = design = Design(self.rows.of_class(code), self.settings, budget)
            if (found := design.gates()) is not None:
                gates = found or [Gate(self.plane, open_gate(len(self.plane)))]
            scale, validated = design.units.scale, design.validated(self.group_names)
        stopped, beta, floor = budget.stopped, self.settings.beta, self.settings.floor
        labelled, unlabelled = self._labelled(_columns_of(gates) or self.plane)
        labelled = labelled.of_class(code)
        steps = Prover(labelled, gates, beta, floor).steps() if gates else self._nothing(labelled)
        return Chain(steps, beta, validated, stopped, tuple(scale.tolist()), unlabelled, floor)

    def _nothing(self, rows: Rows) -> tuple[GateFit, ...]:
        missed = Scores(0, 0, *map(float, rows.totals))
        return (GateFit(self.plane, Union((), len(self.plane)), missed, 1.0, False),)

    def _prove(self, code: int, chain: Chain, columns: tuple[int, ...], budget: Budget) -> Chain:
        """The chain after the exact refits, on the rows that are complete in all `columns`."""
        (rows, unlabelled), unbegun = self._labelled(columns), chain.stopped and not chain.score
        if unbegun and unlabelled != chain.unlabelled:
            steps = self._nothing(rows.of_class(code))
            chain = replace(chain, steps=steps, unlabelled=unlabelled)
        if (budget.stopped or unbegun) and unlabelled == chain.unlabelled:
            return replace(chain, stopped=budget.stopped or chain.stopped)
        prover = Prover(rows.of_class(code), chain.gates, chain.beta, chain.floor)
        exact, has_margin = self.settings.exact, chain.validated and chain.validated.margin
        trades = exact or not (has_margin or chain.floor)
        stopped = prover.settle(exact, budget, trades) or chain.stopped
        chain = replace(chain, steps=prover.steps(), stopped=stopped, unlabelled=unlabelled)
        if chain.floor and not chain.meets_floor:
            return replace(
                chain, out_of_reach=not can_be_met(chain.floor, self.rows.of_class(code))
            )
        return chain


def _labelled(given: Rows, merged: Rows, columns: tuple[int, ...]) -> tuple[Rows, int]:
    """The merged rows that are complete in `columns`, and how many of the given ones are not."""
    return merged.where(merged.complete(columns)), int((~given.complete(columns)).sum())


def _columns_of(gates: Iterable[Gate | GateFit]) -> tuple[int, ...]:
    return tuple(sorted({column for gate in gates for column in gate.columns}))
