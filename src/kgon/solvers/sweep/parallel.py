"""Theorem 3: the best k stripes in O(k² n² log n) time and O(n²) space.

Turn through half a circle, with the points in their order across the direction in the interval
tree. In the direction of a pair, each block of collinear points is reversed; the optimum is read
only once all blocks are, since stripes in that very direction could not part them.
"""

import numpy as np

from kgon.arrays import Flag, Floats, Integers
from kgon.compile.intrinsics import is_raised
from kgon.compile.jit import inner_kernel, kernel
from kgon.dynamic.interval_tree import IntervalTree, best_value, insert, new_tree, refresh
from kgon.dynamic.treap import LEFT, RIGHT
from kgon.errors import InputError
from kgon.geometry.directions import sort_directions
from kgon.geometry.predicates import orientation, pair_turn
from kgon.solvers.intervals import best_in_order
from kgon.solvers.search import Search

_MOST_POINTS = 6_000  # each pair takes 48 bytes


def stripes(points: Floats, weights: Integers, count: int, search: Search) -> None:
    if len(points) > _MOST_POINTS:
        raise InputError(
            f"The sweep for stripes has memory for {_MOST_POINTS:,} distinct points, "
            f"not {len(points):,}; use method='auto'."
        )

    best = np.arange(len(points))  # sorted rows are in order just after straight down
    search.offer(*best_in_order(weights, best, count))
    tree = new_tree(len(points), count)
    for rank, weight in enumerate(weights.tolist()):
        insert(tree, rank + 1, float(rank), float(weight))
    tails, heads = np.triu_indices(len(points), 1)
    angles = np.arctan2(*((column[heads] - column[tails]) for column in points.T[::-1]))
    events = sort_directions(points, tails, heads, angles)
    _turn(points, tails[events], heads[events], tree, best, search.stop)
    search.offer(*best_in_order(weights, best, count))
    if not search.stopped:
        search.tighten(0)


@kernel
def _turn(
    points: Floats,
    tails: Integers,
    heads: Integers,
    tree: IntervalTree,
    best: Integers,
    stop: Flag,
) -> None:
    """Pass the pairs in the order given, and leave the best order of the points in `best`."""
    order, ranks, most = best.copy(), best.copy(), best_value(tree)
    for event in range(len(tails)):
        a, b = tails[event], heads[event]
        if ranks[a] < ranks[b]:  # otherwise their block has been reversed already
            first, last = ranks[a], ranks[b]
            while first > 0 and orientation(points, a, b, order[first - 1]) == 0:
                first -= 1
            while last + 1 < len(order) and orientation(points, a, b, order[last + 1]) == 0:
                last += 1
            _reverse(tree, order, ranks, first, last)
        if best_value(tree) > most and not _is_parallel(points, tails, heads, event):
            most = best_value(tree)
            for rank in range(len(order)):
                best[rank] = order[rank]
        if is_raised(stop):
            return


@inner_kernel
def _is_parallel(points: Floats, tails: Integers, heads: Integers, event: int) -> bool:
    """Whether the next pair has the same direction as this one."""
    if event + 1 == len(tails):
        return False
    return pair_turn(points, tails[event], heads[event], tails[event + 1], heads[event + 1]) == 0


@inner_kernel
def _reverse(tree: IntervalTree, order: Integers, ranks: Integers, first: int, last: int) -> None:
    weights, changed = tree.weights, False
    for low in range(first, (first + last + 1) // 2):
        high = first + last - low
        order[low], order[high] = order[high], order[low]
        ranks[order[low]], ranks[order[high]] = low, high
        weights[low + 1], weights[high + 1] = weights[high + 1], weights[low + 1]
        changed |= weights[low + 1] != weights[high + 1]
    for rank in range(first, last + 1):
        left, right = tree.links[rank + 1, LEFT], tree.links[rank + 1, RIGHT]
        # A node with its neighbour of the block below it is on that neighbour's way to the root.
        if changed and not (left and rank > first) and not (right and rank < last):
            refresh(tree, rank + 1)
