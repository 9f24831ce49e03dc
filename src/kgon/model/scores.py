"""How well predictions match labels."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from kgon import theory
from kgon.arrays import Floats, Mask
from kgon.errors import InputError


@dataclass(frozen=True)
class Scores:
    """The four cells of a confusion table: counts of rows, or weights if the rows have any."""

    true_positives: float
    false_positives: float
    false_negatives: float
    true_negatives: float

    @classmethod
    def count(cls, predicted: Mask, positive: Mask, weights: Floats | None = None) -> Self:
        """Tally `predicted` against `positive`. The sums do not depend on the order of rows."""
        cells = [
            said & truth for said in (predicted, ~predicted) for truth in (positive, ~positive)
        ]
        if weights is None:
            return cls(*(int(np.count_nonzero(cell)) for cell in cells))
        return cls(*(math.fsum(weights[cell].tolist()) for cell in cells))

    @classmethod
    def pooled(cls, parts: Iterable[Self]) -> Self:
        """The scores of the rows of all `parts` together."""
        return cls(*map(sum, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def positives(self) -> float:
        return self.true_positives + self.false_negatives

    @property
    def negatives(self) -> float:
        return self.false_positives + self.true_negatives

    @property
    def selected(self) -> float:
        return self.true_positives + self.false_positives

    @property
    def total(self) -> float:
        return self.positives + self.negatives

    @property
    def errors(self) -> float:
        return self.false_positives + self.false_negatives

    @property
    def error_rate(self) -> float:
        return _share(self.errors, self.total)

    @property
    def balanced_error(self) -> float:
        """The mean of the two classes' error rates."""
        missed = _share(self.false_negatives, self.positives)
        return (missed + _share(self.false_positives, self.negatives)) / 2

    @property
    def precision(self) -> float:
        """The share of the selected rows that are positive; 0 if none is selected."""
        return _share(self.true_positives, self.selected)

    @property
    def recall(self) -> float:
        """The share of the positive rows that are selected."""
        return _share(self.true_positives, self.positives)

    def intervals(self, beta: float = 1.0) -> list[tuple[float, float]]:
        """95% intervals for recall, precision and F-beta, if the rows are independent draws.

        They are Clopper and Pearson's. That of F-beta follows from the true positives' share beside
        the errors; unless beta is 1, those differ in cost, and count by Kish's effective number.
        """
        true, square = round(self.true_positives), beta**2
        cost = square * self.false_negatives + self.false_positives
        errors = round(_share(cost**2, square**2 * self.false_negatives + self.false_positives))
        most = theory.holdout_bound
        ends = [
            (1 - most(n - true, n, 0.025), most(true, n, 0.025)) if n else (0, 1)
            for n in (round(self.positives), round(self.selected), true + errors)
        ]
        each = (_share(cost, errors) or max(square, 1)) / (1 + square)
        low, high = (share / (share + (1 - share) * each) for share in ends[2])
        return [*ends[:2], (low, high)]

    def f_beta(self, beta: float = 1.0) -> float:
        """The harmonic mean of precision and recall, with recall `beta` times as important."""
        return _share((1 + beta**2) * self.true_positives, beta**2 * self.positives + self.selected)


@dataclass(frozen=True)
class Floor:
    """The least precision, or the least recall, that a result must have."""

    on_precision: bool
    least: float

    @classmethod
    def of(cls, min_precision: object, min_recall: object) -> Self | None:
        """The floor that the two arguments of a fit ask for, if they do."""
        if min_precision is not None and min_recall is not None:
            raise InputError("Give a floor for precision (purity) or for recall (yield), not both.")
        if (least := min_recall if min_precision is None else min_precision) is None:
            return None
        if not isinstance(least, Real) or not 0 < float(least) <= 1:
            raise InputError(f"A floor is a share above 0 and up to 1, as 0.95 is; not {least!r}.")
        return cls(min_precision is not None, float(least))

    def rates(self, scores: Scores) -> tuple[float, float]:
        """The rate that has the floor, and the other one, which is to be as high as it can."""
        both = scores.precision, scores.recall
        return both if self.on_precision else both[::-1]

    def is_met(self, scores: Scores) -> bool:
        return self.rates(scores)[0] >= self.least

    def __str__(self) -> str:
        return f"{'purity' if self.on_precision else 'yield'} of at least {self.least:g}"


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
