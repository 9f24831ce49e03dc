"""The usual size of a column, which placeholders such as 1e20 have no say in."""

import numpy as np

from kgon.arrays import Floats, Mask

_GLANCE = 1024
FAR = 1e3


def center_and_spread(column: Floats) -> tuple[float, float]:
    """The median of the different values, and half their median distance from it."""
    values = np.unique(column[:: len(column) // _GLANCE + 1])
    if len(values) < 3:
        values = np.unique(column)
    middle = (len(values) - 1) // 2
    center = min(values[middle], values[-1 - middle], key=abs)
    distances = np.sort(np.abs(values / 2 - center / 2))  # halved, so that none overflows
    return float(center), float(distances[len(values) // 2])


def far_values(column: Floats) -> Mask:
    """The values that lie a thousand times as far out as most do."""
    center, spread = center_and_spread(column)
    return np.abs(column / 2 - center / 2) > FAR * spread
