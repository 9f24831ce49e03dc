"""Disks and balls."""

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Floats, Witness
from kgon.errors import InputError
from kgon.regions.base import Region
from kgon.regions.text import number


class Ball(Region):
    """The points within `radius` of `center`."""

    numbers = "center", "radius"

    def __init__(self, center: ArrayLike, radius: float) -> None:
        self.center: Floats = np.array(center, dtype=np.float64)
        self.radius = float(radius)
        if self.center.ndim != 1 or not np.isfinite(self.center).all() or not 0 <= radius < np.inf:
            raise InputError("A ball needs a finite centre and a finite radius of at least 0.")
        self.dimension = len(self.center)

    @np.errstate(over="ignore")
    def squared_distances(self, points: Floats) -> Floats:
        """From the centre, summed left to right so that every machine and export agrees."""
        total = np.zeros(len(points))
        for column, middle in enumerate(self.center):
            total += np.square(points[:, column] - middle)
        return total

    def cuts(self, points: Floats) -> Witness:
        return [(self.squared_distances(points) <= self.radius * self.radius)[None]]

    def _depth(self, points: Floats, scale: Floats) -> Floats:
        squares = self.squared_distances(points)
        reach = np.maximum(self.radius + np.sqrt(squares), np.finfo(float).tiny)
        return (self.radius * self.radius - squares) / reach / scale.mean()

    def _describe(self, names: list[str]) -> str:
        terms = [
            f"({name} {'-' if middle > 0 else '+'} {number(abs(middle))})" if middle else name
            for name, middle in zip(names, self.center, strict=True)
        ]
        return f"{'^2 + '.join(terms)}^2 <= {number(self.radius)}^2"
