"""`kgon bound`, `kgon shatter` and `kgon game`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgon import plot, theory
from kgon.cli.app import command
from kgon.cli.options import DATA, SHAPE, THEORY, Display, PointReading
from kgon.cli.progress import LiveProgress
from kgon.cli.shapes import ShapeOptions
from kgon.cli.terminal import note, say, say_json, say_table
from kgon.errors import InputError

if TYPE_CHECKING:
    from kgon.arrays import Floats
    from kgon.families import Family
    from kgon.model.dataset import Dataset
    from kgon.theory.capacity import VCDimension

_MOST_SHOWN = 24  # points

DELTA = THEORY("--delta D", "The chance that a bound may fail.", 0.05)
DIMENSION = SHAPE("--dimension D", "Columns of the shape. Default: 2; 3 for a polyhedron.")
EITHER_SIDE = SHAPE("--either-side", "The outside may be the positive class too.", False)
Rows = Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A table of your own points.")]


@command
def bound(
    shape: ShapeOptions,
    display: Display,
    dimension: int | None = DIMENSION,
    either_side: bool = EITHER_SIDE,
    epsilon: float | None = THEORY("--epsilon E", "The error to reach. Default: 0.1."),
    examples: int | None = THEORY("--examples N", "The number of examples."),
    errors: int | None = THEORY("--errors N", "The errors on those examples. Default: 0."),
    delta: float = DELTA,
    columns: int | None = THEORY("--columns N", "The number of columns to choose from."),
    sizes: int = THEORY("--sizes N", "The number of sizes to choose from.", 1),
) -> None:
    """Say how many examples reach an error, or what error some examples promise."""
    from kgon.theory.fitted import confidence, count_choices
    from kgon.theory.summary import Setting

    display.check()
    family = shape.family()
    if examples is None and errors is not None:
        raise InputError("--errors needs --examples, the number that they were made on.")
    if examples is None and epsilon is None:
        epsilon = 0.1
    dimension, errors = _dimension(family, dimension), errors or 0
    choices = count_choices(dimension, columns, sizes, 1 + either_side)
    setting = Setting(family, dimension, delta, choices)
    vc = theory.vc_dimension(family, dimension, either_side=either_side)
    result = _about(family, dimension, vc) | {"delta": delta, "choices": choices}
    if epsilon is not None:
        result |= {"epsilon": epsilon, "sample_sizes": setting.sample_sizes(epsilon)}
    if examples is not None:
        result |= {"examples": examples, "errors": errors}
        result["error_bounds"] = found = setting.error_bounds(errors, examples)
        result["vacuous"] = [name for name, value in found.items() if value >= 0.5]
        result["log_growth"] = theory.log_growth(family, examples, dimension)
    display.draw(lambda: plot.theory.plot_bounds(setting, errors / examples if examples else 0))
    if display.json:
        return say_json(result)

    _introduce(family, dimension, vc, either_side)
    if epsilon is not None:
        _say_sizes(result)
    if examples is not None:
        _say_errors(result)
        _say_growth(family, dimension, examples)
    say(f"\nEach bound has {confidence(delta)} confidence, for independent, unweighted examples.")
    if choices > 1:
        say(f"All but the hold-out pay for {choices:,} choices of columns, size and side.")


@command
def shatter(
    shape: ShapeOptions,
    reading: PointReading,
    display: Display,
    file: Rows = None,
    dimension: int | None = DIMENSION,
    either_side: bool = EITHER_SIDE,
    points: int | None = DATA("--points N", "Try N well-placed points. Default: the VC dimension."),
    at: list[str] | None = DATA("--at X,Y", "One of your own points; repeat it."),
) -> None:
    """Decide whether a family fits every labelling of some points; --plot draws them all."""
    from kgon.theory.summary import shattering_summary

    display.check(file)
    family = shape.family()
    if (file is not None) + (points is not None) + bool(at) > 1:
        raise InputError("Give the points in one way only: a file, --points or --at.")
    dataset = _read(file, reading)
    if dataset or at:
        table = dataset.points if dataset else _typed(at or [])
        wanted = family.dimension if dimension is None else dimension
        _check_columns(table.shape[1], wanted, dataset)
    else:
        table = theory.example_points(family, points, _dimension(family, dimension))
    vc = theory.vc_dimension(family, table.shape[1], either_side=either_side)
    result = _about(family, table.shape[1], vc) | shattering_summary(family, table, either_side)
    live = LiveProgress("Drawing every labelling")
    display.draw(
        lambda: plot.theory.plot_shattering(family, table, either_side=either_side, progress=live),
        live,
    )
    if display.json:
        return say_json(result | {"points": table.tolist()})
    _introduce(family, table.shape[1], vc, either_side)
    _say_shattering(result, table)


@command
def game(
    reading: PointReading,
    display: Display,
    file: Rows = None,
    distribution: str | None = DATA(
        "--distribution NAME", "uniform (the default), clustered or atoms."
    ),
    dimension: int | None = DATA("--dimension D", "Its number of columns. Default: 2."),
    epsilon: float = THEORY("--epsilon E", "A round fails with an error above this.", 0.1),
    delta: float = DELTA,
    examples: int | None = THEORY(
        "--examples N", "Examples in a round. Default: enough, by the bound."
    ),
    rounds: int = THEORY("--rounds N", "The number of rounds.", 10_000),
    seed: int = THEORY("--seed N", "Seed of everything random.", 0),
) -> None:
    """Play the rectangle game: learn a hidden box many times, and count the failures."""
    from kgon.theory.fitted import percent

    display.check(file)
    if file is not None and distribution is not None:
        raise InputError("Give a file or --distribution, not both.")
    dataset = _read(file, reading)
    source = dataset.name if dataset else (distribution or "uniform").lower()
    played = theory.rectangle_game(
        epsilon,
        delta,
        n=examples,
        rounds=rounds,
        distribution=dataset.points if dataset else source,
        dimension=dimension,
        seed=seed,
    )
    names = dataset.names if dataset else None
    curve = {
        "examples": played.sizes.tolist(),
        "failure_rate": played.failure_rates.tolist(),
        "sharp_bound": played.failure_bounds(sharp=True),
        "bound": played.failure_bounds(),
    }
    display.draw(lambda: plot.theory.plot_game(played, names))
    if display.json:
        settings = {"distribution": source, "epsilon": epsilon, "delta": delta, "rounds": rounds}
        last = {name: values[-1] for name, values in curve.items()}
        return say_json(settings | last | {"target": played.target.to_dict(), "curve": curve})

    say(f"Distribution: {source}")
    say(f"Target: {' '.join(played.target.rounded(4).describe(names).splitlines())}")
    say(f"\nShare of {rounds:,} rounds in which the error is above {epsilon:g}:", bold=True)
    rows = [
        (f"{n:,}", f"{rate:.2%}", percent(sharp), percent(classic))
        for n, rate, sharp, classic in zip(*curve.values(), strict=True)
    ]
    say_table([("examples", "observed", "sharp bound", "classic bound"), *rows])


def _dimension(family: "Family", given: int | None) -> int:
    from kgon.theory.checks import dimension_of

    return dimension_of(family, (family.dimension or 2) if given is None else given)


def _read(file: Path | None, reading: PointReading) -> "Dataset | None":
    if file is None:
        for name in (name for name, value in vars(reading).items() if value is not None):
            raise InputError(f"--{name} says how to read a file, but there is none.")
        return None
    from kgon.io.load import load_points
    from kgon.io.tables.numbers import is_number_like

    dataset = load_points(file, reading.read_options())
    if not reading.columns and all(map(is_number_like, dataset.names)):
        raise InputError(
            f"The header of {dataset.name} looks like a point; put a row of names above it, or "
            "give --columns if these are the names."
        )
    note(*dataset.notes)
    return dataset


def _check_columns(found: int, wanted: int | None, dataset: "Dataset | None") -> None:
    if wanted not in (None, found):
        hint = "; name them with --columns" if dataset else ""
        raise InputError(f"The shape needs {wanted} columns, not {found}{hint}.")
    if dataset and wanted is None:
        from kgon.io.measurements import IDENTIFIER

        for name in (name for name, why in dataset.skipped.items() if why == IDENTIFIER):
            raise InputError(
                f"The column {name!r} may number the points or be a coordinate; name the "
                "coordinates with --columns."
            )


def _typed(texts: list[str]) -> "Floats":
    import numpy as np

    try:
        return np.array([text.split(",") for text in texts], dtype=np.float64)
    except ValueError:
        raise InputError("Every --at takes equally many numbers, with commas between.") from None


def _say_sizes(result: dict[str, Any]) -> None:
    say(f"\nExamples that are enough for an error of at most {result['epsilon']:g}:", bold=True)
    sizes = result["sample_sizes"]
    _say_bounds({name: f"{size:,}" if size else "none is enough" for name, size in sizes.items()})
    say("  A hold-out of that size must show no error.")


def _say_errors(result: dict[str, Any]) -> None:
    from kgon.theory.fitted import percent

    seen = f"{result['errors']:,} of {result['examples']:,} examples wrong"
    say(f"\nWith {seen}, the error is at most:", bold=True)
    found, marks = result["error_bounds"], dict.fromkeys(result["vacuous"], " (vacuous)")
    _say_bounds({name: percent(value) + marks.get(name, "") for name, value in found.items()})


def _say_bounds(texts: dict[str, str]) -> None:
    from kgon.theory.summary import MEANINGS

    say_table([(MEANINGS[name][0], text, MEANINGS[name][1]) for name, text in texts.items()])


def _say_growth(family: "Family", dimension: int, n: int) -> None:
    say(f"\nLabellings of {n:,} points, with the inside positive:", bold=True)
    logs = {"all": n * math.log(2)}
    if (most := theory.vc_dimension(family, dimension).upper) < math.inf:
        logs["Sauer's lemma allows"] = math.log(theory.sauer_bound(int(most), n))
    logs["the family fits at most"] = theory.log_growth(family, n, dimension)
    say_table([(name, _from_log(log)) for name, log in logs.items()])


def _say_shattering(result: dict[str, Any], points: "Floats") -> None:
    failing, fitted = result["failing_labelling"], result["labellings_fitted"]
    subject = "The point is" if len(points) == 1 else f"These {len(points):,} points are"
    say(f"{subject} {'not shattered' if failing else 'shattered'}.", bold=True)
    if fitted:
        say(f"{fitted:,} of the {2 ** len(points):,} labellings can be fitted.")
    if failing and result["vc_dimension_on_points"]:
        say(f"The largest subset that is shattered has size {result['vc_dimension_on_points']}.")
    cells = [[str(x).removesuffix(".0") for x in row] for row in points[:_MOST_SHOWN]]
    places = [f"({', '.join(row)})" for row in cells]
    if failing:
        say("No shape fits this labelling:")
        places = [f"{'+' if x else '-'} {place}" for x, place in zip(failing, places, strict=False)]
    say_table([[place] for place in places])
    if len(points) > _MOST_SHOWN:
        say(f"  and {len(points) - _MOST_SHOWN:,} more, which --json lists")


def _about(family: "Family", dimension: int, vc: "VCDimension") -> dict[str, Any]:
    ends = {"lower": vc.lower, "upper": vc.upper}
    finite = {end: None if value == math.inf else value for end, value in ends.items()}
    return {"shape": family.title, "dimension": dimension, "vc_dimension": finite}


def _introduce(family: "Family", dimension: int, vc: "VCDimension", either_side: bool) -> None:
    side = ", either side positive" if either_side else ""
    say(f"Shape: {family.title}, in {dimension} column{'s' * (dimension > 1)}{side}")
    say(f"VC dimension: {vc}")


def _from_log(log: float) -> str:
    """A count from its natural logarithm: in full if it is short."""
    return f"{round(math.exp(log)):,}" if log < 25 else f"about 10^{log / math.log(10):,.1f}"
