"""From labels as people type them to classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kgon.arrays import Integers
from kgon.errors import InputError
from kgon.io.tables.numbers import is_number_like
from kgon.io.tables.table import Table
from kgon.model.dataset import UNLABELLED
from kgon.text import name_list, normalized

MOST_LABELS, MOST_GROUPS = 100_000, 10_000
_NO_GROUP = "(blank)"

# Fewer than for numbers: "None" and "-" are common names of a class, and "Na" is sodium.
_MISSING = {"", "?", "NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "\\N"}
_MISSING |= {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?"}
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]")


@dataclass(frozen=True)
class Classes:
    """The classes of a file, each named by its commonest spelling."""

    names: list[str]
    codes: dict[str, int]
    """For each spelling in the file, its position in `names`, or `UNLABELLED`."""
    targets: list[int]
    """The classes that were asked for; or else the obvious one, if there is one."""
    notes: list[str]

    @classmethod
    def of(
        cls,
        counts: Mapping[str, int],
        positive: Sequence[str],
        case: str | None,
        partial: bool = False,
    ) -> "Classes":
        """Group spellings, given how often each occurs. `case` is the value of `--case`.

        If the counts are `partial`, no targets are looked for.
        """
        if case not in (None, "match", "ignore"):
            raise InputError(f"--case takes match or ignore, not {case!r}.")
        if len(counts) > MOST_LABELS:
            raise InputError(
                f"There are over {MOST_LABELS:,} different labels; they name no class."
            )
        asked = set(map(_spelling, positive))
        groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
        keys = {}
        for written, count in counts.items():
            spelling = _spelling(written)
            if spelling not in _MISSING or (spelling and spelling in asked):
                keys[written] = _key(spelling, case == "match")
                groups[keys[written]][spelling] += count
        places = {key: place for place, key in enumerate(sorted(groups))}
        names, notes = [], []
        for key in places:
            name, *others = sorted(groups[key], key=lambda text: (-groups[key][text], text))
            names.append(name)
            if others and (not asked or key in (_key(text, case == "match") for text in asked)):
                if case is None and _case_may_matter(key, [name, *others]):
                    raise InputError(
                        f"The labels {name!r} and {others[0]!r} differ only in letter case: add "
                        "--case ignore if they are one class, or --case match if they are not."
                    )
                notes.append(f"Read the label {', '.join(map(repr, others))} as {name!r}.")
        codes = {text: places[keys[text]] if text in keys else UNLABELLED for text in counts}
        if not names:
            raise InputError("No row has a label: their column is empty.")
        targets = dict.fromkeys(_target(names, label) for label in positive if not partial)
        return cls(names, codes, list(targets) or _obvious_target(names), notes)

    @classmethod
    def of_groups(cls, counts: Mapping[str, int], case: str | None) -> "Classes":
        """The same for the names of samples or donors. Rows that have none are one more group."""
        if len(counts) > MOST_GROUPS:
            raise InputError(f"--group has over {MOST_GROUPS:,} values; they name no samples.")
        texts = {text: _NO_GROUP if _spelling(text) in _MISSING else text for text in counts}
        groups = cls.of({texts[text]: count for text, count in counts.items()}, (), case)
        return cls(groups.names, {text: groups.codes[texts[text]] for text in counts}, [], [])

    def with_one_target(self) -> "Classes":
        """These classes with the targets merged into one, named as in "2 or 3"."""
        if not self.targets:
            raise InputError(f"Say with --positive which label to select: {name_list(self.names)}.")
        others = [code for code in range(len(self.names)) if code not in self.targets]
        recoded = {old: new for new, old in enumerate(others)} | {UNLABELLED: UNLABELLED}
        codes = {text: recoded.get(code, len(others)) for text, code in self.codes.items()}
        target = " or ".join(self.names[code] for code in sorted(self.targets))
        names = [*(self.names[code] for code in others), target]
        return Classes(names, codes, [len(others)], self.notes)

    def encode(self, labels: Sequence[str]) -> Integers:
        return np.fromiter(map(self.codes.__getitem__, labels), np.int64, len(labels))


def find_class(names: Sequence[str], label: str) -> int | None:
    """The position in `names` of the class that the user calls `label`."""
    for match_case in (True, False):
        wanted = _key(_spelling(label), match_case)
        found = [place for place, name in enumerate(names) if _key(name, match_case) == wanted]
        if len(found) == 1:
            return found[0]
    return None


def _target(names: Sequence[str], label: str) -> int:
    if (code := find_class(names, label)) is None:
        known = name_list(names, label)
        raise InputError(f"No row has the label {label!r}; the labels are {known}.")
    return code


def _obvious_target(names: Sequence[str]) -> list[int]:
    """The positive class of labels such as 0 and 1, or no and yes; else none."""
    keys = [_key(name, False) for name in names]
    for negative, positive in (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes")):
        if set(keys) == {negative, positive}:
            return [keys.index(positive)]
    return []


def _spelling(label: str) -> str:
    return " ".join(_UNSEEN.sub("", label).split())


def _key(spelling: str, match_case: bool) -> str:
    """What the spellings of one class share. 1.0 is 1, and a full stop after a word is nothing."""
    key = re.sub(r"^\+?(-?\d+)(?:[.,]0{1,2})?$", r"\1", normalized(spelling))
    key = re.sub(r"(?<=[^\W\d_]{2})\.$", "", key)
    return key if match_case else key.casefold()


def _case_may_matter(key: str, spellings: Sequence[str]) -> bool:
    """Whether these may be short codes, as the genotypes AA, Aa and aa are, and not one word."""
    short = len(set(filter(str.isalpha, key))) < 3 and key not in ("no", "on", "off", "ok")
    return short and len({_key(spelling, True) for spelling in spellings}) > 1


def read_labels(path: Path, column: str | None, filled: int, rows: int, data: str) -> list[str]:
    """One label for each of the `rows` rows of the file `data`, of which the last may be blank.

    A file of one column needs no header. `filled` is the number of rows up to the last full one.
    """
    table = Table.open(path, [] if column is None else [column])
    named = [place for place, name in enumerate(table.names) if name]
    if column is None and len(named) != 1:
        raise InputError(f"Say with --label which column of {path.name}: {name_list(table.names)}.")
    place = named[0] if column is None else table.find(column)
    labels = table.arrays(f"SELECT {table.text(place)} FROM {table.source}")[0].tolist()
    first = table.header[place]
    # Going by the count alone would shift every label of a file that has a header and lacks a row.
    is_label = first in labels or (is_number_like(first) and len(labels) < filled)
    headless = column is None and not table.typed and len(table.header) == 1 and is_label
    if headless:
        labels.insert(0, first)
    while len(labels) > rows and not labels[-1].strip():
        labels.pop()
    if not filled <= len(labels) <= rows:
        below = "" if headless or table.typed else f" below the header {first!r}"
        empty = sum(not label.strip() for label in labels)
        found = f"{len(labels):,} labels{below}" + f", {empty:,} of them empty" * bool(empty)
        raise InputError(f"{path.name} has {found}, but {data} has {filled:,} rows.")
    return labels + [""] * (rows - len(labels))
