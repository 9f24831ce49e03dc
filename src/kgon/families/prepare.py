"""The first step: sort the points and merge equal ones, once; then weigh them, many times."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kgon.arrays import Floats, Integers, Mask, weight_of
from kgon.families.base import Family
from kgon.families.weights import WeightScale, divided, exact_sum, integer_weights
from kgon.geometry.distinct import DistinctRows
from kgon.geometry.scaling import far_values
from kgon.inputs import checked_points

_LARGEST = 1e110


class Prepared(DistinctRows):
    """A table's distinct points, for one family at any size."""

    def __init__(self, family: Family, table: Floats, precision: type) -> None:
        super().__init__(table)
        self.family, self.precision = family, precision
        self._memo: tuple[bytes, dict[str, Any]] = b"", {}

    def memo(self, weights: Integers) -> dict[str, Any]:
        """What solvers have worked out from the points and these signs, if they were the last."""
        signs, memo = np.packbits([weights > 0, weights < 0]).tobytes(), self._memo
        if signs != memo[0]:
            memo = self._memo = signs, {}
        return memo[1]

    @cached_property
    def in_range(self) -> Mask:
        """The points with no placeholder, such as 1.8e308, that is too large for exact products."""
        in_range = np.ones(len(self.points), dtype=np.bool_)
        if not self.family.order_only and np.abs(self.points).max(initial=0) > _LARGEST:
            for column in self.points.T:
                in_range &= ~(far_values(column) & (np.abs(column) > _LARGEST))
        return in_range

    @cached_property
    def coordinates(self) -> Floats:
        """The points that are in range, as the solver sees them."""
        return self.family.coordinates(rows_of(self.points, self.in_range), self.precision)


def prepare(family: Family, points: ArrayLike) -> Prepared:
    """Check, sort and merge the points."""
    table, precision = checked_points(points, family.order_only)
    family.check_columns(table.shape[1])
    return Prepared(family, table, precision)


@dataclass(frozen=True)
class Problem:
    """Distinct points with integer weights, which are 0 where labels cancel."""

    rows: DistinctRows
    given: NDArray[Any]
    """The caller's weight of each row."""
    weights: Integers
    rounded: Integers | None
    """How many of each point's rows were rounded up, if any were."""
    scale: WeightScale

    @property
    def points(self) -> Floats:
        return self.rows.points

    def worth(self, inside: Mask) -> Fraction:
        """The caller's weight of some of the points, exactly."""
        if self.scale.proportional:
            return self.scale.unit * weight_of(self.weights, inside)
        return exact_sum(self.given[inside[self.rows.index]])


def weigh(rows: DistinctRows, weights: NDArray[Any]) -> Problem:
    """Give each point the total weight of its rows."""
    whole, rounded, scale = integer_weights(weights)
    if rounded is not None:
        return Problem(rows, weights, rows.add(whole), rows.add(rounded.astype(np.int64)), scale)
    whole, scale = divided(rows.add(whole), scale)
    return Problem(rows, weights, whole, None, scale)


def rows_of(array: NDArray[Any], mask: Mask) -> NDArray[Any]:
    """`array[mask]`, with no copy if that is all of it."""
    return array if mask.all() else array.compress(mask, axis=0)
