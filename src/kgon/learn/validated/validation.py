"""Choose how long a rule is, and how many terms it has, by rows that its design has not seen."""

from dataclasses import dataclass, replace

import numpy as np

from kgon.arrays import Floats
from kgon.learn.folds import simplest
from kgon.learn.objectives import Objective
from kgon.learn.results import ValidationCurve
from kgon.learn.validated.design import Density, Effort, RuleDesign
from kgon.learn.validated.floors import FloorOnRows
from kgon.learn.validated.rows import ScaledRows
from kgon.learn.validated.scope import Scope
from kgon.model.scores import Scores
from kgon.solvers.budget import Budget
from kgon.solvers.smooth.soft import SoftRows, SoftShape

_WORK = 7e8  # for the designs of all folds together
_COSTLY = 250_000  # rows times numbers, from which only two folds are designed
_DENSITY_DOUBT, _LENGTH_DOUBT = 0.05, 0.01  # of the loss's noise: what each step up must gain


@dataclass(frozen=True)
class Fold:
    """A design, and the `shares` of each row that it has not seen: one for each test of it."""

    design: RuleDesign
    shares: list[Floats]

    def losses(self, shapes: list[SoftShape], rows: SoftRows) -> list[float]:
        unseen = self.design.seen(_share_of(rows, np.sum(self.shares, axis=0)))
        return [unseen.measure(shape)[0] for shape in shapes]


def designed_folds(rows: ScaledRows, scope: Scope, whole: RuleDesign, budget: Budget) -> list[Fold]:
    """None at all if the rows or the time were too few.

    Of the design on all rows, they know only the class inside and the number of parts.
    """
    soft, parts = rows.soft(budget.stop), whole.best().part_count
    shares = list(dealt.shares) if (dealt := rows.folds()) else []
    if len(rows.rows) * whole.best().free.sum() > _COSTLY:
        shares = shares[:2]

    def design(share: Floats) -> Fold:
        seen = _share_of(soft, 1 - share)
        effort = Effort((parts, 1 + (parts == 1)), _WORK / len(shares))
        return Fold(RuleDesign.searched(seen, scope, (whole.inside,), effort, budget), [share])

    folds = [] if budget.stopped else budget.map(design, shares)
    return folds if all(fold.design.is_found for fold in folds) and not budget.stopped else []


def chosen_density(rows: SoftRows, folds: list[Fold], budget: Budget) -> Density:
    """The least density whose loss on unseen rows is about the least."""

    def losses(fold: Fold) -> list[float]:
        return fold.losses([fold.design.best(density) for density in Density], rows)

    doubts = _DENSITY_DOUBT * np.arange(len(Density))
    return Density(simplest(np.sum(budget.map(losses, folds), axis=0), doubts))


def length_curve(
    rows: ScaledRows,
    design: RuleDesign,
    folds: list[Fold],
    density: Density,
    objective: Objective,
    budget: Budget,
) -> tuple[ValidationCurve, SoftShape]:
    """The scores of each length, and the shape whose length is chosen.

    The choice goes by the soft loss, which is far less noisy than a count of errors.
    """
    soft, lengths = rows.soft(budget.stop), design.lengths(density)
    others = [fold.design for fold in folds if fold.design is not design]
    own, *theirs = budget.map(
        lambda each: each.by_length(lengths, density, budget), [design, *others]
    )
    ladders = theirs or [own]
    losses = [fold.losses(ladder, soft) for fold, ladder in zip(folds, ladders, strict=True)]
    chosen = lengths[simplest(np.sum(losses, axis=0), _LENGTH_DOUBT * np.arange(len(lengths)))]
    # For each length: the design's shape, and then those of the folds that speak for it.
    shapes = dict(zip(lengths, zip(own, *ladders, strict=True), strict=True))
    shape, *rivals = shapes[chosen]
    bagged = design.bagged(shape, others, density)
    if len(bagged) > chosen:
        chosen = len(bagged)
        shapes[chosen] = (bagged, *rivals)

    def rates(counts: Floats) -> tuple[float, ...]:
        return tuple(objective.rate(Scores(*each)) for each in counts.tolist())

    whole, lengths = Fold(design, [np.ones(len(rows.rows))]), sorted(shapes)
    trained, *tested = (
        cells
        for place, fold in enumerate([whole, *folds])
        for cells in _cells(fold, [shapes[length][place] for length in lengths], rows, objective)
    )
    margins = np.std([rates(each) for each in tested], axis=0, ddof=1) / np.sqrt(len(tested))
    scores = rates(trained), rates(np.sum(tested, axis=0)), tuple(margins.tolist())
    return ValidationCurve("inequalities", tuple(lengths), *scores, chosen), shapes[chosen][0]


def _cells(
    fold: Fold, shapes: list[SoftShape], rows: ScaledRows, objective: Objective
) -> list[Floats]:
    """For each test of a fold and each shape, the four counts. A floor is met in training first."""
    design, table = fold.design, rows.table[fold.design.columns]
    if objective.floor:
        share = 1 - np.sum(fold.shares, axis=0)
        seen = rows.part(share) if share.any() else rows
        floor = FloorOnRows(objective.floor, seen.rows, seen.table[design.columns], design.inside)
        moves = map(floor.moved, shapes)
        calls = np.array([(x.contains(table) == design.inside) & (rate >= 0) for rate, x in moves])
    else:
        calls = np.array([shape.contains(table) == design.inside for shape in shapes])
    classes = np.array([rows.rows.signed(1, 0), rows.rows.signed(0, 1)])
    return [np.hstack([said @ (classes * x).T for said in (calls, ~calls)]) for x in fold.shares]


def _share_of(rows: SoftRows, share: Floats) -> SoftRows:
    return replace(rows, weights=rows.weights * share).only(share > 0)
