"""Shapes of smaller families, from their own solvers, for a bounded amount of work."""

from collections.abc import Iterator

import numpy as np

from kgon.arrays import Floats, Integers, Mask, Witness, chosen
from kgon.solvers import box, halfspace
from kgon.solvers.form import Form
from kgon.solvers.search import Search

_WIDEST_GAP = 0.02  # of a search for a smaller shape


def has_solver(form: Form, dimension: int) -> bool:
    """Whether one part is a box, a halfspace or a polygon, rather than a polyhedron."""
    return form.upright or form.sides == 1 or dimension <= 2


def solve_part(points: Floats, weights: Integers, form: Form, search: Search) -> None:
    """Search for the best single part, which `has_solver`. The weights may all have one sign."""
    if (weights > 0).all():
        search.offer(search.bound, [np.ones((0, len(points)), dtype=np.bool_)])
    elif search.done:
        return
    elif form.sides == 1:
        halfspace.solve(points, weights, search)
    elif form.upright:
        box.solve(points, weights, search)
    else:
        from kgon.solvers import polygon  # polyhedra need not load it

        polygon.solve(points, weights, form.sides, search)


def from_best_box(
    points: Floats, weights: Integers, form: Form, search: Search, rounds: int
) -> Iterator[Witness]:
    """Unions from the best box, if that is better than the best union so far."""
    sign, most = (-1, form.parts) if form.sides == 1 else (1, form.sides or 4)
    floor = max(search.value - (sign < 0) * int(weights.sum()), 0)
    child = search.child(sign * weights, floor, min(search.gap, _WIDEST_GAP), rounds)
    box.solve(points, sign * weights, child)
    inside = chosen(child.best[1], len(points))
    if form.upright:
        yield child.best[1]
    elif inside.any():
        for outsides in _around(points, -sign * weights, inside, most):
            yield list(outsides[:, None]) if form.sides == 1 else [~outsides]


def _around(points: Floats, weights: Integers, inside: Mask, count: int) -> Iterator[Mask]:
    """At most `count` heavy halfspaces that leave out the box of these points, or a little more."""
    kept = points[inside]
    low, high = kept.min(axis=0), kept.max(axis=0)
    beyond = np.vstack([(points < low).T, (points > high).T])
    yield _most_useful(beyond, weights, count)
    # A simplex closes in a cluster with fewer faces: above `low` in some columns, below their sum.
    uses = np.einsum("ij,j", beyond, weights).reshape(2, -1).sum(axis=0)
    axes = np.argsort(-uses, kind="stable")[: count - 1]
    sums = (points[:, axes] - low[axes]) @ (1 / np.where(high > low, high - low, np.inf)[axes])
    yield np.vstack([beyond[axes], sums > sums[inside].max()])


def _most_useful(halfspaces: Mask, weights: Integers, count: int) -> Mask:
    """Drop the halfspace that adds least to the union, until `count` are left."""
    kept, times = list(range(len(halfspaces))), halfspaces.sum(axis=0, dtype=np.int16)
    uses, alone = np.zeros(len(halfspaces), dtype=np.int64), np.flatnonzero(times == 1)
    while len(kept) > count:  # `alone` has the points that have just been left to one halfspace
        stakes = weights[alone]
        uses[kept] += [stakes @ halfspaces[index, alone] for index in kept]
        dropped = halfspaces[kept.pop(int(np.argmin(uses[kept])))]
        times -= dropped
        alone = np.flatnonzero(dropped & (times == 1))
    return halfspaces[kept]
