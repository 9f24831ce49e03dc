"""A model as SQL. The arithmetic is that of `predict`, in doubles and in the same order.

It is written as standard SQL, which SQLGlot then puts into the dialect that was asked for.
"""

import re
import sys
from collections.abc import Mapping, Sequence

import numpy as np

from kgon.errors import InputError
from kgon.io.tables.numbers import MISSING
from kgon.model.gates import Gate, Label, Population
from kgon.model.rule import Rule
from kgon.model.scales import Arcsinh
from kgon.regions import Ball, Box, Polytope, Region, Union

_ALIASES = {"postgresql": "postgres", "mariadb": "mysql", "sqlite3": "sqlite", "mssql": "tsql"}
_WITH_ASINH = ("standard", "duckdb", "postgres", "sqlite")
_LIKE_MYSQL = ("mysql", "doris", "singlestore", "starrocks")
_CAST_ANY_TEXT = ("standard", "sqlite", *_LIKE_MYSQL)  # to 0
_TESTING_CELLS = (*_CAST_ANY_TEXT, "duckdb", "postgres")
_NUMBER = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$"
_STANDARD = "standard SQL, for DuckDB, PostgreSQL and SQLite. For others, export with --dialect"


def to_sql(
    model: Rule, dialect: str = "standard", *, where: Label | None = None, table: str | None = None
) -> str:
    """One CASE expression: the label of a row, or NULL where a value is missing.

    Args:
        dialect: "standard", "adql", or one that SQLGlot knows, such as "mysql" or "bigquery".
        where: Give instead the condition that a row is in this population, to put after WHERE.
            ADQL has no other form.
        table: Give instead a query that adds to this table the columns that `kgon predict` adds.
    """
    dialect = _ALIASES.get(dialect.lower(), dialect.lower())
    if len({name.lower() for name in model.table_columns}) < len(model.table_columns):
        raise InputError("SQL cannot tell apart column names that differ only by case.")
    if table is not None and (where is not None or dialect == "adql"):
        raise InputError("--table gives a whole query, so it goes with neither --where nor ADQL.")
    form = "{}" if dialect == "adql" else "CAST({} AS DOUBLE PRECISION)"
    values = {name: form.format(identifier(name)) for name in model.columns}
    if dialect == "adql" and model.transforms.levels:
        raise InputError("ADQL has no way to count a level as a number: export standard SQL.")
    for name, level in model.transforms.levels.items():
        cell = f"TRIM(CAST({identifier(level.column)} AS VARCHAR), ' ')"
        test = f"{cell} IN ({', '.join(_labels(level.spellings))})"
        values[name] = f"(CASE WHEN {test} THEN 1e0 ELSE 0e0 END)"
    conditions = _Conditions(model, values, dialect)
    if where is not None or dialect == "adql":
        text = conditions.where(_population(model, where))
    else:
        text = conditions.case(_labels(model.labels))
    if table is not None:
        added = [
            f"{conditions.indicator(population)} AS {identifier(name)}"
            for name, population in model.membership_columns.items()
        ]
        cells = ",\n".join(["*", *added, f"{text} AS prediction"])
        text = f"SELECT {cells}\nFROM {'.'.join(map(identifier, table.split('.')))}"
    if dialect == "adql":
        return f"-- Dialect: ADQL\n{text}"
    if dialect == "standard":
        return f"{text} /* Dialect: {_STANDARD} */"
    return f"{_translated(text, dialect)} /* Dialect: {dialect} */"


def sql_codes(model: Rule, values: Mapping[str, str]) -> str:
    """DuckDB's expression for `Rule.codes`, but NULL where a value is missing."""
    return _Conditions(model, values, "duckdb", reads_cells=False).case(
        [str(code) for code in range(len(model.labels))]
    )


def identifier(name: str) -> str:
    if not name or "\0" in name:
        raise InputError(f"SQL cannot name the column {name!r}.")
    return '"' + name.replace('"', '""') + '"'


class _Conditions:
    """A model's conditions on a row. `values` holds the SQL that reads each column as a double."""

    def __init__(
        self, model: Rule, values: Mapping[str, str], dialect: str, reads_cells: bool = True
    ) -> None:
        if model.transforms.parent:
            raise InputError("SQL cannot say a parent's gates: export Gating-ML or a workspace.")
        self._model, self._scaled = model, {}
        self._tests_cells, tests = reads_cells and dialect in _TESTING_CELLS, []
        for name in model.columns:
            value, scale = values[name], model.transforms.scales.get(name)
            if isinstance(scale, Arcsinh):
                value = f"({value} / {_double(scale.cofactor)})"
            elif scale is not None:
                raise InputError(
                    f"SQL has no {scale.kind} function for {name!r}: "
                    "fit with arcsinh, or export Gating-ML."
                )
            self._scaled[name] = value if scale is None else _asinh(value, dialect)
            # Neither NULL, NaN nor infinity passes this test, however the database orders NaN.
            filled = f"ABS({value}) <= {_double(sys.float_info.max)}"
            is_measured = name in model.needed_columns and name not in model.transforms.levels
            if is_measured and self._tests_cells:
                filled = _cell_test(name, filled, dialect)
            if (fill := model.transforms.fills.get(name)) is not None:
                self._scaled[name] = _or_else(self._scaled[name], filled, fill, dialect)
            elif is_measured:
                tests.append(filled)
        self.complete = _join(tests, "AND")

    def member(self, population: Population) -> str:
        """Whether a complete row passes every gate of `population`."""
        return _join([self._gate(gate) for gate in population.gates], "AND")

    def where(self, population: Population) -> str:
        """Whether any row does. Only CASE keeps a database from casting a cell before its test."""
        if self._tests_cells:
            return f"(CASE WHEN {self.complete}\nTHEN {self.member(population)} ELSE 1 = 0 END)"
        return _join([self.complete, self.member(population)], "AND")

    def indicator(self, population: Population) -> str:
        """1 for a member, 0 for any other row, and NULL where a value is missing."""
        return self._if_complete([f"WHEN {self.member(population)} THEN 1", "ELSE 0"])

    def case(self, results: Sequence[str]) -> str:
        """The result of the first population that takes the row, or else the last result."""
        pairs = zip(self._model.populations, results, strict=False)
        branches = [f"WHEN {self.member(population)} THEN {result}" for population, result in pairs]
        return self._if_complete([*branches, f"ELSE {results[-1]}"])

    def _if_complete(self, branches: Sequence[str]) -> str:
        return "\n  ".join([f"CASE WHEN {self.complete}\nTHEN CASE", *branches]) + "\nEND END"

    def _gate(self, gate: Gate) -> str:
        inside = _region(gate.region, [self._scaled[name] for name in gate.columns])
        return inside if gate.inside else f"(NOT {inside})"


def _population(model: Rule, name: Label | None) -> Population:
    named = {str(population.name): population for population in model.populations}
    if name is None and len(named) == 1:
        return model.populations[0]
    if name is None or str(name) not in named:
        raise InputError(f"Name a population with --where: one of {', '.join(named)}.")
    return named[str(name)]


def _or_else(value: str, test: str, fill: float, dialect: str) -> str:
    if dialect == "adql":  # which has no CASE
        return f"COALESCE({value}, {_double(fill)})"
    return f"(CASE WHEN {test} THEN {value} ELSE {_double(fill)} END)"


def _cell_test(name: str, is_finite: str, dialect: str) -> str:
    """`is_finite`, for a column that may be text.

    As in `predict`, a cell that says that it is missing gets no label, and other text is an error.
    SQLite and MySQL would cast that to 0, and SQL has no way to raise an error but to overflow.
    SQLite takes the quoted name of an absent column for text, and so meets that error; MySQL does
    the same, but refuses the cast to VARCHAR.
    """
    cell = identifier(name)
    text, double = (f"CAST({cell} AS {kind})" for kind in ("VARCHAR", "DOUBLE PRECISION"))
    if dialect in _CAST_ANY_TEXT:
        # SQLite compares text as a number only if all of it is one, and an integer unrounded.
        number = f"({cell} = {double} OR ABS({double}) >= {_double(2**53)})"
        if dialect in _LIKE_MYSQL:
            number = f"REGEXP_INSTR({text}, '{_NUMBER}') = 1"
        elif re.fullmatch(_NUMBER, name):  # as text it would pass for a cell
            number = f"({number} AND ({text} <> '{name}' OR {cell} = {name}))"
        note = "/* An overflow here means that the column is absent, or holds text. */"
        overflow = f"ABS(-{2**63 - 1} - CASE WHEN {number} THEN 0 ELSE 1 END) > 0"
        is_finite = f"{note}\n    {overflow} AND {is_finite}"
    missing = ", ".join(_labels([word for word in sorted(MISSING) if word.isascii()]))
    is_missing = f"LOWER(TRIM(COALESCE({text}, ''))) IN ({missing})"
    return f"(CASE WHEN {is_missing} THEN 1 = 0\n    ELSE {is_finite} END)"


def _asinh(x: str, dialect: str) -> str:
    if dialect in _WITH_ASINH:
        return f"ASINH{x}"
    # log(x + sqrt(x² + 1)), in a form that cancels no digits where x is negative.
    log = "LOG" if dialect == "adql" else "LN"
    return f"{log}({x} + ABS{x} + 1e0 / (SQRT({x} * {x} + 1e0) + ABS{x}))"


def _translated(text: str, dialect: str) -> str:
    import sqlglot
    from sqlglot import exp

    known = [each.value for each in sqlglot.Dialects if each.value]
    if dialect not in known:
        raise InputError(
            f"--dialect takes standard, adql or one of {', '.join(known)}, not {dialect!r}."
        )
    tree = sqlglot.parse_one(text)
    if dialect == "sqlite":  # in backticks, the name of an absent column is an error that says so
        for column in list(tree.find_all(exp.Column)):
            column.replace(exp.var(column.sql("mysql")))
    return tree.sql(dialect, pretty=True)


def _region(region: Region, values: Sequence[str]) -> str:
    if isinstance(region, Union):
        return _join([_region(part, values) for part in region.parts], "OR")
    if isinstance(region, Ball):
        gaps = [f"({x} - {_double(c)})" for x, c in zip(values, region.center, strict=True)]
        radius = _double(region.radius)
        return f"({' + '.join(f'{gap} * {gap}' for gap in gaps)} <= {radius} * {radius})"
    sides = []
    if isinstance(region, Box):
        for low, value, high in zip(region.low, values, region.high, strict=True):
            sides += [f"{value} >= {_double(low)}"] if low > -np.inf else []
            sides += [f"{value} <= {_double(high)}"] if high < np.inf else []
    else:
        assert isinstance(region, Polytope)
        for normal, offset in zip(region.normals, region.offsets, strict=True):
            terms = [f"{_double(a)} * {x}" for a, x in zip(normal, values, strict=True) if a]
            sides.append(f"{' + '.join(terms)} <= {_double(offset)}")
    return _join(sides, "AND")


def _join(conditions: Sequence[str], word: str) -> str:
    if not conditions:
        return "(1 = 1)" if word == "AND" else "(1 = 0)"
    return "(" + f"\n    {word} ".join(conditions) + ")"


def _double(value: float) -> str:
    """A literal with an exponent; one without would be read as a decimal."""
    text = repr(float(value))
    return text if "e" in text else f"{text}e0"


def _labels(labels: Sequence[Label]) -> list[str]:
    """Literals of one type: text, unless all the labels are numbers or all are truth values."""
    if all(isinstance(label, bool) for label in labels):
        return [str(label).upper() for label in labels]
    if all(type(label) in (int, float) for label in labels):
        return [_double(label) if isinstance(label, float) else str(label) for label in labels]
    if any("\0" in str(label) for label in labels):
        raise InputError("SQL cannot hold a label with a null character in it.")
    return ["'" + str(label).replace("'", "''") + "'" for label in labels]
