"""A fit that seeks the optimum on the training rows: objective, size, columns, proof."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction

from kgon.errors import InputError
from kgon.families import Family, prepare
from kgon.learn.columns import ColumnSearch
from kgon.learn.histograms import Histograms
from kgon.learn.objectives import OBJECTIVES, Linear, Maker
from kgon.learn.objectives.rare import RARE, Rarity
from kgon.learn.permutations import Shuffles, level_of, relabelled
from kgon.learn.results import Chance, FitProgress, MeritBounds, ShapeFit, ValidationCurve
from kgon.learn.rows import Rows
from kgon.learn.sizes import USUAL_SIZES, validate
from kgon.learn.workers import Workers
from kgon.model.gates import Gate
from kgon.regions import Region, Union
from kgon.solvers.budget import Budget

MOST_CHOICES = 1_000_000
_PLACING_SECONDS = 5e-7  # a row: about what it takes to place the winner and recount it
_PILOT_SIZE = 4  # picks the columns on which the sizes are compared


@dataclass
class ExactFitting:
    """The stages of one fit, on `used` columns of the `rows`."""

    family: Family
    rows: Rows
    used: int
    inside: bool | None
    gap: float | None
    workers: Workers
    permutations: int = 0
    seed: int = 0
    search: ColumnSearch | None = None
    curve: ValidationCurve | None = None
    shuffles: Shuffles | None = None
    stage: str = ""
    stopped: str | None = None
    notes: list[str] = field(default_factory=list)

    def fit(self, maker: Maker | None, budget: Budget) -> ShapeFit:
        left = max(budget.remaining - _PLACING_SECONDS * len(self.rows), 0.8 * budget.remaining)
        with budget.part(left / (2 if self.permutations else 1)) as part:
            search = self.searched(maker, part)
        gate, proof = self.placed(search, budget)
        return replace(
            ShapeFit.of(
                search.family,
                gate,
                self.rows,
                search.objective,
                proof,
                self.stopped,
                budget.seconds,
                self.notes,
            ),
            runners_up=search.runners_up(),
            validation=self.curve,
            chance=self._chance(search, budget) if self.permutations else None,
            size_choices=self.family.largest_size if self.family.chooses_size else 1,
            orientations=2 if self.inside is None else 1,
        )

    def placed(self, search: ColumnSearch, budget: Budget) -> tuple[Gate, MeritBounds]:
        """The leader of a search that has ended, and what is proven of it."""
        search.place(budget)
        leader, ceiling = search.leader, search.ceiling
        region = leader.shape if isinstance(leader.shape, Region) else Union((), self.used)
        proof = MeritBounds(leader.merit, ceiling, ceiling <= leader.merit + search.rounding)
        return Gate(leader.columns, region, leader.inside), proof

    def searched(self, maker: Maker | None, budget: Budget) -> ColumnSearch:
        """The search at its end. Its leader has yet to be placed."""
        family, self.histograms = self.family, Histograms(self.rows)
        with budget.part(budget.remaining / 3) as part:
            self.choices = self.histograms.ranked_choices(self.used, part)
        with budget.part(budget.remaining / (4 if family.chooses_size else 1)) as part:
            search = self._started(pilot_of(family), maker, part)
        self.curve = curve = self._sizes(search, budget) if family.chooses_size else None
        if curve and curve.chosen != search.family.size:
            search = self._started(family.resized(curve.chosen), search.objective.on, budget)
        self.stopped = self._finish(search, budget)
        return search

    def _started(self, family: Family, maker: Maker | None, budget: Budget) -> ColumnSearch:
        """A search whose favourites have been tried, which settles an objective of "auto"."""
        objective = (maker or OBJECTIVES["errors"])(*self.rows.totals)
        sides = (True, False) if self.inside is None else (bool(self.inside),)
        sides = sides[:1] if family.is_halfspace else sides  # whose outside is one too
        search = ColumnSearch(family, self.histograms, objective, self.choices, sides, self.workers)
        if len(self.choices) == 1:
            search.narrow()
        self.search = search
        rarity = Rarity(search.objective.positives, search.objective.negatives)
        if maker or rarity.share >= RARE:
            search.start(budget)
            return search
        if not self.permutations:  # which are valid only if no search has chosen the objective
            with budget.part(budget.remaining / 2) as part:
                search.start(part, rarity.useless)
            if search.leader.merit > rarity.useless or budget.stopped:
                return search
        self.notes.append(rarity.note(tried=not self.permutations))
        return self._started(family, rarity.objective, budget)

    def _chance(self, search: ColumnSearch, budget: Budget) -> Chance:
        again, merit = search.finding()
        self.shuffles = Shuffles(again, relabelled, [level_of(merit)], self.seed)
        return self.shuffles.run(self.permutations, self.workers, budget)[0]

    def _sizes(self, pilot: ColumnSearch, budget: Budget) -> ValidationCurve | None:
        """The sizes compared on the pilot's columns; None if time ran out too early."""
        self.stage, leader = f"choosing the number of {self.family.size_name}", pilot.leader
        rows, either_inside = pilot.rows.on(leader.columns), self.inside is None
        with budget.part(budget.remaining / 2) as part:
            tried = pilot.sampled.get(leader, leader)  # only trials give a candidate its slope
            curve = validate(self.family, rows, tried, either_inside, self.workers, part)
        self.stage = ""
        compared = len(curve.sizes) if curve and not budget.stopped else 0
        if compared < USUAL_SIZES:
            self.notes.append(
                f"There was no time to compare every number of {self.family.size_name}."
            )
        return curve if compared >= (pilot.family.size or 1) else None

    def _finish(self, search: ColumnSearch, budget: Budget) -> str | None:
        """Prove the best columns and then, if they have blanks, the best shape on their rows."""
        family, rows, columns = search.family, search.rows, search.leader.columns
        if self.gap is not None:
            search.gap, search.splits = Fraction(float(self.gap)), math.inf
        elif not budget.stopped and _is_large(family, rows.on(columns)):
            search.gap = Fraction(family.default_gap)
            search.slack = Fraction(family.default_slack * isinstance(search.objective, Linear))
        two_stages = len(self.choices) > 1 and search.leader.totals != rows.totals
        with budget.part(budget.remaining * (3 / 4 if two_stages else 1)) as part:
            stopped = search.finish(part)
        if len(self.choices) > 1 and search.leader.totals != rows.totals:
            search.narrow()
            stopped = search.finish(budget) or stopped
        return stopped

    def progress(self, budget: Budget) -> FitProgress:
        if not (search := self.search):
            guess, stage = float(min(self.rows.totals)), "ranking the columns"
            return FitProgress(guess, 0, budget.seconds, budget.compiling, "errors", stage)
        merit, ceiling, left = search.estimate()
        objective, choices = search.objective, len(self.choices)
        stage = self.stage or f"{left:,} of {choices:,} choices of columns left" * (choices > 1)
        if self.shuffles:
            stage = self.shuffles.stage
        value, bound = objective.score(merit), objective.score(ceiling)
        return FitProgress(value, bound, budget.seconds, budget.compiling, objective.name, stage)


def pilot_of(family: Family) -> Family:
    if isinstance(family, Family) and family.chooses_size:
        return family.resized(min(_PILOT_SIZE, family.largest_size // 4))
    return family


def columns_used(family: Family, offered: int, n_columns: int | str | None) -> int:
    used = family.dimension or offered
    if n_columns is not None and n_columns != "auto":
        used = offered if n_columns == "all" else int(n_columns)
        family.check_columns(used)
    if used > offered:
        raise InputError(f"{family!r} needs {used} columns, but the data has {offered} feature(s).")
    if math.comb(offered, used) > MOST_CHOICES:
        raise InputError(
            f"There are more than {MOST_CHOICES:,} ways to choose {used} of {offered} columns, "
            "which is too many to search; offer fewer columns."
        )
    return used


def _is_large(family: Family, rows: Rows) -> bool:
    """Whether there are more distinct points than are solved exactly by default."""
    most = family.exact_up_to(rows.points.shape[1])
    head = rows.points[: 2 * most]  # which settles most
    return any(
        len(points) > most and len(prepare(family, points).points) > most
        for points in (head, rows.points)
    )
