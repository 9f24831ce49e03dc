"""The single lines that a best polygon can need, within some cells.

Turn the sides of a best polygon counterclockwise, as far as they go without changing its points or
passing the upward direction. Each then has on it a negative q that no other side sheds, and either
runs upwards or runs to the next point on it, a positive p of the polygon. So both lie on the
boundary, among the few points that the side's cell may or may not keep.
"""

import numpy as np

from kgon.arrays import Flag, Floats, Integers
from kgon.compile.intrinsics import is_raised
from kgon.compile.jit import inner_kernel, kernel, signed
from kgon.geometry.predicates import orientation
from kgon.solvers.polygon.bundles import Bundles
from kgon.solvers.polygon.candidates import Candidates
from kgon.solvers.polygon.cuts import UPWARDS, line_keeps
from kgon.solvers.polygon.gains import Reach, keepers, most_steps, new_reach, note_reach
from kgon.solvers.polygon.polar import SLOP, TURN, Polar
from kgon.solvers.polygon.prune import Relaxation
from kgon.solvers.polygon.sectors import Contents, Grid
from kgon.solvers.polygon.shear import rise
from kgon.solvers.search import Search

_FOUND = np.dtype(
    [
        *((name, np.int64) for name in ("cell", "q", "p")),
        *((name, np.float64) for name in ("dx", "dy", "rho_low", "rho_high")),
    ]
)


def lines_in(
    relaxation: Relaxation, polar: Polar, weights: Integers, most: int, search: Search
) -> Candidates | None:
    """The lines in the relaxation's cells, each with its cell's windows; None if over `most`.

    A search that has stopped gets none of them.
    """
    points, sectors, grid, contents, bundles = relaxation
    across = bundles.records["seam"].any(axis=1)  # q and p may lie on the other side of the seam
    bundles.records["first"][across], bundles.records["last"][across] = (
        0,
        len(sectors.starts) - 1,
    )
    steps = most_steps(bundles)

    def listed(share: int) -> np.ndarray | None:
        found = np.empty(most // 2, dtype=_FOUND)  # only the pages that are used take memory
        reach, near = new_reach(grid, steps), np.empty((3, len(contents.points) + 2), np.int64)
        count = _list(
            points, weights, polar, grid, contents, bundles, share, reach, near, found, search.stop
        )
        return found[:count] if count < len(found) else None

    shares = [share for share in search.map(listed, (0, 1)) if share is not None]
    if search.stopped:
        return bundles.members[:0]
    if len(shares) < 2:
        return None
    found = np.concatenate([share.view(np.uint8) for share in shares]).view(_FOUND)
    lines = bundles.members.take(found["cell"])
    theta = np.arctan2(-found["dx"], found["dy"])
    lines["theta"] = theta + TURN * np.rint((lines["theta"] - theta) / TURN)
    for name in ("q", "p", "rho_low", "rho_high"):
        lines[name] = found[name]
    crossing = np.flatnonzero(lines["seam"].any(axis=1))
    cells, pairs = (
        np.unique(keys[crossing], return_inverse=True)[1]
        for keys in (lines["key"], (found["q"] << 32) + found["p"])
    )
    lines["key"][crossing] = cells << 32 | pairs
    return lines


@kernel
def _list(
    points: Floats,
    weights: Integers,
    polar: Polar,
    grid: Grid,
    contents: Contents,
    bundles: Bundles,
    share: int,
    reach: Reach,
    near: Integers,
    found: np.ndarray,
    stop_flag: Flag,
) -> int:
    """List the lines of every other column, and count them.

    `near` gets a bundle's doubtful points, their members as bits, and the points of one member.
    """
    count = signed(0)
    for column in range(share, len(bundles.columns) - 1, 2):
        start, stop = bundles.columns[column], bundles.columns[column + 1]
        note_reach(grid, bundles.records, start, stop, reach)
        for b in range(start, stop):
            bundle, total = bundles.records[b], 0
            if count == len(found) or is_raised(stop_flag):
                return count
            for place in range(bundle.offset + bundle.first, bundle.offset + bundle.last + 1):
                first = contents.bins[reach.near[2 * place]].first
                for i in range(first, contents.bins[reach.far[2 * place] + 1].first):
                    near[0, total] = contents.points[i].index
                    near[1, total] = keepers(bundles, b, contents.points[i])[1]
                    total += near[1, total] != 0
            for m in range(bundle.count):
                near[2, 0], near[2, 1], own = UPWARDS, polar.anchor, signed(2)
                for i in range(total):
                    near[2, own] = near[0, i]
                    own += near[1, i] >> m & 1
                count = _list_cell(
                    points,
                    weights,
                    polar,
                    bundles,
                    bundle.start + m,
                    near[2],
                    own,
                    found,
                    count,
                    stop_flag,
                )
    return count


@inner_kernel
def _list_cell(
    points: Floats,
    weights: Integers,
    polar: Polar,
    bundles: Bundles,
    index: int,
    near: Integers,
    own: int,
    found: np.ndarray,
    count: int,
    stop_flag: Flag,
) -> int:
    """Add the lines of one cell. `near[:own]` are UPWARDS, the anchor and its doubtful points."""
    cell, matrix, places = bundles.members[index], polar.matrix, polar.places
    cos, sin, tangent = np.cos(cell.theta), np.sin(cell.theta), np.tan(bundles.spread) + 4 * SLOP
    for i in range(2, own):
        q = near[i]
        for j in range(own if weights[q] < 0 and not is_raised(stop_flag) else 0):
            p, ux, uy, nearer = near[j], 0.0, 1.0, q
            if j:
                qx, qy, px, py = points[q, 0], points[q, 1], points[p, 0], points[p, 1]
                ux, uy = px - qx, rise(qx, qy, px, py, polar.shear)
                nearer = p if places[2, p] < places[2, q] else q
            dx, dy = matrix[0, 0] * ux + matrix[0, 1] * uy, matrix[1, 0] * ux + matrix[1, 1] * uy
            positive = j == 0 or weights[p] > 0
            if not (positive & (abs(dx * cos + dy * sin) < tangent * (dy * cos - dx * sin))):
                continue
            rho = (dy * places[0, nearer] - dx * places[1, nearer]) / np.sqrt(dx * dx + dy * dy)
            low, high = rho - SLOP * places[2, nearer], rho + SLOP * places[2, nearer]
            wanted = low <= cell.rho_high and high >= cell.rho_low and count < len(found)
            if wanted and j and not _adjacent(points, q, p, near, own):
                continue
            if wanted and (low > 0 or line_keeps(points, q, p, polar.anchor)):
                line = found[count]
                line.cell, line.q, line.p, line.dx, line.dy = index, q, p, dx, dy
                line.rho_low, line.rho_high = max(low, 0.0), high
                count += 1
    return count


@inner_kernel
def _adjacent(points: Floats, q: int, p: int, near: Integers, own: int) -> bool:
    """Whether no point is on the line between q and p. Along a line, indices rise or fall."""
    for i in range(1, own):
        if min(q, p) < near[i] < max(q, p) and orientation(points, q, p, near[i]) == 0:
            return False
    return True
