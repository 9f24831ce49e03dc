"""The whole trade-off between precision and recall: the upper hull of all shapes' counts.

The hull of the shapes that were found lies inside the true one, and the lines that solves have
proven lie outside it. How far a shape lies above that inner hull is an objective like any other. So
each round of trials seeks a shape that is too far above it, and the hull takes in what they find.
"""

import bisect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import count, pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from kgon.errors import InputError
from kgon.families import Family, Result, place
from kgon.families.maximize import DEFAULT_TIME_LIMIT, check_options
from kgon.learn.columns import ColumnSearch
from kgon.learn.exact import columns_used
from kgon.learn.histograms import Histograms
from kgon.learn.objectives.base import Objective, as_meant
from kgon.learn.objectives.floors import constraint_of
from kgon.learn.results import FitProgress
from kgon.learn.rows import Counts, Rows
from kgon.learn.tradeoff.branching import MOST_LINES
from kgon.learn.tradeoff.candidate import Candidate
from kgon.learn.tradeoff.plane import Line, clipped, upper_hull
from kgon.learn.workers import SHORTEST_SLICE, Workers, cluster
from kgon.model.gates import Gate
from kgon.model.rule import Rule
from kgon.model.scores import Floor, Scores
from kgon.model.transforms import Transforms
from kgon.regions import Region
from kgon.solvers.budget import Budget

MOST_CHOICES = 10_000
_EXACT_ROWS = 1_000
_HEAD_START, _BATCH = 4, 16  # rounds for the first choice of columns alone; choices in a round
_PLACING_SECONDS = 2.5e-7  # for each row and shape, on one thread
_ZERO = Fraction(0)
ORIGIN = Counts(_ZERO, _ZERO)

_Edge = tuple[Counts, Counts]
_Found = tuple[tuple[int, ...], Result | Region]


@dataclass(frozen=True)
class FrontierShape(Scores):
    """A `region` on some `columns`, with its counts on the training rows."""

    region: Region
    columns: tuple[int, ...]

    @classmethod
    def of(cls, counts: Counts, totals: Counts, region: Region, columns: tuple[int, ...]) -> Self:
        cells = *counts, totals.positives - counts.positives, totals.negatives - counts.negatives
        tp, fp, fn, tn = (int(x) if x.denominator == 1 else float(x) for x in cells)
        return cls(tp, fp, fn, tn, region, columns)

    @property
    def gates(self) -> tuple[Gate, ...]:
        return (Gate(self.columns, self.region),)


@dataclass(frozen=True)
class Frontier:
    """The shapes that no mixture of others beats, and what is proven of all the rest."""

    shapes: tuple[FrontierShape, ...]
    """By rising recall. The empty shape is left out."""
    gap: float
    """No shape has this much more recall than the hull of `shapes` has at its false positives."""
    optimal: bool
    """Whether the hull is complete and proven."""
    stopped: str | None
    seconds: float
    outline: tuple[Counts, ...] = field(repr=False)
    """The corners, from left to right, of a convex polygon that holds every shape's counts."""
    totals: Counts = field(repr=False)
    extent: list[list[float]] = field(repr=False)
    """The least and the greatest value of every column."""

    def recall_bound(self, precision: float) -> float:
        """No shape with at least this precision has more recall."""
        corners = self._meeting(True, precision)
        return float(max(corners, default=ORIGIN).positives / self.totals.positives)

    def precision_bound(self, recall: float) -> float:
        """No shape with at least this recall has more precision."""
        corners = self._meeting(False, recall)
        return float(max((true / (true + false) for true, false in corners if true), default=0))

    def _meeting(self, on_precision: bool, least: float) -> list[Counts]:
        if not 0 <= least <= 1:
            name = "precision" if on_precision else "recall"
            raise InputError(f"A {name} is a share from 0 to 1, not {least!r}.")
        floor = Floor(on_precision, least)
        return clipped([*self.outline], constraint_of(floor, self.totals.positives))

    def best(
        self, min_precision: float | None = None, min_recall: float | None = None
    ) -> FrontierShape | None:
        """The best of `shapes` that meets a floor, if any does; with no floor, the best by F1."""
        return self.best_at(Floor.of(min_precision, min_recall))

    def best_at(self, floor: Floor | None, beta: float = 1.0) -> FrontierShape | None:
        if not floor:
            return max(self.shapes, key=lambda shape: shape.f_beta(beta), default=None)
        return max(filter(floor.is_met, self.shapes), key=lambda x: floor.rates(x)[1], default=None)

    def model(self, shape: FrontierShape, names: Sequence[str], label: str = "positive") -> Rule:
        """One of `shapes` as a model to save or export. `names` are those of all the columns."""
        if len(names) != len(self.extent[0]):
            raise InputError(f"Give {len(self.extent[0])} names, one for each column.")
        return Rule.from_chains(
            {label: shape.gates}, names, f"not {label}", Transforms(), self.extent
        )


@dataclass(frozen=True)
class FrontierFit:
    """A frontier of a data set, and the shape on it that becomes the rule."""

    family: Family
    curve: Frontier
    chosen: FrontierShape
    held_out: list[Scores]
    """Of each of the curve's shapes, if rows were held out."""

    @property
    def gates(self) -> tuple[Gate, ...]:
        return self.chosen.gates


def frontier(
    family: Family,
    points: ArrayLike,
    positive: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    n_columns: int | None = None,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    gap: float | None = None,
    n_jobs: int | None = -1,
    scheduler: str | None = None,
    progress: Callable[[FitProgress], None] | None = None,
) -> Frontier:
    """Find every best trade-off between precision and recall that a shape of `family` can make.

    The arguments are those of `fit_shape`, but for `gap`: the recall by which the proven bound may
    lie above the curve. By default it is 0 up to 1,000 rows, then 0.005, and 0.02 on large tables.
    Each shape holds the positives, and may have columns of its own. A row with a blank in those is
    not selected.
    """
    check_options(family, time_limit, gap, "auto")
    tracings: list[_Tracing] = []

    def report() -> None:
        if progress and tracings:
            progress(FitProgress(0, 0, budget.seconds, budget.compiling, "", tracings[0].stage))

    def work() -> Frontier:
        rows = Rows.of_two_classes(points, positive, weights, family.order_only)
        used, histograms = columns_used(family, rows.points.shape[1], n_columns), Histograms(rows)
        if math.comb(rows.points.shape[1], used) > MOST_CHOICES:
            raise InputError(f"A frontier takes at most {MOST_CHOICES:,} choices of columns.")
        with budget.part(budget.remaining / 3) as part:
            choices = histograms.ranked_choices(used, part)
        objective = _AboveHull(*rows.totals)
        tracings.append(
            _Tracing(ColumnSearch(family, histograms, objective, choices, (True,), workers))
        )
        usual = 0.02 if len(rows) > family.exact_up_to(used) else 0.005 * (len(rows) > _EXACT_ROWS)
        tracings[0].trace(as_meant(usual if gap is None else gap), budget)
        return tracings[0].result(budget)

    with cluster(scheduler):
        workers, budget = Workers(), Budget(time_limit, n_jobs, report)
        return budget.run(work)


@dataclass(frozen=True)
class _AboveHull(Objective):
    """The recall that a shape has over a concave curve, at the shape's own false positives."""

    edges: Sequence[_Edge] = ((ORIGIN, Counts(_ZERO, Fraction(1))),)
    """From left to right, and none upright."""

    name = title = "recall above the hull"

    def merit(self, true: Fraction, false: Fraction) -> Fraction:
        ends, lines = self._lines
        height, slope = lines[bisect.bisect(ends, false)]
        return (true - height - slope * false) / self.positives

    def rough_merit(self, true: float, false: float) -> float:
        ends, lines, positives = self._floats
        height, slope = lines[bisect.bisect(ends, false)]
        return (true - height - slope * false) / positives

    def measure(self, scores: Scores) -> float:
        return self.value_of(scores, True)

    def charge(self, unlabelled: Fraction) -> Fraction:
        return _ZERO

    @cached_property
    def _lines(self) -> tuple[list[Fraction], list[tuple[Fraction, Fraction]]]:
        """Where each edge gives way to the next, and each one's height at 0 and slope."""
        lines = [Line.through(*edge) for edge in self.edges]
        ends = [right.negatives for _, right in self.edges[:-1]]
        return ends, [(most / reward, penalty / reward) for reward, penalty, most in lines]

    @cached_property
    def _floats(self) -> tuple[list[float], list[list[float]], float]:
        ends, lines = (np.array(each, dtype=np.float64).tolist() for each in self._lines)
        return ends, lines, float(self.positives)


class _Tracing:
    """The shapes on the hull so far, and the search whose candidates hold the outline."""

    def __init__(self, search: ColumnSearch) -> None:
        self.search, self.rows, self.stage = search, search.rows, ""
        self.found: dict[Counts, _Found] = {}
        self.stopped: str | None = None

    def trace(self, target: Fraction, budget: Budget) -> None:
        """Give the candidates rounds in turn, until none can be `target` above the hull."""
        waiting = list(self.search.everything())
        waiting[0].surprised = True
        # Without guesses, the first rounds find the shapes, and so must leave time for later ones.
        patience = 1 if waiting[0].guesses else 1 / 4
        for number in count():
            if not waiting or self.stopped:
                return
            size = 1 if number < _HEAD_START else _BATCH
            batch, waiting = waiting[:size], waiting[size:]
            share = patience * len(batch) / (len(batch) + len(waiting))
            placing = _PLACING_SECONDS * len(self.rows) * len(self.found) / budget.threads
            with budget.part(max(budget.remaining - placing, 0)) as left:
                with left.part(max(left.remaining * share, SHORTEST_SLICE)) as part:
                    batch = self._round(batch, target, part)
                    cut_short = part.stopped
                self.stopped = left.stopped
            for each in batch if cut_short else ():
                each.tried = ()
            patience *= 2 if cut_short else 1
            waiting = batch + waiting if number < _HEAD_START - 1 else waiting + batch
            gap = max((each.ceiling for each in waiting), default=0)
            self.stage = f"{len(self.found):,} shapes, within {float(gap):.3f} of yield"

    def _round(self, batch: list[Candidate], target: Fraction, budget: Budget) -> list[Candidate]:
        """Run their trials and keep the shapes on the hull. Returns those that needed any."""
        edges = [(left, right) for left, right in self._edges() if left.negatives < right.negatives]
        objective = _AboveHull(*self.rows.totals, edges=edges)
        for each in batch:
            each.at_once = MOST_LINES
            each.judge_by(objective)
        batch = self.search.step(batch, target, budget)
        for each in batch:
            for counts, shape in each.shapes.items():
                self.found.setdefault(counts, (each.columns, shape))
        self.found = {end: self.found[end] for end, _ in self._edges() if end in self.found}
        for each in batch:  # a result holds its points, and there is no room for every choice's
            each.shapes = {x: shape for x, shape in each.shapes.items() if x in self.found}
            each.adopt(self.rows, None)
        return batch

    def _edges(self) -> list[_Edge]:
        """Those of the hull. The last is level, and ends where every negative is selected."""
        top = max([ORIGIN, *self.found]).positives
        return list(
            pairwise(upper_hull([ORIGIN, *self.found, Counts(top, self.rows.totals[1] + 1)]))
        )

    def _outline(self) -> list[Counts]:
        corners = {corner for each in self.search.candidates for corner in each.corners}
        return upper_hull([*corners, Counts(max(corners).positives, self.rows.totals.negatives)])

    def _gap(self, edge: _Edge, outline: list[Counts]) -> Fraction:
        """The recall by which the outline may lie above an edge."""
        line, totals = Line.through(*edge), self.rows.totals
        height = max(map(line.excess, outline))
        if height <= self.search.rounding * (line.reward + line.penalty) * min(totals):
            return _ZERO
        return height / line.reward / totals.positives if line.reward else _ZERO

    def result(self, budget: Budget) -> Frontier:
        """The shapes placed, with the counts that their regions really have."""
        rows, outline = self.rows, self._outline()

        def placed(found: _Found) -> tuple[Counts, _Found]:
            columns, shape = found
            region = place(shape, budget).region if isinstance(shape, Result) else shape
            own = rows.on(columns)
            return own.counts(region.contains(own.points)), (columns, region)

        self.found = dict(budget.map(placed, list(self.found.values())))
        edges, shapes = self._edges(), []
        for counts, _ in edges[1:]:
            columns, region = self.found[counts]
            assert isinstance(region, Region)
            shapes.append(FrontierShape.of(counts, rows.totals, region, columns))
        gap = max(self._gap(edge, outline) for edge in edges)
        optimal = not gap
        extent = [ends.reduce(rows.points).tolist() for ends in (np.fmin, np.fmax)]
        stopped = None if optimal else self.stopped
        return Frontier(
            tuple(shapes),
            float(gap),
            optimal,
            stopped,
            budget.seconds,
            (*outline,),
            rows.totals,
            extent,
        )
