"""A model on two columns, or a scan's clusters, as GeoJSON: a feature for each convex piece."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from kgon.arrays import Floats
from kgon.errors import InputError
from kgon.io.export.corners import drawable, outline, window
from kgon.io.measurements import LATITUDE, LONGITUDE
from kgon.model.gates import Gate, Label
from kgon.model.rule import Rule
from kgon.model.transforms import Transforms
from kgon.regions import Ball, Box, Polytope, Region
from kgon.regions.cap import Cap
from kgon.regions.clip import as_polytope, clip_outline, clip_polygon
from kgon.regions.union import parts_of

MOST_PIECES = 1000
_EAST = LONGITUDE | {"x", "east", "easting", "ra", "glon"}
_NORTH = LATITUDE | {"y", "north", "northing", "dec", "glat"}

Piece = tuple[tuple[float, float, float, bool], ...]
"""A convex set, as sides (a, b, c, strict): a x + b y < c if strict, and otherwise <= c."""
_FEWEST_SIDES, _MOST_SIDES = 128, 8192


@drawable
def to_geojson(model: Rule) -> str:
    """A FeatureCollection. A row is in the `population` of each feature that covers it.

    It has their `label`, which is that of the first population to take it.
    """
    if model.transforms.parent:
        raise InputError("GeoJSON cannot say a parent's gates: export Gating-ML or a workspace.")
    columns = tuple(model.columns)
    if len(columns) != 2:
        raise InputError(f"GeoJSON needs a model on two columns, and this one has {len(columns)}.")
    for name in model.transforms.scales:
        raise InputError(
            f"GeoJSON has no scales, and this model is drawn on {model.transforms.label(name)}: "
            "export Gating-ML, or fit on the plain values."
        )
    x, y = columns = east_first(columns)
    plane = _PieceAlgebra(columns, *_window(model, columns))
    features = []
    taken: list[Piece] = []
    labelled: dict[Label, list[Piece]] = {}
    for population in model.populations:
        pieces: list[Piece] = [()]
        for gate in population.gates:
            parts = plane.parts(gate)
            pieces = plane.within(pieces, parts) if gate.inside else plane.without(pieces, parts)
        shared = {label: plane.within(pieces, theirs) for label, theirs in labelled.items()}
        own = plane.without(pieces, taken)
        labelled[population.name], taken = own, taken + pieces
        for label, part in {population.name: own, **shared}.items():
            about = {"label": label, "population": population.name, "x": x, "y": y}
            for geometry in filter(None, map(plane.geometry, part)):
                features.append({"type": "Feature", "properties": about, "geometry": geometry})
    box = [*plane.low.tolist(), *plane.high.tolist()]
    return json.dumps({"type": "FeatureCollection", "window": box, "features": features})


def east_first(columns: Sequence[str]) -> tuple[str, ...]:
    """Two columns in the order of RFC 7946, section 3.1.1."""
    return tuple(sorted(columns, key=_eastness, reverse=True))


def on_globe(columns: Sequence[str]) -> tuple[str, ...] | None:
    """The longitude and the latitude among `columns`, if one is named as each."""
    found = [[name for name in columns if _words(name) & kind] for kind in (LONGITUDE, LATITUDE)]
    is_pair = len(found[0]) == len(found[1]) == 1 and found[0] != found[1]
    return (*found[0], *found[1]) if is_pair else None


def _words(name: str) -> set[str]:
    """The words of a name such as `decimalLatitude` or `LAT_DD`, in lower case."""
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def _eastness(name: str) -> int:
    """1 if the name is that of an axis that points east, -1 if north, and otherwise 0."""
    return bool(_words(name) & _EAST) - bool(_words(name) & _NORTH)


def _window(model: Rule, columns: tuple[str, ...]) -> tuple[Floats, Floats]:
    """The box that closes open shapes: the globe, if the columns are degrees on it."""
    if on_globe(columns) and len(model.extents) == 2:
        least, most = np.transpose([model.extents[name] for name in columns])
        low, high = np.array([[-180.0, -90], [180 if most[0] <= 180 else 360, 90]])
        if (low <= least).all() and (most <= high).all():
            return low, high
    return window(model, columns)


class _PieceAlgebra:
    """Set operations on unions of convex pieces, within a window."""

    def __init__(self, columns: tuple[str, ...], low: Floats, high: Floats) -> None:
        self.columns, self.low, self.high = columns, low, high

    def parts(self, gate: Gate) -> list[Piece]:
        parts = []
        for part in parts_of(gate.region):
            if isinstance(part, Ball):
                raise InputError("GeoJSON has no circles: export SQL or Gating-ML.")
            polytope = as_polytope(part)
            sides = np.zeros((len(polytope.offsets), 3))
            sides[:, [self.columns.index(name) for name in gate.columns]] = polytope.normals
            sides[:, 2] = polytope.offsets
            parts.append(tuple((a, b, c, False) for a, b, c in sides.tolist()))
        return parts

    def within(self, pieces: list[Piece], parts: list[Piece]) -> list[Piece]:
        return self._nonempty(piece + part for piece in pieces for part in parts)

    def without(self, pieces: list[Piece], parts: list[Piece]) -> list[Piece]:
        for part in parts:
            pieces = self._nonempty(rest for piece in pieces for rest in self._minus(piece, part))
        return pieces

    def geometry(self, piece: Piece) -> dict[str, Any] | None:
        strict = np.array([side[3] for side in piece], dtype=np.bool_)
        return _geometry(outline(_closure(piece), self.low, self.high, strict).tolist())

    def _minus(self, piece: Piece, part: Piece) -> Iterator[Piece]:
        """What is left of `piece`, split by the first side of `part` that sheds it.

        The sides that shed a point are neighbours in order of direction, so a side is the first
        if the one before it and the very first one both keep the point.
        """
        if not self._meets(piece + part):
            yield piece
            return
        width, height = self.high / 2 - self.low / 2
        sides = sorted(part, key=lambda side: math.atan2(side[1] * height, side[0] * width))
        for index, (a, b, c, strict) in enumerate(sides):
            earlier = (sides[0], sides[index - 1])[:index]
            yield (*piece, *earlier, (-a, -b, -c, not strict))

    def _meets(self, piece: Piece) -> bool:
        lines = {side[:3] for side in piece}
        if any(strict and (-a, -b, -c) in lines for a, b, c, strict in piece):
            return False
        return len(clip_polygon(_closure(piece), self.low, self.high)) > 0

    def _nonempty(self, pieces: Iterator[Piece]) -> list[Piece]:
        kept = []
        for piece in filter(self._meets, pieces):
            kept.append(piece)
            if len(kept) > MOST_PIECES:
                raise InputError(f"This model has more than {MOST_PIECES:,} convex pieces.")
        return kept


def _closure(piece: Piece) -> Polytope:
    sides = np.array(piece, dtype=np.float64).reshape(-1, 4)
    return Polytope(sides[:, :2], sides[:, 2])


def clusters_to_geojson(
    clusters: Sequence[tuple[Region, Mapping[str, Any]]],
    names: Sequence[str],
    points: Floats,
    west: float | None = None,
) -> str:
    """A feature for each convex piece of each region, with its properties.

    On the globe, pieces are cut and moved to lie within a turn east of `west` (RFC 7946, 3.1.9).
    """
    features, order = [], [list(names).index(name) for name in east_first(names)]
    for region, properties in clusters:
        if isinstance(region, Ball | Cap):
            outlines = [_ring(region, points)[:-1][:: 1 if order == [0, 1] else -1, order]]
        else:
            chains = {"cluster": [Gate((0, 1), region)]}
            text = to_geojson(Rule.from_chains(chains, names, "other", Transforms(), points))
            outlines = [_corners(each["geometry"]) for each in json.loads(text)["features"]]
            if west is not None:  # an open shape ends with the turn that was searched
                outlines = [_within(x, western_end(points)) for x in outlines]
        if west is not None:
            turned = (each + np.array([turn, 0]) for each in outlines for turn in (0, -360, 360))
            outlines = [_within(each, west) for each in turned]
        features += [
            {"type": "Feature", "properties": properties, "geometry": geometry}
            for geometry in filter(None, (_geometry(each.tolist()) for each in outlines))
        ]
    return json.dumps({"type": "FeatureCollection", "features": features}, allow_nan=False)


def western_end(points: Floats) -> float:
    """Where the longitudes in the first column begin: at 0 if they run to 360."""
    return 0.0 if points[:, 0].max() > 180 else -180.0


def _geometry(corners: list[list[float]]) -> dict[str, Any] | None:
    if len(corners) > 2:
        return {"type": "Polygon", "coordinates": [corners + corners[:1]]}
    if len(corners) == 2:
        return {"type": "LineString", "coordinates": corners}
    return {"type": "Point", "coordinates": corners[0]} if corners else None


def _corners(geometry: Mapping[str, Any]) -> Floats:
    corners = np.reshape(geometry["coordinates"], (-1, 2))
    return corners[:-1] if geometry["type"] == "Polygon" else corners


def _within(corners: Floats, west: float) -> Floats:
    """The part of an outline that lies within a turn east of `west`, unless it only touches."""
    least, most = corners[:, 0].min(initial=np.inf), corners[:, 0].max(initial=-np.inf)
    if west <= least and most <= west + 360:
        return corners
    if most <= west or least >= west + 360:
        return corners[:0]
    return clip_outline(corners, Box([west, -np.inf], [west + 360, np.inf]))


def _ring(circle: Ball | Cap, points: Floats) -> Floats:
    """A closed ring, with sides enough to stay nearer to the circle than any of the `points` is."""
    margin = np.abs(circle.depth(points)).min() / (circle.radius or 1)
    sides = int(np.clip(2 * math.pi / math.sqrt(margin or 1e-9), _FEWEST_SIDES, _MOST_SIDES))
    if isinstance(circle, Ball):
        turns = np.linspace(0, 2 * np.pi, sides, endpoint=False)
        ring = circle.center + circle.radius * np.c_[np.cos(turns), np.sin(turns)]
    else:
        ring = circle.ring(sides)
        if abs(turn := ring[-1, 0] - ring[0, 0]) > 180:  # it goes round a pole
            pole = math.copysign(90, turn)
            return np.vstack([ring, [ring[-1, 0], pole], [ring[0, 0], pole], ring[:1]])
        ring = ring[:-1]
    return np.vstack([ring, ring[:1]])
