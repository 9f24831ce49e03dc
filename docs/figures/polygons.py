"""Draw the stages of the polygon solver, from its own passes over 1,500 points."""

from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.patches import Wedge
from PIL import Image

from kgon.plot import NEGATIVE, POSITIVE
from kgon.plot.figures import Picture
from kgon.solvers import polygon
from kgon.solvers.polygon import anchored
from kgon.solvers.polygon.hull_dp import Hulls
from kgon.solvers.polygon.nodes import Task, first_node, relaxed
from kgon.solvers.polygon.paths import best_path
from kgon.solvers.polygon.prune import prune
from kgon.solvers.search import Search
from tests.inputs import blobs

SIDES = 3


def ray(angles, radii):
    return radii * np.array([np.cos(angles), np.sin(angles)])


def segments(candidates, most=400):
    """Some candidates' nearest lines, over their windows."""
    some = candidates[:: len(candidates) // most + 1]
    begins = np.where(some["seam"][:, 0], 0, some["earliest"][:, 0])
    ends = np.where(some["seam"][:, 1], 2 * np.pi, some["latest"][:, 1])
    turns = (np.array([begins, ends]) - some["theta"]).clip(-1.5, 1.5)
    return ray(some["theta"] + turns, some["rho_low"] / np.cos(turns)).T


def draw_path(ax, task, node):
    node, relaxation = relaxed(task, node)
    pruned = prune(relaxation, SIDES, task.precision, -1.0, task.search)
    path, starts = best_path(relaxation, pruned, SIDES, task.precision), relaxation.sectors.starts
    ax.add_collection(
        LineCollection([[(0, 0), end] for end in ray(starts, 9).T], color=".9", lw=0.5, zorder=0)
    )
    for side, first, stop in zip(path.sides, path.sectors, [*path.sectors[1:], -1], strict=True):
        angles = np.linspace(starts[first], starts[stop], 50)
        secants = 1 / np.cos(angles - side["theta"]).clip(0.01)
        ax.plot(*ray(angles, side["rho_low"] * secants), color="k", lw=2)
    ax.plot([0, 9], [0, 0], "k--", lw=1)
    ax.text(3, 0.15, "seam")
    return int(pruned.best) + task.scoring(node)[1]


if __name__ == "__main__":
    points, weights = blobs(1500)
    order = np.lexsort(points.T[::-1])
    points, weights, search = points[order], weights[order], Search(weights)
    polygon.solve(points, weights, SIDES, search)
    task, positives = Task(points, weights, SIDES, Search(weights)), np.flatnonzero(weights > 0)
    polar = task.polar_around(positives)
    nodes = [(search.bound, first_node(task, polar))]
    while step := list(anchored.expand(task, nodes[-1][1], search.value - 1).children):
        nodes.append(max(step, key=lambda child: child[0]))
    cells = [entry for entry in nodes if not entry[1].exact]

    figure = Picture(figsize=(10.5, 7.4), layout="constrained")
    wedges, hull, path, coarse, fine, last = figure.subplots(2, 3).flat
    wedges.add_patch(Wedge((0, 0), 9, 45, 270, color=".92", zorder=0))
    wedges.axline((0, 0), slope=2.4, color="k", lw=1)
    wedges.set_title("1. What misses the anchor is in a wedge")
    hulls = Hulls.of(points, weights, task.shear, 0, task.search)
    hull.plot(*polar.places[:2, hulls.best_ring()], "k.-", lw=1)
    hull.set_title(f"2. The best hull bounds all: {hulls.scores.max():.0f}")
    path.set_title(f"3. The best path over coarse cells: {draw_path(path, task, nodes[0][1])}")
    titles = "4. Cells that are left", "5. Lines that are left", "6. The last lines"
    shown = cells[-1], nodes[len(cells)], nodes[-1]
    for ax, title, (bound, node) in zip((coarse, fine, last), titles, shown, strict=True):
        ax.add_collection(LineCollection(segments(node.candidates), color="k", lw=0.4, alpha=0.3))
        ax.set_title(f"{title}: {len(node.candidates):,}; bound {bound}")
    for ax in figure.axes:
        ax.scatter(*polar.places[:2], s=4, lw=0, c=np.where(weights > 0, POSITIVE, NEGATIVE))
        ax.plot(0, 0, "k*", ms=11, mec="w")
        ax.set(xlim=(-4, 4), ylim=(-4, 4), xticks=[], yticks=[], aspect="equal")
        ax.title.set_fontsize(10)
    figure.suptitle(f"The best triangle is worth {search.value}. The star is the anchor.", size=11)
    path = Path(__file__).with_suffix(".png")
    figure.savefig(path, dpi=100)
    Image.open(path).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(path)
