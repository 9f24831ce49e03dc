"""The heaviest ball about a given centre: a prefix of the points, in order of distance."""

import numpy as np

from kgon.arrays import Floats, Integers
from kgon.geometry.exact import to_integers
from kgon.solvers.search import Search


def solve(shells: Integers, weights: Integers, search: Search) -> None:
    """`shells` are the ranks of the distances."""
    totals = np.bincount(shells, weights).cumsum()  # exact: the absolute sum is below 2**53
    last = totals.argmax()
    search.offer(int(totals[last]), [(shells <= last)[None]])
    search.tighten(0)


def shells(points: Floats, center: Floats) -> Integers:
    """Numbers that are ordered, and equal, exactly as the distances from `center` are."""
    squares = np.square(points - center).sum(axis=1)
    order = np.argsort(squares)
    squares = squares[order]
    steps = np.diff(squares, prepend=-1) > 0
    if squares[-1] >= 2**53 or (points != np.rint(points)).any() or (center % 1).any():
        # Each square is off by at most (d + 2) u of itself, so two that are further apart than
        # 4 (d + 4) u are in order. The others are compared in integers.
        close = np.diff(squares) <= squares[1:] * (len(center) + 4) * 2.0**-51
        doubtful = np.flatnonzero(np.append(close, False) | np.append(False, close))
        whole = to_integers(np.vstack([center, points[order[doubtful]]]))[0]
        exact = np.square(whole[1:] - whole[0]).sum(axis=1)
        ranks = np.argsort(exact, kind="stable")
        order[doubtful] = order[doubtful[ranks]]
        steps[doubtful] = np.diff(exact[ranks], prepend=-1) > 0
    found = np.empty(len(points), dtype=np.int64)
    found[order] = steps.cumsum() - 1
    return found
