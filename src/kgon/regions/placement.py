"""Turn the cuts that a solver chose into flat sides that lie midway between the points."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from kgon.arrays import Floats, Mask, chosen
from kgon.geometry.margin import Pair, widest_direction
from kgon.geometry.scaling import FAR, center_and_spread
from kgon.regions.polytope import Polytope

_ROUNDS = 8
_REACH = 1e6  # in standard deviations; a point farther out would drown the others in rounding
_FARTHEST = 1e150


class Standardized:
    """Points with their columns standardised, one column to a row of `coordinates`."""

    def __init__(self, points: Floats, squeezed: Iterable[int] = ()) -> None:
        """Far values have no say in a column's scale, unless that column is to be `squeezed`."""
        self.coordinates = np.array(points.T, order="C")
        self.scale = np.ones(points.shape[1])
        self.far_columns = []
        for index, column in enumerate(self.coordinates):
            center, spread = center_and_spread(column)
            column /= 2  # so that no difference overflows
            column -= center / 2
            usual, reach = column, max(column.max(), -column.min())
            if reach > FAR * spread and index not in squeezed:
                self.far_columns.append(index)
                usual = column[np.abs(column) <= FAR * spread]
                reach = np.abs(usual).max()
            if reach:
                self.scale[index] = (usual / reach).std() * reach or reach
            with np.errstate(over="ignore"):
                column /= self.scale[index]
            if index in self.far_columns:
                column.clip(-_FARTHEST, _FARTHEST, out=column)

    def direction(self, pairs: Sequence[Pair]) -> Floats:
        """The direction in which each (low, high) pair of sets of coordinates is farthest apart."""
        return widest_direction([_drawn_in(*pair) for pair in pairs] if self.far_columns else pairs)

    def normal(self, direction: Floats) -> Floats:
        """A direction in the caller's units, with its leading column at ±1."""
        leading = np.argmax(np.abs(direction))
        direction = np.where(np.abs(direction) > 1e-15, direction / abs(direction[leading]), 0)
        with np.errstate(over="ignore", invalid="ignore"):
            return _finite(direction * (self.scale[leading] / self.scale))

    def squeezed(self, points: Floats) -> Iterator["Standardized"]:
        """Other views of the same points, for a side that has to pass between far ones."""
        if 1 < len(self.far_columns) <= 3:
            yield from (Standardized(points, [index]) for index in self.far_columns)
        if self.far_columns:
            yield Standardized(points, self.far_columns)


def _drawn_in(low: Floats, high: Floats) -> Pair:
    """The two sets with each far point moved towards a near point of the other set.

    A plane that separates those two also separates all that lies beyond them on their line.
    """
    sets = [low, high]
    nearest = [np.abs(points).max(axis=0).min() for points in sets]
    if min(nearest) > _REACH:
        sets = [points / min(nearest) for points in sets]
    for own in np.argsort(nearest)[::-1]:
        others = sets[1 - own]
        anchor = others[:, [np.abs(others).max(axis=0).argmin()]]
        offsets = sets[own] - anchor
        shrink = np.abs(offsets).max(axis=0) / _REACH
        far = np.abs(sets[own]).max(axis=0) > 4 * _REACH
        sets[own] = np.where(far, anchor + offsets / shrink.clip(1), sets[own])
    return tuple(sets)


def midway(low: float, high: float) -> float:
    """A number at least `low` and below `high`, as near to their middle as float64 has."""
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low


def heights(normal: Floats, points: Floats) -> Floats:
    """The points along `normal`, exactly as a polytope with that side will measure them."""
    return _finite(Polytope([normal], [0]).heights(points)[0])


def _finite(values: Floats) -> Floats:
    return values if np.isfinite(values).all() else np.nan_to_num(values)


def place_polytope(points: Floats, cuts: Mask, outside: Mask | None = None) -> Polytope:
    """The polytope with the points that all `cuts` keep and none of `outside` (or the rest)."""
    inside = chosen([cuts], len(points))
    outside = ~inside if outside is None else outside
    kept, rows = points.compress(inside, axis=0), np.flatnonzero(outside)
    standard = Standardized(points)
    low, high = (standard.coordinates.compress(mask, axis=1) for mask in (inside, outside))
    normals, offsets = [], []
    for direction, share in _spread_sides(standard, low, high, ~cuts.compress(outside, axis=1)):
        shed = points.take(rows[share], axis=0)
        normal = first = standard.normal(direction)
        views = standard.squeezed(points)
        while (top := heights(normal, kept).max()) >= (bottom := heights(normal, shed).min()):
            if (view := next(views, None)) is None:  # no side will do; the recount will tell
                normal, top = first, heights(first, kept).max()
                bottom = top
                break
            pair = view.coordinates[:, inside], view.coordinates[:, rows[share]]
            normal = view.normal(view.direction([pair]))
        normals.append(normal)
        offsets.append(midway(top, bottom))
    return Polytope(np.reshape(normals, (-1, points.shape[1])), offsets)


def _spread_sides(
    standard: Standardized, low: Floats, high: Floats, removes: Mask
) -> list[tuple[Floats, Mask]]:
    """Each side's direction, and its share of the `high` points; `removes` is a first sharing.

    A round gives every point to the side that clears it by most, so no round narrows the margin.
    """
    shares, sides = removes[needed_sides(removes)], None
    for _ in range(_ROUNDS if removes.size < 500_000 else 2 if high.size < 2_000_000 else 1):
        tried = [(standard.direction([(low, high.compress(s, 1))]), s) for s in shares]
        if len(tried) < 2:
            return tried
        clear = np.empty_like(shares)
        for row, (direction, share) in zip(clear, tried, strict=True):
            clearance = _clearance(direction, low, high)
            if (margin := clearance[share].min()) <= 0:
                return sides or tried
            row[:] = clearance > 0.75 * margin
        sides = tried
        owners, most = np.zeros(high.shape[1], np.intp), np.full(high.shape[1], -np.inf)
        for side in np.flatnonzero(needed_sides(clear)):  # one at a time, to hold few floats
            clearance = _clearance(sides[side][0], low, high)
            owners[clearance > most] = side
            np.maximum(most, clearance, out=most)
        fresh = owners == np.arange(len(sides))[:, None]
        if np.array_equal(fresh, shares):
            break
        shares = fresh[fresh.any(axis=1)]
    return sides or []


def _clearance(direction: Floats, low: Floats, high: Floats) -> Floats:
    return direction @ high - (direction @ low).max()


def needed_sides(removes: Mask) -> Mask:
    """Sides that together remove what all do, each of them something that no other one does."""
    needed, times = np.ones(len(removes), dtype=np.bool_), removes.sum(axis=0, dtype=np.int32)
    for side, removed in enumerate(removes):
        if not (removed & (times == 1)).any():
            needed[side] = False
            times -= removed
    return needed
