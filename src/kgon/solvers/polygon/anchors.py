"""Cover all polygons that could win by a few anchors, and search around each.

A convex set that misses an anchor lies to one side of a line through it, and so in one of eight
overlapping wedges. A wedge in which no convex set is worth enough is dropped, and any other gets an
anchor of its own. Where that would go on for long, the anchors are an ε-net instead.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kgon.arrays import Integers, Mask
from kgon.solvers.polygon import anchored, hull_anchors
from kgon.solvers.polygon.epsilon_net import grown_net
from kgon.solvers.polygon.local_search import from_best, has_spare_side, held_positives, main_line
from kgon.solvers.polygon.nodes import FINEST, Node, Task, first_node
from kgon.solvers.polygon.polar import SLOP, TURN, Polar
from kgon.solvers.search import Search, Step, branch_and_bound

_HULLS_FIRST = 3e7  # their cost, below which nothing else is tried
_HULLS_PAY = 8e8  # and below which they may be quicker even for a strong optimum
_FIRST_EFFORT = 8e6  # of local search
_CELL_COST = 12_000  # of refining one cell, with a margin
_WEDGES_COST = 20_000  # of searching them all, for each point
_WEDGE_SHARE = 0.6  # about what a wedge holds of the positives around a central anchor
_WORTH_HISTOGRAM = 20_000  # points
_WEDGES = np.array([sum(1 << (eighth - i) % 8 for i in range(5)) for eighth in range(8)], np.uint8)
"""For each eighth of a turn, a bit for each wedge that holds it. A wedge is five eighths."""


@dataclass(frozen=True)
class _Missing:
    """The polygons that hold no `barred` point and miss the anchor of `polar`."""

    barred: Mask
    polar: Polar
    depth: int


@dataclass(frozen=True)
class _Wedge:
    """The polygons that hold no `barred` point."""

    barred: Mask
    depth: int


@dataclass(frozen=True)
class _OffNet:
    """The polygons that hold no `barred` point and none of `anchors`."""

    barred: Mask
    anchors: Integers
    bound: int
    effort: float = 1e6


@dataclass(frozen=True)
class _OnNet:
    """The polygons that hold the last of `anchors`, but no other and no `barred` point."""

    barred: Mask
    anchors: Integers


def solve(task: Task) -> None:
    search, hulls_cost = task.search, hull_anchors.cost(task)
    if hulls_cost < _HULLS_FIRST:
        return hull_anchors.solve(task)
    guess = from_best(task, _FIRST_EFFORT)
    if not search.done and _is_weak(search.cutoff, search.bound):
        guess = from_best(task, min(hulls_cost / 30, 5e7), guess)
    if len(task.points) > _WORTH_HISTOGRAM and search.cutoff > search.value:
        _try_histograms(task)
    if search.done:
        return None
    polar = task.polar_around(held_positives(task), main_line(task, guess))
    nowhere, cutoff = np.zeros(len(task.points), dtype=np.bool_), search.cutoff
    nodes = [(search.bound, replace(first_node(task, polar), lines=guess.lines))]
    rest = list(_into_wedges(task, _Missing(nowhere, polar, 0), cutoff).children)
    if isinstance(rest[0][1], _OffNet):
        _tighten_by_histograms(task, hulls_cost)
        if hulls_cost < np.inf and not search.done:
            return hull_anchors.solve(task)
    elif hulls_cost < _HULLS_PAY:
        spare = has_spare_side(task, guess)
        while len(nodes) == 1 and nodes[0][0] > search.cutoff and not search.done:
            if _hulls_are_quicker(search, *nodes[0], hulls_cost, spare):
                return hull_anchors.solve(task)
            step = anchored.expand(task, nodes[0][1], cutoff := search.cutoff)
            search.offer(step.value, step.witness)
            nodes = list(step.children)
            if not search.stopped:
                search.tighten(max(cutoff, *(bound for bound, _ in [*nodes, *rest])))
    elif hulls_cost == np.inf and any(bound > cutoff for bound, _ in rest):
        _tighten_by_histograms(task, _WEDGES_COST * len(task.points))
    if search.done:
        return None
    roots = [(max(bound, cutoff), node) for bound, node in [*nodes, *rest]]
    return branch_and_bound(search, roots, partial(_expand, task), batch=4)


def _is_weak(cutoff: int, positive_weight: int) -> bool:
    """Whether two splits into wedges are likely to leave enough weight to win."""
    return cutoff < _WEDGE_SHARE**2 * positive_weight


def _hulls_are_quicker(search: Search, bound: int, node: Node, cost: float, spare: bool) -> bool:
    """Quicker than going on with the node's cells, that is.

    A `spare` side lets paths follow a hollow in steps, so cells converge slowly, unless the cutoff
    is well above the best polygon. And it suggests that the best hull is the whole proof.
    """
    if not spare:
        return _CELL_COST * len(node.candidates) > 3 * cost
    margin = search.cutoff - search.value
    nearly = bound - search.value < 5 * margin or (margin > 0 and node.level < 5)
    return not nearly or _CELL_COST * len(node.candidates) > cost


def _try_histograms(task: Task) -> None:
    """Quick bounds on all convex sets, while they may reach the cutoff. Each halves the error."""
    search, coarser = task.search, np.inf
    for resolution in (32, 64, 128):
        if search.done:
            return
        search.tighten(bound := task.histogram_bound(task.weights, resolution))
        if bound - search.cutoff > coarser - bound:
            return
        coarser = bound


def _tighten_by_histograms(task: Task, rival_cost: float) -> None:
    """Bound all convex sets on ever finer grids, while that is cheap beside the next best way."""
    for resolution in (128, 256, FINEST):
        worth = 120 * resolution**3 < rival_cost and resolution**2 < 5 * len(task.points)
        if worth and not task.search.done:
            task.search.tighten(task.histogram_bound(task.weights, resolution))


def _expand(task: Task, node: _Missing | _Wedge | _OffNet | _OnNet | Node, cutoff: int) -> Step:
    if isinstance(node, Node):
        return anchored.expand(task, node, cutoff)
    if isinstance(node, _Missing):
        return _into_wedges(task, node, cutoff)
    if isinstance(node, _OffNet):
        return _grow_net(task, node, cutoff)
    weights, barred, anchor = task.weights, node.barred.copy(), None
    if isinstance(node, _OnNet):
        barred[node.anchors[:-1]], anchor = True, int(node.anchors[-1])
    positives = np.flatnonzero((weights > 0) & ~barred)
    polar = task.polar_around(positives, anchor=anchor)
    step: Step = anchored.expand(task, first_node(task, polar, barred), cutoff)
    if isinstance(node, _Wedge):
        missing = int(weights[positives].sum()), _Missing(barred, polar, node.depth)
        step.children = [*step.children, missing]
    return step


def _into_wedges(task: Task, node: _Missing, cutoff: int) -> Step:
    """Split into wedges if two splits in all should do, as each multiplies the anchors."""
    barred = node.barred.copy()
    barred[node.polar.anchor] = True
    eighths = node.polar.angles * (8 / TURN)  # within rounding of an edge, a point is in both
    before, after = ((eighths + slop).astype(np.uint8) for slop in (-2 * SLOP, 2 * SLOP))
    wedges, children = (_WEDGES.take(before) | _WEDGES.take(after)) * ~barred, []
    gains = np.bincount(wedges, task.weights.clip(0), 256)
    for start in range(8):
        bound, beyond = int(gains @ (np.arange(256) >> start & 1)), (wedges >> start & 1) == 0
        if bound > cutoff and len(barred) > _WORTH_HISTOGRAM and not task.search.stopped:
            bound = min(bound, task.histogram_bound(task.weights * ~beyond, 64))
        children.append((bound, _Wedge(beyond, node.depth + 1)))
    most = max(bound for bound, _ in children)
    if most <= cutoff or (node.depth < 2 and most * _WEDGE_SHARE <= cutoff):
        return Step(children)
    return Step([(most, _OffNet(node.barred, np.array([node.polar.anchor]), most))])


def _grow_net(task: Task, node: _OffNet, cutoff: int) -> Step:
    points, weights, stop = task.points, task.weights, task.search.stop
    target = cutoff if cutoff > node.bound // 3 else node.bound // 2
    anchors, bound = grown_net(
        points, weights, node.barred, node.anchors, target, node.effort, stop
    )
    bound, counts = min(bound, node.bound), range(len(anchors), len(node.anchors), -1)
    fresh = [(node.bound, _OnNet(node.barred, anchors[:count])) for count in counts]
    return Step(
        [(bound, replace(node, anchors=anchors, bound=bound, effort=2 * node.effort)), *fresh]
    )
