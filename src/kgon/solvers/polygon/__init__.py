"""The heaviest intersection of at most k halfplanes, open or closed, for any weights.

docs/solvers/polygons.md has the argument. From the top down:

    anchors, hull_anchors          a few points, of which every winning polygon holds one
      epsilon_net                  anchors for weak optima among many points
      hull_dp, edges               the best convex set, exactly
    anchored, nodes                branch and bound on the polygons around one anchor
      candidates, lines, cuts      the sides to choose from: cells of lines, then single lines
      prune                        one pass of the bound over a node's candidates
        dp, gains, paths           the dynamic program, what it adds up, and its best path
        bundles, sectors           how it groups the candidates, and the points
      depth, survivors, tangents   every other rule that rules out a candidate
      local_search, climbing       good polygons, which prove nothing
    polar, shear, ties             coordinates and their error; points piled on one value
"""

import math
from contextlib import suppress

import numpy as np

from kgon.arrays import Floats, Integers
from kgon.solvers.intervals import solve_as_parts
from kgon.solvers.polygon import anchors, hull_anchors
from kgon.solvers.polygon.cuts import cuts_of
from kgon.solvers.polygon.hull_dp import Hulls, ring_cuts
from kgon.solvers.polygon.local_search import from_best
from kgon.solvers.polygon.nodes import Task, TooLargeError
from kgon.solvers.search import Search

_MOST_SIDES = 32


def solve(points: Floats, weights: Integers, sides: int | None, search: Search) -> None:
    search.offer(int(weights.sum()), [np.ones((0, len(points)), dtype=np.bool_)])
    if sides == 1:
        from kgon.solvers import halfspace

        halfspace.solve(points, weights, search)
    elif _collinear(points):
        solve_as_parts(weights, 1, search)
    elif sides is None:
        _solve_convex(Task(points, weights, _MOST_SIDES, search))
    else:
        task = Task(points, weights, sides, search)
        with suppress(TooLargeError):
            anchors.solve(task)
        _search_locally(task, math.inf)


def search_locally(points: Floats, weights: Integers, sides: int | None, search: Search) -> None:
    """Offer a good polygon, starting from the best so far. With no slack it tries harder."""
    search.offer(int(weights.sum()), [np.ones((0, len(points)), dtype=np.bool_)])
    if _collinear(points):
        solve_as_parts(weights, 1, search)
    else:
        effort = max(1.5e7 if search.slack else 1.2e8, 50 * len(points))
        from_best(Task(points, weights, sides or _MOST_SIDES, search), effort)


def _solve_convex(task: Task) -> None:
    """Any number of sides. With too many positives for `Hulls`, there is no exact method."""
    search, cost = task.search, hull_anchors.cost(task)
    if cost > 1e9:
        _search_locally(task, 1 if cost < math.inf else math.inf)
    if cost < math.inf and not search.done:
        floor = search.cutoff
        hulls = Hulls.of(task.points, task.weights, task.shear, floor, search)
        if hulls.scores.max() > search.value:
            search.offer(int(hulls.scores.max()), [ring_cuts(task.points, hulls.best_ring())])
        search.tighten(search.bound if search.stopped else floor)


def _search_locally(task: Task, rounds: float) -> None:
    """Ever finer histograms and longer local searches. With no time limit, three rounds do."""
    search, guess, done = task.search, None, 0
    rounds = rounds if search.budget.remaining < math.inf else min(rounds, 3)
    while done < rounds and not search.done:
        guess = from_best(task, 1e8 * 2 ** min(done, 10) + done, guess)
        if done < 3 and not search.done:
            search.tighten(task.histogram_bound(task.weights, 64 << done))
        done += 1


def _collinear(points: Floats) -> bool:
    """Only the points on the line between the first and the last are kept by it both ways round."""
    lines = points[[[0, -1], [-1, 0]]].reshape(2, 4)
    return all(cuts_of(some, lines).all() for some in (points[1:-1][:16], points[1:-1]))
