"""Circles on the globe, which a scan of longitudes and latitudes returns. No model holds one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Floats, Witness
from kgon.errors import InputError
from kgon.regions.base import Region
from kgon.regions.text import number

EARTH_KM = 6371.0088  # the mean radius


class Cap(Region):
    """The places within `radius` kilometres of `center`, along great circles."""

    dimension = 2
    numbers = "center", "radius"

    def __init__(self, center: ArrayLike, radius: float) -> None:
        self.center, self.radius = np.array(center, dtype=np.float64), float(radius)

    def cuts(self, points: Floats) -> Witness:
        return [(self._depth(points, np.ones(2)) >= 0)[None]]

    def ring(self, count: int) -> Floats:
        """Points on the edge, anticlockwise, whose longitudes do not jump."""
        turns, angle = np.linspace(0, 2 * np.pi, count + 1), self.radius / EARTH_KM
        local = np.column_stack([np.cos(turns), np.sin(turns), np.ones(count + 1)])
        local *= math.sin(angle), math.sin(angle), math.cos(angle)
        ring = to_degrees(local @ axes_at(self.center))
        ring[:, 0] = np.unwrap(np.r_[self.center[0], ring[:, 0]], period=360)[1:]
        return ring

    def plot(self, ax: Any = None, names: Sequence[str] | None = None, **style: Any) -> Any:
        raise InputError("Draw a cap with kgon.plot.plot_clusters, or by its `ring`.")

    def _repr_png_(self) -> None:
        return None

    def _depth(self, points: Floats, scale: Floats) -> Floats:
        east, north, up = axes_at(self.center) @ to_directions(points).T
        return self.radius - EARTH_KM * np.arctan2(np.hypot(east, north), up)

    def _describe(self, names: list[str]) -> str:
        place = ", ".join(f"{name} {number(x)}" for name, x in zip(names, self.center, strict=True))
        return f"within {number(self.radius)} km of {place}"


def are_degrees(points: Floats) -> bool:
    return bool(((points >= (-180, -90)) & (points <= (360, 90))).all())


def to_directions(points: Floats) -> Floats:
    east, north = np.radians(points).T
    return np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]


def to_degrees(directions: Floats) -> Floats:
    x, y, z = directions.T
    return np.degrees(np.c_[np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])


def axes_at(place: Floats) -> Floats:
    """East, north and up at a place."""
    east, north = place
    return to_directions(np.array([[east + 90, 0], [east, north + 90], [east, north]]))
