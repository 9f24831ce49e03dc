"""On a long and wide table, what follows the time limit must be little, and allowed for."""

import sys

import numpy as np
import pytest

import kgon
from kgon.solvers.budget import Budget
from kgon.solvers.search import Search
from kgon.solvers.union.local_search import UnionSearch
from kgon.solvers.union.planes import WeightedPoints
from kgon.solvers.union.subproblems import _most_useful
from tests.inputs import blobs, noise
from tests.support import merge

FAMILIES = [kgon.Unions(kgon.Polyhedra(3), 2), kgon.Unions(kgon.Boxes(), 2), kgon.Polyhedra(4)]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("stage", ["_annealed", "explore", "polish"])
def test_a_stopped_search_passes_over_the_table_no_more(family, stage, monkeypatch):
    problem = merge(*blobs(7000, 5))
    search, late = Search(problem.weights), []
    step, value = getattr(UnionSearch, stage), WeightedPoints.value

    def stop(self, *arguments, **options):
        search.stop[0] = 1
        return step(self, *arguments, **options)

    def counted(self, shape):
        late.append(search.stopped and len(self.weights) == len(problem.weights))
        return value(self, shape)

    monkeypatch.setattr(UnionSearch, stage, stop)
    monkeypatch.setattr(WeightedPoints, "value", counted)
    family.solve(problem.points, problem.weights, search)
    assert search.stopped
    assert search.value > 0
    assert not any(late)


def test_more_sides_in_more_columns_leave_more_time_for_placing(monkeypatch):
    shares = []

    def solve(family, prepared, weights, budget, **_):
        shares.append(budget.remaining / 1000)
        raise LookupError

    monkeypatch.setattr(Budget, "seconds", 10.0)
    monkeypatch.setattr(sys.modules["kgon.families.maximize"], "solve", solve)
    for family in (kgon.Boxes(), FAMILIES[0], kgon.Unions(kgon.Polyhedra(16), 8)):
        with pytest.raises(LookupError):
            kgon.maximize(family, *blobs(40, 30), time_limit=1000)
    assert shares == pytest.approx([0.98, 0.82, 0.5], abs=0.01)


def test_the_least_useful_halfspaces_go_first():
    rng = np.random.default_rng(0)
    halfspaces, weights = rng.random((12, 300)) < 0.2, rng.integers(-5, 9, 300)
    kept = halfspaces
    while len(kept) > 3:
        rests = [np.delete(kept, index, axis=0) for index in range(len(kept))]
        kept = max(rests, key=lambda rest: weights @ rest.any(axis=0))
    assert (_most_useful(halfspaces, weights, 3) == kept).all()


@pytest.mark.parametrize(
    ("family", "dimension"), [(kgon.Unions(kgon.Polyhedra(2), 2), 6), (kgon.Polyhedra(3), 3)]
)
def test_with_no_limit_a_search_ends_once_its_gap_has_levelled_off(family, dimension):
    points, weights = noise(400, dimension)
    solution = kgon.maximize(family, points, weights, gap=0, time_limit=None)
    assert 0 < solution.value < solution.bound
    assert (solution.optimal, solution.stopped) == (False, None)
