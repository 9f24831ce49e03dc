"""Boxes and intervals: optima against the twins, bounds when cut short, and placement."""

import numpy as np
import pytest

import kgon
from kgon import families
from kgon.solvers import box
from kgon.solvers.box.binned import histogram_bound
from kgon.solvers.box.cuts import find_cuts
from kgon.solvers.budget import Budget
from kgon.solvers.search import Search
from tests.inputs import blobs, noise, table
from tests.stops import stopped_bounds
from tests.support import assert_proves, grid_cases, shared_file
from tests.twins.axes import best_box, best_intervals

BOXES = kgon.Boxes()


def solve(family, points, weights, **options):
    return kgon.maximize(family, points, weights, time_limit=None, **options)


@pytest.fixture
def tiny_steps(monkeypatch):
    """Every node goes back to the shared loop, and no first box helps to prune."""
    monkeypatch.setattr(box, "_LEAST_WORK", 1)
    monkeypatch.setattr(box, "_MOST_WORK", 1)
    monkeypatch.setattr(box, "first_box", lambda cuts, _: (0, cuts.everything()))
    monkeypatch.setattr(box, "restart", lambda *_: ())
    monkeypatch.setattr(box, "ascend", lambda cuts, found, _: (value_of(cuts, found), found))


def value_of(cuts, found):
    return cuts.weights @ cuts.witness(found)[0].all(axis=0)


@pytest.mark.parametrize(("dimension", "rows"), [(1, 16), (2, 24), (3, 12), (4, 8)])
def test_boxes_equal_the_twin(dimension, rows):
    for points, weights in grid_cases(40, dimension, rows):
        assert_proves(solve(BOXES, points, weights), points, weights, best_box(points, weights))


@pytest.mark.usefixtures("tiny_steps")
@pytest.mark.parametrize(("dimension", "rows"), [(2, 30), (3, 12), (4, 8)])
def test_splitting_alone_finds_the_best_box(dimension, rows):
    for points, weights in grid_cases(40, dimension, rows, seed=1):
        solution = solve(BOXES, points, weights, n_jobs=1)
        assert_proves(solution, points, weights, best_box(points, weights))


@pytest.mark.usefixtures("tiny_steps")
def test_every_bound_on_the_way_holds():
    points, weights = noise(40)
    bounds = stopped_bounds(BOXES, points, weights)
    assert len(set(bounds)) > 2
    assert min(bounds) == best_box(points, weights)


@pytest.mark.parametrize("options", [{"gap": 0.3}, {"beat": 40}, {"beat": 70}, {"slack": 9}])
def test_a_search_that_may_end_early_keeps_a_valid_bound(options):
    points, weights = noise(300, 3)
    optimum, early = (solve(BOXES, points, weights, **chosen) for chosen in ({}, options))
    assert early.value <= optimum.value <= early.bound


@pytest.mark.parametrize("bins", [1, 3, 6, 64])
def test_the_histogram_bound_holds(bins):
    for points, weights in grid_cases(60, 2, 40, seed=bins):
        bound = histogram_bound(find_cuts(points, weights, Search(weights)), bins)
        assert solve(BOXES, points, weights).value <= bound <= weights[weights > 0].sum()


def test_a_long_table_of_noise_ends_at_the_default_slack():
    solution = solve(BOXES, *noise(120_000))
    assert 0 < solution.bound - solution.value <= 600


def test_known_boxes():
    assert solve(BOXES, *blobs(15_000)).value == 7_500 - 3_677


def test_the_skin_box_is_proven():
    shared_file("skin_segmentation.csv.gz")
    assert solve(BOXES, *table("skin_segmentation.csv.gz", "class", "skin"), gap=0).optimal


def test_a_planted_box_is_found_among_many_columns(monkeypatch):
    monkeypatch.setattr(box, "_SAMPLE", 280)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(3_000, 20))
    planted = (np.abs(points[:, 3:7] - 0.3) < 1.2).all(axis=1)
    weights = np.where(planted ^ (rng.random(3_000) < 0.03), 1, -1)
    solution = solve(BOXES, points, weights, gap=0.2)
    assert solution.bound >= solution.value >= weights @ planted


def test_sides_lie_midway_and_needless_ones_are_open():
    points = [[2, 2], [4, 4], [0, 3], [8, 3], [9, 9], [3, -2], [6, -1]]
    region = solve(BOXES, points, [1, 1, -1, -1, -1, -1, -1]).region
    assert (region.low.tolist(), region.high.tolist()) == ([1, 0.5], [6, np.inf])


@pytest.mark.parametrize("family", [BOXES, kgon.Intervals(2)])
@pytest.mark.parametrize("step", [5e-324, 1e307])
def test_any_floats_can_be_parted(family, step):
    points, weights = np.arange(-17, 18, 1)[:, None] * step, np.full(35, -1)
    weights[[0, 1, 34]] = 1
    assert_proves(solve(family, points, weights), points, weights, 2 + (family != BOXES))


def test_the_box_depends_on_neither_row_order_nor_threads():
    points, weights = noise(3_000)
    points, order = points.round(3), np.random.default_rng(0).permutation(3_000)
    one = solve(BOXES, points, weights, n_jobs=1)
    assert one.region == solve(BOXES, points[order], weights[order], n_jobs=2).region


@pytest.mark.parametrize("count", [1, 2, 3, 64])
def test_intervals_equal_the_twin(count):
    for points, weights in grid_cases(40, 1, 24, seed=count):
        optimum = best_intervals(points[:, 0].tolist(), weights, count)
        assert_proves(solve(kgon.Intervals(count), points, weights), points, weights, optimum)


def test_all_64_intervals_can_be_used():
    points = np.arange(200.0)
    weights = np.where(points % 2, -1000, points + 1)
    solution = solve(kgon.Intervals(64), points, weights)
    assert_proves(solution, points, weights, weights[-128::2].sum())


def test_intervals_are_few_and_midway():
    region = solve(kgon.Intervals(3), [0, 1, 2, 4, 10], [2, -1, 1, -5, 1]).region
    assert str(region) == "x <= 0.5\nor 1.5 <= x <= 3\nor x >= 7"
    assert len(solve(kgon.Intervals(3), [0, 1, 2, 3], [-1, 2, 2, -1]).region.parts) == 1


def test_cuts_are_kept_for_weights_of_the_same_signs_only(monkeypatch):
    points, signs = noise(200)
    prepared, calls = families.prepare(BOXES, points), []
    cases = [signs, np.where(signs > 0, 3, -2), -signs, -signs * (points[:, 0] > 0.2)]
    optima = [solve(BOXES, points, weights).value for weights in cases]
    monkeypatch.setattr(box, "find_cuts", lambda *given: calls.append(1) or find_cuts(*given))
    assert [families.solve(BOXES, prepared, own, Budget()).value for own in cases] == optima
    assert len(calls) == 3
