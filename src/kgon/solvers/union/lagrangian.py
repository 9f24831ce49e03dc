"""A lower bound on the errors of a union of sets, one from each of several lists.

The errors are the gains that the union misses plus the costs that it holds. Give each gain a price
of at most its weight, and split each cost among the lists. Then

    errors >= the sum of the gains' prices − the sum over the lists of their best set's worth,

where a set is worth its gains' prices less its list's shares of its costs. Any prices give a valid
bound, and it is added up in integers. Floats only steer the prices, by subgradient steps:
each price is cut down in integers to what is left of its weight, so no rounding can overcharge.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Floats, Integers
from kgon.compile.jit import inner_kernel, kernel
from kgon.solvers.union.bitsets import Sets, weigh_members

ROUNDS = 20
_STEP, _DECAY, _BLEND = 1.3, 0.97, 0.35
_NEVER, _MAYBE, _ALWAYS = 0, 1, 2


class PartLists(NamedTuple):
    """List j is `members[starts[j]:ends[j]]`, and stands for `copies[j]` parts of the union."""

    members: NDArray[np.int32]
    starts: Integers
    ends: Integers
    copies: Integers
    shares: Floats
    """Prices as shares of the weights, by list and point. A gain has the same in every list."""


class Subgradient(NamedTuple):
    """Work space for `relax`, which leaves each round's best sets in `picks`."""

    table: Integers
    totals: Integers
    picks: Integers
    reach: Integers
    prices: Integers
    usage: Floats
    slope: Floats


def new_subgradient(sets: Sets, lists: PartLists) -> Subgradient:
    """Work space of the right size."""
    reach, prices = np.zeros((2, *lists.shares.shape), dtype=np.int64)
    usage, slope = np.zeros((2, *lists.shares.shape))
    table = np.zeros((8 * sets.shape[1], 256), dtype=np.int64)
    picks = np.zeros((ROUNDS, len(lists.copies)), dtype=np.int64)
    totals = np.empty(len(lists.members), dtype=np.int64)
    return Subgradient(table, totals, picks, reach, prices, usage, slope)


@kernel
def relax(
    sets: Sets,
    octets: NDArray[np.uint8],
    weights: Integers,
    lists: PartLists,
    allowed: int,
    aim: int,
    state: Subgradient,
) -> int:
    """Bound the errors, and strike from the lists every set that forces more than `allowed`.

    `octets` is `sets` as bytes. The steps head for a bound of `aim`, a little above `allowed`.
    """
    members, totals, best = lists.members, state.totals, 0
    for turn in range(ROUNDS):
        if turn % 4 == 0:
            _find_reach(sets, lists, state.reach)
        errors = _set_prices(weights, lists.copies, lists.shares, state.reach, state.prices)
        for j in range(len(lists.copies)):
            start, end = lists.starts[j], lists.ends[j]
            prices = state.prices[j]
            weigh_members(octets, members[start:end], prices, state.table, totals[start:end])
            top = start
            for place in range(start, end):
                if totals[place] > totals[top]:
                    top = place
            members[start], members[top] = members[top], members[start]
            totals[start], totals[top] = totals[top], totals[start]
            state.picks[turn, j] = members[start]
            errors -= lists.copies[j] * totals[start]
        if errors > allowed:
            return errors
        best = max(best, errors)
        blend = max(_BLEND, 1 / (turn + 1))
        for j in range(len(lists.copies)):
            end = lists.starts[j]
            least, pick, usage = totals[end] - (allowed - errors), members[end], state.usage[j]
            for place in range(end, lists.ends[j]):
                members[end] = members[place]
                end += totals[place] >= least
            lists.ends[j] = end
            for point in range(len(weights)):
                usage[point] += blend * (
                    (sets[pick, point >> 6] >> (point & 63) & 1) - usage[point]
                )
        rise = _STEP * np.exp(turn * np.log(_DECAY)) * (aim - errors)
        _step(weights, lists.copies, lists.shares, state, rise)
    return best


@inner_kernel
def _find_reach(sets: Sets, lists: PartLists, reach: Integers) -> None:
    """Whether the sets of each list hold each point never, maybe or always."""
    for j in range(len(reach)):
        for word in range(sets.shape[1]):
            some, every = 0, -1
            for place in range(lists.starts[j], lists.ends[j]):
                some |= sets[lists.members[place], word]
                every &= sets[lists.members[place], word]
            for point in range(64 * word, min(64 * word + 64, reach.shape[1])):
                reach[j, point] = (some >> (point & 63) & 1) + (every >> (point & 63) & 1)


@inner_kernel
def _set_prices(
    weights: Integers, copies: Integers, shares: Floats, reach: Integers, prices: Integers
) -> int:
    """Round the shares to prices. Return the gains' prices plus the errors that are settled."""
    errors = 0
    for point in range(len(weights)):
        weight, sure, takers, shared = weights[point], False, 0, 0.0
        for j in range(len(copies)):
            sure |= reach[j, point] == _ALWAYS
            if reach[j, point] != _NEVER:
                takers += copies[j]
                shared += shares[j, point]
        if sure or not takers:
            errors += max(-weight if sure else weight, 0)
            for j in range(len(copies)):
                reach[j, point], prices[j, point], shares[j, point] = _ALWAYS * sure, 0, 0.0
        elif weight > 0:
            share = 1.0 if takers == 1 else shares[0, point]
            for j in range(len(copies)):
                prices[j, point], shares[j, point] = min(int(weight * share), weight), share
            errors += prices[0, point]
        else:
            left = -weight
            for j in range(len(copies)):
                share = shares[j, point] / shared if shared > 0 else copies[j] / takers
                shares[j, point] = share = share * reach[j, point]
                prices[j, point] = -(min(int(-weight * share), left) // copies[j])
                left += prices[j, point] * copies[j]
    return errors


@inner_kernel
def _step(
    weights: Integers, copies: Integers, shares: Floats, state: Subgradient, rise: float
) -> None:
    """Move the shares as far as would lift the bound by `rise`, were it linear.

    A gain gets dearer while the recent picks hold it less than once. A cost moves to the lists
    whose picks hold it most.
    """
    usage, slope, reach, steepness = state.usage, state.slope, state.reach, 1e-9
    for point in range(len(weights)):
        missing, sharers, held = 1.0, 0, 0.0
        for j in range(len(copies)):
            missing -= copies[j] * usage[j, point]
            if reach[j, point] == _MAYBE and shares[j, point] + usage[j, point] > 0:
                sharers += 1
                held += usage[j, point]
        if weights[point] > 0 and sharers and (missing < 0 or shares[0, point] < 1):
            steepness += weights[point] * missing * missing
        for j in range(len(copies)):
            slope[j, point] = missing if weights[point] > 0 else 0.0
            if weights[point] < 0 and sharers and reach[j, point] == _MAYBE:
                slope[j, point] = excess = usage[j, point] - held / sharers
                if excess > 0 or shares[j, point] > 0:
                    steepness -= weights[point] * excess * excess
    length = min(rise / steepness, 1.0)
    for j in range(len(copies)):
        for point in range(len(weights)):
            shares[j, point] = min(max(shares[j, point] + length * slope[j, point], 0.0), 1.0)
