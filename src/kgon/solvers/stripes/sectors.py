"""A quick bound on the stripes in a wide range of directions, from two histograms and no sort."""

import copy
import math
from typing import NamedTuple

import numpy as np

from kgon.arrays import Floats, Integers, Mask
from kgon.compile.jit import kernel, unsigned
from kgon.solvers.stripes.edges import best_sum
from kgon.solvers.subsample import spaced

# This is 90 u. Centring, two products and a difference cost a height 4 u of its terms' sizes, and
# squashing it into (-1, 1) costs another 4 u. What follows that keeps the order, rounded or not.
_ROUNDING = 1e-14
_BINS_PER_SECTOR, _MOST_BINS = 8, 2**18
_MOST_COPIED = 16_000_000  # points, of 40 bytes, in the copies for all sectors of one width
_NARROWEST = 1 / 512  # a narrower sector leaves out hardly more points than its parent
_NEAREST = 5  # points for each positive in the first try at a bound
_MAY, _MUST = 0, 1


class SectorBound(NamedTuple):
    bound: int
    guess: int
    """About the best value in the middle of the range."""
    doubt: int
    """The most weight that an edge is in doubt about."""


class Projector:
    """The points, centred and scaled. A direction is told by its share of the half turn."""

    def __init__(self, points: Floats, weights: Integers, count: int) -> None:
        sample = spaced(points, 1024)
        # Heights move least near the centre, so it goes where the rarer class is.
        rarer = np.flatnonzero((weights > 0) == (2 * np.count_nonzero(weights > 0) <= len(weights)))
        center = np.median(points[spaced(rarer, 1024)], axis=0)
        spread = np.quantile(np.abs(sample - np.median(sample, axis=0)), 0.75, axis=0)
        spread = np.where(spread > 0, spread, np.ptp(points, axis=0))
        self._scale = np.ldexp(1.0, np.frexp(spread)[1])  # a power of two, so it changes no angle
        self._columns = np.ascontiguousarray(((points - center) / self._scale).T)
        self._sample = spaced(self._columns.T, 256).T.copy()
        self._slope, self._thickness = _trend(self._sample)
        self.points, self.weights, self._count = points, weights, count
        self._positives = np.count_nonzero(weights > 0)
        self._positives_are_rare = 2 * weights.sum() < -np.abs(weights).sum()
        self._nearest: Projector | None = None

    def direction(self, share: float) -> Floats:
        return np.concatenate([[0.0, 0.0], self._vector(share) * self._scale])

    def _vector(self, share: float) -> Floats:
        """Shares are even angles once the trend is sheared away, so a thin cloud gets its due."""
        run = math.sin(math.pi * min(share, 1 - share)) / self._thickness
        return np.array([run, self._slope * run - math.cos(math.pi * share)])

    def within(self, first: float, last: float) -> "Projector":
        """The points that matter from `first` to `last`, if they are few enough to copy.

        In each direction, some best stripes begin and end at positives. So a negative that is
        beyond all positives throughout the range changes neither the best value nor a bound.
        """
        most = min(len(self.weights) // 2, _MOST_COPIED * (last - first))
        if most <= 2 * self._positives or last - first < _NARROWEST:
            return self
        ends = np.array([self._vector(first), self._vector(last)])
        normals = np.column_stack([-ends[:, 1], ends[:, 0]])

        def limits(columns: Floats) -> tuple[Floats, Floats]:
            heights = normals @ columns
            errors = _ROUNDING * np.abs(normals).max() * np.abs(columns).sum(axis=0)
            return heights.min(axis=0) - errors, heights.max(axis=0) + errors

        lowest, highest = limits(self._columns.compress(self.weights > 0, axis=1))

        def among(columns: Floats) -> Mask:
            lows, highs = limits(columns)
            return (highs >= lowest.min()) & (lows <= highest.max())

        if among(self._sample).mean() * len(self.weights) > most:
            return self
        kept = np.flatnonzero(among(self._columns))
        if len(kept) > 1.2 * most:
            return self
        fewer, near = self._take(kept), _NEAREST * self._positives
        if len(kept) > 2 * near:
            distances = np.where(fewer.weights > 0, -1, np.abs(fewer._columns).sum(axis=0))
            fewer._nearest = fewer._take(np.argpartition(distances, near)[:near])
        return fewer

    def _take(self, rows: Integers) -> "Projector":
        fewer = copy.copy(self)
        fewer.points, fewer.weights = self.points.take(rows, axis=0), self.weights[rows]
        fewer._columns, fewer._nearest = self._columns.take(rows, axis=1), None
        fewer._sample = spaced(fewer._columns.T, 256).T.copy()
        return fewer

    def rate(self, first: float, last: float, sectors: int, cutoff: int = 0) -> SectorBound:
        """Rate the directions from `first` to `last`, as finely as one of `sectors` deserves.

        If the bound is down to `cutoff`, the rest of the rating is left at 0.
        """
        # A bound holds without some negatives. The far ones move most, and even loosen it.
        if (
            self._nearest
            and (near := self._nearest.rate(first, last, sectors, cutoff)).bound <= cutoff
        ):
            return near
        start, end = self._vector(first), self._vector(last)
        heights = np.abs(start[0] * self._sample[1] - start[1] * self._sample[0])
        typical = np.sort(heights)[3 * len(heights) // 4] + (last - first) or 1.0
        bins = min(_BINS_PER_SECTOR * sectors, _MOST_BINS)
        below = np.zeros((2, 2, bins + 2), np.int64)
        _histograms(self._columns, self.weights, start, end, typical, below)
        least, most = below[0, _MUST] + below[1, _MAY], below[0, _MAY] + below[1, _MUST]
        if self._positives_are_rare:  # narrow stripes then matter enough for the slower bound
            bound = _bound_with_narrow(below[0], below[1], self._count)
        else:
            bound = best_sum(least, most, self._count)
        if bound <= cutoff:
            return SectorBound(bound, 0, 0)
        middle = least + most
        return SectorBound(
            bound, best_sum(middle, middle, self._count) // 2, int((most - least).max())
        )


def _trend(sample: Floats) -> tuple[float, float]:
    """The slope of y on x and the spread about it, outliers apart, for columns of like scale."""
    centred = sample - np.median(sample, axis=1, keepdims=True)
    xs, ys = centred.compress(np.abs(centred).max(axis=0) < 4, axis=1)
    slope = float(np.clip(xs @ ys / (xs @ xs), -4, 4)) if xs @ xs > 0 else 0.0
    spread = np.quantile(np.abs(centred[1] - slope * centred[0]), 0.75)
    return slope, max(float(spread), 1e-6) if 0 < spread < 1 else 1.0


@kernel
def _histograms(
    columns: Floats, weights: Integers, start: Floats, end: Floats, typical: float, below: Integers
) -> None:
    """Fill in the weight of each sign that may be, and that must be, below an edge in each bin.

    A direction of the range is a mean of `start` and `end`, so a point's height lies between its
    heights for those two. Heights are squashed into (−1, 1), which keeps outliers from the scale.
    """
    half = (below.shape[2] - 3) / 2
    rounding = _ROUNDING * max(start[0], abs(start[1]), end[0], abs(end[1]))
    block = np.empty((2, 1024), np.int32)  # in blocks, so that the arithmetic is vectorised
    for first in range(0, len(weights), 1024):
        xs, ys = columns[0, first : first + 1024], columns[1, first : first + 1024]
        for i in range(len(xs)):
            one, other = start[0] * ys[i] - start[1] * xs[i], end[0] * ys[i] - end[1] * xs[i]
            error = rounding * (abs(xs[i]) + abs(ys[i]))
            low, high = min(one, other) - error, max(one, other) + error
            block[_MAY, i] = np.int32((low / (abs(low) + typical) + (1 - _ROUNDING)) * half + 0.5)
            block[_MUST, i] = (
                np.int32((high / (abs(high) + typical) + (1 + _ROUNDING)) * half + 0.5) + 1
            )
        part = weights[first : first + 1024]
        for i in range(len(xs)):
            sign = unsigned(part[i] < 0)
            below[sign, _MAY, np.uint32(block[_MAY, i])] += part[i]
            below[sign, _MUST, np.uint32(block[_MUST, i])] += part[i]
    for row in range(4):
        sums, total = below[row // 2, row % 2], 0
        for edge in range(len(sums)):
            total = sums[edge] = total + sums[edge]


@kernel
def _bound_with_narrow(gains: Integers, losses: Integers, count: int) -> int:
    """The best stripes, with the positives that may be inside and the negatives that must be.

    Those negatives are at least the ones that must be below the upper edge, less the ones that may
    be below the lower edge. For a narrow stripe that is below zero, and so none are counted.
    """
    bins = gains.shape[1]
    best = np.zeros(bins, np.int64)  # of the stripes so far, up to each bin
    entered, queue = np.empty(bins, np.int64), np.empty(bins, np.int64)
    for _ in range(count):
        # Lower edges before `near` make a wide stripe; the queue has the best of the others first.
        near = head = tail = most = 0
        wide = -(2**61)
        for top in range(bins):
            entered[top] = best[top] - gains[_MUST, top]
            while tail > head and entered[queue[tail - 1]] <= entered[top]:
                tail -= 1
            queue[tail] = top
            tail += 1
            while near < top and losses[_MAY, near] > losses[_MUST, top]:
                wide = max(wide, entered[near] - losses[_MAY, near])
                head += queue[head] == near
                near += 1
            stripe = gains[_MAY, top] + max(wide + losses[_MUST, top], entered[queue[head]])
            most = best[top] = max(most, stripe)
    return most
