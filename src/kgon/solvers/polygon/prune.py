"""One pass over a node's candidates: sweep both ways, and keep of each what can still win.

The two sweeps meet in the middle, so two threads share the work evenly:

    stage 1    forwards over the first half      backwards over the second     gives the bound
    stage 2    forwards over the second half     backwards over the first      prunes
    stage 3    forwards over the first half      backwards over the second     prunes what is left

Pruning reads a copy of the other table, taken after a whole block of columns. That lets the
candidates of a block meet out of order, which keeps a few too many; the bound does not suffer.
"""

from typing import NamedTuple

import numpy as np

from kgon.arrays import Floats, Integers
from kgon.geometry.vectors import new_table
from kgon.solvers.polygon.bundles import CLOSE, MEMBERS, Bundles, steps_of
from kgon.solvers.polygon.candidates import BEGIN, END
from kgon.solvers.polygon.dp import STATE, Opposite, Sweep, Table, sweep_columns
from kgon.solvers.polygon.gains import most_steps, new_reach
from kgon.solvers.polygon.sectors import Contents, Grid, Sectors, bin_count
from kgon.solvers.search import Search

_COPIES_BYTES = 200e6
_STEP_BYTES = 40  # of copies for each step, or they would take longer than the sweeps
WORTH_THREADS = 20_000  # steps


class Relaxation(NamedTuple):
    """Bundles on a grid with the points in it: all that a sweep reads."""

    points: Floats
    sectors: Sectors
    grid: Grid
    contents: Contents
    bundles: Bundles


class Pruned(NamedTuple):
    best: float
    """The gain of the best path."""
    values: Floats
    """For each candidate, no less than the best path through it if that beats the cutoff."""
    through: Floats
    """For each opener and closer, the best path on which it crosses the seam."""


def prune(
    relaxation: Relaxation, sides: int, precision: type, cutoff: float, search: Search
) -> Pruned | None:
    """None if no path beats `cutoff`, or the search has stopped. The bundles' windows shrink."""
    steps = steps_of(relaxation.bundles.records)
    blocks = _blocks(relaxation, steps, _halves(relaxation) * _lanes(sides) * precision().nbytes)
    through = np.full(len(relaxation.bundles.members), -np.inf)
    gains = _room_for_gains(relaxation, steps, precision, search)
    sweepers = forward, backward = [
        _Sweeper(
            relaxation,
            _new_sweep(relaxation, sides, precision, way, gains, through),
            blocks,
            search,
        )
        for way in (END, BEGIN)
    ]
    first, second = blocks[: len(blocks) // 2], blocks[len(blocks) // 2 :]

    def stage(ahead: list[_Block], back: list[_Block], pruning: bool, copying: bool) -> None:
        def run(way: int) -> None:
            for block in (ahead, back[::-1])[way]:
                if search.stopped:
                    return
                opposite = sweepers[1 - way].copies.pop(block.columns[0]) if pruning else None
                sweepers[way].enter(block, opposite, cutoff, copying)

        list((search.map if steps.sum() > WORTH_THREADS else map)(run, (0, 1)))

    stage(first, second, pruning=False, copying=True)
    joined = forward.sweep.table["lanes"] + backward.sweep.table["lanes"][:, ::-1]
    best = max(float(joined.max()), through.max())
    if best <= cutoff:
        return None
    stage(second, first, pruning=True, copying=True)
    for sweeper in sweepers:
        sweeper.sweep.table["lanes"] = -np.inf
    stage(first, second, pruning=True, copying=False)
    values = np.minimum(forward.sweep.values, backward.sweep.values)
    return None if search.stopped else Pruned(best, values, through)


class _Block(NamedTuple):
    columns: Integers
    entries: slice
    """Those of a table that these columns touch."""


def _blocks(relaxation: Relaxation, steps: Integers, entry_bytes: int) -> list[_Block]:
    """An even number of blocks with about equal work, if there are columns enough."""
    records, columns, ranges = (
        relaxation.bundles.records,
        relaxation.bundles.columns,
        relaxation.grid.ranges,
    )
    table_bytes = bin_count(relaxation.grid, -2) * entry_bytes
    room = min(_COPIES_BYTES, _STEP_BYTES * steps.sum())
    count = 2 * int(max(min(room / table_bytes / 2, 4 + steps.sum() / 50_000, 24), 2))
    before = np.append(0, np.cumsum(steps))[columns[:-1]]
    starts = np.unique(np.searchsorted(before, np.arange(count) * (steps.sum() / count)))
    starts = starts[starts < len(before)]
    entries = np.append(ranges[0, 1::2] + ranges[1, 1::2], bin_count(relaxation.grid, -2))
    lows = entries.take(np.minimum.reduceat(records["first"], columns[starts]), mode="clip")
    highs = entries.take(np.maximum.reduceat(records["last"], columns[starts]), mode="clip")
    slices = map(slice, lows.tolist(), np.maximum(highs, lows + 1).tolist())
    return list(map(_Block, np.split(np.arange(len(before)), starts[1:]), slices))


def _halves(relaxation: Relaxation) -> int:
    """A table needs its second half only if some side may be close."""
    return 1 + int(relaxation.bundles.records["rho_low"].min() < CLOSE)


def _lanes(sides: int) -> int:
    return 8 if sides <= 8 else 32


def _room_for_gains(
    relaxation: Relaxation, steps: Integers, precision: type, search: Search
) -> Table | None:
    """Where bins are crowded, it pays to keep every step's gains for the later sweeps."""
    records, size = relaxation.bundles.records, int(2 * steps.sum())
    crowded = len(relaxation.contents.points) > len(relaxation.contents.bins)
    if not crowded or size * MEMBERS * precision().nbytes > search.budget.memory / 4:
        return None
    records["slot"] = np.cumsum(steps) - steps - records["first"]
    return new_table(size, MEMBERS, precision, blank=False)


def _new_sweep(
    relaxation: Relaxation,
    sides: int,
    precision: type,
    towards: int,
    gains: Table | None,
    through: Floats,
) -> Sweep:
    # The forward sweep sets out so many lanes up that its vectors join the backward ones reversed.
    lanes = _lanes(sides)
    spent, seed = (lanes - sides) * (towards == END), new_table(1, lanes, precision)
    seed["lanes"][0, spent:] = 0
    widest = np.diff(relaxation.bundles.columns).max()
    return Sweep(
        towards=towards,
        seed=seed,
        last_lane=spent + sides - 1,
        table=new_table(
            _halves(relaxation) * (bin_count(relaxation.grid, -2) + 1), lanes, precision
        ),
        state=new_table(MEMBERS + STATE * widest, lanes, precision, blank=False),
        gains=new_table(2, MEMBERS, precision) if gains is None else gains,
        keeps_gains=gains is not None,
        values=np.full(len(through), -np.inf),
        through=through,
    )


class _Sweeper:
    """A sweep with its notes, and its table as it stood after each block."""

    def __init__(
        self, relaxation: Relaxation, sweep: Sweep, blocks: list[_Block], search: Search
    ) -> None:
        self.relaxation, self.sweep, self.stop = relaxation, sweep, search.stop
        self.reach = new_reach(relaxation.grid, most_steps(relaxation.bundles))
        self.copies: dict[int, Table] = {}
        # One allocation for all copies gets huge pages, which are far quicker to touch.
        size = sum(block.entries.stop - block.entries.start for block in blocks)
        self.halves = sweep.table.reshape(_halves(relaxation), -1)
        self.room = np.empty(len(self.halves) * size, dtype=sweep.table.dtype)

    def enter(self, block: _Block, other: Table | None, cutoff: float, copying: bool) -> None:
        (points, _, grid, contents, bundles), sweep, reach = self.relaxation, self.sweep, self.reach
        columns = block.columns if sweep.towards == END else block.columns[::-1].copy()
        opposite = Opposite(
            sweep.table[:0] if other is None else other, block.entries.start, cutoff
        )
        sweep_columns(points, grid, contents, bundles, columns, sweep, reach, opposite, self.stop)
        if copying:
            entries = self.halves[:, block.entries]
            copy, self.room = self.room[: entries.size], self.room[entries.size :]
            copy.reshape(entries.shape).view(np.uint8)[:] = entries.view(np.uint8)
            self.copies[block.columns[0]] = copy
