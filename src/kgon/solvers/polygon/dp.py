"""The dynamic program: an upper bound on every polygon around the anchor, and on each side's use.

A *path* leaves the seam on an opener, gives every sector to one candidate, and arrives on a closer.
It takes columns in order of θ, and has at most k vertices, each in a bin of a border that both its
candidates reach. Every polygon is such a path, and gains no less than it is worth.

Entry (border, bin) of the table is a vector: lane j holds the best path to that bin with at most j
earlier vertices. So one sweep, in time bundles × sectors, serves every k up to the number of lanes.
A sweep in the other direction gives the best way to finish, and the sum bounds a candidate's use.
"""

from typing import Any, NamedTuple

import numpy as np

from kgon.arrays import Flag, Floats, Integers
from kgon.compile.intrinsics import is_raised
from kgon.compile.jit import inner_kernel, kernel, signed, unsigned
from kgon.geometry.vectors import (
    added,
    filled,
    lanes_above,
    larger,
    largest_lane,
    load,
    load_lane,
    reversed_lanes,
    shifted,
    store,
)
from kgon.solvers.polygon.bundles import MEMBERS, Bundles
from kgon.solvers.polygon.candidates import BEGIN, END
from kgon.solvers.polygon.gains import (
    CORNER,
    GAIN,
    Reach,
    Table,
    note_gains,
    note_reach,
    vertex_bins,
)
from kgon.solvers.polygon.sectors import Contents, Grid

# A bundle's vectors in `Sweep.state`. Members are visited only in sectors that tell them apart.
_ON = 0  # for each member, the paths that were on it at its last visit
_WHOLE = MEMBERS  # for each member, the best whole paths through it
_TOP = 2 * MEMBERS  # the paths that are on any member
_FRESH = _TOP + 1  # those that came on since the last visit
_REST = _TOP + 2  # the ways to finish from the last visit
_SHARED = _TOP + 3  # the whole paths that any member may take
STATE = _TOP + 4


class Sweep(NamedTuple):
    """One thread's sweep, forwards or backwards."""

    towards: int
    """END to go forwards, BEGIN to go backwards."""
    seed: Table
    """One vector, 0 in the lanes that a path may set out in."""
    last_lane: int
    """The lane of a path that has all its vertices."""
    table: Table
    state: Table
    gains: Table
    keeps_gains: bool
    """Whether `gains` has room for every step, so that later sweeps need not read the points."""
    values: Floats
    """For each candidate the best path through it, if that beats the cutoff."""
    through: Floats
    """For each candidate the best path that arrives at the seam on it."""


class Opposite(NamedTuple):
    """The other sweep's table from entry `origin` on, or an empty one for no pruning."""

    table: Table
    origin: int
    cutoff: float


@kernel
def sweep_columns(
    points: Floats,
    grid: Grid,
    contents: Contents,
    bundles: Bundles,
    columns: Integers,
    sweep: Sweep,
    reach: Reach,
    opposite: Opposite,
    stop_flag: Flag,
) -> None:
    """Enter `columns` into the sweep's table, in their order.

    With an `opposite` table that has them entered too, each bundle's window ahead shrinks to where
    a path can beat the cutoff.
    """
    records, bins, ahead = bundles.records, contents.bins, sweep.towards
    for column in columns:
        start, stop = bundles.columns[column], bundles.columns[column + 1]
        first, last = note_reach(grid, records, start, stop, reach)
        for b in range(start, stop):
            records[b].state = MEMBERS + STATE * (b - start)
            _set_out(records[b], bundles.members, sweep)
        # All that the column writes to a border is there before any of it reads that border.
        for step in range(last - first + 1):
            sector = first + step if ahead == END else last - step
            if is_raised(stop_flag):
                return
            for b in range(start, stop):
                bundle = records[b]
                if not bundle.first <= sector <= bundle.last:
                    continue
                place = unsigned(2 * (bundle.offset + sector))
                near, far = signed(reach.near[place]), signed(reach.far[place])
                visit = bins[unsigned(near)].first < bins[unsigned(far + 1)].first
                visit |= sector == (bundle.last if ahead == END else bundle.first)
                slot = 2 * (bundle.slot + sector) * sweep.keeps_gains
                if (visit | sweep.keeps_gains) & (not bundle.known):
                    note_gains(points, contents, bundles, b, near, far, sweep.gains, slot)
                entering = _enter(bundle, sector - ahead, sweep, reach, opposite)
                if visit:
                    leaving = _visit(bundle, entering, sweep, slot)
                else:
                    leaving = _pass_by(bundle, entering, sweep.state, bins[unsigned(near)].below)
                _leave(bundle, sector - 1 + ahead, sweep, reach, opposite, leaving, visit)
        for b in range(start, stop):
            if records[b].first <= records[b].last:
                _arrive(records[b], bundles.members, sweep, opposite)


@inner_kernel
def _set_out(bundle: np.record, members: np.ndarray, sweep: Sweep) -> None:
    top, behind, state = filled(sweep.state, -np.inf), 1 - sweep.towards, bundle.state
    for i in range(STATE):
        store(sweep.state, state + i, top)
    for m in range(bundle.count * bundle.seam[behind]):
        member = members[bundle.start + m]
        if member.seam[behind]:
            store(sweep.state, state + _ON + m, added(load(sweep.seed, 0), member.price))
            top = larger(top, load(sweep.state, state + _ON + m))
    store(sweep.state, state + _TOP, top)
    bundle.won[0], bundle.won[1] = 1 << 30, -1
    bundle.pending = 0
    if not bundle.known:
        bundle.grazed = bundle.doubt = 0


@inner_kernel
def _puts_off(bundle: np.record, sweep: Sweep) -> bool:
    """A vertex moves a path up one lane. That is put off until the path leaves a bundle which may
    arrive at the seam, as a path that does arrive has no lane left for it.
    """
    return bundle.late == (sweep.towards == END)


@inner_kernel
def _enter(bundle: np.record, border: int, sweep: Sweep, reach: Reach, opposite: Opposite) -> Any:
    """The paths that may come onto the bundle at this border."""
    if not _in_window(bundle, 1 - sweep.towards, border):
        return filled(sweep.table, -np.inf)
    entering = _best_in(sweep.table, 0, reach, bundle, 1 - sweep.towards, border)
    if len(opposite.table) and _in_window(bundle, sweep.towards, border):  # it may own no sector
        rest = _best_in(opposite.table, opposite.origin, reach, bundle, sweep.towards, border)
        whole = added(shifted(entering), reversed_lanes(rest))
        if lanes_above(whole, opposite.cutoff):
            _widen_won(bundle, border)
            _raise(sweep.state, bundle.state + _SHARED, whole)
    return entering if _puts_off(bundle, sweep) else shifted(entering)


@inner_kernel
def _leave(
    bundle: np.record,
    border: int,
    sweep: Sweep,
    reach: Reach,
    opposite: Opposite,
    leaving: Any,
    visited: bool,
) -> None:
    """Write the paths that may leave the bundle at this border, and note those that can win."""
    ahead, vectors, state = sweep.towards, sweep.state, bundle.state
    if not _in_window(bundle, ahead, border):
        return
    put_off = _puts_off(bundle, sweep)
    written = shifted(leaving) if put_off else leaving
    near, far, first, stop = vertex_bins(reach, bundle, ahead, border)
    for half in range(first, stop):
        for entry in range(near, far + 1):
            _raise(sweep.table, entry + half * (len(sweep.table) >> 1), written)
    if not len(opposite.table):
        return
    rest = _best_in(opposite.table, opposite.origin, reach, bundle, ahead, border)
    rest = reversed_lanes(shifted(rest) if put_off else rest)
    if lanes_above(added(leaving, rest), opposite.cutoff):
        _widen_won(bundle, border)
        if visited:
            for m in range(bundle.count):
                _raise(vectors, state + _WHOLE + m, added(load(vectors, m), rest))
        else:
            _raise(vectors, state + _REST, added(rest, bundle.pending))
            _raise(vectors, state + _SHARED, added(load(vectors, state + _FRESH), rest))


@inner_kernel
def _pass_by(bundle: np.record, entering: Any, vectors: Table, gain: float) -> Any:
    """Take the bundle through a sector where all members gain the same. Returns what may leave."""
    top, fresh = bundle.state + _TOP, bundle.state + _FRESH
    store(vectors, fresh, added(larger(load(vectors, fresh), entering), gain))
    store(vectors, top, added(larger(load(vectors, top), entering), gain))
    bundle.pending += gain
    return load(vectors, top)


@inner_kernel
def _visit(bundle: np.record, entering: Any, sweep: Sweep, slot: int) -> Any:
    """Take each member through a sector. Returns what may leave.

    The paths that may leave each member are left at the start of `sweep.state`.
    """
    vectors, gains, state, pending = sweep.state, sweep.gains, bundle.state, bundle.pending
    fresh, rest = load(vectors, state + _FRESH), load(vectors, state + _REST)
    if lanes_above(rest, -np.inf):
        for m in range(state, state + bundle.count):
            _raise(vectors, _WHOLE + m, added(load(vectors, _ON + m), rest))
    nothing = leaving = top = filled(vectors, -np.inf)
    for m in range(bundle.count):
        gain, corner = load_lane(gains, slot + GAIN, m), load_lane(gains, slot + CORNER, m)
        on = larger(added(load(vectors, state + _ON + m), pending), fresh)
        staying = larger(added(on, gain), added(entering, corner))
        on = added(larger(on, entering), corner)
        store(vectors, state + _ON + m, staying)
        store(vectors, m, on)
        top, leaving = larger(top, staying), larger(leaving, on)
    store(vectors, state + _TOP, top)
    store(vectors, state + _FRESH, nothing)
    store(vectors, state + _REST, nothing)
    bundle.pending = 0
    return leaving


@inner_kernel
def _in_window(bundle: np.record, end: int, border: int) -> bool:
    inside = (bundle.first <= border) & (border < bundle.last)
    return (
        inside
        & (bundle.earliest[unsigned(end)] <= border)
        & (border <= bundle.latest[unsigned(end)])
    )


@inner_kernel
def _widen_won(bundle: np.record, border: int) -> None:
    bundle.won[0], bundle.won[1] = min(bundle.won[0], border), max(bundle.won[1], border)


@inner_kernel
def _raise(table: Table, entry: int, paths: Any) -> None:
    store(table, entry, larger(load(table, entry), paths))


@inner_kernel
def _best_in(
    table: Table, origin: int, reach: Reach, bundle: np.record, end: int, border: int
) -> Any:
    """The best of the entries in which the bundle may have this `end` at a border."""
    best = filled(table, -np.inf)
    nearest, farthest, first, stop = vertex_bins(reach, bundle, end, border)
    for half in range(first, stop):
        shift = half * (len(table) >> 1) - origin
        near, far = nearest + shift, farthest + shift
        best = larger(best, load(table, (near + far) >> 1))  # with both ends, that is often all
        best = larger(best, larger(load(table, near), load(table, far)))
        for entry in range(near + 1, far if far - near > 2 else 0):
            best = larger(best, load(table, entry))
    return best


@inner_kernel
def _arrive(bundle: np.record, members: np.ndarray, sweep: Sweep, opposite: Opposite) -> None:
    """Note the members' values and, when pruning, shrink the bundle's window ahead."""
    ahead, state, pruning, arrives = sweep.towards, bundle.state, len(opposite.table), False
    bundle.known = sweep.keeps_gains
    for m in range(bundle.count):
        i, through = bundle.start + m, -np.inf
        if members[i].seam[ahead] & bundle.seam[ahead]:
            through = load_lane(sweep.state, state + _ON + m, sweep.last_lane) + members[i].price
            sweep.through[i] = through
            arrives |= through > opposite.cutoff
        if pruning:
            whole = larger(
                load(sweep.state, state + _WHOLE + m), load(sweep.state, state + _SHARED)
            )
            sweep.values[i] = max(through, largest_lane(whole))
    if pruning:
        bundle.earliest[ahead], bundle.latest[ahead] = bundle.won[0], bundle.won[1]
        bundle.seam[ahead] = arrives
        if not arrives and ahead == END:
            bundle.last = bundle.won[1] + 1 if bundle.won[1] >= 0 else -1
        if not arrives and ahead == BEGIN:
            bundle.first = bundle.won[0]
