"""The bounds that apply to a form, each of which tightens the search's in rounds of rising cost."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np

from kgon.arrays import Floats, Integers, positive_weight
from kgon.solvers import crossing, packing
from kgon.solvers.binning import Binning, histogram
from kgon.solvers.form import Form
from kgon.solvers.packing import colourings
from kgon.solvers.packing.simplices import Simplices
from kgon.solvers.search import Search
from kgon.solvers.union.exact import prove

GROWTH = 1.7
"""How much more work a round is than the one before."""

_FIRST_TRIES, _GROUP_ROUNDS = 200, 10


class UnionBounds:
    """The bounds for a form. One step of an iterator is a round."""

    def __init__(self, points: Floats, weights: Integers, form: Form, search: Search) -> None:
        dimension, self.search = points.shape[1], search
        sides = 2 * dimension if form.upright else form.sides
        self.running: list[Iterator[None]] = []
        gridded = 4 * len(np.unique(points[:, 0])) < len(points)  # where crossings are weak
        if sides == 1 and (dimension > 3 or gridded):
            # What a union of halfspaces leaves out is convex.
            self.running.append(_by_conflicts(Simplices(points, -weights), weights, 1, search))
        if form.upright and dimension > 3 and form.parts <= colourings.MOST_PARTS:
            find = partial(colourings.conflicts, points, weights, form.parts)
            self.running.append(_by_conflicts(find, weights, (form.parts - 1) ** 2, search))
        if sides is None:
            _by_cells(points, weights, form.parts, search)
        elif dimension <= crossing.MOST_COLUMNS * (2 if form.upright else 1):
            known = crossing.Sides(sides * form.parts, sides == 1, form.upright)
            self.running.append(crossing.tighten(points, weights, known, search, sides == 1))
        if sides is None:
            self.running.append(_by_groups(points, weights, form, search))

    def tighten(self, rounds: int) -> bool:
        """Run more rounds of each bound. Returns whether there is any."""
        for bound in self.running * rounds:
            if not self.search.done:
                next(bound)
        return bool(self.running)


def _by_conflicts(
    find: packing.Finder, weights: Integers, cost: int, search: Search
) -> Iterator[None]:
    """A try takes about `cost` times as long as one at a simplex."""
    gains, tries = positive_weight(weights), packing.least_errors(find, weights)
    for level in itertools.count():
        for errors in itertools.islice(tries, int(_FIRST_TRIES * GROWTH**level / cost)):
            search.tighten(gains - errors)
            if search.done:
                break
        yield


def _by_cells(points: Floats, weights: Integers, parts: int, search: Search) -> None:
    """A convex curve crosses each line of a grid at most twice, so it meets few of its cells.

    Any cell that no part's edge meets is wholly in or out, and its lighter class is an error.
    """
    finest = 1 << (len(points).bit_length() + 1) // 2
    columns = [Binning(column, weights > 0, finest) for column in points.T]
    for size in (finest >> coarser or 1 for coarser in range(4)):
        lighter = histogram(columns[0].at(size), columns[1].at(size), weights).min(axis=0)
        unmet = np.sort(lighter, axis=None)[: -2 * sum(lighter.shape) * parts]
        search.tighten(positive_weight(weights) - int(unmet.sum()))


def _by_groups(points: Floats, weights: Integers, form: Form, search: Search) -> Iterator[None]:
    """The fewest errors on disjoint groups of points add up. Each pass has larger groups."""
    rng, most = np.random.default_rng(0), form.most_listed(points.shape[1])
    proven, due = 0, 1.0
    for half in itertools.chain(range(most // 6, most // 2, 8), itertools.repeat(most // 2)):
        classes = [rng.permutation(np.flatnonzero(sign * weights > 0)) for sign in (1, -1)]
        errors = 0
        for first in range(0, min(map(len, classes)), half):
            group = np.sort(np.concatenate([members[first : first + half] for members in classes]))
            child = search.child(weights[group], rounds=_GROUP_ROUNDS)
            prove(points[group], weights[group], form, child)
            errors += positive_weight(weights[group]) - child.bound
            search.tighten(positive_weight(weights) - errors)
            proven += 1
            if proven >= due or search.done:
                due = GROWTH * due + 1
                yield
            if not errors:  # the form fits so few points too easily
                break
