"""Coordinates in which the points are about round, with a proven limit on their rounding."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Floats, Integers
from kgon.geometry.exact import null_vector, to_integers
from kgon.solvers.subsample import spaced

_FAR = 2.0**40
_CROWDED = 0.2  # the share of a column's rows above which one value is a stratum of its own
_LEAST_ROWS = 32


class AffineImage(NamedTuple):
    """An image of the points under an invertible affine map, which keeps halfspaces halfspaces."""

    coordinates: NDArray[np.float32]
    margins: NDArray[np.float32]
    """The most by which a height along a unit vector, in float32, can be off. A point too far out
    for float32 has an infinite margin, and must be left out."""


def whitened(points: Floats, weights: Integers) -> AffineImage:
    """The positives get about the unit covariance, whatever a few far ones do."""
    sample = spaced(points[weights > 0], 4096)
    center, spread = np.median(sample, axis=0), np.ones(points.shape[1])
    for rows in (spaced(points, 4096), sample):
        for column, offsets in enumerate(np.abs(rows - center).T):
            spread[column] = np.median(offsets[offsets > 0]) if offsets.any() else spread[column]
    sample, matrix = (sample - center) / spread, np.eye(len(center))
    for _ in range(3):
        image = sample @ matrix
        image /= np.maximum(np.linalg.norm(image, axis=1, keepdims=True) / (1 + len(center)), 1)
        variances, axes = np.linalg.eigh(image.T @ image / len(image))
        matrix = matrix @ axes / np.sqrt(variances.clip(min=0.05))
    standard = (points - center) / spread
    image = standard @ matrix
    # With d columns, `image` is off by (d + 3) 2**-53 times the sizes of its terms. The casts of
    # it and of the unit vector, d products and sums, and adding the margin cost 2**-24 each, of
    # the sum of its own sizes. The margin is twice all that, plus what underflow can lose.
    sizes = np.abs(image).sum(axis=1) + 2.0**-29 * np.abs(standard) @ np.abs(matrix).sum(axis=1)
    near = sizes < _FAR
    margins = np.where(near, (len(center) + 4) * 2.0**-23 * sizes + 2.0**-100, np.inf)
    return AffineImage((image * near[:, None]).astype(np.float32), margins.astype(np.float32))


def ranked(points: Floats) -> AffineImage:
    """For sides along the axes, whose crossings are counted on the points themselves."""
    ranks = [np.searchsorted(np.sort(spaced(column, 4096)), column) for column in points.T]
    shares = np.column_stack(ranks) / min(len(points), 4096)
    return AffineImage((4 * shares - 2).astype(np.float32), np.zeros(len(points), dtype=np.float32))


def strata(points: Floats, weights: Integers) -> Iterator[tuple[Integers, Integers]]:
    """Disjoint sets of rows with both signs, each with the columns that determine its points.

    Bounds on a range of directions cannot tell how a side splits the points of a plane that it
    nearly contains. So a plane that holds many of them, as a column's floor or a placeholder does,
    is treated by itself, without that column. The errors of the strata add up.
    """
    waiting = [(np.arange(len(points)), np.arange(points.shape[1]))]
    while waiting:
        rows, columns = waiting.pop()
        if len(rows) < min(_LEAST_ROWS, len(points)) or np.ptp(np.sign(weights[rows])) < 2:
            continue
        sample = points[spaced(rows, 4096)][:, columns]
        tallies = [np.unique(column, return_counts=True) for column in sample.T]
        crowded = int(np.argmax([counts.max() for _, counts in tallies]))
        values, counts = tallies[crowded]
        if len(columns) > 1 and counts.max() > max(_CROWDED * len(sample), _LEAST_ROWS):
            on = points[rows, columns[crowded]] == values[counts.argmax()]
            waiting += [(rows[on], np.delete(columns, crowded)), (rows[~on], columns)]
        elif (dependent := _dependent_column(points[rows][:, columns])) is not None:
            waiting.append((rows, np.delete(columns, dependent)))
        else:
            yield rows, columns


def _dependent_column(points: Floats) -> int | None:
    """A column that is exactly an affine function of the others, as a difference of two is."""
    rows = np.column_stack([points, np.ones(len(points))])
    relation = null_vector(to_integers(spaced(rows, 64))[0])
    if relation is None or (rows != np.rint(rows)).any():
        return None
    relation //= np.gcd.reduce(relation)
    if np.abs(relation) @ to_integers(np.abs(rows).max(axis=0))[0] >= 2**53:
        return None
    # Sums of integers below 2**53 are exact.
    return None if (rows @ relation.astype(float)).any() else int(np.flatnonzero(relation)[0])
