"""The caller's points as `maximize` sees them: decimals are taken at their word."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Floats
from kgon.families import Balls, Family
from kgon.geometry.decimals import exact_columns, exact_values
from kgon.geometry.exact import to_integers
from kgon.inputs import checked_points
from kgon.theory.checks import dimension_of

Row: TypeAlias = tuple[int, ...]


def exact_table(family: Family, points: ArrayLike) -> Floats:
    """Points of which the family cuts the same subsets. A ball's centre is added as a last row."""
    table, precision = checked_points(points)
    dimension_of(family, table.shape[1])
    if isinstance(family, Balls) and family.center is not None:
        table = np.vstack([table, family.center])
    if not table.size:
        return table
    # Only balls notice when columns are stretched by different factors.
    return (exact_values if isinstance(family, Balls) else exact_columns)(table, precision)


def integer_rows(family: Family, points: ArrayLike, most: int | None = None) -> list[Row]:
    """The first `most` points in integers, with the origin at a ball's given centre."""
    table = exact_table(family, points)
    if isinstance(family, Balls) and family.center is not None:
        *rows, center = _integers(np.vstack([table[:-1][:most], table[-1]]))
        return [tuple(a - b for a, b in zip(row, center, strict=True)) for row in rows]
    return _integers(table[:most])


def dot(first: Row, second: Row) -> int:
    return sum(a * b for a, b in zip(first, second, strict=True))


def _integers(table: Floats) -> list[Row]:
    return list(map(tuple, to_integers(table)[0].tolist())) if len(table) else []
