"""What the keywords and values of each FCS parameter say about its stored numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kgon.arrays import Floats
from kgon.io.fcs import names
from kgon.io.fcs.segments import Field, keyword_number
from kgon.model.channels import Channel

SCALE_TOP = 20.0
"""No arcsinh, logarithm or logicle of an instrument's values gets beyond this."""

MARKER, SCATTER = "marker", "scatter"
_ROLES = {  # by $PnTYPE, of FCS 3.2
    "forward scatter": SCATTER,
    "side scatter": SCATTER,
    "electronic volume": SCATTER,
    "time": "time",
    "index": "identifier",
    "classification": "cluster number",
}


@dataclass(frozen=True)
class Parameter:
    """A channel, and the way from its stored numbers to its values."""

    channel: Channel
    role: str
    """`MARKER`, `SCATTER`, or why the channel is no measurement."""
    range: float
    decades: float = 0.0
    lowest: float = 1.0
    gain: float = 1.0
    timestep: float = 1.0
    transformed: bool = False
    """Whether some program has put the values on a scale such as arcsinh already."""
    fault: str = ""
    """A keyword that the values depend on, and that makes no sense."""

    def linearize(self, values: Floats) -> None:
        """Undo log amplification and gain, in place."""
        with np.errstate(over="ignore", invalid="ignore"):
            if self.decades:
                values[:] = 10 ** (self.decades * values / self.range) * self.lowest
            if self.gain != 1:
                values /= self.gain
            if self.timestep != 1:
                values *= self.timestep


def read_parameters(
    keywords: Mapping[str, str], fields: Sequence[Field], stored: np.ndarray
) -> list[Parameter]:
    detectors = [keywords.get(f"p{n}n", "").strip() for n in range(1, len(fields) + 1)]
    parameters = []
    for place, (field, detector) in enumerate(zip(fields, detectors, strict=True)):
        marker = keywords.get(f"p{place + 1}s", "").strip()
        channel = Channel(detector, marker, repeated=detectors.count(detector) > 1)
        parameters.append(_parameter(keywords, place + 1, channel, field, stored[:, place]))
    for place, top in _transformed(keywords, parameters, fields, stored).items():
        channel = replace(parameters[place].channel, top=top)
        parameters[place] = replace(parameters[place], channel=channel, gain=1, transformed=True)
    return parameters


def _parameter(
    keywords: Mapping[str, str], n: int, channel: Channel, field: Field, values: np.ndarray
) -> Parameter:
    role = _role(keywords, n, channel)
    span = field.range if field.range > 0 else max(1.0, _peak(values))
    decades, lowest = (0.0, 0.0) if field.is_float else _amplification(keywords, n)
    gain, timestep = keyword_number(keywords.get(f"p{n}g", "").strip() or "1") or 1.0, 1.0
    if channel.detector.lower() == "time":
        gain, timestep = 1.0, np.nan_to_num(keyword_number(keywords.get("timestep", ""))) or 1.0
    if "flowcore_fcspngtransform" in keywords:  # R has divided by the gain, and kept the keyword
        gain = 1.0
    checks = {
        "E": 0 <= decades < 40 and 0 <= lowest < 1e40,
        "R": field.range > 0 or not decades,
        "G": 1e-40 < gain < 1e40,
    }
    for key in (key for key, is_sound in checks.items() if not is_sound):
        fault = f"$P{n}{key} is {keywords.get(f'p{n}{key.lower()}', '')[:40]!r}"
        return Parameter(replace(channel, top=span), role, span, fault=fault)
    top = (lowest or 1.0) * 10**decades if decades else min(span, 1e100)
    channel = replace(channel, top=top / gain)
    return Parameter(channel, role, span, decades, lowest or 1.0, gain, timestep)


def _role(keywords: Mapping[str, str], n: int, channel: Channel) -> str:
    if role := _ROLES.get(keywords.get(f"p{n}type", "").strip().lower().replace("_", " ")):
        return role
    if names.is_bookkeeping(channel):
        return "time" if names.is_clock(channel) else "instrument's bookkeeping"
    return SCATTER if names.is_scatter(channel) else MARKER


def _amplification(keywords: Mapping[str, str], n: int) -> tuple[float, float]:
    """The decades and lowest value in $PnE."""
    parts = (keywords.get(f"p{n}e", "").strip() or "0").split(",")
    if len(parts) == 4:  # decimal commas
        parts = [".".join(parts[:2]), ".".join(parts[2:])]
    if len(parts) > 2:
        return math.nan, math.nan
    return keyword_number(parts[0]), keyword_number(parts[1]) if parts[1:] else 0.0


def _transformed(
    keywords: Mapping[str, str],
    parameters: Sequence[Parameter],
    fields: Sequence[Field],
    stored: np.ndarray,
) -> dict[int, float]:
    """The top of the scale of each channel that holds transformed values, by its place.

    No keyword settles it alone: R's flowCore also marks files of raw values as "custom". Nor do
    small values, as a channel may be empty.
    """
    floats = [
        p for p, f in enumerate(fields) if f.is_float and parameters[p].role in (MARKER, SCATTER)
    ]
    markers = [place for place in floats if parameters[place].role == MARKER]
    small = {place for place in floats if _stays_below(stored[:, place], SCALE_TOP)}
    is_mass = any(names.is_metal(each.channel) for each in parameters)
    by_r = keywords.get("transformation", "").strip() == "custom"
    by_r &= not is_mass or 2 * len(small) > len(markers)
    # Only on a range of a thousand or so, as Miltenyi's, can all linear values be that small.
    all_small = all(p in small and not SCALE_TOP < parameters[p].range <= 10_000 for p in markers)
    tops = {}
    for place in floats:
        top = keyword_number(keywords.get(f"flowcore_p{place + 1}rmax", ""))
        decades = _amplification(keywords, place + 1)[0]
        shrunk = 0 < top <= max(SCALE_TOP, parameters[place].range / 16)
        if by_r and shrunk and _stays_below(stored[:, place], 2 * max(top, SCALE_TOP)):
            tops[place] = top
        elif 0 < decades < SCALE_TOP and _stays_below(stored[:, place], 1.25 * decades):
            tops[place] = decades  # Guava stores logarithms as floats
        elif all_small and place in markers:
            tops[place] = max(1.0, _peak(stored[:, place]))
    return tops


def _stays_below(values: np.ndarray, limit: float) -> bool:
    return _peak(values[:1000]) <= limit and _peak(values) <= limit


def _peak(values: np.ndarray) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))
