"""Recover one best path, by the same dynamic program on the few candidates that reach it."""

from typing import NamedTuple

import numpy as np

from kgon.arrays import Floats, Integers
from kgon.compile.jit import inner_kernel, kernel, signed
from kgon.geometry.vectors import load_lane, new_table
from kgon.solvers.polygon.bundles import MEMBERS, Bundles, steps_of
from kgon.solvers.polygon.candidates import BEGIN, END, Candidates
from kgon.solvers.polygon.gains import (
    CORNER,
    GAIN,
    Reach,
    new_reach,
    note_gains,
    note_reach,
    vertex_bins,
)
from kgon.solvers.polygon.prune import Pruned, Relaxation
from kgon.solvers.polygon.sectors import Contents, Grid, bin_count

# A path up to the end of a side. Link 0 is no path.
LINK = np.dtype([("gain", float), *((name, np.int64) for name in ("member", "sector", "previous"))])
_MOST_LINKS = 1 << 22


class Path(NamedTuple):
    sides: Candidates
    """From the opener to the closer; none if the path was not found."""
    sectors: Integers
    """The first that each owns."""


def best_path(relaxation: Relaxation, pruned: Pruned, sides: int, precision: type) -> Path:
    """Among cells it may give up on a path with very many ties, and among lines it never does."""
    points, sectors, grid, contents, bundles = relaxation
    members = np.flatnonzero(pruned.values >= pruned.best)
    homes = np.searchsorted(bundles.records["start"], members, side="right") - 1
    columns = np.searchsorted(bundles.columns, homes, side="right")
    starts = np.flatnonzero(np.diff(columns, prepend=-1, append=-1))
    used, homes = np.unique(homes, return_inverse=True)
    lines = bundles.lines.view(np.uint8).reshape(len(bundles.records), -1)[used]
    bundles = bundles._replace(
        records=bundles.records.take(used), lines=lines.ravel().view(bundles.lines.dtype)
    )
    steps = int(np.add.reduceat(steps_of(bundles.records), homes[starts[:-1]]).max())
    notes = new_reach(grid, steps), new_table(2, MEMBERS, precision)
    room, link = 1 << 12, -1
    while link < 0 and (room < _MOST_LINKS or sectors.rays):
        room *= 16
        links, table = (
            np.zeros(room, LINK),
            np.zeros((2, bin_count(grid, -2), sides), dtype=np.int32),
        )
        on = np.zeros((len(members), sides + 1), dtype=LINK)
        chosen = np.array([members, homes])
        link = _trace(points, grid, contents, bundles, chosen, starts, *notes, table, on, links)
    taken: list[int] = []
    while link > 0:
        taken.insert(0, link)
        link = links[link]["previous"]
    return Path(bundles.members.take(links["member"][taken]), links["sector"][taken])


@kernel
def _trace(
    points: Floats,
    grid: Grid,
    contents: Contents,
    bundles: Bundles,
    chosen: Integers,
    starts: Integers,
    reach: Reach,
    gains: np.ndarray,
    table: np.ndarray,
    on: np.ndarray,
    links: np.ndarray,
) -> int:
    """The best path's last link, over `chosen` members and their bundles; −1 if links run out.

    `on[i, j]` is the best path on a member with at most j vertices, and `table` holds links.
    """
    records, sides = bundles.records, table.shape[2]
    links[0].gain = links[1].gain = -np.inf
    used = 2
    for column in range(len(starts) - 1):
        start, stop = chosen[1, starts[column]], chosen[1, starts[column + 1] - 1] + 1
        first, last = note_reach(grid, records, start, stop, reach)
        for sector in range(first, last + 1):
            for i in range(starts[column], starts[column + 1]):
                bundle, member = records[chosen[1, i]], bundles.members[chosen[0, i]]
                if not bundle.first <= sector <= bundle.last:
                    continue
                if used + sides >= len(links):
                    return -1
                place, m = 2 * (bundle.offset + sector), chosen[0, i] - bundle.start
                near, far = signed(reach.near[place]), signed(reach.far[place])
                if i == starts[column] or chosen[1, i] != chosen[1, i - 1]:
                    note_gains(points, contents, bundles, chosen[1, i], near, far, gains, signed(0))
                gain, corner = load_lane(gains, GAIN, m), load_lane(gains, CORNER, m)
                begins = (
                    max(bundle.earliest[BEGIN], bundle.first) < sector <= bundle.latest[BEGIN] + 1
                )
                ends = bundle.earliest[END] <= sector <= min(bundle.latest[END], bundle.last - 1)
                for lane in range(sides + 1):
                    path, source = on[i, lane], 0
                    if sector == bundle.first:
                        opens = member.seam[BEGIN] & bundle.seam[BEGIN]
                        path.gain = member.price if opens else -np.inf
                    if begins and lane:
                        source = _best_link(table, links, reach, bundle, sector - 1, lane - 1)
                    link, fresh = links[used], links[source].gain + corner
                    link.gain, link.member = path.gain + corner, chosen[0, i]
                    link.sector, link.previous = path.sector, path.previous
                    path.gain += gain
                    if fresh > link.gain:
                        link.gain, link.sector, link.previous = fresh, sector, source
                    if fresh > path.gain:
                        path.gain, path.sector, path.previous = fresh, sector, source
                    if ends and lane < sides:
                        used += _write_link(table, links, reach, bundle, sector, lane, used)
                if sector == bundle.last and member.seam[END] & bundle.seam[END]:
                    path, link = on[i, sides], links[1]
                    if path.gain + member.price > link.gain:
                        link.gain, link.member = path.gain + member.price, chosen[0, i]
                        link.sector, link.previous = path.sector, path.previous
    return int(links[1].gain > -np.inf)


@inner_kernel
def _best_link(
    table: np.ndarray, links: np.ndarray, reach: Reach, bundle: np.record, border: int, lane: int
) -> int:
    best = signed(0)
    near, far, first, stop = vertex_bins(reach, bundle, signed(BEGIN), border)
    for half in range(first, stop):
        for entry in range(near, far + 1):
            if links[table[half, entry, lane]].gain > links[best].gain:
                best = signed(table[half, entry, lane])
    return best


@inner_kernel
def _write_link(
    table: np.ndarray,
    links: np.ndarray,
    reach: Reach,
    bundle: np.record,
    border: int,
    lane: int,
    link: int,
) -> bool:
    """Enter the link wherever it is the best, and say whether it is anywhere."""
    written = False
    near, far, first, stop = vertex_bins(reach, bundle, signed(END), border)
    for half in range(first, stop):
        for entry in range(near, far + 1):
            if links[link].gain > links[table[half, entry, lane]].gain:
                table[half, entry, lane], written = link, True
    return written
