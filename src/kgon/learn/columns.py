"""The best shape over every choice of columns and of the class inside, with one proof for all.

Each choice is a `Candidate`. It is out once its ceiling is no higher than the leader's merit; told
to beat the leader, a solver sees that for a hopeless one from its coarsest bound. Candidates are
searched in passes of shrinking tolerance, so that only near rivals are ever solved closely.

On a long table even a rough trial is slow, and all its work is done again by the next one. There
the first pass is on a sample, which gives shapes to beat and no bounds.

A pass goes in batches, and what a trial has to beat is fixed when its batch begins. The batches are
the same on one thread as on a cluster, and therefore so is the answer.

Choices are compared on all rows: one that a choice cannot label, for a blank, counts as an error.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from operator import attrgetter
from typing import Self

import numpy as np

from kgon.arrays import Integers
from kgon.errors import InputError
from kgon.families import Family, Prepared, Result, place, prepare, solve
from kgon.learn.histograms import RESOLUTIONS, Histograms
from kgon.learn.objectives import Linear, Objective
from kgon.learn.results import RunnerUp
from kgon.learn.rows import Rows
from kgon.learn.tradeoff.branching import BranchingCandidate
from kgon.learn.tradeoff.candidate import Candidate, Plan, Trials, rounding_of
from kgon.learn.workers import SHORTEST_SLICE, Workers
from kgon.regions import Region
from kgon.solvers.budget import Budget

RUNNERS_UP = 3
_FAVOURITES = 8  # choices of columns that are searched before the others
_ROUGH, _CLOSE = Fraction(1, 10), Fraction(1, 40)  # tolerances of the early passes, in merit
_GUESSED = 300  # rows, from which a proof costs more than a few local searches
_FIRST_BATCH, _LARGEST_BATCH = 4, 256  # in the first pass, what is to be beaten rises fast
_LONG = 50_000  # distinct points, from which the first pass is on a sample
_SAMPLE = 10_000
_SCREENED = 20_000  # rows times choices of columns, from which histograms repay their compiling
_STEPS_A_ROW = 50  # a histogram bound of no more steps costs far less than a trial
_SPLIT_ROWS = 200_000  # rows times the splits of a candidate that are made by default
_KEPT_ROWS = 5_000_000  # prepared rows that are kept from one trial to the next, over all choices


class ColumnSearch:
    """A search of `choices`, best guess first, with each of `orientations` as the class inside.

    It ends when the leader's merit is within `gap` (a share) or `slack` of every ceiling.
    """

    def __init__(
        self,
        family: Family,
        histograms: Histograms,
        objective: Objective,
        choices: Integers,
        orientations: tuple[bool, ...],
        workers: Workers,
    ) -> None:
        self.family, self.objective, self.choices = family, objective, choices
        self.rows, self._histograms, self._workers = histograms.rows, histograms, workers
        self.gap = self.slack = Fraction(0)
        self.rounding = max(rounding_of(self.rows), objective.rounding)
        self.splits: float = _SPLIT_ROWS // len(self.rows)
        """How often a candidate may be split, to find the best shape under a constraint."""
        self._orientations = orientations
        self.sampled: dict[Candidate, Candidate] = {}
        """If the first pass was on a sample, what stood for each favourite there."""
        self.candidates: list[Candidate] = []
        self.unseen = len(choices)
        self._waiting = self._new_candidates(orientations)
        self._favourites = list(itertools.islice(self._waiting, _FAVOURITES * len(orientations)))
        if not self._favourites:
            raise InputError("No choice of columns has rows of both classes without blanks.")
        self._best = [max(self._favourites, key=attrgetter("merit"))]
        """The leader and the runners-up, no two with the same columns."""
        self._set_aside: tuple[RunnerUp, ...] = ()
        self._as_chosen: tuple[Objective, Fraction] | None = None
        room = max(_KEPT_ROWS // len(self.rows), 2)
        self.prepared = lru_cache(room)(partial(_prepared, family, self.rows))
        self._crowded = len(choices) > room

    def _new_candidates(self, orientations: tuple[bool, ...]) -> Iterator[Candidate]:
        rows, objective = self.rows, self.objective
        kind = Candidate if isinstance(objective, Linear) else BranchingCandidate
        guesses = self.family.has_local_search and not objective.one_slope and len(rows) > _GUESSED
        usual = [kind((), inside, rows.totals, objective) for inside in orientations]
        for choice in self.choices:
            columns = tuple(choice.tolist())
            fresh = [each.on(columns) for each in usual]
            if rows.has_blanks[choice].any():
                totals = rows.counts(rows.complete(columns))
                charge = objective.charge(rows.totals.negatives - totals.negatives)
                sides = orientations if min(totals) else ()
                fresh = [kind(columns, inside, totals, objective, charge) for inside in sides]
            for each in fresh:
                each.guesses = guesses
            self.candidates += fresh
            self.unseen -= 1
            yield from fresh

    @cached_property
    def _is_long(self) -> bool:
        first = self._favourites[0].columns
        return len(self.rows) > _LONG and len(self.prepared(first).points) > _LONG

    @property
    def leader(self) -> Candidate:
        return self._best[0]

    @property
    def ceiling(self) -> Fraction:
        """No shape on any columns has a higher merit."""
        return Fraction(1) if self.unseen else max(each.ceiling for each in self.candidates)

    @property
    def cutoff(self) -> Fraction:
        """A candidate whose ceiling is at most this needs no more work."""
        merit = self.leader.merit
        loose = (self.gap or self.slack) and merit > 0
        return max(merit / (1 - self.gap), merit + self.slack) if loose else merit

    def runners_up(self) -> tuple[RunnerUp, ...]:
        """The best candidates on other columns than the leader's, and their columns' bounds."""
        found, score = list(self._set_aside), self.objective.score
        for other in self._best[1:]:
            top = max(each.ceiling for each in self.candidates if each.columns == other.columns)
            found.append(RunnerUp(other.columns, other.inside, score(other.merit), score(top)))
        return tuple(found)

    def estimate(self) -> tuple[Fraction, Fraction, int]:
        """The best merit, the ceiling and the open choices of columns, as of this moment."""
        running = [each.estimate()[0] for each in self.candidates if each.live]
        merit = max([self.leader.merit, *running])
        if self.unseen:
            return merit, Fraction(1), self.unseen + 1
        rivals = [each for each in self.candidates if each.ceiling > merit]
        ceiling = max([merit, *(each.estimate()[1] for each in rivals)])
        return merit, ceiling, len({each.columns for each in rivals})

    def start(self, budget: Budget, floor: Fraction | None = None) -> None:
        """Search the favourites roughly. Merits of at most `floor` are of no interest."""
        if self._is_long:
            self._try_sample(budget, floor)
        if self.leader.empty or self.leader.merit <= (floor or 0):  # a sample may miss a cluster
            self.sampled = {}
            self._first_pass(_ROUGH, budget, floor)

    def _first_pass(self, tolerance: Fraction, budget: Budget, floor: Fraction | None) -> None:
        share = 1 / (min(len(self._favourites), 8) + 2)
        self._pass(self._favourites, tolerance, budget, share, first=True, floor=floor)

    def _try_sample(self, budget: Budget, floor: Fraction | None) -> None:
        """Give each favourite the shape that is found for it on a sample."""
        choices = np.array([*dict.fromkeys(each.columns for each in self._favourites)])
        used = np.unique(choices)
        rows = replace(self.rows, points=self.rows.points.take(used, axis=1), groups=None).merged()
        rows, _ = rows.sample(_SAMPLE, np.random.default_rng(0))
        choices = used.searchsorted(choices)
        if not all(min(rows.on(choice).totals) for choice in choices):
            return
        objective = self.objective.on(*rows.totals)
        pilot = _search(self.family, rows, objective, choices, self._orientations, self._workers)
        with budget.part(max(budget.remaining / 6, SHORTEST_SLICE / 2)) as part:
            pilot._first_pass(2 * _ROUGH, part, floor)
        self.sampled = dict(zip(self._favourites, pilot._favourites, strict=True))
        for each, found in self.sampled.items():
            if isinstance(found.shape, Result):
                self._adopt(each, place(found.shape, budget).region)
                self._promote(each)

    def finish(self, budget: Budget) -> str | None:
        """After `start`, search on until the leader is proven. Returns what stopped it, if any."""
        close = _CLOSE if self.cutoff - self.leader.merit < _CLOSE / 3 else Fraction(0)
        if self.unseen:
            # A sample's shape is near enough the best to put the others out, but bounds nothing.
            self._pass([] if self.sampled else [self.leader], close, budget, 1 / 2)
            self._pass(itertools.chain(self.sampled, self._waiting), _ROUGH, budget, 1 / 10)
        rivals = self._rivals()
        if close and (len(rivals) > 1 or not self.objective.one_slope):
            self._pass([each for each in rivals if not each.slow], _CLOSE, budget, 1 / 4)
        if self._is_long:  # the gap is that of the worst bound, so each rival gets its turn
            self._pass(self._rivals()[::-1], Fraction(0), budget, None)
        self._pass(self._rivals(), Fraction(0), budget, 1)
        self._pass(self._splitting(self._rivals()), Fraction(0), budget, 1)
        return budget.stopped if self.ceiling > self.cutoff + self.rounding else None

    def beats(self, level: Fraction, budget: Budget) -> bool | None:
        """Whether any shape has a merit above `level`; None if that cannot be settled in time."""
        known = list(self.candidates)
        for each in itertools.chain(known, self._waiting):
            for tolerance in (_ROUGH, Fraction(0)) if self._resolutions() else (Fraction(0),):
                self._pass([each], tolerance, budget, 1, floor=level, enough=level)
            self._pass(self._splitting([each]), Fraction(0), budget, 1, floor=level, enough=level)
            if self.leader.merit > level or budget.stopped:
                break
        if self.leader.merit > level:
            return True
        return False if self.ceiling <= level + self.rounding else None

    def everything(self) -> list[Candidate]:
        """The candidates of all choices, each of which is then bounded for its own sake."""
        list(self._waiting)
        return self.candidates

    def step(self, batch: list[Candidate], level: Fraction, budget: Budget) -> list[Candidate]:
        """One round of trials against `level`, with no leader. Returns those that needed any."""

        def plan(each: Candidate) -> bool:
            is_open = each.ceiling > level + self.rounding
            return is_open and each.choose_plan(self.rows, level, Fraction(0))

        def record(each: Candidate, results: list[Result | None]) -> None:
            each.record(self.rows.on(each.columns), results)

        if self._resolutions():
            with budget.abortable():
                budget.map(partial(self._screen, budget), list(filter(plan, batch)))
        self._workers.run(planned := list(filter(plan, batch)), self._trial, record, budget, 1)
        return planned

    def finding(self) -> tuple[Callable[[], "ColumnSearch"], Fraction]:
        """What starts this search anew, here or on a worker, and the merit for it to match.

        Both are as they were when the columns were chosen: on all rows, with what blanks cost.
        """
        rows, (objective, merit) = self.rows, self._as_chosen or (self.objective, self.leader.merit)
        if len(self.choices) == 1:
            rows = rows.where(rows.complete(self.leader.columns))
        return partial(
            _search, self.family, rows, objective, self.choices, self._orientations
        ), merit

    def relabelled(self, rows: Rows) -> Self:
        """A new search of the same points, with other labels that have the same totals."""
        histograms = self._histograms.relabelled(rows)
        other = type(self)(
            self.family, histograms, self.objective, self.choices, self._orientations, self._workers
        )
        other.prepared = self.prepared
        return other

    def narrow(self) -> None:
        """Go on with the leader's columns alone, judged by the rows that are complete in them."""
        leader, self._set_aside = self.leader, self.runners_up()
        self._as_chosen = (self.objective, leader.merit) if len(self.choices) > 1 else None
        self.objective = self.objective.on(*leader.totals)
        self.candidates = [each for each in self.candidates if each.columns == leader.columns]
        self.unseen, self._best = 0, [leader]
        for each in self.candidates:
            if each.shape is None:
                each.adopt(self.rows, None)
            each.judge_by(self.objective)
            self._promote(each)

    def place(self, budget: Budget) -> None:
        """Give the leader a region. If floats cannot express its shape, another may then lead."""
        while True:
            leader, merit = self.leader, self.leader.merit
            self._place(leader, budget)
            for each in self.candidates if leader.merit < merit else ():
                self._promote(each)
            if self.leader is leader:
                return

    def _place(self, candidate: Candidate, budget: Budget) -> None:
        shape = candidate.shape
        self._adopt(candidate, place(shape, budget).region if isinstance(shape, Result) else shape)
        if candidate.merit < 0 and self.objective.constraint:  # the other constant answer meets it
            rows, points = self.rows.on(candidate.columns), self.prepared(candidate.columns)
            candidate.adopt(rows, solve(self.family, points, np.ones(len(rows)), budget).region)

    def _adopt(self, candidate: Candidate, region: Region | None) -> None:
        """Make `region` the candidate's shape, unless the empty one is better."""
        candidate.adopt(rows := self.rows.on(candidate.columns), region)
        if candidate.merit < candidate.empty_merit:
            candidate.adopt(rows, None)

    def _splitting(self, candidates: list[Candidate]) -> list[Candidate]:
        """The candidates, now free to be split; or none, if that would gain nothing."""
        chosen = candidates if self.objective.constraint else []
        for each in chosen:
            each.splits = self.splits
        return chosen

    def _rivals(self) -> list[Candidate]:
        """The candidates that are still open, best first."""
        cutoff = self.cutoff + self.rounding
        rivals = [each for each in self.candidates if each.ceiling > cutoff]
        return sorted(rivals, key=lambda each: (each is not self.leader, -each.merit))

    def _pass(
        self,
        candidates: Iterable[Candidate],
        tolerance: Fraction,
        budget: Budget,
        share: float | None,
        *,
        first: bool = False,
        floor: Fraction | None = None,
        enough: Fraction | float = math.inf,
    ) -> None:
        """Put each candidate out, or find its best merit to within `tolerance`, or `enough`.

        A trial gets a `share` of the time left. With None, all begin at once and share it evenly.
        """
        plan = partial(self._plan, tolerance=tolerance, first=first, floor=floor)
        waiting, batch = iter(candidates), list[Candidate]()
        largest = _FIRST_BATCH if first else _LARGEST_BATCH
        for count in itertools.count():
            if not batch and not budget.stopped:
                size = min(2 ** max(count - 1, 0), largest) if share else None
                batch = list(itertools.islice(waiting, size))
                for each in batch:
                    each.tried = ()
            if not batch or budget.stopped or self.leader.merit > enough:
                return
            if (tolerance >= _ROUGH or not share) and self._resolutions():
                with budget.abortable():
                    budget.map(partial(self._screen, budget), list(filter(plan, batch)))
            planned = list(filter(plan, batch))
            self._workers.run(planned, self._trial, partial(self._record, budget), budget, share)
            for each in batch:
                if not each.empty or each.merit > self.leader.merit:
                    self._promote(each)
            batch = [each for each in planned if each.promising or not tolerance]

    def _plan(
        self, candidate: Candidate, tolerance: Fraction, first: bool, floor: Fraction | None
    ) -> bool:
        """Plan a trial, if the candidate needs one."""
        merit, cutoff = self.leader.merit, self.cutoff
        if not first and candidate.ceiling <= cutoff:
            return False
        proves = not tolerance or candidate is not self.leader  # a rough bound puts no leader out
        level, tolerance = cutoff, max(tolerance, cutoff - merit, self.slack)
        if first and len(self.choices) > 1:
            # A favourite also matters if it would clearly be a runner-up, and not a distant one.
            last = max(self._best[-1].merit + _ROUGH, merit / 2)
            if len(self._best) < min(RUNNERS_UP + 1, len(self.choices)):
                last = Fraction(0) if candidate.inside == self.leader.inside else merit
            level = min(level, last)
        level = max(level, candidate.merit, floor if floor and floor >= merit else level)
        if candidate.ceiling <= max(level, candidate.merit + tolerance) + self.rounding:
            return False
        if candidate.ceiling <= cutoff:  # a runner-up: the further behind, the rougher it may be
            tolerance = max(3 * tolerance, 2 * (merit - candidate.ceiling))
        return candidate.choose_plan(self.rows, level, tolerance, self.leader, proves)

    def _resolutions(self) -> tuple[int, ...]:
        """The histograms whose bound holds for the family, and costs less than a trial would."""
        (count, used), rows = self.choices.shape, len(self.rows)
        alone = count == 1 and not self._is_long
        if used != 2 or alone or count * rows < _SCREENED or not self.family.convex:
            return ()
        if self.family.size_name and not self.family.is_halfspace:  # many sides cost the most
            return RESOLUTIONS if rows >= 100_000 else RESOLUTIONS[:4]
        return RESOLUTIONS[:3]

    def _screen(self, budget: Budget, candidate: Candidate) -> None:
        """Bound a candidate on ever finer histograms, while the next may yet put it out."""
        for plan in candidate.plans:
            if not budget.stopped:
                self._screen_plan(budget, candidate, plan)

    def _screen_plan(self, budget: Budget, candidate: Candidate, plan: Plan) -> None:
        (level, prices, beat, *_), columns, coarser = plan, candidate.columns, math.inf
        weights = prices.weights(self.rows, candidate.inside)
        if candidate.totals is not self.rows.totals:
            weights *= self.rows.complete(columns)
        for resolution in self._resolutions():
            bound = min(self._histograms.convex_bound(columns, weights, resolution), coarser)
            bound = math.floor(bound) if prices.numbers == "whole" and self.rows.whole else bound
            is_cheap = (2 * resolution) ** 3 < _STEPS_A_ROW * len(self.rows)
            hope = math.inf if is_cheap else coarser - bound  # as each step gains half the last
            if budget.stopped or not 0 < bound - float(beat) <= hope:
                break
            coarser = bound
        is_out = isinstance(self.objective, Linear) and level == self.leader.merit and bound <= beat
        if is_out and candidate.empty:
            candidate.ceiling = level  # as most are; how far below is not worth working out
        else:
            candidate.limit(plan, Fraction(bound))

    def _trial(self, candidate: Candidate) -> Trials:
        columns = candidate.columns
        return candidate.trial(self.family, self.rows.on(columns), self.prepared(columns))

    def _record(self, budget: Budget, candidate: Candidate, results: list[Result | None]) -> None:
        candidate.record(self.rows.on(candidate.columns), results)
        if self._crowded or candidate.ceiling < self.leader.merit:
            candidate.shapes = {}
        if not self._crowded or not isinstance(candidate.shape, Result):
            return
        # A result holds its prepared points, and there is no room for those of every choice.
        if candidate.ceiling < self.leader.merit:
            candidate.shape = None
        else:
            self._place(candidate, budget)

    def _promote(self, candidate: Candidate) -> None:
        """Put a candidate in its place. Among equals, the one that was there first stays."""
        ranked = self._best if candidate in self._best else [*self._best, candidate]
        best: dict[tuple[int, ...], Candidate] = {}
        for each in sorted(ranked, key=attrgetter("merit"), reverse=True):
            best.setdefault(each.columns, each)
        self._best = list(best.values())[: RUNNERS_UP + 1]


def _search(
    family: Family,
    rows: Rows,
    objective: Objective,
    choices: Integers,
    sides: tuple[bool, ...],
    workers: Workers | None = None,
) -> ColumnSearch:
    return ColumnSearch(family, Histograms(rows), objective, choices, sides, workers or Workers())


def _prepared(family: Family, rows: Rows, columns: tuple[int, ...]) -> Prepared:
    return prepare(family, rows.on(columns).points)
