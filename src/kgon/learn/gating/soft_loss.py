"""The soft loss of a chain, with the classes weighed so that it stands in for F-beta."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.learn.gating.soft_chain import SoftChain
from kgon.learn.objectives import FBeta
from kgon.learn.rows import Rows
from kgon.learn.units import Units
from kgon.model.scores import Scores
from kgon.solvers.smooth.kernels import WORST
from kgon.solvers.smooth.soft import SoftRows

_MOST_BETA = 10.0
_LEAST_EVIDENCE = 8  # a smaller population counts as this many rows, or no side would pay


@dataclass(frozen=True)
class SoftLoss:
    """Standardised rows, and the loss of a chain on them.

    `table` has one row for each column of the data, and `masses` are above 0 for the positives.
    The classes are weighed as is right for a chain whose F-beta is `level`. A row that is `blank`
    in a column of the chain costs what an error does, as in `kgon.learn.columns`.
    """

    table: Floats
    masses: Floats
    beta: float
    level: float = 1.0
    blank: Mask | None = None

    @classmethod
    def of(cls, rows: Rows, units: Units, beta: float, evidence: float) -> Self:
        """Prices are in rows, so the positives are scaled to the `evidence` that they hold."""
        masses = rows.signed(1, -1) * max(evidence, _LEAST_EVIDENCE) / float(rows.totals.positives)
        blank = np.isnan(rows.points.T) if rows.has_blanks.any() else None
        return cls(units.table(rows.points), masses, beta, blank=blank)

    @cached_property
    def weights(self) -> Floats:
        """The limits and the unit keep both classes heavy enough to pay for sides."""
        beta = min(max(self.beta, 1 / _MOST_BETA), _MOST_BETA)
        level = min(self.level, 0.95 + beta**2)
        reward, penalty = 1 + beta**2 - level, level
        return self.masses * np.where(self.masses > 0, reward, penalty) / min(beta, 2 * reward)

    @cached_property
    def charges(self) -> Floats:
        """What each row costs if it gets no label."""
        positives, negatives = (Fraction(np.maximum(x * self.masses, 0).sum()) for x in (1, -1))
        share = float(FBeta(positives, negatives, self.beta).charge(negatives) / (negatives or 1))
        return WORST * self.weights * np.where(self.masses > 0, 1, -share)

    def unlabelled(self, chain: SoftChain) -> Mask:
        if self.blank is None:
            return np.zeros(len(self.masses), dtype=np.bool_)
        return np.logical_or.reduce(self.blank[chain.columns])

    def only(self, rows: Mask) -> Self:
        table, blank = self.table.compress(rows, axis=1), self.blank
        blank = None if blank is None else blank[:, rows]
        return replace(self, table=table, masses=self.masses[rows], blank=blank)

    def at_level_of(self, chain: SoftChain) -> Self:
        """The same rows, weighed for the F-beta that `chain` has reached."""
        return replace(self, level=self.score(chain) or self.level)

    def scores(self, chain: SoftChain) -> Scores:
        """How the chain does with hard edges, on the rows that it labels."""
        masses = np.abs(self.masses) * ~self.unlabelled(chain)
        cells = np.bincount(
            2 * ~chain.contains(self.table) + (self.masses < 0), masses, minlength=4
        )
        return Scores(*cells.tolist())

    def score(self, chain: SoftChain) -> float:
        return self.scores(chain).f_beta(self.beta)

    def measure(self, chain: SoftChain) -> tuple[float, Floats]:
        """The loss without the penalty on sharpness, and the depth of each row."""
        rows, charged = self._labelled(chain)
        loss, depths = rows.measure(chain)
        return loss + charged, depths

    def loss(self, chain: SoftChain) -> float:
        rows, charged = self._labelled(chain)
        return rows.loss(chain) + charged

    def fit(self, chain: SoftChain, beat: float = math.inf) -> SoftChain:
        """Move the sides to a local minimum, or give up once the loss will not get below `beat`."""
        rows, charged = self._labelled(chain)
        fitted = rows.fit(chain, beat - charged)
        return replace(fitted, loss=fitted.loss + charged)

    def _labelled(self, chain: SoftChain) -> tuple[SoftRows, float]:
        """The rows that `chain` labels, and the charge for the others."""
        if self.blank is None:
            return SoftRows(self.table, self.weights), 0.0
        lost = self.unlabelled(chain)
        return SoftRows(self.table, self.weights * ~lost), float(self.charges @ lost)
