"""A fit that aims at new rows: settle the objective, search, and bound the training optimum."""

from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from kgon.errors import InputError
from kgon.families import Boxes, Family
from kgon.families.maximize import DEFAULT_TIME_LIMIT
from kgon.learn.exact import ExactFitting
from kgon.learn.objectives import OBJECTIVES, Maker, Objective
from kgon.learn.objectives.rare import Rarity
from kgon.learn.results import FitProgress, MeritBounds, ShapeFit
from kgon.learn.rows import Rows
from kgon.learn.validated.scope import Scope
from kgon.learn.validated.search import RuleSearch
from kgon.learn.workers import Workers
from kgon.model.gates import Gate
from kgon.model.scores import Scores
from kgon.regions import Union
from kgon.solvers.budget import Budget

_RARE = Fraction(1, 10)  # above this share, a rule that is worse than a guess surprises more
_BOX_COLUMNS = 12  # up to which the exact solver soon has a box that meets a floor
_BOUND_SHARE = 1 / 15  # of the time limit


@dataclass
class ValidatedFitting:
    """The stages of one fit. `gap` and `workers` are those of the search for a bound."""

    scope: Scope
    rows: Rows
    inside: bool | None
    gap: float | None
    workers: Workers
    search: RuleSearch | None = None
    merit: Fraction = Fraction(0)
    notes: list[str] = field(default_factory=list)

    def fit(self, maker: Maker | None, budget: Budget) -> ShapeFit:
        limit = budget.remaining if budget.remaining < np.inf else DEFAULT_TIME_LIMIT
        search, gate = self._searched(maker or OBJECTIVES["errors"], budget)
        rarity = Rarity(*self.rows.totals)
        ignored = self.merit <= rarity.useless
        if not maker and rarity.share < _RARE and ignored and not search.stopped:
            self.notes = [rarity.note(tried=True)]
            search, gate = self._searched(rarity.objective, budget)
        family, own = self.scope.family_of(gate.region), self.rows.on(gate.columns)
        goal = search.objective.on(*own.totals)
        scores = own.scores(gate.region.contains(own.points) == gate.inside)
        bounds = MeritBounds(self.merit, Fraction(1), not scores.errors)
        search.stage, seconds = "bounding the training optimum", limit * _BOUND_SHARE
        with budget.part(0 if search.stopped else min(seconds, budget.remaining / 2)) as part:
            if goal.floor and not goal.floor.is_met(scores):
                family, gate, bounds = self._on_floor(family, gate, goal, part)
                search.curve = None
            elif scores.errors and not part.stopped:
                rivals = self._exact(family, own, gate.inside).searched(goal.on, part)
                is_best = rivals.ceiling <= self.merit + rivals.rounding
                bounds = MeritBounds(self.merit, rivals.ceiling, is_best)
        stopped = "interrupt" if budget.stopped == "interrupt" else search.stopped
        return replace(
            ShapeFit.of(family, gate, self.rows, goal, bounds, stopped, budget.seconds, self.notes),
            validation=search.curve,
            size_choices=self.scope.choices,
            orientations=len(search.insides),
            exact=False,
        )

    def progress(self, budget: Budget) -> FitProgress:
        goal = self.search.objective if self.search else OBJECTIVES["errors"](*self.rows.totals)
        value, bound = goal.score(self.merit), goal.score(Fraction(1))
        stage = self.search.stage if self.search else ""
        return FitProgress(value, bound, budget.seconds, budget.compiling, goal.name, stage)

    def _searched(self, maker: Maker, budget: Budget) -> tuple[RuleSearch, Gate]:
        """The best rule, whose `merit` is noted."""
        insides = (True, False) if self.inside is None else (bool(self.inside),)
        search = self.search = RuleSearch(self.scope, maker(*self.rows.totals), insides)
        gate = search.run(self.rows, budget)
        if search.curve is None:
            cause = "was no time" if search.stopped else "were too few rows"
            self.notes.append(f"There {cause} to validate the length of the rule.")
        if gate is None or not _beats_a_guess(search):
            gate = self._constant(search)
        own = self.rows.on(gate.columns)
        if not min(own.totals):
            raise InputError("Every row of one class has a blank in the columns that matter most.")
        counts = own.counts(gate.region.contains(own.points) == gate.inside)
        self.merit = search.objective.on(*own.totals).merit(*counts)
        return search, gate

    def _exact(self, family: Family, rows: Rows, inside: bool) -> ExactFitting:
        return ExactFitting(family, rows, rows.points.shape[1], inside, self.gap, self.workers)

    def _on_floor(
        self, family: Family, gate: Gate, goal: Objective, budget: Budget
    ) -> tuple[Family, Gate, MeritBounds]:
        """In place of a `gate` that misses its floor, what the exact solver finds.

        That is a box on all columns if they are few, and else a shape on those of the gate.
        """
        columns, inside, width = gate.columns, gate.inside, self.rows.points.shape[1]
        is_few = width <= min(self.scope.most_columns, _BOX_COLUMNS)
        if is_few and self.scope.family in (None, Boxes()) and not self.rows.has_blanks.any():
            family, columns, inside = Boxes(), tuple(range(width)), inside or self.inside is None
        exact = self._exact(family, self.rows.on(columns), inside)
        gate, bounds = exact.placed(exact.searched(goal.on, budget), budget)
        own = exact.rows
        scores = own.scores(gate.region.contains(own.points) == gate.inside)
        # That one family has no such shape on these columns does not put the floor out of reach.
        is_best = bounds.optimal and bool(goal.floor and goal.floor.is_met(scores))
        return family, replace(gate, columns=columns), bounds._replace(optimal=is_best)

    def _constant(self, search: RuleSearch) -> Gate:
        """The empty shape, with the class inside that is better left out."""
        goal, rows, width = search.objective, self.rows, self.rows.points.shape[1]
        merits = {True: goal.merit(Fraction(0), Fraction(0)), False: goal.merit(*rows.totals)}
        columns = range(width) if self.scope.keeps_columns else [int(rows.has_blanks.argmin())]
        inside = max(search.insides, key=merits.__getitem__)
        return Gate(tuple(columns), Union((), len(columns)), inside)


def _beats_a_guess(search: RuleSearch) -> bool:
    """Whether unseen rows liked the rule better than one label for all, if that is on offer."""
    goal, curve = search.objective, search.curve
    if curve is None or goal.floor:
        return True
    positives, negatives = float(goal.positives), float(goal.negatives)
    guesses = {True: Scores(0, 0, positives, negatives), False: Scores(positives, negatives, 0, 0)}
    chosen, sign = curve.sizes.index(curve.chosen), 1 if goal.maximised else -1
    # Where errors count, a guess is a fair rule, and must be beaten by a standard error.
    rate = curve.validation[chosen] + curve.margins[chosen] * (not goal.maximised)
    return all(sign * (rate - goal.rate(guesses[inside])) > 1e-12 for inside in search.insides)
