"""The report of `kgon score`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from kgon import plot
from kgon.cli.reports import rate_cells, rate_headings, rates_and_intervals
from kgon.cli.terminal import say, say_table
from kgon.errors import InputError
from kgon.model.gated_sample import GatedSample, PopulationCount
from kgon.model.scores import Scores
from kgon.text import counted, name_list, said_once

if TYPE_CHECKING:
    from kgon.plot.panels import Panel


class _Sample(NamedTuple):
    file: str
    group: str | None
    events: int
    counts: list[PopulationCount]
    unread: dict[str, str]


@dataclass
class ScoreReport:
    """Keeps the counts of each file, and if it `draws` its panels, but not its events."""

    beta: float
    draws: bool
    samples: list[_Sample] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)
    pages: dict[str, list["Panel"]] = field(default_factory=dict)
    labelled: set[str] = field(default_factory=set)
    """The populations whose label some file has."""

    def add(self, title: str, gated: GatedSample) -> None:
        self.samples += [_Sample(title, *each, dict(gated.unread)) for each in gated.samples()]
        self.notes += [(title, note) for note in gated.notes]
        self.labelled.update(gated.truths)
        if self.draws:
            self.pages[title] = plot.gated_samples.sample_panels(gated, self.beta)

    def check(self) -> None:
        """Labels that were given must be of some use."""
        counts = [count for sample in self.samples for count in sample.counts]
        if not self.labelled and any(count.scores for count in counts):
            names = name_list(list(dict.fromkeys(count.name for count in counts)))
            raise InputError(
                f"No file has a label for any of {names}: name one that is there with --positive."
            )

    def _scores(self, count: PopulationCount) -> Scores | None:
        return count.scores if count.name in self.labelled else None

    def as_json(self) -> dict[str, Any]:
        samples = [
            {"file": sample.file, "group": sample.group, "events": sample.events}
            | {"populations": list(map(self._population, sample.counts)), "unread": sample.unread}
            for sample in self.samples
        ]
        return {"samples": samples, "beta": self.beta, "notes": said_once(self.notes)}

    def _population(self, count: PopulationCount) -> dict[str, Any]:
        scores = self._scores(count)
        return {
            "name": count.name,
            "parent": count.parent,
            "count": count.count,
            "parent_count": count.parent_count,
            "percent_of_parent": count.percent,
            "flowjo_count": count.recorded,
        } | (rates_and_intervals(scores, self.beta) if scores else {})

    def say(self) -> None:
        for sentence in said_once(self.notes):
            say(sentence)
        for sample in self.samples:
            say()
            group = f", {sample.group}" * (sample.group is not None)
            say(f"{sample.file}{group}: {counted(sample.events, 'event')}", bold=True)
            table = [["", "count", "of parent", "in FlowJo", *rate_headings(self.beta)]]
            depths: dict[str | None, int] = {}
            for count in sample.counts:
                depths[count.name] = depth = depths.get(count.parent, -1) + 1
                percent = "-" if count.percent is None else f"{count.percent:.3g}%"
                recorded = "" if count.recorded is None else f"{count.recorded:,}"
                scores = self._scores(count)
                rates = rate_cells(scores, self.beta) if scores else [""] * 3
                table.append(
                    ["  " * depth + count.name, f"{count.count:,}", percent, recorded, *rates]
                )
            filled = [column for column in zip(*table, strict=True) if any(column[1:])]
            say_table(list(zip(*filled, strict=True)))
