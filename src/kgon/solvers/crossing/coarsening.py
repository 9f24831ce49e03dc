"""Stand a few thousand nodes in for many points, and turn a flow on the nodes into one on these.

The points are cut into cells of a k-d tree. In a cell, close points of opposite sign are paired at
once, and what is left of each sign is one node.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from kgon.arrays import Floats, Integers, Mask
from kgon.compile.jit import inner_kernel, kernel


class Pairing(NamedTuple):
    """A flow in integers from positive `tails` to negative `heads`, within every point's weight."""

    tails: Integers
    heads: Integers
    amounts: Integers
    left: Integers
    """Each point's weight less its flow, with the sign that it had."""


class Coarsening:
    """Nodes with `coordinates` and `weights`, the positive ones first.

    No pair is made at once across the edge of `inside`, a good shape, as a side would cross it.
    """

    def __init__(
        self, coordinates: NDArray[np.float32], weights: Integers, inside: Mask, size: int
    ) -> None:
        order = cells = np.arange(len(weights))
        if size < len(weights):
            order = KDTree(coordinates, leafsize=2, compact_nodes=False).indices
            cells = 2 * ((cells << size.bit_length()) // len(cells)) + inside[order]
            by_cell = np.argsort(cells, kind="stable")
            order, cells = order[by_cell], cells[by_cell]
        self.left, pairs = weights.copy(), np.empty((len(weights), 3), dtype=np.int64)
        self.pairs = pairs[: _pair_within_cells(order, cells, self.left, pairs)]
        signs = np.sign(self.left[order])
        kept = np.concatenate([np.flatnonzero(signs > 0), np.flatnonzero(signs < 0)])
        self.members, keys = order[kept], (cells[kept] + 1) * signs[kept]
        self.starts = np.flatnonzero(np.diff(keys, prepend=0))
        masses = self.left[self.members].astype(np.float64)
        self.weights: Floats = np.add.reduceat(masses, self.starts)
        sums = np.add.reduceat(coordinates[self.members] * masses[:, None], self.starts)
        self.coordinates = (sums / self.weights[:, None]).astype(np.float32)

    def refine(self, tails: Integers, heads: Integers, amounts: Floats) -> Pairing:
        """The flow on the points. What the nodes have no weight for is dropped."""
        left, wanted = self.left.copy(), np.column_stack([tails, heads, amounts.astype(np.int64)])
        pairs = np.empty((len(wanted) + len(self.members), 3), dtype=np.int64)
        ends = np.append(self.starts[1:], len(self.members))
        count = _hand_out(wanted, self.members, self.starts.copy(), ends, left, pairs)
        tails, heads, sent = np.vstack([self.pairs, pairs[:count]]).T.copy()
        return Pairing(tails, heads, sent, left)


@kernel
def _pair_within_cells(order: Integers, cells: Integers, left: Integers, pairs: Integers) -> int:
    """Pair each point with the latest ones of its cell that are of the other sign and unpaired."""
    unpaired, depth, count = np.empty(len(order), dtype=np.int64), 0, 0
    for place, point in enumerate(order):
        depth *= place > 0 and cells[place] == cells[place - 1]
        while depth and left[point] and (left[point] > 0) != (left[unpaired[depth - 1]] > 0):
            other = unpaired[depth - 1]
            tail, head = (point, other) if left[point] > 0 else (other, point)
            _send(tail, head, left[tail], left, pairs[count])
            count += 1
            depth -= left[other] == 0
        unpaired[depth] = point
        depth += left[point] != 0
    return count


@kernel
def _hand_out(
    wanted: Integers,
    members: Integers,
    cursors: Integers,
    ends: Integers,
    left: Integers,
    pairs: Integers,
) -> int:
    """Serve each (node, node, amount) from the nodes' members, who are used up in turn."""
    count = 0
    for row in range(len(wanted)):
        source, sink, amount = wanted[row, 0], wanted[row, 1], wanted[row, 2]
        while amount > 0 and cursors[source] < ends[source] and cursors[sink] < ends[sink]:
            tail, head = members[cursors[source]], members[cursors[sink]]
            amount -= _send(tail, head, amount, left, pairs[count])
            count += 1
            cursors[source] += left[tail] == 0
            cursors[sink] += left[head] == 0
    return count


@inner_kernel
def _send(tail: int, head: int, most: int, left: Integers, pair: Integers) -> int:
    """The one place where weight becomes flow, so no point gives more than it has."""
    amount = min(most, left[tail], -left[head])
    left[tail] -= amount
    left[head] += amount
    pair[0], pair[1], pair[2] = tail, head, amount
    return amount
