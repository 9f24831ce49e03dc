"""A model's columns from another FCS file, which may be raw where its own was not, or not raw."""

import math
from collections.abc import Sequence

import numpy as np

from kgon.arrays import Floats
from kgon.errors import InputError
from kgon.io.fcs.listmode import ListMode
from kgon.io.fcs.names import (
    is_compensated,
    name_key,
    raw_key,
    same_marker,
)
from kgon.io.fcs.parameters import MARKER, SCALE_TOP
from kgon.model.channels import Channel, Spillover
from kgon.model.rule import Rule
from kgon.model.scales import Arcsinh, Scale
from kgon.model.transforms import Transforms

MATRICES = ("file", "model", "none")


def model_inputs(
    data: ListMode, names: Sequence[str], transforms: Transforms, matrix: str | None
) -> tuple[dict[str, Floats], str]:
    """See `FcsSample.inputs`."""
    if matrix not in (None, *MATRICES):
        raise InputError(f"The matrix must be one of {', '.join(MATRICES)}, not {matrix!r}.")
    matrix = matrix or ("model" if transforms.keeps_matrix else "file")
    own = transforms.parent_gates.matrices
    columns, note = _usual_columns(data, [n for n in names if n not in own], transforms, matrix)
    for name in set(names).intersection(own):
        place = _place(data, name, transforms.channel(name), prefers_raw=True)
        if data.is_processed(place):
            raise InputError(f"The model's parent needs {name} raw, and {data.name} is not.")
        columns[name] = data.compensated([place], own[name])[:, 0]
    return {name: columns[name] for name in names}, note


def check_units(rule: Rule, name: str, top: float, where: str) -> None:
    """Refuse linear values up to `top` for a table's column that was on some unknown scale."""
    transforms, ends = rule.transforms, rule.extents.get(name)
    is_plain = name not in transforms.scales and transforms.channel(name) is None
    if is_plain and ends and max(map(abs, ends)) <= SCALE_TOP and top > 5 * SCALE_TOP:
        raise InputError(
            f"{name} is linear in {where}, and was transformed in the model's table: fit on "
            "linear values with --arcsinh COFACTOR."
        )


def _usual_columns(
    data: ListMode, names: Sequence[str], transforms: Transforms, matrix: str
) -> tuple[dict[str, Floats], str]:
    """The columns that share one matrix: all but those that a parent's gate has its own for."""
    trained = {name: channel for name in names if (channel := transforms.channel(name))}
    exported = {name for name, channel in trained.items() if is_compensated(channel)}
    wants_raw = not transforms.compensate and not exported
    whose = None if matrix == "none" or (matrix == "file" and wants_raw) else matrix
    prefers_raw = wants_raw or whose == "model"
    places = {name: _place(data, name, trained.get(name), prefers_raw) for name in names}
    raw = [name for name, place in places.items() if not data.is_processed(place)]
    spillover = _spillover(data, transforms, whose) if raw else None
    needs_matrix = any(name in exported or transforms.is_compensated(name) for name in raw)
    if whose and needs_matrix and spillover is None and not data.is_export:
        other = "`--matrix model` to use the training file's, or " * bool(transforms.spillover)
        raise InputError(
            f"The model was fitted on compensated channels, but {data.name} has no spillover "
            f"matrix: choose {other}`--matrix none` if these events are compensated already."
        )
    columns = dict(zip(names, data.compensated(list(places.values()), spillover).T, strict=True))
    for name, channel in trained.items():
        if matrix == "file" and wants_raw and is_compensated(data.channels[places[name]]):
            raise InputError(
                f"The model was fitted without compensation, but {name!r} is compensated in "
                f"{data.name}; `--matrix none` uses it as it is."
            )
        scale = transforms.scales.get(name)
        columns[name] = _in_trained_units(columns[name], data, places[name], channel, scale)
    whose = "workspace" if whose == "model" and transforms.keeps_matrix else whose
    steps = [data.describe(list(places.values()), spillover, whose)]
    for name, channel in trained.items():
        here = data.channels[places[name]].detector
        if raw_key(here) != raw_key(channel.detector):
            steps.append(f"{name} is on {here} here, and was on {channel.detector}")
    return columns, f"{'; '.join(steps)}."


def _spillover(data: ListMode, transforms: Transforms, whose: str | None) -> Spillover | None:
    if whose != "model":
        own, trained = data.spillover if whose else None, transforms.spillover
        return trained if trained and trained.is_copy_of(own) else own
    if transforms.spillover is None:
        raise InputError("The model holds no spillover matrix.")
    found = map(data.find, transforms.spillover.detectors)
    return None if data.is_export and any(map(data.is_processed, found)) else transforms.spillover


def _place(data: ListMode, name: str, trained: Channel | None, prefers_raw: bool) -> int:
    """Where this file has a model's channel. A gate never moves to another antibody."""
    if trained is None:
        return data.find(name)
    wanted = raw_key(trained.detector)
    places = [p for p, c in enumerate(data.channels) if raw_key(c.detector) == wanted]
    if not places and trained.marker:  # the antibody has moved to another detector
        wanted = name_key(trained.marker)
        places = [p for p, c in enumerate(data.channels) if name_key(c.marker) == wanted]
    # Of a raw and a compensated copy, the raw one serves if a matrix is still to be applied to it.
    if len(places) > 1 and not is_compensated(trained):
        prefers_raw = prefers_raw or data.spillover is not None
    places = [p for p in places if is_compensated(data.channels[p]) != prefers_raw] or places
    place = places[0] if len(places) == 1 else data.find(name if places else trained.detector)
    if not same_marker(trained, data.channels[place]):
        raise InputError(
            f"The model was fitted with {trained.marker!r} on {trained.detector}, "
            f"but {data.name} has {data.channels[place].marker!r} there."
        )
    return place


def _in_trained_units(
    values: Floats, data: ListMode, place: int, trained: Channel, scale: Scale | None
) -> Floats:
    """The values as the training file would hold them, though either may be transformed."""
    here = data.parameters[place]
    was_transformed = scale is None and trained.top <= SCALE_TOP and here.role == MARKER
    low, high = sorted([here.channel.top, trained.top])
    if not (here.transformed or was_transformed) or high <= max(SCALE_TOP, 2 * low):
        return values
    # flowCore records where the top of the range went, which gives the cofactor away.
    cofactor = scale.cofactor if here.transformed and isinstance(scale, Arcsinh) else math.nan
    if math.isclose(math.asinh(high / cofactor), low, abs_tol=0.01):
        return np.sinh(values) * cofactor
    which = data.name if here.transformed else "the model's training file"
    raise InputError(
        f"{trained.detector} is already transformed in {which}, in a way that the file does not "
        "record: fit and predict on files that were saved alike."
    )
