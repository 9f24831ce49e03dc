"""`kgon gate` and `fit` on several samples: many files, or groups in one."""

import numpy as np
import pytest

from kgon.io import load_many, load_model, read_fcs
from tests import workspaces
from tests.commands import kgon
from tests.fcs_files import write_fcs

CHANNELS = ["FITC-A|CD3", "PE-A|CD4", "APC-A|CD8"]


def donor(seed, count=600, share=0.2):
    """Events whose target is high in the first two channels, shifted as a donor's are."""
    rng = np.random.default_rng(seed)
    target = rng.random(count) < share
    high = np.where(target[:, None], 1, np.eye(3)[rng.integers(3, size=count)])[:, :2]
    places = np.c_[1 + 3 * high, np.ones(count)] + rng.normal(0, 0.7, (count, 3))
    return 150 * np.sinh(places + rng.normal(0, 0.2, 3)), target


def write_donor(folder, seed, channels=CHANNELS, order=(0, 1, 2), share=0.2, **keywords):
    """The arguments for one file and its labels."""
    events, target = donor(seed, share=share)
    labels = folder / f"{seed}.csv"
    labels.write_text("kind\n" + "\n".join(np.where(target, "T", "rest")))
    path = write_fcs(folder / f"{seed}.fcs", events[:, order], channels, **keywords)
    return [path, "--labels", labels]


def write_table(path, donors):
    lines = ["donor,a,b,c,kind"]
    for seed, name in enumerate(donors):
        events, target = donor(seed)
        rows = zip(np.arcsinh(events / 150).round(3).tolist(), target, strict=True)
        lines += [f"{name},{a},{b},{c},{int(label)}" for (a, b, c), label in rows]
    path.write_text("\n".join(lines))
    return path


def gate(capsys, *files, options=()):
    return kgon(capsys, "gate", *(x for each in files for x in each), "--positive", "T", *options)


def test_each_file_is_left_out_in_turn_and_the_model_knows_them_all(capsys, tmp_path):
    files = [write_donor(tmp_path, seed, share=0.2 * (seed != 3)) for seed in range(4)]
    result = gate(capsys, *files, options=["--json", "--output", tmp_path / "m.json"]).json
    [population], model = result["populations"], load_model(tmp_path / "m.json")
    groups = population["groups"]
    assert [(g["name"], g["role"]) for g in groups] == [(f"{n}.fcs", "left out") for n in range(4)]
    assert groups[3]["true_positives"] + groups[3]["false_negatives"] == 0
    assert all(g["yield_interval"][0] < g["yield"] <= g["yield_interval"][1] for g in groups[:3])
    validation = population["validation"]
    assert validation["leaves_out"] == "groups"
    assert validation["true_positives"] == sum(g["true_positives"] for g in groups)
    said = [model.predict(read_fcs(each[0])) == "T" for each in files]
    assert np.sum(said) == population["true_positives"] + population["false_positives"]
    assert [source.file_name for source in model.transforms.sources] == [g["name"] for g in groups]


def test_one_sample_is_said_to_be_one(capsys, tmp_path):
    assert "hold for that sample only" in gate(capsys, write_donor(tmp_path, 0)).out
    text = gate(capsys, write_donor(tmp_path, 0), write_donor(tmp_path, 1)).out
    assert "Leaving samples out" in text
    assert "that sample only" not in text


def test_channels_match_by_detector_or_marker_in_any_order(capsys, tmp_path):
    first = write_donor(tmp_path, 0)
    plain = gate(capsys, first, write_donor(tmp_path, 1), options=["--json"]).json
    moved = write_donor(tmp_path, 1, ["APC-A", "YG586-A|cd4", "FITC-A|CD3 FITC"], (2, 1, 0))
    assert (
        gate(capsys, first, moved, options=["--json"]).json["populations"] == plain["populations"]
    )
    fewer = gate(capsys, first, write_donor(tmp_path, 1, CHANNELS[:2], (0, 1)), options=["--json"])
    assert fewer.json["skipped_columns"] == {"CD8": "not in 1.fcs"}
    more = gate(capsys, write_donor(tmp_path, 1, CHANNELS[:2], (0, 1)), first, options=["--json"])
    assert more.json["skipped_columns"] == {"CD8": "not in 1.fcs"}


def test_a_clash_is_named_and_can_be_excluded(capsys, tmp_path):
    files = write_donor(tmp_path, 0), write_donor(tmp_path, 1, [*CHANNELS[:2], "APC-A|CD19"])
    gate(capsys, *files).assert_refused("0.fcs", "1.fcs", "'CD8' on APC-A", "'CD19'")
    assert gate(capsys, *files, options=["--exclude", "CD8"]).status == 0


def test_files_that_cannot_be_pooled_are_refused(capsys, tmp_path):
    one, two = write_donor(tmp_path, 0), write_donor(tmp_path, 1)
    gate(capsys, one, one).assert_refused("0.fcs is given twice")
    gate(capsys, one, two[:1]).assert_refused("--labels goes once with each file")
    gate(capsys, one, [two[2], *two[1:]]).assert_refused("either FCS files or tables")
    mixed = write_donor(tmp_path, 2, SPILLOVER="2,FITC-A,PE-A,1,0.1,0.1,1")
    gate(capsys, mixed, one).assert_refused("2.fcs has a spillover matrix and 0.fcs has none")


def test_a_keyword_groups_files_by_donor(capsys, tmp_path):
    files = [write_donor(tmp_path, seed, SRC=name) for seed, name in enumerate(["x", "y", "x"])]
    [population] = gate(capsys, *files, options=["--group", "$SRC", "--json"]).json["populations"]
    assert [group["name"] for group in population["groups"]] == ["x", "y"]
    gate(capsys, *files[::2], options=["--group", "$SRC"]).assert_refused("only 'x'")


def test_thinned_files_are_counted_in_full(capsys, tmp_path, monkeypatch):
    monkeypatch.setattr(load_many, "MOST_ROWS", 600)
    files = [write_donor(tmp_path, seed) for seed in range(3)]
    options = ["--json", "--output", tmp_path / "m.json", "--holdout", "0.3"]
    result = gate(capsys, *files, options=options).json
    [population], model = result["populations"], load_model(tmp_path / "m.json")
    [held] = [n for n, group in enumerate(population["groups"]) if group["role"] == "held out"]
    found = [np.sum((model.predict(read_fcs(files[n][0])) == "T") & donor(n)[1]) for n in range(3)]
    assert result["rows"] < 500
    assert population["holdout"]["true_positives"] == found[held]
    assert population["true_positives"] == sum(found) - found[held]
    top = max(np.float32(donor(n)[0][:, 0]).max() for n in range(3) if n != held)
    assert model.extents["CD3"][1] == pytest.approx(np.arcsinh(top / 150))


@pytest.mark.parametrize("command", ["fit", "gate"])
def test_a_holdout_is_of_whole_groups(capsys, tmp_path, command):
    table = write_table(tmp_path / "cells.csv", ["ann", "bo", "Ann ", "", 7])
    options = ["--label", "kind", "--group", "donor", "--case", "ignore", "--holdout", "0.25"]
    result = kgon(capsys, command, table, *options, "--json").json
    scored = result["populations"][0] if command == "gate" else result
    [held] = [group for group in scored["groups"] if group["role"] == "held out"]
    assert len(scored["groups"]) == 4
    assert scored["holdout"]["true_negatives"] == held["true_negatives"]
    assert scored["holdout"].get("error_bound") is None
    assert result["rows"] in (1800, 2400)


def test_a_sampled_table_holds_out_whole_groups_too(capsys, tmp_path):
    table = write_table(tmp_path / "cells.csv", ["kim", "joe", "Kim", "Joe"])
    options = ["--label", "kind", "--group", "donor", "--holdout", "0.5", "--sample", "500"]
    assert kgon(capsys, "fit", table, *options, "--json").json["holdout"]["rows"] == 1200


def test_tables_are_pooled_by_the_names_of_their_columns(capsys, tmp_path):
    one, two = (write_table(tmp_path / name, [name]) for name in ("one.csv", "two.csv"))
    two.write_text(two.read_text().replace("a,b,c", "A,b,d"))
    result = kgon(capsys, "gate", one, two, "--label", "kind", "--json").json
    assert (result["rows"], result["candidate_columns"]) == (1200, ["a", "b"])
    assert result["skipped_columns"]["d"] == "not in one.csv"


def test_each_sample_of_a_workspace_has_its_own_labels_and_parent(capsys, tmp_path):
    entries, count = [], 0
    for seed, (name, edge) in enumerate([("a.fcs", 50_000), ("b.fcs", 90_000)]):
        path, dyes = workspaces.run(tmp_path / name, seed=seed)
        count += np.sum((read_fcs(path).column(1) >= edge) & (dyes[:, 0] >= 1000))
        target = workspaces.rectangle("T", ("Comp-FITC-A", 1000))
        cells = workspaces.rectangle("Cells", ("FSC-A", edge), below=[target])
        entries.append(workspaces.sample(cells, name=name))
    options = ["--workspace", workspaces.write_workspace(tmp_path / "w.wsp", *entries)]
    files = [tmp_path / "a.fcs", tmp_path / "b.fcs"]
    result = gate(capsys, files, options=[*options, "--parent", "Cells", "--json"]).json
    assert (result["parent"], result["errors"]) == ("Cells", 0)
    assert result["populations"][0]["rows"] == count
    assert any("parent gates of a.fcs" in note and "b.fcs" in note for note in result["notes"])


def test_the_first_sample_says_where_the_branches_of_a_workspace_end(capsys, tmp_path):
    files, entries = [], []
    for seed, below in enumerate([[], [workspaces.rectangle("Late", ("Time", 1500))]]):
        files.append(workspaces.run(tmp_path / f"{seed}.fcs", seed=seed)[0])
        bright = workspaces.rectangle("Bright", ("Comp-PE-A", 900), below=below)
        entries.append(workspaces.sample(bright, name=files[-1].name))
    workspace = workspaces.write_workspace(tmp_path / "lab.wsp", *entries)
    report = kgon(capsys, "gate", *files, "--workspace", workspace, "--shape", "box", "--json").json
    assert [(each["name"], each["f_beta"]) for each in report["populations"]] == [("Bright", 1)]


def test_a_workspace_among_the_files_is_pointed_to_its_option(capsys, tmp_path):
    fcs, _ = workspaces.run(tmp_path / "run.fcs")
    workspace = workspaces.write_workspace(tmp_path / "lab.wsp", workspaces.sample())
    kgon(capsys, "gate", workspace, fcs, "--positive", "A").assert_refused("as --workspace")
