"""What a family of shapes must supply, and the facts that the other layers ask of it."""

from abc import ABC, abstractmethod
from dataclasses import fields, replace
from numbers import Integral
from typing import Any, ClassVar, Self, cast

from kgon.arrays import Floats, Integers, Witness
from kgon.errors import InputError
from kgon.geometry.counting import subsets_up_to
from kgon.geometry.decimals import exact_columns
from kgon.regions import Region
from kgon.solvers.search import Search

FAMILIES: dict[str, type["Family"]] = {}
"""Each family by its `noun`. A subclass that has one is entered as it is defined."""


class Family(ABC):
    """A hypothesis class. Subclasses are frozen dataclasses that import their solver on use."""

    noun: ClassVar[str]
    """The family's name on the command line and in reports."""
    usage: ClassVar[tuple[str, ...]] = ()
    """A line of help for each field that is an option, such as `--sides N Most sides.`"""
    size_name: ClassVar[str | None] = None
    """The field that says how complex a shape may be, if there is one."""
    largest_size: ClassVar[int] = 0
    unlimited: ClassVar[bool] = False
    """Whether a size of None stands for any number."""
    convex: ClassVar[bool] = False
    """Whether every shape is convex, so that bounds on all convex sets hold for it."""
    order_only: ClassVar[bool] = False
    """Whether nothing matters of a column but the order of its values."""
    lacks_one_labelling: ClassVar[bool] = False
    """Whether allowing the outsides of shapes adds exactly one to the VC dimension."""
    default_gap: ClassVar[float] = 0.02
    """Past `exact_up_to`, the share of its gain over a constant answer that a shape may lack."""
    default_slack: ClassVar[float] = 0.01
    """Or the share of the lighter class's weight, if that is more."""

    def __init_subclass__(cls) -> None:
        if "noun" in vars(cls):
            FAMILIES[cls.noun] = cls

    def __post_init__(self) -> None:
        if self.size_name and not self.chooses_size and not (self.unlimited and self.size is None):
            size = self.size
            whole = isinstance(size, Integral) and not isinstance(size, bool)
            if size is None or not whole or not 1 <= size <= self.largest_size:
                raise InputError(
                    f"{type(self).__name__} takes a whole number from 1 to {self.largest_size} "
                    f"or 'auto' for `{self.size_name}`, not {size!r}."
                )
            object.__setattr__(self, self.size_name, int(size))

    @classmethod
    def options(cls) -> dict[str, type["Family"]]:
        """The names of its options on the command line, each with the family that it sets."""
        return {field.name: cls for field in fields(cast(Any, cls))}

    @classmethod
    def from_options(cls, **values: Any) -> Self:
        return cls(**values)

    @property
    def title(self) -> str:
        """A shape of the family in words, such as "polygon of at most 4 sides"."""
        if not self.size_name:
            return self.noun
        if self.size_name == "count":  # the noun is a plural
            many = f"set of at most {self.size} {self.noun}"
            return self.noun.removesuffix("s") if self.size == 1 else many
        things = self.size_name.removesuffix("s") if self.size == 1 else self.size_name
        return f"{self.noun} of at most {self.size} {things}"

    @property
    def dimension(self) -> int | None:
        """The number of columns that the family takes, or None for any."""
        return None

    @property
    def size(self) -> int | None:
        return getattr(self, self.size_name) if self.size_name else None

    @property
    def is_halfspace(self) -> bool:
        """Whether the shapes are the halfspaces, so that the outside of each is a shape too."""
        return False

    @property
    def has_local_search(self) -> bool:
        """Whether a shape that is nearly the best can be found in far less time than a proof."""
        return False

    @property
    def chooses_size(self) -> bool:
        """Whether the size is "auto", which `kgon.learn` settles by validation."""
        size: object = self.size
        return isinstance(size, str) and size == "auto"

    def resized(self, size: int) -> Self:
        """The same family with another number of sides, faces, stripes, intervals or parts."""
        if not self.size_name:
            raise InputError(f"{type(self).__name__} has no size to choose.")
        return replace(cast(Any, self), **{self.size_name: size})

    def check_columns(self, count: int) -> None:
        """Refuse a number of columns that the family does not take."""
        if self.dimension not in (None, count):
            raise InputError(f"{self!r} takes {self.dimension} columns, not {count}.")

    def exact_up_to(self, dimension: int) -> int:
        """The most distinct points for which `maximize` seeks the exact optimum by default."""
        return 20_000

    def placing_work(self, dimension: int) -> float:
        """About how many times as long it takes to place a shape as to prepare the points."""
        return 2

    def allow_default_gap(self, search: Search, weights: Integers) -> None:
        """Let a new search stop where `maximize` does by default, past `exact_up_to`."""
        search.gap, search.base = self.default_gap, max(int(weights.sum()), 0)
        search.slack = max(search.slack, int(self.default_slack * (search.bound - search.base)))

    def vc_range(self, dimension: int) -> tuple[float, float | None]:
        """Proven bounds on the VC dimension. None leaves the upper one to `count_subsets`."""
        raise InputError(f"The VC dimension of {self!r} is not known.")

    def count_subsets(self, n: int, dimension: int) -> int:
        """An upper bound on the growth function; by default, Sauer's."""
        return subsets_up_to(n, int(self.vc_range(dimension)[1] or 0))

    def coordinates(self, points: Floats, precision: type) -> Floats:
        """What the solver sees in place of `points`: the same subsets, without rounding noise."""
        return points if self.order_only else exact_columns(points, precision)

    @abstractmethod
    def includes(self, region: Region) -> bool:
        """Whether a region other than the empty one has the form that `place` gives."""

    @abstractmethod
    def solve(self, points: Floats, weights: Integers, search: Search) -> None:
        """Run the fast solver; `kgon.solvers` gives the contract."""

    def search_locally(self, points: Floats, weights: Integers, search: Search) -> None:
        """Offer a good shape and prove nothing, if it `has_local_search`."""
        raise NotImplementedError

    def sweep(self, points: Floats, weights: Integers, search: Search) -> None:
        """Run the paper's own algorithm."""
        raise InputError(f"The paper has no sweep for {self!r}; use method='auto'.")

    @abstractmethod
    def place(self, points: Floats, witness: Witness) -> Region:
        """The shape with the largest margin that chooses what the witness does, which is not none.

        `points` are in the caller's units, distinct and sorted.
        """
