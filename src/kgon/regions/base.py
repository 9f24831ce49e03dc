"""What every region can do."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Floats, Mask, Witness, chosen
from kgon.atomic import StrPath, write_text
from kgon.errors import InputError
from kgon.regions.text import round_to

ALL_DIGITS = 17
_BLOCK = 2**15


def _pictures() -> Any:
    """The drawing code, which lies above this package and is loaded only for a user's call."""
    return import_module("kgon.plot.regions")


class Region(ABC):
    """A closed subset of space: its boundary is inside."""

    kinds: ClassVar[dict[str, type["Region"]]] = {}
    numbers: ClassVar[tuple[str, ...]] = ()
    """The arguments of the constructor, which are attributes too. They are rounded and saved."""
    dimension: int
    digits: int = ALL_DIGITS
    """The significant digits that a fit kept: the fewest that select the same rows."""

    def __init_subclass__(cls) -> None:
        Region.kinds[cls.__name__.lower()] = cls

    def contains(self, points: ArrayLike) -> Mask:
        """Which rows of `points` lie in the region."""
        table = self.as_table(points)
        inside = np.empty(len(table), dtype=np.bool_)
        for start in range(0, len(table), _BLOCK):  # to hold few cuts at once
            block = table[start : start + _BLOCK]
            inside[start : start + _BLOCK] = chosen(self.cuts(block), len(block))
        return inside

    def depth(self, points: ArrayLike, scale: ArrayLike = 1.0) -> Floats:
        """Distance to the deciding edge, columns divided by `scale`; negative exactly outside."""
        table = self.as_table(points)
        with np.errstate(over="ignore", invalid="ignore"):
            depths = self._depth(table, np.broadcast_to(scale, self.dimension))
        if (overflown := np.isnan(depths)).any():
            depths[overflown] = np.where(self.contains(table[overflown]), np.inf, -np.inf)
        return depths

    def describe(self, names: Sequence[str] | None = None) -> str:
        """The region as conditions on the named columns, one to a line, with its exact numbers."""
        return self._describe(self.column_names(names))

    def rounded(self, digits: int) -> Self:
        """The region with its numbers rounded to `digits` significant digits."""
        return type(self)(*(round_to(getattr(self, name), digits) for name in self.numbers))

    def to_dict(self) -> dict[str, Any]:
        """The region as plain JSON values, which `Region.from_dict` reads back exactly."""
        kind = type(self).__name__.lower()
        return {"kind": kind, "dimension": self.dimension, "digits": self.digits, **self._fields()}

    @staticmethod
    def from_dict(fields: dict[str, Any]) -> "Region":
        """The region that `to_dict` wrote."""
        try:
            region = Region.kinds[fields["kind"]]._from_fields(fields)
            region.digits = int(fields["digits"])
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"This is not a saved region ({error!r}).") from error
        return region

    def to_json(self) -> str:
        """The region as JSON text."""
        return json.dumps(self.to_dict(), indent=2)

    def save(self, path: StrPath) -> None:
        """Write the region to a JSON file, whole or not at all. `Region.load` reads it exactly."""
        write_text(path, self.to_json() + "\n")

    @staticmethod
    def load(path: StrPath) -> "Region":
        """The region that `save` wrote."""
        try:
            fields = json.loads(Path(path).read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read a region from {path}: {error}.") from error
        return Region.from_dict(fields)

    def plot(self, ax: Any = None, names: Sequence[str] | None = None, **style: Any) -> Any:
        """Draw a region of up to three columns on Matplotlib axes, or on new ones; return them.

        `names` label the axes. `style` takes `color`, `alpha` (of the fill), `label`, `linewidth`
        and the like. An open region runs to the edge of the view.
        """
        return _pictures().plot_region(self, ax, names, **style)

    def _repr_png_(self) -> bytes | None:
        """The picture that a notebook shows."""
        return _pictures().portrait(self)._repr_png_() if self.dimension <= 3 else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Region) and self.to_dict() == other.to_dict()

    def __str__(self) -> str:
        return self.describe()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {' '.join(self.describe().split())}>"

    def column_names(self, names: Sequence[str] | None) -> list[str]:
        """`names`, checked to be one for each column; by default x, y, z or x0, x1 and so on."""
        if names is None:
            few = self.dimension <= 3
            names = ["xyz"[i] if few else f"x{i}" for i in range(self.dimension)]
        if len(names) != self.dimension:
            raise InputError(f"The region has {self.dimension} columns, not {len(names)}.")
        return [str(name) for name in names]

    def as_table(self, points: ArrayLike) -> Floats:
        """`points` as float64, checked to be finite and to have the region's columns."""
        try:
            table = np.asarray(points, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"Points must be an array of real numbers: {error}") from error
        if table.ndim == 1 and self.dimension == 1:
            table = table[:, None]
        if table.ndim != 2 or table.shape[1] != self.dimension:
            raise InputError(f"Points must have shape (n, {self.dimension}), not {table.shape}.")
        if not np.isfinite(table).all():
            raise InputError("Points must be finite, but they hold NaN or infinity.")
        return table

    @abstractmethod
    def cuts(self, points: Floats) -> Witness:
        """Which points each side of each part keeps."""

    @abstractmethod
    def _depth(self, points: Floats, scale: Floats) -> Floats: ...

    @abstractmethod
    def _describe(self, names: list[str]) -> str: ...

    def _fields(self) -> dict[str, Any]:
        return {name: np.asarray(getattr(self, name)).tolist() for name in self.numbers}

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        return cls(*(fields[name] for name in cls.numbers))
