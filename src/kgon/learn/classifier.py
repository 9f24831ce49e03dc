"""The scikit-learn estimator."""

import base64
from dataclasses import fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from kgon.arrays import Floats
from kgon.errors import InputError
from kgon.families import Family, Polygons
from kgon.families.maximize import DEFAULT_TIME_LIMIT
from kgon.learn.calibration import Calibrated
from kgon.learn.classes import contests, fit_in_turn, rarest_first
from kgon.learn.encoding import encoding_of, filled, medians
from kgon.learn.estimators import RuleClassifier, encoded, warn_stopped
from kgon.learn.objectives import Formula
from kgon.learn.results import ShapeFit
from kgon.learn.rows import Rows
from kgon.learn.validated.scope import is_exact
from kgon.model.rule import describe_chains
from kgon.model.scores import Floor
from kgon.model.transforms import Transforms
from kgon.solvers.budget import Budget

if TYPE_CHECKING:
    from kgon.theory.fitted import Guarantee

_FARTHEST = float(np.finfo(np.float64).min)  # the margin of a class that had no weight


class ShapeClassifier(RuleClassifier):
    """Tell classes apart by the provably best shape of a family, or by a short validated rule.

    A data frame may have categorical columns, and any table blanks: see docs/rules.md.

    Args:
        family: The shapes to search; by default `Polygons(4)`. A size of "auto" is validated;
            "auto" itself chooses the family, size and columns.
        inside: The label of the class inside the shape. By default, whichever fits better.
        objective: "errors", "balanced", "f1", "fbeta", "mcc", "entropy", "significance", or a
            function of tp, fp, fn and tn to maximise. "auto" is "errors", unless `beta` is not 1 or
            a class is so rare that the shape with the fewest errors would all but ignore it.
        beta: How many times more important recall is than precision in F-beta.
        min_precision: Seek the most recall among the shapes with this precision.
        min_recall: Seek the most precision among the shapes with this recall.
        pos_label: The class that precision, recall and F-beta speak of. By default it is `inside`;
            failing that, 1 among the labels 0, -1 and 1; failing that, the rarer class.
        n_columns: How many columns a shape uses: a number, "all", or "auto" for those that help.
            By default a polyhedron uses three, and a box, ball or halfspace all.
        exact: True for the optimum on the training rows, and False for a short rule that aims at
            new rows; `kgon.learn.fit_shape` gives the default.
        class_weight: A weight for each label, or "balanced".
        time_limit: Seconds for the whole fit; None for no limit.
        gap: The share by which the shape may fall short of the proven bound.
        n_jobs: Threads; -1 is all cores.

    Attributes:
        results_: A `ShapeFit` for each class but `other_`, in the order in which rows meet them.
        fills_: What a blank counts as, by position in `column_names_`.
        extent_: The least and the greatest value of every column.

    With two classes, also:
        region_: The shape, on the columns `columns_` (positions in `column_names_`).
        inside_: The label of the class that the shape holds.
        solution_: Its value, and a bound that covers every choice of columns and of `inside_`.
        family_: The family, with the size that was chosen.
        objective_: The objective that was used.
        result_: The whole `ShapeFit`: scores, runners-up and validation curve.
    """

    def __init__(
        self,
        family: Family | str | None = None,
        *,
        inside: Any = None,
        objective: str | Formula = "auto",
        beta: float = 1.0,
        min_precision: float | None = None,
        min_recall: float | None = None,
        pos_label: Any = None,
        n_columns: int | str | None = None,
        exact: bool | None = None,
        class_weight: dict[Any, float] | str | None = None,
        time_limit: float | None = DEFAULT_TIME_LIMIT,
        gap: float | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.family = family
        self.inside = inside
        self.objective = objective
        self.beta = beta
        self.min_precision = min_precision
        self.min_recall = min_recall
        self.pos_label = pos_label
        self.n_columns = n_columns
        self.exact = exact
        self.class_weight = class_weight
        self.time_limit = time_limit
        self.gap = gap
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        # The check on class weights forbids a class of tiny weight more than a sliver of space. An
        # exact fit rightly gives it whatever space costs the other class nothing.
        tags.classifier_tags.poor_score = True
        return tags

    @property
    def _family(self) -> Family | str:
        return Polygons(4) if self.family is None else self.family

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. A family is frozen, so `family__sides=5` gives it a new one."""
        nested = {key: params.pop(key) for key in list(params) if key.startswith("family__")}
        super().set_params(**params)
        for key, value in nested.items():
            self.family = _with_field(self._family, key.split("__")[1:], value)
        return self

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Find the best shape. It warns if the time limit or Ctrl-C cut the proof short.

        Given each row's donor or sample in `groups`, a size of "auto" is validated across those.
        """
        family, budget = self._family, Budget(self.time_limit)
        exact = is_exact(family, self.n_columns, self.exact)
        ordered, encoding = getattr(family, "order_only", False), encoding_of(X, coded=not exact)
        table, labels = self._training_rows(X, y, ordered, encoding)
        self.classes_, codes = encoded(labels)
        rows = Rows.checked(table, codes, sample_weight, groups=groups)
        gappy = np.flatnonzero(rows.has_blanks).tolist()
        fills = medians(rows.points, gappy)
        rows = replace(rows, points=filled(rows.points, fills))
        self._order = order = self._class_order(rows)
        weighted, objective = replace(rows, weights=self._weights(rows)), self.objective
        if self.class_weight is not None and Floor.of(self.min_precision, self.min_recall):
            raise InputError("A floor says what errors cost, so it takes no `class_weight`.")
        if self.class_weight is not None and objective == "auto" and self.beta == 1:
            objective = "errors"  # the user has said what an error costs
        results = fit_in_turn(
            family,
            weighted,
            order,
            None if self.time_limit is None else budget.remaining,
            inside=None if self.inside is None else self._named_class("inside") == order[0],
            objective=objective,
            exact=exact,
            beta=self.beta,
            min_precision=self.min_precision,
            min_recall=self.min_recall,
            n_columns=self.n_columns,
            gap=self.gap,
            n_jobs=self.n_jobs,
        )
        *named, self.other_ = self.classes_[order]
        self.results_ = dict(zip(named, results, strict=True))
        self._shapes = list(map(Calibrated.of, results, contests(weighted, order)))
        levels = [name in self.levels_ for name in self.column_names_] if encoding else None
        self._used = sorted({column for result in results for column in result.columns})
        numbers = [column for column in self._used if not (levels and levels[column])]
        self.fills_ = medians(rows.points, numbers if gappy or not exact else ())
        self.fills_ |= {column: fills[column] for column in numbers if column in fills}
        for name in ("result_", "solution_", "region_", "family_", "columns_", "inside_"):  # stale
            self.__dict__.pop(name, None)
        if len(self.classes_) == 2:
            is_encoded = numbers != self._used or not set(gappy).isdisjoint(numbers)
            self._keep_only_shape(results[0], rows.of_class(order[0]), is_encoded)
        stops = (result.solution.stopped for result in results)
        warn_stopped("The search", stops, f". {' '.join(self._verdicts())}")
        return self

    def _keep_only_shape(self, result: ShapeFit, rows: Rows, is_encoded: bool) -> None:
        self.result_, self.solution_, self.region_ = result, result.solution, result.region
        self.family_, self.columns_ = result.family, result.columns
        self.objective_, self.pos_label_ = result.objective, self.classes_[self._order[0]]
        self.inside_ = self.pos_label_ if result.inside else self.other_
        # Class weights change which shape is chosen, but not what its errors say of new rows.
        plain, weighted = rows.scores(result.predict(rows.points)), rows.weights is not None
        self._unweighted = replace(result, scores=plain, weighted=weighted, encoded=is_encoded)

    def _class_order(self, rows: Rows) -> list[int]:
        """Each class is told apart from those after it."""
        if len(self.classes_) == 2:
            positive = self._positive_class(rows)
            return [positive, 1 - positive]
        order = rarest_first(rows)
        if self.inside is not None or self.pos_label is not None:
            raise InputError(
                f"`inside` and `pos_label` are for two classes, not {len(self.classes_)}: "
                "pass `y == label`."
            )
        return order

    def _positive_class(self, rows: Rows) -> int:
        for option in ("pos_label", "inside"):
            if getattr(self, option) is not None:
                return self._named_class(option)
        return self._usual_positive(np.bincount(rows.positive, rows.weights, 2))

    def _weights(self, rows: Rows) -> Floats:
        """Each row's own weight times that of its class."""
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            masses = [rows.of_class(code).totals.positives for code in range(len(self.classes_))]
            factors = np.array([float(sum(masses) / len(masses) / (mass or 1)) for mass in masses])
            return factors[rows.labels] * rows.masses
        for label in self.class_weight if isinstance(self.class_weight, dict) else ():
            self._check_meaning("class_weight", label, self.classes_.tolist())
        factors = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
        if not (factors > 0).all():
            raise InputError(f"Class weights must be above 0, not {self.class_weight!r}.")
        return factors[rows.labels] * rows.masses

    def _new_rows(self, X: ArrayLike) -> NDArray[Any]:
        table = filled(super()._new_rows(X), self.fills_)
        for column in self._used:
            if np.isnan(table[:, column]).any():
                raise InputError(
                    f"The column {self.column_names_[column]!r} holds NaN, and this exact fit saw "
                    "no blanks, so it has no fill for them."
                )
        return table

    def _by_class(self, leads: list[Floats], absent: float) -> Floats:
        """From each shape's lead, above 0 if it takes a row, to leads with one above 0 in a row."""
        table = np.full((len(leads[0]), len(self.classes_)), absent)
        earlier = always = np.full(len(table), np.inf)
        for code, lead in zip(self._order, [*leads, always], strict=True):
            table[:, code], earlier = np.minimum(earlier, lead), np.minimum(earlier, -lead)
        return table

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of the first shape that takes each row, and `other_` if none does."""
        table = self._new_rows(X)
        codes = np.full(len(table), self._order[-1])
        for code, result in reversed(list(zip(self._order, self.results_.values(), strict=False))):
            codes[result.predict(table)] = code
        return self.classes_[codes]

    def decision_function(self, X: ArrayLike) -> Floats:
        """Distance from the edge in standard deviations, above 0 on the side of `classes_[1]`.

        With three or more classes it has a column for each, above 0 for the predicted one.
        """
        table = self._new_rows(X)
        margins = self._by_class([shape.margins(table) for shape in self._shapes], _FARTHEST)
        return margins[:, 1] if len(self.classes_) == 2 else margins

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Chances that are even on the edge, and grow with distance as in the training rows."""
        table = self._new_rows(X)
        chances = 0.5 + self._by_class([shape.leads(table) for shape in self._shapes], -0.5)
        return chances / chances.sum(axis=1, keepdims=True)

    def error_bound(self, delta: float = 0.05) -> "Guarantee":
        """A bound on the error on new rows that pays for all the choices that were searched."""
        check_is_fitted(self)
        if len(self.classes_) > 2:
            raise InputError("The bound is for two classes; hold rows out to measure this rule.")
        return self._unweighted.error_bound(delta)

    def describe(self) -> str:
        """The rule in the columns' own names, its training score, and what is proven."""
        check_is_fitted(self)
        chains = {label: result.gates for label, result in self.results_.items()}
        names = self.column_names_
        fills = {names[column]: fill for column, fill in self.fills_.items()}
        transforms = Transforms(fills=fills, levels=self.levels_).only(names[c] for c in self._used)
        text = describe_chains(chains, self.other_, self._conditions)
        lines = [text, *transforms.remarks(any(name in text for name in transforms.levels))]
        for verdict, result in zip(self._verdicts(), self.results_.values(), strict=True):
            lines += filter(None, [verdict, result.note, *_lengths(result)])
        return "\n".join(lines)

    def _verdicts(self) -> list[str]:
        verdicts = []
        for label, result in self.results_.items():
            alike = f"{result.family.title} on these columns, with this class inside,"
            rivals = "shape" if result.exact else alike
            proof = f"no {rivals} does better than {result.score_bound:,.7g}"
            if result.solution.optimal:
                proof = "proven optimal" if result.exact else f"proven: no {rivals} does better"
            aim = "Aimed at new rows, not at the training optimum. " * (not result.exact)
            rest = "rows that reach it" if result.goal.floor else "later classes"
            whose = f" of {label} against the {rest}" * (len(self.results_) > 1)
            verdicts.append(
                f"{aim}Training {result.goal.title}{whose}: {result.score:,.7g} ({proof})."
            )
        return verdicts

    def _picture(self) -> str:
        """The shape within the range of the data, as HTML, if it can be drawn."""
        from kgon.plot.regions import portrait

        if len(self.classes_) > 2 or len(self.columns_) > 3:
            return ""
        [gate] = self.result_.gates
        figure = portrait(self.region_, self._axes(gate), self.extent_[:, self.columns_])
        image = base64.b64encode(figure._repr_png_()).decode()
        return f'<img alt="The fitted shape" src="data:image/png;base64,{image}">'


def _lengths(result: ShapeFit) -> list[str]:
    """The table of accuracy against length, of a fit that aims at new rows."""
    table = [] if result.exact else result.validation_table()
    return [f"{name:<24}" + "".join(f"{cell:>8}" for cell in cells) for name, *cells in table]


def _with_field(family: Any, path: list[str], value: Any) -> Any:
    """A copy of a family with one field changed, which may be a field of a family within it."""
    names = [field.name for field in fields(family)] if is_dataclass(family) else []
    if path[0] not in names:
        raise InputError(f"Invalid parameter {path[0]!r} for {family!r}, which has {names}.")
    changed = _with_field(getattr(family, path[0]), path[1:], value) if path[1:] else value
    return replace(family, **{path[0]: changed})
