"""Choose a chain's pairs of columns and its sides, by local search. Nothing here is a proof.

A chain costs its soft loss plus a price for its size. After every change all sides are fitted
again together, so an early gate gives back what a later one can remove more cheaply.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, islice, starmap

import numpy as np

from kgon.arrays import Floats
from kgon.learn.gating.proposals import proposals
from kgon.learn.gating.soft_chain import Pair, SoftChain
from kgon.learn.gating.soft_loss import SoftLoss
from kgon.solvers.budget import Budget
from kgon.solvers.local_search import cheapest, descent

MOST_SIDES = 8
_RIVALS = 3  # proposals that are fitted in full, for each gate that is added
_MOST_REDRAWS = 24
_HARDENINGS = 3
_NOTICEABLE = 0.1
_BLUR = 3.0  # a row this near a side, in depth, helps to place it


@dataclass
class ChainSearch:
    """A search on the rows `soft`. Once stopped, each method returns the best that it has."""

    soft: SoftLoss
    max_gates: int
    price: float
    budget: Budget
    upright: bool = False
    """Whether every gate must be a box."""
    without: int | None = None
    """A column that no side may use."""

    def cost(self, chain: SoftChain) -> float:
        return chain.loss + self.price * chain.size

    def start(self) -> SoftChain:
        """Add gates one by one. Negatives weigh little at first, and more as F-beta rises."""
        chain = SoftChain.of(np.empty((0, len(self.soft.table) + 1)))
        while True:
            self.soft = self.soft.at_level_of(chain)
            chain = self.soft.fit(chain)
            grown = self._extended(chain, _RIVALS, self.cost(chain) if len(chain) else math.inf)
            if grown is None:
                return chain
            grown = self.pruned(grown)
            gain = self.cost(chain) - self.cost(grown)
            fallen = self.soft.score(grown) < self.soft.level
            if len(chain) and (gain < _NOTICEABLE or fallen):
                return self.tuned(chain)
            chain = grown

    def tuned(self, chain: SoftChain) -> SoftChain:
        """With the sides and slants that pay, and no others."""
        chain = self._grown(chain, 2)
        loose = self.pruned(self.soft.fit(self._loosened(chain)))
        return min(self.pruned(chain), loose, key=self.cost)

    def redrawn(self, chain: SoftChain) -> Iterator[SoftChain]:
        """Take out each gate, and each two, and fill the gap on other pairs. Yields every gain."""
        tried: set[tuple[Pair, ...]] = set()
        while len(tried) < _MOST_REDRAWS and not self.budget.stopped:
            choices = [*combinations(chain.gates, 1), *combinations(chain.gates, 2)]
            pairs = next((choice for choice in choices if choice not in tried), None)
            if pairs is None:
                return
            tried.add(pairs)
            rest = chain.without([side for pair in pairs for side in chain.gates[pair]])
            rest = self.soft.fit(rest) if len(pairs) > 1 else rest
            if (rival := self._extended(rest, _RIVALS, math.inf, pairs)) is None:
                continue
            rival = self._grown(rival, len(pairs))
            if self.cost(rival) < 1.04 * self.cost(chain) + 6 * self.price:  # pruning may save it
                rival = self.pruned(self.soft.fit(self._loosened(rival)))
                if self.cost(rival) < self.cost(chain) - _NOTICEABLE:
                    chain = rival
                    yield chain

    def bent(self, chain: SoftChain) -> Iterator[SoftChain]:
        """Split sides in two, which follows a curved boundary closer. Yields every gain."""

        def splits(chain: SoftChain) -> Iterator[SoftChain]:
            loose, beat = self._loosened(chain), self.cost(chain) - _NOTICEABLE
            for split in filter(self._allowed, starmap(loose.split, self._pivots(loose))):
                if not self.budget.stopped and self.cost(fit := self._fit(split, beat)) < beat:
                    yield self.pruned(fit)

        return descent(chain, splits, self.cost)

    def hardened(self, chain: SoftChain) -> SoftChain:
        """The same sides with no errors, if ever heavier rows push them there; else `chain`."""
        hard, soft = chain, self.soft
        for _ in range(_HARDENINGS):
            errors = soft.scores(hard).errors
            if not errors or errors > soft.scores(hard).positives / 10 or self.budget.stopped:
                break
            soft = replace(soft, masses=10 * soft.masses)
            hard = soft.fit(hard)
        return chain if soft.scores(hard).errors else hard

    def trimmed(self, chain: SoftChain) -> SoftChain:
        """Without the sides that blur the soft edge, but do no good as hard ones."""
        for side in reversed(range(len(chain))):
            simpler = chain.without([side])
            if self.soft.score(simpler) >= self.soft.score(chain) > 0:
                chain = simpler
        return chain

    def pruned(self, chain: SoftChain) -> SoftChain:
        """Drop sides, and turn slanted ones upright, while that lowers the cost."""
        *_, chain = descent(chain, self._hopeful_simplifications, self.cost)
        return chain

    def _hopeful_simplifications(self, chain: SoftChain) -> Iterator[SoftChain]:
        """Fitted: the few that, before a fit, raise the loss least for the price that they save."""
        if self.budget.stopped:
            return
        rivals = [chain.without([side]) for side in range(len(chain))]
        rivals = [
            *filter(self._allowed, [*rivals, *starmap(chain.straightened, self._pivots(chain))])
        ]
        rises = [(self.soft.loss(x) - chain.loss) / (chain.size - x.size) for x in rivals]
        for best in np.argsort(rises, kind="stable")[:3]:
            if rises[best] < 8 * self.price:
                yield self._fit(rivals[best], self.cost(chain))

    def _loosened(self, chain: SoftChain) -> SoftChain:
        return chain if self.upright else chain.loosened()

    def _pivots(self, chain: SoftChain) -> Iterator[tuple[int, Floats]]:
        """Each slanted side, and the middle of the rows that it decides."""
        table = self.soft.table.compress(abs(self.soft.measure(chain)[1]) < _BLUR, axis=1)
        for side in np.flatnonzero(chain.slanted).tolist():
            near = abs(chain.planes[side, :-1] @ table + chain.planes[side, -1]) < _BLUR
            yield side, table @ near / max(near.sum(), 1)

    def _grown(self, chain: SoftChain, rivals: int) -> SoftChain:
        def extended(chain: SoftChain) -> Iterator[SoftChain]:
            return filter(None, [self._extended(chain, rivals, self.cost(chain))])

        *_, chain = descent(chain, extended, self.cost, _NOTICEABLE)
        return chain

    def _extended(
        self, chain: SoftChain, rivals: int, beat: float, barred: Collection[Pair] = ()
    ) -> SoftChain | None:
        """The best of a few ways to add sides on one pair, if there is any."""
        ways = islice(self._extensions(chain, barred), rivals)
        return cheapest(
            ways, lambda way, most: self._fit(way, most + 2 * self.price), self.cost, beat
        )

    def _extensions(self, chain: SoftChain, barred: Collection[Pair]) -> Iterator[SoftChain]:
        seen = set(barred)
        for sides in proposals(self.soft, chain, self.price, self.upright, self.without):
            if self.budget.stopped:
                return
            pair = int(sides.columns[0]), int(sides.columns[-1])
            if pair not in seen and self._allowed(grown := chain.joined(sides, 0)):
                seen.add(pair)
                yield grown

    def _fit(self, chain: SoftChain, beat: float) -> SoftChain:
        return self.soft.fit(chain, beat - self.price * chain.size)

    def _allowed(self, chain: SoftChain) -> bool:
        gates = chain.gates.values()
        return 0 < len(gates) <= self.max_gates and max(map(len, gates)) <= MOST_SIDES
