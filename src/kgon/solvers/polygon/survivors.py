"""The candidates that are left after a pass: those that the best polygon may still use."""

import numpy as np

from kgon.arrays import Floats, Integers, Mask
from kgon.solvers.polygon.bundles import MEMBERS
from kgon.solvers.polygon.candidates import WINDOW_ROUNDING, Candidates, paired
from kgon.solvers.polygon.polar import SLOP, TURN, Polar, bin_edges, least_rho
from kgon.solvers.polygon.prune import Pruned, Relaxation
from kgon.solvers.subsample import spaced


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
    needed &= candidates["rho_high"] >= _core_heights(relaxation)[homes]
    # The side that is nearest to the anchor passes through its own foot.
    footed = needed & (records["footed"].min(axis=1)[homes] > 0)
    needed &= candidates["rho_high"] >= candidates["rho_low"].min(where=footed, initial=np.inf)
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


def _core_heights(relaxation: Relaxation) -> Floats:
    """For each bundle, the least ρ of a line that keeps all that lies inside the band."""
    grid, records, columns = relaxation.grid, relaxation.bundles.records, relaxation.bundles.columns
    spans = spaced(np.arange(0, grid.ranges.shape[1], 2), 48)
    radii = bin_edges(np.searchsorted(grid.merged, grid.ranges[1, spans]), grid.precision)
    theta = np.array([records[name][columns[:-1]] for name in ("theta_low", "theta_high")])
    return np.repeat(
        least_rho(theta, (radii - SLOP).clip(0) * grid.compass[:2, spans]), np.diff(columns)
    )
