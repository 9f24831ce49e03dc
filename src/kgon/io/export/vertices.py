"""A model's gates as closed lists of vertices in the instrument's units, to type into a sorter."""

import csv
import io
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kgon.arrays import Floats
from kgon.io.export.as_manual_gates import closed_gates, closed_shapes
from kgon.io.export.corners import drawable
from kgon.io.export.display_axes import DisplayAxis, own_displays, written_vertices
from kgon.model.gates import Gate
from kgon.model.manual_gates import Boolean, ManualGate, Polygon, Rectangle, Shape
from kgon.model.rule import Rule
from kgon.text import as_cell

_HEADER = ["gate", "parent", "keeps", "vertex", "x", "y"]
_HEADER += [f"{axis}_{fact}" for axis in "xy" for fact in ("name", "detector", "scale")]


def gate_vertices(rule: Rule, gate: Gate) -> list[tuple[list[str], Floats]]:
    """The columns and vertices of each part of a gate. On one column, they are its two ends."""
    displays = _displays(rule)
    shapes = closed_shapes(rule, gate.region, gate.columns, displays)
    return [([axis.column for axis in each.axes], _vertices(each, displays)) for each in shapes]


@drawable
def to_vertices(rule: Rule) -> str:
    """CSV with a row for each vertex of each gate, the parent's first."""
    displays = _displays(rule)
    gates = closed_gates(rule, displays, [str(each.name) for each in rule.populations]).gates
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(_HEADER)
    for gate in gates:
        parent = "" if gate.parent is None else gates[gate.parent].name
        start, shape = [as_cell(gate.name), as_cell(parent)], gate.shape
        if words := _in_words(gate, gates):
            writer.writerow([*start, as_cell(words), *[""] * (len(_HEADER) - 3)])
            continue
        facts = []
        for name in (axis.column for axis in shape.axes):
            channel = rule.transforms.channel(name)
            facts += [
                name,
                channel.detector if channel else "",
                str(displays[name].scale or "linear"),
            ]
        for number, vertex in enumerate(_vertices(shape, displays), start=1):
            x, y = [*(f"{value:.9g}" for value in vertex), ""][:2]
            keeps = "inside" if gate.inside else "outside"
            writer.writerow([*start, keeps, number, x, y, *map(as_cell, [*facts, "", "", ""][:6])])
    return text.getvalue().rstrip("\n")


def _in_words(gate: ManualGate, gates: Sequence[ManualGate]) -> str:
    """What a gate keeps, if it has no vertices."""
    if isinstance(shape := gate.shape, Boolean):
        pairs = zip(shape.operands, shape.negated, strict=True)
        terms = ("not " * negated + gates[place].name for place, negated in pairs)
        return (" and " if shape.needs_all else " or ").join(terms)
    if isinstance(shape, Rectangle) and shape.low == shape.high:
        return "nothing" if gate.inside else "everything"
    return ""


def _displays(rule: Rule) -> dict[str, DisplayAxis]:
    """A sorter, like FlowJo, counts the events that pile up on an edge as inside."""
    return {name: replace(display, is_full=False) for name, display in own_displays(rule).items()}


def _vertices(shape: Shape, displays: dict[str, DisplayAxis]) -> Floats:
    if isinstance(shape, Polygon):
        return written_vertices(shape, displays)
    assert isinstance(shape, Rectangle)
    own = [displays[axis.column] for axis in shape.axes]
    low = np.where(np.isinf(shape.low), [display.low for display in own], shape.low)
    high = np.where(np.isinf(shape.high), [display.high for display in own], shape.high)
    if len(own) != 2:
        return np.array([low, high])
    return np.array([low, [high[0], low[1]], high, [low[0], high[1]]])
