"""All the gates of a model or a workspace on each of some files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from kgon.arrays import Floats
from kgon.errors import InputError
from kgon.model.gated_sample import GatedSample
from kgon.model.manual_gates import Boolean, Ellipsoid, ManualGate, Polygon, Rectangle, Unreadable
from kgon.model.scales import scaled, unscaled
from kgon.model.scores import Scores
from kgon.plot.figures import Picture, check_format, literal
from kgon.plot.gates import chain_panels, figure_of
from kgon.plot.panels import Panel, PanelAxis, caption
from kgon.regions import Box, Region

_MOST_PANELS = 60  # in one picture


def sample_panels(gated: GatedSample, beta: float) -> list[Panel]:
    """Gates drawn on the same axes of one parent share a panel, unless they are scored."""
    columns = {name: gated.shown.apply(name, values) for name, values in gated.columns.items()}
    masses, panels = np.ones(gated.size), dict[object, Panel]()
    labelled = True if gated.labelled is None else gated.labelled

    @cache
    def panel_axis(name: str) -> PanelAxis:
        return _holding(PanelAxis.of(name, gated.shown, columns[name], None), name, gated)

    for each in gated.populations:
        target, gate = gated.truths.get(each.name), each.gates
        if not isinstance(gate, ManualGate):
            panel_axes, title = {name: panel_axis(name) for name in columns}, ("Gate", each.name)
            among = each.among & np.isfinite(
                [columns[c] for g in gate for c in g.limited_columns]
            ).all(axis=0)
            chain = chain_panels(
                title, gate, columns, panel_axes, among, target, masses, beta, labelled
            )
            panels |= {(each.name, number): panel for number, panel in enumerate(chain)}
            continue
        shape, names = gate.shape, gate.columns
        if isinstance(shape, Boolean | Unreadable) or not len(names) == len(shape.axes) <= 2:
            continue
        axes = list(map(panel_axis, names))
        points = np.array([columns[name][each.among] for name in names]).T
        key = each.parent, *names, target is not None and each.name
        if key not in panels:
            heading, marks = each.parent or "All events", np.zeros(len(points), dtype=np.bool_)
            if target is not None:
                scores, marks = (
                    Scores.count(each.events, target, masses * labelled),
                    target[each.among],
                )
                heading += f"\n{caption(scores, beta)}"
            panels[key] = Panel.of(heading, axes, points, marks, masses[: len(points)])
        inside, name = points[each.events[each.among]], each.name + " (outside)" * (not gate.inside)
        panels[key].add(_outline(shape, axes), inside, name, len(inside), len(points))
    return list(panels.values())


def _holding(panel_axis: PanelAxis, column: str, gated: GatedSample) -> PanelAxis:
    """Long enough for the corners of the gates that people drew, where those are on scale."""
    corners, channel = [], gated.shown.channels.get(column)
    for gate in (each.gates for each in gated.populations):
        if isinstance(gate, ManualGate) and isinstance(shape := gate.shape, Rectangle | Polygon):
            points = shape.vertices if isinstance(shape, Polygon) else (shape.low, shape.high)
            for axis, places in zip(shape.axes, np.transpose(points), strict=True):
                if axis.columns == [column]:
                    with np.errstate(all="ignore"):
                        corners += unscaled(axis.scale, places).tolist()
    top = channel.top if channel else 0
    places = scaled(panel_axis.scale, [x for x in corners if -top / 100 <= x <= top])
    low, high = places.min(initial=panel_axis.ends[0]), places.max(initial=panel_axis.ends[1])
    room = (high - low) * 0.03 * np.array([low < panel_axis.ends[0], high > panel_axis.ends[1]])
    return panel_axis._replace(ends=np.array([low - room[0], high + room[1]]))


def _outline(
    shape: Rectangle | Polygon | Ellipsoid, panel_axes: Sequence[PanelAxis]
) -> Region | Floats:
    """The shape on the scales that are shown, where its edges may bend."""

    def moved(points: Floats) -> Floats:
        with np.errstate(all="ignore"):
            pairs = zip(shape.axes, panel_axes, points.T, strict=True)
            places = np.transpose([scaled(r.scale, unscaled(a.scale, x)) for a, r, x in pairs])
        return np.where(np.isinf(points), points, places)

    if isinstance(shape, Ellipsoid) and len(panel_axes) == 1:
        reach = np.sqrt(shape.covariance[0][0] * shape.squared_radius)
        return Box(*moved(np.add.outer([-reach, reach], shape.mean)))
    if isinstance(shape, Rectangle):
        return Box(*np.sort(moved(np.array([shape.low, shape.high])), axis=0))
    ring = np.array((shape.as_polygon(32) if isinstance(shape, Ellipsoid) else shape).vertices)
    return moved(np.linspace(ring, np.roll(ring, -1, axis=0), 16, axis=1).reshape(-1, 2))


def sample_pages(files: Mapping[str, Sequence[Panel]], path: Path) -> Picture | Iterator[Picture]:
    """The panels of each file: on a page of its own if `path` is a PDF, and else in one picture."""
    if not any(files.values()):
        raise InputError("No gate is drawn on one or two channels, so there is nothing to plot.")
    if check_format(path) == "pdf" or len(files) == 1:
        return (_page(name, [panels]) for name, panels in files.items() if panels)
    rows = [[replace(p, title=f"{name}\n{p.title}") for p in x] for name, x in files.items()]
    return _page("", [row for row in rows if row])


def _page(title: str, rows: Sequence[Sequence[Panel]]) -> Picture:
    sizes = np.cumsum([len(row) for row in rows])
    shown = [row for row, size in zip(rows, sizes, strict=True) if size <= _MOST_PANELS]
    shown = shown or [rows[0][:_MOST_PANELS]]
    notes = []
    if (count := sum(map(len, shown))) < sizes[-1]:
        notes.append(f"{count} of {sizes[-1]} panels drawn; a PDF has a page for each file")
    has_targets = any(len(panel.targets) for row in shown for panel in row)
    figure = figure_of(shown, "events with the gate's label" if has_targets else None, notes)
    literal(figure.suptitle("", fontsize=11, fontweight="bold"), title)
    return figure
