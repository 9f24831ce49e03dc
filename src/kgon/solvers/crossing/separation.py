"""Prove how much of a flow the worst halfspace crosses, by branch and bound on its direction.

A *cell* is a simplex of directions. Over a cell, a point's height lies between its heights at the
corners. So an edge can be crossed only by offsets from its tail's lowest height to its head's
highest, and only if the head is the higher at some corner. One pass puts those ranges in bins, and
a running sum bounds every offset at once. The cells with the highest bounds are split, and their
parts see only the edges at the offsets that can still matter.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Floats, Integers
from kgon.compile.jit import inner_kernel, kernel, signed
from kgon.solvers.crossing.coarsening import Pairing
from kgon.solvers.crossing.coordinates import AffineImage
from kgon.solvers.search import Search

_BLOCK = 512
_TASK = 1 << 18  # products of cells and edges
_HALVINGS = 4  # in one split
_NARROWEST = 2.0**-16  # no narrower cell is split, so corners stay exact
_SLOP = np.float32(1 / 16)  # in bins. Four float32 steps lose at most 2**-22 of at most 2**16.


class Sides(NamedTuple):
    """What is known of a shape's sides."""

    most: int
    convex: bool = False
    """Whether the shape is their intersection."""
    upright: bool = False
    """Whether they lie along the axes, as many facing each way as any other."""


class _Segments(NamedTuple):
    """The edges, and then each unpaired positive as an edge to itself with a negative amount."""

    tails: NDArray[np.float32]
    heads: NDArray[np.float32]
    margins: NDArray[np.float32]
    amounts: Integers


class Separation:
    """The *score* of a halfspace is the number of sides times the flow that it crosses, less the
    unpaired positive weight that it sheds if the shape is convex. All sums are in integers.
    """

    def __init__(self, image: AffineImage, edges: Pairing, sides: Sides, bins: int) -> None:
        unpaired = np.flatnonzero((edges.left > 0) & sides.convex)
        amounts = np.append(sides.most * edges.amounts, -edges.left[unpaired])
        # In turn, edges that share an end would each wait for the last one's update of its bin.
        order = np.random.default_rng(0).permutation(len(amounts))
        tails, heads = (np.append(ends, unpaired)[order] for ends in (edges.tails, edges.heads))
        self.segments = _Segments(
            image.coordinates[tails].T.copy(),
            image.coordinates[heads].T.copy(),
            image.margins[tails] + image.margins[heads],
            amounts[order],
        )
        self.bins, axes = bins, np.eye(image.coordinates.shape[1])
        self.cells = axes * np.array(list(itertools.product((1, -1), repeat=len(axes))))[:, None]
        self.bounds = np.full(len(self.cells), sides.most * int(edges.amounts.sum()))

    def prove(self, least: int, work: int, search: Search) -> int:
        """A score that no halfspace beats. Some halfspace is known to reach `least`.

        It ends after `work` products of cells and edges, or once most of what the bound has above
        `least` is seen to be the fault of the flow.
        """
        reached, cost = least, 2 ** (_HALVINGS - 1) * (len(self.segments.amounts) + self.bins // 2)
        self.bounds = self._bound(self.cells, self.cells[:, None], 0, search)[:, 0].clip(
            max=self.bounds
        )
        while work > 0 and not search.stopped:
            order = np.argsort(-self.bounds, kind="stable")
            top, worst = int(self.bounds[order[0]]), self.cells[order[:1]]
            middle = worst.mean(axis=1, keepdims=True)
            reached = max(reached, int(self._bound(middle, middle[None], 0, search)[0, 0]))
            if 6 * (top - reached) <= top - least or _widths(worst).max() < _NARROWEST:
                break
            # Cells that are far below the top can wait, as they may never matter.
            taken = order[: max(min(len(order) // 4, work // cost), 8)]
            taken = taken[self.bounds[taken] > (reached + top) // 2]
            taken = taken[_widths(self.cells[taken]).max(axis=(1, 2)) >= _NARROWEST]
            parts = self.cells[taken]
            for _ in range(_HALVINGS):
                parts = _halved(parts)
            enough = reached + (reached - least) // 8
            by_cell = parts.reshape(len(taken), -1, *parts.shape[1:])
            bounds = self._bound(self.cells[taken], by_cell, enough, search)
            bounds = np.minimum(bounds, self.bounds[taken, None])
            self.cells = np.concatenate([np.delete(self.cells, taken, axis=0), parts])
            self.bounds = np.append(np.delete(self.bounds, taken), bounds)
            work -= len(taken) * cost
        return int(self.bounds.max())

    def worst_direction(self) -> Floats:
        return _unit(self.cells[self.bounds.argmax()].mean(axis=0))

    def _bound(self, cells: Floats, parts: Floats, enough: int, search: Search) -> Integers:
        """For the parts of each cell, bounds of at least `enough`; after a stop, useless ones."""
        outer, inner = _unit(cells).astype(np.float32), _unit(parts).astype(np.float32)
        bounds = np.full(parts.shape[:2], 2**62)
        size = _TASK // (len(self.segments.amounts) + self.bins) + 1

        def bound(first: int) -> None:
            if not search.stopped:
                rows = slice(first, first + size)
                _bound_parts(
                    outer[rows], inner[rows], self.segments, self.bins, enough, bounds[rows]
                )

        search.map(bound, range(0, len(cells), size))
        return bounds


def upright_crossings(points: Floats, edges: Pairing) -> int:
    """The most flow that one side crosses, added up over both ways along each axis. Exact."""
    total = 0
    for column in points.T:
        values, ranks = np.unique(column[[edges.tails, edges.heads]], return_inverse=True)
        for starts, ends in (ranks, len(values) - 1 - ranks):
            changes = np.zeros(len(values), dtype=np.int64)
            np.add.at(changes, starts, edges.amounts)
            np.subtract.at(changes, np.maximum(starts, ends), edges.amounts)
            total += int(changes.cumsum().max(initial=0))
    return total


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _widths(cells: Floats) -> Floats:
    """The distance between every two corners of each cell."""
    corners = _unit(cells)
    return np.sqrt((2 - 2 * corners @ corners.transpose(0, 2, 1)).clip(min=0))


def _halved(cells: Floats) -> Floats:
    """The two halves of each cell in turn, cut at the exact middle of the longest edge."""
    rows, size = np.arange(len(cells)), cells.shape[1]
    first, second = np.divmod(_widths(cells).reshape(len(cells), size * size).argmax(axis=1), size)
    halves = np.stack([cells, cells], axis=1)
    halves[rows, 0, first] = halves[rows, 1, second] = (
        cells[rows, first] + cells[rows, second]
    ) / 2
    return halves.reshape(-1, size, size)


@inner_kernel
def squashed(height: np.float32) -> np.float32:
    """An increasing map of all heights to the range from 0 to 1."""
    return np.float32(0.5) + height / (np.float32(4) + np.float32(2) * abs(height))


@kernel
def _bound_parts(
    cells: NDArray[np.float32],
    parts: NDArray[np.float32],
    segments: _Segments,
    bins: int,
    enough: int,
    bounds: Integers,
) -> None:
    """A halfspace of a cell that scores over `enough` has its offset in a window of bins.

    So its score comes from the segments that reach into the window, and no others need be kept.
    """
    tails, heads, margins, amounts = segments
    kept = _Segments(
        np.empty_like(tails), np.empty_like(heads), np.empty_like(margins), np.empty_like(amounts)
    )
    scores, scratch = np.empty(bins + 3, dtype=np.int64), np.empty((5, _BLOCK), dtype=np.float32)
    ranges, rows = np.empty((2, len(amounts)), np.uint32), np.empty(len(amounts), np.uint32)
    for cell in range(len(cells)):
        _score(cells[cell], segments, len(amounts), scratch, ranges, scores)
        first, last, count = len(scores), -1, signed(0)
        for place in range(len(scores)):
            if scores[place] > enough:
                first, last = min(first, place), place
        for row in range(len(amounts)):
            rows[count] = row
            count += max(signed(ranges[0, row]), first) < min(signed(ranges[1, row]), last + 1)
        for i in range(count):
            kept.margins[i], kept.amounts[i] = margins[rows[i]], amounts[rows[i]]
        for axis in range(len(tails)):
            for i in range(count):
                kept.tails[axis, i], kept.heads[axis, i] = (
                    tails[axis, rows[i]],
                    heads[axis, rows[i]],
                )
        for part in range(parts.shape[1]):
            bounds[cell, part] = max(
                _score(parts[cell, part], kept, count, scratch, ranges, scores), enough
            )


@inner_kernel
def _score(
    corners: NDArray[np.float32],
    segments: _Segments,
    count: int,
    scratch: NDArray[np.float32],
    ranges: NDArray[np.uint32],
    scores: Integers,
) -> int:
    """Bound the score of the first `count` segments in each bin of offsets; return the highest.

    `ranges` gets the first bin in which each segment counts, and the one after its last.
    """
    lowest, highest, rise, scale = scratch[0], scratch[1], scratch[2], np.float32(len(scores) - 3)
    for place in range(len(scores)):
        scores[place] = 0
    for start in range(0, count, _BLOCK):
        size, firsts, ends = min(count - start, _BLOCK), ranges[0, start:], ranges[1, start:]
        amounts, margins = segments.amounts[start:], segments.margins[start:]
        _find_heights(corners, segments, start, size, scratch)
        for i in range(size):
            first = np.int32(squashed(lowest[i] - margins[i]) * scale + (np.float32(1) - _SLOP))
            last = np.int32(squashed(highest[i] + margins[i]) * scale + (np.float32(1) + _SLOP))
            # An unpaired point is surely shed by all offsets in the bins before its first.
            firsts[i] = first if amounts[i] > 0 else 0
            ends[i] = last + 1 if amounts[i] > 0 and rise[i] > -margins[i] else first
        for i in range(size):
            scores[firsts[i]] += amounts[i]
            scores[ends[i]] -= amounts[i]
    score = top = 0
    for place in range(len(scores)):
        scores[place] = score = score + scores[place]
        top = max(top, score)
    return top


@inner_kernel
def _find_heights(
    corners: NDArray[np.float32],
    segments: _Segments,
    start: int,
    count: int,
    scratch: NDArray[np.float32],
) -> None:
    """Over the corners: each tail's lowest height, its head's highest, and the greatest rise."""
    lowest, highest, rise, low, high = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    for i in range(count):
        lowest[i], highest[i], rise[i], low[i], high[i] = np.inf, -np.inf, -np.inf, 0, 0
    for corner in range(len(corners)):
        for axis in range(corners.shape[1]):
            factor = corners[corner, axis]
            tails, heads = segments.tails[axis, start:], segments.heads[axis, start:]
            for i in range(count):
                low[i] += factor * tails[i]
                high[i] += factor * heads[i]
        for i in range(count):
            lowest[i], highest[i] = min(lowest[i], low[i]), max(highest[i], high[i])
            rise[i], low[i], high[i] = max(rise[i], high[i] - low[i]), 0, 0
