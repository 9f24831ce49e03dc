"""How to read a file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kgon.errors import InputError
from kgon.io.labels import Classes
from kgon.model.dataset import Dataset


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. The fields are the command line's options of the same names."""

    label: str | None = None
    labels: Path | None = None
    workspace: Path | None = None
    parent: str | None = None
    group: str | None = None
    positive: Sequence[str] = ()
    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    keep_unlabelled: bool = False
    sheet: str | None = None
    layer: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    case: str | None = None
    arcsinh: float | None = None
    transform: str | None = None
    compensate: bool = True
    sample: int | None = None
    seed: int = 0
    binary: bool = False
    """Whether all of `positive` is one class against the rest. A sample favours the rarer side."""
    ordered: bool = False
    """Whether only the order of a column's values will matter, as it does to a box."""
    categories: bool = False
    """Whether a column of text is read as levels, if the table is alone and fits in memory."""
    every_class: bool = False
    """Whether, if `positive` is empty, three or more classes stay as they are though `binary`."""
    one_of_many: bool = False
    """Whether the file is one of several, and so may lack a label in `positive`."""

    def __post_init__(self) -> None:
        if self.sample is not None and self.sample < 100:
            raise InputError(f"--sample takes 100 rows or more, not {self.sample}.")
        if self.seed < 0:
            raise InputError(f"--seed takes a whole number from 0 up, not {self.seed}.")
        if self.parent is not None and self.workspace is None:
            raise InputError("--parent names a gate of a workspace: give that with --workspace.")
        if self.workspace is not None and not self.compensate:
            raise InputError("--no-compensate does not go with --workspace, which has its own say.")

    @property
    def label_column(self) -> str | None:
        """`label`, unless that is a column of the file `labels`."""
        return None if self.labels else self.label

    def classify(self, counts: Counter[str]) -> Classes:
        classes = Classes.of(counts, self.positive, self.case, self.one_of_many)
        is_open = self.every_class and not classes.targets and len(classes.names) > 2
        return classes.with_one_target() if self.binary and not is_open else classes

    def grouped(self, dataset: Dataset, texts: Sequence[str] | None) -> Dataset:
        """The data set with the group that `texts` name for each row, if there are any."""
        if texts is None:
            return dataset
        groups = Classes.of_groups(Counter(texts), self.case)
        return replace(dataset, group_names=groups.names, groups=groups.encode(texts))
