"""Hill climbing on an outline, one side at a time, in floats. It proves nothing.

A side is moved to the best line of a small grid of slopes and shifts, and the grid then shrinks
around it. Only the points that the side can still reach take part, so the fine grids cost little.
"""

import numpy as np

from kgon.arrays import Floats
from kgon.compile.jit import inner_kernel, kernel, signed

_TURNS = 9
_BUCKETS = 64
_ZOOM = 0.3
_MOST_ZOOMS = 14
_FEW_POINTS = 4
_ACROSS, _ALONG, _WEIGHT, _EXCLUDERS = range(4)


def climb(places: Floats, weights: Floats, outline: Floats, reach: float, rounds: int) -> float:
    """Improve the outline in place, by turns of about `reach` at first, and return its value.

    A side with an infinite ρ is first brought in. One that then does harm is left out again.
    """
    notes = np.empty((4, len(weights))), np.empty(_BUCKETS + 1)
    return _climb(places, weights, outline, reach, rounds, *notes)


@kernel
def _climb(
    places: Floats,
    weights: Floats,
    outline: Floats,
    reach: float,
    rounds: int,
    near: Floats,
    sums: Floats,
) -> float:
    excluders, theta, rho, value = near[_EXCLUDERS], outline[0], outline[1], -np.inf
    for i in range(len(weights)):
        excluders[i] = 0
    for side in range(len(theta)):
        _count(places, theta[side], rho[side], excluders, signed(1))
    for done in range(rounds):
        for side in range(len(theta)):
            if done and rho[side] == np.inf:
                continue
            _count(places, theta[side], rho[side], excluders, signed(-1))
            turn, depth = reach, reach * (1 + abs(rho[side]))
            if rho[side] == np.inf:
                rho[side], depth = 1.5, 4.0
            count, shed = _gather(places, weights, theta[side], rho[side], turn, depth, near)
            if done and shed > 0:
                rho[side] = np.inf
                continue
            slope, shift = _best_line(near, count, turn, depth, sums)
            theta[side] += np.arctan(slope)
            rho[side] = (rho[side] + shift) / np.sqrt(1 + slope * slope)
            _count(places, theta[side], rho[side], excluders, signed(1))
        before, value, reach = value, 0.0, reach * 0.6
        for i in range(len(weights)):
            value += weights[i] * (excluders[i] == 0)
        if value <= before:
            break
    return value


@inner_kernel
def _count(places: Floats, theta: float, rho: float, excluders: Floats, change: int) -> None:
    cos, sin = np.cos(theta), np.sin(theta)
    for i in range(len(excluders)):
        excluders[i] += change * (places[0, i] * cos + places[1, i] * sin > rho)


@inner_kernel
def _in_reach(across: float, along: float, turn: float, depth: float) -> bool:
    """Whether a move on this grid and then on all finer ones may pass the point."""
    return abs(across) * (1 - _ZOOM) < depth + turn * abs(along)


@inner_kernel
def _gather(
    places: Floats,
    weights: Floats,
    theta: float,
    rho: float,
    turn: float,
    depth: float,
    near: Floats,
) -> tuple[int, float]:
    """Of what the other sides keep, note and count the points in reach, and weigh those shed."""
    cos, sin, count, shed = np.cos(theta), np.sin(theta), signed(0), 0.0
    for i in range(len(weights)):
        across = places[0, i] * cos + places[1, i] * sin - rho
        along = places[1, i] * cos - places[0, i] * sin
        near[_ACROSS, count], near[_ALONG, count], near[_WEIGHT, count] = across, along, weights[i]
        kept = near[_EXCLUDERS, i] == 0
        count += kept & _in_reach(across, along, turn, depth)
        shed += weights[i] * (kept & (across > 0))
    return count, shed


@inner_kernel
def _best_line(
    near: Floats, count: int, turn: float, depth: float, sums: Floats
) -> tuple[float, float]:
    """A good line across + slope * along = shift, from ever finer grids."""
    slope = shift = 0.0
    for _ in range(_MOST_ZOOMS):
        tilt, step = _best_on_grid(near, count, turn, depth, sums)
        slope, shift, turn, depth = slope + tilt, shift + step, turn * _ZOOM, depth * _ZOOM
        before, count = count, signed(0)
        for i in range(before):
            along = near[_ALONG, i]
            across = near[_ACROSS, i] + tilt * along - step
            near[_ACROSS, count], near[_ALONG, count] = across, along
            near[_WEIGHT, count] = near[_WEIGHT, i]
            count += _in_reach(across, along, turn, depth)
        if count < _FEW_POINTS:
            break
    return slope, shift


@inner_kernel
def _best_on_grid(
    near: Floats, count: int, turn: float, depth: float, sums: Floats
) -> tuple[float, float]:
    best, move, scale = -np.inf, (0.0, 0.0), _BUCKETS / (2 * depth)
    for step in range(_TURNS):
        slope = turn * ((step + 1) // 2) * (1 - 2 * (step % 2)) / (_TURNS // 2)
        for bucket in range(_BUCKETS + 1):
            sums[bucket] = 0
        for i in range(count):
            place = (near[_ACROSS, i] + slope * near[_ALONG, i] + depth) * scale
            sums[int(min(max(place, 0.0), _BUCKETS))] += near[_WEIGHT, i]
        total = 0.0
        for bucket in range(_BUCKETS):
            total += sums[bucket]
            if total > best:
                best, move = total, (slope, (bucket + 1) / scale - depth)
    return move
