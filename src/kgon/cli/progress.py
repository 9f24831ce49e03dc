"""One live line on standard error: what is happening, the best so far, the bound and the time."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Self

from kgon.cli.terminal import note, printable

if TYPE_CHECKING:
    from rich.text import Text

    from kgon.families import Progress

_QUIET_SECONDS = 5.0


def _compiling() -> str:
    from kgon.compile.cache import uncached

    if uncached.is_set():
        return "Compiling; to do it only once, set NUMBA_CACHE_DIR to a writable folder"
    return "Compiling for this machine; later runs skip this"


class LiveProgress:
    """Use in a `with` block, and pass it as `progress=`. Set `stage` to say what is under way.

    Where standard error is no terminal, it says only that kernels compile, or files are read.
    """

    def __init__(self, stage: str = "Searching") -> None:
        self.stage = stage
        self.latest: Progress | None = None
        self._began = time.monotonic()
        self._told = False
        self._live = None
        if sys.stderr.isatty():
            from rich.console import Console

            self._live = Console(stderr=True).status(self, spinner="line", refresh_per_second=8)

    def __rich__(self) -> "Text":
        from rich.text import Text

        return Text(self.describe(), no_wrap=True)

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *error: object) -> None:
        if self._live:
            self._live.stop()

    def __call__(self, progress: "Progress") -> None:
        self.latest = progress
        if progress.compiling and not self._live and not self._told:
            self._told = True
            note(f"{_compiling()}.")

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def begin(self, stage: str) -> None:
        """Go on to work that is no search."""
        self.stage, self.latest = stage, None

    def reading(self, count: int, number: int, path: Path) -> None:
        """Go on to a file, from 0, of `count`. With no terminal, a long run says so in a line."""
        self.begin(f"Reading {path.name} ({number + 1} of {count})")
        if not self._live and self.seconds > _QUIET_SECONDS:
            note(f"{self.stage}.")

    def describe(self) -> str:
        """The text of the line."""
        latest = self.latest
        parts = [_compiling() if latest and latest.compiling else printable(self.stage)]
        if latest and latest.value and not latest.compiling:
            from kgon.learn.objectives import OBJECTIVES

            objective = OBJECTIVES.get(getattr(latest, "objective", ""))
            unit = f" {objective.title}" if objective else ""
            best, bound = (
                f"{x:.4f}" if abs(x) < 1 and x else f"{x:,.0f}"
                for x in (latest.value, latest.bound)
            )
            parts += [f"best {best}{unit}", f"bound {bound}", getattr(latest, "stage", "")]
        elif latest and not latest.compiling:
            parts.append(getattr(latest, "stage", ""))
        return "  ".join(filter(None, [*parts, f"{self.seconds:.0f} s"]))
