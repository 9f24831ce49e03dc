"""Pictures of the theory: every labelling of a few points, the rectangle game, and the bounds."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import ArrayLike

from kgon import theory
from kgon.arrays import Floats
from kgon.errors import InputError
from kgon.families import Family, Progress
from kgon.inputs import checked_points
from kgon.plot.figures import GREY, INK, NEGATIVE, POSITIVE, Picture, add_legend, name_axes, tidy
from kgon.plot.points import view_of
from kgon.plot.regions import draw_region
from kgon.regions import Box
from kgon.solvers.subsample import spaced
from kgon.theory.game import Game
from kgon.theory.shattering import fitting_shape
from kgon.theory.summary import MEANINGS, Setting

_MOST_DRAWN = {1: 9, 2: 9, 3: 6}  # points, by columns
_MOST_EXAMPLES_DRAWN = 3000
_IMPOSSIBLE = "#B2182B"
_COLORS = (POSITIVE, "#0072B2", "#009E73", "#CC79A7", "#E69F00", NEGATIVE, GREY, INK)
_PERCENT = FuncFormatter(lambda share, _: f"{100 * share:g}%")


def plot_shattering(
    family: Family,
    points: ArrayLike,
    *,
    either_side: bool = False,
    progress: Callable[[Progress], None] | None = None,
) -> Picture:
    """A panel for each labelling, with a shape that fits it or else a cross."""
    table, _ = checked_points(points)
    count, dimension = table.shape
    if not 1 <= count <= _MOST_DRAWN.get(dimension, 0):
        raise InputError(
            f"Every labelling can be drawn for 1 to {_MOST_DRAWN[2]} points in one or two columns "
            f"and up to {_MOST_DRAWN[3]} in three, not for {count} in {dimension}."
        )
    inside = theory.labellings(family, points)
    possible = theory.labellings(family, points, either_side=either_side)
    across = 2 ** ((count + 1) // 2) if count > 3 else 2**count
    down = 2**count // across
    inches = min(9 / across, 1.6) * (1.4 if count > 8 else 1)
    width, height = max(across * inches, 5.5), down * inches + 0.9
    figure = Picture(figsize=(width, height))
    margin = (1 - across * inches / width) / 2 + 0.01
    frame = {"left": margin, "right": 1 - margin, "bottom": 0.42 / height, "top": 1 - 0.45 / height}
    grid = figure.add_gridspec(down, across, wspace=0.07, hspace=0.07, **frame)
    for place, subset in enumerate(sorted(range(2**count), key=int.bit_count)):
        ax = figure.add_subplot(grid[place], projection="3d" if dimension == 3 else None)
        labelling = (subset >> np.arange(count) & 1).astype(np.bool_)
        _draw_panel(ax, table, np.where(labelling, POSITIVE, NEGATIVE), 22 * inches)
        if not possible[subset]:
            _cross_out(ax)
            continue
        flipped = not inside[subset]
        shape = fitting_shape(family, points, labelling ^ flipped, progress)
        if shape is not None:
            draw_region(ax, shape, color=NEGATIVE if flipped else GREY, alpha=0.16, linewidth=0.7)
    verdict = "shattered" if possible.all() else "not shattered; the others are crossed out"
    title = f"{possible.sum()} of {len(possible)} labellings fit: {verdict}"
    figure.suptitle(title, y=1 - 0.12 / height, fontsize=11)
    figure.legend(
        [figure.axes[0].scatter([], [], s=30, c=color) for color in (POSITIVE, NEGATIVE)],
        ["positive", "negative"],
        loc="lower center",
        ncols=2,
        frameon=False,
    )
    return figure


def _draw_panel(ax: Any, points: Floats, colors: Any, area: float) -> None:
    if points.shape[1] == 1:
        points = np.pad(points, ((0, 0), (0, 1)))
    low, high = points.min(axis=0), points.max(axis=0)
    spans = high - low
    if spans.max() < 5 * spans.min() or not spans.all():  # one scale keeps balls round
        spans = np.full_like(spans, spans.max() or 1)
    for letter, middle, span in zip("xyz", low / 2 + high / 2, spans, strict=False):
        ax.set(**{f"{letter}lim": (middle - 0.8 * span, middle + 0.8 * span), f"{letter}ticks": []})
    flat = {"depthshade": False} if points.shape[1] == 3 else {}
    ax.scatter(*points.T, c=colors, s=area, linewidths=0, zorder=4, **flat)
    ax.spines[:].set(color="#CCCCCC", linewidth=0.5)


def _cross_out(ax: Any) -> None:
    ax.set_facecolor("#FBE3E3")
    for heights in ([0, 1], [1, 0]):
        ax.add_artist(Line2D([0, 1], heights, transform=ax.transAxes, color=_IMPOSSIBLE, lw=1))


def plot_game(game: Game, names: list[str] | None = None) -> Picture:
    """The first round in its first two columns, and the observed failure rate beside its bounds."""
    figure = Picture(figsize=(9.6, 4.3), layout="constrained")
    left, right = figure.subplots(1, 2)
    _draw_round(left, game)
    name_axes(left, (names or ["x", "y"])[: min(game.target.dimension, 2)])
    rounds, seen = game.errors.shape[1], game.failure_rates > 0
    floor = min(0.5 / rounds, game.delta / 2)
    right.plot(game.sizes, game.failure_bounds(), color=GREY, label="classic bound")
    right.plot(game.sizes, game.failure_bounds(sharp=True), color=INK, ls="--", label="sharp bound")
    right.plot(game.sizes[seen], game.failure_rates[seen], "o", color=POSITIVE, label="observed")
    if not seen.all():
        never = game.sizes[~seen]
        style = {"color": POSITIVE, "mfc": "white", "clip_on": False, "zorder": 3}
        right.plot(never, np.full(len(never), floor), "v", label="never observed", **style)
    right.axhline(game.delta, color=GREY, ls=":", lw=1, label=f"delta = {game.delta:g}")
    right.set(yscale="log", ylim=(floor, 1.4), xlabel="examples")
    right.set_ylabel(f"rounds with an error above {game.epsilon:g}")
    right.set_title(f"Failures in {rounds:,} rounds", loc="left", fontsize=10)
    right.yaxis.set_major_formatter(_PERCENT)
    right.legend(frameon=False, fontsize=9, loc="lower left")
    tidy(left)
    tidy(right)
    notes = ["dashed: the target", "solid: the tightest box", "grey: the distribution"]
    add_legend(figure, ["positive", "negative"], notes[: 1 + game.target.dimension])
    return figure


def _draw_round(ax: Any, game: Game) -> None:
    """The first round at an early stage, while the gap between the boxes can still be seen."""
    stage = len(game.sizes) // 10
    examples = game.examples[: game.sizes[stage]]
    positive, shown = game.target.contains(examples), examples[:, :2]
    flat = shown[:_MOST_EXAMPLES_DRAWN]
    if shown.shape[1] == 1:  # spread out upwards, in the order drawn
        flat = np.column_stack([flat, np.linspace(0, 1, len(flat))])
        ax.set_yticks([])
    else:
        backdrop = spaced(game.population, _MOST_EXAMPLES_DRAWN)[:, :2]
        ax.scatter(*backdrop.T, color="#D0D0D0", s=3, linewidths=0)
    colors = np.where(positive[: len(flat)], POSITIVE, NEGATIVE)
    ax.scatter(*flat.T, c=colors, s=np.clip(3000 / len(flat), 3, 22), linewidths=0)
    view = view_of(game.population[:, :2], game.target.contains(game.population))
    for limit, ends in zip((ax.set_xlim, ax.set_ylim), view.T, strict=False):
        limit(ends)
    draw_region(ax, Box(game.target.low[:2], game.target.high[:2]), color=GREY, linestyle="--")
    draw_region(ax, theory.tightest_box(shown[positive]), alpha=0)
    title = f"One round, after {len(shown):,} examples: error {game.errors[stage, 0]:.2%}"
    ax.set_title(title, loc="left", fontsize=10)


def plot_bounds(setting: Setting, error_rate: float = 0.0) -> Picture:
    """The growth function, and each error bound against the number of examples."""
    family, dimension = setting.family, setting.dimension
    figure = Picture(figsize=(9.6, 4), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[2, 3])
    vc = theory.vc_dimension(family, dimension)
    finite = vc.upper < math.inf
    few = np.unique(np.linspace(0, 4 * vc.upper + 4 if finite else 30, 100).astype(int))
    bits = [theory.log_growth(family, n, dimension) / math.log(2) for n in few]
    left.plot(few, bits, color=POSITIVE, label="at most, by this family")
    left.plot(few, few, color=GREY, ls=":", label="all labellings")
    left.set(xlabel="points", ylabel="log₂ of the labellings fitted")
    left.set_title(f"VC dimension: {vc}", loc="left", fontsize=10)
    left.xaxis.set_major_locator(MaxNLocator(integer=True))

    many = np.geomspace(10, 10**7, 49).round().astype(int).tolist()
    rows = [setting.error_bounds(math.ceil(error_rate * n), n) for n in many]
    for name, color in zip(MEANINGS, _COLORS, strict=True):
        if name in rows[0]:
            right.loglog(many, [row[name] for row in rows], color=color, label=MEANINGS[name][0])
    right.set(xlabel="examples", ylabel="bound on the error")
    right.set_ylim(max(right.get_ylim()[0], 1e-4), 1.3)
    right.yaxis.set_major_formatter(_PERCENT)
    title = f"With {100 * error_rate:.3g}% errors on the examples, and delta = {setting.delta:g}"
    right.set_title(title, loc="left", fontsize=10)
    left.legend(frameon=False, fontsize=9)
    right.legend(frameon=False, fontsize=9, loc="center left", bbox_to_anchor=(1, 0.5))
    tidy(left)
    tidy(right)
    return figure
