"""Categories, blanks and several classes: the estimator, the model, SQL and the command agree."""

import json
import sqlite3
from functools import partial

import duckdb
import numpy as np
import pandas as pd
import pytest

import kgon
from kgon.io import load_model, to_gatingml, to_model, to_sql
from tests import commands


def shop(count=240, seed=0):
    """Three classes, told by a set of levels and by a slanted line."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(count, 2)).round(2), columns=["price", "size"])
    frame["town"] = rng.choice(["Ayr", "Bath", "Coed d'Or", "Diss"], count)
    near = frame["town"].isin(["Ayr", "Diss"])
    kinds = np.where(near, "near", np.where(frame["price"] + frame["size"] > 0, "dear", "cheap"))
    frame.loc[:5, "price"], frame.loc[6:8, "town"] = np.nan, None
    return frame, kinds


def new_rows():
    frame = shop(60, 1)[0]
    frame.loc[10:14, "town"], frame.loc[15, "town"], frame.loc[20:24, "size"] = "Ely", " Ayr ", None
    return frame


def by_sql(rule, frame):
    """The labels from DuckDB, and from SQLite with blanks as the text NA."""
    duck = [x for (x,) in duckdb.sql(f"SELECT {to_sql(rule)} FROM frame").fetchall()]
    with sqlite3.connect(":memory:") as database:
        frame.astype(object).map(lambda x: "NA" if pd.isna(x) else x).to_sql(
            "t", database, dtype="NUMERIC"
        )
        lite = [x for (x,) in database.execute(f"SELECT {to_sql(rule, 'sqlite')} FROM t")]
    assert duck == lite
    return duck


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return partial(commands.kgon, capsys)


@pytest.fixture(scope="module")
def model():
    return kgon.ShapeClassifier("auto", gap=0.99).fit(*shop())


def test_three_classes_get_two_shapes(model):
    frame, kinds = shop(2000, 2)
    assert len(model.results_) == 2
    assert model.score(frame, kinds) > 0.95
    said, chances = model.predict(frame), model.predict_proba(frame)
    assert (model.classes_[chances.argmax(axis=1)] == said).all()
    assert ((model.decision_function(frame) > 0) == (said[:, None] == model.classes_)).all()


def test_the_saved_model_and_sql_agree_on_blanks_and_unseen_levels(model, tmp_path):
    to_model(model).save(tmp_path / "m.json")
    rule, frame = load_model(tmp_path / "m.json"), new_rows()
    assert rule == to_model(model)
    assert rule.predict(frame).tolist() == model.predict(frame).tolist() == by_sql(rule, frame)
    with pytest.raises(kgon.InputError, match="categorical"):
        to_gatingml(rule)


def test_a_blank_counts_as_the_median_that_is_printed(model):
    frame, median = new_rows(), shop()[0]["price"].quantile(0.5, interpolation="lower")
    assert f"price = {median:g}" in model.describe()
    filled = frame.fillna({"price": median})
    assert (model.decision_function(frame) == model.decision_function(filled)).all()


def test_a_box_takes_a_set_of_levels():
    towns = pd.DataFrame({"town": list("abcde") * 8})
    model = kgon.ShapeClassifier(kgon.Boxes(), inside=True).fit(towns, towns["town"] < "d")
    assert "town not in ('d', 'e')" in model.describe()
    assert model.predict(pd.DataFrame({"town": ["a", "e", "z", None]})).tolist() == [1, 0, 1, 1]
    assert model.error_bound().reason
    model.fit(towns, towns["town"] == "b")
    assert model.predict(pd.DataFrame({"town": ["b", "e"]})).tolist() == [1, 0]


def test_a_typo_does_not_make_numbers_a_category():
    frame = pd.DataFrame({"x": [*map(str, range(29)), "3.o"]})
    with pytest.raises(kgon.InputError, match=r"numbers, and also '3\.o'"):
        kgon.ShapeClassifier("auto").fit(frame, np.arange(30) % 2)


def test_an_exact_fit_that_saw_no_blank_has_no_fill():
    model = kgon.ShapeClassifier(kgon.Intervals()).fit([[0], [1], [2]], [0, 1, 0])
    assert to_model(model).predict([[np.nan]]).tolist() == [None]
    with pytest.raises(kgon.InputError, match="no fill"):
        model.predict([[np.nan]])


def test_the_command_labels_every_class(run):
    frame, kinds = shop()
    frame.assign(kind=kinds, note=[f"n{i}" for i in frame.index]).to_csv("shop.csv", index=False)
    new_rows().to_csv("new.csv", index=False, na_rep="NA")
    fit = "fit shop.csv --label kind --shape auto --gap 0.99 --output m.json"
    result = json.loads(run(*fit.split(), "--json", "--plot", "m.png").out)
    rule = load_model("m.json")
    assert result["errors"] == (rule.predict(frame) != kinds).sum() < 10
    assert list(result["skipped_columns"]) == ["note"]
    run("predict", "m.json", "new.csv", "--output", "said.csv")
    assert pd.read_csv("said.csv")["prediction"].tolist() == by_sql(rule, new_rows())
    [scored] = run("score", "m.json", "new.csv", "--json").json["samples"]
    counts = [rows.sum() for rows in rule.memberships(new_rows()).values()]
    assert [each["count"] for each in scored["populations"]] == counts
    assert "Held out: " in run(*fit.split(), "--holdout", "0.25").out


def test_the_command_takes_categories_alone_and_unions_of_boxes(run):
    frame, kinds = shop()
    frame.assign(kind=kinds)[9:].to_csv("shop.csv", index=False)
    fit = "fit shop.csv --label kind --positive near --gap 0.99"
    text = run(*f"{fit} --columns town --shape union --of box".split()).out
    assert "town = '" in text or "town not in ('" in text
    assert "Proven optimal" in text
    box = run(*f"{fit} --columns town,size --shape box --inside positive".split()).out
    assert """town not in ('Bath', "Coed d'Or")""" in box
    assert "--shape auto seeks" in run(*fit.split(), "--shape", "intervals").out


def test_each_face_is_drawn_with_the_rows_that_it_decides():
    from kgon.plot import plot_fit
    from kgon.plot.faces import face_views

    rng = np.random.default_rng(0)
    points = rng.normal(size=(300, 5))
    parts = [kgon.Polytope(rng.normal(size=(count, 5)), np.ones(count) / 3) for count in (3, 1)]
    region = kgon.Union(parts, 5)
    views, inside = face_views(region, points, np.ones(5), list("abcde")), region.contains(points)
    assert [view.points.shape[1] for view in views] == [2, 2, 2, 1, 1, 1, 1]
    assert all((view.region.contains(view.points) == inside[view.rows]).all() for view in views)
    assert len(plot_fit(region, points, inside).axes) == 8


@pytest.mark.parametrize("levels", [[1.0, 2.0, 3.0], [True, False], ["yes", "no"], ["a", "a\xa0"]])
def test_a_level_survives_being_saved_and_retyped(levels, run):
    frame = pd.DataFrame({"x": pd.Categorical(levels * 12)})
    model = kgon.ShapeClassifier("auto").fit(frame, np.where(frame["x"] == levels[0], "in", "out"))
    rule, said = to_model(model), model.predict(frame).tolist()
    assert said.count("in") == 12
    frame.to_csv("t.csv", index=False)
    assert [x for (x,) in duckdb.sql(f"SELECT {to_sql(rule)} FROM 't.csv'").fetchall()] == said
    assert by_sql(rule, frame) == said
    assert "TRIM(" in to_sql(rule, "mysql")
    rule.save("m.json")
    run("predict", "m.json", "t.csv", "--output", "said.csv")
    assert pd.read_csv("said.csv")["prediction"].tolist() == said


@pytest.mark.parametrize("levels", [["0", "N", "1"], ["7", "7.0", "x"], ["1", "yes", "no"]])
def test_levels_that_retype_alike_stay_apart(levels):
    frame = pd.DataFrame({"x": pd.Categorical(levels * 12)})
    labels = np.where(frame["x"] == levels[0], "in", "out").tolist()
    rule = to_model(kgon.ShapeClassifier("auto").fit(frame, labels))
    assert rule.predict(frame).tolist() == labels


def test_a_letter_among_words_is_no_truth():
    model = kgon.ShapeClassifier(kgon.Boxes()).fit(pd.DataFrame({"sex": ["F", "M"]}), [1, 0])
    assert not model.levels_["[sex = 'F']"].holds(np.array(["0", "false"], dtype=object)).any()


def test_a_blank_is_predicted_with_the_fill_that_it_was_trained_with():
    values = np.repeat([0, 1.23456, 900, np.nan], [3, 3, 3, 2])
    model = kgon.ShapeClassifier(kgon.Intervals()).fit(values[:, None], np.isnan(values))
    assert model.fills_ == {0: 1.2}
    assert model.result_.scores.errors == 0
    assert (model.predict(values[:, None]) == np.isnan(values)).all()


@pytest.mark.parametrize("cells", [["TRUE", "FALSE"], [1.0, 0.0], ["yes", "no"], ["T", "F"]])
def test_truths_match_however_a_program_spells_them(cells):
    frame = pd.DataFrame({"x": pd.Categorical([True, False] * 12)})
    rule = to_model(kgon.ShapeClassifier("auto").fit(frame, ["in", "out"] * 12))
    saved = pd.DataFrame({"x": cells})
    assert rule.predict(saved).tolist() == by_sql(rule, saved) == ["in", "out"]


def test_a_set_of_many_levels_is_found_and_printed_as_a_set():
    states = pd.DataFrame({"state": [f"s{number:02}" for number in range(50)] * 12})
    model = kgon.ShapeClassifier("auto", gap=0.99).fit(states, states["state"] >= "s40")
    assert model.score(states, states["state"] >= "s40") == 1
    assert "[state" not in model.describe()
    assert "'s40', 's41'" in model.describe()


def test_numbered_columns_may_hold_text_and_truths_may_be_blank():
    rng = np.random.default_rng(0)
    x, kind = rng.normal(size=80), rng.choice(["u", "v"], 80)
    truths = pd.array(np.where(kind == "u", True, rng.choice([False, None], 80, p=[0.9, 0.1])))
    for frame in (pd.DataFrame({0: x, 1: kind}), pd.DataFrame({"x": x, "u": truths})):
        model = kgon.ShapeClassifier("auto", gap=0.99).fit(frame, (x > 0) & (kind == "u"))
        assert model.score(frame, (x > 0) & (kind == "u")) > 0.9
        assert (to_model(model).predict(frame) == model.predict(frame)).all()


def test_truths_are_plain_numbers():
    frame = pd.DataFrame({"u": pd.array([True, False] * 10)})
    model = kgon.ShapeClassifier(kgon.Boxes()).fit(frame, [1, 0] * 10)
    assert model.predict(frame).tolist() == [1, 0] * 10
    with pytest.warns(UserWarning, match="feature names"):
        assert model.predict([[1], [0]]).tolist() == [1, 0]


def overlapping_classes():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2, 3], [40, 50, 60, 90])
    return rng.normal(size=(240, 4)) + 2.3 * np.eye(4)[labels], labels


@pytest.mark.parametrize("family", ["auto", kgon.Boxes()])
@pytest.mark.parametrize(("rate", "least"), [("precision", 0.97), ("recall", 0.8)])
def test_a_floor_holds_for_the_labels_of_the_whole_list(family, rate, least):
    points, labels = overlapping_classes()
    options = {f"min_{rate}": least, "gap": 0.5}
    said = kgon.ShapeClassifier(family, **options).fit(points, labels).predict(points)
    for label in range(3):
        right = ((said == label) & (labels == label)).sum()
        precision, recall = right / (said == label).sum(), right / (labels == label).sum()
        assert {"precision": precision, "recall": recall}[rate] >= least
        assert min(precision, recall) > 0.25


def test_a_recall_that_the_classes_cannot_all_have_is_refused():
    points, labels = overlapping_classes()
    with pytest.raises(kgon.InputError, match="overlap too much for a yield of at least 1"):
        kgon.ShapeClassifier(kgon.Boxes(), min_recall=1).fit(points, labels)
