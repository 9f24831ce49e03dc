"""The estimators inside scikit-learn's wrappers and joblib's backends."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from kgon import (
    Boxes,
    GatingClassifier,
    InputError,
    Intervals,
    Polygons,
    ShapeClassifier,
    TightestBoxClassifier,
    Unions,
)

X = np.random.default_rng(0).random((120, 1))
MIDDLE = abs(X[:, 0] - 0.5) < 0.15

# These hold scikit-learn to what `__sklearn_clone__` assumes of it. Run them to lift its cap.
RECODING = {
    "cross_val_predict": lambda model, y: cross_val_predict(
        make_pipeline(model), X, y, cv=2, method="decision_function"
    ),
    "calibrated": lambda model, y: (
        CalibratedClassifierCV(model, cv=2, ensemble=False).fit(X, y).predict(X)
    ),
    "voting": lambda model, y: VotingClassifier([("one", model)]).fit(X, y).predict(X),
    "stacking": lambda model, y: StackingClassifier([("one", model)], cv=2).fit(X, y).predict(X),
    "bagging": lambda model, y: BaggingClassifier(model, 2, random_state=0).fit(X, y).predict(X),
}


@pytest.mark.parametrize("wrapper", RECODING)
@pytest.mark.parametrize(
    ("model", "labels"),
    [
        (ShapeClassifier(Intervals(), inside=1), (1, 2)),
        (ShapeClassifier(Intervals(), pos_label=0), (0, -1)),
        (ShapeClassifier(Intervals(), inside="in"), ("in", "out")),
        (ShapeClassifier(Intervals(), class_weight={1: 5}), (1, 2)),
        (GatingClassifier(pos_label=1), (1, 2)),
        (GatingClassifier(other=0), (1, 2)),
        (GatingClassifier(other="ungated"), ("in", "out")),
    ],
    ids=str,
)
def test_a_label_that_recoding_changes_is_refused(wrapper, model, labels):
    with pytest.raises(InputError, match="wrapper has recoded"):
        RECODING[wrapper](model, np.where(MIDDLE, *labels))


@pytest.mark.parametrize("backend", ["threading", "loky"])
@pytest.mark.parametrize("wrapper", [OneVsRestClassifier, OneVsOneClassifier])
def test_a_wrapper_is_seen_from_its_workers(wrapper, backend):
    model = wrapper(make_pipeline(ShapeClassifier(Intervals(), inside=1)), n_jobs=2)
    with joblib.parallel_config(backend=backend):
        with pytest.raises(InputError, match="wrapper has recoded"):
            model.fit(X, np.where(MIDDLE, 1, 2))
        assert model.fit(X, MIDDLE * 1).score(X, MIDDLE * 1) == 1


def test_every_parallel_fold_gates_the_same_class():
    y, model = np.where(MIDDLE, "in", "out"), GatingClassifier(1, beta=0.1, n_jobs=1)
    folds = partial(cross_val_predict, model, X, y, cv=6, method="decision_function")
    with joblib.parallel_config(backend="threading"):
        assert (folds(n_jobs=2, pre_dispatch=2) == folds()).all()


def test_a_wrapper_of_another_estimator_on_another_thread_has_no_say():
    fitting, done = threading.Event(), threading.Event()

    class Waiting(DummyClassifier):
        def fit(self, X, y):
            fitting.set()
            done.wait(30)
            return self

    with ThreadPoolExecutor(1) as pool:
        pool.submit(VotingClassifier([("one", Waiting())]).fit, X, np.where(MIDDLE, 1, 2))
        fitting.wait(30)
        model = clone(ShapeClassifier(Intervals(), inside=1))
        done.set()
    assert model.fit(X, MIDDLE * 1).score(X, MIDDLE * 1) == 1


def test_the_tightest_box_refuses_it_too():
    with pytest.raises(InputError, match="wrapper has recoded"):
        RECODING["voting"](TightestBoxClassifier(inside=1), np.where(MIDDLE, 1, 2))


@pytest.mark.parametrize("wrapper", RECODING)
@pytest.mark.parametrize(
    ("model", "labels"),
    [
        (ShapeClassifier(Intervals(), inside=1), (1, -1)),
        (ShapeClassifier(Intervals(), inside=0), (0, 1)),
        (ShapeClassifier(Intervals(), inside=True), (True, False)),
        (GatingClassifier(), ("in", "out")),  # the rarer class, whose code is 0
    ],
    ids=str,
)
def test_a_label_that_keeps_its_meaning_is_right(wrapper, model, labels):
    y = np.where(MIDDLE, *labels)
    said = RECODING[wrapper](model, y)
    said = np.unique(y)[(said > 0) * 1] if wrapper == "cross_val_predict" else said
    assert (said == y).mean() > 0.93


def test_wrappers_that_keep_the_labels_or_ask_for_one_class():
    y, model = np.where(MIDDLE, 1, 2), ShapeClassifier(Intervals(), inside=1)
    assert (cross_val_predict(model, X, y) == y).mean() > 0.93
    assert CalibratedClassifierCV(model, cv=2).fit(X, y).score(X, y) > 0.93
    thirds = 1 + (3 * X[:, 0]).astype(int)
    assert OneVsRestClassifier(model).fit(X, thirds).score(X, thirds) == 1
    used = VotingClassifier([("one", ShapeClassifier(Intervals()))]).fit(X, y)
    assert clone(used).set_params(one__inside=1).fit(X, MIDDLE * 1).score(X, MIDDLE * 1) == 1


def test_the_fields_of_the_family_are_parameters():
    assert ShapeClassifier().set_params(family__sides=5).family == Polygons(5)
    model = ShapeClassifier(Unions(Polygons(3), 2)).set_params(family__family__sides=2, gap=0.1)
    assert (model.family, model.gap) == (Unions(Polygons(2), 2), 0.1)
    teeth = (X[:, 0] * 5).astype(int) % 2
    search = GridSearchCV(ShapeClassifier(Intervals()), {"family__count": [1, 2]}, cv=2)
    assert search.fit(X, teeth).best_estimator_.family == Intervals(2)
    with pytest.raises(InputError, match="Invalid parameter 'sides' for Boxes"):
        ShapeClassifier(Boxes()).set_params(family__sides=5)


@pytest.mark.parametrize("backend", ["multiprocessing", "loky", "threading", "sequential"])
def test_any_joblib_backend_gives_the_same_shape(backend):
    rng = np.random.default_rng(0)
    table, y = rng.integers(0, 6, (100, 5)), rng.random(100) < 0.5
    alone = ShapeClassifier(Intervals(), n_jobs=1).fit(table, y)
    with joblib.parallel_config(backend=backend, n_jobs=2):
        model = ShapeClassifier(Intervals(), n_jobs=None).fit(table, y)
    assert (model.columns_, model.region_) == (alone.columns_, alone.region_)


@pytest.mark.parametrize("model", [ShapeClassifier(Boxes()), GatingClassifier()], ids=str)
def test_integers_that_float64_would_merge_are_refused(model):
    import pandas as pd

    frame = pd.DataFrame({"dose": np.linspace(0, 1, 20), "time": 2**60 + np.arange(20)})
    with pytest.raises(InputError, match="'time' has more digits"):
        model.fit(frame, np.arange(20) < 8)


def test_a_subclass_may_add_a_parameter_and_fix_another():
    class OneColumn(ShapeClassifier):
        def __init__(self, note=""):
            super().__init__(Boxes(), n_columns=1)
            self.note = note

    assert OneColumn("mine").fit(np.hstack([1 - X[::-1], X]), MIDDLE).columns_ == (1,)
