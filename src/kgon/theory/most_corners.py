"""The convex polygon with the most corners among distinct points in sorted order.

Such a polygon is a floor and a ceiling between its first and last point. Edges point forwards in
the order, and a floor takes them by rising slope, a ceiling by falling slope. So one pass over all
edges, sorted by slope, finds the longest chain from a first point to every other. A pass serves a
block of first points at once, as one vector: O(n³) short integers in all, in O(n²) memory.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Floats, Integers
from kgon.compile.jit import kernel
from kgon.geometry.directions import sort_directions
from kgon.geometry.predicates import pair_turn

Shorts: TypeAlias = NDArray[np.int16]

_BLOCK = 256
_UNREACHED = -(2**14)  # stays negative along any chain, and two of them still fit in 16 bits


def most_corners(points: Floats) -> list[int]:
    """The corners, anticlockwise. No three are on a line."""
    count, orders = len(points), _by_slope(points)
    best = 2, 0, 1
    for first in range(0, count, _BLOCK):
        floors, ceilings = (_longest_chains(order, count, first) for order in orders)
        corners = floors + ceilings
        last, offset = np.unravel_index(corners.argmax(), corners.shape)
        if corners[last, offset] > best[0]:
            best = int(corners[last, offset]), first + int(offset), int(last)
    floor, ceiling = (_chain(order, count, *best[1:]) for order in orders)
    return floor[::-1] + ceiling[1:-1]


def _by_slope(points: Floats) -> list[Shorts]:
    """The edges by rising slope, and by falling slope.

    Of parallel edges the later comes first, so that they never form a chain.
    """
    tails, heads = np.triu_indices(len(points), 1)
    x, y = ((axis[heads] - axis[tails]) / (np.ptp(axis) or 1) for axis in points.T)
    order = sort_directions(points, tails, heads, np.arctan2(y, x, out=x))
    edges = np.stack([tails, heads], axis=1, dtype=np.int16)[order]
    ranks = _slope_ranks(points, edges) * len(points)
    return [edges[np.argsort(sign * ranks - edges[:, 0], kind="stable")] for sign in (1, -1)]


@kernel
def _slope_ranks(points: Floats, edges: Shorts) -> Integers:
    """For sorted edges, the number of smaller slopes."""
    ranks = np.zeros(len(edges), dtype=np.int64)
    for i in range(1, len(edges)):
        turn = pair_turn(points, edges[i - 1, 0], edges[i - 1, 1], edges[i, 0], edges[i, 1])
        ranks[i] = ranks[i - 1] + turn
    return ranks


def _longest_chains(edges: Shorts, count: int, first: int) -> Shorts:
    """[last, i] is the most edges in a chain from point `first + i` to `last`, or negative."""
    lengths = np.full((count, _BLOCK), _UNREACHED, dtype=np.int16)
    np.fill_diagonal(lengths[first:], 0)
    _extend(edges, lengths, first)
    return lengths


@kernel
def _extend(edges: Shorts, lengths: Shorts, first: int) -> None:
    for edge in range(len(edges)):
        tail, head = edges[edge, 0], edges[edge, 1]
        if tail >= first:
            before, after = lengths[tail], lengths[head]
            for i in range(len(after)):
                after[i] = max(after[i], np.int16(before[i] + 1))


def _chain(edges: Shorts, count: int, first: int, last: int) -> list[int]:
    """A longest chain from `first` to `last`, backwards."""
    lengths = np.full(count, _UNREACHED, dtype=np.int16)
    lengths[first] = 0
    reached = np.zeros(len(edges), dtype=np.int16)
    _record(edges, lengths, reached)
    chain, end = [last], len(edges)
    for length in range(lengths[last], 0, -1):
        end = int(np.argmax((reached[:end] == length) & (edges[:end, 1] == chain[-1])))
        chain.append(int(edges[end, 0]))
    return chain


@kernel
def _record(edges: Shorts, lengths: Shorts, reached: Shorts) -> None:
    """The pass for one first point, which notes the longest chain that ends with each edge."""
    for edge in range(len(edges)):
        reached[edge] = lengths[edges[edge, 0]] + 1
        lengths[edges[edge, 1]] = max(lengths[edges[edge, 1]], reached[edge])
