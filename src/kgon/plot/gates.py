"""Chains of gates, one panel a gate."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil, isqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Floats, Mask
from kgon.errors import InputError
from kgon.model.gates import Gate, complete_rows, passes
from kgon.model.scores import Scores
from kgon.model.transforms import Transforms
from kgon.plot.figures import Picture, add_legend
from kgon.plot.panels import DENSITY, TARGET, Panel, PanelAxis, caption

_PANEL = 3.3  # inches
_WIDEST_CHAIN = 4
_MOST_CHAINS = 40


def plot_gates(
    chains: Mapping[Any, Any],
    points: ArrayLike,
    labels: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    transforms: Transforms | None = None,
    weights: ArrayLike | None = None,
    held_out: Sequence[Any] | None = None,
) -> Picture:
    """Each gate among the events that reach it, under the scores of those that it passes.

    Args:
        chains: The chain of each label, such as the `chains_` of a `GatingClassifier`.
        points: Rows with all the columns of the fit. They need not be the training rows.
        labels: The label of each row.
        names: The names of the columns; by default those of a data frame, or of `transforms`.
        transforms: Those of `FcsSample.prepare`, for axes in the instrument's units.
        weights: How many events each row stands for.
        held_out: Further points and labels, and perhaps weights, for a second row of panels.
    """
    width, shown = len(next(iter(chains.values())).scale), transforms or Transforms()
    if names is None:
        plain = shown.channels or [f"x{column}" for column in range(width)]
        names = list(map(str, getattr(points, "columns", plain)))
    used = {column for chain in chains.values() for step in chain for column in step.columns}
    sets = {"Training, gate" if held_out else "Gate": _rows(width, used, points, labels, weights)}
    sets |= {"Held out, gate": _rows(width, used, *held_out)} if held_out else {}
    drawn, rows = list(chains)[: _MOST_CHAINS // len(sets)], []
    for label in drawn:
        chain, (table, truth, _) = chains[label], next(iter(sets.values()))
        panel_axes = {c: PanelAxis.of(names[c], shown, table[:, c], truth == label) for c in used}
        for heading, (table, truth, masses) in sets.items():
            every, title = np.ones(len(table), dtype=np.bool_), (heading, str(label))
            panels = chain_panels(
                title, chain.gates, table.T, panel_axes, every, truth == label, masses, chain.beta
            )
            rows.append(list(panels))
    notes = [f"{len(drawn)} of {len(chains)} populations drawn"] * (len(drawn) < len(chains))
    gated = str(drawn[0]) if len(chains) == 1 else "the panel's population"
    return figure_of(rows, gated, notes)


def _rows(
    width: int, used: set[int], points: ArrayLike, labels: ArrayLike, weights: Any = None
) -> tuple[Floats, Any, Floats]:
    """Without the rows that get no label, as in the report."""
    table, truth = np.asarray(points, dtype=np.float64), np.asarray(labels)
    if truth.ndim != 1 or table.shape != (len(truth), width):
        raise InputError(f"There must be one label and {width} columns for each row of points.")
    masses = np.ones(len(table)) if weights is None else np.asarray(weights, dtype=np.float64)
    complete = complete_rows((table[:, column] for column in used), len(table))
    return table[complete], truth[complete], masses[complete]


def chain_panels(
    title: tuple[str, str],
    gates: Sequence[Gate],
    columns: Any,
    panel_axes: Mapping[Any, PanelAxis],
    among: Mask,
    target: Mask | None,
    masses: Floats,
    beta: float,
    labelled: Mask | bool = True,
) -> Iterator[Panel]:
    """A panel for each gate of one or two columns. `title` goes before and after its number."""
    left = passes(gates, columns, among)
    for number, gate in enumerate(gates, start=1):
        reached, passed = left[number - 1], left[number]
        if len(gate.columns) > 2:
            continue
        heading = f"{title[0]} {number} of {len(gates)}: {' '.join(title[1].split())}"
        if target is not None:
            heading += f"\n{caption(Scores.count(passed, target, masses * labelled), beta)}"
        points = np.array([columns[column][reached] for column in gate.columns]).T
        marks = np.zeros(len(points), dtype=np.bool_) if target is None else target[reached]
        axes = [panel_axes[column] for column in gate.columns]
        panel, name = (
            Panel.of(heading, axes, points, marks, masses[reached]),
            "" if gate.inside else "outside",
        )
        panel.add(
            gate.region, points[passed[reached]], name, masses[passed].sum(), masses[reached].sum()
        )
        yield panel


def figure_of(rows: Sequence[Sequence[Panel]], target: str | None, notes: Sequence[str]) -> Picture:
    """Runs of panels, each on one row if it is short, above a legend."""
    places, shape = _layout([len(row) for row in rows])
    size = max(_PANEL * shape[1], 4.6), _PANEL * shape[0] + 0.7
    figure = Picture(figsize=size, layout="constrained")
    grid = figure.add_gridspec(*shape)
    for place, panel in zip(places, (panel for row in rows for panel in row), strict=True):
        panel.draw(figure.add_subplot(grid[place]))
    keys: dict[Any, str] = {TARGET: target} if target is not None else {}
    keys |= {DENSITY(0.15): "events, coloured by density"}
    notes = ["each panel shows the events that reach its gates; percentages are of those", *notes]
    add_legend(figure, list(keys.values()), notes, list(keys))
    return figure


def _layout(lengths: list[int]) -> tuple[list[tuple[int, int]], tuple[int, int]]:
    """The row and column of each panel, and the grid's shape. A short chain stays on one row."""
    across = max(min(max(lengths), _WIDEST_CHAIN), isqrt(sum(lengths)))
    if max(lengths) > across:
        across = ceil(max(lengths) / ceil(max(lengths) / across))
    places, cell = [], 0
    for length in lengths:
        if cell % across + length > across:
            cell += -cell % across
        places += [divmod(cell + step, across) for step in range(length)]
        cell += length
    return places, (ceil(cell / across), across)
