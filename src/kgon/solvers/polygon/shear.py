"""Differences of points in a sheared frame, (dx, dy − shear * dx), that lose nothing to cancelling.

Positives that lie close to one slanted line are as easy as any others in the frame where that line
is level. A shear keeps convexity, left and right, and the upward direction, so only floats use it:
the exact predicates read the points as they are.
"""

import numpy as np

from kgon.arrays import Floats, Integers
from kgon.compile.intrinsics import fused_multiply_add
from kgon.compile.jit import inner_kernel, kernel
from kgon.geometry.predicates import two_sum
from kgon.solvers.subsample import spaced

_FEWEST = 8  # pairs of positives
_AGREEMENT = 0.15  # the most that the quartiles of their slopes differ by, as a share


def shear_of(points: Floats, weights: Integers) -> float:
    """The slope of a line that most positives lie close to, or else 0."""
    sample = points[spaced(np.flatnonzero(weights > 0), 512)]
    half = len(sample) // 2
    dx, dy = (sample[len(sample) - half :] - sample[:half]).T
    slopes = np.sort(dy[dx > 0] / dx[dx > 0])
    if len(slopes) < max(_FEWEST, half / 2):
        return 0.0
    low, middle, high = slopes[len(slopes) * np.array([1, 2, 3]) // 4]
    if not high - low < _AGREEMENT * abs(middle):
        return 0.0
    # `polar.SLOP` needs the sheared column to be not much larger than the plain one.
    width, height = (np.abs(column).max() for column in points.T)
    return float(middle) if abs(middle) * width < 1e10 * height else 0.0


def differences(tails: Floats, heads: Floats, shear: float) -> Floats:
    """(2, n): from each of `tails`, or from its only row, to each of `heads`."""
    found = np.empty((2, len(heads)))
    _subtract(np.ascontiguousarray(tails), np.ascontiguousarray(heads), shear, found)
    return found


@inner_kernel
def rise(ax: float, ay: float, bx: float, by: float, shear: float) -> float:
    """dy − shear * dx from a to b. It is off by under 3u of itself plus 8u² of shear * dx."""
    (dx, dx_lost), (dy, dy_lost) = two_sum(bx, -ax), two_sum(by, -ay)
    return fused_multiply_add(-shear, dx, dy) + (dy_lost - shear * dx_lost)


@kernel
def _subtract(tails: Floats, heads: Floats, shear: float, found: Floats) -> None:
    for i in range(len(heads)):
        tail = min(i, len(tails) - 1)
        ax, ay, bx, by = tails[tail, 0], tails[tail, 1], heads[i, 0], heads[i, 1]
        found[0, i], found[1, i] = bx - ax, rise(ax, ay, bx, by, shear)
