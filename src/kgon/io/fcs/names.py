"""What the name of a channel says about it, and when two names mean the same."""

import re
from collections import Counter
from collections.abc import Sequence

from kgon.model.channels import Channel

_SCATTER = re.compile(r"(?i)^(fs|ss|bsc)(?![a-z])|[fs]sc|scatter|^pulse.?width|^light.?loss")
_CLOCK = re.compile(r"(?i)time(stamp)?(?![a-z]).*|hdr-t")
# Counters, and the pulse shapes that a mass cytometer records beside its markers.
_BOOKKEEPING = re.compile(
    r"(?i)hdr-.*|events?[ _]?(#|id|index|count|num.*)?|(event|cell).?length|doublet|bead.?dist"
    r"|(file|sample)[ _]?(id|num.*)|center|offset|width|residual|(bc_separation|mahalanobis)_dist"
)
_METAL = re.compile(r"\d\)?D[id]$")
_COMPENSATED = re.compile(r"(?i)(?:fj)?comp[-_.](.+)|<(.+)>|(.+)[-_ ]comp(?:ensated)?")


def name_key(name: str) -> str:
    """The same for names that differ in case, in spaces, or by FlowJo's _ for a slash."""
    return "".join(name.split()).casefold().replace("/", "_")


def raw_name(detector: str) -> str:
    """The detector without the mark of compensation in `Comp-PE-A`, `FJComp-PE-A` or `<PE-A>`."""
    match = _COMPENSATED.fullmatch(detector)
    return "".join(match.groups("")) if match else detector


def raw_key(detector: str) -> str:
    """The same for every spelling of a detector, compensated or not."""
    return name_key(raw_name(detector))


def is_compensated(channel: Channel) -> bool:
    return raw_name(channel.detector) != channel.detector


def is_clock(channel: Channel) -> bool:
    by_marker = re.fullmatch(r"(?i)time( ?\(.*\))?", channel.marker)
    return bool(by_marker or _CLOCK.fullmatch(channel.detector))


def is_bookkeeping(channel: Channel) -> bool:
    return is_clock(channel) or bool(_BOOKKEEPING.fullmatch(channel.detector))


def is_scatter(channel: Channel) -> bool:
    return bool(_SCATTER.search(raw_name(channel.detector)))


def is_metal(channel: Channel) -> bool:
    return bool(_METAL.search(channel.detector))


def compensated_keys(channels: Sequence[Channel]) -> set[str]:
    return {raw_key(channel.detector) for channel in channels if is_compensated(channel)}


def superseded(channels: Sequence[Channel]) -> set[int]:
    """The places of the raw channels of which the file also has a compensated copy."""
    copied = compensated_keys(channels)
    return {place for place, c in enumerate(channels) if name_key(c.detector) in copied}


def column_names(channels: Sequence[Channel]) -> list[str]:
    """A different name for each channel: its marker if that is unique, else its detector."""
    raw = superseded(channels)
    pairs = [(c.detector, "" if place in raw else c.marker) for place, c in enumerate(channels)]
    uses = Counter(text for pair in pairs for text in set(map(name_key, pair)))
    names = [marker if marker and uses[name_key(marker)] == 1 else name for name, marker in pairs]
    uses = Counter(map(name_key, names))
    return [
        name if name and uses[name_key(name)] == 1 else f"{name} (P{index + 1})".strip()
        for index, name in enumerate(names)
    ]


def same_marker(one: Channel, other: Channel) -> bool:
    """Whether two names may be one stain, as "CD4", "cd-4", "CD4 FITC" and a blank may.

    So may any name with a letter that could not be decoded.
    """
    if is_bookkeeping(one) or is_scatter(one) or "\ufffd" in one.marker + other.marker:
        return True
    first, second = (
        []
        if raw_name(c.marker) == raw_name(c.detector)
        else re.findall(r"[^\W_]+", c.marker.casefold())
        for c in (one, other)
    )
    same_letters = "".join(first) == "".join(second)
    return same_letters or set(first) <= set(second) or set(second) <= set(first)
