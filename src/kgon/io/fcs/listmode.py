"""An FCS data set in memory: its channels by name, decoded and compensated when asked for."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.errors import InputError
from kgon.io.fcs.names import (
    column_names,
    is_compensated,
    name_key,
    raw_key,
    superseded,
)
from kgon.io.fcs.parameters import MARKER, SCATTER, Parameter
from kgon.io.fcs.spillover import lacks_spill, read_spillover
from kgon.io.measurements import why_no_measurement
from kgon.model.channels import Channel, Spillover
from kgon.solvers.subsample import spaced
from kgon.text import counted

_BLOCK = 4096  # events that stay in the cache together
_MOST_VOTING = 20_000


@dataclass(frozen=True, eq=False)
class ListMode:
    name: str
    keywords: Mapping[str, str]
    """The TEXT segment, with keys in lower case and without their $."""
    parameters: Sequence[Parameter]
    stored: np.ndarray
    part: str = ""
    """Which data set this is, if the file has several."""

    def __len__(self) -> int:
        return len(self.stored)

    @cached_property
    def channels(self) -> tuple[Channel, ...]:
        return tuple(each.channel for each in self.parameters)

    @cached_property
    def names(self) -> list[str]:
        """A different name for each channel: its marker if that is unique, else its detector."""
        return column_names(self.channels)

    @cached_property
    def events(self) -> Floats:
        """All channels, with gain and log amplification undone, and no matrix applied."""
        return self._linear(self.stored, list(range(len(self.channels))))

    def column(self, place: int) -> Floats:
        """One column of `events`."""
        return self._linear(self.stored, [place])[:, 0]

    @cached_property
    def roles(self) -> list[str]:
        """For each channel `MARKER`, `SCATTER`, or why it is no measurement."""
        return [self._role(place) for place in range(len(self.channels))]

    @cached_property
    def skipped(self) -> dict[str, str]:
        """The channels that are not learnt from unless they are named, and why."""
        reasons = dict.fromkeys(superseded(self.channels), "also there compensated")
        kinds = [self.keywords.get(f"p{n + 1}type", "").lower() for n in range(len(self.names))]
        if any(kind.startswith("unmixed") for kind in kinds):
            reasons |= {p: "also there unmixed" for p, k in enumerate(kinds) if k.startswith("raw")}
        reasons |= {p: role for p, role in enumerate(self.roles) if role not in (MARKER, SCATTER)}
        return {self.names[place]: reasons[place] for place in sorted(reasons)}

    @property
    def measurements(self) -> list[str]:
        """The names of the channels to learn from: scatter and markers."""
        return [name for name in self.names if name not in self.skipped]

    def find(self, name: str) -> int:
        """The position of the channel with this detector or marker; case and spaces may differ."""
        detectors, markers = zip(*((c.detector, c.marker) for c in self.channels), strict=True)
        for key in (str.strip, name_key, lambda text: raw_key(text.strip())):
            for texts in (self.names, detectors, markers):
                found = [i for i, text in enumerate(texts) if text and key(text) == key(name)]
                if len(found) > 1:
                    choices = ", ".join(repr(self.names[i]) for i in found)
                    raise InputError(f"{name!r} is on several channels; choose from {choices}.")
                if found:
                    return found[0]
        known = [f"{c.detector} ({c.marker})".removesuffix(" ()") for c in self.channels]
        raise InputError(f"{self.name} has no channel {name!r}; it has {', '.join(known)}.")

    @property
    def spillover(self) -> Spillover | None:
        """The file's matrix; None if it has none, or one that is not to be applied."""
        return None if self.compensated_in_r else self._matrix[0]

    @cached_property
    def compensated_in_r(self) -> list[int]:
        """The channels that flowCore has compensated, which leaves the matrix on and no mark."""
        if any(key.startswith(("flowcore_", "fcsversion", "cytolib")) for key in self.keywords):
            with suppress(InputError):  # a damaged matrix is refused where it is needed
                if matrix := self._matrix[0]:
                    places = self._places(matrix)
                    events = self._linear(spaced(self.stored, _MOST_VOTING), places)
                    return places * lacks_spill(events, matrix)
        return []

    def is_compensated(self, place: int) -> bool:
        return is_compensated(self.channels[place]) or place in self.compensated_in_r

    def is_processed(self, place: int) -> bool:
        """Whether some program has compensated or transformed the channel already."""
        return self.parameters[place].transformed or self.is_compensated(place)

    @property
    def is_export(self) -> bool:
        return any(map(self.is_processed, range(len(self.channels))))

    def compensated(
        self, places: list[int], spillover: Spillover | None, only: Mask | None = None
    ) -> Floats:
        """The channels at `places` of all events or `only` some, less what spills into them."""
        mixed = self._places(spillover) if spillover else []
        outputs = mixed[: len(spillover.outputs)] if spillover else []
        changed = [column for column, place in enumerate(places) if place in outputs]
        plain = [column for column, place in enumerate(places) if place not in outputs]
        for place in places + mixed * bool(changed):
            if fault := self.parameters[place].fault:
                raise InputError(f"Cannot read {self.names[place]} in {self.name}: {fault}.")
        inverse = spillover.inverse if spillover else np.eye(0)
        unmix = inverse[:, [mixed.index(places[column]) for column in changed]]
        stored = self.stored if only is None else self.stored[only]
        points = np.empty((len(stored), len(places)), order="F")
        for start in range(0, len(points), _BLOCK):
            events, block = stored[start : start + _BLOCK], points[start : start + _BLOCK]
            block[:, plain] = self._linear(events, [places[column] for column in plain])
            if changed:
                block[:, changed] = _product(self._linear(events, mixed), unmix)
        return points

    def describe(self, places: list[int], used: Spillover | None, whose: str | None) -> str:
        """Words for what `compensated` did, with `whose` matrix if one was asked for."""
        steps = ["gain and log amplification undone"]
        why = " (R saved the file, and its events lack the spill)" * bool(self.compensated_in_r)
        if done := sum(map(self.is_compensated, places)):
            steps.append(f"{counted(done, 'channel')} already compensated{why}")
        if used is not None and not {*places}.isdisjoint(self._places(used)):
            size = counted(len(used.detectors), "channel")
            steps.append(f"compensated by the {whose}'s matrix of {size}")
        elif not done:
            steps.append(self._matrix[1] if whose and used is None else "not compensated")
        return f"{self.name}{', ' * bool(self.part)}{self.part}: {'; '.join(steps)}"

    def _linear(self, stored: np.ndarray, places: list[int]) -> Floats:
        with np.errstate(invalid="ignore"):  # a signalling NaN
            values = stored[:, places].astype(np.float64)
        for column, place in enumerate(places):
            self.parameters[place].linearize(values[:, column])
        return values

    def places_of(self, detector: str) -> list[int]:
        key = name_key(detector)
        return [place for place, c in enumerate(self.channels) if name_key(c.detector) == key]

    def _places(self, spillover: Spillover) -> list[int]:
        found = {name: self.places_of(name) for name in spillover.detectors}
        for name, places in found.items():
            if len(places) != 1:
                raise InputError(
                    f"The spillover matrix needs one detector {name!r}, "
                    f"but {self.name} has {len(places) or 'none'}."
                )
        return [place for [place] in found.values()]

    @cached_property
    def _matrix(self) -> tuple[Spillover | None, str]:
        """The matrix to apply; or None, and why."""
        try:
            return read_spillover(self.keywords, self.parameters)
        except InputError as error:
            raise InputError(
                f"The spillover matrix of {self.name} {error}; --no-compensate fits without it."
            ) from None

    def _role(self, place: int) -> str:
        channel, role = self.channels[place], self.parameters[place].role
        values = self.stored[:, place]
        if role == MARKER:
            values = values if values.dtype.kind == "f" else values.astype(np.float64)
            for name in filter(None, dict.fromkeys([channel.detector, channel.marker])):
                with np.errstate(all="ignore"):
                    if reason := why_no_measurement(name, values, self.names):
                        return reason
        return role


def _product(events: Floats, unmix: Floats) -> Floats:
    """`events @ unmix`, in which a missing value spoils only the channels that depend on it."""
    with np.errstate(over="ignore", invalid="ignore"):
        if (finite := np.isfinite(events)).all():
            return events @ unmix
        return np.where(~finite @ (unmix != 0), np.nan, np.where(finite, events, 0) @ unmix)
