"""Local search for a good true polygon. It proves nothing, but makes pruning bite.

An outline is a (2, sides) array of θ and ρ in polar coordinates. A side that is left out has an
infinite ρ. *Effort* is about the nanoseconds that a search may take, but is counted and not timed.
"""

from typing import NamedTuple

import numpy as np

from kgon.arrays import Floats, Integers, Mask, chosen, weight_of
from kgon.solvers.local_search import LocalSearch
from kgon.solvers.polygon.climbing import climb
from kgon.solvers.polygon.cuts import cuts_of
from kgon.solvers.polygon.nodes import Task
from kgon.solvers.polygon.polar import TURN, Polar, lines_of, outline_of
from kgon.solvers.subsample import spaced

_POINT_COST, _SIDE_COST = 18, 7000  # of one climb, for each side
_FEW_TRIES = 8  # a larger sample is worth more than further tries
_LEAST_SAMPLE = 2048
_CLOSE_UPS = 0.3  # the share of tries
_FEW_SHED = 12  # negatives


class Guess(NamedTuple):
    value: int
    cuts: Mask
    lines: Floats
    """Rows (qx, qy, px, py)."""


def counted(task: Task, lines: Floats) -> Guess:
    """The polygon of these lines, counted exactly."""
    cuts = cuts_of(task.points, lines)
    return Guess(weight_of(task.weights, chosen([cuts], len(task.points))), cuts, lines)


def from_best(task: Task, effort: float, guess: Guess | None = None) -> Guess:
    """Search on from the best shape so far, and offer the result."""
    search, held = task.search, held_positives(task)
    polar = task.polar_around(held)
    starts = [_enclosing(polar, held, task.sides, share) for share in (0.9, 1)]
    if guess:
        starts.append(outline_of(polar, guess.lines))
    elif len(held) < np.count_nonzero(task.weights > 0):
        starts.append(_enclosing(polar, held, 2 * task.sides + 4, 1))
    found = improved(task, polar, starts, effort, search.bound)
    search.offer(found.value, [found.cuts])
    return guess if guess and guess.value > found.value else found


def held_positives(task: Task) -> Integers:
    """Those in the best shape so far, or all if that is empty."""
    value, witness = task.search.best
    return np.flatnonzero((task.weights > 0) & (chosen(witness, len(task.points)) | (value == 0)))


def improved(task: Task, polar: Polar, starts: list[Floats], effort: float, enough: float) -> Guess:
    """The best polygon found from these outlines. The search ends once its value is `enough`."""
    sides, count = task.sides, len(task.weights)
    affordable = max(effort / (_FEW_TRIES * _POINT_COST * sides), _LEAST_SAMPLE, count / 32)
    rows, weights = task.sample(affordable)
    places, whole = polar.places[:2].take(rows, axis=1), len(rows) == count
    local = LocalSearch(task.search, starts[0], seed=int(effort))
    for start in starts:
        local.consider(*_fitted(start, sides, places, weights))

    def attempt() -> tuple[float, Floats]:
        if local.rng.random() < _CLOSE_UPS:
            return _close_up(places, weights, local.shape, local.rng)
        outline = _perturbed(local.shape, local.rng)
        return climb(places, weights, outline, 0.3, 3), outline

    tries = int(effort / (sides * (_POINT_COST * len(rows) + _SIDE_COST))) - len(starts)
    local.restart(
        attempt,
        tries,
        tries / 3 + 2,
        until=lambda: task.search.stopped or (whole and local.value >= enough),
    )
    outline = local.shape[:, local.shape[1] < np.inf].copy()
    if not task.search.stopped:
        reach = min(3 / np.sqrt(len(rows)), 0.1)
        climb(polar.places[:2], task.weights.astype(np.float64), outline, reach, 5)
    return counted(task, lines_of(polar, outline[:, outline[1] < np.inf]))


def _enclosing(polar: Polar, positives: Integers, sides: int, share: float) -> Floats:
    """The outline with equal angles, each side of which keeps this share of the `positives`."""
    theta, (x, y, _) = np.arange(sides) * (TURN / sides), polar.places[:, spaced(positives, 1024)]
    heights = np.sort(np.outer(np.cos(theta), x) + np.outer(np.sin(theta), y))
    return np.array([theta, heights[:, int(share * (len(x) - 1))] + 1e-6])


def _fitted(outline: Floats, sides: int, places: Floats, weights: Floats) -> tuple[float, Floats]:
    """A local optimum with exactly `sides` sides, and before it its value."""
    while outline.shape[1] > sides:
        normals = np.array([np.cos(outline[0]), np.sin(outline[0])]).T
        spare = least_useful(normals @ places <= outline[1, :, None], weights)
        outline = np.delete(outline, spare, axis=1).copy()
        if sides < outline.shape[1] <= sides + 2:
            climb(places, weights, outline, 0.2, 1)
    absent = np.array([np.arange(sides) * (TURN / sides), np.full(sides, np.inf)])
    outline = np.hstack([outline, absent])[:, :sides].copy()
    return climb(places, weights, outline, 0.2, 3), outline


def least_useful(cuts: Mask, weights: Floats | Integers) -> int:
    return int(np.argmax(_shed_alone(cuts, weights)))


def has_spare_side(task: Task, guess: Guess) -> bool:
    """Whether some side gains next to nothing."""
    typical = task.weights.mean(where=task.weights < 0)
    return (
        len(guess.cuts) < task.sides
        or _shed_alone(guess.cuts, task.weights).max() > _FEW_SHED * typical
    )


def main_line(task: Task, guess: Guess) -> Floats | None:
    """The side that gains most. It is the least in doubt, so the seam should cross it."""
    return (
        guess.lines[np.argmin(_shed_alone(guess.cuts, task.weights))] if len(guess.lines) else None
    )


def _shed_alone(cuts: Mask, weights: Floats | Integers) -> Floats:
    """The weight that each cut sheds and all others keep."""
    alone = np.flatnonzero(cuts.sum(axis=0, dtype=np.int16) == len(cuts) - 1)
    return np.einsum("ij,j->i", ~cuts.take(alone, axis=1), weights.take(alone))


def _close_up(
    places: Floats, weights: Floats, outline: Floats, rng: np.random.Generator
) -> tuple[float, Floats]:
    """A try at the scale of some point's neighbours, which finds clusters within clusters."""
    centre = places[:, rng.integers(len(weights))]
    offsets, count = places - centre[:, None], int((len(weights) - 1) ** rng.uniform(0.4, 1))
    scale = np.partition(np.abs(offsets).max(axis=0), count)[count] + 1e-100

    def shifts(theta: Floats) -> Floats:
        return centre[0] * np.cos(theta) + centre[1] * np.sin(theta)

    moved = _perturbed(np.array([outline[0], (outline[1] - shifts(outline[0])) / scale]), rng)
    value = climb(offsets / scale, weights, moved, 0.3, 3)
    return value, np.array([moved[0], moved[1] * scale + shifts(moved[0])])


def _perturbed(outline: Floats, rng: np.random.Generator) -> Floats:
    """A changed copy, with the side that was changed first."""
    sides, moved, (turn, kind) = outline.shape[1], outline.copy(), rng.random(2)
    side, other = rng.integers(sides, size=2)
    if kind < 0.2:
        moved[0] += (turn - 0.5) * TURN / sides
    elif kind < 0.5:  # put one side beside another, to share its work
        moved[:, side] = outline[:, other]
        moved[0, side] += (turn - 0.5) * 2 * TURN / sides
    elif kind < 0.8:
        moved[:, side] = turn * TURN, np.inf
    else:  # begin afresh
        moved[0], moved[1] = (turn + rng.permutation(sides) / sides) * TURN, np.inf
    moved[:, [0, side]] = moved[:, [side, 0]]
    return moved
