"""The smooth fitter's search on one set of rows: columns, the class inside, and each length."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from kgon.arrays import Integers, Mask
from kgon.learn.validated.scope import Scope
from kgon.solvers.budget import Budget
from kgon.solvers.smooth import proposals
from kgon.solvers.smooth.growth import Growth
from kgon.solvers.smooth.soft import SoftRows, SoftShape
from kgon.solvers.smooth.terms import with_clear_terms, without_idle_faces

MOST_COLUMNS = 64
"""Of a wider table, only this many are searched: those that do most alone."""
_PRICE = 0.5
_LEAST_GAIN = 0.3  # of a term in a dense face
_SAME_PART = 0.5  # the least share of their rows that two parts have in common


class Density(IntEnum):
    """How freely faces take terms."""

    UPRIGHT = 0
    """The shape is made of boxes, if the scope has any."""
    SPARSE = 1
    """Faces keep the terms that paid their price."""
    DENSE = 2
    """They get all terms, and lose only the weakest."""


class Effort(NamedTuple):
    """The `starts` and `most_work` of a `Growth`, and a design on like rows to begin from."""

    starts: tuple[int, ...]
    work: float
    pilot: "RuleDesign | None" = None


@dataclass(frozen=True)
class RuleDesign:
    """Shapes on `columns` that hold the positives if `inside`, and else the other rows."""

    columns: Integers
    inside: bool
    growths: tuple[Growth, ...]
    """One for each form of the scope."""

    @classmethod
    def searched(
        cls, rows: SoftRows, scope: Scope, insides: tuple[bool, ...], effort: Effort, budget: Budget
    ) -> "RuleDesign":
        """The cheaper of the designs for each of `insides`."""

        def search(inside: bool) -> RuleDesign:
            design = cls._on(rows, columns, inside, scope, effort)
            if len(columns) <= scope.most_columns:
                return design
            return cls._on(rows, design._narrowed(scope.most_columns), inside, scope, effort)

        columns = _screened(rows)
        return min(budget.map(search, insides), key=lambda design: design.cost)

    @classmethod
    def _on(
        cls, rows: SoftRows, columns: Integers, inside: bool, scope: Scope, effort: Effort
    ) -> Self:
        own, rng = _seen(rows, columns, inside), np.random.default_rng(0)
        growths = tuple(
            Growth(own, form, scope.most_faces, _PRICE, rng, effort.work) for form in scope.forms
        )
        design, (*narrower, widest) = cls(columns, inside, growths), growths
        if effort.pilot:
            design.learn_from(effort.pilot)
        widest.search(effort.starts)
        for growth in narrower:
            growth.search([1])
            if growth.best and not widest.is_spent:
                widest.grow(growth.cheapest())
        return design

    @property
    def is_found(self) -> bool:
        return all(growth.best for growth in self.growths)

    @property
    def cost(self) -> float:
        return self.growths[-1].cost(self.best()) if self.is_found else np.inf

    @property
    def is_spent(self) -> bool:
        return self.growths[-1].is_spent

    def seen(self, rows: SoftRows) -> SoftRows:
        """Other rows of the same table, as these shapes take them."""
        return _seen(rows, self.columns, self.inside)

    def calls(self, shape: SoftShape, rows: SoftRows) -> Mask:
        """The rows that one of its shapes calls positive."""
        return shape.contains(self.seen(rows).table) == self.inside

    def learn_from(self, other: "RuleDesign") -> None:
        """Grow from the best shapes of a design on other rows."""
        if self.inside == other.inside and np.array_equal(self.columns, other.columns):
            for own, theirs in zip(self.growths, other.growths, strict=True):
                own.grow(own.fit(theirs.cheapest()))

    def moved(self, rows: SoftRows, work: float) -> Self:
        """The best shapes, grown anew on other rows."""
        own = self.seen(rows)
        growths = [replace(x, rows=own, most_work=work, best={}, work=0) for x in self.growths]
        for growth, before in zip(growths, self.growths, strict=True):
            growth.grow(growth.thinned(growth.fit(growth.dense(before.cheapest()))))
        return replace(self, growths=tuple(growths))

    def best(self, density: Density = Density.SPARSE) -> SoftShape:
        return self.freed(self._growth(density).cheapest(), density)

    def lengths(self, density: Density) -> list[int]:
        """The numbers of faces at which the shapes get better."""
        growth = self._growth(density)
        growth.shrink(growth.cheapest())
        return sorted({len(growth.cheapest(length)) for length in growth.best})

    def by_length(self, lengths: list[int], density: Density, budget: Budget) -> list[SoftShape]:
        """The best shape with at most each number of faces."""
        growth = self._growth(density)
        growth.shrink(growth.cheapest())
        found = [len(growth.cheapest(length)) for length in lengths]
        shapes = [growth.best[length] for length in sorted(set(found), reverse=True)]
        freed = {len(x): x for x in budget.map(lambda shape: self.freed(shape, density), shapes)}
        return [freed[length] for length in found]

    def freed(self, shape: SoftShape, density: Density) -> SoftShape:
        """A shape refitted with the terms that `density` allows."""
        growth = self._growth(density)
        if density < Density.DENSE or growth.form.upright:
            return shape
        return with_clear_terms(growth.rows, growth.dense(shape), _LEAST_GAIN)

    def bagged(self, shape: SoftShape, others: list[Self], density: Density) -> SoftShape:
        """Boxes that also have the sides that other designs gave them.

        Few rows cannot tell which of several like columns is best. A side on each, placed wide of
        the class, does better on new rows than a tight side on one.
        """
        growth = self._growth(density)
        if not growth.form.upright:
            return shape
        table, bagged = growth.rows.table, shape
        own = shape.part_depths(table) >= 0
        for other in (x.best(density) for x in others if np.array_equal(x.columns, self.columns)):
            for number, held in enumerate(other.part_depths(table) >= 0):
                overlaps = (own & held).sum(axis=1) / (own | held).sum(axis=1).clip(min=1)
                if overlaps[part := int(overlaps.argmax())] > _SAME_PART:
                    ways = np.sign(bagged.planes[bagged.parts == part, :-1])
                    is_new = (np.sign(other.planes[:, :-1]) @ ways.T).max(axis=1) < 1
                    bagged = bagged.joined(other.only(is_new & (other.parts == number)), part)
        bagged = without_idle_faces(growth.rows, growth.fit(bagged))
        return bagged if len(bagged) <= growth.most_faces else shape

    def _growth(self, density: Density) -> Growth:
        return self.growths[-1 if density else 0]

    def _narrowed(self, most: int) -> Integers:
        """The columns that are left when those that the best shape misses least are dropped."""
        if not self.is_found:
            return self.columns[:most]
        growth, shape = self.growths[-1], self.best()
        while len(used := np.flatnonzero(shape.terms.any(axis=0))) > most:
            others = np.arange(len(self.columns)) != used[:, None]
            rivals = [shape.with_terms(shape.terms & kept) for kept in others]
            hopeful = sorted(rivals, key=growth.rows.loss)[:4]
            shape = min(map(growth.rows.fit, hopeful), key=growth.cost)
        return self.columns[used]


def _seen(rows: SoftRows, columns: Integers, inside: bool) -> SoftRows:
    table = rows.table if len(columns) == len(rows.table) else rows.table[columns]
    return replace(rows, table=table, weights=rows.weights if inside else -rows.weights)


def _screened(rows: SoftRows) -> Integers:
    """The columns in which one cut best parts the classes, given equal weight."""
    if len(rows.table) <= MOST_COLUMNS:
        return np.arange(len(rows.table))
    positive = (rows.weights > 0).astype(np.int64)
    stakes = rows.weights / np.bincount(positive, np.abs(rows.weights))[positive]
    gains = [
        next(proposals.cuts(column[None], stakes, np.ones((1, 1))), (0, None))[0]
        for column in rows.table
    ]
    return np.sort(np.argsort(-np.array(gains), kind="stable")[:MOST_COLUMNS])
