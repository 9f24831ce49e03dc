"""The model file: a rule's fields as JSON, under a format and a version.

Every release must go on reading each version that was ever written.
"""

import dataclasses
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypedDict, TypeVar

import msgspec
import numpy as np

from kgon import __version__
from kgon.atomic import StrPath, write_text
from kgon.errors import InputError
from kgon.model.channels import Channel, Source, Spillover
from kgon.model.gates import Label, Population
from kgon.model.levels import Level
from kgon.model.manual_gates import Hierarchy, Rectangle
from kgon.model.scales import Scale
from kgon.regions.base import ALL_DIGITS, Region

T = TypeVar("T")


class Column(TypedDict):
    scale: Scale | None
    channel: Channel | None
    extent: tuple[float, float] | None


class Fields(TypedDict):
    """The format, which docs/formats.md describes. The fields of these classes are part of it."""

    populations: tuple[Population, ...]
    other: Label
    inputs: tuple[str, ...]
    idle: tuple[str, ...]
    columns: dict[str, Column]
    fills: dict[str, float]
    levels: list[Level]
    compensate: bool
    spillover: Spillover | None
    keeps_matrix: bool
    parent: Hierarchy | None
    sources: tuple[Source, ...]
    layer: str | None


FORMAT = "kgon-model"
_NEW_IN_2 = {"idle": [], "fills": {}, "levels": [], "sources": [], "keeps_matrix": False}
MIGRATIONS = [lambda fields: fields | _NEW_IN_2 | {"parent": None, "layer": None}]
"""The first turns the fields of version 1 into those of version 2, and so on."""
VERSION = len(MIGRATIONS) + 1
MOST_BYTES = 64 * 2**20


def write_model(path: StrPath, values: dict[str, Any]) -> None:
    """Write the `Fields` among `values`, whole or not at all. Numbers read back to the last bit."""
    header = {"format": FORMAT, "version": VERSION, "written_by": f"kgon {__version__}"}
    write_text(path, json.dumps(header | _as_json(_own_fields(values)), indent=2) + "\n")


def read_model(path: StrPath, build: Callable[[Fields], T]) -> T:
    """What `build` makes of the file's fields, brought up to date. Nothing in the file is run."""
    with Path(path).open("rb") as file:
        content = file.read(MOST_BYTES)
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError):
        if FORMAT.encode() in content[:200]:
            raise InputError(f"The model {path} is damaged or cut short.") from None
        fields = None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(f"{path} is not a kgon model; `kgon fit --output` writes one.")
    version = fields.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"The model {path} has format version {version}, and this kgon reads up to "
            f"{VERSION}: upgrade kgon."
        )
    try:
        if not isinstance(version, int) or version < 1:
            raise ValueError(f"it has the version {version!r}")
        for migrate in MIGRATIONS[version - 1 :]:
            fields = migrate(fields)
        parsed = msgspec.convert(fields := _own_fields(fields), Fields, dec_hook=_region)
        for name, value in _as_json(parsed).items():
            if value != fields[name]:  # a default stood in for a lost key
                raise ValueError(f"its field {name!r} is not as kgon writes it")
        return build(parsed)
    except KeyError as error:
        raise InputError(f"The model {path} is damaged: it lacks {error}.") from error
    except (ArithmeticError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"The model {path} is damaged: {str(error).rstrip('.')}.") from error


def _own_fields(values: dict[str, Any]) -> dict[str, Any]:
    return {name: values[name] for name in Fields.__annotations__}


def _as_json(fields: Any) -> dict[str, Any]:
    """As JSON holds them: tuples are lists, and a rectangle's open end is null."""
    return json.loads(json.dumps(fields, default=_plain, allow_nan=False))


def _plain(value: Any) -> Any:
    if isinstance(value, Region):
        return value.to_dict()
    if isinstance(value, msgspec.Struct):
        fields = {"kind": value.__struct_config__.tag, **msgspec.structs.asdict(value)}
        for key in ("low", "high") if isinstance(value, Rectangle) else ():
            fields[key] = [None if np.isinf(end) else end for end in fields[key]]
        return fields
    if isinstance(value, np.generic):
        return value.item()
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _region(_: type, fields: Any) -> Region:
    if not 1 <= (region := Region.from_dict(fields)).digits <= ALL_DIGITS:
        raise ValueError("a region's digits are out of range")
    return region
