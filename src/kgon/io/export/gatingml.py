"""A model as Gating-ML 2.0 (Spidlen and others, 2015), the gate format of cytometry software.

A chain becomes gates that are each other's parents. The gate named after a population holds exactly
its members. Where earlier populations could take some of them, a Boolean gate under it holds the
events to which `predict` gives that label.
"""

import sys
from collections.abc import Sequence

import numpy as np
from lxml import etree

from kgon.errors import InputError
from kgon.io.export.as_manual_gates import closed_shapes, in_instrument_units
from kgon.io.export.corners import (
    OFF_SCALE,
    drawable,
    half_open_outline,
    just_above,
    simplest,
    window,
)
from kgon.io.export.display_axes import DisplayAxis, on_displays, usual_arcsinh
from kgon.io.export.gatingml_xml import STANDARD_SCALES, Elements, Reference
from kgon.io.workspaces.xml import document_text
from kgon.model.gates import Gate, Population
from kgon.model.manual_gates import Axis, Boolean, Ellipsoid, Polygon, Rectangle, Shape, as_rows
from kgon.model.rule import Rule
from kgon.regions import Ball, Box, Polytope, Region
from kgon.regions.union import parts_of


@drawable
def to_gatingml(model: Rule) -> str:
    """The XML document."""
    document = _Document(model)
    ids = [document.new_id(str(population.name)) for population in model.populations]
    for index, population in enumerate(model.populations):
        document.add_population(population, ids[index], earlier=ids[:index])
    etree.indent(document.root)
    return document_text(document.root)


class _Document(Elements):
    def __init__(self, model: Rule) -> None:
        super().__init__(model.transforms)
        self.model = model
        self.measured: str | None = None
        self.top = self._add_parent()

    def _add_parent(self) -> str | None:
        """Add the gates of the model's parent, and give the id of the last."""
        ids: list[str] = []
        for gate in self.transforms.parent_gates.gates:
            ids.append(self.new_id(gate.name))
            above, shape = None if gate.parent is None else ids[gate.parent], gate.shape
            if isinstance(shape, Boolean):
                pairs = zip(shape.operands, shape.negated, strict=True)
                references = [(ids[place], not negated) for place, negated in pairs]
                self.add_boolean(ids[-1], above, "and" if shape.needs_all else "or", references)
                continue
            if not all(type(axis.scale) in STANDARD_SCALES for axis in shape.axes):
                shape = on_displays(shape, self._displays([axis.column for axis in shape.axes]))
            self._add_parts([shape], gate.inside, ids[-1], above)
        return ids[-1] if ids else None

    def add_population(self, population: Population, name: str, earlier: Sequence[str]) -> None:
        """Add the chain, whose last gate is `name`, and the gate of the rows with its label."""
        label = str(population.name)
        unchecked = set(self.model.learnt_columns) - self._checked(population)
        is_whole = population.gates and unchecked <= set(self.model.idle)
        measured = None if is_whole else self._measured()
        parent = self.top
        for number, gate in enumerate(population.gates, start=1):
            is_last = number == len(population.gates) and is_whole
            step = name if is_last else self.new_id(f"{name}_gate{number}")
            self._add_gate(gate, step, parent)
            parent = step
        if measured:
            self.add_boolean(name, parent, "and", [(measured, True)])
        self.annotate("population", label)
        if earlier:
            others = [(other, False) for other in earlier]
            self.add_boolean(self.new_id(f"{name}_prediction"), name, "and", others)
        self.annotate("label", label)

    def _checked(self, population: Population) -> set[str]:
        """Columns whose missing values the chain sheds of itself. No instrument writes infinity."""
        checked = set()
        for gate in population.gates:
            parts = parts_of(gate.region)
            if gate.inside and len(parts) == 1:
                shape, columns = simplest(parts[0], gate.columns)
                closed = np.isfinite(shape.high - shape.low) if isinstance(shape, Box) else None
                for index, name in enumerate(columns):
                    if closed is None or closed[index] or name in self.model.transforms.channels:
                        checked.add(name)
        return checked

    def _measured(self) -> str:
        """The gate of events that have a finite value in every column that the model needs."""
        if not self.model.columns:
            raise InputError("Gating-ML needs at least one gate, and this model has none.")
        if self.measured is None:
            self.measured, columns = self.new_id("measured"), self.model.needed_columns
            most = np.full(len(columns), sys.float_info.max)
            everything = Rectangle(tuple(map(Axis, columns)), *as_rows([-most, most]))
            self.add_shape(self.measured, None, everything)
        return self.measured

    def _add_gate(self, gate: Gate, name: str, parent: str | None) -> None:
        shapes = [each for part in parts_of(gate.region) for each in self._shapes(part, gate)]
        nothing = Rectangle((Axis(gate.columns[0]),), (0,), (0,))
        self._add_parts(shapes or [nothing], gate.inside, name, parent)

    def _add_parts(self, shapes: list[Shape], inside: bool, name: str, parent: str | None) -> None:
        if len(shapes) == 1 and inside:
            self.add_shape(name, parent, shapes[0])
            return
        references: list[Reference] = []
        for number, shape in enumerate(shapes, start=1):
            references.append((self.new_id(f"{name}_part{number}"), inside))
            self.add_shape(references[-1][0], None, shape)
        self.add_boolean(name, parent, "or" if inside else "and", references)

    def _shapes(self, part: Region, gate: Gate) -> list[Shape]:
        """One convex part of the gate; none if it is empty."""
        shape, columns = simplest(part, gate.columns)
        axes = tuple(Axis(name, self.transforms.scales.get(name)) for name in columns)
        if not all(type(axis.scale) in STANDARD_SCALES for axis in axes):
            if isinstance(shape, Box):
                return [in_instrument_units(shape, axes)]
            return closed_shapes(self.model, part, gate.columns, self._displays(columns))
        if isinstance(shape, Box):  # a rectangle gate holds its minima but not its maxima
            return [Rectangle(axes, *as_rows([shape.low, just_above(shape.high)]))]
        if isinstance(shape, Ball):
            unit = as_rows(np.eye(shape.dimension))
            return [Ellipsoid(axes, tuple(shape.center), unit, shape.radius * shape.radius)]
        if not isinstance(shape, Polytope):
            return []
        if len(columns) > 2:
            raise InputError(
                f"Gating-ML has no gate with slanted faces in {len(columns)} columns: export SQL."
            )
        corners = half_open_outline(shape, *window(self.model, columns))
        return [Polygon(axes, as_rows(corners))] if len(corners) > 2 else []

    def _displays(self, columns: Sequence[str]) -> dict[str, DisplayAxis]:
        """The arcsinh on which a gate is drawn anew, if the standard lacks one of its scales."""
        displays = {}
        for name in columns:
            top = channel.top if (channel := self.transforms.channel(name)) else 262144
            own = DisplayAxis.of(self.model, name, self.transforms.scales.get(name))
            # Events that pile up at the top of a scale may be far beyond it.
            high = 100 * own.high if own.is_full else max(own.high, top * (1 + OFF_SCALE))
            displays[name] = DisplayAxis(usual_arcsinh(top), min(own.low, -OFF_SCALE * top), high)
        return displays
