"""The heaviest convex set, of any number of sides, in O(m³ + m n log n) for m positives.

It is the hull of some positives: an upper and a lower chain of `edges` from a first corner to a
last. Taking edges in order of slope keeps every chain convex, and one vector carries the chains
from 32 first corners at once. The positives inside a polygon have a hull that is worth no less than
the polygon, so the hulls that beat a cutoff also say where such a polygon can be.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from kgon.arrays import Floats, Integers, Mask
from kgon.compile.jit import kernel, signed
from kgon.geometry.predicates import orientation
from kgon.geometry.vectors import added, lanes_above, larger, load, new_table, store
from kgon.solvers.polygon.cuts import cuts_of
from kgon.solvers.polygon.edges import Edges, all_edges
from kgon.solvers.search import Search

SINGLE_EXACT = 2**22  # sums of weights up to this are exact in float32, with room to spare
_LANES = 32
_BATCH = 12  # vectors, after which the edges are thinned out
Table = np.ndarray


@dataclass(frozen=True)
class Hulls:
    """The hulls that start at one of `firsts` and use only the edges of `chains`."""

    points: Floats
    corners: Integers
    corner_weights: Floats
    firsts: Integers
    chains: list[Edges]
    magnitude: int
    """No sum that matters is larger."""
    search: Search

    @staticmethod
    def of(points: Floats, weights: Integers, shear: float, cutoff: int, search: Search) -> "Hulls":
        """All that may beat `cutoff`."""
        corners, near = np.flatnonzero(weights > 0), among_positives(points, weights)
        magnitude, onwards = int(np.abs(weights[near]).sum()), np.cumsum(weights[corners][::-1])
        firsts = np.arange(max(int((onwards > cutoff).sum()), 1))
        chains = all_edges(
            points[near], weights[near], shear, cutoff, _precision(magnitude), search
        )
        corner_weights = weights[corners].astype(np.float64)
        return Hulls(points, corners, corner_weights, firsts, chains, magnitude, search)

    @cached_property
    def scores(self) -> Floats:
        """The best value from each of `firsts`; minus infinity for those left when time ran out."""
        scores = np.full(len(self.firsts), -np.inf)

        def score(start: int, chains: list[Edges]) -> None:
            firsts = self.firsts[start : start + _LANES]
            best = np.add(*self._ends(firsts, chains)).max(axis=0)
            scores[start : start + _LANES] = best[: len(firsts)]

        self._in_lanes(self.firsts, score)
        return scores

    def best_ring(self) -> Integers:
        """The corners of a best hull, counterclockwise from its first back to its first."""
        first = self.firsts[np.argmax(self.scores)]
        last = signed(np.argmax(np.add(*self._ends(np.array([first]), self.chains))[:, 0]))
        upper, lower = (_retrace(chain, len(self.corners), first, last) for chain in self.chains)
        return self.corners[np.concatenate([lower[::-1], upper[1:]])]

    def reweighted(self, point: int, change: int) -> "Hulls":
        """The same hulls, with `change` added to the weight of one positive."""
        rank, places = signed(np.searchsorted(self.corners, point)), self.points[self.corners]
        magnitude = self.magnitude + abs(change)
        chains = _copied(self.chains, magnitude)
        for chain, upper in zip(chains, (True, False), strict=True):
            _reweigh(places, chain, upper, rank, float(change))
        weights = self.corner_weights + change * (self.corners == point)
        return replace(self, corner_weights=weights, chains=chains, magnitude=magnitude)

    def above(self, cutoff: int) -> "Hulls":
        """Only the first corners and the edges of the hulls that beat `cutoff`."""
        firsts = self.firsts[self.scores > cutoff]
        used = np.zeros((2, len(self.corners), len(self.corners)), dtype=np.bool_)  # by tail, head

        def mark(start: int, chains: list[Edges]) -> None:
            some = firsts[start : start + _LANES]
            ends, closing = self._ends(some, chains), self._table(len(self.corners))
            for side, chain in enumerate(chains):
                closing["lanes"] = ends[1 - side] + self._first_weights(some) * (side == 0)
                log = new_table(len(chain.gains), _LANES, chain.gains.dtype.type, blank=False)
                notes = self._opening(some), closing, log, np.zeros(len(log), dtype=np.bool_)
                _mark_used(chain, *notes, float(cutoff), used[side])

        self._in_lanes(firsts, mark)
        chains = [
            chain.only(used[side, chain.tails, chain.heads])
            for side, chain in enumerate(self.chains)
        ]
        return replace(self, firsts=firsts, chains=chains)

    def reached(self) -> Mask:
        """The corners that a hull may hold: those within some upper edge and some lower one."""
        places, within = self.points[self.corners], np.zeros((2, len(self.corners)), dtype=np.bool_)
        for chain, inward, marks in zip(self.chains, (-1, 1), within, strict=True):
            _mark_within(places, chain, inward, marks)
        return within[0] & within[1]

    def _in_lanes(self, firsts: Integers, work: Callable[[int, list[Edges]], None]) -> None:
        """Call `work` for each vector of `firsts`, with edges enough: none before those matters."""
        chains, search = self.chains, self.search

        def unless_stopped(start: int, chains: list[Edges]) -> None:
            if not search.stopped:
                work(start, chains)

        for start in range(0, len(firsts), _BATCH * _LANES):
            if search.stopped:
                return
            if start or firsts[0] > len(self.corners) // 4:
                chains = search.map(partial(Edges.onwards, corner=firsts[start]), chains)
            starts = range(start, min(start + _BATCH * _LANES, len(firsts)), _LANES)
            search.map(partial(unless_stopped, chains=chains), starts)

    def _ends(self, firsts: Integers, chains: list[Edges]) -> list[Floats]:
        """The best upper chain with its first corner, and the best lower, by last corner."""
        tables = [self._opening(firsts) for _ in chains]
        for chain, table in zip(chains, tables, strict=True):
            _extend(chain, table)
        return [tables[0]["lanes"] + self._first_weights(firsts), tables[1]["lanes"]]

    def _first_weights(self, firsts: Integers) -> Floats:
        return np.append(self.corner_weights[firsts], np.zeros(_LANES - len(firsts)))

    def _opening(self, firsts: Integers) -> Table:
        table = self._table(len(self.corners))
        table["lanes"][firsts, np.arange(len(firsts))] = 0
        return table

    def _table(self, entries: int) -> Table:
        return new_table(entries, _LANES, _precision(self.magnitude))


def among_positives(points: Floats, weights: Integers) -> Integers:
    """The points in the box around the positives. No hull holds any other."""
    positives = np.flatnonzero(weights > 0)
    heights, between = points[positives, 1], points[positives[0] : positives[-1] + 1, 1]
    return positives[0] + np.flatnonzero((heights.min() <= between) & (between <= heights.max()))


def _precision(magnitude: int) -> type:
    return np.float32 if magnitude < SINGLE_EXACT else np.float64


def _copied(chains: list[Edges], magnitude: int) -> list[Edges]:
    return [chain._replace(gains=chain.gains.astype(_precision(magnitude))) for chain in chains]


def ring_cuts(points: Floats, ring: Integers) -> Mask:
    """The points that each side of a hull keeps. Two more cuts end a hull that is one point."""
    cuts, places = (
        cuts_of(points, np.hstack([points[ring[:-1]], points[ring[1:]]])),
        np.arange(len(points)),
    )
    cuts[np.arange(len(cuts)), ring[:-1]] = True
    return np.vstack([cuts, places >= ring.min(), places <= ring.max()])


@kernel
def _extend(chain: Edges, table: Table) -> None:
    for edge in range(len(chain.gains)):
        longer = added(load(table, chain.tails[edge]), chain.gains[edge])
        store(table, chain.heads[edge], larger(load(table, chain.heads[edge]), longer))


@kernel
def _mark_used(
    chain: Edges,
    opening: Table,
    closing: Table,
    log: Table,
    logged: Mask,
    cutoff: float,
    used: Mask,
) -> None:
    """Mark the edges on a winning hull. `closing` starts with what the other chain adds.

    The way back undoes the few changes to `opening`, so each edge meets it as it was in its turn.
    """
    count = 0
    for edge in range(len(chain.gains)):
        tail, head = chain.tails[edge], chain.heads[edge]
        longer = added(load(opening, tail), chain.gains[edge])
        if lanes_above(longer, load(opening, head)):
            store(log, count, load(opening, head))
            store(opening, head, larger(load(opening, head), longer))
            count, logged[edge] = count + 1, True
    for edge in range(len(chain.gains) - 1, -1, -1):
        tail, head = chain.tails[edge], chain.heads[edge]
        if logged[edge]:
            count -= 1
            store(opening, head, load(log, count))
        onward = added(load(closing, head), chain.gains[edge])
        if lanes_above(added(load(opening, tail), onward), cutoff):
            used[tail, head] = True
            store(closing, tail, larger(load(closing, tail), onward))


@kernel
def _reweigh(corners: Floats, chain: Edges, upper: bool, rank: int, change: float) -> None:
    for edge in range(len(chain.gains)):
        tail, head = signed(chain.tails[edge]), signed(chain.heads[edge])
        if tail < rank <= head:
            side = orientation(corners, tail, head, rank)
            chain.gains[edge] += change * (side <= 0) if upper else -change * (side < 0)


@kernel
def _mark_within(corners: Floats, chain: Edges, inward: int, within: Mask) -> None:
    for edge in range(len(chain.gains)):
        tail, head = signed(chain.tails[edge]), signed(chain.heads[edge])
        for rank in range(tail, head + 1):
            if not within[rank]:
                within[rank] = orientation(corners, tail, head, rank) * inward >= 0


def _retrace(chain: Edges, count: int, first: int, last: int) -> Integers:
    """The corners of the best chain, from `last` back to `first`."""
    best, arrival = np.full(count, -np.inf), np.full(count, -1)
    best[first], previous = 0, np.empty(len(chain.gains), dtype=np.int32)
    _link_edges(chain, best, arrival, previous)
    corners, edge = [last], arrival[last]
    while edge >= 0:
        corners.append(int(chain.tails[edge]))
        edge = previous[edge]
    return np.array(corners)


@kernel
def _link_edges(chain: Edges, best: Floats, arrival: Integers, previous: np.ndarray) -> None:
    """Note the last edge of the `best` chain to each corner, and the edge before each such edge."""
    for edge in range(len(chain.gains)):
        tail, head = chain.tails[edge], chain.heads[edge]
        if best[tail] + chain.gains[edge] > best[head]:
            best[head], previous[edge] = best[tail] + chain.gains[edge], arrival[tail]
            arrival[head] = edge
