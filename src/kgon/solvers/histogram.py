"""A cheap bound on every convex shape, from a histogram of the points in the plane.

A convex shape can gain at most the positive weight of the cells that it touches, and must pay for
the negative weight of those that it covers. Going up through the slabs (rows of cells), let a and e
be the first cell that the shape touches on the line between two slabs, and one past the last:

        a         e
    . . t t t t t . .      the line above the slab
    . t t C C t t . .      the slab: touched from the lower a to the higher e, Covered between
    . t t t t t . . .      the line below it

Each side moves outwards and then inwards, which makes four phases. The best staircase is a dynamic
program over (phase, a, e), in time slabs * cells**2, whatever the number of rows. The shape begins
and ends as an empty range, with a = e. A slab in which a side turns is granted whole, and the shape
may go on from it anywhere. So slabs cost less time than cells and do more for the bound: it is best
to have several times as many.

A *flat* bin holds a single value, so to touch it is to cover it. That keeps the bound tight when
thousands of rows lie on an axis limit.
"""

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.compile.jit import inner_kernel, kernel, unsigned


@kernel
def convex_bound(gains: Floats, losses: Floats, flat_cells: Mask, flat_slabs: Mask) -> float:
    """No convex set is worth more. `gains` and `losses` are (slabs, cells) weights, both >= 0.

    Bits 0 and 1 of a phase tell whether the left and the right side have turned.
    """
    slabs, cells = gains.shape
    tables = np.full((4, cells + 1, cells + 1), -np.inf)
    sums = np.zeros((4, cells + 1))
    gained, lost_before, lost_up_to = sums[0], sums[1], sums[2]
    best, result = np.zeros(4), 0.0
    # Odd steps are slabs. Even steps are the empty gaps between them, needed beside flat slabs.
    for step in range(2 * slabs + 1):
        slab, real = step // 2, step % 2 == 1
        if not (real or step == 0 or slab == slabs or (flat_slabs[slab] and flat_slabs[slab - 1])):
            continue
        lost = 0.0
        for cell in range(cells):
            loss = losses[slab, cell] if real else 0.0
            gained[cell + 1] = gained[cell] + (gains[slab, cell] if real else 0.0)
            spared = 0.0 if flat_cells[cell] else loss
            lost_before[cell], lost = lost + spared, lost + loss
            lost_up_to[cell + 1] = lost - spared
        lost_before[cells] = lost
        if real and flat_slabs[slab]:
            for phase in range(4):
                best[phase] = _cross_line(tables[phase], gained, lost_before, lost_up_to)
            continue
        # What a shape that turns in this slab can have below it, by the sides that have turned.
        neither, one = max(best[0], 0.0), max(best[0], best[1], best[2], 0.0)
        for cell in range(cells + 1):
            tables[0, cell, cell] = max(tables[0, cell, cell], 0.0)
        whole = gained[cells]
        best[0] = _cross_slab(tables[0], False, False, -np.inf, sums)
        best[1] = _cross_slab(tables[1], True, False, whole + neither, sums)
        best[2] = _cross_slab(tables[2], False, True, whole + neither, sums)
        best[3] = _cross_slab(tables[3], True, True, whole + one, sums)
        result = max(result, best[3])
    return result


@inner_kernel
def _cross_line(table: Floats, gained: Floats, lost_before: Floats, lost_up_to: Floats) -> float:
    """Take every staircase across a flat slab, where its sides cannot move. Returns the best."""
    best = -np.inf
    for a in range(len(table)):
        for e in range(a, len(table)):
            table[a, e] += gained[e] - gained[a] - max(lost_up_to[e] - lost_before[a], 0.0)
            best = max(best, table[a, e])
    return best


@inner_kernel
def _cross_slab(table: Floats, left_in: bool, right_in: bool, entry: float, sums: Floats) -> float:
    """Take every staircase across a slab, or begin the phase there with the value `entry`.

    Sides that move inwards do so before the covered cells are charged, the others after. Each move
    is a running maximum: `by_left` over a, and `by_right` over e. If both sides move the same way,
    one may pass the other, and covers nothing; `passed` is the best of those. Returns the best.
    """
    gained, lost_before, lost_up_to, by_left = sums[0], sums[1], sums[2], sums[3]
    last, best, passed = len(table) - 1, entry, -np.inf
    for e in range(last + 1):
        by_left[e] = -np.inf
    for i in range(last + 1):
        a = i if left_in else last - i
        row, before, spared = table[a], gained[a], lost_before[a]
        by_right = passed if left_in and not right_in else -np.inf
        if right_in and not left_in:
            by_left[a] = passed
        for j in range(last + 1 - a):
            e = unsigned(last - j if right_in else a + j)
            value = row[e]
            if left_in:
                value = by_left[e] = _larger(by_left[e], value - before)
            if right_in:
                value = by_right = _larger(by_right, value + gained[e])
            value -= _larger(lost_up_to[e] - spared, 0.0)
            if not left_in:
                by_left[e] = _larger(by_left[e], value)
                value = by_left[e] - before
            if not right_in:
                by_right = _larger(by_right, value)
                value = by_right + gained[e]
            row[e] = _larger(value, entry)
            best = _larger(best, value)
        passed = max(passed, by_left[a] if left_in else by_right)
    return best


@inner_kernel
def _larger(one: float, other: float) -> float:
    """One instruction, where `max` takes several to look for NaN."""
    return one if one > other else other
