"""Every subset that a family cuts from a few points, listed in integer arithmetic.

A subset is a bit set, with bit i for point i. A table has one flag for each of the 2**n subsets.
"""

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from kgon.arrays import Integers, Mask
from kgon.families import (
    Balls,
    Boxes,
    Family,
    Halfspaces,
    Intervals,
    Polygons,
    Polyhedra,
    Stripes,
    Unions,
    prepare,
    solve,
)
from kgon.solvers.budget import Budget
from kgon.theory.exact_points import Row, dot


def most_listed(dimension: int) -> int:
    """The most points whose subsets are listed."""
    return 20 if dimension <= 3 else 12


def subset_table(family: Family, rows: Sequence[Row]) -> Mask:
    """Which subsets of the points some shape of the family contains, and no others."""
    if not rows:
        return np.ones(1, dtype=np.bool_)
    match family:
        case Halfspaces():
            return _halfspaces(rows)
        case Polygons(sides=k) | Polyhedra(faces=k):
            return _intersections(_halfspaces(rows), k or len(rows))
        case Unions(family=part, parts=m):  # reversing a table takes complements
            return _intersections(subset_table(part, rows)[::-1], m)[::-1]
        case Balls(center=None):
            # A ball is a halfspace of the lifted points that leaves out the one at infinity.
            above = (0,) * (len(rows[0]) + 1) + (1,)
            return _positive_sides([*((1, *p, dot(p, p)) for p in rows), above])[: 1 << len(rows)]
        case Balls():
            return _table([0, *np.cumsum(_ties([dot(p, p) for p in rows]))], len(rows))
        case Intervals(count=k):
            return _runs([rows], k)
        case Boxes():
            return functools.reduce(_meet, (_runs([axis], 1) for axis in zip(*rows, strict=True)))
        case Stripes(count=k):
            return _runs(_projections(rows), k)
    return _by_solving(family, rows)


def _by_solving(family: Family, rows: Sequence[Row]) -> Mask:
    """For a family with no listing of its own: ask its solver for each subset in turn."""
    prepared, budget = prepare(family, np.array(rows, dtype=np.float64)), Budget()

    def fits(subset: int) -> bool:
        weights = (subset >> np.arange(len(rows)) & 1) * 2 - 1
        result = solve(family, prepared, weights, budget)
        if result.stopped:
            raise KeyboardInterrupt
        return result.value == subset.bit_count()

    return budget.run(lambda: np.array([fits(subset) for subset in range(1 << len(rows))]))


def _table(subsets: Iterable[int], count: int) -> Mask:
    table = np.zeros(1 << count, dtype=np.bool_)
    table[list(subsets)] = True
    return table


def _halfspaces(rows: Sequence[Row]) -> Mask:
    return _positive_sides([(1, *row) for row in rows])


def _positive_sides(vectors: Sequence[Row]) -> Mask:
    """The subsets on which a linear function that is zero at none of the vectors is positive.

    Such a function can be moved until it first vanishes on one line of vectors. The others then
    keep their signs modulo that line, and those on it take the sign of their direction, or the
    opposite. So recurse on each line in turn.
    """
    known: dict[int, set[int]] = {0: {0}}  # by the vectors left, which fix what was factored out

    def sides(left: dict[int, Row]) -> set[int]:
        found: set[int] = set()
        every = waiting = sum(left)
        for own, line in left.items():
            if not own & waiting:
                continue
            rest = every - own  # if this is known, no other vector is on the line
            if rest not in known:
                reduced = {bit: _eliminate(vector, line) for bit, vector in left.items()}
                off = {bit: vector for bit, vector in reduced.items() if any(vector)}
                if (rest := sum(off)) not in known:
                    known[rest] = sides(off)
            along = sum(bit for bit in left if not bit & rest and dot(left[bit], line) > 0)
            found |= {subset | on for subset in known[rest] for on in (along, every - rest - along)}
            waiting &= rest
        return found

    return _table(sides({1 << i: vector for i, vector in enumerate(vectors)}), len(vectors))


def _eliminate(vector: Row, line: Row) -> Row:
    """A positive multiple of `vector`, plus the multiple of `line` that clears its first axis."""
    pivot, share = next((a, b) for a, b in zip(line, vector, strict=True) if a)
    if pivot < 0:
        pivot, share = -pivot, -share
    cleared = [pivot * b - share * a for a, b in zip(line, vector, strict=True)]
    divisor = math.gcd(*cleared) or 1
    return tuple(value // divisor for value in cleared)


def _intersections(table: Mask, count: int) -> Mask:
    """The intersections of at most `count` subsets of the table, which holds the whole set."""
    reached = table
    for _ in range(count - 1):
        reached, before = _meet(reached, table), reached
        if reached.all() or (reached == before).all():
            break
    return reached


def _meet(first: Mask, second: Mask) -> Mask:
    """The intersections of one subset from each table, in O(n 2**n).

    A pair meets in a superset of S exactly if both are supersets of S, so count those pairs, and
    undo the sum over supersets. No count is above 4**n.
    """
    pairs = _over_supersets(first, np.add) * _over_supersets(second, np.add)
    return _over_supersets(pairs, np.subtract) > 0


def _over_supersets(values: Mask | Integers, combine: np.ufunc) -> Integers:
    totals = values.astype(np.int64)
    for bit in range(len(totals).bit_length() - 1):
        halves = totals.reshape(-1, 2, 1 << bit)
        combine(halves[:, 0], halves[:, 1], out=halves[:, 0])
    return totals


def _ties(keys: Sequence[Any]) -> list[int]:
    """The bit set of the points with each key, in the keys' order."""
    return [sum(1 << i for i, own in enumerate(keys) if own == key) for key in sorted(set(keys))]


def _runs(orders: Sequence[Sequence[Any]], count: int) -> Mask:
    """The subsets that are at most `count` runs in one of the orders. Each ties the same points."""
    patterns = np.arange(1 << len(set(orders[0])))
    patterns = patterns[np.bitwise_count(patterns & ~(patterns << 1)) <= count]
    table = _table([], len(orders[0]))
    for keys in orders:
        subsets = np.zeros(1, dtype=np.int32)  # by pattern, whose bit j takes the j-th key
        for tie in _ties(keys):
            subsets = np.concatenate([subsets, subsets | tie])
        table[subsets[patterns]] = True
    return table


def _projections(rows: Sequence[Row]) -> list[Sequence[Row]]:
    """The points' order across each direction between two of them, turned by a hair."""
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in itertools.combinations(set(rows), 2)]
    return [[(u * y - v * x, u * x + v * y) for x, y in rows] for u, v in steps or [(1, 0)]]
