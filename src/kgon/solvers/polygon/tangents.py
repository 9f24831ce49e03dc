"""The lines that touch a winning hull, which are the only ones that a winning polygon can use.

The hull of a polygon's positives is worth no less than the polygon. Each side passes through one of
its corners, the positive p, in a direction between those of the two edges there. A side that runs
upwards need not touch the hull, but does not cut it.
"""

from typing import NamedTuple

import numpy as np

from kgon.arrays import Floats, Integers, Mask
from kgon.solvers.polygon.candidates import Candidates, cell_keys, cell_width, row_count, row_edges
from kgon.solvers.polygon.cuts import UPWARDS
from kgon.solvers.polygon.hull_dp import Hulls
from kgon.solvers.polygon.polar import SLOP, TURN, Polar, theta_of


class Tangents(NamedTuple):
    corners: Integers
    least: Floats
    """(2, corners), for the upper chain and the lower: θ lies between this and `most`."""
    most: Floats


def tangents_of(polar: Polar, hulls: Hulls, anchor_wins: bool) -> Tangents:
    """`anchor_wins` if the hull of the anchor alone does, which has no edges."""
    count, places = len(hulls.corners), hulls.points[hulls.corners]
    least, most = np.full((2, count), np.inf), np.full((2, count), -np.inf)
    upper, lower = hulls.chains
    counterclockwise = [(upper.heads, upper.tails), (lower.tails, lower.heads)]
    for side, (sources, targets) in enumerate(counterclockwise):
        start = polar.upwards - np.pi * side
        theta = theta_of(polar, places[sources], places[targets], start + np.pi / 2)
        np.minimum.at(least[side], targets, theta)
        np.maximum.at(most[side], sources, theta)
        other_sources, other_targets = counterclockwise[1 - side]
        least[side, np.intersect1d(sources, other_targets)] = start
        most[side, np.intersect1d(targets, other_sources)] = start + np.pi
        if anchor_wins:
            least[side, hulls.corners == polar.anchor] = start
            most[side, hulls.corners == polar.anchor] = start + np.pi
    return Tangents(hulls.corners, least - 2 * SLOP, most + 2 * SLOP)


def touching_lines(tangents: Tangents, lines: Candidates) -> Mask:
    ranks = np.searchsorted(tangents.corners, lines["p"])
    least, most = tangents.least[:, ranks], tangents.most[:, ranks]
    with np.errstate(invalid="ignore"):
        between = (lines["theta"] - least) % TURN <= most - least
    return between.any(axis=0) | (lines["p"] == UPWARDS)


def touching_cells(tangents: Tangents, polar: Polar, cells: Candidates, level: int) -> Mask:
    width, used = cell_width(level), tangents.least <= tangents.most
    first, last = (np.floor(ends[used] / width).astype(np.int64) for ends in tangents[1:])
    counts = last - first + 1
    columns = np.repeat(last + 1 - np.cumsum(counts), counts) + np.arange(counts.sum())
    x, y, radii = polar.places[:, np.repeat(tangents.corners[used.nonzero()[1]], counts)]
    cos, sin = np.cos((columns + 0.5) * width), np.sin((columns + 0.5) * width)
    heights = x * cos + y * sin
    doubt = np.abs(y * cos - x * sin) * (width / 2) + radii * (width**2 / 8 + SLOP)
    turns = ((columns + 0.5) * width - polar.upwards) / TURN
    tops = np.where(np.abs(turns - np.rint(turns)) * TURN < width, np.inf, heights + doubt)
    edges = row_edges(polar, np.arange(1, row_count(polar, level)), level)
    lows = cell_keys(columns, np.searchsorted(edges, heights - doubt), level)
    highs = cell_keys(columns, np.searchsorted(edges, tops, side="right"), level)
    order = np.argsort(lows)
    reached = np.append(-1, np.maximum.accumulate(highs[order]))
    return reached[np.searchsorted(lows[order], cells["key"], side="right")] >= cells["key"]
