"""Local search for a heavy union: greedy first, then parts are solved again given the others.

Only the count of fruitless tries ends the search, and every try has a seed of its own, so the
result depends on neither the clock nor the threads.
"""

import itertools
from functools import partial

import numpy as np

from kgon.arrays import Floats, Integers, Mask, Witness, chosen, weight_of
from kgon.solvers.form import Form
from kgon.solvers.local_search import LocalSearch
from kgon.solvers.search import Search
from kgon.solvers.union.annealing import anneal
from kgon.solvers.union.planes import Planes, WeightedPoints
from kgon.solvers.union.subproblems import has_solver, solve_part

_POOL = 40_000  # points on which the tries are compared
# (points, rounds, gap) to find a new part, and to solve one again near its edge
_POLYGON_SEARCHES = (80, 2, 0.05), (300, 5, 0.0)
_BOX_SEARCHES = (1_000, 1, 0.05), (4_000, 5, 0.0)
_HALFSPACE_POINTS = 400
_SMOOTH_POINTS = 1_500, 4_000
_STAGES = ((1_500, 24, 6.0), (6_000, 12, 4.0))  # points, sweeps and heat of a try's annealing
_BATCH, _MOST_BATCHES, _MOST_POLISHES, _MOST_STEPS = 4, 16, 4, 6
_WALK = 8  # batches between two returns to the best shape


class UnionSearch(LocalSearch[Planes]):
    """Offers ever better unions to `search`, beginning with the greedy one."""

    def __init__(self, points: Floats, weights: Integers, form: Form, search: Search) -> None:
        self.everything = WeightedPoints.of(points, weights)
        super().__init__(search, [], self.everything.witness)
        self.form, self.seeds, self.value = form, itertools.count(1), 0
        self.pool = self.everything.sampled(_POOL, self.rng)
        self._anneal = partial(anneal, stop=search.stop, upright=form.upright)
        self.smooth = points.shape[1] > 3 or not has_solver(form, points.shape[1])
        start = self.everything.fitted(search.best[1], form.upright)
        greedy: Planes = []
        if self.smooth and not search.stopped:
            self._consider(greedy := self._smooth_fit(self.everything, form, self.rng, rounds=2))
        for _ in range(form.parts - len(greedy)):
            greedy = greedy + self._new_part(self.pool, greedy, self.rng)
            self._consider(greedy)
        for shape in (start, greedy):
            self._consider(shape)
            self._consider(self._annealed(shape, self.rng))

    def explore(self, patience: int) -> None:
        """Rebuild parts at random, until `patience` batches of tries in a row bring nothing."""
        self.restart(
            lambda: self._counted(self._best_try(self.shape)),
            _MOST_BATCHES,
            patience,
            until=lambda: self.search.settled,
        )

    def wander(self, batches: int) -> None:
        """Go on from the best try of each batch, even if it is worse, and now and then go back."""
        before, shape = self.value, self.shape
        for batch in range(batches):
            if self.search.done:
                return
            shape = self._best_try(shape if batch % _WALK else self.shape)
            self._consider(shape)
            self._consider(self._finished(shape))
        if self.value > before:
            self.polish()

    def polish(self) -> None:
        """Solve each part again on the points near its edge, and anneal on many more."""
        for _ in range(_MOST_POLISHES):
            progress = self._consider(self._finished(self.shape))
            for index in reversed(range(len(self.shape))):
                if self.search.settled:
                    return
                own = self.shape[index : index + 1]
                others = self.shape[:index] + self.shape[index + 1 :]
                own = self._new_part(self.everything, others, self.rng, around=own)
                progress |= self._consider(self._finished(others + own))
            if not progress:
                return

    def take_up(self, witness: Witness) -> None:
        """Offer a union that was found on all the points, and go on from it."""
        weights = self.everything.weights
        self.search.offer(weight_of(weights, chosen(witness, len(weights))), witness)
        if witness and not self.search.stopped:
            shape = self.everything.fitted(witness, self.form.upright)
            self._consider(shape)
            for _ in range(self.form.parts - len(shape)):
                shape = shape + self._new_part(self.pool, shape, self.rng)
            self._consider(self._finished(shape))

    def adopt(self, rows: Integers, witness: Witness) -> Mask:
        """Try a union that was found on some rows. Return which of all the points it holds."""
        shape = self.everything.take(rows).fitted(witness, self.form.upright)
        self._consider(shape)
        self._consider(self._finished(shape))
        return self.everything.heights(shape) <= 0

    def _consider(self, shape: Planes) -> bool:
        return self.consider(*self._counted(shape))

    def _counted(self, shape: Planes) -> tuple[float, Planes]:
        late = self.search.stopped and self.value  # on a long table, each recount is felt
        return -np.inf if late else self.everything.value(shape), shape

    def _best_try(self, shape: Planes) -> Planes:
        tries = self.search.map(
            partial(self._try, shape), list(itertools.islice(self.seeds, _BATCH))
        )
        return max(tries, key=lambda tried: tried[0])[1]

    def _try(self, shape: Planes, seed: int) -> tuple[int, Planes]:
        """Replace one, two or all parts. Each new part but the last sees only some gains.

        Beside a far heavier class, the best first step is to give up the lighter one. So most
        tries begin with the classes more even, and anneal the shape as the weights return.
        """
        rng = np.random.default_rng(seed)
        if self.smooth and seed % 4 == 3:
            shape = self._annealed(self._smooth_fit(self.pool, self.form, rng, rounds=1), rng)
            return self.pool.value(shape), shape
        dropped = (2, 1, 2, self.form.parts)[seed % 4]
        shape = [shape[index] for index in rng.permutation(len(shape))[dropped:]]
        factor = self.pool.imbalance ** (0, 1, 0.5)[seed % 3]
        pool = self.pool.reweighted(factor)
        for missing in range(self.form.parts - len(shape), 0, -1):
            seen, gains = pool, pool.weights > 0
            if missing > 1 and gains.any():
                heights = rng.normal(size=len(pool.homogeneous)) @ pool.homogeneous
                seen = pool.take(np.flatnonzero(~gains | (heights >= rng.choice(heights[gains]))))
            shape += self._new_part(seen, shape, rng)
        steps = min(round(abs(np.log2(factor))), _MOST_STEPS)
        for step in range(steps, 0, -1):
            near = self.pool.reweighted(factor ** (step / steps)).sampled(_STAGES[0][0], rng, shape)
            shape = self._anneal(near, shape, 8, 1.0, rng)
        shape = self._annealed(shape, rng)
        return self.pool.value(shape), shape

    def _new_part(
        self,
        sample: WeightedPoints,
        others: Planes,
        rng: np.random.Generator,
        around: Planes | None = None,
    ) -> Planes:
        """The best part for a sample of the points that `others` leave, or none."""
        if self.search.stopped:
            return []
        left = sample.take(np.flatnonzero(sample.heights(others) > 0))
        if not len(left.weights):
            return []
        if self.smooth and not self.form.upright:
            few = left.sampled(_SMOOTH_POINTS[bool(around)], rng, around)
            return self._smooth_fit(few, self.form._replace(parts=1), rng, rounds=1)
        if self.form.sides == 1:
            few = left.sampled(_HALFSPACE_POINTS, rng, around)
            return self._anneal(few, around or few.rough_halfspace(rng), 6, 2.0, rng)
        searches = _BOX_SEARCHES if self.form.upright else _POLYGON_SEARCHES
        size, rounds, gap = searches[bool(around)]
        few = left.sampled(size, rng, around)
        child = self.search.child(few.weights, gap=gap, rounds=rounds)
        child.threads = child.threads if around else 1  # the tries have the threads
        solve_part(few.points, few.weights, self.form, child)
        return few.fitted(child.best[1], self.form.upright)

    def _smooth_fit(
        self, sample: WeightedPoints, form: Form, rng: np.random.Generator, rounds: int
    ) -> Planes:
        """A shape from the smooth fitter. For halfspaces it fits the polyhedron that they leave."""
        from kgon.solvers.smooth import first_shape  # few columns need not load it

        table, sides = sample.homogeneous[:-1].T, form.sides or 2 * sample.points.shape[1]
        sign, parts, sides = (-1, 1, form.parts) if sides == 1 else (1, form.parts, sides)
        limits = Form(sides, parts, form.upright)
        found = first_shape(table, sign * sample.weights, limits, rng, self.search.stop, rounds)
        sizes = [np.linalg.norm(part[:, :-1], axis=1, keepdims=True) for part in found]
        shape = [
            -sign * part / size.clip(min=1e-9) for part, size in zip(found, sizes, strict=True)
        ]
        if form.upright:
            return sample.fitted(sample.witness(shape), upright=True)
        return shape if sign > 0 else [side[None] for part in shape for side in part]

    def _annealed(self, shape: Planes, rng: np.random.Generator) -> Planes:
        for size, sweeps, heat in _STAGES:
            near = self.pool.sampled(size, rng, shape)
            shape = self._anneal(near, shape, sweeps, heat, rng)
        return shape

    def _finished(self, shape: Planes) -> Planes:
        if self.search.stopped:
            return shape
        near = self.everything.sampled(_POOL // 2, self.rng, shape)
        return self._anneal(near, shape, 12, 2.0, self.rng)
