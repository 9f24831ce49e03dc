"""The most recall at a floor of precision, and the reverse."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from kgon.learn.objectives.base import Objective, least_share
from kgon.learn.tradeoff.plane import Line
from kgon.model.scores import Floor, Scores


def constraint_of(floor: Floor, positives: Fraction) -> Line:
    """The counts that meet a floor."""
    least, zero = least_share(floor.least), Fraction(0)
    if floor.on_precision:
        return Line(least - 1, -least, zero)
    return Line(Fraction(-1), zero, -least * positives)


@dataclass(frozen=True)
class _Floored(Objective):
    @cached_property
    def constraint(self) -> Line:
        assert self.floor
        return constraint_of(self.floor, self.positives)

    def rough_merit(self, true: Any, false: Any) -> float:
        return float(self.merit(true, false))

    def charge(self, unlabelled: Fraction) -> Fraction:
        """None: rows that get no label are not selected, so they cost recall only."""
        return Fraction(0)


class MostRecall(_Floored):
    name = title = "recall"

    def merit(self, true: Fraction, false: Fraction) -> Fraction:
        return true / self.positives

    def measure(self, scores: Scores) -> float:
        return scores.recall


class MostPrecision(_Floored):
    name = title = "precision"

    def merit(self, true: Fraction, false: Fraction) -> Fraction:
        return true and true / (true + false)

    def measure(self, scores: Scores) -> float:
        return scores.precision


def at_floor(floor: Floor, positives: Fraction, negatives: Fraction) -> Objective:
    return (MostRecall if floor.on_precision else MostPrecision)(positives, negatives, floor=floor)
