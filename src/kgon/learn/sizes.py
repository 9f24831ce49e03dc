"""Choose the number of sides (faces, stripes, intervals, parts) by validation.

The rows are split at random into two halves. Each size is fitted on one half and scored on the
other, both ways round. The simplest size wins that trails the best by no more than chance would
explain, judged on the rows where the two disagree.

Work is shared. Each size starts from the shape of the one below. The largest usual size goes first:
a size that is far behind it is solved only roughly, and once a smaller shape is about as good on
its own half, the sizes between them need no search. On many points a local search does it all.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from operator import methodcaller

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.families import Family, Progress, Result, place, prepare
from kgon.learn.results import ValidationCurve
from kgon.learn.rows import Rows
from kgon.learn.tradeoff.candidate import Candidate, prices_for
from kgon.learn.workers import Trial, Workers
from kgon.solvers.budget import Budget

USUAL_SIZES = 8  # larger ones are tried only while they still help
_STANDARD_ERRORS = 2.0
_TOLERANCE, _LOCAL_TOLERANCE = 0.02, 0.005  # of the lighter class's weight, with proofs or without
_PROVEN_POINTS = 2_000
_MOST_ROWS = 10_000  # of one class in one half
_MOST_COPIES = 10**9  # NumPy draws from no larger a population


def validate(
    family: Family,
    rows: Rows,
    pilot: Candidate,
    either_inside: bool,
    workers: Workers,
    budget: Budget,
) -> ValidationCurve | None:
    """Score the sizes of `family` on `rows`, at the `pilot`'s prices. None if there was no time."""
    halves = Halves(rows)
    prices = prices_for(pilot.slope, rows)[0]
    weights = prices.weights(halves.rows, pilot.inside)
    folds = [_Fold(family, halves.rows, weights, own) for own in (~halves.second, halves.second)]
    held: list[list[Mask]] = []  # by size and fold: the rows given to the inside class
    curve = None

    def run(chosen: list[_Fold], trial: Callable[[_Fold], Trial]) -> dict[_Fold, Result]:
        results: dict[_Fold, Result] = {}
        workers.run(chosen, trial, results.__setitem__, budget, 1 / 12)
        return results

    for fold, result in run(folds, methodcaller("trial", USUAL_SIZES)).items():
        fold.top = result
    for size in range(1, family.largest_size + 1):
        if curve and size > max(USUAL_SIZES, curve.chosen + 2):
            break
        todo = [fold for fold in folds if fold.begin(size)]
        while todo:
            found = run(todo, methodcaller("trial", size))
            todo = [fold for fold, result in found.items() if fold.take(result)]
        if budget.stopped:
            break
        held.append([fold.held(fold.best, budget) for fold in folds])
        curve = _curve(str(family.size_name), halves, pilot, held)

    # With the other class inside, a smaller size may do: the gap between two intervals is one.
    while either_inside and curve and (size := curve.chosen - 1):
        own = dict(zip(folds, held[size - 1], strict=True))
        for fold, result in run(folds, lambda one: one.reversed(size, own[one])).items():  # noqa: B023
            if result.value > fold.left_out(own[fold]):
                own[fold] = ~fold.held(result, budget)
        held[size - 1] = list(own.values())
        curve = _curve(str(family.size_name), halves, pilot, held)
        if curve.chosen > size:
            break
    return curve


class _Fold:
    """Fits its `own` half of the rows, at one size after another."""

    def __init__(self, family: Family, rows: Rows, weights: Floats, own: Mask) -> None:
        self.family, self.rows, self.weights, self.own = family, rows, weights[own], own
        self.points = prepare(family.resized(USUAL_SIZES), rows.points[own])
        lighter = min(np.maximum(self.weights, 0).sum(), np.maximum(-self.weights, 0).sum())
        self.tolerance = (_LOCAL_TOLERANCE if self._guesses(USUAL_SIZES) else _TOLERANCE) * lighter
        self.best: Result | None = None
        """The best shape up to the present size."""
        self.top: Result | None = None
        """The best of the largest usual size."""
        self.live: Progress | None = None
        self._placed: tuple[Result | None, Mask] = None, np.zeros(len(rows), dtype=np.bool_)

    @property
    def _behind(self) -> float:
        return float(_value(self.top) - _value(self.best))

    @property
    def _slack(self) -> float:
        """A size that is far behind need only be shown to stay behind."""
        return max(self.tolerance, self._behind / 2)

    def begin(self, size: int) -> bool:
        """Move on to `size`. Returns whether it needs a search."""
        # A lead within the tolerance is no reason for the top size: those between were not tried.
        if size == USUAL_SIZES and self._behind > self.tolerance:
            self.best = self.top
        return size > USUAL_SIZES or self._behind > self.tolerance * (size > 1)

    def trial(self, size: int) -> Trial:
        return self._trial(size, self.weights, 0, self._slack, self.best)

    def _trial(
        self, size: int, weights: Floats, beat: float, slack: float, start: Result | None
    ) -> Trial:
        """Only the shape is wanted, so on many points a fresh local search stands for a proof."""
        family = self.family.resized(size)
        if self._guesses(size):
            return Trial(family, self.points, weights, 0, 0, None, local=True)
        return Trial(family, self.points, weights, beat, slack, start)

    def _guesses(self, size: int | None) -> bool:
        is_long = len(self.points.points) > _PROVEN_POINTS
        return is_long and self.family.resized(size or 1).has_local_search

    def take(self, result: Result) -> bool:
        """Keep a better shape. Returns whether its size now deserves a closer search."""
        if result.value <= _value(self.best):
            return False
        self.best = result
        is_wide = result.bound - result.value > 1.5 * self._slack
        return is_wide and not result.stopped and not self._guesses(result.family.size)

    def held(self, result: Result | None, budget: Budget) -> Mask:
        """The rows of both halves that a shape holds. It is placed only once."""
        if result is not None and result is not self._placed[0]:
            self._placed = result, place(result, budget).region.contains(self.rows.points)
        return self._placed[1]

    def left_out(self, held: Mask) -> float:
        """What the rows that are not `held` are worth to the other class."""
        return float(-self.weights[~held[self.own]].sum())

    def reversed(self, size: int, held: Mask) -> Trial:
        """A search for a shape that holds the other class, and does better than `held`."""
        return self._trial(size, -self.weights, self.left_out(held), self.tolerance, None)


def _value(result: Result | None) -> Fraction:
    return Fraction(0) if result is None else result.value


class Halves:
    """Two disjoint random subsamples, each with half of either class, or `_MOST_ROWS` of it.

    They do not depend on the order of the rows. A row of whole weight counts as that many rows,
    which may part. If the rows have groups that allow it, each half is of whole groups.
    """

    def __init__(self, rows: Rows) -> None:
        rows = rows.merged()
        counted = rows.whole and sum(rows.totals) < _MOST_COPIES
        copies = rows.masses.astype(np.int64) if counted else np.ones(len(rows), dtype=np.int64)
        sizes = rows.masses / copies

        rng = np.random.default_rng(0)
        drawn = np.zeros((2, len(rows)), dtype=np.int64)
        folds = rows.group_folds(2)
        for side in (False, True):
            own = np.flatnonzero(rows.positive == side)
            if folds is not None:
                for half in (0, 1):
                    part = own[folds[own] == half]
                    count = min(total := int(copies[part].sum()), _MOST_ROWS)
                    drawn[half, part] = rng.multivariate_hypergeometric(copies[part], count)
                    sizes[part] *= total / count
                continue
            left, total = copies[own], int(copies[own].sum())
            for half, count in enumerate((total // 2, total - total // 2)):
                drawn[half, own] = rng.multivariate_hypergeometric(left, min(count, _MOST_ROWS))
                left = left - drawn[half, own]
            sizes[own] *= total / min(total, 2 * _MOST_ROWS)

        halves, taken = np.nonzero(drawn)
        self.second: Mask = halves == 1
        self.copies = drawn[halves, taken]
        self.rows = replace(rows.take(taken), weights=self.copies * sizes[taken])
        """Together they stand for all the rows."""


def _curve(
    size_name: str, halves: Halves, pilot: Candidate, held: list[list[Mask]]
) -> ValidationCurve:
    """Compare the sizes by the rows that they call positive, in training and when tested."""
    trained = [np.where(halves.second, two, one) == pilot.inside for one, two in held]
    tested = [np.where(halves.second, one, two) == pilot.inside for one, two in held]
    objective = pilot.objective
    worth = objective.rate_per_positive(pilot.merit)
    stakes = halves.rows.signed(float(worth), float(-worth * pilot.slope))
    earned = [stakes[called].sum() for called in tested]
    best = int(np.argmax(earned))
    variances = stakes**2 / halves.copies
    margins = [
        _STANDARD_ERRORS * variances[called != tested[best]].sum() ** 0.5 for called in tested
    ]
    chosen = next(i for i, margin in enumerate(margins) if earned[i] + margin >= earned[best])

    def rates(calls: list[Mask]) -> tuple[float, ...]:
        return tuple(objective.rate(halves.rows.scores(called)) for called in calls)

    sizes = tuple(range(1, len(tested) + 1))
    return ValidationCurve(
        size_name, sizes, rates(trained), rates(tested), tuple(map(float, margins)), sizes[chosen]
    )
