"""Several classes as a list of shapes. A row gets the class of the first shape that takes it."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from kgon.errors import InputError
from kgon.families import Family
from kgon.families.maximize import DEFAULT_TIME_LIMIT
from kgon.learn.fitting import fit_shape
from kgon.learn.objectives.base import least_share
from kgon.learn.results import ShapeFit
from kgon.learn.rows import Rows
from kgon.model.scores import Floor
from kgon.solvers.budget import Budget

MOST_CLASSES = 200
_CROWDED = (
    "The classes overlap too much for a {} in each, as the shapes of the rarer ones take too many "
    "rows of another: lower the floor, or fit one class against the rest."
)


def rarest_first(rows: Rows) -> list[int]:
    """The codes of the classes that have rows."""
    codes, places = np.unique(rows.labels, return_inverse=True)
    if len(codes) < 2:
        raise InputError("A fit needs rows of two classes, but there is only one class.")
    if len(codes) > MOST_CLASSES:
        raise InputError(f"There are {len(codes):,} classes, and {MOST_CLASSES} can be fitted.")
    return codes[np.argsort(np.bincount(places, rows.weights), kind="stable")].tolist()


def contests(rows: Rows, order: Sequence[int]) -> Iterator[Rows]:
    """For each class but the last, its rows as the positives among those of the later classes."""
    for code in order[:-1]:
        yield rows.of_class(code)
        rows = rows.where(rows.labels != code)


def fit_in_turn(
    family: Family | str,
    rows: Rows,
    order: Sequence[int],
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    **options: Any,
) -> list[ShapeFit]:
    """A shape for each class but the last, which takes the rest. `options` go to `fit_shape`.

    A floor holds for the label that the whole list gives. So each shape is then fitted to the very
    rows that reach it, and must make up for the rows of its class that earlier ones took.
    """
    floor = Floor.of(options.get("min_precision"), options.get("min_recall"))
    budget, fits, left = Budget(time_limit), list[ShapeFit](), rows
    for code, own in zip(order, contests(rows, order), strict=False):
        if floor and fits:
            left = left.where(~fits[-1].predict(left.points))
            own, whole = left.of_class(code), own.totals.positives
            if not floor.on_precision:
                options["min_recall"] = _recall_needed(floor, own.totals.positives / whole)
        seconds = budget.remaining / (len(order) - 1 - len(fits))
        options |= {"weights": own.weights, "groups": own.groups}
        limit = seconds if seconds < np.inf else None
        if floor and fits and not min(own.totals):
            raise InputError(_CROWDED.format(floor))
        fits.append(fit_shape(family, own.points, own.positive, time_limit=limit, **options))
        if fits[-1].solution.stopped == "interrupt":
            budget.interrupt()
    return fits


def _recall_needed(floor: Floor, share: Fraction) -> float:
    """Of the `share` of a class that is left, so that the whole class meets the floor."""
    if share < (least := least_share(floor.least)):
        raise InputError(_CROWDED.format(floor))
    return floor.least if share == 1 else min(math.nextafter(least / share, 1), 1)
