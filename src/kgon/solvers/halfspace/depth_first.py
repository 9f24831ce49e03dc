r"""Depth-first search of one cone of normals, in floating point that never trusts a close call.

A normal h *satisfies* a row a if a·h > 0, and loses the mass of the rows that it does not. A cone
is spanned by as many corners as there are columns. A row that is negative at all corners is lost
in the whole cone, one that is positive at all is satisfied, and the others are *live*. The lost
mass is the cone's bound. A split puts a new corner on an edge, amid the rows that cross it:

              c                  children: (a, new, c) and (new, b, c)
            / | \
           /  |  \               new = (1 - share) * a + share * b
          a--new--b

A cone that this cannot finish is left on the stack as *degenerate*.
"""

import numpy as np

from kgon.arrays import Flag, Floats, Integers
from kgon.compile.intrinsics import is_raised
from kgon.compile.jit import inner_kernel, kernel, signed
from kgon.geometry.lanes import LANES, sign_words
from kgon.solvers.halfspace.blocks import (
    DEEPEST,
    MARGIN,
    Stack,
    load,
    pack,
    settle,
    sign_all,
    try_corner,
)
from kgon.solvers.halfspace.splits import (
    SAMPLES,
    choose_split,
    has_uncertain_sign,
    is_crowded,
    is_rank_deficient,
    patience,
)


@kernel
def begin(
    rows: Floats, masses: Integers, members: Integers, stack: Stack, least: int, best: Floats
) -> int:
    """Load the cone at the foot of the stack, and return `least` or its best corner's loss."""
    cones, corners, blocks, tags, signs = stack
    load(rows, masses, members, blocks, tags)
    sign_all(cones[0], corners[0], blocks, signs)
    settle(cones[0], tags, signs)
    for corner in range(rows.shape[1]):
        least = try_corner(stack, signed(0), corner, least, best)
    return least


@kernel
def descend(
    stack: Stack,
    height: int,
    path: Floats,
    limit: int,
    least: int,
    best: Floats,
    budget: int,
    stop: Flag,
) -> tuple[int, int, int]:
    """Search the stack of cones for normals that lose less than `limit`.

    Any normal met that loses less than `least` goes into `best`. Returns the stack's height, the
    least loss and the budget left (in words visited), once the stack is empty or full, the budget
    is spent, or the cone on top is degenerate.
    `path[depth]` is the split that led to the current cone's ancestor of that depth.
    """
    (cones, corners, blocks, tags, signs), size = stack, len(best)
    crossings, basis = np.empty(SAMPLES + 1), np.empty((size, size))
    while height and budget > 0 and not is_raised(stop):
        top, limit = height - 1, min(limit, least)
        cone = cones[top]
        if cone["lost"] >= limit or cone["live"] == 0:  # then a corner has been tried
            height -= 1
            continue
        loose = cone["words"] > 1 and 3 * cone["live"] <= LANES * cone["words"]
        if loose:
            pack(cone, blocks, tags, signs)
            sign_all(cone, corners[top], blocks, signs)
        depth, suspect = cone["depth"], cone["idle"] >= size
        if (
            depth >= DEEPEST
            or cone["idle"] > 6 * patience(size)
            or (
                loose
                and cone["words"] > 1
                and is_crowded(cone, corners[top, cone["moved"]], blocks, signs)
            )
            or (suspect and has_uncertain_sign(cone, signs))
            or (suspect and is_rank_deficient(cone, blocks, signs, basis))
        ):
            cone["degenerate"] = 1
            break
        if cone["start"] + 2 * cone["words"] > len(signs):
            break
        path[depth, 0], path[depth, 1] = cone["moved"], cone["towards"]
        path[depth, 2] = cone["share"]
        _split(stack, top, crossings)
        least = try_corner(stack, top, cone["moved"], least, best)
        settle(cone, tags, signs)
        settle(cones[height], tags, signs)
        if cone["lost"] < cones[height]["lost"]:
            _swap(stack, top)
        height += 1
        budget -= cone["words"] + 2
    return height, least, budget


@inner_kernel
def _split(stack: Stack, top: int, crossings: Floats) -> None:
    """Replace the cone on `top` by its two children, which are yet to be settled."""
    cones, corners, blocks, _, signs = stack
    cone, size = cones[top], corners.shape[1]
    a, b, share = choose_split(cone, corners[top], blocks, signs, crossings)
    cone["depth"] += 1
    cones[top + 1] = cone
    other = cones[top + 1]
    other["start"] += cone["words"]
    cone["moved"], cone["towards"], cone["share"] = a, b, share
    other["moved"], other["towards"], other["share"] = b, a, 1 - share
    for axis in range(size):
        for corner in range(size):
            corners[top + 1, corner, axis] = corners[top, corner, axis]
        fresh = (1 - share) * corners[top, a, axis] + share * corners[top, b, axis]
        corners[top, a, axis] = corners[top + 1, b, axis] = fresh
    normal = corners[top, a]
    for word in range(cone["words"]):
        at, other_at = cone["start"] + word, other["start"] + word
        for field in range(2 * size + 1):
            signs[other_at, field] = signs[at, field]
        above, below = sign_words(blocks, cone["block"] + word, normal, MARGIN)
        signs[at, a] = signs[other_at, b] = above
        signs[at, size + a] = signs[other_at, size + b] = below


@inner_kernel
def _swap(stack: Stack, top: int) -> None:
    """Exchange two siblings."""
    cones, corners, _, _, signs = stack
    low, high = cones[top], cones[top + 1]
    for word in range(low["words"]):
        a, b = low["start"] + word, high["start"] + word
        for field in range(signs.shape[1]):
            signs[a, field], signs[b, field] = signs[b, field], signs[a, field]
    for corner in (low["moved"], low["towards"]):
        for axis in range(corners.shape[1]):
            kept = corners[top, corner, axis]
            corners[top, corner, axis] = corners[top + 1, corner, axis]
            corners[top + 1, corner, axis] = kept
    cones[-1] = low
    cones[top] = high
    cones[top + 1] = cones[-1]
    low["start"], high["start"] = high["start"], low["start"]
