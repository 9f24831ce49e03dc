"""Models: the `Rule` of a fitted estimator, saved in a file that needs neither it nor pickle."""

from dataclasses import replace
from typing import Any

from kgon.atomic import StrPath
from kgon.errors import InputError
from kgon.model.gates import Label
from kgon.model.rule import Rule
from kgon.model.transforms import Transforms

Model, load_model = Rule, Rule.load


def to_model(
    estimator: Any, transforms: Transforms | None = None, *, other: Label | None = None
) -> Rule:
    """The rule of a fitted `ShapeClassifier` or `GatingClassifier`.

    If it was fitted on the points of `FcsSample.prepare`, pass the `transforms` that it gave:
    they name the columns, and the model then takes FCS files as they are. `other` is the label of
    the rows that no population takes; by default it is the estimator's own.
    """
    if not hasattr(estimator, "chains_") and not hasattr(estimator, "results_"):
        raise InputError(
            "A model is made from a fitted ShapeClassifier or GatingClassifier, "
            f"and this {type(estimator).__name__} is not one."
        )
    names = _names(estimator, transforms)
    fits = estimator.results_ if hasattr(estimator, "results_") else estimator.chains_
    chains = {label: fit.gates for label, fit in fits.items()}
    other = estimator.other_ if other is None else other
    fills = {names[column]: fill for column, fill in getattr(estimator, "fills_", {}).items()}
    transforms = replace(transforms or Transforms(), fills=fills, levels=estimator.levels_)
    if other is None:
        raise InputError(
            "This classifier gives rows outside all its gates to the nearest population, which "
            "gates cannot do: pass other='ungated', or any label for those rows."
        )
    return Rule.from_chains(chains, names, other, transforms, estimator.extent_)


def save_model(
    estimator: Any,
    path: StrPath,
    transforms: Transforms | None = None,
    *,
    other: Label | None = None,
) -> None:
    """Write the rule of a fitted estimator, as `to_model` makes it, for `load_model` to read."""
    to_model(estimator, transforms, other=other).save(path)


def _names(estimator: Any, transforms: Transforms | None) -> list[str]:
    """The frame's names; or else those of the transforms, in their order; or else x0, x1, ..."""
    count = estimator.n_features_in_
    listed = list(transforms.channels or transforms.scales) if transforms else []
    names = list(getattr(estimator, "feature_names_in_", listed or [f"x{i}" for i in range(count)]))
    if len(names) != count or not (set(listed) >= set(names) or set(listed) <= set(names)):
        raise InputError(
            "The transforms are not those of the columns that the estimator was given."
        )
    return estimator.column_names_ if estimator.levels_ else names
