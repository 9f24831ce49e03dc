"""A union of polyhedra with blurred faces, and the rows that it is fitted to.

The shape with the best training score hugs the training rows. The soft loss lets every row near a
face have a say in where it goes, so the face lands where new rows will want it. A penalty on
sharpness, which grows like a square at first and like a logarithm later, keeps a face as blurred
as its rows allow: wide where the classes mix, and a knife's edge where they do not.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from kgon.arrays import Flag, Floats, Integers, Mask
from kgon.solvers.smooth.kernels import FREE_SHARPNESS, Slots, descend, expand, soft_loss

FARTHEST = 1e6
"""Standardised values are clipped to this, which keeps the Hessian finite."""
_NO_GRADIENT, _NO_HESSIAN = np.empty(0), np.empty((0, 0))

Shape = TypeVar("Shape", bound="SoftShape")


@dataclass(frozen=True)
class SoftShape:
    """Face f keeps `planes[f, :-1] @ x + planes[f, -1] >= 0`, and belongs to the part `parts[f]`.

    The length of its normal says how sharp it is. With no faces, the shape is everything.
    """

    planes: Floats
    free: Mask
    """The numbers that a fit may move, which include each constant. All others are 0."""
    parts: Integers
    """0, 1, ... in rising order."""
    loss: float = math.inf
    """Known once the planes have been fitted."""

    @classmethod
    def of(cls, planes: Floats) -> Self:
        """One part, whose faces keep the terms that they have."""
        free = planes != 0
        free[:, -1] = True
        return cls(planes, free, np.zeros(len(planes), dtype=np.int64))

    def __len__(self) -> int:
        return len(self.planes)

    @property
    def part_count(self) -> int:
        return int(self.parts[-1]) + 1 if len(self) else 1

    @property
    def terms(self) -> Mask:
        """For each face, the columns that it uses."""
        return self.free[:, :-1]

    @property
    def stretches(self) -> Floats:
        """For each face, the argument of the logarithm in its penalty."""
        return 1 + np.square(self.planes[:, :-1] / FREE_SHARPNESS).sum(axis=1)

    @property
    def penalty(self) -> float:
        return float(np.maximum(self.terms.sum(axis=1), 2) @ np.log(self.stretches)) / 2

    @cached_property
    def slots(self) -> Slots:
        faces, columns = np.divmod(np.flatnonzero(self.free), self.free.shape[1])
        parts = self.parts.searchsorted(np.arange(self.part_count + 1))
        return Slots(columns, faces.searchsorted(np.arange(len(self) + 1)), parts)

    def with_numbers(self, numbers: Floats, loss: float = math.inf) -> Self:
        planes = np.zeros(self.planes.shape)
        planes[self.free] = numbers
        return replace(self, planes=planes, loss=loss)

    def with_terms(self, terms: Mask) -> Self:
        free = np.column_stack([terms, self.free[:, -1]])
        return type(self)(self.planes * free, free, self.parts)

    def only(self, faces: Mask) -> Self:
        """A part that loses all its faces is gone."""
        parts = np.unique(self.parts[faces], return_inverse=True)[1]
        return type(self)(self.planes[faces], self.free[faces], parts)

    def joined(self, other: Self, part: int) -> Self:
        """With the faces of `other` added to a part, which is a new one if it is `part_count`."""
        parts = np.append(self.parts, np.full(len(other), part))
        order = np.argsort(parts, kind="stable")
        planes, free = np.vstack([self.planes, other.planes]), np.vstack([self.free, other.free])
        return type(self)(planes[order], free[order], parts[order])

    def inset(self, margin: float) -> Self:
        """With every face moved in by `margin`, in units of its own blur."""
        return replace(
            self, planes=np.column_stack([self.planes[:, :-1], self.planes[:, -1] - margin])
        )

    def part_depths(self, table: Floats) -> Floats:
        """For each part and row, the least height above a face."""
        heights = self.planes[:, :-1] @ table + self.planes[:, -1:]
        parts = range(self.part_count)
        return np.array([heights[self.parts == p].min(axis=0, initial=np.inf) for p in parts])

    def contains(self, table: Floats) -> Mask:
        """With hard edges."""
        return self.part_depths(table).max(axis=0) >= 0


@dataclass(frozen=True)
class SoftRows:
    """Standardised rows: `table` has a row for each column, and a positive weighs more than 0.

    A weight of 1 is the evidence of one row, which the penalty on sharpness is measured against.
    """

    table: Floats
    weights: Floats
    stop: Flag = field(default_factory=lambda: np.zeros(1, dtype=np.int32))

    def only(self, rows: Mask) -> Self:
        return replace(self, table=self.table.compress(rows, axis=1), weights=self.weights[rows])

    def heavier(self, factor: float) -> Self:
        """Rows that count for more, and so ask for sharper faces."""
        return replace(self, weights=factor * self.weights)

    def measure(self, shape: SoftShape) -> tuple[float, Floats]:
        """The loss without the penalty on sharpness, and the depth of each row."""
        depths, numbers = np.empty(len(self.weights)), shape.planes[shape.free]
        arguments = shape.slots, numbers, depths, _NO_GRADIENT, _NO_HESSIAN
        return soft_loss(self.table, self.weights, *arguments), depths

    def loss(self, shape: SoftShape) -> float:
        return self.measure(shape)[0] + shape.penalty

    def errors(self, shape: SoftShape) -> float:
        """The weight of the rows that are on the wrong side of hard edges."""
        return float(np.abs(self.weights) @ (shape.contains(self.table) != (self.weights > 0)))

    def derivatives(self, shape: SoftShape) -> tuple[Floats, Floats]:
        """The gradient and the Hessian of `loss` by the free numbers."""
        _, gradient, upper, _ = expand(
            self.table, self.weights, shape.slots, shape.planes[shape.free]
        )
        return gradient, np.triu(upper) + np.triu(upper, 1).T

    def fit(self, shape: Shape, beat: float = math.inf) -> Shape:
        """Move all faces to a local minimum, or give up once the loss will not get below `beat`."""
        arguments = shape.slots, shape.planes[shape.free], float(beat), self.stop
        return shape.with_numbers(*descend(self.table, self.weights, *arguments))
