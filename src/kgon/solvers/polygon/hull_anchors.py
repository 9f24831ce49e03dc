"""Search all polygons, with anchors from the best convex sets. For up to a few thousand positives.

The best hull that misses the anchors so far bounds all polygons that do, and has the next anchor in
its middle. The winning hulls that hold that anchor also say which lines can be sides,
and which positives are barred.
"""

from dataclasses import replace

import numpy as np

from kgon.arrays import Mask, chosen, weight_of
from kgon.solvers.polygon import anchored
from kgon.solvers.polygon.hull_dp import SINGLE_EXACT, Hulls, among_positives, ring_cuts
from kgon.solvers.polygon.local_search import Guess, improved, least_useful, main_line
from kgon.solvers.polygon.nodes import Node, Task, first_node
from kgon.solvers.polygon.polar import outline_of
from kgon.solvers.polygon.tangents import tangents_of
from kgon.solvers.search import Step, branch_and_bound


def cost(task: Task) -> float:
    """About the nanoseconds that scoring the hulls takes; infinite if they do not fit in memory."""
    weights = task.weights[among_positives(task.points, task.weights)]
    positives, count = int((weights > 0).sum()), len(weights)
    pair_bytes = 70 if np.abs(weights).sum() < SINGLE_EXACT // 2 else 140
    fits = positives**2 * pair_bytes < task.search.budget.memory and (positives + 3) * count < 2e8
    return 12 * positives * (count + 2000) + positives**3 / 50 if fits else np.inf


def solve(task: Task) -> None:
    points, weights, search = task.points, task.weights, task.search
    # Weights are rounded up, if need be, to leave room for rewards and penalties.
    unit = int(np.abs(weights).sum() >> 44) + 1
    hulls = Hulls.of(points, -(-weights // unit), task.shear, search.cutoff // unit, search)

    def expand(node: Hulls | Node, cutoff: int) -> Step:
        if isinstance(node, Hulls):
            return _take_anchor(task, node, cutoff, unit)
        return anchored.expand(task, node, cutoff)

    best = hulls.scores.max()
    if not search.stopped:
        branch_and_bound(search, [(max(int(best) * unit, search.cutoff), hulls)], expand, batch=4)


def _of_edges(task: Task, cuts: Mask) -> Guess:
    """The polygon of a hull's most useful `cuts`. It can be thinner than any outline in floats."""
    while len(cuts) > task.sides:
        cuts = np.delete(cuts, least_useful(cuts, task.weights), axis=0)
    return Guess(weight_of(task.weights, chosen([cuts], len(task.points))), cuts, np.empty((0, 4)))


def _take_anchor(task: Task, hulls: Hulls, cutoff: int, unit: int) -> Step:
    points, weights, best = task.points, task.weights, int(hulls.scores.max())
    ring = hulls.best_ring()
    cuts, edges = ring_cuts(points, ring), np.hstack([points[ring[:-1]], points[ring[1:]]])
    held = np.flatnonzero(cuts.all(axis=0) & (weights > 0))
    polar = task.polar_around(held)
    guess = _of_edges(task, cuts)
    if guess.value < best * unit:
        effort = min(cost(task) / 4, 40 * sum(len(chain.gains) for chain in hulls.chains))
        start = outline_of(polar, edges) + np.array([[0], [1e-9]])
        found = improved(task, polar, [start], effort, best * unit)
        guess = max(found, guess, key=lambda each: each.value)
    step: Step = Step((), guess.value, [guess.cuts])

    floor, with_guess = max(cutoff, guess.value) // unit, task.search.frozen()
    with_guess.offer(guess.value, [])
    if with_guess.stopped or best * unit <= with_guess.cutoff:
        return replace(step, children=[(best * unit, hulls)])  # which the search need not expand
    # A reward of `lead` lifts only hulls with the anchor above `best`; a penalty sinks them all.
    hulls, lead = hulls.above(floor), best - floor
    around = hulls.reweighted(polar.anchor, lead).above(best)
    others = hulls.reweighted(polar.anchor, -lead)
    rival = others.scores.max(initial=0)
    if not task.search.stopped:
        polar = task.polar_around(held, main_line(task, guess), polar.anchor)
        tangents = tangents_of(polar, around, weights[polar.anchor] > floor * unit)
        barred = np.zeros(len(points), dtype=np.bool_)
        barred[around.corners] = ~around.reached()
        node = replace(first_node(task, polar, barred, tangents), lines=guess.lines)
        step.children = [(best * unit, node), (int(rival) * unit, others)]
    return step
