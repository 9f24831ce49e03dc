"""Text for the terminal. Results go to standard output, and all else to standard error."""

import json
import re
from collections.abc import Sequence
from typing import Any

import typer

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that a file cannot steer the terminal."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def say(text: str = "", *, bold: bool = False) -> None:
    """Print part of the result. No markup is read in `text`."""
    typer.secho(printable(text), bold=bold or None)


def note(*sentences: str) -> None:
    """Print messages that are no part of the result."""
    for sentence in sentences:
        typer.echo(printable(sentence), err=True)


def complain(text: str) -> None:
    typer.secho(f"Error: {printable(' '.join(text.splitlines()))}", err=True, fg="red")


def say_json(result: dict[str, Any]) -> None:
    """Print the one object that `--json` promises."""
    typer.echo(json.dumps(result, indent=2, allow_nan=False))


def say_table(rows: Sequence[Sequence[str]]) -> None:
    """Print indented rows with their cells lined up."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  " + "  ".join(map(str.ljust, row, widths)).rstrip())
