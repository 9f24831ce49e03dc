"""Shattering, VC dimensions and growth functions, against twins and known answers."""

import math

import numpy as np
import pytest

from kgon import (
    Balls,
    Boxes,
    Halfspaces,
    InputError,
    Intervals,
    Polygons,
    Polyhedra,
    Stripes,
    Unions,
    theory,
)
from kgon.theory import example_points, growth, labellings, most_corners, shatters, vc_dimension
from tests.support import grid_cases
from tests.twins import halfplanes
from tests.twins import shattering as twin

FAMILIES = [
    (Intervals(1), 1),
    (Intervals(3), 1),
    (Halfspaces(), 1),
    (Halfspaces(), 2),
    (Halfspaces(), 4),
    (Boxes(), 2),
    (Boxes(), 3),
    (Balls(), 2),
    (Balls(), 3),
    (Balls((1.0, 0.5)), 2),
    (Polygons(1), 2),
    (Polygons(2), 2),
    (Polygons(3), 2),
    (Stripes(1), 2),
    (Stripes(2), 2),
    (Stripes(4), 2),
    (Polyhedra(1), 3),
    (Polyhedra(2), 3),
    (Polyhedra(3), 3),
    (Unions(Polygons(1), 3), 2),
    (Unions(Polygons(2), 2), 2),
    (Unions(Polygons(3), 2), 2),
]


def every_labelling(count):
    return (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(bool)


def index_of(labelling):
    return int(labelling @ 2 ** np.arange(len(labelling)))


@pytest.mark.parametrize(
    ("family", "dimension", "count", "cases", "fits"),
    [
        (Halfspaces(), 3, 6, 4, twin.halfspace_fits),
        (Balls(), 2, 5, 8, lambda p, inside: twin.halfspace_fits(p, inside, ball=True)),
        (Boxes(), 3, 6, 15, twin.box_fits),
        (Intervals(2), 1, 6, 15, lambda p, inside: twin.intervals_fit(p[:, 0], inside, 2)),
        (Stripes(1), 2, 6, 12, lambda p, inside: twin.stripes_fit(p, inside, 1)),
        (Stripes(2), 2, 7, 8, lambda p, inside: twin.stripes_fit(p, inside, 2)),
    ],
)
def test_labellings_equal_the_twin(family, dimension, count, cases, fits):
    for points, _ in grid_cases(cases, dimension, count):
        expected = [fits(points, inside) for inside in every_labelling(len(points))]
        assert labellings(family, points).tolist() == expected, points.tolist()


@pytest.mark.parametrize("sides", [1, 2, 3, None])
def test_labellings_of_polygons_and_unions_equal_the_twin(sides):
    for points, _ in grid_cases(25, 2, 8):
        subsets = halfplanes.intersections(halfplanes.halfplane_subsets(points), sides)
        assert set(np.flatnonzero(labellings(Polygons(sides), points))) == subsets
        if sides:
            unions = {a | b for a in subsets for b in subsets}
            assert set(np.flatnonzero(labellings(Unions(Polygons(sides), 2), points))) == unions


@pytest.mark.parametrize(("family", "dimension"), [*FAMILIES, (Polygons(None), 2)], ids=str)
def test_verdicts_and_failing_labellings_agree_with_the_list(family, dimension):
    verdicts = set()
    for count in range(1, 9):
        for points, _ in grid_cases(6, dimension, count, seed=count):
            for either_side in (False, True):
                possible = labellings(family, points, either_side=either_side)
                verdict = shatters(family, points, either_side=either_side)
                assert bool(verdict) == possible.all(), points.tolist()
                assert verdict or not possible[index_of(verdict.labelling)], points.tolist()
                verdicts.add(bool(verdict))
            assert labellings(family, points).sum() <= growth(family, len(points), dimension)
    assert verdicts == {False, True}


@pytest.mark.parametrize(("family", "dimension"), FAMILIES, ids=str)
def test_the_lower_end_of_each_vc_dimension_is_reached(family, dimension):
    vc = vc_dimension(family, dimension)
    points = example_points(family, dimension=dimension)
    assert len(points) == vc.lower
    assert labellings(family, points).all()
    assert shatters(family, points)
    if vc.exact:
        more = example_points(family, vc.upper + 1, dimension)
        assert not labellings(family, more)[index_of(shatters(family, more).labelling)]


@pytest.mark.parametrize("dimension", [1, 2, 3, 10, 30])
def test_halfspaces_shatter_one_more_point_than_their_dimension(dimension):
    points = np.random.default_rng(0).integers(-99, 99, (dimension + 2, dimension))
    assert shatters(Halfspaces(), points[:-1])
    assert not twin.halfspace_fits(points, shatters(Halfspaces(), points).labelling)


def test_rectangles_shatter_four_points_and_not_five():
    diamond = [(0, 1), (1, 0), (0, -1), (-1, 0)]
    assert shatters(Boxes(), diamond)
    assert shatters(Boxes(), [*diamond, (0, 0)]).labelling.tolist() == [1, 1, 1, 1, 0]


def test_balls_round_the_origin_shatter_one_point_or_two_with_either_side():
    family, points = Balls((0, 0)), [(1, 0), (0, 2), (3, 3)]
    assert shatters(family, points[:1])
    assert shatters(family, points[:2]).labelling.tolist() == [False, True]
    assert shatters(family, points[:2], either_side=True)
    assert not shatters(family, points, either_side=True)
    assert not shatters(family, [(0.3, 0.4), (0.5, 0)], either_side=True)


def test_triangles_shatter_seven_points_and_not_eight():
    assert shatters(Polygons(3), example_points(Polygons(3), 7))
    failing = shatters(Polygons(3), example_points(Polygons(3), 8)).labelling
    assert (failing != np.roll(failing, 1)).all()


def test_tetrahedra_shatter_the_fourteen_and_the_sixteen_points():
    twelve = [np.roll((0, a, b), shift) for a in (3, -3) for b in (5, -5) for shift in range(3)]
    assert shatters(Polyhedra(4), [*twelve, (6, 0, 0), (-6, 0, 0)])
    sixteen = example_points(Polyhedra(4))
    assert len(sixteen) == 16
    assert shatters(Polyhedra(4), sixteen)
    assert not shatters(Polyhedra(3), sixteen)


def test_decimals_are_taken_at_their_word():
    on_a_line = [(0.1, 0.7), (0.2, 0.8), (0.3, 0.9)]
    assert shatters(Halfspaces(), on_a_line).labelling is not None
    assert not shatters(Polygons(2), np.float32(on_a_line))
    assert theory.vc_dimension_on(Polygons(2), on_a_line) == 2


def test_many_points_are_decided_by_a_few_or_refused():
    points = np.random.default_rng(0).random((5000, 2))
    for family in (Polygons(None), Polygons(32), Stripes(2), Unions(Polygons(2), 2), Balls()):
        assert shatters(family, points).labelling.shape == (5000,)
    assert shatters(Polygons(None), example_points(Polygons(None), 500))
    assert shatters(Boxes(), np.empty((0, 2)))
    with pytest.raises(InputError, match="the first 20 points"):
        shatters(Unions(Polygons(8), 2), example_points(Polygons(3), 21))


def test_ranges_of_vc_dimensions():
    assert [vc_dimension(Stripes(k)).upper for k in range(1, 7)] == [5, 14, 21, 27, 33, 39]
    unions = [Unions(Polygons(k), m) for k, m in [(1, 3), (2, 2), (3, 2), (3, 3)]]
    assert [vc_dimension(family).upper for family in unions] == [7, 43, 74, 125]
    texts = [str(vc_dimension(Polyhedra(k))) for k in range(1, 6)]
    assert texts == ["4", "6 to 8", "9 to 12", "16", "16 to 20"]
    assert vc_dimension(Polygons(None)).lower == math.inf


@pytest.mark.parametrize("family", [Balls(), Balls((0, 0)), Intervals(2), Halfspaces()], ids=str)
def test_vc_dimension_with_either_side(family):
    dimension = family.dimension or 2
    vc = vc_dimension(family, dimension, either_side=True)
    points = np.random.default_rng(0).random((vc.upper + 1, dimension))
    assert vc.exact
    assert labellings(family, points[:-1], either_side=True).all()
    assert not labellings(family, points, either_side=True).all()


@pytest.mark.parametrize(
    ("family", "dimension"),
    [(Halfspaces(), 2), (Halfspaces(), 3), (Intervals(2), 1), (Balls(), 2), (Balls((0, 0)), 2)],
    ids=str,
)
def test_points_in_general_position_reach_the_growth_function(family, dimension):
    points = np.random.default_rng(0).random((10, dimension))
    assert labellings(family, points).sum() == growth(family, 10, dimension)


def test_growth_of_large_samples():
    assert growth(Polygons(3), 10**6) == (10**12 - 10**6 + 2) ** 3
    assert growth(Polygons(3), 8) == theory.sauer_bound(7, 8) == 255
    assert theory.log_growth(Polygons(None), 10**12) == 10**12 * math.log(2)


def test_largest_convex_subset_equals_the_twin(monkeypatch):
    monkeypatch.setattr(most_corners, "_BLOCK", 3)
    for points, _ in grid_cases(60, 2, 10):
        corners, most = theory.largest_convex_subset(points), twin.most_in_convex_position(points)
        assert len(corners) == most, points.tolist()
        assert shatters(Polygons(None), points[corners])
        x, y = points[corners].T
        assert x @ np.roll(y, -1) >= y @ np.roll(x, -1)
        assert theory.vc_dimension_on(Polygons(2), points) == min(most, 5)


def test_vc_dimension_on_large_sets():
    rng = np.random.default_rng(0)
    assert theory.vc_dimension_on(Polygons(4), rng.random((20_000, 2))) == 9
    rails = np.column_stack([np.arange(300), np.arange(300) % 2])
    assert theory.vc_dimension_on(Polygons(4), rails) == 4
    parabola = rng.permutation([(x, x * x) for x in range(300)])
    assert len(theory.largest_convex_subset(parabola)) == 300


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: shatters(Polygons(3), [[0, 0, 0]]), "takes 2 columns"),
        (lambda: shatters(Polygons(3), [[0, np.nan]]), "finite"),
        (lambda: shatters(Polygons(3), 5), "shape"),
        (lambda: shatters("triangle", [[0, 0]]), "must be a family"),
        (lambda: shatters(Halfspaces(), np.eye(60)), "up to 50 columns"),
        (lambda: labellings(Boxes(), np.ones((21, 2))), "at most 20 points"),
        (lambda: vc_dimension(Boxes()), "give `dimension`"),
        (lambda: vc_dimension(Polygons("auto")), "no size yet"),
        (lambda: growth(Polygons(None), 10**12), "log_growth"),
        (lambda: theory.vc_dimension_on(Boxes(), [[0, 0]]), "known for polygons"),
        (lambda: theory.largest_convex_subset(np.arange(12_000).reshape(-1, 2)), "at most 5,000"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
