"""A table as a `Dataset`, whole or sampled; or as the columns that a model asks for."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kgon.arrays import Floats, Integers, Mask
from kgon.errors import InputError
from kgon.io.labels import Classes, read_labels
from kgon.io.options import ReadOptions
from kgon.io.tables.column_choice import ColumnChoice
from kgon.io.tables.formats import table_format
from kgon.io.tables.on_disk import TableOnDisk
from kgon.io.tables.table import Table
from kgon.model.dataset import UNLABELLED, Dataset
from kgon.model.rule import Rule
from kgon.model.scales import Arcsinh
from kgon.model.transforms import Transforms

MOST_ROWS, MOST_CELLS = 2_000_000, 40_000_000
"""A table with more rows, or more numbers to learn from, is sampled."""
SAMPLE_ROWS = 1_000_000
_HEAD_ROWS = 250_000  # on which the columns of such a table are judged
_CELLS_AT_ONCE = 2**22


def open_table(path: Path, options: ReadOptions) -> Table:
    """The table, with the header that has the columns in `options`."""
    wanted = [x for x in (options.label_column, options.group, *options.columns) if x is not None]
    cells = {name: getattr(options, name) for name in ("sheet", "decimal", "encoding", "layer")}
    return Table.open(path, wanted, **cells)


def with_rows(table: Table) -> Table:
    if not table.rows:
        raise InputError(f"{table.name} has no rows below its header.")
    return table


def row_texts(table: Table, column: str | None, is_data: Mask) -> list[str] | None:
    """The cells of a column, if one is named, in the rows that are data."""
    if column is None:
        return None
    [cells] = table.arrays(f"SELECT {table.text(table.find(column))} FROM {table.source}")
    return cells[is_data].tolist()


def row_labels(table: Table, options: ReadOptions, is_data: Mask) -> list[str] | None:
    """The labels of those rows, by `--labels` or `--label`."""
    if options.labels is None:
        return row_texts(table, options.label, is_data)
    filled = int(np.flatnonzero(is_data).max(initial=-1)) + 1
    given = read_labels(options.labels, options.label, filled, len(is_data), table.name)
    return np.array(given, dtype=object)[is_data].tolist()


def table_dataset(path: Path, options: ReadOptions) -> Dataset:
    if options.workspace is not None:
        raise InputError(f"--workspace is for FCS files, and {path.name} is a table.")
    if options.transform is not None or not options.compensate:
        raise InputError(
            "--transform and --no-compensate are for FCS files; tables take --arcsinh."
        )
    table = with_rows(open_table(path, options))
    choice = ColumnChoice(table, options, options.categories and not options.one_of_many)
    most = options.sample or min(MOST_ROWS, MOST_CELLS // (len(choice.columns) or 1))
    if table.rows <= most:
        return _loaded(choice, options)
    choice = ColumnChoice(table, options) if choice.categorical else choice
    if (label := choice.label) is None:
        raise InputError(
            f"{table.name} has over {most:,} rows, and only a table with a --label column can be "
            f"sampled; --sample {table.rows} reads all of it into memory."
        )
    return _sampled(choice, label, options.sample or min(most, SAMPLE_ROWS), options)


def _loaded(choice: ColumnChoice, options: ReadOptions) -> Dataset:
    table = choice.table
    labels, is_data = choice.read(table.rows)
    if options.labels is not None:
        labels = row_labels(table, options, is_data) or []
    classes = options.classify(Counter(labels))
    codes = classes.encode(labels)
    labelled = (codes != UNLABELLED) | options.keep_unlabelled
    columns = choice.choose(labelled, whole=True)
    levels = choice.levels(is_data, labelled)
    dataset = _scaled(choice, columns, classes, codes, options.arcsinh).with_levels(levels)
    return options.grouped(dataset, row_texts(table, options.group, is_data))


def _sampled(choice: ColumnChoice, label: int, size: int, options: ReadOptions) -> Dataset:
    head, _ = choice.read(min(MOST_CELLS // len(choice.columns), _HEAD_ROWS))
    choice.choose(np.ones(len(head), dtype=np.bool_), whole=False)
    on_disk = TableOnDisk(choice.table, label, choice.columns, options)
    favoured = next(iter(on_disk.classes.targets), None) if options.binary else None
    columns, codes, draws, groups = on_disk.sample(size, favoured, options.seed, choice.group)
    dataset = _scaled(choice, columns, on_disk.classes, codes, options.arcsinh)
    dataset = options.grouped(dataset, groups)
    if groups and dataset.groups is not None:
        on_disk.group_names = dict(
            zip(groups, np.take(dataset.group_names, dataset.groups), strict=True)
        )
    empty = on_disk.labelled - on_disk.counts.total()
    return replace(
        dataset, unlabelled=on_disk.unlabelled, incomplete=empty, on_disk=on_disk, draws=draws
    )


def _scaled(
    choice: ColumnChoice,
    columns: list[Floats],
    classes: Classes,
    codes: Integers,
    cofactor: float | None,
) -> Dataset:
    """The data set of `columns`, which are let go one by one as they are copied."""
    table = choice.table
    names = [table.names[column] for column in choice.columns]
    transforms, remarks = Transforms(), [*table.notes, *classes.notes]
    if cofactor is not None:
        transforms = Transforms.arcsinh(names, cofactor)
        remarks.append(f"Every column is on the scale {Arcsinh(cofactor)}.")
    transforms = replace(transforms, layer=table.layer)
    single = cofactor is None and all(table.types[c] == "FLOAT" for c in choice.columns)
    points = np.empty((len(codes), len(names)), np.float32 if single else np.float64, order="F")
    for place, name in enumerate(names):
        try:
            with np.errstate(over="raise"):
                points[:, place] = transforms.apply(name, columns.pop(0))
        except FloatingPointError:
            raise InputError(
                f"The column {name!r} has a value too large to divide by {cofactor:g}; "
                "give a larger --arcsinh, or blank that cell."
            ) from None
    dataset = Dataset(table.name, names, points, classes.names, codes, classes.targets, transforms)
    return replace(dataset, skipped=choice.skipped, remarks=remarks)


def reading_for(model: Rule, path: Path, options: ReadOptions) -> ReadOptions:
    """`options` with the model's columns; and with its layer, if the file has layers."""
    has_layers = path.is_file() and table_format(path, path.name) == "h5ad"
    layer = options.layer or (model.transforms.layer if has_layers else None)
    return replace(options, columns=model.table_columns, layer=layer)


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
