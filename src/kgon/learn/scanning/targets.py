"""A quick way to settle a shuffle, which works because cases are whole numbers.

For each number of cases there is a largest population within which they would match the finding.
These pairs are the targets, and they are the same for every shuffle. A solve along the chord
between two of them rules out all that lie above its bound.
"""

import bisect
import math
from fractions import Fraction

import numpy as np

from kgon.arrays import Floats
from kgon.families import solve
from kgon.learn.columns import ColumnSearch
from kgon.learn.rows import Rows
from kgon.learn.scanning.statistics import Statistic
from kgon.learn.tradeoff.candidate import prices_for
from kgon.learn.tradeoff.chords import short_slope
from kgon.solvers.budget import Budget

MOST_CASES = 1_000_000
_KNOTS, _HALVINGS = 400, 40
_SAG = 0.8  # the share of the statistic that is left at the middle of a chord
_SLOPE_BITS = 6


class Targets:
    """What a shape must hold to have a merit above `level`. Floats err on the side of a match."""

    def __init__(self, objective: Statistic, level: Fraction, whole: bool) -> None:
        self.objective, self.level, total = objective, float(level), int(objective.positives)
        first = bisect.bisect(range(total), self.level, key=lambda x: objective.rough_merit(x, 0))
        knots = np.unique(np.geomspace(max(first, 1), total, _KNOTS).round())
        self.cases = np.arange(knots[0], total + 1)
        # The largest population is convex in the cases, so between knots it is overstated.
        self.curve = np.interp(self.cases, knots, [self._most(x) for x in knots.tolist()])
        self.people: Floats = self.curve
        if cap := objective.constraint:
            reward, penalty, most = map(float, cap)
            allowed = (reward * self.cases - most) / penalty + 1e-12 * most / -penalty
            self.people = np.minimum(self.curve, allowed)
        self.people = np.floor(self.people) if whole else self.people
        self._reaches: dict[int, int] = {}

    def __call__(self, search: ColumnSearch, rows: Rows, budget: Budget) -> bool | None:
        """Whether any shape hits a target on these shuffled `rows`; None if chords cannot tell."""
        outcomes: list[bool | None] = []
        for each in search.candidates:
            outcomes.append(any(outcomes) or self._hit(search, rows, each.inside, budget))
        return any(outcomes) or (None if None in outcomes else False)

    def _hit(self, search: ColumnSearch, rows: Rows, inside: bool, budget: Budget) -> bool | None:
        left, tried = np.flatnonzero(self.people >= 0), set()
        points = search.prepared(search.leader.columns)
        while len(left) and not budget.stopped:
            span = left[: np.searchsorted(left, self._reach(left[0]), "right")]
            if (span[0], span[-1]) in tried:
                span = span[: (len(span) + 1) // 2]
            if (span[0], span[-1]) in tried:
                return None
            tried.add((span[0], span[-1]))
            prices = prices_for(self._slope(span[0], span[-1]), rows)[0]
            earned = float(prices.reward) * self.cases - float(prices.penalty) * self.people
            earned -= 0 if inside else float(prices.earnings(rows.totals))
            noise = float(prices.stakes(rows.totals)) * len(rows) / 2**46  # above any rounding
            beat = max(earned[span].min() - 2 * noise, 0)
            result = solve(search.family, points, prices.weights(rows, inside), budget, beat=beat)
            left = left[earned[left] <= float(result.bound) + noise]
            if result.value > beat:
                true, false = rows.counts(result.inside == inside)
                if true >= self.cases[0] and false <= self.people[int(true - self.cases[0])]:
                    return True
        return None if len(left) else False

    def _most(self, cases: float) -> float:
        low, high = 0.0, float(self.objective.negatives)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            matches = self.objective.rough_merit(cases, middle) > self.level
            low, high = (middle, high) if matches else (low, middle)
        return high

    def _reach(self, first: int) -> int:
        """The furthest target whose chord from the `first` does not sag too far under the curve."""

        def sags(last: int) -> bool:
            middle = (float(x[first] + x[last]) / 2 for x in (self.cases, self.curve))
            return self.objective.rough_merit(*middle) < _SAG * self.level

        if first not in self._reaches:
            self._reaches[first] = (
                bisect.bisect(range(len(self.cases)), False, first + 1, key=sags) - 1
            )
        return self._reaches[first]

    def _slope(self, first: int, last: int) -> Fraction:
        """That of the chord; for a single target, of the one between its neighbours."""
        if first == last:
            first, last = max(first - 1, 0), min(last + 1, len(self.cases) - 1)
        run = self.curve[last] - self.curve[first]
        slope = (last - first) / run if run > 0 else 1 / self.curve[last]
        return short_slope(Fraction(slope), _SLOPE_BITS, math.floor)
