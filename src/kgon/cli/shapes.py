"""The options that name a family of shapes."""

from inspect import Parameter
from typing import TYPE_CHECKING, Any

from kgon.cli.options import SHAPE
from kgon.errors import InputError

if TYPE_CHECKING:
    from kgon.families import Family


class ShapeOptions:
    """A family's name, and the settings of any family. The families say which there are."""

    default, also = "polygon", "; or auto, to fit"

    def __init__(self, shape: str, **settings: str | None) -> None:
        self.shape = shape
        self.given = {name: text for name, text in settings.items() if text is not None}

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        from kgon.families import FAMILIES

        nouns = ", ".join(sorted(FAMILIES))
        options = {"shape": SHAPE("--shape NAME", f"{nouns}{cls.also}.", cls.default)}
        lines = sorted(line.split(maxsplit=2) for kind in FAMILIES.values() for line in kind.usage)
        for flag, value, _ in lines:
            text = " ".join(text for other, _, text in lines if other == flag)
            options[flag.removeprefix("--")] = SHAPE(f"{flag} {value}", text)
        return {
            name: Parameter(name, Parameter.KEYWORD_ONLY, default=option, annotation=str | None)
            for name, option in options.items()
        }

    def family(self) -> "Family":
        from kgon.families import FAMILIES

        kind, values = _kind("--shape", self.shape), dict[str, Any]()
        for name, text in self.given.items():
            if (owner := kind.options().get(name)) is None:
                owners = " or ".join(noun for noun in FAMILIES if name in FAMILIES[noun].options())
                raise InputError(f"--{name} goes with --shape {owners}, not with {kind.noun}.")
            if name == owner.size_name:
                values[name] = _size(owner, text)
            else:
                values[name] = _kind("--of", text) if name == "of" else _numbers(name, text)
        return kind.from_options(**values)

    def family_or_auto(self) -> "Family | str":
        """For a command that can choose the family by validation."""
        if self.shape.lower() != "auto":
            return self.family()
        for name in self.given:
            raise InputError(f"--shape auto chooses the whole shape, so it takes no --{name}.")
        return "auto"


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
