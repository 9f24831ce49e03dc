"""Gates, and the one test of whether a row passes a chain of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from kgon.arrays import Mask
from kgon.errors import InputError
from kgon.regions import Box, Polytope, Region
from kgon.regions.union import parts_of

Label = str | int | float | bool


@dataclass(frozen=True)
class Gate:
    """Keeps the rows inside `region`, on the scales of `columns`; or else those outside it."""

    columns: tuple[Any, ...]
    """Names in a `Rule`. A search knows its columns only by their positions."""
    region: Region
    inside: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(self.columns))
        object.__setattr__(self, "inside", bool(self.inside))
        if not 0 < self.region.dimension == len(set(self.columns)) == len(self.columns):
            raise InputError(f"This gate needs {self.region.dimension} different column names.")

    @property
    def limited_columns(self) -> list[Any]:
        """The columns that some edge depends on; or all, if there is no edge."""
        limited = np.zeros(len(self.columns), dtype=np.bool_)
        for part in parts_of(self.region):
            if isinstance(part, Box):
                limited |= np.isfinite(part.low) | np.isfinite(part.high)
            else:
                limited |= part.normals.any(axis=0) if isinstance(part, Polytope) else True
        return list(compress(self.columns, limited) if limited.any() else self.columns)


@dataclass(frozen=True)
class Population:
    """The rows that pass all of `gates`. A single shape is a chain of one."""

    name: Label
    gates: tuple[Gate, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", as_label(self.name))
        object.__setattr__(self, "gates", tuple(self.gates))


def passes(gates: Iterable[Gate], columns: Any, complete: Mask) -> list[Mask]:
    """The rows that are `complete`, and then those of them that are left after each gate.

    `columns` gives the values of a column, on its scale, by its name or position.
    """
    left, rows = [complete], np.flatnonzero(complete)
    for gate in gates:
        points = np.array([columns[column][rows] for column in gate.columns]).T
        with np.errstate(over="ignore", invalid="ignore"):
            rows = rows[gate.region.contains(points) == gate.inside]
        left.append(np.zeros(len(complete), dtype=np.bool_))
        left[-1][rows] = True
    return left


def complete_rows(columns: Iterable[Any], count: int) -> Mask:
    """The rows with a finite value in each of `columns`."""
    complete = np.ones(count, dtype=np.bool_)
    for values in columns:
        complete &= np.isfinite(values)
    return complete


def as_label(value: Any) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int) or (isinstance(value, float) and np.isfinite(value)):
        return value
    raise InputError(f"A label must be text, a number or a truth value, not {value!r}.")
