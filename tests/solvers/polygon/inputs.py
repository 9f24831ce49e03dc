"""Inputs of 40 to 100 points on which most of the polygon solver's pruning runs."""

import numpy as np


def rival_clusters(rng, count):
    """Three tight groups of about equal worth, far apart, among negatives."""
    centres = rng.integers(0, 400, (3, 2))[np.arange(count // 2) % 3]
    positives = centres + rng.integers(-25, 26, centres.shape)
    points = np.vstack([positives, rng.integers(-30, 430, (count - len(positives), 2))])
    return points, np.where(np.arange(count) < len(positives), 2, -3)


def slivers(rng, count):
    """Three nearly coincident lines of points, with most positives on the middle one."""
    along, across = rng.integers(0, 40, count), rng.integers(-1, 2, count)
    points = np.c_[1000 * along, 371 * along + across]
    return points, np.where((across == 0) != (rng.random(count) < 0.15), 1, -1)


def lattice(rng, count):
    points = rng.integers(0, 9, (count, 2))
    central = np.hypot(*(points - 4).T) < rng.uniform(1, 5, count)
    return points, np.where(central, 1, -1) * rng.integers(1, 4, count)


def piled_on_the_axes(rng, count):
    points = np.round(rng.normal(size=(count, 2)) * 50).clip(0)
    return points, np.where(points.sum(axis=1) < rng.uniform(0, 120, count), 1, -1)


def clouds(rng, count):
    signs = rng.choice([-1, 1], count)
    return rng.normal(size=(count, 2)) * (1.5 - signs[:, None] / 2), signs


def noise(rng, count):
    return rng.integers(0, 1000, (count, 2)), rng.choice([-2, -1, 1], count)


def empty_ring(rng, count):
    """The best polygon can turn all the way round, as no point stops it."""
    turns, inner = rng.uniform(0, 7, count), np.arange(count) % 2 == 0
    radii = np.where(inner, rng.uniform(0, 100, count), rng.uniform(210, 300, count))
    return np.round(radii * [np.cos(turns), np.sin(turns)]).T, np.where(inner, 1, -1)


def extremes(rng, count):
    """Placeholders, values 120 orders of magnitude apart, and weights that add up to near 2**52."""
    points, weights = clouds(rng, count)
    points[rng.integers(count, size=3), rng.integers(2, size=3)] = 1e20, -1e20, 1e60
    points[rng.integers(count, size=2)] *= 1e-55
    weights[rng.integers(count, size=3)] *= 2**50
    return points, weights


def large_majority(rng, count):
    """The optimum is most of the positive weight, so few lines keep enough of it."""
    points = np.round(rng.normal(size=(count, 2)) * 6)
    remote = np.hypot(*points.T) + 3 * rng.normal(size=count) > 11
    return points, np.where(remote, -1, 3)


def outer_class(rng, count):
    """Positives around a hollow. The best polygons are unbounded, with sides near the anchor."""
    points, signs = clouds(rng, count)
    return np.round(points * 10 ** rng.uniform(0.5, 3)), -signs


def near_one_line(rng, count):
    """Two clouds, squeezed to between a billionth of a slanted line and its rounding."""
    points, signs = clouds(rng, count)
    along, across = points.T
    return np.c_[along, 0.3 - 1.7 * along + across * 10 ** rng.uniform(-16, -9)], signs


def nested_clusters(rng, count):
    points, signs = clouds(rng, count)
    return points * 10.0 ** rng.integers(-6, 1, (count, 1)) + rng.integers(
        2, size=(count, 1)
    ), signs


KINDS = [
    *(rival_clusters, slivers, lattice, piled_on_the_axes, clouds, noise, empty_ring, extremes),
    *(large_majority, outer_class, near_one_line, nested_clusters),
]
