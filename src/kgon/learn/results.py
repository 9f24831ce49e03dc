"""What `fit_shape` reports, while it runs and at the end."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Mask
from kgon.families import Family, Progress, Solution
from kgon.learn.objectives import Objective
from kgon.learn.rows import Rows
from kgon.model.gates import Gate, complete_rows, passes
from kgon.model.scores import Scores
from kgon.regions import Region

if TYPE_CHECKING:
    from kgon.theory.fitted import Guarantee


@dataclass(frozen=True)
class FitProgress(Progress):
    """A fit that is running. `value` and `bound` are scores of `objective`, as in ShapeFit."""

    objective: str = "errors"
    stage: str = ""
    """What is being done, such as "12 of 36 choices of columns left". It may be empty."""


@dataclass(frozen=True)
class RunnerUp:
    """Another choice of columns: the best score that was found on it, and the proven limit."""

    columns: tuple[int, ...]
    inside: bool
    score: float
    score_bound: float


@dataclass(frozen=True)
class ValidationCurve:
    """The objective's score at each size, as a rate: errors are a share of the rows."""

    size_name: str
    sizes: tuple[int, ...]
    training: tuple[float, ...]
    validation: tuple[float, ...]
    margins: tuple[float, ...]
    """How far each size's validation score may trail the best one and still do as well.

    For a number of inequalities, it is the standard error of the score.
    """
    chosen: int


@dataclass(frozen=True)
class Chance:
    """How many shuffles `matched` a finding, and how many were `unsettled` when time ran out."""

    permutations: int
    matched: int
    unsettled: int

    @property
    def p_value(self) -> float:
        return (1 + self.matched + self.unsettled) / (1 + self.permutations)

    def __str__(self) -> str:
        least = (1 + self.matched) / (1 + self.permutations)
        if self.unsettled:
            return f"p is between {least:.3g} and {self.p_value:.3g}"
        return f"p = {self.p_value:.3g}"


class MeritBounds(NamedTuple):
    """A shape's `merit`, the `ceiling` on its rivals', and whether it is proven the best."""

    merit: Fraction
    ceiling: Fraction
    optimal: bool


@dataclass(frozen=True)
class ShapeFit:
    """A shape on some columns of a table, its scores on the training rows, and its proof."""

    family: Family
    """The family that was searched, with its size filled in if that was "auto"."""
    columns: tuple[int, ...]
    inside: bool
    """True if the region holds the positive class, False if it holds the other rows."""
    solution: Solution
    """Its `bound` and `optimal` cover every choice of columns and both classes, if searched.

    For "errors", `value` is the weight of the inside class less the errors. For "balanced" it is
    1 - 2 * balanced error. For the others it is the score as a share of a perfect one.
    """
    scores: Scores
    goal: Objective
    """The objective that was used, with its floor if it has one."""
    score: float
    """The objective on the training rows."""
    score_bound: float
    """No shape has a better score than this."""
    runners_up: tuple[RunnerUp, ...] = ()
    validation: ValidationCurve | None = None
    note: str | None = None
    """For the user: that "auto" left errors or was hurried, or that no rows are told apart."""
    offered_columns: int | None = None
    """With the next three, what was searched, which `error_bound` has to pay for."""
    size_choices: int = 1
    orientations: int = 1
    weighted: bool = False
    unlabelled: int = 0
    """The training rows with a blank in `columns`. Scores and proof are of the other rows, and if
    there are any such, the proof covers these columns only."""
    chance: Chance | None = None
    """The outcome of the permutations, if there were any."""
    exact: bool = True
    """False if the shape aims at new rows. Its proof then covers its own columns and inside."""
    encoded: bool = False
    """Whether `columns` hold fills or levels that these same rows decided."""

    @classmethod
    def of(
        cls,
        family: Family,
        gate: Gate,
        rows: Rows,
        goal: Objective,
        bounds: MeritBounds,
        stopped: str | None,
        seconds: float,
        notes: Sequence[str],
    ) -> "ShapeFit":
        """The shape of `gate`, recounted on those of the `rows` that it can label."""
        (merit, ceiling, optimal), own = bounds, rows.on(gate.columns)
        value, top = (goal.value(each, gate.inside) for each in (merit, max(merit, ceiling)))
        bound, allowance = map(float, (value, top - value) if optimal else (top, 0))
        return cls(
            family,
            gate.columns,
            gate.inside,
            Solution(gate.region, float(value), bound, optimal, allowance, seconds, stopped),
            own.scores(gate.region.contains(own.points) == gate.inside),
            goal,
            goal.score(merit),
            goal.score(merit if optimal else ceiling),
            offered_columns=rows.points.shape[1],
            weighted=rows.weights is not None,
            unlabelled=len(rows) - len(own),
        )._noted(notes)

    @property
    def objective(self) -> str:
        """The name of `goal`, which is never "auto"."""
        return self.goal.name

    @property
    def beta(self) -> float:
        return self.goal.beta

    @property
    def meets_floor(self) -> bool:
        return not self.goal.floor or self.goal.floor.is_met(self.scores)

    @property
    def column_choices(self) -> int:
        """The number of choices of columns that the proof covers."""
        used = len(self.columns)
        return (
            1
            if self.unlabelled or not self.exact
            else math.comb(self.offered_columns or used, used)
        )

    @property
    def region(self) -> Region:
        return self.solution.region

    @property
    def gates(self) -> tuple[Gate, ...]:
        return (Gate(self.columns, self.region, self.inside),)

    def predict(self, points: ArrayLike) -> Mask:
        """Which rows are called positive: none that has a blank in `columns`.

        `points` has all the columns that the fit was given.
        """
        return rows_left(self.gates, points)[-1]

    def error_bound(self, delta: float = 0.05) -> "Guarantee":
        """A bound on the error on new rows, from the training errors alone.

        It holds with probability 1 - `delta` if the rows are independent draws from one source,
        and pays for every choice of columns, size and class inside. Weighted rows get no bound.
        """
        from kgon.theory.fitted import fitted_bound

        scores = self.scores
        bound = fitted_bound(
            self.family,
            round(scores.errors),
            round(scores.total),
            delta,
            len(self.columns),
            columns=self.offered_columns,
            sizes=self.size_choices,
            orientations=self.orientations,
            baseline=min(scores.positives, scores.negatives) / scores.total,
            weighted=self.weighted,
        )
        reason = "the same rows decided the fills of blanks, or the levels"
        return replace(bound, error=1.0, vacuous=True, reason=reason) if self.encoded else bound

    def validation_table(self) -> list[list[str]]:
        """The validation curve as rows of text, each with its heading; none if there is none."""
        if not (curve := self.validation):
            return []
        things = self.family.noun if curve.size_name == "count" else curve.size_name
        style = ".3f" if self.goal.maximised else ".2%"
        table = [[things, *map(str, curve.sizes)]]
        for kind, rates in {"training": curve.training, "validation": curve.validation}.items():
            table.append([f"{kind} {self.score_name}", *(f"{rate:{style}}" for rate in rates)])
        return table

    @property
    def score_name(self) -> str:
        """What a table calls the objective's rate."""
        return self.goal.title.replace("F-beta", f"F{self.beta:g}").removesuffix("s")

    def _noted(self, notes: Sequence[str]) -> "ShapeFit":
        """With `notes`, and one more if it misses its floor or tells no rows apart."""
        scores, last = self.scores, []
        if not self.meets_floor:
            sure = self.solution.optimal
            proven = "It is proven that no shape has" if sure else "None was found with"
            where = " on these columns" * bool(self.unlabelled)
            last = [f"The floor is not met. {proven} a {self.goal.floor}{where}."]
        elif not scores.selected or not scores.false_negatives + scores.true_negatives:
            last = ["No shape was found that does better than giving every row the same label."]
        return replace(self, note=" ".join([*notes, *last]) or None)


def gravest(stops: Iterable[str | None]) -> str | None:
    """What stopped a fit whose parts have these `stops`: "interrupt" before "time_limit"."""
    return min(filter(None, stops), default=None)


def rows_left(gates: Sequence[Gate], points: ArrayLike) -> list[Mask]:
    """The rows that are left after each gate. None is that has a blank in any gate's columns."""
    table = np.asarray(points)
    table = table[:, None] if table.ndim == 1 else table
    used = {c: table[:, c].astype(np.float64) for gate in gates for c in gate.columns}
    return passes(gates, used, complete_rows(used.values(), len(table)))[1:]
