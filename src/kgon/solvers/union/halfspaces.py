"""List the undominated subsets that a halfplane or a halfspace cuts from a few hundred points.

The planes that cut one subset form a convex cone, with a facet for each point that could change
sides alone. If the subset is undominated, each such point is a gain that is in or a cost that is
out. Unless the subset is empty or everything, both kinds occur, so two facets of different kinds
meet: the subset is cut by a plane through a gain (in) and a cost (out) that touches no point off
their line. Turning a plane about each such pair finds them all in O(n³ log n).
"""

import numpy as np

from kgon.arrays import Flag, Floats, Integers
from kgon.compile.intrinsics import is_raised
from kgon.compile.jit import inner_kernel, kernel, signed
from kgon.geometry.space import for_triple_products, half_turn, plane_side
from kgon.solvers.search import Search
from kgon.solvers.union.bitsets import Sets, pack, undominated

MOST_SETS = 3_000_000
_GROUP = 16  # gains between two looks at the size of the list


def halfspaces_by_turning(
    points: Floats, weights: Integers, max_cost: int, search: Search
) -> Sets | None:
    """All undominated subsets whose costs add up to at most `max_cost`.

    None if there are too many to list, or if the search was stopped.
    """
    count, affordable = len(points), weights[weights < 0].sum() >= -max_cost
    points = for_triple_products(points)
    blocks = [pack(np.array([[False], [affordable]]).repeat(count, axis=1))]

    def through(gain: int) -> Sets:
        found = np.empty((count * count, blocks[0].shape[1]), dtype=np.int64)
        found = found[: _turn_about(points, weights, gain, max_cost, found, search.stop)]
        return found[undominated(found, weights, search.stop)]

    gains = np.flatnonzero(weights > 0).tolist()
    for first in range(0, len(gains), _GROUP):
        blocks += search.map(through, gains[first : first + _GROUP])
        if search.stopped or sum(map(len, blocks)) > MOST_SETS:
            return None
    sets = np.vstack(blocks)
    sets = sets[undominated(sets, weights, search.stop)]
    return None if search.stopped else sets


@kernel
def _turn_about(
    points: Floats, weights: Integers, gain: int, max_cost: int, found: Sets, stop: Flag
) -> int:
    """Fill `found` with the subsets cut by planes through `gain` and a cost; return how many."""
    sides, order = np.empty(len(points), dtype=np.int64), np.empty(len(points), dtype=np.int64)
    ties, held = np.empty(len(points), dtype=np.int64), np.empty(found.shape[1], dtype=np.int64)
    filled = signed(0)
    for cost in range(len(points)):
        if weights[cost] > 0 or is_raised(stop):
            continue
        size = 0
        for point in range(len(points)):
            sides[point] = half_turn(points, gain, cost, point)
            order[size] = point
            size += sides[point] != 0
        _sort_by_angle(points, gain, cost, sides, order[:size], ties)
        for word in range(len(held)):
            held[word] = 0
        price = signed(0)
        for point in range(len(points)):
            # Rows are sorted, so along the line they come in order too.
            beside_gain = point <= gain if gain < cost else point >= gain
            if sides[point] > 0 or (sides[point] == 0 and beside_gain):
                held[point >> 6] |= 1 << (point & 63)
                price -= min(weights[point], 0)
        filled = _sweep(weights, order[:size], ties, held, price, max_cost, found, filled)
    return filled


@inner_kernel
def _sort_by_angle(
    points: Floats, a: int, b: int, sides: Integers, order: Integers, ties: Integers
) -> None:
    """Order points as a plane turning about a and b meets them.

    `ties[i]` becomes 1 if `order[i]` is met together with the point before it.
    """
    for size in range(len(order)):
        point, low, high, tied = order[size], 0, size, 0
        if points.shape[1] == 2:  # one plane holds them all
            low, tied = size, int(size > 0)
        while low < high:
            middle = (low + high) >> 1
            other = order[middle]
            turn = sides[other] * sides[point] * plane_side(points, a, b, other, point)
            tied |= turn == 0
            low, high = (middle + 1, high) if turn >= 0 else (low, middle)
        for place in range(size, low, -1):
            order[place], ties[place] = order[place - 1], ties[place - 1]
        order[low], ties[low] = point, tied


@inner_kernel
def _sweep(
    weights: Integers,
    order: Integers,
    ties: Integers,
    held: Sets,
    price: int,
    max_cost: int,
    found: Sets,
    filled: int,
) -> int:
    """Turn a full circle from the subset `held`, whose costs add up to `price`.

    A subset is skipped if the step to it brought nothing good, or the next brings nothing bad.
    """
    helped = True
    for _ in range(2):
        place = 0
        while place < len(order) or place == 0:
            was_price, good, bad = price, False, len(order) == 0
            for word in range(len(held)):
                found[filled, word] = held[word]
            first = place
            while place < len(order) and (place == first or ties[place]):
                point = order[place]
                held[point >> 6] ^= 1 << (point & 63)
                change = 1 if held[point >> 6] >> (point & 63) & 1 else -1
                price -= change * min(weights[point], 0)
                good, bad = good or change * weights[point] > 0, bad or change * weights[point] < 0
                place += 1
            filled += helped and bad and was_price <= max_cost
            helped, place = good, max(place, 1)
    return filled
