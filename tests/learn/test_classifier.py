"""ShapeClassifier as scikit-learn and its users see it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import balanced_accuracy_score, f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import kgon
from kgon import Boxes, InputError, Intervals, ShapeClassifier


def flowers(rows=300, noise=0.1, seed=0):
    """A frame whose "rare" rows lie in a box on two of its three columns."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((rows, 3)), columns=["<b>length", "colour", "width"])
    inside = (abs(frame[["<b>length", "width"]] - 0.5) < 0.3).all(axis=1)
    return frame, np.where(inside ^ (rng.random(rows) < noise), "rare", "usual")


@parametrize_with_checks([ShapeClassifier(n_jobs=1), ShapeClassifier(Boxes(), n_jobs=1)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_frame_with_named_labels():
    frame, labels = flowers()
    model = ShapeClassifier(Boxes(), n_columns=2).fit(frame, labels)
    assert (model.columns_, model.inside_, model.objective_) == ((0, 2), "rare", "errors")
    assert model.solution_.optimal
    errors = (model.predict(frame) != labels).sum()
    assert errors == (labels == "rare").sum() - model.solution_.value
    assert (model.region_.contains(frame.iloc[:, [0, 2]]) == (model.predict(frame) == "rare")).all()
    assert "<= width <=" in model.describe()
    assert f"Training errors: {errors} (proven optimal)" in model.describe()
    assert (pickle.loads(pickle.dumps(model)).predict(frame) == model.predict(frame)).all()


def test_the_class_inside_can_be_named():
    frame, labels = flowers()
    free = ShapeClassifier(Boxes()).fit(frame, labels)
    forced = ShapeClassifier(Boxes(), inside="usual").fit(frame, labels)
    assert (forced.region_.contains(frame) == (forced.predict(frame) == "usual")).all()
    assert forced.score(frame, labels) < free.score(frame, labels)
    with pytest.raises(InputError, match="classes are"):
        ShapeClassifier(inside="Rare").fit(frame, labels)


def test_objectives_match_the_metrics_of_scikit_learn():
    frame, labels = flowers(noise=0.25)
    for y, options, scored in (
        (labels, {}, "rare"),
        (labels, {"pos_label": "usual"}, "usual"),
        (labels == "usual", {}, True),
    ):
        model = ShapeClassifier(Boxes(), objective="fbeta", n_columns=2, **options).fit(frame, y)
        assert model.result_.score == pytest.approx(
            f1_score(y, model.predict(frame), pos_label=scored)
        )
    for options in ({"objective": "balanced"}, {"class_weight": "balanced"}):
        model = ShapeClassifier(Boxes(), n_columns=2, **options).fit(frame, labels)
        accuracy = balanced_accuracy_score(labels, model.predict(frame))
        assert model.solution_.optimal
        assert model.result_.scores.balanced_error == pytest.approx(1 - accuracy)


def test_class_weights_set_the_cost_of_errors():
    frame, labels = flowers()
    for heavy, light in (("rare", "usual"), ("usual", "rare")):
        model = ShapeClassifier(Boxes(), class_weight={heavy: 1000, light: 1e-4}).fit(frame, labels)
        assert (model.predict(frame)[labels == heavy] == heavy).all()
        assert (model.predict(frame)[labels == light] == light).any()


def test_only_sample_weights_forfeit_the_error_bound():
    frame, labels = flowers(2000)
    model = ShapeClassifier(Boxes(), n_columns=2, class_weight={"rare": 1.5}).fit(frame, labels)
    bound = model.error_bound()
    assert bound.choices == 3 * 2
    assert 1 - model.score(*flowers(5000, seed=1)) < bound.error < 0.35
    assert model.fit(frame, labels, np.arange(2000) % 3).error_bound().reason


def test_chances_are_calibrated_and_agree_with_predictions():
    model = ShapeClassifier(Boxes(), n_columns=2).fit(*flowers(2000, noise=0.2))
    frame, _ = flowers(500, seed=1)
    chances = model.predict_proba(frame)
    assert (model.classes_[chances.argmax(axis=1)] == model.predict(frame)).all()
    assert np.median(chances.max(axis=1)) == pytest.approx(0.8, abs=0.04)


def test_points_on_the_edge_and_shapes_with_no_edge():
    model = ShapeClassifier(Intervals(), inside=0).fit([[0], [1], [3], [4]], [0, 0, 1, 1])
    assert model.predict([[2]]) == 0
    assert model.decision_function([[2]]) < 0 < model.predict_proba([[2]])[0, 0] - 0.5
    flat = ShapeClassifier(Boxes()).fit(np.ones((100, 2)), np.arange(100) < 30)
    assert np.isfinite(flat.decision_function([[5, 5]]))
    assert flat.predict_proba([[5, 5]])[0, 1] == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize(
    ("family", "used"),
    [
        (None, 2),
        (kgon.Polygons(None), 2),
        (kgon.Stripes(1), 2),
        (kgon.Unions(kgon.Polygons(2), 2), 2),
        (kgon.Polyhedra(2), 3),
        (kgon.Halfspaces(), 3),
        (kgon.Balls(), 3),
        (kgon.Balls((0.5, 0.5)), 2),
        (Intervals(2), 1),
    ],
    ids=str,
)
def test_every_family(family, used):
    frame, labels = flowers(16)
    model = ShapeClassifier(family, time_limit=None).fit(frame, labels)
    assert len(model.columns_) == used
    assert (model.predict(frame) != labels).sum() == model.result_.score_bound
    assert ((model.decision_function(frame) > 0) == (model.predict(frame) == "usual")).all()


def test_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(StandardScaler(), ShapeClassifier(Boxes()))
    search = GridSearchCV(pipeline, {"shapeclassifier__n_columns": [1, 2]}, cv=2).fit(*flowers())
    assert search.best_params_ == {"shapeclassifier__n_columns": 2}


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (pd.Series(["a", "b", None], dtype="string"), {}, "missing"),
        (np.array(["a", "b", None]), {}, "missing"),
        (["a", "b", "c"], {"inside": "a"}, "two classes, not 3"),
        (["a", "b", "b"], {"class_weight": {"a": 0}}, "above 0"),
    ],
)
def test_bad_labels_are_named(labels, options, cause):
    with pytest.raises(InputError, match=cause):
        ShapeClassifier(**options).fit(np.eye(3), labels)


def test_an_unfinished_search_warns():
    with pytest.warns(ConvergenceWarning, match="time limit"):
        ShapeClassifier(Boxes(), time_limit=0).fit(*flowers())


def test_in_a_notebook():
    model = ShapeClassifier(Boxes(), n_columns=2)
    assert "where" not in model._repr_mimebundle_()["text/plain"]
    with pytest.raises(NotFittedError):
        model.describe()
    page = model.fit(*flowers())._repr_mimebundle_()["text/html"]
    assert "&lt;= &lt;b&gt;length &lt;=" in page
    assert "data:image/png" in page
