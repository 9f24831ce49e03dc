"""Boxes, and intervals as boxes with one column."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Floats, Witness
from kgon.errors import InputError
from kgon.regions.base import Region
from kgon.regions.text import all_of, number


class Box(Region):
    """The points x with low <= x <= high. An open end is infinite."""

    numbers = "low", "high"

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        self.low: Floats = np.array(low, dtype=np.float64)
        self.high: Floats = np.array(high, dtype=np.float64)
        if self.low.ndim != 1 or self.low.shape != self.high.shape:
            raise InputError("A box needs one `low` and one `high` for each column.")
        if not (self.low <= self.high).all():
            raise InputError("A box needs `low` <= `high` in every column.")
        self.dimension = len(self.low)

    def cuts(self, points: Floats) -> Witness:
        cuts = np.ones(points.T.shape, dtype=np.bool_)
        for cut, column, low, high in zip(cuts, points.T, self.low, self.high, strict=True):
            if low > -np.inf:
                np.greater_equal(column, low, out=cut)
            if high < np.inf:
                cut &= column <= high
        return [cuts]

    def _depth(self, points: Floats, scale: Floats) -> Floats:
        return (np.minimum(points - self.low, self.high - points) / scale).min(axis=1)

    def _describe(self, names: list[str]) -> str:
        conditions = []
        for low, name, high in zip(self.low, names, self.high, strict=True):
            if high < np.inf:
                start = f"{number(low)} <= " if low > -np.inf else ""
                conditions.append(f"{start}{name} <= {number(high)}")
            elif low > -np.inf:
                conditions.append(f"{name} >= {number(low)}")
        return all_of(conditions)

    def _fields(self) -> dict[str, Any]:
        ends = super()._fields()
        return {key: [x if np.isfinite(x) else None for x in end] for key, end in ends.items()}

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        low = [-np.inf if x is None else x for x in fields["low"]]
        return cls(low, [np.inf if x is None else x for x in fields["high"]])
