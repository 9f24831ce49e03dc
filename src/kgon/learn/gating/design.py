"""The design of one population's chain: its sides, its margin, and what validation says of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kgon.arrays import Integers
from kgon.learn.gating.local_search import ChainSearch
from kgon.learn.gating.margins import MARGINS, NO_MARGIN, meeting
from kgon.learn.gating.results import Alternative, LeftOut, Validated
from kgon.learn.gating.soft_chain import SoftChain
from kgon.learn.gating.soft_loss import SoftLoss
from kgon.learn.gating.validation import USUAL_PRICE, Validation, curve_on, folds_of, validate
from kgon.learn.results import rows_left
from kgon.learn.rows import Rows
from kgon.learn.units import Units, box_of
from kgon.model.gates import Gate
from kgon.model.scores import Floor
from kgon.regions import Polytope, Union
from kgon.solvers.budget import Budget

_DESIGN_ROWS, _PLACING_ROWS = 20_000, 200_000
_LEANINGS = 3  # halvings or doublings of beta, on the way to a floor
_SLIP = 0.1  # the chance that a negative gets past a side that now stops it, if the chain changes


@dataclass(frozen=True)
class Settings:
    """The arguments of `fit_chains`, checked."""

    max_gates: int
    beta: float
    floor: Floor | None
    upright: bool
    exact: bool
    importance: bool


class Design:
    """Designs on merged `rows` in random order. `score` is that of the best chain so far."""

    def __init__(self, rows: Rows, settings: Settings, budget: Budget) -> None:
        self.rows, self.settings, self.budget = rows, settings, budget
        self.units, self.folds = Units.of_positives(rows), folds_of(rows)
        self.score, self.margin = 0.0, NO_MARGIN
        self.chain: SoftChain | None = None
        self._validation: Validation | None = None

    def gates(self) -> list[Gate] | None:
        """The best gates that the time allows, of which none may be needed; None if it is up."""
        with self.budget.abortable():
            for search, chain in self._improvements():
                score = search.soft.scores(chain).f_beta(self.settings.beta)
                if score and (len(chain) or not self.budget.stopped):
                    self.chain, self.score = chain, score
                if self.budget.stopped:
                    break
        if self.chain is None:
            return None
        self.margin = self._validation.margin if self._validation else NO_MARGIN
        if floor := self.settings.floor:
            curve = curve_on(self.rows, self.units, self.chain)
            self.margin = meeting(floor, curve, self.margin) or NO_MARGIN
        return self._with_margin(self.chain)

    def _with_margin(self, chain: SoftChain) -> list[Gate]:
        """The gates of `chain`, in the caller's units."""
        gates, planes = [], chain.inset(MARGINS[self.margin]).planes
        spare = [*chain.columns.tolist(), *np.flatnonzero(~self.rows.has_blanks).tolist()]
        for pair, members in chain.gates.items():
            # A gate is drawn in a plane, so a lone column gets another: at best one that is in use.
            columns = sorted([*dict.fromkeys([*pair, *spare])][:2])
            own = planes[members][:, [*columns, -1]]
            sides = self.units.on(columns).sides(own[own[:, :-1].any(axis=1)])
            slanted = np.count_nonzero(sides[:, :-1]) > len(sides)
            region = Polytope(sides[:, :-1], sides[:, -1]) if slanted else box_of(sides)
            gates.append(Gate(tuple(columns), region or Union((), len(columns))))
        return gates

    def _drawn(self, most: int, guide: SoftChain) -> tuple[SoftLoss, Integers]:
        """About `most` rows that stand for all, and which. Negatives near `guide` are likeliest."""
        rows, interest = self.rows, np.ones(len(self.rows))
        if len(rows) > most:
            for heights in np.nan_to_num(self.units.heights(guide, rows.points)):
                interest *= np.interp(heights, [-8, -2], [_SLIP, 1])
            interest[rows.positive] = interest[~rows.positive].mean() / 3  # a quarter of the sample
        few, drawn = rows.sample(most, np.random.default_rng(0), interest)
        evidence = float(rows.copies[drawn] @ few.positive)
        return SoftLoss.of(few, self.units, self.settings.beta, evidence), drawn

    def _improvements(self) -> Iterator[tuple[ChainSearch, SoftChain]]:
        """Ever better chains."""
        rows, settings = self.rows, self.settings
        chain = SoftChain.of(np.empty((0, rows.points.shape[1] + 1)))
        # Many rows are subsampled, at first blindly, and then so as to keep the hard negatives.
        for _ in range(1 if len(rows) <= _DESIGN_ROWS else 3):
            soft, self._seen = self._drawn(_DESIGN_ROWS, chain)
            search = ChainSearch(
                soft, settings.max_gates, USUAL_PRICE, self.budget, settings.upright
            )
            rivals = [search.start(), search.soft.fit(chain)]
            chain = min(filter(len, rivals), key=search.cost, default=chain)
            yield search, chain
        if settings.floor:
            search, chain = self._leaning_to(settings.floor, search, chain)
            yield search, chain
        if not len(chain):
            return

        self._search, starts = replace(search), [chain]
        self._validation = self._validate()
        if self._validation:
            search.price = self._validation.price
            starts += filter(len, self._validation.chains)
        search.soft = search.soft.at_level_of(chain)
        fits = (search.pruned(search.soft.fit(start)) for start in starts)
        chain = search.tuned(min(fits, key=search.cost))
        yield search, chain
        for improve in (search.redrawn, search.bent):
            for chain in improve(chain):  # noqa: B020
                yield search, chain

        if len(rows) > _DESIGN_ROWS:
            soft = replace(self._drawn(_PLACING_ROWS, chain)[0], beta=search.soft.beta)
            search.soft = soft.at_level_of(chain)
            chain = search.soft.fit(chain)
            yield search, chain
        yield search, search.trimmed(search.hardened(chain))

    def _leaning_to(
        self, floor: Floor, search: ChainSearch, chain: SoftChain
    ) -> tuple[ChainSearch, SoftChain]:
        """Design for other betas too, and keep the best at the margin that meets the floor."""

        def merit(chain: SoftChain) -> float:
            place = meeting(floor, curve := curve_on(self.rows, self.units, chain))
            return (
                floor.rates(curve[NO_MARGIN])[0] - 1
                if place is None
                else floor.rates(curve[place])[1]
            )

        factor = 2 if floor.is_met(search.soft.scores(chain)) == floor.on_precision else 1 / 2
        designs = [(search, chain)]
        for step in range(1, _LEANINGS + 1):
            trial = replace(search, soft=replace(search.soft, beta=search.soft.beta * factor**step))
            if len(rival := trial.start()) and not self.budget.stopped:
                designs.append((trial, rival))
        return max(designs, key=lambda design: merit(design[1]))

    def _validate(self, **changes: Any) -> Validation | None:
        search, floor = replace(self._search, **changes), self.settings.floor
        return self.folds and validate(search, self.rows, self.units, self._seen, self.folds, floor)

    def validated(self, group_names: Sequence[Any]) -> Validated | None:
        """What validation says of the gates, and of those with fewer gates or without a column."""
        if self._validation is None or self.chain is None:
            return None
        settings, scores = self.settings, self._validation.curve[self.margin]
        by_gates, without = {}, {}
        for count in range(1, settings.max_gates + 1) if settings.floor else ():
            if count == settings.max_gates:
                by_gates[count] = scores
            elif fewer := self._validate(max_gates=count):
                by_gates[count] = fewer.scores
        has_choice = settings.importance and self.rows.points.shape[1] > 1
        for column in self.chain.columns.tolist() if has_choice else ():
            if other := self._validate(without=column):
                chain = replace(self._search, without=column, price=other.price).start()
                pairs = tuple(tuple(sorted(set(pair))) for pair in chain.gates)
                without[column] = Alternative(pairs, other.scores)
        ranked = sorted(without.items(), key=lambda item: item[1].scores.f_beta(settings.beta))
        groups = {group_names[code]: each for code, each in self._left_out(self._validation)}
        return Validated(scores, float(MARGINS[self.margin]), groups, by_gates, dict(ranked))

    def _left_out(self, validation: Validation) -> Iterator[tuple[int, LeftOut]]:
        if not self.folds or not self.folds.by_group or self.rows.groups is None:
            return
        for code, first in zip(*np.unique(self.rows.groups, return_index=True), strict=True):
            gates = self._with_margin(validation.chains[self.folds.shares[:, first].argmax()])
            rows = self.rows.where(self.rows.groups == code)
            rows = rows.where(rows.complete([column for gate in gates for column in gate.columns]))
            yield code, LeftOut(tuple(gates), rows.scores(rows_left(gates, rows.points)[-1]))
