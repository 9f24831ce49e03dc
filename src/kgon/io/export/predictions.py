"""A file's rows, as they are written, with a model's label and populations added to each."""

import codecs
import gzip
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from kgon.atomic import replacing
from kgon.errors import InputError
from kgon.io.export.sql import identifier
from kgon.io.fcs.sample import read_fcs
from kgon.io.fcs.segments import is_fcs
from kgon.io.load_table import open_table, reading_for, table_inputs
from kgon.io.options import ReadOptions
from kgon.io.tables.h5ad import copy_with
from kgon.io.tables.numbers import literal
from kgon.io.tables.table import Table
from kgon.model.levels import as_texts
from kgon.model.rule import MISSING, Rule
from kgon.text import FORMULA, counted, fold, fresh_name

_UNWRITABLE = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json", ".zip")


def check_output(path: Path) -> None:
    """Refuse a name that promises a format which is not written."""
    if path.suffix.lower() in _UNWRITABLE:
        raise InputError(
            f"Predictions are written as .csv, .tsv, .gz, .parquet, .fcs, .h5ad; not {path.suffix}."
        )


class Predictions:
    """Labels and counts the rows of `path` at once, and then streams them to wherever is asked."""

    def __init__(self, model: Rule, path: Path, options: ReadOptions, matrix: str | None) -> None:
        self._model, self._path = model, path
        compensated = any(map(model.transforms.is_compensated, model.columns))
        batches: Iterable[Mapping[str, Any]]
        if is_fcs(path):
            sample = read_fcs(path, options.sheet)
            inputs, note = sample.inputs_of(model, matrix)
            channels = dict(zip(sample.names, map(_narrowed, sample.events.T), strict=True))
            self._table, batches = Table.from_columns(path.name, channels), [inputs]
            notes, caveat = [note], "The channels are written as the file has them, uncompensated."
        elif matrix is not None:
            raise InputError(f"--matrix is for FCS files, and {path.name} is a table.")
        else:
            self._table = open_table(path, reading_for(model, path, options))
            batches, notes = table_inputs(self._table, model), self._table.notes
            caveat = "The table's values are taken to be compensated already."

        taken = set(map(fold, self._table.names))
        self.column = fresh_name("prediction", taken, fold)
        slash = "_" if self._table.layer else "/"  # which HDF5 takes for a folder
        names = (fresh_name(x.replace("/", slash), taken, fold) for x in model.membership_columns)
        self._flags = {name: f"m{number}" for number, name in enumerate(names)}
        self._miscased = Counter[tuple[str, str]]()
        """The rows that would have a level but for their letter case, by its column and text."""
        self._label(batches)
        self._rows = f"(FROM {self._table.source} POSITIONAL JOIN answers)"
        self.notes = notes + [caveat] * compensated
        self.notes += [
            f"In {counted(rows, 'row')}, the column {column!r} has {level!r} in another letter "
            "case, which the model takes for another level."
            for (column, level), rows in self._miscased.items()
        ]

        counts = dict(self._table.fetch("SELECT code, count(*) FROM answers GROUP BY code"))
        self.counts = {label: counts.get(code, 0) for code, label in enumerate(model.labels)}
        self.incomplete: int = counts.get(None, 0)
        """The rows that lack a value, and so get an empty label."""
        self.members = {
            name: self._table.fetch(f"SELECT count(*) FROM answers WHERE {flag} = 1")[0][0]
            for name, flag in self._flags.items()
        }
        """The rows in each population, by the name of its column, if there are several."""

    def _label(self, batches: Iterable[Mapping[str, Any]]) -> None:
        """Make the table `answers`: each row's `code` and flags, or NULLs if it lacks a value."""
        table, flags = self._table, list(self._flags.values())
        types = ["code INTEGER", *(f"{flag} TINYINT" for flag in flags)]
        table.fetch(f"CREATE TABLE answers ({', '.join(types)})")
        for batch in batches:
            members = self._model.memberships(batch).values() if flags else ()
            answers = {"code": self._model.codes(batch), **dict(zip(flags, members, strict=True))}
            table.connection.register("batch", answers)
            cells = ", ".join(f"if(code = {MISSING}, NULL, {name})" for name in answers)
            table.fetch(f"INSERT INTO answers SELECT {cells} FROM batch")
            self._count_miscased(batch)

    def _count_miscased(self, batch: Mapping[str, Any]) -> None:
        levels = self._model.transforms.levels.values()
        for column in dict.fromkeys(level.column for level in levels):
            own = (level for level in levels if level.column == column)
            named = {spelling: level.text for level in own for spelling in level.spellings}
            alike = {spelling.casefold(): level for spelling, level in named.items()}
            for text, rows in Counter(as_texts(batch[column])).items():
                if text not in named and (level := alike.get(text.casefold())):
                    self._miscased[column, level] += rows

    def text(self, separator: str | None = None) -> Iterator[bytes]:
        """The rows as UTF-8, a few thousand at a time; by default with the file's separator."""
        table = self._table
        separator = separator or (table.separator or ",").replace(" ", "\t")

        # Cells of any other file were typed as text, and a spreadsheet must keep them so.
        cell = _quoted("x" if table.separator else _defused("x"), separator)

        def line(cells: Iterable[str], label: str) -> str:
            texts = f"list_transform([{', '.join(cells)}], lambda x: {cell})"
            return f"array_to_string({texts}, '{separator}') || '{separator}' || {label} || chr(10)"

        header = line(map(literal, [*table.header, *self._flags]), literal(self.column))
        yield table.fetch(f"SELECT {header}")[0][0].encode()
        labels = (_quoted(_defused(literal(str(name))), separator) for name in self._model.labels)
        label = f"coalesce([{', '.join(labels)}][code + 1], '')"
        flags = (f"coalesce({flag}::VARCHAR, '')" for flag in self._flags.values())
        row = line([*map(table.text, range(len(table.header))), *flags], label)
        for batch in table.batches(f"SELECT {row} FROM {self._rows}"):
            yield "".join([text for (text,) in batch]).encode()

    def write(self, path: Path) -> None:
        """Write the format that the name asks for, whole or not at all."""
        check_output(path)
        name = path.name.lower()
        with replacing(path) as temporary:
            if name.endswith(".h5ad"):
                return self._annotate(temporary)
            if name.endswith(".parquet"):
                names = [name or f"column {c + 1}" for c, name in enumerate(self._table.header)]
                columns = [*zip(names, self._table.sql_names, strict=True), *self._flags.items()]
                cells = ", ".join(f"{sql} AS {identifier(name)}" for name, sql in columns)
                labels = f"[{', '.join(literal(str(label)) for label in self._model.labels)}]"
                self._table.fetch(
                    f"""COPY (SELECT {cells}, {labels}[code + 1] AS {self.column} FROM {self._rows})
                        TO {literal(str(temporary.resolve()))} (FORMAT parquet)"""
                )
                return
            usual = ";" if self._table.separator == ";" else ","
            separator = {".tsv": "\t", ".csv": usual}.get(Path(name.removesuffix(".gz")).suffix)
            with (
                gzip.open(temporary, "wb", 3)
                if name.endswith(".gz")
                else temporary.open("wb") as file
            ):
                file.write(codecs.BOM_UTF8 * self._table.has_bom)  # Excel needs it to see UTF-8
                file.writelines(self.text(separator))

    def _annotate(self, temporary: Path) -> None:
        if self._table.layer is None:
            raise InputError(f"An .h5ad is written as a copy of one, and {self._path.name} is not.")
        from pandas import Categorical  # which comes with anndata

        flags = "".join(f", coalesce({flag} = 1, false)" for flag in self._flags.values())
        codes, *members = self._table.arrays(f"SELECT coalesce(code, -1){flags} FROM answers")
        columns = dict(zip(self._flags, members, strict=True))
        columns[self.column] = Categorical.from_codes(codes, list(map(str, self._model.labels)))
        copy_with(self._path, temporary, columns)


def _narrowed(values: np.ndarray) -> np.ndarray:
    """A channel in the narrowest type that holds it, so that it prints with no false digits."""
    with np.errstate(invalid="ignore", over="ignore"):
        kinds = (values.astype(kind) for kind in (np.int64, np.float32))
        return next((x for x in kinds if np.array_equal(x, values)), np.ascontiguousarray(values))


def _quoted(text: str, separator: str) -> str:
    special = literal(f'["\\r\\n{separator}]')
    return f"""CASE WHEN regexp_matches({text}, {special})
               THEN '"' || replace({text}, '"', '""') || '"' ELSE {text} END"""


def _defused(text: str) -> str:
    """SQL for `text`, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"CASE WHEN regexp_matches({text}, '{FORMULA}') THEN '''' || {text} ELSE {text} END"
