"""A table on disk, to be queried through DuckDB without loading it."""

import codecs
import re
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from kgon.errors import InputError
from kgon.io.tables import text_files
from kgon.io.tables.database import Database, UnreadableError, file_literal
from kgon.io.tables.formats import table_format
from kgon.io.tables.h5ad import read_h5ad
from kgon.io.tables.layout import Layout, column_name
from kgon.io.tables.numbers import LONE_MARK, Marks, in_ascii, is_number_like, literal
from kgon.text import fold, name_list, normalized

MOST_COLUMNS = 5_000
_PREVIEW_ROWS, _PREVIEW_CELLS = 1000, 100_000
_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)")
_MOST_TOTALS = 3
_TOTAL = """(CASE WHEN c0 >= 'A' THEN lower(rtrim(c0, ' :'))
    IN ('total', 'totals', 'grand total', 'sum', 'mean', 'average', 'median') ELSE false END)"""


class Table(Database):
    """Rows that `source` yields in file order, in columns that SQL calls c0, c1, ...

    Text is never typed by DuckDB, whose guesses lose digits; `with_numbers` converts it.
    """

    rows: int
    source: str
    numbered: str
    """The same as `source`, with the position of each row, from 0, in the column `row`."""
    header: list[str]
    types: list[str]

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.separator: str | None = None
        """None unless the file is text."""
        self.typed = False
        """Whether columns have types of their own."""
        self.has_bom = False
        """Whether the file begins with the byte order mark of UTF-8."""
        self.layer: str | None = None
        """The layer that was read, if the file is an .h5ad."""
        self.annotations = 0
        """How many of the first columns of such a file are from `obs`."""
        self.notes: list[str] = []
        self._given_marks: Marks | None = None

    @classmethod
    def open(
        cls,
        path: Path,
        wanted: Sequence[str] = (),
        *,
        sheet: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        layer: str | None = None,
    ) -> "Table":
        """Open text, gzip, Parquet, .h5ad or a workbook. `wanted` names help to find the header."""
        if path.is_dir() or not path.exists():
            raise InputError(
                f"{path} is a folder." if path.is_dir() else f"There is no file {path}."
            )
        table = cls(path.name)
        table._given_marks = None if decimal is None else Marks.named(decimal)
        # A pipe can be read only once, and DuckDB can be told of no name with these characters.
        if not path.is_file() or re.search(r"[\\\ud800-\udfff]", path.resolve().as_posix()):
            with path.open("rb") as stream, (path := table.scratch / "copy").open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        kind = table_format(path, table.name)
        if layer is not None and kind != "h5ad":
            raise InputError(f"{table.name} is not an .h5ad file, so it has no layers.")
        if kind == "workbook":
            copy_path = table.scratch / "sheet"
            layout, title = text_files.copy_sheet(path, table.name, sheet, wanted, copy_path)
            table.notes += [f"Read the sheet {title!r}."] * (title is not None)
            table._scan_text(copy_path, layout, 1)
        elif sheet is not None:
            raise InputError(f"{table.name} is not a workbook, so it has no sheets.")
        elif kind == "h5ad":
            names, columns, table.annotations, note = read_h5ad(path, layer, wanted)
            table._scan_arrays(names, columns)
            table.layer, table.notes = layer or "X", [note]
        elif kind == "parquet":
            table._scan_typed(f"read_parquet({file_literal(path)}, hive_partitioning = false)")
            if "file_row_number" not in map(str.lower, table.header):  # far quicker than counting
                table.numbered = f"(SELECT *, file_row_number AS row FROM {table.source})"
        else:
            table.has_bom = text_files.first_bytes(path, table.name).startswith(codecs.BOM_UTF8)
            table._open_text(path, wanted, encoding)
        return table

    @classmethod
    def from_columns(cls, name: str, columns: Mapping[str, Any]) -> "Table":
        """The table of some arrays."""
        table = cls(name)
        table._scan_arrays(list(columns), list(columns.values()))
        return table

    def _scan_arrays(self, names: list[str], columns: list[Any]) -> None:
        self.connection.register("arrays", {f"c{i}": x for i, x in enumerate(columns)})
        self._scan_typed("arrays")
        self.header = names

    def _open_text(self, path: Path, wanted: Sequence[str], encoding: str | None) -> None:
        if encoding is not None:
            text_files.recode(path, self.name, encoding, path := self.scratch / "recoded")
        layout, plain = text_files.text_layout(path, self.name, wanted)
        self.separator = layout.separator
        if plain or not layout.header:
            with suppress(UnreadableError):
                return self._scan_text(path, layout, layout.skip + 1)
        # DuckDB's own lenient mode would drop rows and cells without a word.
        text_files.copy_rows(path, self.name, layout, path := self.scratch / "rows")
        return self._scan_text(path, layout, 1)

    def _scan_text(self, path: Path, layout: Layout, skip: int) -> None:
        if not layout.header:
            raise InputError(f"{self.name} is empty.")
        self.header, self.types = layout.header, ["VARCHAR"] * len(layout.header)
        self._scan(
            f"""read_csv({file_literal(path)}, auto_detect = false, header = false, skip = {skip},
                columns = {dict(zip(self.sql_names, self.types, strict=True))}, strict_mode = true,
                delim = {literal(layout.separator)}, quote = '"', escape = '"',
                compression = '{"gzip" if text_files.is_gzip(path) else "none"}',
                hive_partitioning = false)"""
        )
        if layout.skip:
            self.notes.append(f"Took row {layout.skip + 1} as the header.")

    def _scan_typed(self, scan: str) -> None:
        columns = self.fetch(f"DESCRIBE FROM {scan}")
        self.header, self.types = [row[0] for row in columns], [row[1] for row in columns]
        self.typed = True
        self._scan(f"{scan} AS file({', '.join(self.sql_names)})")

    def _scan(self, source: str) -> None:
        if len(self.header) > MOST_COLUMNS:
            raise InputError(f"{self.name} has more than {MOST_COLUMNS:,} columns.")
        self.source = source
        self.numbered = f"(SELECT *, row_number() OVER () - 1 AS row FROM {source})"
        total = "false" if self.typed else _TOTAL
        [(self.rows, self._totals)] = self.fetch(
            f"SELECT count(*), count(*) FILTER (WHERE {total}) FROM {source}"
        )

    @property
    def sql_names(self) -> list[str]:
        return [f"c{column}" for column in range(len(self.header))]

    @cached_property
    def names(self) -> list[str]:
        return list(map(column_name, self.header))

    def find(self, name: str) -> int:
        """The position of the column `name`; case and spaces may differ if that leaves only one."""
        found = self.find_all(name)
        if len(found) > 1:
            raise InputError(f"{self.name} has {len(found)} columns named {name!r}.")
        return found[0]

    def find_all(self, name: str) -> list[int]:
        """The positions of the columns, one or more, that match `name` best."""
        for key in (str.strip, normalized, fold, lambda text: fold(text).strip('" ')):
            if found := [c for c, other in enumerate(self.names) if key(other) == key(name)]:
                return found
        names = [other for other in self.names if other]
        if sum(map(is_number_like, names)) >= max(len(names) - 1, 1):
            raise InputError(f"{self.name} has no column {name!r}: its first row is no header.")
        raise InputError(f"{self.name} has no column {name!r}; it has {name_list(names, name)}.")

    @cached_property
    def preview(self) -> list[list[str]]:
        """For each column, the text of its first cells; none if its type says what it holds."""
        count = min(_PREVIEW_ROWS, _PREVIEW_CELLS // len(self.header) + 20)
        texts = [column for column, kind in enumerate(self.types) if kind == "VARCHAR"]
        cells = ", ".join([f"c{column}" for column in texts] or ["1"])
        rows = self.fetch(f"SELECT {cells} FROM {self.source} LIMIT {count}")
        found = dict(zip(texts, zip(*rows, strict=True), strict=False))
        return [list(filter(None, found.get(column, ()))) for column in range(len(self.header))]

    @cached_property
    def _marks(self) -> list[Marks]:
        shown = [Marks.shown_by(cells) for cells in self.preview]
        kinds = list(set(shown))
        return [marks.or_else(kinds, self.separator or ",") for marks in shown]

    def is_numeric(self, column: int) -> bool:
        """Whether the column's own type is one of numbers."""
        return _NUMERIC.fullmatch(self.types[column]) is not None

    def with_numbers(self, columns: Sequence[int], source: str | None = None) -> str:
        """SQL for `source` with `columns` also as doubles, v0 for c0 and so on.

        A double is not finite if its cell is missing, and NULL if the cell is no number.
        """
        alike: defaultdict[Marks, list[int]] = defaultdict(list)
        values = []
        for column in columns:
            if self.types[column] == "VARCHAR":
                alike[self._given_marks or self._marks[column]].append(column)
            elif self.is_numeric(column) or self.types[column] == "BOOLEAN":
                values.append(f"coalesce(c{column}::DOUBLE, 'nan'::DOUBLE) AS v{column}")
            else:
                kind = self.types[column].lower()
                raise InputError(f"The column {self.names[column]!r} holds {kind}, not numbers.")
        # A copy of the long expression for each column would take a wide table minutes to plan.
        lists = ["*"]
        for marks, group in alike.items():
            cells, name = ", ".join(f"c{column}" for column in group), f"list{group[0]}"
            lists.append(f"list_transform([{cells}], lambda x: {marks.number('x')}) AS {name}")
            values += [f"{name}[{place}] AS v{column}" for place, column in enumerate(group, 1)]
        listed = f"(SELECT {', '.join(lists)} FROM {source or self.source})"
        return f"(SELECT {', '.join(['*', *values])} FROM {listed})"

    def text(self, column: int) -> str:
        """SQL for a column as text, which is empty if missing."""
        return f"coalesce(c{column}::VARCHAR, '')"

    @cached_property
    def no_data(self) -> str:
        """SQL for whether a row is no data: nothing but separators, or totals at the foot."""
        if self.typed:
            return "false"
        empty = f"coalesce({', '.join(self.sql_names)}) IS NULL"
        if 0 < self._totals <= _MOST_TOTALS:
            [(at_foot,)] = self.fetch(
                f"""SELECT min(row) FILTER (WHERE {_TOTAL}) > max(row) FILTER (WHERE NOT {_TOTAL})
                    FROM {self.numbered} WHERE NOT {empty}"""
            )
            if at_foot:
                self.notes.append("The totals at the foot of the table are not taken as data.")
                return f"({empty} OR {_TOTAL})"
        return empty

    def refuse_cell(self, column: int, among: str = "true", hint: str = "") -> NoReturn:
        """Name the first cell of `column` that is no number, in the rows that satisfy `among`."""
        [(row, cell)] = self.fetch(
            f"""SELECT row + 1, c{column} FROM {self.with_numbers([column], self.numbered)}
                WHERE v{column} IS NULL AND NOT {self.no_data} AND {among} LIMIT 1"""
        )
        shown = cell if len(cell) < 40 else cell[:37] + "..."
        place = (
            f"Data row {row:,} of {self.name} has {shown!r} in the column {self.names[column]!r}"
        )
        if re.fullmatch(LONE_MARK, in_ascii(cell).strip()):
            raise InputError(
                f"{place}, which may mean thousands or decimals: "
                "add --decimal point or --decimal comma."
            )
        raise InputError(f"{place}, which is not a number.{hint}")
