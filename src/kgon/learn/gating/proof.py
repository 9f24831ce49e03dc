"""Hold each gate against every other of its kind on its columns, with the other gates fixed.

On the rows that the other gates pass, a gate is one `Candidate` for the chain's F-beta, or for its
yield or purity at a floor. So the exact solver finds a better gate, or proves a limit on what any
can give. This says nothing of other columns or sizes, nor of changing two gates at once.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from kgon.arrays import Mask
from kgon.families import Result, place, prepare
from kgon.geometry.distinct import DistinctRows
from kgon.learn.gating.results import GateFit, family_of, open_gate
from kgon.learn.objectives import FBeta
from kgon.learn.objectives.floors import at_floor
from kgon.learn.rows import Rows
from kgon.learn.tradeoff.branching import BranchingCandidate
from kgon.learn.tradeoff.candidate import Candidate, rounding_of
from kgon.model.gates import Gate
from kgon.model.scores import Floor
from kgon.regions import Polytope
from kgon.regions.rounding import shortest
from kgon.solvers.budget import Budget

# A gate that more rows reach is bounded to within a share of 1 - F-beta, and no finer than needed.
_FEW_ROWS, _SHARE, _FINEST = 500, Fraction(1, 10), Fraction(1, 1000)
_CONVINCING = 4  # standard deviations; the best of many gates gains a few by chance alone


class Prover:
    """A chain on merged `rows` that it can label, and for each gate the merit it cannot pass."""

    def __init__(
        self, rows: Rows, gates: Sequence[Gate], beta: float, floor: Floor | None = None
    ) -> None:
        self.rows, self.f_beta = rows, FBeta(*rows.totals, beta)
        self.objective = at_floor(floor, *rows.totals) if floor else self.f_beta
        self._rounding = rounding_of(rows)
        self._set(list(gates))

    def settle(self, exact: bool, budget: Budget, trades: bool = True) -> str | None:
        """Refit each gate given the others, until none changes. Returns what stopped it, if any.

        If `exact`, every gain on the training rows is taken. Otherwise only those that are too
        large for chance are, and one that leaves no errors. Unless it `trades`, no refit is taken
        that lowers yield or purity, as that would undo a margin. One that meets a floor where the
        chain did not is always taken.
        """
        index = settled = 0
        while settled < len(self.gates):
            if budget.stopped:
                return budget.stopped
            index %= len(self.gates)
            rival, cut_short = self._refit(index, exact, budget)
            before, after = self._passed(), self._passed(index) & self._kept(rival)
            settled += not cut_short
            gain = self._merit(after) > self._merit(before)
            old, new = self.rows.scores(before), self.rows.scores(after)
            gain &= trades or (new.precision >= old.precision and new.recall >= old.recall)
            gain = gain and (exact or self._merit(after) == 1 or self._convincing(before, after))
            if gain or ((floor := self.objective.floor) and floor.is_met(new) > floor.is_met(old)):
                self._set([*self.gates[:index], rival, *self.gates[index + 1 :]])
                settled = 0
            index += 1
        return None

    def steps(self) -> tuple[GateFit, ...]:
        """The gates, the one that helps most first, with what is proven of each."""
        merit = self._merit(self._passed())
        steps, passed = [], np.ones(len(self.rows), dtype=np.bool_)
        left = list(range(len(self.gates)))
        while left:
            best = max(left, key=lambda index: self._f_beta(passed & self.kept[index]))
            left.remove(best)
            passed = passed & self.kept[best]
            columns, region = self.gates[best].columns, self.gates[best].region
            region = shortest(region, self.rows.on(columns).points.astype(np.float64))
            ceiling = min(self.ceilings[best], self._merit(self._passed(best) & self.rows.positive))
            optimal, floor = ceiling <= merit + self._rounding, self.objective.floor
            scores = self.rows.scores(passed)
            steps.append(GateFit(columns, region, scores, max(float(ceiling), 0.0), optimal, floor))
        return tuple(steps)

    def _set(self, gates: list[Gate]) -> None:
        """Take these gates, but for any that the others make idle. All proofs start over."""
        self.gates, self.kept = gates, list(map(self._kept, gates))
        for index in reversed(range(len(gates))):
            if len(gates) > 1 and not (self._passed(index) & ~self.kept[index]).any():
                del gates[index], self.kept[index]
        self.ceilings = [Fraction(1)] * len(gates)

    def _refit(self, index: int, exact: bool, budget: Budget) -> tuple[Gate, bool]:
        """The solver's best gate in this one's place, and whether it was cut short.

        Lowers the gate's ceiling.
        """
        columns, region = self.gates[index].columns, self.gates[index].region
        family, rows = family_of(region), self.rows.on(columns).where(self._passed(index))
        floor = self.objective.floor
        kind = BranchingCandidate if floor else Candidate
        candidate = kind(columns, True, rows.totals, self.objective)
        candidate.adopt(rows, region)
        candidate.guesses = bool(floor) and family.has_local_search and len(rows) > _FEW_ROWS
        level, points = self._merit(self._passed()), None
        small = len(rows) <= (family.exact_up_to(len(columns)) if exact else _FEW_ROWS)
        # Whether a floor can be met at all is asked exactly.
        close = small or (floor and not level)
        tolerance = Fraction(0) if close else max((1 - level) * _SHARE, _FINEST)
        # One line bounds F-beta well, so a better gate ends the search. A floor takes several.
        while (floor or candidate.merit == level) and level < candidate.ceiling - self._rounding:
            aim = max(level, candidate.merit)
            if candidate.slow or not candidate.choose_plan(rows, aim, tolerance):
                break
            points = points or prepare(family, rows.points)
            candidate.record(rows, candidate.trial(family, rows, points).run(budget))
            if floor and candidate.merit > 0 and not small:
                tolerance = max((1 - candidate.merit) * _SHARE, _FINEST)
        self.ceilings[index] = candidate.ceiling
        if candidate.merit > level and isinstance(candidate.shape, Result):
            region = place(candidate.shape, budget).region
        if isinstance(region, Polytope) and not len(region.offsets):
            region = open_gate(len(columns))
        return Gate(columns, region), candidate.slow

    def _convincing(self, before: Mask, after: Mask) -> bool:
        """McNemar's test, on the rows that a change of gate lets in or puts out."""
        stakes = self.rows.signed(1, -float(self.f_beta.slope(self._f_beta(before))))
        gains = np.where(after, stakes, -stakes)[before != after]
        return bool(gains.sum() > _CONVINCING * np.hypot.reduce(gains))

    def _kept(self, gate: Gate) -> Mask:
        return gate.region.contains(self.rows.on(gate.columns).points)

    def _passed(self, ignored: int | None = None) -> Mask:
        passed = np.ones(len(self.rows), dtype=np.bool_)
        for index, kept in enumerate(self.kept):
            if index != ignored:
                passed &= kept
        return passed

    def _f_beta(self, passed: Mask) -> Fraction:
        return self.f_beta.merit(*self.rows.counts(passed))

    def _merit(self, passed: Mask) -> Fraction:
        """It is 0 for rows that fall short of the floor."""
        counts, constraint = self.rows.counts(passed), self.objective.constraint
        return self.objective.merit(*counts) * (not constraint or constraint.excess(counts) <= 0)


def can_be_met(floor: Floor, rows: Rows) -> bool:
    """Whether any rule at all might meet it. None is purer than the purest set of equal rows."""
    places = DistinctRows(np.nan_to_num(rows.points.astype(np.float64), nan=np.inf))
    true, total = places.add(rows.signed(1, 0)), places.add(rows.masses)
    noise = 2.0**-50 * (1 if rows.whole else len(rows))
    return not floor.on_precision or bool((true * (1 + noise) >= floor.least * total).any())
