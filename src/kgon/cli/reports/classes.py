"""The report of `kgon fit` on three or more classes."""

from dataclasses import asdict
from fractions import Fraction
from typing import Any

from kgon import plot
from kgon.cli.reports import Report, counts_and_f_beta, whole
from kgon.cli.terminal import say, say_table
from kgon.learn.results import ShapeFit
from kgon.model.scores import Scores


class ClassesReport(Report[ShapeFit]):
    """The scores are of the label that the whole list gives a row."""

    @property
    def _held(self) -> dict[str, Scores]:
        return {name: each.scores for name, each in self.fit.held_out.items()}

    def details(self) -> dict[str, Any]:
        fit, shapes = self.fit, []
        for population, result in zip(fit.rule.populations, fit.results.values(), strict=True):
            [gate] = population.gates
            shapes.append(
                {
                    "positive": population.name,
                    "inside": gate.inside,
                    "shape": result.family.noun,
                    **self.gate_json(gate),
                    "objective": result.objective,
                    "score": whole(result.score),
                    "score_bound": whole(result.score_bound),
                    "validation": result.validation and asdict(result.validation),
                }
            )
        return {
            **_totals(dict(fit.scores)),
            "exact": False,
            "shapes": shapes,
            "other": fit.rule.other,
            "seconds": round(sum(each.solution.seconds for each in fit.results.values()), 3),
            "holdout": _totals(self._held) if self._held else None,
        }

    def say(self) -> None:
        fit = self.fit
        rows = f"{len(self.data.codes):,} {'training ' * bool(fit.held_out)}rows"
        self.say_source(f"{rows}, {len(fit.scores)} classes", len(fit.rule.table_columns))
        for place, population in enumerate(fit.rule.populations):
            [gate], result = population.gates, fit.results[str(population.name)]
            say()
            word = "if" if gate.inside else "unless"
            say(f"{'Or else ' * bool(place)}{population.name} {word}:", bold=True)
            self.say_conditions(gate, "  ")
            score = f"training {result.goal.title}: {result.score:,.4g}"
            if result.score_bound != result.goal.score(Fraction(1)):  # which would say nothing
                score += f"; no {result.family.title} on these columns does better than "
                score += f"{result.score_bound:,.4g}"
            rest = "rows that reach it" if result.goal.floor else "later classes"
            say(f"  Against the {rest}, {score}.")
            if table := result.validation_table():
                say_table(table)
        say()
        say(f"Or else {fit.rule.other}.", bold=True)
        for sentence in fit.rule.remarks():
            say(sentence)
        for title, scores in {"Training": dict(fit.scores), "Held out": self._held}.items():
            if scores:
                totals = _totals(scores)
                say()
                say(f"{title}: {totals['errors']:,} of {totals['rows']:,} rows mislabelled.")
                table = [
                    [name, f"{x.positives:,}", f"{x.precision:.3f}", f"{x.recall:.3f}"]
                    for name, x in scores.items()
                ]
                say_table([["", "rows", "precision", "recall"], *table])
        say()
        say(f"{self.stop}The shapes aim at new rows, not at the training optimum.", bold=True)

    def picture(self) -> Any:
        data = self.data
        shapes = {
            name: (
                each.region,
                data.points[:, each.columns],
                data.codes == data.classes.index(name),
            )
            for name, each in self.fit.results.items()
        }
        return plot.fit.plot_depths(shapes)


def _totals(scores: dict[str, Scores]) -> dict[str, Any]:
    rows = next(iter(scores.values())).total
    return {
        "rows": rows,
        "errors": rows - sum(each.true_positives for each in scores.values()),
        "classes": {name: counts_and_f_beta(each, 1) for name, each in scores.items()},
    }
