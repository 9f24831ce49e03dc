"""`kgon fit`."""

from functools import partial
from typing import Any

from kgon.cli.app import command
from kgon.cli.options import (
    PERMUTATIONS,
    SCHEDULER,
    SEARCH,
    SHAPE,
    File,
    FloorOptions,
    Outputs,
    Reading,
    SearchOptions,
    choice,
)
from kgon.cli.pipeline import read_and_learn
from kgon.cli.progress import LiveProgress
from kgon.cli.shapes import ShapeOptions
from kgon.cli.terminal import note
from kgon.errors import InputError

_INSIDES = {"positive": True, "negative": False, "either": None}


@command
def fit(
    file: File,
    reading: Reading,
    shape: ShapeOptions,
    search: SearchOptions,
    floor: FloorOptions,
    outputs: Outputs,
    dimensions: str | None = SHAPE(
        "--dimensions N|all|auto", "Columns of a box, ball, halfspace or polyhedron."
    ),
    exact: bool | None = SEARCH(
        "--exact/--no-exact", "The training optimum, or a rule for new rows."
    ),
    inside: str = SHAPE(
        "--inside CLASS", "positive, negative or either, whichever is better.", "either"
    ),
    objective: str = SEARCH(
        "--objective NAME", "errors, balanced, f1, fbeta, mcc, entropy, significance.", "auto"
    ),
    gap: float | None = SEARCH(
        "--gap SHARE", "Stop when proven this close; 0 for the exact optimum."
    ),
    method: str = SEARCH("--method auto|sweep", "sweep is the paper's own slow algorithm.", "auto"),
    permutations: int = PERMUTATIONS(0),
    scheduler: str | None = SCHEDULER,
) -> None:
    """Find the provably best shape around one class of rows, or a short rule."""
    from kgon.cli.reports.classes import ClassesReport
    from kgon.cli.reports.shape import ShapeReport
    from kgon.families import Boxes
    from kgon.families.maximize import DEFAULT_TIME_LIMIT
    from kgon.learn.datasets import columns_to_use, fit_dataset, fit_every_class
    from kgon.learn.objectives import OBJECTIVES
    from kgon.learn.validated.scope import is_exact
    from kgon.model.dataset import Dataset
    from kgon.model.rule import Rule

    family: Any = shape.family_or_auto()
    side, asked = choice("--inside", inside, _INSIDES), _dimensions(dimensions)
    exact = is_exact(family, asked, exact)
    names = {name: name for name in ("auto", *OBJECTIVES)}
    goal = choice("--objective", objective, names | {"f1": "fbeta"})
    if search.beta is not None and objective.lower() not in ("auto", "fbeta"):
        raise InputError(f"--beta goes with --objective fbeta, not with {objective}.")

    def learn(dataset: Dataset, live: LiveProgress) -> Any:
        def on_recount(rule: Rule, stopped: str | None) -> None:
            live.begin(f"Recounting on all {dataset.file_rows:,} rows")
            if stopped == "interrupt":
                note(f"The best so far is\n{rule.conditions(rule.populations[0].gates[0])}")
                note("Recounting it on every row; Ctrl-C again quits.")

        learner: Any = (
            partial(fit_dataset, on_recount=on_recount) if dataset.targets else fit_every_class
        )
        named, shapes = bool(reading.columns), len(dataset.targets) or len(dataset.classes) - 1
        return learner(
            family,
            dataset,
            n_columns=columns_to_use(family, dataset, named, asked) if exact else asked,
            exact=exact,
            inside=side,
            objective=goal if search.beta is None else "fbeta",
            gap=gap,
            method=method.lower(),
            permutations=permutations,
            scheduler=scheduler,
            progress=live,
            **vars(floor),
            **search.keywords(live.seconds, DEFAULT_TIME_LIMIT * shapes),
        )

    def report(fit: Any) -> Any:
        return (ShapeReport if len(fit.scores) == 1 else ClassesReport)(fit)

    ordered = getattr(family, "order_only", False)
    is_named_box = bool(reading.columns) and isinstance(family, Boxes)
    wider = {"categories": not exact or is_named_box, "every_class": not exact}
    read_options = {"seed": search.seed, "binary": True, "ordered": ordered, **wider}
    read_and_learn([file], reading, learn, report, outputs, **read_options)


def _dimensions(text: str | None) -> int | str | None:
    if text is None or text.lower() in ("all", "auto"):
        return text and text.lower()
    if not text.isdecimal() or len(text) > 8 or not int(text):
        raise InputError(f"--dimensions must be 1 or more, all or auto, not {text}.")
    return int(text)
