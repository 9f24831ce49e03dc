"""The elements of a FlowJo 10 workspace, laid out as FlowJo 10.5 saves them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import quote

from lxml import etree
from msgspec.structs import astuple

from kgon.arrays import Floats
from kgon.io.export.display_axes import DisplayAxis
from kgon.io.workspaces.xml import (
    NAMESPACES,
    Element,
    add,
    add_channels,
    add_rows,
    children,
    end_fields,
    tag,
)
from kgon.model.channels import Source, Spillover
from kgon.model.manual_gates import Boolean, ManualGate, Polygon
from kgon.model.scales import Arcsinh, Biexponential, Logarithm, Logicle

_NODE = {"annotation": "", "owningGroup": "", "expanded": "1", "sortPriority": "10", "count": "-1"}
_GATE = {"annoOffsetX": "0", "annoOffsetY": "0", "tint": "#000000", "isTinted": "0"}
_GATE |= {"lineWeight": "Normal", "userDefined": "1"}
_PREFIX = "Comp-"


def _add_graph(node: Element, names: Sequence[str]) -> None:
    """The plot that opens on a population, which shows the gate below it."""
    colours = {"smoothing": "0", "backColor": "#ffffff", "foreColor": "#000000"}
    kind = "Histogram" if len(names) == 1 else "Pseudocolor"
    graph = add(node, "Graph", colours | {"type": kind, "fast": "1"})
    for dimension, name in zip("xy", [*names, "", ""], strict=False):
        add(graph, "Axis", {"dimension": dimension, "name": name, "label": "", "auto": "auto"})


def new_workspace(sources: Iterable[Source], displays: Mapping[str, DisplayAxis]) -> Element:
    """A workspace with no gates, of these files. `displays` go by detector."""
    fields = {"version": "20.0", "flowJoVersion": "10.5.3", "curGroup": "All Samples"}
    root = etree.Element("Workspace", fields, NAMESPACES)
    matrices, known = add(root, "Matrices"), dict[Spillover, int]()
    everyone = {"name": "All Samples", **_NODE, "owningGroup": "All Samples"}
    _add_graph(node := add(add(root, "Groups"), "GroupNode", everyone), [])
    group = add(node, "Group", {"name": "All Samples", "live": "1", "role": "ws.group.dlog.test"})
    _, members, _ = (add(group, name) for name in ("Criteria", "SampleRefs", "Keywords"))
    samples = add(root, "SampleList")
    for number, source in enumerate(sources, start=1):
        matrix = source.spillover
        add(members, "SampleRef", {"sampleID": number})
        sample = add(samples, "Sample")
        add(sample, "DataSet", {"uri": f"file:{quote(source.file_name)}", "sampleID": number})
        if matrix is not None:
            if matrix not in known:
                known[matrix] = len(known) + 1
                _add_matrix(matrices, matrix, known[matrix])
            _add_matrix(sample, matrix, known[matrix])
        transforms, outputs = add(sample, "Transformations"), matrix.outputs if matrix else ()
        for detector, display in displays.items():
            for prefix in ("", _PREFIX)[: 1 + (detector in outputs)]:
                _add_transform(transforms, prefix + flowjo_name(detector), display)
        name, keywords = source.recorded_name or source.file_name, add(sample, "Keywords")
        add(keywords, "Keyword", {"name": "$FIL", "value": name})
        add(keywords, "Keyword", {"name": "$TOT", "value": source.events})
        facts = {"name": name, **_NODE, "count": source.events, "sampleID": number}
        _add_graph(add(sample, "SampleNode", facts), [])
    return root


def add_population(
    above: Element, name: str, ids: list[str], gate: ManualGate, axes: list[str], numbers: Floats
) -> Element:
    """`ids` are the gate's and its parent's. `numbers` are vertices, or the low and high ends."""
    _add_graph(node := _add_node(above, "Population", name), axes)
    holder = add(node, "Gate", dict(zip(("gating:id", "gating:parent_id"), ids, strict=False)))
    fields = {"eventsInside": int(gate.inside), **_GATE}
    if isinstance(gate.shape, Polygon):
        shape = add(holder, "gating:PolygonGate", fields | {"quadId": -1, "gateResolution": 1024})
        for axis in axes:
            add_channels(add(shape, "gating:dimension"), [axis])
        add_rows(shape, "gating:vertex", "gating:coordinate", numbers)
    else:
        shape = add(holder, "gating:RectangleGate", fields | {"percentX": 0, "percentY": 0})
        for axis, low, high in zip(axes, *numbers, strict=True):
            add_channels(add(shape, "gating:dimension", end_fields(low, high)), [axis])
    return node


def add_boolean(above: Element, name: str, boolean: Boolean, operands: list[Element]) -> Element:
    """FlowJo turns a population over only in a node of its own, which then goes beside this one."""
    if boolean.negated == (True,):
        return _add_operator(above, "NotNode", name, operands)
    terms = [
        _add_operator(above, "NotNode", f"{name} not {n}", [each]) if negated else each
        for n, (each, negated) in enumerate(zip(operands, boolean.negated, strict=True), start=1)
    ]
    kind = "AndNode" if boolean.needs_all else "OrNode"
    return _add_operator(above, kind, name, terms if len(terms) > 1 else terms * 2)


def _add_operator(above: Element, kind: str, name: str, operands: list[Element]) -> Element:
    _add_graph(node := _add_node(above, kind, name), [])
    dependents = add(node, "Dependents")
    for operand in operands:
        lineage = [operand, *operand.iterancestors()][::2]  # between two is their Subpopulations
        depth = [tag(each) for each in lineage].index("SampleNode")
        path = "/".join(each.get("name", "") for each in reversed(lineage[:depth]))
        add(dependents, "Dependent", {"name": path})
    return node


def _add_node(above: Element, kind: str, name: str) -> Element:
    holders = list(children(above, "Subpopulations")) or [add(above, "Subpopulations")]
    return add(holders[0], kind, {"name": name, **_NODE})


def flowjo_name(name: str) -> str:
    """FlowJo keeps the slash for paths."""
    return name.replace("/", "_")


def _add_matrix(parent: Element, matrix: Spillover, number: int) -> None:
    fields = {"prefix": _PREFIX, "name": f"kgon {number}", "editable": "1", "color": "#c0c0c0"}
    fields |= {"version": "FlowJo-10.5.3", "status": "FINALIZED", "suffix": ""}
    fields["transforms:id"] = f"00000000-0000-4000-8000-{number:012}"
    if matrix.outputs != matrix.detectors:
        fields |= {"spectral": "1", "weightOptAlgorithmType": "OLS"}
    element = add(parent, "transforms:spilloverMatrix", fields)
    names = list(map(flowjo_name, matrix.detectors))
    parameters = add(element, "data-type:parameters")
    for name, row in zip(names, matrix.matrix, strict=False):
        add(parameters, "data-type:parameter", {"data-type:name": name})
        line = add(element, "transforms:spillover", {"data-type:parameter": name})
        for other, value in zip(names, row, strict=True):
            cell = {"data-type:parameter": other, "transforms:value": value}
            add(line, "transforms:coefficient", cell)


def _add_transform(parent: Element, name: str, display: DisplayAxis) -> None:
    """An axis up to `display.high`; on arcsinh, also down to `display.low`."""
    top = display.high
    numbers: dict[str, float] = {"length": 256}
    match scale := display.scale:
        case Biexponential():
            kind = "biex"
            numbers |= zip(("maxRange", "width", "pos", "neg"), astuple(scale), strict=True)
        case Logicle():
            kind = "logicle"
            numbers |= zip("TWMA", astuple(scale), strict=True)
        case Arcsinh(cofactor):
            kind, ends = "fasinh", (top, max(0, -display.low))
            m, a = (math.asinh(end / cofactor) / math.log(10) for end in ends)
            numbers |= {"maxRange": top, "T": top, "A": a, "M": m, "W": -top}
        case Logarithm(floor):
            kind, numbers = "log", {"offset": floor, "decades": math.log10(top / floor)}
        case _:
            kind, numbers = "linear", {"minRange": 0, "maxRange": top}
    fields = {f"transforms:{key}": value for key, value in numbers.items()}
    element = add(parent, f"transforms:{kind}", fields | ({"gain": 1} if kind == "linear" else {}))
    add(element, "data-type:parameter", {"data-type:name": name})
