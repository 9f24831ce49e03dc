"""From labelled rows to a short rule: weigh the classes, design, validate, place, round."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from kgon.learn.objectives import FBeta, Objective
from kgon.learn.results import ValidationCurve
from kgon.learn.rows import Rows
from kgon.learn.validated.design import MOST_COLUMNS, Design, Effort
from kgon.learn.validated.floors import floor_test, to_floor
from kgon.learn.validated.rounding import Rounding
from kgon.learn.validated.rows import ScaledRows
from kgon.learn.validated.scope import Scope
from kgon.learn.validated.validation import chosen_liberty, designed_folds, length_curve
from kgon.model.gates import Gate
from kgon.solvers.budget import Budget
from kgon.solvers.smooth import sharpened
from kgon.solvers.smooth.soft import SoftRows, SoftShape
from kgon.solvers.subsample import spaced

_PLACING_ROWS = 200_000
_DESIGN_CELLS, _DESIGN_ROWS = 200_000, (5_000, 12_000)
_GLANCE = 2_000
_FULL, _PILOT = Effort((3, 1, 2), 8e7), Effort((2,), 0)
_PILOTS = 4
_ROWS_A_NUMBER = 10  # of the rarer class, from which a flawless shape is no accident


@dataclass
class Search:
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
        with budget.part(budget.remaining * 0.8) as part, budget.abortable():
            few, pilot = self._design_rows(pool, part)
            effort = _FULL._replace(pilot=pilot)
            design = Design.searched(few.soft(part.stop), self.scope, self.insides, effort, part)
            if design.is_found:
                self.stage = "validating its length"
                shape = self._validated(few, design, part)
                self.stage, self.stopped = "rounding its numbers", part.stopped
                pool = replace(pool, slope=few.slope)
                soft = design.seen(pool.soft(budget.stop))
                shape = soft.fit(shape) if len(few.rows) < len(pool.rows) else shape
                return self._gate(design, _placed(design, shape, soft), soft, pool)
        self.stopped = part.stopped
        return None

    @property
    def _guide(self) -> Objective:
        """What the design aims at. A floor is met afterwards."""
        goal = self.objective
        return FBeta(goal.positives, goal.negatives) if goal.floor else goal

    def _design_rows(self, pool: ScaledRows, budget: Budget) -> tuple[ScaledRows, Design | None]:
        """Rows weighed for the score that a pilot reaches; of many, mostly those near its edge."""
        most = int(np.clip(_DESIGN_CELLS // min(len(pool.table), MOST_COLUMNS), *_DESIGN_ROWS))
        goal, is_large = self._guide, len(pool.rows) > most
        few = pool.drawn(most) if is_large else pool
        slope = _slope(goal, goal.positives * 4 / 5, goal.negatives / 5)
        is_settled = slope == _slope(goal, goal.positives / 2, goal.negatives / 100)
        pilot = None
        for _ in range(int(is_large) if is_settled else _PILOTS):
            soft = replace(few, slope=slope).soft(budget.stop)
            latest = Design.searched(soft, self.scope, self.insides, _PILOT, budget)
            if not latest.is_found:
                break
            pilot = latest
            true, false = few.rows.counts(pilot.calls(pilot.best(1), soft))
            if is_large:
                soft = pilot.seen(pool.soft(budget.stop))
                margins = soft.measure(pilot.best(1))[1] * np.sign(soft.weights)
                few = pool.drawn(most, np.interp(margins, [2, 8], [1, 0.1]))
            before, slope = slope, _slope(goal, true, false) if true else slope / 4
            if 0.8 < slope / before < 1.25 or budget.stopped:
                break
        return replace(few, slope=slope), pilot

    def _validated(self, rows: ScaledRows, design: Design, budget: Budget) -> SoftShape:
        if not (folds := designed_folds(rows, self.scope, design, budget)):
            return design.best(1)
        for fold in folds:
            if design.growths[-1].work <= 2 * _FULL.work:
                design.learn_from(fold.design)
        liberty = chosen_liberty(rows.soft(budget.stop), folds, budget)
        curve, shape = length_curve(rows, design, folds, liberty, self.objective, budget)
        self.curve = None if budget.stopped else curve
        return shape if self.curve else design.best(1)

    def _gate(self, design: Design, shape: SoftShape, soft: SoftRows, pool: ScaledRows) -> Gate:
        own, inside, floor = design.columns, design.inside, self.objective.floor
        if self._reads_better_reversed(shape, inside):
            shape, soft, inside = SoftShape.of(-shape.planes), soft.heavier(-1), not inside
        if floor:
            shape = to_floor(shape, soft, pool.rows, inside, floor)
        points = spaced(pool.rows.points, _GLANCE)[:, own]
        allowed = floor_test(shape, soft, pool.rows, inside, floor)
        sides = Rounding(shape, soft, points, *pool.units.on(own), allowed).sides()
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


def _slope(objective: Objective, true: Fraction, false: Fraction) -> float:
    """How many true positives make up for a false one, near these counts."""
    step = min(objective.positives, objective.negatives) / 1000
    true, false = min(max(true, step), objective.positives), min(false, objective.negatives - step)
    merit = objective.merit(true, false)
    lost = merit - objective.merit(true, false + step), merit - objective.merit(true - step, false)
    return float(lost[0] / lost[1]) if min(lost) > 0 else 1.0


def _placed(design: Design, shape: SoftShape, rows: SoftRows) -> SoftShape:
    """With no errors, if sharper faces have none; and without faces that only blur the edge."""
    rarer = min(np.count_nonzero(rows.weights > 0), np.count_nonzero(rows.weights < 0))
    if rows.errors(shape) < np.abs(rows.weights).sum() / 100:
        for rival in (shape, design.growths[-1].dense(shape)):
            affordable = rarer >= _ROWS_A_NUMBER * rival.free.sum()
            if affordable and not rows.errors(rival := sharpened(rows, rival)):
                shape = rival
                break
    for face in reversed(range(len(shape))):
        simpler = shape.only(np.arange(len(shape)) != face)
        if len(simpler) and rows.errors(simpler) <= rows.errors(shape):
            shape = simpler
    return shape
