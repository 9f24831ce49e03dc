"""Expand a node: bound the polygons around its anchor, and split them if the bound is too high.

A pass drops the candidates that cannot win. Then one thing that the best path gets wrong is mended:

- its cells or sectors are too wide: they are refined;
- it closes on another side than it opened on: the sides that may cross the seam are shared out;
- it counts a positive that another of its lines sheds: all lines must keep it, or it is barred.

Each can happen only so often, and a path with none of these faults is a polygon worth its bound.
"""

from collections.abc import Callable
from dataclasses import replace
from operator import call
from typing import Any

import numpy as np

from kgon.arrays import Integers
from kgon.solvers.polygon.bundles import steps_of
from kgon.solvers.polygon.candidates import (
    CANDIDATE,
    Candidates,
    paired,
    quartered,
    reprice,
    split_at_seam,
)
from kgon.solvers.polygon.cuts import cuts_of, ends_of
from kgon.solvers.polygon.lines import lines_in
from kgon.solvers.polygon.local_search import Guess, counted, improved
from kgon.solvers.polygon.nodes import (
    BARRED,
    INSIDE,
    LAST_LEVEL,
    Node,
    Task,
    TooLargeError,
    relaxed,
)
from kgon.solvers.polygon.paths import Path, best_path
from kgon.solvers.polygon.polar import outline_of
from kgon.solvers.polygon.prune import WORTH_THREADS, Relaxation, prune
from kgon.solvers.polygon.survivors import survivors
from kgon.solvers.polygon.tangents import touching_cells, touching_lines
from kgon.solvers.search import Step
from kgon.solvers.subsample import spaced

_EFFORT = (
    25  # of local search for each step of a sweep; with that for its points, a sixth of a pass
)
_COPIES = 5  # of its candidates, which a pass holds at once
_FEW_POINTS = 8  # in doubt; a cell with so few has no more lines than quarters
_FEW_PAIRS = 200_000  # of such points, in all cells


def expand(task: Task, node: Node, cutoff: int) -> Step[Node]:
    node, search = _touching(_refined(task, node, cutoff)), task.search
    if (
        search.stopped
        or not len(paired(node.candidates)[0])
        or not (gridded := relaxed(task, node))
    ):
        return Step()
    node, relaxation = gridded
    certain, steps = task.scoring(node)[1], int(steps_of(relaxation.bundles.records).sum())
    pruned = prune(relaxation, task.sides, task.precision, float(cutoff - certain), search)
    if pruned is None:
        return Step()

    def find_polygon() -> tuple[Path, Guess]:
        path = best_path(relaxation, pruned, task.sides, task.precision)
        return path, _polygon_near(task, node, path, steps)

    def find_survivors() -> tuple[Integers, Candidates, float]:
        kept, candidates = survivors(relaxation, node.polar, pruned, cutoff - certain)
        candidates["bound"] = np.minimum(candidates["bound"], pruned.values[kept] + certain)
        return kept, candidates, reprice(candidates, pruned.through[kept], task.most_price)

    jobs: list[Callable[[], Any]] = [find_polygon, find_survivors]
    found = search.map(call, jobs) if steps > WORTH_THREADS else map(call, jobs)
    (path, best), (kept, candidates, closed) = found
    bound = min(closed + certain, node.bound)
    if bound <= max(best.value, cutoff):
        return Step((), best.value, [best.cuts])
    child = replace(node, candidates=candidates, bound=bound, lines=best.lines)
    if not node.exact:
        children = _to_refine(task, child, relaxation, kept)
    else:
        children = [replace(child, level=min(node.level + 1, LAST_LEVEL))]
        if relaxation.sectors.rays and 2 * len(kept) > len(node.candidates):
            children = _mended(task, children[0], relaxation, path, stuck=bound >= node.bound)
    task.hold(children)
    return Step([(int(bound), child) for child in children], best.value, [best.cuts])


def _most_candidates(task: Task) -> int:
    return task.search.budget.memory // (_COPIES * CANDIDATE.itemsize)


def _to_refine(task: Task, node: Node, relaxation: Relaxation, kept: Integers) -> list[Node]:
    """The node with its cells due to be refined or, if they are too many for that, its halves."""
    if 4 * len(kept) > _most_candidates(task) and len(halves := split_at_seam(node.candidates)) > 1:
        return [replace(node, candidates=half) for half in halves]
    records = relaxation.bundles.records
    doubts = np.repeat(records["doubt"] / records["count"], records["count"])[kept]
    return [replace(node, doubt=(np.median(spaced(doubts, 1024)), np.square(doubts).sum()))]


def _refined(task: Task, node: Node, cutoff: int) -> Node:
    """A copy with the candidates that can still win: finer cells or lines, if those are due."""
    cells = node.candidates.compress(node.candidates["bound"] > cutoff)
    doubt, node = node.doubt, replace(node, candidates=cells, doubt=None)
    if doubt is None or not len(cells):
        return node
    (usual, pairs), most, level = doubt, _most_candidates(task), min(node.level + 1, LAST_LEVEL)
    last = 4 * len(cells) > most or level == node.level
    # Rows of collinear points stay in doubt at every level, so ever more pairs are allowed.
    if last or pairs < _FEW_PAIRS or (usual < _FEW_POINTS and pairs < 2e4 * 4**level):
        if not (gridded := relaxed(task, node)):
            return replace(node, candidates=cells[:0])
        lines = lines_in(gridded[1], node.polar, task.weights, most, task.search)
        if lines is not None:
            return replace(gridded[0], candidates=lines, level=level, exact=True)
    if last:
        raise TooLargeError
    return replace(node, candidates=quartered(cells, node.polar, node.level), level=level)


def _touching(node: Node) -> Node:
    """The node without the candidates that touch no winning hull, if those hulls are known."""
    if node.tangents and node.exact:
        touching = touching_lines(node.tangents, node.candidates)
        return replace(node, candidates=node.candidates.compress(touching), tangents=None)
    if node.tangents and node.level <= 7:  # among finer cells it costs more than it saves
        touching = touching_cells(node.tangents, node.polar, node.candidates, node.level)
        return replace(node, candidates=node.candidates.compress(touching))
    return node


def _polygon_near(task: Task, node: Node, path: Path, steps: int) -> Guess:
    """A true polygon from the path: that of its lines, or what local search makes of it."""
    sides, found = path.sides, []
    if node.exact and len(sides):
        ends = ends_of(task.points, sides)
        found += [counted(task, ends[1:]), counted(task, ends[:-1])]
    if not found or steps > 100_000:
        high = np.minimum(sides["rho_high"], 2 * sides["rho_low"] + 1)
        starts = [np.array([sides["theta"], (sides["rho_low"] + high) / 2])]
        starts += [] if node.lines is None else [outline_of(node.polar, node.lines)]
        effort = _EFFORT * steps + (2 << min(node.level, 8)) * len(node.live)
        found.append(improved(task, node.polar, starts, effort, node.bound))
    return max(found, key=lambda guess: guess.value)


def _mended(task: Task, node: Node, relaxation: Relaxation, path: Path, stuck: bool) -> list[Node]:
    """Nodes that hold every winning polygon of `node`, but not this path over lines and rays.

    The seam comes first, unless the bound is `stuck` and the path has a fault away from it.
    """
    cuts, live = cuts_of(task.points, ends_of(task.points, path.sides)), node.live
    real, claimed, status = cuts.all(axis=0), node.status == INSIDE, node.status.copy()
    claimed[live] = cuts[np.searchsorted(path.sectors, relaxation.sectors.homes, "right") - 1, live]
    lost, gained = claimed & ~real & (task.weights > 0), real & ~claimed & (task.weights < 0)
    # Points that were settled leave no choice: the path is made to respect them.
    musts = np.flatnonzero(lost & (status == INSIDE))
    if len(musts) or gained.any():
        status[gained] = BARRED
        return [replace(node, status=status, candidates=_keeping(task, node, musts))]
    inner, keys = lost & ~cuts[1:-1].all(axis=0), path.sides["key"][[0, -1]]
    if keys[0] != keys[1] and not (stuck and inner.any()):
        return [replace(node, candidates=half) for half in split_at_seam(node.candidates, keys)]
    point = int(np.argmax(task.weights * (inner if inner.any() else lost)))
    assert lost[point], "a closed path can claim too much only by counting a positive"
    barred, keeping = status.copy(), _keeping(task, node, np.array([point]))
    barred[point], status[point] = BARRED, INSIDE
    return [replace(node, status=barred), replace(node, status=status, candidates=keeping)]


def _keeping(task: Task, node: Node, musts: Integers) -> Candidates:
    """The node's lines that keep these points, or a few of them."""
    cuts = cuts_of(task.points[spaced(musts, 32)], ends_of(task.points, node.candidates))
    return node.candidates.compress(cuts.all(axis=1))
