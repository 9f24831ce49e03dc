"""Move a soft shape until it meets a floor of precision or of recall on its training rows."""

from dataclasses import dataclass, replace

import numpy as np

from kgon.arrays import Floats
from kgon.learn.objectives.floors import constraint_of
from kgon.learn.rows import Rows
from kgon.learn.tradeoff.resizing import best_margins
from kgon.model.scores import Floor
from kgon.solvers.smooth.soft import SoftRows, SoftShape

_FACTORS = (1, 1 / 3, 3, 1 / 9, 9)
_TIED = 1e-6  # depths that are closer may differ by rounding alone


@dataclass(frozen=True)
class FloorOnRows:
    """A `floor` on `rows`, for shapes that see them as `table` and hold positives if `inside`."""

    floor: Floor
    rows: Rows
    table: Floats
    inside: bool

    def is_met(self, shape: SoftShape) -> bool:
        return self.floor.is_met(self.rows.scores(shape.contains(self.table) == self.inside))

    def moved(self, shape: SoftShape) -> tuple[float, SoftShape]:
        """The best other rate, and its shape, as all faces move alike. It is -1 if none will do."""
        sign, rows, best = 1 if self.inside else -1, self.rows, (-1.0, shape)
        depths = sign * shape.part_depths(self.table).max(axis=0)
        constraint = constraint_of(self.floor, rows.totals[0])
        for margin in best_margins(depths, rows, constraint, tied=_TIED):
            if (rate := self.floor.rates(rows.scores(depths > margin))[1]) > best[0]:
                best = rate, shape.inset(sign * margin)
        return best

    def refitted(self, shape: SoftShape, soft: SoftRows) -> SoftShape:
        """The best that is `moved` after a fit to `soft` at several prices of an error."""
        rivals, positive = list[tuple[float, SoftShape]](), (soft.weights > 0) == self.inside
        for factor in _FACTORS:
            if not rivals or not soft.stop[0]:
                priced = replace(soft, weights=soft.weights * np.where(positive, 1, factor))
                rivals.append(self.moved(priced.fit(shape)))
        return max(rivals, key=lambda rival: rival[0])[1]
