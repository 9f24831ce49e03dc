"""The columns that a workspace's gates are drawn on, found among a sample's channels."""

from dataclasses import dataclass, field, replace

from kgon.errors import InputError
from kgon.io.fcs.listmode import ListMode
from kgon.io.fcs.names import compensated_keys, name_key, raw_key, raw_name
from kgon.model.channels import Channel, Spillover


@dataclass
class GateColumns:
    """Names each channel as a fit would, with a suffix where it is compensated in another way."""

    data: ListMode
    spillover: Spillover | None
    """The matrix of the columns that are not in `matrices`."""
    channels: dict[str, Channel] = field(default_factory=dict)
    matrices: dict[str, Spillover | None] = field(default_factory=dict)

    def add(self, name: str, matrix: Spillover | None) -> str:
        """The column of the detector or marker `name`, compensated by `matrix`."""
        place = self._find(name)
        channel, column = self.data.channels[place], self.data.names[place]
        if fault := self.data.parameters[place].fault:
            raise InputError(f"the channel {name!r} cannot be read, as {fault}")
        is_asked = raw_name(name) != name and raw_key(name) == name_key(channel.detector)
        is_mixed = matrix is not None and channel.detector in matrix.outputs
        if is_asked and not is_mixed and not self.data.is_processed(place):
            raise InputError(f"it is drawn on {name}, and no matrix is given for that")
        wanted, usual = (
            each if each and channel.detector in each.outputs else None
            for each in (matrix, self.spillover)
        )
        if wanted != usual:
            others = list(dict.fromkeys([*filter(None, self.matrices.values()), wanted]))
            column += f" (matrix {others.index(wanted) + 1})" if wanted else " (uncompensated)"
            self.matrices[column] = wanted
        self.channels[column] = channel
        return column

    def _find(self, name: str) -> int:
        found = self.data.places_of(name)
        try:
            return found[0] if len(found) == 1 else self.data.find(name)
        except InputError:
            raise InputError(f"{self.data.name} has no one channel {name!r}") from None


def as_spelt_in(data: ListMode, matrix: Spillover | None) -> Spillover | None:
    """The matrix with the file's spelling of its detectors; None if it was applied already."""
    if matrix is None:
        return None
    found = list(map(data.places_of, matrix.detectors))
    exported = compensated_keys(data.channels)
    for name, places in zip(matrix.detectors, found, strict=True):
        if any(map(data.is_processed, places)) or (not places and name_key(name) in exported):
            return None
    names = (
        data.channels[places[0]].detector if places else name
        for name, places in zip(matrix.detectors, found, strict=True)
    )
    return replace(matrix, detectors=tuple(names))
