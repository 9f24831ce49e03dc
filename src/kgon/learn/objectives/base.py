"""An objective is a function of the true and the false positives of a shape.

It gives each shape a *merit*, a fraction that is 1 for a perfect shape. That rises with the true
positives and falls with the false ones, and the pairs of counts whose merit is at most some level
form a convex set. Both need hold only for merits above 0. That is all that a proof rests on.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import ClassVar, Self

from kgon.learn.tradeoff.plane import Line
from kgon.model.scores import Floor, Scores

Deviation = Callable[[float, float], float]
"""How far a sample may misjudge a sum with these costs of a false negative and a false positive."""
Factors = tuple[float, float]
_SHORT = 10**4  # the largest denominator that a float is taken to stand for


@dataclass(frozen=True)
class Objective(ABC):
    """An objective on rows whose classes have the weights `positives` and `negatives`."""

    positives: Fraction
    negatives: Fraction
    beta: float = 1.0
    floor: Floor | None = None

    name: ClassVar[str]
    title: ClassVar[str]
    """What its score is called."""
    maximised: ClassVar[bool] = True
    """Whether a higher score is better. A higher merit always is."""
    one_slope: ClassVar[bool] = False
    """Whether all level curves are parallel lines, so that one solve settles it."""
    rounding: ClassVar[Fraction] = Fraction(0)
    """Merits that are closer than this cannot be told apart."""

    @abstractmethod
    def merit(self, true: Fraction, false: Fraction) -> Fraction:
        """The merit of a shape with these weights of true and of false positives."""

    def rough_merit(self, true: float, false: float) -> float:
        """The same, quickly. It steers searches, and no proof rests on it."""
        return float(self.merit(Fraction(true), Fraction(false)))

    @abstractmethod
    def measure(self, scores: Scores) -> float:
        """The score on any rows."""

    def score(self, merit: Fraction) -> float:
        """A merit in the user's terms."""
        return float(merit)

    @property
    def constraint(self) -> Line | None:
        """The counts that a shape must have, if not all will do."""
        return None

    def on(self, positives: float | Fraction, negatives: float | Fraction) -> Self:
        """The same objective on other rows."""
        return replace(self, positives=Fraction(positives), negatives=Fraction(negatives))

    def value(self, merit: Fraction, inside: bool) -> Fraction:
        """A merit as `Solution.value` reports it."""
        return merit

    def value_of(self, scores: Scores, inside: bool) -> float:
        """`value` on any rows."""
        objective = self.on(scores.positives, scores.negatives)
        merit = objective.merit(Fraction(scores.true_positives), Fraction(scores.false_positives))
        return float(objective.value(merit, inside))

    def rate(self, scores: Scores) -> float:
        """The score on a scale that does not depend on the number of rows."""
        return self.measure(scores)

    def rate_per_positive(self, level: Fraction) -> Fraction:
        """About how far one true positive moves the `rate` of a shape whose merit is `level`."""
        return Fraction(abs(self.score(level) - self.score(Fraction(0))) or 1) / self.positives

    def charge(self, unlabelled: Fraction) -> Fraction:
        """The false positives that this weight of negatives counts as, if it gets no label.

        A share of the negatives costs no more than that share of the positives would. Otherwise a
        few blanks among many negatives would outweigh all of a rare class.
        """
        return unlabelled and unlabelled * min(self.positives, self.negatives) / self.negatives

    def extrapolated(self, bound: float, deviation: Deviation, factors: Factors) -> float:
        """A likely bound on the score of these rows, from the `bound` on a sample of them.

        The sample's classes stand for them when their weights are multiplied by `factors`. Unless
        an objective knows better, it is the score of a perfect shape.
        """
        return self.score(Fraction(1))


def as_meant(number: Fraction | float) -> Fraction:
    """What a float stands for: 0.1 is a tenth, and 5 / 6 is five sixths."""
    exact = number if isinstance(number, Fraction) else Fraction(repr(float(number)))
    simple = exact.limit_denominator(_SHORT)
    return simple if abs(simple - exact) < exact / 10**15 else exact


def least_share(share: float) -> Fraction:
    """A floor as a fraction, low enough for every ratio of counts that rounds to the float."""
    if (meant := as_meant(share)).denominator <= _SHORT:
        return meant
    return (Fraction(float(share)) + Fraction(math.nextafter(share, 0))) / 2
