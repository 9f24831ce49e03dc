"""The steps that floating point cannot take, in integers. Each is a step nearer the end.

Work on many rows goes a chunk at a time. Once the search has stopped it is cut short, and what it
returns is not used.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from kgon.arrays import Floats, Integers, Mask
from kgon.geometry.exact import Exact, find_conflict, identity, null_vector
from kgon.solvers.halfspace.blocks import DEEPEST, MARGIN
from kgon.solvers.halfspace.systems import Cone, System
from kgon.solvers.search import Search
from kgon.solvers.subsample import spaced

_CHUNK = 2048
_TIP = 1 / 64
_MUST = 2**55  # more than all masses together


def resolve(cone: Cone, search: Search) -> list[Cone]:
    """Cones that hold all the sign patterns of a degenerate one."""
    corners, focus = cone.exact_corners(), cone.focus
    if has_few_members(cone):
        return _play(cone, corners)
    if focus is None:
        null = common_null_vector(cone.system, cone.members, search)
        if null is not None:
            return _facets(cone, corners, null)
        if len(cone.members) > _CHUNK and (parts := _cut_tip(cone, search)):
            return parts
        if len(cone.members) < len(cone.system.rows):  # it may only have run out of bits
            return [_change_basis(cone, corners, search)]
        focus = _pick_row(cone)
    heights = corners @ cone.system.exact(cone.members[focus : focus + 1])[0]
    a, b = heights.argmax(), heights.argmin()
    if heights[a] <= 0 or heights[b] >= 0:
        return [_change_basis(cone, corners, search)]
    # Split an edge right on the row. That leaves it one more zero, so a few splits decide it.
    fresh = corners[b] * heights[a] - corners[a] * heights[b]
    origins = [corners.copy(), corners.copy()]
    origins[0][a] = origins[1][b] = fresh // np.gcd.reduce(fresh)
    return [replace(cone, origin=origin, path=cone.path[:0], focus=focus) for origin in origins]


def has_few_members(cone: Cone) -> bool:
    return len(cone.members) <= 2 * len(cone.corners) + 2


def _play(cone: Cone, corners: Exact) -> list[Cone]:
    """Finish a cone with few members, by the simplex method: satisfy all, or find a conflict."""
    conflict = find_conflict(cone.system.exact(cone.members) @ corners.T)
    if len(conflict):
        return _give_up_one(cone, conflict)
    nobody = np.zeros(len(cone.members), dtype=np.bool_)
    settled = System(
        np.empty((0, 1)), cone.system.masses[:0], cone.system.exact, _inside(cone, nobody, ~nobody)
    )
    return [Cone.spanning(settled, identity(1), cone.lost)]


def _give_up_one(cone: Cone, conflict: Integers) -> list[Cone]:
    """One cone for each member that can be the conflict's first loss.

    There the members before it must be satisfied, and so must its own opposite.
    """
    parent, members = cone.system, cone.members
    everyone, masses = np.ones(len(members), dtype=np.bool_), parent.masses[members]
    inside = _inside(cone, everyone, everyone)

    def child(row: int) -> Cone:
        signs, fixed = np.where(np.arange(len(members)) == row, -1, 1)[:, None], masses.copy()
        fixed[conflict[conflict <= row]] = _MUST
        system = System(
            parent.rows[members] * signs,
            fixed,
            lambda own: parent.exact(members[own]) * signs[own].astype(object),
            lambda own: inside(own == (signs[:, 0] > 0)),
        )
        lost = cone.lost + int(masses[row])
        return Cone(system, np.arange(len(members)), lost, cone.corners, cone.origin, cone.path)

    return [child(row) for row in conflict if masses[row] < _MUST]


def common_null_vector(system: System, members: Integers, search: Search) -> Exact | None:
    """A normal other than 0 at which every member's height is exactly 0, if there is one."""
    sample = spaced(members, 4 * system.rows.shape[1])
    while rank(system.rows[sample]) < system.rows.shape[1] and not search.stopped:
        null = null_vector(system.exact(sample))
        if null is None:
            break
        for chunk in _chunks(system.distinct(members, np.flatnonzero(null)), search):
            moving = chunk[system.exact(chunk) @ null != 0]
            if len(moving):
                sample = np.union1d(sample, moving[:1])
                break
        else:
            return None if search.stopped else null
    return None


def rank(rows: Floats) -> int:
    """A rank that rounding cannot have raised."""
    return int(np.count_nonzero(np.linalg.svd(rows, compute_uv=False) > 1e-9))


def _facets(cone: Cone, corners: Exact, null: Exact) -> list[Cone]:
    """Moving along ±null changes no member's height, and leads out through one of a few facets."""
    axis, everyone = int(np.abs(null).argmax()), np.ones(len(cone.members), dtype=np.bool_)
    null = null if null[axis] > 0 else -null
    system = cone.system.take(cone.members, _inside(cone, everyone, everyone), axis)
    shadows = np.delete(corners * null[axis] - corners[:, axis, None] * null, axis, axis=1)
    shares = null_vector(shadows.T)  # null, as a combination of the corners
    assert shares is not None
    exits = min((side for side in (shares > 0, shares < 0) if side.any()), key=np.count_nonzero)
    facets = [np.delete(shadows, corner, axis=0) for corner in np.flatnonzero(exits)]
    return [Cone.spanning(system, facet, cone.lost) for facet in facets]


def _cut_tip(cone: Cone, search: Search) -> list[Cone]:
    """If many members meet exactly at a corner: a small cone there, and the rest of the cone.

    The other members soon leave the tip, and then it is flat. This spares `_change_basis` the many.
    """
    near = np.abs(cone.system.rows[cone.members] @ cone.corners.T) <= 1024 * MARGIN
    counts, parts = near.sum(axis=0), []
    tip = int(counts.argmax())
    others = np.flatnonzero(2 * counts < counts[tip]).tolist()
    if not others or counts[tip] < _CHUNK // 2 or len(cone.path) + len(others) >= DEEPEST:
        return []
    if common_null_vector(cone.system, cone.members[near[:, tip]], search) is None:
        return []
    for other in others:
        parts.append(cone.moved(tip, other, _TIP))
        cone = cone.moved(other, tip, 1 - _TIP)
    return [*parts, cone]


def _pick_row(cone: Cone) -> int:
    """A member that passes through few corners: if the others all meet there, they are flat."""
    zeros = (np.abs(cone.system.rows[cone.members] @ cone.corners.T) <= MARGIN).sum(axis=1)
    rows = np.flatnonzero(zeros == zeros.min())
    return int(rows[len(rows) * 5 // 13])


def _change_basis(cone: Cone, corners: Exact, search: Search) -> Cone:
    """The cone in a system whose axes are its corners, which gives its rows 53 fresh bits.

    No row is 0 at all corners, so one that is nowhere negative is positive inside the cone.
    """
    parent, members = cone.system, cone.members
    axes = corners.T << _balance(parent.exact(spaced(members, 16)) @ corners.T)
    rows = np.empty((len(members), len(corners)))
    above, below = np.zeros((2, len(members)), dtype=np.bool_)
    for chunk in _chunks(np.arange(len(members)), search):
        heights = parent.exact(members[chunk]) @ axes
        above[chunk], below[chunk] = (heights > 0).any(axis=1), (heights < 0).any(axis=1)
        rows[chunk] = heights / np.abs(heights).max(axis=1, keepdims=True)
    live, masses = above & below, parent.masses[members]
    kept = members[live]
    system = System(
        rows[live],
        masses[live],
        lambda own: parent.exact(kept[own]) @ axes,
        _inside(cone, live, above),
    )
    return Cone.spanning(system, identity(len(corners)), cone.lost + int(masses @ ~above))


def _balance(heights: Exact) -> Exact:
    """For each column, the power of 2 that makes it as large as the others in a typical row."""
    sizes = np.array([[height.bit_length() for height in row] for row in heights.tolist()])
    deficits = np.where(sizes > 0, sizes.max(axis=1, keepdims=True) - sizes, -1)
    deficits.sort(axis=0)
    middles = ((deficits < 0).sum(axis=0) + len(deficits) - 1) // 2
    return np.maximum(deficits[middles, np.arange(len(middles))], 0).astype(object)


def _inside(cone: Cone, live: Mask, satisfied: Mask) -> Callable[[Mask], Mask]:
    """`System.inside` for a system of the `live` members, given which others are `satisfied`."""

    def inside(own: Mask) -> Mask:
        signs = cone.system.rows @ cone.corners[0] > 0
        signs[cone.members] = satisfied
        signs[cone.members[live]] = own
        return cone.system.inside(signs)

    return inside


def _chunks(members: Integers, search: Search) -> Iterator[Integers]:
    for start in range(0, len(members), _CHUNK):
        if not search.stopped:
            yield members[start : start + _CHUNK]
