"""The standard units in which soft shapes are designed, and the way back to the caller's."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Floats
from kgon.learn.rows import Rows
from kgon.regions import Box
from kgon.solvers.smooth.soft import FARTHEST, SoftShape
from kgon.solvers.subsample import spaced

_SAMPLE = 20_000  # rows that set the units


class Units(NamedTuple):
    """In each column, the standard value of x is (x - `center`) / `scale`."""

    center: Floats
    scale: Floats

    @classmethod
    def of(cls, points: NDArray[Any]) -> Self:
        """Those that suit all the `points`."""
        center, scale = _centers_and_scales(spaced(points, _SAMPLE))
        return cls(center, np.where(scale > 0, scale, 1))

    @classmethod
    def of_positives(cls, rows: Rows) -> Self:
        """The positives' own, widened a little, as few or tied positives need."""
        own = rows.points[spaced(np.flatnonzero(rows.positive), _SAMPLE)]
        (center, narrow), wide = _centers_and_scales(own), cls.of(rows.points).scale / 3
        widened = np.hypot(narrow, 5 * np.minimum(wide / 5, narrow))
        return cls(center, np.where(narrow > 0, widened, wide))

    def on(self, columns: Any) -> Self:
        return type(self)(self.center[columns], self.scale[columns])

    def table(self, points: NDArray[Any]) -> Floats:
        """A row for each column of `points`, in these units. A blank is at the center."""
        table = np.array(points.T, dtype=np.float64, order="C")
        with np.errstate(over="ignore"):
            table -= self.center[:, None]
            table /= self.scale[:, None]
        return np.nan_to_num(table.clip(-FARTHEST, FARTHEST, out=table), copy=False)

    def heights(self, shape: SoftShape, points: NDArray[Any]) -> Floats:
        """Of each point above each face, or NaN if it has a blank in a column of the shape."""
        used = np.flatnonzero(shape.terms.any(axis=0))
        points = points.take(used, axis=1)
        heights = shape.planes[:, used] @ self.on(used).table(points) + shape.planes[:, -1:]
        heights[:, np.isnan(points).any(axis=1)] = np.nan
        return heights

    def sides(self, planes: Floats) -> Floats:
        """Soft faces as a polytope's normals, then offsets. A side's chief column has ±1."""
        normals, chief = -planes[:, :-1] / self.scale, np.abs(planes[:, :-1]).argmax(axis=1)
        lengths = np.abs(np.take_along_axis(normals, chief[:, None], axis=1))
        normals = normals / lengths + 0.0
        return np.column_stack([normals, planes[:, -1] / lengths[:, 0] + normals @ self.center])


def box_of(sides: Floats) -> Box | None:
    """The box of upright `sides`, which are unit normals and then offsets; None if it is empty."""
    normals, offsets = sides[:, :-1], sides[:, -1:]
    low = np.where(normals < 0, -offsets, -np.inf).max(axis=0, initial=-np.inf) + 0.0
    high = np.where(normals > 0, offsets, np.inf).min(axis=0, initial=np.inf)
    return Box(low, high) if (low <= high).all() else None


def _centers_and_scales(points: NDArray[Any]) -> Floats:
    return np.array(list(map(_center_and_scale, points.T))).T


def _center_and_scale(column: Floats) -> tuple[float, float]:
    """The median, and the standard deviation once the far values are pulled in."""
    values = np.sort(column[~np.isnan(column)]).astype(np.float64)
    if not len(values):
        return 0.0, 0.0
    center = values[len(values) // 2]
    halves = values / 2 - center / 2  # which cannot overflow
    if not halves.any():
        return center, 0.0
    reach = np.quantile(np.abs(halves[halves != 0]), 0.9, method="lower")
    return center, max(reach * ((halves / 2).clip(-reach, reach) / reach).std() * 4, reach / 4)
