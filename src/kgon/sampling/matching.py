"""Pairs of points in the plane that no line splits many of, and a proof of how many it can."""

import numpy as np
from scipy.spatial import KDTree

from kgon.arrays import Floats, Integers, Mask
from kgon.compile.jit import kernel
from kgon.geometry.lanes import LANES, lowest_lane, masked_sum, sign_words
from kgon.solvers.subsample import spaced

_NEIGHBOURS = 5
_LINES = 1024
_DOUBLINGS = 6  # the most crossed line weighs 2**this times as much as one that is not crossed
_PROJECTIONS = 30_000_000


def low_crossing_pairs(
    points: Floats, shares: Floats, most: int, rng: np.random.Generator
) -> Integers:
    """Up to `most` disjoint pairs of the distinct points, by Welzl's reweighting, in batches.

    Test lines pass through random points. Each batch takes, among near neighbours, the pairs that
    the least weight of lines crosses, and then the lines that were crossed most grow heavier. No
    guarantee rests on this: `most_split` measures the result.
    """
    plane = _whitened(points)[0]
    ends = np.column_stack([plane, np.ones(len(plane))])
    lines = np.cross(*ends[rng.integers(len(ends), size=(2, _LINES))])
    blocks = np.ascontiguousarray(lines.reshape(-1, LANES, 3).transpose(0, 2, 1))
    sides = _sides(ends, blocks)
    ranks = np.column_stack([_ranks(column) for column in plane.T])
    ranks += np.linspace(0, 0.5, len(ranks))[:, None]  # parts the points that rounding has joined
    free, crossed = np.ones(len(points), dtype=np.bool_), np.zeros((len(blocks), LANES))
    batches, most = [], min(most, len(points) // 2)
    while most:
        left = np.flatnonzero(free)
        tree = KDTree(ranks[left], balanced_tree=False, compact_nodes=False)
        near = tree.query(ranks[left], range(2, min(_NEIGHBOURS + 1, len(left)) + 1))[1]
        pairs = np.column_stack([left.repeat(near.shape[1]), left[near.ravel()]])
        line_weights = np.exp2(4 + _DOUBLINGS * crossed / (crossed.max() or 1)).astype(np.int64)
        costs = (_crossings(pairs, sides, line_weights) + 1) * shares[pairs].sum(axis=1) ** 2
        pairs = pairs[np.argsort(costs, kind="stable")]
        taken = _take(pairs, min(most, len(left) // 4 + 1), sides, free, crossed)
        batches.append(pairs[:taken].copy())
        most -= taken
    return np.concatenate(batches)


def most_split(segments: Floats, loads: Floats) -> float:
    """An upper bound on the total load of the (pair, end, column) segments that one line meets.

    Normals are taken a range at a time. Every normal in a range mixes the range's two ends, so a
    segment's projection lies between the least and the greatest of its four at those ends.
    """
    plane, rounding = _whitened(segments.reshape(-1, 2))
    ranges = int(np.clip(_PROJECTIONS / len(loads), 16, 16 * np.sqrt(len(loads)) + 16))
    angles = np.linspace(0, np.pi, ranges + 1)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    normals[-1] = -normals[0]
    rounding = rounding.reshape(-1, 2).max(axis=1)
    most = _deepest_overlap(plane.reshape(-1, 4), rounding, loads, normals, 8 * ranges)
    return most + 1e-15 * len(loads) * loads.sum()


def _whitened(points: Floats) -> tuple[Floats, Floats]:
    """An affine image of the points with a round core, and a bound on each one's rounding."""
    few = spaced(points, 2048)
    center = np.median(few, axis=0)
    offsets = points / 2 - center / 2
    typical, largest = np.median(np.abs(offsets), axis=0), np.abs(offsets).max(axis=0)
    offsets /= np.where(typical > largest * 1e-100, typical, largest + (largest == 0))
    core = offsets[:: len(points) // 2048 + 1]
    core = core / np.hypot(*core.T).clip(2)[:, None]
    spreads, axes = np.linalg.eigh(core.T @ core / len(core) + 1e-12 * np.eye(2))
    stretch = axes / np.sqrt(spreads) / 2
    return offsets @ stretch, 1e-14 * np.abs(offsets) @ np.abs(stretch).sum(axis=1)


def _ranks(values: Floats) -> Floats:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[inverse]


@kernel
def _sides(ends: Floats, blocks: Floats) -> Integers:
    """For each point, one bit for its side of each line."""
    sides = np.empty((len(ends), len(blocks)), np.int64)
    for point in range(len(ends)):
        for block in range(len(blocks)):
            sides[point, block] = sign_words(blocks, block, ends[point], 0.0)[0]
    return sides


@kernel
def _crossings(pairs: Integers, sides: Integers, line_weights: Integers) -> Integers:
    """The weight of the lines that pass between each pair."""
    totals = np.empty(len(pairs), np.int64)
    for pair in range(len(pairs)):
        total = 0
        for block in range(len(line_weights)):
            between = sides[pairs[pair, 0], block] ^ sides[pairs[pair, 1], block]
            if between:
                total += masked_sum(line_weights, block, between)
        totals[pair] = total
    return totals


@kernel
def _take(pairs: Integers, most: int, sides: Integers, free: Mask, crossed: Floats) -> int:
    """Move the first `most` pairs of free points to the front, and say how many there were."""
    taken = 0
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        if taken < most and a != b and free[a] and free[b]:
            free[a] = free[b] = False
            pairs[taken, 0], pairs[taken, 1] = a, b
            taken += 1
            for block in range(len(crossed)):
                between = sides[a, block] ^ sides[b, block]
                while between:
                    crossed[block, lowest_lane(between)] += 1
                    between &= between - 1
    return taken


@kernel
def _deepest_overlap(
    segments: Floats, rounding: Floats, loads: Floats, normals: Floats, buckets: int
) -> float:
    deepest, steps = 0.0, np.empty(2 * buckets + 3)
    for turn in range(len(normals) - 1):
        for bucket in range(len(steps)):
            steps[bucket] = 0.0
        for pair in range(len(loads)):
            low, high = np.inf, -np.inf
            for normal in (turn, turn + 1):
                for end in (0, 2):
                    height = segments[pair, end] * normals[normal, 0]
                    height += segments[pair, end + 1] * normals[normal, 1]
                    low, high = (
                        min(low, height - rounding[pair]),
                        max(high, height + rounding[pair]),
                    )
            # x / (1 + |x|) keeps order, and gives far outliers a bucket too.
            steps[int((low / (1 + abs(low)) + 1) * buckets - 1e-6)] += loads[pair]
            steps[int((high / (1 + abs(high)) + 1) * buckets + 1e-6) + 1] -= loads[pair]
        depth = 0.0
        for bucket in range(len(steps)):
            depth += steps[bucket]
            deepest = max(deepest, depth)
    return deepest
