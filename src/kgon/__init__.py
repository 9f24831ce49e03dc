"""The provably best simple shape for labelled points."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import lazy_loader

if TYPE_CHECKING:
    from kgon.errors import InputError as InputError
    from kgon.families import *  # noqa: F403
    from kgon.regions import *  # noqa: F403

__version__ = "0.1.0"

_NAMES = {
    "errors": ["InputError"],
    "families": ["Family", "Progress", "Solution", "maximize"],
    "regions": ["Ball", "Box", "Polytope", "Region", "Union"],
    "learn": ["GatingClassifier", "ShapeClassifier", "TightestBoxClassifier", "frontier", "scan"],
}
_MODULES = ["dynamic", "io", "learn", "plot", "sampling", "theory"]
# Names load on first use, so that `import kgon` and `kgon --help` pay for no library.
_load, _, _ = lazy_loader.attach(__name__, _MODULES, _NAMES)


def _families() -> dict[str, type]:
    return {kind.__name__: kind for kind in import_module("kgon.families").FAMILIES.values()}


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return sorted([*_families(), *(own for names in _NAMES.values() for own in names)])
    return (name[:1].isupper() and _families().get(name)) or _load(name)


def __dir__() -> list[str]:
    return [*_MODULES, *__getattr__("__all__")]
