"""The report of `kgon gate`."""

from typing import Any

import numpy as np

from kgon import plot
from kgon.cli.reports import STOPS, Report, rates, rates_and_intervals
from kgon.cli.terminal import say, say_table
from kgon.learn.gating.results import Chain, Validated
from kgon.model.dataset import Dataset
from kgon.model.gates import Population
from kgon.model.scores import Scores
from kgon.text import counted, name_list

_FEW_ROWS = 12


class GateReport(Report[Chain]):
    def details(self) -> dict[str, Any]:
        fit = self.fit
        errors, overlaps = fit.tally()
        return {
            "rows": len(self.data.codes),
            "errors": errors,
            "value": fit.proof.value,
            "bound": fit.proof.bound,
            "beta": next(iter(fit.results.values())).beta,
            "populations": [self._population(each) for each in fit.rule.populations],
            "other": fit.rule.other,
            "overlaps": overlaps,
            "scope": " ".join(self._scope().split()),
        }

    def _population(self, population: Population) -> dict[str, Any]:
        name = str(population.name)
        chain, scores = self.fit.results[name], self.fit.scores[name]
        held = self.fit.held_out.get(name)
        gates = [
            {
                **self.gate_json(gate),
                "shape": step.family.noun,
                "sides": step.family.size,
                "vertices": [{"columns": c, "points": p} for c, p in self.vertices(gate)],
                **rates(step.scores, chain.beta),
                "bound": step.bound,
                "optimal": step.optimal,
            }
            for gate, step in zip(population.gates, chain, strict=True)
        ]
        return {
            "name": name,
            "rows": int(scores.positives),
            **rates(scores, chain.beta),
            "meets_floor": chain.floor and chain.floor.is_met(scores),
            "out_of_reach": chain.floor and chain.out_of_reach,
            "validation_f_beta": chain.validation,
            "validation": chain.validated and self._validation(chain.validated, chain.beta),
            "groups": self.groups(name, chain.beta),
            "holdout": rates_and_intervals(held.scores, chain.beta) if held else None,
            "stopped": chain.stopped,
            "gates": gates,
        }

    def _validation(self, validated: Validated, beta: float) -> dict[str, Any]:
        without = [
            {
                "column": self.data.names[column],
                "loss": validated.scores.f_beta(beta) - other.scores.f_beta(beta),
                "gates": list(map(self.names, other.columns)),
                **rates(other.scores, beta),
            }
            for column, other in validated.without.items()
        ]
        return {
            "leaves_out": "groups" if validated.groups else "rows",
            **rates(validated.scores, beta),
            "margin": validated.margin,
            "by_gates": [{"max_gates": n, **rates(x, beta)} for n, x in validated.by_gates.items()],
            "without": without,
        }

    def _scope(self) -> str:
        """What the estimates for new rows hold for."""
        if self.data.groups is None:
            return (
                "This is taken as one sample, and the estimates hold for that sample only: others "
                "may do far worse.\nSeveral files, or --group COLUMN, validate across samples."
            )
        alone = [n for n, x in self.fit.results.items() if not (x.validated and x.validated.groups)]
        if alone:
            return (
                f"No sample was left out for {name_list(alone)}, for want of time or of samples "
                "that have it, so those\nestimates hold for the training samples only."
            )
        return (
            "A sample that is left out is scored by gates designed without it. Intervals are of "
            "counting alone;\nthe spread between the samples shows what a new one may do."
        )

    def say(self) -> None:
        fit, unit = self.fit, self.data.unit
        total = next(iter(fit.scores.values())).total
        self.say_source(f"{total:,.0f} {'training ' * bool(fit.held_out)}{unit}", 2)
        for population in fit.rule.populations:
            say()
            self._say_population(population)
        say()
        if overlaps := fit.tally()[1]:
            say(
                f"{unit.title()} that pass several chains: {overlaps:,}. Each population's "
                "scores are of its own chain, which is the column\nin_NAME of `kgon predict`. "
                "Its column `prediction` names only the purest population that takes a row."
            )
        if fit.stopped:
            say(f"{STOPS[fit.stopped]}; these are the best gates so far.", bold=True)
        say(
            f"Proven, on the training {unit}: the most that the chain can score if that one gate "
            "is replaced by any\nof its shape on its columns. Nothing is proven of other "
            "columns, or of changing two gates at once."
        )
        say(self._scope())

    def _say_population(self, population: Population) -> None:
        name, unit, parent = str(population.name), self.data.unit, self.data.transforms.parent
        chain, scores = self.fit.results[name], self.fit.scores[name]
        within = f" in {parent.gates[-1].name}" if parent else ""
        say(f"{name} ({scores.positives:,.0f} {unit}{within})", bold=True)
        if chain.stopped and not chain.score:
            say("  The search stopped before it found any gate, so this selects nothing.")
            return
        beta, validated = chain.beta, chain.validated
        table = [
            ["", f"{unit} left", "yield", "purity", f"F{beta:g}", "proven, given the other gates"]
        ]
        for number, (gate, step) in enumerate(zip(population.gates, chain, strict=True), start=1):
            say(f"  Gate {number}, a {step.shape} on {', '.join(gate.columns)}:")
            self.say_conditions(gate, "    ")
            cells = _with_count(step.scores, beta)
            table.append([f"Training, after gate {number}", *cells, step.verdict(beta)])
        if self.data.reread:
            table.append(["Training, counted in full", *_with_count(scores, beta), ""])
        if validated:
            title = "Leaving samples out" if validated.groups else "Cross-validated"
            table.append([title, "", *_cells(validated.scores, beta), ""])
        if held := self.fit.held_out.get(name):
            table.append(["Held out", *_with_count(held.scores, beta), ""])
        say()
        say_table(table)
        if scores.positives < _FEW_ROWS:
            say(f"  With so few {unit} to learn from, these gates may do far worse on new ones.")
        if floor := chain.floor:
            if not floor.is_met(scores):
                whole_file = f"Counted in full, it falls short of a {floor}."
                say(f"  {whole_file if chain.meets_floor else chain.shortfall}", bold=True)
            elif validated and not floor.is_met(validated.scores):
                say(f"  It has a {floor} in training, but not in validation.", bold=True)
            else:
                say(f"  It has a {floor} in training{' and in validation' * bool(validated)}.")
        self.say_groups(name, beta)
        if validated:
            self._say_choices(validated, beta)

    def _say_choices(self, validated: Validated, beta: float) -> None:
        """Print what fewer gates, or the loss of a marker, would do."""
        headings, own = ["yield", "purity", f"F{beta:g}"], validated.scores.f_beta(beta)
        by_gates = [
            [counted(count, "gate"), *_cells(scores, beta)]
            for count, scores in validated.by_gates.items()
        ]
        without = [
            [
                self.data.names[column],
                *_cells(other.scores, beta),
                f"{own - other.scores.f_beta(beta):.3f}",
                "; ".join(map(", ".join, map(self.names, other.columns))) or "none",
            ]
            for column, other in validated.without.items()
        ]
        for table in (
            [["Validated, with at most", *headings], *by_gates],
            [["Validated without", *headings, "loss", "next best gates"], *without],
        ):
            if table[1:]:
                say()
                say_table(table)

    def picture(self) -> Any:
        def rows(data: Dataset) -> tuple[Any, Any, Any]:
            return data.points, np.array([*data.classes, None], object)[data.codes], data.weights

        (points, labels, weights), test = rows(self.data), self.fit.test
        options: dict[str, Any] = {"names": self.data.names, "transforms": self.data.transforms}
        options |= {"weights": weights, "held_out": test and rows(test)}
        return plot.plot_gates(self.fit.results, points, labels, **options)


def _cells(scores: Scores, beta: float) -> list[str]:
    return [f"{rate:.3f}" for rate in (scores.recall, scores.precision, scores.f_beta(beta))]


def _with_count(scores: Scores, beta: float) -> list[str]:
    return [f"{scores.selected:,.0f}", *_cells(scores, beta)]
