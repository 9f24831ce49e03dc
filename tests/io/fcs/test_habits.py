"""The habits of real instruments and programs, each in a file made here."""

import re

import numpy as np
import pytest

from kgon import InputError
from kgon.io import read_fcs
from tests.fcs_files import data_set, described, stained

NAMES = ["FSC-A", "FITC-A", "PE-A"]
MATRIX = "2,FITC-A,PE-A,1,0.25,0.125,1"
TRUE = 8 * np.random.default_rng(1).integers([5000, 10, 10], [9000, 2000, 200], (60, 3))
RAW = np.c_[TRUE[:, 0], TRUE[:, 1:] @ [[1, 0.25], [0.125, 1]]]
SCALED = np.c_[TRUE[:, 0], np.arcsinh(TRUE[:, 1:] / 150)]
BY_R = {"SPILL": MATRIX, "transformation": "custom"} | {
    f"flowCore_$P{n}Rmax": top for n, top in enumerate([262143, 8.16, 8.16], start=1)
}


def floats(events, keywords=None, names=NAMES, **layout):
    keywords = described(names, len(events)) | (keywords or {})
    return data_set(events.astype("<f4").tobytes(), keywords, **layout)


def integers(events, sizes, order="little", keywords=None, names=NAMES, **layout):
    cells = (zip(row, sizes, strict=True) for row in events.tolist())
    data = b"".join(value.to_bytes(size, order) for row in cells for value, size in row)
    usual = described(names, len(events), "I") | {f"$P{n + 1}B": 8 * s for n, s in enumerate(sizes)}
    usual["$BYTEORD"] = "1,2,3,4" if order == "little" else "4,3,2,1"
    return data_set(data, usual | (keywords or {}), **layout)


def with_supplement(events, supplement):
    end = 4096 + 4 * events.size
    places = {"$BEGINSTEXT": end, "$ENDSTEXT": end + len(supplement) - 1}
    return floats(events, places, after=supplement)


def two_sets(first, second):
    return first({"$NEXTDATA": len(first({}))}) + second


def coarse_copy(keywords):
    names = ["FS INT LIN", "FL1 INT LOG", "FL2 INT LOG"]
    markers = {"$P2S": "CD3", "$P3S": "FL2 INT LOG"}
    return integers(TRUE // 256, [2] * 3, "little", markers | keywords, names, version="2.0")


def mixed_types():
    rows = np.rec.fromarrays(TRUE.T, formats="<u4,<f8,<f4")
    kinds = {"$P1DATATYPE": "I", "$P2DATATYPE": "D", "$P2B": 64, "$P2TYPE": "Raw Fluorescence"}
    return data_set(rows.tobytes(), described(NAMES, 60) | kinds, "3.2")


def swapped_words():
    cells = np.frombuffer(TRUE.astype("<u4").tobytes(), "<u2").reshape(-1, 2)[:, ::-1]
    return data_set(cells.tobytes(), described(NAMES, 60, "I") | {"$BYTEORD": "3,4,1,2"})


def renamed(pattern, names=NAMES):
    return [names[0], *map(pattern.format, names[1:])]


HABITS = {
    "none": floats(RAW, {"$SPILLOVER": MATRIX}),
    "Comp- in the matrix too": floats(
        TRUE, {"$SPILLOVER": "2,Comp-FITC-A,Comp-PE-A,1,0.25,0.125,1"}, renamed("Comp-{}")
    ),
    "FJComp-": floats(TRUE, {"SPILL": MATRIX}, renamed("FJComp-{}")),
    "angle brackets": floats(TRUE, {"$SPILLOVER": MATRIX}, renamed("<{}>")),
    "-Compensated": floats(TRUE, {"$SPILLOVER": MATRIX}, renamed("{}-Compensated")),
    "raw beside compensated": floats(
        np.c_[RAW, TRUE[:, 1:]], {"SPILL": MATRIX}, NAMES + renamed("Comp-{}")[1:]
    ),
    "raw beside compensated, whose matrix it is": floats(
        np.c_[RAW, TRUE[:, 1:]],
        {"SPILL": "2,Comp-FITC-A,Comp-PE-A,1,0.25,0.125,1"},
        NAMES + renamed("Comp-{}")[1:],
    ),
    "raw beside unmixed": floats(
        np.c_[TRUE, RAW[:, 1]],
        {"$P2TYPE": "Unmixed_Fluorescence", "$P4TYPE": "Raw_Fluorescence"},
        [*NAMES, "B1-A"],
    ),
    "transformed by R": floats(SCALED, BY_R),
    "transformed without a word": floats(SCALED, {"SPILL": MATRIX}),
    "only read and saved by R": floats(RAW, BY_R | {"flowCore_$P2Rmax": 262143}),
    "matrix in the supplement": with_supplement(RAW, f"|$SPILLOVER|{MATRIX}|".encode()),
    "an archive for a supplement": with_supplement(TRUE, b"PK\3\4|$SPILLOVER|junk|"),
    "log keyword on floats": floats(TRUE, {"$P2E": "4,0", "$P2R": 1024}),
    "gain on floats": floats(TRUE * [1, 2.5, 1], {"$P2G": "2,5", "$P3G": 0}),
    "computed channels": floats(
        np.c_[TRUE, SCALED[:, 1:], TRUE[:, 0] % 3],
        names=[*NAMES, "tSNE_1", "UMAP2", "FlowSOM_cluster"],
    ),
    "a channel of type Index": floats(np.c_[TRUE, RAW[:, 0]], {"$P4TYPE": "Index"}, [*NAMES, "Q"]),
    "matrix of names only": floats(TRUE, {"$SPILLOVER": "2,FITC-A,PE-A"}),
    "decimal commas": floats(RAW, {"SPILL": "2,FITC-A,PE-A,1,0,25,0,125,1"}),
    "decimal commas throughout": floats(RAW, {"SPILL": "2,FITC-A,PE-A,1,000,0,250,0,125,1,000"}),
    "matrix with spaces": floats(RAW, {"$SPILLOVER": "0", "SPILL": MATRIX.replace(",", ", ")}),
    "TEXT two bytes out": floats(TRUE, text=(-2, -2)),
    "TEXT a number out": floats(TRUE, text=(-4, -4)),
    "HEADER two bytes out": floats(TRUE, header=(-2, -2), after=b"x" * 99),
    "HEADER an event out": floats(TRUE, header=(-12, -12)),
    "TEXT begins early": floats(TRUE, text=(-500, 0)),
    "ends a byte late": floats(TRUE, header=(0, 1), text=(0, 1)),
    "padded DATA": floats(TRUE, header=(0, 100), text=(0, 100), after=bytes(100)),
    "HEADER of a large file": floats(TRUE, header=(-4096, -4095 - 720)),
    "no offsets in TEXT": floats(TRUE, {"$BEGINDATA": None, "$ENDDATA": None}),
    "$NEXTDATA at the end": floats(TRUE, {"$NEXTDATA": 4096 + 720}),
    "padded keyword": floats(TRUE, {"$DATATYPE": None, " " * 90 + "$datatype": "f "}),
    "text that is not UTF-8": floats(TRUE, {"$P2S": "TCRß", "$COM": "5 µl"}),
    "empty values": floats(TRUE * [1, 2, 1], {"$P2S": "", "$COM": "", "$P2G": 2}),
    "junk on a channel that is not used": floats(
        np.c_[TRUE, np.arange(60)], {"$TIMESTEP": "x", "$P4R": "NA", "$P4E": "?"}, [*NAMES, "Time"]
    ),
    "24 bits": integers(TRUE, [3] * 3),
    "24 bits, big end first": integers(TRUE, [3] * 3, "big"),
    "mixed widths with flags": integers(TRUE | [2**40, 0, 2**20], [8, 2, 3], "big"),
    "swapped words": swapped_words(),
    "a type for each channel": mixed_types(),
    "a coarse copy first": two_sets(coarse_copy, integers(TRUE, [4] * 3, version="3.0")),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "run.fcs").write_bytes(content)
        return read_fcs(tmp_path / "run.fcs", **options)

    return read


@pytest.mark.parametrize("habit", HABITS)
def test_every_habit_gives_the_same_points(read, habit):
    assert np.allclose(read(HABITS[habit]).prepare().points, SCALED, rtol=1e-6)


@pytest.mark.parametrize(
    ("habit", "words"),
    [
        ("FJComp-", "2 channels already compensated; arcsinh"),
        ("transformed by R", "taken as compensated.*2 channels already transformed"),
        ("matrix of names only", "no spillover matrix.*no numbers"),
        ("a coarse copy first", "data set 2 of 2"),
    ],
)
def test_what_was_decided_is_stated(read, habit, words):
    assert re.search(words, read(HABITS[habit]).prepare().note)


def test_computed_channels_are_listed_and_stay_linear_when_named(read):
    sample = read(HABITS["computed channels"])
    assert list(sample.skipped.values()) == ["embedding", "embedding", "cluster number"]
    assert list(sample.prepare(["tsne_1", "PE-A"]).transforms.scales) == ["PE-A"]


PANEL = ["none", *list(HABITS)[1:7]]


@pytest.mark.parametrize("training", PANEL)
@pytest.mark.parametrize("new", [*PANEL, "transformed by R"])
def test_a_model_moves_between_raw_and_compensated_files(read, training, new):
    names, _, transforms, _ = read(HABITS[training]).prepare()
    columns, _ = read(HABITS[new]).inputs(names, transforms)
    assert np.allclose(np.transpose(list(columns.values())), TRUE, rtol=1e-5)


@pytest.mark.parametrize("mark", [{"FCSversion": 3}, {"flowCore_$P2Rmax": 262143}])
def test_the_events_show_whether_r_has_compensated_them(read, tmp_path, mark):
    raw, dyes = stained(tmp_path / "raw.fcs")
    names, _, transforms, _ = read_fcs(raw).prepare(["FITC-A", "PE-A"])
    spilt, keywords = read_fcs(raw).events[:, 1:], {"SPILL": "2,FITC-A,PE-A,1,0.2,0.1,1"}
    unmixed = np.c_[spilt[:, 0], dyes]
    for events in (spilt, unmixed):
        sample = read(floats(events, keywords | mark))
        _, points, _, note = sample.prepare(names, transform="none")
        assert np.allclose(points, dyes, atol=0.01)
        assert ("lack the spill" in note) == (events is unmixed)
        for matrix in ("file", "model"):
            assert np.allclose(sample.inputs(names, transforms, matrix)[0]["PE-A"], points[:, 1])
    assert read(floats(unmixed, keywords)).spillover, "an instrument's events are raw"


def test_no_matrix_is_applied_to_a_compensated_file(read):
    names, _, transforms, _ = read(HABITS["none"]).prepare()
    for new in ("FJComp-", "transformed by R"):
        columns, _ = read(HABITS[new]).inputs(names, transforms, "model")
        assert np.allclose(columns["PE-A"], TRUE[:, 2], rtol=1e-5)


@pytest.mark.parametrize(
    ("training", "options", "new", "reason"),
    [
        ("transformed by R", {}, "none", "already transformed in the model's training file"),
        ("none", {"cofactor": 5}, "transformed by R", "already transformed in run.fcs"),
        ("none", {}, "transformed without a word", "already transformed in run.fcs"),
        ("none", {"compensate": False}, "FJComp-", "fitted without compensation"),
        ("FJComp-", {}, "24 bits", "has no spillover matrix"),
    ],
)
def test_a_model_is_refused_values_in_other_units(read, training, options, new, reason):
    names, _, transforms, _ = read(HABITS[training]).prepare(**options)
    with pytest.raises(InputError, match=reason):
        read(HABITS[new]).inputs(names, transforms)


@pytest.mark.parametrize("options", [{}, {"cofactor": 5}])
def test_a_model_of_transformed_files_takes_them_as_stored(read, options):
    names, _, transforms, _ = read(HABITS["transformed by R"]).prepare(**options)
    columns, _ = read(HABITS["transformed without a word"]).inputs(names, transforms)
    assert np.allclose(columns["PE-A"], SCALED[:, 2])


def test_an_empty_metal_channel_is_not_taken_for_transformed(read):
    marks = {"transformation": "custom", "flowCore_$P3Rmax": 4}
    sample = read(floats(TRUE % [9999, 9999, 5], marks, ["Ir191Di", "Nd142Di", "Ba138Di"]))
    assert len(sample.prepare().transforms.scales) == 3


def test_logarithms_stored_as_floats_are_left_alone(read):
    events = np.c_[TRUE[:, :2], np.log10(TRUE[:, 2])]
    sample = read(floats(events, {"$P3E": "4.0,1.0", "$P3G": 18, "$P3R": 10000}))
    assert np.allclose(sample.prepare().points, np.c_[SCALED[:, :2], events[:, 2]])


def test_the_full_data_set_takes_its_markers_from_the_coarse_copy(read):
    full = integers(TRUE, [4] * 3, names=["FS-A", "FL1-A", "FL2-A"], version="3.0")
    assert read(two_sets(coarse_copy, full)).names == ["FS-A", "CD3", "FL2-A"]


def test_several_wells_in_one_file_need_a_choice(read):
    content = two_sets(lambda keywords: floats(TRUE, keywords), floats(RAW[:9]))
    with pytest.raises(InputError, match="holds 2 data sets"):
        read(content)
    assert np.array_equal(read(content, data_set="2").events, RAW[:9])
    with pytest.raises(InputError, match="no data set 3"):
        read(content, data_set=3)


def test_decimal_commas_that_leave_a_doubt_are_named(read):
    with pytest.raises(InputError, match="decimal commas"):
        read(floats(RAW, {"SPILL": "2,FITC-A,PE-A,1,0,1,0,1"})).prepare()


def test_junk_in_a_keyword_refuses_only_its_channel(read):
    sample = read(floats(TRUE, {"$P2G": "high"}))
    assert np.allclose(sample.prepare(["PE-A"]).points[:, 0], SCALED[:, 2])
    with pytest.raises(InputError, match=r"\$P2G is 'high'"):
        sample.prepare()


def test_a_missing_value_spoils_only_what_depends_on_it(read):
    events = RAW.copy()
    events[0, 2] = np.nan
    points = read(floats(events, {"SPILL": "2,FITC-A,PE-A,1,0.25,0,1"})).prepare().points
    assert np.argwhere(np.isnan(points)).tolist() == [[0, 2]]


def test_any_text_comes_back_under_any_delimiter(read):
    rng = np.random.default_rng(0)
    for mark in "/|\\*.^]-\f\n!":
        letters = [mark, mark, "$", "%", " ", "a"]
        texts = {f"k{n}": "x" + "".join(rng.choice(letters, n % 5)) for n in range(40)}
        content = floats(TRUE, texts | {"empty": "", "P1N": "not $P1N"}, ["A", "B", "C"], mark=mark)
        keywords = read(content).keywords
        assert (texts | {"empty": "", "p1n": "A"}).items() <= keywords.items()


@pytest.mark.filterwarnings("error")
def test_a_damaged_file_is_read_or_refused_in_words(read):
    rng, contents, outcomes = np.random.default_rng(0), list(HABITS.values()), set()
    junk = [b"", b"-1", b"0", b"nan", b"1e999", b"1e300", b"9" * 30, b"1,2,3", b"\xff", b"I", b"64"]
    for _ in range(1500):
        content = contents[rng.integers(len(contents))]
        cells = content[58:1000].split(b"|")
        for place in rng.integers(len(cells), size=rng.integers(3)):
            cells[place] = junk[rng.integers(len(junk))]
        damaged = bytearray(content[:58] + b"|".join(cells).ljust(942)[:942] + content[1000:])
        for place in rng.integers(rng.choice([58, 600, len(damaged)]), size=rng.integers(3)):
            damaged[place] = rng.choice([rng.integers(256), rng.integers(48, 58)])
        try:
            sample = read(bytes(damaged))
            outcomes.add(len(sample.prepare().points) == len(sample))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_a_marker_is_found_on_another_detector_and_that_is_stated(read):
    names, _, transforms, _ = read(floats(TRUE, {"$P3S": "CD4"})).prepare()
    moved = read(floats(TRUE[:, ::-1], {"$P1S": "cd4"}, ["YL1-A", "FITC-A", "FSC-A"]))
    columns, note = moved.inputs(names, transforms)
    assert np.array_equal(columns["CD4"], TRUE[:, 2])
    assert "CD4 is on YL1-A here, and was on PE-A" in note
