"""Halfspaces, balls, boxes and stripes on huge weights, placeholders and very wide columns."""

import numpy as np
import pytest

import kgon
from kgon.arrays import chosen
from kgon.dynamic import BestHalfspace
from kgon.solvers.search import Search
from tests.support import grid_cases
from tests.twins.axes import best_box, best_stripes
from tests.twins.halfspaces import best_ball, best_halfspace

FAMILIES = [
    (kgon.Halfspaces(), 2, best_halfspace),
    (kgon.Halfspaces(), 3, best_halfspace),
    (kgon.Balls(), 2, best_ball),
    (kgon.Boxes(), 3, best_box),
    (kgon.Stripes(2), 2, lambda points, weights: best_stripes(points, weights, 2)),
]


def extreme_cases(count, dimension, seed=0):
    rng = np.random.default_rng(seed)
    for case, (grid, weights) in enumerate(grid_cases(count, dimension, 9, seed=seed)):
        points = grid.astype(float)
        if case % 3 == 1:
            points[rng.random(grid.shape) < 0.15] = rng.choice([1e20, -1e20, 9.97e36])
        elif case % 3 == 2:
            points *= 10.0 ** rng.choice([-59, 0, 59], grid.shape)
        points, first = np.unique(points, axis=0, return_index=True)
        weights = weights[first].astype(np.int64)
        huge = rng.permutation(len(weights))[: case % 4]
        weights[huge] += np.sign(weights[huge]) * (2**52 // max(len(huge), 1))
        if weights.all() and weights.min() < 0 < weights.max():
            yield points, weights


@pytest.mark.parametrize(("family", "dimension", "twin"), FAMILIES)
def test_the_solver_proves_the_optimum(family, dimension, twin):
    for points, weights in extreme_cases(24, dimension):
        seen, search = family.coordinates(points, np.float64), Search(weights)
        family.solve(seen, weights, search)
        assert search.value == search.bound == twin(seen, weights)
        assert search.value == weights @ chosen(search.best[1], len(points))


def test_a_dynamic_halfplane_keeps_small_weights_beside_a_huge_one():
    for points, weights in grid_cases(30, 2, 8):
        best, heavy = BestHalfspace(2), np.append(-(2**60), weights[1:])
        for point, weight in zip(points, heavy.tolist(), strict=True):
            best.insert(point, weight)
        optimum = best_halfspace(points, heavy)
        assert best.value == heavy @ best.region().contains(points) == optimum
