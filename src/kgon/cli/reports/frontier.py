"""The report of `kgon frontier`."""

import math
from itertools import zip_longest
from typing import Any

import numpy as np

from kgon import plot
from kgon.cli.reports import STOPS, Report, rate_cells, rates_and_intervals, whole
from kgon.cli.terminal import say, say_table
from kgon.learn.curve import FrontierFit, FrontierShape
from kgon.model.fit import Fit
from kgon.model.scores import Scores

_MOST_LINES = 24
_PURITIES = (1, 0.99, 0.98, 0.95, 0.9, 0.8, 0.7, 0.5)


class FrontierReport(Report[FrontierFit]):
    def __init__(self, fit: Fit[FrontierFit]) -> None:
        super().__init__(fit)
        [(self.label, result)] = fit.results.items()
        self.curve, self.chosen, self.held = result.curve, result.chosen, result.held_out
        self.family, self.shapes = result.family, result.curve.shapes
        self.number = self.shapes.index(self.chosen) + 1 if self.chosen in self.shapes else None
        [self.gate] = fit.rule.populations[0].gates

    def details(self) -> dict[str, Any]:
        curve = self.curve
        return {
            "positive": self.label,
            "shape": self.family.noun,
            "size": self.family.size,
            "gap": curve.gap,
            "seconds": round(curve.seconds, 3),
            "shapes": [self._shape(*each) for each in zip_longest(self.shapes, self.held)],
            "bounds": [{"precision": x, "recall_bound": curve.recall_bound(x)} for x in _PURITIES],
            "point": self.number,
            "rule": self.fit.rule.conditions(self.gate),
        }

    def _shape(self, shape: FrontierShape, held: Scores | None) -> dict[str, Any]:
        return {
            "true_positives": whole(shape.true_positives),
            "false_positives": whole(shape.false_positives),
            "precision": shape.precision,
            "recall": shape.recall,
            "recall_bound": self.curve.recall_bound(shape.precision),
            "columns": self._names(shape),
            "region": shape.region.to_dict(),
            "holdout": held and rates_and_intervals(held, 1),
        }

    def _names(self, shape: FrontierShape) -> list[str]:
        return [self.data.names[column] for column in shape.columns]

    def say(self) -> None:
        curve, rows = self.curve, "training rows" if self.held else "rows"
        counts = f"{round(sum(curve.totals)):,} {rows}, {round(curve.totals[0]):,} labelled"
        self.say_source(f"{counts} {self.label}", len(self.gate.columns))
        if np.isnan(self.data.points).any():
            say("In the table, a row with a blank in a shape's columns counts as not selected.")
        say()
        say(f"The best trade-offs of a {self.family.title} around {self.label}:", bold=True)
        self._say_shapes()
        say()
        table = [
            ["purity of at least"],
            ["yield of a shape above"],
            ["no such shape has more than"],
        ]
        for purity in _PURITIES:
            best, most = curve.best(min_precision=purity), _up(curve.recall_bound(purity))
            for line, cell in zip(table, (purity, best.recall if best else 0, most), strict=True):
                line.append(f"{cell:.3f}")
        say_table(table)
        say()
        stop = f"{STOPS[self.fit.stopped]}. " if self.fit.stopped else ""
        claim = "complete" if curve.optimal else f"to within {_up(curve.gap):g} of yield"
        say(
            f"{stop}Their hull is proven {claim} on the training rows ({curve.seconds:.1f} s).",
            bold=True,
        )
        if self.number:
            say()
            say(f"Shape {self.number}, which --output saves (--point N picks another):")
            self.say_conditions(self.gate, "  ")

    def _say_shapes(self) -> None:
        count = len(self.shapes)
        shown = {*np.linspace(1, count, min(count, _MOST_LINES)).round().astype(int), self.number}
        headings = ["held-out yield (95% interval)", "purity"] * bool(self.held)
        table = [["", "yield", "purity", "true", "false", "columns", *headings]]
        for number, shape in enumerate(self.shapes, 1):
            if number in shown:
                rates = (f"{x:.3f}" for x in (shape.recall, shape.precision))
                counts = (f"{x:,.0f}" for x in (shape.true_positives, shape.false_positives))
                held = rate_cells(self.held[number - 1], 1)[:2] if self.held else []
                table.append([str(number), *rates, *counts, ", ".join(self._names(shape)), *held])
        say_table(table)
        if count > _MOST_LINES:
            say(f"  --json has all {count:,}.")

    def picture(self) -> Any:
        return plot.plot_frontier(
            self.shapes,
            self.curve.precision_bound,
            held_out=self.held,
            chosen=self.chosen if self.number else None,
            title=f"{self.family.title.capitalize()} around {self.label}",
        )


def _up(rate: float) -> float:
    return math.ceil(round(rate * 1000, 9)) / 1000
