"""Bundles of up to 16 similar candidates, which the dynamic program moves as one.

Each member has its own exact gains, but all share the bundle's windows and bins. A vertex that is
out of place by ε costs an area of ε², where a side that is costs ε, so bundles can be far coarser
than their members. The bundles of one range of θ are a *column*. Columns are in order of θ, and the
sides of one column may follow each other in any order.
"""

from typing import NamedTuple

import numpy as np

from kgon.arrays import Floats, Integers
from kgon.compile.jit import kernel
from kgon.geometry.vectors import new_table
from kgon.solvers.polygon.candidates import BEGIN, END, Candidates
from kgon.solvers.polygon.polar import SLOP, TURN, Polar
from kgon.solvers.polygon.sectors import Sectors

MEMBERS = 16
CLOSE = 0.25
"""A side with a smaller ρ runs nearly along the radius for most of its length. This is an edge of
the bundles' rows at every level, as one that straddled it would let paths get around the rule."""
BUNDLE = np.dtype(
    [
        *((name, np.float64) for name in ("theta_low", "theta_high", "rho_low", "rho_high")),
        ("start", np.int64),  # its first member
        ("count", np.int64),
        ("first", np.int64),  # the sectors that it may touch
        ("last", np.int64),
        ("offset", np.int64),  # plus a sector: the place of its notes on that sector
        ("slot", np.int64),  # the same for its gains, if those are kept
        ("known", np.bool_),  # whether they are there
        (
            "grazed",
            np.int64,
        ),  # bits for the members that may run through a negative, then a positive
        *((name, np.float64) for name in ("by_x", "by_y", "by_radius")),
        ("state", np.int64),  # where the sweep under way keeps its vectors
        ("pending", np.float64),  # what every member has gained since it was last visited
        ("doubt", np.int64),  # how often a member may or may not keep a point
        ("angles", np.float32, (2, 2)),  # the members' windows: earliest and latest
        ("earliest", np.int32, 2),  # the same, as borders
        ("latest", np.int32, 2),
        ("won", np.int32, 2),  # the window in which the sweep under way has met winning paths
        ("foot", np.int32, 2),  # the first and last border that may hold the angle θ
        ("seam", np.uint8, 2),
        ("late", np.bool_),  # it may close and cannot open, or else the reverse
    ],
    align=True,
)
COS, SIN, LOW, HIGH = range(4)


class Bundles(NamedTuple):
    records: np.ndarray
    columns: Integers
    """The first bundle of each, and at the end their number."""
    members: Candidates
    lines: np.ndarray
    """Four vectors for each bundle: its members' COS and SIN of θ, and LOW and HIGH of ρ."""
    spread: float
    """How far a member's θ may be from its middle; 0 for single lines."""


def bundled(candidates: Candidates, spread: float, polar: Polar, level: int) -> Bundles:
    """Bundles as large as the cells of `level`, with the candidates copied in their order."""
    theta, (opens, closes) = candidates["theta"], candidates["seam"].T
    scaled = theta * ((4 << level) / TURN) + (4 << level)
    while not spread and np.abs(scaled - np.rint(scaled)).min() < SLOP * (4 << level) / TURN:
        scaled += 0.0123  # or rounding might put two lines in columns of the wrong order
    rows = (np.interp(candidates["rho_low"], *polar.knots) * (8 << level) + 1e-6).astype(np.int64)
    keys = scaled.astype(np.int64) << 32 | rows >> 3 << 1 | (closes | (theta > np.pi) & ~opens)
    order = np.argsort(keys << 3 | rows & 7, kind="stable")
    keys, members, places = keys[order], candidates.take(order), np.arange(len(keys))
    ranks = places - np.maximum.accumulate(places * (np.diff(keys, prepend=-1) != 0))
    starts = np.flatnonzero(ranks % MEMBERS == 0)

    records = np.zeros(len(starts), dtype=BUNDLE)
    records["start"], records["count"] = starts, np.diff(starts, append=len(keys))
    records["late"] = keys[starts] & 1
    columns = np.flatnonzero(np.diff(keys[starts] >> 32, prepend=-1, append=-1))
    for name, extreme, sign in (("theta_low", np.minimum, -1), ("theta_high", np.maximum, 1)):
        thetas = extreme.reduceat(members["theta"], starts[columns[:-1]]) + sign * (spread + SLOP)
        records[name] = np.repeat(thetas, np.diff(columns))
    # A point's height over a line changes with θ at the rate of its distance along the line, and
    # that distance at the rate of at most its radius.
    middles, halves = (records["theta_high"] + [[1], [-1]] * records["theta_low"]) / 2
    records["by_x"], records["by_y"] = spread * np.sin(middles), spread * np.cos(middles)
    records["by_radius"] = spread * halves + SLOP
    lines = new_table(4 * len(starts), MEMBERS, np.float64, blank=False)
    lines["lanes"] = 0
    _enclose(records, members, lines["lanes"])
    return Bundles(records, columns, members, lines, spread)


@kernel
def _enclose(records: np.ndarray, members: Candidates, lines: Floats) -> None:
    """Fill in the members' lines, and give each bundle their ranges of ρ and their windows."""
    for b in range(len(records)):
        bundle = records[b]
        bundle.rho_low = bundle.angles[0, BEGIN] = bundle.angles[0, END] = np.inf
        bundle.angles[1, BEGIN] = bundle.angles[1, END] = -np.inf
        for m in range(bundle.count):
            member = members[bundle.start + m]
            lines[4 * b + COS, m], lines[4 * b + SIN, m] = (
                np.cos(member.theta),
                np.sin(member.theta),
            )
            lines[4 * b + LOW, m], lines[4 * b + HIGH, m] = member.rho_low, member.rho_high
            bundle.rho_low = min(bundle.rho_low, member.rho_low)
            bundle.rho_high = max(bundle.rho_high, member.rho_high)
            for end in range(2):
                bundle.seam[end] |= member.seam[end]
                if member.earliest[end] <= member.latest[end]:
                    bundle.angles[0, end] = min(bundle.angles[0, end], member.earliest[end])
                    bundle.angles[1, end] = max(bundle.angles[1, end], member.latest[end])


def set_borders(records: np.ndarray, sectors: Sectors) -> None:
    """Give each bundle the borders that its windows touch, and the sectors from first to last."""
    earliest = np.searchsorted(sectors.stops[1:], records["angles"][:, 0])
    latest = np.searchsorted(sectors.starts[:-1], records["angles"][:, 1], side="right") - 1
    records["earliest"], records["latest"] = earliest, latest
    records["foot"][:, 0] = np.searchsorted(sectors.stops[1:], records["theta_low"])
    records["foot"][:, 1] = np.searchsorted(sectors.starts[:-1], records["theta_high"], "right") - 1
    records["first"] = np.where(records["seam"][:, BEGIN], 0, earliest[:, BEGIN])
    records["last"] = np.where(records["seam"][:, END], len(sectors.starts) - 1, latest[:, END] + 1)


def steps_of(records: np.ndarray) -> Integers:
    """The sectors that each bundle touches. Their sum is the work of one sweep."""
    return np.maximum(records["last"] - records["first"] + 1, 0)
