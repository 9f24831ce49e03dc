"""A bound on all shapes with few flat sides, from pairs of points that few sides can separate.

Pair positive points with negative ones: a *flow* along edges, within each point's weight. A side
*crosses* an edge if it keeps the positive end and sheds the negative one. A polytope, or any union
of polytopes, gets an end of each edge wrong unless one of its sides crosses that edge. So

    errors >= total flow − sides * (the most flow that one halfspace crosses).

A convex shape also loses the unpaired positive weight beyond any one of its sides, hence at least
the mean over its sides. That share is taken off what each halfspace crosses.

`flow` seeks the best flow in floating point, on the few thousand nodes that `coarsening` makes of
any number of points. Any flow gives a valid bound: `separation` proves what the worst halfspace
does to it. docs/solvers/polyhedra.md has the argument.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from kgon.arrays import Floats, Integers, Mask, chosen, positive_weight, weight_of
from kgon.solvers.crossing.coarsening import Coarsening
from kgon.solvers.crossing.coordinates import ranked, strata, whitened
from kgon.solvers.crossing.flow import Flow
from kgon.solvers.crossing.separation import Separation, Sides, upright_crossings
from kgon.solvers.search import Search

MOST_COLUMNS = 5
"""With more, no time is enough to try all directions of slanted sides."""

_NODES, _STEPS, _DIRECTIONS = 3000, 14, 12
_GROWTH = 1.3  # of both the steps and the directions, from one round to the next


def tighten(
    points: Floats, weights: Integers, sides: Sides, search: Search, flipped: bool = False
) -> Iterator[None]:
    """Tighten the bound in rounds without end, each of which takes about twice as long.

    With `flipped`, it is the complements of the shapes that have these `sides`.
    """
    gains, sign = positive_weight(weights), -1 if flipped else 1

    def inside() -> Mask:
        return chosen(search.best[1], len(points)) ^ flipped

    # One error of this size is too many already, and less weight only lowers the errors.
    clipped = (sign * weights).clip(search.value - gains - 1, gains - search.value + 1)
    everything = [(np.arange(len(points)), np.arange(points.shape[1]))]
    provers = [
        _Prover(points[rows][:, columns], clipped[rows], rows, sides, search)
        for rows, columns in (everything if sides.upright else strata(points, weights))
    ]
    for level in itertools.count():
        for prover in provers:
            if not search.done:
                prover.advance(level, inside())
                search.tighten(gains - sum(prover.errors for prover in provers))
        yield


class _Prover:
    """The flow on some of the points, and the most `errors` that it has proven for them."""

    def __init__(
        self, points: Floats, weights: Integers, rows: Integers, sides: Sides, search: Search
    ) -> None:
        self.points, self.rows, self.sides, self.search = points, rows, sides, search
        self.image = ranked(points) if sides.upright else whitened(points, weights)
        self.shift = 52 - int(np.abs(weights).sum()).bit_length()  # bits for fractions of a flow
        self.shift = max(self.shift, 0)
        self.weights = (weights * np.isfinite(self.image.margins)) << self.shift
        self.errors = self.size = 0

    def advance(self, level: int, inside: Mask) -> None:
        """Improve the flow and prove its bound. `inside` is the best shape so far."""
        inside, effort = inside[self.rows], _GROWTH**level
        reached = positive_weight(self.weights) - weight_of(self.weights, inside)
        size = _NODES << level // 3
        size = len(inside) if len(inside) <= 4 * size else size
        if reached >> self.shift <= self.errors:
            return
        if size != self.size:
            self.size = size
            self.nodes = Coarsening(self.image.coordinates, self.weights, inside, size)
            self.flow = Flow(self.nodes.coordinates, self.nodes.weights, self.sides)
        dimension = self.points.shape[1]
        directions = int(_DIRECTIONS * effort * min(dimension, 4) ** 2 / 2)
        work = self.flow.improve(int(_STEPS * effort), directions, self.search)
        if self.search.stopped:
            return
        edges = self.nodes.refine(*self.flow.edges())
        total = int(edges.amounts.sum())
        if self.sides.upright:
            crossed = upright_crossings(self.points, edges) * (self.sides.most // (2 * dimension))
        else:
            separation = Separation(self.image, edges, self.sides, 1024 << min(level // 2, 6))
            work = 2 * work * max(len(inside) // (4 * size), 1)
            crossed = separation.prove(total - reached, work, self.search)
            self.flow.heed(separation.worst_direction())
        self.errors = max(self.errors, -(crossed - total >> self.shift))
