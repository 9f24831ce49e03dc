"""Two classes of points, kept readable when they are millions, tied, or have a far outlier."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgb

from kgon.arrays import Floats, Mask
from kgon.errors import InputError
from kgon.geometry.distinct import DistinctRows
from kgon.plot.figures import NEGATIVE, POSITIVE
from kgon.solvers.subsample import spaced

_MOST_MARKERS = 20_000
_MOST_SOLID_MARKERS = 5_000
_CELLS = 240
_FARTHEST = 1e150  # whose square is still a number


def view_of(points: Floats, positive: Mask) -> Floats:
    """The low and the high corner of a view that holds both classes, but for far outliers."""
    if not (drawable := (np.abs(points) <= _FARTHEST).all(axis=1)).all():
        if not drawable.any():
            raise InputError(f"Values beyond {_FARTHEST:g} cannot be drawn, and every row has one.")
        points, positive = points[drawable], positive[drawable]
    classes = [part for part in (points[positive], points[~positive]) if len(part)]
    if not classes:
        return np.outer([0.0, 1.0], np.ones(points.shape[1]))
    bulk = np.vstack([_bulk(part) for part in classes])
    span = np.ptp(bulk, axis=0)
    reach = np.where(span > 0, span * (1 if len(points) > 500 else 4), np.inf)
    near = (points >= bulk.min(axis=0) - reach) & (points <= bulk.max(axis=0) + reach)
    low = points.min(axis=0, where=near, initial=np.inf)
    high = points.max(axis=0, where=near, initial=-np.inf)
    low, high = np.minimum(low, bulk.min(axis=0)), np.maximum(high, bulk.max(axis=0))
    room = np.where(high > low, (high - low) * 0.04, np.where(low != 0, np.abs(low) / 2, 1))
    return np.array([low - room, high + room])


def _bulk(points: Floats) -> Floats:
    """Each column's range without its outer 2%, or in a small class without its outermost value."""
    ordered = np.sort(spaced(points, 50_000), axis=0)
    tail = min(len(ordered) // 50 + 1, (len(ordered) - 1) // 2)
    return ordered[[tail, -1 - tail]]


def draw_points(ax: Any, points: Floats, positive: Mask) -> list[str]:
    """Draw points of one, two or three columns and set the view; return notes for a caption."""
    view = view_of(points, positive)
    for letter, limits in zip("xyz", view.T, strict=False):
        getattr(ax, f"set_{letter}lim")(limits)
    beyond = ((points < view[0]) | (points > view[1])).any(axis=1)
    notes = []
    if beyond.any():
        count = int(beyond.sum())
        notes.append(f"{count:,} far {'point' if count == 1 else 'points'} beyond the view")
        if points.shape[1] == 2:
            _pin(ax, np.clip(points[beyond], *view), positive[beyond], view)
        points, positive = points[~beyond], positive[~beyond]
    if points.shape[1] == 1:
        return notes + _histograms(ax, points[:, 0], positive, view[:, 0])
    if points.shape[1] == 3 and len(points) > _MOST_SOLID_MARKERS:
        rows = _sample(positive, _MOST_SOLID_MARKERS)
        notes.append(f"{len(rows):,} of {len(points):,} points drawn")
        points, positive = points[rows], positive[rows]
    if len(points) > _MOST_MARKERS:
        return notes + _density(ax, points, positive, view)
    return notes + _markers(ax, points, positive)


def _sample(positive: Mask, count: int) -> Any:
    """Random rows, of which a rare class gets up to a fifth."""
    rng = np.random.default_rng(0)
    classes = np.flatnonzero(positive), np.flatnonzero(~positive)
    sizes = [max(count * len(rows) // len(positive), count // 5) for rows in classes]
    return np.concatenate([rng.permutation(r)[:s] for r, s in zip(classes, sizes, strict=True)])


def _markers(ax: Any, points: Floats, positive: Mask) -> list[str]:
    """One marker for each distinct point of a class. Small ones go on top, so none is hidden."""
    distinct = DistinctRows(np.column_stack([points, positive]))
    rows, counts = distinct.points, distinct.add(np.ones(len(points), np.int64))
    order = np.lexsort([np.random.default_rng(0).random(len(rows)), -counts])
    rows, counts = rows[order], counts[order]
    area = float(np.clip(500 / np.sqrt(len(rows) + 1), 3, 30))
    most = int(counts.max(initial=1))
    growth = min(1, np.log(10) / np.log(most + 1))  # the largest marker has ten times the area
    kinds = rows[:, -1].astype(np.intp)
    flat = {"depthshade": False} if points.shape[1] == 3 else {}
    ax.scatter(
        *rows[:, :-1].T,
        s=area * counts**growth,
        c=np.array([to_rgb(NEGATIVE), to_rgb(POSITIVE)])[kinds],
        alpha=0.85 if len(rows) < 2000 else 0.65,
        linewidths=0.3 if len(rows) < 2000 else 0,
        edgecolors="white",
        rasterized=len(rows) > 5000,
        **flat,
    )
    return ["larger dots are repeated points"] if most > 1 else []


def _edges(values: Floats, limits: Floats, most: int) -> Floats:
    """Even bins across the view. On a grid of values, each bin holds equally many of its steps."""
    distinct = np.unique(spaced(values, 50_000))
    width = (limits[1] - limits[0]) / most
    step = np.median(np.diff(distinct)) if len(distinct) > 1 else 0.0
    if step < width / 20:
        return np.linspace(limits[0], limits[1], most + 1)
    width = step * np.ceil(width / step) if step < 8 * width else step / (step // (4 * width))
    start = distinct[0] - min(step, width) / 2
    first, last = np.floor((limits - start) / width)
    return start + width * np.arange(first, last + 2)


def _bins(values: Floats, edges: Floats) -> Any:
    found = ((values - edges[0]) / (edges[-1] - edges[0]) * (len(edges) - 1)).astype(np.intp)
    return np.clip(found, 0, len(edges) - 2)


def _density(ax: Any, points: Floats, positive: Mask, view: Floats) -> list[str]:
    """Cells whose hue is their mix of classes, and whose strength is the log of their count."""
    across, up = (_edges(points[:, axis], view[:, axis], _CELLS) for axis in (0, 1))
    shape = len(up) - 1, len(across) - 1
    cells = _bins(points[:, 1], up) * shape[1] + _bins(points[:, 0], across)
    counts = np.bincount(cells, minlength=shape[0] * shape[1])
    share = np.bincount(cells[positive], minlength=len(counts)) / np.maximum(counts, 1)
    # A rare class would vanish in a true mix, so any cell that holds both shows some of each.
    share = (np.sqrt(share) / (np.sqrt(share) + np.sqrt(1 - share)))[:, None]
    hue = share * to_rgb(POSITIVE) + (1 - share) * to_rgb(NEGATIVE)
    crowding = (np.log(np.maximum(counts, 1)) / np.log(counts.max() + 1))[:, None]
    strength = (counts > 0)[:, None] * np.minimum(0.45 + crowding, 1)
    colors = 1 - strength * (1 - hue * (1 - 0.5 * np.maximum(crowding - 0.55, 0)))
    ax.pcolormesh(across, up, colors.reshape(*shape, 3), rasterized=True)
    return ["darker cells hold more points"]


def _histograms(ax: Any, values: Floats, positive: Mask, limits: Floats) -> list[str]:
    edges = _edges(values, limits, int(np.clip(2 * np.sqrt(len(values)), 20, 120)))
    bins, peaks = _bins(values, edges), []
    for rows, color in ((~positive, NEGATIVE), (positive, POSITIVE)):
        counts = np.bincount(bins[rows], minlength=len(edges) - 1)
        ax.stairs(counts, edges, fill=True, color=color, alpha=0.45, linewidth=0)
        ax.stairs(counts, edges, color=color, linewidth=1)
        peaks.append(counts.max())
    ax.set_ylabel("rows")
    if max(peaks) > 20 * max(min(peaks), 1):
        ax.set(yscale="log", ylim=(0.7, 1.5 * max(peaks)))
    return []


def _pin(ax: Any, points: Floats, positive: Mask, view: Floats) -> None:
    """Arrowheads on the frame, where points lie beyond it."""
    for marker, end, axis in (("<", 0, 0), (">", 1, 0), ("v", 0, 1), ("^", 1, 1)):
        rows = np.flatnonzero(points[:, axis] == view[end, axis])
        rows = spaced(rows, 200)
        if len(rows):
            colors = np.where(positive[rows], POSITIVE, NEGATIVE)
            ax.scatter(*points[rows].T, s=16, c=colors, marker=marker, linewidths=0, clip_on=False)
