"""How a FlowJo workspace displays each parameter of a sample, which is part of each gate.

FlowJo tests a polygon by rounding the events and the vertices to a grid on those axes. The rule is
not documented. It is the one that the GateLab project measured against FlowJo's exported
populations, for linear, log and biexponential axes.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.errors import InputError
from kgon.io.fcs.segments import keyword_number
from kgon.io.workspaces.xml import Element, number, tag
from kgon.model.manual_gates import Polygon, as_rows
from kgon.model.scales import Arcsinh, Biexponential, Hyperlog, Logarithm, Logicle, Scale

_FINEST = 4096


@dataclass(frozen=True)
class FlowJoAxis:
    """An axis, from `low` to `high` on `scale`. FlowJo's numbers are `unit` times kgon's."""

    scale: Scale | None = None
    low: float = -math.inf
    high: float = math.inf
    unit: float = 1.0
    problem: str = ""
    """Why the scale is not known, if it is not."""


def read_display(element: Element, keywords: Mapping[str, str], n: int | None) -> FlowJoAxis:
    """The axis that a transform describes, for the sample's `n`th parameter if it is one."""
    unit = 1.0
    try:
        unit = _unit(element, keywords, n)
        return FlowJoAxis(*_scale(element, unit), unit)
    except (ArithmeticError, InputError):
        return FlowJoAxis(unit=unit, problem=f"an axis has a {tag(element)} scale that is not read")


def arcsinh_scale(element: Element, unit: float = 1.0) -> tuple[Arcsinh, float, float]:
    """Gating-ML's fasinh as an arcsinh, and the places of its 0 and its 1."""
    high, low = number(element, "M") * math.log(10), -number(element, "A") * math.log(10)
    return Arcsinh(number(element, "T") / math.sinh(high) / unit), low, high


def logicle_scale(element: Element, unit: float = 1.0) -> Logicle:
    top, *rest = (number(element, key) for key in "TWMA")
    return (Logicle if tag(element) == "logicle" else Hyperlog)(top / unit, *rest)


def _scale(element: Element, unit: float) -> tuple[Scale | None, float, float]:
    match tag(element):
        case "linear":
            return None, number(element, "minRange") / unit, number(element, "maxRange") / unit
        case "log":
            return Logarithm(number(element, "offset") / unit), 0, number(element, "decades")
        case "biex":
            top, *rest = (number(element, key) for key in ("maxRange", "width", "pos", "neg"))
            return Biexponential(top / unit, *rest), 0, 1
        case "fasinh":
            return arcsinh_scale(element, unit)
        case "logicle" | "hyperlog":
            return logicle_scale(element, unit), 0, 1
    raise InputError("its scale is not known")


def _unit(element: Element, keywords: Mapping[str, str], n: int | None) -> float:
    """FlowJo has its own factor for time, and leaves gain in unless the axis shows otherwise."""

    def positive(key: str) -> float:
        value = keyword_number(keywords.get(key, ""))
        return value if value > 0 else 1.0

    if keywords.get(f"p{n}n", "").strip().lower() == "time":
        factor = number(element, "gain", 1.0)
        return factor / positive("timestep") if 0 < factor < math.inf and factor != 1 else 1.0
    gain = positive(f"p{n}g")
    top = number(element, "maxRange", 0.0)
    return 1.0 if math.isclose(top * gain, positive(f"p{n}r"), rel_tol=0.01) else gain


class GridPolygon(Polygon, frozen=True):
    """Holds the events whose grid point is in the rounded polygon, or on its edge."""

    displays: tuple[FlowJoAxis, ...]
    steps: int

    def contains(self, points: Floats) -> Mask:
        # Events beyond an axis move onto its last step, and vertices stay where they are.
        last = np.where(self._is_table, self.steps, self.steps - 1)
        cells = tuple(np.clip(self._rounded(points), 0, last).astype(np.intp).T)
        table = np.zeros((self.steps + 1,) * 2, dtype=np.bool_)
        table[cells] = True
        occupied, ring = np.argwhere(table).astype(np.float64), self._rounded(self.vertices)
        held = Polygon(self.axes, as_rows(ring)).contains(occupied)
        for start, end in pairwise([*ring, ring[0]]):
            (x, y), (u, v) = (start - occupied).T, (end - occupied).T
            held |= (x * v == y * u) & (x * u + y * v <= 0)
        table[table.nonzero()] = held
        return table[cells]

    @property
    def _is_table(self) -> list[bool]:
        """The biexponential is looked up in a table, and so rounds down."""
        return [isinstance(each.scale, Biexponential) for each in self.displays]

    def _rounded(self, places: Floats | Sequence[Sequence[float]]) -> Floats:
        low, high = np.transpose([(each.low, each.high) for each in self.displays])
        steps = (np.asarray(places) - low) * self.steps / (high - low)
        return np.floor(steps + np.where(self._is_table, 0, 0.5))


def on_grid(polygon: Polygon, displays: Sequence[FlowJoAxis], resolution: str) -> Polygon:
    """The polygon as FlowJo tests it; or as it is, where FlowJo's rule is not known."""
    steps = int(resolution) if resolution.isdecimal() and len(resolution) < 9 else 0
    is_known = all(
        isinstance(each.scale, Biexponential | Logarithm | None)
        and 0 < each.high - each.low < math.inf
        for each in displays
    )
    if is_known and 0 < steps <= _FINEST:
        return GridPolygon(polygon.axes, polygon.vertices, tuple(displays), steps)
    return polygon
