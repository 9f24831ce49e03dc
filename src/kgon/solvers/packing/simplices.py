"""Conflicts for all convex sets: a negative point, and a simplex of positive ones around it.

These are conflicts of the halfspace solver that have one negative row, so it finds and confirms
them. They can reach the positive weight divided by one more than the number of columns.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from kgon.arrays import Floats, Integers
from kgon.solvers.halfspace.conflicts import conflicts
from kgon.solvers.halfspace.rows import system_of
from kgon.solvers.subsample import spaced

_NARROWEST = 4  # positives for each column, among which the first tries seek a simplex
_MOST_ENTRIES = 1 << 17  # in one try, which cannot be stopped
_PATIENCE = 200  # tries in a row that fail, before more positives are taken


class Simplices:
    """A `Finder`, which tries the most central negatives first."""

    def __init__(self, points: Floats, weights: Integers) -> None:
        self.system, self.positive = system_of(points, weights, lifted=False), weights > 0
        negatives = np.flatnonzero(weights < 0)
        self.negatives = negatives[np.argsort(_remoteness(points[negatives], points[weights > 0]))]
        self.enclosed = np.zeros(len(points), dtype=np.bool_)

    def __call__(self, left: Integers, rng: Generator, passes: int) -> Iterator[Integers]:
        """Few positives are offered at first, which spares the outermost for those that need them.

        Negatives that no simplex has ever held are tried more and more seldom.
        """
        size, hopeful = self.system.rows.shape[1], rng.random(len(left)) < 2 / (2 + passes)
        targets = self.negatives[(self.enclosed | hopeful)[self.negatives]]
        for width in (_NARROWEST * 4**step for step in itertools.count()):
            pool, failures = rng.permutation(np.flatnonzero(self.positive & (left > 0))), 0
            for members in conflicts(self.system, targets[left[targets] > 0], pool, left, width):
                self.enclosed[members] = True
                yield members
                if (failures := 0 if len(members) else failures + 1) > _PATIENCE:
                    break
            if width * size >= min(len(pool), _MOST_ENTRIES // size):
                return


def _remoteness(points: Floats, cloud: Floats) -> Floats:
    """The squared Mahalanobis distance from the cloud, with far values drawn in."""
    cloud = spaced(cloud, 4096)
    low, middle, high = np.quantile(cloud, [0.1, 0.5, 0.9], axis=0)
    scale = np.where(high > low, high - low, 1)
    offsets, cloud = (((own - middle) / scale).clip(-4, 4) for own in (points, cloud))
    return np.einsum("ij,ij->i", offsets @ np.linalg.pinv(cloud.T @ cloud, rcond=1e-9), offsets)
