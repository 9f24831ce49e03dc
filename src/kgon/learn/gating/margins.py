"""The margin of a chain: how far all its sides move in, which trades yield for purity.

It is measured in each side's own blur, so a side where the classes mix moves far, and a sharp one
hardly at all. A curve is the scores of a chain at each of `MARGINS`.
"""

from collections.abc import Sequence

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.model.scores import Floor, Scores

NO_MARGIN = 700
MARGINS = np.sinh(np.arange(-NO_MARGIN, NO_MARGIN + 1) / 50)


def curve_of(depths: Floats, positive: Mask, masses: Floats) -> list[Scores]:
    """The curve of rows at these `depths` in a chain. NaN is a row that it cannot label."""
    passed, labelled = np.searchsorted(MARGINS, depths, "right"), masses * ~np.isnan(depths)
    counts = [np.bincount(passed, labelled * x, len(MARGINS) + 1) for x in (positive, ~positive)]
    kept, lost = np.cumsum(np.fliplr(counts), axis=1)[:, -2::-1], np.cumsum(counts, axis=1)[:, :-1]
    return [Scores(*cells) for cells in np.vstack([kept, lost]).T.tolist()]


def meeting(floor: Floor, curve: Sequence[Scores], validated: int | None = None) -> int | None:
    """The place of the margin that does best among those that meet the floor, if any does.

    Given the margin that unseen rows need, one that is no laxer is preferred.
    """
    start, inward = NO_MARGIN if validated is None else validated, 1 if floor.on_precision else -1

    def merit(place: int) -> tuple[bool, float, int]:
        is_safe = validated is None or inward * (place - validated) >= 0
        return is_safe, floor.rates(curve[place])[1], -abs(place - start)

    return max(
        (p for p, scores in enumerate(curve) if floor.is_met(scores)), key=merit, default=None
    )


def agreed(curves: Sequence[Sequence[Scores]], beta: float) -> int:
    """The place of the margin with the best mean gain in F-beta, less its standard error."""
    rates = np.array([[x.f_beta(beta) for x in curve] for curve in curves if curve[0].positives])
    if len(rates) < 2:
        return NO_MARGIN
    gains = rates - rates[:, [NO_MARGIN]]
    sure = gains.mean(axis=0) - gains.std(axis=0, ddof=1) / np.sqrt(len(gains))
    return int(np.lexsort([np.abs(MARGINS), -sure])[0])
