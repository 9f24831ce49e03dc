"""The enumeration of flats and the bound from groups, against the twin and against the cones."""

import itertools

import numpy as np
import pytest

import kgon
from kgon.arrays import chosen
from kgon.solvers import halfspace
from kgon.solvers.halfspace import cones, flats
from kgon.solvers.halfspace.cones import search_cones
from kgon.solvers.halfspace.groups import least_losses_of_groups
from kgon.solvers.halfspace.rows import system_of
from kgon.solvers.search import Search
from tests.inputs import blobs, tied
from tests.stops import stopped_bounds
from tests.support import assert_proves
from tests.twins.halfplanes import heaviest
from tests.twins.halfspaces import ball_subsets, halfspace_subsets


def awkward_tables(count, rows, dimension, seed=0):
    """Ties that small integers settle, that shared values settle, and that neither does."""
    rng = np.random.default_rng(seed)
    for case in range(count):
        grid = rng.integers(0, rng.choice([2, 3, 6]), (rows, dimension)).astype(float)
        points = [
            grid,
            grid @ rng.integers(-(10**9), 10**9, (dimension, dimension)),
            np.column_stack([grid[:, 1:], rng.normal(size=rows)]),
            (grid + 1) / 3,
            grid * 10.0 ** rng.choice([-100, -50, 0], grid.shape),
            rng.normal(size=grid.shape),
        ][case % 6]
        points = np.unique(points, axis=0)
        weights = rng.choice([-1, 1], len(points)) * rng.integers(1, 2 + case % 5, len(points))
        if weights.min() < 0 < weights.max():
            yield points, weights


def solved(method, points, weights, lifted=False, **options):
    search = Search(weights, **options)
    method(system_of(points, weights, lifted), search.bound, search)
    assert search.value == weights @ chosen(search.best[1], len(points))
    return search


@pytest.mark.parametrize("work", [0, flats.WORK])
@pytest.mark.parametrize(
    ("rows", "dimension", "lifted"), [(14, 2, False), (10, 3, False), (9, 5, False), (9, 2, True)]
)
def test_flats_equal_the_twin(rows, dimension, lifted, work, monkeypatch):
    steps, exact_step = [], flats._eliminate_exactly
    monkeypatch.setattr(flats, "_eliminate_exactly", lambda f: steps.append(f) or exact_step(f))
    monkeypatch.setattr(flats, "WORK", work)
    for points, weights in awkward_tables(18, rows, dimension, seed=work):
        search = solved(flats.search_flats, points, weights, lifted)
        subsets = (ball_subsets if lifted else halfspace_subsets)(points)
        assert search.value == search.bound == heaviest(subsets, weights)
        for part in search.best[1]:
            assert sum(1 << int(i) for i in np.flatnonzero(part[0])) in subsets
    assert steps


@pytest.mark.parametrize(("rows", "dimension"), [(150, 2), (50, 3), (26, 4)])
def test_flats_equal_the_cones(rows, dimension):
    for points, weights in awkward_tables(12, rows, dimension):
        moderate = np.abs(points[points != 0]).min() > 1e-9  # or the cones take minutes
        if moderate and np.linalg.matrix_rank(points - points[0]) == dimension:
            optimum = solved(search_cones, points, weights).value
            assert solved(flats.search_flats, points, weights).value == optimum
            assert solved(flats.search_flats, points, weights, floor=optimum - 1).value == optimum
            assert solved(flats.search_flats, points, weights, floor=optimum).bound == optimum


@pytest.mark.parametrize("seed", range(4))
def test_tied_tables_in_five_columns_are_proven_in_any_basis(seed):
    points, weights = tied(72, 5, seed)
    best = kgon.maximize(kgon.Halfspaces(), points, weights, time_limit=None, n_jobs=1)
    mixed = points @ np.tri(5) * [1, -1, 3, 1, -7]
    again = kgon.maximize(kgon.Halfspaces(), mixed, weights, time_limit=None, n_jobs=2)
    assert_proves(again, mixed, weights, best.value)
    assert best.optimal


def test_a_real_column_that_follows_from_others_is_dropped_without_harm():
    rng = np.random.default_rng(0)
    for _ in range(20):
        points = np.unique(rng.integers(0, 40, (12, 2)), axis=0) / 16
        weights = np.resize([1, -1, 2, -1], len(points))
        halfspace.solve(
            np.column_stack([points, points @ [1, -1]]), weights, search := Search(weights)
        )
        assert search.value == search.bound == heaviest(halfspace_subsets(points), weights)


@pytest.mark.parametrize("kind", ["shares", "circle"])
def test_flats_give_way_to_the_cones_where_floats_keep_failing(kind, monkeypatch):
    steps, exact_step = [], flats._eliminate_exactly
    monkeypatch.setattr(flats, "_eliminate_exactly", lambda f: steps.append(f) or exact_step(f))
    points, weights = blobs(150 if kind == "shares" else 24, 3)
    if kind == "shares":
        points = np.abs(points) / np.abs(points).sum(axis=1, keepdims=True)
    else:
        points = points[:, :2] / np.hypot(*points[:, :2].T)[:, None]
    halfspace.solve(points, weights, search := Search(weights), lifted=kind == "circle")
    assert search.value == search.bound == weights @ chosen(search.best[1], len(points))
    assert 0 < len(steps) <= 16


def test_groups_never_charge_too_much_and_charge_more_as_they_grow():
    for points, weights in [blobs(130, 5), tied(100, 6, 0)]:
        system, search = system_of(points, weights, False), Search(weights)
        least = search.bound - solved(flats.search_flats, points, weights).value
        losses = list(itertools.islice(least_losses_of_groups(system, least, search), 50))
        assert 0 < losses[0] < max(losses) <= least


def test_every_bound_on_the_way_holds_in_six_columns(monkeypatch):
    points, weights = blobs(80, 6)
    optimum = solved(flats.search_flats, points, weights).value
    monkeypatch.setattr(halfspace, "QUICK_WORK", 0)
    bounds = stopped_bounds(kgon.Halfspaces(), points, weights)
    assert min(bounds) == optimum
    assert len(set(bounds)) > 2


def test_flats_rule_out_degenerate_cones_and_never_the_best_one(monkeypatch):
    verdicts, test = [], cones.surely_lose
    monkeypatch.setattr(
        cones, "surely_lose", lambda *given: verdicts.append(test(*given)) or verdicts[-1]
    )
    for seed in range(1, 12, 2):
        points, weights = tied(60, 3, seed)
        optimum = solved(flats.search_flats, points, weights).value
        assert solved(search_cones, points, weights, floor=optimum - 1).value == optimum
    assert set(verdicts) == {False, True}


@pytest.mark.parametrize(("dimension", "lifted"), [(1, False), (2, False), (3, False), (2, True)])
def test_a_guess_before_the_cones_changes_no_optimum(dimension, lifted, monkeypatch, by_cones):
    monkeypatch.setattr(halfspace, "QUICK_WORK", 0)
    monkeypatch.setattr(halfspace, "_LONG", 0)
    for points, weights in [blobs(90, dimension), *(tied(40, dimension, s) for s in (0, 2, 4))]:
        halfspace.solve(points, weights, search := Search(weights), lifted)
        optimum = solved(flats.search_flats, points, weights, lifted).value
        assert search.bound == weights @ chosen(search.best[1], len(points)) == optimum


def test_a_few_rows_surely_lose_no_more_than_the_twin_says():
    """Every other case keeps to the rows in one plane, as those of a degenerate cone may."""
    stop, sure = np.zeros(1, dtype=np.int32), 0
    for case, (points, weights) in enumerate(awkward_tables(36, 14, 3)):
        members = np.flatnonzero((points[:, 0] == points[0, 0]) | (case // 6 % 2 == 0))[:9]
        own, system = weights[members], system_of(points, weights, lifted=False)
        least = int(own.clip(0).sum()) - heaviest(halfspace_subsets(points[members]), own)
        assert not flats.surely_lose(system, members, least + 1, stop)
        sure += least > 0 and flats.surely_lose(system, members, least, stop)
    assert sure
