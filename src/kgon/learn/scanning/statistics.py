"""Kulldorff's log likelihood ratios as objectives, each with the shuffle that tests it.

A place is two rows: a positive one that weighs its cases, and a negative one that weighs its
population or its controls. Either may weigh 0, so that every shuffle has the same rows.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from kgon.learn.objectives.curved import Curved, association, surprise
from kgon.learn.rows import Counts, Rows
from kgon.learn.tradeoff.plane import Line


@dataclass(frozen=True)
class Statistic(Curved):
    """It is 0 unless the rate of cases is higher inside than outside."""

    max_share: Fraction = Fraction(1)

    title = "log likelihood ratio"

    @abstractmethod
    def at_risk(self, counts: Counts) -> Fraction:
        """The population that these counts stand for. It is linear in them."""

    @staticmethod
    @abstractmethod
    def shuffle(rows: Rows, rng: np.random.Generator) -> Rows:
        """The same number of cases, dealt at one rate everywhere."""

    def share(self, counts: Counts) -> Fraction:
        return self.at_risk(counts) / self.at_risk(Counts(self.positives, self.negatives))

    @cached_property
    def constraint(self) -> Line | None:
        true, false = (self.share(Counts(Fraction(x), Fraction(1 - x))) for x in (1, 0))
        return Line(true, -false, self.max_share) if self.max_share < 1 else None


class Bernoulli(Statistic):
    name = "bernoulli"

    def formula(self, tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
        return max(association(tp, fp, fn, tn), 0)

    def at_risk(self, counts: Counts) -> Fraction:
        return counts.positives + counts.negatives

    @staticmethod
    def shuffle(rows: Rows, rng: np.random.Generator) -> Rows:
        cases, controls = rows.masses.astype(np.int64).reshape(2, -1)
        drawn = rng.multivariate_hypergeometric(cases + controls, cases.sum())
        return replace(rows, weights=np.r_[drawn, cases + controls - drawn].astype(np.float64))


@dataclass(frozen=True)
class Poisson(Statistic):
    """The ratio is infinite for cases with no population, where the bounds' corners may lie.

    No shape has a higher rate than all the cases would have in the `smallest` population. Beyond
    that rate the ratio goes on along its tangent plane, which keeps it convex.
    """

    smallest: float = 1.0

    name = "poisson"

    def formula(self, tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
        if tp * tn <= fp * fn:
            return 0
        rate = (tp + fn) / (fp + tn)
        least = (
            tp / (tp + fn) * (Decimal(self.smallest) if isinstance(tp, Decimal) else self.smallest)
        )
        inside = surprise(tp, rate * max(fp, least)) + tp * max(1 - fp / least, 0)
        return inside + surprise(fn, rate * tn)

    def at_risk(self, counts: Counts) -> Fraction:
        return counts.negatives

    @staticmethod
    def shuffle(rows: Rows, rng: np.random.Generator) -> Rows:
        cases, population = rows.masses.reshape(2, -1)
        drawn = rng.multinomial(int(cases.sum()), population / population.sum())
        return replace(rows, weights=np.r_[drawn, population])
