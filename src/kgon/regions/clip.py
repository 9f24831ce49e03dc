"""The part of a flat-sided region that lies in a box, as corners.

The cutting is done in exact fractions and each corner is rounded once at the end, so a corner near
the data loses nothing to a box that is many orders of magnitude wider.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Floats
from kgon.regions.base import Region
from kgon.regions.box import Box
from kgon.regions.polytope import Polytope

Row = Sequence[Fraction]
"""A point, or a side: its normal followed by its offset."""


def as_polytope(region: Region) -> Polytope:
    """A box or a polytope, as a polytope. The open ends of a box give no side."""
    if isinstance(region, Polytope):
        return region
    if not isinstance(region, Box):
        raise TypeError(f"A {type(region).__name__} is not a convex region with flat sides.")
    axes, offsets = np.eye(region.dimension), np.append(-region.low, region.high)
    return Polytope(np.vstack([-axes, axes])[offsets < np.inf], offsets[offsets < np.inf])


def clip_polygon(region: Region, low: ArrayLike, high: ArrayLike) -> Floats:
    """The corners of a 2-D box or polytope cut to the finite box from `low` to `high`.

    They run anticlockwise and the first is not repeated. There are none if the two do not meet,
    and fewer than three if they meet in no area.
    """
    corners = _corners(_sides(region), _exact(low), _exact(high))
    return np.array(corners, dtype=np.float64).reshape(-1, 2)


def clip_outline(corners: Floats, region: Region) -> Floats:
    """The corners of the part of a 2-D outline that lies in a box or polytope."""
    ring = _cut([_exact(corner) for corner in corners], _sides(region))
    return np.array(ring, dtype=np.float64).reshape(-1, 2)


def clip_polyhedron(region: Region, low: ArrayLike, high: ArrayLike) -> list[Floats]:
    """The corners of each face of a 3-D box or polytope cut to the box from `low` to `high`.

    The region's own sides come first and the six walls of the box last. One that bounds nothing
    has no corners.
    """
    sides = _sides(region) + _sides(Box(low, high))
    faces = [_face(side, sides, _exact(low), _exact(high)) for side in sides]
    return [np.array(face, dtype=np.float64).reshape(-1, 3) for face in faces]


def _exact(values: ArrayLike) -> Row:
    return tuple(map(Fraction, np.asarray(values, dtype=np.float64).tolist()))


def _sides(region: Region) -> list[Row]:
    polytope = as_polytope(region)
    return [_exact(row) for row in np.column_stack([polytope.normals, polytope.offsets])]


def _corners(sides: Sequence[Row], low: Row, high: Row) -> list[Row]:
    return _cut([(low[0], low[1]), (high[0], low[1]), (high[0], high[1]), (low[0], high[1])], sides)


def _cut(ring: list[Row], sides: Sequence[Row]) -> list[Row]:
    """Sutherland and Hodgman's clipping: cut the ring by one side after another."""
    for a, b, offset in sides:
        marked = [(corner, a * corner[0] + b * corner[1] - offset) for corner in ring]
        ring = []
        for (start, before), (end, after) in pairwise(marked + marked[:1]):
            if before <= 0:
                ring.append(start)
            if before < 0 < after or after < 0 < before:
                share = before / (before - after)
                ring.append(tuple(p + share * (q - p) for p, q in zip(start, end, strict=True)))
    return list(dict.fromkeys(ring))


def _face(plane: Row, sides: Sequence[Row], low: Row, high: Row) -> list[Row]:
    """Solve the plane for one axis, clip in the other two, and lift the corners back."""
    axis = next(axis for axis in range(3) if plane[axis])
    plane = [value / plane[axis] for value in plane]

    def without(row: Row) -> Row:
        return [*row[:axis], *row[axis + 1 :]]

    flat = [
        without([s - side[axis] * p for s, p in zip(side, plane, strict=True)]) for side in sides
    ]
    a, b, offset = without(plane)
    corners = _corners(flat, without(low), without(high))
    return [[*at[:axis], offset - a * at[0] - b * at[1], *at[axis:]] for at in corners]
