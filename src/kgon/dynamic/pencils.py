"""The best halfplane or 3-D halfspace of weighted points (Lemmas 2 and 7).

A *pencil* is all the lines through one point, or all the planes through two: its *axis*. Turning
about the axis for half a turn meets every other point once, on the front or the back half of the
line. Each pencil keeps the points in a tree in that order. In a gap between two of them, one side
holds the front points met so far and the back points still to come, and the other side the rest:

                    front, to come   / front, met
                           - - - - -o- - - - - - start
                       back, met   / back, to come

Points on the axis add their best prefix or suffix. Every halfspace's subset arises in this way.
Sums are rebuilt from their parts and never subtracted, so a deleted weight leaves no trace.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Floats, Integers, Mask
from kgon.compile.jit import inner_kernel, kernel
from kgon.dynamic.treap import LEFT, PARENT, RIGHT, Links, copied_into, in_order, lift
from kgon.geometry.predicates import orientation
from kgon.geometry.space import for_triple_products, half_turn, plane_side

MOST_POINTS = {2: 3_000, 3: 240}  # the trees take 45 n² or 23 n³ bytes, and grow by a quarter

_ON_AXIS, _FRONT, _BACK, _TIED = 0, 1, 2, 4  # a tied point has no gap after it
_FRONTS, _BACKS, _FRONT_FIRST, _BACK_FIRST = 0, 1, 2, 3  # a subtree's two sums, and its best gaps


class Trees(NamedTuple):
    """Arrays with a row for each pencil, and in that a column for each node; point i is i + 1."""

    links: Links
    kinds: NDArray[np.int8]
    sums: Floats
    axes: Integers
    on_axis: Floats
    """The best weight of the points on each axis."""


class Pencils:
    """Distinct points, which can be added and reweighted but not removed."""

    def __init__(self, dimension: int, capacity: int) -> None:
        self.dimension, self.pencils, self.value = dimension, 0, 0.0
        self.points, self.weights = np.zeros((0, dimension)), np.zeros(0)
        self.order = np.zeros(0, np.int64)  # sorted rows, which is the order along any axis
        self._all = self._allocate(capacity)

    @property
    def trees(self) -> Trees:
        return Trees._make(np.asarray(array)[: self.pencils] for array in self._all)

    def grow(self, capacity: int) -> None:
        self._all = copied_into(self._allocate(capacity), self._all)

    def add(self, points: Floats, weight: float) -> None:
        """Add the last of `points`. The others are those so far, with columns scaled at will."""
        self.points = for_triple_products(points)
        self.weights, self.order = np.append(self.weights, weight), np.lexsort(points.T[::-1])
        self.pencils = _add(self._all, self.pencils, self.points, self.weights)
        self.reweigh(len(points) - 1, weight)

    def reweigh(self, point: int, weight: float) -> None:
        self.weights[point] = weight
        self.value = refresh(self.trees, self.weights, self.order, point)

    def subsets(self, pencil: int) -> Mask:
        """The pencil's subsets as rows, in the order in which a turning line cuts them off."""
        met, front, gaps, on_axis = self._turn(pencil)
        half_turn = (np.arange(len(met)) <= gaps[:, None]) == front
        prefixes = np.tri(len(on_axis), dtype=np.bool_)
        subsets = np.zeros((2 * len(on_axis), 2 * len(gaps), len(self.points)), np.bool_)
        subsets[:, :, met] = np.vstack([half_turn, ~half_turn])
        subsets[:, :, on_axis] = np.vstack([prefixes, ~prefixes])[:, None]
        return subsets.reshape(-1, len(self.points))

    def best_subset(self) -> Mask:
        """A subset that is worth `value`."""
        met, front, gaps, on_axis = self._turn(_best_pencil(self.trees)[0])
        inside = np.zeros(len(self.points), np.bool_)
        inside[met] = _best_switch(self.weights[met], front, gaps)
        steps = np.arange(len(on_axis))
        inside[on_axis] = _best_switch(self.weights[on_axis], steps >= 0, steps)
        return inside

    def _turn(self, pencil: int) -> tuple[Integers, Mask, Integers, Integers]:
        """The points in the order met, which are in front, the gaps, and the points on the axis."""
        nodes, kinds = in_order(self._all.links[pencil]), self._all.kinds[pencil]
        gaps = np.flatnonzero(np.append(kinds[nodes[:-1]] < _TIED, True))
        return nodes - 1, kinds[nodes] & _FRONT > 0, gaps, self.order[kinds[self.order + 1] == 0]

    def _allocate(self, capacity: int) -> Trees:
        pencils = capacity if self.dimension == 2 else capacity * (capacity - 1) // 2 + 1
        shape = pencils, capacity + 1
        links, kinds = np.zeros((*shape, 3), np.int32), np.zeros(shape, np.int8)
        axes = np.zeros((pencils, 2), np.int64)
        return Trees(links, kinds, np.zeros((*shape, 4)), axes, np.zeros(pencils))


def _best_switch(weights: Floats, front: Mask, gaps: Integers) -> Mask:
    """The best of `front` up to a gap and its opposite from there on, or of the reverse."""
    if not len(weights):
        return front
    sides = np.array([front, ~front])
    held = np.pad(weights * sides, ((0, 0), (0, 1)))
    # Summed from each end: a total less a prefix would lose small weights beside a huge one.
    so_far, to_come = held.cumsum(axis=1), held[::-1, ::-1].cumsum(axis=1)[:, ::-1]
    values = so_far[:, gaps] + to_come[:, gaps + 1]
    side, gap = np.unravel_index(values.argmax(), values.shape)
    return (np.arange(len(weights)) <= gaps[gap]) == sides[side]


@kernel
def refresh(trees: Trees, weights: Floats, order: Integers, point: int) -> float:
    """Take in a new weight at `point`, and return the best value."""
    for pencil in range(len(trees.axes)):
        kinds = trees.kinds[pencil]
        if kinds[point + 1] == _ON_AXIS:
            trees.on_axis[pencil] = _best_end(kinds, weights, order)
        else:
            _combine_upwards(trees, pencil, weights, point + 1)
    return _best_pencil(trees)[1]


@kernel
def _best_pencil(trees: Trees) -> tuple[int, float]:
    best, most = 0, -np.inf
    for pencil in range(len(trees.axes)):
        root = trees.links[pencil, 0, LEFT]
        sides = max(trees.sums[pencil, root, _FRONT_FIRST], trees.sums[pencil, root, _BACK_FIRST])
        value = trees.on_axis[pencil] + (sides if root else 0.0)
        if value > most:
            best, most = pencil, value
    return best, most


@inner_kernel
def _best_end(kinds: NDArray[np.int8], weights: Floats, order: Integers) -> float:
    """The heaviest prefix or suffix of the points on an axis."""
    total = prefix = suffix = 0.0
    for point in order:
        if kinds[point + 1] == _ON_AXIS:
            total += weights[point]
            prefix, suffix = max(prefix, total), max(suffix + weights[point], 0.0)
    return max(prefix, suffix)


@kernel
def _add(trees: Trees, pencils: int, points: Floats, weights: Floats) -> int:
    """Put the last point in every pencil, build the pencils about it, and count them all."""
    last = len(points) - 1
    for pencil in range(pencils):
        _insert(trees, pencil, points, weights, last)
    # In space, the first point has a pencil to itself, with every point on its "axis".
    for other in range(last, last + 1) if points.shape[1] == 2 or last == 0 else range(last):
        known = False  # a line through three points needs only one pencil
        for third in range(last if points.shape[1] == 3 else 0):
            known |= third != other and _half(points, other, last, third) == 0
        if not known:
            trees.axes[pencils, 0], trees.axes[pencils, 1] = other, last
            trees.sums[pencils, 0, _FRONT_FIRST] = trees.sums[pencils, 0, _BACK_FIRST] = -np.inf
            for point in range(last + 1):
                _insert(trees, pencils, points, weights, point)
            pencils += 1
    return pencils


@inner_kernel
def _insert(trees: Trees, pencil: int, points: Floats, weights: Floats, point: int) -> None:
    a, b = trees.axes[pencil, 0], trees.axes[pencil, 1]
    half, links, kinds = _half(points, a, b, point), trees.links[pencil], trees.kinds[pencil]
    if half == 0:
        return
    node, parent, side, tied = point + 1, 0, LEFT, False
    while links[parent, side]:
        parent = links[parent, side]
        if points.shape[1] == 2:
            turn = orientation(points, a, parent - 1, point)
        else:
            turn = plane_side(points, a, b, parent - 1, point)
        side = RIGHT if turn * half * (1 if kinds[parent] & _FRONT else -1) > 0 else LEFT
        tied |= turn == 0  # it goes before its ties, so the gap stays after the last of them
    links[parent, side], links[node, PARENT] = node, parent
    kinds[node] = (_FRONT if half > 0 else _BACK) + _TIED * tied
    lowered = lift(links, node)
    while lowered:
        _combine(trees, pencil, weights, lowered)
        lowered = lift(links, node)
    _combine_upwards(trees, pencil, weights, node)


@inner_kernel
def _half(points: Floats, a: int, b: int, point: int) -> int:
    """1 in front of the axis, −1 behind it, 0 on it: the leading sign of the offset or normal."""
    if points.shape[1] == 3:
        return half_turn(points, a, b, point)
    axis = int(points[point, 0] == points[a, 0])
    return int(points[point, axis] > points[a, axis]) - int(points[point, axis] < points[a, axis])


@inner_kernel
def _combine_upwards(trees: Trees, pencil: int, weights: Floats, node: int) -> None:
    while node:
        _combine(trees, pencil, weights, node)
        node = trees.links[pencil, node, PARENT]


@inner_kernel
def _combine(trees: Trees, pencil: int, weights: Floats, node: int) -> None:
    sums, kind = trees.sums[pencil], trees.kinds[pencil, node]
    left, right = trees.links[pencil, node, LEFT], trees.links[pencil, node, RIGHT]
    own = weights[node - 1] * (kind & _FRONT > 0), weights[node - 1] * (kind & _BACK > 0)
    for first in (_FRONTS, _BACKS):
        so_far, to_come = sums[left, first] + own[first], sums[right, 1 - first]
        gap = _FRONT_FIRST + first
        here = -np.inf if kind & _TIED else so_far + to_come
        earlier, later = sums[left, gap] + own[1 - first] + to_come, so_far + sums[right, gap]
        sums[node, first], sums[node, gap] = so_far + sums[right, first], max(earlier, here, later)
