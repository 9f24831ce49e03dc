"""Exact signs in three dimensions: a float filter first, error-free arithmetic behind it."""

import numpy as np

from kgon.arrays import Floats
from kgon.compile.jit import inner_kernel, kernel
from kgon.geometry.predicates import cross_sign, sum_sign, two_product

_FILTER = 2.0**-49  # above the (7 + 56u)u that the float determinant can lose


def for_triple_products(points: Floats) -> Floats:
    """The output of `exact_columns`, scaled so that products of three stay within range."""
    return np.ldexp(points, 300 - np.frexp(np.abs(points).max(axis=0))[1])


@inner_kernel
def half_turn(points: Floats, a: int, b: int, c: int) -> int:
    """1 if c is on one half of a turn about the line through a and b, −1 on the other, 0 on it.

    It is the sign of the first nonzero component of (b − a) × (c − a), in two or three columns.
    """
    if c == a or c == b:
        return 0
    for y in range(1, points.shape[1]):
        for x in range(y):
            ax, ay, cx, cy = points[a, x], points[a, y], points[c, x], points[c, y]
            sign = cross_sign(ax, ay, points[b, x], points[b, y], ax, ay, cx, cy)
            if sign:
                return sign
    return 0


@kernel
def plane_side(points: Floats, a: int, b: int, c: int, d: int) -> int:
    """The sign of the determinant of b − a, c − a and d − a; 0 if the four lie in one plane."""
    total = size = 0.0
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        left = (points[c, j] - points[a, j]) * (points[d, k] - points[a, k])
        right = (points[c, k] - points[a, k]) * (points[d, j] - points[a, j])
        total += (points[b, i] - points[a, i]) * (left - right)
        size += abs(points[b, i] - points[a, i]) * (abs(left) + abs(right))
    if abs(total) > _FILTER * size:
        return 1 if total > 0 else -1
    terms, count = np.empty(96), 0
    for p, q, r in ((b, c, d), (a, d, c), (a, b, d), (a, c, b)):  # the tetrahedron's faces
        for term in range(6):
            i, sign = term // 2, 1 - 2 * (term % 2)
            for part in two_product(sign * points[p, i], points[q, (i + sign) % 3]):
                for piece in two_product(part, points[r, (i - sign) % 3]):
                    terms[count] = piece
                    count += piece != 0
    return sum_sign(terms[:count])
