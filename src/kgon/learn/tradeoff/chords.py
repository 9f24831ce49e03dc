"""Choose the lines whose proofs, all together, would keep every shape under a level curve.

    true |        ,.--  the level curve
         |     ,b'  o
         |   ,v'           v  the best shape, where the curve touches the hull of the known ones
         |  a  o           o  other known shapes
         | /               a, b  where the lines through v meet the curve again
         +------------ false

Each line begins where the last one met the curve, and reaches as far as it can while it passes over
the known shapes. That takes the fewest. Going outwards from the best shape leaves the room that is
to spare to the last lines, and a solver is quick to prove a line that no shape comes near.

Nothing here is part of a proof, as a line that was badly chosen only costs time. So all counts are
floats, which the functions of `kgon.learn.tradeoff.plane` take as well as fractions.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from typing import Any, NamedTuple

from kgon.learn.rows import Counts
from kgon.learn.tradeoff.plane import Line, clipped, upper_hull

_STEPS = 30  # of a binary or a ternary search
_NOISE = 1e-12  # in a merit
_APART = 2.0**-24  # as a share of the positives; counts that are closer may differ by rounding
_SLOPE_BITS = (4, 6, 8, 12, 24)  # with few, the weights stay small and solvers add them up faster


class LevelCurve(NamedTuple):
    """Where `merit`, a function of the true and the false positives, passes `level`."""

    merit: Callable[[Any, Any], float]
    level: float
    positives: float

    def excess(self, counts: Counts) -> float:
        return self.merit(*counts) - self.level - _NOISE

    def arc(self, corners: list[Counts], top: int) -> list[Counts]:
        """The polygon's edge around the corner `top`, from one crossing of the curve to the next.

        It is empty if the whole polygon is over the curve.
        """
        sides, ring = [], corners[top:] + corners[: top + 1]
        for path in (ring[::-1], ring):
            for index, (over, corner) in enumerate(pairwise(path), 1):
                if under := self._dip(over, corner):
                    sides.append([*path[:index], self._crossing(under, over)])
                    break
        return sides[0][:0:-1] + sides[1] if len(sides) == 2 else []

    def lifted(self, counts: Counts, share: float) -> Counts:
        """A point under the curve, moved up by a `share` of the way to it."""
        above = self._crossing(counts, _point(self.positives, counts.negatives))
        is_apart = above.positives - counts.positives > _APART * self.positives
        return _between(counts, above, share) if is_apart else counts

    def _crossing(self, under: Counts, over: Counts) -> Counts:
        """The place between the two that is just under the curve."""
        for _ in range(_STEPS):
            middle = _between(under, over, 1 / 2)
            under, over = (under, middle) if self.excess(middle) > 0 else (middle, over)
        return under

    def _dip(self, start: Counts, end: Counts) -> Counts | None:
        """A place under the curve on the way from a point over it, if there is one."""
        if self.excess(end) <= 0:
            return end
        for _ in range(_STEPS):
            near, far = _between(start, end, 1 / 3), _between(start, end, 2 / 3)
            if (excess := self.excess(near)) <= 0:
                return near
            start, end = (start, far) if excess < self.excess(far) else (near, end)
        return None


class Chord(NamedTuple):
    """A line that is to be proven: true - slope * false <= most."""

    slope: Fraction
    most: float
    height: float
    """Of the corners that it cuts off."""
    margin: float
    """By which it passes over the known shapes."""


def chords(
    curve: LevelCurve, corners: list[Counts], known: list[Counts], best: Counts, share: float
) -> Iterator[Chord]:
    """Lines that cut off all that the polygon has over the curve, the highest arc first.

    They leave the `known` shapes a `share` of their room under the curve. The lines end early at a
    known shape that is over it, as one that breaks a constraint may be.
    """
    lifted, excess = cache(lambda counts: curve.lifted(counts, share)), cache(curve.excess)
    corners, known, apart = in_floats(corners), in_floats(known), _APART * curve.positives
    while corners:
        top = max(range(len(corners)), key=lambda index: excess(corners[index]))
        if excess(corners[top]) <= 0 or not (arc := curve.arc(corners, top)):
            return
        left, right = (
            next((x for x in known if math.dist(x, end) < apart), end) for end in (arc[0], arc[-1])
        )
        under = [x for x in known if left.negatives <= x.negatives <= right.negatives]
        hull = upper_hull([left, right, *map(lifted, under)])
        if not (edge := _nearest_edge(hull, arc, float(best.negatives))):
            return
        slope, most, margin = _short_line(*edge, known, apart, min(1 - share, 1 / 2) / 4)
        line = Line(*in_floats([(1, slope)])[0], most)
        height = float(max(map(line.excess, arc)))
        if height <= 0 or any(excess(x) > 0 and line.excess(x) > -apart for x in known):
            return
        yield Chord(slope, most, height, margin)
        corners = clipped(corners, line)


def in_floats(points: Iterable[Any]) -> list[Counts]:
    return [_point(float(true), float(false)) for true, false in points]


def short_slope(slope: Fraction, bits: int, rounded: Callable[[Fraction], int]) -> Fraction:
    """A slope nearby that has few digits, so that the weights stay small whole numbers."""
    unit = Fraction(2) ** (math.frexp(slope)[1] - bits)
    return rounded(slope / unit) * unit


def _point(true: Any, false: Any) -> Counts:
    return Counts(true, false)


def _between(start: Counts, end: Counts, share: float) -> Counts:
    (true, false), (up, across) = start, end
    return _point(true + share * (up - true), false + share * (across - false))


def _nearest_edge(
    hull: list[Counts], arc: list[Counts], false: float
) -> tuple[Counts, Counts] | None:
    """The rising edge that is nearest to `false`, of those that cut off more than a sliver."""
    edges = [(a, b) for a, b in pairwise(hull) if a[0] < b[0] and a[1] < b[1]]
    lines = [Line.through(*edge) for edge in edges]
    heights = [max(map(line.excess, arc)) / line.reward for line in lines]
    least = max([Fraction(0), *heights]) / 1024
    return min(
        (edge for edge, height in zip(edges, heights, strict=True) if height > least),
        key=lambda edge: max(edge[0].negatives - false, false - edge[1].negatives),
        default=None,
    )


def _short_line(
    left: Counts, right: Counts, known: list[Counts], apart: float, loss: float
) -> tuple[Fraction, Any, float]:
    """The slope, height and margin of a line that is about that through two points.

    For a short slope, it gives up a share of that line's margin over `known`: at most `loss`.
    """

    def line_at(slope: float) -> tuple[float, float]:
        most = min(true - slope * false for true, false in (left, right))
        reached = max(true - slope * false for true, false in known)
        return max(most, reached), (most - reached) * (abs(most - reached) > apart)

    rise, run = (Fraction(b) - Fraction(a) for a, b in zip(left, right, strict=True))
    slope = exact = rise / run
    most, margin = line_at(float(slope))
    wanted, is_edge = margin - abs(margin) * loss, left in known and right in known
    for bits, rounded in () if is_edge else product(_SLOPE_BITS, (math.ceil, math.floor)):
        most, margin = line_at(float(slope := short_slope(exact, bits, rounded)))
        if margin >= wanted:
            break
    return slope, most, max(margin, 0)
