"""A chain while it is being designed: a bag of sides, from which the gates follow."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from kgon.arrays import Floats, Integers, Mask
from kgon.solvers.smooth.soft import SoftShape

Pair = tuple[int, int]

TILT, _COLUMN = 1.25, 0.75  # what a slant and a column add to the size, where a side adds 1
_BEND = 0.3  # the slope of each half of a split side, against the whole


class SoftChain(SoftShape):
    """One polyhedron, whose faces are the sides. An upright one has one term, and others two."""

    @cached_property
    def slanted(self) -> Mask:
        return self.terms.sum(axis=1) > 1

    @cached_property
    def columns(self) -> Integers:
        """Those that any side uses."""
        return np.flatnonzero(self.terms.any(axis=0))

    @cached_property
    def size(self) -> float:
        """How much was chosen to make this chain, and so how much it can overfit."""
        return len(self) + TILT * int(self.slanted.sum()) + _COLUMN * len(self.columns)

    @cached_property
    def gates(self) -> dict[Pair, list[int]]:
        """The sides in as few gates as hold them. At most one gate names a column twice."""
        gates: dict[Pair, list[int]] = {}
        lone: dict[int, list[int]] = {}
        for side in np.argsort(~self.slanted, kind="stable").tolist():
            a, b = self.terms[side].nonzero()[0][[0, -1]].tolist()
            if a != b:
                gates.setdefault((a, b), []).append(side)
            elif homes := [pair for pair in gates if a in pair]:
                gates[homes[0]].append(side)
            else:
                lone.setdefault(a, []).append(side)
        while lone:
            couple = list(lone)[:2]
            gates[min(couple), max(couple)] = [side for a in couple for side in lone.pop(a)]
        return gates

    def without(self, sides: Sequence[int]) -> Self:
        kept = np.delete(np.arange(len(self)), sides)
        return type(self)(self.planes[kept], self.free[kept], self.parts[kept])

    def straightened(self, side: int, pivot: Floats) -> Self:
        """With one side turned upright, to the nearer axis, about the point `pivot`."""
        planes, terms = self.planes.copy(), self.terms.copy()
        weaker = min(np.flatnonzero(terms[side])[::-1], key=lambda term: abs(planes[side, term]))
        planes[side, -1] += planes[side, weaker] * pivot[weaker]
        terms[side, weaker] = False
        return replace(self, planes=planes).with_terms(terms)

    def split(self, side: int, pivot: Floats) -> Self:
        """With one slanted side bent into two at the point `pivot`."""
        plane, (x, y) = self.planes[side], np.flatnonzero(self.terms[side]).tolist()
        bend = np.zeros(len(plane))
        bend[[x, y, -1]] = -plane[y], plane[x], plane[y] * pivot[x] - plane[x] * pivot[y]
        halves = plane + _BEND * np.array([bend, -bend])
        return self.without([side]).joined(self.of(halves), 0)

    def loosened(self) -> Self:
        """The same chain, with each upright side free to slant in the plane of its gate."""
        terms = self.terms.copy()
        for pair, sides in self.gates.items():
            terms[np.ix_(sides, pair)] = True
        return self.with_terms(terms)
