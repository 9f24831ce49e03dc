"""The learner of the rectangle game, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kgon.learn.estimators import RuleClassifier, two_classes
from kgon.model.gates import Gate
from kgon.model.rule import describe_chains
from kgon.theory.game import tightest_box


class TightestBoxClassifier(RuleClassifier):
    """Predict one class inside the bounding box of its training rows, and the other outside.

    If a box gives the labels, `kgon.theory.rectangle_bound` bounds the error. One stray row
    stretches the box, so for noisy labels use `ShapeClassifier(Boxes())`.

    Args:
        inside: The label of the class inside the box. If no row has it, and all have one other
            label, the box is empty. By default it is the class whose box makes fewer errors.

    Attributes:
        region_: The box, on all columns.
        inside_: The label of the class that it holds.
    """

    def __init__(self, inside: Any = None) -> None:
        self.inside = inside

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the box in one pass over the rows."""
        points, labels = self._training_rows(X, y, ordered=True)
        if self.inside is not None and (labels == labels[0]).all():
            labels = np.append(labels, self.inside)  # a sample may miss the box altogether
        self.classes_, second = two_classes(labels)
        members = ~second[: len(points)], second[: len(points)]
        boxes = [tightest_box(points[rows]) for rows in members]
        if self.inside is None:
            errors = [
                (box.contains(points) != rows).sum()
                for box, rows in zip(boxes, members, strict=True)
            ]
            self._inside = int(errors[1] <= errors[0])
        else:
            self._inside = self._named_class("inside")
        self.region_, self.inside_ = boxes[self._inside], self.classes_[self._inside]
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The label `inside_` for rows in the box, and the other one for the rest."""
        table = self._new_rows(X)
        inside = self.region_.contains(table)
        return self.classes_[np.where(inside, self._inside, 1 - self._inside)]

    def describe(self) -> str:
        """The box in the columns' own names."""
        check_is_fitted(self)
        gate = Gate(tuple(range(self.n_features_in_)), self.region_)
        other = self.classes_[1 - self._inside]
        return describe_chains({self.inside_: [gate]}, other, self._conditions)
