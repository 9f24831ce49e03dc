"""`kgon score`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from kgon import plot
from kgon.cli.app import command
from kgon.cli.options import MATRIX, OUTPUT, Display, FileOptions, Files, LabelOptions
from kgon.cli.progress import LiveProgress
from kgon.errors import InputError

Gates = Annotated[
    Path, typer.Argument(metavar="GATES", help="A model, a FlowJo workspace or a Gating-ML file.")
]


@dataclass(frozen=True)
class ScoreReading(LabelOptions, FileOptions):
    """How to read the files, whose columns and scales the gates decide."""


@command
def score(
    source: Gates,
    files: Files,
    reading: ScoreReading,
    display: Display,
    matrix: str | None = MATRIX,
    beta: float = OUTPUT("--beta B", "In F-beta, how much more yield counts.", 1.0),
) -> None:
    """Count the populations of a model or a workspace in each file; with labels, score them."""
    from kgon.cli.reports.score import ScoreReport
    from kgon.io.apply_gates import apply_gates
    from kgon.io.load_many import file_names
    from kgon.io.workspaces.workspace import is_workspace, read_workspace
    from kgon.learn.objectives import check_objective
    from kgon.model.rule import Rule

    check_objective("fbeta", beta)
    display.check(source, *files, *reading.labels or (), reading.workspace)
    if reading.positive and not (reading.label or reading.labels or reading.workspace):
        raise InputError("--positive needs labels, from --label, --labels or --workspace.")
    gates = read_workspace(source) if is_workspace(source) else Rule.load(source)
    if matrix and not isinstance(gates, Rule):
        raise InputError("--matrix goes with a model, as a workspace has its own.")
    labels = read_workspace(reading.workspace) if reading.workspace else None
    report, titles = ScoreReport(beta, draws=bool(display.plot)), file_names(files)
    with LiveProgress() as live:
        for number, (path, own) in enumerate(reading.each(files)):
            live.reading(len(files), number, path)
            report.add(titles[number], apply_gates(gates, path, own, labels, matrix))
    report.check()
    display.show(report)
    display.draw(lambda: plot.gated_samples.sample_pages(report.pages, display.plot))
