"""Cross-validation of soft shapes: the folds, and the choice that their losses make."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Floats
from kgon.learn.rows import Rows


class Folds(NamedTuple):
    """For each fold, the share of each row that it tests on; True or False if no row is split."""

    shares: NDArray[Any]
    by_group: bool

    @classmethod
    def of(
        cls, rows: Rows, count: int, most_groups: int, copies: Floats | None = None
    ) -> Self | None:
        """Whole groups if they allow it, else `count` folds; None if a class has too few rows.

        A row that stands for several `copies` is split as they are.
        """
        if (numbers := rows.group_folds(most_groups)) is not None:
            return cls(numbers == np.unique(numbers)[:, None], True)
        positive, cards = rows.positive, np.ones(len(rows), np.int32) if copies is None else copies
        if np.bincount(positive, cards, 2).min() < count:
            return None
        # The copies of each class are dealt out in turn, as cards are.
        ends = np.where(positive, np.cumsum(cards * positive), np.cumsum(cards * ~positive))
        dealt = [(ends + turn) // count - (ends - cards + turn) // count for turn in range(count)]
        return cls(np.array(dealt, np.bool_) if copies is None else np.array(dealt) / copies, False)


def simplest(losses: Floats, doubts: NDArray[Any]) -> int:
    """The option with the least loss, once each is charged its `doubts` times the loss's noise."""
    return int(np.argmin(losses + np.sqrt(losses.min() + 1) * doubts))
