"""Bounds in any number of columns, from *conflicts*: small sets of points that no shape gets right.

Charge each conflict an amount, so that no point is charged more than its weight in all. Any shape
gets a point of each conflict wrong, so its errors are at least the sum of the amounts.

`simplices` finds conflicts for convex sets, and `colourings` for unions of boxes. The best amounts
solve a linear program. Its prices say which points are scarce, and the next conflicts are sought
among the others. Floats only propose the amounts, which are checked and added up in integers.
"""

import itertools
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array, vstack

from kgon.arrays import Floats, Integers
from kgon.solvers.halfspace.conflicts import charge

Finder = Callable[[Integers, Generator, int], Iterator[Integers]]
"""From the weights that are left, chance and the count of earlier passes, to the tries of one pass.

A try gives the points of a conflict, or none. The caller lowers the weights before the next."""

_STEEPNESS = 24  # a point's price is its load, as a share of its weight, to this power
_STEPS, _STEPS_A_TRY = 150, 5
_THRIFT = 2.0  # a point takes part in a pass with the chance exp(-this * its price)
_NEGLIGIBLE = 1e-3  # of the least weight in a conflict


def least_errors(find: Finder, weights: Integers) -> Iterator[int]:
    """Errors that no shape gets below, after each try, without end. They never fall."""
    rng, packing, proven = np.random.default_rng(0), _Packing(np.abs(weights)), 0
    for passes in itertools.count():
        left = packing.masses * (rng.random(len(weights)) < np.exp(-_THRIFT * packing.prices))
        conflicts, amounts, total = [], [], 0
        for members in find(left, rng, passes):
            if len(members):
                conflicts.append(members)
                amounts.append(charge(left, members))
                total += amounts[-1]
            yield (proven := max(proven, total))
        if conflicts:
            packing.add(conflicts, np.array(amounts) / (1 + passes))
            for _ in range(_STEPS // _STEPS_A_TRY):
                packing.improve(_STEPS_A_TRY)
                yield proven
            proven = max(proven, packing.proven())
        yield proven


class _Packing:
    """Conflicts as the rows of a matrix of 0 and 1, with `amounts` that nearly fit the `masses`."""

    def __init__(self, masses: Integers) -> None:
        self.masses, self.prices = masses, np.zeros(len(masses))
        self.matrix = csr_array((0, len(masses)), dtype=np.int64)
        self.amounts: Floats = np.zeros(0)

    def add(self, conflicts: list[Integers], amounts: Floats) -> None:
        """In place of those that have died out."""
        alive = self.amounts > _NEGLIGIBLE * self._over_members(np.minimum, self.masses)
        starts = np.cumsum([0, *map(len, conflicts)])
        entries = np.ones(starts[-1], dtype=np.int64), np.concatenate(conflicts), starts
        new = csr_array(entries, shape=(len(conflicts), len(self.masses)))
        self.matrix = vstack([self.matrix[alive], new], format="csr")
        self.amounts = np.append(self.amounts[alive], amounts)

    def improve(self, steps: int) -> None:
        """Scale each amount towards where the prices of its points add up to 1."""
        for _ in range(steps):
            self.prices = self._loads(self.amounts) ** _STEEPNESS
            self.amounts *= (self.matrix @ self.prices + 1e-9) ** (-1 / _STEEPNESS)

    def proven(self) -> int:
        """The sum of amounts that do fit, rounded up, as errors are whole."""
        amounts = self.amounts.copy()
        for _ in range(20):  # each time, no load is left above 1, and slack is taken up
            amounts /= self._over_members(np.maximum, self._loads(amounts))
        shift = max(60 - int(self.masses.sum()).bit_length(), 0)
        whole = np.ldexp(amounts * (1 - 1e-9), shift).astype(np.int64)
        fits = (whole @ self.matrix <= self.masses << shift).all()
        return -(-int(whole.sum()) >> shift) if fits else 0

    def _loads(self, amounts: Floats) -> Floats:
        return amounts @ self.matrix / self.masses.clip(min=1)

    def _over_members(self, extreme: np.ufunc, values: Floats | Integers) -> Floats:
        return extreme.reduceat(values[self.matrix.indices], self.matrix.indptr[:-1])
