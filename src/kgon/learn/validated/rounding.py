"""From a soft shape to sides in the caller's units, with the shortest numbers that serve."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from kgon.arrays import Floats
from kgon.regions.rounding import leave_the_grid
from kgon.solvers.smooth.soft import SoftRows, SoftShape

_TOLERANCE = 0.15  # what rounding a normal, or an offset, may add to the loss
_BLUR = 4.0  # a row this near a face, in depth, helps to place it
_HALF_DIGITS = 30
_HURRIED = 6  # half digits that are skipped once time is up, so that the first try serves


@dataclass
class Rounding:
    """Rounds a `shape` face by face. `rows` are `points`, less `center`, divided by `scale`."""

    shape: SoftShape
    rows: SoftRows
    points: Floats
    center: Floats
    scale: Floats
    allowed: Callable[[SoftShape], bool]

    def sides(self) -> Floats:
        """For each face, its normal and then its offset, as a polytope has them."""
        self._loss, self._depths = self.rows.measure(self.shape)
        self._errors = self.rows.errors(self.shape)
        self._flawless = not self._errors
        self.points = np.where(np.isnan(self.points), self.center, self.points)
        return np.array([self._side(face) for face in range(len(self.shape))])

    def _side(self, face: int) -> Floats:
        """The factor of the column that counts most is 1 or -1."""
        plane = self.shape.planes[face]
        lead = np.abs(plane[:-1]).argmax()
        unit = abs(plane[lead]) / self.scale[lead]  # of height, for each unit of the lead column
        near = np.abs(plane[:-1] @ self.rows.table + plane[-1]) < _BLUR
        near &= np.abs(self._depths) < _BLUR
        pivot = self.rows.table @ near / max(near.sum(), 1)
        normal, height = -plane[:-1] / self.scale / unit, plane[:-1] @ pivot + plane[-1]
        normal[lead], pivot = -np.sign(plane[lead]), self.center + self.scale * pivot

        def through_pivot(normal: Floats) -> Floats:
            return np.append(normal, normal @ pivot + height / unit)

        first = _HURRIED if self.rows.stop[0] else 0
        normals = _ever_finer(normal, self.scale[lead] / self.scale, lead, first)
        side = self._first_good(face, unit, map(through_pivot, normals), through_pivot(normal))
        offsets = _ever_finer(side[-1:], self.scale[[lead]], None, first)
        sides = (np.append(side[:-1], leave_the_grid(side[:-1], x, self.points)) for [x] in offsets)
        return self._first_good(face, unit, sides, side)

    def _first_good(self, face: int, unit: float, sides: Iterator[Floats], last: Floats) -> Floats:
        """Put in the place of a face the first of `sides` that does about as well."""
        tolerance = _TOLERANCE * (1 + self._loss / 100)
        most = 0 if self._flawless else self._errors + 1 + 2 * tolerance
        for side in sides:
            planes = self.shape.planes.copy()
            planes[face] = unit * np.append(
                -side[:-1] * self.scale, side[-1] - side[:-1] @ self.center
            )
            planes[face, -1] += 1e-9 * unit * self.scale.min()  # a row on the face is inside
            rival = replace(self.shape, planes=planes)
            loss, depths = self.rows.measure(rival)
            errors = self.rows.errors(rival) if loss <= self._loss + tolerance else math.inf
            if errors <= most and self.allowed(rival):
                self.shape, self._loss, self._depths, self._errors = rival, loss, depths, errors
                return side
        return last


def _ever_finer(numbers: Floats, sizes: Floats, kept: int | None, first: int) -> Iterator[Floats]:
    """`numbers` in decimal steps that are ever smaller shares of their `sizes`."""
    last = np.empty(0)
    for count in range(first, _HALF_DIGITS):
        places = [math.ceil(count / 2 - math.log10(size) - 0.5) for size in sizes]
        rounded = np.array([round(x, p) for x, p in zip(numbers.tolist(), places, strict=True)])
        if kept is not None:
            rounded[kept] = numbers[kept]
        if not np.array_equal(rounded, last):
            yield (last := rounded + 0.0)
