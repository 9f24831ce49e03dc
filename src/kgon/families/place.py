"""The last step: turn the winning subset into a shape with short numbers, and recount it."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from kgon.arrays import Floats, Mask, chosen
from kgon.families.prepare import Prepared
from kgon.families.solution import Solution
from kgon.families.solve import Result, solve
from kgon.families.weights import LARGEST_FLOAT
from kgon.geometry.scaling import far_values
from kgon.regions import Region, Union
from kgon.regions.rounding import shortest
from kgon.solvers.budget import Budget

_NOISE = 2.0**-49  # some roundings, of numbers below 1
_GRACE = 0.25  # seconds past the time limit, in which to replace a shape that cannot be placed
_SMALL = 100_000  # entries of a table; on a larger one, that would take longer


def place(result: Result, budget: Budget) -> Solution:
    """The result as a region. It is optimal only if that region is recounted at the bound."""
    problem, region = result.problem, result.region
    inside = region.contains(problem.points)
    value, wanted = problem.worth(inside), max(result.value, Fraction(0))
    for rival in _substitutes(result, budget) if value < wanted else ():
        held = rival.contains(problem.points)
        if (worth := problem.worth(held)) > value:
            region, inside, value = rival, held, worth
        if value >= wanted:
            break
    bound = max(result.bound, value)
    tolerance = 0 if problem.scale.proportional else problem.scale.tolerance
    optimal = value == bound or (result.optimal and bound - value <= tolerance)
    stopped = None if optimal else result.stopped
    return Solution(
        shortest(region, problem.points, inside),
        float(value),
        _float_above(bound),
        optimal,
        _float_above(result.allowance + _float_error(value, bound)),
        budget.seconds,
        "interrupt" if budget.stopped == "interrupt" else stopped,
    )


def _substitutes(result: Result, budget: Budget) -> Iterator[Region]:
    """Shapes for when the best subset hangs on more digits than a region in float64 has."""
    family, problem = result.family, result.problem
    if budget.stopped == "time_limit" and problem.points.size <= _SMALL:
        budget = Budget(_GRACE, budget.threads)

    def best(points: Floats, kept: Mask) -> Region:
        prepared = Prepared(family, points, np.float64)
        return solve(family, prepared, problem.weights[kept], budget, gap=result.gap).region

    yield Union((), problem.points.shape[1])
    points = problem.points[result.in_range]
    steps = np.column_stack([_even_steps(column) for column in points.T])
    if (steps != points).any() and not budget.stopped:
        cuts = best(steps, result.in_range).cuts(steps)
        if chosen(cuts, len(steps)).any():
            yield family.place(points, cuts)
    for points, kept in _simplified(problem.points, result.in_range):
        if not budget.stopped:
            yield best(points[kept], kept)


def _even_steps(column: Floats) -> Floats:
    """The column as whole steps, if it is that but for rounding: standardised grades, say."""
    levels, index = np.unique(column, return_inverse=True)
    levels = np.ldexp(levels, -math.frexp(np.abs(levels).max())[1])  # less than 1 in size
    gaps = np.diff(levels)
    if not len(gaps) or gaps.min() < 2 * _NOISE:
        return column
    steps = np.append(0, np.rint(gaps / gaps.min()).cumsum())
    errors = levels - levels[0] - steps * ((levels[-1] - levels[0]) / steps[-1])
    return steps[index] if np.abs(errors).max() <= _NOISE else column


def _simplified(points: Floats, kept: Mask) -> Iterator[tuple[Floats, Mask]]:
    """The points without placeholders; then rounded to a millionth of their usual or top size."""
    near = ~np.any([far_values(column) for column in points.T], axis=0)
    if not near.all():
        yield points, near
    points = np.where(kept[:, None], points, 0)
    sizes = np.abs(points)
    for size in (np.median(sizes, axis=0), sizes.max(axis=0)):
        exponents = np.frexp(np.where(size > 0, size, sizes.max(axis=0)))[1]
        step = np.ldexp(1.0, np.maximum(exponents - 20, -1074))
        yield np.rint(points / step) * step, kept


def _float_above(number: Fraction) -> float:
    nearest = float(min(number, LARGEST_FLOAT))
    return nearest if nearest >= number else math.nextafter(nearest, math.inf)


def _float_error(value: Fraction, bound: Fraction) -> Fraction:
    """How far it moves the two apart to report them as floats."""
    if float(value) == value and _float_above(bound) == bound:
        return Fraction(0)
    return 2 * Fraction(math.ulp(float(value)))
