"""From a data frame with categories and blanks to the plain numbers that a shape is fitted on."""

import math
from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Floats
from kgon.errors import InputError
from kgon.model.frames import as_numbers
from kgon.model.levels import Level, as_texts, common_levels

Columns = list[str | Level]
"""For each column that a shape sees: the name of a column of numbers, or a level."""


def encoding_of(frame: Any, coded: bool) -> Columns | None:
    """None unless `frame` has categories. Numbers of the type "category" are such if `coded`."""
    named, columns = _by_name(frame), Columns()
    for name, column in named.items():
        columns += _levels(name, column, coded) or [name]
    return None if columns == list(named) else columns


def _by_name(frame: Any) -> dict[str, Any]:
    """The columns of a frame whose names are distinct. Numbered ones are x0, x1 and so on."""
    names = list(getattr(frame, "columns", ()))
    if all(isinstance(name, Integral) for name in names) and len(set(names)) == len(names):
        return {f"x{place}": frame[name] for place, name in enumerate(names)}
    is_named = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return {name: frame[name] for name in names} if is_named else {}


def _levels(name: str, column: Any, coded: bool) -> list[Level]:
    declared = str(column.dtype).lower().startswith("categor")
    if not (declared and coded) and np.asarray(column).dtype.kind not in "OUT":
        return []
    if not (declared and coded):
        with suppress(TypeError, ValueError):
            np.asarray(column, dtype=np.float64)
            return []
    texts = as_texts(column)
    distinct = set(texts.tolist()) - {""}
    words = sorted(text for text in distinct if not _is_number(text))
    if not declared and 0 < 10 * len(words) <= len(distinct):
        raise InputError(f"The column {name!r} holds numbers, and also {words[0]!r}.")
    return common_levels(name, texts) if declared or words else []


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def encoded_table(frame: Any, columns: Columns) -> Floats:
    """The numbers of `columns`, with NaN for a blank."""
    named = _by_name(frame)
    for name in (column.column if isinstance(column, Level) else column for column in columns):
        if name not in named:
            raise InputError(f"The rule needs the column {name!r}, which is not there.")
    categorical = {column.column for column in columns if isinstance(column, Level)}
    texts = {name: as_texts(named[name]) for name in categorical}
    table = np.empty((len(frame), len(columns)), order="F")
    for place, column in enumerate(columns):
        if isinstance(column, Level):
            table[:, place] = column.holds(texts[column.column])
        else:
            table[:, place] = as_numbers(column, named[column], len(frame))
    return table


def medians(points: NDArray[Any], columns: Sequence[int]) -> dict[int, float]:
    """For each of `columns`, its lower middle value, to about a thousandth of its spread."""
    found = {}
    for column in columns:
        values = points[~np.isnan(points[:, column]), column]
        quartiles = np.quantile(values if len(values) else 0, [0.25, 0.5, 0.75], method="lower")
        low, middle, high = map(float, quartiles)
        spread = high / 2 - low / 2
        found[column] = round(middle, 3 - math.floor(math.log10(spread))) if spread else middle
    return found


def filled(points: NDArray[Any], fills: dict[int, float]) -> NDArray[Any]:
    """`points` with the blanks of some columns filled in. It is a copy only if there are any."""
    gappy = [column for column in fills if np.isnan(points[:, column]).any()]
    points = points.astype(np.float64) if gappy else points
    for column in gappy:
        points[np.isnan(points[:, column]), column] = fills[column]
    return points
