"""What the scikit-learn estimators share: input, labels, warnings, and their look in a notebook."""

import html
import sys
import threading
import traceback
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import LabelEncoder
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from kgon.arrays import Integers, Mask
from kgon.errors import InputError
from kgon.inputs import as_floats
from kgon.learn.encoding import Columns, encoded_table
from kgon.learn.results import gravest
from kgon.learn.rows import ONE_CLASS
from kgon.model.gates import Gate
from kgon.model.levels import Level, describe

_FLOATS = [np.float64, np.float32]  # the types that a table keeps; any other becomes the first


class RuleClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that fits a readable rule, and whose options may name classes.

    `cross_val_predict`, `VotingClassifier` and other wrappers replace the labels by 0, 1, ... and
    do not tell `fit`. With the labels 1 and 2, `inside=1` would then mean the other class. Yet the
    calls that the estimator gets are just those of a grid search on a user's own 0 and 1, which
    must work. Only the call stack tells the two apart, and that is why scikit-learn's version is
    capped. A copy, made by cloning or by pickling for a worker, notes the wrapper's labels.
    """

    classes_: NDArray[Any]
    _wrapper_classes: list[Any] | None = None
    _encoding: Columns | None = None

    def __sklearn_clone__(self) -> Self:
        clone = super().__sklearn_clone__()
        vars(clone).update(self._labels_to_note())
        return clone

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | self._labels_to_note()

    def _labels_to_note(self) -> dict[str, Any]:
        classes = _classes_of_wrapper(self) or self._wrapper_classes
        return {"_wrapper_classes": classes} if classes else {}

    def _training_rows(
        self, X: ArrayLike, y: ArrayLike, ordered: bool = False, encoding: Columns | None = None
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """The checked table, with the levels of `encoding`, and the labels. It sets `extent_`."""
        if hasattr(y, "isna") and np.any(y.isna()):
            raise InputError("Some labels are missing (NaN); leave those rows out.")
        if encoding:
            validate_data(self, X, y, skip_check_array=True)
            table, labels = check_X_y(encoded_table(X, encoding), y, **self._checks)
        else:
            table, labels = validate_data(self, X, y, **self._checks)
        if table.dtype == np.float64 and not encoding:
            # Pandas' truths are safe, and their blanks are no NaN to NumPy.
            numbers = X.select_dtypes(exclude="boolean") if hasattr(X, "select_dtypes") else X
            as_floats(numbers, ordered=ordered)  # refuses numbers that the cast has changed
        self._encoding = encoding
        self.extent_ = np.nan_to_num([np.fmin.reduce(table), np.fmax.reduce(table)]).astype(float)
        return table, labels

    def _new_rows(self, X: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        if not self._encoding:
            return validate_data(self, X, reset=False, **self._checks)
        if not hasattr(X, "columns"):
            raise InputError("The rule has categorical columns, so give it a data frame.")
        validate_data(self, X, reset=False, skip_check_array=True)
        return check_array(encoded_table(X, self._encoding), **self._checks)

    @property
    def _checks(self) -> dict[str, Any]:
        blanks = self.__sklearn_tags__().input_tags.allow_nan
        return {"dtype": _FLOATS, "ensure_all_finite": "allow-nan" if blanks else True}

    @property
    def column_names_(self) -> list[str]:
        """The names of the columns that shapes are on. A categorical one has one for each level."""
        plain = [f"x{column}" for column in range(self.n_features_in_)]
        columns = self._encoding or getattr(self, "feature_names_in_", plain)
        return [each.name if isinstance(each, Level) else each for each in columns]

    @property
    def levels_(self) -> dict[str, Level]:
        """Those of `column_names_` that are levels."""
        check_is_fitted(self)
        return {each.name: each for each in self._encoding or () if isinstance(each, Level)}

    def _axes(self, gate: Gate) -> list[str]:
        names = self.column_names_
        return [names[column] for column in gate.columns]

    def _conditions(self, gate: Gate) -> str:
        axes = self._axes(gate)
        return describe(gate.region, axes, list(map(self.levels_.get, axes)))

    def _original(self, classes: list[Any]) -> list[Any]:
        """The user's labels, if a wrapper has put the codes `classes` in their place."""
        outer = self._wrapper_classes
        return outer if outer and classes == list(range(len(outer))) else classes

    def _check_meaning(self, option: str, label: Any, classes: list[Any]) -> None:
        """Refuse a label that named one class for the user, and would name another or none here."""
        original = self._original(classes)
        meant = original.index(label) if label in original else None
        if original != classes and meant != label and (meant is not None or option == "other"):
            raise InputError(
                f"`{option}` names {label!r}, but a scikit-learn wrapper has recoded the labels "
                f"{original} as {classes}; encode `y` so yourself, and name the code."
            )

    def _named_class(self, option: str) -> int:
        """The position in `classes_` of the label that an option names."""
        label, classes = getattr(self, option), self.classes_.tolist()
        self._check_meaning(option, label, classes)
        if label not in classes:
            raise InputError(f"`{option}` is {label!r}, but the classes are {classes}.")
        return classes.index(label)

    def _usual_positive(self, masses: NDArray[Any]) -> int:
        """Of two classes, if none is named: 1 beside 0 or −1, and else the lighter."""
        conventional = self._original(self.classes_.tolist()) in ([0, 1], [-1, 1])
        return 1 if conventional else 1 - int(masses.argmax())

    def describe(self) -> str:
        """The fitted rule in words."""
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """The fitted rule, below scikit-learn's own view of the estimator."""
        bundle = super()._repr_mimebundle_(**options)
        if hasattr(self, "extent_"):
            bundle["text/plain"] += f"\n{self.describe()}"
            if "text/html" in bundle:
                bundle["text/html"] += f"<pre>{html.escape(self.describe())}</pre>{self._picture()}"
        return bundle

    def _picture(self) -> str:
        return ""


def _classes_of_wrapper(estimator: BaseEstimator) -> list[Any] | None:
    """The labels of a running scikit-learn wrapper of `estimator`, unless they are 0, 1, ...

    With `n_jobs`, copies are made on threads of joblib's, while the wrapper waits on another.
    """
    for thread, variables in _running_calls():
        # A wrapper is an estimator, or a function such as `cross_val_predict` with an encoder.
        encoders = [each for each in variables.values() if isinstance(each, LabelEncoder)]
        owners = [variables.get("self"), variables.get("estimator")]
        for labelled in (owners[0], *encoders):
            classes: Any = getattr(labelled, "__dict__", {}).get("classes_")
            recodes = isinstance(classes, np.ndarray) and classes.tolist() != [*range(len(classes))]
            if recodes and (thread == threading.get_ident() or _holds(owners, estimator)):
                return classes.tolist()
    return None


def _running_calls() -> Iterator[tuple[int, dict[str, Any]]]:
    """The thread and the variables of each call in scikit-learn, but for `clone`'s own."""
    for thread, top in sys._current_frames().items():
        for frame, _ in traceback.walk_stack(top):
            module = frame.f_globals.get("__name__", "")
            if module.startswith("sklearn.") and module != "sklearn.base":
                yield thread, dict(frame.f_locals)


def _holds(owner: object, estimator: BaseEstimator) -> bool:
    """Whether `estimator` is `owner`, or lies among its parameters at any depth."""
    if owner is estimator:
        return True
    if isinstance(owner, BaseEstimator):
        owner = owner.get_params(deep=False)
    if isinstance(owner, dict):
        owner = list(owner.values())
    return isinstance(owner, list | tuple) and any(_holds(part, estimator) for part in owner)


def encoded(labels: NDArray[Any]) -> tuple[NDArray[Any], Integers]:
    """The classes in order, and each row's position in them."""
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise InputError("The labels mix types, or some of them are missing.") from error
    if len(classes) > 2:
        check_classification_targets(labels)
    return classes, codes


def two_classes(labels: NDArray[Any]) -> tuple[NDArray[Any], Mask]:
    """The two labels in order, and which rows have the second."""
    classes, codes = encoded(labels)
    if len(classes) > 2:
        raise InputError(
            f"Only binary classification is supported. The labels have {len(classes)} classes: "
            "pass `y == label`, or use OneVsRestClassifier."
        )
    if len(classes) < 2:
        raise InputError(ONE_CLASS)
    return classes, codes == 1


def warn_stopped(work: str, stops: Iterable[str | None], rest: str) -> None:
    """Tell the caller of `fit` what cut the `work` short, if anything. `rest` ends the message."""
    if stop := gravest(stops):
        cause = "Ctrl-C" if stop == "interrupt" else "the time limit"
        warnings.warn(f"{work} was stopped by {cause}{rest}", ConvergenceWarning, stacklevel=3)
