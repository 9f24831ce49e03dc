"""How another program displays a column, and polygons drawn anew for such displays."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from kgon.arrays import Floats
from kgon.errors import InputError
from kgon.model.manual_gates import Ellipsoid, Polygon, Shape, as_rows
from kgon.model.rule import Rule
from kgon.model.scales import Arcsinh, Scale, limits, scaled, unscaled

_MARGIN = 0.05  # of an axis, by which an open side is closed beyond it
_TOLERANCE = 2e-5  # of an axis, by which a redrawn edge may stray
_MOST_HALVINGS = 12
_ELLIPSE_VERTICES = 512


@dataclass(frozen=True)
class DisplayAxis:
    """A column's scale on a display, and where open sides close, in the instrument's units."""

    scale: Scale | None
    low: float
    high: float
    is_full: bool = False
    """Whether events pile up at the top of the scale."""

    @classmethod
    def of(
        cls, rule: Rule, name: str, scale: Scale | None, ends: Sequence[float] = ()
    ) -> "DisplayAxis":
        """Just beyond the training events, and the `ends` of the axis: by default 0 and $PnR."""
        channel = rule.transforms.channel(name)
        events = rule.transforms.invert(name, rule.extents.get(name, ())).tolist()
        reach = [*events, *(ends or ([0, channel.top] if channel else []))] or [0, 1]
        plain = _widened([min(reach), max(reach)])
        shown = unscaled(scale, _widened(scaled(scale, [min(reach), max(reach)])))
        low, high = max(plain[0], shown[0]), min(plain[1], shown[1])
        first, last = limits(scale)
        if math.isfinite(first):
            low = (bottom := unscaled(scale, [first])[0]) - _MARGIN * (abs(bottom) or 1)
        if math.isfinite(last):
            high = unscaled(scale, [last])[0] * (1 + _MARGIN)
        return cls(scale, float(low), float(high), bool((scaled(scale, events) >= last).any()))


def written_vertices(polygon: Polygon, displays: Mapping[str, DisplayAxis]) -> Floats:
    """In the instrument's units; and at an end of a scale, beyond what piles up there."""
    columns = []
    for axis, places in zip(polygon.axes, np.transpose(polygon.vertices), strict=True):
        display = displays[axis.column]
        first, last = limits(display.scale)
        ends, values = [places <= first, places >= last], unscaled(display.scale, places)
        columns.append(np.select(ends, [display.low, display.high], values))
    return np.transpose(columns)


def own_displays(rule: Rule) -> dict[str, DisplayAxis]:
    """Each column on the scale that it was fitted on, or that its parent's polygon is drawn on."""
    gates = rule.transforms.parent_gates.gates
    drawn = {a.column: a.scale for g in gates for a in g.shape.axes if a.scale}
    learnt = {name: rule.transforms.scales.get(name) for name in rule.learnt_columns}
    return {name: DisplayAxis.of(rule, name, (drawn | learnt).get(name)) for name in rule.columns}


def usual_arcsinh(top: float) -> Arcsinh:
    """A scale that shows a channel of this range much as cytometry software does."""
    return Arcsinh(top / 2000)


def on_displays(shape: Shape, displays: Mapping[str, DisplayAxis]) -> Shape:
    """The shape as a rectangle, a Boolean, or a polygon whose edges are straight on `displays`."""
    if any(axis.denominator is not None for axis in shape.axes):
        raise InputError("A gate of the parent is drawn on a ratio, which this format cannot say.")
    if isinstance(shape, Ellipsoid):
        if len(shape.axes) != 2:
            raise InputError(f"A gate is drawn on two columns, and one has {len(shape.axes)}.")
        shape = shape.as_polygon(_ELLIPSE_VERTICES)
    return redrawn(shape, displays) if isinstance(shape, Polygon) else shape


def redrawn(polygon: Polygon, displays: Mapping[str, DisplayAxis]) -> Polygon:
    """An edge that is straight on one scale is bent on another, and takes further vertices."""
    old, new = (
        [axis.scale for axis in polygon.axes],
        [displays[axis.column] for axis in polygon.axes],
    )
    if old == [display.scale for display in new]:
        return polygon
    low, high = np.transpose(
        [scaled(display.scale, [display.low, display.high]) for display in new]
    )
    first, last = np.transpose([limits(scale) for scale in old])

    def moved(points: Floats) -> Floats:
        columns = zip(old, new, points.T, strict=True)
        return np.transpose(
            [scaled(display.scale, unscaled(scale, x)) for scale, display, x in columns]
        )

    def stops(start: Floats, end: Floats, halvings: int = 0) -> list[Floats]:
        path = moved(np.linspace(start, end, 5))
        offsets = (path - path[0]) / (high - low)
        x, y = offsets[-1]
        is_straight = np.abs(offsets @ [y, -x]).max() <= _TOLERANCE * math.hypot(x, y)
        if is_straight or halvings == _MOST_HALVINGS:
            return [path[0]]
        middle = (start + end) / 2
        return stops(start, middle, halvings + 1) + stops(middle, end, halvings + 1)

    # An edge along an end of the old scale holds all that lies beyond, so it moves out, too.
    edges = list(pairwise(np.array([*polygon.vertices, polygon.vertices[0]])))
    along = [(np.maximum(a, b) <= first) | (np.minimum(a, b) >= last) for a, b in edges]
    ring = []
    for (start, end), before, after in zip(edges, [along[-1], *along[:-1]], along, strict=True):
        here = moved(start[None])[0]
        beyond = np.where(start <= first, np.minimum(here, low), np.maximum(here, high))
        outer = np.where(before | after, beyond, here)
        ring += [outer if before.any() else here, *([outer] if after.any() else stops(start, end))]
    distinct = tuple(a for a, b in pairwise(as_rows([*ring, ring[0]])) if a != b)
    axes = tuple(replace(axis, scale=displays[axis.column].scale) for axis in polygon.axes)
    return Polygon(axes, distinct if len(distinct) > 2 else as_rows(ring[:1] * 3))


def _widened(ends: Sequence[float] | Floats) -> Floats:
    return np.add(ends, np.array([-_MARGIN, _MARGIN]) * (ends[1] - ends[0] or 1))
