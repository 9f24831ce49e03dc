"""Good boxes by coordinate ascent: move the two sides on one axis at a time to their best."""

import math

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Flag, Floats, Integers
from kgon.compile.intrinsics import is_raised
from kgon.compile.jit import inner_kernel, kernel
from kgon.solvers.box.cuts import Cells, Cuts
from kgon.solvers.local_search import LocalSearch
from kgon.solvers.search import Search

_MOST_RESTARTS, _RESTART_WORK = 1000, 40_000_000  # the second is in cells of the table


def ascend(
    cuts: Cuts, box: Integers, search: Search, price: float = 1.0, order: Integers | None = None
) -> tuple[int, Integers]:
    """The value and box of a local optimum, reached while the `price` of a negative moves to 1."""
    steps = math.ceil(abs(math.log2(price)))
    prices = price ** (np.arange(steps, -1, -1) / max(steps, 1))
    box, order = box.copy(), np.arange(len(box)) if order is None else order
    return _ascend(cuts, box, order, prices, search.stop), box


def first_box(cuts: Cuts, search: Search) -> tuple[int, Integers]:
    return ascend(cuts, cuts.everything(), search, _opening_price(cuts))


def restart(cuts: Cuts, local: LocalSearch[Integers]) -> None:
    """Ascents from the best box with some axes opened, and at a changed price."""
    rng, axes, everything = local.rng, len(cuts.cells), cuts.everything()
    opening = _opening_price(cuts)

    def attempt() -> tuple[int, Integers]:
        order = rng.permutation(axes)
        if local.tries % 4 == 0:
            return ascend(cuts, everything, local.search, opening * 2 ** rng.uniform(-1, 4), order)
        start, opened = local.shape.copy(), order[-rng.integers(1, axes // 2 + 2) :]
        start[opened] = everything[opened]
        return ascend(cuts, start, local.search, 2 ** rng.uniform(-3, 2), order)

    local.restart(attempt, min(_RESTART_WORK // cuts.cells.size, _MOST_RESTARTS, 4 * axes**2))


def _opening_price(cuts: Cuts) -> float:
    """Negatives start cheap: at full price, the first axis alone would leave only a sliver."""
    positive = np.maximum(cuts.weights, 0).sum()
    balance = positive / max(positive - cuts.weights.sum(), positive, 1)
    return max(balance / len(cuts.cells), 1e-4)


@kernel
def _ascend(cuts: Cuts, box: Integers, order: Integers, prices: Floats, stop: Flag) -> int:
    """Improve `box` in place, by one round at each price and then to the top; return its value."""
    cells, weights, starts = cuts.cells, cuts.weights, cuts.starts
    axes, count = cells.shape
    misses = np.zeros(count, np.int32)  # the number of axes on which each point is outside
    for axis in range(axes):
        _move(cells[axis], starts[axis], starts[axis + 1], box[axis, 0], box[axis, 1], misses)
    profile = np.zeros(starts[axes])
    turn = settled = 0
    while settled < axes and not is_raised(stop):
        axis, stage = order[turn % axes], min(turn // axes, len(prices) - 1)
        low, high, price = box[axis, 0], box[axis, 1], prices[stage]
        for point in range(count):
            cell, weight = cells[axis, point], weights[point]
            counts = misses[point] == ((cell < low) | (cell >= high))
            profile[cell] += counts * (max(weight, 0) + price * min(weight, 0))
        box[axis, 0], box[axis, 1] = _best_run(
            profile, starts[axis], starts[axis + 1] - 1, low, high
        )
        if box[axis, 0] != low or box[axis, 1] != high:
            _move(cells[axis], low, high, box[axis, 0], box[axis, 1], misses)
            settled = 0
        settled += stage == len(prices) - 1
        turn += 1
    value = 0
    for point in range(count):
        value += weights[point] * (misses[point] == 0)
    return value


@inner_kernel
def _move(
    cells: Cells, low: int, high: int, new_low: int, new_high: int, misses: NDArray[np.int32]
) -> None:
    for point in range(len(cells)):
        cell = cells[point]
        misses[point] += (cell >= low) & (cell < high)
        misses[point] -= (cell >= new_low) & (cell < new_high)


@inner_kernel
def _best_run(profile: Floats, first: int, last: int, low: int, high: int) -> tuple[int, int]:
    """The heaviest run of cells, which are then cleared. Ties go to the wider, then to the old."""
    best = 0.0
    for cell in range(low, high):
        best += profile[cell]
    running, start = 0.0, first
    for cell in range(first, last):
        if running < 0:
            running, start = 0.0, cell
        running += profile[cell]
        profile[cell] = 0
        if running > best or (running == best and cell + 1 - start > high - low):
            best, low, high = running, start, cell + 1
    return low, high
