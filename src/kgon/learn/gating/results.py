"""What gating reports."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Floats, Mask
from kgon.families import Boxes, Family, Polygons
from kgon.learn.results import rows_left
from kgon.model.gates import Gate
from kgon.model.scores import Floor, Scores
from kgon.regions import Box, Polytope, Region
from kgon.text import counted


@dataclass(frozen=True)
class GateFit:
    """One gate of a chain, which keeps the rows inside `region` on `columns`."""

    columns: tuple[int, ...]
    region: Region
    scores: Scores
    """Of the chain up to here, on the training rows. Yield is `recall`, purity `precision`."""
    bound: float
    """With the other gates as they are, no gate of `family` on `columns` gives the whole chain a
    higher training F-beta than this; or meets the `floor` with more of the other rate."""
    optimal: bool
    """Whether the chain has that much."""
    floor: Floor | None = None

    @property
    def family(self) -> Family:
        return family_of(self.region)

    @property
    def shape(self) -> str:
        """The kind of gate, in words."""
        sides = self.family.size
        return "box" if sides is None else f"polygon of {counted(sides, 'side')}"

    def verdict(self, beta: float) -> str:
        """What is proven of this gate, given the others."""
        if self.floor and not self.bound:
            return "none meets the floor"
        if self.optimal:
            return "optimal"
        rate = ("purity", "yield")[self.floor.on_precision] if self.floor else f"F{beta:g}"
        most = f"{rate} <= {ceil(self.bound * 10_000) / 10_000:.4f}"
        return f"{most} at the floor" if self.floor else most

    def summary(self, beta: float) -> str:
        """The kind of gate, the training scores after it, and what is proven."""
        scores = self.scores
        return (
            f"a {self.shape}: yield {scores.recall:.3f}, purity {scores.precision:.3f}, "
            f"F{beta:g} {scores.f_beta(beta):.3f} (given the other gates: {self.verdict(beta)})"
        )


@dataclass(frozen=True)
class LeftOut:
    """Gates that were designed without one group, and how they do on it."""

    gates: tuple[Gate, ...]
    scores: Scores


@dataclass(frozen=True)
class Alternative:
    """The columns of each gate of another chain, and the validated scores of such chains."""

    columns: tuple[tuple[int, ...], ...]
    scores: Scores


@dataclass(frozen=True)
class Validated:
    """How quicker chains, each designed on part of the training rows, did on the other rows."""

    scores: Scores
    margin: float
    """How far every side was then moved in, or out if below 0, in units of its own blur."""
    groups: Mapping[Any, LeftOut]
    """By name. Empty unless whole groups were left out."""
    by_gates: Mapping[int, Scores]
    """Given a floor: the scores with at most each number of gates."""
    without: Mapping[int, Alternative]
    """If `importance` was asked for: for each column of the chain, the most missed first."""


@dataclass(frozen=True)
class Chain:
    """The gates that select one population. Iterating gives its `steps`."""

    steps: tuple[GateFit, ...]
    beta: float
    validated: Validated | None
    """None if rows are few."""
    stopped: str | None
    """What cut the work on this chain short, if anything did: "time_limit" or "interrupt"."""
    scale: tuple[float, ...]
    """About the population's standard deviation in each column."""
    unlabelled: int = 0
    """The training rows with a blank in a column of any chain of the fit. No score counts them."""
    floor: Floor | None = None
    out_of_reach: bool = False
    """Whether it is proven that no rule at all meets the floor on the training rows."""

    def __iter__(self) -> Iterator[GateFit]:
        return iter(self.steps)

    @property
    def gates(self) -> tuple[Gate, ...]:
        return tuple(Gate(step.columns, step.region) for step in self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def scores(self) -> Scores:
        return self.steps[-1].scores

    @property
    def score(self) -> float:
        """F-beta on the training rows."""
        return self.scores.f_beta(self.beta)

    @property
    def validation(self) -> float | None:
        """The cross-validated F-beta."""
        return self.validated.scores.f_beta(self.beta) if self.validated else None

    @property
    def meets_floor(self) -> bool:
        """On the training rows. It is true if no floor was asked for."""
        return self.floor is None or self.floor.is_met(self.scores)

    @property
    def shortfall(self) -> str:
        """What is proven, if the floor is not met."""
        if self.out_of_reach:
            return (
                f"A {self.floor} is proven out of reach of any gates: no set of rows that are "
                "equal in all columns is that pure."
            )
        found = f"No chain was found with a {self.floor}"
        if any(step.bound for step in self.steps):
            return f"{found}, and none is ruled out."
        return (
            f"{found}. It is proven that redrawing any one of these gates, with the same columns "
            "and sides, cannot reach it; other columns may."
        )

    def passes(self, points: ArrayLike) -> list[Mask]:
        """For each step, the rows that are left after it. `points` has all the fit's columns."""
        return rows_left(self.gates, points)

    def predict(self, points: ArrayLike) -> Mask:
        """Which rows pass every gate."""
        return self.passes(points)[-1]

    def depth(self, points: ArrayLike) -> Floats:
        """Distance to the deciding edge in units of `scale`, negative outside the chain."""
        table, scale = np.asarray(points), np.array(self.scale)
        depths = [s.region.depth(table[:, s.columns], scale[list(s.columns)]) for s in self.steps]
        return np.min(depths, axis=0)


def family_of(region: Region) -> Family:
    """The gates that `region` is held against: polygons with as many sides, or else boxes."""
    if isinstance(region, Polytope):
        return Polygons(len(region.offsets))
    return Boxes()


def open_gate(dimension: int) -> Box:
    return Box([-np.inf] * dimension, [np.inf] * dimension)
