"""Unions of at most `count` parallel stripes, in any direction."""

import math
from dataclasses import dataclass

from kgon.arrays import Floats, Integers, Witness
from kgon.families.base import Family
from kgon.geometry.counting import subsets_up_to
from kgon.regions import Polytope, Region
from kgon.regions.axis_placement import place_stripes
from kgon.regions.union import parts_of
from kgon.solvers.search import Search


@dataclass(frozen=True)
class Stripes(Family):
    """Unions of at most `count` parallel stripes, in any direction."""

    count: int = 1

    noun = "stripes"
    usage = ("--count N|auto Most stripes (default 1).",)
    size_name = "count"
    largest_size = 16

    @property
    def dimension(self) -> int:
        return 2

    def vc_range(self, dimension: int) -> tuple[float, float | None]:
        # Two stripes shatter 9 points, and each further one a close pair.
        return (5, 5) if self.count == 1 else (2 * self.count + 5, None)

    def count_subsets(self, n: int, dimension: int) -> int:
        # One order of the points, then what each swap of two adds.
        swaps = math.comb(n, 2) * math.comb(max(n - 2, 0), 2 * self.count - 1)
        return subsets_up_to(n, 2 * self.count) + swaps

    def includes(self, region: Region) -> bool:
        parts = parts_of(region)
        edges = [part.normals for part in parts if isinstance(part, Polytope)]
        normals = {tuple(sign * normal) for some in edges for normal in some for sign in (1, -1)}
        return len(edges) == len(parts) <= self.count and len(normals) <= 2

    def solve(self, points: Floats, weights: Integers, search: Search) -> None:
        from kgon.solvers import stripes

        stripes.solve(points, weights, self.count, search)

    def sweep(self, points: Floats, weights: Integers, search: Search) -> None:
        from kgon.solvers import sweep

        sweep.stripes(points, weights, self.count, search)

    def place(self, points: Floats, witness: Witness) -> Region:
        return place_stripes(points, witness)
