import numpy as np
import pytest

import kgon
from kgon.solvers.polygon import anchored, hull_anchors, ties
from kgon.solvers.polygon.nodes import Task
from kgon.solvers.search import Search
from tests.inputs import blobs, noise, table
from tests.stops import stopped_bounds
from tests.support import assert_proves, grid_cases, merge, shared_file
from tests.twins.halfplanes import best_polygon
from tests.twins.highs import solve as highs


def solve(sides, points, weights, **options):
    options = {"time_limit": None, "gap": 0, "n_jobs": 1} | options
    return kgon.maximize(kgon.Polygons(sides), points, weights, **options)


@pytest.mark.usefixtures("no_local_search")
def test_equals_brute_force_on_grids(method):
    count, seed = {"hulls": (500, 0), "wedges": (150, 1), "fine cells": (40, 2)}.get(
        method, (40, 3)
    )
    for case, (points, weights) in enumerate(grid_cases(count, 2, 9, seed)):
        sides = [2, 3, 2, 4, 5, None, 1][case % (7 if method == "hulls" else 5)]
        optimum = best_polygon(points, weights, sides)
        assert_proves(solve(sides, points, weights), points, weights, optimum)


@pytest.mark.usefixtures("no_local_search")
def test_a_high_floor_drops_no_edge_of_the_best_hull():
    for case, (points, weights) in enumerate(grid_cases(200, 2, 9, 4)):
        sides, weights = [None, 3][case % 2], np.where(weights > 0, 1 + case % 3, 1) * weights
        optimum = best_polygon(points, weights, sides)
        found = solve(sides, points, weights, beat=max(optimum - 0.5, 0))
        assert_proves(found, points, weights, optimum)


def hard_cases():
    rng = np.random.default_rng(5)
    spread, signs = rng.integers(0, 60, (30, 2)), rng.choice([-1, 1], 30)
    rivals = np.vstack([rng.integers(0, 9, (7, 2)), rng.integers(50, 59, (6, 2)), spread[:17]])
    steps = np.arange(10)
    sliver = np.vstack([np.c_[steps * 100, steps * 37 + shift] for shift in (0, 1, -1)])
    circle = [(x, y) for x in range(-25, 26) for y in range(-25, 26) if x * x + y * y == 625]
    in_wedge = np.where(np.abs(spread[:, 1] - 30) < spread[:, 0] / 2, 1, -1)
    yield "rival clusters", rivals, np.repeat([6, 7, -9], [7, 6, 17])
    yield "thin sliver", sliver, np.repeat([1, -1], [10, 20])
    yield "open wedge", spread, in_wedge
    yield "pure noise", spread, signs
    yield "one huge weight", spread, signs * np.where(np.arange(30) == np.argmax(signs), 10**13, 1)
    yield (
        "alternating circle",
        np.array(sorted(circle, key=lambda p: np.arctan2(*p))),
        np.tile([1, -1], 10),
    )
    yield "far outlier", np.vstack([spread, [10**11, 1]]), np.append(signs, 2)
    yield (
        "a side between far outliers",
        np.array(
            [[0, 1], [7, -4], [-4, 8], [-4, 9], [-5, -5], [1, -6], [3, 8], [3, 0], [-9, 7], [8, 2]]
        )
        * np.repeat([2.0**100, 1], [4, 6])[:, None],
        np.array([1, 1, 1, -1, 1, -1, 1, 1, 1, -1]),
    )
    yield "one line", np.c_[steps, 3 * steps], signs[:10]


@pytest.mark.usefixtures("method")
@pytest.mark.parametrize("case", list(hard_cases()), ids=lambda case: case[0])
def test_cases_built_to_defeat_the_search(case):
    _, points, weights = case
    assert_proves(solve(2, points, weights), points, weights, best_polygon(points, weights, 2))


@pytest.mark.usefixtures("no_local_search")
@pytest.mark.parametrize("seed", range(6))
def test_hulls_and_wedges_agree_on_middling_inputs(seed, monkeypatch):
    points, weights = (noise if seed % 2 else blobs)(40 + 6 * seed)
    points, found = np.round(points * [8, 1000][seed // 3]), []
    for cost in (0, np.inf):
        monkeypatch.setattr(hull_anchors, "cost", lambda task, cost=cost: cost)
        found.append(solve(2 + seed % 3, points, weights))
    assert_proves(found[0], points, weights, found[1].bound)


@pytest.mark.parametrize(("count", "sides"), [(36, 2), (40, 3), (44, 4)])
def test_equals_highs(count, sides):
    points, weights = blobs(count)
    value, proven = highs(points, weights, sides, time_limit=600)
    assert proven
    assert_proves(solve(sides, points, weights), points, weights, value)


@pytest.mark.parametrize(
    ("count", "sides", "value"),
    [
        (80, 3, 29),
        (70, 4, 29),
        (90, 2, 29),
        (300, 3, 88),
        (300, 4, 89),
        (300, 6, 90),
        (1000, 6, 309),
    ],
)
def test_known_values_on_blobs(count, sides, value):
    points, weights = blobs(count)
    assert_proves(solve(sides, points, weights), points, weights, value)


@pytest.mark.parametrize(("sides", "errors"), [(1, 19), (2, 16)])
def test_published_errors_on_voicepath(sides, errors):
    points, weights = table(shared_file("voicepath.csv").name, "label", "-1")
    assert_proves(solve(sides, points, weights), points, weights, (weights > 0).sum() - errors)


def test_many_sides_cut_out_many_corners():
    turns = np.arange(24) * np.pi / 12
    points, weights = np.c_[np.cos(turns), np.sin(turns)], np.tile([1, -1], 12)
    values = [solve(sides, points, weights).value for sides in (8, 11, 12, None)]
    assert values == [8, 11, 12, 12]


@pytest.mark.usefixtures("method", "no_local_search")
def test_bound_holds_wherever_the_search_is_stopped():
    points, weights = blobs(36)
    bounds = stopped_bounds(kgon.Polygons(2), points, weights)
    assert bounds[0] > min(bounds) == bounds[-1] == best_polygon(points, weights, 2)


@pytest.mark.usefixtures("no_local_search")
@pytest.mark.parametrize("seed", range(4))
def test_points_piled_on_the_axes(seed, monkeypatch):
    points, weights = blobs(110 + 10 * seed)
    points, weights = np.round(points.clip(0), 2), weights * (-1) ** seed
    expected = solve(3, points, weights)
    problem = merge(points, weights * 1.0)
    assert ties.smoothed(problem.points, problem.weights)[1] > 0
    monkeypatch.setattr(hull_anchors, "cost", lambda task: np.inf)
    monkeypatch.setattr(ties, "_MOST_PILES", 0)
    assert_proves(expected, points, weights, solve(3, points, weights).bound)


def test_smooth_weights_undervalue_no_run_of_a_pile():
    weights = np.random.default_rng(0).choice([-3, -1, 1, 4], 300)
    points = np.c_[np.append(np.zeros(200), np.arange(1, 101)), np.arange(300)]
    smooth, allowance = ties.smoothed(points, weights)
    shortfall = np.append(0, np.cumsum(weights - smooth))
    assert 0 < np.triu(shortfall - shortfall[:, None]).max() <= allowance
    assert (smooth * weights >= 0).all()
    assert np.abs(smooth[:200]).sum() < np.abs(weights[:200]).sum() / 4


@pytest.mark.parametrize("memory", [10**5, 3 * 10**6])
@pytest.mark.parametrize(("time_limit", "stopped"), [(None, None), (0.5, "time_limit")])
def test_a_proof_that_outgrows_the_memory_leaves_a_valid_bound(
    memory, time_limit, stopped, monkeypatch
):
    monkeypatch.setattr("kgon.solvers.budget.Budget.memory", memory)
    solution = solve(3, *blobs(1000), time_limit=time_limit)
    assert 0 < solution.value <= 297 < solution.bound
    assert solution.stopped == stopped


def test_the_histogram_bounds_a_weak_optimum():
    points, weights = noise(4200)
    points[::3, 0] = 0
    problem = merge(points, weights * 1.0)
    task = Task(problem.points, problem.weights, 4, Search(weights))
    assert solve(None, points, weights).value <= task.histogram_bound(task.weights, 64) < 600


@pytest.mark.parametrize(("sides", "pile"), [(3, False), (4, True)])
def test_crowded_bins_give_the_same_proof(sides, pile, monkeypatch):
    """With thousands of points in few bins, gains take the short loop and are kept."""
    points, weights = blobs(6000)
    points = points.clip(-1) if pile else points
    keep = (weights < 0) | (np.arange(6000) % 4 == 0)
    points, weights = points[keep], np.where(weights > 0, 5, -1)[keep]
    optimum = solve(sides, points, weights).bound
    monkeypatch.setattr(hull_anchors, "cost", lambda task: np.inf)
    assert_proves(solve(sides, points, weights, beat=optimum - 1), points, weights, optimum)


@pytest.mark.usefixtures("method")
@pytest.mark.parametrize("weight", [1, -1])
@pytest.mark.parametrize("fill", [1e9, -1e20])
def test_a_fill_value_costs_nothing(fill, weight):
    points, weights = blobs(300)
    points, weights = np.vstack([points, [fill, 0.5]]), np.append(weights, weight)
    solution = solve(4, points, weights)
    assert solution.optimal
    assert 88 <= solution.value <= 90


@pytest.mark.parametrize("sides", [4, None])
def test_coarse_bounds_hold_on_a_planted_optimum(sides):
    points = np.random.default_rng(0).normal(size=(30_000, 2))
    weights = np.where((np.abs(points @ [[1, 0.3], [-0.4, 1]]) < 1.1).all(axis=1), 1, -1)
    solution = solve(sides, points, weights, gap=0.03)
    assert 0.97 * solution.bound <= solution.value <= (weights > 0).sum() <= solution.bound


def test_an_epsilon_net_proves_what_hulls_do_among_rival_clusters(monkeypatch):
    rng = np.random.default_rng(0)
    clusters = rng.uniform(-5, 5, (6, 2))[rng.integers(6, size=200)]
    points = np.vstack([clusters + 0.4 * rng.normal(size=(200, 2)), rng.uniform(-7, 7, (400, 2))])
    weights = np.repeat([1, -1], [200, 400])
    optimum = solve(4, points, weights).bound
    monkeypatch.setattr(hull_anchors, "cost", lambda task: np.inf)
    assert_proves(solve(4, points, weights, beat=optimum - 1), points, weights, optimum)


@pytest.mark.parametrize("width", [1e-3, 1e-7, 1e-12])
def test_squeezing_towards_a_slanted_line_costs_no_more_passes(width, monkeypatch):
    (points, weights), passes, expand = blobs(1000), [], anchored.expand
    monkeypatch.setattr(anchored, "expand", lambda *args: passes.append(1) or expand(*args))
    points = points @ [[1, 0.7], [0, width]]
    assert solve(4, points, weights).bound == 306
    assert len(passes) < 20


def test_a_large_majority_is_ruled_out_among_few_candidates(monkeypatch):
    columns = ["u_g", "g_r"]
    points, weights = table(shared_file("sdss_point_sources.csv").name, "class", "quasar", columns)
    counts, prune = [], anchored.prune

    def counting(relaxation, *args):
        counts.append(len(relaxation.bundles.members))
        return prune(relaxation, *args)

    monkeypatch.setattr(anchored, "prune", counting)
    assert solve(4, points, -weights, beat=6267).bound == 6267
    assert max(counts) < 200_000


def test_a_sliver_between_far_positives_is_found():
    points = np.random.default_rng(0).normal(size=(50_000, 2))
    weights = np.where(np.arange(50_000) < 2, 10**5, -1)
    assert_proves(solve(4, points, weights), points, weights, 2 * 10**5)


def test_same_region_for_any_row_order_and_threads():
    points, weights = blobs(700)
    points, order = np.round(points, 1), np.random.default_rng(0).permutation(700)
    regions = [
        solve(3, points[rows], weights[rows], n_jobs=jobs).region
        for rows, jobs in [(order, 1), (order[::-1], 3)]
    ]
    assert regions[0] == regions[1]


@pytest.mark.parametrize("sign", [1, -1])
def test_separable_classes_need_no_refinement(sign, monkeypatch):
    points, passes, expand = blobs(10_000)[0], [], anchored.expand
    weights = sign * np.where(points[:, 0] > 0.5, 1, -1)
    monkeypatch.setattr(anchored, "expand", lambda *args: passes.append(1) or expand(*args))
    assert_proves(solve(4, points, weights), points, weights, weights.clip(0).sum())
    assert len(passes) <= 2
