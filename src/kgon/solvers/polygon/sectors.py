"""The polar grid: sectors around the anchor, the borders between them, and radial bins in both.

    sector 0   border 0   sector 1   border 1   ...   sector S      (0 and S are the seam)

A sector is a range of angles or, once few points are in doubt, the ray through one of them. Its
*owner* is the side on which a polygon's boundary comes nearest to the anchor there. The vertices
between two owners lie in their two sectors or in between: those are the angles of the border. So
two sides that meet at a border have a bin of it in common.

Arrays over both hold sector t at 2t and border t at 2t + 1. Each such place is a *span*.
"""

from typing import NamedTuple

import numpy as np

from kgon.arrays import Floats, Integers
from kgon.compile.jit import kernel
from kgon.geometry.directions import sort_directions
from kgon.solvers.polygon.polar import SLOP, TURN, Polar, radius_bins

POINT = np.dtype([*((name, np.float64) for name in ("x", "y", "r", "weight")), ("index", np.int64)])
BIN = np.dtype([("first", np.int64), ("below", np.float64)])
_PADDING = 4 * SLOP


class Sectors(NamedTuple):
    starts: Floats
    stops: Floats
    homes: Integers
    """The sector of each point that is in doubt."""
    rays: bool


class Grid(NamedTuple):
    compass: Floats
    """(4, spans): the cosine and sine of the angle where each starts, and where it stops."""
    ranges: np.ndarray
    """(3, spans): bin b counts as `ranges[0] + clip(b, ranges[1], ranges[2])`, which is a place
    in `bins` for a sector, and in a table of the dynamic program for a border."""
    merged: np.ndarray
    """The bin of each of the `radius_bins` at this `precision`, and last the one for infinity."""
    precision: int
    horizon: float


class Contents(NamedTuple):
    points: np.ndarray
    """Those in doubt, by sector and bin."""
    bins: np.ndarray
    """Each bin's first point, and the weight below it in its sector."""
    rays: bool


def equal_sectors(angles: Floats, count: int) -> Sectors:
    """At least `count` sectors, such that rounding cannot put a point in the wrong one."""
    while len(angles):
        scaled = angles * (count / TURN)
        if np.abs(scaled - np.rint(scaled)).min() > SLOP * count / TURN:
            break
        count += 1
    edges, homes = np.linspace(0, TURN, count + 1), (angles * (count / TURN)).astype(np.int64) + 1
    return Sectors(np.append(0, edges) - _PADDING, np.append(edges, TURN) + _PADDING, homes, False)


def ray_sectors(points: Floats, polar: Polar, live: Integers, empty: int) -> Sectors:
    """A ray through each live point, in exact order, and `empty` ones that keep borders narrow."""
    angles = polar.angles[live]
    order = np.argsort(angles)
    if (np.diff(angles[order]) < 2 * SLOP).any():
        order = sort_directions(points, np.full_like(live, polar.anchor), live, angles)
    angles, extra = np.maximum.accumulate(angles[order]), np.linspace(0, TURN, empty + 1)
    homes = np.empty_like(live)
    homes[order] = np.arange(len(live)) + np.searchsorted(extra, angles)
    angles = np.sort(np.concatenate([angles, extra]))
    return Sectors(angles - _PADDING, angles + _PADDING, homes, True)


def open_grid(sectors: Sectors, radii: Floats, precision: int, horizon: float) -> Grid:
    """The grid in which a bin counts as its own number. Bins are wider where `radii` are few."""
    halves = radius_bins(np.minimum(np.append(radii, horizon), horizon), 1)
    counts = np.bincount(halves)
    density = np.sqrt(2 * counts / counts.max()).clip(1 / 16, 1)
    merged = np.cumsum(np.repeat(density, 1 << (precision - 1))).astype(np.int32)
    merged = np.append(merged, merged[-1:] + 1)
    starts, stops = np.repeat(sectors.starts, 2)[:-1], np.repeat(sectors.stops, 2)[1:]
    compass = np.array([np.cos(starts), np.sin(starts), np.cos(stops), np.sin(stops)])
    ranges = np.zeros((3, len(starts)), dtype=np.int32)
    ranges[2] = 1 << 30
    return Grid(compass, ranges, merged, precision, horizon)


def narrowed(grid: Grid, band: Integers) -> Grid:
    """The grid with only the bins of `band`, (2, spans), laid end to end.

    The others join the nearest of those. That is sound for any band, as it keeps the bins' order.
    """
    lows, highs = np.minimum(band[0], band[1]), band[1]
    ends = highs - lows + 1
    for kind in (0, 1):
        ends[kind::2] = np.cumsum(ends[kind::2])
    return grid._replace(ranges=np.array([ends - highs - 1, lows, highs], dtype=np.int32))


def bin_count(grid: Grid, span: int) -> int:
    """The bins in this span and in the earlier ones of its kind."""
    return int(grid.ranges[0, span] + grid.ranges[2, span] + 1)


def bins_of(grid: Grid, radii: Floats) -> Integers:
    return grid.merged.take(radius_bins(np.minimum(radii, grid.horizon), grid.precision))


def contents_of(
    grid: Grid, sectors: Sectors, polar: Polar, live: Integers, weights: Floats
) -> Contents:
    """The `live` points, which have these `weights`, sorted into the grid."""
    bases, lows, highs = grid.ranges[:, ::2].take(sectors.homes, axis=1)
    homes = bases + bins_of(grid, polar.places[2].take(live)).clip(lows, highs)
    bins = np.zeros(bin_count(grid, -1) + 1, dtype=BIN)
    bins["first"] = np.cumsum(np.bincount(homes, minlength=len(bins)))
    contents = Contents(np.empty(len(live), dtype=POINT), bins, sectors.rays)
    _fill(contents, grid.ranges, homes, polar.places, live, weights)
    return contents


@kernel
def _fill(
    contents: Contents,
    ranges: np.ndarray,
    homes: Integers,
    places: Floats,
    live: Integers,
    weights: Floats,
) -> None:
    """A counting sort. Each bin's `first` comes in as the end of its points."""
    for i in range(len(live)):
        home, index = contents.bins[homes[i]], live[i]
        home.first -= 1
        home.below += weights[i]
        point = contents.points[home.first]
        point.x, point.y, point.r = places[0, index], places[1, index], places[2, index]
        point.weight, point.index = weights[i], index
    for span in range(0, ranges.shape[1], 2):
        total = 0.0
        for place in range(
            ranges[0, span] + ranges[1, span], ranges[0, span] + ranges[2, span] + 1
        ):
            home = contents.bins[place]
            home.below, total = total, total + home.below
