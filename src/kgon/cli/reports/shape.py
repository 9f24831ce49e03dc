"""The report of `kgon fit` and `kgon demo`."""

import math
from dataclasses import asdict
from fractions import Fraction
from typing import Any

import numpy as np

from kgon import plot
from kgon.cli.reports import Report, chance_json, chance_text, counts_and_f_beta, whole
from kgon.cli.terminal import say, say_table
from kgon.learn.results import ShapeFit
from kgon.learn.strata import DELTA
from kgon.model.fit import Fit
from kgon.model.scores import Scores
from kgon.text import counted, name_list
from kgon.theory.fitted import confidence, percent

_RUNNERS_UP = 3


class ShapeReport(Report[ShapeFit]):
    def __init__(self, fit: Fit[ShapeFit]) -> None:
        super().__init__(fit)
        [(self.label, self.result)] = fit.results.items()
        [self.gate] = fit.rule.populations[0].gates
        self.scores, self.held = fit.scores[self.label], fit.held_out.get(self.label)
        self.inside = self.label if self.gate.inside else fit.rule.other
        self.is_sample = self.data.on_disk is not None
        self.objective = self.result.goal
        self.score = self.objective.measure(self.scores)
        self.flawless = self.objective.score(Fraction(1))
        self.counts_errors = self.objective.name == "errors"
        self.f_name = f"F{self.result.beta:g}"
        self.score_name = self.result.score_name
        self.title = self.result.family.title

    def details(self) -> dict[str, Any]:
        result, proof, held, floor = self.result, self.fit.proof, self.held, self.objective.floor
        runners_up = [
            {
                "columns": self.names(other.columns),
                "score": whole(other.score),
                "score_bound": None if self.is_sample else whole(other.score_bound),
            }
            for other in result.runners_up
        ]
        details = {
            **self._scores(self.scores),
            "value": whole(proof.value),
            "bound": whole(proof.bound),
            "gap": (proof.bound - proof.value) / proof.bound if proof.bound else 0.0,
            "exact": result.exact,
            "objective": result.objective,
            "beta": result.beta,
            "score": whole(self.score),
            "score_bound": whole(self.flawless if self.is_sample else result.score_bound),
            "seconds": round(result.solution.seconds, 3),
            "positive": self.label,
            "inside": self.inside,
            "shape": result.family.noun,
            "size": result.family.size,
            "rule": self.fit.rule.conditions(self.gate),
            "region": result.region.to_dict(),
            "runners_up": runners_up,
            "validation": result.validation and asdict(result.validation),
            "guarantee": self.fit.guarantee and asdict(self.fit.guarantee),
            "floor": floor and {**asdict(floor), "met": floor.is_met(self.scores)},
            **chance_json(result.chance),
            "holdout": None,
            "sample": None,
            "groups": self.groups(self.label, result.beta),
        }
        if held:
            limit = {"error_bound": held.error_bound, "delta": held.delta}
            details["holdout"] = self._scores(held.scores) | limit
        if self.is_sample:
            likely = {"likely_score_bound": proof.likely_score_bound, "delta": DELTA}
            details["sample"] = {"rows": len(self.data.points), **likely}
        return details

    def _scores(self, scores: Scores) -> dict[str, float]:
        return {
            "rows": scores.total,
            "errors": scores.errors,
            **counts_and_f_beta(scores, self.result.beta),
            "precision": scores.precision,
            "recall": scores.recall,
            "balanced_error": scores.balanced_error,
        }

    def say(self) -> None:
        scores, held, columns = self.scores, self.held, self.gate.columns
        rows = "training rows" if held and not self.is_sample else "rows"
        counts = f"{scores.total:,} {rows}, {scores.positives:,} labelled {self.label}"
        origins = self.fit.rule.transforms.origins
        self.say_source(counts, len(origins(columns)))
        say()
        names = ", ".join(origins(columns if self.result.exact else self.gate.limited_columns))
        heading = f"{self.title.capitalize()} on {names}, with {self.inside} inside:"
        say(heading, bold=True)
        self.say_conditions(self.gate, "  ")
        for sentence in self.fit.rule.remarks():
            say(sentence)
        say()
        self._say_scores()
        self.say_groups(self.label, self.result.beta)
        say()
        say(self._verdict(), bold=True)
        if self.is_sample and (floor := self.objective.floor) and not floor.is_met(scores):
            say(f"On the whole file the shape falls short of a {floor}; a larger --sample helps.")
        if self.result.chance:
            say(chance_text(self.result.chance))
        if held and held.error_bound is not None:
            say(
                "By the held-out rows, the error on new rows is at most "
                f"{percent(held.error_bound)} with {confidence(held.delta)} confidence, if rows "
                "are independent draws from one source."
            )
        elif guarantee := self.fit.guarantee:
            say(f"{guarantee}{' --holdout 0.2 measures it.' * guarantee.vacuous}")
        self._say_sizes()
        self._say_runners_up()
        if self.result.exact and scores.errors and len(self.data.names) > len(columns):
            say()
            say("--shape auto seeks a short rule in all the columns.")

    def _say_scores(self) -> None:
        beta = self.result.beta
        named = {"Whole file, training included" if self.is_sample else "Training": self.scores}
        table = []
        for name, part in (named | ({"Held out": self.held.scores} if self.held else {})).items():
            rates = {"precision": part.precision, "recall": part.recall}
            rates[self.f_name] = part.f_beta(beta)
            if not self.counts_errors:
                rates[self.score_name] = self.objective.measure(part)
            cells = [name, f"{part.total:,}", f"{part.errors:,} ({part.error_rate:.2%})"]
            table.append([*cells, *(f"{rate:.3f}" for rate in rates.values())])
        say_table([["", "rows", "errors", *rates], *table])

    def _verdict(self) -> str:
        result, rivals, seconds = self.result, self._rivals(), self.result.solution.seconds
        time = f"({seconds:.2g} s)" if seconds < 10 else f"({seconds:.0f} s)"
        aim = "Aimed at new rows, not at the training optimum. " * (not result.exact)
        stop = self.stop + aim
        if self.fit.proof.optimal and not result.meets_floor:
            return f"Proven out of reach: there is {rivals} on the training rows {time}."
        if self.fit.proof.optimal:
            rows = "" if self.is_sample else " on the training rows"
            return f"{aim}Proven optimal: {rivals} {self._beats(None)}{rows} {time}."
        if (likely := self.fit.proof.likely_score_bound) is not None:
            return (
                f"{stop}Fitted to a random sample of {len(self.data.points):,} rows {time}, so "
                "nothing is proven of the file. The counts above are exact; with "
                f"{confidence(DELTA)} confidence, {rivals} {self._beats(likely)} on the whole file."
            )
        if result.score_bound == self.flawless:
            start = "This is the best so far; a" if result.exact else "A"
            return f"{stop}{start} flawless shape is not yet ruled out {time}."
        gap = abs(result.score - result.score_bound)
        size = counted(math.ceil(gap), "error") if self.counts_errors else f"{_up(gap):g}"
        return (
            f"{stop}Proven gap of {size}: {rivals} {self._beats(result.score_bound)} "
            f"on the training rows {time}."
        )

    def _rivals(self) -> str:
        """The shapes that the proof covers."""
        choices, rivals = self.result.column_choices, f"no {self.title}"
        if choices > 1:
            rivals += f" on any of the {choices:,} choices of columns"
        elif len(self.data.names) > len(self.gate.columns):
            rivals += f" on {name_list(self.gate.columns)}"
        terms = ["this class inside"] * (self.result.orientations == 1 or not self.result.exact)
        if terms := terms + [f"a {floor}" for floor in [self.objective.floor] if floor]:
            rivals += f" with {' and '.join(terms)}"
        if choices > 1 and np.isnan(self.data.points).any():
            rivals += ", if a blank in its columns counts as an error,"
        return rivals

    def _beats(self, limit: float | None) -> str:
        """What a better shape would do. A limit is rounded so that it still holds."""
        if self.counts_errors:
            fewer = "errors" if limit is None else f"than {counted(math.floor(limit), 'error')}"
            return f"makes fewer {fewer}"
        sign = 1 if self.objective.maximised else -1
        than = "" if limit is None else f" than {abs(_up(sign * limit)):g}"
        return f"has a {'higher' if sign > 0 else 'lower'} {self.score_name}{than}"

    def _say_sizes(self) -> None:
        if not (curve := self.result.validation):
            return
        say()
        table, chosen = self.result.validation_table(), curve.chosen
        units = "rows" if self.data.groups is None else "groups"
        if self.result.exact:
            say(f"On half the {units}, no number of {table[0][0]} is clearly better than {chosen}:")
        else:
            say(f"Cross-validation over the {units} chose a length of at most {chosen}:")
        say_table(table)

    def _say_runners_up(self) -> None:
        others = self.result.runners_up[:_RUNNERS_UP]
        table = [[", ".join(self.names(x.columns)), self._scored(x.score)] for x in others]
        if table:
            say()
            # A sample flatters every shape, so its scores compare only with each other.
            sample = f"sample, scaled to the file (this shape: {self._scored(self.result.score)})"
            rows = sample if self.is_sample else "training rows"
            say(f"Runners-up, by the best shape that was found on the {rows}:")
            say_table(table)

    def _scored(self, score: float) -> str:
        if self.counts_errors:
            return counted(round(score), "error")
        return f"{self.score_name} {score:.4f}"

    def picture(self) -> Any:
        """The shape among the training rows, and beside it the validation curve if there is one."""
        data, scores, is_gain = self.data, self.scores, self.objective.maximised
        errors = "errors" if self.is_sample else "training errors"
        claim = "proven optimal" if self.fit.proof.optimal else "not proven optimal"
        if not self.result.meets_floor:
            claim = f"short of a {self.objective.floor}"
        elif self.objective.floor:
            claim += f" for a {self.objective.floor}"
        elif not self.counts_errors:
            claim += f" for {self.score_name}"
        figure = plot.plot_fit(
            self.gate.region,
            data.points[:, self.result.columns],
            data.codes == data.classes.index(self.label),
            names=self.fit.rule.axes(self.gate),
            labels=(self.label, str(self.fit.rule.other)),
            title=f"{self.inside}: {self.title}",
            subtitle=f"{scores.errors:,} {errors} in {scores.total:,} rows, "
            f"precision {scores.precision:.3f}, recall {scores.recall:.3f}, "
            f"{'sample shown' if self.is_sample and not self.fit.proof.optimal else claim}",
        )
        if (curve := self.result.validation) and len(curve.sizes) > 1:
            best = self.flawless if is_gain else 1
            rates = np.array([curve.training, curve.validation]) / best
            plot.plot_sizes(
                curve.sizes,
                *(1 - rates if is_gain else rates),
                curve.chosen,
                spread=np.divide(curve.margins, best),
                size_name=curve.size_name,
                loss_name="1 − " * is_gain + self.score_name + f" / {best:.4g}" * (best != 1),
                figure=figure,
            )
        return figure


def _up(rate: float) -> float:
    return math.ceil(rate * 1e4) / 1e4
