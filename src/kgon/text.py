"""Names and labels as people type them, and as messages show them."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import PurePath

FORMULA = r"^([=@].|[-+].*[(|!])"
"""Text that a spreadsheet would take for a formula."""


def as_cell(text: str) -> str:
    """`text`, behind an apostrophe if it would not stay text in a spreadsheet."""
    return "'" * bool(re.match(FORMULA, text)) + text


def normalized(text: str) -> str:
    """`text` without the differences that a reader would not see: spaces and Unicode forms."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def fold(text: str) -> str:
    """The same as `normalized`, and without letter case."""
    return normalized(text).casefold()


def fresh_name(name: str, taken: set[str], key: Callable[[str], str] = str) -> str:
    """`name`, with a number after it if its `key` is `taken`; which it then is."""
    choices = (f"{name}_{number}" if number > 1 else name for number in itertools.count(1))
    fresh = next(choice for choice in choices if key(choice) not in taken)
    taken.add(key(fresh))
    return fresh


def counted(count: int, noun: str) -> str:
    """As in "1 row" and "2,000 rows"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def name_list(names: Sequence[str], near: str = "", most: int = 12) -> str:
    """`names` for a message; if there are many, those most like `near` and then the first ones."""
    if len(names) <= most:
        return ", ".join(name[:60] for name in names)
    shown = list(dict.fromkeys([*get_close_matches(near, names[:10_000]), *names[:most]]))[:most]
    return f"{name_list(shown, most=most)} and {len(names) - len(shown):,} more"


def said_once(notes: Iterable[tuple[str, str]]) -> list[str]:
    """Sentences on files, each after its file; those that differ only in its name as one."""
    alike = defaultdict(list)
    for file, note in notes:
        name = PurePath(file).name
        alike[note.replace(name, "")].append((file, note if name in note else f"{file}: {note}"))
    return [
        note + f" So too {name_list([file for file, _ in others])}." * bool(others)
        for (_, note), *others in alike.values()
    ]


def by_reason(skipped: Mapping[str, str]) -> str:
    """Every column that was passed over, as in "donor, well (identifier); UMAP1 (embedding)"."""
    reasons = defaultdict(list)
    for name, reason in skipped.items():
        reasons[reason].append(name)
    return "; ".join(f"{', '.join(names)} ({reason})" for reason, names in reasons.items())
