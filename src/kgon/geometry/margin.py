"""The direction that separates point sets by the widest margin (Wolfe's nearest-point method).

The widest gap between two sets is the shortest vector in the hull of their differences. This is
floating point: it only places a shape that has been chosen, and the shape is then recounted.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from kgon.arrays import Floats

Pair = tuple[Floats, ...]
_FEW = 4096
_ROUNDS = 30
_MOST_COLUMNS = 12  # beyond this, Wolfe's steps are too many to take in Python


def widest_direction(pairs: Sequence[Pair]) -> Floats:
    """The unit vector along which each (low, high) pair of sets is farthest apart, at the worst.

    Sets are (dimension, count) arrays. If no direction separates them, any may be returned.
    """
    low, high = pairs[0]
    state = (high[:, 0] - low[:, 0])[None], np.ones(1), high[:, 0] - low[:, 0]
    # Large sets are stood in for by a few of their points, and those grow until none is missing.
    few = [tuple(side[:, :: side.shape[1] // _FEW + 1] for side in pair) for pair in pairs]
    wide, direction = len(low) > _MOST_COLUMNS, np.zeros(0)
    for _ in range(_ROUNDS):
        state = state if wide else _approach(few, *state)
        before, direction = direction, _by_newton(few) if wide else state[2]
        stuck = np.array_equal(before, direction)
        if stuck or all(side.shape[1] < _FEW for pair in pairs for side in pair):
            break
        fronts = [(_front(low, direction), _front(high, -direction)) for low, high in pairs]
        if wide:
            if (gap := _gap(few, direction)) <= 0 or _gap(fronts, direction) >= 0.9 * gap:
                break
        elif _is_nearest(fronts, state[0], direction)[0]:
            break
        few = [
            tuple(map(np.hstack, zip(*both, strict=True))) for both in zip(few, fronts, strict=True)
        ]
    return _unit(direction)


def _gap(pairs: Sequence[Pair], direction: Floats) -> float:
    return min(float(_closest(low, high, direction) @ direction) for low, high in pairs)


def _unit(vector: Floats) -> Floats:
    length = np.linalg.norm(vector)
    return vector / length if length else np.eye(len(vector))[0]


def _by_newton(pairs: Sequence[Pair]) -> Floats:
    """A short z with `rows @ z` near 1 or above: the soft margin, made ever harder.

    z is the direction and then each pair's offset, in a unit so large that it hardly adds length.
    """
    dimension, offsets = len(pairs[0][0]), 30 * np.eye(len(pairs))
    rows = np.vstack(
        [
            sign * np.column_stack([side.T, np.tile(offset, (side.shape[1], 1))])
            for pair, offset in zip(pairs, offsets, strict=True)
            for sign, side in zip((-1, 1), pair, strict=True)
        ]
    )
    best = np.zeros(rows.shape[1])
    with suppress(np.linalg.LinAlgError):  # the ridge is lost in rounding
        for ridge in 0.01 ** np.arange(8):
            best = _soft_margin(rows, best, ridge)
            if (rows @ best).min() > 0.8:
                break
    return _unit(best[:dimension])


def _soft_margin(rows: Floats, z: Floats, ridge: float) -> Floats:
    """Minimise ridge |z|² plus the squared shortfalls of `rows @ z` from 1, by Newton's method."""
    shortfalls = 1 - rows @ z
    for _ in range(_ROUNDS):
        short = rows[active := shortfalls > 0]
        step = np.linalg.solve(short.T @ short + ridge * np.eye(len(z)), short.sum(axis=0)) - z
        rises, length = rows @ step, 1.0
        for change in 0.5 ** np.arange(1, 20):  # bisect for where the slope is 0
            slope = ridge * (z + length * step) @ step
            slope -= np.maximum(shortfalls - length * rises, 0) @ rises
            length -= np.sign(slope) * change
        z, shortfalls = z + length * step, shortfalls - length * rises
        if np.array_equal(active, shortfalls > 0):
            break
    return z


def _approach(
    pairs: Sequence[Pair], corral: Floats, shares: Floats, nearest: Floats
) -> tuple[Floats, Floats, Floats]:
    """Move `nearest`, the mean of the corners in `corral` by their `shares`, towards the origin."""
    tried = set()  # with rounding, a corner may seem better and be dropped again at once
    for _ in range(100 * len(nearest)):
        finished, corner = _is_nearest(pairs, corral, nearest)
        if finished or (step := corral.tobytes() + corner.tobytes()) in tried:
            break
        tried.add(step)
        closer = _shrink(np.vstack([corral, corner]), np.append(shares, 0.0))
        if len(closer[0]) > len(nearest) or not closer[2].any():  # the hulls meet
            break
        corral, shares, nearest = closer
    return corral, shares, nearest


def _is_nearest(pairs: Sequence[Pair], corral: Floats, nearest: Floats) -> tuple[bool, Floats]:
    """Whether no new difference leads nearer to the origin, and the one that does best."""
    corner = min((_closest(low, high, nearest) for low, high in pairs), key=nearest.__matmul__)
    known = (corral == corner).all(axis=1).any()
    return bool(known or corner @ nearest >= (nearest @ nearest) * (1 - 1e-12)), corner


def _front(points: Floats, direction: Floats) -> Floats:
    """The points that lie farthest along `direction`."""
    heights = direction @ points
    sample = heights[:: len(heights) // (8 * _FEW) + 1]
    rank = len(sample) - min(max(_FEW * len(sample) // (4 * len(heights)), 1), len(sample))
    return points.compress(heights >= np.partition(sample, rank)[rank], axis=1)


def _closest(low: Floats, high: Floats, direction: Floats) -> Floats:
    return high[:, np.argmin(direction @ high)] - low[:, np.argmax(direction @ low)]


def _shrink(corral: Floats, shares: Floats) -> tuple[Floats, Floats, Floats]:
    """Drop corners until the point of their span nearest the origin lies in their hull."""
    while True:
        target, nearest = _nearest_in_span(corral)
        if (target >= 0).all():
            return corral, target, nearest
        leaving = np.flatnonzero(target < 0)
        steps = shares[leaving] / (shares[leaving] - target[leaving])
        keep = np.arange(len(corral)) != leaving[np.argmin(steps)]
        corral, shares = corral[keep], np.maximum(shares + steps.min() * (target - shares), 0)[keep]


def _nearest_in_span(corral: Floats) -> tuple[Floats, Floats]:
    if len(corral) == 1:
        return np.ones(1), corral[0]
    edges = (corral[1:] - corral[0]).T
    inverse = np.linalg.lstsq(edges, np.eye(len(edges)), rcond=1e-15)[0]  # as `pinv`, but quicker
    steps = -inverse @ corral[0]
    nearest = corral[0] + edges @ steps
    nearest -= edges @ (inverse @ nearest)  # a thin gap is mostly rounding until projected again
    return np.append(1 - steps.sum(), steps), nearest
