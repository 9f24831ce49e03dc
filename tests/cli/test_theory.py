"""`kgon bound`, `kgon shatter` and `kgon game`, and their pictures."""

import json

import numpy as np
import pytest

import kgon
from kgon import theory
from kgon.cli.app import run
from kgon.plot.theory import plot_shattering
from kgon.theory.shattering import fitting_shape


@pytest.fixture
def ask(capsys):
    def ask(line, *more):
        assert run([*line.split(), *map(str, more)]) == 0, capsys.readouterr().err
        text = capsys.readouterr().out
        return json.loads(text) if "--json" in line else text

    return ask


def test_bound_gives_sample_sizes(ask):
    sizes = ask("bound --shape box --json")["sample_sizes"]
    assert (sizes["rectangle"], sizes["rectangle_sharp"], sizes["holdout"]) == (176, 76, 29)
    assert "3,933" in ask("bound --sides 3 --epsilon 0.1")
    convex = ask("bound --sides any --json")
    assert convex["vc_dimension"]["upper"] is convex["sample_sizes"]["realizable"] is None


def test_bound_gives_errors_and_pays_for_choices(ask, tmp_path):
    text = ask("bound --examples 100 --errors 5 --plot", tmp_path / "bounds.svg")
    assert "10.3%" in text
    assert "(vacuous)" in text
    assert "realisable" not in text
    assert (tmp_path / "bounds.svg").stat().st_size
    found = ask("bound --examples 9000 --errors 90 --columns 5 --sizes 8 --either-side --json")
    assert found["choices"] == 160
    assert found["vacuous"] == []
    expected = theory.agnostic_bound(kgon.Polygons(4), 90, 9000, 0.05 / 160)
    assert found["error_bounds"]["agnostic"] == pytest.approx(expected)
    assert found["error_bounds"]["holdout"] == theory.holdout_bound(90, 9000)


def test_shatter_with_example_points(ask):
    assert "These 7 points are shattered" in ask("shatter --sides 3")
    eight = ask("shatter --sides 3 --points 8 --json")
    assert not eight["shattered"]
    assert (eight["labellings_fitted"], eight["vc_dimension_on_points"]) == (254, 7)
    assert ask("shatter --shape ball --center 0,0 --points 2 --either-side --json")["shattered"]


def test_shatter_with_typed_points_or_a_file(ask, tmp_path):
    typed = ask("shatter --shape halfspace --at 0.1,0.2 --at 0.2,0.4 --at 0.3,0.6 --json")
    assert typed["labellings_fitted"] == 6
    (tmp_path / "points.csv").write_text("name;x;y\na;0,1;0,2\nb;0,2;0,4\n\nc;0,3;0,6\n")
    assert ask("shatter --shape halfspace --json", tmp_path / "points.csv") == typed


def test_shatter_loses_no_point_and_no_coordinate_of_a_file(ask, capsys, tmp_path):
    bare, counted = tmp_path / "bare.csv", tmp_path / "counted.csv"
    bare.write_text("1,2\n1,0\n0,1\n1,1\n")
    counted.write_text("x,y\n" + "".join(f"{x},{x * x}\n" for x in range(8)))
    for file, message in [(bare, "looks like a point"), (counted, "may number the points")]:
        assert run(["shatter", "--shape", "halfspace", str(file)]) == 2
        assert message in capsys.readouterr().err
    assert ask("shatter --columns x,y --json", counted)["shattered"]


def test_the_grid_has_a_shape_or_a_cross_for_every_labelling():
    points = theory.example_points(kgon.Boxes(), dimension=2)
    points[3] = 0.1, 0.1
    panels = plot_shattering(kgon.Boxes(), points).axes
    crossed = [bool(ax.lines) for ax in panels]
    assert len(panels) == 16
    assert sum(crossed) == (~theory.labellings(kgon.Boxes(), points)).sum() > 0
    for ax, impossible in zip(panels, crossed, strict=True):
        assert len(ax.patches) == (not impossible)


def test_fitting_shape_holds_just_the_labelled_points():
    points, ends = np.arange(3.0), np.array([True, False, True])
    assert fitting_shape(kgon.Intervals(1), points, ends) is None
    assert (fitting_shape(kgon.Intervals(2), points, ends).contains(points) == ends).all()


def test_game(ask, tmp_path):
    result = ask("game --rounds 500 --distribution atoms --json")
    assert result["examples"] == 176
    assert result["failure_rate"] <= result["sharp_bound"] <= result["bound"] <= 0.05
    rows = np.random.default_rng(0).normal(size=(300, 2))
    np.savetxt(tmp_path / "rows.csv", rows, delimiter=",", header="$a$,b", comments="")
    text = ask("game --rounds 200 --plot", tmp_path / "game.svg", tmp_path / "rows.csv")
    assert "<= $a$ <=" in text
    assert "$a$" in (tmp_path / "game.svg").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bound --epsilon 10", "Epsilon must be above 0 and below 1"),
        ("bound --delta 0 --examples 5", "Delta must be above 0 and below 1"),
        ("bound --errors 3", "--errors needs --examples"),
        ("bound --errors 6 --examples 5", "from 0 to 5"),
        ("bound --dimension 3", "takes 2 columns"),
        ("bound --sides auto", "no size yet"),
        ("shatter --sides any", "say how many"),
        ("shatter --at 1,2 --at 3", "equally many numbers"),
        ("shatter --at 1,x", "equally many numbers"),
        ("shatter --at 1,2 --dimension 0", "needs 0 columns"),
        ("shatter --at 1,2 --points 3", "one way only"),
        ("shatter --columns a,b", "there is none"),
        ("shatter --points 12 --plot grid.png", "1 to 9 points"),
        ("game --rounds 0", "number of rounds"),
        ("game --plot game.doc", "must end in"),
    ],
)
def test_bad_input(line, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(line.split()) == 2
    output = capsys.readouterr()
    assert message in output.err
    assert not output.out
    assert not list(tmp_path.iterdir())
