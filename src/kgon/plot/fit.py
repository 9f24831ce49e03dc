"""The picture of one fitted shape among its points, and of its errors against its size."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from kgon.arrays import Floats, Mask
from kgon.errors import InputError
from kgon.plot.faces import face_views
from kgon.plot.figures import (
    GREY,
    NEGATIVE,
    POSITIVE,
    Picture,
    add_legend,
    literal,
    name_axes,
    tidy,
)
from kgon.plot.points import draw_points, view_of
from kgon.plot.regions import draw_region
from kgon.regions import Ball, Box, Region

_LINE = 72  # characters
_ACROSS = 4  # panels


def plot_fit(
    region: Region,
    points: ArrayLike,
    positive: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    labels: Sequence[str] = ("positive", "negative"),
    title: str = "",
    subtitle: str = "",
) -> Picture:
    """A figure of `region` among `points`, which have the region's columns and no others.

    One column gives histograms and two give a scatter or density plot. From three columns on, the
    figure shows how deep each row lies in the region; for three, beside a view in perspective.
    From four on, it adds the best views of two faces, and each face's distance.

    Args:
        positive: For each row, whether it is of the positive class.
        names: The names of the columns.
        labels: The names of the positive and of the negative class.
    """
    table, marks = region.as_table(points), np.asarray(positive, dtype=np.bool_)
    if marks.shape != table.shape[:1]:
        raise InputError(f"`positive` must have shape ({len(table)},), not {marks.shape}.")
    dimension = region.dimension
    scale = _scale(table, marks) if dimension >= 3 else np.ones(dimension)
    views = []
    if dimension > 3 and not isinstance(region, Ball):
        views = face_views(region, table, scale, region.column_names(names))
    grid = len(views) // _ACROSS + 1, min(len(views) + 1, _ACROSS)
    size = {2: (5.8, 5.4), 3: (9.6, 5.0)}.get(dimension, (5.8, 4.0))
    size = (max(3.3 * grid[1], 5.8), 2.7 * grid[0] + 1.2) if views else size
    figure = Picture(figsize=size, layout="constrained")
    notes = []
    if dimension <= 3:
        place = (1, 2, 1) if dimension == 3 else (1, 1, 1)
        ax = figure.add_subplot(*place, projection="3d" if dimension == 3 else None)
        notes += draw_fit(ax, region, table, marks, region.column_names(names))
    if dimension >= 3:
        ax = figure.add_subplot(*((1, 2, 2) if dimension == 3 else (*grid, 1)))
        notes += _draw_depths(ax, region, table, marks, scale)[: dimension > 3]
    for number, view in enumerate(views, start=2):
        panel = figure.add_subplot(*grid, number)
        draw_fit(panel, view.region, view.points, marks[view.rows], view.names)
        literal(panel.set_title("", fontsize=7.5, color=GREY), _shortened(view.title), _LINE)
        notes.append("a view of faces shows the rows that they decide, in standard deviations")
    if views and subtitle:
        notes, subtitle = [subtitle, *notes], ""
    if title:
        width = int(9 * size[0])
        title = "\n".join(textwrap.fill(line, width, max_lines=3) for line in title.splitlines())
        literal(figure.suptitle("", fontsize=12, fontweight="bold"), title, width)
    if subtitle:
        literal(ax.set_title("", fontsize=9, color=GREY), _wrapped(subtitle), _LINE)
    counts = int(marks.sum()), int((~marks).sum())
    add_legend(figure, [f"{a} ({b:,})" for a, b in zip(labels, counts, strict=True)], notes)
    return figure


def plot_depths(shapes: Mapping[str, tuple[Region, Floats, Mask]]) -> Picture:
    """For each named class: how deep the points lie in its region, and which are its own."""
    grid = -(-len(shapes) // _ACROSS), min(len(shapes), _ACROSS)
    figure = Picture(figsize=(max(3.6 * grid[1], 5.8), 2.7 * grid[0] + 0.6), layout="constrained")
    notes = []
    for place, (name, (region, points, own)) in enumerate(shapes.items(), start=1):
        ax = figure.add_subplot(*grid, place)
        notes += _draw_depths(ax, region, points, own, _scale(points, own))
        literal(ax.set_title("", fontsize=10), name, 36)
    add_legend(figure, ["the class in the title", "all others"], notes)
    return figure


def draw_fit(
    ax: Any, region: Region, points: Floats, positive: Mask, names: Sequence[str]
) -> list[str]:
    """Draw a region of up to three columns among its points; return notes for a caption."""
    notes = draw_points(ax, points, positive)
    draw_region(ax, region, alpha=0.06)
    name_axes(ax, names)
    tidy(ax)
    if region.dimension == 3:
        ax.computed_zorder = False  # the faces are sheer, so they go over the points
        ax.set_box_aspect(None, zoom=0.88)
        ax.locator_params(nbins=5)
    elif region.dimension == 2 and isinstance(region, Ball) and 1 / 3 < ax.get_data_ratio() < 3:
        ax.set_aspect("equal")
    return notes


def _wrapped(text: str) -> str:
    """In lines of about equal length, so that no word of a claim is cut off."""
    lines = -(-len(text) // _LINE)
    return textwrap.fill(text, min(len(text) // lines + 12, _LINE))


def _shortened(text: str) -> str:
    return textwrap.fill(text, 52, max_lines=3, placeholder=" …")


def _scale(points: Floats, positive: Mask) -> Floats:
    scale = np.clip(points, *view_of(points, positive)).std(axis=0)
    return np.where(scale > 0, scale, 1)


def _draw_depths(
    ax: Any, region: Region, points: Floats, positive: Mask, scale: Floats
) -> list[str]:
    """Histograms of the distance to the boundary, which any number of columns has."""
    with np.errstate(over="ignore", invalid="ignore"):
        depths = region.depth(points, scale)
        sides = np.where(region.contains(points), 1, -1)
    depths = np.where(np.isfinite(depths), depths, sides)  # as for a shape with no edge
    name = "depth inside (standard deviations)"
    return draw_fit(ax, Box([0], [np.inf]), depths[:, None], positive, [name])


def plot_sizes(
    sizes: Sequence[int],
    training: ArrayLike,
    validation: ArrayLike,
    chosen: int,
    *,
    spread: ArrayLike | None = None,
    size_name: str = "sides",
    loss_name: str = "error",
    figure: Picture | None = None,
) -> Picture:
    """Training and validation loss, as shares from 0 to 1, against size.

    `spread` is the standard error of each validation loss. Given the `figure` of a fit, the curves
    are added to its right.
    """
    if figure is None:
        figure = Picture(figsize=(5.2, 3.8), layout="constrained")
        ax = figure.add_subplot()
    else:
        panels = figure.axes[:]
        before = panels[0].get_gridspec()
        rows, across = before.get_geometry() if before else (1, len(panels))
        grid = figure.add_gridspec(rows, across + 1)
        for place, panel in enumerate(panels):
            panel.set_subplotspec(grid[divmod(place, across)])
        figure.set_figwidth(figure.get_figwidth() + 4.8)
        ax = figure.add_subplot(grid[0, -1])
    ax.axvline(chosen, color=GREY, linestyle=":", linewidth=1, label=f"chosen: {chosen}")
    ax.plot(sizes, np.asarray(training), "s--", color=NEGATIVE, markersize=5, label="training")
    ax.errorbar(sizes, validation, spread, fmt="o-", color=POSITIVE, capsize=2, label="validation")
    ax.set_xticks(sizes)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False, fontsize=9, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    name_axes(ax, [size_name, loss_name])
    tidy(ax)
    return figure
