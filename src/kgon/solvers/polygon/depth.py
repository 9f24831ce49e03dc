"""A first bound for each cell: no polygon is worth more than the positives that one side keeps.

A path asks a side only about the sectors that it owns, so it may use one that sheds half of the
positives, to jump along it. This rules such sides out, and settles the points that lie deep.
"""

import numpy as np

from kgon.arrays import Floats, Integers
from kgon.compile.jit import kernel, unsigned
from kgon.solvers.polygon.candidates import Candidates, cell_width
from kgon.solvers.polygon.polar import MANTISSA, ONE_BITS, SLOP, Polar, bin_edges, radius_bins


def kept_weights(cells: Candidates, level: int, polar: Polar, gains: Integers) -> Integers:
    """For each cell, at least the `gains` (none negative) that any one of its lines keeps."""
    theta, last = np.arange((4 << level) + 1) * cell_width(level), np.array([polar.horizon])
    edges = bin_edges(np.arange(radius_bins(last, level)[0] + 1), level)
    sums = np.zeros((len(theta) - 1, len(edges) + 1), dtype=np.int64)
    _add_by_height(polar.places, gains, np.cos(theta), np.sin(theta), level, edges[-1], sums)
    below = np.cumsum(sums, axis=1)
    return below[cells["key"] >> 32, np.searchsorted(edges, cells["rho_high"])]


@kernel
def _add_by_height(
    places: Floats,
    gains: Integers,
    cos: Floats,
    sin: Floats,
    precision: int,
    top: float,
    sums: Integers,
) -> None:
    """Add each gain to `sums[column, 1 + bin]`, for a height that it exceeds all over that column.

    A positive height is concave in θ, so it is least at one end. Others go to `sums[column, 0]`.
    """
    bins = np.empty(len(sums), dtype=np.int64)
    for i in range(len(gains)):
        if gains[i]:
            x, y, slop = places[0, i], places[1, i], SLOP * (1 + places[2, i])
            for column in range(unsigned(len(bins))):
                after = column + unsigned(1)
                height = min(x * cos[column] + y * sin[column], x * cos[after] + y * sin[after])
                above_one = np.float64(min(max(height - slop, -0.5), top) + 1)
                bins[column] = (above_one.view(np.int64) - ONE_BITS) >> (MANTISSA - precision)
            for column in range(len(bins)):
                sums[column, unsigned(max(bins[column] + 1, 0))] += gains[i]
