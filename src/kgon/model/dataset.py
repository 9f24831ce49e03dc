"""Labelled rows to learn from, with what was left out of their file and why."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from kgon.arrays import Floats, Integers, Mask
from kgon.errors import InputError
from kgon.model.gates import complete_rows
from kgon.model.levels import Level
from kgon.model.rule import Rule
from kgon.model.scores import Scores
from kgon.model.transforms import Transforms
from kgon.text import by_reason, counted

UNLABELLED = -1


class WholeTable(Protocol):
    """A table that stays on disk, of which a `Dataset` holds a sample."""

    counts: Counter[int]
    """The rows of each class that the sample was drawn from."""
    labelled: int

    def incomplete(self, columns: Sequence[int]) -> int:
        """The labelled rows that lack a value in any of these columns of the data set."""

    def recount(
        self, rule: Rule, positive: int, holdout: float | Sequence[str] = 0
    ) -> tuple[Scores, Scores]:
        """The scores of the rule's first population on every row, and on the held-out ones."""


@dataclass(frozen=True)
class Dataset:
    """The rows of a file that have a label and any value."""

    name: str
    names: list[str]
    points: Floats
    """On the scales of `transforms`, with NaN for a blank."""
    classes: list[str]
    codes: Integers
    """Each row's position in `classes`, or `UNLABELLED` if it has none and counts as a negative."""
    targets: Sequence[int] = ()
    """The classes that were asked for; or else the obvious one, as of 0 and 1, if there is one."""
    transforms: Transforms = field(default_factory=Transforms)
    unlabelled: int = 0
    """Rows left out for want of a label."""
    incomplete: int = 0
    """Rows left out for want of a value."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The columns that were passed over, and why."""
    remarks: list[str] = field(default_factory=list)
    on_disk: WholeTable | None = None
    """Given if `points` are only a sample."""
    draws: Floats | None = None
    """For each row of a sample, the random number by which the whole table holds rows out."""
    group_names: list[str] = field(default_factory=list)
    groups: Integers | None = None
    """Each row's position in `group_names`, which are those of samples or donors."""
    weights: Floats | None = None
    """If the rows were drawn from several files: how many each stands for."""
    reread: Callable[[Sequence[str]], Iterator["Dataset"]] | None = None
    """Given with `weights`: all the rows of each file in turn, in the columns that are named."""

    @property
    def masses(self) -> Floats:
        return np.ones(len(self.codes)) if self.weights is None else self.weights

    @property
    def unit(self) -> str:
        """What its users call the rows."""
        return "events" if self.transforms.channels or self.transforms.layer else "rows"

    @property
    def left_out(self) -> int:
        return self.unlabelled + self.incomplete

    @property
    def file_rows(self) -> int:
        return self.on_disk.labelled - self.incomplete if self.on_disk else len(self.points)

    @property
    def notes(self) -> list[str]:
        """Sentences that say what was read, and what was not."""
        notes = list(self.remarks)
        if self.skipped:
            notes.append(f"Columns not used: {by_reason(self.skipped)}.")
        if self.incomplete:
            notes.append(
                f"Left out {counted(self.incomplete, 'row')} with a blank in a column that is used."
            )
        if self.unlabelled:
            notes.append(
                f"Left out {counted(self.unlabelled, 'row')} with no label; "
                "--keep-unlabelled counts such rows as negatives."
            )
        return notes

    def check_class(self, code: int) -> None:
        """Some rows must be of the class `code`, and some must not."""
        members, label = np.count_nonzero(self.codes == code), self.classes[code]
        if members == 0 and self.on_disk and self.on_disk.counts[code]:
            raise InputError(f"The sample has no row labelled {label!r}; give a larger --sample.")
        if members == 0 and self.incomplete:
            raise InputError(f"Every row with the label {label!r} lacks a value.")
        if members == 0:
            within = f" within {parent.path()}" if (parent := self.transforms.parent) else ""
            raise InputError(f"No event of {label!r} is in {self.name}{within}.")
        if members == len(self.codes):
            others = ""
            if self.unlabelled:
                others = "; --keep-unlabelled counts rows with no label as negatives"
            elif len(self.classes) > 1:
                others = ", as all the others lack a value"
            raise InputError(f"Every row has the label {label!r}, so there is one class{others}.")

    def other_label(self, code: int) -> str:
        """What to call the rows that are not of the class `code`."""
        if len(self.classes) == 2 and (self.codes != UNLABELLED).all():
            return self.classes[1 - code]
        label = self.classes[code]
        return f"not ({label})" if " or " in label else f"not {label}"

    def split(self, share: float | None, seed: int) -> tuple["Dataset", "Dataset | None"]:
        """The rows to train on, and a random `share` of them, or of the groups, to test on."""
        if share is None:
            return self, None
        if not 0 < share < 1:
            raise InputError(f"--holdout takes a share between 0 and 1, not {share:g}.")
        if self.groups is not None:
            present = np.random.default_rng(seed).permutation(np.unique(self.groups))
            count = min(max(round(share * len(present)), 1), len(present) - 1)
            held = np.isin(self.groups, present[:count])
            return self.subset(~held), self.subset(held)
        commonest = self.codes == np.bincount(self.codes + 1).argmax() - 1
        held = hold_out(commonest, share, seed) if self.draws is None else self.draws < share
        if not held.any():
            raise InputError(f"--holdout {share:g} holds out no row.")
        return self.subset(~held), self.subset(held)

    def subset(self, rows: Mask) -> "Dataset":
        if rows.all():
            return self
        each = {
            name: getattr(self, name) for name in ("points", "codes", "draws", "groups", "weights")
        }
        return replace(self, **{name: x[rows] for name, x in each.items() if x is not None})

    def with_levels(self, rows: Mapping[Level, Mask]) -> "Dataset":
        """With a column of 0 and 1 for each level, from the `rows` that have it."""
        if not rows:
            return self
        levels = {level.name: level for level in rows}
        points = np.column_stack([self.points, *rows.values()])
        transforms = replace(self.transforms, levels=levels)
        return replace(self, names=[*self.names, *levels], points=points, transforms=transforms)

    def by_group(self) -> Iterator[tuple[str, "Dataset"]]:
        """The name and the rows of each group that has any."""
        for code in () if self.groups is None else np.unique(self.groups):
            yield self.group_names[code], self.subset(self.groups == code)

    def is_complete(self, columns: Sequence[int]) -> Mask:
        """Which rows a rule on `columns` can label."""
        return complete_rows((self.points[:, column] for column in columns), len(self.points))

    def complete_in(self, columns: Sequence[int], test: "Dataset | None" = None) -> "Dataset":
        """Without the rows that lack one of `columns`, which are counted with those of `test`."""
        complete = self.is_complete(columns)
        if self.on_disk:
            incomplete = self.on_disk.incomplete(columns)
        else:
            held = np.count_nonzero(~test.is_complete(columns)) if test else 0
            incomplete = self.incomplete + int(np.count_nonzero(~complete) + held)
        return replace(self.subset(complete), incomplete=incomplete)


def hold_out(positive: ArrayLike, share: float, seed: int = 0) -> Mask:
    """Which rows to keep from the fit: a `share` of them, at random.

    The labels have no say, as the bound holds only for a plain random sample.
    """
    labels = np.asarray(positive)
    if not isinstance(share, Real) or not 0 < float(share) < 1:
        raise InputError(f"The share of rows to hold out must be between 0 and 1, not {share!r}.")
    count = round(share * len(labels))
    if not count:
        raise InputError(f"A share of {share:g} of {len(labels):,} rows holds out no row.")
    held = np.zeros(len(labels), dtype=np.bool_)
    held[np.random.default_rng(seed).choice(len(labels), count, replace=False)] = True
    if labels[~held].all() or not labels[~held].any():
        raise InputError(f"Holding out {share:g} of the rows leaves a class with no training row.")
    return held
