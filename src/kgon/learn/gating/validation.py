"""Cross-validation of the price of a side, which sets the size of every gate, and of the margin."""

import math
from dataclasses import dataclass, replace

import numpy as np

from kgon.arrays import Integers, Mask
from kgon.learn.folds import Folds, simplest
from kgon.learn.gating.local_search import ChainSearch
from kgon.learn.gating.margins import NO_MARGIN, agreed, curve_of, meeting
from kgon.learn.gating.soft_chain import SoftChain
from kgon.learn.rows import Rows
from kgon.learn.units import Units
from kgon.model.scores import Floor, Scores

USUAL_PRICE = 1.0
_PRICES = (0.5, 1.0, 2.0, 4.0, 8.0)
_GROUP_PRICES = (*_PRICES, 16.0, 32.0, 64.0)  # many rows of few groups are less evidence
_DOUBT = 0.15  # of the loss's noise: what each doubling or halving of the usual price must gain
_FOLDS, _GROUP_FOLDS = 4, 10
_FEWEST_ROWS = 3 * _FOLDS


@dataclass(frozen=True)
class Validation:
    """The price and margin that did best, each fold's chain, and their curve on unseen rows."""

    price: float
    margin: int
    """A place in `MARGINS`."""
    chains: tuple[SoftChain, ...]
    curve: list[Scores]

    @property
    def scores(self) -> Scores:
        return self.curve[self.margin]


def folds_of(rows: Rows) -> Folds | None:
    is_large = np.bincount(rows.positive, minlength=2).min() >= _FEWEST_ROWS
    return Folds.of(rows, _FOLDS, _GROUP_FOLDS) if is_large else None


def curve_on(rows: Rows, units: Units, chain: SoftChain) -> list[Scores]:
    """The scores of a chain at each margin."""
    depths = units.heights(chain, rows.points).min(axis=0, initial=np.inf)
    return curve_of(depths, rows.positive, rows.masses)


def validate(
    search: ChainSearch,
    rows: Rows,
    units: Units,
    drawn: Integers,
    folds: Folds,
    floor: Floor | None,
) -> Validation | None:
    """Design afresh in each fold, columns and all, and prune at one price after another.

    `search` is on the rows `drawn`, and the curve is of all. None if the time ran out.
    """
    soft = search.soft
    prices = _GROUP_PRICES if folds.by_group else _PRICES

    def prune(unseen: Mask) -> list[tuple[SoftChain, float]]:
        trainee, test = replace(search, soft=soft.only(~unseen)), soft.only(unseen)
        trainee.price = prices[0]
        path = [trainee.start()]
        for trainee.price in prices[1:]:
            path.append(trainee.pruned(path[-1]))
        return [(chain, test.measure(chain)[0]) for chain in path]

    paths = search.budget.map(prune, list(folds.shares[:, drawn]))
    if search.budget.stopped:
        return None
    losses = np.sum([[loss for _, loss in path] for path in paths], axis=0)
    choice = simplest(losses, _DOUBT * np.abs(np.log2(np.divide(prices, USUAL_PRICE))))
    chains = tuple(path[choice][0] for path in paths)
    tests = zip(folds.shares, chains, strict=True)
    curves = [curve_on(rows.where(unseen), units, chain) for unseen, chain in tests]
    curve = [Scores.pooled(parts) for parts in zip(*curves, strict=True)]
    if floor:  # by one standard error to spare, if that can be had
        evidence = float(rows.copies @ rows.positive)
        spare = math.sqrt(floor.least * (1 - floor.least) / evidence)
        fewest = min(_FEWEST_ROWS / evidence, 1 / 2)  # fewer rows meet a floor by chance
        sound = [x if x.recall >= fewest else Scores(0, 0, 0, 0) for x in curve]
        margin = meeting(replace(floor, least=floor.least + spare), sound) or meeting(floor, sound)
    else:
        margin = agreed(curves, soft.beta) if folds.by_group else None
    return Validation(prices[choice], margin or NO_MARGIN, chains, curve)
