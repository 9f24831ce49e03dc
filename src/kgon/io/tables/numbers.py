"""What the text of a cell means: a number, a missing value, or something else.

Nearly every spelling of a number has one reading: 12,5 and 1.234,5 and 1,234.5 need no setting.
The exception is a lone mark before three digits, as in 1,234. It is read as the rest of its column,
or failing that of its file, shows; where they show nothing, the cell is refused.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kgon.errors import InputError

_DASHES = ("", "-", "--", "–", "—", "?", ".")
_WORDS = "na n/a n.a. <na> nan null none missing inf -inf infinity -infinity"
_SPREADSHEET_ERRORS = "#n/a #div/0! #value! #num! #ref! #name? #null!"
MISSING = frozenset([*_DASHES, *_WORDS.split(), *_SPREADSHEET_ERRORS.split()])
"""In a column of numbers, in any letter case."""

LONE_MARK = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_SPACES = " \u00a0\u202f\u2009'’"
_GROUPED = r"[-+]?[1-9]\d{0,2}(?:[%s]\d{3})+(?:[%s]\d*)?"
# Wider than what is read, so that (1.5) or <0.1 is refused by name and not passed over as text.
_NUMBER_LIKE = re.compile(
    rf"[-+(<>]? ?(\d+([.,{_SPACES}]\d{{3}})*([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?[-)]?"
)
_TYPOGRAPHIC, _ASCII = "−－＋．，０１２３４５６７８９", "--+.,0123456789"
_TO_ASCII = str.maketrans(_TYPOGRAPHIC, _ASCII)
_OTHER = {".": ",", ",": "."}


def in_ascii(text: str) -> str:
    """`text` with plain signs and digits for typographic and full-width ones."""
    return text if text.isascii() else text.translate(_TO_ASCII)


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


def is_number_like(text: str) -> bool:
    return _NUMBER_LIKE.fullmatch(in_ascii(text).strip()) is not None


def literal(text: str) -> str:
    """`text` as an SQL expression."""
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


@dataclass(frozen=True)
class Marks:
    """The marks that are known to stand before decimals, and those that stand between thousands."""

    decimal: frozenset[str] = frozenset()
    thousands: frozenset[str] = frozenset()

    @classmethod
    def named(cls, name: str) -> "Marks":
        """The marks that `--decimal` asks for."""
        mark = {"point": ".", "comma": ","}.get(name.lower(), name)
        if mark not in _OTHER:
            raise InputError(f"--decimal takes point or comma, not {name!r}.")
        return cls(frozenset(mark), frozenset(_OTHER[mark]))

    @classmethod
    def shown_by(cls, cells: Iterable[str]) -> "Marks":
        """What the cells that have only one reading show."""
        text = in_ascii("\n".join(cells))
        decimal, thousands = set(), set()
        for mark, other in _OTHER.items():
            if mark in text:
                start = rf"(?m)^ *(?!{LONE_MARK} *$)"
                if re.search(rf"{start}[-+]?[\d{other}{_SPACES}]*[{mark}]\d+([eE].?\d+)? *$", text):
                    decimal.add(mark)
                if re.search(rf"{start}{_GROUPED % (mark, other)} *$", text):
                    thousands.add(mark)
        return cls(frozenset(decimal - thousands), frozenset(thousands - decimal))

    def or_else(self, others: Sequence["Marks"], separator: str) -> "Marks":
        """These marks; or, if the column shows none, the decimal mark of the file's `others`."""
        if self.decimal or self.thousands:
            return self
        shown = frozenset().union(*(marks.decimal for marks in others))
        usual = frozenset("," if separator == ";" else ".")
        return Marks(shown if len(shown) == 1 else frozenset() if shown else usual)

    def number(self, cell: str) -> str:
        """SQL that reads the text `cell` as a double: NaN if missing, NULL if it is no number."""
        text = f"translate(trim({cell}, ' \t\u00a0'), '{_TYPOGRAPHIC}', '{_ASCII}')"

        def spelled(pattern: str) -> str:
            return f"regexp_full_match({text}, {literal(pattern)})"

        def without(marks: str) -> str:
            return f"TRY_CAST(translate({text}, {literal(marks)}, '') AS DOUBLE)"

        def pointed(marks: str) -> str:  # commas become points, and `marks` are dropped
            return f"TRY_CAST(translate({text}, {literal(',' + marks)}, '.') AS DOUBLE)"

        lone = [f"WHEN contains({text}, '{m}') THEN {pointed('')}" for m in sorted(self.decimal)]
        lone += [f"WHEN contains({text}, '{m}') THEN {without(m)}" for m in sorted(self.thousands)]
        slow = f"""CASE
            WHEN {cell} IS NULL OR list_contains({sorted(MISSING)}, lower({text}))
                THEN 'nan'::DOUBLE
            WHEN {spelled(LONE_MARK)} THEN CASE WHEN false THEN NULL {" ".join(lone)} END
            WHEN {spelled(_GROUPED % (",", "."))} THEN {without(",")}
            WHEN {spelled(_GROUPED % (".", ","))} THEN {pointed(".")}
            WHEN {spelled(_GROUPED % (_SPACES, ".,"))} THEN {pointed(_SPACES)}
            WHEN NOT contains({cell}, '_') THEN {pointed("")}
        END"""
        # Almost every cell takes a quick way. DuckDB would read 1_2 as 12.
        quick, plain = cell, f"NOT contains({cell}, '_')"
        if "." not in self.decimal:
            plain += f" AND NOT contains({cell}, '.')"
            quick = f"replace({cell}, ',', '.')" if "," in self.decimal else cell
        return f"coalesce(CASE WHEN {plain} THEN TRY_CAST({quick} AS DOUBLE) END, {slow})"
