"""Keep a search that stops at a wide gap from falling below what a smaller shape finds."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from kgon.arrays import Floats, Integers, Witness, chosen, weight_of
from kgon.families.base import Family
from kgon.families.boxes import Boxes
from kgon.solvers.form import Form
from kgon.solvers.search import Search

_MOST_COLUMNS = 4  # in more, the proof for a smaller shape seldom ends
_ROUNDS = 4  # of such a proof; its solver offers a good shape before them
_OVERLAP = 1e-9  # of two triangles, so that a row on their diagonal is in both


class _Rival(Search):
    """The search that `maximize` makes by default, ended once it cannot beat `outer`.

    An exact one has the same value whatever its path, so it prunes by what it must beat. With a
    gap, that would change the path, and with it the shape.
    """

    def __init__(
        self, family: Family, points: Floats, weights: Integers, outer: Search, rounds: float
    ) -> None:
        super().__init__(weights, budget=outer.budget, rounds=rounds)
        self.to_beat = max(outer.value, outer.floor)
        if len(points) > family.exact_up_to(points.shape[1]):
            family.allow_default_gap(self, weights)
        else:
            self.floor = self.to_beat

    @property
    def cutoff(self) -> int:
        return max(super().cutoff, self.bound if self.bound <= self.to_beat else 0)


def smaller_shapes(
    family: Family,
    rivals: Sequence[Family],
    form: Form,
    points: Floats,
    weights: Integers,
    search: Search,
) -> Iterator[Witness]:
    """Offer to `search`, and yield, each shape of the `rivals` that beats it.

    Boxes join the rivals where they fit the form. A caller who allows more than the default gap
    has asked for speed, and gets a few rounds of each until that gap is met.
    """
    usual = Search(weights)
    family.allow_default_gap(usual, weights)
    hasty, dimension = search.gap > usual.gap or search.slack > usual.slack, points.shape[1]
    whole = form.sides is None or form.sides >= 2 * dimension
    halved = dimension == 2 and form.sides == 3 and form.parts > 1
    for rival in [Boxes()] * (whole or halved) + list(rivals):
        if search.done if hasty else search.settled:
            return
        brief = hasty or dimension > _MOST_COLUMNS or (rival.unlimited and rival.size is None)
        child = _Rival(rival, points, weights, search, _ROUNDS if brief else math.inf)
        rival.solve(points, weights, child)
        value, witness = child.best
        if value > search.value:
            if isinstance(rival, Boxes):
                witness = _box_as_parts(points, witness, whole)
            search.offer(weight_of(weights, chosen(witness, len(points))), witness)
            yield witness


def _box_as_parts(points: Floats, box: Witness, whole: bool) -> Witness:
    """The box as one part with a cut for each side, or else as two triangles."""
    kept = points[chosen(box, len(points))]
    low, high = kept.min(axis=0), kept.max(axis=0)
    above, below = (points >= low).T, (points <= high).T
    if whole:
        return [np.vstack([above, below])]
    offsets = points - low
    steps = [np.abs(column[column != 0]).min(initial=1) / 2 for column in offsets.T]
    with np.errstate(over="ignore", invalid="ignore"):
        sums = (offsets / np.where(high > low, high - low, steps)).sum(axis=1)
    return [np.vstack([above, sums <= 1 + _OVERLAP]), np.vstack([below, sums >= 1 - _OVERLAP])]
