"""A bound that works in any number of columns: rows that cannot all be satisfied, set by set.

If a positive combination of some rows is 0, every normal loses one of them. Charge each such set
the least mass that any of its rows has left. No mass is charged twice, so the charges add up.
"""

from collections.abc import Iterator
from itertools import accumulate, count, islice

import numpy as np

from kgon.arrays import Floats, Integers
from kgon.geometry.exact import null_vector
from kgon.solvers.halfspace.blocks import MARGIN
from kgon.solvers.halfspace.systems import System

_BATCH = 16
_POOL = 64  # rows for each column among which a conflict is sought
_EXACT_COLUMNS = 48  # beyond this, one check in integers would hold up a stop
_MOST_COLUMNS = 200  # and beyond this, one search for a conflict would


def least_losses_of_conflicts(system: System, normal: Floats) -> Iterator[int]:
    """Without end: losses that no normal gets below, from one random packing after another."""
    for seed in count():
        packing = _pack(system, normal, seed)
        while losses := list(islice(packing, _BATCH)):
            yield losses[-1]
        yield 0


def _pack(system: System, normal: Floats, seed: int) -> Iterator[int]:
    """Ever larger losses: one try at a conflict for each row that `normal` loses."""
    heights = system.rows @ normal
    lost = np.flatnonzero(heights < 0)
    pool = np.random.default_rng(seed).permutation(np.flatnonzero(heights > 0))
    left = system.masses.copy()
    found = conflicts(system, lost[np.argsort(heights[lost])], pool, left, _POOL)
    return accumulate(charge(left, members) if len(members) else 0 for members in found)


def charge(left: Integers, members: Integers) -> int:
    """Take from the masses that are `left` the most that all points of a conflict have."""
    amount = int(left[members].min())
    left[members] -= amount
    return amount


def conflicts(
    system: System, targets: Integers, pool: Integers, left: Integers, width: int
) -> Iterator[Integers]:
    """Conflicts of one target with rows of the `pool`, and an empty one after each target.

    The caller must `charge` each to the masses `left`. A try sees `width` rows for each column.
    """
    size = system.rows.shape[1]
    for row in targets if size <= _MOST_COLUMNS else ():
        while left[row]:
            near = pool[: width * size]
            if not len(members := _conflict(system, row, near[left[near] > 0])):
                break
            yield members
            spent = np.count_nonzero(left[near] == 0)
            pool[spent : len(near)] = near[left[near] > 0]
            pool = pool[spent:]
        yield pool[:0]


def _conflict(system: System, row: int, others: Integers) -> Integers:
    """Rows of which a positive combination is exactly 0, or none. Floats only propose them."""
    from scipy.optimize import nnls

    if not len(others):
        return others
    shares, residual = nnls(system.rows[others].T, -system.rows[row], maxiter=100 * len(others))
    members = np.sort(np.append(others[shares > 0], row))
    if residual < 1e-9:
        if _surround_origin(system.rows[members]):
            return members
        if len(members) <= _EXACT_COLUMNS:
            exact = null_vector(system.exact(members).T)
            if exact is not None and ((exact >= 0).all() or (exact <= 0).all()):
                return members[exact != 0]
    return others[:0]


def _surround_origin(rows: Floats) -> bool:
    """Whether the rows are the corners of a simplex around 0, whatever rounding did to them."""
    if len(rows) != rows.shape[1] + 1:
        return False
    simplex = np.column_stack([rows, np.ones(len(rows))])
    inverse = np.linalg.pinv(simplex)
    # For the exact simplex S, S @ inverse is I - E with |E| <= drift, in the norm of row sums.
    # Its own inverse is inverse @ (I + E + E² + ...), whose last row is 0's share of each corner.
    drift = np.abs(np.eye(len(rows)) - simplex @ inverse).sum(axis=1).max()
    drift += MARGIN * np.abs(inverse).sum()
    return bool(drift < 0.25 and inverse[-1].min() > 2 * drift * np.abs(inverse[-1]).sum())
