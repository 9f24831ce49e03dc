"""Polygons as corners, for the formats that know no inequalities and no open shapes.

An open polygon is closed by a window: just off an instrument's scale, and otherwise far beyond the
data. Rounded corners then put two things at risk, and both are mended here:

- A reader finds the side of an edge to within rounding at the size of that edge's ends. So a long
  edge gets extra corners, each `_STEP` times farther out than the last, and stays sharp near data.
- A row exactly on a slanted edge, as on a grid of integers, could fall either way. So the edge
  moves by that rounding error, to the side that decides such a row as `predict` does.
"""

import math
from collections.abc import Callable
from functools import wraps
from itertools import pairwise
from typing import ParamSpec, TypeVar

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.errors import InputError
from kgon.model.rule import Rule
from kgon.regions import Ball, Box, Polytope, Region
from kgon.regions.clip import clip_polygon

P = ParamSpec("P")
T = TypeVar("T")

_DECADES = 6
OFF_SCALE = 0.099  # of an FCS channel's range
_FARTHEST = 1e30
_STEP = 1e4
_LOPSIDED = 1e-6  # a closed edge whose sizes differ by more reaches out to a far outlier
_FINEST = 1e-45  # of an open edge's length, if it passes through the origin
_ROUNDING = 2.0**-51
_NEARLY_ZERO = 1e-150  # its products do not underflow


def drawable(export: Callable[P, T]) -> Callable[P, T]:
    """Make `export` refuse a model that has levels, or whose corners overflow."""

    @wraps(export)
    def checked(*args: P.args, **options: P.kwargs) -> T:
        if any(isinstance(x, Rule) and x.transforms.levels for x in (*args, *options.values())):
            raise InputError("A drawn gate cannot test a categorical column: export SQL.")
        try:
            with np.errstate(over="raise", invalid="raise"):
                return export(*args, **options)
        except ArithmeticError:
            raise InputError(
                "The model's numbers are too large for the corners of its shapes to be written: "
                "export SQL, or fit again without the extreme values."
            ) from None

    return checked


def window(model: Rule, columns: tuple[str, ...]) -> tuple[Floats, Floats]:
    """The low and the high corner of the box that closes open polygons on `columns`."""
    low, high = np.transpose([_limits(model, name) for name in columns])
    return low, high


def just_above(values: Floats) -> Floats:
    """The next numbers up, which turn `<=` into `<` and `>` into `>=`."""
    with np.errstate(over="ignore"):
        return np.where(values == 0, _NEARLY_ZERO, np.nextafter(values, np.inf))


def is_threshold(polygon: Polytope) -> Mask:
    """Which sides compare one column with a number, with no arithmetic to round."""
    sizes = np.abs(polygon.normals)
    is_plain = (sizes.max(axis=1) == 1) | (polygon.offsets == 0)
    return (np.count_nonzero(sizes, axis=1) == 1) & is_plain


def outline(polygon: Polytope, low: Floats, high: Floats, strict: Mask | bool = False) -> Floats:
    """Anticlockwise corners of `polygon` in the window, less the edges of its `strict` sides."""
    corners = clip_polygon(polygon, low, high)
    if not len(corners):
        return corners
    normals, offsets = polygon.normals, polygon.offsets
    is_far = ((corners == low) | (corners == high)).any(axis=1)
    outward = np.broadcast_to(np.where(strict, -_ROUNDING, _ROUNDING), offsets.shape)
    moved = np.where(strict, -just_above(-offsets), offsets)
    marks = {}
    for side in np.flatnonzero(~is_threshold(polygon)):
        (a, b), c = normals[side], offsets[side]
        # The size of a point is that of the terms of a x + b y - c, and sets its rounding error.
        sizes = np.abs(corners) @ np.abs([a, b]) + abs(c)
        ends = np.abs(corners @ [a, b] - c) <= 2 * _ROUNDING * sizes
        if not sizes[ends].any():
            continue
        levels = _levels(abs(c), sizes[ends].max(), is_far[ends].any())
        moved[side] = c + outward[side] * levels[np.searchsorted(levels, sizes[ends].min())]
        if a and b and len(levels) > 1:
            terms = np.append(levels[:-1], -levels[:-1])
            nudges = outward[side] * np.tile(levels[1:], 2)
            marks[side] = np.column_stack([terms / a, (c + nudges - terms) / b])

    stops = {}
    for side, points in marks.items():
        edge = clip_polygon(Polytope([*normals, -normals[side]], [*moved, -moved[side]]), low, high)
        if len(edge) == 2:
            start, end = sorted(map(tuple, edge), reverse=bool(normals[side, 1] > 0))
            stops[start, end] = _between(points, start[0], end[0])
    ring = list(map(tuple, clip_polygon(Polytope(normals, moved), low, high)))
    graded = [at for pair in pairwise(ring + ring[:1]) for at in (pair[0], *stops.get(pair, ()))]
    return np.array(list(dict.fromkeys(graded))).reshape(-1, 2)


def half_open_outline(polygon: Polytope, low: Floats, high: Floats) -> Floats:
    """`outline`, for readers that count crossings and so leave out top and right edges."""
    upper = is_threshold(polygon) & (polygon.normals.sum(axis=1) > 0)
    offsets = np.where(upper, just_above(polygon.offsets), polygon.offsets)
    return outline(Polytope(polygon.normals, offsets), low, high)


def simplest(shape: Region, columns: tuple[str, ...]) -> tuple[Region | None, tuple[str, ...]]:
    """The same convex shape on the columns that matter, as a box if it is one; None if empty."""
    if isinstance(shape, Ball) and shape.dimension == 1:
        shape = Box(shape.center - shape.radius, shape.center + shape.radius)
    if isinstance(shape, Polytope):
        used = np.flatnonzero(shape.normals.any(axis=0)).tolist()
        if (np.count_nonzero(shape.normals, axis=1) > 1).any():
            return Polytope(shape.normals[:, used], shape.offsets), tuple(columns[i] for i in used)
        ends = (shape.offsets / shape.normals.sum(axis=1))[:, None]
        low = np.where(shape.normals < 0, ends, -np.inf).max(axis=0, initial=-np.inf)
        high = np.where(shape.normals > 0, ends, np.inf).min(axis=0, initial=np.inf)
        if (low > high).any():
            return None, columns
        shape = Box(low, high)
    if isinstance(shape, Box):
        used = np.flatnonzero(np.isfinite(shape.low) | np.isfinite(shape.high)).tolist() or [0]
        return Box(shape.low[used], shape.high[used]), tuple(columns[i] for i in used)
    return shape, columns


def _levels(least: float, largest: float, is_open: bool) -> Floats:
    """The sizes at which a line gets extra corners, and last of all `largest`, that of its end."""
    if not is_open and not _ROUNDING < least / largest < _LOPSIDED:
        return np.array([largest])  # a triangle stays one, even if a side aims at the origin
    least = max(least, largest * _FINEST)
    return np.append(least * _STEP ** np.arange(1.0, math.log(largest / least, _STEP)), largest)


def _between(marks: Floats, start: float, end: float) -> list[tuple[float, ...]]:
    """The marks whose x lies well between `start` and `end`, in that order."""
    x, room = marks[:, 0], np.abs(marks[:, 0]) / 100
    kept = marks[(min(start, end) < x - room) & (x + room < max(start, end))]
    return sorted(map(tuple, kept), reverse=bool(start > end))


def _limits(model: Rule, name: str) -> tuple[float, float]:
    transforms, channel = model.transforms, model.transforms.channel(name)
    low, high = model.extents.get(name, (0.0, 0.0))
    if channel is not None:
        least, most = transforms.invert(name, [low, high]) if name in model.extents else (0, 0)
        room = OFF_SCALE * channel.top
        least = least if least < -room else 0
        most = most if most >= channel.top + room else channel.top
        low, high = transforms.apply(name, [least - room, most + room])
        return low, high
    top = 0.0 if name in model.extents else _FARTHEST
    reach = max(-low, high, float(transforms.apply(name, [top])[0]))
    if name in transforms.scales:
        decade = np.diff(transforms.apply(name, [_FARTHEST, 10 * _FARTHEST]))[0]
        reach = math.ceil(reach + _DECADES * decade)
    elif name in model.extents:
        room = (high - low or reach or 1.0) * 10**_DECADES
        return max(low - room, -np.finfo(float).max), min(high + room, np.finfo(float).max)
    return -reach, reach
