"""The spillover matrix in an FCS file's keywords, and compensation by it."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from kgon.arrays import Floats
from kgon.errors import InputError
from kgon.io.fcs.names import compensated_keys, is_compensated, name_key, raw_key
from kgon.io.fcs.parameters import Parameter
from kgon.io.fcs.segments import keyword_number
from kgon.model.channels import Channel, Spillover

_FEWEST_BRIGHT = 20


def read_spillover(
    keywords: Mapping[str, str], parameters: Sequence[Parameter]
) -> tuple[Spillover | None, str]:
    """The matrix that is still to be applied; or None, and words that say why there is none."""
    texts = [keywords.get(key, "").strip(" ,") for key in ("spillover", "spill")]
    if (text := max(texts, key=lambda text: text.count(","))) in ("", "0"):
        return None, "no spillover matrix to apply"
    first, *cells = (cell.strip() for cell in text.split(","))
    if not (
        first.isascii() and first.isdigit() and len(first) < 5 and 0 < int(first) <= len(cells)
    ):
        raise InputError("is damaged")
    names, cells = cells[: int(first)], cells[int(first) :]
    if not cells:
        return None, "no spillover matrix to apply (its keyword has names but no numbers)"
    channels = [each.channel for each in parameters]
    detectors = [_detector(name, channels) for name in names]
    if any(each.transformed and each.channel.detector in detectors for each in parameters):
        return None, "taken as compensated, as no matrix applies to transformed values"
    exported = compensated_keys(channels)
    raw = {c.detector for c in channels if not is_compensated(c)}.intersection(detectors)
    if exported and (not raw or exported & {raw_key(d) for d in set(detectors) - raw}):
        return None, "compensated already"
    matrix = _matrix(cells, len(names))
    if np.array_equal(matrix, np.eye(len(names))):
        return None, "no spillover matrix to apply"
    try:
        return Spillover(tuple(detectors), tuple(map(tuple, matrix.tolist()))), ""
    except InputError:
        raise InputError("is damaged or has no inverse") from None


def lacks_spill(events: Floats, spillover: Spillover) -> bool:
    """Whether `events`, on the matrix's detectors, must have been compensated already.

    A raw event that is bright in one dye has at least that dye's spill in every other detector, and
    just that if it lacks the other dyes. Compensation leaves nothing there. Each pair of a dye and
    a detector votes by the dimmest quarter of its bright events, if their spill is above the noise.
    """
    events = events[np.isfinite(events).all(axis=1)]
    if len(events) < 5 * _FEWEST_BRIGHT:
        return False
    noise = np.maximum(-np.quantile(events, 0.05, axis=0), np.abs(events).max() / 2000)
    dyes, shares = events @ spillover.inverse, []
    for dye, row in enumerate(np.array(spillover.matrix)):
        bright = np.argsort(dyes[:, dye])[-max(len(events) // 50, _FEWEST_BRIGHT) :]
        spill = np.outer(dyes[bright, dye], row)
        votes = (row >= 0.02) & (spill[0] > 2 * noise) & (np.arange(len(row)) != dye)
        shares += np.quantile(events[bright][:, votes] / spill[:, votes], 0.25, axis=0).tolist()
    absent, present = np.histogram(shares, [-np.inf, 0.3, 0.7, 1.3])[0][::2]
    return bool(absent > present)


def _detector(name: str, channels: Sequence[Channel]) -> str:
    """The detector that a matrix means by `name`: its own, its marker's, or its number."""
    for found in (
        [c for c in channels if c.detector == name],
        [c for c in channels if name_key(c.detector) == name_key(name)],
        [c for n, c in enumerate(channels, start=1) if str(n) == name],
        [c for c in channels if c.marker == name],
    ):
        if len(found) == 1:
            return found[0].detector
    return name


def _matrix(cells: list[str], size: int) -> Floats:
    if len(cells) > size**2:
        cells = _with_decimal_points(cells, size)
    if len(cells) != size**2:
        raise InputError("is damaged")
    return np.reshape([keyword_number(cell) for cell in cells], (size, size))


def _with_decimal_points(cells: list[str], size: int) -> list[str]:
    """The numbers that a computer set to decimal commas wrote, as in `1,0,25,0,125,1`.

    A whole part is 0 or 1, so any other digits are decimals. That leaves `0,1` in doubt: read as
    two numbers where it is one, it makes too many, and the matrix is refused.
    """
    if len(cells) == 2 * size**2:
        joined = [f"{whole}.{part}" for whole, part in zip(cells[::2], cells[1::2], strict=True)]
    else:
        joined = re.sub(r",(?=\d\d|[2-9]|\d[eE])", ".", ",".join(cells)).split(",")
    if len(joined) != size**2 or any(keyword_number(cell) != 1 for cell in joined[:: size + 1]):
        raise InputError("has too many numbers, as if written with decimal commas")
    return joined
