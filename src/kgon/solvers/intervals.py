"""The heaviest union of at most k intervals, in O(kn) on points that are in order."""

import numpy as np

from kgon.arrays import Floats, Integers, Witness, weight_of
from kgon.geometry.runs import heaviest_runs
from kgon.solvers.search import Search


def solve(points: Floats, weights: Integers, count: int, search: Search) -> None:
    inside = heaviest_runs(weights, count)
    # One row tells all the intervals, since the points are in order.
    search.offer(weight_of(weights, inside), [inside[None]])
    search.tighten(0)


def solve_as_parts(weights: Integers, count: int, search: Search) -> None:
    """The same for convex parts with flat sides, on points that lie on one line."""
    search.offer(*best_in_order(weights, np.arange(len(weights)), count))
    search.tighten(0)


def best_in_order(weights: Integers, order: Integers, count: int) -> tuple[int, Witness]:
    """The best runs of the points in this `order`, each as a part with two cuts."""
    inside = heaviest_runs(weights[order], count)
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    ends = np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2)
    witness = [np.stack([ranks >= first, ranks < end]) for first, end in ends.tolist()]
    return weight_of(weights[order], inside), witness
