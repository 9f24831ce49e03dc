"""Unions of at most `parts` polygons, polyhedra or boxes of `family`. Overlaps count once."""

import math
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np

from kgon.arrays import Floats, Integers, Mask, Witness, chosen
from kgon.errors import InputError
from kgon.families.base import Family
from kgon.families.boxes import Boxes
from kgon.families.halfspaces import Halfspaces
from kgon.families.polygons import Polygons
from kgon.families.polyhedra import DEFAULT_GAP, MOST_COLUMNS, Polyhedra
from kgon.families.smaller import smaller_shapes
from kgon.regions import Region, Union
from kgon.regions.axis_placement import place_box
from kgon.regions.placement import needed_sides, place_polytope
from kgon.regions.union import parts_of
from kgon.solvers.form import Form
from kgon.solvers.search import Search


@dataclass(frozen=True)
class Unions(Family):
    """Unions of at most `parts` polygons, polyhedra or boxes of `family`. Overlaps count once."""

    family: Polygons | Polyhedra | Boxes
    parts: int = 2

    noun = "union"
    usage = (
        "--parts N|auto Most parts of a union. Default: 2.",
        "--of NAME The parts of a union: polygon, polyhedron or box.",
    )
    size_name = "parts"
    largest_size = 8

    def __post_init__(self) -> None:
        if not isinstance(self.family, Polygons | Polyhedra | Boxes) or self.family.chooses_size:
            raise InputError(
                "Unions takes polygons or polyhedra with a given number of sides, such as "
                f"kgon.Polygons(3), or kgon.Boxes(), not {self.family!r}."
            )
        super().__post_init__()

    @classmethod
    def options(cls) -> dict[str, type[Family]]:
        return {"sides": Polygons, "faces": Polyhedra, "of": cls, "parts": cls}

    @classmethod
    def from_options(cls, **values: Any) -> Self:
        kind = values.pop("of", Polyhedra if "faces" in values else Polygons)
        sizes = {name: values.pop(name) for name in ("sides", "faces") if name in values}
        if kind not in (Polygons, Polyhedra, Boxes) or not set(sizes) <= {kind.size_name}:
            raise InputError("A union is of polygons (--sides), polyhedra (--faces) or boxes.")
        return cls(kind(**(sizes or {"sides": 3} if kind is Polygons else sizes)), **values)

    @property
    def dimension(self) -> int | None:
        return self.family.dimension

    @property
    def order_only(self) -> bool:  # type: ignore[override]
        return self.family.order_only

    @property
    def default_gap(self) -> float:  # type: ignore[override]
        return DEFAULT_GAP if self.parts > 1 else self.family.default_gap

    @property
    def _form(self) -> Form:
        return Form(self.family.size, self.parts, isinstance(self.family, Boxes))

    def check_columns(self, count: int) -> None:
        if isinstance(self.family, Polygons):
            super().check_columns(count)
        elif count > MOST_COLUMNS:
            raise InputError(f"A union takes at most {MOST_COLUMNS} columns, not {count}.")

    def exact_up_to(self, dimension: int) -> int:
        if self.parts == 1:
            return self.family.exact_up_to(dimension)
        return self._form.most_listed(dimension)

    def placing_work(self, dimension: int) -> float:
        return self.parts * self.family.placing_work(dimension)

    @property
    def title(self) -> str:
        return f"{super().title} (each a {self.family.title})"

    def vc_range(self, dimension: int) -> tuple[float, float | None]:
        own, sides = self.family.vc_range(dimension), self.family.size
        if self.parts == 1 or own[0] == math.inf:
            return own
        if sides is None or dimension == 1:  # boxes far apart do not meet
            return own[0] * (1 if sides == 1 else self.parts), None
        least = 2 * self.parts * sides + 1  # each side cuts an arc from a circle
        return max(least, own[0]), least if (sides, dimension) == (1, 2) else None

    def count_subsets(self, n: int, dimension: int) -> int:
        return self.family.count_subsets(n, dimension) ** self.parts

    def includes(self, region: Region) -> bool:
        parts = parts_of(region)
        return len(parts) <= self.parts and all(map(self.family.includes, parts))

    def solve(self, points: Floats, weights: Integers, search: Search) -> None:
        from kgon.solvers import union

        if self.parts == 1:
            return self.family.solve(points, weights, search)
        rivals: list[Family] = []
        if not isinstance(self.family, Boxes):
            # In more columns, the search for one polyhedron seldom ends.
            one_part = not self.family.is_halfspace and points.shape[1] <= 3
            rivals = [Halfspaces(), self.family] if one_part else [Halfspaces()]
        smaller = smaller_shapes(self, rivals, self._form, points, weights, search)
        union.solve(points, weights, self._form, search, smaller)

    def sweep(self, points: Floats, weights: Integers, search: Search) -> None:
        from kgon.solvers import sweep

        if not isinstance(self.family, Polygons):
            return super().sweep(points, weights, search)
        sweep.union(points, weights, self.family.sides, self.parts, search)

    def place(self, points: Floats, witness: Witness) -> Region:
        outside = ~chosen(witness, len(points))
        parts = [self._part(points, cuts, outside) for cuts in witness if cuts.all(axis=0).any()]
        # A part that holds nothing of its own is dropped.
        needed = needed_sides(np.array([part.contains(points) for part in parts]))
        return Union(compress(parts, needed), points.shape[1])

    def _part(self, points: Floats, cuts: Mask, outside: Mask) -> Region:
        if not isinstance(self.family, Boxes):
            return place_polytope(points, cuts, outside)
        inside = chosen([cuts], len(points))
        return place_box(points[inside | outside], inside[inside | outside])
