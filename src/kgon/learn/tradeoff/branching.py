"""The loop of `kgon.learn.tradeoff.candidate` for objectives that bend, or that have a constraint.

One line cannot settle a level curve that bends. So it is covered by several, which
`kgon.learn.tradeoff.chords` chooses, and their trials run side by side.

Under a constraint the best shape may lie below the hull, where no line reaches it:

    true |           ,o  right        the corner c is on an edge between two shapes,
         |        c'                  so no line cuts it off; yet the best shape
         |     ,' | o                 to the left of the constraint may be lower
         |  o'    |
         | left   constraint

The shapes are then split in two: those that select some point on which `left` and `right` differ,
and those that do not. A huge weight on that point holds a solver to either part, and each part has
a polygon of its own. Every split fixes one more point, so this ends with the exact optimum.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Mask
from kgon.families import Family, Prepared, Result
from kgon.learn.objectives import Objective
from kgon.learn.rows import Counts, Rows
from kgon.learn.tradeoff.candidate import NEAR, Candidate, Plan, Prices, prices_for
from kgon.learn.tradeoff.chords import LevelCurve, chords, in_floats
from kgon.learn.tradeoff.plane import Line, boxed, clipped, edge_at, upper_hull
from kgon.learn.tradeoff.resizing import resized
from kgon.learn.workers import Trial
from kgon.regions import Region

_ZERO, _ONE = Fraction(0), Fraction(1)
_DISALLOWED = Fraction(-2)  # the merit of counts that break the constraint
_SLACK = Fraction(1, 16)  # of the height of the corner that a trial is to cut off
_WIDE_SLACK = Fraction(1, 4)  # the same, in a search with a tolerance
MOST_LINES = 32
_LONG = 50_000  # rows
# The share of its room under the level curve that a line leaves a known shape. More takes more
# lines, each quicker to prove. That pays on a long table, where histograms can then prove them.
_MARGIN, _WIDE_MARGIN = 1 / 4, 7 / 8
_NOTHING, _EVERYTHING = np.array(False), np.array(True)


class _Subfamily(NamedTuple):
    """The shapes that select every row that is `fixed` at 1, and none that is at -1."""

    rank: tuple[Fraction, int]
    """Minus its ceiling, then minus its age: the order of the heap."""
    corners: list[Counts]
    fixed: NDArray[Any]
    known: dict[Counts, Mask]
    """Shapes of the part, and the least and the most that it could select, on their upper hull."""


class BranchingCandidate(Candidate):
    """A candidate for any objective. It splits its shapes at most `splits` more times."""

    barred: NDArray[Any] = _NOTHING
    """Rows that no shape may select."""
    _whole, _lightest = False, 0.0
    _tried_on = 0

    def __init__(self, columns: tuple[int, ...], inside: bool, totals: Counts, *rest: Any) -> None:
        self._root = {Counts(_ZERO, _ZERO): _NOTHING, totals: _EVERYTHING}
        super().__init__(columns, inside, totals, *rest)

    def judge_by(self, objective: Objective, charge: Fraction = _ZERO) -> None:
        self.objective, self._charge, self._age = objective, charge, 0
        self.merit = self._merit(self.counts)
        self._parts: list[_Subfamily] = []
        self._push(self.corners, np.array(0, dtype=np.int8), self._root)

    def on(self, columns: tuple[int, ...]) -> Self:
        other = super().on(columns)
        other._parts = self._parts.copy()
        return other

    def bar(self, rows: Rows, barred: Mask) -> None:
        """Keep to the shapes that select none of these rows. Call it before any trial."""
        self.barred = barred
        self._push_fixed(rows, self._parts.pop(), -barred.astype(np.int8))

    @property
    def slope(self) -> Fraction:
        """That of the hull of the whole family's shapes, beside the best one."""
        hull, false = list(self._root), self.counts.negatives
        left = [each for each in hull if each.negatives < false][-1:] or hull[:1]
        right = [each for each in hull if each.negatives > false][:1] or hull[-1:]
        return _slope(*left, *right) or self.totals.positives / self.totals.negatives

    @property
    def promising(self) -> bool:
        return not self.slow

    def _proofs(
        self, rows: Rows, level: Fraction, tolerance: Fraction, leader: Candidate | None
    ) -> list[Plan]:
        aim = max(level, self.merit + tolerance)
        charge, merit = float(self._charge), self.objective.rough_merit
        curve = LevelCurve(lambda t, f: merit(t, f + charge), float(aim), float(self.totals[0]))
        while self.ceiling > aim:
            part = self._parts[0]
            if self._tried_on != part.rank[1]:
                self.tried, self._tried_on = (), part.rank[1]
            corners = self._allowed(part.corners)
            full = self.totals if self.inside else Counts(_ZERO, _ZERO)  # the shape around all rows
            prices = Prices(Fraction(self.inside), Fraction(not self.inside), "whole")
            free = Plan(aim, prices, _ZERO, _ZERO)
            if full in corners and self._merit(full) > aim and self._is_new(free):
                return [free]
            if plans := list(filter(self._is_new, self._chords(rows, curve, corners, aim))):
                return sorted(plans, key=self._turn)
            top = max(corners, key=self._merit)
            for plan in filter(self._is_new, self._edges(rows, curve, corners, top, aim, leader)):
                return [plan]
            rounded = not rows.whole and self.ceiling - aim < NEAR  # which no split would mend
            if self.splits < 1 or rounded or not self._split(rows.on(self.columns), top):
                break
        return []

    def _turn(self, plan: Plan) -> Fraction:
        """Proofs go from flat to steep, so the hardest get the time that is left. Without guesses
        there will be more rounds, and the trial that has the most to cut off goes first.
        """
        return (plan.prices.penalty if self._guessed else -plan.slack) / plan.prices.reward

    def _is_new(self, plan: Plan) -> bool:
        same = (other for other in self.tried if other.prices == plan.prices and not other.guess)
        return all(plan.slack < other.slack or plan.beat < other.beat for other in same)

    def _chords(
        self, rows: Rows, curve: LevelCurve, corners: list[Counts], aim: Fraction
    ) -> Iterator[Plan]:
        """Trials that should cut off all corners above `aim`, unless they find new shapes."""
        known = [*self._parts[0].known, *[self.counts] * (len(self._parts) == 1 and not self.empty)]
        is_long = aim > self.merit and len(rows) > _LONG
        found = chords(curve, corners, known, self.counts, _WIDE_MARGIN if is_long else _MARGIN)
        for chord in islice(found, MOST_LINES if self._guessed else self.at_once):
            prices = prices_for(chord.slope, rows)[0]
            most, height, margin = (prices.reward * Fraction(x) for x in chord[1:])
            # A trial that is likely to find a new shape may be rough, if that is by a few rows.
            rough = height * (_WIDE_SLACK if aim > self.merit else _SLACK)
            rough *= not self._guessed and rough * len(rows) > 4 * prices.reward * self.totals[0]
            # After guesses, a search with a tolerance keeps its margin over any new shape too.
            kept = margin if self._guessed and aim > self.merit else margin / 4
            slack = max(rough, kept)
            yield Plan(aim, prices, self._beat(prices, most), slack, margin * 7 / 8 * is_long)

    def _edges(
        self,
        rows: Rows,
        curve: LevelCurve,
        corners: list[Counts],
        top: Counts,
        aim: Fraction,
        leader: Candidate | None,
    ) -> Iterator[Plan]:
        """Where no chord will do: trials at the slope of the known hull under the corner `top`.

        A rough one should find a new shape or cut off that corner; then an exact one must.
        """
        known, arc = self._parts[0].known, curve.arc(in_floats(corners), corners.index(top))
        wanted = [Counts(*map(Fraction, each)) for each in arc]
        wanted += [each for each in corners if self._merit(each) > aim]

        def plan(slope: Fraction, share: Fraction) -> Plan:
            prices = prices_for(slope, rows)[0]
            least = min(map(prices.earnings, wanted))
            height = prices.earnings(top) - max(least, *map(prices.earnings, known))
            again = any(prices == other.prices and not other.guess for other in self.tried)
            slack = max(height, _ZERO) * share * (not again)
            return Plan(aim, prices, self._beat(prices, least), slack)

        slope, is_new = _slope(*edge_at(list(known), top.negatives)), len(self._root) == 2
        yield plan(leader.slope if leader and is_new and self._age == 1 else slope, _SLACK)
        yield plan(slope, _ZERO)

    def _beat(self, prices: Prices, earnings: Fraction) -> Fraction:
        """The weight that a shape with these earnings holds, less what rounding might add."""
        return earnings - NEAR * prices.stakes(self.totals) - self._offset(prices)

    def _guesses(self, rows: Rows, plans: list[Plan]) -> list[Plan]:
        """None for a line that those on either side vouch for: the best earnings are convex."""
        slopes = sorted({float(x.penalty / x.reward) for x, _ in self._guessed if x.reward})
        known = np.array(in_floats(self._root))
        best = [(known @ (1, -slope)).max() for slope in slopes]

        def is_in_doubt(plan: Plan) -> bool:
            reward, penalty, most = map(float, self._line(plan, plan.beat - plan.room))
            if not (reward and slopes):
                return True
            return bool(np.interp(penalty / reward, slopes, best, np.inf) > most / reward)

        plans = list(filter(is_in_doubt, plans)) if len(self._parts) == 1 else []
        return super()._guesses(rows, plans)

    def _start(self, plan: Plan) -> Result | Region | None:
        best = max(self.shapes, key=plan.prices.earnings, default=self.counts)
        is_better = plan.prices.earnings(best) > plan.prices.earnings(self.counts)
        return self.shapes[best] if is_better else self.shape

    def _trial(self, plan: Plan, family: Family, rows: Rows, points: Prepared) -> Trial:
        trial, fixed = super()._trial(plan, family, rows, points), self._parts[0].fixed
        if not fixed.any():
            return trial
        huge, bonus = self._forcing(rows, plan.prices, fixed)
        weights = np.where(fixed, float(huge) * fixed, trial.weights)
        return replace(trial, weights=weights, beat=trial.beat + bonus)

    def _forcing(self, rows: Rows, prices: Prices, fixed: NDArray[Any]) -> tuple[int, Fraction]:
        """The weight of a row that is fixed at 1, and what all fixed rows add to a shape's own."""
        sign = 1 if self.inside else -1
        huge, held = 2 ** math.ceil(2 * prices.stakes(self.totals)).bit_length(), sign * fixed > 0
        return sign * huge, huge * int(held.sum()) - sign * prices.earnings(rows.counts(held))

    def record(self, rows: Rows, results: list[Result | None]) -> None:
        self._part, self._whole = heapq.heappop(self._parts), rows.whole
        if not rows.whole:
            self._lightest = rows.masses.min(where=rows.signed(1, 0) > 0, initial=np.inf)
        super().record(rows, results)
        self._restore(self._part)
        constraint = self.objective.constraint
        if constraint and self.ceiling > max(self.merit, self.plans[0].level):
            found = [each for each in results if each and each.value > 0]
            for result in found if self._is_held_back() else ():
                for other in resized(result, rows, self.inside, constraint, self.barred):
                    self._offer(other, *self._selection(rows, other))

    def _record(self, rows: Rows, plan: Plan, result: Result) -> None:
        rank, corners, fixed, known = self._part
        called, counts = self._selection(rows, result)
        if result.value > 0 and not (fixed == np.where(called, -1, 1)).any():
            self.surprised |= (
                counts not in self.shapes
                and self._line(plan, plan.beat - plan.room).excess(counts) > 0
            )
            # Only a split asks which rows a shape selects.
            known = {counts: called if self.objective.constraint else _NOTHING, **known}
            known = {each: known[each] for each in upper_hull(known)}
            shapes = {counts: result, **self.shapes}
            self.shapes = {each: shapes[each] for each in known if each in shapes}
        if not plan.guess:
            bonus = self._forcing(rows, plan.prices, fixed)[1] if fixed.any() else 0
            corners = clipped(corners, self._line(plan, result.bound - bonus))
        self._part = _Subfamily(rank, corners, fixed, known)
        if result.value > 0:
            self._offer(result, called, counts)

    def limit(self, plan: Plan, bound: Fraction) -> None:
        part = heapq.heappop(self._parts)
        self._restore(part._replace(corners=clipped(part.corners, self._line(plan, bound))))

    def _restore(self, part: _Subfamily) -> None:
        """Put back a part of which more is now known."""
        if not (part.fixed != -1 * self.barred).any():
            self.corners, self._root = part.corners, part.known
        self._push(part.corners, part.fixed, part.known, part.rank[1])

    def estimate(self) -> tuple[Fraction, Fraction]:
        return max(self.merit, _ZERO), max(self.ceiling, _ZERO)

    def _selection(self, rows: Rows, result: Result) -> tuple[Mask, Counts]:
        called = result.inside == self.inside
        return called, rows.counts(called)

    def _offer(self, result: Result, called: Mask, counts: Counts) -> None:
        """Keep a better shape. Among equals under a floor, that is the one with fewer errors."""
        new, old = ((self._merit(x), x.positives - x.negatives) for x in (counts, self.counts))
        if new > old and self._allows(counts) and not (called & self.barred).any():
            self.shape, self.counts, self.merit = result, counts, new[0]

    def _is_held_back(self) -> bool:
        """Whether a known shape would be the best one but for the constraint."""
        return any(Candidate._merit(self, each) > self.merit for each in self._root)

    def _split(self, rows: Rows, top: Counts) -> bool:
        """Split the first part at the middle one of the points on which the edge's ends differ."""
        part = self._parts[0]
        left, right = edge_at(list(part.known), top.negatives)
        free = np.broadcast_to(part.fixed == 0, len(rows))
        differ = free & (part.known[left] != part.known[right])
        if not len(points := rows.points[differ if differ.any() else free]):
            return False
        chosen = (rows.points == points[np.lexsort(points.T)[len(points) // 2]]).all(axis=1)
        heapq.heappop(self._parts)
        for side in (1, -1):
            self._push_fixed(rows, part, np.where(chosen, np.int8(side), part.fixed))
        self.splits -= 1
        return True

    def _push_fixed(self, rows: Rows, parent: _Subfamily, fixed: NDArray[Any]) -> None:
        """Add the shapes of `parent` that agree with `fixed`."""
        ends = {rows.counts(mask): mask for mask in (fixed > 0, fixed >= 0)}
        corners = boxed(parent.corners, min(ends), max(ends))
        for counts, mask in parent.known.items():
            if not (fixed == np.where(mask, -1, 1)).any():
                ends.setdefault(counts, mask)
        self._push(corners, fixed, {each: ends[each] for each in upper_hull(ends)})

    def _push(
        self, corners: list[Counts], fixed: NDArray[Any], known: dict[Counts, Mask], age: int = 0
    ) -> None:
        self._age += not age
        ceiling = max(map(self._merit, self._allowed(corners)), default=_DISALLOWED)
        heapq.heappush(
            self._parts, _Subfamily((-ceiling, age or -self._age), corners, fixed, known)
        )
        self.ceiling = -self._parts[0].rank[0]

    def _allowed(self, corners: list[Counts]) -> list[Counts]:
        """The part of a polygon that meets the constraint, less edges that hold no whole counts."""
        if not (constraint := self.objective.constraint):
            return corners
        if not (corners := clipped(corners, constraint)) or not self._whole:
            has_none = corners and max(corners).positives < self._lightest  # no positive row fits
            return clipped(corners, Line(_ONE, _ZERO, _ZERO)) if has_none else corners
        axes = list(zip(*corners, strict=True))
        least = Counts(*(Fraction(math.ceil(min(axis))) for axis in axes))
        return boxed(corners, least, Counts(*(Fraction(math.floor(max(axis))) for axis in axes)))

    def _allows(self, counts: Counts) -> bool:
        return not (constraint := self.objective.constraint) or constraint.excess(counts) <= 0

    def _merit(self, counts: Counts) -> Fraction:
        return super()._merit(counts) if self._allows(counts) else _DISALLOWED


def _slope(left: Counts, right: Counts) -> Fraction:
    run = right.negatives - left.negatives
    return (right.positives - left.positives) / run if run else _ONE
