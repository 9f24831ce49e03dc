"""The live rows of a cone, 64 to a block, and their signs at its corners, 64 to a word.

    blocks[block, axis, lane]   the rows
    tags[block]                 their 64 masses, then their 64 numbers in the system
    signs[word]                 the positive lanes at each corner, the negative lanes at each
                                corner, and last the live lanes

Only a height beyond MARGIN counts as a sign. With u = 2**-53 and d <= 501 axes: rows are at most 1
in each entry and off by (d + 4) u, which is the lifted column's error. Corners are at most 1 in
absolute sum, and each of DEEPEST splits moves one by 2 u, as its share and 1 - share are exact.
The product loses d u. All that is below 2048 u = MARGIN / 2.
Underflow loses far less, and the masses are integers, so neither needs a margin of its own.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Floats, Integers
from kgon.compile.intrinsics import popcount
from kgon.compile.jit import inner_kernel, kernel
from kgon.geometry.lanes import LANES, lowest_lane, masked_sum, sign_words

DEEPEST = 200
MARGIN = 2.0**-41

CONE = np.dtype(
    [
        ("block", np.int64),  # its rows lie in blocks[block : block + words], among others
        ("words", np.int64),
        ("start", np.int64),  # and its signs in signs[start : start + words]
        ("live", np.int64),
        ("lost", np.int64),
        ("depth", np.int64),
        ("mark", np.int64),  # `live` when it had last fallen by an eighth
        ("idle", np.int64),  # splits since then
        ("degenerate", np.int64),
        ("moved", np.int64),  # the last split moved this corner towards that one, by this share
        ("towards", np.int64),
        ("share", np.float64),
    ]
)


class Stack(NamedTuple):
    """The open cones of a depth-first search."""

    cones: NDArray[np.void]
    corners: Floats
    blocks: Floats
    tags: Integers
    signs: Integers


@inner_kernel
def load(rows: Floats, masses: Integers, members: Integers, blocks: Floats, tags: Integers) -> None:
    """Lay out the members' rows in lanes. `tags[block]` holds their masses, then their numbers."""
    for i in range(-(-len(members) // LANES) * LANES):
        block, lane, member = i // LANES, i % LANES, members[min(i, len(members) - 1)]
        tags[block, lane], tags[block, LANES + lane] = masses[member], member
        for axis in range(rows.shape[1]):
            blocks[block, axis, lane] = rows[member, axis]


@inner_kernel
def pack(cone: np.void, blocks: Floats, tags: Integers, signs: Integers) -> None:
    """Copy the live rows to the blocks that follow the cone's own, and go on with those."""
    size, first = blocks.shape[1], cone["block"] + cone["words"]
    slot = first * LANES
    for word in range(cone["words"]):
        block, lanes = cone["block"] + word, signs[cone["start"] + word, 2 * size]
        while lanes:
            lane, to_block, to_lane = lowest_lane(lanes), slot // LANES, slot % LANES
            tags[to_block, to_lane] = tags[block, lane]
            tags[to_block, LANES + to_lane] = tags[block, LANES + lane]
            for axis in range(size):
                blocks[to_block, axis, to_lane] = blocks[block, axis, lane]
            lanes &= lanes - 1
            slot += 1
    cone["block"], cone["words"] = first, -(-cone["live"] // LANES)
    for axis in range(size):  # stale bits could be denormal numbers, which are slow
        for lane in range((slot - 1) % LANES + 1, LANES):
            blocks[(slot - 1) // LANES, axis, lane] = 0.0


@inner_kernel
def sign_all(cone: np.void, corners: Floats, blocks: Floats, signs: Integers) -> None:
    """Find the signs of rows that have just been laid out, all of them live."""
    size = len(corners)
    for word in range(cone["words"]):
        at, left = cone["start"] + word, cone["live"] - word * LANES
        signs[at, 2 * size] = -1 if left >= LANES else (1 << left) - 1
        for corner in range(size):
            above, below = sign_words(blocks, cone["block"] + word, corners[corner], MARGIN)
            signs[at, corner], signs[at, size + corner] = above, below


@inner_kernel
def settle(cone: np.void, tags: Integers, signs: Integers) -> None:
    """Retire the rows that have one sign at all corners."""
    size, live, lost = signs.shape[1] // 2, 0, cone["lost"]
    for word in range(cone["words"]):
        at = cone["start"] + word
        above = below = lanes = signs[at, 2 * size]
        for corner in range(size):
            above &= signs[at, corner]
            below &= signs[at, size + corner]
        if below:
            lost += masked_sum(tags, cone["block"] + word, below)
        signs[at, 2 * size] = lanes = lanes & ~(above | below)
        live += popcount(lanes)
    cone["idle"] += 1
    if live < cone["mark"] - cone["mark"] // 8:
        cone["mark"], cone["idle"] = live, 0
    cone["live"], cone["lost"] = live, lost


@inner_kernel
def try_corner(stack: Stack, top: int, corner: int, limit: int, best: Floats) -> int:
    """The loss at a corner, which goes into `best`, if it is certain and below `limit`."""
    cone, tags, signs = stack.cones[top], stack.tags, stack.signs
    size, loss = len(best), cone["lost"]
    for word in range(cone["words"]):
        at = cone["start"] + word
        lanes = signs[at, 2 * size] & ~signs[at, corner]
        loss += masked_sum(tags, cone["block"] + word, lanes)
        if loss >= limit or lanes & ~signs[at, size + corner]:
            return limit
    for axis in range(size):
        best[axis] = stack.corners[top, corner, axis]
    return min(loss, limit)


@kernel
def live_members(cone: np.void, tags: Integers, signs: Integers, members: Integers) -> None:
    """Write the numbers of the cone's live rows into `members`."""
    found = 0
    for word in range(cone["words"]):
        lanes = signs[cone["start"] + word, -1]
        while lanes:
            members[found] = tags[cone["block"] + word, LANES + lowest_lane(lanes)]
            lanes &= lanes - 1
            found += 1
