"""The caller's numbers as arrays. What float64 would change is refused, never rounded unseen."""

from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kgon.arrays import Floats
from kgon.errors import InputError
from kgon.geometry.decimals import decimal_places

EXACT_INTEGERS = 2.0**53

Number = int | float | Fraction | Decimal
"""These compare with each other exactly."""


def as_floats(values: ArrayLike, ordered: bool = False) -> Floats:
    """A column or a table as float64, which may hold NaN and infinity. See `loses_digits`."""
    table = _cast(values, "Points")
    if table.ndim not in (1, 2) or not table.size or _is_float64_or_less(values):
        return table
    columns = table.reshape(len(table), -1).T
    labels = getattr(values, "columns", range(len(columns)))
    rows: Any = values if hasattr(values, "columns") else _as_given(values, table)
    for index, (label, column) in enumerate(zip(labels, columns, strict=True)):
        # In a data frame, each column has its own type.
        own = np.asarray(getattr(rows, "iloc", rows)[:, index] if table.ndim == 2 else rows)
        if (given := _uncast(own, column)) is None:
            continue
        long = not ordered and own.dtype == np.longdouble
        noisy = long and decimal_places(column[np.isfinite(column)], np.float64) is None
        if noisy or loses_digits(column, given, ordered):
            raise InputError(
                f"Column {label!r} has more digits than float64 holds; subtract its smallest "
                "value, or round it."
            )
    return table


def loses_digits(column: Floats, given: Collection[Number], ordered: bool) -> bool:
    """Whether a proof for `column` would not be one for the numbers `given` that it was cast from.

    No two may merge, and that is all if only their order matters (`ordered`). Otherwise a decimal
    or a fraction is taken as its nearest float, as 0.1 is. A whole number may be rounded only if
    the column is short decimals, which solvers read as such, or if it is a placeholder.
    """
    exact = set(given)
    if len(set(map(float, exact))) < len(exact):
        return True
    rounded = [int(x) for x in exact if float(x) != x == int(x)]
    if ordered or not rounded:
        return False
    sizes, fill = np.abs(column[np.isfinite(column)]), max(float(abs(x)) for x in rounded)
    places = decimal_places(sizes, np.float64)
    if places is not None and not any(x % 10**-places for x in rounded):
        return False
    is_lone = all(float(abs(x)) == fill for x in rounded)
    return not is_lone or bool(((fill / 2**20 < sizes) & (sizes < fill)).any())


def checked_points(points: ArrayLike, ordered: bool = False) -> tuple[Floats, type]:
    """A table of finite numbers, and the float type that they came in."""
    table = _finite(as_floats(points, ordered=ordered), "Points")
    if table.ndim == 1:
        table = table[:, None]
    if table.ndim != 2 or table.shape[1] == 0:
        raise InputError(f"Points must have shape (rows, columns), not {table.shape}.")
    return table, np.float32 if getattr(points, "dtype", None) == np.float32 else np.float64


def checked_weights(weights: ArrayLike, count: int) -> NDArray[Any]:
    """`count` finite weights: float64 if that holds them exactly, and otherwise fractions."""
    floats = _finite(_cast(weights, "Weights"), "Weights")
    if floats.shape != (count,):
        raise InputError(
            f"Weights must have shape ({count},), one for each point, not {floats.shape}."
        )
    given = _uncast(_as_given(weights, floats), floats)
    return floats if given is None else np.array([Fraction(x) for x in given], dtype=object)


def _cast(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"they have type {array.dtype}")
        array = array.astype(np.float64, copy=False)
        return np.where(np.ma.getmaskarray(values), np.nan, array) if np.ma.isMA(values) else array
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from error


def _finite(array: Floats, name: str) -> Floats:
    if not np.isfinite(array).all():
        row = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0, 0]
        raise InputError(f"{name} must be finite, but row {row} holds NaN or infinity.")
    return array


def _is_float64_or_less(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.kind == "f" and values.itemsize <= 8


def _as_given(values: Any, floats: Floats) -> NDArray[Any]:
    """An array of the caller's own numbers. NumPy makes floats of a list's integers beside one."""
    beyond = not hasattr(values, "dtype") and (np.abs(floats) >= EXACT_INTEGERS).any()
    return np.asarray(values, dtype=object if beyond else None)


def _uncast(values: NDArray[Any], column: Floats) -> list[Number] | None:
    """The exact finite numbers that `column` was cast from, if the cast changed any."""
    if _is_float64_or_less(values):
        return None
    finite = np.isfinite(column)
    if values.dtype.kind in "biu" and np.abs(column[finite]).max(initial=0) < EXACT_INTEGERS:
        return None
    exact = list(map(_exactly, values[finite].tolist()))
    return None if exact == column[finite].tolist() else exact


def _exactly(number: Any) -> Number:
    if isinstance(number, Integral):
        return int(number)
    if isinstance(number, str | Decimal):
        return Decimal(number)
    if isinstance(number, float) or not hasattr(number, "as_integer_ratio"):
        return float(number)
    return Fraction(*number.as_integer_ratio())
