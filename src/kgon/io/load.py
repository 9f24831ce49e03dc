"""The one path from a file, table or FCS, to a `Dataset`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from kgon.errors import InputError
from kgon.io.fcs.segments import is_fcs
from kgon.io.load_fcs import fcs_dataset
from kgon.io.load_table import table_dataset
from kgon.io.options import ReadOptions
from kgon.model.dataset import UNLABELLED, Dataset

if TYPE_CHECKING:
    from kgon.io.workspaces.workspace import Workspace


def load_dataset(path: Path, options: ReadOptions) -> Dataset:
    """The labelled rows of a file; a sample of them if it is a table too large for memory."""
    return checked(labelled_rows(path, options))


def load_points(path: Path, options: ReadOptions) -> Dataset:
    """The rows of a file without labels that have a value in every column."""
    dataset = _usable(path, options)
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
    workspace: "Workspace | None" = None,
) -> Dataset:
    """Without the rows that lack a label or have no value at all, which are counted.

    An FCS file takes the channels of a data set `like`, and a `workspace` already read.
    """
    if options.label is None and options.labels is None and options.workspace is None:
        raise InputError("Say where the labels are, with --label COLUMN or --labels FILE.")
    return _usable(path, options, like, workspace)


def _usable(path: Path, options: ReadOptions, *for_fcs: Any) -> Dataset:
    dataset = fcs_dataset(path, options, *for_fcs) if is_fcs(path) else table_dataset(path, options)
    blank = ~np.isfinite(dataset.points)
    dataset.points[blank] = np.nan
    labelled = (dataset.codes != UNLABELLED) | options.keep_unlabelled
    empty = labelled & blank.all(axis=1)
    return replace(
        dataset.subset(labelled & ~empty),
        unlabelled=dataset.unlabelled + int(np.count_nonzero(~labelled)),
        incomplete=dataset.incomplete + int(np.count_nonzero(empty)),
    )
