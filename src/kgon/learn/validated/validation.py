"""Choose how long a rule is, and how many terms it has, by designing it afresh in each fold."""

from dataclasses import dataclass, replace

import numpy as np

from kgon.arrays import Floats
from kgon.learn.folds import simplest
from kgon.learn.objectives import Objective
from kgon.learn.results import ValidationCurve
from kgon.learn.validated.design import LIBERTIES, Design, Effort
from kgon.learn.validated.rows import ScaledRows
from kgon.learn.validated.scope import Scope
from kgon.model.scores import Scores
from kgon.solvers.budget import Budget
from kgon.solvers.smooth.soft import SoftRows, SoftShape

_WORK = 2e7
_COSTLY = 250_000  # rows times numbers, from which only two folds are designed
_LIBERTY_DOUBT, _LENGTH_DOUBT = 0.3, 0.05  # of the loss's noise: what each step up must gain


@dataclass(frozen=True)
class Fold:
    """A design on some rows, and the `share` of each row that it has not seen."""

    design: Design
    share: Floats

    def loss(self, shape: SoftShape, rows: SoftRows) -> float:
        return self.design.seen(_share_of(rows, self.share)).measure(shape)[0]


def designed_folds(rows: ScaledRows, scope: Scope, whole: Design, budget: Budget) -> list[Fold]:
    """None at all if the rows or the time were too few.

    Of the design on all rows, they know only the class inside and the number of parts.
    """
    soft, parts = rows.soft(budget.stop), whole.best(1).part_count
    shares = list(dealt.shares) if (dealt := rows.folds()) else []
    if len(rows.rows) * whole.best(1).free.sum() > _COSTLY:
        shares = shares[:2]
    effort = Effort((parts, 1 + (parts == 1)), _WORK)

    def design(share: Floats) -> Fold:
        seen = _share_of(soft, 1 - share)
        return Fold(Design.searched(seen, scope, (whole.inside,), effort, budget), share)

    folds = [] if budget.stopped else budget.map(design, shares)
    return folds if all(fold.design.is_found for fold in folds) and not budget.stopped else []


def chosen_liberty(rows: SoftRows, folds: list[Fold], budget: Budget) -> int:
    """The least liberty whose loss on unseen rows is about the least."""

    def losses(fold: Fold) -> list[float]:
        return [fold.loss(fold.design.best(liberty), rows) for liberty in range(LIBERTIES)]

    return simplest(
        np.sum(budget.map(losses, folds), axis=0), _LIBERTY_DOUBT * np.arange(LIBERTIES)
    )


def length_curve(
    rows: ScaledRows,
    design: Design,
    folds: list[Fold],
    liberty: int,
    objective: Objective,
    budget: Budget,
) -> tuple[ValidationCurve, SoftShape]:
    """The scores of each length, and the shape whose length is chosen.

    The choice goes by the soft loss, which is far less noisy than a count of errors.
    """
    soft, lengths = rows.soft(budget.stop), design.lengths(liberty)
    designs = [design, *(fold.design for fold in folds)]
    own, *others = budget.map(lambda each: each.by_length(lengths, liberty), designs)
    pairs = list(zip(folds, others, strict=True))
    losses = [[fold.loss(shape, soft) for shape in shapes] for fold, shapes in pairs]
    chosen = simplest(np.sum(losses, axis=0), _LENGTH_DOUBT * np.arange(len(lengths)))
    classes = np.array([rows.rows.signed(1, 0), rows.rows.signed(0, 1)]).T

    def cells(each: Design, shapes: list[SoftShape], share: Floats) -> Floats:
        calls = np.array([each.calls(shape, soft) for shape in shapes])
        return np.hstack([(calls * share) @ classes, (~calls * share) @ classes])

    def rates(counts: Floats) -> tuple[float, ...]:
        return tuple(objective.rate(Scores(*each)) for each in counts.tolist())

    tested = np.array([cells(fold.design, shapes, fold.share) for fold, shapes in pairs])
    margins = np.std([rates(each) for each in tested], axis=0, ddof=1) / np.sqrt(len(folds))
    curve = ValidationCurve(
        "inequalities",
        tuple(lengths),
        rates(cells(design, own, np.ones(len(classes)))),
        rates(tested.sum(axis=0)),
        tuple(margins.tolist()),
        lengths[chosen],
    )
    return curve, own[chosen]


def _share_of(rows: SoftRows, share: Floats) -> SoftRows:
    return replace(rows, weights=rows.weights * share).only(share > 0)
