"""Every edge between two positives, with the weight under it, in order of slope.

"Under" and "slope" go by the points' sorted order, so no edge is vertical. The weight in a hull is
that on or under its upper chain, less that strictly under its lower chain, plus its first corner.

Edges are sorted as *keys*: the leading bits of the sheared slope, then the edge's two ends. That
slope is off by 5 parts in 2**53 of itself and 8 in 2**106 of the shear, and sizes below `_FLATTEST`
of the shear count as 0. So keys more than one step apart are in order.
"""

from typing import NamedTuple

import numpy as np

from kgon.arrays import Flag, Floats, Integers, Mask
from kgon.compile.intrinsics import is_raised
from kgon.compile.jit import inner_kernel, kernel, signed, unsigned
from kgon.geometry.predicates import pair_turn
from kgon.geometry.vectors import added, added_where, filled, load, load_lane, new_table, store
from kgon.solvers.polygon.shear import rise
from kgon.solvers.search import Search

_CORNER_BITS = 13
_CORNER = (1 << _CORNER_BITS) - 1
_FLATTEST = 1e-20
_END_BITS = 2 * _CORNER_BITS  # which also hold the index of any one point
_LEVELS = 5  # of a tree of sums with 8 branches, which has a leaf for each corner


class Edges(NamedTuple):
    """Edges, by the ranks of their corners, in the order in which a convex chain may take them."""

    tails: np.ndarray
    heads: np.ndarray
    gains: Floats

    def only(self, keep: Mask) -> "Edges":
        return Edges(*(column.compress(keep) for column in self))

    def onwards(self, corner: int) -> "Edges":
        return self.only(self.tails >= corner)


def all_edges(
    points: Floats, weights: Integers, shear: float, cutoff: int, precision: type, search: Search
) -> list[Edges]:
    """The upper and the lower edges of hulls that may beat `cutoff`; none if the search stops."""
    corners = np.flatnonzero(weights > 0)
    count, places, ranks = len(corners), points[corners], np.cumsum(weights > 0, dtype=np.int64)
    starts = np.append(0, np.cumsum(np.arange(count)[::-1]))  # of each corner's edges
    keys, sums = np.empty(starts[-1], dtype=np.int64), np.empty((starts[-1], 2), dtype=precision)

    def weigh(share: int) -> None:
        fan, tied = np.empty(len(points), dtype=np.int64), np.empty(len(points), dtype=np.bool_)
        tree = new_table(_LEVELS * (count // 8 + 2), 8, precision)
        for rank in range(share, count - 1, 8):
            if not search.stopped:
                _note_keys(places, shear, rank, rank << _CORNER_BITS, keys[starts[rank] :])
                later = fan[: _note_keys(points, shear, corners[rank], 0, fan)]
                later.sort()
                _settle(points, later, corners[rank], _END_BITS, tied, search.stop)
                tree["lanes"] = 0
                _weigh_fan(weights, ranks, later, tied, tree, sums, starts[rank] - rank - 2)

    search.map(weigh, range(8))
    if search.stopped:
        return []
    if len(keys):
        keys.partition(len(keys) // 2)  # so that two threads can sort
    search.map(np.ndarray.sort, np.split(keys, [len(keys) // 2]))
    tied = np.empty(len(keys), dtype=np.bool_)
    _settle(places, keys, 0, _CORNER_BITS, tied, search.stop)
    upper, lower = (  # only the pages that are used take memory
        Edges._make(np.empty(len(keys), kind) for kind in (np.uint16, np.uint16, precision))
        for _ in range(2)
    )
    gains, origins = weights[corners], starts[:-1] - np.arange(count) - 1
    above = gains.sum() - np.cumsum(gains)
    first, stop = _sift(keys, tied, sums, origins, gains, above, cutoff, upper, lower, search.stop)
    if search.stopped:
        return []
    return [
        Edges(*(column[first:] for column in upper)),
        Edges(*(column[:stop] for column in lower)),
    ]


@kernel
def _sift(
    keys: Integers,
    tied: Mask,
    sums: Floats,
    origins: Integers,
    gains: Integers,
    above: Integers,
    cutoff: int,
    upper: Edges,
    lower: Edges,
    stop_flag: Flag,
) -> tuple[int, int]:
    """Write out the edges whose lines keep enough positive weight: `upper` from the end backwards.

    A line turns about each corner, through one run of equal slopes at a time, and has the weight
    `above` it. On the line itself, that includes the later corners before a run, and the earlier
    ones after it. An edge's `sums` are at origin + head.
    """
    total, first, count, start = above[0] + gains[0], len(keys), 0, 0
    for stop in range(1, len(keys) + 1):
        if stop < len(keys) and tied[stop]:
            continue
        if is_raised(stop_flag):
            break
        for i in range(start, stop):
            tail, head = keys[i] >> _CORNER_BITS & _CORNER, keys[i] & _CORNER
            if above[tail] + gains[tail] > cutoff:
                lower.tails[count], lower.heads[count] = tail, head
                lower.gains[count], count = -sums[origins[tail] + head, 0], count + 1
        for i in range(start, stop):
            tail, head = keys[i] >> _CORNER_BITS & _CORNER, keys[i] & _CORNER
            above[tail] -= gains[head]
            above[head] += gains[tail]
        for i in range(start, stop):
            tail, head = keys[i] >> _CORNER_BITS & _CORNER, keys[i] & _CORNER
            if total - above[tail] > cutoff:
                first -= 1
                upper.tails[first], upper.heads[first] = tail, head
                upper.gains[first] = sums[origins[tail] + head, 1]
        start = stop
    return first, count


@kernel
def _note_keys(points: Floats, shear: float, tail: int, label: int, keys: Integers) -> int:
    """Note a key for the edge to each later point. It ends in `label` plus that point's index."""
    x, y = points[tail, 0], points[tail, 1]
    least = np.float64(abs(shear) * _FLATTEST).view(np.int64)
    for i in range(unsigned(len(points) - tail - 1)):
        head = unsigned(tail + 1) + i
        slope = rise(x, y, points[head, 0], points[head, 1], shear) / (points[head, 0] - x)
        size = max(signed(np.float64(abs(slope)).view(np.int64) - least), 0) >> _END_BITS
        keys[i] = ((size if slope > 0 else -size) << _END_BITS) + label + signed(head)
    return len(points) - tail - 1


@kernel
def _settle(
    points: Floats, keys: Integers, base: int, bits: int, tied: Mask, stop_flag: Flag
) -> None:
    """Put sorted keys in exact order of slope, and mark those `tied` with the one before.

    Each run of close keys gets a Shell sort. A key ends in its tail less `base`, and then
    its head in so many `bits`.
    """
    start = 0
    for stop in range(1, len(keys) + 1):
        if stop < len(keys) and (keys[stop] >> _END_BITS) - (keys[stop - 1] >> _END_BITS) < 2:
            continue
        tied[start], stride = False, 0  # stride 0 checks the order and notes the ties
        while stop > start + 1 and not is_raised(stop_flag):
            unsorted, step = False, max(stride, 1)
            for i in range(start + step, stop):
                while i >= start + step:
                    turn = _turn(points, keys[i - step], keys[i], base, bits)
                    tied[i] = turn == 0
                    if turn > 0 or (turn == 0 and _ends(keys[i - step]) < _ends(keys[i])):
                        break
                    keys[i - step], keys[i], unsorted = keys[i], keys[i - step], True
                    i = i - step if stride else start
            if not (stride or unsorted):
                break
            stride = (stop - start) // 2 if not stride else 1 if stride == 2 else stride * 5 // 11
        start = stop


@inner_kernel
def _ends(key: int) -> int:
    return key & ((1 << _END_BITS) - 1)


@inner_kernel
def _turn(points: Floats, one: int, other: int, base: int, bits: int) -> int:
    one, other, head = _ends(one), _ends(other), (1 << bits) - 1
    return pair_turn(points, base + (one >> bits), one & head, base + (other >> bits), other & head)


@kernel
def _weigh_fan(
    weights: Integers,
    ranks: Integers,
    keys: Integers,
    tied: Mask,
    tree: np.ndarray,
    sums: Floats,
    origin: int,
) -> None:
    """For each edge from one tail to a positive, note the weight strictly under it, and that plus
    the edge itself but not its tail. The `tree` adds up the points passed so far, by rank.
    """
    on_line, stride = 0, len(tree) // _LEVELS
    for i in range(len(keys)):
        point = unsigned(_ends(keys[i]))
        weight, rank = weights[point], ranks[point] + (weights[point] <= 0)
        on_line, change = on_line * tied[i] + weight, float(weight)
        for level in range(_LEVELS):
            node, branch = level * stride + (rank >> 3 * level + 3), rank >> 3 * level & 7
            later = added_where(filled(tree, 0.0), 0xFF << branch + (level > 0), change)
            store(tree, node, added(load(tree, node), later))
        if weight > 0:
            upto = 0.0
            for level in range(_LEVELS):
                upto += load_lane(
                    tree, level * stride + (rank >> 3 * level + 3), rank >> 3 * level & 7
                )
            sums[origin + rank, 0], sums[origin + rank, 1] = upto - on_line, upto
