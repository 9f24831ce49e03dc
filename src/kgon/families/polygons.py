"""Intersections of at most `sides` halfplanes, open or closed; None is any convex set."""

import math
from dataclasses import dataclass

from kgon.arrays import Floats, Integers, Witness
from kgon.families.base import Family
from kgon.geometry.counting import halfspace_subsets
from kgon.regions import Polytope, Region
from kgon.regions.placement import place_polytope
from kgon.solvers.search import Search


@dataclass(frozen=True)
class Polygons(Family):
    """Intersections of at most `sides` halfplanes, open or closed; None is any convex set."""

    sides: int | None = 4

    noun = "polygon"
    usage = ("--sides N|auto|any Most sides. Default: 4; 3 in a union.",)
    size_name = "sides"
    largest_size = 32
    unlimited = True
    convex = True

    @property
    def dimension(self) -> int:
        return 2

    @property
    def is_halfspace(self) -> bool:
        return self.sides == 1

    @property
    def has_local_search(self) -> bool:
        return not self.is_halfspace

    @property
    def title(self) -> str:
        return "convex region" if self.sides is None else super().title

    def vc_range(self, dimension: int) -> tuple[float, float | None]:
        most = math.inf if self.sides is None else 2 * self.sides + 1
        return most, most

    def count_subsets(self, n: int, dimension: int) -> int:
        return 2**n if self.sides is None else halfspace_subsets(n, 2) ** self.sides

    def includes(self, region: Region) -> bool:
        return isinstance(region, Polytope) and (
            self.sides is None or len(region.offsets) <= self.sides
        )

    def solve(self, points: Floats, weights: Integers, search: Search) -> None:
        from kgon.solvers import polygon

        polygon.solve(points, weights, self.sides, search)

    def search_locally(self, points: Floats, weights: Integers, search: Search) -> None:
        from kgon.solvers import polygon

        polygon.search_locally(points, weights, self.sides, search)

    def sweep(self, points: Floats, weights: Integers, search: Search) -> None:
        from kgon.solvers import sweep

        sweep.union(points, weights, self.sides, 1, search)

    def place(self, points: Floats, witness: Witness) -> Region:
        return place_polytope(points, witness[0])
