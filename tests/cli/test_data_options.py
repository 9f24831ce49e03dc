"""Which rows, columns and labels `fit` and `gate` use, and what they say of the others."""

import csv

import numpy as np
import pytest
from typer.main import get_command

from kgon.cli.app import register
from kgon.cli.options import search_time
from kgon.io import load_model
from tests.commands import kgon, planted, write_planted
from tests.fcs_files import write_fcs

BOX = ("--shape", "box", "--dimensions", 2)


def write(path, **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows).replace("nan", ""))
    return path


def test_no_option_of_any_command_replaces_itself(capsys):
    for name, command in get_command(register()).commands.items():
        for option in command.params:
            if option.param_type_name == "option" and not option.multiple and not option.is_flag:
                twice = [option.opts[0], 1, f"{option.opts[0]}=2"]
                kgon(capsys, name, *twice).assert_refused(option.opts[0], "given 2 times")
    kgon(capsys, "fit", "--compensate", "--no-compensate").assert_refused("given 2 times")


def test_repeated_labels_are_one_class_to_fit_and_two_populations_to_gate(capsys, tmp_path):
    kinds = np.arange(80) % 4
    path = write(tmp_path / "t.csv", x=kinds + np.linspace(0, 0.5, 80), kind=kinds)
    options = (path, "--label", "kind", "--positive", 2, "--positive", 3, "--json")
    fit = kgon(capsys, "fit", *options, "--shape", "intervals").json
    assert (fit["positive"], fit["true_positives"], fit["errors"]) == ("2 or 3", 40, 0)
    gate = kgon(capsys, "gate", *options).json
    assert [(each["name"], each["rows"]) for each in gate["populations"]] == [("2", 20), ("3", 20)]


def test_repeated_columns_add(capsys, tmp_path):
    options = ("fit", write_planted(tmp_path / "t.csv"), "--label", "kind", "--positive", "in")
    options += ("--shape", "box", "--json")
    assert kgon(capsys, *options, "--columns", "x", "--columns", "y").json["columns"] == ["x", "y"]
    result = kgon(capsys, *options, "--exclude", "x", "--exclude", "noise").json
    assert result["skipped_columns"] == {"x": "excluded", "noise": "excluded"}


def test_reading_counts_against_the_time_limit():
    assert [search_time(30, reading) for reading in (0, 10, 100)] == [30, 20, 15]


@pytest.mark.parametrize("command", [("fit", *BOX), ("gate",)])
@pytest.mark.parametrize("more", [(), ("--holdout", 0.25), ("--sample", 300)])
def test_only_blanks_in_the_columns_of_the_rule_cost_rows(capsys, tmp_path, command, more):
    points, inside = planted(600)
    points[:100, 2] = points[90:110, 0] = points[-1] = np.nan
    x, y, noise = points.T
    path = write(tmp_path / "t.csv", x=x, y=y, noise=noise, kind=inside.astype(int))
    options = ("--label", "kind", "--json", "--output", tmp_path / "m.json")
    result = kgon(capsys, *command, path, *options, *more).json
    assert (result["columns"], result["left_out"]) == (["x", "y"], 21)
    assert (load_model(tmp_path / "m.json").codes(points) >= 0).sum() == 579
    if command[0] == "gate" and "--sample" in more:
        assert "sample of the file's 579" in " ".join(result["notes"])
        return
    held = result.get("populations", [result])[0]["holdout"] or {}
    held_rows = sum(count for key, count in held.items() if key.endswith("tives"))
    assert result["rows"] + held_rows == 579


@pytest.mark.parametrize("more", [(), ("--sample", 300)])
def test_a_box_loses_no_row_to_a_column_that_it_leaves_open(capsys, tmp_path, more):
    points, inside = planted(600)
    points[:100, 2] = np.nan
    x, y, noise = points.T
    path = write(tmp_path / "t.csv", noise=noise, x=x, y=y, kind=inside.astype(int))
    result = kgon(capsys, "fit", path, "--label", "kind", "--shape", "box", "--json", *more).json
    assert (result["columns"], result["rows"], result["left_out"]) == (["x", "y"], 600, 0)


def test_only_blanks_in_the_channels_of_the_gates_cost_events(capsys, tmp_path):
    points, inside = planted(600)
    points[:100, 2] = points[90:110, 0] = np.nan
    write_fcs(path := tmp_path / "t.fcs", np.c_[points, inside], ["FSC-A", "SSC-A", "PE-A", "kind"])
    result = kgon(capsys, "gate", path, "--label", "kind", "--json").json
    assert (result["columns"], result["rows"], result["left_out"]) == (["FSC-A", "SSC-A"], 580, 20)


def test_every_channel_that_is_left_out_is_listed(capsys, tmp_path):
    points, inside = planted()
    events = np.column_stack([np.arange(200), points, points[:, 0], inside])
    channels = ["Time", "FSC-A", "SSC-A", "FITC-A|CD3", "UMAP1", "kind"]
    write_fcs(path := tmp_path / "t.fcs", events, channels)
    options = ("fit", path, "--label", "kind", *BOX)
    result = kgon(capsys, *options, "--exclude", "fitc-a", "--json").json
    assert result["candidate_columns"] == ["FSC-A", "SSC-A"]
    assert list(result["skipped_columns"]) == ["Time", "UMAP1", "CD3"]
    assert "UMAP1 (embedding); CD3 (excluded)" in " ".join(result["notes"])
    ran = kgon(capsys, *options, "--exclude", "CD3,FSC-A,SSC-A")
    ran.assert_refused("no column of measurements", "UMAP1 (embedding)", "--columns")


def test_overlapping_populations_are_deployed_as_they_are_reported(capsys, tmp_path):
    kinds = np.repeat(["memory", "activated", "ungated"], [150, 50, 100])
    path = write(tmp_path / "t.csv", x=(kinds == "ungated") + 0.5, kind=kinds)
    model = tmp_path / "m.json"
    result = kgon(capsys, "gate", path, "--label", "kind", "--json", "--output", model).json
    rows = list(csv.DictReader(kgon(capsys, "predict", model, path).out.splitlines()))
    assert result["overlaps"] == 200
    for each in result["populations"]:
        members = [row["kind"] for row in rows if row[f"in_{each['name']}"] == "1"]
        assert members.count(each["name"]) == each["true_positives"] == each["rows"]
        assert len(members) == each["true_positives"] + each["false_positives"]


def test_a_column_that_spans_too_far_is_named(capsys, tmp_path):
    rows = [f"{k % 5 / 4},1e-{k * 15},{k % 2}\n" for k in range(20)]
    (path := tmp_path / "t.csv").write_text("x,p,kind\n" + "".join(rows))
    kgon(capsys, "fit", path, "--label", "kind").assert_refused("The column 'p' spans more than")


def test_long_whole_numbers_serve_a_box_and_not_a_polygon(capsys, tmp_path):
    rows = [f"{2**60 + 1001 * k * k},{k % 3 / 4},{int(k > 8)}\n" for k in range(20)]
    (path := tmp_path / "t.csv").write_text("t,x,kind\n" + "".join(rows))
    fit = ("fit", path, "--label", "kind", "--columns", "t,x")
    kgon(capsys, *fit).assert_refused("'t' has more digits")
    assert kgon(capsys, *fit, "--shape", "box", "--json").json["errors"] == 0
