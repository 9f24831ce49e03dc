"""From weighted solves to the best shape under any objective, with a proof.

Each shape is a point: its true positives against its false ones. A solve that pays `reward` for a
true positive and charges `penalty` for a false one finds a shape, and its bound is a line that no
shape is above. The lines fence in a polygon. As an objective is quasi-convex, no shape beats the
best corner of that polygon.

    true |  c------c------      c  corners, which bound the objective
         | /  o     o           o  shapes that were found
         c  o
         +----------- false

Each solve is priced at the slope of the objective's level curve, at the merit that has to be
beaten. So it finds a better shape, or cuts off every corner above that merit. For errors one solve
settles it; for F-beta this is Dinkelbach's method. Level curves that bend, and constraints, are in
`kgon.learn.tradeoff.branching`.

A proof is wasted if a better shape turns up, as the level then moves. So where a family has a local
search, that is tried first at the same prices. These *guesses* go on until they find nothing new.

All this is exact arithmetic on true bounds. Rounding can leave a proof open, and never close one.
"""

import copy
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kgon.families import Family, Prepared, Progress, Result
from kgon.learn.objectives import Linear, Objective
from kgon.learn.rows import Counts, Rows
from kgon.learn.tradeoff.plane import Line, clipped
from kgon.learn.workers import SHORTEST_SLICE, Trial
from kgon.regions import Region
from kgon.solvers.budget import Budget

_EXACT_TOTAL = 2**51  # whole weights that add up to twice this are solved without rounding
NEAR = Fraction(1, 2**24)  # far more than rounding moves a bound by, as a share of all weight
_QUICK = Fraction(1, 2**12)  # of all weight: the slack that asks a local search for little effort
_ZERO, _ONE = Fraction(0), Fraction(1)


class Prices(NamedTuple):
    """What a true positive earns and what a false one costs."""

    reward: Fraction
    penalty: Fraction
    numbers: Literal["whole", "floats", "fractions"]
    """What their products with the weights are: exact and small, rounded, or exact and slow."""

    def earnings(self, counts: Counts) -> Fraction:
        return self.reward * counts.positives - self.penalty * counts.negatives

    def stakes(self, counts: Counts) -> Fraction:
        return self.reward * counts.positives + self.penalty * counts.negatives

    def weights(self, rows: Rows, inside: bool) -> NDArray[Any]:
        """What each row adds by lying in a shape. Rounding is upwards, so that bounds hold."""
        gain, loss = (self.reward, -self.penalty) if inside else (-self.reward, self.penalty)
        if self.numbers == "fractions":
            return np.array([loss, gain])[rows.positive * 1] * list(map(Fraction, rows.masses))
        weights = rows.signed(float(gain), float(loss))
        rounded = rows.weights is not None and self.numbers == "floats" and gain != -loss
        return np.nextafter(weights, np.inf, weights, where=rows.masses > 0) if rounded else weights


def prices_for(slope: Fraction, rows: Rows) -> list[Prices]:
    """Prices in the ratio `slope`, to be tried in order. The first are always quick.

    They are exact if that takes small numbers only, and else rounded to floats. To close the sliver
    that rounding leaves, whole weights then get a slope just below and one just above: a shape that
    is best at both is best between. The last resort is the exact slope in fractions.
    """
    whole = Prices(Fraction(slope.denominator), Fraction(slope.numerator), "whole")
    room = _EXACT_TOTAL / whole.stakes(rows.totals)
    if not slope or (rows.whole and room >= 1):
        return [whole]
    reward, penalty = 1 / max(slope, _ONE), min(slope, _ONE)
    found = [Prices(Fraction(float(reward)), Fraction(float(penalty)), "floats")]
    for one, other in ((math.floor, math.ceil), (math.ceil, math.floor)) if rows.whole else ():
        near = one(whole.reward * room), other(whole.penalty * room)
        found.append(Prices(Fraction(near[0]), Fraction(near[1]), "whole"))
    return found[:1] if slope == 1 else [*found, Prices(reward, penalty, "fractions")]


class Plan(NamedTuple):
    """What one trial is to find: a shape with a merit above `level`, and so worth over `beat`."""

    level: Fraction
    prices: Prices
    beat: Fraction
    slack: Fraction
    room: Fraction = _ZERO
    """How far under `beat` all shapes should be, for the proof to be quick."""
    guess: bool = False
    """Whether it is a local search, which proves nothing."""


class Trials(list[Trial]):
    """The trials of one candidate that can run side by side. They share the time evenly."""

    def run(
        self, budget: Budget, method: str = "auto", watch: Callable[[Progress], None] | None = None
    ) -> list[Result | None]:
        """Their results; None for any that there was no time to begin."""

        def run(index: int) -> Result | None:
            if index and budget.stopped:
                return None
            share = budget.remaining * budget.threads / (len(self) - index)
            with budget.part(max(share, SHORTEST_SLICE)) as part:
                return self[index].run(part, method, watch if len(self) == 1 else None)

        return budget.map(run, range(len(self)))


class Candidate:
    """The shapes of a family on one choice of `columns`, with one class inside.

    `totals` are of the rows that they decide. The best shape so far has `counts` and `merit`, and
    none has more than `ceiling`.
    """

    splits: float = 0
    at_once = 2
    """The most trials in a round, unless guesses have shown where the hull is."""
    guesses = False
    """Whether its trials are first made with the family's local search."""

    def __init__(
        self,
        columns: tuple[int, ...],
        inside: bool,
        totals: Counts,
        objective: Objective,
        charge: Fraction = _ZERO,
    ) -> None:
        self.columns, self.inside, self.totals = columns, inside, totals
        self.shape: Result | Region | None = None
        """A `Result` has yet to be placed. None is the empty shape."""
        self.shapes: dict[Counts, Result] = {}
        """Others from which trials may start, if it keeps any: those on the hull of all found."""
        self.counts = self._empty_counts = Counts(_ZERO, _ZERO) if inside else totals
        self.plans: list[Plan] = []
        """Of the trials that are to run next, side by side."""
        self.tried: tuple[Plan, ...] = ()
        self._guessed: frozenset[tuple[Prices, Fraction]] = frozenset()
        self.surprised = False
        """Whether the last round found a shape above a line that it was to prove."""
        self.slow = False
        """Whether a trial of it ran out of time."""
        self.live: Progress | None = None
        """Of the trial that is running."""
        true, false = totals
        self.corners = [Counts(_ZERO, _ZERO), Counts(true, _ZERO), totals, Counts(_ZERO, false)]
        self.judge_by(objective, charge)

    @property
    def empty(self) -> bool:
        """Whether no shape has been found that holds any row."""
        return self.counts == self._empty_counts

    @property
    def empty_merit(self) -> Fraction:
        return self._merit(self._empty_counts)

    @property
    def slope(self) -> Fraction:
        """How many true positives make up for a false one, near the best shape."""
        return self._linear.slope(self.merit)

    @property
    def promising(self) -> bool:
        """Whether the last trial of a rough search calls for another."""
        return self.plans[0].guess or self.merit > self.plans[0].level

    @property
    def _linear(self) -> Linear:
        assert isinstance(self.objective, Linear)
        return self.objective

    def judge_by(self, objective: Objective, charge: Fraction = _ZERO) -> None:
        """Change the objective, and the false positives that are added to every shape's own."""
        self.objective, self._charge = objective, charge
        self.merit = self._merit(self.counts)
        self.ceiling = max(map(self._merit, self.corners))
        self._plans: dict[tuple[Fraction, Fraction], list[Plan]] = {}  # shared with every copy

    def on(self, columns: tuple[int, ...]) -> Self:
        """A copy for other columns, of a candidate of which nothing is known yet."""
        other = copy.copy(self)
        other.columns = columns
        return other

    def choose_plan(
        self,
        rows: Rows,
        level: Fraction,
        tolerance: Fraction,
        leader: "Candidate | None" = None,
        proves: bool = True,
    ) -> bool:
        """Set the `plans` of trials that seek a merit above `level`, to within `tolerance`.

        Returns whether there are any that have not been `tried`. A `leader` may lend its slope.
        Unless it `proves`, a search for more than its own merit ends when it finds nothing new.
        """
        is_own = level <= self.merit + tolerance
        self.surprised |= is_own and not self.tried
        plans = self._proofs(rows, level, tolerance, leader)
        if self.guesses and (guesses := self._guesses(rows, plans)):
            plans = guesses
        elif is_own and not proves and (self.guesses or not self.surprised):
            plans = []
        self.plans = plans or self.plans
        return bool(plans)

    def _guesses(self, rows: Rows, plans: list[Plan]) -> list[Plan]:
        """Quick ones while they find new shapes; then careful ones, for lines with little room."""
        quick = [x._replace(slack=x.prices.stakes(self.totals) * _QUICK) for x in plans]
        few = Fraction(4, len(rows))  # as a share of all rows
        close = (x for x in plans if self._guessed and x.slack < few * x.prices.stakes(self.totals))
        for guesses in (quick * self.surprised, [x._replace(slack=_ZERO) for x in close]):
            if fresh := [x for x in guesses if (x.prices, x.slack) not in self._guessed]:
                return [x._replace(guess=True) for x in fresh]
        return []

    def _proofs(
        self, rows: Rows, level: Fraction, tolerance: Fraction, leader: "Candidate | None"
    ) -> list[Plan]:
        if not (plans := self._plans.get((level, tolerance))):
            plans = self._plans[level, tolerance] = self._new_plans(rows, level, tolerance)
        closing = not tolerance and self.ceiling - level < NEAR
        tried = [other.prices for other in self.tried if not other.guess]
        return [plan for plan in (plans if closing else plans[:1]) if plan.prices not in tried][:1]

    def _new_plans(self, rows: Rows, level: Fraction, tolerance: Fraction) -> list[Plan]:
        level, needed = min(level, _ONE), self._linear.needed
        least, most = (needed(min(x, _ONE), self._charge) for x in (level, level + tolerance))
        prices, *closing = prices_for(self._linear.slope(level), rows)
        beat = prices.reward * least - self._offset(prices)
        if prices.numbers == "floats":  # a hopeless candidate must fall clear of the rounding
            beat -= NEAR * prices.stakes(self.totals)
        first = Plan(level, prices, beat, prices.reward * (most - least))
        return [first, *(Plan(level, each, _ZERO, _ZERO) for each in closing)]

    def trial(self, family: Family, rows: Rows, points: Prepared) -> Trials:
        """The trials that were planned. `points` are the `rows`, prepared."""
        self.tried += tuple(self.plans)
        self._guessed |= {(plan.prices, plan.slack) for plan in self.plans if plan.guess}
        return Trials(self._trial(plan, family, rows, points) for plan in self.plans)

    def _trial(self, plan: Plan, family: Family, rows: Rows, points: Prepared) -> Trial:
        weights, beat = plan.prices.weights(rows, self.inside), 0 if plan.guess else plan.beat
        return Trial(family, points, weights, beat, plan.slack, self._start(plan), plan.guess)

    def _start(self, plan: Plan) -> Result | Region | None:
        return self.shape

    def record(self, rows: Rows, results: list[Result | None]) -> None:
        """Learn from the trials' bounds and shapes."""
        self.surprised, self.live = False, None
        for plan, result in zip(self.plans, results, strict=True):
            if result:
                self._record(rows, plan, result)
            if not result or result.stopped:
                self.slow = True
                if len(self.plans) > 1:  # it may get time that the others have left
                    self.tried = tuple(other for other in self.tried if other is not plan)

    def _record(self, rows: Rows, plan: Plan, result: Result) -> None:
        """Keep the shape unless it is worse."""
        counts = rows.counts(result.inside == self.inside)
        if result.value > 0 and (merit := self._merit(counts)) >= self.merit:
            self.surprised = merit > max(plan.level, self.merit)
            self.shape, self.counts, self.merit = result, counts, merit
        self.limit(plan, result.bound)

    def limit(self, plan: Plan, bound: Fraction) -> None:
        """Record a proof that no shape holds more than `bound` of a planned trial's weights."""
        self.corners = clipped(self.corners, self._line(plan, bound))
        self.ceiling = min(self.ceiling, max(map(self._merit, self.corners)))

    def adopt(self, rows: Rows, region: Region | None) -> None:
        """Make `region` the best shape, with the merit that it really has."""
        self.shape, self.counts = region, self._empty_counts
        if region is not None:
            self.counts = rows.counts(region.contains(rows.points) == self.inside)
        self.merit = self._merit(self.counts)

    def estimate(self) -> tuple[Fraction, Fraction]:
        """`merit` and `ceiling` with the news of a running trial. For display, not for proofs."""
        if not (live := self.live):
            return self.merit, self.ceiling
        reached = self._line(self.plans[0], Fraction(live.value))
        ends = [corner for corner in clipped(self.corners, reached) if not reached.excess(corner)]
        corners = clipped(self.corners, self._line(self.plans[0], Fraction(live.bound)))
        merit = max(self.merit, min(map(self._merit, ends), default=self.merit))
        return merit, max([merit, *map(self._merit, corners)])

    def _line(self, plan: Plan, bound: Fraction) -> Line:
        """What a bound on the weights of a planned trial says of the counts."""
        prices = plan.prices
        return Line(prices.reward, prices.penalty, bound + self._offset(prices))

    def _offset(self, prices: Prices) -> Fraction:
        """What the empty shape earns: if the negatives go inside, it calls every row positive."""
        return _ZERO if self.inside else prices.earnings(self.totals)

    def _merit(self, counts: Counts) -> Fraction:
        return self.objective.merit(counts.positives, counts.negatives + self._charge)


def rounding_of(rows: Rows) -> Fraction:
    """How far below its ceiling a merit may be and count as optimal. The result states the gap.

    A solver rounds each weight up by at most 2**-50 of them all, and a merit is about a share of
    the lighter class. As in `solve`, that is overlooked only while it is far below the lightest
    row. Counts get no such grace, nor do weights far apart, whose F-betas can be closer still.
    """
    if rows.whole or not min(rows.totals) or rows.masses.max() > 2**20 * rows.masses.min():
        return _ZERO
    rounding = (len(rows) + 8) * (rows.totals.positives + rows.totals.negatives) / 2**49
    return min(rounding, Fraction(rows.masses.min()) / 1024) / min(rows.totals)
