"""Named columns of numbers, from the kinds of table that users hand to a rule."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from kgon.arrays import Floats
from kgon.errors import InputError


def find_columns(table: Any, names: Sequence[str], order: Sequence[str]) -> tuple[Any, int]:
    """The columns `names` as `table` has them, and its number of rows.

    `order` names the columns of a plain array.
    """
    if hasattr(table, "column_names"):  # an Arrow table
        table = dict(zip(table.column_names, table.columns, strict=True))
    if isinstance(table, Mapping):
        count = np.size(table.get(next(iter(names or table), None), ()))
    elif any(isinstance(name, str) for name in getattr(table, "columns", ())):
        count = len(table)
    else:
        array = np.asarray(table)
        if array.ndim != 2 or array.shape[1] != len(order):
            raise InputError(f"Rows must have shape (n, {len(order)}), not {array.shape}.")
        count, table = len(array), dict(zip(order, array.T, strict=True))
    for name in names:
        if name not in table:
            raise InputError(f"The model needs the column {name!r}, which is not there.")
    return {name: table[name] for name in names}, count


def as_numbers(name: str, column: Any, count: int) -> Floats:
    """The nearest floats, with NaN for a missing value."""
    try:
        if np.ma.isMaskedArray(column):
            column = np.ma.filled(column.astype(np.float64), np.nan)
        values = np.asarray(column, dtype=np.float64)
    except (OverflowError, TypeError, ValueError):
        raise InputError(f"The column {name!r} must hold numbers.") from None
    if values.shape != (count,):
        raise InputError(f"There must be one column {name!r}, with {count} rows like the others.")
    return values


def rounded_the_other_way(column: Any, nearest: Floats) -> Floats | None:
    """`nearest`, but with the farther neighbour of each integer that no float holds, if any is."""
    if getattr(getattr(column, "dtype", None), "kind", None) == "f":
        return None
    large = np.flatnonzero(np.abs(nearest) >= 2**53)
    if not len(large):
        return None
    cells = np.array(column.to_pylist() if hasattr(column, "to_pylist") else column, dtype=object)
    pairs = zip(cells[large], nearest[large].tolist(), strict=True)
    errors = np.array([int(x) - int(y) if isinstance(x, Integral) else 0 for x, y in pairs], float)
    farther, rows = nearest.copy(), large[errors != 0]
    farther[rows] = np.nextafter(nearest[rows], errors[errors != 0] * np.inf)
    return farther
