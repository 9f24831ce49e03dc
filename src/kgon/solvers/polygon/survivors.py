"""The candidates that are left after a pass: those that the best polygon may still use."""

import numpy as np

from kgon.arrays import Integers, Mask
from kgon.solvers.polygon.bundles import MEMBERS
from kgon.solvers.polygon.candidates import WINDOW_ROUNDING, Candidates, paired
from kgon.solvers.polygon.polar import SLOP, TURN, Polar
from kgon.solvers.polygon.prune import Pruned, Relaxation


def survivors(
    relaxation: Relaxation, polar: Polar, pruned: Pruned, cutoff: float
) -> tuple[Integers, Candidates]:
    """Their places among the members, and copies with windows cut down to their bundles'."""
    records, members = relaxation.bundles.records, relaxation.bundles.members
    kept = np.flatnonzero(pruned.values > cutoff)
    homes = np.repeat(np.arange(len(records)), records["count"])[kept]
    candidates = members.take(kept)
    starts = np.append(relaxation.sectors.starts, np.inf).take(records["earliest"], mode="clip")
    stops = np.append(-np.inf, relaxation.sectors.stops[1:])[records["latest"] + 1]
    earliest, latest = candidates["earliest"], candidates["latest"]
    np.maximum(earliest, (starts - WINDOW_ROUNDING).astype(np.float32).take(homes, 0), out=earliest)
    np.minimum(latest, (stops + WINDOW_ROUNDING).astype(np.float32).take(homes, 0), out=latest)
    candidates["seam"] &= (pruned.through[kept] > cutoff)[:, None]

    needed = _grazing(
        relaxation, polar, candidates, records["grazed"][homes] >> (kept - records["start"][homes])
    )
    return kept[needed], candidates.compress(needed)


def _grazing(
    relaxation: Relaxation, polar: Polar, candidates: Candidates, grazed: Integers
) -> Mask:
    """Those that may run through a negative q and, where `lines` says that they must, a positive p.

    No p is seen if it is the anchor, if the side runs upwards, or if a branch has settled it.
    """
    openers, closers = paired(candidates)
    grazed[openers] = grazed[closers] = grazed[openers] | grazed[closers]
    turns, spread = (candidates["theta"] - polar.upwards) / TURN, relaxation.bundles.spread
    upwards = np.abs(turns - np.rint(turns)) * TURN <= spread + SLOP
    unseen = (candidates["rho_low"] == 0) | upwards | (spread == 0)
    return (grazed & (grazed >> MEMBERS | unseen) & 1) > 0
