"""Quantile bins of a column, and the histogram of two columns. Every histogram bound starts here.

Bins keep the order of the values and never part equal ones, so a bound from them is exact about
which cells a shape can touch. They do not depend on the order of the rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Floats, Integers, Mask
from kgon.compile.jit import kernel


class Bins(NamedTuple):
    """A column at one resolution. Row i lies in the bin `merged[codes[i]]`."""

    codes: NDArray[np.uint16]
    """Each row's bin at the finest resolution."""
    merged: Integers
    """The bin here for each of those."""
    flat: Mask
    """Which bins hold a single value, as a value that many rows share does."""
    tops: Floats
    """Bin b holds the values above `tops[b - 1]`, up to and including `tops[b]`."""


class Binning:
    """Nested bins of one column. Both classes have an equal say, so that a rare one is resolved.

    `finest` is the most bins that will be asked for: a power of two, up to 65,536. With `masses`,
    which are positive, a row counts as that many rows. Unless `both`, only the `positive` rows
    have a say.
    """

    def __init__(
        self,
        values: Floats,
        positive: Mask,
        finest: int,
        masses: Floats | None = None,
        both: bool = True,
    ) -> None:
        classes = [own for own in (positive, ~positive) if own.any()][: 1 + both]
        marks = [
            _quantiles(values[own], None if masses is None else masses[own], finest)
            for own in classes
        ]
        ordered, self._marks = np.sort(values), np.sort(np.concatenate(marks))
        self._marks[-1] = ordered[-1]
        self._tops = self._tops_at(finest)
        self._codes = np.searchsorted(self._tops, values).astype(np.uint16)
        ends = np.searchsorted(ordered, self._tops, side="right")
        self._lowest = ordered[np.append(0, ends[:-1])]
        self._highest = ordered[np.maximum(ends - 1, 0)]

    def at(self, resolution: int) -> Bins:
        """At most `resolution` bins, which is a power of two."""
        tops = self._tops_at(resolution)
        last = np.searchsorted(self._tops, tops)
        flat = self._lowest[np.append(0, last[:-1] + 1)] >= self._highest[last]
        return Bins(self._codes, np.searchsorted(tops, self._tops), flat, tops)

    def _tops_at(self, resolution: int) -> Floats:
        tops = self._marks[:: -len(self._marks) // resolution]
        crowded = tops[1:][tops[1:] == tops[:-1]]
        below = np.nextafter(crowded, -np.finfo(np.float64).max)
        return np.unique(np.concatenate([tops, below]))


def histogram(first: Bins, second: Bins, weights: Floats | Integers) -> Floats:
    """The positive weight of each cell, and the size of its negative weight: (2, first, second).

    The sums are exact for a solver's weights, which add up to less than 2**53.
    """
    sums = np.zeros((2, len(first.flat), len(second.flat)))
    _add_up(first, second, np.asarray(weights, dtype=np.float64), sums)
    return sums


def _quantiles(values: Floats, masses: Floats | None, count: int) -> Floats:
    shares = (np.arange(count) + 0.5) / count
    if masses is None:
        return np.sort(values)[(shares * len(values)).astype(np.int64)]
    order = np.argsort(values)
    reached = np.cumsum(masses[order])
    return values[order[np.searchsorted(reached[:-1], shares * reached[-1], side="right")]]


@kernel
def _add_up(first: Bins, second: Bins, weights: Floats, sums: Floats) -> None:
    for row in range(len(weights)):
        i, j = first.merged[first.codes[row]], second.merged[second.codes[row]]
        sums[np.int64(weights[row] < 0), i, j] += abs(weights[row])
