"""Unions of at most `count` intervals on a line."""

import sys
from dataclasses import dataclass

from kgon.arrays import Floats, Integers, Witness, chosen
from kgon.families.base import Family
from kgon.regions import Box, Region
from kgon.regions.axis_placement import place_intervals
from kgon.regions.union import parts_of
from kgon.solvers.search import Search


@dataclass(frozen=True)
class Intervals(Family):
    """Unions of at most `count` intervals on a line."""

    count: int = 1

    noun = "intervals"
    usage = ("--count N|auto Most intervals (default 1).",)
    size_name = "count"
    largest_size = 64
    order_only = True
    lacks_one_labelling = True

    @property
    def dimension(self) -> int:
        return 1

    def exact_up_to(self, dimension: int) -> int:
        return sys.maxsize

    def vc_range(self, dimension: int) -> tuple[float, float | None]:
        return 2 * self.count, 2 * self.count

    def includes(self, region: Region) -> bool:
        parts = parts_of(region)
        return len(parts) <= self.count and all(isinstance(part, Box) for part in parts)

    def solve(self, points: Floats, weights: Integers, search: Search) -> None:
        from kgon.solvers import intervals

        intervals.solve(points, weights, self.count, search)

    def sweep(self, points: Floats, weights: Integers, search: Search) -> None:
        self.solve(points, weights, search)  # which is the paper's own algorithm

    def place(self, points: Floats, witness: Witness) -> Region:
        return place_intervals(points[:, 0], chosen(witness, len(points)))
