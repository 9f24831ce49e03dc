"""The pictures of fits."""

from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from kgon import Ball, Box, GatingClassifier, InputError, Union
from kgon.plot import plot_fit, plot_gates, plot_sizes, save_figure
from tests.inputs import blobs


@pytest.mark.parametrize("dimension", [1, 2, 4])
@pytest.mark.filterwarnings("error")
def test_the_largest_numbers_give_a_picture_or_a_clear_error(dimension):
    points, weights = blobs(60, dimension)
    points[:20], points[20] = 1e308, -1.7e308
    region = Ball([0] * dimension, 2)
    assert plot_fit(region, points, weights > 0)._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="cannot be drawn"):
        plot_fit(region, points[:21], weights[:21] > 0)


def caption(figure):
    return figure.legends[0].get_title().get_text()


@pytest.mark.parametrize(("dimension", "panels"), [(1, 1), (2, 1), (3, 2), (5, 1)])
def test_any_number_of_columns_has_a_picture(dimension, panels, tmp_path):
    points, weights = blobs(60, dimension)
    for region in (Ball([0] * dimension, 2), Union([], dimension)):
        figure = plot_fit(region, points, weights > 0)
        assert len(figure.axes) == panels
        assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("count", [12, 300, 30_000])
def test_a_far_outlier_is_counted_and_does_not_squash_the_rest(count):
    points, weights = blobs(count)
    points[-1] = 1e9, 0
    figure = plot_fit(Ball([0, 0], 1), points, weights > 0)
    assert np.abs(figure.axes[0].axis()).max() < 15
    assert "1 far point beyond" in caption(figure)


def test_a_rare_class_far_from_the_other_stays_in_view():
    points, _ = blobs(3000)
    points[:5] += 100
    figure = plot_fit(Box([50, 50], [200, 200]), points, np.arange(3000) < 5)
    assert figure.axes[0].get_xlim()[1] > points[:, 0].max()


def test_ties_show_both_classes_and_their_counts():
    points, positive = np.zeros((40, 2)), np.arange(40) < 4
    figure = plot_fit(Box([-1, -1], [1, 1]), points, positive)
    below, above = figure.axes[0].collections[0].get_sizes()
    assert below > above
    assert "repeated points" in caption(figure)


def test_a_grid_of_values_gets_no_empty_stripes():
    points = np.random.default_rng(0).integers(0, 300, (400_000, 2))
    figure = plot_fit(Ball([0, 0], 1), points, points[:, 0] < 100)
    filled = (figure.axes[0].collections[0].get_array() < 1).any(axis=2).any(axis=0)
    assert (np.diff(np.flatnonzero(filled)) == 1).all()


def test_names_stay_text(tmp_path):
    points, weights = blobs(20)
    names, labels = [r"$\broken{$", "a<b & $c$"], ["_first", "$2 to $3\x00"]
    figure = plot_fit(Ball([0, 0], 1), points, weights > 0, names=names, labels=labels, title="$^$")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        save_figure(figure, tmp_path / "fit.SVG")
    texts = set(ElementTree.parse(tmp_path / "fit.SVG").getroot().itertext())
    assert {*names, "_first (10)", "$2 to $3  (10)", "$^$"} <= texts


def test_a_long_subtitle_keeps_every_word():
    points, weights = blobs(20)
    claim = (
        "1,234,567 training errors in 100,000,000 rows, precision 0.876, recall 0.737, not proven"
    )
    figure = plot_fit(Ball([0, 0], 1), points, weights > 0, subtitle=claim)
    assert figure.axes[0].get_title().split() == claim.split()


def test_an_unknown_format_writes_nothing(tmp_path):
    figure = plot_sizes([1, 2, 3], [0.3, 0.2, 0.1], [0.3, 0.2, 0.25], 2)
    with pytest.raises(InputError, match=r"must end in one of \.png"):
        save_figure(figure, tmp_path / "sizes.docx")
    assert not list(tmp_path.iterdir())


def test_gates_are_drawn_and_scored_without_the_rows_that_get_no_label():
    points = np.array([[0, 0], [1, 1], [2, 1], [5, 5], [6, 5], [7, 7]] * 5, dtype=float)
    labels = np.where(points[:, 0] < 3, "near", "far")
    fitted = GatingClassifier(1, pos_label="near", time_limit=None).fit(points, labels)
    points[0] = np.nan
    figure = plot_gates(fitted.chains_, points, labels)
    assert "yield 100.0%, purity 100.0%" in figure.axes[0].get_title("left")


def test_faces_are_named_after_their_columns_and_levels_are_not_paired():
    rng = np.random.default_rng(0)
    points = np.c_[rng.normal(size=(200, 2)), rng.integers(2, size=(200, 2))]
    box = Box([-1, -1, 0.5, 0.5], [np.inf] * 4)
    figure = plot_fit(box, points, box.contains(points), names=["age", "bmi", "a", "b"])
    pairs = [(ax.get_xlabel(), ax.get_ylabel()) for ax in figure.axes if ax.get_ylabel() != "rows"]
    assert pairs == [("age, inside face 1", "bmi, inside face 2")]
    one_face = Box([0, *[-np.inf] * 3], [np.inf] * 4)
    assert len(plot_fit(one_face, points, points[:, 0] > 0).axes) == 1
