"""What the gates of a workspace make of one sample: populations, labels and points to fit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kgon.arrays import Floats, Integers, Mask
from kgon.errors import InputError
from kgon.io.fcs.sample import FcsSample, ScaledEvents
from kgon.model.channels import Spillover
from kgon.model.manual_gates import Hierarchy
from kgon.model.rule import Rule
from kgon.model.scales import Scale
from kgon.text import fold, name_list

if TYPE_CHECKING:
    from kgon.io.labels import Classes

_MOST_SHARED = 0.05  # of a population's events, as an event has one label


@dataclass(frozen=True, eq=False)
class SampleGates:
    """A workspace's gates on one sample. Populations go by `names`, and gates by their places."""

    sample: FcsSample
    hierarchy: Hierarchy
    spillover: Spillover | None
    keeps_matrix: bool
    note: str
    scales: Mapping[int, Scale | None] = field(default_factory=dict)
    """The workspace's scale for the channel at each place; None is linear."""
    recorded: Mapping[int, int] = field(default_factory=dict)
    """FlowJo's own counts, if they are of this very file."""
    compensate: bool = True
    """False if the workspace does without the matrix that the file has."""
    on_grid: Hierarchy | None = None
    """The same gates as FlowJo tests them."""

    def as_counted(self) -> "SampleGates":
        """With polygons rounded to FlowJo's grid: for its counts, and not for a model's parent."""
        return replace(self, hierarchy=self.on_grid or self.hierarchy)

    @cached_property
    def names(self) -> list[str]:
        """A different name for each gate: its own, after as many of its parents' as that takes."""
        ends = Counter(tail for tails in self._tails for tail in tails)
        names = [next((t for t in tails if ends[t] == 1), tails[-1]) for tails in self._tails]
        uses = Counter(names)
        return [name if uses[name] == 1 else f"{name} #{n + 1}" for n, name in enumerate(names)]

    @cached_property
    def _tails(self) -> list[list[str]]:
        """For each gate its name, that after its parent's, and so on up to its whole path."""
        gates = self.hierarchy.gates
        paths = [[gates[p].name for p in self.hierarchy.lineage(n)] for n in range(len(gates))]
        return [["/".join(path[-n - 1 :]) for n in range(len(path))] for path in paths]

    @property
    def columns(self) -> dict[str, Floats]:
        """The values that the gates are drawn on: compensated as each needs, and on no scale.

        They are worked out anew each time, so that many samples need not hold them.
        """
        hierarchy, columns = self.hierarchy, dict[str, Floats]()
        matrices = {n: hierarchy.matrices.get(n, self.spillover) for n in hierarchy.columns}
        for matrix in set(matrices.values()):
            names = [name for name, each in matrices.items() if each == matrix]
            places = [self.sample.channels.index(hierarchy.channels[name]) for name in names]
            columns |= dict(zip(names, self.sample.compensated(places, matrix).T, strict=True))
        return columns

    @cached_property
    def members(self) -> dict[str, Mask]:
        """The events of each population that can be read, in the workspace's order."""
        members = self.hierarchy.members(self.columns, len(self.sample))
        return {self.names[place]: members[place] for place in sorted(members)}

    @cached_property
    def unread(self) -> dict[str, str]:
        """The other populations, and why each cannot be read."""
        return {self.names[place]: why for place, why in self.hierarchy.problems().items()}

    @property
    def parents(self) -> dict[str, str | None]:
        pairs = zip(self.names, (gate.parent for gate in self.hierarchy.gates), strict=True)
        return {name: None if parent is None else self.names[parent] for name, parent in pairs}

    @property
    def notes(self) -> list[str]:
        """Whose gates these are, which were not read, and which FlowJo counted otherwise."""
        notes = [
            self.note,
            *(f"Cannot read the gate {n!r}: {why}." for n, why in self.unread.items()),
        ]
        counts = {name: int(members.sum()) for name, members in self.members.items()}
        differing = [
            f"{name} ({counts[name]:,} against {theirs:,})"
            for place, theirs in self.recorded.items()
            if abs(counts.get(name := self.names[place], theirs) - theirs) > max(3, theirs / 100)
        ]
        if differing:
            notes.append(f"Counts that differ from FlowJo's by over 1%: {name_list(differing)}.")
        return notes

    def find(self, name: str) -> str:
        """The one of `names` that is meant by a gate's name, or by the end of its path."""
        for key in (str, _loosely):
            found = [each for each in self.names if key(each) == key(name)] or [
                each
                for each, tails in zip(self.names, self._tails, strict=True)
                if key(name.lstrip("/")) in map(key, tails)
            ]
            if len(found) > 1:
                raise InputError(f"Several gates are named {name!r}: {name_list(found)}.")
            if found and found[0] in self.unread:
                raise InputError(f"Cannot read the gate {found[0]!r}: {self.unread[found[0]]}.")
            if found:
                return found[0]
        known = name_list(self.names, name) or "none"
        raise InputError(f"{self.sample.name} has no gate {name!r}; it has {known}.")

    def prepare(
        self,
        columns: Sequence[str] | None = None,
        *,
        parent: str | None = None,
        transform: str | None = None,
        cofactor: float | None = None,
    ) -> ScaledEvents:
        """As `FcsSample.prepare`, with the workspace's matrix and scales, within `parent`.

        The `transforms` hold the parent's gates, so a model made with them begins with those.
        """
        shown = self.scales if transform is None and cofactor is None else {}
        rows = None if parent is None else self.within(parent)
        whose = "workspace" if self.compensate else None
        prepared = self.sample.prepare_with(
            columns, self.spillover, whose, shown, transform, cofactor, rows
        )
        place = None if parent is None else self.names.index(self.find(parent))
        head = None if place is None else self.hierarchy.leading_to(place)
        transforms = replace(prepared.transforms, keeps_matrix=self.keeps_matrix, parent=head)
        note = prepared.note
        if head is not None:
            note += f" Only the {len(prepared.points):,} events in {head.path()} are used."
        return prepared._replace(transforms=transforms, note=note)

    def with_matrix(self, rule: Rule) -> Rule:
        """The model, compensated as the workspace compensates this sample, if it does."""
        if self.spillover is None or not rule.transforms.compensate:
            return rule
        own = replace(rule.transforms, spillover=self.spillover, keeps_matrix=self.keeps_matrix)
        return replace(rule, transforms=own)

    def within(self, parent: str | None) -> Mask:
        """The events of a population, which must have some; or all events."""
        if parent is None:
            return np.ones(len(self.sample), dtype=np.bool_)
        if not (members := self.members[self.find(parent)]).any():
            raise InputError(f"No event of {self.sample.name} is in {parent!r}.")
        return members

    def classes(
        self, positive: Sequence[str], parent: str | None, as_one: bool = False
    ) -> tuple["Classes", Integers]:
        """Populations as the labels of the events in `parent`, and each event's class.

        They are those in `positive`, or else the last of each branch below the parent.
        """
        from kgon.io.labels import Classes  # which loads DuckDB

        if not self.names:
            raise InputError(self.note)
        rows, asked = self.within(parent), positive or ([] if as_one else self._leaves(parent))
        if not (names := list({self.find(name): self._label(name) for name in asked}.values())):
            raise InputError(f"Say with --positive which gate to learn: {name_list(self.names)}.")
        members, notes = {name: self.members[self.find(name)] for name in names}, []
        for name, events in members.items():
            if parent is not None and self.find(name) == self.find(parent):
                raise InputError(f"{name!r} cannot be both the parent and what is learnt in it.")
            if outside := np.count_nonzero(events & ~rows):
                notes.append(f"{outside:,} events of {name} are outside {parent}, and not counted.")
        if as_one:
            members = {" or ".join(names): np.any(list(members.values()), axis=0)}
        codes = np.full(np.count_nonzero(rows), len(members))
        for code, (name, events) in enumerate(members.items()):
            own = events[rows]
            if (taken := own & (codes < code)).any():
                shared = f"{taken.sum():,} events of {name} are also in {names[codes[taken][0]]}"
                if taken.sum() > _MOST_SHARED * own.sum():
                    raise InputError(f"{shared}: learn the two in separate runs, with --positive.")
                notes.append(f"{shared}, and count there.")
            codes[own & ~taken] = code
        rest = (
            f"not {names[0]}" if len(names) == 1 else "other" if "ungated" in names else "ungated"
        )
        return Classes([*members, rest], {}, list(range(len(members))), notes), codes

    def _label(self, name: str) -> str:
        """As much of the path as was asked for, which is the same whatever else a sample has."""
        tails = self._tails[self.names.index(found := self.find(name))]
        return next((t for t in tails if _loosely(t) == _loosely(name.lstrip("/"))), found)

    def _leaves(self, parent: str | None) -> list[str]:
        top = None if parent is None else self.names.index(self.find(parent))
        inner = set(self.parents.values())
        return [
            name
            for place, name in enumerate(self.names)
            if name not in inner and name in self.members and self.members[name].any()
            if top is None or top in self.hierarchy.lineage(place)[:-1]
        ]


def _loosely(name: str) -> str:
    """FlowJo writes _ for a slash in a name, as in `NK1_1+`."""
    return fold(name).replace("/", "_")
