"""The model: what it predicts, and its file."""

import json
import os
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow
import pytest

from kgon import InputError
from kgon.io import Model, Transforms, load_model
from kgon.model.channels import Channel, Source, Spillover
from kgon.model.gates import Gate, Population
from kgon.model.levels import Level
from kgon.model.manual_gates import (
    Axis,
    Boolean,
    Ellipsoid,
    Hierarchy,
    ManualGate,
    Polygon,
    Rectangle,
)
from kgon.model.rule import Rule
from kgon.model.scales import Arcsinh, Biexponential, Logarithm, Logicle
from kgon.regions import Box, Polytope
from tests.deployed import INF, gate, model_of, regions

SQUARE = Box([0, 0], [2, 2])
ROWS = {"x": [1, 1, 3, 5, np.nan, INF], "y": [1, 2, 1, -1, 1, 1]}
TWO = model_of(
    [gate(SQUARE), gate(Box([2], [INF]), inside=False, columns="y")],
    [gate(Box([0], [INF]), columns="y")],
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def full_model():
    transforms = Transforms(
        {"x": Arcsinh(1 / 3), "y": Logicle(1e4, 1, 4, 0.5)},
        {"x": Channel("FL1", "γδ/x"), "y": Channel("FL2", top=1e4)},
        spillover=Spillover(("FL1", "FL2"), ((1, 0.1), (1 / 7, 1))),
    )
    shapes = regions(1e-9 / 3)
    chains = [
        [gate(shapes[name], name != "box")] for name in ("overlap", "disk", "box", "open box")
    ]
    return model_of(*chains, rows={"x": np.array([0.1, 0.7])}, transforms=transforms)


def test_the_first_population_wins_and_missing_values_get_no_label():
    assert TWO.predict(ROWS).tolist() == ["p0", "p1", "p1", "other", None, None]
    assert TWO.codes(ROWS).tolist() == [0, 1, 1, 2, -1, -1]
    assert TWO.predict({"x": [], "y": []}).shape == (0,)


def test_every_kind_of_table_gives_the_same_labels():
    frame = pd.DataFrame({"name": list("abcdef"), "y": ROWS["y"], "x": ROWS["x"]})
    array = frame[["x", "y"]].to_numpy()
    masked = {"x": np.ma.array([1, 1, 3, 5, 1, 1], mask=[0, 0, 0, 0, 1, 1]), "y": ROWS["y"]}
    nullable = frame.astype({"x": "Float64", "y": "Int64"})
    for table in (frame, nullable, pyarrow.table(frame), array, array.tolist(), masked):
        assert TWO.codes(table).tolist() == [0, 1, 1, 2, -1, -1]


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ({"y": [1]}, "needs the column 'x'"),
        ({"x": ["one"], "y": [1]}, "must hold numbers"),
        ({"x": [1], "y": [1, 2]}, "one column 'y'"),
        (pd.DataFrame([[1, 2, 3]], columns=["x", "y", "y"]), "one column 'y'"),
        (np.ones((2, 3)), r"shape \(n, 2\)"),
    ],
)
def test_tables_that_do_not_fit(table, reason):
    with pytest.raises(InputError, match=reason):
        TWO.predict(table)


def test_the_model_applies_its_own_scales():
    model = model_of([gate(Box([1], [2]), columns="x")], transforms=Transforms.arcsinh("xz", 5))
    assert model.codes({"x": [1.5, 5.8, 5.9, 18.1, 18.2]}).tolist() == [1, 1, 0, 0, 1]
    assert "1 <= arcsinh(x / 5) <= 2" in str(model)


def test_models_that_make_no_sense():
    for make in (
        lambda: Gate(("x",), SQUARE),
        lambda: Gate(("x", "x"), SQUARE),
        lambda: Model([]),
        lambda: Model([Population("a", [gate(SQUARE)])], other="a"),
        lambda: Population(None, []),
    ):
        with pytest.raises(InputError):
            make()


def test_a_model_reads_back_to_the_last_bit(path):
    for model in (full_model(), model_of(*([gate(shape)] for shape in regions().values()))):
        model.save(path)
        assert load_model(path) == Model.load(path) == model


@pytest.mark.parametrize("labels", [(True, False), (np.int64(1), np.int64(-1)), ("1", 0.5)])
def test_labels_keep_their_type(path, labels):
    Model([Population(labels[0], [gate(SQUARE)])], labels[1]).save(path)
    predicted = load_model(path).predict([[1, 1], [9, 9]]).tolist()
    assert repr(predicted) == repr([np.asarray(label).item() for label in labels])


def test_a_model_that_would_not_open_is_not_saved(path):
    with pytest.raises(ValueError, match="Out of range"):
        model_of([gate(SQUARE)], transforms=Transforms(fills={"x": np.nan})).save(path)
    assert not path.exists()


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    TWO.save(path)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        full_model().save(path)
    assert load_model(path) == TWO
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "not a kgon model"),
        (b"x,y\n1,2\n", "not a kgon model"),
        (b"\x80\x04\x95 a pickle", "not a kgon model"),
        (b"[" * 100_000, "not a kgon model"),
        (b'{"rows": 3}', "not a kgon model"),
        (b'{"format": "kgon-model", "version": 1, "popul', "cut short"),
        (b'{"format": "kgon-model", "version": 99}', "upgrade kgon"),
        (b'{"format": "kgon-model", "version": 1}', "lacks 'populations'"),
    ],
    ids=range(8),
)
def test_files_that_are_no_model(path, content, reason):
    path.write_bytes(content)
    with pytest.raises(InputError, match=reason):
        load_model(path)


def places(value, trail=()):
    """The way to every value within a JSON value."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*trail, key)
            yield from places(inner, (*trail, key))


def with_a_parent():
    axes = (Axis("x", Biexponential()), Axis("y", Logarithm(2), "x", (2, 0, 1)))
    shapes = [
        Rectangle(axes, (0, -INF), (INF, 1)),
        Polygon(axes, ((0, 0), (1, 0), (0, 1))),
        Ellipsoid(axes, (0, 0), ((1, 0), (0, 2))),
        Boolean(False, (0, 2), (True, False)),
    ]
    gates = tuple(ManualGate("A", n - 1 if n else None, x) for n, x in enumerate(shapes))
    parent = Hierarchy(gates, {"x": Channel("FL1"), "y": Channel("FL2")})
    sources = (Source("a\udcff.fcs", "", 9, None),)
    return model_of([gate(SQUARE)], transforms=Transforms(parent=parent, sources=sources))


@pytest.mark.parametrize("make", [full_model, with_a_parent])
def test_damage_to_any_field_is_refused(path, make):
    make().save(path)
    assert load_model(path) == make()
    text = path.read_text()
    for *trail, last in places(json.loads(text)):
        for damage in ("lost", [[{}]], float("nan")):
            fields = parent = json.loads(text)
            for key in trail:
                parent = parent[key]
            if last == "written_by" or (damage == "lost" and isinstance(parent, list)):
                continue
            parent[last] = damage
            if damage == "lost":
                del parent[last]
            path.write_text(json.dumps(fields))
            with pytest.raises(InputError, match=r"damaged|not a kgon model"):
                load_model(path)


def test_a_model_edited_on_windows_opens(path):
    model = model_of([gate(Polytope([[1, 2]], [3]))])
    model.save(path)
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_model(path) == model


def test_only_the_blanks_and_levels_that_count_are_explained():
    level = Level("town", "Ayr")
    transforms = Transforms(fills={"x": 1.0, "y": 2.0}, levels={level.name: level})

    def remarks(region):
        chains = {"in": [Gate((0, 1, 2), region)]}
        rule = Rule.from_chains(chains, ["x", "y", level.name], "out", transforms, np.eye(3))
        return " ".join(rule.remarks())

    box = remarks(Box([0, -INF, 0.5], [INF] * 3))
    assert box.startswith("A blank counts as x = 1. A blank or an unseen level")
    assert "[brackets]" in remarks(Polytope([[1, 1, 1]], [1]))


def test_a_notebook_shows_the_rule():
    shown = []
    TWO._repr_pretty_(SimpleNamespace(text=shown.append), False)
    assert "0 <= x <= 2" in shown[0]
    assert shown[0].endswith("other: all other rows")
