"""The one path from a file, table or FCS, to a `Dataset`."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from kgon.arrays import Floats, Integers, Mask
from kgon.errors import InputError
from kgon.io.fcs.segments import is_fcs
from kgon.io.labels import Classes, read_labels
from kgon.io.load_fcs import dataset_of, read_sample
from kgon.io.options import ReadOptions
from kgon.io.tables.column_choice import ColumnChoice
from kgon.io.tables.on_disk import TableOnDisk
from kgon.io.tables.table import Table
from kgon.io.workspaces.workspace import Workspace, read_workspace
from kgon.model.dataset import UNLABELLED, Dataset
from kgon.model.scales import Arcsinh
from kgon.model.transforms import Transforms

MOST_ROWS, MOST_CELLS = 2_000_000, 40_000_000
"""A table with more rows, or more numbers to learn from, is sampled."""
SAMPLE_ROWS = 1_000_000
_HEAD_ROWS = 250_000  # on which the columns of such a table are judged


def load_dataset(path: Path, options: ReadOptions) -> Dataset:
    """The labelled rows of a file; a sample of them if it is a table too large for memory."""
    return checked(labelled_rows(path, options))


def load_points(path: Path, options: ReadOptions) -> Dataset:
    """The rows of a file without labels that have a value in every column."""
    dataset = _usable(_all_rows(path, options), options)
    return checked(dataset.complete_in(range(len(dataset.names))))


def checked(dataset: Dataset) -> Dataset:
    """There must be rows and, if there are groups, more than one."""
    if not len(dataset.points):
        lacking = "a value in every column used" if dataset.incomplete else "a label"
        raise InputError(f"No row of {dataset.name} has {lacking}.")
    if len(dataset.group_names) == 1:
        raise InputError(f"--group needs two groups, and there is only {dataset.group_names[0]!r}.")
    return dataset


def labelled_rows(
    path: Path,
    options: ReadOptions,
    like: Dataset | None = None,
    workspace: Workspace | None = None,
) -> Dataset:
    if options.label is None and options.labels is None and options.workspace is None:
        raise InputError("Say where the labels are, with --label COLUMN or --labels FILE.")
    return _usable(_all_rows(path, options, like, workspace), options)


def _all_rows(
    path: Path,
    options: ReadOptions,
    like: Dataset | None = None,
    workspace: Workspace | None = None,
) -> Dataset:
    """An FCS file takes the channels of a data set `like`, and a `workspace` already read."""
    if not is_fcs(path):
        return _from_table(path, options)
    if options.workspace and not workspace:
        workspace = read_workspace(options.workspace)
    return dataset_of(read_sample(path, options), options, like, workspace)


def _usable(dataset: Dataset, options: ReadOptions) -> Dataset:
    """Without the rows that lack a label or have no value at all, which are counted."""
    blank = ~np.isfinite(dataset.points)
    dataset.points[blank] = np.nan
    labelled = (dataset.codes != UNLABELLED) | options.keep_unlabelled
    empty = labelled & blank.all(axis=1)
    return replace(
        dataset.subset(labelled & ~empty),
        unlabelled=dataset.unlabelled + int(np.count_nonzero(~labelled)),
        incomplete=dataset.incomplete + int(np.count_nonzero(empty)),
    )


def open_table(path: Path, options: ReadOptions) -> Table:
    """A table that has rows, with the header that has the columns in `options`."""
    own_label = None if options.labels else options.label
    wanted = [name for name in [own_label, options.group, *options.columns] if name is not None]
    cells = {name: getattr(options, name) for name in ("sheet", "decimal", "encoding", "layer")}
    if not (table := Table.open(path, wanted, **cells)).rows:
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


def _from_table(path: Path, options: ReadOptions) -> Dataset:
    if options.workspace is not None:
        raise InputError(f"--workspace is for FCS files, and {path.name} is a table.")
    if options.transform is not None or not options.compensate:
        raise InputError(
            "--transform and --no-compensate are for FCS files; tables take --arcsinh."
        )
    table, own_label = open_table(path, options), None if options.labels else options.label
    label = None if own_label is None else table.find(own_label)
    group = None if options.group is None else table.find(options.group)
    offered = partial(ColumnChoice, table, label, options.columns, options.exclude, group)
    candidates = offered(categories=options.categories and not options.pooled)
    most = options.sample or min(MOST_ROWS, MOST_CELLS // (len(candidates.columns) or 1))
    if table.rows <= most:
        return _loaded(candidates, options)
    candidates = offered() if candidates.categorical else candidates
    if label is None:
        raise InputError(
            f"{table.name} has over {most:,} rows, and only a table with a --label column can be "
            f"sampled; --sample {table.rows} reads all of it into memory."
        )
    return _sampled(candidates, label, options.sample or min(most, SAMPLE_ROWS), options)


def _loaded(candidates: ColumnChoice, options: ReadOptions) -> Dataset:
    table = candidates.table
    labels, is_data = candidates.read(table.rows)
    if options.labels is not None:
        labels = row_labels(table, options, is_data) or []
    classes = options.classify(Counter(labels))
    codes = classes.encode(labels)
    labelled = (codes != UNLABELLED) | options.keep_unlabelled
    columns = candidates.choose(labelled, whole=True, ordered=options.ordered)
    levels = candidates.levels(is_data, labelled)
    dataset = _scaled(candidates, columns, classes, codes, options.arcsinh).with_levels(levels)
    return options.grouped(dataset, row_texts(table, options.group, is_data))


def _sampled(candidates: ColumnChoice, label: int, size: int, options: ReadOptions) -> Dataset:
    head, _ = candidates.read(min(MOST_CELLS // len(candidates.columns), _HEAD_ROWS))
    candidates.choose(np.ones(len(head), dtype=np.bool_), whole=False, ordered=options.ordered)
    large = TableOnDisk(
        candidates.table, label, candidates.columns, options.classify, options.keep_unlabelled
    )
    favoured = next(iter(large.classes.targets), None) if options.binary else None
    columns, codes, draws, groups = large.sample(size, favoured, options.seed, candidates.group)
    dataset = _scaled(candidates, columns, large.classes, codes, options.arcsinh)
    dataset = options.grouped(dataset, groups)
    if groups and dataset.groups is not None:
        large.group_names = dict(
            zip(groups, np.take(dataset.group_names, dataset.groups), strict=True)
        )
    empty = large.labelled - large.counts.total()
    return replace(dataset, unlabelled=large.unlabelled, incomplete=empty, large=large, draws=draws)


def _scaled(
    candidates: ColumnChoice,
    columns: list[Floats],
    classes: Classes,
    codes: Integers,
    cofactor: float | None,
) -> Dataset:
    """The data set of `columns`, which are let go one by one as they are copied."""
    table = candidates.table
    names = [table.names[column] for column in candidates.columns]
    transforms, remarks = Transforms(), [*table.notes, *classes.notes]
    if cofactor is not None:
        transforms = Transforms.arcsinh(names, cofactor)
        remarks.append(f"Every column is on the scale {Arcsinh(cofactor)}.")
    transforms = replace(transforms, layer=table.layer)
    single = cofactor is None and all(table.types[c] == "FLOAT" for c in candidates.columns)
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
    return replace(dataset, skipped=candidates.skipped, remarks=remarks)
