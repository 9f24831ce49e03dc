"""The exact order of the points across a direction.

A direction is two points, (x0, y0, x1, y1). It turns anticlockwise from straight down to straight
up. Points are read from its right to its left, just before or just after it, so none are tied.
"""

import numpy as np

from kgon.arrays import Floats, Integers, Witness
from kgon.compile.jit import inner_kernel, kernel, unsigned
from kgon.geometry.predicates import cross_sign
from kgon.geometry.rows import row_order
from kgon.solvers.intervals import best_in_order

# A product of two differences is rounded three times, and the height and its limit once each: less
# than 8 u of the two products' sizes. Nothing underflows, as a column spans at most 120 orders.
_ROUNDING = 2.0**-50
_RUN = 32


def order_across(points: Floats, direction: Floats, after: bool) -> Integers:
    """The order of `points`, which floats nearly give and `reorder` then makes exact."""
    run, rise = direction[2:] - direction[:2]
    rough = row_order((run * points[:, 1] - rise * points[:, 0])[:, None])[0]
    return rough[reorder(points.take(rough, axis=0), direction, after)[0]]


def best_across(
    points: Floats, weights: Integers, count: int, direction: Floats, after: bool
) -> tuple[int, Witness]:
    """The best stripes in one direction."""
    return best_in_order(weights, order_across(points, direction, after), count)


@kernel
def reorder(points: Floats, direction: Floats, after: bool) -> tuple[Integers, Integers]:
    """The new order of `points`, and how many of those before it each one passes.

    A merge sort that touches only the part of two runs that overlaps, so it is linear for a small
    turn and O(n log n) at worst.
    """
    count = len(points)
    order, passed = np.empty(count, np.int64), np.zeros(count, np.int64)
    waiting, heights = np.empty(count, np.int64), np.empty((count, 2))
    ax, ay, bx, by = direction[0], direction[1], direction[2], direction[3]
    for point in range(count):
        up, along = (bx - ax) * (points[point, 1] - ay), (by - ay) * (points[point, 0] - ax)
        error = _ROUNDING * (abs(up) + abs(along))
        heights[point, 0], heights[point, 1] = up - along - error, up - along + error

    def precedes(p: int, q: int) -> bool:
        below = heights[unsigned(p), 1] < heights[unsigned(q), 0]
        if below != (heights[unsigned(q), 1] < heights[unsigned(p), 0]):
            return below
        return _precedes_exactly(points, p, q, direction, after)

    for point in range(count):  # short runs are sorted by insertion
        slot = point
        while slot % _RUN and precedes(point, order[slot - 1]):
            order[slot] = order[slot - 1]
            slot -= 1
        order[slot], passed[point] = point, point - slot
    width = _RUN
    while width < count:
        for right in range(width, count, 2 * width):
            slot, end, left = right, min(right + width, count), 0
            while left < width and precedes(order[right], order[slot - 1]):
                slot -= 1
                waiting[left] = order[slot]  # the last to wait is the first to go back
                left += 1
            while left and right < end:
                early, late = waiting[unsigned(left - 1)], order[unsigned(right)]
                passes = int(precedes(late, early))
                order[unsigned(slot)] = early + passes * (late - early)
                passed[unsigned(late)] += passes * left
                slot, right, left = slot + 1, right + passes, left - 1 + passes
            for rest in range(left):
                order[slot + rest] = waiting[left - 1 - rest]
        width *= 2
    return order, passed


@inner_kernel
def _precedes_exactly(points: Floats, p: int, q: int, direction: Floats, after: bool) -> bool:
    ax, ay, bx, by = direction[0], direction[1], direction[2], direction[3]
    px, py, qx, qy = points[p, 0], points[p, 1], points[q, 0], points[q, 1]
    side = cross_sign(ax, ay, bx, by, px, py, qx, qy)
    if side:
        return side > 0
    # Of two points on a line in this direction, the one ahead comes first once it has turned on.
    ahead = (px < qx or (px == qx and py < qy)) != (ax < bx or (ax == bx and ay < by))
    return ahead == after
