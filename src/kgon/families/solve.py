"""The second step: search prepared points under one set of weights. No shape is placed yet."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Floats, Integers, Mask, Witness, chosen, positive_weight, weight_of
from kgon.families.base import Family
from kgon.families.prepare import Prepared, Problem, rows_of, weigh
from kgon.families.solution import Progress
from kgon.regions import Region, Union
from kgon.solvers.budget import Budget
from kgon.solvers.search import Search

_FEW_POINTS = 100  # for which a second search costs next to nothing
_MOST_RETRIES = 4


@dataclass(frozen=True)
class Result:
    """The best subset that a search found, and its proof, in the caller's weights exactly."""

    family: Family
    problem: Problem
    in_range: Mask
    live: Mask
    """The points that the solver saw: those in range whose labels do not cancel."""
    witness: Witness = field(repr=False)
    bound: Fraction
    """No shape of the family is worth more. Rounding is already allowed for."""
    optimal: bool = False
    stopped: str | None = None
    gap: float | None = 0
    """The gap that was asked for."""

    @property
    def allowance(self) -> Fraction:
        """The most that rounding has added to `bound`."""
        return self.problem.scale.allowance

    @cached_property
    def value(self) -> Fraction:
        unseen_are_weightless = self.problem.scale.proportional and self.in_range.all()
        return self.problem.worth(self._chosen if unseen_are_weightless else self.inside_points)

    @cached_property
    def inside_points(self) -> Mask:
        """The chosen points. Only a placed shape can say on which side the unseen ones fall."""
        return self._chosen if self.live.all() else self.region.contains(self.problem.points)

    @cached_property
    def inside(self) -> Mask:
        """The chosen rows."""
        return self.inside_points[self.problem.rows.index]

    @cached_property
    def region(self) -> Region:
        """The witness with edges midway between the points, as well as float64 allows."""
        points = self.problem.points
        if not self.witness:
            return Union((), points.shape[1])
        region = self.family.place(rows_of(points, self.live), self.witness)
        near = rows_of(points, self.in_range)
        if (
            len(near) == np.count_nonzero(self.live)
            or not chosen(cuts := region.cuts(near), len(near)).any()
        ):
            return region
        rivals = [self.family.place(near, cuts), region]  # clear of the cancelled points too
        return max(rivals, key=lambda rival: self.problem.worth(rival.contains(points)))

    @cached_property
    def _chosen(self) -> Mask:
        if self.live.all():
            return chosen(self.witness, len(self.live))
        inside = np.zeros(len(self.live), dtype=np.bool_)
        inside[self.live] = chosen(self.witness, int(np.count_nonzero(self.live)))
        return inside


def solve(
    family: Family,
    prepared: Prepared,
    weights: NDArray[Any],
    budget: Budget,
    *,
    gap: float | None = 0,
    beat: float | Fraction = 0,
    slack: float | Fraction = 0,
    start: Region | Result | None = None,
    method: str = "auto",
    watch: Callable[[Progress], None] | None = None,
) -> Result:
    """Search with one weight for each row; the options are those of `maximize`.

    `start` may also be a result for the same points, of this family at no larger size. The
    `method` may also be "local", for the family's local search alone.
    """
    problem = weigh(prepared, weights)
    scale, in_range = problem.scale, prepared.in_range
    # Points out of range are left out of the search, and the bound grants any shape their weight.
    whole = problem.weights if in_range.all() else problem.weights * in_range
    granted = positive_weight(problem.weights[~in_range])
    live, floor = whole != 0, max(scale.total(beat) - granted, 0)
    slack = 0 if scale.tier else scale.total(scale.surplus + Fraction(min(slack, 1e308)))
    search = Search(whole, gap or 0, slack, floor, budget)
    search.memo = prepared.memo(whole)
    if gap is None and len(live) > family.exact_up_to(problem.points.shape[1]):
        family.allow_default_gap(search, whole)
    if start is not None:
        cuts = _cuts(start, problem.points, live)
        search.offer(
            weight_of(rows_of(whole, live), chosen(cuts, int(np.count_nonzero(live)))), cuts
        )

    def report() -> None:
        if watch and not budget.stopped:
            value = scale.worth(search.value) if search.value else 0
            bound = scale.worth(search.bound + granted)
            watch(Progress(float(value), float(bound), budget.seconds, budget.compiling))

    def run(whole: Integers, search: Search) -> Result:
        seen = whole != 0
        with budget.abortable():
            if (whole >= 0).all():
                search.offer(search.bound, [np.ones((0, seen.sum()), dtype=np.bool_)])
            elif not budget.stopped and not search.done:
                others = {"sweep": family.sweep, "local": family.search_locally}
                solver = others.get(method, family.solve)
                solver(rows_of(prepared.coordinates, seen[in_range]), rows_of(whole, seen), search)
        stopped = budget.stopped if search.bound > search.cutoff else None
        bound = scale.worth(max(search.bound, search.value) + granted)
        closed = search.bound <= search.value
        return Result(family, problem, in_range, seen, search.best[1], bound, closed, stopped, gap)

    def work() -> Result:
        result = run(whole, search)
        if not in_range.all():
            return replace(result, optimal=result.value >= result.bound)
        return result if scale.proportional or not result.optimal else _confirm(result, run, budget)

    with budget.reporting(report) if watch else nullcontext():
        return budget.run(work)


def _confirm(result: Result, run: Callable[[Integers, Search], Result], budget: Budget) -> Result:
    """Decide whether the best shape for the integers is the best for the caller's weights.

    Round down the weights inside it, and up those outside. That favours every rival, so if it
    still wins, it is the best. Between shapes that tie, or nearly, this cannot decide.
    """
    problem, bound = result.problem, result.bound
    for _ in range(_MOST_RETRIES):
        close = bound - result.value <= (
            problem.scale.tolerance if len(result.live) > _FEW_POINTS else 0
        )
        if close or problem.rounded is None:
            break
        adverse = problem.weights - problem.rounded * result.inside_points
        floor = weight_of(adverse, result.inside_points)
        search = Search(adverse, floor=max(floor, 0), budget=budget)
        rival = run(adverse, search)
        if max(search.bound, search.value) <= floor:
            bound = result.value
        elif rival.value > result.value:
            result = rival
        else:
            result = replace(result, stopped=rival.stopped)
            break
    optimal = bound - result.value <= problem.scale.tolerance
    return replace(result, bound=max(bound, result.value), optimal=optimal)


def _cuts(start: Region | Result, points: Floats, live: Mask) -> Witness:
    if isinstance(start, Result):
        if (start.live >= live).all():
            return [part.compress(live[start.live], axis=1) for part in start.witness]
        start = start.region
    return start.cuts(rows_of(points, live))
