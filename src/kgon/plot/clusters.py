"""A map of cases, with the clusters that a scan found."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, TwoSlopeNorm
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from kgon.arrays import Floats
from kgon.plot.figures import INK, NEGATIVE, POSITIVE, Picture, literal, name_axes, tidy
from kgon.plot.regions import draw_region
from kgon.regions import Region
from kgon.regions.cap import Cap

_COLOURS = (INK, "#009E73", "#7B3294", "#0072B2", "#CC79A7", "#8C6D31")
_MOST_DRAWN = 20_000  # more markers than this are stored as pixels


def plot_clusters(
    regions: Mapping[str, Region],
    points: ArrayLike,
    cases: ArrayLike,
    population: ArrayLike,
    *,
    names: Sequence[str] = ("x", "y"),
    degrees: bool = False,
    title: str = "",
) -> Picture:
    """Each region under its caption, among points sized by `population` and coloured by rate."""
    points, cases, population = (np.asarray(x, np.float64) for x in (points, cases, population))
    figure = Picture(figsize=(6.4, 6.0), layout="constrained")
    ax = figure.add_subplot()
    lived_in = population > 0
    _draw_rates(ax, points[lived_in], cases[lived_in], population[lived_in])
    ax.autoscale_view()
    ax.set_autoscale_on(False)
    keys = []
    for (caption, region), colour in zip(regions.items(), _COLOURS * len(regions), strict=False):
        if isinstance(region, Cap):
            east, north = region.ring(256).T
            for turn in (-360, 0, 360):  # what leaves the map on one side comes back on the other
                ax.plot(east + turn, north, color=colour, linewidth=1.4)
        else:
            draw_region(ax, region, color=colour, alpha=0.05)
        keys.append(Patch(fill=False, edgecolor=colour, linewidth=1.4, label=caption))
    stretch = 1 / max(math.cos(math.radians(points[:, 1].mean())), 0.2) if degrees else 1
    if 1 / 4 < ax.get_data_ratio() * stretch < 4:
        ax.set_aspect(stretch)
    if keys:
        shown = keys[: len(_COLOURS)]
        figure.legend(handles=shown, loc="outside lower center", frameon=False, fontsize=9)
    literal(figure.suptitle("", fontsize=12, fontweight="bold"), title)
    name_axes(ax, names)
    tidy(ax)
    return figure


def _draw_rates(ax: Any, points: Floats, cases: Floats, population: Floats) -> None:
    size, pixels = np.clip(12_000 / len(points), 1, 60), len(points) > _MOST_DRAWN
    style = {"linewidths": 0, "rasterized": pixels}
    if (population == 1).all():
        for kept, colour, label in (
            (cases == 0, NEGATIVE, "controls"),
            (cases > 0, POSITIVE, "cases"),
        ):
            ax.scatter(*points[kept].T, size, colour, label=label, **style)
        ax.legend(frameon=False, fontsize=9, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
        return
    ratios = cases / population * population.sum() / cases.sum()
    order = np.argsort(ratios)
    colours = LinearSegmentedColormap.from_list("rates", [NEGATIVE, "#DDDDDD", POSITIVE])
    norm = TwoSlopeNorm(1, 0, max(np.quantile(ratios, 0.98), 2))
    areas = size * np.clip(population / population.mean(), 0.15, 8)
    dots = ax.scatter(
        *points[order].T, areas[order], ratios[order], cmap=colours, norm=norm, **style
    )
    bar = ax.figure.colorbar(dots, shrink=0.6, extend="max", label="observed / expected")
    bar.ax.tick_params(labelsize=8.5)
