"""Halfspaces, polygons and polyhedra."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Floats, Witness
from kgon.errors import InputError
from kgon.regions.base import Region
from kgon.regions.text import all_of, number

_BLOCK = 4096  # rows that stay in the cache while their columns are read


class Polytope(Region):
    """The points x with normals @ x <= offsets. It may be unbounded; with no rows it is all."""

    numbers = "normals", "offsets"

    def __init__(self, normals: ArrayLike, offsets: ArrayLike) -> None:
        self.normals: Floats = np.array(normals, dtype=np.float64)
        self.offsets: Floats = np.array(offsets, dtype=np.float64)
        if self.normals.ndim != 2 or self.offsets.shape != self.normals.shape[:1]:
            raise InputError("A polytope needs one row of `normals` for each of its `offsets`.")
        finite = np.isfinite(self.normals).all() and np.isfinite(self.offsets).all()
        if not finite or not self.normals.any(axis=1).all():
            raise InputError("A polytope needs finite offsets and finite, nonzero normals.")
        self.dimension = self.normals.shape[1]

    @np.errstate(over="ignore", invalid="ignore")
    def heights(self, points: Floats) -> Floats:
        """normals @ points.T, summed left to right so that every machine and export agrees."""
        heights = self.normals[:, :1] * points[:, 0]
        for start in range(0, len(points), _BLOCK):
            rows = slice(start, start + _BLOCK)
            for column in range(1, self.dimension):
                heights[:, rows] += self.normals[:, column, None] * points[rows, column]
        return heights

    def cuts(self, points: Floats) -> Witness:
        return [self.heights(points) <= self.offsets[:, None]]

    def _depth(self, points: Floats, scale: Floats) -> Floats:
        lengths = np.hypot.reduce(self.normals * scale, axis=1, keepdims=True, initial=0)
        return ((self.offsets[:, None] - self.heights(points)) / lengths).min(0, initial=np.inf)

    def _describe(self, names: list[str]) -> str:
        sides = zip(self.normals, self.offsets, strict=True)
        return all_of([_inequality(normal, offset, names) for normal, offset in sides])

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        shape = len(fields["offsets"]), fields["dimension"]
        return cls(np.reshape(fields["normals"], shape), fields["offsets"])


def _inequality(normal: Floats, offset: float, names: list[str]) -> str:
    sign = np.sign(normal[np.flatnonzero(normal)[0]])
    terms = [
        ("+ " if factor > 0 else "- ") + (f"{number(abs(factor))} * " * (abs(factor) != 1)) + name
        for factor, name in zip((sign * normal).tolist(), names, strict=True)
        if factor
    ]
    return f"{' '.join(terms)[2:]} {'<=' if sign > 0 else '>='} {number(sign * offset)}"
