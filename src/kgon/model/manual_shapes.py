"""The shapes of gates as people draw them, in FlowJo and Gating-ML.

Unlike a `Region`, a polygon need not be convex, each axis has its own scale, and a shape holds its
lower edges but not its upper ones.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.errors import InputError
from kgon.model.file import Fields, optional, typed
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

    def to_dict(self) -> Fields:
        return vars(self) | {"scale": self.scale and self.scale.to_dict()}

    @classmethod
    def from_dict(cls, fields: Fields) -> Self:
        scale, below = optional(Scale.from_dict, fields["scale"]), fields["denominator"]
        below = None if below is None else typed(below, str)
        return cls(typed(fields["column"], str), scale, below, as_rows([fields["ratio"]])[0])


@dataclass(frozen=True)
class Rectangle:
    """From `low` up to but not including `high`, either of which may be infinite, on each axis."""

    axes: tuple[Axis, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]

    def __post_init__(self) -> None:
        if not 0 < len(self.axes) == len(self.low) == len(self.high):
            raise InputError("its rectangle needs two ends on each axis")
        if np.isnan([self.low, self.high]).any() or math.inf in self.low or -math.inf in self.high:
            raise InputError("an end of its rectangle is out of range")

    def contains(self, points: Floats) -> Mask:
        return np.logical_and.reduce((points >= self.low) & (points < self.high), axis=1)


@dataclass(frozen=True)
class Polygon:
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


@dataclass(frozen=True)
class Ellipsoid:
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


@dataclass(frozen=True)
class Boolean:
    """All or any of other gates' populations, by their places; those in `negated` turned over."""

    needs_all: bool
    operands: tuple[int, ...]
    negated: tuple[bool, ...]
    axes = ()

    def __post_init__(self) -> None:
        if not 0 < len(self.operands) == len(self.negated):
            raise InputError("its Boolean gate names no population")

    def combine(self, members: Mapping[int, Mask]) -> Mask:
        masks = [members[o] != turn for o, turn in zip(self.operands, self.negated, strict=True)]
        return (np.logical_and if self.needs_all else np.logical_or).reduce(masks)


Shape = Rectangle | Polygon | Ellipsoid | Boolean


def as_rows(numbers: Sequence[Any] | Floats) -> Rows:
    return tuple(tuple(map(float, row)) for row in numbers)


def shape_to_dict(shape: Shape) -> Fields:
    fields = {"kind": type(shape).__name__.lower(), **vars(shape)}
    if isinstance(shape, Rectangle):
        for key in ("low", "high"):
            fields[key] = [end if math.isfinite(end) else None for end in fields[key]]
    return fields | {"axes": [axis.to_dict() for axis in shape.axes]}


def shape_from_dict(fields: Fields) -> Shape:
    axes = tuple(map(Axis.from_dict, typed(fields["axes"], list)))
    match fields["kind"]:
        case "rectangle":
            low = (-math.inf if end is None else end for end in fields["low"])
            high = (math.inf if end is None else end for end in fields["high"])
            return Rectangle(axes, *as_rows([low, high]))
        case "polygon":
            return Polygon(axes, as_rows(fields["vertices"]))
        case "ellipsoid":
            return Ellipsoid(
                axes,
                as_rows([fields["mean"]])[0],
                as_rows(fields["covariance"]),
                float(fields["squared_radius"]),
            )
        case "boolean":
            operands = tuple(typed(each, int) for each in fields["operands"])
            negated = tuple(typed(each, bool) for each in fields["negated"])
            return Boolean(typed(fields["needs_all"], bool), operands, negated)
    raise ValueError(f"it has a gate of the kind {fields['kind']!r}")
