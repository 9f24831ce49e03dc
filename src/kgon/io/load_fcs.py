"""An FCS file as a `Dataset`: its channels, labels and groups, by a workspace if there is one."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kgon import io
from kgon.errors import InputError
from kgon.io.fcs.names import name_key, raw_name
from kgon.io.fcs.sample import FcsSample, ScaledEvents, read_fcs
from kgon.io.labels import read_labels
from kgon.io.measurements import EXCLUDED, no_columns
from kgon.io.options import ReadOptions
from kgon.model.channels import Channel
from kgon.model.dataset import Dataset
from kgon.model.transforms import Transforms

if TYPE_CHECKING:
    from kgon.io.workspaces.workspace import Workspace


def read_sample(path: Path, options: ReadOptions) -> FcsSample:
    for option in ("decimal", "encoding", "sample", "layer"):
        if getattr(options, option) is not None:
            raise InputError(f"--{option} is for tables, and {path.name} is an FCS file.")
    return read_fcs(path, options.sheet)


def fcs_dataset(
    path: Path,
    options: ReadOptions,
    like: Dataset | None = None,
    workspace: "Workspace | None" = None,
) -> Dataset:
    """The events in the parent, or all. Given a data set `like`, in its channels on no scale."""
    if options.workspace and not workspace:
        workspace = io.read_workspace(options.workspace)
    sample = read_sample(path, options)
    names, skipped = (
        _candidates_like(like, sample, options.columns) if like else _candidates(sample, options)
    )
    labels, groups = event_labels(sample, options), event_groups(sample, options)
    gating, rows = workspace and workspace.gating(sample), np.ones(len(sample), dtype=np.bool_)
    scale = {"transform": options.transform, "cofactor": options.arcsinh}
    prepare: Callable[..., ScaledEvents] = partial(sample.prepare, compensate=options.compensate)
    if gating:
        prepare = partial(gating.prepare, parent=options.parent)
        rows = gating.within(options.parent)
    if like is None:
        names, points, transforms, note = prepare(names, **scale)
    else:
        own = prepare([], **scale).transforms
        transforms = replace(own, scales=like.transforms.scales, channels=like.transforms.channels)
        columns, note = _matched(sample, names, transforms, like, bool(gating))
        points = np.array([columns.pop(name)[rows] for name in names]).T
        transforms = replace(transforms, scales={})
    if labels is None and gating:
        classes, codes = gating.classes(options.positive, options.parent, options.binary)
    else:
        labels = list(compress(labels or ["row"] * len(sample), rows))
        classes = options.classify(Counter(labels))
        codes = classes.encode(labels)
    dataset = Dataset(sample.name, names, points, classes.names, codes, classes.targets, transforms)
    notes = [note, *(gating.notes if gating else ()), *classes.notes]
    dataset = replace(dataset, skipped=skipped, remarks=notes)
    return options.grouped(dataset, groups and list(compress(groups, rows)))


def event_labels(sample: FcsSample, options: ReadOptions) -> list[str] | None:
    """The label of each event by `--labels` or `--label`."""
    if options.labels is not None:
        return read_labels(options.labels, options.label, len(sample), len(sample), sample.name)
    return None if options.label is None else _texts(sample, sample.find(options.label))


def event_groups(sample: FcsSample, options: ReadOptions) -> list[str] | None:
    """The group of each event by `--group`, which names a keyword or a channel."""
    if options.group is None:
        return None
    if (keyword := _keyword(sample, options.group)) is not None:
        return [keyword] * len(sample)
    return _texts(sample, sample.find(options.group))


def _keyword(sample: FcsSample, name: str) -> str | None:
    return sample.keywords.get(name.strip().removeprefix("$").lower())


def _texts(sample: FcsSample, place: int) -> list[str]:
    values, index = np.unique(sample.column(place), return_inverse=True)
    return np.array([str(x).removesuffix(".0") for x in values.tolist()], object)[index].tolist()


def _candidates(sample: FcsSample, options: ReadOptions) -> tuple[list[str], dict[str, str]]:
    """The channels to learn from, and why the others are passed over."""
    names = list(options.columns or sample.measurements)
    skipped = {} if options.columns else dict(sample.skipped)
    group = options.group if options.group and _keyword(sample, options.group) is None else None
    for role, name in (("label", options.label_column), ("group", group)):
        if name is not None:
            channel = sample.find(name)
            if channel in map(sample.find, options.columns):
                raise InputError(f"The channel {name!r} cannot be both {role} and column.")
            names = [each for each in names if sample.find(each) != channel]
            skipped.pop(sample.names[channel], None)
    excluded = set(map(sample.find, options.exclude))
    skipped |= {name: EXCLUDED for name in names if sample.find(name) in excluded}
    if not (names := [name for name in names if name not in skipped]):
        raise no_columns(sample.name, skipped)
    return names, skipped


def _candidates_like(
    like: Dataset, sample: FcsSample, named: Sequence[str]
) -> tuple[list[str], dict[str, str]]:
    """The channels of `like` that the sample has or must have, and its own that `like` lacks."""
    channels = like.transforms.channels
    if named:
        return list(named if set(named) <= set(channels) else channels), {}
    ours = {name: _keys(sample.channels[sample.find(name)]) for name in sample.measurements}
    offered, wanted = (set().union(*map(_keys, x)) for x in (sample.channels, channels.values()))
    if not (names := [name for name, channel in channels.items() if _keys(channel) & offered]):
        raise InputError(f"{sample.name} has none of the channels of {like.name}.")
    return names, {name: f"not in {like.name}" for name, keys in ours.items() if not keys & wanted}


def _keys(channel: Channel) -> set[str]:
    return set(map(name_key, (raw_name(channel.detector), channel.marker))) - {""}


def _matched(
    sample: FcsSample,
    names: Sequence[str],
    transforms: Transforms,
    like: Dataset,
    by_workspace: bool,
) -> tuple[dict[str, np.ndarray], str]:
    """The channels of another file, found as its model will find them."""
    transforms = replace(transforms, parent=None)
    if like.transforms.spillover and not (transforms.spillover or by_workspace or sample.is_export):
        raise InputError(
            f"{like.name} has a spillover matrix and {sample.name} has none: give one with "
            "--workspace, or use none with --no-compensate."
        )
    try:
        return sample.inputs(names, transforms)
    except InputError as error:
        raise InputError(
            f"{like.name} sets the model's channels, and {sample.name} clashes with it. {error} "
            "--exclude leaves a channel out."
        ) from None
