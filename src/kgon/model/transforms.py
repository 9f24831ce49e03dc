"""What happens to a file's events before a shape sees them: compensation, a parent, a scale."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Floats
from kgon.model.channels import Channel, Source, Spillover
from kgon.model.levels import Level
from kgon.model.manual_gates import Hierarchy
from kgon.model.scales import Arcsinh, Scale, scaled, unscaled
from kgon.regions.text import number


@dataclass(frozen=True)
class Transforms:
    """How named columns were made from a file. A column with no entry is used as it stands."""

    scales: Mapping[str, Scale] = field(default_factory=dict)
    channels: Mapping[str, Channel] = field(default_factory=dict)
    """The channel behind each column, if the file was FCS."""
    compensate: bool = True
    """Whether an FCS file is compensated by its own matrix, if it has one."""
    spillover: Spillover | None = None
    """The matrix that compensated the training file."""
    keeps_matrix: bool = False
    """Whether `spillover` is the user's own, from a workspace, and so serves for every file."""
    parent: Hierarchy | None = None
    """The user's gates, whose last is the population that learning took place in."""
    sources: tuple[Source, ...] = ()
    layer: str | None = None
    """The layer that was read, if the file was an .h5ad."""
    fills: Mapping[str, float] = field(default_factory=dict)
    """The value, on its column's scale, that a blank counts as."""
    levels: Mapping[str, Level] = field(default_factory=dict)
    """The columns that are not in the file, but tell whether a row has some level."""

    @classmethod
    def arcsinh(cls, names: Iterable[str], cofactor: float) -> "Transforms":
        """The same arcsinh on each of a table's columns."""
        return cls(dict.fromkeys(names, Arcsinh(cofactor)))

    @property
    def parent_gates(self) -> Hierarchy:
        """`parent`; or, if there is none, a hierarchy with no gates."""
        return self.parent or Hierarchy(())

    def apply(self, name: str, values: ArrayLike) -> Floats:
        """The values of the column `name`, already compensated, on its scale and filled in."""
        places = scaled(self.scales.get(name), values)
        fill = self.fills.get(name)
        return places if fill is None else np.where(np.isfinite(places), places, fill)

    def origins(self, names: Iterable[str]) -> list[str]:
        """The columns of a file that the columns `names` are made from."""
        return list(dict.fromkeys(self.levels[n].column if n in self.levels else n for n in names))

    def remarks(self, in_brackets: bool = True) -> list[str]:
        """What becomes of blanks and of levels, which a rule may or may not print `in_brackets`."""
        fills = ", ".join(f"{self.label(name)} = {number(x)}" for name, x in self.fills.items())
        levels = "A test in [brackets] counts as 1 if it holds, and else as 0. " * in_brackets
        levels += "A blank or an unseen level is none of the levels that are named."
        return [f"A blank counts as {fills}."] * bool(fills) + [levels] * bool(self.levels)

    def invert(self, name: str, places: ArrayLike) -> Floats:
        """The values that `apply` puts at `places`."""
        return unscaled(self.scales.get(name), places)

    def channel(self, name: str) -> Channel | None:
        """The channel behind a column, be it the model's own or its parent's."""
        return self.channels.get(name) or self.parent_gates.channels.get(name)

    def label(self, name: str) -> str:
        """The column as an axis or an inequality should call it, as in `arcsinh(CD3 / 150)`."""
        return self.scales[name].label(name) if name in self.scales else name

    def only(self, names: Iterable[str]) -> "Transforms":
        """The same for fewer columns."""
        names = list(names)
        kept: dict[str, Any] = {}
        for kind in ("scales", "channels", "fills", "levels"):
            entries = getattr(self, kind)
            kept[kind] = {name: entries[name] for name in names if name in entries}
        return replace(self, **kept)

    def matrix(self, name: str) -> Spillover | None:
        """The matrix that changed this column of the training file, if any did."""
        spillover, channel = (
            self.parent_gates.matrices.get(name, self.spillover),
            self.channel(name),
        )
        return (
            spillover if spillover and channel and channel.detector in spillover.outputs else None
        )

    def is_compensated(self, name: str) -> bool:
        return self.matrix(name) is not None
