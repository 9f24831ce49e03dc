"""Objectives whose level curves are straight, so that one line can rule out all better shapes."""

import math
from abc import abstractmethod
from fractions import Fraction
from functools import cached_property

from kgon.learn.objectives.base import Deviation, Factors, Objective, as_meant
from kgon.model.scores import Scores


class Linear(Objective):
    @abstractmethod
    def needed(self, merit: Fraction, false: Fraction) -> Fraction:
        """The level curve: the true positives that reach `merit` beside `false` ones."""

    def slope(self, level: Fraction) -> Fraction:
        """How many true positives make up for a false one, at the merit `level`."""
        return self.needed(level, Fraction(1)) - self.needed(level, Fraction(0))


class Errors(Linear):
    """Fewest errors. The merit is the share of the best constant guess's errors that are saved."""

    name, title, maximised = "errors", "errors", False
    one_slope = True

    @cached_property
    def _lighter(self) -> Fraction:
        return min(self.positives, self.negatives)

    def merit(self, true: Fraction, false: Fraction) -> Fraction:
        return 1 - (self.positives - true + false) / self._lighter

    def needed(self, merit: Fraction, false: Fraction) -> Fraction:
        return self.positives + false - (1 - merit) * self._lighter

    def score(self, merit: Fraction) -> float:
        return float((1 - merit) * self._lighter)

    def measure(self, scores: Scores) -> float:
        return scores.errors

    def value(self, merit: Fraction, inside: bool) -> Fraction:
        return (self.positives if inside else self.negatives) - (1 - merit) * self._lighter

    def rate(self, scores: Scores) -> float:
        return scores.error_rate

    def rate_per_positive(self, level: Fraction) -> Fraction:
        return 1 / (self.positives + self.negatives)

    def charge(self, unlabelled: Fraction) -> Fraction:
        return unlabelled

    def extrapolated(self, bound: float, deviation: Deviation, factors: Factors) -> float:
        return max(math.floor(bound * min(factors) - deviation(1, 1)), 0)


class Balanced(Linear):
    """Lowest mean of the two classes' error rates. The merit is recall less false alarm rate."""

    name, title, maximised = "balanced", "balanced error", False
    one_slope = True

    def merit(self, true: Fraction, false: Fraction) -> Fraction:
        return true / self.positives - false / self.negatives

    def needed(self, merit: Fraction, false: Fraction) -> Fraction:
        return (merit + false / self.negatives) * self.positives

    def score(self, merit: Fraction) -> float:
        return float((1 - merit) / 2)

    def measure(self, scores: Scores) -> float:
        return scores.balanced_error

    def rate_per_positive(self, level: Fraction) -> Fraction:
        return 1 / (2 * self.positives)

    def charge(self, unlabelled: Fraction) -> Fraction:
        return unlabelled

    def extrapolated(self, bound: float, deviation: Deviation, factors: Factors) -> float:
        return max(bound - deviation(0.5 / self.positives, 0.5 / self.negatives), 0)


class FBeta(Linear):
    """Highest F-beta, which is the merit: (1 + b) TP / (b P + TP + FP), where b is beta squared."""

    name, title = "fbeta", "F-beta"

    @cached_property
    def _square(self) -> Fraction:
        """A `beta` of 0.1 means a tenth, and one of 2**0.5 has the square 2."""
        return as_meant(Fraction(repr(float(self.beta))) ** 2)

    def merit(self, true: Fraction, false: Fraction) -> Fraction:
        return true and (1 + self._square) * true / (self._square * self.positives + true + false)

    def needed(self, merit: Fraction, false: Fraction) -> Fraction:
        return merit * (self._square * self.positives + false) / (1 + self._square - merit)

    def measure(self, scores: Scores) -> float:
        return scores.f_beta(self.beta)

    def rate_per_positive(self, level: Fraction) -> Fraction:
        return (1 - level / (1 + self._square)) / self.positives

    def extrapolated(self, bound: float, deviation: Deviation, factors: Factors) -> float:
        # F <= u says (1 + b - u) TP - u FP <= u b P. The costs are taken at their largest, as u
        # depends on the draw, and the left side's excess is then spread over F's denominator.
        # The factors raise F by no more than their ratio.
        excess = (1 + self._square) * deviation(1, 0) + deviation(0, 1)
        scaled = bound * max(factors[0] / factors[1], 1)
        return min(scaled + excess / (self._square * self.positives), 1)
