"""Objectives, column search and their proofs, against a listing of every shape."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from kgon import Boxes, Halfspaces, InputError, Polygons, maximize
from kgon.compile.clock import clock
from kgon.families import place, prepare, solve
from kgon.learn import columns, fit_shape, workers
from kgon.learn.holdout import evaluate, hold_out
from kgon.solvers import budget
from kgon.theory import fitted_bound, holdout_bound
from tests.inputs import table
from tests.support import shared_file
from tests.twins.fits import best_scores, box_subsets, wedge_subsets

OBJECTIVES = ["errors", "balanced", "fbeta"]


def small_tables(count, width=4, rows=11):
    """Tied points with unit, whole or real weights, and each setting of `beta` and `inside`."""
    rng = np.random.default_rng(0)
    for case in range(count):
        points = rng.integers(0, rng.choice([2, 3, 5]), (rows, width)).astype(float)
        positive = rng.permutation(rows) < rng.integers(1, rows)
        weights = [np.ones(rows), rng.integers(1, 9, rows), rng.random(rows) + 0.01][case % 3]
        beta, inside = [1, 0.5, 2, 2**0.5][case % 4], [None, None, True, None, False][case % 5]
        yield points, positive, weights, beta, inside


def planted(rows=400, width=8, seed=0):
    """A box on columns 2 and 5, with a twentieth of the labels flipped."""
    rng = np.random.default_rng(seed)
    points = rng.integers(0, 30, (rows, width)).astype(float)
    inside = (abs(points[:, [2, 5]] - 15) < 9).all(axis=1)
    return points, inside ^ (rng.random(rows) < 0.05)


def measured(fit, points, positive, weights):
    """The fit's score, recounted from its predictions."""
    called = fit.predict(points)
    hits, misses = weights[called & positive].sum(), weights[~called & positive].sum()
    alarms, passes = weights[called & ~positive].sum(), weights[~called & ~positive].sum()
    return {
        "errors": misses + alarms,
        "balanced": (misses / (hits + misses) + alarms / (alarms + passes)) / 2,
        "fbeta": hits / (hits + (fit.beta**2 * misses + alarms) / (1 + fit.beta**2)),
    }[fit.objective]


def assert_brackets(fit, best):
    """The true optimum of each choice of columns lies between what was found and the bound."""
    sign = -1 if fit.objective == "fbeta" else 1
    optimum = min(sign * score for score in best.values())
    assert sign * fit.score_bound - 1e-9 <= optimum <= sign * fit.score + 1e-9
    assert fit.solution.optimal == (fit.score == fit.score_bound)
    for other in fit.runners_up:
        truth = sign * best[other.columns]
        assert sign * other.score_bound - 1e-9 <= truth <= sign * other.score + 1e-9
        assert sign * other.score >= sign * fit.score
        assert other.columns != fit.columns


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize(
    ("family", "subsets", "count"), [(Boxes(), box_subsets, 20), (Polygons(2), wedge_subsets, 5)]
)
def test_equals_a_listing_of_every_shape(family, subsets, count, objective):
    for points, positive, weights, beta, inside in small_tables(count):
        options = {"objective": objective, "beta": beta, "inside": inside}
        best = best_scores(subsets, 2, points, positive, weights, **options)
        fit = fit_shape(family, points, positive, weights=weights, n_columns=2, **options)
        assert fit.solution.optimal
        assert fit.score == pytest.approx(measured(fit, points, positive, weights))
        assert inside in (None, fit.inside)
        assert_brackets(fit, best)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_columns_beyond_the_favourites_and_loose_gaps(objective):
    for points, positive, weights, beta, inside in small_tables(3, width=6, rows=24):
        options = {"objective": objective, "beta": beta, "inside": inside}
        best = best_scores(box_subsets, 2, points, positive, weights, **options)
        for gap in (0, 0.4):
            fit = fit_shape(
                Boxes(), points, positive, weights=weights, n_columns=2, gap=gap, **options
            )
            assert_brackets(fit, best)
            assert fit.solution.gap <= gap + 1e-9


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_ctrl_c_at_any_trial_ends_the_fit_with_a_valid_bound(objective, monkeypatch):
    points, positive, weights, _, _ = next(small_tables(1, width=6, rows=24))
    best = best_scores(box_subsets, 2, points, positive, weights, objective)
    for last in (1, 2, 5, 19):
        calls = []

        def interrupted(*arguments, calls=calls, last=last, **options):
            calls.append(solve(*arguments, **options))
            if len(calls) == last:
                signal.raise_signal(signal.SIGINT)
                while not arguments[3].stopped:
                    time.sleep(0.001)
            return calls[-1]

        monkeypatch.setattr(workers, "solve", interrupted)
        fit = fit_shape(Boxes(), points, positive, objective=objective, n_columns=2, n_jobs=1)
        assert (len(calls), fit.solution.stopped) == (last, "interrupt")
        assert_brackets(fit, best)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_the_time_limit_covers_all_trials(monkeypatch):
    now = [0.0]

    def slow(*arguments, **options):
        result = solve(*arguments, **options)
        now[0] += min(arguments[3].remaining, 1.0)
        return result

    monkeypatch.setattr(clock, "now", lambda: now[0])
    monkeypatch.setattr(workers, "solve", slow)
    fit = fit_shape(Boxes(), *planted(), n_columns=2, time_limit=7.5, n_jobs=1)
    assert (fit.solution.seconds, fit.solution.stopped) == (pytest.approx(7.5, 0.01), "time_limit")
    assert fit.columns == (2, 5)
    assert fit.score_bound == 0  # some columns were never looked at


def test_each_choice_is_prepared_once_and_only_the_winner_is_placed(monkeypatch):
    calls = []
    for name in ("prepare", "place"):
        step = getattr(columns, name)
        monkeypatch.setattr(columns, name, lambda *x, step=step: calls.append(step) or step(*x))
    fit_shape(Boxes(), *planted(), n_columns=2, objective="fbeta", n_jobs=1)
    assert (calls.count(prepare), calls.count(place)) == (28, 1)


def test_no_time_at_all_gives_the_majority_and_says_so():
    points, positive = planted()
    fit = fit_shape(Polygons("auto"), points, positive, time_limit=0)
    assert (fit.score, fit.score_bound, fit.solution.stopped) == (positive.sum(), 0, "time_limit")
    assert "same label" in fit.note
    assert "every number of sides" in fit.note


@pytest.mark.parametrize("objective", ["errors", "fbeta"])
def test_same_answer_for_any_threads_row_order_or_repeats(objective):
    rng = np.random.default_rng(1)
    points, positive = rng.integers(0, 4, (40, 6)).astype(float), rng.random(40) < 0.4
    copies = rng.integers(0, 3, 40)
    rows = rng.permutation(np.repeat(np.arange(40), copies))
    options = {"n_columns": 2, "objective": objective}
    one = fit_shape(Boxes(), points, positive, weights=copies, n_jobs=1, **options)
    for n_jobs in (2, 5):
        other = fit_shape(Boxes(), points[rows], positive[rows], n_jobs=n_jobs, **options)
        assert (other.columns, other.inside, other.region) == (one.columns, one.inside, one.region)
        assert other.runners_up == one.runners_up


def test_value_is_the_weight_inside_whichever_class_that_is():
    points, positive = planted()
    for labels, inside in ((positive, True), (~positive, False)):
        fit = fit_shape(Boxes(), points, labels, n_columns=2)
        assert (fit.columns, fit.inside, fit.objective, fit.note) == (
            (2, 5),
            inside,
            "errors",
            None,
        )
        best = maximize(Boxes(), points[:, [2, 5]], np.where(positive, 1, -1))
        assert fit.solution.value == fit.solution.bound == best.value
        assert fit.scores.errors == positive.sum() - best.value
        assert len(fit.runners_up) == 3
        assert all({2, 5} & set(other.columns) for other in fit.runners_up)


def test_a_rare_class_is_not_ignored_by_default():
    rng = np.random.default_rng(0)
    points = rng.integers(0, 8, (3000, 2))
    positive = (points < 3).all(axis=1) & (rng.random(3000) < 0.2)
    plain = fit_shape(Boxes(), points, positive, objective="errors")
    assert plain.scores.recall == 0
    assert "same label" in plain.note
    for labels, objective in ((positive, "fbeta"), (~positive, "balanced")):
        fit = fit_shape(Boxes(), points, labels)
        assert fit.objective == objective
        assert "rare" in fit.note
        assert (fit.predict(points) == labels)[positive].mean() > 0.5
    assert fit_shape(Boxes(), points, (points == 0).all(axis=1)).objective == "errors"


@pytest.mark.parametrize(
    ("name", "label", "family", "errors"),
    [
        ("voicepath.csv", "label", Polygons(1), 19),
        ("voicepath.csv", "label", Polygons(2), 16),
        ("haberman.csv", "status", Halfspaces(), 66),
    ],
)
def test_the_default_gives_the_published_errors(name, label, family, errors):
    shared_file(name)
    points, signs = table(name, label, "-1")
    fit = fit_shape(family, points, signs > 0, time_limit=None)
    assert (fit.objective, fit.score, fit.score_bound) == ("errors", errors, errors)


def test_progress_brackets_the_answer(monkeypatch):
    monkeypatch.setattr(budget, "_TICK", 0.001)
    seen = []
    fit = fit_shape(Boxes(), *planted(), n_columns=2, progress=seen.append)
    assert any("of 28 choices" in report.stage for report in seen)
    assert all(report.bound <= fit.score <= report.value for report in seen)


def test_the_error_bound_pays_for_what_was_searched():
    points, positive = planted()
    fit = fit_shape(Boxes(), points, positive, n_columns=2)
    bound, alone = fit.error_bound(), fitted_bound(Boxes(), fit.scores.errors, 400, 0.05, 2)
    assert bound.choices == 28 * 2
    assert fit.scores.error_rate < alone.error < bound.error < 1
    weighted = fit_shape(Boxes(), points[:, :2], positive, weights=np.arange(400))
    assert "weighted" in weighted.error_bound().reason


def test_hold_out():
    points, positive = planted(1000)
    held = hold_out(positive, 0.2)
    assert held.sum() == 200
    assert (held == hold_out(~positive[::-1], 0.2)).all()
    fit = fit_shape(Boxes(), points[~held], positive[~held], n_columns=2)
    result = evaluate(fit, points[held], positive[held])
    errors = (fit.predict(points[held]) != positive[held]).sum()
    assert result.scores.errors == errors > 0
    assert result.error_bound == holdout_bound(errors, 200, 0.05)
    assert evaluate(fit, points[held], positive[held], np.arange(200)).error_bound is None
    for share, cause in ((0, "between"), (1e-9, "no row"), (0.9999, "no training row")):
        with pytest.raises(InputError, match=cause):
            hold_out(positive, share)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"positive": [True] * 3}, "one class"),
        ({"weights": [0, 1, 1]}, "one class"),
        ({"positive": [1, -1, 1]}, "True or False"),
        ({"positive": [True, False]}, "one value for each"),
        ({"points": [[0, 1], [2], [3, 4]]}, "real numbers"),
        ({"points": [[0, 1], [2, np.inf], [3, 4]]}, "row 1"),
        ({"points": [0, 1, 2]}, "needs 2 columns"),
        ({"points": np.zeros((3, 2000))}, "too many"),
        ({"weights": [1, -1, 1]}, "0 or more"),
        ({"weights": [1e308] * 3}, "too large"),
        ({"weights": [2**53 + 1, 1, 1]}, "more digits"),
        ({"points": np.eye(3, 2, dtype=np.int64) + 2**60}, "Column 0 has more digits"),
        ({"points": [[0, np.nan], [2, 1], [3, 4]]}, "both classes without blanks"),
        ({"objective": "accuracy"}, "'balanced'"),
        ({"beta": 0}, "beta"),
        ({"n_columns": 1}, "takes 2 columns"),
        ({"inside": "yes"}, "inside"),
        ({"family": "polygon"}, "family"),
        ({"gap": 1}, "gap"),
    ],
)
def test_bad_input_is_named(change, cause):
    good = {"family": Polygons(3), "points": np.eye(3, 2), "positive": [True, False, False]}
    with pytest.raises(InputError, match=cause):
        fit_shape(**good | change)


def test_fitting_does_not_import_scikit_learn():
    code = "import sys, kgon.learn.fitting; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("objective", ["errors", "fbeta"])
@pytest.mark.parametrize("inside", [True, False])
def test_a_search_that_begins_on_a_sample_ends_with_the_same_proof(monkeypatch, objective, inside):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(3000, 4))
    positive = (abs(points[:, [1, 3]]).max(axis=1) < 1) ^ (rng.random(3000) < 0.1) ^ (not inside)
    points[:20, 3] = np.nan

    def fit(rows):
        return fit_shape(Boxes(), points[rows], positive[rows], n_columns=2, objective=objective)

    plain = fit(np.arange(3000))
    monkeypatch.setattr(columns, "_LONG", 1000)
    monkeypatch.setattr(columns, "_SAMPLE", 200)
    sampled, shuffled = fit(np.arange(3000)), fit(rng.permutation(3000))
    assert sampled.solution.optimal
    assert (sampled.columns, sampled.inside, sampled.score) == ((1, 3), inside, plain.score)
    assert sampled.region == shuffled.region


def test_a_rare_cluster_that_a_sample_misses_is_still_found(monkeypatch):
    rng = np.random.default_rng(0)
    points = rng.random((4000, 2))
    points[:20] = 0.5 + points[:20] / 1000
    monkeypatch.setattr(columns, "_LONG", 1000)
    monkeypatch.setattr(columns, "_SAMPLE", 50)
    fit = fit_shape(Boxes(), points, np.arange(4000) < 20)
    assert (fit.objective, fit.score, fit.solution.optimal) == ("errors", 0, True)
