"""The gates of a Gating-ML 2.0 document (Spidlen and others, 2015)."""

import math
from bisect import bisect_right
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Floats
from kgon.errors import InputError
from kgon.io.workspaces import cytobank
from kgon.io.workspaces.flowjo_axes import arcsinh_scale, logicle_scale
from kgon.io.workspaces.xml import (
    Element,
    as_number,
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
from kgon.model.scales import Logarithm, Scale

FILE_MATRIX = "FCS"
_LOG_FLOOR = 1e-100  # stands for the values of 0 or less, which have no logarithm
_FARTHEST = 20  # axis lengths, beyond which no value lies on a scale

Columns = Callable[[str, Spillover | str | None], str]
"""From a detector and its matrix, which may be `FILE_MATRIX`, to the name of a column."""


class _Dimension(NamedTuple):
    """The document's 0 and 1 are at `zero` and `one` on the scale of `axis`."""

    axis: Axis
    zero: float = 0.0
    one: float = 1.0

    def scaled(self, numbers: ArrayLike) -> Floats:
        return self.zero + np.asarray(numbers, dtype=np.float64) * (self.one - self.zero)

    def unscaled(self, numbers: ArrayLike) -> Floats:
        if self.axis.scale is None:
            return self.scaled(numbers)
        values = self.axis.scale.inverse(self.scaled(np.clip(numbers, -_FARTHEST, _FARTHEST)))
        return np.where(np.isinf(numbers), numbers, values)


def named_matrices(root: Element) -> list[Spillover]:
    """The matrices of the document that its gates use, as far as they can be read."""
    found, used = [], {attribute(each, "compensation-ref", "") for each in children(root, "*", "*")}
    for element in children(root, "spectrumMatrix"):
        try:
            if attribute(element, "id") in used:
                found.append(_matrix(element)[0])
        except InputError:
            continue  # the gates that use it say why
    return found


def gatingml_gates(root: Element, columns: Columns, file: Collection[str]) -> list[ManualGate]:
    """A gate for each of the document's, and for each quadrant. One that is not read says why.

    `file` has the names of the FCS file, to which gates may be tailored.
    """
    owners = [each for each in children(root, "*") if tag(each).endswith("Gate")]
    found = [
        (named, own, element)
        for usual, own in cytobank.tailored(owners, file)
        for named, element in zip(_parts(usual), _parts(own), strict=False)
    ]
    reader = _Reader(root, columns, [attribute(named, "id", "") for named, _, _ in found])
    gates = []
    for named, owner, element in found:
        name, parent = _name(named), None
        try:
            if cytobank.fact(owner, "tailored_per_population") == "true":
                raise InputError("it is tailored to each population, which is not read")
            if above := attribute(owner, "parent_id", ""):
                parent = reader.place(above)
            with np.errstate(all="ignore"):
                gates.append(ManualGate(name, parent, reader.shape(owner, element)))
        except (ArithmeticError, InputError) as error:
            gates.append(ManualGate(name, parent, Unreadable(str(error).rstrip("."))))
    is_cytobanks = any(cytobank.fact(owner, "name") for owner in owners)
    return cytobank.as_tree(gates) if is_cytobanks else gates


def _parts(gate: Element) -> list[Element]:
    return list(children(gate, "Quadrant")) or [gate]


class _Reader:
    def __init__(self, root: Element, columns: Columns, ids: list[str]) -> None:
        self.columns, self.places = columns, {name: place for place, name in enumerate(ids)}
        self.elements = {(tag(e), attribute(e, "id", "")): e for e in children(root, "*")}

    def place(self, name: str) -> int:
        if name not in self.places:
            raise InputError(f"it refers to the gate {name!r}, which is not there")
        return self.places[name]

    def shape(self, owner: Element, element: Element) -> Shape:
        found = list(children(owner, "dimension"))
        dimensions = [self._dimension(each) for each in found]
        axes = tuple(each.axis for each in dimensions)
        match tag(owner):
            case "RectangleGate":
                return _rectangle(dimensions, list(map(ends, found)))
            case "QuadrantGate":
                return self._quadrant(owner, element)
            case "PolygonGate":
                return Polygon(axes, _scaled(dimensions, values(owner, "vertex")))
            case "EllipsoidGate":
                mean = _scaled(dimensions, values(owner, "mean")[:1] or [[]])[0]
                plain = Ellipsoid(axes, mean, as_rows(values(owner, "covarianceMatrix", "row")))
                sizes = [each.one - each.zero for each in dimensions]
                covariance = as_rows(np.outer(sizes, sizes) * plain.covariance)
                squared_radius = number(child(owner, "distanceSquare"), "value")
                return Ellipsoid(axes, mean, covariance, squared_radius)
            case "BooleanGate":
                return self._boolean(owner)
        raise InputError(f"it is a {tag(owner)}, a type of gate that is not read")

    def _boolean(self, gate: Element) -> Boolean:
        for operator in (each for word in ("and", "or", "not") for each in children(gate, word)):
            found, is_not = list(children(operator, "gateReference")), tag(operator) == "not"
            operands = tuple(self.place(attribute(each, "ref")) for each in found)
            negated = tuple(is_true(each, "use-as-complement") != is_not for each in found)
            return Boolean(tag(operator) != "or", operands, negated)
        raise InputError("its BooleanGate has no operator")

    def _quadrant(self, gate: Element, quadrant: Element) -> Rectangle:
        dividers = {attribute(each, "id"): each for each in children(gate, "divider")}
        dimensions, bounds = [], []
        for position in children(quadrant, "position"):
            if (divider := dividers.get(attribute(position, "divider_ref"))) is None:
                raise InputError("it refers to a divider that is not there")
            cuts = sorted(as_number(each.text or "") for each in children(divider, "value"))
            step = bisect_right(cuts, number(position, "location"))
            cuts = [-math.inf, *cuts, math.inf]
            dimensions.append(self._dimension(divider))
            bounds.append((cuts[step], cuts[step + 1]))
        return _rectangle(dimensions, bounds)

    def _dimension(self, element: Element) -> _Dimension:
        matrix = attribute(element, "compensation-ref", "uncompensated")
        if (new := next(children(element, "new-dimension"), None)) is None:
            axis = Axis(self._column(child(element, "fcs-dimension"), matrix))
        else:
            ratio = self._transformation(attribute(new, "transformation-ref"))
            names = [self._column(each, matrix) for each in children(ratio, "fcs-dimension")]
            if tag(ratio) != "fratio" or len(names) != 2:
                raise InputError(f"it is drawn on a {tag(ratio)}, which is not read")
            axis = Axis(names[0], None, names[1], tuple(number(ratio, key) for key in "ABC"))
        if not (name := attribute(element, "transformation-ref", "")):
            return _Dimension(axis)
        scale, zero, one = _scale(self._transformation(name))
        return _Dimension(replace(axis, scale=scale), zero, one)

    def _column(self, element: Element, matrix: str) -> str:
        name = attribute(element, "name")
        if matrix in (FILE_MATRIX, "uncompensated"):
            return self.columns(name, matrix if matrix == FILE_MATRIX else None)
        spillover, dyes = _matrix(self._referred("spectrumMatrix", matrix))
        detector = spillover.detectors[dyes.index(name)] if name in dyes else name
        return self.columns(detector, spillover)

    def _transformation(self, name: str) -> Element:
        element = self._referred("transformation", name)
        if attribute(element, "boundMin", "") or attribute(element, "boundMax", ""):
            raise InputError(f"its transformation {name!r} has bounds, which are not read")
        return next((e for e in children(element, "*") if tag(e) != "custom_info"), element)

    def _referred(self, kind: str, name: str) -> Element:
        if (kind, name) not in self.elements:
            raise InputError(f"it refers to the {kind} {name!r}, which is not there")
        return self.elements[kind, name]


def _name(gate: Element) -> str:
    """The name in a note, such as kgon and Cytobank leave, or else the id."""
    notes = [
        *children(gate, "custom_info", "population"),
        *children(gate, "custom_info", "*", "name"),
    ]
    return next((note.text for note in notes if note.text), attribute(gate, "id", ""))


def _matrix(element: Element) -> tuple[Spillover, list[str]]:
    """The matrix, and the names of its dyes."""
    dyes, detectors = (
        [attribute(each, "name") for each in children(element, part, "fcs-dimension")]
        for part in ("fluorochromes", "detectors")
    )
    rows = values(element, "spectrum")
    if is_true(element, "matrix-inverted-already"):
        try:
            rows = np.linalg.pinv(rows).tolist()
        except ValueError:
            raise InputError("its matrix is damaged") from None
    if len(rows) != len(dyes):
        raise InputError("its matrix needs a spectrum for each fluorochrome")
    return Spillover(tuple(detectors), as_rows(rows)), dyes


def _scale(element: Element) -> tuple[Scale | None, float, float]:
    """The scale, and the places on it of the document's 0 and 1."""
    match tag(element):
        case "flin":
            return None, -number(element, "A"), number(element, "T")
        case "flog":
            one = float(np.log10(number(element, "T") / _LOG_FLOOR))
            return Logarithm(_LOG_FLOOR), one - number(element, "M"), one
        case "fasinh":
            return arcsinh_scale(element)
        case "logicle" | "hyperlog":
            return logicle_scale(element), 0, 1
    raise InputError(f"an axis has a {tag(element)} scale that is not read")


def _rectangle(dimensions: list[_Dimension], bounds: list[tuple[float, float]]) -> Rectangle:
    """A rectangle is one on any scale, so it is kept in the instrument's units."""
    unscaled = [each.unscaled(pair) for each, pair in zip(dimensions, bounds, strict=True)]
    axes = tuple(replace(each.axis, scale=None) for each in dimensions)
    return Rectangle(axes, *as_rows(np.reshape(unscaled, (-1, 2)).T))


def _scaled(
    dimensions: list[_Dimension], points: list[list[float]]
) -> tuple[tuple[float, ...], ...]:
    if any(len(point) != len(dimensions) for point in points):
        raise InputError("a point of it needs one coordinate for each dimension")
    return as_rows([[d.scaled(x) for d, x in zip(dimensions, p, strict=True)] for p in points])
