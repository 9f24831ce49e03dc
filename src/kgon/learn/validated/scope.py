"""Which fits aim at new rows, and the shapes that such a fit may choose from."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from kgon.arrays import Floats
from kgon.errors import InputError
from kgon.families import Boxes, Family, Halfspaces, Polyhedra, Unions
from kgon.learn.units import box_of
from kgon.regions import Box, Polytope, Region, Union
from kgon.regions.base import ALL_DIGITS
from kgon.regions.union import parts_of
from kgon.solvers.form import Form

LONGEST = 12
"""The most inequalities in a rule whose family or size is "auto"."""
_MOST_PARTS = 4
_MOST_BOX_SIDES = 32


def is_auto(option: object) -> bool:
    return isinstance(option, str) and option == "auto"


def is_exact(family: Any, n_columns: Any, exact: bool | None) -> bool:
    """Whether a fit seeks the optimum on the training rows. It refuses options that clash."""
    worded = isinstance(n_columns, str) and n_columns in ("all", "auto")
    counted = isinstance(n_columns, Integral) and int(n_columns) >= 1
    if not (n_columns is None or worded or counted):
        raise InputError(
            f"`n_columns` must be a whole number from 1 up, 'all' or 'auto', not {n_columns!r}."
        )
    if exact not in (None, True, False):
        raise InputError(f"`exact` must be True, False or None, not {exact!r}.")
    if not is_auto(family) and not isinstance(family, Family):
        raise InputError(
            f"`family` must be 'auto' or a family such as kgon.Polygons(4), not {family!r}."
        )
    part = family.family if isinstance(family, Unions) else family
    if not is_auto(family) and not isinstance(part, Polyhedra | Boxes | Halfspaces):
        if exact is False or (is_auto(n_columns) and family.dimension is None):
            raise InputError(
                "Only halfspaces, polyhedra, boxes and unions of the last two can be fitted by "
                f"validation, and not {family!r}."
            )
        return True
    if is_auto(family) or is_auto(n_columns):
        if exact:
            raise InputError("An exact fit needs a given family and number of columns, not 'auto'.")
        return False
    many = isinstance(family, Polyhedra) and counted and n_columns > family.dimension
    return not (worded or many or isinstance(family, Unions)) if exact is None else bool(exact)


@dataclass(frozen=True)
class Scope:
    """The shapes of `family`, or of any if it is None, on at most `most_columns` columns."""

    family: Family | None
    most_columns: int
    keeps_columns: bool
    """Whether the shape is on all columns, even those that it does not use."""

    @classmethod
    def of(cls, family: Any, n_columns: Any, offered: int) -> "Scope":
        most = int(n_columns) if isinstance(n_columns, Integral) else offered
        if most > offered:
            raise InputError(f"`n_columns` is {most}, but the data has {offered} feature(s).")
        if n_columns == "all":
            (Polyhedra() if is_auto(family) else family).check_columns(offered)
        return cls(None if is_auto(family) else family, most, n_columns == "all")

    @property
    def forms(self) -> list[Form]:
        """Those to search, of which the last includes the others."""
        family = self.family
        if family is None:
            return [Form(None, _MOST_PARTS, upright=True), Form(LONGEST, _MOST_PARTS)]
        part, parts = family, 1
        if isinstance(family, Unions):
            part, parts = family.family, _MOST_PARTS if family.chooses_size else family.parts
        if isinstance(part, Boxes):
            return [Form(None, parts, upright=True)]
        return [Form(LONGEST if part.chooses_size else part.size or 1, parts)]

    @property
    def most_faces(self) -> int:
        sides, parts, _ = self.forms[-1]
        return LONGEST if self.family is None else parts * sides if sides else _MOST_BOX_SIDES

    @property
    def choices(self) -> int:
        """The families and numbers of columns that a fit may end with."""
        families = _MOST_PARTS * (LONGEST + 1) if self.family is None else 1
        sizes = self.family.largest_size if self.family and self.family.chooses_size else 1
        return families * sizes * (1 if self.keeps_columns else self.most_columns)

    def region(self, parts: list[Floats]) -> Region:
        """From the sides of each part, which are normals and then offsets."""
        width = parts[0].shape[1] - 1
        upright = all(np.count_nonzero(sides[:, :-1]) == len(sides) for sides in parts)
        built: list[Region]
        if self.forms[0].upright and upright:
            built = [box for sides in parts if (box := box_of(sides))]
        else:
            built = [Polytope(sides[:, :-1], sides[:, -1]) for sides in parts]
        is_lone = len(built) == 1 and not isinstance(self.family, Unions)
        region = built[0] if is_lone else Union(built, width)
        exact = (d for d in range(4, ALL_DIGITS) if region.rounded(d) == region)
        region.digits = next(exact, ALL_DIGITS)
        return region

    def family_of(self, region: Region) -> Family:
        """The family that was asked for; where that was "auto", the least that holds `region`."""
        parts = parts_of(region)
        sides = max([1, *(len(part.offsets) for part in parts if isinstance(part, Polytope))])
        if family := self.family:
            size = len(parts) or 1 if isinstance(family, Unions) else sides
            return family.resized(size) if family.chooses_size else family
        part = Boxes() if all(isinstance(part, Box) for part in parts) else Polyhedra(sides)
        if len(parts) > 1:
            return Unions(part, len(parts))
        return Halfspaces() if part.is_halfspace else part
