"""The VC dimension of polygons on a given set of points (Lemma 4 of Dobkin and Gunopulos)."""

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Floats, Integers
from kgon.errors import InputError
from kgon.families import Polygons
from kgon.geometry.distinct import DistinctRows
from kgon.theory.capacity import vc_dimension
from kgon.theory.exact_points import exact_table

MOST_POINTS = 5000


def largest_convex_subset(points: ArrayLike) -> Integers:
    """The rows of a largest subset in strictly convex position, anticlockwise.

    It takes O(n³) time and O(n²) memory, for at most 5,000 distinct points.
    """
    distinct, rows = _distinct(points)
    return rows[_corners(distinct)]


def vc_dimension_on(family: Polygons, points: ArrayLike) -> int:
    """The size of the largest subset of `points` that the polygons shatter.

    It depends on the data, so it must not stand in for the VC dimension in a learning bound.
    """
    if not isinstance(family, Polygons):
        raise InputError(f"The VC dimension on given points is known for polygons, not {family!r}.")
    most = vc_dimension(family).upper
    distinct, _ = _distinct(points)
    shuffled = np.random.default_rng(0).permutation(len(distinct))
    for size in (200, 1000):  # a few points of a large set settle it, if they reach the ceiling
        few = np.sort(shuffled[:size])
        if most <= size < len(distinct) and len(_corners(distinct[few])) >= most:
            return int(most)
    return int(min(most, len(_corners(distinct))))


def _distinct(points: ArrayLike) -> tuple[Floats, Integers]:
    rows = DistinctRows(exact_table(Polygons(None), points))
    return rows.points, rows.first


def _corners(distinct: Floats) -> list[int]:
    if len(distinct) > MOST_POINTS:
        raise InputError(
            f"The largest convex subset is found among at most {MOST_POINTS:,} distinct points, "
            f"not {len(distinct):,}."
        )
    if len(distinct) < 3:
        return list(range(len(distinct)))
    from kgon.theory.most_corners import most_corners

    return most_corners(np.ascontiguousarray(distinct))
