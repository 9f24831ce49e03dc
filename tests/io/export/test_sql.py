"""SQL in other databases than DuckDB gives the rows of `predict`, or an error."""

import sqlite3
from dataclasses import replace

import duckdb
import numpy as np
import pytest
import sqlglot
from sqlglot import exp

from kgon import Box, InputError
from kgon.io import Transforms, to_sql
from tests.commands import kgon
from tests.deployed import INF, by_duckdb, by_sqlite, gate, model_of

LOW = model_of([gate(Box([-1, -INF], [1, 5]))])
NESTED = model_of([gate(Box([0], [9]), columns="x")], [gate(Box([1], [2]), columns="x")])


@pytest.mark.parametrize("dialect", ["standard", "sqlite"])
@pytest.mark.parametrize("kind", ["", "TEXT", "REAL", "INTEGER"])
def test_sqlite_reads_cells_as_predict_does(dialect, kind):
    x = ["0.5", " 1e0", 7, 2**53 + 1, "", " ", "NA", "nan", None]
    labels = by_sqlite(to_sql(LOW, dialect), {"x": x, "y": [0] * len(x)}, kind)
    assert labels == ["p0", "p0", "other", "other", *[None] * 5]
    for rows in ({"x": ["many"], "y": [0]}, {"x": ["1,5"], "y": [0]}, {"x": [0]}):
        with pytest.raises(sqlite3.OperationalError, match=r"overflow|no such column: y"):
            by_sqlite(to_sql(LOW, dialect), rows, kind)


@pytest.mark.parametrize("dialect", ["standard", "duckdb", "postgres"])
def test_duckdb_reads_a_column_of_text_as_predict_does(dialect):
    cells = "FROM (VALUES ('0.5', 0), ('7', 0), ('NA', 0), (' null', 0), ('', 0)) t(x, y)"
    filled = replace(LOW, transforms=Transforms(fills={"x": 0.0}))
    for model, blank in ((LOW, None), (filled, "p0")):
        labels = duckdb.sql(f"SELECT {to_sql(model, dialect)} {cells}").fetchall()
        assert [label for (label,) in labels] == ["p0", "other", *[blank] * 3]
    chosen = duckdb.sql(f"SELECT x {cells} WHERE {to_sql(LOW, dialect, where='p0')}")
    assert chosen.fetchall() == [("0.5",)]
    with pytest.raises(duckdb.ConversionException):
        duckdb.sql(f"SELECT {to_sql(LOW, dialect)} {cells.replace('NA', 'many')}").fetchall()


def test_an_absent_column_with_a_number_for_a_name():
    sql = to_sql(model_of([gate(Box([0], [9]), columns="1")]))
    assert by_sqlite(sql, {"1": [1, 10]}) == by_duckdb(sql, {"1": [1, 10]}) == ["p0", "other"]
    with pytest.raises(sqlite3.OperationalError):
        by_sqlite(sql, {"x": [1]})


@pytest.mark.parametrize("dialect", ["mysql", "postgres", "bigquery", "tsql", "spark", "snowflake"])
def test_names_are_columns_and_labels_are_text_in_each_dialect(dialect):
    sql = to_sql(model_of([gate(Box([0], [1]), columns=['a "b"'])], other="it's \\"), dialect)
    tree = sqlglot.parse_one(sql, dialect)
    assert {column.name for column in tree.find_all(exp.Column)} == {'a "b"'}
    assert "it's \\" in {text.name for text in tree.find_all(exp.Literal)}
    assert f"Dialect: {dialect}" in sql


def test_adql_is_a_bare_condition_with_a_precise_arcsinh():
    model = model_of([gate(Box([-20], [1]), False, "x")], transforms=Transforms.arcsinh("x", 5))
    edges = 5 * np.sinh([-20, 1])
    rows = {"x": np.append(np.outer(edges, [1 - 1e-12, 1 + 1e-12]), np.nan)}
    sql = to_sql(model, "adql")
    assert not any(word in sql for word in ("CASE", "CAST", "ASINH", "/*"))
    assert by_duckdb(sql.replace("LOG(", "LN("), rows) == [False, True, False, True, False]


def test_a_query_has_the_columns_of_predict(tmp_path, capsys):
    NESTED.save(path := tmp_path / "m.json")
    with duckdb.connect() as database:
        database.sql("CREATE TABLE cells AS FROM (VALUES (1), (5), (NULL)) t(x)")
        found = database.sql(kgon(capsys, "export", path, "--table", "main.cells").out)
        assert found.columns == ["x", "in_p0", "in_p1", "prediction"]
        assert found.fetchall() == [(1, 1, 1, "p0"), (5, 1, 0, "p0"), (None,) * 4]
    kgon(capsys, "export", path, "--dialect", "adql").assert_refused("--where", "p0, p1")
    kgon(capsys, "export", path, "--format=geojson", "--where=p0").assert_refused("--format sql")
    with pytest.raises(InputError, match="not 'english'"):
        to_sql(NESTED, "english")
