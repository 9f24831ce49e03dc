"""`kgon score`."""

import numpy as np
import pytest

from kgon.io import load_model, read_fcs, read_workspace
from kgon.io.apply_gates import apply_gates
from kgon.io.options import ReadOptions
from kgon.plot.gated_samples import sample_panels
from tests import workspaces as w
from tests.commands import kgon, planted, write_planted
from tests.fcs_files import write_fcs
from tests.support import shared_file


def by_name(sample):
    return {population["name"]: population for population in sample["populations"]}


@pytest.fixture
def lab(tmp_path):
    """A workspace, and two files for it."""
    files = [w.run(tmp_path / f"{name}.fcs", seed=seed)[0] for seed, name in enumerate("ab")]
    entries = (w.sample(*w.TREE, name=path.name) for path in files)
    return w.write_workspace(tmp_path / "lab.wsp", *entries), *files


def test_every_population_has_flowjos_count(capsys):
    files = shared_file("flowsom_68983.wsp"), shared_file("flowsom_68983.fcs")
    [sample] = kgon(capsys, "score", *files, "--json").json["samples"]
    found = by_name(sample)
    assert (sample["file"], sample["events"], len(found)) == ("flowsom_68983.fcs", 19_225, 15)
    for name, count in {"Singlets2": 18_573, "B cells": 2459, "DP T cells": 6}.items():
        assert found[name]["flowjo_count"] == count
    for each in found.values():
        assert each["count"] == pytest.approx(each["flowjo_count"], rel=0.01, abs=3)
        assert each["parent_count"] == (
            found[each["parent"]]["count"] if each["parent"] else 19_225
        )


def test_gating_ml_is_scored_against_labels(capsys, tmp_path):
    files = shared_file("gatingml_data1_gates.xml"), shared_file("gatingml_data1.fcs")
    options = ["--labels", shared_file("gatingml_data1_Polygon1.csv"), "--positive", "1", "--json"]
    found = by_name(kgon(capsys, "score", *files, *options).json["samples"][0])
    assert (found["Polygon1"]["count"], found["Polygon1"]["f_beta"]) == (1582, 1)
    assert found["Polygon4"]["f_beta"] < 1


def test_a_model_is_counted_as_it_predicts_beside_the_users_gates(capsys, lab, tmp_path):
    (workspace, *files), model = lab, tmp_path / "m.json"
    options = ["--positive", "Hook", "--parent", "Cells", "--shape", "box", "--output", model]
    assert kgon(capsys, "gate", files[0], "--workspace", workspace, *options).status == 0
    ours = kgon(capsys, "score", model, *files, "--workspace", workspace, "--json").json
    theirs = kgon(capsys, "score", workspace, *files, "--json").json
    for path, one, other in zip(files, ours["samples"], theirs["samples"], strict=True):
        cells, learnt = one["populations"]
        assert cells["count"] == learnt["parent_count"] == by_name(other)["Cells"]["count"]
        assert learnt["count"] == np.sum(load_model(model).predict(read_fcs(path)) == "Hook")
        assert learnt["yield"] == learnt["true_positives"] / by_name(other)["Hook"]["count"]
        assert learnt["purity_interval"][0] < learnt["purity"] < learnt["purity_interval"][1]
        assert learnt["percent_of_parent"] == 100 * learnt["count"] / cells["count"]
        assert "yield" not in cells


def test_a_gate_that_cannot_be_read_is_named(capsys, tmp_path):
    odd = w.population("Odd", "CurlyQuad", "")
    workspace = w.write_workspace(tmp_path / "w.wsp", w.sample(*w.TREE, odd))
    arguments = "score", workspace, w.run(tmp_path / "run.fcs")[0]
    assert list(kgon(capsys, *arguments, "--json").json["samples"][0]["unread"]) == ["Odd"]
    assert "Cannot read the gate 'Odd'" in kgon(capsys, *arguments).out


def test_a_control_without_gates_stops_nothing(capsys, lab, tmp_path):
    w.write_workspace(lab[0], w.sample(*w.TREE, name="a.fcs"), w.sample(name="b.fcs"))
    stained, control = kgon(capsys, "score", *lab, "--json").json["samples"]
    assert (len(stained["populations"]), control["populations"]) == (11, [])
    ran = kgon(capsys, "score", *lab, "--plot", tmp_path / "gates.pdf")
    assert (ran.status, "lab.wsp has no gates for b.fcs" in ran.out) == (0, True)


def test_a_drawn_gate_is_shown_whole_as_far_as_it_is_on_scale(tmp_path):
    events = np.random.default_rng(0).uniform(60_000, 70_000, (99, 2))
    fcs = write_fcs(tmp_path / "run.fcs", events, ["FSC-A", "SSC-A"])
    gate = w.rectangle("A", ("FSC-A", 9000, 65_000), ("SSC-A", 65_000, 1e7))
    workspace = read_workspace(w.write_workspace(tmp_path / "w.wsp", w.sample(gate, spill=None)))
    [panel] = sample_panels(apply_gates(workspace, fcs, ReadOptions()), 1)
    (left, right), (_, top) = (axis.ends for axis in panel.axes)
    assert 0 < left < 9000 < 69_000 < min(right, top) <= max(right, top) < 72_000


def test_a_sample_that_lacks_the_gate_is_counted_and_not_scored(capsys, lab, tmp_path):
    (workspace, *files), model = lab, tmp_path / "m.json"
    options = ["--positive", "Q2", "--shape", "box", "--output", model]
    assert kgon(capsys, "gate", files[0], "--workspace", workspace, *options).status == 0
    other = w.sample(w.rectangle("Late", ("Time", 9)), name="b.fcs")
    w.write_workspace(workspace, w.sample(*w.TREE, name="a.fcs"), other)
    report = kgon(capsys, "score", model, *files, "--workspace", workspace, "--json").json
    scored, counted = (by_name(sample)["Q2"] for sample in report["samples"])
    assert (scored["purity"] > 0.9, counted["count"] > 0, "purity" in counted) == (1, 1, 0)
    assert "b.fcs has no gate 'Q2'; it has Late." in report["notes"]


@pytest.mark.parametrize("first", [w.SPILL, ((1, 0.3), (0, 1))])
@pytest.mark.parametrize("second", [w.SPILL, ((1, 0.9), (0, 1))])
def test_a_workspace_gives_a_model_the_matrix_of_each_sample(capsys, lab, tmp_path, first, second):
    (workspace, a, b), model = lab, tmp_path / "m.json"
    gate = w.rectangle("A", ("Comp-PE-A", 900))
    entries = w.sample(gate, name="a.fcs", spill=first), w.sample(gate, name="b.fcs", spill=second)
    given = "--workspace", w.write_workspace(workspace, *entries)
    assert kgon(capsys, "gate", a, *given, "--shape", "box", "--output", model).status == 0
    [found] = kgon(capsys, "score", model, b, *given, "--json").json["samples"][0]["populations"]
    assert found["f_beta"] > 0.995
    assert f"prediction: {found['count']:,} A," in kgon(capsys, "predict", model, b, *given).err


def test_a_table_is_scored_by_group_without_its_unlabelled_rows(capsys, tmp_path):
    table, model = write_planted(tmp_path / "t.csv"), tmp_path / "m.json"
    kgon(capsys, "fit", table, "--label", "kind", "--positive", "in", "--output", model)
    header, *rows = table.read_text().splitlines()
    rows = [f"{row},{'late' if number >= 150 else 'early'}" for number, row in enumerate(rows)]
    table.write_text("\n".join([f"{header},day", *rows, "0,0,0,,late", ",0,0,in,late"]))
    arguments = "score", model, table, "--label", "kind", "--group", "day"
    early, late = kgon(capsys, *arguments, "--json").json["samples"]
    inside, [population] = planted()[1], late["populations"]
    assert (early["group"], early["events"], late["events"]) == ("early", 150, 52)
    assert early["populations"][0]["count"] == inside[:150].sum()
    assert population["count"] == inside[150:].sum() + 1
    assert (population["purity"], population["false_negatives"]) == (1, 1)
    kgon(capsys, *arguments, "--positive", "up").assert_refused("No file has a label")


def test_a_rule_on_a_category_is_scored(capsys, tmp_path):
    table, model = tmp_path / "t.csv", tmp_path / "m.json"
    rows = [(n % 10 - 0.5, "red" if n % 3 else "blue") for n in range(120)]
    table.write_text(
        "x,hue,kind\n" + "".join(f"{x},{c},{int(x > 4 and c == 'red')}\n" for x, c in rows)
    )
    options = ["--label", "kind", "--shape", "box", "--dimensions", "all", "--output", model]
    assert kgon(capsys, "fit", table, *options).status == 0
    assert load_model(model).transforms.levels
    ran = kgon(capsys, "score", model, table, "--label", "kind", "--json")
    [population] = ran.json["samples"][0]["populations"]
    assert (population["count"], population["f_beta"]) == (40, 1)


@pytest.mark.parametrize(("name", "pages"), [("gates.pdf", 2), ("gates.png", 0)])
def test_every_kind_of_gate_is_drawn(capsys, lab, tmp_path, name, pages):
    ran = kgon(capsys, "score", *lab, "--plot", tmp_path / name)
    assert "      Bright" not in ran.out
    assert "      Hook/Bright" in ran.out
    assert (tmp_path / name).read_bytes().count(b"/Type /Page ") == pages


def test_bad_input_gets_one_sentence(capsys, lab, tmp_path):
    table = write_planted(tmp_path / "t.csv")
    kgon(capsys, "score", lab[0], table).assert_refused("for FCS files")
    kgon(capsys, "score", lab[1], lab[0]).assert_refused("not a kgon model")
    kgon(capsys, "score", *lab, "--positive", "T").assert_refused("--positive needs labels")
    kgon(capsys, "score", *lab, "--matrix", "none").assert_refused("goes with a model")
    kgon(capsys, "score", *lab[:2], tmp_path / "gone.fcs").assert_refused("gone.fcs")
