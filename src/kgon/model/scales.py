"""The scales on which gates are drawn. Each rises with its values, and has an inverse."""

import math
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import ClassVar

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple
from numpy.typing import ArrayLike

from kgon.arrays import Floats
from kgon.errors import InputError
from kgon.regions.text import number


def extra_library(name: str, extra: str = "fcs") -> ModuleType:
    """A library that comes with one of the package's extras."""
    try:
        return import_module(name)
    except ImportError:
        raise InputError(f"This needs {name}: run `pip install 'kgon[{extra}]'`.") from None


class _Scale(Struct, frozen=True, dict=True, tag_field="kind", tag=str.lower):
    limits: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    """The ends of the scale, at which values beyond them pile up."""

    def __call__(self, values: Floats) -> Floats:
        raise NotImplementedError

    def inverse(self, places: Floats) -> Floats:
        """The values in the instrument's units."""
        raise NotImplementedError

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()

    def label(self, name: str) -> str:
        return f"{self.kind}({name})"

    def __str__(self) -> str:
        return self.label("x")


class Arcsinh(_Scale, frozen=True):
    """The scale arcsinh(x / cofactor): linear near 0, and logarithmic beyond the cofactor."""

    cofactor: float

    def __post_init__(self) -> None:
        if not 0 < self.cofactor < math.inf:
            raise InputError(f"The arcsinh cofactor must be above 0, not {self.cofactor:g}.")

    def __call__(self, values: Floats) -> Floats:
        return np.arcsinh(values / self.cofactor)

    def inverse(self, places: Floats) -> Floats:
        return np.sinh(places) * self.cofactor

    def label(self, name: str) -> str:
        return f"arcsinh({name} / {number(self.cofactor)})"


class Logicle(_Scale, frozen=True):
    """The scale of Parks, Roederer and Moore (2006), with T, W, M and A as in Gating-ML 2.0."""

    top: float = 262144.0
    width: float = 0.5
    decades: float = 4.5
    negative_decades: float = 0.0

    def __post_init__(self) -> None:
        t, w, m, a = astuple(self)
        if not (0 < t < math.inf and 0 < m < math.inf and 0 <= w <= m / 2 and -w <= a <= m - 2 * w):
            raise InputError("Logicle needs T > 0, M > 0, 0 <= W <= M / 2 and -W <= A <= M - 2 W.")

    def __call__(self, values: Floats) -> Floats:
        return self._by_flowutils(self.kind, values)

    def inverse(self, places: Floats) -> Floats:
        return self._by_flowutils(f"{self.kind}_inverse", places)

    def _by_flowutils(self, name: str, values: Floats) -> Floats:
        function = getattr(extra_library("flowutils").transforms, name)
        results, finite = np.full(values.shape, np.nan), np.isfinite(values)
        t, w, m, a = astuple(self)
        results[finite] = function(values[finite], None, t=t, w=w, m=m, a=a)
        return results

    def __str__(self) -> str:
        t, w, m, a = map(number, astuple(self))
        return f"{self.kind} (T = {t}, W = {w}, M = {m}, A = {a})"


class Hyperlog(Logicle, frozen=True):
    """The scale of Bagwell (2005), with the same four numbers as logicle."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.width:
            raise InputError("Hyperlog needs W > 0.")


class Logarithm(_Scale, frozen=True):
    """The scale log10(x / floor), on which all values up to `floor` are at 0."""

    floor: float
    limits = (0.0, math.inf)

    def __post_init__(self) -> None:
        if not 0 < self.floor < math.inf:
            raise InputError("A logarithmic scale must begin above 0.")

    def __call__(self, values: Floats) -> Floats:
        return np.log10(np.maximum(values, self.floor) / self.floor)

    def inverse(self, places: Floats) -> Floats:
        return self.floor * 10**places

    def label(self, name: str) -> str:
        return f"log10({name} / {number(self.floor)})"


class Biexponential(_Scale, frozen=True):
    """FlowJo's biexponential, from 0 to 1: a table of 4,097 values, with straight lines between."""

    top: float = 262144.0
    width_basis: float = -10.0
    decades: float = 4.418539922
    negative_decades: float = 0.0
    limits = (0.0, 1.0)

    def __post_init__(self) -> None:
        is_sound = 0 < self.top < 1e100 and self.width_basis <= -1 and self.negative_decades < 20
        if not (is_sound and math.log10(-self.width_basis) / 2 < self.decades < 20):
            raise InputError("The biexponential scale has a top, width or decades out of range.")

    def __call__(self, values: Floats) -> Floats:
        return np.where(np.isinf(values), np.nan, np.interp(values, *self._table))

    def inverse(self, places: Floats) -> Floats:
        return np.interp(places, *self._table[::-1])

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        """Values and their places: exp(b y) - s exp(-d y), shifted to be odd about a whole step."""
        steps, half_width = 4096, math.log10(-self.width_basis) / 2
        below, above = max(self.negative_decades, 0) + half_width, self.decades - half_width
        zero = min(int(steps * below / (below + above)), steps // 2)
        decades = below * steps / zero if zero else above
        width, b = half_width / decades, math.log(10) * decades
        low, d = 0.0, b
        for _ in range(100):  # d solves the same equation as for logicle
            middle = (low + d) / 2
            is_above = 2 * math.log(middle / b) + width * (b + middle) > 0
            low, d = (low, middle) if is_above else (middle, d)
        y = np.arange(zero, steps + 1) / (steps + 1)
        curve = np.exp(b * y) - np.exp((b + d) * (width + below / decades) - d * y)
        curve = (curve - curve[0]) * self.top / math.exp(b)
        return np.append(-curve[zero:0:-1], curve), np.arange(steps + 1) / steps

    def __str__(self) -> str:
        return f"biexponential (width basis {number(self.width_basis)})"


Scale = Arcsinh | Logicle | Hyperlog | Logarithm | Biexponential


def scaled(scale: Scale | None, values: ArrayLike) -> Floats:
    """The values on a scale, of which None is the linear one."""
    numbers = np.asarray(values, dtype=np.float64)
    return scale(numbers) if scale else numbers


def unscaled(scale: Scale | None, places: ArrayLike) -> Floats:
    numbers = np.asarray(places, dtype=np.float64)
    return scale.inverse(numbers) if scale else numbers


def limits(scale: Scale | None) -> tuple[float, float]:
    return (scale or _Scale).limits
