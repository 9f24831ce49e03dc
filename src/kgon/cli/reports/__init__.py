"""A `Fit` as a JSON object, as text and as a picture. Each kind of search adds what is its own."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Generic

from kgon.cli.terminal import say, say_table
from kgon.model.fit import Fit, Result
from kgon.model.gates import Gate
from kgon.model.scores import Scores
from kgon.text import name_list

if TYPE_CHECKING:
    from kgon.learn.results import Chance

_MOST_VERTICES, _MOST_GROUPS = 64, 100
STOPS = {"time_limit": "Stopped at the time limit", "interrupt": "Interrupted"}


class Report(ABC, Generic[Result]):
    def __init__(self, fit: Fit[Result]) -> None:
        self.fit, self.data = fit, fit.training

    def as_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        fit, data = self.fit, self.data
        return {
            "columns": fit.rule.learnt_columns,
            "parent": parent.path() if (parent := data.transforms.parent) else None,
            "optimal": fit.proof.optimal,
            "stopped": fit.stopped,
            **self.details(),
            "candidate_columns": data.names,
            "skipped_columns": data.skipped,
            "left_out": data.left_out,
            "notes": fit.notes,
        }

    @abstractmethod
    def details(self) -> dict[str, Any]:
        """The keys of `--json` that belong to this kind of search."""

    @abstractmethod
    def say(self) -> None:
        """Print the fit for people."""

    @abstractmethod
    def picture(self) -> Any: ...

    @property
    def stop(self) -> str:
        """The start of a verdict, if the search was cut short."""
        return f"{STOPS[self.fit.stopped]}. " if self.fit.stopped else ""

    def gate_json(self, gate: Gate) -> dict[str, Any]:
        conditions = self.fit.rule.conditions(gate)
        return {"columns": gate.columns, "rule": conditions, "region": gate.region.to_dict()}

    def names(self, columns: Iterable[int]) -> list[str]:
        return [self.data.names[column] for column in columns]

    def say_source(self, rows: str, columns_used: int) -> None:
        """Print what was read."""
        names = self.data.transforms.origins(self.data.names)
        say(f"{self.data.name}: {rows}.")
        for sentence in self.fit.notes:
            say(sentence)
        if len(names) > columns_used:
            say(f"Chose from {len(names):,} columns: {name_list(names, most=60)}.")

    def say_groups(self, population: str, beta: float) -> None:
        """Print a population's scores in each sample, if there are several."""
        if groups := self.fit.groups.get(population):
            table = [["Sample", "", "positives", "selected", *rate_headings(beta)]]
            for group in groups[:_MOST_GROUPS]:
                counts = (f"{x:,.0f}" for x in (group.scores.positives, group.scores.selected))
                table.append([group.name, group.role, *counts, *rate_cells(group.scores, beta)])
            say()
            say_table(table)
            if len(groups) > _MOST_GROUPS:
                say(f"  --json has all {len(groups):,}.")

    def groups(self, population: str, beta: float) -> list[dict[str, Any]]:
        """The same for `--json`."""
        return [
            {"name": group.name, "role": group.role, **rates_and_intervals(group.scores, beta)}
            for group in self.fit.groups.get(population, ())
        ]

    def say_conditions(self, gate: Gate, indent: str) -> None:
        """Print a gate's inequalities, the first in line with those that follow an `and`."""
        for number, line in enumerate(self.fit.rule.conditions(gate).splitlines()):
            say(f"{indent}{'    ' * (number == 0 and line[0] != '(')}{line}")
        for columns, vertices in self.vertices(gate):
            points = (", ".join(f"{value:.6g}" for value in point) for point in vertices)
            words = " to ".join(points) if len(columns) == 1 else f"({') ('.join(points)})"
            say(f"{indent}In the instrument's units, on {', '.join(columns)}: {words}")

    def vertices(self, gate: Gate) -> list[tuple[list[str], list[list[float]]]]:
        """The columns and closed vertices of each part of a flat-sided gate on FCS channels."""
        if not self.fit.rule.transforms.channels or len(gate.columns) > 2:
            return []
        from kgon.io.export.vertices import gate_vertices

        parts = gate_vertices(self.fit.rule, gate)
        return [(columns, each.tolist()) for columns, each in parts if len(each) <= _MOST_VERTICES]


def counts_and_f_beta(scores: Scores, beta: float) -> dict[str, float]:
    counts = {name: whole(count) for name, count in asdict(scores).items()}
    return counts | {"f_beta": scores.f_beta(beta)}


def rates(scores: Scores, beta: float) -> dict[str, float]:
    return counts_and_f_beta(scores, beta) | {"yield": scores.recall, "purity": scores.precision}


def rates_and_intervals(scores: Scores, beta: float) -> dict[str, Any]:
    names = ("yield_interval", "purity_interval", "f_beta_interval")
    return rates(scores, beta) | dict(zip(names, scores.intervals(beta), strict=True))


def rate_headings(beta: float) -> list[str]:
    return ["yield (95% interval)", "purity", f"F{beta:g}"]


def rate_cells(scores: Scores, beta: float) -> list[str]:
    """Yield, purity and F-beta with their intervals; a dash for a share of nothing."""
    values = scores.recall, scores.precision, scores.f_beta(beta)
    wholes = scores.positives, scores.selected, scores.positives + scores.selected
    return [
        f"{value:.3f} ({low:.3f}-{high:.3f})" if among else "-"
        for value, among, (low, high) in zip(values, wholes, scores.intervals(beta), strict=True)
    ]


def chance_json(chance: "Chance | None") -> dict[str, Any]:
    return {"p_value": chance and chance.p_value, "chance": chance and asdict(chance)}


def chance_text(chance: "Chance") -> str:
    matched = f"{chance.matched:,} of {chance.permutations:,} shuffles"
    text = f"{chance}: {matched} did as well."
    if chance.unsettled:
        text += (
            f" Another {chance.unsettled:,} were not settled, so only the higher figure is sure; a "
            "longer --time-limit narrows this."
        )
    return text


def whole(number: float) -> float:
    return int(number) if number == int(number) else number
