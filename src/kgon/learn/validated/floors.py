"""Move a soft shape until it meets a floor of precision or of recall on its training rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kgon.learn.objectives.floors import constraint_of
from kgon.learn.resizing import best_margins
from kgon.learn.rows import Rows
from kgon.model.scores import Floor
from kgon.solvers.smooth.soft import SoftRows, SoftShape

_FACTORS = (1, 1 / 3, 3, 1 / 9, 9)
_TIED = 1e-6  # depths that are closer may differ by rounding alone


def to_floor(shape: SoftShape, soft: SoftRows, rows: Rows, inside: bool, floor: Floor) -> SoftShape:
    """Refit at several prices of an error, move all faces alike, and keep the best."""
    best, most, sign = shape, -1.0, 1 if inside else -1
    for factor in _FACTORS:
        rival = replace(soft, weights=soft.weights * np.where(rows.positive, 1, factor)).fit(shape)
        depths = sign * rival.part_depths(soft.table).max(axis=0)
        for margin in best_margins(depths, rows, constraint_of(floor, rows.totals[0]), tied=_TIED):
            if (rate := floor.rates(rows.scores(depths > margin))[1]) > most:
                best, most = rival.inset(sign * margin), rate
    return best


def floor_test(
    shape: SoftShape, soft: SoftRows, rows: Rows, inside: bool, floor: Floor | None
) -> Callable[[SoftShape], bool]:
    """Whether another shape meets the floor too, if there is one that `shape` meets."""

    def meets(rival: SoftShape) -> bool:
        return not floor or floor.is_met(rows.scores(rival.contains(soft.table) == inside))

    return meets if meets(shape) else lambda rival: True
