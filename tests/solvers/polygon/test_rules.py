"""Single rules of the proof, against exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest

from kgon.solvers import polygon
from kgon.solvers.polygon import anchors
from kgon.solvers.polygon.candidates import cell_width
from kgon.solvers.polygon.hull_dp import Hulls
from kgon.solvers.polygon.nodes import Task, first_node
from kgon.solvers.polygon.polar import SLOP
from kgon.solvers.search import Search
from tests.inputs import blobs
from tests.solvers.polygon.inputs import KINDS, near_one_line
from tests.support import merge


def task_of(points, weights):
    problem = merge(points * 1.0, weights * 1.0)
    points, weights = (a[problem.weights != 0] for a in (problem.points, problem.weights))
    return Task(points, weights, 4, Search(weights))


@pytest.mark.parametrize("kind", KINDS)
def test_no_line_of_a_first_cell_keeps_more_than_its_bound(kind):
    task = task_of(*kind(np.random.default_rng(0), 200))
    gains = task.weights.clip(0)
    node = first_node(task, task.polar_around(np.flatnonzero(gains)))
    cells, (x, y, _) = node.candidates, node.polar.places
    for turn in np.linspace(-0.5, 0.5, 7):
        theta = cells["theta"][:, None] + turn * cell_width(node.level)
        kept = x * np.cos(theta) + y * np.sin(theta) <= cells["rho_high"][:, None]
        assert (kept @ gains <= cells["bound"]).all()
    assert cells["bound"].min() < 0.8 * gains.sum()


@pytest.mark.parametrize("seed", range(8))
def test_sheared_places_are_well_within_the_slop(seed):
    task = task_of(*near_one_line(np.random.default_rng(seed), 60))
    polar = task.polar_around(np.flatnonzero(task.weights > 0))
    assert task.shear == pytest.approx(-1.7)
    exact = np.vectorize(Fraction, otypes=[object])
    dx, dy = (exact(task.points) - exact(polar.origin)).T
    places = exact(polar.matrix) @ np.array([dx, dy - Fraction(task.shear) * dx])
    errors = np.abs(places - exact(polar.places[:2])).astype(float)
    assert (errors <= SLOP / 100 * polar.places[2]).all()


@pytest.mark.parametrize("seed", range(8))
def test_sheared_hulls_and_histograms_agree_with_plain_ones(seed):
    task = task_of(*near_one_line(np.random.default_rng(seed), 300))
    plain, sheared = (
        Hulls.of(task.points, task.weights, shear, 0, task.search) for shear in (0.0, task.shear)
    )
    for one, other in zip(plain.chains, sheared.chains, strict=True):
        np.testing.assert_array_equal(one, other)
    assert plain.scores.max() <= task.histogram_bound(task.weights, 32) < task.search.bound


def test_local_search_alone_comes_close_and_proves_nothing():
    task = task_of(*blobs(1000))
    polygon.search_locally(task.points, task.weights, 4, task.search)
    value, (cuts,) = task.search.best
    assert 300 <= value == task.weights[cuts.all(axis=0)].sum() <= 306
    assert len(cuts) <= 4
    assert task.search.bound == 500


@pytest.mark.parametrize("kind", KINDS)
def test_each_side_of_a_line_through_the_anchor_lies_in_one_wedge(kind):
    task = task_of(*kind(np.random.default_rng(0), 200))
    gains = task.weights.clip(0)
    polar = task.polar_around(np.flatnonzero(gains))
    missing = anchors._Missing(np.zeros(len(gains), dtype=bool), polar, 0)
    wedges = anchors._into_wedges(task, missing, int(gains.sum())).children
    for start in np.linspace(0, 2 * np.pi, 97):
        side = (polar.angles - start) % (2 * np.pi) <= np.pi
        side[polar.anchor] = False
        assert any(bound >= gains @ side and not x.barred[side].any() for bound, x in wedges)
