"""What learning gives: a rule, its scores and its proof."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from kgon.model.dataset import UNLABELLED, Dataset
from kgon.model.gates import Gate, passes
from kgon.model.rule import Rule
from kgon.model.scores import Scores
from kgon.theory.bounds import holdout_bound
from kgon.theory.fitted import Guarantee


class SearchResult(Protocol):
    """What a search found for one population, such as a `ShapeFit` or a `Chain`."""

    @property
    def gates(self) -> Sequence[Gate]: ...


Result = TypeVar("Result", bound=SearchResult)


@dataclass(frozen=True)
class Holdout:
    """How a fit did on rows that it never saw."""

    scores: Scores
    error_bound: float | None
    """The error on new rows is at most this, with probability 1 - `delta`. None with weights."""
    delta: float

    @classmethod
    def counted(cls, scores: Scores, delta: float) -> Self:
        """From `scores` that are plain counts of rows."""
        return cls(scores, holdout_bound(int(scores.errors), int(scores.total), delta), delta)


@dataclass(frozen=True)
class GroupScores:
    """How a population's gates do on one sample or donor."""

    name: str
    role: str
    """The group was "training" or "held out"; or "left out" of a fit like this, which is scored."""
    scores: Scores


@dataclass(frozen=True)
class Proof:
    """The value of a whole rule, a limit on that of any rival, and whether the two meet."""

    value: float
    bound: float
    optimal: bool
    likely_score_bound: float | None = None
    """If the search saw a sample: the score that no rival beats on the file, but by rare chance."""


@dataclass(frozen=True)
class Fit(Generic[Result]):
    """A rule that was learned from `training`. Each mapping has an entry for each population."""

    rule: Rule
    training: Dataset
    """The rows that the search saw and that the rule can label."""
    results: Mapping[str, Result]
    scores: Mapping[str, Scores]
    """On the training rows; or, if those are a sample and it was recounted, on the whole file."""
    proof: Proof
    """On the same rows as `scores`."""
    held_out: Mapping[str, Holdout]
    """Empty if no rows were held out."""
    stopped: str | None
    """What cut the search short, if anything did: "time_limit" or "interrupt"."""
    remarks: list[str] = field(default_factory=list)
    guarantee: Guarantee | None = None
    """What `scores` alone promise of new rows, where the theory gives a bound."""
    test: Dataset | None = None
    """The rows that were held out."""
    groups: Mapping[str, Sequence[GroupScores]] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        """Sentences on what was read, and on the choices that were made for the user."""
        return self.training.notes + self.remarks

    def tally(self) -> tuple[int, int]:
        """The training rows that the rule mislabels, and those that are in several populations."""
        data = self.training
        every = np.ones(len(data.codes), dtype=np.bool_)
        codes = [data.classes.index(name) for name in self.results]
        said, takers = np.full(len(every), UNLABELLED), np.zeros(len(every), np.int64)
        for code, result in zip(codes, self.results.values(), strict=True):
            passed = passes(result.gates, data.points.T, every)[-1]
            said[passed & (takers == 0)] = code
            takers += passed
        truth = np.where(np.isin(data.codes, codes), data.codes, UNLABELLED)
        return int(np.count_nonzero(said != truth)), int(np.count_nonzero(takers > 1))
