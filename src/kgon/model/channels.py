"""What a model records of the FCS files that it was fitted on."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from kgon.arrays import Floats
from kgon.errors import InputError


@dataclass(frozen=True)
class Spillover:
    """Row i of `matrix` is what each detector sees of the dye that belongs to detector i.

    A spectral matrix has further detectors, to which no dye belongs.
    """

    detectors: tuple[str, ...]
    matrix: tuple[tuple[float, ...], ...]

    def __post_init__(self) -> None:
        size, rows = len(set(self.detectors)), len(self.matrix)
        if not 0 < rows <= size == len(self.detectors) or set(map(len, self.matrix)) != {size}:
            raise InputError("A spillover matrix needs one row and one column for each detector.")
        if not np.isfinite(self.matrix).all() or np.linalg.matrix_rank(self.matrix) < rows:
            raise InputError("The spillover matrix has no inverse.")

    @property
    def outputs(self) -> tuple[str, ...]:
        """The detectors that have a dye, and so a compensated value."""
        return self.detectors[: len(self.matrix)]

    @property
    def inverse(self) -> Floats:
        """From detectors to dyes; by least squares if the matrix is spectral."""
        invert: Any = np.linalg.inv if self.outputs == self.detectors else np.linalg.pinv
        return invert(self.matrix)

    def is_copy_of(self, other: "Spillover | None") -> bool:
        """Whether the two differ only by rounding, as FlowJo's copy of a file's matrix does."""
        if other is None or np.shape(self.matrix) != np.shape(other.matrix):
            return False
        alike = [name.replace("/", "_") for name in (*self.detectors, *other.detectors)]
        size = len(self.detectors)
        return alike[:size] == alike[size:] and np.allclose(self.matrix, other.matrix, 1e-6, 1e-7)


@dataclass(frozen=True)
class Channel:
    """One parameter of an FCS file: $PnN, $PnS (which may be blank) and its largest value."""

    detector: str
    marker: str = ""
    top: float = 262144.0
    repeated: bool = False
    """Whether another channel has the same detector, against the standard."""

    def __post_init__(self) -> None:
        if not math.isfinite(self.top):
            raise InputError(f"The channel {self.detector!r} has no finite range.")


@dataclass(frozen=True)
class Source:
    """A training file, by which a new workspace finds it again. `recorded_name` is its $FIL."""

    file_name: str
    recorded_name: str
    events: int
    spillover: Spillover | None
