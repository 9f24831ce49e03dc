"""Reading FCS files, and carrying a model from one to another."""

import numpy as np
import pytest

from kgon import InputError
from kgon.io.export.gatingml import to_gatingml
from kgon.io.fcs.sample import read_fcs
from kgon.io.fcs.segments import is_fcs
from kgon.model.gates import Gate, Population
from kgon.model.rule import Rule
from kgon.model.scales import Arcsinh, Logicle
from kgon.regions import Polytope
from tests.deployed import by_flowkit
from tests.fcs_files import stained, write_fcs

EVENTS = np.array([[0, 0, 10], [512, 256, 20], [1023, 768, 30]])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.fcs"


def fitted_on(sample, **options):
    """A wedge on the two markers, drawn through the middle of the events."""
    names, points, transforms, _ = sample.prepare(["CD3", "PE-A"], **options)
    normals = np.array([[-1, 0.3], [0.2, 1]])
    wedge = Polytope(normals, np.quantile(points @ normals.T, 0.6, axis=0))
    return Rule([Population("T", [Gate(names, wedge)])], transforms=transforms)


@pytest.mark.parametrize("version", ["2.0", "3.0", "3.1"])
@pytest.mark.parametrize("dtype", ["<u2", ">u2", ">u4", "<f4", ">f4", "<f8"])
def test_versions_and_number_types(path, version, dtype):
    write_fcs(path, EVENTS, ["FSC-H", "FL1-H", "Time"], version, dtype)
    assert np.array_equal(read_fcs(path).events, EVENTS)


def test_gain_and_log_amplification_are_undone(path):
    write_fcs(path, EVENTS, ["FSC-H", "FL1-H", "Time"], "2.0", ">u2", P1G=4, P2E="4,0")
    prepared = read_fcs(path).prepare(transform="none")
    assert prepared.names == ["FSC-H", "FL1-H"]
    assert np.allclose(prepared.points, [[0, 1], [128, 10], [255.75, 1000]])


@pytest.mark.parametrize("fault", [{"late": 1}, {"P1S": ""}, {"version": "2.0", "TOT": None}])
def test_the_usual_faults_of_instruments_change_nothing(path, fault):
    write_fcs(path, EVENTS, ["FSC-H|size", "FL1-H", "Time"], P1G=2, **fault)
    assert np.array_equal(read_fcs(path).events, EVENTS / [2, 1, 1])


def test_the_defaults_and_the_sentence_that_states_them(path):
    _, dyes = stained(path)
    names, points, _, note = read_fcs(path).prepare()
    assert names == ["FSC-A", "CD3", "CD4/8"]
    assert np.allclose(points[:, 1:], np.arcsinh(dyes / 150), atol=1e-5)
    assert points[:, 0].min() > 1e4
    assert note == (
        "run.fcs: gain and log amplification undone; compensated by the file's matrix of "
        "2 channels; arcsinh(x / 150) on 2 channels; FSC-A linear."
    )


@pytest.mark.parametrize(
    ("channels", "keywords", "cofactor"),
    [
        (["Time", "Event_length", "Nd142Di|CD19"], {}, 5),
        (["TIME", "FS Lin", "FL1 Log"], {"dtype": "<u2", "P3E": "4,1"}, 5),
        (["Time", "SSC-B-A", "V3-A"], {"CYT": "Aurora"}, 6000),
        (["HDR-T", "VSSC-A", "B1-A|Tim-3"], {}, 150),
        (["Event #", "FSC-Width", "Timer Blue-A"], {}, 150),
    ],
)
def test_only_markers_get_the_cofactor_of_their_instrument(path, channels, keywords, cofactor):
    prepared = read_fcs(write_fcs(path, EVENTS, channels, **keywords)).prepare()
    assert prepared.transforms.scales == {channels[2].split("|")[-1]: Arcsinh(cofactor)}
    assert channels[0] not in prepared.names


def test_logicle_is_the_published_function():
    # The biexponential of Moore and Parks (2012), with d found by bisection.
    w, b, low, high = 0.5 / 4.5, 4.5 * np.log(10), 1e-9, 4.5 * np.log(10)
    for _ in range(100):
        d = (low + high) / 2
        low, high = (low, d) if 2 * np.log(d / b) + w * (b + d) > 0 else (d, high)
    ratio = np.exp(2 * w * (b + d))
    y = np.array([w, 0.2, 0.5, 0.9, 1])
    curve = np.exp(b * y) - ratio * np.exp(-d * y)
    x = 262144 * (curve - curve[0]) / (curve[-1] - curve[0])
    assert np.allclose(Logicle()(x), y)
    assert np.allclose(Logicle()(-x), 2 * w - y)
    assert np.isnan(Logicle()(np.array([np.nan, np.inf]))).all()


def test_channels_go_by_detector_or_marker(path):
    channels = ["A| ", "B|CD4", "C|CD4", "D|NK1/1 PE", "E|A", "F|one", "F|two", "G", "G"]
    sample = read_fcs(write_fcs(path, np.ones((2, 9)), channels))
    assert sample.names == ["A", "B", "C", "NK1/1 PE", "E", "one", "two", "G (P8)", "G (P9)"]
    asked = ["A", "c", "nk1/1  pe", " D", "two", "G (P9)"]
    assert [sample.find(name) for name in asked] == [0, 2, 3, 3, 6, 8]
    assert sample.prepare(["d", "ONE"]).names == ["D", "one"]
    for columns, reason in [
        (["CD4"], "choose from 'B', 'C'"),
        (["CD8"], r"no channel 'CD8'; it has A, B \(CD4\)"),
        ([""], "no channel"),
        (["D", "NK1/1 PE"], "twice"),
    ]:
        with pytest.raises(InputError, match=reason):
            sample.prepare(columns)
    transforms = sample.prepare().transforms
    assert list(sample.inputs(sample.names, transforms)[0]) == sample.names


@pytest.mark.parametrize(
    "keywords",
    [
        {"SPILLOVER": None, "SPILL": "2,PE-A,FITC-A,1,0.1,0.2,1"},
        {"SPILLOVER": "2,3,4,1,0.2,0.1,1"},
    ],
)
def test_ways_to_write_the_matrix(path, keywords):
    _, dyes = stained(path, **keywords)
    assert np.allclose(read_fcs(path).prepare(transform="none").points[:, 1:], dyes, atol=0.01)


def test_channels_exported_as_compensated_are_not_compensated_again(path):
    write_fcs(path, EVENTS, ["Comp-A", "Comp-B", "FSC-A"], SPILL="2,A,B,1,0.2,0.1,1")
    assert np.array_equal(read_fcs(path).prepare(transform="none").points, EVENTS)


@pytest.mark.parametrize(
    "matrix", ["2,FITC-A,PE-A,1,1,1,1", "2,FITC-A,PE-A,1", "2,FITC-A,X,1,0,1,1"]
)
def test_a_bad_matrix_is_refused_but_can_be_left_out(path, matrix):
    sample = read_fcs(stained(path, SPILLOVER=matrix)[0])
    with pytest.raises(InputError, match="spillover matrix"):
        sample.prepare()
    assert "not compensated" in sample.prepare(compensate=False).note


def test_another_file_is_compensated_by_its_own_matrix(path):
    training = read_fcs(stained(path)[0])
    model = fitted_on(training)
    expected = model.predict(training)
    other = read_fcs(stained(path, ((1, 0.5), (0.3, 1)), markers=("cd3 FITC", " "))[0])
    assert np.array_equal(model.predict(other), expected)
    columns, _ = other.inputs(model.columns, model.transforms, "model")
    assert not np.array_equal(model.predict(columns), expected)


def test_a_file_without_a_matrix_needs_a_choice(path):
    training = read_fcs(stained(path)[0])
    model = fitted_on(training)
    for matrix, options in [("model", {"SPILLOVER": None}), ("none", {"spill": np.eye(2)})]:
        other = read_fcs(stained(path, **options)[0])
        with pytest.raises(InputError, match="has no spillover matrix"):
            model.predict(other)
        columns, _ = other.inputs(model.columns, model.transforms, matrix)
        assert np.array_equal(model.predict(columns), model.predict(training))


def test_a_model_fitted_uncompensated_stays_so(path):
    sample = read_fcs(stained(path)[0])
    model = fitted_on(sample, compensate=False)
    columns, _ = sample.inputs(model.columns, model.transforms)
    assert np.array_equal(columns["CD3"], sample.events[:, 2])


@pytest.mark.parametrize("markers", [("CD4/8", "CD3"), ("CD33", "CD4/8")])
def test_a_gate_never_moves_to_another_antibody(path, markers):
    model = fitted_on(read_fcs(stained(path)[0]))
    with pytest.raises(InputError, match="fitted with 'CD3' on FITC-A"):
        model.predict(read_fcs(stained(path, markers=markers)[0]))


@pytest.mark.parametrize("transform", ["arcsinh", "logicle", "none"])
@pytest.mark.parametrize("compensate", [True, False])
def test_flowkit_selects_the_same_events(path, transform, compensate):
    import flowkit

    sample = read_fcs(stained(path, P3G=2)[0])
    model = fitted_on(sample, transform=transform, compensate=compensate)
    members = by_flowkit(to_gatingml(model), flowkit.Sample(str(path)))["T"]
    assert 50 < members.sum() < 350
    assert np.array_equal(members, model.predict(sample) == "T")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"version": "4.0"}, "not FCS 2.0 to 3.2"),
        ({"MODE": "U"}, "histograms"),
        ({"DATATYPE": "A"}, "data type is A"),
        ({"BYTEORD": "3,4,1,1"}, "byte order"),
        ({"dtype": "<u2", "P2B": 10}, "whole bytes"),
        ({"TOT": 0}, "no events"),
        ({"TOT": 4}, "4 events it declares"),
        ({"TOT": 2}, "2 events it declares"),
        ({"TOT": 10**9}, "more than 500,000,000 values"),
        ({"BYTEORD": None}, "lacks a keyword"),
        ({"PAR": 10**9}, "does not describe the channels"),
    ],
)
def test_files_that_cannot_be_read_rightly_are_refused(path, options, reason):
    with pytest.raises(InputError, match=reason):
        read_fcs(write_fcs(path, EVENTS, ["A", "B", "C"], **options))


def test_a_file_cut_anywhere_is_refused(path):
    whole = write_fcs(path, EVENTS, ["A", "B", "C"]).read_bytes()
    for length in [0, 2, 5, 12, 40, 58, 100, 1000, len(whole) - 20, len(whole) - 9]:
        path.write_bytes(whole[:length])
        with pytest.raises(InputError):
            read_fcs(path)


@pytest.mark.parametrize(
    "options", [{"cofactor": 0}, {"transform": "log"}, {"transform": "logicle", "cofactor": 5}]
)
def test_bad_options(path, options):
    with pytest.raises(InputError):
        read_fcs(stained(path)[0]).prepare(**options)


def test_fcs_is_known_by_its_first_bytes(tmp_path):
    assert is_fcs(stained(tmp_path / "sample.001")[0])
    (tmp_path / "table.csv").write_text("FCS,label\n1,a\n")
    assert not is_fcs(tmp_path / "table.csv")


def test_bits_above_the_range_are_dropped(path):
    write_fcs(path, EVENTS + 2**15, ["A", "B", "C"], dtype=">u2", P2R=1000, P3R=2**16)
    assert np.array_equal(read_fcs(path).events, EVENTS + np.array([0, 0, 2**15]))
