"""What some gates, a model's or a workspace's, make of one file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from kgon.arrays import Floats, Integers, Mask
from kgon.model.gates import Gate
from kgon.model.manual_gates import ManualGate
from kgon.model.scores import Scores
from kgon.model.transforms import Transforms


@dataclass(frozen=True)
class GatedPopulation:
    """The events of a population, and those of its parent."""

    name: str
    parent: str | None
    events: Mask
    among: Mask
    gates: ManualGate | Sequence[Gate]
    """The gate that somebody drew, or the chain that was learnt."""
    recorded: int | None = None
    """FlowJo's own count."""


@dataclass(frozen=True)
class PopulationCount:
    """A population in one sample. It has `scores` if there are labels to hold it against."""

    name: str
    parent: str | None
    count: int
    parent_count: int
    recorded: int | None
    scores: Scores | None

    @property
    def percent(self) -> float | None:
        return 100 * self.count / self.parent_count if self.parent_count else None


@dataclass(frozen=True)
class GatedSample:
    name: str
    size: int
    populations: Sequence[GatedPopulation]
    columns: Mapping[str, Floats]
    """The values that the gates are drawn on, on no scale."""
    shown: Transforms
    """The channel of each column, and the scale to draw it on."""
    notes: Sequence[str]
    unread: Mapping[str, str] = field(default_factory=dict)
    """The populations that cannot be applied, and why."""
    labelled: Mask | None = None
    """The events that yield and purity are counted on, if there are labels."""
    truths: Mapping[str, Mask] = field(default_factory=dict)
    """The events that a population should hold, by its name, if the file has its label."""
    labels_all: bool = False
    """Whether a population that is not in `truths` has no events, and is not just ungated."""
    group_names: Sequence[str] = ()
    groups: Integers | None = None

    def samples(self) -> Iterator[tuple[str | None, int, list[PopulationCount]]]:
        """The name, size and counts of each group; or of the whole file, whose name is None."""
        for code, name in enumerate(self.group_names or [None]):
            rows = slice(None) if self.groups is None else np.flatnonzero(self.groups == code)
            size = self.size if isinstance(rows, slice) else len(rows)
            yield name, size, [self._count(each, rows) for each in self.populations]

    def _count(self, members: GatedPopulation, rows: Integers | slice) -> PopulationCount:
        events, scores = members.events[rows], None
        if self.labelled is not None and (self.labels_all or members.name in self.truths):
            truth, labelled = self.truths.get(members.name), self.labelled[rows]
            truth = np.zeros_like(events) if truth is None else truth[rows]
            scores = Scores.count(events[labelled], truth[labelled])
        counts = int(np.count_nonzero(events)), int(np.count_nonzero(members.among[rows]))
        recorded = members.recorded if isinstance(rows, slice) else None
        return PopulationCount(members.name, members.parent, *counts, recorded, scores)
