"""Balls in any dimension, free or around a given `center`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kgon.arrays import Floats, Integers, Mask, Witness, chosen
from kgon.errors import InputError
from kgon.families.base import Family
from kgon.families.halfspaces import Halfspaces, check_width
from kgon.geometry.decimals import exact_values
from kgon.geometry.margin import widest_direction
from kgon.regions import Ball, Region
from kgon.regions.placement import midway
from kgon.solvers import ball
from kgon.solvers.search import Search

_LARGEST = 1e150  # squares of distances must fit in float64
_ALL_INSIDE = 1.1  # with no point to stay clear of, the radius is this much more than it must be


@dataclass(frozen=True)
class Balls(Family):
    """Balls in any dimension, free or around a given `center`.

    Distance is Euclidean in the caller's units, so the columns should share one unit.
    """

    center: tuple[float, ...] | None = None

    noun = "ball"
    usage = ("--center X,Y Fix the centre of a ball.",)
    convex = True
    lacks_one_labelling = True

    def __post_init__(self) -> None:
        if self.center is None:
            return
        try:
            center = np.array(self.center, dtype=np.float64, ndmin=1)
        except (TypeError, ValueError):
            center = np.empty(0)
        if center.ndim != 1 or not len(center) or not np.isfinite(center).all():
            raise InputError(
                f"The centre of a ball takes one finite number a column, not {self.center!r}."
            )
        object.__setattr__(self, "center", tuple(center.tolist()))

    @property
    def dimension(self) -> int | None:
        return None if self.center is None else len(self.center)

    def exact_up_to(self, dimension: int) -> int:
        return Halfspaces().exact_up_to(dimension + 1 if self.center is None else 1)

    def coordinates(self, points: Floats, precision: type) -> Floats:
        """The points under one scale for all columns or, given a centre, the ranks of distances."""
        table = points if self.center is None else np.vstack([self.center, points])
        _check_size(table)
        table = exact_values(table, precision)
        if self.center is None:
            check_width(points)
            return table
        return ball.shells(table[1:], table[0]).astype(np.float64)[:, None]

    @property
    def title(self) -> str:
        return "ball around the given centre" if self.center else "ball"

    def vc_range(self, dimension: int) -> tuple[float, float | None]:
        return (1, 1) if self.center else (dimension + 1, dimension + 1)

    def includes(self, region: Region) -> bool:
        return isinstance(region, Ball) and self.center in (None, tuple(region.center.tolist()))

    def solve(self, points: Floats, weights: Integers, search: Search) -> None:
        if self.center is not None:
            return ball.solve(points[:, 0].astype(np.int64), weights, search)
        from kgon.solvers import halfspace

        # With x lifted to (x, |x|²), balls are the halfspaces that open downwards.
        halfspace.solve(points, weights, search, lifted=True)

    def place(self, points: Floats, witness: Witness) -> Region:
        _check_size(points if self.center is None else np.vstack([self.center, points]))
        inside = chosen(witness, len(points))
        if inside.all():
            center = self.center or points.min(axis=0) / 2 + points.max(axis=0) / 2
            reach = np.sqrt(Ball(center, 0).squared_distances(points).max())
            return Ball(center, _ALL_INSIDE * reach)
        for center in [self.center] if self.center else _centers(points, inside):
            squares = Ball(center, 0).squared_distances(points)
            near, far = squares.max(where=inside, initial=0), squares[~inside].min()
            radius = midway(np.sqrt(near), np.sqrt(far))
            if near <= radius * radius < far:
                break
        return Ball(center, radius)


def _check_size(table: Floats) -> None:
    if not 1 / _LARGEST < (np.abs(table).max() or 1) < _LARGEST:
        raise InputError(
            "Balls need numbers between 1e-150 and 1e150 in size, as distances are squared; "
            "change the unit."
        )


def _centers(points: Floats, inside: Mask) -> Iterator[Floats]:
    """Centres of spheres around `inside`, by the widest margin between the lifted points.

    Far points would drown the others in rounding, so the first tries do without them.
    """
    origin = np.median(points[inside], axis=0)
    offsets = np.ascontiguousarray((points - origin).T)
    squares = np.square(offsets).sum(axis=0)
    typical = max(np.median(squares[inside]), squares[~inside].min()) or 1.0
    upward = np.eye(len(origin) + 1)[:, -1:]  # as a pair with 0, it rules out outsides of balls
    for unit, reach in ((typical, 1e6), (typical, 1e12), (squares.max() or 1.0, 1)):
        scale, near = 2 * np.sqrt(unit), squares <= float(unit) * reach
        lifted = np.vstack([offsets / scale, squares / scale**2])
        low, high = lifted.compress(near & inside, 1), lifted.compress(near & ~inside, 1)
        normal = widest_direction([(low, high), (0 * upward, upward)])
        yield origin - scale * normal[:-1] / max(2 * normal[-1], 1e-15)
