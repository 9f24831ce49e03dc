"""The heaviest union of at most k parallel stripes, in any direction.

Branch and bound on the direction. Wide ranges are bounded by histograms (`sectors`), narrow ones by
exact ranks (`ranks`). A narrow range is split at a direction in which two points tie, which leaves
that direction out: the best stripes never need one (Lemma 8, corrected).
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kgon.arrays import Floats, Integers, Witness
from kgon.solvers.search import Search, Step, branch_and_bound
from kgon.solvers.stripes.edges import best_sum, live_places
from kgon.solvers.stripes.order import best_across, order_across, reorder
from kgon.solvers.stripes.ranks import (
    ActiveSet,
    middle_crossing,
    narrow,
    spans,
    weight_below,
    weight_limits,
)
from kgon.solvers.stripes.sectors import Projector

_FIRST_SECTORS, _FEWEST_FOR_SECTORS = 16, 300
_POINTS_PER_SECTOR = 4  # histograms serve until there is a sector for each this many points
_LITTLE_GAIN = 0.99  # or until halving a sector leaves this share of its doubt, as ties do
_LEAST_WORK, _MOST_WORK, _NODE_COST = 500_000, 2_000_000, 300  # in points read


class Sector(NamedTuple):
    """The directions between two shares of the half turn."""

    first: float
    last: float
    doubt: int
    projector: Projector


class Arc(NamedTuple):
    """The directions strictly between two exact ones."""

    first: Floats
    last: Floats
    projector: Projector


def solve(points: Floats, weights: Integers, count: int, search: Search) -> None:
    solver = _StripeSolver(points, weights, count, search)
    search.offer(*best_across(points, weights, count, solver.promising_direction(), True))
    branch_and_bound(search, solver.roots(), solver.expand)


class _StripeSolver:
    def __init__(self, points: Floats, weights: Integers, count: int, search: Search) -> None:
        self.points, self.weights, self.count, self.search = points, weights, count, search
        self.projector = Projector(points, weights, count)
        largest = 2**53 // len(points)  # so that sums of levels cannot overflow
        typical = np.median(weights[weights < 0]), np.median(weights[weights > 0])
        self.levels = np.clip(typical, -largest, largest).astype(np.int64)

    def promising_direction(self) -> Floats:
        """The best of a ring of directions, and of finer fans around that one."""
        best, step = 0.5, 1 / _FIRST_SECTORS
        while 1 / step < min(len(self.points) / 16, 2048):
            shares = [(best + turn * step) % 1 for turn in range(-8, 8)]
            ratings = self.search.map(lambda share: self.projector.rate(share, share, 64), shares)
            best, step = shares[np.argmax([rating.guess for rating in ratings])], step / 8
            if self.search.stopped:
                break
        return self.projector.direction(best)

    def roots(self) -> list[tuple[int, Sector | Arc]]:
        projector, bound = self.projector, self.search.bound
        if len(self.points) < _FEWEST_FOR_SECTORS:
            return [(bound, Arc(projector.direction(0), projector.direction(1), projector))]
        ends = pairwise(np.linspace(0, 1, _FIRST_SECTORS + 1).tolist())
        return [(bound, Sector(first, last, 2**62, projector)) for first, last in ends]

    def expand(self, node: Sector | Arc, cutoff: int) -> Step[Sector | Arc]:
        if self.search.stopped:
            return Step()
        return (
            self._halve(node, cutoff)
            if isinstance(node, Sector)
            else self._depth_first(node, cutoff)
        )

    def _halve(self, sector: Sector, cutoff: int) -> Step[Sector | Arc]:
        middle, sectors = (sector.first + sector.last) / 2, round(2 / (sector.last - sector.first))
        projector = sector.projector.within(sector.first, sector.last)
        direction, most_sectors = projector.direction, len(projector.points) // _POINTS_PER_SECTOR
        children: list[tuple[int, Sector | Arc]] = []
        guesses = []
        for first, last in ((sector.first, middle), (middle, sector.last)):
            bound, guess, doubt = projector.rate(first, last, sectors, cutoff)
            guesses.append((guess, (first + last) / 2))
            if 2 * sectors > most_sectors or doubt > _LITTLE_GAIN * sector.doubt:
                children.append((bound, Arc(direction(first), direction(last), projector)))
            else:
                children.append((bound, Sector(first, last, doubt, projector)))
        guess, share = max(guesses)
        if 4 * guess <= 3 * self.search.value + cutoff:
            return Step(children)
        return Step(children, *self._best_across(projector, direction(share), True))

    def _depth_first(self, arc: Arc, cutoff: int) -> Step[Sector | Arc]:
        """Search depth first for a fixed amount of work, and hand back the ranges left open."""
        projector, count = arc.projector, self.count
        order = order_across(projector.points, arc.first, True)
        places = np.arange(len(order) + 1)
        active = ActiveSet(
            projector.points.take(order, axis=0), projector.weights[order], places, 0 * places
        )
        # An entry's points are in their order at `near`, and turn on or back to `far`.
        stack = [(self.search.bound, active, arc.first, arc.last, False)]
        budget = min(max(8 * len(order), _LEAST_WORK), _MOST_WORK)
        value, found = self.search.value, None
        while stack and budget > 0 and not self.search.stopped:
            ceiling, active, near, far, back = stack.pop()
            if ceiling <= cutoff:
                continue
            budget -= len(active.points) + len(active.ranks) + _NODE_COST
            order, passed = reorder(active.points, far, back)
            spanned = spans(active, order, passed)
            least, most = weight_limits(active, spanned, self.levels)
            bound = best_sum(least, most, count)
            if bound <= cutoff:
                continue
            live, below = live_places(least, most, count, cutoff), weight_below(active, order)
            if (reached := best_sum(below, below, count)) > value:
                value, found, cutoff = reached, (far, back), max(cutoff, reached)
            active, order = narrow(active, order, spanned, live)
            bound, middle = min(bound, ceiling), np.empty(4)
            if middle_crossing(active.points, order, middle):
                turned = ActiveSet(
                    active.points.take(order, axis=0), active.weights[order], *active[2:]
                )
                stack += [
                    (bound, turned, far, middle, not back),
                    (bound, active, near, middle, back),
                ]
            else:  # one more look is exact, and must be taken here or it would be this one again
                stack.append((bound, active, near, far, back))
                budget = max(budget, 1)
        children = [
            (bound, Arc(far, near, projector) if back else Arc(near, far, projector))
            for bound, _, near, far, back in stack
        ]
        return Step(children, *self._best_across(projector, *found)) if found else Step(children)

    def _best_across(
        self, projector: Projector, direction: Floats, after: bool
    ) -> tuple[int, Witness | Callable[[], Witness]]:
        """The value comes from the projector's points, and the witness, if wanted, from all."""
        value, witness = best_across(
            projector.points, projector.weights, self.count, direction, after
        )
        if projector is self.projector:
            return value, witness
        return value, lambda: best_across(self.points, self.weights, self.count, direction, after)[
            1
        ]
