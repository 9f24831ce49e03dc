"""The heaviest union of a few sets from a list, by branch and bound.

A node gives each part of the union a list to choose from, and is split by whether one part holds
one point. Parts that have the same list are alike, so either one of them holds it, or none does.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgon.arrays import Floats, Integers, Mask, Witness, positive_weight
from kgon.solvers.search import Search, Step, branch_and_bound
from kgon.solvers.union.bitsets import Sets, unpack
from kgon.solvers.union.lagrangian import ROUNDS, PartLists, new_subgradient, relax

_MANY_ALIKE = 5


class _Branch(NamedTuple):
    lists: list[NDArray[np.int32]]
    copies: list[int]
    shares: Floats
    paid: Mask
    """The costs that some part is taken to hold. They are counted once, and free to all."""
    dive: float = 1.0
    """How many nodes to visit depth first. It grows down the tree, which keeps the heap small."""


def select(
    sets: Sets, weights: Integers, parts: int, cuts_of: Callable[[int], Mask], search: Search
) -> None:
    """Search the unions of `parts` rows of `sets`; `cuts_of(row)` is that row as a convex part."""
    gains = positive_weight(weights)
    # Bits for the shares. Any list's prices then add up to under 2**56, and 16 lists' to 2**60.
    shift = min(56 - int(np.abs(weights).sum()).bit_length(), 20)
    typical, octets = int(np.median(np.abs(weights))) << shift, sets.view(np.uint8)

    def visit(node: _Branch, cutoff: int) -> tuple[list[tuple[int, _Branch]], int, Integers]:
        ends = np.cumsum([len(members) for members in node.lists])
        starts, copies = np.append(0, ends[:-1]), np.array(node.copies)
        lists = PartLists(np.concatenate(node.lists), starts, ends, copies, node.shares.copy())
        state = new_subgradient(sets, lists)
        allowed = (gains - cutoff - 1) << shift
        aim = allowed + max(allowed // 32, min(typical, allowed + (1 << shift)) // 2, 1)
        # One error of this size is too many already, so more weight would only upset the steps.
        fine = weights.clip(cutoff - gains, gains - cutoff) << shift
        spent, due = -int(fine @ node.paid), fine * ~node.paid
        errors = spent + relax(sets, octets, due, lists, allowed - spent, aim - spent, state)
        if errors > allowed:
            return [], 0, state.picks[0]
        held = unpack(sets[state.picks], len(weights))
        values = held.any(axis=1) @ weights
        left = [lists.members[start:end] for start, end in zip(starts, ends, strict=True)]
        node = node._replace(lists=left, shares=lists.shares)
        children = _split(node, sets, due, held[ROUNDS // 3 :])
        bound = gains + (-errors >> shift)
        return [(bound, c) for c in children], int(values.max()), state.picks[values.argmax()]

    def expand(root: _Branch, cutoff: int) -> Step[_Branch]:
        stack, value, rows = [(gains, root)], 0, np.zeros(0, dtype=np.int64)
        for _ in range(int(root.dive)):
            if not stack or search.stopped:
                break
            ceiling, node = stack.pop()
            if ceiling > max(cutoff, value):
                children, found, picks = visit(node, max(cutoff, value))
                stack += [(min(bound, ceiling), child) for bound, child in children]
                if found > value:
                    value, rows = found, picks

        def witness() -> Witness:
            return [cuts_of(row) for row in np.unique(rows).tolist()]

        dive = 1.6 * root.dive
        return Step([(bound, node._replace(dive=dive)) for bound, node in stack], value, witness)

    everything = np.arange(len(sets), dtype=np.int32)
    root = _Branch(
        [everything],
        [parts],
        np.full((1, len(weights)), 1 / parts),
        np.zeros(len(weights), dtype=np.bool_),
    )
    branch_and_bound(search, [(search.bound, root)], expand)


def _split(node: _Branch, sets: Sets, weights: Integers, held: Mask) -> list[_Branch]:
    """The two halves of a node, or none if it has one union left, which has been tried."""
    if max(node.copies) >= _MANY_ALIKE:
        # Each pays so little of a cost that the bound is weak until the costs are settled.
        usage = held.mean(axis=0)
        anyone = 1 - np.prod((1 - usage) ** np.array(node.copies)[:, None], axis=0)
        unpaid = (anyone - (usage * node.shares).sum(axis=0)) * -weights.clip(max=0)
        if unpaid.max() > 0:
            return _split_on_cost(node, sets, int(unpaid.argmax()))
    j, point = _branching_point(held, np.abs(weights) * node.shares)
    holds = _holds(sets, node.lists[j], point)
    if holds.all() or not holds.any():  # the picks agree: take any point that tells sets apart
        j = int(np.argmax([len(members) for members in node.lists]))
        if len(node.lists[j]) == 1:
            return []
        first, second = unpack(sets[node.lists[j][:2]], len(weights))
        point = int(np.argmax(first != second))
        holds = _holds(sets, node.lists[j], point)
    members, count = node.lists[j], node.copies[j]
    without, within, copies, shares = [*node.lists], [*node.lists], [*node.copies], node.shares
    without[j], within[j], copies[j] = members[~holds], members[holds], 1
    if count > 1:
        within.append(members)
        copies.append(count - 1)
        shares = np.vstack([shares, shares[j]])
        shares[j, weights < 0] /= count
        shares[-1, weights < 0] *= 1 - 1 / count
    return [node._replace(lists=without), node._replace(lists=within, copies=copies, shares=shares)]


def _split_on_cost(node: _Branch, sets: Sets, cost: int) -> list[_Branch]:
    """Some part holds the cost, or none does."""
    paid = node.paid.copy()
    paid[cost] = True
    lists = [members[~_holds(sets, members, cost)] for members in node.lists]
    return [node._replace(paid=paid)] + [node._replace(lists=lists)] * all(map(len, lists))


def _holds(sets: Sets, members: NDArray[np.int32], point: int) -> Mask:
    return sets[members, point >> 6] >> (point & 63) & 1 == 1


def _branching_point(held: Mask, prices: Floats) -> tuple[int, int]:
    """The list and point that explain most of how the picks (round, list, point) vary in worth."""
    deviation = held.transpose(1, 0, 2).astype(np.float64)
    deviation -= deviation.mean(axis=1, keepdims=True)
    covariance = (deviation * prices[:, None]) @ deviation.transpose(0, 2, 1)
    scores = ((covariance @ deviation) * deviation).sum(axis=1) / (
        (deviation * deviation).sum(axis=1) + 1
    )
    return divmod(int(scores.argmax()), held.shape[2])
