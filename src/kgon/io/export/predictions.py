"""A file's rows, as they are written, with a model's label and populations added to each."""

import codecs
import gzip
import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from kgon.atomic import replacing
from kgon.errors import InputError
from kgon.io.export.sql import identifier
from kgon.io.fcs.sample import read_fcs
from kgon.io.fcs.segments import is_fcs
from kgon.io.tables.formats import table_format
from kgon.io.tables.h5ad import copy_with
from kgon.io.tables.numbers import literal
from kgon.io.tables.table import Table
from kgon.model.rule import MISSING, Rule
from kgon.text import FORMULA, fold

_UNWRITABLE = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json", ".zip")
_CELLS_AT_ONCE = 2**22


def check_output(path: Path) -> None:
    """Refuse a name that promises a format which is not written."""
    if path.suffix.lower() in _UNWRITABLE:
        raise InputError(
            f"Predictions are written as .csv, .tsv, .gz, .parquet, .fcs, .h5ad; not {path.suffix}."
        )


class Predictions:
    """Labels and counts the rows of `path` at once, and then streams them to wherever is asked."""

    def __init__(
        self,
        model: Rule,
        path: Path,
        *,
        matrix: str | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        layer: str | None = None,
    ) -> None:
        self._model, self._path = model, path
        compensated = any(map(model.transforms.is_compensated, model.columns))
        batches: Iterable[Mapping[str, Any]]
        if is_fcs(path):
            sample = read_fcs(path, sheet)
            inputs, note = sample.inputs_of(model, matrix)
            channels = dict(zip(sample.names, map(_narrowed, sample.events.T), strict=True))
            self._table, batches = Table.from_columns(path.name, channels), [inputs]
            notes, caveat = [note], "The channels are written as the file has them, uncompensated."
        elif matrix is not None:
            raise InputError(f"--matrix is for FCS files, and {path.name} is a table.")
        else:
            layer = layer or layer_of(model, path)
            self._table = Table.open(
                path,
                model.table_columns,
                sheet=sheet,
                decimal=decimal,
                encoding=encoding,
                layer=layer,
            )
            batches = table_inputs(self._table, model)
            notes, caveat = (
                self._table.notes,
                "The table's values are taken to be compensated already.",
            )

        taken = set(map(fold, self._table.names))
        self.column = _fresh("prediction", taken)
        slash = "_" if self._table.layer else "/"  # which HDF5 takes for a folder
        names = (_fresh(name.replace("/", slash), taken) for name in model.membership_columns)
        self._flags = {name: f"m{number}" for number, name in enumerate(names)}
        self._label(batches)
        self._rows = f"(FROM {self._table.source} POSITIONAL JOIN answers)"
        self.notes = notes + [caveat] * compensated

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


def layer_of(model: Rule, path: Path) -> str | None:
    """The layer that the model was fitted on, if the file has layers."""
    is_annotated = path.is_file() and table_format(path, path.name) == "h5ad"
    return model.transforms.layer if is_annotated else None


def table_inputs(table: Table, model: Rule) -> Iterator[dict[str, Any]]:
    """The columns that a model needs, a batch of rows at a time, in bounded memory."""
    texts = model.transforms.origins(model.transforms.levels)
    names = [name for name in model.table_columns if name not in texts]
    places = [table.find(name) for name in names]
    cells = []
    for place in places:
        value, text = f"v{place}", table.text(place)
        digits = f"if(regexp_full_match({text}, ' *[-+]?[0-9]+ *'), {text}, NULL)"
        cells.append(f"if({table.no_data}, 'nan'::DOUBLE, {value})")
        cells.append(f"if(isfinite({value}) AND abs({value}) >= {2**53}, {digits}, NULL)")
    cells += [table.text(table.find(name)) for name in texts]
    table.fetch(
        f"CREATE TABLE inputs AS SELECT {', '.join(cells)} FROM {table.with_numbers(places)}"
    )
    table.fetch("RESET disabled_optimizers")  # so that a batch reads only its own rows
    step = _CELLS_AT_ONCE // (len(cells) + 4)
    for start in range(0, table.rows, step):
        arrays = table.arrays(f"FROM inputs WHERE rowid >= {start} AND rowid < {start + step}")
        batch = dict(zip(texts, arrays[2 * len(names) :], strict=True))
        for name, place, values, integers in zip(
            names, places, arrays[::2], arrays[1::2], strict=False
        ):
            if np.ma.is_masked(values):
                table.refuse_cell(place)
            if (large := ~np.ma.getmaskarray(integers)).any():  # which a float may have rounded
                values = values.astype(object)
                values[large] = [int(text) for text in integers[large]]
            batch[name] = values
        yield batch
    table.fetch("DROP TABLE inputs")


def _fresh(name: str, taken: set[str]) -> str:
    """`name`, with a number after it if it is `taken`; which it then is."""
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    fresh = next(each for each in itertools.chain([name], numbered) if fold(each) not in taken)
    taken.add(fold(fresh))
    return fresh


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
