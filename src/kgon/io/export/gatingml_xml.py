"""The elements of a Gating-ML 2.0 document: gates, and the scales and matrices they refer to."""

import math
import re
import sys
from collections.abc import Sequence
from itertools import count
from types import NoneType
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from kgon.errors import InputError
from kgon.io.workspaces.xml import NAMESPACES, NOT_XML
from kgon.model.channels import Spillover
from kgon.model.manual_gates import Axis, Ellipsoid, Polygon, Rectangle, Shape
from kgon.model.scales import Arcsinh, Hyperlog, Logicle, Scale
from kgon.model.transforms import Transforms

STANDARD_SCALES = (NoneType, Arcsinh, Logicle, Hyperlog)
_NOT_ID = re.compile("[^A-Za-z0-9_.À-ÖØ-öø-ÿΑ-ΡΣ-Ωα-ω-]")

Reference = tuple[str, bool]
"""A gate's id, and whether its inside is meant."""


class Elements:
    def __init__(self, transforms: Transforms) -> None:
        spaces = {f"xmlns:{prefix}": name for prefix, name in NAMESPACES.items()}
        self.transforms, self.root = transforms, Element("gating:Gating-ML", spaces)
        self.ids = {"root"}  # readers keep this name for all events
        self.defined: dict[object, str] = {}
        """The id of each scale, ratio and matrix so far."""

    def text(self) -> str:
        indent(self.root)
        return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(self.root, encoding="unicode")

    def new_id(self, name: str) -> str:
        """An XML id that no other element has, as like `name` as the rules for ids allow."""
        stem = _NOT_ID.sub("_", name.replace("+", "pos"))
        stem = stem if stem[:1].isalpha() else f"gate_{stem}"
        choices = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        self.ids.add(fresh := next(choice for choice in choices if choice not in self.ids))
        return fresh

    def annotate(self, tag: str, text: str) -> None:
        """Put a note on the latest gate."""
        gate = self.root[-1]
        if gate[0].tag != "data-type:custom_info":
            gate.insert(0, Element("data-type:custom_info"))
        SubElement(gate[0], tag).text = text

    def add_boolean(
        self, name: str, parent: str | None, word: str, references: Sequence[Reference]
    ) -> None:
        if len(references) == 1:
            only, inside = references[0]
            word, references = ("and", [(only, True)] * 2) if inside else ("not", [(only, True)])
        operator = SubElement(self._element("BooleanGate", name, parent), f"gating:{word}")
        for other, inside in references:
            complement = {} if inside else {"gating:use-as-complement": "true"}
            SubElement(operator, "gating:gateReference", {"gating:ref": other} | complement)

    def add_shape(self, name: str, parent: str | None, shape: Shape) -> None:
        element = self._element(f"{type(shape).__name__}Gate", name, parent, shape.axes)
        if isinstance(shape, Rectangle):
            for dimension, least, most in zip(element, shape.low, shape.high, strict=True):
                if least > -np.inf or most == np.inf:  # a dimension needs one end at least
                    dimension.set("gating:min", _number(max(least, -sys.float_info.max)))
                if most < np.inf:
                    dimension.set("gating:max", _number(most))
        elif isinstance(shape, Polygon):
            for vertex in shape.vertices:
                _add_values(SubElement(element, "gating:vertex"), "coordinate", vertex)
        elif isinstance(shape, Ellipsoid):
            _add_values(SubElement(element, "gating:mean"), "coordinate", shape.mean)
            covariance = SubElement(element, "gating:covarianceMatrix")
            for row in shape.covariance:
                _add_values(SubElement(covariance, "gating:row"), "entry", row)
            _add_values(element, "distanceSquare", [shape.squared_radius])

    def _element(
        self, kind: str, name: str, parent: str | None, axes: Sequence[Axis] = ()
    ) -> Element:
        place = {"gating:id": name} | ({"gating:parent_id": parent} if parent else {})
        element = Element(f"gating:{kind}", place)
        for axis in axes:
            matrix, detector = self._source(axis.column)
            dimension = SubElement(element, "gating:dimension", {"gating:compensation-ref": matrix})
            if axis.scale:
                dimension.set("gating:transformation-ref", self._scale(axis.scale))
            if axis.denominator is None:
                SubElement(dimension, "data-type:fcs-dimension", {"data-type:name": detector})
            else:
                ratio = {"data-type:transformation-ref": self._ratio(axis)}
                SubElement(dimension, "data-type:new-dimension", ratio)
        self.root.append(element)
        return element

    def _source(self, column: str) -> tuple[str, str]:
        """The reference to the column's matrix, and the column's name under that matrix."""
        transforms, detector = self.transforms, self._detector(column)
        is_own = transforms.parent is not None and column in transforms.parent.matrices
        if is_own or transforms.keeps_matrix:
            matrix = transforms.matrix(column)
            if matrix is None:
                return "uncompensated", detector
            return self._matrix(matrix), f"Comp-{detector}"
        # A table's columns say nothing of a matrix, and `predict` applies an FCS file's own.
        has_matrix = transforms.spillover is not None or not transforms.channels
        return "FCS" if transforms.compensate and has_matrix else "uncompensated", detector

    def _detector(self, column: str) -> str:
        channel = self.transforms.channel(column)
        name = column if channel is None else channel.detector
        if not name or NOT_XML.search(name) or (channel is not None and channel.repeated):
            raise InputError(f"Gating-ML needs a detector name of its own for {column!r}.")
        return name

    def _scale(self, scale: Scale) -> str:
        if isinstance(scale, Logicle):
            numbers = scale.top, scale.width, scale.decades, scale.negative_decades
            return self._transformation(scale, scale.kind, dict(zip("TWMA", numbers, strict=True)))
        assert isinstance(scale, Arcsinh)
        # The standard's asinh(x sinh(M ln 10) / T) / (M ln 10) is then asinh(x / cofactor).
        values = {"T": scale.cofactor * math.sinh(1), "M": 1 / math.log(10), "A": 0}
        return self._transformation(scale, "fasinh", values)

    def _ratio(self, axis: Axis) -> str:
        values = dict(zip("ABC", axis.ratio, strict=True))
        names = [self._source(column)[1] for column in axis.columns]
        return self._transformation((axis.ratio, *names), "fratio", values, names)

    def _transformation(
        self, key: object, kind: str, values: dict[str, float], names: Sequence[str] = ()
    ) -> str:
        if key not in self.defined:
            name = self.defined[key] = self.new_id(f"{kind}_scale")
            element = SubElement(self.root, "transforms:transformation", {"transforms:id": name})
            fields = {f"transforms:{letter}": _number(value) for letter, value in values.items()}
            _add_names(SubElement(element, f"transforms:{kind}", fields), names)
        return self.defined[key]

    def _matrix(self, matrix: Spillover) -> str:
        if matrix not in self.defined:
            name = self.defined[matrix] = self.new_id("spillover")
            element = SubElement(self.root, "transforms:spectrumMatrix", {"transforms:id": name})
            dyes = [f"Comp-{detector}" for detector in matrix.outputs]
            _add_names(SubElement(element, "transforms:fluorochromes"), dyes)
            _add_names(SubElement(element, "transforms:detectors"), matrix.detectors)
            for row in matrix.matrix:
                spectrum = SubElement(element, "transforms:spectrum")
                for value in row:
                    cell = {"transforms:value": _number(value)}
                    SubElement(spectrum, "transforms:coefficient", cell)
        return self.defined[matrix]


def _add_names(parent: Element, names: Sequence[str]) -> None:
    for name in names:
        SubElement(parent, "data-type:fcs-dimension", {"data-type:name": name})


def _add_values(parent: Element, tag: str, values: Sequence[float] | np.ndarray) -> None:
    for value in values:
        SubElement(parent, f"gating:{tag}", {"data-type:value": _number(value)})


def _number(value: float) -> str:
    return repr(float(value))
