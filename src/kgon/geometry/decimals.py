"""Remove rounding noise: 0.1, 0.2 and 0.3 are evenly spaced to people, and not in binary."""

import math

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.errors import InputError

_WIDEST_SPAN = 1e120  # products of coordinates, and their rounding errors, must not underflow


class SpanError(InputError):
    """Values that `spans_too_far`. A caller that knows the columns' names can put them in."""

    text = (
        "{} spans more than 120 orders of magnitude, which is too many for exact arithmetic; "
        "take its logarithm."
    )


def exact_columns(points: Floats, precision: type) -> Floats:
    """Each column scaled on its own by `exact_values`."""
    return np.stack([exact_values(column, precision) for column in points.T], axis=1)


def exact_values(values: Floats, precision: type) -> Floats:
    """`values` times one positive factor: integers if they are decimals, else less than 1 in size.

    Values count as decimals if all lie within rounding of numbers with few digits (13 in float64,
    4 in float32) and no two different values round to the same one. So order is always kept.
    A placeholder such as 1e20 does not keep the others from being decimals.
    """
    whole = _as_decimals(values, precision)
    if whole is not None and np.abs(whole).max() < 2**53:
        return whole
    values = values if whole is None else whole
    if spans_too_far(values):
        raise SpanError(SpanError.text.format("A column"))
    return np.ldexp(values, -math.frexp(np.abs(values).max())[1])


def spans_too_far(values: Floats) -> bool:
    sizes = np.abs(values)
    largest = float(sizes.max(where=sizes > 0, initial=0))
    return bool(largest / _WIDEST_SPAN > sizes.min(where=sizes > 0, initial=largest))


def _as_decimals(values: Floats, precision: type) -> Floats | None:
    """The values times the power of ten that makes integers of them, if they are decimals."""
    places = decimal_places(values.ravel(), precision)
    if places is None and 2**53 <= np.abs(values).max() < 1e100:
        places = decimal_places(values[np.abs(values) < 2**53], precision)
        places = places or None  # integers can stay as they are
    if places is None:
        return None
    whole = np.rint(values * 10.0**places)
    if (whole / 10.0**places == values).all():
        return whole
    if (values == np.rint(values)).all() and np.abs(values).max() <= 2**53:
        return None  # integers hold no rounding noise
    return whole if len(np.unique(whole)) == len(np.unique(values)) else None


def decimal_places(values: Floats, precision: type) -> int | None:
    """The fewest decimal places that hold all of `values`, if they have few enough digits."""
    limits: np.finfo = np.finfo(precision)
    largest = float(np.abs(values).max(initial=0))
    if not 1e-200 < largest < 1e200:
        return None
    most = limits.precision - 3 - math.floor(math.log10(largest))
    tried = np.arange(min(most, 0), most + 1)

    def whole(scaled: Floats) -> Mask | np.bool_:
        return (np.abs(scaled - np.rint(scaled)) <= 2 * float(limits.eps) * np.abs(scaled)).all(-1)

    glance = np.outer(10.0**tried, values[:: len(values) // 64 + 1])  # which rules out most
    return next((p for p in tried[whole(glance)].tolist() if whole(values * 10.0**p)), None)
