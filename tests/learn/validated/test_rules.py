"""Fits that aim at new rows: what they choose, what they print, and what they prove."""

import itertools
import re
from fractions import Fraction

import numpy as np
import pytest

import kgon
from kgon.learn import fit_shape
from kgon.learn.validated import search
from kgon.regions.union import parts_of

pytestmark = pytest.mark.filterwarnings("error")


def fitted(family, points, labels, **options):
    """The search for a bound takes a share of the limit, and the rest is far more than enough."""
    return kgon.ShapeClassifier(family, time_limit=20, gap=0.99, **options).fit(points, labels)


def two_corners(count=600, seed=0, noise=0.03):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, 6)).round(2)
    return points, ((points[:, 1] > 0.2) != (points[:, 4] > -0.3)) ^ (rng.random(count) < noise)


def wedge(count=600, seed=0, noise=0.3):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, 6)).round(2)
    a, b, c, d = (points + noise * rng.normal(size=points.shape)).T[:4]
    return points, (a + b - c < 0.8) & (b - 2 * d > -1.5)


@pytest.fixture(scope="module")
def auto():
    return fitted("auto", *wedge())


def test_auto_finds_two_boxes_on_two_of_the_columns():
    model = fitted("auto", *two_corners())
    assert (model.family_, model.columns_) == (kgon.Unions(kgon.Boxes(), 2), (1, 4))
    assert model.score(*two_corners(5000, 1, 0)) > 0.97


def test_auto_finds_slanted_faces_and_says_what_it_aimed_at(auto):
    assert auto.score(*wedge(5000, 1, 0)) > 0.93
    curve, text = auto.result_.validation, auto.describe()
    assert curve.chosen in (2, 3)
    assert curve.validation[0] > 1.3 * curve.validation[1]
    assert not auto.result_.exact
    assert isinstance(auto.family_, kgon.Polyhedra)
    assert "Aimed at new rows" in text
    assert re.search(r"inequalities +1 +2", text)


def test_the_printed_rule_is_the_rule_and_is_short(auto):
    points = wedge(1500, 2)[0]
    text = " ".join(auto.region_.describe([f"v[{c}]" for c in auto.columns_]).split())
    assert all(len(x.replace(".", "").strip("0")) <= 2 for x in re.findall(r"([\d.]+) \*", text))
    exact = compile(re.sub(r"\d+\.\d+", r"F('\g<0>')", text), "rule", "eval")
    said = [eval(exact, {"F": Fraction, "v": [Fraction(str(x)) for x in row]}) for row in points]
    assert (said == (auto.predict(points) == auto.inside_)).all()


def test_the_rule_owes_nothing_to_threads_or_the_order_of_rows(auto):
    points, labels = wedge()
    assert fitted("auto", points[::-1], labels[::-1], n_jobs=1).region_ == auto.region_


def test_polyhedra_stay_exact_on_three_columns_unless_asked():
    points, labels = wedge(30)
    usual = kgon.ShapeClassifier(kgon.Polyhedra(2)).fit(points[:, :4], labels)
    assert (usual.result_.exact, len(usual.columns_), usual.solution_.optimal) == (True, 3, True)
    wide = kgon.ShapeClassifier(kgon.Polyhedra(2), n_columns="all", exact=True).fit(points, labels)
    assert (wide.result_.exact, len(wide.columns_), wide.solution_.optimal) == (True, 6, True)


@pytest.mark.parametrize(
    ("family", "n_columns", "counts"),
    [
        (kgon.Polyhedra(3), "all", [6]),
        (kgon.Polyhedra("auto"), "auto", [4, 5, 6]),
        (kgon.Polyhedra(3), 4, [4]),
        (kgon.Halfspaces(), "auto", range(1, 7)),
        (kgon.Boxes(), "all", [6]),
        (kgon.Unions(kgon.Boxes(), 2), 2, [1, 2]),
        (kgon.Unions(kgon.Polyhedra(2), "auto"), None, [4, 5, 6]),
    ],
)
def test_a_given_family_is_kept(family, n_columns, counts):
    points, labels = wedge(300)
    model = fitted(family, points, labels, n_columns=n_columns)
    assert type(model.family_) is type(family)
    assert model.family_.includes(model.region_)
    assert len(model.columns_) in counts
    errors = (model.predict(points) != labels).sum()
    assert model.result_.score_bound <= model.result_.score == errors < 0.3 * len(labels)
    assert model.error_bound().error >= errors / len(labels)


@pytest.mark.parametrize("seed", range(6))
def test_the_bound_holds_for_every_box(seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, 4, (60, 2))
    positive = (points.sum(axis=1) > 3) ^ (rng.random(60) < 0.15)
    fit = fit_shape(kgon.Boxes(), points, positive, n_columns="all", inside=True)
    spans = list(itertools.combinations(range(5), 2))
    boxes = (
        ((points >= [a, c]) & (points < [b, d])).all(axis=1) for a, b in spans for c, d in spans
    )
    least = min(positive.sum(), *((box != positive).sum() for box in boxes))
    assert fit.score_bound == least <= fit.score
    assert fit.solution.optimal == (fit.score == least)


def test_a_planted_polyhedron_is_separated_and_so_proven():
    rng = np.random.default_rng(3)
    points = rng.normal(size=(5000, 10))
    labels = (points @ rng.normal(size=(10, 4)) <= 2.5).all(axis=1)
    model = fitted(kgon.Polyhedra(4), points, labels, n_columns="all")
    assert (model.score(points, labels), model.solution_.optimal) == (1, True)


def test_noise_gets_no_rule():
    rng = np.random.default_rng(0)
    model = fitted("auto", rng.normal(size=(300, 5)), rng.random(300) < 0.3)
    assert not parts_of(model.region_)
    assert not model.predict(rng.normal(size=(50, 5))).any()
    assert "same label" in model.describe()


def test_a_very_rare_class_is_not_ignored():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1500, 4))
    model = fitted("auto", points, (points[:, 2] > 1.2) & (rng.random(1500) < 0.25))
    assert model.objective_ == "fbeta"
    assert model.result_.scores.recall > 0.5


@pytest.mark.parametrize("inside", [True, False])
@pytest.mark.parametrize(("rate", "least"), [("precision", 0.99), ("recall", 0.99)])
def test_a_floor_is_met(rate, least, inside):
    floor = {f"min_{rate}": least}
    scores = fitted("auto", *wedge(400), inside=inside, **floor).result_.scores
    assert getattr(scores, rate) >= least
    assert min(scores.precision, scores.recall) > 0.6


def test_a_wide_table_is_screened_in_each_fold():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(120, 300))
    model = fitted(kgon.Halfspaces(), points, points[:, 250] > 0, n_columns="auto")
    assert model.columns_[-1] == 250
    curve = fitted(
        kgon.Halfspaces(), points, np.arange(120) % 2, n_columns="auto"
    ).result_.validation
    assert curve.validation[0] > 0.35


@pytest.mark.parametrize("scale", [1e-300, 1e-9, 1e12, 1e300])
def test_units_and_fill_values_do_not_matter(scale):
    points, labels = wedge(200, noise=0)
    points = points * scale
    points[0, 0], points[:, 5] = 1e308, 7
    assert fitted("auto", points, labels).score(points, labels) > 0.95


@pytest.mark.parametrize("count", [2, 3, 8])
def test_a_few_rows_get_a_rule_with_no_validation(count):
    points, labels = np.arange(2.0 * count).reshape(-1, 2), np.arange(count) >= count // 2
    model = fitted("auto", points, labels)
    assert model.score(points, labels) == 1
    assert "too few rows" in model.describe()


def test_no_time_still_gives_an_answer():
    with pytest.warns(UserWarning, match="time limit"):
        model = kgon.ShapeClassifier("auto", time_limit=0).fit(*wedge())
    assert (model.solution_.stopped, model.result_.score_bound) == ("time_limit", 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "best"}, "'auto' or a family"),
        ({"family": "auto", "exact": True}, "exact fit needs"),
        ({"family": kgon.Balls(), "n_columns": "auto"}, "fitted by validation"),
        ({"exact": False}, "fitted by validation"),
        ({"n_columns": "most"}, "'all' or 'auto'"),
        ({"family": "auto", "n_columns": 7}, "6 feature"),
    ],
)
def test_options_that_clash_are_named(options, message):
    with pytest.raises(kgon.InputError, match=message):
        kgon.ShapeClassifier(**options).fit(*wedge(30))


def test_a_floor_that_is_missed_proves_nothing():
    points, positive = np.zeros((40, 2)), np.arange(40) % 2 == 0
    points[0] = 1
    fit = fit_shape("auto", points, positive, min_precision=0.9, gap=0)
    assert fit.meets_floor or not fit.solution.optimal
    assert fit.score_bound >= 1 / 20


def test_whole_weights_are_copies_only_in_a_table_of_counts():
    rng = np.random.default_rng(0)
    points, positive = rng.normal(size=(100, 4)), rng.random(100) < 0.5
    survey = fit_shape("auto", points, positive, weights=rng.integers(1, 20, 100), gap=0.99)
    assert min(survey.validation.validation) > 0.3
    cells = np.array(list(itertools.product([0, 1], repeat=3)))
    counts = np.where(cells[:, 2] == cells[:, 0] * cells[:, 1], 91, 10)
    assert fit_shape("auto", cells[:, :2], cells[:, 2] == 1, weights=counts).score == 40


@pytest.mark.parametrize("family", ["auto", kgon.Boxes(), kgon.Polyhedra(3)])
def test_a_floor_that_the_rule_misses_never_selects_impure_rows(family):
    rng = np.random.default_rng(1)
    points, positive = rng.integers(0, 4, (300, 3)), rng.random(300) < 0.5
    fit = fit_shape(family, points, positive, n_columns="all", min_precision=0.9, time_limit=10)
    assert fit.meets_floor or not fit.scores.selected
    assert fit.score <= fit.score_bound


def test_the_table_of_lengths_is_of_rules_that_meet_the_floor():
    fit = fit_shape("auto", *wedge(noise=1), min_precision=0.95, gap=0.99)
    curve = fit.validation
    assert curve.training[curve.sizes.index(curve.chosen)] == pytest.approx(fit.score, abs=0.15)


def test_a_floor_is_met_on_all_the_rows_of_a_sampled_table(monkeypatch):
    monkeypatch.setattr(search, "_PLACING_ROWS", 300)
    for seed in range(3):
        fit = fit_shape("auto", *wedge(3000, seed), min_precision=0.95, gap=0.99)
        assert fit.meets_floor
        assert fit.validation
        assert fit.score > 0.6


def test_a_long_table_bears_a_longer_rule_than_its_design_rows(monkeypatch):
    monkeypatch.setattr(search, "_DESIGN_ROWS", (400, 400))
    points = np.random.default_rng(0).normal(size=(12_000, 2))
    labels = np.hypot(*points.T) < 1.2
    fit = fit_shape(kgon.Polyhedra("auto"), points, labels, n_columns="all", gap=0.99)
    curve = fit.validation
    assert curve.chosen >= 6
    assert curve.validation[curve.sizes.index(curve.chosen)] == pytest.approx(
        fit.score / len(points), abs=0.01
    )


def test_a_box_gets_a_side_on_each_of_several_like_columns():
    """Each column is a noisy view of the same thing, and the folds disagree on the best."""
    lengths = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        size = rng.normal(size=200)
        points = size[:, None] + 0.4 * rng.normal(size=(200, 8))
        fit = fit_shape(kgon.Boxes(), points, size < 0, n_columns="auto", inside=True, gap=0.99)
        assert len(fit.columns) <= fit.validation.chosen
        lengths.append(len(fit.columns))
    assert np.mean(lengths) > 3


def test_a_floor_is_sought_in_all_columns_and_never_proven_out_of_reach():
    rng = np.random.default_rng(0)
    points, positive = rng.integers(0, 4, (300, 3)), rng.random(300) < 0.5
    assert fit_shape(kgon.Boxes(), points, positive, min_precision=0.9).meets_floor
    assert fit_shape("auto", points, positive, min_precision=0.9).meets_floor
    fit = fit_shape("auto", points[:, :1], positive, min_precision=0.9)
    assert "None was found" in fit.note
    assert not fit.scores.selected
