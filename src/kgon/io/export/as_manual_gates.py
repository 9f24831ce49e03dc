"""A model as closed gates that a person could have drawn, on the axes of some display."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from kgon.errors import InputError
from kgon.io.export.corners import half_open_outline, just_above, simplest
from kgon.io.export.display_axes import DisplayAxis, on_displays, redrawn
from kgon.model.gates import Gate
from kgon.model.manual_gates import (
    Axis,
    Boolean,
    Ellipsoid,
    Hierarchy,
    ManualGate,
    Polygon,
    Rectangle,
    Shape,
    as_rows,
)
from kgon.model.rule import Rule
from kgon.model.scales import limits, unscaled
from kgon.regions import Ball, Box, Polytope, Region
from kgon.regions.union import parts_of


def closed_gates(
    rule: Rule, displays: Mapping[str, DisplayAxis], names: Sequence[str]
) -> Hierarchy:
    """The parent's gates and then each population's, whose last gate takes its name in `names`."""
    parent = rule.transforms.parent_gates
    gates = [replace(g, shape=on_displays(g.shape, displays)) for g in parent.gates]
    for population, name in zip(rule.populations, names, strict=True):
        above = len(parent.gates) - 1 if parent.gates else None
        steps = [step for gate in population.gates for step in _steps(rule, gate, displays)]
        steps = steps or [([_nothing(rule, displays)], False)]
        for number, (shapes, inside) in enumerate(steps, start=1):
            step = name if number == len(steps) else f"{name} gate {number}"
            if len(shapes) == 1:
                gates.append(ManualGate(step, above, shapes[0], inside))
            else:
                places = tuple(range(len(gates), len(gates) + len(shapes)))
                gates += [ManualGate(f"{step} part {n}", above, s) for n, s in enumerate(shapes, 1)]
                union = Boolean(not inside, places, (not inside,) * len(places))
                gates.append(ManualGate(step, above, union))
            above = len(gates) - 1
    return replace(parent, gates=tuple(gates))


def closed_shapes(
    rule: Rule, region: Region, columns: tuple[str, ...], displays: Mapping[str, DisplayAxis]
) -> list[Shape]:
    """Shapes on `displays` whose union holds the same events as `region`, within those displays."""
    shapes: list[Shape] = []
    for part in parts_of(region):
        shape, used = simplest(part, columns)
        axes = tuple(Axis(name, rule.transforms.scales.get(name)) for name in used)
        if isinstance(shape, Box):
            rectangle = _closed(in_instrument_units(shape, axes), displays)
            shapes += [rectangle] * bool(np.less(rectangle.low, rectangle.high).all())
        elif shape is not None and len(used) > 2:
            raise InputError(f"A gate is drawn on two columns, and this one has {len(used)}.")
        elif isinstance(shape, Ball) and shape.radius:
            circle = Ellipsoid(axes, tuple(shape.center), as_rows(np.eye(2)), shape.radius**2)
            shapes.append(on_displays(circle, displays))
        elif isinstance(shape, Polytope):
            window = [rule.transforms.apply(n, [displays[n].low, displays[n].high]) for n in used]
            if len(corners := half_open_outline(shape, *np.transpose(window))) > 2:
                polygon = redrawn(Polygon(axes, as_rows(corners)), displays)
                shapes += [polygon, *_top_edges(polygon, displays)]
    return shapes


def in_instrument_units(box: Box, axes: tuple[Axis, ...]) -> Rectangle:
    """The box on no scale. It is open where it reaches the end of one."""
    bounds = []
    for axis, low, high in zip(axes, box.low, box.high, strict=True):
        (first, last), ends = limits(axis.scale), unscaled(axis.scale, [low, high])
        bounds.append(np.where([low <= first, high >= last], [-math.inf, math.inf], ends))
    low, high = np.transpose(bounds)
    return Rectangle(tuple(Axis(axis.column) for axis in axes), *as_rows([low, just_above(high)]))


def _steps(
    rule: Rule, gate: Gate, displays: Mapping[str, DisplayAxis]
) -> list[tuple[list[Shape], bool]]:
    """The gate as one step; or, if it is a box on many columns, as a step for each two."""
    shapes = closed_shapes(rule, gate.region, gate.columns, displays) or [_nothing(rule, displays)]
    if max(len(shape.axes) for shape in shapes) <= 2:
        return [(shapes, gate.inside)]
    if len(shapes) > 1 or not gate.inside or not isinstance(box := shapes[0], Rectangle):
        raise InputError("A gate is drawn on two columns, and this union or outside has more.")
    pairs = (slice(start, start + 2) for start in range(0, len(box.axes), 2))
    return [([Rectangle(box.axes[pair], box.low[pair], box.high[pair])], True) for pair in pairs]


def _nothing(rule: Rule, displays: Mapping[str, DisplayAxis]) -> Rectangle:
    if not rule.columns:
        raise InputError("This model has no gate to export.")
    middle = (displays[rule.columns[0]].low + displays[rule.columns[0]].high) / 2
    return Rectangle((Axis(rule.columns[0]),), (middle,), (middle,))


def _closed(rectangle: Rectangle, displays: Mapping[str, DisplayAxis]) -> Rectangle:
    """Cut to the displays. A reader takes a top that is off the scale to exclude its pile."""
    low, high = [], []
    for axis, least, most in zip(rectangle.axes, rectangle.low, rectangle.high, strict=True):
        display = displays[axis.column]
        low.append(max(least, display.low))
        high.append(
            math.inf if display.is_full and most >= display.high else min(most, display.high)
        )
    return Rectangle(rectangle.axes, *as_rows([low, high]))


def _top_edges(polygon: Polygon, displays: Mapping[str, DisplayAxis]) -> list[Rectangle]:
    """The events that pile up on the polygon's top or right edge, which a polygon leaves out."""
    rectangles, vertices = [], np.array(polygon.vertices)
    for side, axis in enumerate(polygon.axes):
        if displays[axis.column].is_full and axis.scale:
            edge = vertices[vertices[:, side] >= axis.scale.limits[1]]
            if len(edge) > 1:
                low = edge.min(axis=0) - 1e-12 * np.eye(2)[side]
                box = in_instrument_units(Box(low, edge.max(axis=0)), polygon.axes)
                rectangles.append(_closed(box, displays))
    return rectangles
