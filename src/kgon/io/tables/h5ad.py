"""AnnData's .h5ad files: a matrix and its `obs` as columns, and further `obs` columns in a copy."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kgon.errors import InputError
from kgon.model.scales import extra_library
from kgon.text import fold, name_list

_MOST_VARIABLES, _MOST_CELLS = 4_000, 500_000_000


class H5adColumns(NamedTuple):
    """The names of the observations, the other columns of `obs`, and then the variables."""

    names: list[str]
    columns: list[np.ndarray]
    annotations: int
    """How many of them are not variables."""
    note: str


def read_h5ad(path: Path, layer: str | None, wanted: Sequence[str]) -> H5adColumns:
    """The variables are from `layer`, by default X. Of very many, only the `wanted` are read."""
    io, h5py = extra_library("anndata.io", "h5ad"), extra_library("h5py", "h5ad")
    try:
        with h5py.File(path, "r") as file:
            if not all(isinstance(file.get(key), h5py.Group) for key in ("obs", "var")):
                raise InputError(
                    f"{path.name} is an HDF5 file, but no .h5ad of anndata 0.7 or later."
                )
            layers = {"X": "X"} if "X" in file else {}
            layers |= {name: f"layers/{name}" for name in file.get("layers", ())}
            if (layer := layer or "X") not in layers:
                known = name_list(list(layers)) or "none"
                raise InputError(f"{path.name} has no layer {layer!r} for --layer; it has {known}.")
            obs, variables = (
                io.read_elem(file["obs"]),
                list(map(str, io.read_elem(file["var"]).index)),
            )
            places = _places(path, variables, len(obs), wanted)
            stored = file[layers[layer]]
            if isinstance(stored, h5py.Group):
                matrix = io.sparse_dataset(stored)[:, places].toarray(order="F")
            else:
                matrix = stored[()] if len(places) == len(variables) else stored[:, places]
    except (KeyError, OSError) as error:
        raise InputError(
            f"{path.name} is an HDF5 file that is damaged or cut short: {error}."
        ) from None
    matrix = np.asfortranarray(matrix, np.promote_types(matrix.dtype, np.float32))
    taken = set(map(fold, variables))
    names = ["obs_names", *(f"obs.{x}" if fold(str(x)) in taken else str(x) for x in obs.columns)]
    columns = [_plain(obs.index), *(_plain(obs[name]) for name in obs.columns)]
    others = f"; its other layers are {name_list([x for x in layers if x != layer])}"
    note = f"Read the layer {layer} of {path.name}{others * (len(layers) > 1)}."
    return H5adColumns(
        names + [variables[p] for p in places], [*columns, *matrix.T], len(names), note
    )


def _places(path: Path, variables: list[str], rows: int, wanted: Sequence[str]) -> list[int]:
    most, keys = min(_MOST_VARIABLES, _MOST_CELLS // max(rows, 1)), set(map(fold, wanted))
    places = [p for p, name in enumerate(variables) if len(variables) <= most or fold(name) in keys]
    if not 0 < len(places) <= most:
        raise InputError(
            f"{path.name} has {len(variables):,} variables: name up to {most:,} with --columns."
        )
    return places


def _plain(column: Any) -> np.ndarray:
    """A column of pandas as numbers, or else as text, which is empty where it is missing."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(np.float64, na_value=np.nan) if column.hasnans else column.to_numpy()
    codes, values = column.factorize()
    return np.array([*map(str, values), ""], dtype=object)[codes]


def copy_with(source: Path, target: Path, columns: Mapping[str, Any]) -> None:
    """Copy a file, and add `columns` to its `obs`. All else keeps its bytes."""
    io, h5py = extra_library("anndata.io", "h5ad"), extra_library("h5py", "h5ad")
    shutil.copyfile(source, target)
    with h5py.File(target, "r+") as file:
        obs = file["obs"]
        for name, values in columns.items():
            io.write_elem(obs, name, values)
        obs.attrs["column-order"] = [*obs.attrs["column-order"], *columns]
