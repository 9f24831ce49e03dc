"""An FCS file, and the usual way from its events to points."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.atomic import StrPath
from kgon.errors import InputError
from kgon.io.fcs.listmode import ListMode
from kgon.io.fcs.matching import check_units, model_inputs
from kgon.io.fcs.names import is_metal, name_key
from kgon.io.fcs.parameters import MARKER, read_parameters
from kgon.io.fcs.segments import choose_data_set, read_events
from kgon.model.channels import Channel, Source, Spillover
from kgon.model.rule import Rule
from kgon.model.scales import Arcsinh, Logicle, Scale
from kgon.model.transforms import Transforms
from kgon.text import counted

SCALES = ("arcsinh", "logicle", "none")

_SPECTRAL = re.compile(r"(?i)aurora|northern ?lights")


class ScaledEvents(NamedTuple):
    """Channels that are ready to fit, how they were made, and a sentence that says so."""

    names: list[str]
    points: Floats
    transforms: Transforms
    note: str


def read_fcs(path: StrPath, data_set: int | str | None = None) -> "FcsSample":
    """The events of an FCS file. `data_set`, from 1, chooses among several in one file."""
    try:
        with open(path, "rb") as file:
            segments, part = choose_data_set(file, data_set)
            stored, fields = read_events(file, segments)
    except InputError as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    except KeyError as error:
        raise InputError(f"{path} is damaged: it lacks a keyword ({error}).") from None
    parameters = read_parameters(segments.keywords, fields, stored)
    return FcsSample(Path(path).name, segments.keywords, parameters, stored, part)


class FcsSample(ListMode):
    """An FCS data set, with the ways to a fit and from a model."""

    @property
    def recorded_name(self) -> str:
        """The name that the instrument gave the file."""
        return PureWindowsPath(self.keywords.get("fil", "").strip()).name

    def prepare(
        self,
        columns: Sequence[str] | None = None,
        *,
        transform: str | None = None,
        cofactor: float | None = None,
        compensate: bool = True,
    ) -> ScaledEvents:
        """The channels `columns` (by default the measurements), compensated and scaled.

        Markers go on the scale `transform`, by default arcsinh. Scatter stays linear, and channels
        that are transformed already stay as they are unless a scale is asked for.
        """
        spillover, whose = (self.spillover, "file") if compensate else (None, None)
        return self.prepare_with(columns, spillover, whose, {}, transform, cofactor)

    def prepare_with(
        self,
        columns: Sequence[str] | None,
        spillover: Spillover | None,
        whose: str | None,
        shown: Mapping[int, Scale | None],
        transform: str | None,
        cofactor: float | None,
        rows: Mask | None = None,
    ) -> ScaledEvents:
        """The same with `whose` matrix, with the scales `shown` by place, and for only `rows`."""
        places = self._named(self.measurements if columns is None else columns)
        as_stored = [name for name, place in places.items() if self.parameters[place].transformed]
        if cofactor is not None or (transform or "none").lower() != "none":
            as_stored = []
        scalable = {name: place for name, place in places.items() if name not in as_stored}
        markers = {n: self.channels[p] for n, p in scalable.items() if self.roles[p] == MARKER}
        usual = self._scales(markers, (transform or "arcsinh").lower(), cofactor)
        scales = {n: scale for n, p in scalable.items() if (scale := shown.get(p, usual.get(n)))}
        channels = {name: self.channels[place] for name, place in places.items()}
        source = Source(self.name, self.recorded_name, len(self), spillover)
        transforms = Transforms(scales, channels, whose is not None, spillover, sources=(source,))
        points = self.compensated(list(places.values()), spillover, rows)
        for column, name in enumerate(places):
            points[:, column] = transforms.apply(name, points[:, column])

        steps = [self.describe(list(places.values()), spillover, whose)]
        steps += [
            f"{s} on {counted(n, 'channel')}" for s, n in Counter(map(str, scales.values())).items()
        ]
        if as_stored:
            steps.append(
                f"{counted(len(as_stored), 'channel')} already transformed, and used as stored"
            )
        if linear := [name for name in scalable if name not in scales]:
            steps.append(f"{', '.join(linear) if steps[1:] else 'all channels'} linear")
        return ScaledEvents(list(places), points, transforms, f"{'; '.join(steps)}.")

    def inputs(
        self, names: Sequence[str], transforms: Transforms, matrix: str | None = None
    ) -> tuple[dict[str, Floats], str]:
        """The columns that a model asks for, compensated but not scaled, and a sentence on how.

        Spillover belongs to a run, so the default is this file's own matrix, unless the model keeps
        a workspace's. `matrix` may be "file", "model" for that of the training file, or "none".
        """
        return model_inputs(self, names, transforms, matrix)

    def inputs_of(self, rule: Rule, matrix: str | None = None) -> tuple[dict[str, Floats], str]:
        """The `inputs` of a model, which must be in its units."""
        columns, note = self.inputs(rule.columns, rule.transforms, matrix)
        for name, values in columns.items():
            if rule.transforms.channel(name) is None and self.roles[self.find(name)] == MARKER:
                finite = values[np.isfinite(values)]
                check_units(rule, name, np.quantile(finite, 0.99) if len(finite) else 0, self.name)
        return columns, note

    def _scales(
        self, markers: Mapping[str, Channel], kind: str, cofactor: float | None
    ) -> dict[str, Scale]:
        if kind not in SCALES:
            raise InputError(f"The transform must be one of {', '.join(SCALES)}, not {kind!r}.")
        if kind == "arcsinh":
            return dict.fromkeys(markers, Arcsinh(self._cofactor if cofactor is None else cofactor))
        if cofactor is not None:
            raise InputError(f"A cofactor belongs to arcsinh, not to the transform {kind!r}.")
        if kind == "none":
            return {}
        return {name: Logicle(channel.top) for name, channel in markers.items()}

    @property
    def _cofactor(self) -> float:
        """The customary cofactor for the instrument: about the width of an unstained peak."""
        markers = [c for place, c in enumerate(self.channels) if self.roles[place] == MARKER]
        if any(map(is_metal, markers)):
            return 5.0
        if _SPECTRAL.search(self.keywords.get("cyt", "")):
            return 6000.0
        return 5.0 if all(channel.top <= 10_000 for channel in markers) else 150.0

    def _named(self, asked: Sequence[str]) -> dict[str, int]:
        """The place of each channel, by the file's spelling of the name that was asked for."""
        places: dict[str, int] = {}
        for name in asked:
            if (place := self.find(name)) in places.values():
                raise InputError(f"The channel {self.names[place]!r} is named twice.")
            detector = self.channels[place].detector
            places[detector if name_key(name) == name_key(detector) else self.names[place]] = place
        return places
