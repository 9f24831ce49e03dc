"""Monte Carlo tests: how often would shuffled rows give a shape as good as the one found?

A shuffle is a whole search, of the same family and choices of columns, that has only to learn
whether the finding can be matched. One that is not settled in time counts as if it were. So the
p-value is never too small, even if the finding itself is not the best shape there is.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import zip_longest
from numbers import Integral
from typing import Any

import numpy as np

from kgon.errors import InputError
from kgon.families import Progress
from kgon.learn.columns import ColumnSearch
from kgon.learn.results import Chance
from kgon.learn.rows import Rows
from kgon.learn.workers import Workers
from kgon.solvers.budget import Budget

Shuffle = Callable[[Rows, np.random.Generator], Rows]

MOST_PERMUTATIONS = 1_000_000
_BATCH, _ROUND = 16, 16  # shuffles in a task, and tasks between two reports of a cluster
_PATIENCE = 20  # a shuffle may take this many times its share of the time


def check_permutations(permutations: object, seed: object) -> None:
    if not isinstance(permutations, Integral) or not 0 <= int(permutations) <= MOST_PERMUTATIONS:
        raise InputError(
            f"The permutations must be a whole number from 0 to {MOST_PERMUTATIONS:,}, "
            f"not {permutations!r}."
        )
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"The seed must be a whole number from 0 up, not {seed!r}.")


def level_of(merit: Fraction) -> Fraction:
    """What a shuffle must beat to match a finding. Ties match, whatever rounding does to them."""
    return merit - (abs(merit) or Fraction(1)) / 2**20


def relabelled(rows: Rows, rng: np.random.Generator) -> Rows:
    """Each row with the label and the weight of a random one of its group."""
    order = rng.permutation(len(rows))
    if rows.groups is not None:
        order[np.argsort(rows.groups, kind="stable")] = order[np.argsort(rows.groups[order])]
    return replace(rows.take(order), points=rows.points)


@dataclass
class Shuffles:
    """A test of some findings, each against the best shape of every shuffle."""

    search: Callable[[], ColumnSearch]
    """Starts the search that made the findings. Like `shuffle`, it may be sent to a worker."""
    shuffle: Shuffle
    levels: list[Fraction]
    """From `level_of`."""
    seed: int
    shortcuts: Sequence[Callable[[ColumnSearch, Rows, Budget], bool | None]] = ()
    """For each level, what may settle a shuffle sooner than a whole search would."""
    stage: str = ""

    def outcome(self, original: ColumnSearch, number: int, budget: Budget) -> list[bool | None]:
        """Whether one shuffle matches each finding. Its seed is its own, wherever it runs."""
        rows = self.shuffle(original.rows, np.random.default_rng([self.seed, number]))
        search, found = cache(lambda: original.relabelled(rows)), list[bool | None]()
        for level, shortcut in zip_longest(self.levels, self.shortcuts):
            matched = shortcut and shortcut(original, rows, budget)
            with suppress(InputError):  # one class has fallen on blanks, so nothing can be proven
                matched = search().beats(level, budget) if matched is None else matched
            found.append(matched)
        return found

    def run(self, count: int, workers: Workers, budget: Budget) -> list[Chance]:
        outcomes: list[list[bool | None]] = []

        def record(_: _Batch, found: list[list[bool | None]]) -> None:
            outcomes.extend(found)
            self.stage = f"{len(outcomes):,} of {count:,} shuffles"

        for first in range(0, count, _BATCH * _ROUND):
            last, patience = min(first + _BATCH * _ROUND, count), _PATIENCE * budget.threads
            seconds = budget.remaining * patience / (count - first)
            batches = [
                _Batch(self, range(start, min(start + _BATCH, last)), seconds)
                for start in range(first, last, _BATCH)
            ]
            if not budget.stopped:
                workers.run(batches, lambda batch: batch, record, budget, 1)
        columns = ([outcome[index] for outcome in outcomes] for index in range(len(self.levels)))
        return [
            Chance(count, each.count(True), count - each.count(True) - each.count(False))
            for each in columns
        ]


@dataclass
class _Batch:
    """Some of the shuffles, as a task for `Workers`."""

    test: Shuffles
    numbers: range
    seconds: float
    live: Progress | None = None

    def run(self, budget: Budget, method: str, watch: Any = None) -> list[list[bool | None]]:
        original, outcomes = self.test.search(), []
        for number in self.numbers:
            if not budget.stopped:
                with budget.part(self.seconds) as part:
                    outcomes.append(self.test.outcome(original, number, part))
        return outcomes
