"""The rows that every fit is trained on, and exact counts of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kgon.arrays import Floats, Integers, Mask
from kgon.errors import InputError
from kgon.families.weights import exact_sum
from kgon.geometry.distinct import DistinctRows
from kgon.inputs import as_floats, checked_weights
from kgon.model.gates import complete_rows
from kgon.model.scores import Scores
from kgon.solvers.subsample import balanced, subsample

ONE_CLASS = "A fit needs rows of two classes, but there is only one class."
_HEAVIEST = 1e100


class Counts(NamedTuple):
    """The exact weights of the positive and of the negative rows in some set."""

    positives: Fraction
    negatives: Fraction


@dataclass(frozen=True)
class Rows:
    """Points with a class each and, if there are weights, a weight above 0 each."""

    points: NDArray[Any]
    """Finite, or NaN for a blank. float32 stays float32, so that its rounding noise is known."""
    labels: Mask | Integers
    """Whether each row is positive; or, until `of_class` picks one, the code of its class."""
    weights: Floats | None = None
    groups: Integers | None = None
    """The code of each row's group, such as its donor. Validation keeps a group together."""

    @classmethod
    def checked(
        cls,
        points: ArrayLike,
        labels: ArrayLike,
        weights: ArrayLike | None,
        ordered: bool = False,
        groups: ArrayLike | None = None,
    ) -> Self:
        """The caller's rows, without those of weight 0. `ordered` is as for `as_floats`."""
        single = isinstance(points, np.ndarray) and points.dtype == np.float32
        table = np.asarray(points) if single else as_floats(points, ordered=ordered)
        table, classes = table[:, None] if table.ndim == 1 else table, np.asarray(labels)
        if table.ndim != 2 or not table.shape[1]:
            raise InputError(f"Points must have shape (rows, columns), not {table.shape}.")
        if classes.shape != table.shape[:1]:
            raise InputError(f"The labels must have one value for each point, not {classes.shape}.")
        if np.isinf(table).any():
            row = np.isinf(table).any(axis=1).argmax()
            raise InputError(f"Points must be finite or NaN, but row {row} holds infinity.")
        codes = None if groups is None else encoded_groups(groups, len(table))[1]
        if weights is None:
            return cls(table, classes, None, codes)
        masses = checked_weights(weights, len(table))
        if masses.dtype == object:
            given, masses = masses, masses.astype(np.float64)
            if (given != masses)[masses >= 2**53].any():
                raise InputError("Some weights have more digits than float64 holds; round them.")
        if (masses < 0).any():
            raise InputError(f"Weights must be 0 or more, but row {masses.argmin()} has less.")
        if masses.max(initial=0) > _HEAVIEST:
            raise InputError(f"Weights above {_HEAVIEST:g} are too large; scale them down.")
        if len(masses) and not masses.any():
            raise InputError("Every weight is zero, so there is nothing to fit.")
        plain = ((masses == 1) | (masses == 0)).all()
        return cls(table, classes, None if plain else masses, codes).where(masses > 0)

    @classmethod
    def of_two_classes(cls, points: ArrayLike, positive: ArrayLike, *others: Any) -> Self:
        """The same, from the argument `positive` of a fit."""
        rows = cls.checked(points, truth_values(positive), *others)
        if not min(rows.totals):
            raise InputError(ONE_CLASS)
        return rows

    def __len__(self) -> int:
        return len(self.points)

    @property
    def positive(self) -> Mask:
        return self.labels.astype(np.bool_, copy=False)

    @property
    def masses(self) -> Floats:
        """The weights, which are 1 if there are none."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def whole(self) -> bool:
        """Whether the weights are counts: whole numbers that add up exactly."""
        if self.weights is None:
            return True
        return bool((self.weights == np.rint(self.weights)).all() and self.weights.sum() < 2**52)

    @cached_property
    def copies(self) -> Floats:
        """How many rows each one is evidence for. Weights count as rows only if they are whole."""
        if self.weights is None or not self.whole:
            return np.ones(len(self))
        return self.weights / np.gcd.reduce(self.weights.astype(np.int64))

    @cached_property
    def has_blanks(self) -> Mask:
        """For each column."""
        return np.isnan(self.points).any(axis=0)

    @cached_property
    def totals(self) -> Counts:
        return self.counts(np.ones(len(self), dtype=np.bool_))

    def complete(self, columns: Sequence[int]) -> Mask:
        """Which rows have a value in each of `columns`, so that a rule on those can label them."""
        gappy = (self.points[:, column] for column in columns if self.has_blanks[column])
        return complete_rows(gappy, len(self))

    def take(self, rows: Integers) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        return type(self)(self.points.take(rows, axis=0), self.labels[rows], weights, groups)

    def where(self, kept: Mask) -> Self:
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def on(self, columns: Sequence[int]) -> Self:
        """Only these columns, and only the rows that are complete in them."""
        return replace(self, points=self.points.take(columns, axis=1)).where(self.complete(columns))

    def of_class(self, code: int) -> Self:
        """The same rows, with those of one class as the positives."""
        return replace(self, labels=self.labels == code)

    def merged(self, shuffle: np.random.Generator | None = None) -> Self:
        """The rows sorted, or shuffled, so that their own order leaves no trace.

        If the weights are `whole`, equal rows become one. The sums of others would be rounded.
        """
        extra = [x for x in (self.groups, None if self.whole else self.masses) if x is not None]
        keys = np.column_stack([self.points, self.labels, *extra])
        if self.has_blanks.any():
            keys[np.isnan(keys)] = np.inf
        distinct = DistinctRows(keys.astype(np.float64, copy=False))
        rows = distinct.first if self.whole else distinct.first[np.sort(distinct.index)]
        masses = distinct.add(self.masses) if self.whole else self.masses[rows]
        order = np.arange(len(rows)) if shuffle is None else shuffle.permutation(len(rows))
        del keys, distinct  # each is as large as the table
        weights = None if (masses == 1).all() else masses[order]
        return replace(self.take(rows[order]), weights=weights)

    def sample(
        self, size: int, rng: np.random.Generator, interest: Floats | float = 1.0
    ) -> tuple[Self, Integers]:
        """About `size` rows that are weighted to stand for all, and their positions.

        Each class gets half. Within it, chances grow with a row's weight and its `interest`.
        """
        signed = self.signed(1, -1)
        drawn, masses = subsample(signed, size, rng, balanced(signed) * interest)
        return replace(self.take(drawn), weights=np.abs(masses)), drawn

    def group_folds(self, most: int) -> Integers | None:
        """Each row's fold, of at most `most` that keep groups whole and share the positives.

        None if the groups cannot be dealt so that both classes lie outside each fold.
        """
        if self.groups is None:
            return None
        present = np.flatnonzero(np.bincount(self.groups))
        own, rest = (np.bincount(self.groups, x) for x in (self.signed(1, 0), self.signed(0, 1)))
        places = np.zeros(len(own), dtype=np.int64)
        places[present[np.argsort(-own[present], kind="stable")]] = np.arange(len(present)) % most
        is_spread = all(np.count_nonzero(np.bincount(places, x)) > 1 for x in (own, rest))
        return places[self.groups] if is_spread else None

    def signed(self, positive: float, negative: float) -> Floats:
        """Each row's weight, times the factor for its class."""
        factors = np.where(self.positive, float(positive), float(negative))
        return factors if self.weights is None else factors * self.weights

    def counts(self, chosen: Mask) -> Counts:
        classes = chosen & self.positive, chosen & ~self.positive
        if self.weights is None:
            return Counts(*(Fraction(int(np.count_nonzero(rows))) for rows in classes))
        if self.whole:
            return Counts(*(Fraction(int(self.weights @ rows)) for rows in classes))
        return Counts(*(exact_sum(self.weights[rows]) for rows in classes))

    def scores(self, called: Mask) -> Scores:
        """How well the rows `called` positive match those that are."""
        return Scores.count(called, self.positive, self.weights)


def encoded_groups(groups: ArrayLike, count: int) -> tuple[list[Any], Integers]:
    """The names in the argument `groups` of a fit, in order, and each row's position in them."""
    given = np.asarray(groups)
    if given.shape != (count,):
        raise InputError(f"`groups` must have one value for each row, not the shape {given.shape}.")
    try:
        names, codes = np.unique(given, return_inverse=True)
        if all(name is not None and name == name for name in names):
            return names.tolist(), codes
    except TypeError:
        pass
    raise InputError("The groups mix types, or some of them are missing.")


def truth_values(positive: ArrayLike) -> Mask:
    """The argument `positive` of a fit, checked."""
    labels = np.asarray(positive)
    if labels.dtype != np.bool_:
        raise InputError(f"`positive` must hold True or False, not {labels.dtype} values.")
    return labels
