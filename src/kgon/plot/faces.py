"""Views of a flat-sided shape in many columns, in which its faces are exact straight edges.

An axis is the distance from a face. A view shows only the rows that its faces decide: those that
pass the other faces of their part, and that no other part holds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.regions import Box, Polytope, Region, Union
from kgon.regions.clip import as_polytope
from kgon.regions.union import parts_of
from kgon.solvers.subsample import spaced

MOST_FACES, MOST_PAIRS = 12, 3


@dataclass(frozen=True)
class FaceView:
    """A `region` among the `points` of some `rows`."""

    region: Region
    points: Floats
    rows: Mask
    names: list[str]
    title: str


def face_views(
    region: Region, points: Floats, scale: Floats, names: Sequence[str]
) -> list[FaceView]:
    """The pairs of faces that remove the most rows, and then each face alone, if there are two."""
    parts = [as_polytope(part) for part in parts_of(region)]
    owners = np.repeat(np.arange(len(parts)), [len(part.offsets) for part in parts])
    faces = [
        Polytope([normal], [offset])
        for part in parts
        for normal, offset in zip(part.normals, part.offsets, strict=True)
    ]
    depths = np.array([face.depth(points, scale) for face in faces])
    kept = depths >= 0

    def decided(chosen: tuple[int, ...]) -> Mask:
        rows = np.ones(len(points), dtype=np.bool_)
        others = ~np.isin(np.arange(len(faces)), chosen)
        for part in range(len(parts)):
            passed = kept[others & (owners == part)].all(axis=0)
            rows &= passed if part in owners[list(chosen)] else ~passed
        return rows

    def view(chosen: tuple[int, ...]) -> FaceView:
        rows, count = decided(chosen), len(chosen)
        shape: Region = Box([0] * count, [np.inf] * count)
        if len(set(owners[list(chosen)])) > 1:
            shape = Union([Polytope([normal], [0]) for normal in -np.eye(2)], 2)
        axes = [_axis_name(faces[face], face + 1, names) for face in chosen]
        title = faces[chosen[0]].describe(names) * (count == 1)
        return FaceView(shape, depths[list(chosen)].T[rows], rows, axes, title)

    def balance(pair: tuple[int, ...]) -> int:
        """The rows in the emptiest of the quadrants that are beside the edge."""
        rows = decided(pair)
        first, second = kept[pair[0], rows], kept[pair[1], rows]
        return int(min((first & ~second).sum(), (second & ~first).sum()))

    shown = range(min(len(faces), MOST_FACES))
    # Two faces that each test a level would show as four dots.
    graded = [face for face in shown if len(np.unique(spaced(depths[face], 1000))) > 2]
    pairs = sorted(combinations(graded, 2), key=balance, reverse=True)[:MOST_PAIRS]
    views = [view(chosen) for chosen in (*pairs, *combinations(shown, 1))]
    return [each for each in views if each.rows.any() and len(faces) > 1]


def _axis_name(face: Polytope, number: int, names: Sequence[str]) -> str:
    column, *others = np.flatnonzero(face.normals[0]).tolist()
    return f"distance inside face {number}" if others else f"{names[column]}, inside face {number}"
