"""The cheap bound on convex shapes, against every convex subset."""

import numpy as np
import pytest

from kgon import Boxes, Halfspaces, frontier
from kgon.learn import columns, fit_shape, histograms, workers
from kgon.learn.rows import Rows
from tests.support import grid_cases
from tests.twins.halfplanes import best_polygon


def bound_of(points, weights, sign=1, resolution=32):
    rows = Rows.checked(points, weights > 0, np.abs(weights))
    return histograms.Histograms(rows).convex_bound((0, 1), rows.signed(sign, -sign), resolution)


@pytest.mark.parametrize("bins", [4, 8, 64])
def test_no_convex_subset_beats_it(bins):
    tight = 0
    for points, weights in grid_cases(60, 2, 10, seed=bins):
        for sign in (1, -1) if np.ptp(np.sign(weights)) else ():
            optimum, bound = (
                best_polygon(points, sign * weights, None),
                bound_of(points, weights, sign, bins),
            )
            assert bound >= optimum, (points.tolist(), weights.tolist(), sign)
            tight += bound < optimum + 0.5 < np.maximum(sign * weights, 0).sum()
    assert tight >= 3


def test_no_planted_ellipse_beats_it():
    rng = np.random.default_rng(0)
    for case in range(60):
        points = rng.normal(size=(3000, 2))
        points = [points, np.rint(4 * points), np.maximum(points, 0)][case % 3]
        axes = rng.normal(size=(2, 2)) * np.exp(rng.normal(size=2)) / points.std()
        inside = np.square((points - points[0]) @ axes).sum(axis=1) < 1
        if not inside.all():
            assert bound_of(points, np.where(inside, 1, -1000), 1, 32 << case % 2) >= inside.sum()


def test_it_spares_most_trials_and_keeps_the_answer(monkeypatch):
    rng = np.random.default_rng(0)
    points = np.maximum(rng.normal(size=(6000, 8)), -0.5).round(1)
    positive = (points[:, 1] > 0) & (points[:, 6] < 0.3) & (rng.random(6000) < 0.95)
    trials, run = [], workers.Trial.run
    monkeypatch.setattr(workers.Trial, "run", lambda *given: trials.append(1) or run(*given))
    screened = fit_shape(Boxes(), points, positive, n_columns=2, time_limit=None)
    assert len(trials) < 28
    monkeypatch.setattr(columns, "_SCREENED", 10**9)
    plain = fit_shape(Boxes(), points, positive, n_columns=2, time_limit=None)
    assert (screened.columns, screened.region) == (plain.columns, plain.region)
    assert screened.solution.optimal


def test_a_bound_on_weights_that_add_up_to_one_is_not_rounded_down():
    points = np.random.default_rng(0).normal(size=(3000, 5))
    positive, weights = points[:, 1] + points[:, 3] > 0.5, np.full(3000, 1 / 3000)
    options = {"weights": weights, "n_columns": 2}
    assert frontier(Halfspaces(), points, positive, **options).recall_bound(0.9) == 1
    assert fit_shape(Halfspaces(), points, positive, min_precision=0.3, **options).score == 1
