"""Where the table is in a text file or a sheet: its separator, its header and its width."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from kgon.io.tables.numbers import is_missing, is_number_like
from kgon.text import fold

HEAD_ROWS = 100
"""The header must be among this many first rows."""

_SEPARATORS = ",\t;|"


@dataclass(frozen=True)
class Layout:
    separator: str
    skip: int
    """The rows above the header: titles, notes and empty rows."""
    header: list[str]
    """The names as they are written, one for each column."""
    fitness: tuple[float, ...]
    """Larger for a reading that looks more like the table that was asked for."""


def find_layout(text: str, wanted: Sequence[str]) -> Layout:
    """The best reading of `text`, the start of a file that should have the columns `wanted`."""
    layouts = []
    for separator in _SEPARATORS + " ":
        records = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        rows = list(islice(records, HEAD_ROWS))
        layout = find_header(rows, wanted, separator)
        # Spaces separate only columns that were asked for, and never where they pad a cell.
        padded = any("" in row for row in rows[layout.skip :])
        if separator != " " or (layout.fitness[0] and not padded):
            layouts.append(layout)
    return max(layouts, key=lambda layout: layout.fitness)


def find_header(rows: Sequence[list[str]], wanted: Sequence[str], separator: str) -> Layout:
    """The header is the first row with the most `wanted` names, and then with the most words."""
    names = set(map(fold, wanted))

    def merit(row: list[str]) -> tuple[int, int]:
        if not row or row[0].lower().startswith("sep="):
            return 0, -1
        words = sum(not is_missing(cell) and not is_number_like(cell) for cell in row)
        return len(names.intersection(fold(column_name(cell)) for cell in row)), words

    filled = [place for place, row in enumerate(rows) if "".join(row).strip()]
    if not filled:
        return Layout(separator, 0, [], (0,))
    if all(len(rows[place]) == 1 for place in filled):  # a list, of labels perhaps
        first = rows[filled[0]]
        return Layout(separator, filled[0], first, (merit(first)[0], 0.5))
    skip = max(filled, key=lambda place: merit(rows[place]))
    header, body = rows[skip], [rows[place] for place in filled if place > skip]
    width = Counter(map(len, body)).most_common(1)[0][0] if body else len(header)
    if width > len(header) and not any("".join(row[len(header) :]).strip() for row in body):
        header = header + [""] * (width - len(header))
    elif 2 < width == len(header) + 1 and separator in " \t" and _all_differ(body):
        header = ["", *header]  # R gives its column of row names no heading
    regular = len(header) == width > 1
    numbers = sum(is_number_like(cell) for row in body[:10] for cell in row)
    return Layout(separator, skip, header, (merit(header)[0], regular, numbers, len(header)))


def column_name(cell: str) -> str:
    """The name in a cell of the header. After a space, CSV leaves the quotes around it in place."""
    return " ".join(re.sub(r'^ +"(.*)" *$', r"\1", cell).split())


def _all_differ(rows: Sequence[list[str]]) -> bool:
    return len({row[0] for row in rows}) == len(rows)
