"""Search all normals by making one row after another tight, down to the arrangement's vertices.

The normals that satisfy a best set of rows are a cone. It has a facet, where some row is tight; on
that *flat* of normals it is again a cone, and so on down. `pivots` says which rows to try. Once a
row has been tried, it bounds the cone of no set that is left, there or on any flat within: so it is
never a pivot again. With e errors, n rows and k axes this takes time of about n C(e, k - 2), and
ties only make it quicker. Where floats cannot tell whether two rows are parallel, integers do.
"""

import itertools
import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from kgon.arrays import Flag, Floats, Integers, Mask
from kgon.compile.intrinsics import is_raised
from kgon.compile.jit import inner_kernel, kernel, signed
from kgon.solvers.halfspace.elimination import TINY, Levels, eliminate, first_level, settle
from kgon.solvers.halfspace.pivots import (
    PivotBuffers,
    find_reference,
    new_buffers,
    pivots_by_histogram,
    pivots_by_reference,
    whiten,
)
from kgon.solvers.halfspace.systems import GiveUpError, System
from kgon.solvers.search import Search, Step, branch_and_bound

WORK = 4_000_000  # rows visited in one step: some tens of milliseconds
_MOST_LEFT = 64  # flats that a step hands back
_MOST_ENTRIES = 4_000_000  # on all levels together, which takes about 70 MB a thread
_PADDING = 16  # rows to a vector loop


@dataclass(frozen=True)
class Flat:
    """The normals at which the rows of `path` are tight."""

    system: System
    lost: int
    """The mass lost apart from the system's rows."""
    path: Integers
    allowed: Mask
    """The rows that may still be pivots."""
    unsure: bool = False
    """Whether floats could not take the last step of the path."""

    @classmethod
    def of(cls, system: System) -> Self:
        """All normals."""
        return cls(system, 0, np.empty(0, np.int64), np.ones(len(system.masses), np.bool_))


class _Left(NamedTuple):
    """Room for the flats that a step hands back."""

    paths: Integers
    """Each is its length, whether its last step is unsure, and its pivots."""
    allowed: Mask


def expected_work(count: int, size: int, errors: float) -> float:
    """About the rows that a search visits, if the best normal loses `errors` of `count` rows."""
    if count * size**2 > _MOST_ENTRIES:
        return math.inf
    pivots = max(size - 2, 0)
    return (count + 40) * math.prod(
        (1.2 * errors + 2 + pivots + i) / i for i in range(1, pivots + 1)
    )


def search_flats(system: System, total: int, search: Search, most_unsure: float = math.inf) -> None:
    """Search until `search.done`, or until more than `most_unsure` flats have needed integers."""
    rounded, unsure = system, itertools.count(1)
    exact = cache(lambda: rounded.exact(np.arange(len(rounded.masses))))
    system = replace(system, exact=lambda members: exact()[members])

    def expand(flat: Flat, cutoff: int) -> Step[Flat]:
        if search.stopped:
            return Step()
        if flat.unsure and next(unsure) > most_unsure:
            raise GiveUpError
        flat = _eliminate_exactly(flat) if flat.unsure else flat
        left, loss, satisfied = _search_flat(flat, total - cutoff, search.stop)
        value = total - loss if loss < total - cutoff else 0
        children = [(search.bound, child) for child in left]
        return Step(children, value, lambda: [flat.system.inside(satisfied)[None]])

    with suppress(GiveUpError):
        branch_and_bound(search, [(search.bound, Flat.of(system))], expand, 16)


def surely_lose(system: System, members: Integers, mass: int, stop: Flag) -> bool:
    """Whether floats show at once that every normal loses this much of a few members."""
    left, loss, _ = _search_flat(Flat.of(system.take(members, np.copy)), mass, stop)
    return not left and loss >= mass


def _search_flat(flat: Flat, limit: int, stop: Flag) -> tuple[list[Flat], int, Mask]:
    """Search for a while. Returns the flats left, and the least loss and its rows."""
    system, (count, size) = flat.system, flat.system.rows.shape
    if not count:
        return [], flat.lost, flat.allowed
    width = -(-count // _PADDING) * _PADDING
    levels = first_level(system, flat.lost, flat.allowed, width)
    buffers = new_buffers(system, width)
    pivots, best = np.empty((size + 2, width + 1), np.int64), np.empty(width, np.bool_)
    left = _Left(
        np.empty((_MOST_LEFT + size, size + 2), np.int64),
        np.empty((_MOST_LEFT + size, width), np.bool_),
    )
    loss, found = _depth_first(levels, buffers, flat.path, pivots, limit, WORK, best, left, stop)
    flats = [
        Flat(system, flat.lost, path[2 : 2 + path[0]], allowed[:count].copy(), bool(path[1]))
        for path, allowed in zip(left.paths[:found], left.allowed, strict=False)
    ]
    return flats, loss, best[:count]


def _eliminate_exactly(flat: Flat) -> Flat:
    """The flat as a system of its own, in which every row is certainly not 0."""
    parent, members = flat.system, np.arange(len(flat.system.masses))
    rows, divisor, lost = parent.exact(members), 1, flat.lost
    satisfied = np.zeros(len(members), np.bool_)
    for pivot in flat.path.tolist():
        tight = rows[members.searchsorted(pivot)]
        column = int(np.abs(tight).argmax())
        above, minors = rows[:, column] > 0, rows * tight[column] - rows[:, column, None] * tight
        rows, divisor = np.delete(minors, column, axis=1) // divisor, tight[column]
        parallel = ~(rows != 0).any(axis=1)
        masses = parent.masses[members] * parallel
        sides = int(masses @ above), int(masses @ ~above)
        satisfied[members] = above == (sides[0] >= sides[1])
        members, rows, lost = members[~parallel], rows[~parallel], lost + min(sides)

    rows //= np.gcd.reduce(rows, axis=1, keepdims=True, initial=0)

    def inside(own: Mask) -> Mask:
        signs = satisfied.copy()
        signs[members] = own
        return parent.inside(signs)

    rounded = (rows / np.abs(rows).max(axis=1, keepdims=True, initial=0)).astype(np.float64)
    rounded[(rounded == 0) & (rows != 0)] = TINY**2  # only an exact 0 may look like one
    system = System(rounded, parent.masses[members], rows.__getitem__, inside)
    return Flat(system, lost, flat.path[:0], flat.allowed[members])


@kernel
def _depth_first(
    levels: Levels,
    buffers: PivotBuffers,
    start: Integers,
    pivots: Integers,
    limit: int,
    budget: int,
    best: Mask,
    left: _Left,
    stop: Flag,
) -> tuple[int, int]:
    """Search the flat of the pivots `start` for losses below `limit`, until `budget` is spent.

    Returns the least loss, whose rows are in `best`, and the number of flats `left`.
    `pivots[level]` are those still to try there, with their number last; `pivots[-1]` is the path.
    """
    size, width = levels.values.shape[1:]
    path, level, others, found, work = pivots[-1], signed(0), 1, signed(0), 0
    fresh, begun = True, False  # whether the level is new; and any pivot beyond `start` was tried
    while level >= 0:
        waiting = pivots[level]
        if fresh:
            waiting[width], loss = _list_pivots(
                levels, level, others, buffers, start, limit, waiting
            )
            for row in range(width * (loss < limit)):
                unsettled = levels.masses[level, row] > 0
                best[row] = buffers.heights[row] > 0 if unsettled else levels.satisfied[row]
            limit, fresh = min(limit, loss), False
        spent = begun and (work > budget or found >= _MOST_LEFT or is_raised(stop))
        hopeless = levels.lost[level] >= limit
        if not hopeless and (waiting[width] < 0 or (spent and waiting[width] > 0)):
            _hand_back(left, found, path[:level], waiting[width] < 0, levels.allowed[level])
            found += 1
        if hopeless or spent or waiting[width] <= 0:
            level -= 1
            continue
        waiting[width] -= 1
        pivot = path[level] = waiting[waiting[width]]
        # A row that is parallel to an earlier pivot has been tried with it.
        if levels.allowed[level, pivot] or level < len(start) or level == size - 1:
            column = _pivot_column(levels, level, pivot, buffers.factors[level])
            eliminate(levels, level, pivot, column, buffers.spare)
            others = settle(levels, level, pivot, column, buffers.spare)
            work += (width + 32) * (1 + (size - level > 3))
            level, fresh, begun = level + 1, True, level >= len(start)
    return limit, found


@inner_kernel
def _list_pivots(
    levels: Levels,
    level: int,
    others: int,
    buffers: PivotBuffers,
    start: Integers,
    limit: int,
    pivots: Integers,
) -> tuple[int, int]:
    """The number of `pivots` of a level with so many unsettled rows, and the loss of a normal.

    That normal is at `buffers.heights`; if none is certain, the loss is at least `limit`. The
    number is -1 if rows are unsure (`others` is -1), and a better normal may hang on them.
    """
    axes, masses = levels.values.shape[1] - level, levels.masses[level]
    if others == 0 or levels.lost[level] >= limit:
        return 0, levels.lost[level]
    if others < 0 and axes != 2:
        return -int(axes > 2 or levels.lost[level] + _lighter_side(levels, level) < limit), limit
    whiten(levels, level, buffers)
    if level < len(start) or axes == 1:
        pivots[0] = start[level] if level < len(start) else _any_row(masses)
        return 1, limit
    if axes == 2:
        return pivots_by_histogram(levels, level, buffers, limit, pivots, others > 0), limit
    find_reference(levels, level, buffers, min(5 << (axes - 3), 200))
    return pivots_by_reference(levels, level, buffers, limit, pivots)


@inner_kernel
def _hand_back(left: _Left, slot: int, path: Integers, unsure: bool, allowed: Mask) -> None:
    left.paths[slot, 0], left.paths[slot, 1] = len(path), unsure
    for level in range(len(path)):
        left.paths[slot, 2 + level] = path[level]
    for row in range(len(allowed)):
        left.allowed[slot, row] = allowed[row]


@inner_kernel
def _lighter_side(levels: Levels, level: int) -> int:
    """The least loss among the rows of a level with one axis."""
    above = below = 0
    for row, mass in enumerate(levels.masses[level]):
        above += mass * (levels.values[level, 0, row] > 0)
        below += mass * (levels.values[level, 0, row] < 0)
    return min(above, below)


@inner_kernel
def _any_row(masses: Integers) -> int:
    row = 0
    while not masses[row]:
        row += 1
    return row


@inner_kernel
def _pivot_column(levels: Levels, level: int, pivot: int, factor: Floats) -> int:
    """The pivot's largest sure entry, for its column's spread, and among integers if it can be.

    Integers then stay exact. At first it is the constant column: that subtracts the pivot from the
    points, which leaves exact zeros where they share a value.
    """
    column, best = 0, (-1, 0.0)
    for axis in range(len(factor) - level):
        value, spread = abs(levels.values[level, axis, pivot]), factor[axis, axis]
        for other in range(axis):
            spread += factor[axis, other] ** 2 * factor[other, other]
        rank = int(levels.divisors[level, axis] > 0) + (level == axis == 0), value * value / spread
        if value > levels.errors[level, axis, pivot] and rank > best:
            column, best = axis, rank
    return column
