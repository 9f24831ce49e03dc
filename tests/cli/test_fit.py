import subprocess
import sys

import numpy as np
import pytest

from kgon import Region
from kgon.model.rule import Rule
from kgon.theory import holdout_bound
from tests.commands import kgon, planted, write_planted
from tests.support import shared_file

LABEL = ("--label", "kind", "--positive", "in", "--time-limit", "inf")


@pytest.fixture
def fit(tmp_path, capsys):
    path = write_planted(tmp_path / "t.csv", flips=6)

    def fit(*options):
        usual = [LABEL[i : i + 2] for i in range(0, len(LABEL), 2) if LABEL[i] not in options]
        return kgon(capsys, "fit", path, *sum(usual, ()), *options)

    return fit


def recount(result, points, inside):
    columns = [["x", "y", "noise"].index(name) for name in result["columns"]]
    chosen = Region.from_dict(result["region"]).contains(points[:, columns])
    return int((chosen != (inside == (result["inside"] == "in"))).sum())


def test_the_best_pair_is_found_and_proven(fit):
    result = fit("--json").json
    assert (result["rows"], result["columns"], result["optimal"]) == (200, ["x", "y"], True)
    assert result["errors"] == recount(result, *planted(flips=6)) <= 6
    positives = planted(flips=6)[1].sum()
    assert result["value"] == result["bound"] == positives - result["errors"]
    assert len(result["runners_up"]) == 2

    text = fit().out
    assert all(line.strip() in text for line in result["rule"].splitlines())
    for words in ("Training", "precision", "recall", "Proven optimal", "x, y, noise", "Runners-up"):
        assert words in text


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ("--shape box", 3),
        ("--shape box --dimensions 1", 1),
        ("--shape ball --columns x,y", 2),
        ("--shape ball --columns x,y --center 0,-0.5", 2),
        ("--shape halfspace --columns x,y --method sweep", 2),
        ("--shape intervals --count 2", 1),
        ("--shape stripes --count 2 --columns x,y", 2),
        ("--shape polyhedron --faces 2", 3),
        ("--shape union --parts 2 --sides 1 --columns x,y", 2),
        ("--sides any --columns x,y", 2),
    ],
)
def test_every_shape(tmp_path, capsys, options, columns):
    path = write_planted(tmp_path / "t.csv", 24, flips=2)
    result = kgon(capsys, "fit", path, *LABEL, *options.split(), "--json").json
    assert len(result["columns"]) == columns
    assert result["errors"] == recount(result, *planted(24, flips=2))
    assert result["optimal"]


def test_objectives(fit):
    box = ("--shape", "box", "--dimensions", 1, "--json")
    errors, balanced, f1 = (fit(*box, "--objective", x).json for x in ("errors", "balanced", "f1"))
    assert errors["errors"] <= min(balanced["errors"], f1["errors"])
    assert balanced["balanced_error"] <= min(errors["balanced_error"], f1["balanced_error"])
    assert f1["value"] == f1["bound"] == pytest.approx(f1["f_beta"])
    assert fit(*box, "--beta", 0.1).json["precision"] > fit(*box, "--beta", 10).json["precision"]


def test_held_out_rows_are_unseen(fit, tmp_path):
    options = ("--shape", "box", "--holdout", 0.25)
    result = fit(*options, "--json").json
    held = result["holdout"]
    assert (result["rows"], held["rows"]) == (150, 50)
    assert result["errors"] + held["errors"] == recount(result, *planted(flips=6))
    assert held["error_bound"] == holdout_bound(held["errors"], 50, 0.05)
    assert "150 training rows" in fit(*options).out


def test_a_size_is_chosen_and_drawn(fit, tmp_path):
    plot = tmp_path / "fit.svg"
    ran = fit("--shape", "intervals", "--count", "auto", "--columns", "x", "--plot", plot)
    assert "no number of intervals is clearly better than 1" in ran.out
    assert "validation" in plot.read_text()


def test_a_search_that_is_cut_short_says_so(fit):
    result = fit("--time-limit", 0, "--json").json
    assert not result["optimal"]
    assert result["bound"] >= fit("--json").json["value"]
    assert "Stopped at the time limit." in fit("--time-limit", 0).out


def test_arcsinh_is_stated_and_saved(fit, tmp_path):
    ran = fit("--shape", "box", "--arcsinh", 0.5, "--output", tmp_path / "m.json", "--json")
    assert "arcsinh(x / 0.5)" in ran.json["rule"]
    points, inside = planted(flips=6)
    labels = Rule.load(tmp_path / "m.json").predict(points)
    assert ((labels == "in") != inside).sum() == ran.json["errors"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--label sort", "no column 'sort'"),
        ("--positive inn", "the labels are in, out"),
        ("--columns x,z", "no column 'z'"),
        ("--columns x,X", "named twice"),
        ("--columns x,kind", "is the label"),
        ("--columns x", "needs 2 columns"),
        ("--sides 500", "--sides takes a whole number from 1 to"),
        ("--sides four", "'four'"),
        ("--shape box --sides 3", "--sides goes with --shape polygon"),
        ("--shape blob", "--shape takes one of"),
        ("--shape ball --center 0,0", "name 2 columns"),
        ("--shape ball --center a,b", "--center takes numbers"),
        ("--objective errors --beta 2", "--beta goes with"),
        ("--time-limit -1", "time limit"),
        ("--gap 2", "gap"),
        ("--holdout 1", "--holdout takes a share"),
        ("--arcsinh 0", "cofactor"),
        ("--transform logicle", "for FCS files"),
        ("--sheet A", "not a workbook"),
    ],
)
def test_bad_options(fit, options, cause):
    fit(*options.split()).assert_refused(cause)


def test_one_class(tmp_path, capsys):
    (path := tmp_path / "t.csv").write_text("x,y,kind\n1.5,2,in\n3,4,in\n5,6,\n")
    kgon(capsys, "fit", path, *LABEL).assert_refused("one class", "--keep-unlabelled")


def test_bad_output_paths_are_refused_before_the_search(fit, tmp_path, monkeypatch):
    monkeypatch.setattr("kgon.learn.datasets.fit_shape", lambda *_, **__: pytest.fail("searched"))
    before = (tmp_path / "t.csv").read_text()
    fit("--output", tmp_path / "t.csv").assert_refused("one of the input files")
    fit("--output", tmp_path).assert_refused("is a folder")
    fit("--output", tmp_path / "no" / "m.json").assert_refused("folder does not exist")
    fit("--plot", tmp_path / "fit.doc").assert_refused(".png")
    fit("--plot", tmp_path / "a.png", "--output", tmp_path / "a.png").assert_refused("two outputs")
    assert [path.read_text() for path in tmp_path.iterdir()] == [before]


def test_ctrl_c_prints_the_best_so_far_and_replaces_no_file(tmp_path, capsys, monkeypatch):
    def press(self, progress):
        if 0 < progress.value < 900 and not progress.compiling:
            raise KeyboardInterrupt

    monkeypatch.setattr("kgon.cli.progress.LiveProgress.__call__", press)
    rng = np.random.default_rng(0)
    rows = np.c_[rng.random((2000, 8)), rng.random(2000) < 0.5]
    np.savetxt(
        tmp_path / "t.csv", rows, "%g", delimiter=",", header="a,b,c,d,e,f,g,h,y", comments=""
    )
    (model := tmp_path / "m.json").write_text("old")
    options = ("--shape", "box", "--dimensions", 8, "--time-limit", "inf", "--output", model)
    ran = kgon(
        capsys,
        "fit",
        tmp_path / "t.csv",
        "--label",
        "y",
        "--positive",
        "1",
        *options,
    )
    assert (ran.status, model.read_text()) == (130, "old")
    assert "Interrupted." in ran.out
    assert "<=" in ran.out


def test_names_cannot_steer_the_terminal(tmp_path, capsys):
    (path := tmp_path / "t.csv").write_text("[bold]x\x1b[2J,kind\n1.5,[/in]\n3,out\n")
    ran = kgon(capsys, "fit", path, "--label", "kind", "--positive", "[/in]", "--shape", "box")
    assert "[bold]x\\x1b[2J" in ran.out
    assert "[/in] inside" in ran.out


def test_a_compliance_gate_is_recovered(capsys, tmp_path):
    events, labels = shared_file("gatingml_data1.fcs"), shared_file("gatingml_data1_Polygon1.csv")
    options = ("--columns", "FL2-H,FL3-H", "--transform", "none", "--sides", 3, "--json")
    options += ("--time-limit", "inf")
    model = tmp_path / "m.json"
    result = kgon(capsys, "fit", events, "--labels", labels, *options, "--output", model).json
    assert (result["rows"], result["errors"], result["optimal"]) == (13_367, 0, True)
    lines = kgon(capsys, "predict", model, events).out.splitlines()
    assert [line.rpartition(",")[2] for line in lines[1:]] == labels.read_text().split()


def test_demo(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Proven optimal" in kgon(capsys, "demo", "--time-limit", 300).out
    assert (tmp_path / "kgon-demo.png").read_bytes().startswith(b"\x89PNG")


def modules_after(*arguments):
    code = "import sys; from kgon.cli.app import run; print(run(sys.argv[1:]), *sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    status, *modules = ran.stdout.splitlines()[-1].split()
    assert status == "0", ran.stderr
    return set(modules)


def test_nothing_heavy_is_imported_without_need(tmp_path):
    assert not modules_after("--help") & {"numpy", "duckdb", "numba"}
    path = write_planted(tmp_path / "t.csv")
    loaded = modules_after("fit", path, *LABEL, "--shape", "box")
    assert not loaded & {"sklearn", "matplotlib", "pandas", "joblib"}


@pytest.mark.parametrize(
    ("options", "claim"),
    [
        ([], "proven optimal"),
        (["--objective", "mcc"], "proven optimal for MCC"),
        (["--min-yield", "0.5"], "proven optimal for a yield of at least 0.5"),
    ],
)
def test_a_picture_says_what_is_proven(capsys, tmp_path, monkeypatch, options, claim):
    drawn = []
    monkeypatch.setattr("kgon.plot.save_figure", lambda figure, _: drawn.append(figure))
    table = write_planted(tmp_path / "rows.csv")
    fit = ["fit", table, "--label=kind", "--positive=in", "--shape=box", "--columns=x,y"]
    assert kgon(capsys, *fit, *options, "--plot", tmp_path / "fit.png").status == 0
    assert " ".join(drawn[0].axes[0].get_title().split()).endswith(claim)


def test_the_proof_of_a_short_rule_names_its_columns(fit):
    assert "no box on x, y with this class inside" in fit("--shape=box", "--dimensions=auto").out


def test_runners_up_on_a_sample_stand_beside_the_winners_score_there(fit):
    assert "(this shape: " in fit("--shape=box", "--dimensions=2", "--sample=100").out
