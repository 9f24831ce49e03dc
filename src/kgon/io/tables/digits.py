"""Columns that are written with more digits than float64 holds."""

import math
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np

from kgon.arrays import Floats
from kgon.inputs import EXACT_INTEGERS, Number, loses_digits
from kgon.io.tables.numbers import in_ascii, is_number_like
from kgon.io.tables.table import Table

_SAFE_DIGITS = 15  # no two numbers of so many have the same double
_DOUBLE_DIGITS = 17  # and every double can be written with so many
_MOST_DIGITS = 400
_FIRST_CELLS = 50


def has_lost_digits(table: Table, column: int, values: Floats, ordered: bool) -> bool:
    """Whether `values`, the first rows of `column`, do not stand for the file's own numbers.

    `ordered` is as for `loses_digits`.
    """
    if table.types[column] in ("FLOAT", "DOUBLE"):
        return False
    beyond = values[np.isfinite(values) & (np.abs(values) >= EXACT_INTEGERS)]
    if not table.typed and not table.separator:
        # A workbook's numbers come as doubles, so equal ones may have been different integers.
        beyond = np.sort(beyond[np.abs(beyond) < 2.0**64])
        return bool((np.diff(beyond) < np.abs(beyond[1:]) / 2**40).any())
    if not len(beyond) and not _may_merge(table, column, values):
        return False
    cells = table.fetch(
        f"""SELECT * FROM (SELECT DISTINCT cell, v FROM (
                SELECT {table.text(column)} AS cell, v{column} AS v
                FROM {table.with_numbers([column])} WHERE NOT {table.no_data} LIMIT {len(values)}
            ) WHERE isfinite(v))
            QUALIFY abs(v) >= {EXACT_INTEGERS} OR count(*) OVER (PARTITION BY v) > 1"""
    )
    return loses_digits(values, [_written(*cell) for cell in cells], ordered)


def _may_merge(table: Table, column: int, values: Floats) -> bool:
    """Whether some values are equal, and the first cells have digits that their doubles lack."""
    if table.types[column] == "VARCHAR":
        cells = table.preview[column][:_FIRST_CELLS]
        long = [x for x in cells if len(x) > _SAFE_DIGITS and is_number_like(x)]
        if all(map(_is_a_double, long)):
            return False
    elif not table.types[column].startswith("DECIMAL"):
        return False
    return len(np.unique(values)) < len(values)


def _is_a_double(cell: str) -> bool:
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return False
    return not math.isfinite(value) or _written(cell, value) == value


def _written(cell: str, value: float) -> Number:
    """The number in `cell`, by its digits and the size of `value`, whatever its marks.

    A cell that is `value` itself, printed to some number of digits, is `value`.
    """
    if cell.isascii() and cell.isdigit() and len(cell) < _MOST_DIGITS:
        return int(cell)
    mantissa, _, exponent = in_ascii(cell).lower().partition("e")
    digits = re.sub("[^0-9]", "", mantissa).strip("0")[:_MOST_DIGITS]
    if not digits or not value:
        return value
    power = round(math.log10(abs(value)) - math.log10(int(digits)))
    exact = Fraction(Decimal(f"{'-' * (value < 0)}{digits}e{power}"))
    if exponent and len(digits) <= _DOUBLE_DIGITS:
        return value
    is_print = 2 * abs(exact - Fraction(value)) <= Fraction(10) ** power
    return value if is_print and (exponent or power < 0) else exact
