"""Rough gates to add to a chain, from a scan of every pair of columns."""

from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from kgon.arrays import Floats, Integers
from kgon.learn.gating.kernels import BINS, REACH, rough_polygons
from kgon.learn.gating.soft_chain import TILT, SoftChain
from kgon.learn.gating.soft_loss import SoftLoss
from kgon.solvers.smooth.kernels import SURE, WORST
from kgon.solvers.smooth.proposals import cuts as cuts_across

_ANGLES = np.arange(12) * np.pi / 12
_AXES = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).round(12)
_SIDES = 5
_SHARPNESS = 3.0
_ROWS_A_CLASS = 800
_MOST_COLUMNS = 48


def proposals(
    soft: SoftLoss, chain: SoftChain, price: float, upright: bool, without: int | None
) -> Iterator[SoftChain]:
    """One polygon for each pair of columns, best first, on the rows that `chain` lets through."""
    depths = np.clip(soft.measure(chain)[1], -4 * SURE, None)
    labelled = ~soft.unlabelled(chain)
    weights = _thinned(WORST * soft.weights * labelled / (1 + np.exp(-depths)))
    table, weights = soft.table.compress(weights != 0, axis=1), weights[weights != 0]
    columns, charges = np.arange(len(table)), np.zeros(len(table))
    if soft.blank is not None:  # what each column would cost in rows that lose their label
        charges = soft.blank @ (soft.charges * labelled)
    if len(columns) > _MOST_COLUMNS:  # keep those in use, and those that do most alone
        alone = _scan(table, weights, np.column_stack([columns, columns]), price)[0] - charges
        alone[chain.columns] = np.inf
        columns = np.sort(np.argsort(-alone, kind="stable")[:_MOST_COLUMNS])
    columns = columns[columns != without]
    pairs = columns[np.column_stack(np.triu_indices(len(columns), int(len(columns) > 1)))]
    gains, cuts = _scan(table, weights, pairs, price, upright)
    cut_along = ((_AXES[cuts[:, :, 0]] != 0) & (cuts[:, :, 1:2] != 0)).any(axis=1)
    gains -= (charges[pairs] * cut_along).sum(axis=1)
    gain, plane = _best_threshold(table, weights, columns, charges)
    too_fine = np.abs(plane[:-1]).sum() > _SHARPNESS * BINS / (2 * REACH)  # for the bins
    if gain - price > max(gains.max() / (2 if too_fine else 1), 0):
        yield SoftChain.of(plane[None])
    for best in np.argsort(-gains, kind="stable"):
        if gains[best] > -price / 2:
            yield _polygon(pairs[best], cuts[best], len(table))


def _thinned(weights: Floats) -> Floats:
    """Each class's weight gathered on few of its rows, by systematic sampling."""
    thin = np.zeros(len(weights))
    for sign in (1, -1):
        masses = np.maximum(sign * weights, 0)
        if step := max(masses.sum() / _ROWS_A_CLASS, masses.max(initial=0) / 1000):
            thin += sign * step * np.diff(np.rint(np.cumsum(masses) / step), prepend=0)
    return thin


def _scan(
    table: Floats, weights: Floats, pairs: Integers, price: float, upright: bool = False
) -> tuple[Floats, Integers]:
    step = len(_AXES) if pairs[0, 0] == pairs[0, 1] else len(_AXES) // 2 if upright else 1
    axes = _AXES[::step].copy()
    gains, cuts = np.zeros(len(pairs)), np.zeros((len(pairs), _SIDES, 3), dtype=np.int64)
    prices = price * np.where(axes.all(axis=1), 1 + TILT, 1)
    rough_polygons(table, weights, np.ascontiguousarray(pairs), axes, prices, gains, cuts)
    cuts[:, :, 0] *= step
    return gains, cuts


def _best_threshold(
    table: Floats, weights: Floats, columns: Integers, charges: Floats
) -> tuple[float, Floats]:
    """The gain and plane of the best upright side. It goes by rank, so no gap is too fine."""
    normals = 1.0 * (columns[:, None] == np.arange(len(table)))
    cuts = cuts_across(table[columns], weights, normals) if len(weights) > 1 else ()
    net = [(gain - charges @ (plane[:-1] != 0), plane) for gain, plane in cuts]
    return max(net, key=itemgetter(0), default=(0, np.zeros(1)))


def _polygon(pair: Integers, cuts: Integers, width: int) -> SoftChain:
    axes, signs, edges = cuts[cuts[:, 1] != 0].T
    planes = np.zeros((len(axes), width + 1))
    for axis, column in enumerate(pair):
        planes[:, column] += _AXES[axes, axis]
    planes[:, -1] = REACH * (1 - 2 * edges / BINS)
    return SoftChain.of(_SHARPNESS * signs[:, None] * planes)
