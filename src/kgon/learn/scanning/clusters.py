"""`kgon.scan`: the clusters one after another, and then one test of them all."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Floats, Mask
from kgon.errors import InputError
from kgon.families import Balls, Family
from kgon.families.maximize import DEFAULT_TIME_LIMIT, check_options
from kgon.inputs import checked_points
from kgon.learn.columns import ColumnSearch
from kgon.learn.histograms import Histograms
from kgon.learn.objectives.base import as_meant
from kgon.learn.permutations import Shuffles, check_permutations, level_of
from kgon.learn.results import Chance, FitProgress
from kgon.learn.scanning.globe import Stereographic, check_degrees, unwrapped
from kgon.learn.scanning.places import Places
from kgon.learn.scanning.targets import MOST_CASES, Targets
from kgon.learn.tradeoff.branching import BranchingCandidate
from kgon.learn.workers import Workers, cluster
from kgon.regions import Ball, Region, Union
from kgon.regions.cap import EARTH_KM, Cap
from kgon.regions.rounding import shortest
from kgon.solvers.budget import Budget

MOST_CLUSTERS = 100


@dataclass(frozen=True)
class Cluster:
    """A shape with more cases than its population explains."""

    region: Region
    statistic: float
    """Kulldorff's log likelihood ratio."""
    bound: float
    """No shape has a higher one that keeps to the cap and avoids the places of earlier clusters."""
    optimal: bool
    observed: int
    expected: float
    relative_risk: float
    """The rate inside over the rate outside. It is infinite if every case is inside."""
    share: float
    """Of the population, or of the cases and controls."""
    rows: Mask = field(repr=False, compare=False)
    chance: Chance | None

    @property
    def p_value(self) -> float | None:
        """How often the best shape of a shuffle does as well. None without permutations."""
        return self.chance.p_value if self.chance else None


@dataclass(frozen=True)
class Scan(Cluster):
    """The most likely cluster. If no shape has an excess, its region is empty."""

    clusters: tuple[Cluster, ...]
    """This one and those after it. None is empty."""
    model: str
    """"poisson" or "bernoulli"."""
    stopped: str | None
    seconds: float


def scan(
    family: Family,
    points: ArrayLike,
    cases: ArrayLike,
    population: ArrayLike | None = None,
    *,
    controls: ArrayLike | None = None,
    max_share: float = 1.0,
    clusters: int = 1,
    degrees: bool = False,
    permutations: int = 999,
    seed: int = 0,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    gap: float | None = None,
    n_jobs: int | None = -1,
    scheduler: str | None = None,
    progress: Callable[[FitProgress], None] | None = None,
) -> Scan:
    """Find the shape of `family` with the highest Kulldorff statistic, and test it.

    Args:
        cases: The number of cases at each point. With neither `population` nor `controls`, each
            point is one person, and this says whether they are a case.
        population: The people at risk, or the expected cases, at each point: the Poisson model.
        controls: The number of controls at each point: the Bernoulli model.
        max_share: The largest share of the population that a cluster may hold.
        clusters: How many to seek. Each is the best that shares no point with those before it.
        degrees: The columns are longitude and latitude. A ball is then a `Cap` on the globe.
        permutations: Shuffles for the p-values; 0 for none. Any that is not settled within
            `time_limit` counts against the clusters.
        gap: The share by which a statistic may fall short of its bound; by default as for a fit.

    The other arguments are those of `fit_shape`.
    """
    check_options(family, time_limit, gap, "auto")
    check_permutations(permutations, seed)
    if not isinstance(max_share, Real) or not 0 < float(max_share) <= 1:
        raise InputError(f"A cluster's largest share is above 0 and up to 1, not {max_share!r}.")
    if not isinstance(clusters, Integral) or not 1 <= int(clusters) <= MOST_CLUSTERS:
        raise InputError(f"A scan seeks from 1 to {MOST_CLUSTERS} clusters, not {clusters!r}.")
    table, precision = checked_points(points, family.order_only)
    family.check_columns(table.shape[1])
    plane = _Plane(family, table.astype(precision, copy=False), degrees)
    places = Places(plane.points, cases, population, controls, as_meant(max_share))

    def report() -> None:
        if progress:
            progress(scanning.progress(budget))

    with cluster(scheduler):
        scanning, budget = _Scanning(plane, places, Workers()), Budget(time_limit, n_jobs, report)
        return budget.run(lambda: scanning.run(clusters, gap, permutations, seed, budget))


class _Plane:
    """The `family` and the `points` that are searched, and the way back to the caller's."""

    def __init__(self, family: Family, table: Floats, degrees: bool) -> None:
        self.family, self.points, self._given, self._projection = family, table, table, None
        self.sides: tuple[bool, ...] = (True,)
        """Whether a cluster is the inside of a shape, and whether it may be the outside."""
        self._center = family.center if isinstance(family, Balls) else None
        if degrees:
            check_degrees(table)
            self.points = self._given = unwrapped(table.astype(np.float64))
        if degrees and isinstance(family, Balls):
            self._projection = Stereographic(self._given, family.center)
            self.family = Balls(family.center and (0, 0))
            self.points = self._projection.project(self._given)
            if not self._center and np.hypot(*self.points.T).max(initial=0) > 2 * EARTH_KM:
                self.sides = (True, False)  # the places reach round to the far hemisphere

    def regions(self, region: Region, inside: bool) -> list[tuple[Region, Mask]]:
        """A shape in the caller's terms, with the rows that it holds.

        If a ball passes within a millimetre of some places, its cap may hold others. Then a larger
        and a smaller one are offered as well.
        """
        held = region.contains(self.points) == inside
        if not self._projection or not isinstance(region, Ball):
            return [(region, held)]
        cap = self._projection.cap(region, inside)
        center = self._center or cap.center
        caps = [shortest(Cap(center, cap.radius + x), self._given) for x in (0, -1e-5, 1e-5)]
        found = [(each, each.contains(self._given)) for each in caps]
        return found[:1] if (found[0][1] == held).all() else found


class _Scanning:
    def __init__(self, plane: _Plane, places: Places, workers: Workers) -> None:
        self.plane, self.places, self.workers = plane, places, workers
        self.objective, self.histograms = places.objective, Histograms(places.rows)
        self.search = self._new_search()
        self.shuffles: Shuffles | None = None

    def run(
        self, count: int, gap: float | None, permutations: int, seed: int, budget: Budget
    ) -> Scan:
        found: list[tuple[Cluster, Fraction]] = []
        stopped, taken = None, np.zeros(len(self.plane.points), dtype=np.bool_)
        with budget.part(budget.remaining / (2 if permutations else 1)) as searching:
            for number in range(count):
                with searching.part(searching.remaining / min(count - number, 2)) as part:
                    stopped = self._seek(taken, gap, part) or stopped
                self.search.place(budget)
                found.append(self._cluster(taken))
                taken = taken | found[-1][0].rows
                if not found[-1][1]:
                    break
        found = found[:1] + [each for each in found[1:] if each[1]]
        clusters, merits = map(list, zip(*found, strict=True))
        if permutations:
            self.shuffles = self._test(merits, seed)
            chances = self.shuffles.run(permutations, self.workers, budget)
            clusters = [replace(x, chance=y) for x, y in zip(clusters, chances, strict=True)]
            stopped = (budget.stopped if chances[-1].unsettled else None) or stopped
        kept = tuple(each for each in clusters if each.observed)
        first, model = vars(clusters[0]), self.objective.name
        return Scan(**first, clusters=kept, model=model, stopped=stopped, seconds=budget.seconds)

    def progress(self, budget: Budget) -> FitProgress:
        value, bound = map(self.objective.score, self.search.estimate()[:2])
        stage = self.shuffles.stage if self.shuffles else ""
        return FitProgress(value, bound, budget.seconds, budget.compiling, "", stage)

    def _test(self, merits: list[Fraction], seed: int) -> Shuffles:
        objective, levels = self.objective, list(map(level_of, merits))
        test = Shuffles(self.search.finding()[0], objective.shuffle, levels, seed)
        if merits[0] and objective.positives <= MOST_CASES:
            test.shortcuts = [Targets(objective, level, self.places.rows.whole) for level in levels]
        return test

    def _new_search(self) -> ColumnSearch:
        family, columns = self.plane.family, np.arange(self.plane.points.shape[1])[None]
        return ColumnSearch(
            family, self.histograms, self.objective, columns, self.plane.sides, self.workers
        )

    def _seek(self, taken: Mask, gap: float | None, budget: Budget) -> str | None:
        """Search the shapes that hold no row that is `taken`."""
        family, rows = self.plane.family, self.places.rows
        if taken.any():
            self.search = self.search.relabelled(rows)
            for each in self.search.candidates:
                assert isinstance(each, BranchingCandidate)
                each.bar(rows, self.places.of(taken))
        search = self.search
        search.rounding = max(search.rounding, self.places.rounding)
        if gap is not None:
            search.gap, search.splits = Fraction(float(gap)), math.inf
        elif len(rows) // 2 > family.exact_up_to(rows.points.shape[1]):
            search.gap = Fraction(family.default_gap)
        return search.finish(budget)

    def _cluster(self, taken: Mask) -> tuple[Cluster, Fraction]:
        """The search's best shape, recounted in the caller's terms, and its merit."""
        search, objective, rows = self.search, self.objective, self.places.rows
        empty = Union((), rows.points.shape[1]), np.zeros(len(taken), dtype=np.bool_)

        def merit(held: Mask) -> Fraction:
            counts = rows.counts(self.places.of(held))
            allowed = objective.share(counts) <= objective.max_share
            allowed &= not (self.places.of(held) & self.places.of(taken)).any()
            return objective.merit(*counts) * allowed

        shape = search.leader.shape
        offers = (
            self.plane.regions(shape, search.leader.inside) if isinstance(shape, Region) else []
        )
        region, held = max([empty, *offers], key=lambda offer: merit(offer[1]))
        best, counts = merit(held), rows.counts(self.places.of(held))
        optimal = search.ceiling <= best + search.rounding
        observed, total, share = counts.positives, objective.positives, objective.share(counts)
        inside, outside = observed * (1 - share), (total - observed) * share
        found = Cluster(
            region,
            objective.score(best),
            objective.score(best if optimal else search.ceiling),
            optimal,
            int(observed),
            float(share * total),
            float(inside / outside) if outside else math.inf if inside else 1.0,
            float(share),
            held,
            None,
        )
        return found, best
