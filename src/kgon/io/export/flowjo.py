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

from kgon.atomic import StrPath
from kgon.errors import InputError
from kgon.io.export.corners import drawable
from kgon.io.export.display_axes import DisplayAxis, own_displays, usual_arcsinh
from kgon.io.export.flowjo_channels import MismatchError, SampleChannels
from kgon.io.export.flowjo_xml import add_boolean, add_population, flowjo_name, new_workspace
from kgon.io.export.manual_gates import closed_gates
from kgon.io.fcs.names import is_clock, is_scatter
from kgon.io.workspaces.flowjo import FlowJoSample, below, flowjo_samples
from kgon.io.workspaces.workspace import read_workspace
from kgon.io.workspaces.xml import Element, attribute, children, tag
from kgon.model.manual_gates import Boolean, Hierarchy, ManualGate, Polygon, Rectangle
from kgon.model.rule import Rule
from kgon.model.scales import Hyperlog, Logarithm, extra_library
from kgon.text import name_list

Nodes = dict[int | None, Element]
"""The element of each gate that a sample has, by the gate's place; and by None, the sample's."""


class Exported(NamedTuple):
    """A workspace, and sentences on what was added to it."""

    text: str
    notes: list[str]


@drawable
def to_workspace(rule: Rule, into: StrPath | None = None) -> Exported:
    """A workspace of the training files; or the workspace `into`, with all that it has kept.

    The gates go into each sample that has the model's channels and its parent. If no sample has
    the parent, that is added too.
    """
    if any((rule.transforms.parent or Hierarchy(())).matrices.values()):
        raise InputError(
            "FlowJo has one matrix for a sample, and the model's parent needs another."
        )
    root = _without_gates(rule) if into is None else read_workspace(into).root
    if tag(root) != "Workspace":
        raise InputError(f"--into takes a FlowJo workspace, and {into} is Gating-ML.")
    notes, etree = _add_to_samples(rule, root), extra_library("lxml.etree")
    if into is None:
        etree.indent(root)
    text = etree.tostring(root.getroottree(), encoding="unicode")
    return Exported(f'<?xml version="1.0" encoding="UTF-8"?>\n{text}', notes)


def _add_to_samples(rule: Rule, root: Element) -> list[str]:
    parent, samples = rule.transforms.parent or Hierarchy(()), flowjo_samples(root)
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
    displays = [channels.displays[axis.column] for axis in shape.axes]
    if isinstance(shape, Polygon):
        columns = zip(displays, np.transpose(shape.vertices), strict=True)
        numbers = np.transpose([display.written(places) for display, places in columns])
    else:
        numbers = np.array([shape.low, shape.high])
        is_whole = np.isinf(numbers).all(axis=0)  # a dimension needs one end at least
        numbers[0, is_whole] = np.array([display.low for display in displays])[is_whole]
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
    taken |= {gate.name for gate in (rule.transforms.parent or Hierarchy(())).gates}
    names: list[str] = []
    for population in rule.populations:
        choices = _marked(flowjo_name(str(population.name)))
        names.append(next(n for n in choices if taken.isdisjoint([n, f"{n} gate 1"])))
        taken.add(names[-1])
    return names


def _marked(name: str) -> Iterator[str]:
    yield from (name, f"{name} (kgon)")
    yield from (f"{name} (kgon {number})" for number in count(2))
