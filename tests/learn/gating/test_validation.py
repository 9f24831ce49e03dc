"""Floors, margins, groups, boxes and the columns that matter."""

import numpy as np
import pytest

from kgon import GatingClassifier, Polygons, ShapeClassifier
from kgon.errors import InputError
from kgon.learn.gating.margins import MARGINS, NO_MARGIN, agreed, curve_of
from kgon.learn.gating.proof import Prover
from kgon.learn.gating.results import open_gate
from kgon.learn.rows import Rows
from kgon.learn.sizes import Halves
from kgon.model.gates import Gate
from kgon.model.scores import Floor, Scores
from kgon.solvers.budget import Budget
from tests.twins.counts import all_counts, as_rows, tied_cases


def overlapping(count=3000, seed=0):
    """A class that lies apart along a slant, mostly by column 0, and not at all by column 2."""
    rng = np.random.default_rng(seed)
    positive = rng.random(count) < 0.25
    return rng.normal(size=(count, 3)) + np.outer(positive, [2, 1.2, 0]), positive


def test_a_curve_is_a_count_at_each_margin():
    rng = np.random.default_rng(0)
    depths = rng.choice([*MARGINS[::50], np.inf, -np.inf, np.nan, 0.3], 200)
    positive, masses, known = rng.random(200) < 0.4, rng.integers(1, 4, 200) * 1.0, depths == depths
    counted = [Scores.count(depths[known] >= x, positive[known], masses[known]) for x in MARGINS]
    assert curve_of(depths, positive, masses) == counted


def test_a_margin_moves_only_if_the_groups_agree():
    positive = np.arange(40) < 20
    curves = {x: curve_of(np.where(positive, x + 1, x - 1), positive, np.ones(40)) for x in (2, -2)}
    assert MARGINS[agreed([curves[2]] * 3, 1)] == pytest.approx(1, abs=0.05)
    assert (
        agreed([curves[2], curve_of(np.where(positive, 0.5, -1), positive, np.ones(40))], 1)
        == NO_MARGIN
    )


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("option", "least"),
    [("precision", 0.95), ("precision", 0.5), ("recall", 0.97), ("recall", 0.4)],
)
def test_a_floor_is_met_and_the_slack_is_spent(option, least, exact):
    model = GatingClassifier(2, exact=exact, **{f"min_{option}": least}).fit(*overlapping(1500))
    chain, (points, positive) = model.chains_[True], overlapping(30_000, seed=1)
    trained = Scores.count(model.predict(overlapping(1500)[0]), overlapping(1500)[1])
    assert getattr(trained, option) >= least
    assert getattr(chain.validated.scores, option) >= least
    fresh = Scores.count(model.predict(points), positive)
    assert getattr(fresh, option) == pytest.approx(least + 0.02, abs=0.07)
    assert list(chain.validated.by_gates) == [1, 2]


def test_a_floor_out_of_reach_is_said_to_be():
    points = np.repeat(np.random.default_rng(0).normal(size=(100, 2)), 2, axis=0)
    labels = (points[:, 0] > 0) & (np.arange(200) % 2 == 0)  # each has a twin of the other class
    with pytest.warns(UserWarning, match="purity of at least 0.9 is proven out of reach"):
        model = GatingClassifier(min_precision=0.9).fit(points, labels)
    assert (model.chains_[True].meets_floor, model.chains_[True].out_of_reach) == (False, True)
    assert "proven out of reach" in model.describe()


def test_a_floor_is_met_where_only_an_exact_refit_can():
    points = np.repeat(np.random.default_rng(0).normal(size=(100, 2)), 2, axis=0)
    labels = (points[:, 0] > 0) & (np.arange(200) % 2 == 0)
    points, labels = np.r_[points, [[0.3, 0.2]]], np.r_[labels, True]  # the one without a twin
    (step,) = GatingClassifier(1, shape="box", min_precision=0.9).fit(points, labels).chains_[True]
    assert (step.scores.true_positives, step.scores.false_positives) == (1, 0)


@pytest.mark.parametrize("floor", [Floor(True, 0.8), Floor(True, 1), Floor(False, 0.7)], ids=str)
def test_a_gate_is_bounded_at_the_floor(floor):
    for points, true, false, subsets in tied_cases("box", 12):
        rates = [
            floor.rates(Scores(t, f, true.sum() - t, false.sum() - f))
            for t, f in all_counts(subsets, true, false)
        ]
        most = max((float(free) for held, free in rates if float(held) >= floor.least), default=0)
        table, positive, weights = as_rows(points, true, false)
        rows = Rows.checked(table, positive, weights)
        prover = Prover(rows, [Gate((0, 1), open_gate(2))], 1.0, floor)
        prover.settle(True, Budget())
        (step,) = prover.steps()
        assert step.bound >= most
        assert floor.is_met(step.scores) == (most > 0) == (step.bound > 0)
        assert not (step.optimal and most) or floor.rates(step.scores)[1] == pytest.approx(most)


def test_boxes_are_all_that_is_drawn_if_asked_for():
    shapes = [
        GatingClassifier(shape=x).fit(*overlapping()).chains_[True] for x in ("polygon", "box")
    ]
    assert [{step.shape == "box" for step in chain} for chain in shapes] == [{False}, {True}]


def test_the_column_that_matters_most_comes_first():
    validated = GatingClassifier(importance=True).fit(*overlapping()).chains_[True].validated
    assert list(validated.without)[:2] == [0, 1]
    assert validated.without[0].scores.f_beta() < validated.scores.f_beta() - 0.1
    assert all(c not in pair for c, other in validated.without.items() for pair in other.columns)


def test_a_column_that_tells_only_within_each_group_is_found_out():
    rng = np.random.default_rng(0)
    groups, positive = np.repeat(["a", "b"], 500), rng.random(1000) < 0.3
    points = rng.normal(0, 0.2, (1000, 2)) + np.where(groups == "a", 1, -1)[:, None] * [1, 0]
    points[:, 0] -= np.where(groups == "a", 1, -1) * 0.9 * positive
    by_rows, by_groups = (
        GatingClassifier().fit(points, positive, groups=x).chains_[True] for x in (None, groups)
    )
    assert by_groups.validation < 0.7 < 0.9 < by_rows.validation
    left_out = by_groups.validated.groups
    assert [x.scores.total for x in left_out.values()] == [500, 500]
    assert Scores.pooled(x.scores for x in left_out.values()) == by_groups.validated.scores


def test_groups_that_are_the_classes_cannot_be_left_out():
    points, positive = overlapping(500)
    validated = GatingClassifier().fit(points, positive, groups=positive).chains_[True].validated
    assert validated.groups == {}


def test_sizes_of_a_shape_are_validated_across_groups():
    (points, positive), groups = overlapping(200), np.arange(200) % 5
    halves = Halves(Rows(points, positive, groups=groups))
    assert not set(halves.rows.groups[halves.second]) & set(halves.rows.groups[~halves.second])
    assert sum(halves.rows.totals) == 200
    model = ShapeClassifier(Polygons("auto")).fit(points[:, :2], positive, groups=groups)
    assert model.result_.validation


@pytest.mark.parametrize(
    ("options", "groups", "cause"),
    [
        ({"min_precision": 95}, None, "as 0.95 is"),
        ({"min_precision": 0.9, "min_recall": 0.9}, None, "not both"),
        ({"shape": "ball"}, None, "'polygon' or 'box'"),
        ({}, [1, 2], "one value for each row"),
        ({}, [1, np.nan] * 25, "missing"),
        ({}, ["a", None] * 25, "missing"),
    ],
)
def test_bad_arguments_are_named(options, groups, cause):
    with pytest.raises(InputError, match=cause):
        GatingClassifier(**options).fit(*overlapping(50), groups=groups)
