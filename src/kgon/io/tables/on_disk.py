"""Tables that do not fit in memory: sample the rows, then recount a shape on all of them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from kgon.arrays import Floats, Integers
from kgon.io.export.sql import sql_codes
from kgon.io.labels import MOST_LABELS
from kgon.io.options import ReadOptions
from kgon.io.tables.numbers import literal
from kgon.io.tables.table import Table
from kgon.model.dataset import UNLABELLED
from kgon.model.rule import Rule
from kgon.model.scores import Scores

_RARE_SHARE = 0.1  # of the sample, at least, goes to each of the two classes


class TableOnDisk:
    """The rows of `table` that have a label and a number in any of `columns`."""

    def __init__(
        self, table: Table, label: int, columns: Sequence[int], options: ReadOptions
    ) -> None:
        self._table, self._columns, self._label = table, columns, table.text(label)
        unread = " ".join(f"WHEN v{column} IS NULL THEN {column}" for column in columns)
        groups = table.fetch(
            f"""SELECT {self._label} AS label, count(*), count_if({_finite(columns, "OR")}),
                       count_if({_finite(columns, "AND")}),
                       max(CASE {unread} END)
                FROM {table.with_numbers(columns)} WHERE NOT {table.no_data}
                GROUP BY label LIMIT {MOST_LABELS + 1}"""
        )
        self.classes = options.classify(Counter({group[0]: group[1] for group in groups}))
        self.group_names: dict[str, str] = {}
        """The name of the group that each spelling in the sample means."""
        self.counts: Counter[int] = Counter()
        self.unlabelled = self.labelled = self._complete = 0
        left_out = []
        for text, rows, filled, complete, unread_column in groups:
            if self.classes.codes[text] == UNLABELLED and not options.keep_unlabelled:
                self.unlabelled += rows
                left_out.append(text)
            elif unread_column is not None:
                table.refuse_cell(unread_column, f"{self._label} = {literal(text)}")
            else:
                self.counts[self.classes.codes[text]] += filled
                self.labelled += rows
                self._complete += complete
        self._has_label = f"NOT {self._is_one_of(left_out)} AND NOT {table.no_data}"

    def sample(
        self, size: int, positive: int | None, seed: int, group: int | None
    ) -> tuple[list[Floats], Integers, Floats, list[str] | None]:
        """About `size` random rows: their columns, classes, draws for `recount`, and groups.

        Rows of one class have equal chances. Given `positive`, a rare class gets more than its
        share. The same seed gives the same rows, on any number of threads.
        """
        total = self.counts.total()
        chance = f"{size / max(total, 1):.17e}"
        if positive is not None:
            chances = [
                size * max(_RARE_SHARE / max(count, 1), 1 / max(total, 1))
                for count in (self.counts[positive], total - self.counts[positive])
            ]
            chance = f"if({self._is_class(positive)}, {chances[0]:.17e}, {chances[1]:.17e})"
        self._salts = np.random.default_rng(seed).integers(2**62, size=2).tolist()
        rows = f"(FROM {self._table.numbered} WHERE {_draw(self._salts[0])} < {chance})"
        values = ", ".join(f"v{column}" for column in self._columns)
        self._group = "''" if group is None else self._table.text(group)
        labels, draws, groups, *columns = self._table.arrays(
            f"""SELECT {self._label}, {_draw(self._salts[1])}, {self._group}, {values}
                FROM {self._table.with_numbers(self._columns, rows)}
                WHERE {self._has_label} AND {_finite(self._columns, "OR")}"""
        )
        texts = None if group is None else groups.tolist()
        return columns, self.classes.encode(labels), draws, texts

    def incomplete(self, columns: Sequence[int]) -> int:
        """The labelled rows that lack a value in any of these columns of the sample."""
        if self._complete == self.counts.total():
            return self.labelled - self._complete
        used = [self._columns[column] for column in columns]
        return self._table.fetch(
            f"""SELECT count(*) FROM {self._table.with_numbers(used)}
                WHERE {self._has_label} AND NOT {_finite(used, "AND")}"""
        )[0][0]

    def recount(
        self, model: Rule, positive: int, holdout: float | Sequence[str] = 0
    ) -> tuple[Scores, Scores]:
        """The scores of the model's first population on every row, and on the held-out ones.

        A row is held out if its draw is below `holdout`, or its group is among those. One that gets
        no label is not counted.
        """
        used = [column for column in self._columns if self._table.names[column] in model.columns]
        values = {self._table.names[column]: f"v{column}" for column in used}
        source = self._table.numbered if holdout else self._table.source
        held = f"{_draw(self._salts[1])} < {holdout!r}" if holdout else "false"
        if isinstance(holdout, Sequence):
            texts = (literal(text) for text, name in self.group_names.items() if name in holdout)
            held = f"{self._group} IN ({', '.join(texts)})"
        groups = self._table.fetch(
            f"""SELECT {sql_codes(model, values)} = 0, {self._is_class(positive)}, {held}, count(*)
                FROM {self._table.with_numbers(used, source)}
                WHERE {self._has_label} GROUP BY ALL"""
        )

        def scores(parts: Sequence[tuple[bool, bool, bool, int]]) -> Scores:
            cells = [(said, truth) for said in (True, False) for truth in (True, False)]
            return Scores(*(sum(part[3] for part in parts if part[:2] == cell) for cell in cells))

        return scores(groups), scores([group for group in groups if group[2]])

    def _is_class(self, code: int) -> str:
        return self._is_one_of(
            [text for text, other in self.classes.codes.items() if other == code]
        )

    def _is_one_of(self, labels: Sequence[str]) -> str:
        return f"({self._label} IN ({', '.join(map(literal, labels))}))" if labels else "false"


def _finite(columns: Sequence[int], word: str) -> str:
    """SQL for whether all of `columns` have a value, with "AND"; or any of them, with "OR"."""
    return f"(({f' {word} '.join(f'isfinite(v{column})' for column in columns)}) IS TRUE)"


def _draw(salt: int) -> str:
    """SQL for a number from 0 to 1 that is as good as random, and fixed by the row's position."""
    return f"(hash(xor(hash(row), {salt}::UBIGINT)) >> 11)::DOUBLE / {2.0**53!r}"
