"""The options that name a family of shapes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kgon.cli.options import SHAPE
from kgon.errors import InputError

if TYPE_CHECKING:
    from kgon.families import Family

_SHAPES = "polygon, box, ball, halfspace, intervals, stripes, polyhedron, union; or auto, to fit."


@dataclass(frozen=True)
class ShapeOptions:
    """A family's name, and the settings of any family."""

    shape: str = SHAPE("--shape NAME", _SHAPES, "polygon")
    sides: str | None = SHAPE("--sides N|auto|any", "Most sides. Default: 4; 3 in a union.")
    count: str | None = SHAPE("--count N|auto", "Most intervals or stripes. Default: 1.")
    faces: str | None = SHAPE("--faces N|auto", "Most faces of a polyhedron. Default: 4.")
    parts: str | None = SHAPE("--parts N|auto", "Most parts of a union. Default: 2.")
    of: str | None = SHAPE("--of NAME", "The parts of a union: polygon, polyhedron or box.")
    center: str | None = SHAPE("--center X,Y", "Fix the centre of a ball.")

    def family(self) -> "Family":
        return family_of(**vars(self))

    def family_or_auto(self) -> "Family | str":
        """For a command that can choose the family by validation."""
        if self.shape.lower() != "auto":
            return self.family()
        for name, text in vars(self).items():
            if text is not None and name != "shape":
                raise InputError(f"--shape auto chooses the whole shape, so it takes no --{name}.")
        return "auto"


def family_of(shape: str, **given: str | None) -> "Family":
    """The family that `--shape` and the options `sides`, `count`, ... and `center` ask for."""
    from kgon.families import FAMILIES

    kind, values = _kind("--shape", shape), dict[str, Any]()
    for name, text in given.items():
        if text is None:
            continue
        if (owner := kind.options().get(name)) is None:
            owners = " or ".join(noun for noun in FAMILIES if name in FAMILIES[noun].options())
            raise InputError(f"--{name} goes with --shape {owners}, not with {kind.noun}.")
        if name == "of":
            values[name] = _kind("--of", text)
        else:
            values[name] = _size(owner, text) if name == owner.size_name else _numbers(name, text)
    return kind.from_options(**values)


def _kind(name: str, text: str) -> "type[Family]":
    from kgon.families import FAMILIES

    nouns = {spelling: noun for noun in FAMILIES for spelling in (noun, noun.removesuffix("s"))}
    if text.lower() not in nouns:
        raise InputError(f"{name} takes one of {', '.join(FAMILIES)}, not {text!r}.")
    return FAMILIES[nouns[text.lower()]]


def _size(kind: "type[Family]", text: str) -> Any:
    words = {"auto": "auto", **({"any": None} if kind.unlimited else {})}
    if text.lower() in words:
        return words[text.lower()]
    if text.isdecimal() and len(text) < 9 and 1 <= int(text) <= kind.largest_size:
        return int(text)
    raise InputError(
        f"--{kind.size_name} takes a whole number from 1 to {kind.largest_size}, "
        f"or {' or '.join(words)}, not {text!r}."
    )


def _numbers(name: str, text: str) -> tuple[float, ...]:
    try:
        return tuple(float(part) for part in text.split(","))
    except ValueError:
        raise InputError(f"--{name} takes numbers with commas between, not {text!r}.") from None
