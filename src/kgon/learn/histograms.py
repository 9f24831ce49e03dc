"""Histograms of the training rows: to rank choices of columns, and to rule pairs out cheaply."""

import copy
import math
from collections.abc import Sequence
from functools import cache
from itertools import chain, combinations
from typing import Self

import numpy as np

from kgon.arrays import Floats, Integers
from kgon.learn.rows import Rows
from kgon.solvers.binning import Binning, Bins, histogram
from kgon.solvers.budget import Budget
from kgon.solvers.histogram import convex_bound

RESOLUTIONS = (16, 32, 64, 128, 256)
"""A bound takes the cube of this in steps. Each about halves what the cells add to the bound."""
_FINEST = 4 * RESOLUTIONS[-1]
_CELL_BITS = 8
_ROWS_PER_CELL = 8
_THREADED_ROWS = 50_000  # on fewer, threads only wait for Python's lock


class Histograms:
    """Each column is binned on first use. Nothing here depends on the order of the rows."""

    def __init__(self, rows: Rows) -> None:
        def binning(column: int) -> Binning:
            values = rows.points[:, column].astype(np.float64)
            if rows.has_blanks[column]:  # such rows are given no weight, so any bin will do
                values[np.isnan(values)] = np.nan_to_num(np.fmin.reduce(values))
            return Binning(values, rows.positive, _FINEST, rows.weights)

        def bins(column: int, resolution: int) -> Bins:
            return binned(column).at(resolution)

        binned = cache(binning)
        self.rows, self.bins = rows, cache(bins)

    def relabelled(self, rows: Rows) -> Self:
        """The same bins for other labels of the same points."""
        other = copy.copy(self)
        other.rows = rows
        return other

    def convex_bound(self, columns: Sequence[int], weights: Floats, resolution: int) -> float:
        """No convex set on two columns holds more of the rows' signed `weights`."""
        # The work is slabs * cells**2, and many slabs buy more for it than a square grid does.
        cells, slabs = self.bins(columns[0], resolution // 2), self.bins(columns[1], 4 * resolution)
        sums = histogram(slabs, cells, weights)
        bound = convex_bound(sums[0], sums[1], cells.flat, slabs.flat)
        return bound + sums.sum() * (len(weights) + 2**20) * 2.0**-52  # covers all rounding

    def ranked_choices(self, used: int, budget: Budget) -> Integers:
        """Every choice of `used` columns, one to a row, those with the purest cells first.

        This decides only the order of the search. Choices that there was no time for come last.
        """
        rows, offered = self.rows, self.rows.points.shape[1]
        if used == offered:
            return np.arange(offered)[None]
        count = float(sum(rows.totals)) if rows.whole else len(rows)
        bins = min(max(round(min(count / _ROWS_PER_CELL, 2**_CELL_BITS) ** (1 / used)), 2), 32)
        coarse = np.zeros((offered, len(rows)), dtype=np.uint8)

        def purity(columns: Sequence[int]) -> float:
            """The mean share of positives in a positive's cell; rounded, to hide row order."""
            if budget.stopped:
                return -math.inf
            cells = rows.positive.astype(np.uint16)
            for column in columns[:_CELL_BITS]:
                cells *= bins
                cells += coarse[column]
            size, weights = 2 * bins ** min(len(columns), _CELL_BITS), rows.weights
            if rows.has_blanks[list(columns)].any():
                weights = rows.masses * rows.complete(columns)
            negatives, positives = np.bincount(cells, weights, size).reshape(2, -1)
            held = positives > 0
            shares = positives[held] / (positives + negatives)[held]
            return round(float(shares @ positives[held]) / float(rows.totals.positives), 10)

        def purity_alone(column: int) -> float:
            if not budget.stopped:
                fine = self.bins(column, _FINEST)
                coarse[column] = (fine.merged * bins // len(fine.flat)).astype(np.uint8)[fine.codes]
            return purity([column])

        threads = budget.threads if len(rows) > _THREADED_ROWS else 1
        alone = budget.map(purity_alone, range(offered), threads)
        best_first = np.argsort(np.negative(alone), kind="stable").tolist()
        choices = np.fromiter(chain.from_iterable(combinations(best_first, used)), np.int64)
        choices = choices.reshape(-1, used)
        together = budget.map(lambda i: purity(choices[i].tolist()), range(len(choices)), threads)
        return np.sort(choices[np.argsort(np.negative(together), kind="stable")], axis=1)
