"""The state of one search, and the branch-and-bound loop that the solvers share.

Nothing here lets the clock or the number of threads steer a search; they can only end it. Work is
cut into the same batches whatever `threads` is and merged in a fixed order, so a search that
finishes always finds the same shape.
"""

import copy
import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from kgon.arrays import Flag, Integers, Witness, positive_weight
from kgon.solvers.budget import Budget

Node = TypeVar("Node")
Result = TypeVar("Result")


class Search:
    """The best shape so far, the proven bound, and when to stop. All in integer weights.

    The search is over once the bound is within `gap` (a share of the bound) or `slack` (a weight)
    of the best value, or is down to `floor`, the value that a shape must beat to be of interest.
    A search that is only after a good shape may also end after so many `rounds` of its bound.
    """

    def __init__(
        self,
        weights: Integers,
        gap: float = 0,
        slack: int = 0,
        floor: int = 0,
        budget: Budget | None = None,
        rounds: float = math.inf,
    ) -> None:
        self.gap, self.slack, self.floor, self.rounds = gap, slack, floor, rounds
        self.budget = budget or Budget()
        self.threads = self.budget.threads
        self.base = 0  # `gap` is a share of what the bound has above this
        self.best: tuple[int, Witness] = (0, [])  # one attribute, as another thread reads it
        self.bound = positive_weight(weights)
        self.stop: Flag = self.budget.stop
        self.memo: dict[str, Any] = {}  # kept for later weights of the same signs on these points

    @property
    def value(self) -> int:
        return self.best[0]

    @property
    def cutoff(self) -> int:
        """A branch whose bound is at most this need not be searched. It never falls."""
        allowed = int(max(self.value - self.base, 0) * self.gap / (1 - self.gap) * (1 - 1e-12))
        return max(self.floor, self.value + max(allowed, self.slack if self.value else 0))

    @property
    def stopped(self) -> bool:
        """Whether time has run out. Work that was under way may then be incomplete."""
        return bool(self.stop[0])

    @property
    def done(self) -> bool:
        return self.stopped or self.rounds < 0 or self.bound <= self.cutoff

    @property
    def settled(self) -> bool:
        """Whether the search is done whatever its gap, which is no reason to skip quick gains."""
        return self.stopped or self.bound <= max(self.value, self.floor)

    def offer(self, value: int, witness: Witness | Callable[[], Witness]) -> None:
        """Keep a shape if it is better. A function is called only then."""
        if value > self.value:
            self.best = int(value), witness() if callable(witness) else witness

    def tighten(self, bound: int) -> None:
        """Record a proof that no shape beats both `bound` and the best value so far."""
        self.bound = min(self.bound, max(int(bound), self.value))
        self.rounds -= 1

    def child(
        self, weights: Integers, floor: int = 0, gap: float = 0, rounds: float = math.inf
    ) -> "Search":
        """A search for a subproblem, by default exact, which stops when this one does."""
        return Search(weights, gap, floor=floor, budget=self.budget, rounds=rounds)

    def frozen(self) -> "Search":
        """A copy as of now, which a thread can carry on with by itself."""
        return copy.copy(self)

    def map(self, work: Callable[[Node], Result], items: Sequence[Node]) -> list[Result]:
        """`work` on each item, on the search's threads, in order."""
        return self.budget.map(work, items, self.threads)


@dataclass
class Step(Generic[Node]):
    """What came of expanding a node.

    Every shape of the node that beats the cutoff, and beats `value`, is in one of the `children`,
    which come with their bounds. `value` and `witness` give the best shape that was met.
    """

    children: Iterable[tuple[int, Node]] = ()
    value: int = 0
    witness: Witness | Callable[[], Witness] = field(default_factory=list)


def branch_and_bound(
    search: Search,
    roots: Iterable[tuple[int, Node]],
    expand: Callable[[Node, int], Step[Node]],
    batch: int = 8,
) -> None:
    """Expand nodes, highest bound first, until `search.done`. The roots must cover the family.

    `expand(node, cutoff)` runs on the search's threads and should spend its time in kernels. It
    may return early once the search has stopped: the bounds of that last batch are not used.
    """
    ticket = itertools.count(0, -1)  # among equal bounds the newest goes first
    heap = [(-bound, next(ticket), node) for bound, node in roots]
    heapq.heapify(heap)
    dropped = 0  # no shape outside the heap beats both this and the best value
    while True:
        search.tighten(max(dropped, -heap[0][0] if heap else 0))
        if search.done:
            return
        dropped = cutoff = search.cutoff
        taken: list[tuple[int, int, Node]] = []
        while heap and len(taken) < batch and -heap[0][0] > cutoff:
            taken.append(heapq.heappop(heap))
        steps = search.map(lambda entry: expand(entry[2], cutoff), taken)  # noqa: B023
        for step in steps:
            search.offer(step.value, step.witness)
        if search.stopped:
            return
        for (ceiling, _, _), step in zip(taken, steps, strict=True):
            for bound, child in step.children:
                if bound > cutoff:
                    heapq.heappush(heap, (max(-bound, ceiling), next(ticket), child))
