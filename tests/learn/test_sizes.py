"""Choosing a size by validation."""

import numpy as np
import pytest

from kgon import InputError, Intervals, Polygons, maximize
from kgon.learn import fit_shape, sizes
from kgon.learn.rows import Rows
from tests.inputs import planted_polygon


def combs(teeth, rows=2000, noise=0.1):
    """Positives in `teeth` intervals of the second column."""
    rng = np.random.default_rng(teeth)
    points = rng.random((rows, 2))
    return points, (np.floor(points[:, 1] * (2 * teeth + 1)) % 2 == 1) ^ (rng.random(rows) < noise)


@pytest.mark.parametrize("objective", ["errors", "balanced", "fbeta"])
@pytest.mark.parametrize("teeth", [1, 3, 11])
def test_finds_planted_intervals_and_their_column(teeth, objective):
    points, positive = combs(teeth)
    fit = fit_shape(Intervals("auto"), points, positive, objective=objective, time_limit=None)
    assert (fit.family, fit.columns) == (Intervals(teeth), (1,))
    assert fit.score == fit_shape(fit.family, points, positive, objective=objective).score
    curve = fit.validation
    assert curve.sizes == tuple(range(1, max(8, teeth + 2) + 1))
    expected = 0.89 if objective == "fbeta" else 0.11
    assert curve.validation[teeth - 1] == pytest.approx(expected, abs=0.05)
    assert fit.error_bound().choices == 2 * 2 * Intervals.largest_size


@pytest.mark.parametrize("sides", [3, 5])
def test_finds_a_planted_polygon(sides):
    fit = fit_shape(Polygons("auto"), *planted_polygon(sides, 0), time_limit=None, gap=0.05)
    assert fit.family == Polygons(sides)


def test_noise_gets_the_simplest_shape_though_training_errors_fall():
    curve = fit_shape(Intervals("auto"), *combs(2, rows=300, noise=0.5)).validation
    assert curve.chosen == 1
    assert curve.training[-1] < curve.training[0] - 0.05 < curve.validation[-1] - 0.05


def test_row_order_and_repeats_do_not_matter():
    points, positive = combs(2, rows=200)
    copies = np.arange(200) % 3
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(200), copies))
    weighted = fit_shape(Intervals("auto"), points, positive, weights=copies)
    assert (
        weighted.validation == fit_shape(Intervals("auto"), points[rows], positive[rows]).validation
    )


def test_few_distinct_values_are_in_both_halves():
    points = np.arange(700) % 7
    assert fit_shape(Intervals("auto"), points, points % 2 == 1).family == Intervals(3)


def test_a_large_table_is_sampled_class_by_class(monkeypatch):
    monkeypatch.setattr(sizes, "_MOST_ROWS", 50)
    halves = sizes.Halves(Rows.checked(np.arange(1000), np.arange(1000) < 40, None))
    assert len(np.unique(halves.rows.points)) == len(halves.rows) == 40 + 2 * 50
    assert halves.rows.signed(1, -1).sum() == pytest.approx(40 - 960)


def test_a_class_of_one_row():
    assert fit_shape(Intervals("auto"), [0, 1, 2], [False, True, False]).score == 0


def test_maximize_has_no_labels_to_validate_on():
    with pytest.raises(InputError, match="auto"):
        maximize(Polygons("auto"), [[0, 0]], [1])


@pytest.mark.parametrize("sides", [3, 5])
def test_local_search_finds_the_planted_size_on_many_points(sides):
    fit = fit_shape(Polygons("auto"), *planted_polygon(sides, 0, 6000), gap=0.2, time_limit=None)
    assert fit.family.sides == sides
