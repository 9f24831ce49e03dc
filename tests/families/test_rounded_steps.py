"""Where rounding has moved evenly spaced values, no value is lost and none is claimed."""

import numpy as np
import pytest

import kgon
from tests.inputs import tied


def test_standardising_a_tied_table_loses_nothing():
    points, weights = tied(72, 5, 1)
    optimum = kgon.maximize(kgon.Halfspaces(), points, weights, time_limit=None).value
    scaled = (points - points.mean(axis=0)) / points.std(axis=0)
    solution = kgon.maximize(kgon.Halfspaces(), scaled, weights, time_limit=None)
    assert weights @ solution.region.contains(scaled) == solution.value == optimum
    assert solution.bound > optimum  # by a plane between points that only rounding parts
    assert not solution.optimal


@pytest.mark.parametrize("family", [kgon.Stripes(2), kgon.Polygons(3)])
@pytest.mark.parametrize("offset", [1e12, 1e13])
def test_tenths_far_from_zero_lose_nothing_and_claim_no_more_than_they_have(family, offset):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        grid, weights = rng.integers(0, 6, (60, 2)), rng.choice([-1, 1], 60)
        points = offset + grid / 10
        solution = kgon.maximize(family, points, weights)
        exact = kgon.maximize(family, (points - offset) * 2**13, weights)  # the same, as integers
        assert kgon.maximize(family, grid, weights).value <= solution.value
        assert weights @ solution.region.contains(points) == solution.value
        assert solution.bound == exact.value
        assert solution.optimal == (solution.value == exact.value)
