"""A table of places with their cases, as a scan reads it."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kgon.arrays import Floats
from kgon.errors import InputError
from kgon.io.export.geojson import on_globe
from kgon.io.load import checked, labelled_rows, load_points
from kgon.io.options import ReadOptions
from kgon.model.dataset import Dataset
from kgon.regions.cap import are_degrees
from kgon.text import fold, name_list

_AXES = {"x", "y", "z", "easting", "northing", "east", "north"}
_ALL_ROWS = sys.maxsize // 2


@dataclass(frozen=True)
class CountTable:
    """The points of `dataset` are the places: longitude and then latitude, if in `degrees`."""

    dataset: Dataset
    cases: Floats
    population: Floats | None
    controls: Floats | None
    degrees: bool


def load_counts(
    path: Path,
    options: ReadOptions,
    cases: str,
    population: str | None,
    controls: str | None,
    degrees: bool | None,
) -> CountTable:
    """With neither `population` nor `controls`, each row is a person and `cases` is their label."""
    if options.sample:
        raise InputError("A scan counts every row, so it takes no --sample.")
    others = [name for name in (population, controls) if name is not None]
    if len(others) > 1 or (others and options.positive):
        raise InputError("Give only one of --population, --controls and --positive.")
    if len({*map(fold, [cases, *others, *options.columns])}) <= len(others) + len(options.columns):
        raise InputError("The columns of the places, the cases and the others must all differ.")
    options = replace(options, sample=_ALL_ROWS)
    columns = options.columns or _place_columns(path, options, [cases, *others])
    if others:
        dataset = load_points(path, replace(options, columns=[*columns, cases, *others]))
        counts, other = dataset.points[:, -2:].T.astype(np.float64)
    else:
        dataset = labelled_rows(path, replace(options, columns=columns, label=cases))
        dataset = checked(dataset.complete_in(range(len(columns))))
        if not dataset.targets:
            raise InputError(
                f"{cases!r} holds {name_list(dataset.classes, most=6)}. Say with --positive which "
                "of them is a case; or, if they are counts, give --population or --controls."
            )
        counts, other = np.isin(dataset.codes, dataset.targets).astype(np.float64), None
    names = dataset.names[: len(columns)]
    pair = on_globe(names) if len(names) == 2 else None
    order = [names.index(name) for name in pair or names]
    dataset = replace(dataset, names=list(pair or names), points=dataset.points[:, order])
    if degrees is None and pair and not are_degrees(dataset.points):
        raise InputError(
            f"{' and '.join(pair)} hold values that are no longitudes and latitudes in degrees; "
            "mend those, or give --units plane."
        )
    degrees = bool(pair) if degrees is None else degrees
    return CountTable(
        dataset, counts, other if population else None, other if controls else None, degrees
    )


def _place_columns(path: Path, options: ReadOptions, counts: list[str]) -> list[str]:
    """The two that are named as east and north; or else the only two measurements."""
    names = labelled_rows(
        path, replace(options, label=counts[0], exclude=[*options.exclude, *counts[1:]])
    ).names
    axes = [name for name in names if fold(name) in _AXES]
    for pair in (on_globe(names) or (), axes, names):
        if len(pair) == 2:
            return list(pair)
    raise InputError(f"Say with --columns X,Y where the places are: {name_list(names)}.")
