"""Which rows to try as the next pivot: few, but enough that every better normal has one of them.

The normals that satisfy a given set of rows are a cone, and the search looks for a facet of it.
Walk from inside the cone towards any *reference* normal. Either the reference is in the cone, and
as good, or the walk leaves through a facet, whose row the reference loses. So a reference that
loses few rows leaves few pivots. With two axes left, a histogram of directions leaves fewer still.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from kgon.arrays import Floats, Integers
from kgon.compile.intrinsics import instruction
from kgon.compile.jit import inner_kernel, unsigned
from kgon.solvers.halfspace.elimination import ROUNDING, TINY, WIDER, Levels
from kgon.solvers.halfspace.systems import System

_MOST_BINS = 512
_SHEAR = 0.3719  # keeps the rows of a grid off the ends of the bins


class PivotBuffers(NamedTuple):
    scales: Floats
    """For each row, a factor that makes it about as long as the others."""
    factors: Floats
    """By level: the Cholesky factor of the rows' second moments."""
    white: Floats
    """By axis and row: the rows, uncorrelated and of length 1."""
    heights: Floats
    spare: Floats
    normals: Floats
    bins: Integers
    sums: Integers


def new_buffers(system: System, width: int) -> PivotBuffers:
    count, size = system.rows.shape
    scales, heights, spare = np.zeros((3, width))
    scales[:count] = 1 if system.unscaled()[0] is system.rows else np.abs(system.rows[:, 0])
    factors, white = np.zeros((size + 1, size, size)), np.empty((size, width))
    bins, sums = np.empty(width, np.int64), np.empty(min(width, _MOST_BINS) + 1, np.int64)
    return PivotBuffers(scales, factors, white, heights, spare, np.empty((3, size)), bins, sums)


@instruction
def _loose_sum(_: Any, a: Any, b: Any) -> Any:
    """a + b, in a sum that the compiler may reorder and so vectorise. Not for proofs."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments, flags=["reassoc", "nsz"])

    return types.float64(types.float64, types.float64), emit


@inner_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for row in range(len(a)):
        total = _loose_sum(total, a[row] * b[row])
    return total


@inner_kernel
def _add_multiple(total: Floats, factor: float, vector: Floats) -> None:
    for row in range(len(total)):
        total[row] += factor * vector[row]


@inner_kernel
def whiten(levels: Levels, level: int, buffers: PivotBuffers) -> None:
    """Gram-Schmidt on the columns: fill in `white`, but for its lengths, and `factors[level]`."""
    masses, factor, scales = levels.masses[level], buffers.factors[level], buffers.scales
    for axis in range(len(factor) - level):
        column, white = levels.values[level, axis], buffers.white[axis]
        for row in range(len(white)):
            white[row] = column[row] * scales[row] if masses[row] else 0.0
        for other in range(axis):
            factor[axis, other] = _dot(white, buffers.white[other]) / factor[other, other]
            _add_multiple(white, -factor[axis, other], buffers.white[other])
        factor[axis, axis] = _dot(white, white) + TINY


@inner_kernel
def find_reference(levels: Levels, level: int, buffers: PivotBuffers, steps: int) -> None:
    """Put in `normals[0]` a normal that loses few of the allowed rows, by a smoothed perceptron."""
    factor, white, heights, pulls = (
        buffers.factors[level],
        buffers.white,
        buffers.heights,
        buffers.spare,
    )
    best, normal, push = buffers.normals[0], buffers.normals[1], buffers.normals[2]
    size, masses, allowed = len(factor) - level, levels.masses[level], levels.allowed[level]
    for row in range(len(pulls)):
        pulls[row] = TINY
    for axis in range(size):
        column, inverse = white[axis], 1 / factor[axis, axis]
        for row in range(len(pulls)):
            pulls[row] += column[row] * column[row] * inverse
    for row in range(len(pulls)):
        pulls[row] = 1 / np.sqrt(pulls[row]) if allowed[row] & (masses[row] > 0) else 0.0
    for axis in range(size):
        column, inverse = white[axis], 1 / np.sqrt(factor[axis, axis])
        for row in range(len(pulls)):
            column[row] *= pulls[row] * inverse
        normal[axis], best[axis], push[axis] = 0.0, 1.0, 0.0
    for row in range(len(pulls)):
        pulls[row] = 1.0
    fewest, width, shrink = len(pulls), 1 / np.sqrt(size), 0.1 ** (1 / steps)
    for step in range(steps):
        length = TINY
        for axis in range(size):
            push[axis] = _dot(white[axis], pulls) + 0.5 * push[axis] * (step > 1)
            length += push[axis] ** 2
        stride, length = 0.7 * width / np.sqrt(length), TINY
        for axis in range(size):
            normal[axis] += stride * push[axis]
            length += normal[axis] ** 2
        for row in range(len(pulls)):
            heights[row] = 0.0
        for axis in range(size):
            normal[axis] /= np.sqrt(length)
            _add_multiple(heights, normal[axis] / width, white[axis])
        losses, width = 0, width * shrink
        for row in range(len(pulls)):
            losses += heights[row] < 0
            pulls[row] = 1 / (1 + heights[row] ** 2) ** 2
        if losses < fewest:
            fewest = losses
            for axis in range(size):
                best[axis] = normal[axis] / np.sqrt(factor[axis, axis])
    for axis in range(size - 1, 0, -1):  # back to the level's own axes
        for other in range(axis):
            best[other] -= factor[axis, other] * best[axis]


@inner_kernel
def pivots_by_reference(
    levels: Levels, level: int, buffers: PivotBuffers, limit: int, pivots: Integers
) -> tuple[int, int]:
    """List the pivots, the first to try last. Returns their number, and the reference's loss.

    The loss is `limit` unless every sign in `heights` is certain.
    """
    heights, margins, masses = buffers.heights, buffers.spare, levels.masses[level]
    size = len(levels.values[level]) - level
    for row in range(len(heights)):
        heights[row], margins[row] = 0.0, TINY
    for axis in range(size):
        share, values, errors = (
            buffers.normals[0, axis],
            levels.values[level, axis],
            levels.errors[level, axis],
        )
        for row in range(len(heights)):
            heights[row] += share * values[row]
            margins[row] += abs(share) * (WIDER * errors[row] + size * ROUNDING * abs(values[row]))
    loss, unsure, count = levels.lost[level], 0, 0
    for row in range(len(heights)):
        loss += masses[row] if heights[row] < -margins[row] else 0
        unsure += (masses[row] > 0) & (not abs(heights[row]) > margins[row])
    everything = unsure > 0 and loss < limit  # the reference may be better, and cannot be offered
    for row in range(len(heights)):
        pivots[unsigned(count)] = row
        wanted = everything | (not heights[row] > margins[row])
        count += wanted & levels.allowed[level, row] & (masses[row] > 0)
    for entry in range(count):  # by insertion
        row, slot = pivots[entry], entry
        key = margins[row] = -heights[row] * buffers.scales[row]
        while slot and margins[pivots[slot - 1]] > key:
            pivots[slot] = pivots[slot - 1]
            slot -= 1
        pivots[slot] = row
    return count, limit if unsure else loss


@inner_kernel
def pivots_by_histogram(
    levels: Levels, level: int, buffers: PivotBuffers, limit: int, pivots: Integers, complete: bool
) -> int:
    """List the pivots of a level with two axes, and return their number.

    If rows are missing from the level, it is not `complete`: then return 0, or -1 if there is hope.

    The rows' directions go into bins around the circle. A normal at right angles to a row loses
    all the bins on one side, from that row's to the opposite one. A row in no sure bin is spared.
    """
    xs, ys, factor = levels.values[level, 0], levels.values[level, 1], buffers.factors[level]
    x_errors, y_errors = levels.errors[level, 0], levels.errors[level, 1]
    masses, bins, sums = levels.masses[level], buffers.bins, buffers.sums
    half = len(sums) // 2
    # Two shears and a stretch spread the directions out, and are invertible whatever the factors.
    slope, stretch = factor[1, 0], np.sqrt(factor[1, 1] / factor[0, 0]) + TINY
    for row in range(len(xs)):
        x_error = x_errors[row] + ROUNDING * abs(xs[row])
        y_error = y_errors[row] + ROUNDING * abs(ys[row]) + abs(slope) * x_error
        y = ys[row] - slope * xs[row]
        x = stretch * xs[row] + _SHEAR * y
        inverse = 0.5 * half / (abs(x) + abs(y))
        place = 0.5 * half + y * inverse  # off by no more than `error`, as is that of the true row
        error = 8 * (stretch * x_error + y_error) * inverse + half * ROUNDING
        place = 2 * half - place if x < 0 else place
        sure = (place - np.floor(place) > error) & (np.ceil(place) - place > error)
        bins[row] = np.int32(place if sure else 2.0 * half)
    for place in range(len(sums)):
        sums[place] = 0
    for row in range(len(xs)):
        sums[unsigned(bins[row])] += masses[row]
    ahead = behind = 0
    for place in range(half):
        ahead, behind = ahead + sums[place], behind + sums[half + place]
    room, hope, count = limit - levels.lost[level], False, 0
    for place in range(half):  # each sum gives way to the least loss with the edge in its bin
        here, opposite = sums[place], sums[half + place]
        ahead, behind = ahead - here, behind - opposite
        least = sums[place] = sums[half + place] = min(ahead, behind)
        ahead, behind, hope = ahead + opposite, behind + here, hope | (least < room)
    if not complete:
        return -int(hope)
    sums[2 * half] = 0
    for row in range(len(xs) if hope else 0):
        pivots[unsigned(count)] = row
        count += (sums[unsigned(bins[row])] < room) & levels.allowed[level, row] & (masses[row] > 0)
    return count
