"""Objectives that bend, floors and permutations."""

from fractions import Fraction

import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef

import kgon
from kgon.learn import fit_shape
from kgon.learn.objectives import objective_for
from kgon.learn.permutations import relabelled
from kgon.learn.rows import Rows
from kgon.learn.workers import Trial
from tests.inputs import blobs
from tests.twins import counts as twin
from tests.twins.counts import FAMILIES, all_counts, as_rows, tied_cases
from tests.twins.fits import box_subsets


def jaccard(tp, fp, fn, tn):
    return tp / (tp + fp + fn)


def f1(tp, fp, fn, tn):
    return 2 * tp / (2 * tp + fp + fn)


def cosine(tp, fp, fn, tn):
    return tp / ((tp + fp) * (tp + fn)) ** 0.5 if tp else 0


OBJECTIVES = [
    ("mcc", twin.mcc),
    ("entropy", twin.entropy_gain),
    ("significance", twin.significance),
    (jaccard, jaccard),
    (cosine, cosine),
]


def fits(name, count, unit=1):
    """For small cases: a function that fits them, and the counts of all shapes and of all rows."""
    for case, (points, true, false, subsets) in enumerate(tied_cases(name, count)):
        true, false, inside = true * unit, false * unit, [True, None, False][case % 3]
        flips = {True: [0], False: [-1], None: [0, -1]}[inside]
        counts = all_counts({subset ^ flip for subset in subsets for flip in flips}, true, false)
        table, positive, weights = as_rows(points, true, false)

        def fit(rows=(table, positive), weights=weights, inside=inside, **options):
            family = FAMILIES[name][0]
            return fit_shape(family, *rows, weights=weights, inside=inside, n_jobs=1, **options)

        yield fit, counts, *max(all_counts([-1], true, false))


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("unit", [1, np.pi])
def test_every_objective_agrees_with_listing_all_shapes(name, unit):
    for fit, counts, positives, negatives in fits(name, 3, unit):
        for objective, formula in OBJECTIVES:
            best = max(formula(t, f, positives - t, negatives - f) for t, f in counts)
            found = fit(objective=objective)
            assert found.solution.optimal or unit != 1
            assert found.score == pytest.approx(float(best), abs=1e-12)
            assert found.score <= found.score_bound < found.score + 1e-6
            assert formula(*vars(found.scores).values()) == pytest.approx(found.score, abs=1e-12)


@pytest.mark.parametrize("name", FAMILIES)
def test_floors_agree_with_listing_all_shapes(name):
    for fit, counts, positives, _ in fits(name, 6):
        for least in (Fraction(3, 5), Fraction(5, 6), Fraction(1)):
            most = max(t for t, f in counts if t >= least * (t + f))
            found = fit(min_precision=float(least))
            assert found.solution.optimal
            assert found.scores.true_positives == most
            assert found.meets_floor == (most > 0) == ("floor" not in (found.note or ""))

            purest = max(t / (t + f) for t, f in counts if t >= least * positives)
            found = fit(min_recall=float(least))
            assert (found.solution.optimal, found.meets_floor) == (True, True)
            assert found.scores.precision == found.score_bound == float(purest)


@pytest.mark.parametrize("name", ["box", "triangle"])
def test_guesses_change_no_answer(name, monkeypatch):
    monkeypatch.setattr("kgon.learn.columns._GUESSED", 0)
    for fit, counts, positives, negatives in fits(name, 3):
        for objective, formula in [*OBJECTIVES[:3], ("fbeta", f1)]:
            best = max(formula(t, f, positives - t, negatives - f) for t, f in counts)
            found = fit(objective=objective)
            assert (found.score, found.solution.optimal) == (pytest.approx(float(best)), True)
        found = fit(min_precision=0.6)
        assert found.scores.true_positives == max(t for t, f in counts if 2 * t >= 3 * f)


@pytest.mark.parametrize(("objective", "most"), [("fbeta", 2), ("mcc", 8), ("significance", 8)])
def test_an_objective_takes_few_proofs(objective, most, monkeypatch):
    points, weights = blobs(20_000)
    proofs, run = [], Trial.run
    monkeypatch.setattr(Trial, "run", lambda *x: proofs.append(not x[0].local) or run(*x))
    one, two = (
        fit_shape(kgon.Boxes(), points, weights > 0, objective=objective, inside=True, n_jobs=jobs)
        for jobs in (1, 2)
    )
    assert one.solution.optimal
    assert one.region == two.region
    assert sum(proofs) <= 2 * most


def test_a_resized_shape_is_kept_though_it_loses_at_the_prices_that_found_it():
    for fit, counts, positives, _ in fits("box", 30, np.pi):
        purest = max(t / (t + f) for t, f in counts if t >= Fraction("0.801") * positives)
        assert fit(min_recall=0.801).scores.precision == pytest.approx(float(purest))


def test_floors_on_weights_that_are_not_whole():
    for fit, counts, _, _ in fits("box", 9, np.pi):
        most = max(t for t, f in counts if t >= Fraction("0.701") * (t + f))
        found = fit(min_precision=0.701)
        assert found.solution.optimal
        assert found.scores.true_positives == pytest.approx(float(most))


def test_a_floor_is_proven_out_of_reach_whatever_the_weights():
    points = np.repeat(np.random.default_rng(0).normal(size=(8, 2)), 2, axis=0)
    weights = np.random.default_rng(1).uniform(1, 2, 16)
    for inside in (True, False):
        options = {"weights": weights, "inside": inside, "min_precision": 0.7}
        found = fit_shape(kgon.Polygons(3), points, np.arange(16) % 2 == 0, **options)
        assert (found.meets_floor, found.solution.optimal, found.score_bound) == (False, True, 0)


def test_a_floor_is_proven_over_all_choices_of_columns():
    rng = np.random.default_rng(0)
    for _ in range(5):
        points, positive = rng.integers(0, 4, (24, 4)).astype(float), rng.random(24) < 0.5
        subsets = set().union(*(box_subsets(points[:, [a, b]]) for a in range(4) for b in range(a)))
        most = max(t for t, f in all_counts(subsets, positive * 1, ~positive * 1) if t >= 3 * f)
        found = fit_shape(
            kgon.Boxes(), points, positive, inside=True, n_columns=2, min_precision=0.75
        )
        assert (found.scores.true_positives, found.solution.optimal) == (most, True)


def test_a_floor_under_the_hull_is_found_without_splitting(monkeypatch):
    monkeypatch.setattr("kgon.learn.columns._SPLIT_ROWS", 0)
    positive = np.r_[[True] * 50, [False, True, True] * 300, [False] * 100]
    found = fit_shape(kgon.Halfspaces(), np.arange(1050.0), positive, min_precision=0.75)
    assert found.scores.true_positives == 150
    assert found.score <= found.score_bound


@pytest.mark.parametrize("inside", [True, False, None])
def test_a_floor_of_recall_is_met_with_no_time_at_all(inside):
    points, weights = blobs(200, 2)
    found = fit_shape(
        kgon.Boxes(), points, weights > 0, min_recall=0.9, time_limit=0, inside=inside
    )
    assert found.scores.recall >= 0.9
    assert not found.solution.optimal


@pytest.mark.parametrize("options", [{"objective": "mcc"}, {"min_precision": 0.8}])
def test_the_estimator_with_sizes_to_choose(options):
    points, weights = blobs(300, 1)
    model = kgon.ShapeClassifier(kgon.Intervals("auto"), **options).fit(points, weights)
    assert "proven optimal" in model.describe()
    if "objective" in options:
        assert model.result_.score == pytest.approx(
            matthews_corrcoef(weights, model.predict(points))
        )
    else:
        assert (weights[model.predict(points) > 0] > 0).mean() >= 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": lambda tp, fp: tp}, "four floats"),
        ({"objective": lambda tp, fp, fn, tn: tp / fp**0.5}, "not a finite number"),
        ({"objective": lambda tp, fp, fn, tn: fp + fn}, "highest for a shape"),
        ({"objective": lambda tp, fp, fn, tn: tp - (fp - 1) ** 2}, "nor rise"),
        ({"objective": lambda tp, fp, fn, tn: (tp * tn) ** 0.5}, "not quasi-convex"),
        ({"objective": "mcc", "min_recall": 0.5}, "give no other"),
        ({"min_precision": 95}, "a share"),
        ({"permutations": -1}, "permutations"),
    ],
)
def test_what_cannot_be_proven_is_refused(options, message):
    points, weights = blobs(40, 2)
    with pytest.raises(kgon.InputError, match=message):
        fit_shape(kgon.Boxes(), points, weights > 0, **options)


@pytest.mark.parametrize("options", [{}, {"objective": "mcc"}, {"beta": 0.5}, {"min_recall": 0.6}])
def test_shuffles_count_as_whole_fits_would(options):
    rng = np.random.default_rng(3)
    points, positive = rng.integers(0, 5, (24, 3)).astype(float), np.arange(24) < 11

    def fit(positive, **more):
        return fit_shape(kgon.Boxes(), points, positive, n_columns=2, **options, **more)

    found, rows = fit(positive, permutations=40, seed=7), Rows(points, positive)
    shuffled = [relabelled(rows, np.random.default_rng([7, i])).positive for i in range(40)]
    sign = 1 if found.goal.maximised else -1
    matched = sum(sign * fit(labels).score >= sign * found.score for labels in shuffled)
    assert 0 < found.chance.matched == matched < 40
    assert found.chance.p_value == (matched + 1) / 41


def test_shuffles_that_get_no_time_count_against_the_finding():
    points, weights = blobs(200, 2)
    chance = fit_shape(kgon.Boxes(), points, weights > 0, permutations=99).chance
    assert chance.p_value == 0.01
    chance = fit_shape(kgon.Boxes(), points, weights > 0, permutations=99, time_limit=0).chance
    assert (chance.unsettled, chance.p_value) == (99, 1)


def test_labels_are_shuffled_within_their_groups():
    groups = np.arange(30) % 3
    rows = Rows(np.zeros((30, 1)), np.arange(30) < 10, None, groups)
    shuffled = relabelled(rows, np.random.default_rng(0))
    assert (shuffled.groups == groups).all()
    assert (shuffled.positive != rows.positive).any()
    assert (np.bincount(groups, shuffled.positive) == np.bincount(groups, rows.positive)).all()


@pytest.mark.parametrize("columns", [2, 3])
@pytest.mark.parametrize("options", [{"min_recall": 0.8}, {"objective": "errors"}])
def test_blanks_do_not_make_noise_significant(columns, options):
    p_values = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        points, positive = rng.random((30, columns)), np.arange(30) % 7 == 0
        points[1:21, :2] = np.nan
        found = fit_shape(kgon.Boxes(), points, positive, n_columns=2, permutations=19, **options)
        p_values.append(found.chance.p_value)
    assert np.median(p_values) > 0.1


def test_a_floor_that_only_the_lightest_row_meets_is_not_out_of_reach():
    points = np.repeat(np.arange(9.0), 2)[:-1, None]
    points[-1], positive = 3.5, np.arange(17) % 2 == 0  # the last row alone has no twin
    for seed in range(8):
        weights = np.append(np.random.default_rng(seed).uniform(1, 2, 16) * np.tile([1, 9], 8), 0.3)
        found = fit_shape(kgon.Boxes(), points, positive, weights=weights, min_precision=0.9)
        assert found.meets_floor
        assert found.score_bound >= found.score == pytest.approx(0.3 / weights[positive].sum())


def test_f1_is_f_beta_with_a_beta_of_one():
    assert objective_for("f1", 1, None)(3, 5) == objective_for("fbeta", 1, None)(3, 5)
    with pytest.raises(kgon.InputError, match="'fbeta'"):
        objective_for("f1", 2, None)
