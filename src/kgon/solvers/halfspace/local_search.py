"""Good normals without a proof, for tables too wide for the cones to reach a good one soon.

The count of lost rows is smoothed into a logistic loss that levels off for rows that are far on
the wrong side, and sharpened step by step while Newton's method follows its minimum. Starts are
seeded, so the same table always gets the same guesses.
"""

import numpy as np

from kgon.arrays import Floats
from kgon.solvers.halfspace.blocks import MARGIN
from kgon.solvers.halfspace.systems import System
from kgon.solvers.local_search import LocalSearch
from kgon.solvers.search import Search
from kgon.solvers.subsample import subsample

_SAMPLE = 8_000
_MOST_ENTRIES = 4_000_000
_MOST_PRODUCTS = 10**9  # in one step, which cannot be stopped
_FEW_ROWS = 2_000  # in up to three columns, cones better a rough fit sooner than more steps would
_LEVEL = 2.0  # the loss levels off this far on the wrong side


class SmoothedFits(LocalSearch[Floats]):
    """A shape is a normal whose signs are all certain. It is worth `total` less what it loses."""

    def __init__(self, system: System, total: int, search: Search) -> None:
        super().__init__(search, np.zeros(system.rows.shape[1]), system.witness)
        self.system, self.total = system, total

    def improve(self, tries: int) -> None:
        self.restart(self._attempt, tries)

    def _attempt(self) -> tuple[float, Floats]:
        rows, masses, rng, search = self.system.rows, self.system.masses, self.rng, self.search
        most = min(_MOST_ENTRIES // rows.shape[1], _MOST_PRODUCTS // rows.shape[1] ** 2)
        signed = np.where(rows[:, 0] > 0, masses, -masses)
        members, shares = subsample(signed, min(_SAMPLE << self.tries // 4, most), rng)
        while True:
            shares = np.abs(shares) / np.abs(shares).mean()
            sample, basis = _whiten(rows[members])
            if self.tries % 2:
                start = _perturb(np.linalg.pinv(basis) @ self.shape, rng)
            elif self.tries:  # favour some rows, and one class
                tilt = np.where(rows[members, 0] > 0, 4 ** rng.normal(), 1)
                start = _logistic(sample, shares * tilt * rng.exponential(size=len(tilt)), search)
            else:
                start = _logistic(sample, np.sqrt(shares), search)
            normal = basis @ _sharpen(sample, shares, start, search)
            normal /= np.abs(normal).sum() or 1
            heights = rows @ normal
            loss = int(masses @ (heights < 0))
            value = self.total - loss if np.abs(heights).min() > MARGIN else -np.inf
            if not loss or (heights[members] <= 0).any() or search.stopped:
                return value, normal
            self.consider(value, normal)
            # The sample is separable. Add the rows that fare worst, and see if it still is.
            worst = np.argpartition(heights, min(_SAMPLE, len(rows) - 1))[:_SAMPLE]
            members = np.union1d(members, worst)
            shares = masses[members].astype(np.float64)


def _perturb(normal: Floats, rng: np.random.Generator) -> Floats:
    """A normal nearby, of a length at which the loss is somewhat blunt again."""
    size = np.sqrt(len(normal))
    unit = normal / (np.linalg.norm(normal) or 1)
    return (unit * size + rng.normal(size=len(normal)) * rng.uniform(0, 0.3)) * 2 ** rng.uniform(
        1, 5
    )


def _whiten(rows: Floats) -> tuple[Floats, Floats]:
    """Uncorrelated rows of length 1, and the basis that takes their normals to those of `rows`."""
    _, spreads, axes = np.linalg.svd(np.linalg.qr(rows, mode="r"), full_matrices=False)
    real = spreads > spreads[0] * 1e-10
    basis = axes[real].T / spreads[real]
    white = rows @ basis
    return white / np.linalg.norm(white, axis=1, keepdims=True), basis


def _logistic(rows: Floats, shares: Floats, search: Search) -> Floats:
    """Logistic regression. On separable rows it runs until it satisfies them all."""
    normal = np.zeros(rows.shape[1])
    for _ in range(60):
        before, normal = normal, _newton_step(rows, shares, normal, np.inf, 1e-18)
        settled = np.linalg.norm(normal - before) <= 0.01 * np.linalg.norm(normal)
        if settled or search.stopped or (rows @ normal).min() > 0:
            break
    return normal


def _sharpen(rows: Floats, shares: Floats, normal: Floats, search: Search) -> Floats:
    """The best normal met while the loss is made ever more like the count."""
    least, best = np.inf, normal
    for _ in range(24):
        heights = rows @ normal
        if (loss := float(shares @ (heights <= 0))) < least:
            least, best = loss, normal
        near = np.abs(heights) < 12  # the other rows hardly pull
        if not least or not near.any() or search.stopped:
            break
        close, pulls = rows[near], shares[near]
        length = np.linalg.norm(normal)
        for _ in range(1 if len(rows) <= _FEW_ROWS and len(normal) <= 4 else 3):
            normal = _newton_step(close, pulls, normal, _LEVEL, 1e-3 / (length**2 + 1))
            normal *= length / (np.linalg.norm(normal) or 1)
        normal = normal * 1.4
    return best


def _newton_step(
    rows: Floats, shares: Floats, normal: Floats, level: float, ridge: float
) -> Floats:
    """A step that lowers the sum of softplus(-height) - softplus(-height - level), if one does."""

    def loss(heights: Floats) -> float:
        return float(shares @ (_softplus(-heights) - _softplus(-heights - level)))

    heights = rows @ normal
    wrong, hopeless = (1 - np.tanh(heights / 2)) / 2, (1 - np.tanh((heights + level) / 2)) / 2
    pulls = shares * (wrong - hopeless)
    curvature = (rows.T * (pulls * (1 - wrong + hopeless))) @ rows
    ridge += 1e-14 * np.trace(curvature)
    step = np.linalg.solve(curvature + ridge * np.eye(len(normal)), pulls @ rows)
    change, before = rows @ step, loss(heights)
    for size in (1, 0.3, 0.1, 0.01, 0.001):
        if loss(heights + size * change) < before:
            return normal + size * step
    return normal


def _softplus(values: Floats) -> Floats:
    return np.maximum(values, 0) + np.log1p(np.exp(-np.minimum(np.abs(values), 700)))
