"""The frontier, against the counts of all shapes."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

import kgon
from kgon.io import load_model
from tests.inputs import blobs
from tests.twins.counts import FAMILIES, all_counts, as_rows, tied_cases
from tests.twins.fits import box_subsets


def vertices(counts):
    """The pairs of counts that no other, and no mixture of two, matches or beats."""
    front = [(t, f) for t, f in counts if not any(u >= t and g <= f for u, g in counts - {(t, f)})]
    front = sorted({*front, (0, 0)})
    under = {
        b
        for a, b, c in combinations(front, 3)
        if (b[0] - a[0]) * (c[1] - a[1]) <= (c[0] - a[0]) * (b[1] - a[1])
    }
    return [each for each in front[1:] if each not in under]


def pairs(curve):
    return [(shape.true_positives, shape.false_positives) for shape in curve.shapes]


def assert_bounds_hold(curve, counts):
    positives = max(counts)[0]
    for true, false in counts - {(0, 0)}:
        precision, recall = float(true / (true + false)), float(true / positives)
        assert curve.recall_bound(precision) >= recall
        assert curve.precision_bound(recall) >= precision


@pytest.mark.parametrize("name", FAMILIES)
def test_the_curve_agrees_with_listing_all_shapes(name):
    for points, true, false, subsets in tied_cases(name, 8):
        table, positive, weights = as_rows(points, true, false)
        curve = kgon.frontier(FAMILIES[name][0], table, positive, weights=weights, n_jobs=1)
        counts = all_counts(subsets, true, false)
        assert (curve.optimal, curve.gap, pairs(curve)) == (True, 0, vertices(counts))
        assert_bounds_hold(curve, counts)
        for shape in curve.shapes:
            inside = shape.region.contains(points)
            assert (true @ inside, false @ inside) == (shape.true_positives, shape.false_positives)
            assert curve.precision_bound(shape.recall) == shape.precision


def test_weights_that_are_not_whole():
    rng = np.random.default_rng(0)
    for points, _, _, subsets in tied_cases("box", 8):
        true, false = rng.random((2, len(points)))
        table, positive, weights = as_rows(points, true, false)
        curve = kgon.frontier(kgon.Boxes(), table, positive, weights=weights)
        assert curve.gap < 1e-9
        assert np.allclose(
            pairs(curve), np.array(vertices(all_counts(subsets, true, false)), float)
        )


@pytest.mark.parametrize("screened", [0, 10**9])
def test_each_shape_takes_its_own_columns_and_a_blank_is_not_selected(screened, monkeypatch):
    monkeypatch.setattr("kgon.learn.columns._SCREENED", screened)
    rng = np.random.default_rng(1)
    points, positive = rng.integers(0, 5, (30, 4)).astype(float), rng.random(30) < 0.5
    points[:4, 0] = np.nan
    counts = set()
    for columns in combinations(range(4), 2):
        kept = ~np.isnan(points[:, columns]).any(axis=1)
        subsets = box_subsets(points[kept][:, columns])
        counts |= all_counts(subsets, positive[kept] * 1, ~positive[kept] * 1)
    curve = kgon.frontier(kgon.Boxes(), points, positive, n_columns=2)
    assert (curve.optimal, pairs(curve)) == (True, vertices(counts))
    assert len({shape.columns for shape in curve.shapes}) > 1


def test_positives_with_a_blank_leave_no_gap():
    points, weights = blobs(80)
    points[:3, 0] = np.nan
    curve = kgon.frontier(kgon.Boxes(), points, weights > 0)
    assert (curve.optimal, curve.recall_bound(0)) == (True, 37 / 40)


@pytest.mark.parametrize("options", [{"gap": 0.2}, {"gap": 0.03}, {"time_limit": 0}])
def test_a_rough_curve_has_true_bounds_within_its_gap(options):
    points, weights = blobs(600)
    exact, rough = (kgon.frontier(kgon.Boxes(), points, weights > 0, **x) for x in ({}, options))
    assert rough.gap <= options.get("gap", 1)
    assert rough.stopped == ("time_limit" if "time_limit" in options else None)
    assert_bounds_hold(rough, {tuple(map(Fraction, pair)) for pair in pairs(exact)})
    true, false = np.transpose([(0, 0), *pairs(rough)])
    for shape in exact.shapes:
        reached = np.interp(shape.false_positives, false, true)
        assert shape.true_positives <= reached + 300 * rough.gap + 1e-9


def test_any_shape_is_a_model(tmp_path):
    points, weights = blobs(200)
    curve = kgon.frontier(kgon.Boxes(), points, weights > 0)
    shape = curve.best(min_precision=0.85)
    assert shape.precision >= 0.85 > curve.shapes[curve.shapes.index(shape) + 1].precision
    curve.model(shape, ["a", "b"], "cell").save(tmp_path / "m.json")
    labels = load_model(tmp_path / "m.json").predict(points)
    assert (labels == "cell").sum() == shape.selected


def test_a_bound_holds_at_the_rounded_precision_of_a_shape():
    weights = [20001, 13, 500, 9000]
    curve = kgon.frontier(kgon.Intervals(), [0, 0, 1, 1], [True, False] * 2, weights=weights)
    assert all(curve.recall_bound(shape.precision) >= shape.recall for shape in curve.shapes)
