"""The heaviest union of a few convex parts (Theorem 1), and the heaviest polyhedron (Theorem 2).

What a polyhedron leaves out is a union of halfspaces, so the two are one problem. Points of
positive weight are gains, the others costs, and a union's errors are the gains that it misses plus
the costs that it holds. `local_search` finds a strong union. On few points, `exact` proves the
best. On many, the local search and the `bounds` take turns, each longer than the last.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from kgon.arrays import Floats, Integers, Witness, positive_weight
from kgon.solvers import intervals
from kgon.solvers.complement import Complement, complement
from kgon.solvers.form import Form
from kgon.solvers.search import Search
from kgon.solvers.union.bounds import GROWTH, UnionBounds
from kgon.solvers.union.exact import prove, prove_on_working_set
from kgon.solvers.union.local_search import UnionSearch
from kgon.solvers.union.subproblems import from_best_box, has_solver, solve_part

_TINY = 40  # so few points are listed sooner than a first shape is found
_LONG = 50_000
_BOX_ROUNDS = 20
_PATIENCE, _PROGRESS = 3, 0.95  # with no time limit, so many levels must cut the gap to this share


def solve(
    points: Floats, weights: Integers, form: Form, search: Search, smaller: Iterator[Witness]
) -> None:
    """Search the unions of this form. With one part, that is a polyhedron.

    Each step of `smaller` searches a smaller family and offers its shape. The steps are taken
    once there is a strong union to beat, and a first bound.
    """
    dimension = points.shape[1]
    if dimension == 1 and form.sides != 1:
        intervals.solve_as_parts(weights, form.parts, search)
    elif form.parts == 1 and has_solver(form, dimension):
        solve_part(points, weights, form, search)
    elif form.parts == 1 or (form.sides == 1 and dimension <= 2):
        # The outside of one polytope is a union of halfspaces, and the other way round.
        outside = Form(form.parts, form.sides or 0)
        outsides = (complement(witness, len(points)) for witness in smaller)
        solve(points, -weights, outside, Complement(search, weights), outsides)
    elif form.upright:  # ranks keep the boxes, and every float operation on them is safe
        _search(_ranks(points, search), weights, form, search, smaller)
    else:
        _search(points, weights, form, search, smaller)
    list(smaller)


def _ranks(points: Floats, search: Search) -> Floats:
    def rank(column: Floats) -> Floats:
        if search.stopped:
            return column
        return np.unique(column, return_inverse=True)[1].astype(np.float64)

    return np.column_stack(search.map(rank, list(points.T)))


def _search(
    points: Floats, weights: Integers, form: Form, search: Search, smaller: Iterator[Witness]
) -> None:
    count, most = len(points), form.most_listed(points.shape[1])
    if count <= min(_TINY, most):
        prove(points, weights, form, search)
    if search.stopped or (search.done and count <= _TINY):
        return
    constant = max(int(weights.sum()), 0)
    started = search.value > constant
    local = UnionSearch(points, weights, form, search)
    if search.stopped:
        return
    tighten = UnionBounds(points, weights, form, search).tighten
    if _TINY < count <= most:
        if count > most // 3:  # the proof may take long, so have a good shape and bound meanwhile
            local.explore(patience=1)
            tighten(rounds=4)
        prove(points, weights, form, search)
        if search.done:
            return
    outdone = search.floor > search.value + 2 * search.slack  # then a bound may end the search
    tighten(rounds=2 if outdone else count <= _LONG)

    def is_weak() -> bool:
        return 4 * (search.value - constant) < positive_weight(weights) - constant

    def try_best_box(level: int) -> None:
        """Seek one box on all the points, as a sample may miss a small cluster."""
        if not search.settled and (is_weak() or points.shape[1] > 2 or form.upright):
            rounds = int(_BOX_ROUNDS * GROWTH**level)
            for witness in from_best_box(points, weights, form, search, rounds):
                local.take_up(witness)

    # A sample shows a strong optimum well enough, and on a long table the other solvers are slow.
    box_level, tried, gaps = 3 if is_weak() or points.size > 3 * _LONG else 0, -1, []
    if is_weak():
        try_best_box(0)
    local.explore(patience=1 if started else 4)
    local.polish()
    tighten(rounds=count > _LONG)  # a smaller family may take all the time that is left
    for witness in smaller:
        local.take_up(witness)
    for level in itertools.count():
        if level == box_level or (level > box_level and level % 3 == 0 and is_weak()):
            try_best_box(level)
        if count > most and search.value > tried:
            prove_on_working_set(points, weights, form, search, local.adopt)
        tried, bounded = search.value, tighten(rounds=1)
        gaps.append(search.bound - search.value)
        levelled = level >= _PATIENCE and gaps[-1] > _PROGRESS * gaps[-1 - _PATIENCE]
        if search.done or (levelled and search.budget.remaining == math.inf):
            return
        # On a short table a round of the bounds is short too.
        local.wander(int(GROWTH**level * (min(count, 5000) / 10_000 if bounded else 2)))
