"""The rows that a rule is designed on: standardised, weighed for the objective, dealt to folds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kgon.arrays import Flag, Floats
from kgon.learn.folds import Folds
from kgon.learn.rows import Rows
from kgon.learn.units import Units
from kgon.solvers.smooth.soft import SoftRows

FOLDS = 5
_COARSE = 4  # copies of the average row, from which new rows will mostly be copies too
_REPEATED = 1.5  # given rows for each point, as in a table of counts that has both labels
_LEAST_EVIDENCE = 10  # a rarer class counts as this many rows, or no face would pay


@dataclass(frozen=True)
class ScaledRows:
    """Merged `rows`, and a `table` that has a row for each of their standardised columns."""

    rows: Rows
    table: Floats
    units: Units
    copies: Floats
    """How many of the caller's rows each one is."""
    slope: float = 1.0
    """How many true positives make up for a false one."""

    @classmethod
    def of(cls, rows: Rows, most: int) -> Self:
        """About `most` rows that stand for all, in a random order."""
        given, plain = len(rows), rows.weights is None
        rows, rng = rows.merged(), np.random.default_rng(0)
        rows = rows.take(rng.permutation(len(rows)))
        # Weights may be in any unit, but a balanced experiment does have all its replicates.
        copies = rows.masses if plain and given >= _COARSE * len(rows) else rows.copies
        if copies.mean() >= _COARSE and given < _REPEATED * _distinct_points(rows):
            copies = np.ones(len(rows))  # whole weights, as a survey has, are no copies
        rows, drawn = rows.sample(most, rng)
        units = Units.of(rows.points)
        return cls(rows, units.table(rows.points), units, copies[drawn])

    def drawn(self, most: int, interest: Floats | float = 1.0) -> Self:
        """About `most` of these rows, with chances in proportion to their `interest`."""
        rows, taken = self.rows.sample(most, np.random.default_rng(1), interest)
        table = self.table.take(taken, axis=1)
        return replace(self, rows=rows, table=table, copies=self.copies[taken])

    def part(self, share: Floats) -> Self:
        """This share of each row."""
        kept, rows = share > 0, replace(self.rows, weights=self.rows.masses * share)
        table, copies = self.table.compress(kept, axis=1), (self.copies * share)[kept]
        return replace(self, rows=rows.where(kept), table=table, copies=copies)

    def soft(self, stop: Flag) -> SoftRows:
        """Weighed so that no class counts for more rows than it has, unless one is very rare."""
        weights, positive = self.rows.signed(1, -self.slope), self.rows.positive
        masses = np.bincount(positive, np.abs(weights), 2)
        counts = np.bincount(positive, self.copies, 2)
        factor = max((counts / masses).min(), _LEAST_EVIDENCE / masses.min())
        return SoftRows(self.table, factor * weights, stop)

    def folds(self) -> Folds | None:
        positive, copies = self.rows.positive, self.copies
        # Few copies may be weights, and then a row must never be its own test.
        is_coarse = min(copies[positive].mean(), copies[~positive].mean()) >= _COARSE
        return Folds.of(self.rows, FOLDS, FOLDS, copies if is_coarse else None)


def _distinct_points(rows: Rows) -> int:
    return len(Rows(rows.points, np.zeros(len(rows), dtype=np.bool_)).merged())
