"""The bounds for large inputs, on inputs that are small enough to know the answer."""

from functools import partial
from itertools import islice, product

import numpy as np
import pytest

from kgon.arrays import positive_weight
from kgon.solvers import crossing, packing
from kgon.solvers.crossing import Sides, coordinates
from kgon.solvers.crossing.coarsening import Coarsening
from kgon.solvers.crossing.separation import Separation
from kgon.solvers.packing import colourings
from kgon.solvers.packing.simplices import Simplices
from kgon.solvers.search import Search
from tests.inputs import blobs
from tests.solvers.union.inputs import optimum, solver_cases
from tests.stops import Countdown
from tests.twins.halfspaces import halfspace_subsets
from tests.twins.unions import best_polyhedron


def distorted(points, case):
    """As they are, far from 0, nearly on a line, or with a far or a placeholder."""
    points = points + [0, 2.0**50, 0, 0, 0][case % 5]
    points[:, -1] += points[:, 0] * 2.0**30 * (case % 5 == 2)
    points[-1, 0] += [0, 0, 0, 1e9, 1e20][case % 5]
    return points


def random_flow(places, weights, rng, size):
    """Far more is asked of the nodes than they have."""
    weights = weights * np.isfinite(places.margins)
    nodes = Coarsening(places.coordinates, weights, rng.random(len(weights)) < 0.5, size)
    tails, heads = np.nonzero(np.outer(nodes.weights > 0, nodes.weights < 0))
    order = rng.permutation(len(tails))
    return nodes.refine(tails[order], heads[order], rng.random(len(tails)) * 9), weights


@pytest.mark.parametrize("size", [2, 8, 100])
def test_a_flow_stays_within_the_weights(size):
    rng = np.random.default_rng(0)
    for points, weights in solver_cases(20, 3, 60):
        edges, _ = random_flow(coordinates.whitened(points, weights), weights, rng, size)
        left = weights.copy()
        np.subtract.at(left, edges.tails, edges.amounts)
        np.add.at(left, edges.heads, edges.amounts)
        assert (left == edges.left).all()
        assert (left * np.sign(weights) >= 0).all()
        assert (edges.amounts > 0).all()


@pytest.mark.parametrize("dimension", [1, 2, 3, 4])
def test_no_halfspace_beats_the_proven_score(dimension):
    rng, exact = np.random.default_rng(0), 0
    for case, (points, weights) in enumerate(solver_cases(30, dimension, 9)):
        points, sides = distorted(points, case), Sides(3, convex=case % 2 == 0)
        places = coordinates.whitened(points, weights)
        edges, weights = random_flow(places, 8 * weights, rng, 100)
        kept = np.array(sorted(halfspace_subsets(points)))[:, None] >> np.arange(len(points)) & 1
        scores = 3 * (kept[:, edges.tails] > kept[:, edges.heads]) @ edges.amounts
        scores -= (1 - kept) @ edges.left.clip(min=0) * sides.convex
        for work in (0, 10**4, 10**6):
            proven = Separation(places, edges, sides, 1024).prove(0, work, Search(weights))
            assert proven >= scores.max()
        exact += proven == scores.max()
    assert exact >= 8


FORMS = [
    (3, 1, 2, False),
    (3, 1, 3, False),
    (2, 2, 2, False),
    (2, None, 2, True),
    (3, None, 2, True),
]


def crossing_rounds(points, weights, sides, parts, upright, search):
    known = Sides((sides or 2 * points.shape[1]) * parts, sides == 1, upright)
    return crossing.tighten(points, weights, known, search, flipped=sides == 1)


@pytest.mark.parametrize(("dimension", "sides", "parts", "upright"), FORMS)
def test_crossings_bound_the_optimum(dimension, sides, parts, upright, monkeypatch):
    monkeypatch.setattr(coordinates, "_LEAST_ROWS", 6)
    tighter = 0
    for case, (points, weights) in enumerate(solver_cases(10, dimension, 60)):
        monkeypatch.setattr(crossing, "_NODES", [4, 100][case % 4 > 0])
        points, weights = distorted(points, case), weights << 15 * (case % 2)
        search = Search(weights)
        list(islice(crossing_rounds(points, weights, sides, parts, upright, search), 4))
        assert search.bound >= optimum(points, weights, sides, parts, upright)
        tighter += search.bound < positive_weight(weights)
    assert tighter


@pytest.mark.parametrize("dependent", [False, True])
def test_crossings_are_nearly_tight_and_hold_when_stopped(dependent):
    points, weights = blobs(160, 3)
    points = np.rint(1000 * points)
    points[:, 2] = points[:, 0] - points[:, 1] if dependent else points[:, 2]
    order = np.lexsort(points.T[::-1])
    points, weights = points[order], -weights[order]
    best = optimum(points, weights, 1, 3)
    for looks in (0, 3, 16, 18, 22, 30, 45, 10**9):
        search = Countdown(weights)
        search.looks = looks
        list(islice(crossing_rounds(points, weights, 1, 3, False, search), 6))
        assert search.bound >= best
    assert search.bound <= best + 8 < 70


@pytest.mark.parametrize("dimension", [1, 2, 3, 4])
def test_simplices_bound_every_convex_set(dimension):
    found = 0
    for case, (points, weights) in enumerate(solver_cases(20, dimension, 11)):
        weights = np.abs(weights)
        weights[np.argsort(np.abs(points - points.mean(axis=0)).max(axis=1))[:3]] *= -1
        if weights.max() > 0:
            points = distorted(points, case)
            errors = max(islice(packing.least_errors(Simplices(points, weights), weights), 150))
            assert errors <= positive_weight(weights) - best_polyhedron(points, weights, 3)
            found += errors > 0
    assert found >= 2


def is_a_union_of_boxes(own, rest, parts):
    """By trying every way to share out the positives."""
    for colours in map(np.array, product(range(parts), repeat=len(own))):
        groups = [own[colours == colour] for colour in set(colours.tolist())]
        if not any(((x.min(0) <= rest) & (rest <= x.max(0))).all(1).any() for x in groups):
            return True
    return False


@pytest.mark.parametrize(("dimension", "parts"), [(2, 2), (2, 3), (4, 2), (5, 2), (4, 3)])
def test_no_union_of_boxes_gets_a_conflict_right(dimension, parts, monkeypatch):
    monkeypatch.setattr(colourings, "_SAMPLE", 70)
    rng, checked = np.random.default_rng(0), 0
    points = np.unique(rng.integers(0, 30 // dimension - 2, (200, dimension)), axis=0) * 1.0
    weights = rng.choice([1, -1], len(points))
    left = np.abs(weights)
    for members in colourings.conflicts(points, weights, parts, left, rng, 0):
        assert left[members].all()
        left[members] = 0
        own, rest = (points[members[sign * weights[members] > 0]] for sign in (1, -1))
        if 0 < len(own) <= 14 - 2 * parts:
            assert not is_a_union_of_boxes(own, rest, parts)
            checked += 1
    assert checked >= 2


@pytest.mark.parametrize(("dimension", "parts"), [(2, 2), (2, 3), (4, 2), (5, 2)])
def test_colourings_bound_the_best_union_of_boxes(dimension, parts):
    found = 0
    for case, (points, weights) in enumerate(solver_cases(10, dimension, 60)):
        weights = weights << 20 * (case % 2)
        find = partial(colourings.conflicts, points, weights, parts)
        errors = max(islice(packing.least_errors(find, weights), 250))
        assert errors <= positive_weight(weights) - optimum(points, weights, None, parts, True)
        found += errors > 0
    assert found >= 2


def test_fractions_of_conflicts_prove_more_than_whole_ones():
    """Of five conflicts in a ring, two are disjoint, and three errors are needed."""

    def ring(left, rng, passes):
        pairs = (np.array([first, (first + 1) % 5]) for first in rng.permutation(5))
        return (pair for pair in pairs if left[pair].all())

    errors = list(islice(packing.least_errors(ring, np.ones(5, dtype=np.int64)), 3000))
    assert errors == sorted(errors)
    assert (errors[10], errors[-1]) == (2, 3)
