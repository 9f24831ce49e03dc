"""Whether a family fits every labelling of some points. Every answer is a proof."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Mask
from kgon.errors import InputError
from kgon.families import (
    Balls,
    Boxes,
    Family,
    Halfspaces,
    Intervals,
    Polygons,
    Progress,
    maximize,
)
from kgon.geometry.exact import null_vector
from kgon.inputs import checked_points
from kgon.regions import Region
from kgon.theory.capacity import vc_dimension
from kgon.theory.exact_points import Row, dot, integer_rows
from kgon.theory.subsets import most_listed, subset_table

_MOST_COLUMNS = 50
_FIRST_POINTS = 12  # most sets fail on so few points, whose subsets are listed at once


@dataclass(frozen=True, eq=False)
class Shattering:
    """True if the points are shattered."""

    labelling: Mask | None
    """If they are not, a labelling that no shape fits: True for the points to be inside."""

    def __bool__(self) -> bool:
        return self.labelling is None


def shatters(family: Family, points: ArrayLike, *, either_side: bool = False) -> Shattering:
    """Decide exactly whether each subset of `points` is what some shape of `family` contains.

    With `either_side`, the outside of a shape may be the positive class too.

    Stripes, unions, polyhedra and `either_side` are decided by listing subsets. More than 20
    points (12 beyond three columns) are then refused, unless the first of them already fail.
    """
    count, dimension = checked_points(points)[0].shape
    if dimension > _MOST_COLUMNS:
        raise InputError(
            f"Shattering is decided in up to {_MOST_COLUMNS} columns, not {dimension}."
        )
    most = vc_dimension(family, dimension, either_side=either_side).upper
    # What fails on some of the points fails on all, and one more than the VC dimension must fail.
    rows = integer_rows(family, points, None if most == math.inf else int(most) + 1)
    if len(set(rows)) < len(rows):
        first = {row: i for i, row in reversed(list(enumerate(rows)))}
        inside: Iterable[int] | None = [next(first[p] for i, p in enumerate(rows) if first[p] < i)]
    elif either_side:
        inside = _listed_failure(family, rows, either_side)
    else:
        inside = _failure(family, rows)
    return Shattering(None if inside is None else np.isin(np.arange(count), list(inside)))


def labellings(family: Family, points: ArrayLike, *, either_side: bool = False) -> Mask:
    """For each of the 2**n labellings, whether a shape fits it. Bit i of its index is point i."""
    count, dimension = checked_points(points)[0].shape
    if count > most_listed(dimension):
        raise InputError(
            f"The labellings of at most {most_listed(dimension)} points are listed, not of {count}."
        )
    return _possible(family, integer_rows(family, points), either_side)


def fitting_shape(
    family: Family,
    points: ArrayLike,
    labelling: Mask,
    progress: Callable[[Progress], None] | None = None,
) -> Region | None:
    """A shape with just the labelled points inside, or None if the solver found none."""
    best = maximize(family, points, np.where(labelling, 1, -1), gap=0, n_jobs=1, progress=progress)
    if best.stopped == "interrupt":
        raise KeyboardInterrupt
    return best.region if best.value == labelling.sum() else None


def _possible(family: Family, rows: Sequence[Row], either_side: bool) -> Mask:
    table = subset_table(family, rows)
    return table | table[::-1] if either_side else table


def _failure(family: Family, rows: Sequence[Row]) -> Iterable[int] | None:
    """Points that no shape holds without some of the others, or None. The rows are distinct."""
    if len(rows) < 2:
        return None
    match family:
        case Intervals(count=k):
            return _alternating(sorted(range(len(rows)), key=rows.__getitem__), 2 * k + 1)
        case Polygons(sides=k):
            hull = _strict_hull(rows)
            if len(hull) < len(rows):
                return hull
            return _alternating(hull, 2 * k + 2) if k else None
        case Boxes():
            return _around_a_point(rows)
        case Halfspaces() | Balls(center=None):
            return _radon_part(rows)
        case Balls():
            return [max(0, 1, key=lambda i: dot(rows[i], rows[i]))]
    return _listed_failure(family, rows, either_side=False)


def _alternating(order: list[int], too_many: int) -> list[int] | None:
    """Every other point, if that takes one more interval or side than there is."""
    return order[:too_many:2] if len(order) >= too_many else None


def _strict_hull(rows: Sequence[Row]) -> list[int]:
    """The corners of the convex hull in order, by Andrew's monotone chain."""
    order = sorted(range(len(rows)), key=rows.__getitem__)
    hull: list[int] = []
    for sweep in (order, order[::-1]):
        chain: list[int] = []
        for point in sweep:
            while len(chain) > 1 and not _turns_left(rows[chain[-2]], rows[chain[-1]], rows[point]):
                chain.pop()
            chain.append(point)
        hull += chain[:-1]
    return hull


def _turns_left(a: Row, b: Row, c: Row) -> bool:
    return (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0])


def _around_a_point(rows: Sequence[Row]) -> set[int] | None:
    """All points but one that lies in their bounding box, being nowhere the only extreme."""
    enclosed = set(range(len(rows)))
    for axis in zip(*rows, strict=True):
        enclosed -= {axis.index(end) for end in (min(axis), max(axis)) if axis.count(end) == 1}
    return set(range(len(rows))) - {min(enclosed)} if enclosed else None


def _radon_part(rows: Sequence[Row]) -> list[int] | None:
    """One side of an affine dependence Σ λᵢ (1, pᵢ) = 0, or None if there is none.

    With Σ λᵢ |pᵢ|² >= 0, the sum Σ λᵢ f(pᵢ) is at least 0 for each f that is affine, or affine
    plus |p|². It would be negative if f were negative just where λ is positive.
    """
    table = np.array([(1, *row) for row in rows], dtype=object)
    if (shares := null_vector(table.T)) is None:
        return None
    sign = 1 if dot(tuple(shares), tuple(dot(row, row) for row in rows)) >= 0 else -1
    return np.flatnonzero(sign * shares > 0).tolist()


def _listed_failure(family: Family, rows: Sequence[Row], either_side: bool) -> list[int] | None:
    most = most_listed(len(rows[0])) if rows else 0
    for count in sorted({min(len(rows), size) for size in (_FIRST_POINTS, most)}):
        table = _possible(family, rows[:count], either_side)
        if not table.all():
            subset = int(table.argmin())
            return [i for i in range(count) if subset >> i & 1]
    if len(rows) > most:
        raise InputError(
            f"{family!r} shatters the first {most} points, which is the most that can be decided."
        )
    return None
