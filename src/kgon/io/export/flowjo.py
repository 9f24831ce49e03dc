"""A model as gates in a FlowJo 10 workspace: a new one, or a copy of the user's.

FlowJo keeps vertices in the instrument's units, and joins them by lines that are straight on the
sample's axes. So the gates are drawn anew for each sample.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
from lxml import etree

from kgon.atomic import StrPath
from kgon.errors import InputError
from kgon.io.export.as_manual_gates import closed_gates
from kgon.io.export.corners import drawable
from kgon.io.export.display_axes import DisplayAxis, own_displays, usual_arcsinh, written_vertices
from kgon.io.export.flowjo_xml import add_boolean, add_population, flowjo_name, new_workspace
from kgon.io.fcs.matching import check_units
from kgon.io.fcs.names import (
    is_clock,
    is_scatter,
    name_key,
    raw_key,
    raw_name,
    same_marker,
)
from kgon.io.workspaces.flowjo import FlowJoSample, below, flowjo_samples
from kgon.io.workspaces.workspace import read_workspace
from kgon.io.workspaces.xml import Element, attribute, children, document_text, tag
from kgon.model.channels import Channel
from kgon.model.manual_gates import Boolean, Hierarchy, ManualGate, Polygon, Rectangle
from kgon.model.rule import Rule
from kgon.model.scales import Arcsinh, Hyperlog, Logarithm, Scale, unscaled
from kgon.text import name_list

Nodes = dict[int | None, Element]
"""The element of each gate that a sample has, by the gate's place; and by None, the sample's."""


class Exported(NamedTuple):
    """A workspace, and sentences on what was added to it."""

    text: str
    notes: list[str]


class MismatchError(InputError):
    """Why a sample cannot take a model's gates."""


class SampleChannels:
    """A model's columns as one sample of a workspace has them, and what differs there."""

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
        theirs, ours = Hierarchy(tuple(gates)), self.rule.transforms.parent_gates
        return place not in theirs.problems() and theirs.leading_to(place).gates == ours.gates

    def _parameter(self, column: str) -> str:
        sample, transforms = self.sample, self.rule.transforms
        channel = transforms.channel(column) or self._channel_named(column)
        key = raw_key(channel.detector)
        named = [name for name in sample.displays if raw_key(name) == key]
        raw = [name for name in named if raw_name(name) == name]
        done = [full for name, full in sample.compensated_names.items() if name_key(name) == key]
        done += [n for n in named if n not in raw and name_key(n) in sample.parameter_numbers]
        must = transforms.is_compensated(column) or raw_name(channel.detector) != channel.detector
        may = transforms.compensate and column not in transforms.parent_gates.matrices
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


@drawable
def to_workspace(rule: Rule, into: StrPath | None = None) -> Exported:
    """A workspace of the training files; or the workspace `into`, with all that it has kept.

    The gates go into each sample that has the model's channels and its parent. If no sample has
    the parent, that is added too.
    """
    if any(rule.transforms.parent_gates.matrices.values()):
        raise InputError(
            "FlowJo has one matrix for a sample, and the model's parent needs another."
        )
    root = _without_gates(rule) if into is None else read_workspace(into).root
    if tag(root) != "Workspace":
        raise InputError(f"--into takes a FlowJo workspace, and {into} is Gating-ML.")
    notes = _add_to_samples(rule, root)
    if into is None:
        etree.indent(root)
    return Exported(document_text(root), notes)


def _add_to_samples(rule: Rule, root: Element) -> list[str]:
    parent, samples = rule.transforms.parent_gates, flowjo_samples(root)
    last, names = len(parent.gates) - 1, _fresh_names(rule, samples)
    taken = {attribute(gate, "id", "") for gate in root.iterfind(".//{*}Gate")}
    ids = (name for name in map("ID{}".format, count(1)) if name not in taken)
    present = [_present(parent, sample) for sample in samples]
    some_have_parent = any(last in nodes for nodes in present)
    added, remarks = [], defaultdict(list)
    for sample, nodes in zip(samples, present, strict=True):
        try:
            if some_have_parent and last not in nodes:
                raise MismatchError(f"it has no population {parent.path()}")
            channels = SampleChannels(rule, sample)
        except MismatchError as reason:
            remarks["Added nothing to", str(reason)].append(sample.name)
            continue
        elements = [element for element, _ in sample.populations()]
        for remark in channels.differences(elements.index(nodes[last]) if last in nodes else None):
            remarks["In", remark].append(sample.name)
        for place, gate in enumerate(closed_gates(rule, channels.displays, names).gates):
            if place not in nodes:
                nodes[place] = _add_gate(gate, nodes, channels, next(ids))
        added.append(sample.name)
    notes = [f"{start} {name_list(found)}: {end}." for (start, end), found in remarks.items()]
    if not added:
        raise InputError(" ".join(notes) or "The workspace has no samples.")
    under = f", under {parent.gates[-1].name}" if parent.gates else ""
    return [f"Added to {name_list(added)}{under}: {name_list(names)}.", *notes]


def _present(parent: Hierarchy, sample: FlowJoSample) -> Nodes:
    nodes: Nodes = {None: sample.node}
    for place, gate in enumerate(parent.gates):
        siblings = below(nodes[gate.parent]) if gate.parent in nodes else ()
        for element in siblings:
            if flowjo_name(element.get("name", "")) == flowjo_name(gate.name):
                nodes[place] = element
    return nodes


def _add_gate(gate: ManualGate, nodes: Nodes, channels: SampleChannels, new_id: str) -> Element:
    above, name, shape = nodes[gate.parent], flowjo_name(gate.name), gate.shape
    if isinstance(shape, Boolean):
        return add_boolean(above, name, shape, [nodes[place] for place in shape.operands])
    assert isinstance(shape, Polygon | Rectangle)
    parameters = [channels.parameters[axis.column] for axis in shape.axes]
    if isinstance(shape, Polygon):
        numbers = written_vertices(shape, channels.displays)
    else:
        numbers = np.array([shape.low, shape.high])
        is_whole = np.isinf(numbers).all(axis=0)  # a dimension needs one end at least
        numbers[0, is_whole] = np.array([channels.displays[x].low for x in gate.columns])[is_whole]
    numbers *= [channels.sample.display(each).unit for each in parameters]
    parent_ids = [attribute(each, "id", "") for each in children(above, "Gate")]
    return add_population(above, name, [new_id, *parent_ids], gate, parameters, numbers)


def _without_gates(rule: Rule) -> Element:
    """A workspace of the training files, whose axes are the model's scales."""
    transforms, displays = rule.transforms, {}
    if not transforms.sources:
        raise InputError("The model does not name an FCS file: give a workspace with --into.")
    for name, display in reversed(own_displays(rule).items()):  # so that learnt columns prevail
        channel, scale = transforms.channel(name), display.scale
        assert channel
        is_linear = name in rule.learnt_columns or is_scatter(channel) or is_clock(channel)
        is_endless = isinstance(scale, Logarithm) and math.log10(channel.top / scale.floor) > 20
        if isinstance(scale, Hyperlog) or is_endless or not (scale or is_linear):
            scale = usual_arcsinh(channel.top)
        displays[channel.detector] = replace(DisplayAxis.of(rule, name, scale), high=channel.top)
    return new_workspace(transforms.sources, displays)


def _fresh_names(rule: Rule, samples: list[FlowJoSample]) -> list[str]:
    """The populations' names, marked as kgon's where the workspace or the parent has them."""
    taken = {e.get("name", "") for sample in samples for e, _ in sample.populations()} | {"root"}
    taken |= {gate.name for gate in rule.transforms.parent_gates.gates}
    names: list[str] = []
    for population in rule.populations:
        choices = _marked(flowjo_name(str(population.name)))
        names.append(next(n for n in choices if taken.isdisjoint([n, f"{n} gate 1"])))
        taken.add(names[-1])
    return names


def _marked(name: str) -> Iterator[str]:
    yield from (name, f"{name} (kgon)")
    yield from (f"{name} (kgon {number})" for number in count(2))


def _are_alike(one: Scale | None, other: Scale | None) -> bool:
    if isinstance(one, Arcsinh) and isinstance(other, Arcsinh):
        return math.isclose(one.cofactor, other.cofactor)
    return one == other
