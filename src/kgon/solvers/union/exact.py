"""Prove the optimum: on few points, and on many if the best union gets few of them wrong."""

from collections.abc import Callable

import numpy as np

from kgon.arrays import Floats, Integers, Mask, Witness, chosen, positive_weight
from kgon.solvers.form import Form
from kgon.solvers.search import Search
from kgon.solvers.union.parts import list_parts
from kgon.solvers.union.selection import select

_FEW_ERRORS = 16
_ADDED = 16  # points that one round adds to the working set


def prove(points: Floats, weights: Integers, form: Form, search: Search) -> None:
    """Search every union, unless there are too many parts to list."""
    if not search.done:
        max_cost = positive_weight(weights) - search.cutoff - 1
        if listed := list_parts(points, weights, form, max_cost, search):
            select(listed.sets, weights, form.parts, listed.cuts, search)


def prove_on_working_set(
    points: Floats,
    weights: Integers,
    form: Form,
    search: Search,
    adopt: Callable[[Integers, Witness], Mask],
) -> None:
    """No union makes fewer errors on all points than the best one makes on some of them.

    So solve on a few points, add some that the answer gets wrong, and repeat until it gets none.
    `adopt` tries an answer for some rows on all of them, and returns those that it holds.
    """
    gains, rng = positive_weight(weights), np.random.default_rng(0)
    working = np.zeros(len(points), dtype=np.bool_)
    working[rng.permutation(len(points))[:_ADDED]] = True
    while not search.settled:
        wrong = chosen(search.best[1], len(points)) != (weights > 0)
        working |= wrong
        if wrong.sum() > _FEW_ERRORS or working.sum() > form.most_listed(points.shape[1]) * 2 // 3:
            return
        rows = np.flatnonzero(working)
        beyond = gains - positive_weight(weights[rows])
        child = search.child(weights[rows], max(max(search.value, search.floor) - beyond, 0))
        prove(points[rows], weights[rows], form, child)
        search.tighten(child.bound + beyond)
        if search.settled or not child.done:
            return
        wrong = adopt(rows, child.best[1]) != (weights > 0)
        added = rng.permutation(np.flatnonzero(wrong & ~working))[:_ADDED]
        if not len(added):
            return
        working[added] = True
