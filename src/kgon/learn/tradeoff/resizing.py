"""Shrink or grow a shape, all edges alike, until its counts just meet a constraint."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.families import Result
from kgon.families.prepare import weigh
from kgon.learn.rows import Rows
from kgon.learn.tradeoff.plane import Line
from kgon.regions import Ball, Box, Polytope, Region, Union
from kgon.regions.union import parts_of

_TIED = 1e-9  # standard deviations; depths that are closer may differ by rounding alone


def best_margins(
    depths: Floats, rows: Rows, constraint: Line, barred: Mask | bool = False, tied: float = _TIED
) -> list[float]:
    """The depths beyond which the rows meet a constraint with the most recall, and most precision.

    Each is midway between two rows. There are none if the constraint cannot be met.
    """
    order = np.argsort(-depths, kind="stable")
    depths = np.append(depths[order], depths[order[-1]] - 1)
    true, false = (rows.signed(*factors)[order].cumsum() for factors in ((1, 0), (0, 1)))
    reward, penalty, most = map(float, constraint)
    noise = (abs(reward) * true + abs(penalty) * false) * 2.0**-50  # so that a tie meets it
    allowed = (reward * true - penalty * false <= most + noise) & (-np.diff(depths) > tied)
    allowed &= np.broadcast_to(barred, len(rows))[order].cumsum() == 0
    if not len(lasts := np.flatnonzero(allowed & (true > 0))):
        return []
    best = (lasts[rate[lasts].argmax()] for rate in (true, true / (true + false)))
    return [depths[last] / 2 + depths[last + 1] / 2 for last in best]


def resized(
    result: Result, rows: Rows, inside: bool, constraint: Line, barred: Mask
) -> Iterator[Result]:
    """The shape with all its edges moved alike, to each of its `best_margins`."""
    problem, sign = result.problem, 1 if inside else -1
    with np.errstate(all="ignore"):
        scale = np.nan_to_num(problem.points.std(axis=0), posinf=0)
        scale[scale == 0] = 1
        depths = sign * result.region.depth(rows.points, scale)
        margins = best_margins(depths, rows, constraint, barred)
    for margin in filter(np.isfinite, dict.fromkeys(margins)):
        parts = (_inset(part, sign * margin * scale) for part in parts_of(result.region))
        moved = Union(filter(None, parts), len(scale))
        cuts = moved.cuts(problem.points[result.live])
        # Under the trial's own weights it may be worth less than nothing, and would not be placed.
        own = weigh(problem.rows, np.where(moved.contains(rows.points), 1, -1))
        yield replace(result, problem=own, witness=[x for x in cuts if x.all(axis=0).any()])


def _inset(part: Region, steps: Floats) -> Region | None:
    """A convex part with every edge moved inwards, if anything is left of it."""
    if isinstance(part, Polytope):
        lengths = np.hypot.reduce(part.normals * steps, axis=1, initial=0)
        return Polytope(part.normals, part.offsets - np.sign(steps[0]) * lengths)
    if isinstance(part, Ball):
        return Ball(part.center, radius) if (radius := part.radius - steps.mean()) >= 0 else None
    assert isinstance(part, Box)
    low, high = part.low + steps, part.high - steps
    return Box(low, high) if (low <= high).all() else None
