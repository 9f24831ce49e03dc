"""The scikit-learn estimator for chains of gates."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from kgon.arrays import Floats, Integers, Mask
from kgon.errors import InputError
from kgon.learn.estimators import RuleClassifier, encoded, warn_stopped
from kgon.learn.gating.fitting import fit_chains
from kgon.learn.rows import Rows
from kgon.model.rule import describe_chains

_FAR = 1e12  # in place of the infinite depth of a gate with no edge


class GatingClassifier(RuleClassifier):
    """Select populations by short chains of gates, each a box or a polygon on two columns.

    Of two classes, one is gated and the other gets the rest. Of more, each is gated against all
    the others, and a row that several chains pass goes to the purest of them.

    Args:
        max_gates: The most gates in a chain.
        shape: "polygon", which is a box where no slant pays, or "box".
        beta: How many times more important yield is than purity.
        min_precision: Aim at the most yield with this purity, in training and in validation.
        min_recall: Aim at the most purity with this yield.
        pos_label: Of two classes, the one to gate. By default it is 1 among the labels 0, -1 and
            1, and otherwise the rarer class.
        other: The label, new or not, for rows that no chain passes; its class is not gated.
            Without it, among three or more classes, those rows go to the nearest chain.
        exact: Refit the gates until each is optimal on the training rows, given the others. By
            default they are placed to do well on new rows, and the gap to that optimum is proven.
        importance: Also validate a chain without each column that is used.
        time_limit: Seconds for the whole fit; None for no limit, "auto" for 30 a population.
        n_jobs: Threads; -1 is all cores.

    Attributes:
        chains_: The `Chain` of each gated label, the purest first.
        other_: The label of the rows that no chain passes, or None if they go to the nearest.
        extent_: The least and the greatest value of every column.
    """

    def __init__(
        self,
        max_gates: int = 3,
        *,
        shape: str = "polygon",
        beta: float = 1.0,
        min_precision: float | None = None,
        min_recall: float | None = None,
        pos_label: Any = None,
        other: Any = None,
        exact: bool = False,
        importance: bool = False,
        time_limit: float | str | None = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self.max_gates = max_gates
        self.shape = shape
        self.beta = beta
        self.min_precision = min_precision
        self.min_recall = min_recall
        self.pos_label = pos_label
        self.other = other
        self.exact = exact
        self.importance = importance
        self.time_limit = time_limit
        self.n_jobs = n_jobs

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Find the chains. Given each row's donor or sample in `groups`, validation is by those.

        It warns if the time limit or Ctrl-C cut the work short, or if a floor was not met.
        """
        table, labels = self._training_rows(X, y)
        self.classes_, codes = self._encoded(labels)
        rows = Rows.checked(table, codes, sample_weight)
        masses = np.bincount(rows.labels, rows.weights, len(self.classes_))
        if np.count_nonzero(masses) < 2:
            raise InputError("Gating needs rows of two classes, but there is only one class.")
        classes, other = self.classes_.tolist(), self._other(masses)
        self.other_ = None if other is None else classes[other]
        self.chains_ = fit_chains(
            table,
            codes,
            {label: code for code, label in enumerate(classes) if code != other and masses[code]},
            weights=sample_weight,
            groups=groups,
            max_gates=self.max_gates,
            shape=self.shape,
            beta=self.beta,
            min_precision=self.min_precision,
            min_recall=self.min_recall,
            exact=self.exact,
            importance=self.importance,
            time_limit=self.time_limit,
            n_jobs=self.n_jobs,
        )
        stops = (chain.stopped for chain in self.chains_.values())
        warn_stopped("Gating", stops, "; the chains are the best so far.")
        for label, chain in self.chains_.items():
            if not chain.meets_floor:
                warnings.warn(f"{label!r}: {chain.shortfall}", stacklevel=2)
        return self

    def _encoded(self, labels: NDArray[Any]) -> tuple[NDArray[Any], Integers]:
        """The classes in order, `other` among them, and each row's position in them."""
        classes, codes = encoded(labels)
        if self.other is None:
            return classes, codes
        self._check_meaning("other", self.other, classes.tolist())
        try:
            names = sorted({*classes.tolist(), self.other})
        except TypeError as error:
            raise InputError("The labels and `other` must be of one type.") from error
        if len(names) == len(classes):
            return classes, codes
        return np.array(names), codes + (codes >= names.index(self.other))

    def _other(self, masses: Any) -> int | None:
        """The class that is not gated, if there is one."""
        classes = self.classes_.tolist()
        if self.pos_label is not None:
            positive = self._named_class("pos_label")
            if len(classes) > 2:
                raise InputError("`pos_label` is for two classes; pass `y == label` to gate one.")
            if self.pos_label == self.other:
                raise InputError("`pos_label` and `other` must be different classes.")
            return 1 - positive
        if self.other is not None:
            return classes.index(self.other)
        if len(classes) > 2:
            return None
        return 1 - self._usual_positive(masses)

    def decision_function(self, X: ArrayLike) -> Floats:
        """Depth inside each class's chain, above 0 only for the one that takes the row.

        For two classes it is one number a row, above 0 on the side of `classes_[1]`.
        """
        depths = self._depths(X)
        return depths[:, 1] if len(self.classes_) == 2 else depths

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The label of the first of `chains_` that passes each row; or `other_`, or the nearest."""
        winners = self._depths(X).argmax(axis=1)
        return self.classes_[winners]

    def memberships(self, X: ArrayLike) -> dict[Any, Mask]:
        """The rows that pass each chain, whatever else they pass: those that its scores count."""
        table = self._new_rows(X)
        return {label: chain.predict(table) for label, chain in self.chains_.items()}

    def _depths(self, X: ArrayLike) -> Floats:
        table = self._new_rows(X)
        classes, least = self.classes_.tolist(), np.finfo(np.float64).tiny
        depths = np.full((len(table), len(classes)), -_FAR)
        free = np.ones(len(table), dtype=np.bool_)
        for label, chain in self.chains_.items():
            depth, taken = np.abs(chain.depth(table)), free & chain.predict(table)
            depth = np.clip(depth, least, _FAR / 2)
            depths[:, classes.index(label)] = np.where(taken, depth, -depth)
            free &= ~taken
        if self.other_ is not None:
            depths[:, classes.index(self.other_)] = -depths.max(axis=1)
        return depths

    def describe(self) -> str:
        """The gates in the columns' own names, with training scores and what is proven."""
        check_is_fitted(self)
        chains, remarks, misses = {}, {}, []
        for label, chain in self.chains_.items():
            chains[label], remarks[label] = chain.gates, [s.summary(chain.beta) for s in chain]
            if not chain.meets_floor:
                misses.append(f"{label}: {chain.shortfall}")
        other = "the nearest of these" if self.other_ is None else self.other_
        return "\n".join([describe_chains(chains, other, self._conditions, remarks), *misses])
