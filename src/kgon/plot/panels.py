"""Gates as cytometrists draw them: pseudocolour density, on axes in the instrument's units."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import FuncFormatter, MaxNLocator
from scipy.ndimage import gaussian_filter

from kgon.arrays import Floats, Mask
from kgon.model.scales import Scale, scaled, unscaled
from kgon.model.scores import Scores
from kgon.model.transforms import Transforms
from kgon.plot.figures import INK, literal, name_axes, tidy
from kgon.plot.points import view_of
from kgon.plot.regions import draw_region
from kgon.regions import Region
from kgon.solvers.subsample import spaced

TARGET, DENSITY = "#E6007E", colormaps["turbo"]
_MOST_DOTS, _MOST_TARGETS, _CELLS = 20_000, 3_000, 96
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class PanelAxis(NamedTuple):
    """An axis: its title, its scale, and its two ends on that."""

    title: str
    scale: Scale | None
    ends: Floats

    @classmethod
    def of(cls, name: str, shown: Transforms, places: Floats, target: Mask | None) -> Self:
        """For a column that has the values `places` on its scale."""
        channel, known = shown.channels.get(name), np.isfinite(places)
        title = name
        if channel and channel.marker and channel.marker != channel.detector:
            title = f"{channel.marker} ({channel.detector})"
        marks = np.zeros_like(known) if target is None else target
        return cls(title, shown.scales.get(name), view_of(places[known, None], marks[known])[:, 0])


@dataclass
class Panel:
    """A few thousand events that stand for all those that reach some gates."""

    title: str
    axes: Sequence[PanelAxis]
    dots: Floats
    targets: Floats
    outlines: list[Region | Floats] = field(default_factory=list)
    labels: list[tuple[Floats, str]] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        title: str,
        axes: Sequence[PanelAxis],
        points: Floats,
        target: Mask,
        masses: Floats,
    ) -> Self:
        """Events beyond an axis pile up at its end."""
        rng, known = np.random.default_rng(0), np.isfinite(points).all(axis=1)
        drawn = []
        for rows, most in ((known, _MOST_DOTS), (known & target, _MOST_TARGETS)):
            chances = rows * masses * (most / ((rows * masses).sum() or 1))
            kept = rows if np.count_nonzero(rows) <= most else rng.random(len(points)) < chances
            drawn.append(np.clip(points[kept], *np.transpose([each.ends for each in axes])))
        return cls(title, axes, *drawn)

    def add(
        self, outline: Region | Floats, inside: Floats, name: str, count: float, among: float
    ) -> None:
        """A gate, as a region or as vertices, with a label above the events `inside` it."""
        self.outlines.append(outline)
        low, high = np.transpose([each.ends for each in self.axes])
        few = (np.clip(spaced(inside, 5000), low, high) - low) / (high - low)
        place = np.array([0.5, 0.9])
        if len(few):
            place[0] = np.median(few[:, 0])
            place[1] = np.quantile(few[:, 1], 0.98) + 0.08 if len(low) > 1 else 0.9
        share = f" ({100 * count / among:.3g}%)" if among else ""
        place = np.clip(place, [0.17, 0.07], [0.83, 0.93])
        while place[1] > 0.1 and any((abs(place - x) < [0.3, 0.1]).all() for x, _ in self.labels):
            place[1] -= 0.02  # clear of the other labels
        self.labels.append((place, f"{name}\n{count:,.0f}{share}".strip()))

    def draw(self, ax: Any) -> None:
        for axis, panel_axis in zip((ax.xaxis, ax.yaxis), self.axes, strict=False):
            _ticks(axis, panel_axis)
            ax.set(**{f"{axis.axis_name}lim": panel_axis.ends})
        (_pseudocolour if len(self.axes) == 2 else _histogram)(ax, self)
        for outline in self.outlines:
            if isinstance(outline, Region):
                draw_region(ax, outline, alpha=0.08 * (len(self.axes) == 1), linewidth=1.2)
            else:
                ax.fill(*outline.T, fill=False, edgecolor=INK, linewidth=1.2, zorder=3)
        box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1.2}
        for place, words in self.labels:
            text = ax.text(*place, "", transform=ax.transAxes, fontsize=7.5, bbox=box, zorder=4)
            text.set(ha="center", va="center", in_layout=False)
            literal(text, words, 24)
        name_axes(ax, [panel_axis.title for panel_axis in self.axes])
        literal(ax.set_title("", fontsize=9, loc="left"), self.title, 44)
        tidy(ax)


def caption(scores: Scores, beta: float) -> str:
    rates = f"yield {scores.recall:.1%}, purity {scores.precision:.1%}"
    return f"{rates}, F{beta:g} {scores.f_beta(beta):.3f}"


def _pseudocolour(ax: Any, panel: Panel) -> None:
    """A dot for each event, in the colour of the density around it; and the target on top."""
    low, high = np.transpose([panel_axis.ends for panel_axis in panel.axes])
    cells = tuple(((panel.dots - low) / (high - low) * (_CELLS - 1)).astype(np.intp).T)
    counts = np.zeros((_CELLS, _CELLS))
    np.add.at(counts, cells, 1)
    density = np.sqrt(gaussian_filter(counts, 1.5 if len(panel.dots) > 2000 else 3)[cells])
    order, shades = np.argsort(density), 0.06 + 0.84 * density / density.max(initial=1e-9)
    area = float(np.clip(200 / np.sqrt(len(order) + 1), 1.2, 14))
    style = {"linewidths": 0, "rasterized": True, "clip_on": False}
    ax.scatter(*panel.dots[order].T, s=area, c=DENSITY(shades[order]), **style)
    if len(panel.targets):
        area = max(area, float(np.clip(60 / np.sqrt(len(panel.targets)), 1.2, 10)))
        ax.scatter(*panel.targets.T, s=area, color=TARGET, **style)


def _histogram(ax: Any, panel: Panel) -> None:
    """Each to the height of its own mode, so that a rare target shows."""
    for points, color in ((panel.dots, DENSITY(0.15)), (panel.targets, TARGET)):
        counts, edges = np.histogram(points, _CELLS, tuple(panel.axes[0].ends))
        ax.stairs(100 * counts / max(counts.max(), 1), edges, fill=True, color=color, alpha=0.55)
    ax.set(ylabel="events, % of the mode", ylim=(0, 120))


def _ticks(axis: Any, panel_axis: PanelAxis) -> None:
    """Zero and the powers of ten, as far as they have room; or round numbers, if those are few."""
    low, high = panel_axis.ends
    powers = np.array([0, *(sign * 10.0**n for n in range(12, -1, -1) for sign in (1, -1))])
    marks: dict[float, str] = {}
    for value, place in zip(powers, scaled(panel_axis.scale, powers), strict=True):
        has_room = all(abs(place - other) > (high - low) / 11 for other in marks)
        if (
            panel_axis.scale
            and low <= place <= high
            and has_room
            and _is_on(panel_axis.scale, value)
        ):
            power = f"10{str(round(np.log10(abs(value) or 1))).translate(_SUPERSCRIPTS)}"
            marks[place] = "−" * bool(value < 0) + power if value else "0"
    if len(marks) > 1:
        axis.set_ticks(list(marks), list(marks.values()))
        minor = [x for x in np.outer(powers, range(1, 10)).ravel() if abs(x) > 0]
        places = scaled(panel_axis.scale, minor)
        first = min(abs(x) for x in unscaled(panel_axis.scale, list(marks)).round() if x) / 10
        kept = (low < places) & (places < high) & (np.abs(minor) >= first)
        axis.set_ticks(
            np.unique(places[kept & _is_on(panel_axis.scale, np.array(minor))]), minor=True
        )
    elif panel_axis.scale:
        values = np.asarray(
            MaxNLocator(4).tick_values(*unscaled(panel_axis.scale, panel_axis.ends))
        )
        axis.set_ticks(scaled(panel_axis.scale, values), list(map(_short, values)))
    else:
        axis.set_major_locator(MaxNLocator(5))
        axis.set_major_formatter(FuncFormatter(_short))


def _is_on(scale: Scale | None, values: Any) -> Any:
    """Whether values have places of their own, and do not pile up at an end of the scale."""
    return np.isclose(unscaled(scale, scaled(scale, np.atleast_1d(values))), values, 1e-3, 1e-3)


def _short(value: float, *_: object) -> str:
    text = f"{value / 1000:.10g}K" if 1e4 <= abs(value) < 1e7 else f"{value:.10g}"
    return text.replace("-", "−")
