"""The columns of a table to learn from: those named, or else all that measure something."""

import re
from collections.abc import Mapping

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.errors import InputError
from kgon.io.measurements import (
    EXCLUDED,
    IDENTIFIER,
    no_columns,
    why_no_category,
    why_no_measurement,
)
from kgon.io.options import ReadOptions
from kgon.io.tables.digits import has_lost_digits
from kgon.io.tables.numbers import is_missing, is_number_like
from kgon.io.tables.table import Table
from kgon.model.levels import MOST_LEVELS, Level, as_texts, common_levels

TEXT, UNITS, SPARSE = "not numbers", "units in the cells", "too many gaps"
TOO_LONG, MANY_LEVELS = "too many digits", "too many levels"

_NUMBERS_SHARE = 0.9  # the other cells of such a column are typos, to be named and not passed over
_FILLED_SHARE = 0.75
_UNIT = re.compile(r"^[$€£] ?|( ?[%‰€°][CF]?| [^\W\d_]\S{0,7})$")


class ColumnChoice:
    """Narrows `columns` down, first by the table's preview, and again once they have been read."""

    def __init__(self, table: Table, options: ReadOptions, categories: bool = False) -> None:
        label, group = (
            x if x is None else table.find(x) for x in (options.label_column, options.group)
        )
        self.table, self.label, self.group, names = table, label, group, options.columns
        self._named, self._ordered = bool(names), options.ordered
        self.skipped: dict[str, str] = {}
        """The columns that were passed over, and why."""
        self.categorical: list[int] = []
        """The columns of text, if `categories` are wanted."""
        others = [column for column in range(len(table.names)) if column not in (label, group)]
        self.columns = [table.find(name) for name in names] or others
        for name, column in zip(names, self.columns, strict=False):
            if column in (label, group) or self.columns.count(column) > 1:
                fault = {group: "the group, too", label: "the label, too"}.get(
                    column, "named twice"
                )
                raise InputError(f"The column {name!r} in --columns is {fault}.")
        excluded = {column for name in options.exclude for column in table.find_all(name)}
        self._skip({column: EXCLUDED for column in self.columns if column in excluded})
        if categories:
            self.categorical = [column for column in self.columns if _is_text(table, column)]
            self.columns = [column for column in self.columns if column not in self.categorical]
        if not names:
            self._skip({column: _why_not_from_preview(table, column) for column in self.columns})
        self._numeric_names = [table.names[c] for c in (*self.columns, *excluded)]

    def read(self, rows: int) -> tuple[list[str], Mask]:
        """Read the first `rows` rows; return the labels of those that are data, and which they are.

        Empty rows and totals at the foot of the table are no data.
        """
        table = self.table
        label = "'row'" if self.label is None else table.text(self.label)
        numbers = ", ".join(f"v{column}" for column in self.columns)
        labels, no_data, *values = table.arrays(
            f"""SELECT {label} AS label, {table.no_data} AS no_data, {numbers}
                FROM {table.with_numbers(self.columns)} LIMIT {rows}"""
        )
        is_data = ~no_data
        self._rows = np.flatnonzero(is_data)
        self._values = dict(zip(self.columns, values, strict=True))
        if no_data.any():
            self._values = {column: values[is_data] for column, values in self._values.items()}
        return labels[is_data].tolist(), is_data

    def choose(self, labelled: Mask, whole: bool) -> list[Floats]:
        """Settle `columns` by the `labelled` rows that were read, and hand over their values.

        If those rows are the `whole` table, a cell among them that is no number is refused.
        """
        table = self.table
        unread = {c: np.ma.getmaskarray(x) & labelled for c, x in self._values.items()}
        values = {c: np.ma.filled(self._values.pop(c), np.nan) for c in list(self._values)}
        if not self._named and labelled.any() and self.columns:
            self._skip({c: self._why_not(c, values[c], unread[c]) for c in self.columns})
            filled = {c: (np.isfinite(values[c]) | unread[c])[labelled].sum() for c in self.columns}
            if _too_sparse(filled) and not whole:  # the gaps may all be at the start
                counts = ", ".join(f"count_if(isfinite(v{column}))" for column in self.columns)
                [found] = table.fetch(f"SELECT {counts} FROM {table.with_numbers(self.columns)}")
                filled = {c: count or 0 for c, count in zip(self.columns, found, strict=True)}
            self._skip(dict.fromkeys(_too_sparse(filled), SPARSE))
        for column in self.columns:
            name = table.names[column]
            if table.names.count(name) > 1:
                table.find(name)  # refuses, as no model could name the column
            if whole and unread[column].any():
                hint = " `kgon fit` takes categories with --shape auto, or box."
                among = f"row = {self._rows[unread[column].argmax()]}"
                table.refuse_cell(column, among, hint if _is_text(table, column) else "")
            if self._named and has_lost_digits(table, column, values[column], self._ordered):
                raise InputError(
                    f"The column {name!r} has more digits than float64 holds; subtract its "
                    "smallest value, or round it."
                )
        return [values[column] for column in self.columns]

    def levels(self, is_data: Mask, labelled: Mask) -> dict[Level, Mask]:
        """The rows of each level, for the categorical columns that have few, or that were named."""
        table, found = self.table, dict[Level, Mask]()
        for column in self.categorical:
            [cells] = table.arrays(f"SELECT {table.text(column)} FROM {table.source}")
            texts, name = as_texts(cells[is_data]), table.names[column]
            table.find(name)  # refuses a name that two columns have
            known = {text for text in set(texts[labelled]) if not is_missing(text)}
            has_few = 1 < len(known) <= min(MOST_LEVELS, labelled.sum() / 4)
            if self._named or (has_few and not why_no_category(name)):
                levels = common_levels(name, filter(known.__contains__, texts[labelled]))
                found |= {level: level.holds(texts) for level in levels}
            else:
                reason = MANY_LEVELS if len(known) > 1 else TEXT
                self.skipped[name] = why_no_category(name) or reason
        if not found and not self.columns:
            raise no_columns(table.name, self.skipped)
        return found

    def _why_not(self, column: int, values: Floats, unread: Mask) -> str | None:
        """Why the `values` of `column`, and its cells that are no numbers, rule it out."""
        table = self.table
        if reason := why_no_measurement(table.names[column], values, self._numeric_names):
            return reason
        late_text = unread.any() and all(map(is_missing, table.preview[column]))
        if late_text and np.count_nonzero(unread) > np.count_nonzero(np.isfinite(values)):
            return TEXT
        return TOO_LONG if has_lost_digits(table, column, values, self._ordered) else None

    def _skip(self, reasons: Mapping[int, str | None]) -> None:
        table = self.table
        for column, reason in reasons.items():
            if reason and (table.names[column] or table.preview[column]):
                self.skipped[table.names[column] or f"column {column + 1}"] = reason
        self.columns = [column for column in self.columns if not reasons.get(column)]
        if not self.columns and not self.categorical:
            raise no_columns(table.name, self.skipped)


def _is_text(table: Table, column: int) -> bool:
    is_words = table.types[column].startswith(("VARCHAR", "ENUM")) and bool(table.names[column])
    return is_words and _why_not_from_preview(table, column) == TEXT


def _why_not_from_preview(table: Table, column: int) -> str | None:
    """Why the name, type or first cells of `column` rule it out, if they do."""
    if column < table.annotations:
        return "in obs"
    if table.types[column] != "VARCHAR":
        reason = None if table.is_numeric(column) else TEXT
    else:
        cells = [cell for cell in table.preview[column] if not is_missing(cell)]
        numbers = sum(map(is_number_like, cells))
        typos = max((1 - _NUMBERS_SHARE) * len(cells), min(2, numbers - 1))
        reason = TEXT if len(cells) - numbers > typos else None
        if reason and sum(is_number_like(_UNIT.sub("", x)) for x in cells) >= len(cells) - typos:
            reason = UNITS
        if cells and all(cell.isdigit() for cell in cells):
            padded = any(cell[0] == "0" for cell in cells) and len(cells[0]) > 2
            reason = IDENTIFIER if padded and len(set(map(len, cells))) == 1 else None
    return reason or (None if table.names[column] else IDENTIFIER)


def _too_sparse(filled: Mapping[int, int]) -> list[int]:
    """The empty columns, and those far emptier than the fullest, as long as two others are left."""
    order = sorted(filled, key=lambda column: -filled[column])
    needed = [1, 1] + [max(_FILLED_SHARE * max(filled.values(), default=0), 1)] * len(order)
    return [column for column, least in zip(order, needed, strict=False) if filled[column] < least]
