"""The rule that a fit leaves behind: gates on named columns, free of any solver or estimator."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kgon.arrays import Floats, Integers, Mask
from kgon.atomic import StrPath
from kgon.errors import InputError
from kgon.model.file import Fields, read_model, write_model
from kgon.model.frames import as_numbers, find_columns, rounded_the_other_way
from kgon.model.gates import Gate, Label, Population, as_label, complete_rows, passes
from kgon.model.levels import as_texts, describe
from kgon.model.transforms import Transforms

MISSING = -1


@dataclass(frozen=True)
class Rule:
    """Gives a row the name of the first population that takes it, and otherwise `other`.

    A row that lacks a finite value in any of `needed_columns` gets no label, unless the
    transforms have a fill for it.
    """

    populations: tuple[Population, ...]
    other: Label = "other"
    transforms: Transforms = field(default_factory=Transforms)
    extents: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The lowest and highest training value of each column, on its scale. Exports close open
    shapes far beyond them."""
    inputs: tuple[str, ...] = ()
    """The names of the columns of a plain array that is given to `predict`."""
    idle: tuple[str, ...] = ()
    """The columns that gates are drawn on but leave open, and in which a blank does no harm."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "populations", tuple(self.populations))
        object.__setattr__(self, "other", as_label(self.other))
        object.__setattr__(self, "transforms", self.transforms.only(self.learnt_columns))
        inputs = self.inputs or self.table_columns
        added = [name for name in self.transforms.parent_gates.columns if name not in inputs]
        object.__setattr__(self, "inputs", (*inputs, *added))
        extents = {name: self.extents[name] for name in self.columns if name in self.extents}
        extents = {name: (float(low), float(high)) for name, (low, high) in extents.items()}
        object.__setattr__(self, "extents", extents)
        if not self.populations or len(set(map(str, self.labels))) < len(self.labels):
            raise InputError("A model needs at least one population, and labels that all differ.")
        if not set(self.table_columns) <= set(self.inputs):
            raise InputError("A model's inputs must include the columns of its gates.")
        if not set(self.idle) <= set(_idle_columns(self.populations, self.transforms)):
            raise InputError("A model's idle columns must be ones that its gates leave open.")
        if not all(-np.inf < low <= high < np.inf for low, high in extents.values()):
            raise InputError("The extent of a column must be two finite numbers, the lower first.")

    @classmethod
    def from_chains(
        cls,
        chains: Mapping[Any, Iterable[Gate]],
        names: Sequence[str],
        other: Label,
        transforms: Transforms,
        points: ArrayLike,
    ) -> Self:
        """The rule of a chain for each label, in order of precedence, on positions in `names`.

        `points` are the training rows as the fit saw them, or just their minima and maxima.
        """
        inputs, table = tuple(map(str, names)), np.asarray(points)
        populations, extents = [], {}
        for label, chain in chains.items():
            gates = []
            for gate in chain:
                gates.append(replace(gate, columns=tuple(inputs[c] for c in gate.columns)))
                for column in gate.columns:
                    values = table[:, column]
                    extents[inputs[column]] = np.nanmin(values), np.nanmax(values)
            populations.append(Population(label, tuple(gates)))
        idle = _idle_columns(populations, transforms)
        return cls(
            tuple(populations), other, transforms, extents, tuple(transforms.origins(inputs)), idle
        )

    @property
    def columns(self) -> list[str]:
        """The columns that the gates use, in order of first use, and then the parent's."""
        return list(dict.fromkeys([*self.learnt_columns, *self.transforms.parent_gates.columns]))

    @property
    def table_columns(self) -> list[str]:
        """The columns that a table must have: `columns`, with each level as its own column."""
        return self.transforms.origins(self.columns)

    @property
    def needed_columns(self) -> list[str]:
        return [name for name in self.columns if name not in self.idle]

    @property
    def learnt_columns(self) -> list[str]:
        gates = (gate for population in self.populations for gate in population.gates)
        return list(dict.fromkeys(name for gate in gates for name in gate.columns))

    @property
    def labels(self) -> list[Label]:
        """The names of the populations, and then `other`."""
        return [*(population.name for population in self.populations), self.other]

    @property
    def membership_columns(self) -> dict[str, Population]:
        """The columns that outputs add beside the label, which cannot show an overlap."""
        several = len(self.populations) > 1
        return {f"in_{each.name}": each for each in self.populations if several}

    def memberships(self, table: Any) -> dict[Label, Mask]:
        """The rows that pass all of each population's gates, whatever else they pass.

        These are the rows that a report scores. A row that lacks a value is in no population.
        """
        members = self._decide(table, self._members)
        return {each.name: rows for each, rows in zip(self.populations, members, strict=True)}

    def codes(self, table: Any) -> Integers:
        """For each row, the position of its label in `labels`, or `MISSING`."""
        return self._decide(table, self._codes)

    def predict(self, table: Any) -> NDArray[Any]:
        """The label of each row, or None where a value is missing.

        `table` is a data frame, a mapping from names to columns, an array with the columns
        `inputs`, or an `FcsSample`. Values are as in the file: the model applies its own scales.
        """
        codes = self.codes(table)
        if (codes == MISSING).any() or len(set(map(type, self.labels))) > 1:
            return np.array([*self.labels, None], dtype=object)[codes]
        return np.array(self.labels)[codes]

    def axes(self, gate: Gate) -> list[str]:
        """The columns of one of its gates, as an axis or an inequality should call them."""
        return [self.transforms.label(name) for name in gate.columns]

    def conditions(self, gate: Gate) -> str:
        """The region of one of its gates as inequalities, one to a line."""
        levels = [self.transforms.levels.get(name) for name in gate.columns]
        return describe(gate.region, self.axes(gate), levels)

    def describe(self) -> str:
        """The rule in words."""
        chains = {each.name: each.gates for each in self.populations}
        text, parent = describe_chains(chains, self.other, self.conditions), self.transforms.parent
        within = [f"Within {parent.path()}:"] if parent else []
        return "\n".join([*within, text, *self.remarks()])

    def remarks(self) -> list[str]:
        """Sentences on the blanks and levels of the columns that the gates limit."""
        text = "".join(self.conditions(gate) for each in self.populations for gate in each.gates)
        used = self.transforms.only(self.needed_columns)
        return used.remarks(in_brackets=any(name in text for name in used.levels))

    def __str__(self) -> str:
        return self.describe()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What a notebook shows."""
        printer.text(self.describe())

    def save(self, path: StrPath) -> None:
        """Write the model file, whole or not at all."""
        own = self.transforms
        facts: Any = {"scale": own.scales, "channel": own.channels, "extent": self.extents}
        columns = {c: {key: facts[key].get(c) for key in facts} for c in self.learnt_columns}
        levels = list(own.levels.values())
        write_model(path, vars(self) | vars(own) | {"columns": columns, "levels": levels})

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """The rule in a model file that this or any earlier release saved."""
        return read_model(path, cls._from_fields)

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        gates = (gate for population in fields["populations"] for gate in population.gates)
        columns = [(name, fields["columns"][name]) for gate in gates for name in gate.columns]
        if parent := fields["parent"]:
            parent.check_complete()
        transforms = Transforms(
            {name: column["scale"] for name, column in columns if column["scale"]},
            {name: column["channel"] for name, column in columns if column["channel"]},
            fields["compensate"],
            fields["spillover"],
            fields["keeps_matrix"],
            parent,
            fields["sources"],
            fields["layer"],
            fields["fills"],
            {level.name: level for level in fields["levels"]},
        )
        extents = {name: column["extent"] for name, column in columns if column["extent"]}
        inputs, idle = fields["inputs"], fields["idle"]
        return cls(fields["populations"], fields["other"], transforms, extents, inputs, idle)

    def _members(self, scaled: Mapping[str, Floats], within: Mask, complete: Mask) -> Mask:
        return np.array([passes(each.gates, scaled, within)[-1] for each in self.populations])

    def _codes(self, scaled: Mapping[str, Floats], within: Mask, complete: Mask) -> Integers:
        codes, free = np.where(complete, len(self.populations), MISSING), within
        for code, population in enumerate(self.populations):
            taken = passes(population.gates, scaled, free)[-1]
            codes[taken], free = code, free & ~taken
        return codes

    def _decide(self, table: Any, decide: Callable[[Mapping[str, Floats], Mask, Mask], Any]) -> Any:
        """What `decide` says of the table's rows, which must not depend on how integers round."""
        if hasattr(type(table), "inputs_of"):  # an FCS sample
            table = table.inputs_of(self)[0]
        columns, count = find_columns(table, self.table_columns, self.inputs)
        levels = self.transforms.levels
        texts = {name: as_texts(columns.pop(name)) for name in self.transforms.origins(levels)}
        columns |= {name: level.holds(texts[level.column]) for name, level in levels.items()}
        values = {name: as_numbers(name, column, count) for name, column in columns.items()}

        def decided(values: Mapping[str, Floats]) -> Any:
            with np.errstate(over="ignore"):
                scaled = {name: self.transforms.apply(name, x) for name, x in values.items()}
            scaled |= dict.fromkeys(self.idle, np.zeros(count))
            within = complete = complete_rows(scaled.values(), count)
            if parent := self.transforms.parent:
                within = complete & parent.members(values, count)[len(parent.gates) - 1]
            return decide(scaled, within, complete)

        answer = decided(values)
        for name, column in columns.items():
            if (farther := rounded_the_other_way(column, values[name])) is None:
                continue
            unsure = np.nonzero(decided(values | {name: farther}) != answer)[-1]
            if len(unsure):
                raise InputError(
                    f"The integer {list(column)[unsure[0]]} in the column {name!r} has too many "
                    "digits to tell on which side of an edge it lies: subtract an offset from the "
                    "column, and fit again."
                )
        return answer


def describe_chains(
    chains: Mapping[Any, Iterable[Gate]],
    other: object,
    conditions: Callable[[Gate], str],
    remarks: Mapping[Any, Sequence[str]] | None = None,
) -> str:
    """Each label's gates in words. `remarks` go beside them, one for each gate."""
    lines = []
    for label, gates in chains.items():
        lines.append(f"{label}:")
        for place, gate in enumerate(gates):
            remark = f" {remarks[label][place]}" if remarks else ""
            lines.append(f"  gate {place + 1}, {'inside' if gate.inside else 'outside'}{remark}")
            lines += [f"    {line}" for line in conditions(gate).splitlines()]
    if len(chains) > 1:
        lines.append("A row that is in several populations gets the label of the first.")
    return "\n".join([*lines, f"{other}: all other rows"])


def _idle_columns(populations: Iterable[Population], transforms: Transforms) -> tuple[str, ...]:
    gates = [gate for population in populations for gate in population.gates]
    needed = {name for gate in gates for name in gate.limited_columns}
    needed.update(transforms.parent_gates.columns)
    return tuple(sorted({name for gate in gates for name in gate.columns} - needed))
