import numpy as np
import pytest

from kgon.io import load_model
from tests.commands import kgon, planted, write_planted


@pytest.fixture
def frontier(capsys, tmp_path):
    path = write_planted(tmp_path / "rows.csv", flips=12)
    options = "--label", "kind", "--positive", "in", "--shape", "box", "--dimensions", 2
    return lambda *more: kgon(capsys, "frontier", path, *options, *more)


def test_any_point_is_saved_as_a_model(frontier, tmp_path):
    curve = frontier("--json", "--point", 2, "--output", tmp_path / "m.json").json
    assert (curve["optimal"], curve["gap"], curve["point"]) == (True, 0, 2)
    points, inside = planted(flips=12)
    called = load_model(tmp_path / "m.json").predict(points) == "in"
    shape = curve["shapes"][1]
    assert np.bincount(inside[called], minlength=2).tolist() == [
        shape["false_positives"],
        shape["true_positives"],
    ]


def test_a_floor_picks_the_point(frontier):
    curve = frontier("--json", "--min-yield", 0.99).json
    recalls = [shape["recall"] for shape in curve["shapes"]]
    assert recalls[curve["point"] - 2] < 0.99 <= recalls[curve["point"] - 1]


def test_held_out_rows_score_every_shape(frontier, tmp_path):
    shapes = frontier("--json", "--holdout", 0.25).json["shapes"]
    for held in (shape["holdout"] for shape in shapes):
        assert held["yield_interval"][0] <= held["yield"] <= held["yield_interval"][1]
    assert shapes[0]["holdout"]["yield"] < shapes[-1]["holdout"]["yield"]
    ran = frontier("--holdout", 0.25, "--plot", tmp_path / "curve.svg")
    assert "proven complete" in ran.out
    assert "proven out of reach" in (tmp_path / "curve.svg").read_text()


def test_a_sample_and_no_time(frontier):
    assert "random sample" in frontier("--sample", 100, "--holdout", 0.2).out
    curve = frontier("--json", "--time-limit", 0).json
    assert (curve["shapes"], curve["gap"], curve["stopped"]) == ([], 1, "time_limit")


def test_refusals(frontier):
    frontier("--point", 99).assert_refused("past the curve")
    frontier("--point", 1, "--min-purity", 0.9).assert_refused("one way")


def test_a_row_with_a_blank_is_either_counted_or_said_to_be_left_out(capsys, tmp_path):
    table = write_planted(tmp_path / "rows.csv", 60)
    table.write_text(table.read_text() + ",0,0,in\n")
    command = ["frontier", table, "--label=kind", "--positive=in", "--shape=box", "--json"]
    fixed = kgon(capsys, *command, "--columns=x,y").json
    assert (fixed["left_out"], fixed["optimal"], fixed["shapes"][-1]["recall"]) == (1, True, 1)
    assert kgon(capsys, *command, "--dimensions=2").json["left_out"] == 0
    assert "not selected" not in kgon(capsys, *command[:-1], "--columns=x,y").out
    assert "not selected" in kgon(capsys, *command[:-1], "--dimensions=2").out
