"""Search all normals, best cone first where few are ever open, and otherwise in rounds.

A round is depth first, so it needs little memory, and it drops every cone that cannot beat its
aim, so it ends with a new bound. Each round is planned to cost several times all those before it.
"""

import functools
import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from kgon.arrays import Floats
from kgon.geometry.exact import Exact, to_integers
from kgon.geometry.lanes import LANES
from kgon.solvers.halfspace.blocks import CONE, DEEPEST, Stack, live_members
from kgon.solvers.halfspace.degenerate import has_few_members, resolve
from kgon.solvers.halfspace.depth_first import begin, descend
from kgon.solvers.halfspace.flats import surely_lose
from kgon.solvers.halfspace.systems import Cone, System
from kgon.solvers.search import Search, Step, branch_and_bound
from kgon.solvers.subsample import spaced

BUDGET = 200_000  # words that one step visits: some milliseconds
PASSES = 100  # or this many for each word that it had to load
_MOST_DEGENERATE = 8
_FEW = 32  # rows on which flats cost less than one exact step
_GROWTH = 8
_BATCH = 16
_NEAR = 0.04  # the width of the cone around a guess, as a share of one of the first


def is_small(system: System) -> bool:
    """Whether the search will be over before threads, rounds or guesses could pay."""
    count, size = system.rows.shape
    return count * 12**size < 30_000_000


def search_cones(system: System, total: int, search: Search) -> None:
    """Search until `search.done`. A normal is worth `total` less the mass that it loses."""
    count, size = system.rows.shape
    if size <= 3 or is_small(system):
        search_round(system, total, search, _fan(system), depth_first=False)
        return
    floor, rounds = search.floor, [(total - search.bound, 0)]
    lighter = min(total, int(system.masses.sum()) - total)
    noise = float(np.median(spaced(system.masses, 256))) * (1 + math.sqrt(count) / 4)
    while not search.done:
        least = min(total - search.value, lighter)
        aim = _next_aim(rounds, min(total - search.cutoff, least), least + noise)
        search.floor = max(floor, total - aim)
        rounds.append((aim, search_round(system, total, search, _fan(system), depth_first=True)))
        search.floor = floor


def search_near(system: System, total: int, search: Search, normal: Floats) -> None:
    """Offer the best normal that one step finds in a narrow cone around this one.

    Depth first, the proof meets the best normal late, and without it takes nearly twice as long.
    """
    shares = [(np.linalg.solve(cone.corners.T, normal), cone.corners) for cone in _fan(system)]
    share, corners = max(shares, key=lambda pair: pair[0].min())  # the cone that holds it
    narrow = normal / share.sum() + _NEAR * (corners - corners.mean(axis=0))
    cone = Cone.spanning(system, to_integers(narrow)[0])
    _, loss, best, _ = _search_cone(cone, total - search.cutoff, total - search.value, search)
    search.offer(total - loss, lambda: system.witness(best))


def _next_aim(rounds: list[tuple[int, int]], goal: int, pole: float) -> int:
    """The loss to prove next, given the (loss, work) of each round and the `goal` that ends all.

    Work grows roughly as a power of the distance to `pole`, which lies a little beyond the goal.
    """
    (proven, work), shrink = rounds[-1], 0.6
    if len(rounds) > 2 and proven < goal:
        earlier, less = rounds[-2]
        power = math.log(max(work / less, 1.1)) / math.log1p((proven - earlier) / (pole - proven))
        shrink = _GROWTH ** (-1 / power)
    if proven >= goal or (pole - proven) * shrink**2 <= pole - goal:
        return max(goal, proven + 1)
    return max(int(pole - (pole - proven) * shrink), proven + 1)


def search_round(
    system: System, total: int, search: Search, roots: list[Cone], depth_first: bool
) -> int:
    """Search the `roots` until `search.done`, and return the work that it took."""
    bound, works = search.bound, [1]

    def bounded(cones: Iterable[Cone]) -> list[tuple[int, Cone]]:
        """Among cones with one bound, the newest goes first."""
        return [(bound if depth_first else total - cone.lost, cone) for cone in cones]

    def expand(cone: Cone, cutoff: int) -> Step[Cone]:
        if cone.lost >= total - cutoff or search.stopped:
            return Step()
        # On a grid, the few rows that meet in a degenerate cone mostly lose too much anywhere.
        few = cone.system is system and len(cone.members) <= _FEW and len(cone.corners) > 3
        room = total - cutoff - cone.lost
        if cone.degenerate and few and surely_lose(system, cone.members, room, search.stop):
            return Step()
        derived = cone.system is not system and len(cone.members) > 0  # floats have failed there
        if cone.degenerate or (derived and has_few_members(cone)):
            return Step(bounded(resolve(cone, search)))
        children, loss, normal, work = _search_cone(
            cone, total - cutoff, total - search.value, search
        )
        works.append(work)
        return Step(bounded(reversed(children)), total - loss, lambda: cone.system.witness(normal))

    branch_and_bound(search, bounded(roots), expand, 1 if is_small(system) else _BATCH)
    return sum(works)


def _fan(system: System) -> list[Cone]:
    """Cones that cover all normals: each leaves out one corner of a simplex around the origin.

    The simplex is stretched to suit the rows. Its corners add up to exactly 0.
    """
    count, size = system.rows.shape
    sample = spaced(system.rows, 256)
    squares, axes = np.linalg.eigh(sample.T @ sample)
    simplex = _simplex(size) @ (axes / np.sqrt(np.maximum(squares, squares[-1] * 1e-14))).T
    whole = np.rint(simplex * (2.0**47 / np.abs(simplex).sum(axis=1).max())).astype(np.int64)
    whole[-1] = -whole[:-1].sum(axis=0)
    exact: Exact = whole.astype(object)
    members, corners, path = np.arange(count), whole / 2.0**48, np.empty((0, 3))
    fans = ~np.eye(size + 1, dtype=np.bool_)
    return [Cone(system, members, 0, corners[fan], exact[fan], path) for fan in fans]


@functools.cache
def _simplex(size: int) -> Floats:
    """A regular simplex, turned at random so that no corner lies on a hyperplane of a grid."""
    corners = np.random.default_rng(0).normal(size=(size + 1, size))
    return np.linalg.qr(corners - corners.mean(axis=0))[0]


def _search_cone(
    cone: Cone, limit: int, least: int, search: Search
) -> tuple[list[Cone], int, Floats, int]:
    """Search a cone for a while, for losses below `limit`.

    Returns the cones left open, the least loss (at most `least`) with its normal, and the work.
    """
    system, count, size = cone.system, len(cone.members), len(cone.corners)
    words, depth = -(-count // LANES), len(cone.path)
    cones, corners = np.empty(DEEPEST + 3, CONE), np.empty((DEEPEST + 3, size, size))
    room = words + words // 2 + 16  # each packing leaves at most a third
    blocks, tags = np.empty((room, size, LANES)), np.empty((room, 2 * LANES), np.int64)
    signs = np.empty((16 * words + DEEPEST, 2 * size + 1), np.int64)
    path, best = np.empty((DEEPEST + 1, 3)), np.empty(size)
    path[1 : depth + 1], corners[0] = cone.path, cone.corners
    last = cone.path[-1] if depth else (0, 0, 0)
    cones[0] = (0, words, 0, count, cone.lost, depth, count, cone.idle - 1, 0, *last)
    stack = Stack(cones, corners, blocks, tags, signs)
    least = begin(system.rows, system.masses, cone.members, stack, least, best)
    children: list[Cone] = []
    height, allowed = 1, max(BUDGET, PASSES * words)
    budget = allowed
    while height and not search.stopped:
        if budget > 0 and len(children) < _MOST_DEGENERATE:
            height, least, budget = descend(
                stack, height, path, limit, least, best, budget, search.stop
            )
        if not height:
            break
        height -= 1
        top = cones[height]
        if top["lost"] < min(limit, least):
            members = np.empty(top["live"], np.int64)
            live_members(top, tags, signs, members)
            path[top["depth"]] = top["moved"], top["towards"], top["share"]
            child = replace(
                cone,
                members=members,
                lost=int(top["lost"]),
                corners=corners[height].copy(),
                path=path[1 : top["depth"] + 1].copy(),
                idle=int(top["idle"]),
                degenerate=bool(top["degenerate"]),
            )
            children.append(child)
    return children, least, best, allowed - budget
