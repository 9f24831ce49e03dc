"""Gates as people draw them, in FlowJo and Gating-ML: their shapes, and a hierarchy of them.

Unlike a `Region`, a polygon need not be convex, each axis has its own scale, and a shape holds its
lower edges but not its upper ones.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import force_setattr

from kgon.arrays import Floats, Mask
from kgon.errors import InputError
from kgon.model.channels import Channel, Spillover
from kgon.model.gates import complete_rows
from kgon.model.scales import Scale, extra_library, scaled

Rows = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Axis:
    """A column on a scale; or Gating-ML's ratio A (column - B) / (denominator - C) on one."""

    column: str
    scale: Scale | None = None
    denominator: str | None = None
    ratio: tuple[float, ...] = (1.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        if len(self.ratio) != 3 or not np.isfinite(self.ratio).all():
            raise InputError("its ratio needs three numbers")

    @property
    def columns(self) -> list[str]:
        return [self.column] if self.denominator is None else [self.column, self.denominator]

    def values(self, columns: Mapping[str, Floats], rows: Any) -> Floats:
        values = columns[self.column][rows]
        if self.denominator is not None:
            a, b, c = self.ratio
            values = a * (values - b) / (columns[self.denominator][rows] - c)
        return scaled(self.scale, values)


class _Shape(Struct, frozen=True, tag_field="kind", tag=str.lower):
    """The model file has a shape's fields, and its `kind`."""


class Rectangle(_Shape, frozen=True):
    """From `low` up to but not including `high`, either of which may be infinite, on each axis."""

    axes: tuple[Axis, ...]
    low: tuple[Any, ...]
    high: tuple[Any, ...]

    def __post_init__(self) -> None:
        # In the model file, an infinite end is None.
        force_setattr(self, "low", tuple(-math.inf if x is None else float(x) for x in self.low))
        force_setattr(self, "high", tuple(math.inf if x is None else float(x) for x in self.high))
        if not 0 < len(self.axes) == len(self.low) == len(self.high):
            raise InputError("its rectangle needs two ends on each axis")
        if np.isnan([self.low, self.high]).any() or math.inf in self.low or -math.inf in self.high:
            raise InputError("an end of its rectangle is out of range")

    def contains(self, points: Floats) -> Mask:
        return np.logical_and.reduce((points >= self.low) & (points < self.high), axis=1)


class Polygon(_Shape, frozen=True):
    """Holds the points from which a ray crosses its edges an odd number of times."""

    axes: tuple[Axis, ...]
    vertices: Rows

    def __post_init__(self) -> None:
        if len(self.vertices) < 3 or {len(self.axes), *map(len, self.vertices)} != {2}:
            raise InputError("its polygon needs two axes and three vertices")
        if not np.isfinite(self.vertices).all():
            raise InputError("a vertex of its polygon is out of range")

    def contains(self, points: Floats) -> Mask:
        inside = extra_library("flowutils").gating.points_in_polygon
        return inside(np.array(self.vertices, np.float64), np.ascontiguousarray(points))


class Ellipsoid(_Shape, frozen=True):
    """Holds the points within a squared Mahalanobis distance `squared_radius` of `mean`."""

    axes: tuple[Axis, ...]
    mean: tuple[float, ...]
    covariance: Rows
    squared_radius: float = 1.0

    def __post_init__(self) -> None:
        sizes = {len(self.mean), len(self.covariance), *map(len, self.covariance)}
        if sizes != {len(self.axes)} or not np.isfinite([self.mean, *self.covariance]).all():
            raise InputError("its ellipsoid needs a mean and a covariance for its axes")
        if (
            not self.axes
            or not 0 <= self.squared_radius < math.inf
            or not np.linalg.eigvalsh(self.covariance).min() > 0
        ):
            raise InputError("its ellipsoid is flat")

    def contains(self, points: Floats) -> Mask:
        offsets = points - self.mean
        squares = (offsets @ np.linalg.pinv(self.covariance, 0) * offsets).sum(axis=1)
        return squares <= self.squared_radius

    def as_polygon(self, count: int) -> Polygon:
        """An ellipse as `count` of its points, among which are the ends of its two axes."""
        variances, directions = np.linalg.eigh(self.covariance)
        angles = np.arange(count) * (2 * math.pi / count)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        offsets = circle * np.sqrt(variances * self.squared_radius) @ directions.T
        return Polygon(self.axes, as_rows(offsets + self.mean))


class Boolean(_Shape, frozen=True):
    """All or any of other gates' populations, by their places; those in `negated` turned over."""

    needs_all: bool
    operands: tuple[int, ...]
    negated: tuple[bool, ...]
    axes: tuple[()] = ()

    def __post_init__(self) -> None:
        if not 0 < len(self.operands) == len(self.negated):
            raise InputError("its Boolean gate names no population")

    def combine(self, members: Mapping[int, Mask]) -> Mask:
        masks = [members[o] != turn for o, turn in zip(self.operands, self.negated, strict=True)]
        return (np.logical_and if self.needs_all else np.logical_or).reduce(masks)


class Unreadable(_Shape, frozen=True):
    """Stands for a gate that could not be read."""

    reason: str
    axes: tuple[()] = ()


Shape = Rectangle | Polygon | Ellipsoid | Boolean | Unreadable


def as_rows(numbers: Sequence[Any] | Floats) -> Rows:
    return tuple(tuple(map(float, row)) for row in numbers)


@dataclass(frozen=True)
class ManualGate:
    """Keeps the events of the gate at the place `parent` that are inside `shape`, or outside it."""

    name: str
    parent: int | None
    shape: Shape
    inside: bool = True

    @property
    def needs(self) -> list[int]:
        """The places of the gates that must be applied first."""
        operands = self.shape.operands if isinstance(self.shape, Boolean) else ()
        return [*([] if self.parent is None else [self.parent]), *operands]

    @property
    def columns(self) -> list[str]:
        return [name for axis in self.shape.axes for name in axis.columns]


@dataclass(frozen=True)
class Hierarchy:
    """A workspace's tree of gates, or the parent at the head of a model."""

    gates: tuple[ManualGate, ...]
    channels: Mapping[str, Channel] = field(default_factory=dict)
    """The channel behind each column."""
    matrices: Mapping[str, Spillover | None] = field(default_factory=dict)
    """The columns that are not compensated as the rest are: by another matrix, or by none."""

    def __post_init__(self) -> None:
        if not all(0 <= place < len(self.gates) for gate in self.gates for place in gate.needs):
            raise InputError("A gate rests on one that is not there.")
        self.in_order(range(len(self.gates)))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for gate in self.gates for name in gate.columns))

    def lineage(self, place: int = -1) -> list[int]:
        """The places of a gate's ancestors from the top down, and its own."""
        places = [place % len(self.gates)]
        while (parent := self.gates[places[-1]].parent) is not None:
            places.append(parent)
        return places[::-1]

    def path(self, place: int = -1) -> str:
        return "/".join(self.gates[each].name for each in self.lineage(place))

    def in_order(self, places: Iterable[int]) -> list[int]:
        """`places` and all that they rest on, each after those that it needs."""
        graph: dict[int, list[int]] = {}
        waiting = list(places)
        for place in waiting:
            if place not in graph:
                graph[place] = self.gates[place].needs
                waiting += graph[place]
        try:
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            name = self.gates[error.args[1][0]].name
            raise InputError(f"The gate {name!r} rests on itself.") from None

    def problems(self) -> dict[int, str]:
        """Why each gate that cannot be applied cannot be, by its place."""
        own, passed_on = dict[int, str](), dict[int, str]()
        for place in self.in_order(range(len(self.gates))):
            gate = self.gates[place]
            if isinstance(gate.shape, Unreadable):
                own[place] = gate.shape.reason
                passed_on[place] = f"it rests on {gate.name!r}, and {gate.shape.reason}"
            elif found := [passed_on[each] for each in gate.needs if each in passed_on]:
                passed_on[place] = found[0]
        return dict(sorted((passed_on | own).items()))

    def check_complete(self) -> None:
        """A model's parent must have gates, all of which can be applied."""
        if not self.gates or self.problems() or not set(self.columns) <= set(self.channels):
            raise InputError("its parent lacks a gate or a channel")

    def leading_to(self, place: int) -> Self:
        """Only the gates that the one at `place` rests on, and last of all that one."""
        if problem := self.problems().get(place):
            raise InputError(f"Cannot apply the gate {self.gates[place].name!r}: {problem}.")
        new = {old: new for new, old in enumerate(self.in_order([place]))}
        gates = []
        for gate in (self.gates[old] for old in new):
            shape = gate.shape
            if isinstance(shape, Boolean):
                shape = Boolean(
                    shape.needs_all, tuple(new[p] for p in shape.operands), shape.negated
                )
            parent = None if gate.parent is None else new[gate.parent]
            gates.append(replace(gate, parent=parent, shape=shape))
        used = {name for gate in gates for name in gate.columns}
        channels = {name: each for name, each in self.channels.items() if name in used}
        matrices = {name: each for name, each in self.matrices.items() if name in used}
        return type(self)(tuple(gates), channels, matrices)

    def members(self, columns: Mapping[str, Floats], count: int) -> dict[int, Mask]:
        """The events in each gate that can be applied, by its place. `columns` are not scaled."""
        members: dict[int, Mask] = {}
        for place in self.in_order(range(len(self.gates))):
            gate = self.gates[place]
            if isinstance(gate.shape, Unreadable) or not all(p in members for p in gate.needs):
                continue
            kept = complete_rows((columns[name] for name in gate.columns), count)
            if gate.parent is not None:
                kept &= members[gate.parent]
            if isinstance(gate.shape, Boolean):
                kept &= gate.shape.combine(members) == gate.inside
            else:
                rows = np.flatnonzero(kept)
                with np.errstate(all="ignore"):
                    points = np.array([axis.values(columns, rows) for axis in gate.shape.axes]).T
                    kept[rows] = gate.shape.contains(points) == gate.inside
            members[place] = kept
        return members
