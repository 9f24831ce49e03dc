"""A FlowJo workspace or a Gating-ML file, and which of its gates belong to a sample."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from kgon.atomic import StrPath
from kgon.errors import InputError
from kgon.io.fcs.names import name_key
from kgon.io.fcs.sample import FcsSample
from kgon.io.workspaces.cytobank import tailored_file
from kgon.io.workspaces.flowjo import FlowJoSample, flowjo_samples, recorded_count
from kgon.io.workspaces.gate_columns import GateColumns, as_spelt_in
from kgon.io.workspaces.gatingml import FILE_MATRIX, gatingml_gates, named_matrices
from kgon.io.workspaces.sample_gates import SampleGates
from kgon.io.workspaces.xml import Element, children, parse, qualified, tag
from kgon.model.channels import Spillover
from kgon.model.manual_gates import Hierarchy
from kgon.model.scales import Scale
from kgon.text import fold, name_list


def is_workspace(path: StrPath) -> bool:
    """Whether the file is named as a workspace or Gating-ML is, or begins as XML does."""
    if Path(path).suffix.lower() in (".wsp", ".wspt", ".xml"):
        return True
    with open(path, "rb") as file:
        return file.read(100).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def read_workspace(path: StrPath) -> "Workspace":
    """The gates in a FlowJo 10 workspace or a Gating-ML 2.0 file."""
    root = parse(Path(path))
    if tag(root) == "Workspace":
        if not re.match(r"[1-9]\d", root.get("flowJoVersion", "10")):
            raise InputError(f"{path} is from before FlowJo 10: open it there, and save it again.")
    elif root.tag != qualified("gating:Gating-ML"):
        raise InputError(f"{path} is neither a FlowJo 10 workspace nor Gating-ML 2.0.")
    return Workspace(Path(path).name, root)


@dataclass(frozen=True, eq=False)
class Workspace:
    name: str
    root: Element

    @cached_property
    def samples(self) -> list[FlowJoSample]:
        return flowjo_samples(self.root)

    def gating(self, sample: FcsSample) -> SampleGates:
        """The gates, matrix and scales that the workspace has for this sample."""
        read = self._by_flowjo if tag(self.root) == "Workspace" else self._by_gatingml
        try:
            return read(sample)
        except InputError as error:
            reason = str(error).rstrip(".")
            raise InputError(f"Cannot apply {self.name} to {sample.name}: {reason}.") from None

    def _by_gatingml(self, sample: FcsSample) -> SampleGates:
        own = named_matrices(self.root)
        usual = as_spelt_in(sample, own[0]) if len(own) == 1 else sample.spillover
        columns = GateColumns(sample, usual)

        def column(name: str, matrix: Spillover | str | None) -> str:
            if isinstance(matrix, Spillover):
                return columns.add(name, as_spelt_in(sample, matrix))
            return columns.add(name, sample.spillover if matrix == FILE_MATRIX else None)

        names = set(_file_names(sample)) - {""}
        gates = gatingml_gates(self.root, column, names)
        hierarchy = Hierarchy(tuple(gates), columns.channels, columns.matrices)
        note = f"{sample.name} is gated by {self.name}."
        if files := set(map(tailored_file, children(self.root, "*"))) - {""}:
            whose = "this file" if files & names else "files of other names only"
            note += f" Some of its gates are tailored to {whose}."
        return SampleGates(sample, hierarchy, usual, len(own) == 1 and usual is not None, note)

    def _by_flowjo(self, sample: FcsSample) -> SampleGates:
        entry, is_same_run = self._entry(sample)
        theirs = as_spelt_in(sample, entry.spillover)
        try:
            own = sample.spillover
        except InputError:  # which is often why the workspace has another
            own = None
        is_template = own and entry.is_acquisition_defined and not is_same_run
        is_identity = theirs and np.array_equal(theirs.matrix, np.eye(len(theirs.detectors)))
        is_idle = is_identity and entry.is_acquisition_defined and not own
        if entry.spillover and (theirs is None or is_template or is_idle):
            theirs = own
        columns = GateColumns(sample, theirs)

        def column(name: str, is_mixed: bool) -> str:
            return columns.add(name, theirs if is_mixed else None)

        hierarchy, counted = (
            Hierarchy(tuple(entry.gates(column, as_counted)), columns.channels, columns.matrices)
            for as_counted in (False, True)
        )
        counts = enumerate(recorded_count(element) for element, _ in entry.populations())
        recorded = {place: n for place, n in counts if is_same_run and n is not None}
        note = f"{sample.name} is the sample {entry.name} of {self.name}."
        if not is_same_run:
            note = f"{sample.name} is not in {self.name}, and takes the gates of {entry.name}."
        if not hierarchy.gates:
            note = f"{self.name} has no gates for {sample.name}."
        keeps, compensate = bool(theirs and not theirs.is_copy_of(own)), bool(theirs or not own)
        scales = _scales(entry, sample)
        return SampleGates(
            sample, hierarchy, theirs, keeps, note, scales, recorded, compensate, counted
        )

    def _entry(self, sample: FcsSample) -> tuple[FlowJoSample, bool]:
        """The workspace's sample for the file, and whether it is the same run.

        Paths go stale and files are renamed, so keywords count for more than names. A file that is
        not there takes the gates that its namesakes, or else all samples, have in common.
        """
        if not self.samples:
            raise InputError("it has no samples: add one in FlowJo, which gives the gates axes")
        best = max(ranks := [_likeness(entry, sample) for entry in self.samples])
        found = [entry for entry, rank in zip(self.samples, ranks, strict=True) if rank == best]
        found = [entry for entry in found if entry.populations()] or found
        if len(found) > 1:
            gates = {tuple(entry.gates(lambda *column: str(column))) for entry in found}
            edited = {None if entry.is_acquisition_defined else entry.spillover for entry in found}
            if what := "gates" if len(gates) > 1 else "matrices" * (len(edited) > 1):
                names = name_list([entry.name for entry in found])
                raise InputError(f"no one sample is that file, and the {what} differ among {names}")
        return found[0], bool(best[0])


def _scales(entry: FlowJoSample, sample: FcsSample) -> dict[int, Scale | None]:
    """The scale that each channel is shown on, once it is compensated, by its place."""
    shown = {name_key(name): display for name, display in entry.displays.items()}
    shown |= {name_key(raw): entry.display(full) for raw, full in entry.compensated_names.items()}
    found = (shown.get(name_key(channel.detector)) for channel in sample.channels)
    return {place: each.scale for place, each in enumerate(found) if each and not each.problem}


def _file_names(sample: FcsSample) -> list[str]:
    return [fold(sample.name), fold(sample.recorded_name)]


def _likeness(entry: FlowJoSample, sample: FcsSample) -> tuple[int, ...]:
    """Whether the two are one run; whether the file has the sample's name; whether its $FIL has."""
    theirs, ours = entry.keywords, sample.keywords
    agree = {
        key: theirs[key].strip() == ours[key].strip()
        for key in ("guid", "date", "btim", "etim", "wellid")
        if theirs.get(key, "").strip() and ours.get(key, "").strip()
    }
    names = [name in entry.file_names for name in _file_names(sample)]
    same_size = theirs.get("tot", "").strip().lstrip("0") in ("", str(len(sample)))
    is_known = any(names) or "guid" in agree or "btim" in agree
    return int(same_size and is_known and all(agree.values())), *map(int, names)
