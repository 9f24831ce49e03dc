"""The loops of local search, for which a family supplies only its moves. No proof rests on them.

`descent` and `cheapest` lead from a shape to a local optimum, and `LocalSearch` from one local
optimum to the next. Work is counted in tries and drawn from a seed, so the clock steers nothing.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

import numpy as np

from kgon.arrays import Witness
from kgon.solvers.search import Search

Shape = TypeVar("Shape")

_WORTHWHILE = 1000  # progress removes at least one error in so many


class LocalSearch(Generic[Shape]):
    """The best `shape` so far and its `value`. Given a way to its `witness`, it is offered too."""

    def __init__(
        self,
        search: Search,
        shape: Shape,
        witness: Callable[[Shape], Witness] | None = None,
        seed: int = 0,
    ) -> None:
        self.search, self.shape, self.witness = search, shape, witness
        self.value, self.tries, self.rng = -math.inf, 0, np.random.default_rng(seed)

    def consider(self, value: float, shape: Shape) -> bool:
        """Keep a shape that is no worse, so that plateaus are crossed. Was it worth the work?"""
        gain = value - self.value
        if gain >= 0:
            self.value, self.shape = value, shape
            if witness := self.witness:
                self.search.offer(int(value), lambda: witness(shape))
        return gain * _WORTHWHILE > max(self.search.bound - value, 0)

    def restart(
        self,
        attempt: Callable[[], tuple[float, Shape]],
        tries: int,
        patience: float = math.inf,
        until: Callable[[], bool] | None = None,
    ) -> None:
        """Consider so many attempts, each of which goes from `shape`, or afresh, to an optimum.

        It ends sooner once `patience` in a row bring nothing, or `until()`: by default, once the
        search is done.
        """
        idle = 0
        for _ in range(tries):
            if idle >= patience or (until() if until else self.search.done):
                return
            idle = 0 if self.consider(*attempt()) else idle + 1
            self.tries += 1


def descent(
    shape: Shape,
    moves: Callable[[Shape], Iterable[Shape]],
    cost: Callable[[Shape], float],
    margin: float = 0,
) -> Iterator[Shape]:
    """`shape`, and then again and again the first of its `moves` that saves more than `margin`."""
    while True:
        yield shape
        beat = cost(shape) - margin
        if (better := next((move for move in moves(shape) if cost(move) < beat), None)) is None:
            return
        shape = better


def cheapest(
    rivals: Iterable[Shape],
    fit: Callable[[Shape, float], Shape],
    cost: Callable[[Shape], float],
    beat: float,
) -> Shape | None:
    """The best of the `rivals` once fitted. `fit` may give up on one that will not reach `beat`."""
    best = None
    for rival in rivals:
        rival = fit(rival, beat)
        if best is None or cost(rival) < cost(best):
            best, beat = rival, min(beat, cost(rival))
    return best
