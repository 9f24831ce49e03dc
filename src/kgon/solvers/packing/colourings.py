"""Conflicts for a union of a few boxes: positives that cannot be shared out among its parts.

A part that holds some positives holds their bounding box, and is *barred* from one more if the box
would then hold a negative. A depth-first search gives each positive a part, the most barred first.
If every branch ends at a positive that all parts are barred from, the points that were needed to
see this are a conflict. Only comparisons of coordinates decide.

Each column appears twice, once negated, so a box is an upper limit on each *side*. A positive
*reaches* the negatives that are no higher than it on a side, and a bounding box holds those that
some member reaches on every side.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from kgon.arrays import Floats, Integers, Mask
from kgon.compile.jit import kernel

Bits = NDArray[np.uint64]

MOST_PARTS = 4
"""With more, a conflict takes too many points to be found."""

_SAMPLE = 1024  # points of each class that one search sees
_PATIENCE = 8  # tries in a row that fail, before a search may take more nodes
_MOST_NODES = 500  # which also limits the recursion


def conflicts(
    ranks: Floats, weights: Integers, parts: int, left: Integers, rng: Generator, passes: int
) -> Iterator[Integers]:
    """A `Finder`, given the first three. Short searches go first, as they use up few points."""
    for step in range(3 + passes.bit_length() // 2):
        nodes = min(2 * parts**2 << step, _MOST_NODES)
        classes = [rng.permutation(np.flatnonzero((x * weights > 0) & (left > 0))) for x in (1, -1)]
        for first in range(0, max(map(len, classes)) * all(map(len, classes)), _SAMPLE):
            # The smaller class is gone through again and again.
            own, rest = (x.take(first + np.arange(len(x[:_SAMPLE])), mode="wrap") for x in classes)
            rows, failures = np.append(own, rest), 0
            colouring = _Colouring(ranks[own], ranks[rest], parts, rng)
            while failures < _PATIENCE:
                found = colouring.conflict(left[rows] > 0, nodes)
                failures = 0 if found else failures + 1
                yield rows[sorted(found)]


class _BoundingBox(NamedTuple):
    members: list[int]
    reached: Bits
    """For each word of negatives and each side, those that a member reaches."""
    growth: Floats
    """For each positive, by how much it would widen the box; infinite if it is barred."""


class _Colouring:
    """Searches on one sample. The negatives are numbered after the positives."""

    def __init__(self, own: Floats, rest: Floats, parts: int, rng: Generator) -> None:
        self.own, self.rest = np.hstack([own, -own]), np.hstack([rest, -rest])
        self.parts, self.rng = parts, rng
        singles = _packed(np.eye(len(rest) + 1, len(rest), -1, dtype=np.bool_))
        self.reach = np.empty((len(own), singles.shape[1], self.own.shape[1]), dtype=np.uint64)
        for side, order in enumerate(np.argsort(self.rest, axis=0).T):
            lowest = np.bitwise_or.accumulate(singles[np.append(0, order + 1)])
            counts = self.rest[order, side].searchsorted(self.own[:, side], side="right")
            self.reach[:, :, side] = lowest[counts]

    def conflict(self, alive: Mask, nodes: int) -> set[int]:
        """Among the points that are `alive`; empty if none is found in so many `nodes`."""
        self.free, self.nodes = alive[: len(self.own)], nodes
        self.live = _packed(alive[None, len(self.own) :])[0]
        return self._refuted([])

    def _refuted(self, parts: list[_BoundingBox]) -> set[int]:
        """Points that no union gets right if its `parts` hold their members among these."""
        self.nodes -= 1
        if self.nodes < 0 or (point := self._hardest(parts)) is None:
            return set()
        conflict = {point}
        empty = _BoundingBox([], np.zeros_like(self.reach[0]), np.where(self.free, 0, np.inf))
        for place, part in enumerate([*parts, empty][: self.parts]):  # empty parts are all alike
            if part.growth[point] < np.inf:
                grown = self._with(part, point)
                found = self._refuted([*parts[:place], grown, *parts[place + 1 :]])
                if point not in found:  # a failure, or a proof that serves for the other parts too
                    return found
                conflict |= found
        for part in parts:
            if part.growth[point] == np.inf:
                conflict |= self._reason(part, point, conflict)
        return conflict

    def _hardest(self, parts: list[_BoundingBox]) -> int | None:
        """A positive that no part holds yet, that most are barred from, and that is far out."""
        growths = np.array([part.growth for part in parts] or [self.free.astype(np.float64)])
        least = growths.min(axis=0) * (1 - self.rng.random(len(self.own)))
        ranks = np.where(self.free & (least > 0), np.isinf(growths).sum(axis=0), -1)
        return int(np.where(ranks == ranks.max(), least, -1).argmax()) if ranks.max() >= 0 else None

    def _with(self, part: _BoundingBox, point: int) -> _BoundingBox:
        members = [*part.members, point]
        grown = _BoundingBox(members, part.reached | self.reach[point], part.growth.copy())
        top = self.own[members].max(axis=0)
        _update(self.own, self.reach, self.live, top, grown.reached, grown.growth)
        return grown

    def _reason(self, part: _BoundingBox, point: int, known: set[int]) -> set[int]:
        """A negative, and few members that hem it in with `point`; `known` ones if possible."""
        held = np.bitwise_and.reduce(part.reached | self.reach[point], axis=1) & self.live
        negatives = (len(self.own) + np.flatnonzero(np.unpackbits(held.view(np.uint8)))).tolist()
        negative = min(known.intersection(negatives) or negatives)
        target, reason = self.rest[negative - len(self.own)], {negative}
        reaches, missing = self.own[part.members] >= target, self.own[point] < target
        favours = np.array([member in known for member in part.members]) / 2
        while missing.any():
            best = (reaches[:, missing].sum(axis=1) + favours).argmax()
            reason.add(part.members[best])
            missing &= ~reaches[best]
        return reason


def _packed(rows: Mask) -> Bits:
    return np.packbits(np.pad(rows, [(0, 0), (0, -rows.shape[1] % 64)]), axis=1).view(np.uint64)


@kernel
def _update(
    own: Floats, reach: Bits, live: Bits, top: Floats, reached: Bits, growth: Floats
) -> None:
    """The `growth` of a part that now reaches up to `top`. A barred positive stays barred."""
    for point in range(len(own)):
        if growth[point] == np.inf:
            continue
        growth[point] = 0
        for side in range(len(top)):
            growth[point] += max(own[point, side] - top[side], 0.0)
        for word in range(len(live)):
            held = live[word]
            for side in range(len(top)):
                held &= reached[word, side] | reach[point, word, side]
            if held:
                growth[point] = np.inf
                break
