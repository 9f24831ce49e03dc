"""Drop the terms of a shape that do little, guided by the Hessian of its loss.

Near a minimum, forcing the number w to 0 and moving all others to make up for it costs
w^2 / (2 v), where v is its entry on the diagonal of the inverse Hessian (Hassibi and Stork, 1993).
"""

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.solvers.smooth.soft import SoftRows, SoftShape

_FINEST = 1e-12


def with_fewer_terms(rows: SoftRows, shape: SoftShape, price: float) -> SoftShape:
    """A fitted shape without the terms that lower its loss by less than `price`."""
    while not rows.stop[0] and shape.terms.sum() > len(shape):
        path = _removals(rows, shape, price, np.log(shape.stretches) / 2)
        count = len(path)
        while count:  # the estimates hold only nearby, so fall back on fewer removals
            beat = shape.loss + price * count
            if (thinner := rows.fit(_after(shape, *path[count - 1]), beat)).loss < beat:
                break
            count //= 3
        if not count:
            break
        shape = thinner
    return shape


def with_clear_terms(rows: SoftRows, shape: SoftShape, least: float) -> SoftShape:
    """The same with a lighter touch: a term need not pay for its share of the penalty."""
    path = _removals(rows, shape, least, np.zeros(len(shape)))
    return rows.fit(_after(shape, *path[-1])) if path else shape


def without_idle_faces(rows: SoftRows, shape: SoftShape) -> SoftShape:
    """Without the faces that only blur the edge, and save no error.

    The side of a box stays if it decides any row, as it costs little to read and steadies the box.
    """
    is_upright = shape.terms.sum() == len(shape)
    inside, errors = shape.contains(rows.table), rows.errors(shape)
    for face in reversed(range(len(shape))):
        if not len(simpler := shape.only(np.arange(len(shape)) != face)):
            break
        if is_upright:
            shape = simpler if np.array_equal(simpler.contains(rows.table), inside) else shape
        elif (fewer := rows.errors(simpler)) <= errors:
            shape, errors = simpler, fewer
    return shape


def _covariance(rows: SoftRows, shape: SoftShape) -> Floats:
    """The inverse Hessian by the free numbers, made positive definite."""
    hessian = rows.derivatives(shape)[1]
    values, vectors = np.linalg.eigh(hessian)
    return (vectors / (np.abs(values) + 1e-3 / shape.stretches.max())) @ vectors.T


def _removals(
    rows: SoftRows, shape: SoftShape, price: float, penalties: Floats
) -> list[tuple[Floats, Mask]]:
    """The numbers, and which are left, as one term after another goes while that should pay."""
    inverse, numbers = _covariance(rows, shape), shape.planes[shape.free]
    faces, columns = np.divmod(np.flatnonzero(shape.free), shape.free.shape[1])
    left, counts = columns < shape.terms.shape[1], shape.terms.sum(axis=1)
    # After k removals, the inverse for the rest is `inverse - spent[:k].T @ spent[:k]`.
    spent, variances, path = np.empty(inverse.shape), inverse.diagonal().copy(), []
    for count in range(len(numbers)):
        variances = np.maximum(variances, _FINEST * inverse.diagonal())  # against rounding
        rises = numbers**2 / (2 * variances)
        savings = np.where(counts > 1, price + penalties * (counts > 2), 0)[faces]
        gains = np.where(left, savings - rises, 0)
        if gains[term := gains.argmax()] <= 0:
            break
        pull = inverse[term] - spent[:count, term] @ spent[:count]
        spent[count] = pull / np.sqrt(variances[term])
        numbers = numbers - pull * (numbers[term] / variances[term])
        variances -= spent[count] ** 2
        counts[faces[term]] -= 1
        left[term] = False
        path.append((numbers, left.copy()))
    return path


def _after(shape: SoftShape, numbers: Floats, left: Mask) -> SoftShape:
    terms = shape.with_numbers(left.astype(np.float64)).planes[:, :-1] > 0
    return shape.with_numbers(numbers).with_terms(terms)
