"""The samples of a FlowJo 10 workspace, each with its own matrix, axes and tree of gates."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

import numpy as np

from kgon.errors import InputError
from kgon.io.fcs.names import name_key
from kgon.io.workspaces.flowjo_axes import FlowJoAxis, on_grid, read_display
from kgon.io.workspaces.xml import (
    Element,
    attribute,
    child,
    children,
    ends,
    is_true,
    number,
    tag,
    values,
)
from kgon.model.channels import Spillover
from kgon.model.manual_gates import (
    Axis,
    Boolean,
    Ellipsoid,
    ManualGate,
    Polygon,
    Rectangle,
    Shape,
    Unreadable,
    as_rows,
)
from kgon.model.scales import scaled, unscaled
from kgon.text import fold

_BOOLEANS = ("AndNode", "OrNode", "NotNode")
_ELLIPSE_VERTICES = 128
_DISPLAY_STEPS = 256  # ellipses alone are saved in these units

Columns = Callable[[str, bool], str]
"""From a detector, and whether the sample's matrix is applied to it, to the name of a column."""


@dataclass(frozen=True, eq=False)
class FlowJoSample:
    element: Element

    @cached_property
    def node(self) -> Element:
        return child(self.element, "SampleNode")

    @property
    def name(self) -> str:
        return self.node.get("name", "")

    @cached_property
    def keywords(self) -> dict[str, str]:
        """FlowJo's copy of the file's TEXT, with keys as in `FcsSample.keywords`."""
        found = list(children(self.element, "Keywords", "Keyword"))
        found.sort(key=lambda each: each.get("name", "").startswith("$"))
        return {k.get("name", "").lower().replace("$", ""): k.get("value", "") for k in found}

    @cached_property
    def file_names(self) -> set[str]:
        """Every name that the sample goes by, in lower case."""
        uris = [unquote(each.get("uri", "")) for each in children(self.element, "DataSet")]
        names = [self.name, self.keywords.get("fil", ""), *uris]
        return {fold(re.split(r"[/\\:]", name)[-1]) for name in names} - {""}

    @cached_property
    def matrix_element(self) -> Element | None:
        return next(children(self.element, "spilloverMatrix"), None)

    @property
    def is_acquisition_defined(self) -> bool:
        """Whether the matrix is the instrument's, and not one that the user made or edited."""
        matrix = self.matrix_element
        return matrix is None or matrix.get("name") == "Acquisition-defined"

    @cached_property
    def spillover(self) -> Spillover | None:
        if (matrix := self.matrix_element) is None:
            return None
        if is_true(matrix, "spectral") and matrix.get("weightOptAlgorithmType", "OLS") != "OLS":
            raise InputError("its spectral matrix is weighted, and only OLS unmixing is read")
        rows = {
            attribute(row, "parameter"): {
                attribute(cell, "parameter"): number(cell, "value")
                for cell in children(row, "coefficient")
            }
            for row in children(matrix, "spillover")
        }
        names = tuple(dict.fromkeys([*rows, *(name for row in rows.values() for name in row)]))
        numbers = [[row.get(name, math.nan) for name in names] for row in rows.values()]
        return Spillover(names, as_rows(numbers)) if rows else None

    @cached_property
    def compensated_names(self) -> dict[str, str]:
        """For each detector of the matrix, what FlowJo calls it once it is compensated."""
        if (matrix := self.matrix_element) is None:
            return {}
        axes = children(self.element, "Transformations", "*", "parameter")
        shown, names = {attribute(each, "name") for each in axes}, {}
        for row in children(matrix, "spillover"):
            raw, typed = attribute(row, "parameter"), row.get("userProvidedCompInfix", "")
            usual = f"{matrix.get('prefix', 'Comp-')}{raw}{matrix.get('suffix', '')}"
            names[raw] = typed if typed in shown - {raw} and usual not in shown else usual
        return names

    @cached_property
    def parameter_numbers(self) -> dict[str, int]:
        """The n of $PnN, by the `name_key` of each detector."""
        keys = ((re.fullmatch(r"p(\d{1,6})n", key), name) for key, name in self.keywords.items())
        return {name_key(name): int(match[1]) for match, name in keys if match}

    @cached_property
    def displays(self) -> dict[str, FlowJoAxis]:
        """The axis of each parameter, by FlowJo's name for it."""
        displays = {}
        for element in children(self.element, "Transformations", "*"):
            for name in (attribute(each, "name") for each in children(element, "parameter")):
                n = self.parameter_numbers.get(name_key(self._detector(name)))
                displays[name] = read_display(element, self.keywords, n)
        return displays

    def display(self, name: str) -> FlowJoAxis:
        return self.displays.get(name) or self.displays.get(self._detector(name), FlowJoAxis())

    def populations(self) -> list[tuple[Element, int | None]]:
        """The element of each population, parents first, and the place of its parent."""
        found: list[tuple[Element, int | None]] = []
        waiting: list[tuple[Element, int | None]] = []
        waiting += [(each, None) for each in below(self.node)][::-1]
        while waiting:
            found.append(waiting.pop())
            waiting += [(each, len(found) - 1) for each in below(found[-1][0])][::-1]
        return found

    def gates(self, columns: Columns, as_counted: bool = False) -> list[ManualGate]:
        """A gate for each of `populations`. One that cannot be read says why.

        `as_counted` puts the polygons that FlowJo has counted on its grid.
        """
        populations, paths = self.populations(), list[str]()
        for element, parent in populations:
            paths.append(("" if parent is None else f"{paths[parent]}/") + element.get("name", ""))
        gates = []
        for element, parent in populations:
            name, above = element.get("name", ""), "" if parent is None else paths[parent]
            try:
                if boolean := _boolean(element, paths, above):
                    gates.append(ManualGate(name, parent, boolean))
                    continue
                gate = child(element, "Gate", "*")
                is_rounded = as_counted and recorded_count(element) is not None
                with np.errstate(all="ignore"):
                    shape = self._shape(gate, columns, is_rounded)
                inside = (gate.get("eventsInside") != "0") != (tag(element) == "NotNode")
                gates.append(ManualGate(name, parent, shape, inside))
            except InputError as error:
                gates.append(ManualGate(name, parent, Unreadable(str(error).rstrip("."))))
        return gates

    def _detector(self, name: str) -> str:
        return next((raw for raw, full in self.compensated_names.items() if full == name), name)

    def _shape(self, gate: Element, columns: Columns, is_rounded: bool) -> Shape:
        if tag(gate) not in ("RectangleGate", "PolygonGate", "EllipsoidGate"):
            raise InputError(f"it is a {tag(gate)}, a type of gate that is not read")
        dimensions = list(children(gate, "dimension"))
        names = [attribute(child(each, "fcs-dimension"), "name") for each in dimensions]
        found = [columns(self._detector(n), n in self.compensated_names.values()) for n in names]
        displays = [self.display(name) for name in names]
        if tag(gate) == "RectangleGate":
            bounds = [_bounds(*pair) for pair in zip(dimensions, displays, strict=True)]
            return Rectangle(tuple(map(Axis, found)), *as_rows(np.reshape(bounds, (-1, 2)).T))
        for problem in filter(None, (display.problem for display in displays)):
            raise InputError(problem)
        axes = tuple(Axis(name, each.scale) for name, each in zip(found, displays, strict=True))
        if tag(gate) == "EllipsoidGate":
            return _ellipse(gate, axes, displays)
        vertices = np.array(Polygon(axes, as_rows(values(gate, "vertex"))).vertices)
        places = [
            scaled(each.scale, x / each.unit) for each, x in zip(displays, vertices.T, strict=True)
        ]
        polygon = Polygon(axes, as_rows(np.transpose(places)))
        return on_grid(polygon, displays, gate.get("gateResolution", "")) if is_rounded else polygon


def flowjo_samples(root: Element) -> list[FlowJoSample]:
    return [FlowJoSample(each) for each in children(root, "SampleList", "Sample")]


def recorded_count(population: Element) -> int | None:
    """The number of events, if FlowJo has counted them."""
    count = population.get("count", "")
    return int(count) if re.fullmatch("[0-9]{1,18}", count) else None


def below(node: Element) -> Iterator[Element]:
    """The populations directly under a sample or a population. Statistics are none."""
    for each in children(node, "Subpopulations", "*"):
        has_gate = next(children(each, "Gate"), None) is not None
        if has_gate or tag(each) in ("Population", *_BOOLEANS) or "Population" in tag(each):
            yield each


def _bounds(dimension: Element, display: FlowJoAxis) -> tuple[float, float]:
    """A side is open where it reaches a pile: at the bottom of an axis, or a linear one's top."""
    low, high = np.divide(ends(dimension), display.unit)
    if not math.isfinite(display.low + display.high):
        return low, high
    bottom, top = unscaled(display.scale, [display.low, display.high])
    is_open_above = display.scale is None and low < top <= high
    return -math.inf if low <= bottom < high else low, math.inf if is_open_above else high


def _boolean(element: Element, paths: list[str], above: str) -> Boolean | None:
    """None for a plain gate; and for a Not whose population is gone, as it keeps a copy of that."""
    if tag(element) not in _BOOLEANS:
        return None
    operands = []
    for name in (each.get("name", "") for each in children(element, "Dependents", "Dependent")):
        found = [path for path in (name.lstrip("/"), f"{above}/{name}") if path in paths]
        if not found and tag(element) == "NotNode" and list(children(element, "Gate")):
            return None
        if not found:
            raise InputError(f"it combines {name!r}, which the sample does not have")
        operands.append(paths.index(found[0]))
    negated = (tag(element) == "NotNode",) * len(operands)
    return Boolean(tag(element) != "OrNode", tuple(operands), negated)


def _ellipse(gate: Element, axes: tuple[Axis, ...], displays: list[FlowJoAxis]) -> Polygon:
    """FlowJo saves the foci and the ends of the axes, on the display, and gates by a polygon."""
    foci, rim = values(gate, "foci", "vertex"), values(gate, "edge", "vertex")
    if {len(axes), len(foci), *map(len, foci + rim)} != {2} or len(rim) != 4:
        raise InputError("its ellipse needs two foci and four points on its edge")
    centre, half = np.mean(foci, axis=0), np.subtract(foci[0], foci[1]) / 2
    along = half / np.hypot(*half) if half.any() else np.array([1.0, 0.0])
    major = np.abs((np.array(rim[::2]) - centre) @ along).max()
    minor_squared = abs(major**2 - half @ half)
    covariance = minor_squared * np.eye(2) + (major**2 - minor_squared) * np.outer(along, along)
    ellipse = Ellipsoid(axes, tuple(centre), as_rows(covariance)).as_polygon(_ELLIPSE_VERTICES)
    low, high = np.transpose([(display.low, display.high) for display in displays])
    return Polygon(axes, as_rows(low + np.divide(ellipse.vertices, _DISPLAY_STEPS) * (high - low)))
