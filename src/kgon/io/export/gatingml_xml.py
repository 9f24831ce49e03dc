"""The elements of a Gating-ML 2.0 document: gates, and the scales and matrices they refer to."""

import math
import re
import sys
from collections.abc import Sequence
from types import NoneType

from lxml import etree
from msgspec.structs import astuple

from kgon.errors import InputError
from kgon.io.workspaces.xml import (
    NAMESPACES,
    Element,
    add,
    add_channels,
    add_rows,
    end_fields,
    qualified,
    tag,
)
from kgon.model.channels import Spillover
from kgon.model.manual_gates import Axis, Ellipsoid, Polygon, Rectangle, Shape
from kgon.model.scales import Arcsinh, Hyperlog, Logicle, Scale
from kgon.model.transforms import Transforms
from kgon.text import fresh_name

STANDARD_SCALES = (NoneType, Arcsinh, Logicle, Hyperlog)
_NOT_ID = re.compile("[^A-Za-z0-9_.À-ÖØ-öø-ÿΑ-ΡΣ-Ωα-ω-]")

Reference = tuple[str, bool]
"""A gate's id, and whether its inside is meant."""


class Elements:
    def __init__(self, transforms: Transforms) -> None:
        self.transforms = transforms
        self.root = etree.Element(qualified("gating:Gating-ML"), nsmap=NAMESPACES)
        self.ids = {"root"}  # readers keep this name for all events
        self.defined: dict[object, str] = {}
        """The id of each scale, ratio and matrix so far."""

    def new_id(self, name: str) -> str:
        """An XML id that no other element has, as like `name` as the rules for ids allow."""
        stem = _NOT_ID.sub("_", name.replace("+", "pos"))
        return fresh_name(stem if stem[:1].isalpha() else f"gate_{stem}", self.ids)

    def annotate(self, name: str, text: str) -> None:
        """Put a note on the latest gate."""
        gate = self.root[-1]
        if tag(gate[0]) != "custom_info":
            gate.insert(0, add(gate, "data-type:custom_info"))
        add(gate[0], name, text=text)

    def add_boolean(
        self, name: str, parent: str | None, word: str, references: Sequence[Reference]
    ) -> None:
        if len(references) == 1:
            only, inside = references[0]
            word, references = ("and", [(only, True)] * 2) if inside else ("not", [(only, True)])
        operator = add(self._add_element("BooleanGate", name, parent), f"gating:{word}")
        for other, inside in references:
            complement = {} if inside else {"gating:use-as-complement": "true"}
            add(operator, "gating:gateReference", {"gating:ref": other} | complement)

    def add_shape(self, name: str, parent: str | None, shape: Shape) -> None:
        element = self._add_element(f"{type(shape).__name__}Gate", name, parent)
        for place, axis in enumerate(shape.axes):
            matrix, detector = self._source(axis.column)
            fields: dict[str, object] = {"gating:compensation-ref": matrix}
            if axis.scale:
                fields["gating:transformation-ref"] = self._scale(axis.scale)
            if isinstance(shape, Rectangle):
                ends = end_fields(shape.low[place], shape.high[place])
                fields |= ends or {"gating:min": -sys.float_info.max}  # it needs one end at least
            dimension = add(element, "gating:dimension", fields)
            if axis.denominator is None:
                add_channels(dimension, [detector])
            else:
                ratio = {"data-type:transformation-ref": self._ratio(axis)}
                add(dimension, "data-type:new-dimension", ratio)
        if isinstance(shape, Polygon):
            add_rows(element, "gating:vertex", "gating:coordinate", shape.vertices)
        elif isinstance(shape, Ellipsoid):
            add_rows(element, "gating:mean", "gating:coordinate", [shape.mean])
            covariance = add(element, "gating:covarianceMatrix")
            add_rows(covariance, "gating:row", "gating:entry", shape.covariance)
            add(element, "gating:distanceSquare", {"data-type:value": float(shape.squared_radius)})
        self.root.append(element)  # after what it refers to

    def _add_element(self, kind: str, name: str, parent: str | None) -> Element:
        place = {"gating:id": name} | ({"gating:parent_id": parent} if parent else {})
        return add(self.root, f"gating:{kind}", place)

    def _source(self, column: str) -> tuple[str, str]:
        """The reference to the column's matrix, and the column's name under that matrix."""
        transforms, channel = self.transforms, self.transforms.channel(column)
        detector = channel.detector if channel else column
        if not detector or (channel and channel.repeated):
            raise InputError(f"Gating-ML needs a detector name of its own for {column!r}.")
        if column in transforms.parent_gates.matrices or transforms.keeps_matrix:
            if (matrix := transforms.matrix(column)) is None:
                return "uncompensated", detector
            return self._matrix(matrix), f"Comp-{detector}"
        # A table's columns say nothing of a matrix, and `predict` applies an FCS file's own.
        has_matrix = transforms.spillover is not None or not transforms.channels
        return "FCS" if transforms.compensate and has_matrix else "uncompensated", detector

    def _scale(self, scale: Scale) -> str:
        if isinstance(scale, Logicle):
            numbers = dict(zip("TWMA", astuple(scale), strict=True))
            return self._transformation(scale, scale.kind, numbers)
        assert isinstance(scale, Arcsinh)
        # The standard's asinh(x sinh(M ln 10) / T) / (M ln 10) is then asinh(x / cofactor).
        numbers = {"T": scale.cofactor * math.sinh(1), "M": 1 / math.log(10), "A": 0}
        return self._transformation(scale, "fasinh", numbers)

    def _ratio(self, axis: Axis) -> str:
        numbers = dict(zip("ABC", axis.ratio, strict=True))
        names = [self._source(column)[1] for column in axis.columns]
        return self._transformation((axis.ratio, *names), "fratio", numbers, names)

    def _transformation(
        self, key: object, kind: str, numbers: dict[str, float], names: Sequence[str] = ()
    ) -> str:
        if key not in self.defined:
            name = self.defined[key] = self.new_id(f"{kind}_scale")
            element = add(self.root, "transforms:transformation", {"transforms:id": name})
            fields = {f"transforms:{letter}": float(value) for letter, value in numbers.items()}
            add_channels(add(element, f"transforms:{kind}", fields), names)
        return self.defined[key]

    def _matrix(self, matrix: Spillover) -> str:
        if matrix not in self.defined:
            name = self.defined[matrix] = self.new_id("spillover")
            element = add(self.root, "transforms:spectrumMatrix", {"transforms:id": name})
            dyes = [f"Comp-{detector}" for detector in matrix.outputs]
            add_channels(add(element, "transforms:fluorochromes"), dyes)
            add_channels(add(element, "transforms:detectors"), matrix.detectors)
            add_rows(element, "transforms:spectrum", "transforms:coefficient", matrix.matrix)
        return self.defined[matrix]
