"""What the bundles of one column find in the grid: their bins, and their members' gains.

In a sector where a side is the whole boundary, its *gain* is the weight that it keeps: exactly for
a line, and for a cell the positives that it may keep and the negatives that it must. In the first
and the last sector of a side, a neighbour may shed more. There the owner has a *corner gain*, which
counts only the negatives in bins that are nearer to the anchor than all of the boundary.
"""

from typing import Any, NamedTuple

import numpy as np

from kgon.arrays import Floats, Integers
from kgon.compile.intrinsics import popcount
from kgon.compile.jit import inner_kernel, kernel, signed, unsigned
from kgon.geometry.lanes import lowest_lane
from kgon.geometry.vectors import (
    added,
    added_where,
    filled,
    lanes_above,
    load,
    scaled,
    store,
)
from kgon.solvers.polygon.bundles import CLOSE, COS, HIGH, LOW, MEMBERS, SIN, Bundles, steps_of
from kgon.solvers.polygon.candidates import BEGIN
from kgon.solvers.polygon.cuts import line_keeps
from kgon.solvers.polygon.polar import MANTISSA, ONE_BITS, SLOP
from kgon.solvers.polygon.sectors import Contents, Grid, bins_of

# A line that does reach a span has a widened cosine of about SLOP or more. So raising ρ to this
# leaves its radius in bin 0, and where it does not reach, its radius is infinite.
_LEAST_RHO = 1e-40
_CROWD = 40  # points
GAIN, CORNER = 0, 1
Table = np.ndarray


class Reach(NamedTuple):
    """One thread's notes on where the column in hand runs. Sector t of a bundle is at place
    2 * (offset + t) of `near` and `far`, and the border after it is next."""

    secants: Floats
    """(2, spans): the least and the greatest 1 / cos(angle − θ), which turns ρ into a radius."""
    near: np.ndarray
    far: np.ndarray
    last_finite: np.ndarray
    """For each span, the place of the horizon's bin."""


def most_steps(bundles: Bundles) -> int:
    return int(np.add.reduceat(steps_of(bundles.records), bundles.columns[:-1]).max())


def new_reach(grid: Grid, steps: int) -> Reach:
    bases, lows, highs = grid.ranges
    last_finite = bases + bins_of(grid, np.array([grid.horizon])).clip(lows, highs)
    near, far = np.empty((2, 2 * steps), dtype=np.int32)
    return Reach(np.empty((2, len(bases))), near, far, last_finite)


@inner_kernel
def note_reach(
    grid: Grid, records: np.ndarray, start: int, stop: int, reach: Reach
) -> tuple[int, int]:
    """Note a column's nearest and farthest bins, and return its first and last sector."""
    first, last, offset = grid.compass.shape[1], 0, 0
    for b in range(start, stop):
        if records[b].first <= records[b].last:
            first, last = min(first, records[b].first), max(last, records[b].last)
    low, high = records[start].theta_low, records[start].theta_high
    _note_secants(grid.compass, low, high, 2 * first, 2 * last + 1, reach.secants)
    for b in range(start, stop):
        bundle = records[b]
        bundle.offset = offset - bundle.first
        inner, outer = max(bundle.rho_low, _LEAST_RHO), bundle.rho_high + _LEAST_RHO
        if bundle.first <= bundle.last:
            place, first_span = unsigned(2 * offset), unsigned(2 * bundle.first)
            for i in range(unsigned(2 * (bundle.last - bundle.first) + 1)):
                span = first_span + i
                reach.near[place + i] = _bin(grid, span, inner * reach.secants[0, span])
                reach.far[place + i] = _bin(grid, span, outer * reach.secants[1, span])
            offset += bundle.last - bundle.first + 1
    return first, last


@inner_kernel
def _note_secants(
    compass: Floats, low: float, high: float, first: int, stop: int, secants: Floats
) -> None:
    """Angle − θ runs from the span's start less `high` to its stop less `low`: under π/2 in all."""
    cos_low, sin_low, cos_high, sin_high = np.cos(low), np.sin(low), np.cos(high), np.sin(high)
    for span in range(unsigned(first), unsigned(stop)):
        at_start = compass[0, span] * cos_high + compass[1, span] * sin_high
        at_stop = compass[2, span] * cos_low + compass[3, span] * sin_low
        passes_zero = (compass[1, span] * cos_high <= compass[0, span] * sin_high) & (
            compass[3, span] * cos_low >= compass[2, span] * sin_low
        )
        most, least = (at_start, at_stop) if at_start > at_stop else (at_stop, at_start)
        most, least = (1.0 if passes_zero else most) + SLOP, least - SLOP
        secants[0, span] = 1 / most if most > 0 else np.inf
        secants[1, span] = 1 / least if least > 0 else np.inf


@inner_kernel
def _bin(grid: Grid, span: int, radius: float) -> int:
    """As `sectors.bins_of`, and then to its place."""
    above_one = np.float64((radius if radius < grid.horizon else grid.horizon) + 1)
    number = signed(above_one.view(np.int64) - ONE_BITS) >> (MANTISSA - grid.precision)
    number = number if radius < np.inf else len(grid.merged) - 1
    low, high = grid.ranges[1, span], grid.ranges[2, span]
    return grid.ranges[0, span] + min(max(grid.merged[unsigned(number)], low), high)


@inner_kernel
def vertex_bins(reach: Reach, bundle: np.record, end: int, border: int) -> tuple[int, ...]:
    """Where the bundle may begin or end in a border: first and last bin, and a range of halves.

    Far along a side, a border holds so many bins that a path could run the wrong way. But a side
    that begins past its foot does so at a finite vertex, after a side with no larger ρ; likewise
    one that ends before its foot. So a close side does either only in the second half of a table,
    which is for close sides alone.
    """
    place = unsigned(2 * (bundle.offset + border) + 1)
    near, far = signed(reach.near[place]), signed(reach.far[place])
    away = border > bundle.foot[1] if end == BEGIN else border < bundle.foot[0]
    if away:
        far = max(near, min(far, signed(reach.last_finite[unsigned(2 * border + 1)])))
    return near, far, signed(away and bundle.rho_high <= CLOSE), 1 + signed(bundle.rho_low < CLOSE)


def band_of(grid: Grid, bundles: Bundles) -> np.ndarray:
    """(2, spans): the nearest and the farthest bin of any bundle, in an open grid."""
    band = np.repeat([[1 << 30], [0]], grid.compass.shape[1], axis=1).astype(np.int32)
    _widen_band(grid, bundles.records, bundles.columns, new_reach(grid, most_steps(bundles)), band)
    return band


@kernel
def _widen_band(
    grid: Grid, records: np.ndarray, columns: Integers, reach: Reach, band: np.ndarray
) -> None:
    for column in range(len(columns) - 1):
        note_reach(grid, records, columns[column], columns[column + 1], reach)
        for b in range(columns[column], columns[column + 1]):
            bundle = records[b]
            for span in range(unsigned(2 * bundle.first), unsigned(max(2 * bundle.last + 1, 0))):
                place = unsigned(2 * bundle.offset) + span
                band[0, span] = min(band[0, span], reach.near[place])
                band[1, span] = max(band[1, span], reach.far[place])


@inner_kernel
def _heights(bundles: Bundles, b: int, point: np.record) -> tuple[Any, float]:
    """The point's x·(cos θ, sin θ) for each member of bundle `b`, and how far that may be off."""
    bundle, cos, sin = (
        bundles.records[b],
        load(bundles.lines, 4 * b + COS),
        load(bundles.lines, 4 * b + SIN),
    )
    doubt = abs(point.y * bundle.by_y - point.x * bundle.by_x) + point.r * bundle.by_radius
    return added(scaled(cos, point.x), scaled(sin, point.y)), doubt


@inner_kernel
def keepers(bundles: Bundles, b: int, point: np.record) -> tuple[int, int]:
    """A bit for each member of bundle `b` that must keep the point, and for each in doubt."""
    (height, doubt), bundle, lines = _heights(bundles, b, point), bundles.records[b], bundles.lines
    must = lanes_above(load(lines, 4 * b + LOW), added(height, doubt))
    cannot = lanes_above(added(height, -doubt), load(lines, 4 * b + HIGH))
    return must, ~(must | cannot) & ((1 << bundle.count) - 1)


@inner_kernel
def note_gains(
    points: Floats,
    contents: Contents,
    bundles: Bundles,
    b: int,
    near: int,
    far: int,
    gains: Table,
    slot: int,
) -> None:
    """Note the GAIN and CORNER gain of each member of bundle `b`, in bins `near` to `far`."""
    bundle, bins = bundles.records[b], contents.bins
    gain = corner = filled(gains, bins[near].below)
    negatives = positives = doubt = 0
    first, stop = bins[near].first, bins[far + 1].first
    if stop - first > _CROWD and bundles.spread:  # then take it that every cell grazes some
        for i in range(unsigned(first), unsigned(stop)):
            point = contents.points[i]
            height, off = _heights(bundles, b, point)
            limit = load(bundles.lines, 4 * b + LOW + (point.weight > 0))
            kept = lanes_above(limit, added(height, -np.copysign(off, point.weight)))
            gain = added_where(gain, kept, point.weight)
            corner = added_where(corner, kept, max(point.weight, 0.0))
        negatives = positives = (1 << MEMBERS) - 1
        first, doubt = stop, stop - first
    for i in range(unsigned(first), unsigned(stop)):
        point = contents.points[i]
        (must, unsure), positive = keepers(bundles, b, point), -signed(point.weight > 0)
        negatives |= unsure & ~positive
        positives |= unsure & -signed(point.weight >= 0)
        doubt += popcount(unsure)
        while unsure * (bundles.spread == 0):
            member, bit = bundles.members[bundle.start + lowest_lane(unsure)], unsure & -unsure
            must |= bit * line_keeps(points, signed(member.q), signed(member.p), point.index)
            unsure ^= bit
        kept = must | unsure & positive
        gain = added_where(gain, kept, point.weight)
        corner = added_where(corner, kept & positive, point.weight)
    store(gains, slot + GAIN, gain)
    store(gains, slot + CORNER, gain if contents.rays else corner)
    bundle.grazed |= negatives | positives << MEMBERS
    bundle.doubt += doubt
