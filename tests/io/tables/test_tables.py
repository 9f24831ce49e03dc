"""Files as people save them give the clean file's values, or a message that names the cause."""

import _thread
import bz2
import gzip
import os
import threading

import duckdb
import numpy as np
import pytest

from kgon import InputError
from kgon.io.load import load_dataset
from kgon.io.options import ReadOptions
from kgon.io.tables.table import Table
from tests.workbooks import write_workbook

CLEAN = "x,y,kind\n1.5,-2000.25,cat\n0.25,3,dog\n-4,1250.5,cat\n"
POINTS = [[1.5, -2000.25], [0.25, 3], [-4, 1250.5]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def load(tmp_path):
    def load(content, name="t.csv", **options):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_dataset(path, ReadOptions(**{"label": "kind"} | options))

    return load


def labels_of(dataset):
    return [dataset.classes[code] for code in dataset.codes]


def assert_clean(dataset):
    assert dataset.points.tolist() == POINTS
    assert [name.lower() for name in dataset.names] == ["x", "y"]
    assert dataset.codes.tolist() == [0, 1, 0]


SAME = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("2000", "2.000").replace("1250", "1.250"),
    "thousands spaces": EUROPEAN.replace("2000", "2\u00a0000").replace("1250", "1 250"),
    "thousands commas": CLEAN.replace("-2000.25", '"-2,000.25"'),
    "minus sign": CLEAN.replace("-", "−"),
    "full width": CLEAN.replace("1250.5", "１２５０．５").replace("-4", "－４"),
    "exponent": CLEAN.replace("0.25,3", "2.5E-01,3e0"),
    "byte order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "title": "Pets, weighed\n\n" + CLEAN,
    "padded title": "Pets;;\nExported;2024;\n;;\n" + EUROPEAN,
    "quoted title": '"Two\nlines"\n' + CLEAN,
    "title with quotes": '"Pets" of 5" and up\n' + CLEAN,
    "line break in a name": CLEAN.replace("\n", "\r\n").replace("x,", '"x\n",'),
    "sep line": "sep=;\n" + EUROPEAN,
    "group header": "size,size,about\n" + CLEAN,
    "units": CLEAN.replace("kind\n", "kind\ncm,g,\n"),
    "empty rows": CLEAN.replace("dog\n", "dog\n\n  \n,,\n") + ",,\n\n",
    "footer": CLEAN + "Source: a survey\n",
    "totals": CLEAN + "Total,-746.75,3\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": CLEAN.replace("t\n", "t,\n").replace("g\n", "g,\n"),
    "space after separator": CLEAN.replace(",", ", "),
    "header case": CLEAN.replace("x,y,kind", "X ,Y,Kind"),
    "label spellings": CLEAN.replace("5,cat\n0", "5, CAT \n0"),
    "row names of R": 'x y kind\n"a" 1.5 -2000.25 cat\n"b" 0.25 3 dog\n"c" -4 1250.5 cat\n',
    "index of pandas": ",x,y,kind\n0,1.5,-2000.25,cat\n1,0.25,3,dog\n2,-4,1250.5,cat\n",
    "gzip": gzip.compress(EUROPEAN.encode()),
}


@pytest.mark.parametrize("form", SAME)
def test_forms_of_one_table(load, form):
    assert_clean(load(SAME[form]))


REFUSED = {
    "is empty": " \n\n",
    "no rows below": "x,y,kind\n",
    "no column 'kind'; it has x, y, sort": CLEAN.replace("kind", "sort"),
    "first row is no header": CLEAN.partition("\n")[2],
    "2 columns named 'x'": CLEAN.replace("y", "x"),
    "Line 3 .* has 4 cells": CLEAN.replace("0.25,3", "0,25,3"),
    "Line 4 .* has 2 cells": CLEAN.replace("-4,", ""),
    "Line 3 .* unclosed quote": CLEAN.replace("dog", '"dog'),
    "row 2 .* 'about 3' in the column 'y'": CLEAN.replace(",3,", ",about 3,"),
    "'1_5' in the column 'x'": CLEAN.replace("1.5,", "1_5,"),
    r"'\(4\)' in the column 'x'": CLEAN.replace("-4", "(4)"),
    "'1,234' .* --decimal": CLEAN.replace(",3,", ',"1,234",'),
    "'1.234' .* --decimal": EUROPEAN.replace(";3;", ";1.234;"),
    "--encoding cp1252": CLEAN.replace("dog", "chien âgé").encode("cp1252"),
    "--encoding utf-16": CLEAN.encode("utf-16"),
    "incomplete gzip": gzip.compress(CLEAN.encode())[:-12],
    "as a workbook": b"PK\x03\x04 and no more",
    "Cannot process": b"PAR1 and no more",
    "no column of measurements": "name,kind\nTom,cat\nRex,dog\n",
    r"only donor \(identifier\); PC1 \(embedding\); --columns": "donor,PC1,kind\n1,0.5,a\n1,2,b\n",
    "HDF5 file that is damaged": b"\x89HDF\r\n\x1a\n\0\0",
    "FlowJo workspace": '<?xml version="1.0"?>\n<Workspace version="20.0">',
    "Gating-ML file": '\ufeff<?xml version="1.0"?>\n<gating:Gating-ML>',
    "their column is empty": "x,kind\n1.5,\n",
    "JSON file": '{\n  "kind": 1}',
    "saved R object": gzip.compress(b"X\n\0\0\0\3"),
    "other than gzip": bz2.compress(CLEAN.encode()),
    "differ only in letter case": "x,kind\n1.5,AA\n2,Aa\n3,aa\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_the_cause_is_named(load, cause):
    with pytest.raises(InputError, match=cause):
        load(REFUSED[cause])


def test_options_settle_what_a_file_leaves_open(load):
    table = "x;kind\n1.234;a\n5.678;b\n"
    assert load(table, decimal="comma").points.tolist() == [[1234], [5678]]
    assert load(table, decimal="point").points.tolist() == [[1.234], [5.678]]
    assert load(table + "0.123;a\n").points.tolist() == [[1.234], [5.678], [0.123]]
    assert load(table + "1.000.000;a\n").points.tolist() == [[1234], [5678], [1e6]]
    genotypes = "x,kind\n1.5,AA\n2,Aa\n3,aa\n"
    assert load(genotypes, case="match").classes == ["AA", "Aa", "aa"]
    assert len(load(genotypes, case="ignore").classes) == 1
    for encoding in ("cp1252", "utf-16"):
        dataset = load(CLEAN.replace("dog", "âgé").encode(encoding), encoding=encoding)
        assert labels_of(dataset) == ["cat", "âgé", "cat"]


def test_late_cells_are_read_like_early_ones(load):
    head = "x,kind\n" + "1,no\n2,yes\n" * 15_000
    dataset = load(head + "1.5,007\n")
    assert (dataset.points[-1, 0], dataset.classes) == (1.5, ["007", "no", "yes"])
    with pytest.raises(InputError, match=r"row 30,001 .* 'many'"):
        load(head + "many,no\n")
    with pytest.raises(InputError, match="UTF-8"):
        load(head.encode() + b"1,\xe9t\xe9\n")


def test_missing_values_and_labels_are_counted(load):
    gaps = CLEAN + "NA,1,cat\n2,,dog\ninf,1,dog\n#DIV/0!,1,cat\n1,1,\n1,1,NA\n"
    assert np.isnan(load(gaps).points).sum(axis=0).tolist() == [3, 1]
    dataset = load(gaps).complete_in([0, 1])
    assert_clean(dataset)
    assert (dataset.incomplete, dataset.unlabelled) == (4, 2)
    assert load(gaps, keep_unlabelled=True).complete_in([0, 1]).codes.tolist() == [0, 1, 0, -1, -1]
    assert labels_of(load(gaps, positive=["NA"]))[-1] == "NA"


def test_labels_that_only_look_alike_stay_apart(load):
    labels = ["1.1", "1.10", "01", "1", "1.0", "CD4+", "CD4-", "None", "-", "1.000", "5 µm²"]
    dataset = load("x,kind\n" + "".join(f"0.5,{label}\n" for label in labels))
    assert sorted(dataset.classes) == sorted(set(labels) - {"1.0"})
    assert dataset.codes[3] == dataset.codes[4]


def test_units_are_named_as_the_reason_to_skip_a_column(load):
    rows = [f"{x}.5,{x}.5 mm,{x}%,${x},room {x},{'ab'[x % 2]}\n" for x in range(12)]
    dataset = load("x,length,share,price,place,kind\n" + "".join(rows))
    units = dict.fromkeys(["length", "share", "price"], "units in the cells")
    assert dataset.skipped == units | {"place": "not numbers"}


def test_an_empty_line_among_the_labels_is_named(load, tmp_path):
    (labels := tmp_path / "labels.csv").write_text("kind\na\n\nb\na\n")
    with pytest.raises(InputError, match=r"4 labels .*, 1 of them empty, but .* 3 rows"):
        load("x,y\n1,2\n3,5\n2,1\n", labels=labels)


def test_identifiers_and_clusters_in_text_are_no_categories(load):
    rows = [f"{n / 7},P{n % 3},C{n % 4},{'ab'[n % 2]},{'xy'[n % 3 == 0]}" for n in range(40)]
    text = "\n".join(["size,donor,leiden,sex,kind", *rows])
    dataset = load(text, categories=True)
    assert dataset.skipped == {"donor": "identifier", "leiden": "cluster number"}
    assert dataset.transforms.origins(dataset.names) == ["size", "sex"]
    assert load(text, categories=True, columns=["size", "donor"]).names[1] == "[donor = 'P0']"
    with pytest.raises(InputError, match=r"not a number\. .* --shape auto"):
        load(text, columns=["size", "sex"])


def test_a_category_that_is_passed_over_for_its_many_levels_says_so(load):
    rows = [f"{n / 7},s{n % 70},{n % 2}" for n in range(400)]
    dataset = load("\n".join(["size,state,kind", *rows]), categories=True)
    assert dataset.skipped == {"state": "too many levels"}


def test_a_label_named_y_makes_no_coordinate_of_x(load):
    rows = [f"{n},{n / 7},{size % 2}" for size in (20, 21, 30, 31, 41) for n in range(size)]
    assert load("\n".join(["X,size,Y", *rows]), label="Y").skipped == {"X": "identifier"}


def test_no_identifier_is_learned_from(load):
    rng = np.random.default_rng(0)
    columns = {
        "n": np.arange(60) % 30 + 1,
        "shuffled": rng.permutation(60),
        "subject": np.arange(60) // 6,
        "objID": rng.integers(10**15, 10**16, 60),
        "tube": [f"{x:05}" for x in rng.integers(0, 500, 60)],
        "Time": np.sort(rng.random(60)),
        "mostly_empty": ["1.5"] * 5 + [""] * 55,
        "day": ["2024-01-02"] * 60,
        "lipid": rng.random(60),
        "refractive_index": rng.random(60),
        "mass": rng.choice(5000, 60, replace=False),
        "sorted_length": np.sort(rng.random(60)),
        "number": rng.integers(0, 9, 60),
        "kind": ["a"] * 30 + ["b"] * 30,
    }
    rows = [columns, *zip(*columns.values(), strict=True)]
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    dataset = load(text)
    assert dataset.names == ["lipid", "refractive_index", "mass", "sorted_length", "number"]
    assert list(columns)[:8] == [name for name in columns if name in dataset.skipped]
    assert len(dataset.points) == 60
    assert load(text, columns=["N", "Time"]).names == ["n", "Time"]


def test_every_column_that_is_left_out_is_listed(load):
    names = [f"PC{number}" for number in range(1, 31)]
    text = f"{','.join(names)},x,y,y,z,kind\n" + f"{'0.5,' * 34}cat\n"
    dataset = load(text, exclude=["Y"])
    assert dataset.names == ["x", "z"]
    assert dataset.notes == [f"Columns not used: y (excluded); {', '.join(names)} (embedding)."]
    assert load(text, columns=["PC1", "x", "z"], exclude=["x"]).names == ["PC1", "z"]
    with pytest.raises(InputError, match="no column 'w'"):
        load(text, exclude=["w"])


def test_scattered_blanks_cost_no_column_and_no_row(load):
    cells = np.where(np.eye(20), "", "0.5")
    text = "".join(f"g{i}," for i in range(20)) + "kind\n"
    dataset = load(text + "".join(f"{','.join(row)},a\n" for row in cells))
    assert (dataset.points.shape, dataset.left_out) == ((20, 20), 0)


@pytest.mark.parametrize("header", ["a \"b\",'c'", '"a ""b""", "\'c\'"'])
def test_a_name_keeps_its_quotes(load, header):
    assert load(CLEAN.replace("x,y", header)).names == ['a "b"', "'c'"]


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize("step", [1, 300, 10**9 + 1])
def test_whole_numbers_that_doubles_would_blur_are_not_used(tmp_path, kind, step):
    rows = [[1_700_000_000_000_000_001 + step * k, 0.5, "a"] for k in (2, 0, 1)]
    path = tmp_path / f"t.{kind}"
    if kind == "xlsx":
        write_workbook(path, {"A": [["t", "y", "kind"], *rows]})
    else:
        values = ", ".join(str(tuple(row)) for row in rows)
        duckdb.sql(f"COPY (FROM (VALUES {values}) v(t, y, kind)) TO '{path}'")
    is_double = kind == "xlsx" and step > 300
    for ordered, used in ((False, is_double), (True, is_double or (step > 1 and kind != "xlsx"))):
        dataset = load_dataset(path, ReadOptions("kind", ordered=ordered))
        assert dataset.skipped == ({} if used else {"t": "too many digits"})
    if not is_double:
        with pytest.raises(InputError, match="'t' has more digits than float64"):
            load_dataset(path, ReadOptions("kind", columns=["t"]))


@pytest.mark.parametrize(
    ("form", "used"),
    [
        ("1700000000.12345678{}", False),
        ('"-1.700.000.000,12345678{}"', False),
        ("1.70000000000000000{}e18", False),
        ('"1,7{}0,000,000,000,000,001"', False),
        ("170000000{0}00000000{0}", False),
        ("-170000000{}001000000", True),
        ("1700000000.{}23456789", True),
        ("0.{}0000000000000000000", True),
    ],
)
def test_digits_are_judged_in_every_spelling(load, form, used):
    rows = "".join(f"{form.format(k)},0.5,a\n" for k in (2, 0, 1, 4, 4, 2))
    assert load("t,y,kind\n" + rows).skipped == ({} if used else {"t": "too many digits"})


def test_decimal_columns_whose_numbers_would_merge_are_not_used(tmp_path):
    cells = "(1700000000 + range * 0.000000001)::DECIMAL(38, 9) AS t, range * 0.1 AS y, 'a' AS kind"
    duckdb.sql(f"COPY (SELECT {cells} FROM range(5)) TO '{tmp_path / 't.parquet'}'")
    dataset = load_dataset(tmp_path / "t.parquet", ReadOptions("kind"))
    assert dataset.skipped == {"t": "too many digits"}


def test_one_double_in_several_spellings_is_one_number(load):
    cells = ["0.1", "0.10000000000000001", "1.000000000000000056e-01", "0.333333333333333333333"]
    dataset = load("x,kind\n" + "".join(f"{cell},a\n" for cell in cells))
    assert dataset.points.ravel().tolist() == [0.1, 0.1, 0.1, 1 / 3]


def test_a_value_that_overflows_on_its_scale_is_no_blank(load):
    with pytest.raises(InputError, match=r"'y' has a value too large to divide by 0\.5"):
        load(CLEAN.replace("1250.5", "1e308"), arcsinh=0.5)


def test_fill_values_and_large_floats_are_used(load):
    cells = ["9223372036854775807"] * 2 + ["1e20", "1.2345678901234567e+25", "1e300", "2.5"]
    assert len(load("x,kind\n" + "".join(f"{cell},a\n" for cell in cells)).points) == 6


def test_duckdb_words_its_errors_as_we_read_them(load, tmp_path):
    (path := tmp_path / "t.csv").write_text(CLEAN)
    table = Table.open(path)
    with pytest.raises(InputError, match=r"^Cannot process t\.csv: the reason\.$"):
        table.fetch("SELECT error('the reason')")
    for interrupt in (table.connection.interrupt, _thread.interrupt_main):
        threading.Timer(0.1, interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            table.fetch("SELECT max(hash(range)) FROM range(5_000_000_000)")


def test_a_wide_table(load):
    values = np.random.default_rng(0).random((3, 500)).round(3)
    rows = [[*(f"g{i}" for i in range(500)), "kind"], *([*row, "a"] for row in values.tolist())]
    assert np.array_equal(load("\n".join(",".join(map(str, row)) for row in rows)).points, values)


def test_a_name_is_one_file_and_never_a_pattern(load, tmp_path):
    (tmp_path / "t1.csv").write_text(CLEAN + "9,9,cat\n")
    for name in ("t[1].csv", "t*.csv", "t?.csv", "t\\[1].csv", "it's.csv", "c0=7/t.csv", "a.gz"):
        assert_clean(load(CLEAN, name))
    with pytest.raises(InputError, match="There is no file"):
        load_dataset(tmp_path / "*1.csv", ReadOptions(label="kind"))


def test_duckdb_fetches_no_extension(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~").mkdir()
    (tmp_path / "~" / "t.csv").write_text(CLEAN)
    table = Table.open(type(tmp_path)("~/t.csv"))
    assert table.rows == 3
    for setting in ("autoinstall_known_extensions", "autoload_known_extensions"):
        assert table.fetch(f"SELECT current_setting('{setting}')") == [(False,)]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[CLEAN], daemon=True).start()
    assert_clean(load_dataset(pipe, ReadOptions(label="kind")))


def test_parquet(tmp_path):
    path = tmp_path / "t[1].parquet"
    duckdb.sql(
        f"""COPY (SELECT x::DECIMAL(9, 2) AS x, y::VARCHAR AS y, kind, DATE '2024-01-02' AS day
                  FROM (VALUES (1.5, -2000.25, false), (0.25, 3, true), (-4, 1250.5, false),
                               (NULL, 1, true), (1, 1, NULL)) t(x, y, kind)) TO '{path}'"""
    )
    dataset = load_dataset(path, ReadOptions(label="kind")).complete_in([0, 1])
    assert_clean(dataset)
    assert (dataset.incomplete, dataset.unlabelled, list(dataset.skipped)) == (1, 1, ["day"])
    with pytest.raises(InputError, match="'day' holds date"):
        load_dataset(path, ReadOptions(label="kind", columns=["x", "day"]))


def test_workbooks(tmp_path):
    rows = [
        ["Pets"],
        [],
        ["x", "y", "kind"],
        [1.5, -2000.25, 1],
        [],
        ["0,25", 3, 2],
        [-4, 1250.5, 1],
    ]
    other = [["x", "y", "kind"], [7.5, 8, 1]]
    write_workbook(path := tmp_path / "t.xlsx", {"Notes": [["Read me"]], "A": rows, "B": other})
    dataset = load_dataset(path, ReadOptions(label="kind"))
    assert_clean(dataset)
    assert (dataset.classes, dataset.notes[0]) == (["1", "2"], "Read the sheet 'A'.")
    assert load_dataset(path, ReadOptions(label="kind", sheet="b")).points.tolist() == [[7.5, 8]]
    with pytest.raises(InputError, match="no sheet 'C', only Notes, A, B"):
        load_dataset(path, ReadOptions(label="kind", sheet="C"))


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        ("T cell\nB cell\nT cell\n", None, ["T cell", "B cell", "T cell"]),
        ("cell type\nT cell\nB cell\nT cell\n\n", None, ["T cell", "B cell", "T cell"]),
        ("1\n0\n0\n", None, ["1", "0", "0"]),
        ("gate\na\n\nb\n", None, ["a", "b"]),
        ("n,gate\n1,a\n2,b\n3,a\n", "gate", ["a", "b", "a"]),
        (",gate\n0,a\n1,b\n2,a\n", None, ["a", "b", "a"]),
    ],
)
def test_labels_from_a_second_file(load, tmp_path, text, column, expected):
    (labels := tmp_path / "labels.csv").write_text(text)
    assert labels_of(load(CLEAN, label=column, labels=labels)) == expected


@pytest.mark.parametrize("text", ["gate\na\nb\n", "a\nb\na\nb\n", "0\n1\n"])
def test_labels_never_slip_by_a_row(load, tmp_path, text):
    (labels := tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=r"labels.*, but t\.csv has 3 rows"):
        load(CLEAN, label=None, labels=labels)
