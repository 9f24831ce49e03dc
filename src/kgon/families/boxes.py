"""Boxes with sides along the axes, in any dimension."""

import math
import sys
from dataclasses import dataclass

from kgon.arrays import Floats, Integers, Witness, chosen
from kgon.families.base import Family
from kgon.regions import Box, Region
from kgon.regions.axis_placement import place_box
from kgon.solvers.search import Search


@dataclass(frozen=True)
class Boxes(Family):
    """Boxes with sides along the axes, in any dimension."""

    noun = "box"
    convex = True
    order_only = True

    @property
    def has_local_search(self) -> bool:
        return True

    def exact_up_to(self, dimension: int) -> int:
        return {1: sys.maxsize, 2: 100_000}.get(dimension, 20_000)

    def vc_range(self, dimension: int) -> tuple[float, float | None]:
        return 2 * dimension, 2 * dimension

    def count_subsets(self, n: int, dimension: int) -> int:
        return math.comb(n + 1, 2) ** dimension + 1

    def includes(self, region: Region) -> bool:
        return isinstance(region, Box)

    def solve(self, points: Floats, weights: Integers, search: Search) -> None:
        from kgon.solvers import box

        box.solve(points, weights, search)

    def search_locally(self, points: Floats, weights: Integers, search: Search) -> None:
        from kgon.solvers import box

        box.search_locally(points, weights, search)

    def place(self, points: Floats, witness: Witness) -> Region:
        return place_box(points, chosen(witness, len(points)))
