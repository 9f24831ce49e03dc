"""Move a soft shape until it meets a floor of precision or of recall on its training rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kgon.learn.margins import MARGINS, curve_of, meeting
from kgon.learn.rows import Rows
from kgon.model.scores import Floor
from kgon.solvers.smooth.soft import SoftRows, SoftShape

_FACTORS = (1, 1 / 3, 3, 1 / 9, 9)


def to_floor(shape: SoftShape, soft: SoftRows, rows: Rows, inside: bool, floor: Floor) -> SoftShape:
    """Refit at several prices of an error, move all faces alike, and keep the best."""
    best, most, sign = shape, -1.0, 1 if inside else -1
    for factor in _FACTORS:
        rival = replace(soft, weights=soft.weights * np.where(rows.positive, 1, factor)).fit(shape)
        depths = sign * rival.part_depths(soft.table).max(axis=0)
        curve = curve_of(depths, rows.positive, rows.masses)
        if (place := meeting(floor, curve)) is not None and floor.rates(curve[place])[1] > most:
            best, most = rival.inset(sign * MARGINS[place]), floor.rates(curve[place])[1]
    return best


def floor_test(
    shape: SoftShape, soft: SoftRows, rows: Rows, inside: bool, floor: Floor | None
) -> Callable[[SoftShape], bool]:
    """Whether another shape meets the floor too, if there is one that `shape` meets."""

    def meets(rival: SoftShape) -> bool:
        return not floor or floor.is_met(rows.scores(rival.contains(soft.table) == inside))

    return meets if meets(shape) else lambda rival: True
