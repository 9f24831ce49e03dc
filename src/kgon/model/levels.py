"""Categorical columns. A shape sees one column for each level: 1 where a row has it, else 0.

So a blank, and a level that training never saw, is none of the levels that a rule names.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Mask
from kgon.errors import InputError
from kgon.regions import Box, Polytope, Region
from kgon.regions.text import all_of, any_of
from kgon.regions.union import parts_of

MOST_LEVELS = 64
"""Only the commonest levels of a column are told apart."""
_TRUTHS = {
    word: [*sorted({case(x) for x in words for case in (str.lower, str.title, str.upper)}), *digits]
    for words, digits in [
        (("true", "t", "yes", "y"), ("1", "1.0")),
        (("false", "f", "no", "n"), ("0", "0.0")),
    ]
    for word in words
}


@dataclass(frozen=True)
class Level:
    """The rows whose `column` holds `text`, but for spaces around it."""

    column: str
    text: str
    retyped: bool = False
    """Whether it also goes by what a program makes of its text, read as a number or as a truth."""

    def __post_init__(self) -> None:
        if not (isinstance(self.column, str) and isinstance(self.text, str) and self.text):
            raise InputError("A level needs the name of a column, and a text that is not empty.")

    @property
    def name(self) -> str:
        """The name of its column of 0 and 1."""
        return f"[{self.column} = {self.text!r}]"

    @property
    def spellings(self) -> list[str]:
        if not self.retyped:
            return [self.text]
        if re.fullmatch(r"-?[0-9]+(\.0)?", self.text):
            whole = self.text.removesuffix(".0")
            return [whole, f"{whole}.0"]
        return list(dict.fromkeys([self.text, *_TRUTHS.get(self.text.lower(), ())]))

    def holds(self, texts: NDArray[Any]) -> Mask:
        """For the cells of its column, `as_texts`."""
        return np.logical_or.reduce([texts == spelling for spelling in self.spellings])


def as_texts(column: Any) -> NDArray[Any]:
    """The cells as levels are written. A blank is empty, and a whole number has no decimals."""
    cells = np.asarray(column, dtype=object).tolist()
    texts = {cell: _text(cell) for cell in set(cells)}
    return np.array([texts[cell] for cell in cells], dtype=object)


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip(" ")
    if cell is None or str(cell) in ("nan", "<NA>", "NaT"):
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def common_levels(column: str, texts: Iterable[str]) -> list[Level]:
    """The commonest levels, in alphabetical order.

    They are not `retyped` if two would then be one, or if only some read as truths, as F beside M.
    """
    counts = Counter(filter(None, texts))
    common = sorted(counts, key=lambda text: (-counts[text], text))[:MOST_LEVELS]
    spellings = [each for text in common for each in Level(column, text, True).spellings]
    truths = sum(text.lower() in _TRUTHS for text in common)
    retyped = len(set(spellings)) == len(spellings) and truths in (0, len(common))
    return [Level(column, text, retyped) for text in sorted(common)]


def describe(region: Region, names: Sequence[str], levels: Sequence[Level | None]) -> str:
    """As `region.describe`, but a side that only tests one column's levels says so in words."""
    if not any(levels):
        return region.describe(names)
    return any_of([all_of(_conditions(part, names, levels)) for part in parts_of(region)])


def _conditions(part: Region, names: Sequence[str], levels: Sequence[Level | None]) -> list[str]:
    lines, barred = [], defaultdict[str, list[str]](list)
    for side, used in _sides(part):
        tested = [level for column in used if (level := levels[column])]
        # A row has none of the levels, or one.
        without, *having = side.contains(
            np.eye(part.dimension + 1, part.dimension, -1)[[0, *used + 1]]
        )
        odd = [repr(x.text) for x, kept in zip(tested, having, strict=False) if kept != without]
        if len(tested) < len(used) or len({x.column for x in tested}) != 1 or not (without or odd):
            lines.append(side.describe(names))
        elif not without:
            lines.append(_among(tested[0].column, odd, "=", "in"))
        elif odd:
            barred[tested[0].column] += odd
    return lines + [_among(column, texts, "!=", "not in") for column, texts in barred.items()]


def _among(column: str, texts: list[str], one: str, many: str) -> str:
    texts = list(dict.fromkeys(texts))
    return (
        f"{column} {one} {texts[0]}" if len(texts) == 1 else f"{column} {many} ({', '.join(texts)})"
    )


def _sides(part: Region) -> Iterator[tuple[Region, NDArray[Any]]]:
    """Each condition of a part as a region of its own, with the columns that it uses."""
    if isinstance(part, Polytope):
        for normal, offset in zip(part.normals, part.offsets, strict=True):
            yield Polytope([normal], [offset]), np.flatnonzero(normal)
    elif isinstance(part, Box):
        for column in np.flatnonzero(np.isfinite(part.low) | np.isfinite(part.high)):
            own = np.arange(part.dimension) == column
            ends = np.where(own, part.low, -np.inf), np.where(own, part.high, np.inf)
            yield Box(*ends), np.flatnonzero(own)
    else:
        yield part, np.empty(0, dtype=np.int64)
