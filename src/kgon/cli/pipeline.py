"""The one way through a command that learns: read, learn, then print, save and draw."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from kgon.cli.options import Outputs, Reading
from kgon.cli.process import INTERRUPTED
from kgon.cli.progress import LiveProgress
from kgon.cli.terminal import note
from kgon.errors import InputError

if TYPE_CHECKING:
    from kgon.cli.reports import Report
    from kgon.model.dataset import Dataset
    from kgon.model.fit import Fit


def read_and_learn(
    files: Sequence[Path],
    reading: Reading,
    learn: Callable[["Dataset", LiveProgress], "Fit[Any]"],
    report: Callable[["Fit[Any]"], "Report[Any]"],
    outputs: Outputs,
    **read_options: Any,
) -> None:
    """Bad output paths are refused before the work, and not after it."""
    from kgon.geometry.decimals import SpanError, spans_too_far
    from kgon.io.load_many import load_files

    outputs.check(*files, *reading.labels or (), reading.workspace)
    with LiveProgress(f"Reading {files[0].name}") as live:
        dataset = load_files(reading.each(files, **read_options), partial(live.reading, len(files)))
        live.begin("Searching")
        try:
            fit = learn(dataset, live)
        except SpanError:
            columns = zip(dataset.names, dataset.points.T, strict=True)
            if not (wide := [repr(name) for name, values in columns if spans_too_far(values)]):
                raise
            raise InputError(SpanError.text.format(f"The column {' or '.join(wide)}")) from None
    deliver(report(fit), outputs)


def deliver(report: "Report[Any]", outputs: Outputs) -> None:
    """Print, save and draw. After Ctrl-C nothing is drawn, and no earlier model is replaced."""
    output, interrupted = outputs.output, report.fit.stopped == "interrupt"

    def save() -> None:
        if output and interrupted and output.exists():
            note(f"Left {output} as it was, since the search was interrupted.")
        elif output:
            report.fit.rule.save(output)
            note(f"Saved the model to {output}.")
        if not interrupted:
            outputs.draw(report.picture)

    try:
        outputs.show(report)
    except BrokenPipeError:  # `kgon fit | head` is no reason to lose the search
        save()
        raise
    save()
    if interrupted:
        raise typer.Exit(INTERRUPTED)
