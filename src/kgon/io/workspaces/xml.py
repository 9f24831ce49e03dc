"""The XML that FlowJo workspaces and Gating-ML share: read without trusting it, and written."""

import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from lxml import etree

from kgon.errors import InputError

Element = Any

MOST_BYTES = 500_000_000
_STANDARD = "http://www.isac-net.org/std/Gating-ML/v2.0/"
NAMESPACES = {
    "gating": f"{_STANDARD}gating",
    "transforms": f"{_STANDARD}transformations",
    "data-type": f"{_STANDARD}datatypes",
}


def parse(path: Path) -> Element:
    """The root element. No entity is expanded, and no other file or address is opened."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES:,} bytes, which no workspace is.")
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
    try:
        root = etree.fromstring(path.read_bytes(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"{path} is not a FlowJo 10 workspace or Gating-ML, or is cut short ({error.msg})."
        ) from None
    if root.getroottree().docinfo.doctype:
        raise InputError(f"{path} has a DOCTYPE, which neither FlowJo nor Gating-ML uses.")
    return root


def tag(element: Element) -> str:
    """The element's name without its namespace."""
    return element.tag.rpartition("}")[2]


def children(element: Element, *path: str) -> Iterator[Element]:
    """The elements at this path of names below `element`, in any namespace. A name may be *."""
    return element.iterfind("/".join(f"{{*}}{name}" for name in path))


def child(element: Element, *path: str) -> Element:
    for found in children(element, *path):
        return found
    raise InputError(f"its {tag(element)} has no {path[-1].replace('*', 'content')}")


def attribute(element: Element, name: str, default: str | None = None) -> str:
    """The attribute of this name, in any namespace."""
    for key, value in element.items():
        if key.rpartition("}")[2] == name:
            return value
    if default is None:
        raise InputError(f"its {tag(element)} has no {name}")
    return default


def is_true(element: Element, name: str) -> bool:
    return attribute(element, name, "").strip() in ("true", "1")


def number(element: Element, name: str, default: float | None = None) -> float:
    return as_number(attribute(element, name, None if default is None else repr(default)))


def as_number(text: str) -> float:
    try:
        if not math.isnan(value := float(text)):
            return value
    except ValueError:
        pass
    raise InputError(f"{text[:40]!r} in it is no number")


def values(element: Element, *path: str) -> list[list[float]]:
    """For each element at `path`, the values of its children, such as a vertex's coordinates."""
    found = children(element, *path)
    return [[number(each, "value") for each in children(row, "*")] for row in found]


def ends(dimension: Element) -> tuple[float, float]:
    """The bounds of a rectangle on one dimension."""
    return number(dimension, "min", -math.inf), number(dimension, "max", math.inf)


def add(
    parent: Element, name: str, fields: Mapping[str, object] | None = None, text: str | None = None
) -> Element:
    """A new last child. Names may have a prefix, and numbers keep all their digits."""
    texts = {qualified(key): str(value) for key, value in (fields or {}).items()}
    try:
        (element := etree.SubElement(parent, qualified(name), texts)).text = text
    except ValueError:
        odd = next(x for x in (*texts.values(), text or "") if not x.isprintable())
        raise InputError(f"XML cannot hold the control character in {odd!r}.") from None
    return element


def add_rows(parent: Element, name: str, entry: str, rows: Iterable[Iterable[float]]) -> None:
    """What `values` reads: an element `name` for each row, with an `entry` for each number."""
    key = "transforms:value" if entry.startswith("transforms:") else "data-type:value"
    for row in rows:
        element = add(parent, name)
        for value in row:
            add(element, entry, {key: float(value)})


def add_channels(parent: Element, names: Iterable[str]) -> None:
    for name in names:
        add(parent, "data-type:fcs-dimension", {"data-type:name": name})


def end_fields(low: float, high: float) -> dict[str, float]:
    """What `ends` reads."""
    both = {"gating:min": low, "gating:max": high}
    return {key: float(end) for key, end in both.items() if math.isfinite(end)}


def qualified(name: str) -> str:
    prefix, _, rest = name.rpartition(":")
    return f"{{{NAMESPACES[prefix]}}}{rest}" if prefix else name


def document_text(root: Element) -> str:
    text = etree.tostring(root.getroottree(), encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}'
