"""The options that several commands share, in groups that a command takes as one parameter.

An option is the default of a field or a parameter, made by the heading that `--help` lists it
under: `seed: int = SEARCH("--seed N", "Its help.", 0)`.
"""

import csv
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from kgon import plot
from kgon.atomic import check_outputs
from kgon.cli.progress import LiveProgress
from kgon.cli.terminal import note, say_json
from kgon.errors import InputError

if TYPE_CHECKING:
    from kgon.io.options import ReadOptions

Meaning = TypeVar("Meaning")


def _option(heading: str, usage: str, text: str, default: object = None) -> Any:
    name, _, metavar = usage.partition(" ")
    return typer.Option(default, name, metavar=metavar or None, help=text, rich_help_panel=heading)


DATA, SHAPE, SEARCH, OUTPUT, THEORY, SQL = (
    partial(_option, heading) for heading in ("Data", "Shape", "Search", "Output", "Theory", "SQL")
)

File = Annotated[
    Path,
    typer.Argument(metavar="FILE", help="A table (CSV, TSV, gzip, Parquet, xlsx), .h5ad or FCS."),
]
Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="FCS files, .h5ad files or tables.")
]
ModelFile = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model that `fit` or `gate` saved with --output.")
]
MATRIX = DATA("--matrix file|model|none", "Whose matrix compensates an FCS file.")
TIME_LIMIT = SEARCH("--time-limit SECONDS", "Stop with the best so far. Default: 30 a label.")
JOBS = SEARCH("--jobs N", "Threads; -1 is all cores.", -1)
PERMUTATIONS = partial(SEARCH, "--permutations N", "Shuffles that test whether it could be chance.")
SCHEDULER = SEARCH("--scheduler ADDRESS", "Share the work on a Dask cluster.")


class _ReadingOptions:
    """A group whose fields are among those of `ReadOptions`."""

    def read_options(self, **more: Any) -> "ReadOptions":
        from kgon.io.options import ReadOptions

        given = {name: value for name, value in vars(self).items() if value is not None}
        for name in sorted({"columns", "exclude"}.intersection(given)):
            given[name] = _column_names(f"--{name}", given[name])
        return ReadOptions(**given | more)


@dataclass(frozen=True)
class FileOptions(_ReadingOptions):
    """How to read the cells of a file."""

    sheet: str | None = DATA("--sheet NAME", "A sheet, or an FCS data set.")
    layer: str | None = DATA("--layer NAME", "The layer of an .h5ad, if not X.")
    decimal: str | None = DATA("--decimal point|comma", "The decimal mark, if it is unclear.")
    encoding: str | None = DATA("--encoding NAME", "The encoding, if not UTF-8: cp1252, say.")


@dataclass(frozen=True)
class ColumnOptions(_ReadingOptions):
    """Which of its columns and rows to read."""

    columns: list[str] | None = DATA(
        "--columns A,B", "The columns to choose from. Default: all measurements."
    )
    exclude: list[str] | None = DATA("--exclude A,B", "Columns to leave out.")
    sample: int | None = DATA("--sample ROWS", "Search a sample of a table with more rows.")


@dataclass(frozen=True)
class LabelOptions(_ReadingOptions):
    """Where its labels and groups are."""

    label: str | None = DATA("--label COLUMN", "The column of labels.")
    labels: list[Path] | None = DATA("--labels FILE", "A label for each row; once for each FILE.")
    workspace: Path | None = DATA(
        "--workspace FILE", "FlowJo or Gating-ML: its gates are the labels."
    )
    positive: list[str] | None = DATA("--positive VALUE", "A label to select; may be repeated.")
    group: str | None = DATA("--group COLUMN", "The sample or donor of each row.")
    keep_unlabelled: bool = DATA(
        "--keep-unlabelled", "Count rows with no label as negatives.", False
    )
    case: str | None = DATA("--case match|ignore", "Whether the labels AA and aa differ.")

    def each(self, files: Sequence[Path], **more: Any) -> list[tuple[Path, "ReadOptions"]]:
        """Each file, and how to read it: with its own value of `--labels`."""
        if self.labels and len(self.labels) != len(files):
            raise InputError(
                f"--labels goes once with each file: {len(files)} times, not {len(self.labels)}."
            )
        pairs = zip_longest(files, self.labels or ())
        return [(file, self.read_options(labels=labels, **more)) for file, labels in pairs]


@dataclass(frozen=True)
class ScaleOptions(_ReadingOptions):
    """The events and the scales to fit on."""

    parent: str | None = DATA("--parent GATE", "Learn within this gate of the workspace.")
    arcsinh: float | None = DATA("--arcsinh COFACTOR", "Fit on arcsinh(x / COFACTOR).")
    transform: str | None = DATA("--transform arcsinh|logicle|none", "The scale of FCS markers.")
    compensate: bool = DATA("--compensate/--no-compensate", "Apply an FCS file's matrix.", True)


@dataclass(frozen=True)
class PointReading(FileOptions, ColumnOptions):
    """How to read points that have no labels."""


@dataclass(frozen=True)
class Reading(PointReading, ScaleOptions, LabelOptions):
    """How to read labelled points."""


@dataclass(frozen=True)
class SearchOptions:
    """What every search takes."""

    beta: float | None = SEARCH("--beta B", "In F-beta, how much more recall counts.")
    time_limit: float | None = TIME_LIMIT
    holdout: float | None = SEARCH("--holdout SHARE", "Keep these rows unseen, to test on.")
    seed: int = SEARCH("--seed N", "Seed of the random choice of rows.", 0)
    jobs: int = JOBS

    def keywords(self, spent: float, usual_limit: float | None = None) -> dict[str, Any]:
        """The same as arguments of a learner, once reading has `spent` some seconds."""
        keywords: dict[str, Any] = {"holdout": self.holdout, "seed": self.seed, "n_jobs": self.jobs}
        if self.beta is not None:
            keywords["beta"] = self.beta
        if (limit := usual_limit if self.time_limit is None else self.time_limit) is not None:
            keywords["time_limit"] = None if limit == float("inf") else search_time(limit, spent)
        return keywords


@dataclass(frozen=True)
class FloorOptions:
    """A floor, under the names that the learners take it by."""

    min_precision: float | None = SEARCH("--min-purity SHARE", "The most yield at this purity.")
    min_recall: float | None = SEARCH("--min-yield SHARE", "The most purity at this yield.")


@dataclass(frozen=True)
class Display:
    """How a result is shown."""

    plot: Path | None = OUTPUT("--plot FILE", "Draw to a PNG, PDF or SVG file.")
    json: bool = OUTPUT("--json", "Print the result as one JSON object.", False)

    def check(self, *inputs: Path | None) -> None:
        """Refuse paths that cannot be written, or that are among the `inputs`."""
        check_outputs([value for value in vars(self).values() if isinstance(value, Path)], inputs)
        if self.plot:
            plot.check_format(self.plot)

    def show(self, report: Any) -> None:
        """Print a report, by its `as_json` or its `say`."""
        say_json(report.as_json()) if self.json else report.say()

    def draw(self, picture: Callable[[], Any], live: LiveProgress | None = None) -> None:
        """Save the figure, or the pages, that `picture` makes, if any were asked for."""
        if self.plot:
            with live or LiveProgress("Drawing"):
                plot.save_figure(picture(), self.plot)
            note(f"Drew {self.plot}.")


@dataclass(frozen=True)
class Outputs(Display):
    """How a fit is shown and saved."""

    output: Path | None = OUTPUT("--output FILE", "Save the model as JSON.")


def choice(name: str, text: str, meanings: Mapping[str, Meaning]) -> Meaning:
    """What `text`, in any letter case, means as the value of the option `name`."""
    if text.lower() not in meanings:
        raise InputError(f"{name} takes one of {', '.join(meanings)}, not {text!r}.")
    return meanings[text.lower()]


def _column_names(name: str, lines: Sequence[str]) -> list[str]:
    """The names in every value of the option `name`, each of which is a line of CSV."""
    rows = (next(csv.reader([" ".join(x.splitlines())], skipinitialspace=True)) for x in lines)
    names = [cell for row in rows for cell in row if cell.strip()]
    if lines and not names:
        raise InputError(f"{name} names no column.")
    return names


def search_time(limit: float, reading: float) -> float:
    """The seconds of `limit` that are left after `reading`; but at least half, to find anything."""
    return max(limit - reading, limit / 2) if limit > 0 else limit
