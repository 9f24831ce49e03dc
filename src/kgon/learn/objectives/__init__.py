"""What a fit optimises. `base` says what an objective must satisfy."""

from collections.abc import Callable
from functools import partial
from numbers import Real

from kgon.errors import InputError
from kgon.learn.objectives.base import Objective
from kgon.learn.objectives.curved import Curved, Custom, Entropy, Formula, Matthews, Significance
from kgon.learn.objectives.floors import at_floor
from kgon.learn.objectives.linear import Balanced, Errors, FBeta, Linear
from kgon.model.scores import Floor

__all__ = ["OBJECTIVES", "Curved", "FBeta", "Formula", "Linear", "Maker", "Objective"]

OBJECTIVES: dict[str, type[Objective]] = {
    kind.name: kind for kind in (Errors, Balanced, FBeta, Matthews, Entropy, Significance)
}
Maker = Callable[..., Objective]
"""Makes an objective from the weights of the two classes."""


def check_objective(name: object, beta: object) -> None:
    """Refuse an unknown objective, or a `beta` that is no positive number."""
    if not callable(name) and (not isinstance(name, str) or name not in ("auto", *OBJECTIVES)):
        names = ", ".join(map(repr, OBJECTIVES))
        raise InputError(
            f"The objective must be a function, 'auto' or one of {names}, not {name!r}."
        )
    if not isinstance(beta, Real) or not 1e-6 <= float(beta) <= 1e6:
        raise InputError(f"`beta` must be a number from 1e-6 to 1e6, not {beta!r}.")


def objective_for(name: str | Formula, beta: float, floor: Floor | None) -> Maker | None:
    """The objective that the arguments of a fit ask for; None if the rows are to decide."""
    if name == "f1":  # as scikit-learn's scorers call it
        if beta != 1:
            raise InputError("F1 has a beta of 1; for another, the objective is 'fbeta'.")
        name = "fbeta"
    check_objective(name, beta)
    if floor and (name != "auto" or beta != 1):
        raise InputError("A floor on purity or yield is an objective itself, so give no other.")
    if floor:
        return partial(at_floor, floor)
    if callable(name):
        return partial(Custom, beta=float(beta), function=name)
    if name == "auto" and beta == 1:
        return None
    return partial(FBeta if name == "auto" else OBJECTIVES[name], beta=float(beta))
