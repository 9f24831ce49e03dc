"""Find a good shape of each length, by local search. Nothing here is a proof.

A shape costs its soft loss plus a price for its size. Faces and parts are added while they pay,
and then taken away one by one. After every change all faces are fitted again together.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from kgon.arrays import Floats
from kgon.solvers.form import Form
from kgon.solvers.local_search import cheapest, descent
from kgon.solvers.smooth import proposals
from kgon.solvers.smooth.soft import SoftRows, SoftShape
from kgon.solvers.smooth.terms import with_fewer_terms

_FACE = 1.0  # what a face adds to the size, where a term adds 1
_RIVALS = 3  # proposals that are fitted in full, at each step
_NOTICEABLE = 0.1
_OVERSHOOT = 3  # faces past the limit, so that the weakest of all can be dropped
_FIRST_SIDES = 4


@dataclass
class Growth:
    """A search on `rows`. Once their stop flag is raised, it keeps the best that it has."""

    rows: SoftRows
    form: Form
    most_faces: int
    price: float
    rng: np.random.Generator
    most_work: float = math.inf
    """After this much `work` no face is added, and after half of it no new start is made."""
    best: dict[int, SoftShape] = field(default_factory=dict)
    """The cheapest shape for each number of faces."""
    work: float = 0
    """Of all fits so far: about 100 million take a second."""

    @property
    def is_spent(self) -> bool:
        """Whether there is too little work or time left to begin something new."""
        return bool(self.rows.stop[0]) or 2 * self.work > self.most_work

    def fit(self, shape: SoftShape, beat: float = math.inf) -> SoftShape:
        """At a local minimum, unless it will not cost less than `beat`."""
        self._count(shape)
        return self.rows.fit(shape, beat - self.cost(replace(shape, loss=0)))

    def cost(self, shape: SoftShape) -> float:
        return shape.loss + self.price * (shape.terms.sum() + _FACE * len(shape))

    def cheapest(self, faces: float = math.inf) -> SoftShape:
        """The cheapest shape with at most this many faces, or else the shortest."""
        most = max(faces, min(self.best))
        return min((self.best[n] for n in sorted(self.best) if n <= most), key=self.cost)

    def search(self, starts: Iterable[int]) -> None:
        """Begin afresh with each number of parts, and mend the best shape."""
        for parts in starts:
            if self.best and self.is_spent:
                return
            self.start(min(parts, self.form.parts))
            if self.best and not self.is_spent and len(shape := self.cheapest()) > 1:
                kept = self.rng.permutation(len(shape)) > len(shape) // 4
                self.grow(self.fit(shape.only(kept)))

    def start(self, parts: int) -> None:
        """Grow a shape from one part around each of some clusters of the positives."""
        table, shape = self.rows.table, None
        for stakes in proposals.clustered(table, self.rows.weights, parts, self.rng):
            if len(part := self._part(stakes)):
                shape = shape.joined(part, shape.part_count) if shape else part
        if shape:
            self.grow(self.thinned(self.fit(shape)))

    def grow(self, shape: SoftShape) -> None:
        """Add to a fitted shape while that pays, and take away what is over the limit."""
        while True:
            *_, shape = descent(self._noted(shape), self._shorter, self.cost)
            if self.rows.stop[0] or self.work > self.most_work:
                return self.shrink(shape, self.most_faces)
            full = len(shape) >= self.most_faces + _OVERSHOOT
            # A new face has all its terms at first, and will lose the price of many.
            hope = self.cost(shape) + (len(self.rows.table) + 4) * (not self.form.upright)
            grown = None if full else cheapest(self._extensions(shape), self.fit, self.cost, hope)
            grown = grown and self.thinned(grown)
            if grown is None or self.cost(grown) > self.cost(shape) - _NOTICEABLE:
                grown = self._noted(self.loosened(shape))
                if self.cost(grown) > self.cost(shape) - 1 - shape.loss / 50:
                    return self.shrink(min(shape, grown, key=self.cost), self.most_faces)
            shape = grown

    def shrink(self, shape: SoftShape, faces: int = 1) -> None:
        """Take faces away until at most this many are left, noting each shape on the way."""
        less: SoftShape | None = shape
        while less and len(less) > faces:
            less = self._shrunk(less, math.inf)

    def thinned(self, shape: SoftShape) -> SoftShape:
        """Without the terms that do not pay."""
        if not self.price or self.form.upright:
            return shape
        self._count(shape)
        return with_fewer_terms(self.rows, shape, self.price)

    def loosened(self, shape: SoftShape) -> SoftShape:
        """With its terms chosen afresh."""
        return shape if (dense := self.dense(shape)) is shape else self.thinned(dense)

    def dense(self, shape: SoftShape) -> SoftShape:
        """Refitted with every term that the form allows."""
        if self.form.upright or shape.terms.all() or self.rows.stop[0]:
            return shape
        return self.fit(shape.with_terms(np.ones_like(shape.terms)))

    def _count(self, shape: SoftShape) -> None:
        """A step of Newton's method passes over the rows and pairs of terms, and then solves."""
        numbers = int(shape.free.sum())
        each_row = numbers + numbers**2 / len(shape) / 20
        self.work += len(self.rows.weights) * each_row + numbers**3 / 10

    def _shorter(self, shape: SoftShape) -> Iterator[SoftShape]:
        return filter(None, [self._shrunk(shape, self.cost(shape))])

    def _noted(self, shape: SoftShape) -> SoftShape:
        if len(shape) <= self.most_faces:
            self.best[len(shape)] = min(self.best.get(len(shape), shape), shape, key=self.cost)
        return shape

    def _shrunk(self, shape: SoftShape, beat: float) -> SoftShape | None:
        """The best shape with one face or part fewer, if it costs less than `beat`."""
        kept = [np.arange(len(shape)) != face for face in range(len(shape))]
        kept += [shape.parts != p for p in range(shape.part_count) if (shape.parts == p).sum() > 1]
        rivals = [shape.only(faces) for faces in kept if faces.any()]
        rivals = [replace(rival, loss=self.rows.loss(rival)) for rival in rivals]
        hopeful = [r for r in sorted(rivals, key=self.cost) if self.cost(r) < 1.3 * beat + 10]
        tried = 1 if self.work > self.most_work or self.rows.stop[0] else 2
        less = cheapest(hopeful[:tried], self.fit, self.cost, beat)
        return self._noted(less) if less and self.cost(less) < beat else None

    def _extensions(self, shape: SoftShape) -> Iterator[SoftShape]:
        table, stakes, form = self.rows.table, proposals.stakes(self.rows, shape), self.form
        cuts = []
        for part in np.flatnonzero(np.bincount(shape.parts) < (form.sides or np.inf)).tolist():
            few = proposals.thinned(table, stakes[part], self.rng)
            found = islice(proposals.faces(*few, form.upright, self.rng), _RIVALS)
            cuts += [(rank, -gain, part, plane) for rank, (gain, plane) in enumerate(found)]
        for _, _, part, plane in sorted(cuts, key=lambda cut: cut[:3])[: _RIVALS + 1]:
            yield shape.joined(self._faces(plane[None]), part)
        if shape.part_count < form.parts:
            for missed in proposals.clustered(table, stakes[-1], 2, self.rng):
                if len(new := self._part(missed)):
                    yield shape.joined(new, shape.part_count)

    def _part(self, stakes: Floats) -> SoftShape:
        sides = min(self.form.sides or _FIRST_SIDES, _FIRST_SIDES)
        return self._faces(
            proposals.part(self.rows.table, stakes, sides, self.form.upright, self.rng)
        )

    def _faces(self, planes: Floats) -> SoftShape:
        faces = SoftShape.of(planes)
        return faces if self.form.upright else faces.with_terms(np.ones_like(faces.terms))
