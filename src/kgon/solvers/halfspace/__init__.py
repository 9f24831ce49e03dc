"""The heaviest halfspace in any dimension: the largest set of inequalities a·h > 0 that can hold.

Every subset that a halfspace cuts off is cut off by a hyperplane through no point, so only those
are searched, and ties need no rule. The table's shape decides the method:

    flats        few rows, or few errors: enumerate the vertices that can matter
    cones        up to five columns: branch and bound on cones of normals
    directions   long tables: branch on directions, which closes a gap in linear time
    groups       more columns: a bound from parts of the table, each solved by flats
    conflicts    very many columns: a bound from sets of rows that cannot all hold
"""

import operator
from collections.abc import Iterator
from functools import partial

import numpy as np

from kgon.arrays import Floats, Integers, positive_weight
from kgon.solvers.halfspace.cones import search_cones, search_near
from kgon.solvers.halfspace.conflicts import least_losses_of_conflicts
from kgon.solvers.halfspace.degenerate import common_null_vector, rank
from kgon.solvers.halfspace.directions import search_directions
from kgon.solvers.halfspace.flats import expected_work, search_flats
from kgon.solvers.halfspace.groups import least_losses_of_groups
from kgon.solvers.halfspace.local_search import SmoothedFits
from kgon.solvers.halfspace.rows import system_of
from kgon.solvers.halfspace.systems import System
from kgon.solvers.search import Search
from kgon.solvers.subsample import spaced

# These are by the number of axes, which is one more than the columns.
FLATS_WORK = {1: 1e6, 2: 1e6, 3: 2e6, 4: 1e7, 5: 6e7, 6: 2e9}  # beyond it, cones are quicker
MOST_UNSURE = {2: 8, 3: 8, 4: 16, 5: 200}  # flats that floats may leave to slow integers
FEWEST_FOR_DIRECTIONS = {4: 50_000, 5: 5_000, 6: 2_000, 7: 10_000}
MOST_FLAT_AXES, _MOST_EXACT_AXES = 14, 64
QUICK_WORK = 2e7  # flats are done before local search could pay
_EXACT_FACTOR = 4  # with three columns and no gap, cones alone are quicker for so many more rows
_FLATS_FACTOR = 8
_LONG = 50_000  # rows from which a guess pays even in the plane
_LOCAL_ENTRIES = 100_000  # tries at so many entries take about as long as a turn of a bound


def solve(points: Floats, weights: Integers, search: Search, lifted: bool = False) -> None:
    """Search all halfspaces or, if `lifted`, all balls. The witness is one part with one cut."""
    system = _full_rank(system_of(points, weights, lifted), search)
    (count, size), total = system.rows.shape, positive_weight(weights)
    errors = int(min(np.count_nonzero(weights > 0), np.count_nonzero(weights < 0)))
    local = SmoothedFits(system, total, search)
    inexact = search.gap > 0 or search.slack > 0  # then the cones would miss a perfect shape
    inexact &= size > 3 or not 0 < search.value < 0.9 * total  # a start shows that there is none
    unaided = (size == 4 or count > _LONG) and not search.cutoff  # with nothing to beat yet
    if expected_work(count, size, errors) > QUICK_WORK and (inexact or size > 4 or unaided):
        local.improve(4 if size > 5 else 1)
        if local.shape.any():
            errors = min(errors, int(np.count_nonzero(system.rows @ local.shape < 0)))
    work = expected_work(count, size, errors)
    if search.done:
        return
    if size <= MOST_FLAT_AXES and work <= _work_for_flats(points, size, search):
        search_flats(system, total, search, MOST_UNSURE.get(size, 5_000))
    fewest = FEWEST_FOR_DIRECTIONS.get(size, np.inf) * (1 if inexact or size > 4 else _EXACT_FACTOR)
    if count >= fewest and not search.done:
        search_directions(system, total, search, lifted)
    elif size <= 4 and local.shape.any() and not search.done:
        search_near(system, total, search, local.shape)
    if search.done:
        return
    if size in FLATS_WORK:
        search_cones(system, total, search)
    elif size <= MOST_FLAT_AXES:
        _search_beside(least_losses_of_groups(system, errors, search), local)
        search_flats(system, total, search)
    else:
        _search_beside(least_losses_of_conflicts(system, local.shape), local)


def _work_for_flats(points: Floats, size: int, search: Search) -> float:
    """The work up to which flats are the first choice."""
    work = FLATS_WORK.get(size, QUICK_WORK)
    if search.floor and size <= 4:  # a value to beat spares the cones more than the flats
        return work / _FLATS_FACTOR
    sample = np.sort(spaced(points, 128), axis=0)
    ties = np.count_nonzero(sample[1:] == sample[:-1], axis=0).max()
    return work * _FLATS_FACTOR if 3 * ties > len(sample) else work  # ties slow only the cones


def _full_rank(system: System, search: Search) -> System:
    """The system without axes that follow from the others, if that can help a proof."""
    count, size = system.rows.shape
    seen = rank(spaced(system.rows, 256))
    if seen < size <= _MOST_EXACT_AXES and seen <= MOST_FLAT_AXES:
        members = np.arange(count)
        while (null := common_null_vector(system, members, search)) is not None:
            axis = 1 + int(np.abs(null[1:]).argmax())  # never the constant, which `raw` relies on
            system = system.take(members, system.inside, axis)
    return system


def _search_beside(losses: Iterator[int], local: SmoothedFits) -> None:
    """Run local search beside a bound, until `search.done` or the bound's `losses` end."""
    search, tries = local.search, min(1 + _LOCAL_ENTRIES // local.system.rows.size, 8)
    turns = [partial(next, losses, None), partial(local.improve, tries)]
    while not search.done and (loss := search.map(operator.call, turns)[0]) is not None:
        search.tighten(local.total - loss)
