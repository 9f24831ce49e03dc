"""Polar coordinates around an anchor, in which the positives look round and about 1 in size.

These are floats, good to well within `SLOP`. They only choose ranges, and err on the wide side.
"""

from typing import NamedTuple

import numpy as np

from kgon.arrays import Floats, Integers
from kgon.solvers.polygon.shear import differences
from kgon.solvers.subsample import spaced

SLOP = 1e-11
"""The most by which an angle is off, or a length as a share of the radius. With u = 2**-53:

`shear` and `matrix` are exact by definition. As the second column's scale is at least `_THINNEST`
of the shear times the first's, a sheared offset is off by under 4u of its length in those scales.
Two products and a sum add 2u. The matrix is that scaling times one of condition at most 71, so a
place is off by under 6u * sqrt(2) * 71 < 7e-14 of its radius, whatever the scales, and so is the
direction of a difference of two points. `arctan2`, `cos` and `sin` add a few u, and a height
x·(cos θ, sin θ) adds up three such errors. That is under 3e-13; the rest is room for a poor libm.

Nothing leaves float64's normal range. A column spans at most 1e120, so its differences are at least
1e-136 of its largest. A shear makes that at most 1e10 times larger, and a scale is at least 1e-60
of it: radii lie between 1e-147 and 1e64.
"""
_THINNEST = 1e-15
TURN = 2 * np.pi
ONE_BITS = int(np.float64(1).view(np.int64))
MANTISSA = 52


class Polar(NamedTuple):
    anchor: int
    origin: Floats
    """The anchor's own coordinates."""
    shear: float
    matrix: Floats
    """From a sheared difference of points to these coordinates. It keeps left and right."""
    places: Floats
    """(3, n): each point's x, y and radius."""
    angles: Floats
    """In (0, TURN), and clear of both ends: the seam, where paths begin and end."""
    horizon: float
    """Radii beyond this share one bin."""
    knots: Floats
    """(2, n): some ρ up to the horizon, and how many rows of cells of level 0 lie below each."""

    @property
    def upwards(self) -> float:
        """θ of the lines that run straight up in the points' own coordinates."""
        return float(np.arctan2(-self.matrix[0, 1], self.matrix[1, 1]))


def polar_around(
    points: Floats,
    weights: Integers,
    anchor: int,
    positives: Integers,
    shear: float,
    across: Floats | None = None,
) -> Polar:
    """Coordinates in which these `positives` look round, with the seam square to a line."""
    offsets = differences(points[anchor, None], points, shear)
    matrix = _whitening(offsets[:, spaced(positives, 512)], offsets, shear)
    along = np.array([0.0, 1.0])
    if across is not None:
        along = matrix @ differences(across[None, :2], across[None, 2:], shear)[:, 0]
    turn, places = np.arctan2(along[0], along[1]), np.empty((3, len(points)))
    while True:
        turn += 0.0123
        rotated = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) @ matrix
        np.einsum("ij,jn->in", rotated, offsets, out=places[:2])
        angles = np.arctan2(-places[1], -places[0]) + np.pi
        angles[anchor] = np.pi
        if angles.min() > 100 * SLOP and angles.max() < TURN - 100 * SLOP:
            break
    np.sqrt(np.einsum("in,in->n", places[:2], places[:2]), out=places[2])
    sample = np.sort(spaced(places[2], 512))
    horizon = min(places[2].max() + 1, 16 * sample[-1 - len(sample) // 100] + 16, 1e12) * 1.01
    # A doubling of 1 + ρ has one row, or less where few positives lie beyond it.
    doublings = 2.0 ** np.arange(np.ceil(np.log2(1 + horizon)) + 1)
    rho = np.minimum(doublings - 1, horizon)
    radii = places[2, spaced(np.flatnonzero(weights > 0), 512)]
    density = (8 * np.mean(radii >= rho[:-1, None], axis=1)).clip(1 / 8, 1)
    rows = np.append(0, np.cumsum(density * np.diff(rho) / doublings[:-1]))
    return Polar(
        anchor, points[anchor], shear, rotated, places, angles, horizon, np.array([rho, rows])
    )


def _whitening(sample: Floats, offsets: Floats, shear: float) -> Floats:
    """Whitens `sample`, ignoring outliers. After the columns' scales its condition is below 71."""
    scale = np.array([_typical(*rows) for rows in zip(sample, offsets, strict=True)])
    if shear:  # positives may be on their line but for rounding, so other points get a say
        others = np.sort(np.abs(spaced(offsets[1], 512)))
        others = others[others > scale[1] * 100]
        nearest = others[0] / 100 if len(others) else 0
        scale[1] = max(scale[1], _THINNEST * abs(shear) * scale[0], nearest * (len(others) > 16))
    sample = sample / scale[:, None]
    sample = sample / np.maximum(np.hypot(*sample) / 4, 1)
    spread = sample @ sample.T / sample.shape[1]
    spread += np.eye(2) * (2e-4 * np.trace(spread) + 1 / sample.shape[1] ** 2)
    return np.linalg.inv(np.linalg.cholesky(1.5 * spread)) / scale


def _typical(sample: Floats, everything: Floats) -> float:
    sizes = np.abs(sample if sample.any() else everything)
    sizes = np.sort(sizes[sizes > 0])
    return float(max(sizes[len(sizes) // 2], max(everything.max(), -everything.min()) * 1e-60))


def radius_bins(radii: Floats, precision: int) -> Integers:
    """There are 2**precision bins to a doubling of 1 + r. A larger radius never has a lower bin."""
    return ((radii + 1).view(np.int64) - ONE_BITS) >> (MANTISSA - precision)


def bin_edges(bins: Integers, precision: int) -> Floats:
    """The radius at which each bin starts."""
    return ((bins << (MANTISSA - precision)) + ONE_BITS).view(np.float64) - 1


def theta_of(polar: Polar, tails: Floats, heads: Floats, near: float) -> Floats:
    """θ of the lines from `tails` to `heads`, within half a turn of `near`."""
    dx, dy = np.einsum("ij,jn->in", polar.matrix, differences(tails, heads, polar.shear))
    theta = np.arctan2(-dx, dy)
    return theta + TURN * np.rint((near - theta) / TURN)


def outline_of(polar: Polar, lines: Floats) -> Floats:
    """(2, lines): about the θ and ρ of rows (qx, qy, px, py) in the points' own coordinates."""
    theta = theta_of(polar, lines[:, :2], lines[:, 2:], 0.0)
    x, y = polar.matrix @ differences(polar.origin[None], lines[:, :2], polar.shear)
    return np.array([theta, x * np.cos(theta) + y * np.sin(theta)])


def lines_of(polar: Polar, outline: Floats) -> Floats:
    """The other way round."""
    (theta, rho), inverse = outline, np.linalg.inv(polar.matrix).T @ [[1, polar.shear], [0, 1]]
    cos, sin = np.cos(theta), np.sin(theta)
    feet = polar.origin + np.array([cos * rho, sin * rho]).T @ inverse
    return np.hstack([feet, feet + np.array([-sin, cos]).T @ inverse])
