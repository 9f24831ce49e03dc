"""From labelled rows to a short rule: weigh the classes, design, validate, place, round."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from kgon.learn.objectives import FBeta, Objective
from kgon.learn.results import ValidationCurve
from kgon.learn.rows import Rows
from kgon.learn.validated.design import MOST_COLUMNS, Effort, RuleDesign
from kgon.learn.validated.floors import FloorOnRows
from kgon.learn.validated.rounding import Rounding
from kgon.learn.validated.rows import FOLDS, ScaledRows
from kgon.learn.validated.scope import Scope
from kgon.learn.validated.validation import Fold, chosen_density, designed_folds, length_curve
from kgon.model.gates import Gate
from kgon.solvers.budget import Budget
from kgon.solvers.smooth import sharpened
from kgon.solvers.smooth.soft import SoftRows, SoftShape
from kgon.solvers.smooth.terms import without_idle_faces
from kgon.solvers.subsample import spaced

_PLACING_ROWS = 200_000
_DESIGN_CELLS, _DESIGN_ROWS = 200_000, (5_000, 12_000)
_GLANCE = 2_000
_FULL, _PILOT = Effort((3, 1, 2), 5e8), Effort((2,), 2e8)
_MORE_ROWS, _MORE_WORK = 4, 3e8  # of a long table: times the rows of a design, and their work
_PLENTY = 2_000  # rows of each class, from which one held-out fifth validates a long table
_PILOTS = 4
_ROWS_A_NUMBER = 10  # of the rarer class, from which a flawless shape is no accident


@dataclass
class RuleSearch:
    """A search for the shape in `scope` that should do best on new rows."""

    scope: Scope
    objective: Objective
    insides: tuple[bool, ...]
    stage: str = "designing a rule"
    curve: ValidationCurve | None = None
    """None if the rows or the time were too few."""
    stopped: str | None = None

    def run(self, rows: Rows, budget: Budget) -> Gate | None:
        """The rounded shape on the columns that it uses, if any was found."""
        pool = ScaledRows.of(rows, _PLACING_ROWS)
        with budget.part(budget.remaining * 0.75) as part, budget.abortable():
            design, slope, shape = self._designed(pool, part)
        self.stopped = part.stopped
        if shape is None:
            return None
        self.stage, pool = "rounding its numbers", replace(pool, slope=slope)
        # Time is kept for the steps that cannot be left out.
        with budget.part(budget.remaining * 0.4) as part, budget.abortable():
            soft = design.seen(pool.soft(part.stop))
            if len(design.growths[0].rows.weights) < len(pool.rows):
                shape = soft.fit(shape)
            gate = self._gate(design, _placed(design, shape, soft), soft, pool, rows)
        self.stopped = self.stopped or part.stopped
        return gate

    def _designed(
        self, pool: ScaledRows, budget: Budget
    ) -> tuple[RuleDesign, float, SoftShape | None]:
        """A design, the slope that its rows were weighed for, and its shape of the best length."""
        most = int(np.clip(_DESIGN_CELLS // min(len(pool.table), MOST_COLUMNS), *_DESIGN_ROWS))
        is_long = len(pool.rows) > 2 * most and np.bincount(pool.rows.positive).min() >= _PLENTY
        held = dealt.shares[0] if is_long and (dealt := pool.folds()) else None
        seen = pool if held is None else pool.part(1.0 - held)
        rows, pilot = self._design_rows(seen, most, budget)
        insides = (pilot.inside,) if pilot and pilot.is_spent else self.insides
        if pilot and pilot.is_spent and held is not None:
            design = pilot  # the work is better spent on more rows
        else:
            soft, effort = rows.soft(budget.stop), _FULL._replace(pilot=pilot)
            design = RuleDesign.searched(soft, self.scope, insides, effort, budget)
        if not design.is_found:
            return design, rows.slope, None
        self.stage = "validating its length"
        if held is None or budget.stopped:
            folds = designed_folds(rows, self.scope, design, budget)
            for fold in folds:
                if design.growths[-1].work <= _FULL.work:
                    design.learn_from(fold.design)
        else:  # more rows bear a longer rule, so the length is chosen on many
            more = _near_edge(replace(seen, slope=rows.slope), design, _MORE_ROWS * most, budget)
            design = design.moved(more.soft(budget.stop), _MORE_WORK)
            rows, turns = replace(pool, slope=rows.slope), np.cumsum(held > 0) % FOLDS
            folds = [Fold(design, [held * (turns == turn) for turn in range(FOLDS)])]
        return design, rows.slope, self._validated(rows, design, folds, budget)

    @property
    def _guide(self) -> Objective:
        """What the design aims at. A floor is met afterwards."""
        goal = self.objective
        return FBeta(goal.positives, goal.negatives) if goal.floor else goal

    def _design_rows(
        self, pool: ScaledRows, most: int, budget: Budget
    ) -> tuple[ScaledRows, RuleDesign | None]:
        """Rows weighed for the score that a pilot reaches; of many, mostly those near its edge."""
        goal, is_large = self._guide, len(pool.rows) > most
        few = pool.drawn(most) if is_large else pool
        slope = _slope(goal, goal.positives * 4 / 5, goal.negatives / 5)
        is_settled = slope == _slope(goal, goal.positives / 2, goal.negatives / 100)
        pilot, insides = None, self.insides
        for _ in range(int(is_large) if is_settled else _PILOTS):
            soft = replace(few, slope=slope).soft(budget.stop)
            latest = RuleDesign.searched(soft, self.scope, insides, _PILOT, budget)
            if not latest.is_found:
                break
            pilot, insides = latest, (latest.inside,) if latest.is_spent else insides
            true, false = few.rows.counts(pilot.calls(pilot.best(), soft))
            few = _near_edge(pool, pilot, most, budget) if is_large else few
            before, slope = slope, _slope(goal, true, false) if true else slope / 4
            if 0.8 < slope / before < 1.25 or budget.stopped:
                break
        return replace(few, slope=slope), pilot

    def _validated(
        self, rows: ScaledRows, design: RuleDesign, folds: list[Fold], budget: Budget
    ) -> SoftShape:
        if not folds or budget.stopped:
            return design.best()
        density = chosen_density(rows.soft(budget.stop), folds, budget)
        if budget.stopped:
            return design.best()
        curve, shape = length_curve(rows, design, folds, density, self.objective, budget)
        self.curve = None if budget.stopped else curve
        return shape if self.curve else design.best()

    def _gate(
        self, design: RuleDesign, shape: SoftShape, soft: SoftRows, pool: ScaledRows, rows: Rows
    ) -> Gate:
        """The rounded shape. A floor is met on all `rows`, of which `pool` may be a sample."""
        own, inside, units = design.columns, design.inside, pool.units.on(design.columns)
        if self._reads_better_reversed(shape, inside):
            shape, soft, inside = SoftShape.of(-shape.planes), soft.heavier(-1), not inside
        floor = None
        if self.objective.floor:
            table = units.table(rows.points[:, own])
            floor = FloorOnRows(self.objective.floor, rows, table, inside)
            shape = floor.refitted(shape, soft)
        allowed = floor.is_met if floor and floor.is_met(shape) else lambda rival: True
        points = spaced(pool.rows.points, _GLANCE)[:, own]
        sides = Rounding(shape, soft, points, *units, allowed).sides()
        whole = np.zeros((len(sides), len(pool.table) + 1))
        whole[:, [*own, -1]] = sides
        columns = np.flatnonzero(whole[:, :-1].any(axis=0) | self.scope.keeps_columns)
        parts = [whole[shape.parts == p][:, [*columns, -1]] for p in range(shape.part_count)]
        return Gate(tuple(columns.tolist()), self.scope.region(parts), inside)

    def _reads_better_reversed(self, shape: SoftShape, inside: bool) -> bool:
        """Halfspaces leave one polyhedron, and a lone one had better hold the positives."""
        if len(self.insides) == 1 or shape.part_count < len(shape):
            return False
        return not inside if len(shape) == 1 else self.scope.family is None


def _near_edge(rows: ScaledRows, design: RuleDesign, most: int, budget: Budget) -> ScaledRows:
    """About `most` rows, with few of those that the design gets right by a wide margin."""
    soft = design.seen(rows.soft(budget.stop))
    margins = soft.measure(design.best())[1] * np.sign(soft.weights)
    return rows.drawn(most, np.interp(margins, [2, 8], [1, 0.1]))


def _slope(objective: Objective, true: Fraction, false: Fraction) -> float:
    """How many true positives make up for a false one, near these counts."""
    step = min(objective.positives, objective.negatives) / 1000
    true, false = min(max(true, step), objective.positives), min(false, objective.negatives - step)
    merit = objective.merit(true, false)
    lost = merit - objective.merit(true, false + step), merit - objective.merit(true - step, false)
    return float(lost[0] / lost[1]) if min(lost) > 0 else 1.0


def _placed(design: RuleDesign, shape: SoftShape, rows: SoftRows) -> SoftShape:
    """With no errors, if sharper faces have none; and without faces that only blur the edge."""
    rarer = min(np.count_nonzero(rows.weights > 0), np.count_nonzero(rows.weights < 0))
    if rows.errors(shape) < np.abs(rows.weights).sum() / 100:
        for rival in (shape, design.growths[-1].dense(shape)):
            affordable = rarer >= _ROWS_A_NUMBER * rival.free.sum()
            if affordable and not rows.errors(rival := sharpened(rows, rival)):
                shape = rival
                break
    return without_idle_faces(rows, shape)
