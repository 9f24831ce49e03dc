"""Close a gap on a long table by branching on directions, with all offsets bounded at once.

A prism is a simplex of directions with a range of offsets. It stands for a whole stack of cones and
costs one pass over the points near those offsets, so a gap takes a few thousand passes however many
points there are. Where ties keep a tiny prism open, the cones finish it.
"""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from kgon.arrays import Floats, Witness, weight_of
from kgon.geometry.exact import to_integers
from kgon.solvers.halfspace.blocks import MARGIN
from kgon.solvers.halfspace.cones import search_round
from kgon.solvers.halfspace.offsets import (
    FAR,
    HALF,
    SAMPLE,
    Members,
    new_block,
    offset_at,
    tally,
    undecided,
)
from kgon.solvers.halfspace.prisms import MOST_PIECES, shorten, split
from kgon.solvers.halfspace.systems import Cone, GiveUpError, System
from kgon.solvers.search import Search, Step, branch_and_bound
from kgon.solvers.subsample import spaced

LEAST_GAP = 0.003  # the cones are quicker for what is left
FINEST = 2.0**-47  # while corners are multiples of this, five more halvings are exact
_STEP_POINTS = 60_000  # a prism with fewer is cut into more parts, up to 32, to make a step of it
_MOST_TIED = 256
_FEW_POINTS, _MOST_SMALL = 500, 30_000  # on so few points, so many steps are better left to cones
_NODE_BYTES = 400


class OpenPrism(NamedTuple):
    prism: Floats
    members: Members
    """The points that the prism's shapes of interest may differ on."""
    base: int
    """What the others are worth to those shapes."""
    depth: int


def search_directions(system: System, total: int, search: Search, lifted: bool) -> None:
    """Search until `search.done`, or leave a valid bound if the cones would do better."""
    solver = _PrismSolver(system, total, search)
    everyone = np.arange(len(solver.table), dtype=np.int32)
    prisms = _orthants(solver.table, lifted)
    roots = [(search.bound, OpenPrism(prism, everyone, solver.base, 0)) for prism in prisms]
    asked, search.gap = search.gap, max(search.gap, LEAST_GAP)
    with suppress(GiveUpError):
        branch_and_bound(search, roots, solver.expand, 16)
    search.gap = asked


class _PrismSolver:
    def __init__(self, system: System, total: int, search: Search) -> None:
        self.system, self.total, self.search = system, total, search
        # Back from rows to points. One that is next to infinity is taken to be satisfied.
        finite = np.abs(system.rows[:, 0]) > 1e-150
        rows, masses = system.rows.compress(finite, axis=0), system.masses[finite]
        self.table = np.empty_like(rows)
        np.divide(rows[:, 1:], rows[:, :1], out=self.table[:, :-1])
        self.table[:, -1] = np.copysign(masses, rows[:, 0])
        self.base = total - weight_of(masses, rows[:, 0] > 0)
        self.tied, self.small, self.room = itertools.count(), 0, search.budget.memory // 2

    def expand(self, node: OpenPrism, cutoff: int) -> Step[OpenPrism]:
        prism, size = node.prism, len(node.prism)
        if self.search.stopped:
            return Step()
        if (prism[:, :size] % FINEST).any():
            return self._by_cones(node)
        block = new_block(size)
        kept, ends = np.empty(len(node.members), np.int32), prism[:, size:].T.copy()
        count, held = undecided(self.table, node.members, prism, ends, block, kept)
        own = node._replace(members=kept[:count], base=node.base + held) if count else node
        parts = 4 << min(max((_STEP_POINTS // len(own.members)).bit_length() - 3, 0), 3)
        prisms, scales = np.zeros((parts + 1, *prism.shape)), np.zeros((parts + 1, size + 2))
        prisms[0], sample = prism, self.table[spaced(own.members, SAMPLE)]
        split(sample, prisms, scales, np.empty(len(sample)))
        probing = node.depth % 2 == 1  # the middle direction is tried as a shape
        scales[-1, -1], sums = 0, np.zeros((parts + probing, 2 * HALF + 3))
        tally(self.table, own.members, prisms[: parts + probing], scales, block, sums)
        pieces, bounds = (
            np.empty((MOST_PIECES * parts, *prism.shape)),
            np.empty(MOST_PIECES * parts),
        )
        count = shorten(prisms, scales, sums, float(cutoff - own.base), pieces, bounds)
        children = self._children(pieces[:count].copy(), bounds[:count], own, node)
        place, value = int(sums[-1, 2:-1].argmax()) + 2, self.search.value
        if not probing or own.base + sums[-1, place] <= value + (cutoff - value) // 64:
            return Step(children)
        offset = scales[-1, 0] + offset_at(float(place), scales[-1, size])
        return Step(children, *self._recount(np.append(-offset, prisms[-1, 0, :size])))

    def _recount(self, normal: Floats) -> tuple[int, Callable[[], Witness]]:
        """The value of a normal, if all its signs are certain, and its shape."""
        normal = normal / np.abs(normal).sum()
        heights = np.einsum("ij,j", self.system.rows, normal)
        value = self.total - weight_of(self.system.masses, heights < 0)
        return value if np.abs(heights).min() > MARGIN else 0, partial(self.system.witness, normal)

    def _children(
        self, pieces: Floats, bounds: Floats, own: OpenPrism, outer: OpenPrism
    ) -> Iterator[tuple[int, OpenPrism]]:
        """The pieces, with a list of points of their own if it is worth its memory.

        This runs between steps, in a fixed order.
        """
        if len(pieces) and 3 * len(own.members) < 2 * len(outer.members) and self.room > 0:
            self.room -= own.members.nbytes
            outer = own._replace(members=own.members.copy())
        self.room -= _NODE_BYTES * len(pieces)
        self.small += len(own.members) < _FEW_POINTS
        if self.room < -self.search.budget.memory // 2 or self.small > _MOST_SMALL:
            raise GiveUpError
        for piece, bound in zip(pieces, bounds.tolist(), strict=True):
            yield (
                own.base + int(bound),
                OpenPrism(piece, outer.members, outer.base, outer.depth + 1),
            )

    def _by_cones(self, node: OpenPrism) -> Step[OpenPrism]:
        """Search the normals in these directions: those above a middle offset, and those below."""
        if next(self.tied) >= _MOST_TIED:
            raise GiveUpError
        own, prism, size = self.search.frozen(), node.prism, len(node.prism)
        corners = np.column_stack([-prism[:, size:].clip(-1e9, 1e9).mean(axis=1), prism[:, :size]])
        ends = [np.vstack([corners, way * np.eye(1, size + 1)]) for way in (1, -1)]
        cones = [Cone.spanning(self.system, to_integers(end)[0]) for end in ends]
        search_round(self.system, self.total, own, cones, depth_first=True)
        # What was dropped under a cutoff that has since risen needs an entry for its bound.
        return Step([(own.cutoff, node)], *own.best)


def _orthants(table: Floats, lifted: bool) -> list[Floats]:
    """Prisms that cover all normals or, if `lifted`, those that do not rise on the last axis.

    Their axes are uncorrelated in a sample, and only the last has a part of the last column.
    """
    sample = spaced(table, 1024)[:, :-1].T
    sample = sample - np.median(sample, axis=1, keepdims=True)
    sizes = np.abs(sample).max(axis=0)
    sample /= np.maximum(sizes, np.quantile(sizes, 0.9) or 1)
    ridge = 1e-9 * np.eye(len(sample))
    axes = np.tril(np.linalg.inv(np.linalg.cholesky(sample @ sample.T + ridge)))
    axes = np.rint(axes * (2**13 / np.abs(axes).sum(axis=1).max()))
    np.fill_diagonal(axes, np.maximum(axes.diagonal(), 1))
    offsets = np.tile([-FAR, FAR], (len(axes), 1))
    return [
        np.hstack([axes * np.array(signs)[:, None] / 2**14, offsets])
        for signs in itertools.product((-1, 1), repeat=len(axes))
        if not lifted or signs[-1] < 0
    ]
