"""The pieces of the solver for polyhedra and unions, each against a plain version."""

from fractions import Fraction
from itertools import combinations_with_replacement, islice

import numpy as np
import pytest

from kgon.arrays import chosen
from kgon.geometry.space import for_triple_products, plane_side
from kgon.solvers.budget import Budget
from kgon.solvers.form import Form
from kgon.solvers.search import Search
from kgon.solvers.union import bounds, selection
from kgon.solvers.union.bitsets import pack, undominated, unpack
from kgon.solvers.union.exact import prove_on_working_set
from kgon.solvers.union.local_search import UnionSearch
from kgon.solvers.union.parts import list_parts
from tests.solvers.union.inputs import optimum, solver_cases
from tests.twins.halfplanes import halfplane_subsets, intersections
from tests.twins.halfspaces import halfspace_subsets


def as_bits(masks):
    return [sum(1 << int(i) for i in np.flatnonzero(mask)) for mask in masks]


def maximal(subsets, weights):
    (costs,) = as_bits([weights < 0])
    merits = {subset ^ costs for subset in subsets}
    return {a ^ costs for a in merits if not any(a != b and a & b == a for b in merits)}


def test_plane_side_is_exact_near_a_plane():
    rng, signs = np.random.default_rng(0), set()
    for case in range(600):
        points = rng.random((4, 3)) * 10.0 ** -rng.integers(0, [1, 3, 110][case % 3], (4, 1))
        points[:, 2] = points[:, 0] + points[:, 1] * (case % 5 > 0)
        exact = np.vectorize(Fraction)(points)
        u, v, w = exact[1:] - exact[0]
        volume = sum((u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2]) * w[i] for i in range(3))
        signs.add(sign := (volume > 0) - (volume < 0))
        assert plane_side(for_triple_products(points), 0, 1, 2, 3) == sign
    assert signs == {-1, 0, 1}


def test_undominated_keeps_exactly_the_maximal_sets():
    rng = np.random.default_rng(0)
    weights = rng.choice([-2, -1, 1, 3], 70)
    masks = np.repeat(rng.random((1500, 14)) < 0.5, 5, axis=1) ^ (weights < 0)
    masks = masks[np.abs((masks ^ (weights < 0)).sum(axis=1) - 30) <= 5]
    kept = undominated(pack(masks), weights, np.zeros(1, dtype=np.int32))
    assert sorted(as_bits(masks[kept])) == sorted(maximal(as_bits(masks), weights))


@pytest.mark.parametrize(
    ("dimension", "sides"),
    [(5, 1), (4, 1), (4, 2), (3, 1), (3, 2), (2, 2), (2, 3), (2, 4), (2, None)],
)
def test_lists_exactly_the_undominated_cheap_parts(dimension, sides):
    for case, (points, weights) in enumerate(
        solver_cases(24 if dimension < 3 else 9, dimension, 12 if dimension < 4 else 8)
    ):
        subsets = halfspace_subsets(points) if dimension > 2 else halfplane_subsets(points)
        costs, max_cost = -weights.clip(max=0), case % 4 * 2
        expected = [
            subset
            for subset in maximal(intersections(subsets, sides), weights)
            if sum(cost for i, cost in enumerate(costs) if subset >> i & 1) <= max_cost
        ]
        listing = list_parts(points, weights, Form(sides, 2), max_cost, Search(weights))
        masks = unpack(listing.sets, len(points))
        assert sorted(as_bits(masks)) == sorted(expected)
        for row, mask in enumerate(masks):
            cuts = listing.cuts(row)
            assert set(as_bits(cuts)) <= subsets
            assert len(cuts) <= (sides or len(points))
            assert (cuts.all(axis=0) == mask).all()


@pytest.mark.parametrize(("parts", "count"), [(2, 120), (3, 40), (5, 10)])
def test_choice_equals_trying_every_union(parts, count, monkeypatch):
    """Random sets have no geometry to help the bound, so the search has to split."""
    rng, split, splits = np.random.default_rng(parts), selection._split, []
    monkeypatch.setattr(selection, "_split", lambda *given: splits.append(1) or split(*given))
    unions = np.array(list(combinations_with_replacement(range(count), parts)))
    for case in range(12):
        weights = rng.choice([-1, 1], 90) * rng.integers(1, [2, 9, 2**45][case % 3], 90)
        masks = rng.random((count, 90)) < np.where(weights > 0, 0.9, 0.5) / parts
        best = (masks[unions].any(axis=1) @ weights).max()
        search = Search(weights, gap=0.2 * (case % 2), budget=Budget(n_jobs=2))
        selection.select(pack(masks), weights, parts, masks[:, None].__getitem__, search)
        assert search.done
        assert search.value == weights @ chosen(search.best[1], 90) <= best <= search.bound
    assert len(splits) > 50


def test_groups_give_a_bound(monkeypatch):
    monkeypatch.setattr(Form, "most_listed", lambda *_: 30)
    tighter = 0
    for points, weights in solver_cases(15, 2, 60):
        search = Search(weights)
        list(islice(bounds._by_groups(points, weights, Form(2, 2), search), 5))
        assert search.bound >= optimum(points, weights, 2, 2)
        tighter += search.bound < Search(weights).bound
    assert tighter


@pytest.mark.parametrize("flipped", [0, 0.2])
def test_grid_bound_allows_for_edges_as_long_as_can_be(flipped):
    """A disk that fills the square crosses nearly every line of the grid twice."""
    rng = np.random.default_rng(0)
    points = rng.uniform(-1, 1, (40_000, 2))
    inside = np.hypot(*points.T) < 0.99
    weights = np.where(inside ^ (rng.random(len(points)) < flipped), 1, -1)
    search = Search(weights)
    bounds._by_cells(points, weights, 1, search)
    gains, value = (weights > 0).sum(), weights @ inside
    assert value <= search.bound <= (value + gains) / 2


def test_working_set_bound_holds_and_proves():
    proofs = 0
    for points, weights in solver_cases(9, 3, 50):
        search = Search(weights)
        local = UnionSearch(points, weights, Form(1, 3), search)
        prove_on_working_set(points, weights, Form(1, 3), search, local.adopt)
        assert search.value <= optimum(points, weights, 1, 3) <= search.bound
        proofs += search.done and search.bound < Search(weights).bound
    assert proofs > 3
