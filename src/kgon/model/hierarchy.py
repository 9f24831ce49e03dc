"""A tree of gates that somebody drew: a workspace's, or the parent at the head of a model."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from typing import Self

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.errors import InputError
from kgon.model.channels import Channel, Spillover
from kgon.model.file import Fields, optional, typed
from kgon.model.gates import complete_rows
from kgon.model.manual_shapes import Boolean, Shape, shape_from_dict, shape_to_dict


@dataclass(frozen=True)
class ManualGate:
    """Keeps the events of the gate at the place `parent` that are inside `shape`, or outside it."""

    name: str
    parent: int | None
    shape: Shape | None
    inside: bool = True
    problem: str = ""
    """Why there is no shape, if the gate could not be read."""

    @property
    def needs(self) -> list[int]:
        """The places of the gates that must be applied first."""
        operands = self.shape.operands if isinstance(self.shape, Boolean) else ()
        return [*([] if self.parent is None else [self.parent]), *operands]

    @property
    def columns(self) -> list[str]:
        return [name for axis in (self.shape.axes if self.shape else ()) for name in axis.columns]


@dataclass(frozen=True)
class Hierarchy:
    gates: tuple[ManualGate, ...]
    channels: Mapping[str, Channel] = field(default_factory=dict)
    """The channel behind each column."""
    matrices: Mapping[str, Spillover | None] = field(default_factory=dict)
    """The columns that are not compensated as the rest are: by another matrix, or by none."""

    def __post_init__(self) -> None:
        if not all(0 <= place < len(self.gates) for gate in self.gates for place in gate.needs):
            raise InputError("A gate rests on one that is not there.")
        self.in_order(range(len(self.gates)))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for gate in self.gates for name in gate.columns))

    def lineage(self, place: int = -1) -> list[int]:
        """The places of a gate's ancestors from the top down, and its own."""
        places = [place % len(self.gates)]
        while (parent := self.gates[places[-1]].parent) is not None:
            places.append(parent)
        return places[::-1]

    def path(self, place: int = -1) -> str:
        return "/".join(self.gates[each].name for each in self.lineage(place))

    def in_order(self, places: Iterable[int]) -> list[int]:
        """`places` and all that they rest on, each after those that it needs."""
        graph: dict[int, list[int]] = {}
        waiting = list(places)
        for place in waiting:
            if place not in graph:
                graph[place] = self.gates[place].needs
                waiting += graph[place]
        try:
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            name = self.gates[error.args[1][0]].name
            raise InputError(f"The gate {name!r} rests on itself.") from None

    def problems(self) -> dict[int, str]:
        """Why each gate that cannot be applied cannot be, by its place."""
        causes: dict[int, ManualGate] = {}
        for place in self.in_order(range(len(self.gates))):
            gate = self.gates[place]
            found = [gate] if gate.problem else [causes[p] for p in gate.needs if p in causes]
            if found:
                causes[place] = found[0]
        return {
            place: self.gates[place].problem or f"it rests on {cause.name!r}, and {cause.problem}"
            for place, cause in sorted(causes.items())
        }

    def leading_to(self, place: int) -> Self:
        """Only the gates that the one at `place` rests on, and last of all that one."""
        if problem := self.problems().get(place):
            raise InputError(f"Cannot apply the gate {self.gates[place].name!r}: {problem}.")
        new = {old: new for new, old in enumerate(self.in_order([place]))}
        gates = []
        for gate in (self.gates[old] for old in new):
            shape = gate.shape
            if isinstance(shape, Boolean):
                shape = replace(shape, operands=tuple(new[each] for each in shape.operands))
            parent = None if gate.parent is None else new[gate.parent]
            gates.append(replace(gate, parent=parent, shape=shape))
        used = {name for gate in gates for name in gate.columns}
        channels = {name: each for name, each in self.channels.items() if name in used}
        matrices = {name: each for name, each in self.matrices.items() if name in used}
        return type(self)(tuple(gates), channels, matrices)

    def members(self, columns: Mapping[str, Floats], count: int) -> dict[int, Mask]:
        """The events in each gate that can be applied, by its place. `columns` are not scaled."""
        members: dict[int, Mask] = {}
        for place in self.in_order(range(len(self.gates))):
            gate = self.gates[place]
            if gate.shape is None or not all(each in members for each in gate.needs):
                continue
            kept = complete_rows((columns[name] for name in gate.columns), count)
            if gate.parent is not None:
                kept &= members[gate.parent]
            if isinstance(gate.shape, Boolean):
                kept &= gate.shape.combine(members) == gate.inside
            else:
                rows = np.flatnonzero(kept)
                with np.errstate(all="ignore"):
                    points = np.array([axis.values(columns, rows) for axis in gate.shape.axes]).T
                    kept[rows] = gate.shape.contains(points) == gate.inside
            members[place] = kept
        return members

    def to_dict(self) -> Fields:
        gates = [
            {"name": gate.name, "parent": gate.parent, "inside": gate.inside}
            | {"shape": gate.shape and shape_to_dict(gate.shape)}
            for gate in self.gates
        ]
        channels = {name: asdict(each) for name, each in self.channels.items()}
        matrices = {name: each and asdict(each) for name, each in self.matrices.items()}
        return {"gates": gates, "channels": channels, "matrices": matrices}

    @classmethod
    def from_dict(cls, fields: Fields) -> Self:
        gates = tuple(
            ManualGate(
                typed(gate["name"], str),
                None if gate["parent"] is None else typed(gate["parent"], int),
                shape_from_dict(gate["shape"]),
                typed(gate["inside"], bool),
            )
            for gate in typed(fields["gates"], list)
        )
        if not gates:
            raise ValueError("its parent has no gates")
        names = [name for gate in gates for name in gate.columns]
        channels = {name: Channel.from_dict(fields["channels"][name]) for name in names}
        matrices = typed(fields["matrices"], dict).items()
        return cls(gates, channels, {n: optional(Spillover.from_dict, m) for n, m in matrices})
