"""Where rounding has moved evenly spaced values, no value is lost and none is claimed."""

import sys

import numpy as np
import pytest

import kgon
from kgon.families import place, prepare, solve
from kgon.solvers.budget import Budget
from tests.inputs import blobs, tied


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


def test_a_search_that_is_cut_short_on_rounding_noise_still_gives_a_shape(monkeypatch):
    """Shares add up to 1 but for rounding, so no region parts them as the best plane does."""
    points, weights = blobs(100, 3)
    shares, family = np.abs(points) / np.abs(points).sum(axis=1, keepdims=True), kgon.Halfspaces()
    result = solve(family, prepare(family, shares), weights, Budget())
    in_the_plane = kgon.maximize(family, shares[:, :2], weights).value
    assert weights @ result.region.contains(shares) < in_the_plane < result.value
    monkeypatch.setattr(sys.modules["kgon.families.place"], "_GRACE", 60)
    assert place(result, Budget(0)).value == in_the_plane
