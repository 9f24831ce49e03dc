import csv
import gzip
import io
import subprocess
import sys

import duckdb
import numpy as np
import pytest

from kgon import Box
from kgon.model.gates import Gate, Population
from kgon.model.levels import Level
from kgon.model.rule import Rule
from kgon.model.scales import Arcsinh, Logicle
from kgon.model.transforms import Transforms
from tests.commands import kgon, planted, write_planted
from tests.workbooks import write_workbook

SQUARE = (Gate(("x", "y"), Box([0, 0], [1, 1])),)
TABLE = 'note,Y,x,note,\n007,0.50,.5,"a, ""b""\nc",\n NA ,2,1e0,=1+1,\n,,,,\n#,NA,0,true,z\n'
LABELS = ["prediction", "in", "out", "", ""]


@pytest.fixture
def predict(tmp_path, capsys):
    def predict(table, *options, model=None):
        (model or Rule((Population("in", SQUARE),), "out")).save(tmp_path / "m.json")
        if isinstance(table, str):
            (tmp_path / "t.csv").write_text(table)
            table = tmp_path / "t.csv"
        return kgon(capsys, "predict", tmp_path / "m.json", table, *options)

    return predict


def cells(text, separator=","):
    return list(csv.reader(io.StringIO(text), delimiter=separator))


def test_every_cell_is_kept_as_written(predict, tmp_path):
    expected = [[*row, label] for row, label in zip(cells(TABLE), LABELS, strict=True)]
    ran = predict(TABLE)
    assert cells(ran.out) == expected
    assert "1 in, 1 out, 2 left empty" in ran.err
    predict(TABLE, "--output", tmp_path / "out.tsv.gz")
    assert cells(gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).decode(), "\t") == expected


@pytest.mark.parametrize("scale", [Arcsinh(1e9), Logicle()])
def test_overlapping_populations_each_get_a_column(predict, tmp_path, scale):
    wide, narrow = (Gate(("x", "y"), Box([0, -1], [top, 1])) for top in (9, 1))
    populations = Population("memory", (wide,)), Population("active", (narrow,))
    model = Rule(populations, transforms=Transforms({"y": scale}))
    table = "x,y,in_active\n0.5,1,a\n5,1,b\n-1,1,c\n,1,d\n"
    ran = predict(table, model=model)
    assert [row[3:] for row in cells(ran.out)] == [
        ["in_memory", "in_active_2", "prediction"],
        ["1", "1", "memory"],
        ["1", "0", "memory"],
        ["0", "0", "other"],
        ["", "", ""],
    ]
    assert "in_memory (2), in_active_2 (1)" in ran.err
    predict(table, "--output", tmp_path / "out.parquet", model=model)
    written = duckdb.sql(f"SELECT in_active_2 FROM '{tmp_path}/out.parquet'").fetchall()
    assert written == [(1,), (0,), (0,), (None,)]


def test_an_integer_that_rounding_would_carry_over_an_edge_is_refused(predict):
    edge = 17 * 10**17
    model = Rule((Population("early", (Gate(("t",), Box([0], [edge])),)),), "late")
    times = [edge - 1, edge, edge + 301]
    ran = predict("\n".join(["t", *map(str, times)]), model=model)
    labels = ["early", "early", "late"]
    assert cells(ran.out)[1:] == [[str(t), x] for t, x in zip(times, labels, strict=True)]
    predict(f"t\n5\n{edge + 1}\n", model=model).assert_refused(str(edge + 1), "'t'")
    with pytest.raises(ValueError, match="too many digits"):
        model.predict({"t": np.array([edge + 1])})
    assert model.predict({"t": [str(2 * edge), None, 1e300]}).tolist() == ["late", None, "late"]


def test_a_european_file_stays_one(predict):
    ran = predict("Title\n\nx;y;prediction\n0,5;0,25;a,b\n1,5;0,5;c\n")
    assert ran.out == "x;y;prediction;prediction_2\n0,5;0,25;a,b;in\n1,5;0,5;c;out\n"


def test_parquet_keeps_its_types_and_order(predict, tmp_path, monkeypatch):
    monkeypatch.setattr("kgon.io.load_table._CELLS_AT_ONCE", 10**6)
    rows = """SELECT i, (i % 7 / 3)::FLOAT AS x, 0.5::DECIMAL(3, 1) AS y, [i] AS list
              FROM range(300000) t(i)"""
    duckdb.sql(f"COPY ({rows}) TO '{tmp_path}/t.parquet'")
    assert predict(tmp_path / "t.parquet", "--output", tmp_path / "out.parquet").status == 0
    written = duckdb.sql(f"FROM '{tmp_path}/out.parquet'")
    assert written.types[:-1] == duckdb.sql(rows).types
    found = written.select("i, prediction = 'in' AS inside").fetchnumpy()
    assert np.array_equal(found["i"], np.arange(300_000))
    assert np.array_equal(found["inside"], found["i"] % 7 <= 3)


@pytest.mark.parametrize("scale", [Arcsinh(0.5), Logicle(4.0)])
def test_the_labels_are_the_models(predict, tmp_path, scale):
    model = Rule((Population("in", SQUARE),), "out", Transforms({"x": scale}))
    ran = predict(write_planted(tmp_path / "planted.csv", 5000), model=model)
    expected = model.predict(planted(5000)[0][:, :2]).tolist()
    assert [row[-1] for row in cells(ran.out)[1:]] == expected
    assert set(expected) == {"in", "out"}


def test_text_does_not_become_a_formula(predict, tmp_path):
    write_workbook(tmp_path / "t.xlsx", {"A": [["x", "y", "=n"], [0.5, 1, "=1+\n1"], [-2, 1, "-"]]})
    model = Rule((Population("=A1", SQUARE),), "-1")
    ran = predict(tmp_path / "t.xlsx", model=model)
    assert cells(ran.out) == [
        ["x", "y", "'=n", "prediction"],
        ["0.5", "1", "'=1+\n1", "'=A1"],
        ["-2", "1", "-", "-1"],
    ]


def test_nothing_is_lost_or_half_written(predict, tmp_path):
    (output := tmp_path / "out.csv").write_text("old")
    table = "x,y\n" + "0.5,0.5\n" * 5000
    predict(table + "1,many\n", "--output", output).assert_refused("row 5,001", "'many'")
    predict(table + "1,many\n").assert_refused("row 5,001")
    predict("x,z\n1,2\n", "--output", output).assert_refused("no column 'y'")
    predict(table, "--output", tmp_path / "m.json").assert_refused("input files")
    predict(table, "--output", tmp_path / "out.xlsx").assert_refused(".xlsx")
    predict(table, "--output", tmp_path / "t.csv").assert_refused("input files")
    assert (output.read_text(), (tmp_path / "t.csv").read_text()) == ("old", table)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.json", "out.csv", "t.csv"]


def test_totals_are_kept_but_get_no_label(predict, tmp_path):
    predict("\ufeffn,x,y\na,0.5,0.5\nTotal,0.5,all\n", "--output", tmp_path / "out.csv")
    written = (tmp_path / "out.csv").read_text(encoding="utf-8")
    assert written == "\ufeffn,x,y,prediction\na,0.5,0.5,in\nTotal,0.5,all,\n"


def test_a_level_in_another_letter_case_is_pointed_out(predict):
    level = Level("town", "Ayr")
    gates = [Gate((level.name,), Box([0.5], [np.inf]))]
    model = Rule([Population("in", gates)], "out", Transforms(levels={level.name: level}))
    ran = predict("town,x\nAYR,1\nayr,1\nAyr,1\nEly,1\n", model=model)
    assert "In 2 rows, the column 'town' has 'Ayr' in another letter case" in ran.err
    assert "letter case" not in predict("town,x\nAyr,1\nEly,1\n", model=model).err


def test_a_file_with_no_rows(predict):
    assert predict("x,y\n").out == "x,y,prediction\n"


def test_a_closed_pipe_is_quiet(predict, tmp_path):
    predict("x,y\n" + "0.5,0.5\n" * 50_000)
    command = [sys.executable, "-m", "kgon", "predict", tmp_path / "m.json", tmp_path / "t.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"x,y,prediction\n"
        process.stdout.close()
        assert process.stderr.read() == b""
