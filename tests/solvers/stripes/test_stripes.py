"""Stripes: optima against the twin and the sweep, bounds when cut short, and placement."""

import numpy as np
import pytest

import kgon
from kgon.solvers import stripes
from kgon.solvers.stripes.order import best_across
from kgon.solvers.stripes.sectors import Projector
from tests.inputs import blobs, noise
from tests.stops import stopped_bounds
from tests.support import assert_proves, grid_cases, merge
from tests.twins.axes import best_stripes


def solve(count, points, weights, **options):
    return kgon.maximize(kgon.Stripes(count), points, weights, time_limit=None, **options)


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("histograms", [False, True])
def test_stripes_equal_the_twin(count, histograms, monkeypatch):
    if histograms:  # which few points would not get, and then one node to a step
        monkeypatch.setattr(stripes, "_FEWEST_FOR_SECTORS", 0)
        monkeypatch.setattr(stripes, "_POINTS_PER_SECTOR", 0.1)
        monkeypatch.setattr(stripes, "_MOST_WORK", 1)
    for points, weights in grid_cases(16, 2, 13, seed=count + 3 * histograms):
        solution = solve(count, points, weights, n_jobs=1)
        assert_proves(solution, points, weights, best_stripes(points, weights, count))


def awkward_tables(rows=330):
    rng, (points, weights) = np.random.default_rng(0), blobs(rows)
    yield "noise", *noise(rows)
    yield "grid", (3 * points).round(), weights
    yield "decimals", points.round(1), weights
    yield "heavy tails", points / rng.normal(size=(rows, 1)), weights
    yield "outlier", np.vstack([points[1:], [1e15, -1e12]]), weights
    yield "far away", points + 1e9, weights
    yield "thin", points @ [[1, 1], [0, 1e-7]], weights
    yield "one line", np.outer(np.arange(rows), [3, -1]), rng.choice([-1, 1], rows)
    yield "rare", points, np.where(np.arange(rows) < 12, 3, -1)
    yield (
        "cluster",
        np.vstack([points[:20] / 9 + 1, points[20:]]),
        np.where(np.arange(rows) < 20, 2, -1),
    )
    yield "uneven weights", points, weights * rng.geometric(0.1, rows) ** 3


@pytest.mark.parametrize("table", list(awkward_tables()), ids=lambda table: table[0])
def test_stripes_equal_the_sweep(table):
    _, points, weights = table
    for count in (1, 3):
        optimum = solve(count, points, weights, method="sweep").bound
        assert_proves(solve(count, points, weights), points, weights, optimum)


@pytest.mark.parametrize("table", list(awkward_tables(120)), ids=lambda table: table[0])
def test_histograms_bound_every_direction_of_a_sector(table):
    problem = merge(table[1].astype(float), table[2].astype(float))
    points, weights = problem.points, problem.weights
    projector = Projector(points, weights, 2)
    for sectors in (16, 256, 2**14):
        for first in np.arange(0, 1, 1 / 8):
            bound = projector.rate(first, first + 1 / sectors, sectors).bound
            for share in first + np.array([0.01, 0.5, 0.99]) / sectors:
                assert best_across(points, weights, 2, projector.direction(share), True)[0] <= bound


def test_negatives_beyond_all_positives_change_no_direction_of_a_sector():
    dropped = 0
    for _, points, _ in awkward_tables():
        near = np.abs(points - points[0]).sum(axis=1).argsort()[:30:2]
        problem = merge(1.0 * points, np.where(np.isin(np.arange(len(points)), near), 5.0, -1.0))
        whole = Projector(problem.points, problem.weights, 2)
        for first in np.arange(0, 1, 1 / 16):
            fewer = whole.within(first, first + 1 / 16)
            dropped += len(fewer.points) < len(whole.points)
            for share, after in ((first, True), (first + 1 / 50, True), (first + 1 / 16, False)):
                across = 2, whole.direction(share), after
                values = [best_across(p.points, p.weights, *across)[0] for p in (whole, fewer)]
                assert values[0] == values[1]
    assert dropped > 50


def test_the_bound_from_the_nearest_negatives_holds_and_can_be_the_tighter():
    rng, tighter = np.random.default_rng(0), 0
    points = np.vstack([rng.normal(size=(40, 2)) / 5 + 2, 2 * rng.normal(size=(8000, 2))])
    weights = np.repeat([3, -1], [40, 8000])
    whole = Projector(points, weights, 2)
    for first in np.arange(0, 1, 1 / 16):
        fewer, span = whole.within(first, first + 1 / 16), (first, first + 1 / 256, 256)
        best = best_across(points, weights, 2, whole.direction(first + 1 / 700), True)[0]
        near, full = (fewer.rate(*span, cutoff).bound for cutoff in (10**6, -1))
        assert best <= min(near, full)
        tighter += near < full
    assert tighter


def test_every_bound_on_the_way_holds():
    points, weights = noise(600)
    bounds = stopped_bounds(kgon.Stripes(2), points, weights)
    assert len(set(bounds)) > 2
    assert min(bounds) == solve(2, points, weights, method="sweep").value


def test_the_stripes_depend_on_neither_row_order_nor_threads():
    points, weights = noise(800)
    points, order = points.round(2), np.random.default_rng(0).permutation(800)
    one = solve(2, points, weights, n_jobs=1)
    assert one.region == solve(2, points[order], weights[order], n_jobs=2).region


def test_edges_lie_midway_and_the_last_stripe_is_open():
    points = [[x + shift, -shift] for x in (0, 2, 4, 8) for shift in (-50, 0, 50)]
    solution = solve(3, points, np.repeat([-1, 1, -1, 1], 3))
    assert solution.value == 6
    probes = np.array([0.9, 1.1, 2.9, 3.1, 5.9, 6.1, 1e6])
    inside = solution.region.contains(np.column_stack([probes, 0 * probes]))
    assert inside.tolist() == [False, True, True, False, False, True, True]
    assert sorted(len(part.offsets) for part in solution.region.parts) == [1, 2]


def test_a_start_is_kept_when_there_is_no_time():
    points, weights = blobs(200)
    best = solve(2, points, weights)
    again = kgon.maximize(kgon.Stripes(2), points, weights, start=best.region, time_limit=0)
    assert again.value == best.value
