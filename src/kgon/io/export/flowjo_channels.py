"""A model's columns as one sample of a FlowJo workspace has them, and what differs there."""

import math
from dataclasses import replace

import numpy as np

from kgon.errors import InputError
from kgon.io.export.display_axes import DisplayAxis
from kgon.io.fcs.matching import check_units
from kgon.io.fcs.names import name_key, raw_name, same_marker
from kgon.io.workspaces.flowjo import FlowJoSample
from kgon.model.channels import Channel
from kgon.model.manual_gates import Hierarchy
from kgon.model.rule import Rule
from kgon.model.scales import Arcsinh, Scale, unscaled


class MismatchError(InputError):
    """Why a sample cannot take a model's gates."""


class SampleChannels:
    def __init__(self, rule: Rule, sample: FlowJoSample) -> None:
        self.rule, self.sample = rule, sample
        self.parameters = {column: self._parameter(column) for column in rule.columns}
        """FlowJo's name for each column, as `PE-A` or `Comp-PE-A`."""
        self.displays = {column: self._display(column) for column in rule.columns}

    def differences(self, parent_place: int | None) -> list[str]:
        """Why FlowJo may select other events than `predict`, if the parent is at this place."""
        transforms, found = self.rule.transforms, []
        scales = (
            (self.displays[n].scale, transforms.scales.get(n)) for n in self.rule.learnt_columns
        )
        if not all(_are_alike(*pair) for pair in scales):
            found.append(
                "the axes are not the model's, so slanted edges have many vertices, and events "
                "that pile up at an axis may fall otherwise; fit with --workspace to avoid this"
            )
        theirs, known = self.sample.spillover, [each.spillover for each in transforms.sources]
        is_own = self.sample.is_acquisition_defined and not transforms.keeps_matrix
        if theirs and not is_own and not any(map(theirs.is_copy_of, known)):
            found.append("the matrix is not the one that the model was fitted with")
        if parent_place is not None and not self._has_same_parent(parent_place):
            found.append("the parent's gates are the sample's own, and not the model's")
        return found

    def _has_same_parent(self, place: int) -> bool:
        columns = {name: column for column, name in self.parameters.items()}
        full = self.sample.compensated_names
        gates = self.sample.gates(lambda raw, mixed: columns.get(full[raw] if mixed else raw, raw))
        theirs, ours = Hierarchy(tuple(gates)), self.rule.transforms.parent
        assert ours
        return place not in theirs.problems() and theirs.leading_to(place).gates == ours.gates

    def _parameter(self, column: str) -> str:
        sample, transforms = self.sample, self.rule.transforms
        channel = transforms.channel(column) or self._channel_named(column)
        key = name_key(raw_name(channel.detector))
        named = [name for name in sample.displays if name_key(raw_name(name)) == key]
        raw = [name for name in named if raw_name(name) == name]
        done = [full for name, full in sample.compensated_names.items() if name_key(name) == key]
        done += [n for n in named if n not in raw and name_key(n) in sample.parameter_numbers]
        must = transforms.is_compensated(column) or raw_name(channel.detector) != channel.detector
        is_raw = transforms.parent is not None and column in transforms.parent.matrices
        may = transforms.compensate and not is_raw
        if not (found := done if must or (may and done) else raw):
            raise MismatchError(f"it has no {'compensated ' * must}channel {channel.detector}")
        marker = sample.keywords.get(f"p{sample.parameter_numbers.get(key)}s", "").strip()
        if not same_marker(channel, replace(channel, marker=marker)):
            raise MismatchError(f"it has {marker} on {channel.detector}, and not {channel.marker}")
        return found[0]

    def _channel_named(self, column: str) -> Channel:
        """The channel that a table's column is named after, by its marker or else its detector."""
        keywords, numbers = self.sample.keywords, self.sample.parameter_numbers.values()
        found = [n for n in numbers if name_key(keywords.get(f"p{n}s", "")) == name_key(column)]
        return Channel(keywords[f"p{found[0]}n"] if len(found) == 1 else column)

    def _display(self, column: str) -> DisplayAxis:
        display = self.sample.display(self.parameters[column])
        if display.problem:
            raise MismatchError(display.problem)
        ends = unscaled(display.scale, [display.low, display.high])
        ends = ends[np.isfinite(ends)].tolist()
        check_units(self.rule, column, max(ends, default=0), self.sample.name)
        return DisplayAxis.of(self.rule, column, display.scale, ends)


def _are_alike(one: Scale | None, other: Scale | None) -> bool:
    if isinstance(one, Arcsinh) and isinstance(other, Arcsinh):
        return math.isclose(one.cofactor, other.cofactor)
    return one == other
