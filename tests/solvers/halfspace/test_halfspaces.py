import itertools

import numpy as np
import pytest

import kgon
from kgon.geometry.exact import null_vector, to_integers
from kgon.solvers import halfspace
from kgon.solvers.halfspace import cones, conflicts, degenerate
from kgon.solvers.halfspace.local_search import SmoothedFits
from kgon.solvers.halfspace.rows import system_of
from kgon.solvers.search import Search
from tests.inputs import blobs, table
from tests.support import assert_proves, grid_cases, shared_file
from tests.twins.halfplanes import heaviest
from tests.twins.halfspaces import ball_subsets, best_halfspace, halfspace_subsets


def best(points, weights, **options):
    return kgon.maximize(kgon.Halfspaces(), points, weights, time_limit=None, **options)


class Impatient(Search):
    """Stops after so many reports, whatever the speed of the machine."""

    def __init__(self, weights, reports):
        super().__init__(weights)
        self.reports = reports

    def tighten(self, bound):
        super().tighten(bound)
        self.reports -= 1
        self.stop[0] = self.reports <= 0


@pytest.fixture
def small_steps(monkeypatch, by_cones):
    """Send small tables through rounds, guesses and many short steps, as large ones go."""
    monkeypatch.setattr(cones, "BUDGET", 40)
    monkeypatch.setattr(cones, "PASSES", 4)
    monkeypatch.setattr(cones, "is_small", lambda _: False)


def assert_exact(points, weights, lifted):
    """The solver proves the twin's optimum, with a subset that a shape really cuts."""
    search = Search(weights)
    halfspace.solve(points, weights, search, lifted)
    subsets = (ball_subsets if lifted else halfspace_subsets)(points)
    assert search.value == search.bound == heaviest(subsets, weights)
    for part in search.best[1]:
        assert weights @ part[0] == search.value
        assert sum(1 << int(i) for i in np.flatnonzero(part[0])) in subsets


def turn_about_pivots(points, weights):
    """The best halfspace of small whole points in the plane, or in general position in space."""
    rows = np.column_stack([points, np.ones(len(points))]).astype(np.int64)
    found = max(weights.sum(), 0)
    for pivots in itertools.combinations(range(len(rows)), points.shape[1] - 1):
        others = rows[pivots[-1] + 1 :, :-1] - rows[pivots[0], :-1]
        if len(pivots) == 1:
            normals = others[:, ::-1] * [1, -1]
        else:
            normals = np.cross(others, rows[pivots[1], :-1] - rows[pivots[0], :-1])
        heights = normals @ (rows[:, :-1] - rows[pivots[0], :-1]).T
        on_it = (heights == 0) * weights
        if len(pivots) == 1:  # the points are sorted, so they are in order along each line
            runs = on_it.cumsum(axis=1)
            extra = np.maximum(runs, runs[:, -1:] - runs).max(axis=1, initial=0)
        else:
            extra = np.maximum(on_it, 0).sum(axis=1)
        sides = np.maximum((heights > 0) @ weights, (heights < 0) @ weights)
        found = (sides + extra).max(initial=found)
    return found


def plane_tables():
    """Tables of several words, with long runs of collinear points."""
    rng = np.random.default_rng(0)
    for case in range(6):
        points = rng.integers(0, [25, 1000, 300][case % 3], (260, 2))
        if case % 3 == 2:
            points[:200, 0] = points[:200, 1] * (case % 2)
        points = np.unique(points, axis=0)
        weights = rng.choice([-1, 1], len(points)) * rng.integers(1, 2 + case // 3 * 9, len(points))
        yield points.astype(float), weights


@pytest.mark.parametrize(
    ("dimension", "size", "count"), [(1, 9, 40), (2, 13, 200), (3, 10, 60), (4, 7, 6)]
)
def test_equals_the_twin_on_grids(dimension, size, count, by_each_method):
    for points, weights in grid_cases(count, dimension, size):
        assert_proves(
            best(points / 10, weights), points / 10, weights, best_halfspace(points, weights)
        )


@pytest.mark.parametrize(("dimension", "size", "lifted"), [(2, 12, 0), (3, 8, 0), (2, 7, 1)])
def test_is_exact_to_the_last_bit(dimension, size, lifted, small_steps):
    rng = np.random.default_rng(1)
    for case, (grid, weights) in enumerate(grid_cases(16, dimension, size, seed=1)):
        points = [
            (grid + 1) / 3 * (1 + rng.integers(-1, 2, grid.shape) * 2.0**-52),
            grid * 1e-15 + rng.integers(0, 2, (len(grid), 1)) / 3,
            grid * 10.0 ** rng.choice([-100, -50, 0], (len(grid), 1)),
            np.column_stack([grid[:, 1:] / 7, grid[:, 1] / 21 + 0.1]),
        ][case % 4]
        points, first = np.unique(points, axis=0, return_index=True)
        weights = weights[first]
        if weights.min() < 0 < weights.max():
            assert_exact(points, weights, bool(lifted))


def test_every_exact_step_is_reached_and_right(monkeypatch, by_cones):
    steps, taken = {"_play", "_give_up_one", "_facets", "_change_basis", "_pick_row"}, set()
    monkeypatch.setattr(degenerate, "_CHUNK", 8)
    for name in steps:
        step = getattr(degenerate, name)
        monkeypatch.setattr(degenerate, name, lambda *a, n=name, f=step: taken.add(n) or f(*a))
    rng = np.random.default_rng(6)
    for case in range(16):
        if case % 2:  # most points on one plane
            points = rng.integers(0, 5, (18, 3)).astype(float)
            points[:15, 2] = points[:15, 0] + points[:15, 1]
        else:  # most points within rounding of one line
            points = rng.random((36, 2))
            points[:32, 1] = points[:32, 0] / 3 + 0.1
        points = np.unique(points, axis=0)
        assert_exact(points, rng.choice([-2, -1, 1, 2], len(points)), lifted=False)
    assert taken == steps


def test_a_yes_or_no_column_is_two_sorted_lists(monkeypatch, by_cones):
    tips, cut_tip = [], degenerate._cut_tip
    monkeypatch.setattr(degenerate, "_cut_tip", lambda *a: tips.append(cut_tip(*a)) or tips[-1])
    monkeypatch.setattr(degenerate, "_CHUNK", 64)
    for size in range(1000, 5000, 400):
        points, weights = blobs(size)
        points[:, 1] = points[:, 1] > 0
        order = points[:, 0].argsort()
        lists = [weights[order][points[order, 1] == group] for group in (0, 1)]
        optimum = max(
            sum(max(signs[::way].cumsum().max(), 0) for signs in lists) for way in (1, -1)
        )
        assert_proves(best(points, weights), points, weights, optimum)
    assert any(tips)


def test_equals_a_sweep_on_larger_tables(by_each_method):
    for points, weights in plane_tables():
        assert_proves(best(points, weights), points, weights, turn_about_pivots(points, weights))


def test_a_search_that_stops_early_has_a_valid_bound(small_steps):
    rng = np.random.default_rng(2)
    space = rng.integers(0, 10**5, (70, 3)).astype(float), rng.choice([-2, -1, 1, 3], 70)
    for points, weights in [space, *itertools.islice(plane_tables(), 3)]:
        optimum, bounds = turn_about_pivots(points, weights), set()
        for reports in (1, 2, 4, 8, 16, 32, 64, 10**9):
            search = Impatient(weights, reports)
            halfspace.solve(points, weights, search)
            assert search.value <= optimum <= search.bound
            bounds.add(search.bound)
        assert search.value == search.bound
        assert len(bounds) > 2


def test_gap_and_floor_are_kept():
    points, weights = blobs(800, 3)
    loose = best(points, weights, gap=0.2)
    assert 0.8 * loose.bound <= loose.value <= 166 <= loose.bound
    assert 166 <= best(points, weights, beat=180).bound <= 180
    assert best(points, weights, beat=165).value == 166


@pytest.mark.parametrize(("size", "dimension", "errors"), [(14_000, 2, 4563), (800, 3, 234)])
def test_known_errors_in_any_order_and_on_any_threads(size, dimension, errors):
    points, weights = blobs(size, dimension)
    solution = best(points, weights, n_jobs=1)
    assert_proves(solution, points, weights, size // 2 - errors)
    assert best(points[::-1], weights[::-1], n_jobs=3).region == solution.region


@pytest.mark.parametrize(
    ("name", "label", "errors"), [("voicepath.csv", "label", 19), ("haberman.csv", "status", 66)]
)
def test_published_errors(name, label, errors, by_each_method):
    shared_file(name)
    points, weights = table(name, label, "-1")
    assert_proves(best(points, weights), points, weights, (weights > 0).sum() - errors)


def test_an_affine_map_or_a_repeated_column_changes_nothing(by_each_method):
    points, weights = blobs(300, 2)
    whole = np.rint(points * 100)
    optimum = best(whole, weights).value
    for mix in (
        [[10**6, 10**6], [1, 2]],
        [[1, 0, 3, 0], [0, 1, -2, 0]],
        np.arange(60).reshape(2, 30),
    ):
        assert_proves(best(whole @ mix + 7, weights), whole @ mix + 7, weights, optimum)


@pytest.mark.parametrize("shape", [(20_000, 30), (60, 200)])
def test_wide_separable_tables_are_proven(shape):
    rng = np.random.default_rng(3)
    points = rng.normal(size=shape) * 10.0 ** rng.integers(-3, 4, shape[1])
    weights = np.where(points @ (1 / points.std(axis=0)) > 0.5, 1, -1)
    assert_proves(best(points, weights), points, weights, (weights > 0).sum())


def test_a_wide_table_gets_a_strong_shape_and_a_bound():
    rng = np.random.default_rng(4)
    points = rng.normal(size=(1500, 30))
    truth = points.sum(axis=1) > 0
    weights = np.where(truth ^ (np.arange(1500) < 150), 1, -1)
    search = Impatient(weights, 40)
    halfspace.solve(points, weights, search)
    assert weights @ truth <= search.value < search.bound <= (weights > 0).sum() - 20


def test_conflicts_never_charge_too_much():
    charged = 0
    for points, weights in grid_cases(60, 3, 30, seed=5):
        points, first = np.unique(points, axis=0, return_index=True)
        weights = weights[first]
        if len(points) > 4 and weights.min() < 0 < weights.max():
            system = system_of(points, weights, False)
            local = SmoothedFits(system, 0, Search(weights))
            local.improve(1)
            loss, normal = -local.value, local.shape
            least = np.maximum(weights, 0).sum() - best(points, weights).value
            bound = max(conflicts._pack(system, normal, 0), default=0)
            assert bound <= least <= loss
            charged += bound > 0
    assert charged > 30


def test_a_conflict_that_hangs_on_rounding_is_not_believed():
    assert conflicts._surround_origin(np.array([[1, -0.1], [-1, -0.1], [0, 1]]))
    assert not conflicts._surround_origin(np.array([[1, -1e-16], [-1, -1e-16], [0, 1]]))
    assert not conflicts._surround_origin(np.array([[1, 0.1], [-1, 0.1], [0, 1]]))


def test_integers_and_null_vectors_are_exact():
    whole, exponent = to_integers(np.array([[1e-120, 0.1, 0.0], [-3.0, 1e13, 5e-324]]))
    assert (whole / 2**-exponent).tolist() == [[1e-120, 0.1, 0.0], [-3.0, 1e13, 5e-324]]
    null = null_vector(whole)
    assert null.any()
    assert not (whole @ null).any()
    assert null_vector(np.vstack([whole, whole[0] + [0, 0, 1]])) is None


def test_too_many_columns_are_refused():
    with pytest.raises(kgon.InputError, match="at most 500 columns"):
        best(np.eye(2, 501), [1, -1])
