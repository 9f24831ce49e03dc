"""Exact geometry in the plane of counts, with false positives across and true positives up."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, Self

from kgon.learn.rows import Counts


class Line(NamedTuple):
    """It allows the counts with reward * true - penalty * false <= most."""

    reward: Fraction
    penalty: Fraction
    most: Fraction

    @classmethod
    def through(cls, left: Counts, right: Counts) -> Self:
        """What lies on or under the line through two points."""
        reward, penalty = right.negatives - left.negatives, right.positives - left.positives
        return cls(reward, penalty, reward * left.positives - penalty * left.negatives)

    def excess(self, counts: Counts) -> Fraction:
        return self.reward * counts.positives - self.penalty * counts.negatives - self.most


def clipped(corners: list[Counts], line: Line) -> list[Counts]:
    """The part of a convex polygon that a line allows."""
    excesses = [line.excess(corner) for corner in corners]
    kept = []
    for index, (corner, excess) in enumerate(zip(corners, excesses, strict=True)):
        before, earlier = corners[index - 1], excesses[index - 1]
        if earlier < 0 < excess or excess < 0 < earlier:
            share = earlier / (earlier - excess)
            kept.append(Counts(*(a + share * (b - a) for a, b in zip(before, corner, strict=True))))
        if excess <= 0:
            kept.append(corner)
    return kept


def boxed(corners: list[Counts], least: Counts, most: Counts) -> list[Counts]:
    """The part of a convex polygon between two limits on each count."""
    zero, one = Fraction(0), Fraction(1)
    for sign, (true, false) in ((one, most), (-one, least)):
        for line in (Line(sign, zero, sign * true), Line(zero, -sign, sign * false)):
            corners = clipped(corners, line)
    return corners


def upper_hull(points: Iterable[Counts]) -> list[Counts]:
    """The vertices from left to right. The first edge is upright if the leftmost points differ."""
    hull: list[Counts] = []
    for point in sorted(set(points), key=lambda counts: counts[::-1]):
        while len(hull) > 1 and Line.through(hull[-2], point).excess(hull[-1]) <= 0:
            hull.pop()
        hull.append(point)
    return hull


def edge_at(hull: list[Counts], false: Fraction) -> tuple[Counts, Counts]:
    """The first edge that reaches `false` and is not upright; or else the last vertex, twice."""
    edges = (edge for edge in pairwise(hull) if edge[0].negatives < edge[1].negatives >= false)
    return next(edges, (hull[-1], hull[-1]))
