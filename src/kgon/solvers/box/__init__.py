"""The heaviest box with sides along the axes, in any dimension.

Branch and bound on the range of each side, over ranks alone, so no arithmetic touches coordinates.
`cuts` lists the places for a side, `local_search` finds a first box, `bounds` bounds a set of boxes
and `depth_first` splits it. A waiting node is only its ranges, so memory stays linear in the table.
"""

from functools import partial

import numpy as np

from kgon.arrays import Floats, Integers, Mask, chosen, weight_of
from kgon.regions import Box
from kgon.solvers.box.binned import histogram_bound
from kgon.solvers.box.bounds import all_boxes
from kgon.solvers.box.cuts import Cuts, find_cuts
from kgon.solvers.box.depth_first import Spans, depth_first
from kgon.solvers.box.local_search import ascend, first_box, restart
from kgon.solvers.local_search import LocalSearch
from kgon.solvers.search import Search, Step, branch_and_bound
from kgon.solvers.subsample import subsample, whole_weights

_LEAST_WORK, _MOST_WORK = 2_000_000, 40_000_000  # cells read in one step
_SAMPLE = 10_000  # points that give a long table its first box
_BINS = 512  # which usually leaves less than the default slack, 1% of the lighter class


def solve(points: Floats, weights: Integers, search: Search) -> None:
    inside = _sampled_box(points, weights, search) if len(points) > 10 * _SAMPLE else None
    cuts = _cuts(points, weights, search)
    if search.stopped:
        return
    local = LocalSearch(search, cuts.everything(), cuts.witness)
    found = first_box(cuts, search) if inside is None else ascend(cuts, cuts.around(inside), search)
    local.consider(*found)
    if inside is not None and len(cuts.cells) == 2 and search.cutoff > search.value:
        search.tighten(histogram_bound(cuts, _BINS))
    if not search.done:
        _prove(cuts, local, search)


def search_locally(points: Floats, weights: Integers, search: Search) -> None:
    """Offer the local optimum next to the best box so far, and prove nothing."""
    cuts, inside = _cuts(points, weights, search), chosen(search.best[1], len(points))
    found = ascend(cuts, cuts.around(inside), search) if inside.any() else first_box(cuts, search)
    if not search.stopped:
        search.offer(found[0], partial(cuts.witness, found[1]))


def _cuts(points: Floats, weights: Integers, search: Search) -> Cuts:
    known = search.memo.get("cuts")
    cuts = known._replace(weights=weights) if known else find_cuts(points, weights, search)
    if not search.stopped:
        search.memo["cuts"] = cuts
    return cuts


def _prove(cuts: Cuts, local: LocalSearch[Integers], search: Search) -> None:
    root, everything = all_boxes(cuts), np.tile(cuts.everything(), 2).astype(np.int32)
    budget = min(max(24 * cuts.cells.size, _LEAST_WORK), _MOST_WORK)

    def expand(spans: Spans, cutoff: int) -> Step[Spans]:
        if search.stopped:
            return Step()
        box, first = cuts.everything(), spans is everything
        work = _LEAST_WORK if first else budget
        value, bounds, left = depth_first(root, cuts.roles, spans, cutoff, work, not first, box)
        if len(left) and value > search.value:
            value, box = ascend(cuts, box, search)
        return Step(zip(bounds.tolist(), left, strict=True), value, partial(cuts.witness, box))

    # Most problems end in this first step, so only the others pay for restarts.
    cutoff = search.cutoff
    step = expand(everything, cutoff)
    search.offer(step.value, step.witness)
    roots = [(cutoff, everything), *step.children]  # the first stands for what the step dropped
    if len(roots) > 1 and len(cuts.cells) > 2:
        restart(cuts, local)
    if not search.stopped:
        branch_and_bound(search, roots, expand)


def _sampled_box(points: Floats, weights: Integers, search: Search) -> Mask | None:
    """Offer a box that is good on a sample, and return its points if it is worth anything."""
    rows, scaled = subsample(weights, _SAMPLE, np.random.default_rng(0))
    cuts = find_cuts(points[rows], whole_weights(scaled), search)
    local = LocalSearch(search, cuts.everything())
    local.consider(*first_box(cuts, search))
    restart(cuts, local)
    kept = points[rows[cuts.witness(local.shape)[0].all(axis=0)]]
    if not len(kept):
        return None
    inside = Box(kept.min(axis=0), kept.max(axis=0)).contains(points)
    search.offer(weight_of(weights, inside), [inside[None]])
    return inside
