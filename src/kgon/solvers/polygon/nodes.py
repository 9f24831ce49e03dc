"""A node of the search: the polygons around one anchor that are made of some candidate sides."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Lock
from weakref import WeakSet

import numpy as np

from kgon.arrays import Floats, Integers, Mask, positive_weight, weight_of
from kgon.solvers.binning import Binning, histogram
from kgon.solvers.histogram import convex_bound
from kgon.solvers.polygon import sectors
from kgon.solvers.polygon.bundles import bundled, set_borders
from kgon.solvers.polygon.candidates import Candidates, cell_width, first_cells
from kgon.solvers.polygon.depth import kept_weights
from kgon.solvers.polygon.gains import band_of
from kgon.solvers.polygon.hull_dp import among_positives
from kgon.solvers.polygon.polar import Polar, polar_around
from kgon.solvers.polygon.prune import Relaxation
from kgon.solvers.polygon.shear import differences, shear_of
from kgon.solvers.polygon.tangents import Tangents
from kgon.solvers.polygon.ties import smoothed
from kgon.solvers.search import Search
from kgon.solvers.subsample import balanced, spaced, subsample

# What a node knows of a point. The first two are *live*: only they are sorted into the grid.
OPEN = 0
BARRED = 1  # no polygon of the node may hold it
INSIDE = 2  # every winning polygon of the node holds it
OUTSIDE = 3  # none does

_FIRST_LEVEL = 4
LAST_LEVEL = 16
FINEST, _SLABS = 512, 8  # the most cells in a slab of a histogram, and its slabs for each cell
_MOST_BINS = 1_000_000


class TooLargeError(Exception):
    """The next step of a proof would not fit in memory."""


@dataclass(frozen=True)
class Task:
    points: Floats
    weights: Integers
    sides: int
    search: Search
    waiting: "WeakSet[Node]" = field(default_factory=WeakSet)
    lock: Lock = field(default_factory=Lock)
    samples: dict[int, tuple[Integers, Floats]] = field(default_factory=dict)

    def hold(self, nodes: list["Node"]) -> None:
        """Count these nodes against the memory for as long as they wait to be expanded."""
        with self.lock:
            self.waiting.update(nodes)
            held = {id(array): array.nbytes for node in self.waiting for array in node.arrays}
        if sum(held.values()) > self.search.budget.memory / 2 + 3 * self.points.nbytes:
            raise TooLargeError

    def histogram_bound(self, weights: Integers, resolution: int) -> int:
        """No convex set is worth more in these weights. It takes about 20 ns * resolution**3."""
        cells, slabs = self.binnings[0].at(resolution), self.binnings[1].at(_SLABS * resolution)
        if self.shear:  # rounding keeps the order of the sheared values, but may merge some
            slabs = slabs._replace(flat=np.zeros_like(slabs.flat))
        gains, losses = histogram(slabs, cells, weights)
        return int(convex_bound(gains, losses, cells.flat, slabs.flat))

    def polar_around(
        self, positives: Integers, across: Floats | None = None, anchor: int | None = None
    ) -> Polar:
        """Coordinates that suit these `positives`. By default the anchor is near their median."""
        if anchor is None:
            some = spaced(positives, 1024)
            places = differences(self.points[some[:1]], self.points[some], self.shear)
            ranks = np.argsort(np.argsort(places, kind="stable")).T
            centre = np.average(ranks, axis=0, weights=self.weights[some])
            anchor = int(some[np.argmin(np.square(ranks - centre).sum(axis=1))])
        return polar_around(self.points, self.weights, anchor, positives, self.shear, across)

    def sample(self, size: float) -> tuple[Integers, Floats]:
        """Within a factor of two of `size` rows, and weights with which they stand for all."""
        size = 4 ** round(np.log2(size) / 2)
        size = size if 2 * size < len(self.weights) else len(self.weights)
        if size not in self.samples:
            rng = np.random.default_rng(0)
            self.samples[size] = subsample(self.weights, size, rng, self.priority)
        return self.samples[size]

    @cached_property
    def priority(self) -> Floats:
        """For a sample. Around a rare class, the few negatives that matter get a larger share."""
        priority, near = balanced(self.weights), among_positives(self.points, self.weights)
        if 2 * len(near) < len(priority):
            priority[near] += 3 * balanced(self.weights[near])
        return priority

    @cached_property
    def shear(self) -> float:
        return shear_of(self.points, self.weights)

    @cached_property
    def smooth(self) -> tuple[Integers, int]:
        return smoothed(self.points, self.weights)

    @cached_property
    def binnings(self) -> list[Binning]:
        """By the lighter class, as a cell can add no more than that to a bound."""
        lighter = (self.weights > 0) == (self.weights.sum() < 0)
        if (key := f"binnings {lighter[0]} {self.shear}") not in self.search.memo:
            columns = differences(np.zeros((1, 2)), self.points, self.shear)
            self.search.memo[key] = [
                Binning(x, lighter, _SLABS * FINEST, both=False) for x in columns
            ]
        return list(self.search.memo[key])

    @cached_property
    def most_price(self) -> int:
        return positive_weight(self.weights) // 4

    @property
    def precision(self) -> type:
        """The floats in which the gains of a path add up exactly, if it can win.

        With P the positive weight, such a path's partial sums stay within P plus two prices of 0.
        A sum that is rounded is below −4P, and never comes back.
        """
        return np.float32 if self.most_price < 2**20 else np.float64

    def scoring(self, node: "Node") -> tuple[Integers, int]:
        """The weights that the node's paths count, and what to add to a path to bound a polygon."""
        weights, allowance = (self.weights, 0) if node.exact else self.smooth
        return weights, allowance + weight_of(weights, node.status == INSIDE)


@dataclass(frozen=True, eq=False)
class Node:
    polar: Polar
    status: np.ndarray
    candidates: Candidates
    tangents: Tangents | None
    level: int = _FIRST_LEVEL
    """That of the cells. It also sets how fine the bundles and the grid are."""
    exact: bool = False
    """Whether the candidates are single lines."""
    doubt: tuple[float, float] | None = None
    """If the cells are due to be refined: the median number of points that one may or may not keep,
    and the sum of their squares."""
    lines: Floats | None = None
    """Those of the best true polygon that was met on the way here."""
    bound: float = np.inf

    @property
    def arrays(self) -> list[np.ndarray]:
        return [self.polar.places, self.polar.angles, self.status, self.candidates]

    @property
    def live(self) -> Integers:
        return np.flatnonzero(self.status <= BARRED)


def first_node(
    task: Task, polar: Polar, barred: Mask | bool = False, tangents: Tangents | None = None
) -> Node:
    status = np.full(len(polar.angles), OPEN, dtype=np.int8)
    status[barred], status[polar.anchor] = BARRED, INSIDE
    cells, gains = first_cells(polar, _FIRST_LEVEL), task.weights.clip(0) * (status != BARRED)
    cells["bound"] = kept_weights(cells, _FIRST_LEVEL, polar, gains)
    return Node(polar, status, cells, tangents)


def relaxed(task: Task, node: Node) -> tuple[Node, Relaxation] | None:
    """The node with the points that all candidates treat alike settled, and its relaxation.

    None if that takes in a barred point, or the search has stopped.
    """
    polar, live, level = node.polar, node.live, node.level
    spread = 0.0 if node.exact else cell_width(level) / 2
    bundles = bundled(node.candidates, spread, polar, level - 2)
    # A corner costs the square of a sector's width, and a side the width of its cell.
    count = int(min(4 << level, 28 * 2 ** (level / 2)))
    precision = int(np.log2(count / 5))
    radii = polar.places[2].take(spaced(live[task.weights.take(live) > 0], 4096))

    def band_in(division: sectors.Sectors) -> tuple[sectors.Grid, Integers]:
        grid = sectors.open_grid(division, radii, precision, polar.horizon)
        set_borders(bundles.records, division)
        return grid, band_of(grid, bundles)

    division = sectors.equal_sectors(polar.angles[live], count)
    grid, band = band_in(division)
    bins, barred = sectors.bins_of(grid, polar.places[2].take(live)), node.status[live] == BARRED
    inside, outside = bins < band[0, ::2][division.homes], bins > band[1, ::2][division.homes]
    if (inside & barred).any() or task.search.stopped:
        return None
    if node.exact:
        outside &= ~barred  # a path may have strayed over them once, and must not again
    status, stay = node.status.copy(), ~(inside | outside)
    status[live[outside]], status[live[inside]] = OUTSIDE, INSIDE
    live, barred, node = live[stay], barred[stay], replace(node, status=status)
    division = division._replace(homes=division.homes[stay])
    if node.exact and (len(live) < 2 * count or level >= LAST_LEVEL):
        division = sectors.ray_sectors(task.points, polar, live, min(count // 2, 128))
        grid, band = band_in(division)

    excess = int(np.log2(np.maximum(band[1] - band[0], 0).sum() / _MOST_BINS + 1))
    grid = sectors.narrowed(grid._replace(merged=grid.merged >> excess), band >> excess)
    weights = np.where(barred, -np.inf, task.scoring(node)[0].take(live))
    contents = sectors.contents_of(grid, division, polar, live, weights)
    return node, Relaxation(task.points, division, grid, contents, bundles)
