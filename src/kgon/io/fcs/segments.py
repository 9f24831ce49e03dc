"""The bytes of an FCS file: its data sets, and the HEADER, TEXT and DATA segments of each."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from kgon.atomic import StrPath
from kgon.errors import InputError

HEADER_BYTES = 58
_VERSIONS = ("2.0", "3.0", "3.1", "3.2")
_MOST_TEXT = 10**8
MOST_VALUES = 500_000_000
_CHECKSUM = 8  # the bytes that may follow the last segment
_PROBE = 1000  # events that decide between two offsets


class Segments(NamedTuple):
    """One data set, without its events. Offsets count from `origin`, and include the last byte."""

    origin: int
    version: str
    text: tuple[int, int]
    data: tuple[int, int]
    keywords: dict[str, str]

    def integer(self, key: str) -> int:
        """The keyword as a count or an offset; 0 if it is absent, or is neither."""
        return _integer(self.keywords.get(key, ""))


def is_fcs(path: StrPath) -> bool:
    """Whether the file begins as FCS does, or is named so."""
    if Path(path).suffix.lower() in (".fcs", ".lmd"):
        return True
    if not Path(path).is_file():
        return False
    with open(path, "rb") as file:
        return re.fullmatch(rb"FCS\d\.\d {4}", file.read(10)) is not None


def choose_data_set(file: BinaryIO, number: int | str | None) -> tuple[Segments, str]:
    """The data set `number`, from 1, or else the only one; and words for it if there are more."""
    sets = list(_data_sets(file))
    filled = [n for n, each in enumerate(sets, 1) if each.integer("tot")] or [1]
    if number is not None:
        if not 1 <= (chosen := _integer(str(number))) <= len(sets):
            raise InputError(f"it has no data set {number}, only {len(sets)}")
    elif len(filled) == 1 or (len(filled) == 2 and _is_coarse_copy(*sets[:2])):
        chosen = filled[-1]
    else:
        raise InputError(f"it holds {len(sets)} data sets; choose one with `--sheet NUMBER`")
    if chosen == 2 and _is_coarse_copy(*sets[:2]):
        _inherit_markers(*sets[:2])
    return sets[chosen - 1], f"data set {chosen} of {len(sets)}" if len(sets) > 1 else ""


def read_at(file: BinaryIO, start: int, size: int) -> bytes:
    """Up to `size` bytes; fewer where the file ends."""
    length = file.seek(0, os.SEEK_END)
    start = file.seek(min(start, length))
    return file.read(max(0, min(size, length - start)))


def _data_sets(file: BinaryIO) -> Iterator[Segments]:
    origin = 0
    while True:
        yield (segments := _segments(file, origin))
        step = segments.integer("nextdata")
        # The standard counts from this data set, and some instruments from the file's start.
        places = [place for place in (origin + step, step) if place > origin]
        if not (found := [place for place in places if read_at(file, place, 3) == b"FCS"]):
            return
        origin = found[0]


def _segments(file: BinaryIO, origin: int) -> Segments:
    header = read_at(file, origin, HEADER_BYTES).decode("latin-1")
    if not header.startswith("FCS"):
        raise InputError("it is not an FCS file")
    if (version := header[3:6]) not in _VERSIONS:
        raise InputError(f"its version is {version!r}, not FCS 2.0 to 3.2")
    first, last, *data = (_integer(header[place : place + 8]) for place in range(10, 42, 8))
    text = read_at(file, origin + first, last - first + 1)
    if not 0 < first < last or len(text) < last - first:
        raise InputError("it is damaged or cut short, before the end of its keywords")
    keywords = _keywords(text)
    start, end = (_integer(keywords.get(key, "")) for key in ("beginstext", "endstext"))
    # Partec keeps a ZIP archive where the supplement should be.
    if 0 < start < end < start + _MOST_TEXT and read_at(file, origin + start, 1) == text[:1]:
        keywords = _keywords(read_at(file, origin + start, end - start + 1)) | keywords
    return Segments(origin, version, (first, last), (data[0], data[1]), keywords)


def _keywords(text: bytes) -> dict[str, str]:
    """The pairs, with keys in lower case and without their $.

    The first byte is the delimiter, and a value doubles any that it holds. Empty values are
    forbidden but common, so two delimiters after a key end the pair.
    """
    whole = text.decode(errors="replace")
    mark = whole[:1]
    pair = r"([^/]++)/?((?:[^/]++|//)*+)".replace("/", re.escape(mark))
    pairs = [(k.strip().lower(), x.replace(mark * 2, mark)) for k, x in re.findall(pair, whole)]
    pairs.sort(key=lambda each: each[0].startswith("$"))  # $P1N prevails over a vendor's P1N
    return {key.replace("$", ""): value for key, value in pairs if key}


def _integer(text: str) -> int:
    match = re.fullmatch(r"\+?0*([0-9]{1,18})(\.0*)?", text.strip(" \0\t\r\n"))
    return int(match[1]) if match else 0


def _is_coarse_copy(first: Segments, second: Segments) -> bool:
    """Beckman Coulter writes the events twice: at 10 bits as FCS 2.0, and then in full."""
    same_size = first.integer("tot") == second.integer("tot")
    return same_size and first.version == "2.0" != second.version


def _inherit_markers(coarse: Segments, full: Segments) -> None:
    """Only the coarse copy says that `FL1 INT LOG`, which is then `FL1-A`, carries CD4."""

    def detectors(segments: Segments) -> Iterator[tuple[str, str]]:
        for key, name in list(segments.keywords.items()):
            if re.fullmatch(r"p\d+n", key) and (stem := re.match(r"FL\d+", name)):
                yield stem[0], key[:-1] + "s"

    for stem, key in detectors(full):
        markers = {coarse.keywords.get(k, "") for other, k in detectors(coarse) if other == stem}
        markers = {marker for marker in markers if not marker.startswith(stem)} - {""}
        if len(markers) == 1 and full.keywords.get(key, "").strip()[: len(stem)] in ("", stem):
            full.keywords[key] = markers.pop()


class Field(NamedTuple):
    """How one channel of an event is stored."""

    is_float: bool
    size: int
    range: float
    """$PnR, or NaN if it is no positive number."""


def keyword_number(text: str) -> float:
    """A keyword's finite value, with a decimal point or comma; otherwise NaN."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def read_events(file: BinaryIO, segments: Segments) -> tuple[np.ndarray, list[Field]]:
    """A row for each event, in a type no wider than it needs, and how each column was stored."""
    keywords = segments.keywords
    if keywords.get("mode", "L").strip().upper() != "L":
        raise InputError("it holds histograms, not a list of events")
    if not 0 < (channels := segments.integer("par")) < len(keywords):
        raise InputError("it does not describe the channels it declares")
    fields = [_field(segments, n) for n in range(1, channels + 1)]
    if "tot" in keywords and not segments.integer("tot"):
        raise InputError("it has no events")
    _check_size(segments.integer("tot") * channels)
    start, count = _locate(file, segments, fields)
    _check_size(count * channels)
    return _read(file, segments, fields, start, count), fields


def _check_size(values: int) -> None:
    if values > MOST_VALUES:
        raise InputError(f"it has more than {MOST_VALUES:,} values (events times channels)")


def _field(segments: Segments, n: int) -> Field:
    keywords = segments.keywords
    kind = keywords.get(f"p{n}datatype", keywords["datatype"]).strip().upper()
    if kind not in ("I", "F", "D"):
        raise InputError(f"its data type is {kind}, not I, F or D")
    bits = {"F": 32, "D": 64}.get(kind) or segments.integer(f"p{n}b")
    if bits not in range(8, 65, 8):
        raise InputError("its integers are not 1 to 8 whole bytes wide")
    top = keyword_number(keywords.get(f"p{n}r", ""))
    return Field(kind != "I", bits // 8, top if top > 0 else math.nan)


def _locate(file: BinaryIO, segments: Segments, fields: list[Field]) -> tuple[int, int]:
    """The first byte of the events, and their number.

    HEADER and TEXT both say where they are, and either may be blank or wrong. Of those that hold
    $TOT events, the one whose numbers are in range wins; then one that ends where the data set
    does; then HEADER.
    """
    width = sum(field.size for field in fields)
    room = file.seek(0, os.SEEK_END) - segments.origin
    counts: dict[int, int] = {}
    for start, end in (segments.data, (segments.integer("begindata"), segments.integer("enddata"))):
        length = end - start + 1
        count = segments.integer("tot") or max(0, length + 1) // width
        size = count * width
        clear_of_text = (
            start >= segments.text[1] or HEADER_BYTES <= start <= segments.text[0] - size
        )
        if not (count and clear_of_text and start + size <= room):
            continue
        # Ends are often a byte out, or padded, or too large for HEADER's eight digits.
        fits = -1 <= length - size < max(width, 2) or end in (0, 99_999_999)
        if fits or (
            length > size and _is_padding(file, segments.origin + start + size, length - size)
        ):
            counts.setdefault(start, count)
    if not counts:
        declared = f"{segments.integer('tot'):,} events" if segments.integer("tot") else "events"
        raise InputError(f"it is damaged or cut short: it does not hold the {declared} it declares")
    ends = (room, room - _CHECKSUM, segments.integer("nextdata"), segments.integer("beginstext"))

    def plausibility(start: int) -> tuple[float, bool]:
        events = _read(file, segments, fields, start, min(counts[start], _PROBE), masked=False)
        with np.errstate(invalid="ignore"):
            sizes = np.abs(events.astype(np.float64))
        tops = np.nan_to_num([field.range for field in fields], nan=2.0**32)
        in_range = (sizes == 0) | ((sizes > 1e-12) & (sizes <= tops))
        return round(float(in_range.mean()), 1), start + counts[start] * width in ends

    start = max(counts, key=plausibility)
    return start, counts[start]


def _is_padding(file: BinaryIO, start: int, size: int) -> bool:
    return size < 2**16 and not read_at(file, start, size).strip(b"\0 ")


def _read(
    file: BinaryIO,
    segments: Segments,
    fields: list[Field],
    start: int,
    count: int,
    masked: bool = True,
) -> np.ndarray:
    order = "".join(segments.keywords["byteord"].split()).strip(",").split(",")
    sizes = [field.size for field in fields]
    file.seek(segments.origin + start)
    rows = np.fromfile(file, np.uint8, count * sum(sizes)).reshape(count, -1)
    if len({field[:2] for field in fields}) == 1:
        events = _numbers(rows.reshape(count, len(fields), -1), fields[0], order)
        return _without_flags(events, fields) if masked else events
    events = np.empty((count, len(fields)))
    for column, (field, end) in enumerate(zip(fields, np.cumsum(sizes), strict=True)):
        values = _numbers(rows[:, None, end - field.size : end].copy(), field, order)
        with np.errstate(invalid="ignore"):  # a signalling NaN
            events[:, [column]] = _without_flags(values, [field]) if masked else values
    return events


def _numbers(cells: np.ndarray, field: Field, order: list[str]) -> np.ndarray:
    """The numbers whose bytes lie along the last axis of `cells`, which this may overwrite."""
    rising = [str(place) for place in range(1, len(order) + 1)]
    is_big = order == rising[::-1] != rising
    if order != rising and not is_big:
        if sorted(order) != rising or len(order) != field.size:
            raise InputError(f"its byte order is {','.join(order)}")
        cells = np.ascontiguousarray(cells[..., np.argsort(order)])
    size = 1 << (field.size - 1).bit_length()
    if spare := size - field.size:
        cells = np.pad(cells, [(0, 0), (0, 0), (spare, 0) if is_big else (0, spare)])
    values = cells.view(f"<{'f' if field.is_float else 'u'}{size}")[..., 0]
    return values.byteswap(inplace=True) if is_big else values


def _without_flags(values: np.ndarray, fields: list[Field]) -> np.ndarray:
    """The bits of an integer above its channel's range are no part of its value."""
    if not fields[0].is_float:
        bits = [
            min((math.ceil(top) - 1).bit_length(), 8 * size) if top > 1 else 8 * size
            for _, size, top in fields
        ]
        values &= np.array([2**n - 1 for n in bits], dtype=values.dtype)
    return values
