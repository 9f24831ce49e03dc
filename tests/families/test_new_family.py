"""A family defined here, in one class, works in every layer with no other change."""

from dataclasses import dataclass

import numpy as np
import pytest

import kgon
from kgon.arrays import chosen, weight_of
from kgon.families import FAMILIES
from kgon.regions.axis_placement import place_box
from tests import commands

GRID = np.array([(x, y) for x in range(8) for y in range(8)], dtype=float)
CORNER = (GRID <= [2, 4]).all(axis=1)


@pytest.fixture
def quadrants():
    @dataclass(frozen=True)
    class Quadrants(kgon.Family):
        """The points below and to the left of a corner, which is no farther out than `most`."""

        most: tuple[float, ...] = (np.inf, np.inf)

        noun = "quadrant"
        usage = ("--most X,Y The farthest corner of a quadrant.",)
        dimension = 2
        convex = order_only = True

        def vc_range(self, dimension):
            return 2, 2

        def includes(self, region):
            return isinstance(region, kgon.Box) and np.isinf(region.low).all()

        def solve(self, points, weights, search):
            for x in np.unique(points[:, 0].clip(max=self.most[0])):
                for y in np.unique(points[:, 1].clip(max=self.most[1])):
                    cuts = (points <= [x, y]).T
                    search.offer(weight_of(weights, cuts.all(axis=0)), [cuts])
            search.tighten(0)

        def place(self, points, witness):
            inside = chosen(witness, len(points))
            box = place_box(points, inside)
            return box if self.includes(box) else kgon.Box([-np.inf] * 2, points[inside].max(0))

    yield Quadrants()
    del FAMILIES["quadrant"]


def test_the_estimator_and_the_model_file(quadrants, tmp_path):
    noise = np.random.default_rng(0).random((len(GRID), 1))
    table = np.hstack([noise, GRID])
    model = kgon.ShapeClassifier(quadrants).fit(table, CORNER)
    assert model.region_.describe() == "x <= 2.5\nand y <= 4.5"
    kgon.io.save_model(model, tmp_path / "model.json")
    assert (kgon.io.load_model(tmp_path / "model.json").predict(table) == CORNER).all()


def test_the_command(quadrants, tmp_path, capsys):
    rows = [f"{x},{y},{int(inside)}" for (x, y), inside in zip(GRID, CORNER, strict=True)]
    (tmp_path / "grid.csv").write_text("\n".join(["a,b,label", *rows]))
    arguments = ["fit", tmp_path / "grid.csv", "--label", "label", "--shape", "quadrant"]
    report = commands.kgon(capsys, *arguments).out
    assert "quadrant" in report
    assert "a <= 2.5" in report
    commands.kgon(capsys, *arguments, "--sides", "3").assert_refused("not with quadrant")
    assert "a <= 1.5" in commands.kgon(capsys, *arguments, "--most", "1,9").out


def test_the_theory(quadrants):
    assert str(kgon.theory.vc_dimension(quadrants)) == "2"
    assert kgon.theory.growth(quadrants, 10) == 1 + 10 + 45
    assert kgon.theory.realizable_sample_size(quadrants, 0.1, 0.05) < (
        kgon.theory.realizable_sample_size(kgon.Polygons(2), 0.1, 0.05)
    )
    assert kgon.theory.shatters(quadrants, [[0, 1], [1, 0]])
    assert not kgon.theory.shatters(quadrants, [[0, 2], [1, 1], [2, 0]])


def test_the_help_and_the_package(quadrants, capsys):
    text = commands.kgon(capsys, "scan", "--help").out
    assert "quadrant," in text
    assert "The farthest corner of a quadrant." in text
    assert kgon.Quadrants() == quadrants
    assert {"Quadrants", "Polygons", "maximize"} <= set(kgon.__all__) & set(dir(kgon))
    with pytest.raises(AttributeError, match="Octants"):
        _ = kgon.Octants
