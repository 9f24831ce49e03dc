"""Intersections of at most `faces` halfspaces, in any number of columns."""

from dataclasses import dataclass

from kgon.arrays import Floats, Integers, Witness
from kgon.errors import InputError
from kgon.families.base import Family
from kgon.families.halfspaces import Halfspaces
from kgon.families.smaller import smaller_shapes
from kgon.geometry.counting import halfspace_subsets
from kgon.regions import Polytope, Region
from kgon.regions.placement import place_polytope
from kgon.solvers.form import Form
from kgon.solvers.search import Search

MOST_COLUMNS = 200
DEFAULT_GAP = 0.1
"""What the bounds for many flat sides reach within seconds, in two or three columns."""


@dataclass(frozen=True)
class Polyhedra(Family):
    """Intersections of at most `faces` halfspaces, in any number of columns."""

    faces: int = 4

    noun = "polyhedron"
    usage = ("--faces N|auto Most faces of a polyhedron. Default: 4.",)
    size_name = "faces"
    largest_size = 16
    convex = True

    @property
    def dimension(self) -> int:
        """The number of columns that is chosen unless another is asked for."""
        return 3

    @property
    def default_gap(self) -> float:  # type: ignore[override]
        return DEFAULT_GAP if self.faces > 1 else Family.default_gap

    def check_columns(self, count: int) -> None:
        if count > MOST_COLUMNS:
            raise InputError(f"A polyhedron takes at most {MOST_COLUMNS} columns, not {count}.")

    def exact_up_to(self, dimension: int) -> int:
        return (
            Form(1, self.faces).most_listed(dimension)
            if self.faces > 1 and dimension > 2
            else super().exact_up_to(dimension)
        )

    def placing_work(self, dimension: int) -> float:
        return max(super().placing_work(dimension), self.faces * min(dimension, 30) / 10)

    @property
    def is_halfspace(self) -> bool:
        return self.faces == 1

    def vc_range(self, dimension: int) -> tuple[float, float | None]:
        if self.faces == 1 or dimension == 1:
            return dimension + 1, dimension + 1
        if dimension == 2:
            return 2 * self.faces + 1, 2 * self.faces + 1
        least = max(3 * self.faces, 16 if self.faces >= 4 else 4, dimension + 1)
        return least, 4 * self.faces if dimension == 3 else None

    def count_subsets(self, n: int, dimension: int) -> int:
        return halfspace_subsets(n, dimension) ** self.faces

    def includes(self, region: Region) -> bool:
        return isinstance(region, Polytope) and len(region.offsets) <= self.faces

    def solve(self, points: Floats, weights: Integers, search: Search) -> None:
        from kgon.solvers import union

        form = Form(self.faces, 1)
        smaller = smaller_shapes(self, [Halfspaces()], form, points, weights, search)
        union.solve(points, weights, form, search, smaller if self.faces > 1 else iter(()))

    def sweep(self, points: Floats, weights: Integers, search: Search) -> None:
        from kgon.solvers import sweep

        if points.shape[1] != 3:
            raise InputError("The paper's sweep for polyhedra takes 3 columns; use method='auto'.")
        sweep.union(points, weights, self.faces, 1, search)

    def place(self, points: Floats, witness: Witness) -> Region:
        return place_polytope(points, witness[0])
