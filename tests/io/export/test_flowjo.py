"""Models with a parent, and their way back into a workspace, Gating-ML, vertices and FCS."""

import csv
import io

import numpy as np
import pytest
from lxml import etree

from kgon import InputError
from kgon.io import (
    load_model,
    read_fcs,
    read_workspace,
    to_gatingml,
    to_sql,
    to_vertices,
    to_workspace,
)
from kgon.io.export.fcs import write_gated
from kgon.model.gates import Gate, Population
from kgon.model.rule import Rule
from kgon.model.transforms import Transforms
from kgon.regions import Box, Polytope, Union
from tests import deployed
from tests import workspaces as w
from tests.commands import kgon
from tests.fcs_files import write_fcs
from tests.support import shared_file

EDITED = ((1, 0.25), (0.05, 1))
PARENTS = [None, "Hook/Bright", "Not hook", "Oval", "Either", "Blob", "Q2-"]


def random_rule(prepared, seed, names=("A <&> ü", "B/C")):
    """Wedges, boxes and unions through the middle of the events, open towards every side."""
    rng, points = np.random.default_rng(seed), prepared.points

    def region(columns):
        both = points[:, columns]
        if rng.random() < 0.3:
            low, high = np.quantile(both, rng.uniform([0.05, 0.6], [0.4, 0.95]), axis=0) + 1e-7
            is_open = rng.random((2, 2)) < 0.4
            return Box(np.where(is_open[0], -np.inf, low), np.where(is_open[1], np.inf, high))
        normals = rng.normal(size=(2, 2)) / both.std(axis=0)
        return Polytope(normals, np.quantile(both @ normals.T, 0.77, axis=0) + 1e-7)

    def gate(columns):
        shape = (
            region(columns) if rng.random() < 0.8 else Union([region(columns), region(columns)], 2)
        )
        return Gate(columns, shape, inside=rng.random() < 0.8)

    chains = {name: [gate([2, 3]), gate([int(rng.integers(2)), 3])] for name in names}
    return Rule.from_chains(chains, prepared.names, "rest", prepared.transforms, points)


def learnt(tmp_path, parent, seed=0, scale="biex", spill=w.SPILL, **options):
    fcs, _ = w.run(tmp_path / "run.fcs")
    wsp = w.write_workspace(tmp_path / "w.wsp", w.sample(*w.TREE, scale=scale, spill=spill))
    gating = read_workspace(wsp).gating(read_fcs(fcs))
    random_rule(gating.prepare(parent=parent, **options), seed).save(tmp_path / "m.json")
    return load_model(tmp_path / "m.json"), gating, fcs, wsp


def last_gates(members, rule):
    ends = {path.rpartition("/")[2]: events for path, events in members.items()}
    return {each.name: ends[each.name.replace("/", "_")] for each in rule.populations}


def assert_same(found, expected, but=0):
    wrong = {name: int((found[name] != members).sum()) for name, members in expected.items()}
    assert max(wrong.values()) <= but, wrong


@pytest.mark.parametrize("parent", PARENTS[1:])
def test_a_saved_model_begins_with_its_parent_and_the_workspaces_matrix(tmp_path, parent):
    rule, gating, fcs, _ = learnt(tmp_path, parent, spill=EDITED)
    prepared = gating.prepare(parent=parent)
    whole = Rule.from_chains(
        {"all": []}, prepared.names, "rest", prepared.transforms, prepared.points
    )
    assert np.array_equal(whole.predict(read_fcs(fcs)) == "all", gating.members[parent])
    for members in rule.memberships(read_fcs(fcs)).values():
        assert not (members & ~gating.members[parent]).any()
    with pytest.raises(InputError, match="parent"):
        to_sql(rule)


def test_a_parent_on_a_raw_channel_stays_raw(tmp_path):
    fcs, dyes = w.run(tmp_path / "run.fcs")
    wsp = w.write_workspace(tmp_path / "w.wsp", w.sample(w.rectangle("Raw", ("PE-A", 900))))
    names, points, transforms, _ = read_workspace(wsp).gating(read_fcs(fcs)).prepare(parent="Raw")
    dim = Gate([3], Box([-np.inf], transforms.apply("CD4", [900])))
    Rule.from_chains({"A": [dim]}, names, "B", transforms, points).save(tmp_path / "m.json")
    found = load_model(tmp_path / "m.json").predict(read_fcs(fcs)) == "A"
    assert np.array_equal(found, ((dyes @ w.SPILL)[:, 1] >= 900) & (dyes[:, 1] <= 900))
    assert found.any()


@pytest.mark.parametrize("scale", ["linear", "biex", "log", "logicle", "fasinh"])
@pytest.mark.parametrize("parent", PARENTS)
def test_flowkit_selects_what_predict_does(tmp_path, scale, parent):
    seed = PARENTS.index(parent) + 10 * len(scale)
    rule, _, fcs, wsp = learnt(tmp_path, parent, seed, scale, EDITED if seed % 2 else w.SPILL)
    expected, before = rule.memberships(read_fcs(fcs)), w.by_flowkit(wsp.read_text(), fcs)
    assert any(members.any() for members in expected.values())
    text, notes = to_workspace(rule, wsp)
    assert len(notes) == 1
    after = w.by_flowkit(text, fcs)
    assert_same(after, before)
    assert_same(last_gates(after, rule), expected)
    assert_same(last_gates(w.by_flowkit(to_workspace(rule).text, fcs), rule), expected)


@pytest.mark.parametrize("scale", ["biex", "log", "logicle"])
@pytest.mark.parametrize("parent", PARENTS)
def test_gating_ml_says_the_same(tmp_path, scale, parent):
    import flowkit

    seed = PARENTS.index(parent)
    rule, _, fcs, _ = learnt(tmp_path, parent, seed, scale, EDITED if seed % 2 else w.SPILL)
    expected, text = rule.memberships(read_fcs(fcs)), to_gatingml(rule)
    bent = 0 if scale == "logicle" else 1  # the standard lacks the other two scales
    assert_same(deployed.by_flowkit(text, flowkit.Sample(str(fcs)), "population"), expected, bent)
    (tmp_path / "m.xml").write_text(text, encoding="utf-8")
    assert_same(read_workspace(tmp_path / "m.xml").gating(read_fcs(fcs)).members, expected, bent)


@pytest.mark.parametrize("parent", ["RatRange1a", "ScalePar1", "ParAnd3", "Or2", "Polygon3NS"])
def test_parents_from_gating_ml(parent):
    import flowkit

    fcs = shared_file("gatingml_data1.fcs")
    gating = read_workspace(shared_file("gatingml_data1_gates.xml")).gating(read_fcs(fcs))
    rule = random_rule(gating.prepare(parent=parent), 1, ["A"])
    expected = rule.memberships(read_fcs(fcs))
    assert expected["A"].any()
    assert not (expected["A"] & ~gating.members[parent]).any()
    assert_same(
        deployed.by_flowkit(to_gatingml(rule), flowkit.Sample(str(fcs)), "population"), expected
    )


@pytest.mark.parametrize("scale", ["logicle", "fasinh", "linear"])
def test_a_model_on_other_scales_is_drawn_anew(tmp_path, scale):
    rule, _, fcs, wsp = learnt(tmp_path, "Cells", 3, scale, cofactor=400)
    text, notes = to_workspace(rule, wsp)
    found = last_gates(w.by_flowkit(text, fcs), rule)
    assert_same(found, rule.memberships(read_fcs(fcs)), but=3)
    assert "axes are not the model's" in notes[1]


def test_a_model_of_a_transformed_table_is_not_put_on_linear_channels(tmp_path):
    _, _, fcs, wsp = learnt(tmp_path, None)
    chains = {"A": [Gate([0], Box([2], [np.inf]))]}

    def table_model(transforms):
        return Rule.from_chains(chains, ["PE-A"], "B", transforms, [[-1], [7]])

    with pytest.raises(InputError, match="transformed in the model's table"):
        table_model(Transforms()).predict(read_fcs(fcs))
    with pytest.raises(InputError, match="transformed in the model's table"):
        to_workspace(table_model(Transforms()), wsp)
    scaled = table_model(Transforms.arcsinh(["PE-A"], 150))
    found = w.by_flowkit(to_workspace(scaled, wsp).text, fcs)["A"]
    below_top = read_fcs(fcs).prepare(["PE-A"], transform="none").points[:, 0] < 262144
    assert np.array_equal(found[below_top], (scaled.predict(read_fcs(fcs)) == "A")[below_top])


def test_all_else_in_the_workspace_is_kept(tmp_path):
    rule, _, _, wsp = learnt(tmp_path, "Cells")
    root = etree.fromstring(to_workspace(rule, wsp).text.encode())
    for added in root.xpath("//Population[@name='Cells']/Subpopulations/*")[7:]:
        added.getparent().remove(added)
    assert etree.tostring(root) == etree.tostring(etree.parse(wsp))


def test_gates_go_to_the_samples_that_can_take_them(tmp_path):
    rule, _, _, wsp = learnt(tmp_path, "Cells")
    moved = w.rectangle("Cells", ("FSC-A", 5), below=[w.rectangle("B_C", ("FSC-A", 9))])
    swapped = w.sample(*w.TREE, name="panel.fcs", keywords={"$P1N": "PE-A", "$P1S": "CD8"})
    w.write_workspace(
        wsp, w.sample(*w.TREE), w.sample(moved, name="b.fcs"), w.sample(name="beads.fcs"), swapped
    )
    assert to_workspace(rule, wsp).notes == [
        "Added to run.fcs, b.fcs, under Cells: A <&> ü, B_C (kgon).",
        "In b.fcs: the parent's gates are the sample's own, and not the model's.",
        "Added nothing to beads.fcs: it has no population Cells.",
        "Added nothing to panel.fcs: it has CD8 on PE-A, and not CD4.",
    ]
    with pytest.raises(InputError, match="no compensated channel"):
        to_workspace(rule, w.write_workspace(wsp, w.sample(spill=None)))


@pytest.mark.parametrize("transform", ["arcsinh", "logicle", "none"])
def test_vertices_stay_on_scale(tmp_path, transform):
    events = np.random.default_rng(0).uniform(-300, 200000, (500, 4))
    sample = read_fcs(write_fcs(tmp_path / "run.fcs", events, ["FSC-A", "SSC-A", "A", "B"]))
    for seed in range(5):
        rule = random_rule(sample.prepare(transform=transform), seed, ["=1+1"])
        rows = list(csv.DictReader(io.StringIO(to_vertices(rule))))
        assert rows[-1]["gate"] == "'=1+1"
        numbers = [float(row[axis]) for row in rows for axis in "xy" if row[axis]]
        root = etree.fromstring(to_workspace(rule).text.encode())
        numbers += map(float, root.xpath("//Gate//@*[contains('value min max', local-name())]"))
        (tmp_path / "m.xml").write_text(to_gatingml(rule))
        for gate in read_workspace(tmp_path / "m.xml").gating(sample).hierarchy.gates:
            for vertex in getattr(gate.shape, "vertices", ()):
                numbers += [
                    rule.transforms.invert(c, [x])[0]
                    for c, x in zip(gate.columns, vertex, strict=True)
                ]
        assert -26214.4 <= min(numbers) < max(numbers) <= 1.1 * 262144


def test_gated_events_keep_their_values_and_their_matrix(tmp_path):
    rule, _, fcs, _ = learnt(tmp_path, "Hook")
    write_gated(rule, sample := read_fcs(fcs), tmp_path / "gated.fcs")
    gated, codes = read_fcs(tmp_path / "gated.fcs"), rule.codes(sample)
    assert np.array_equal(gated.events, np.c_[sample.events, codes + 1][codes < 2])
    assert np.array_equal(rule.codes(gated), codes[codes < 2])
    assert gated.measurements == sample.measurements


def test_gated_events_of_a_log_amplifier_are_linear(tmp_path):
    events = np.random.default_rng(0).integers(1024, size=(300, 4))
    fcs = write_fcs(tmp_path / "a.fcs", events, list("ABCD"), "2.0", ">u2", P1G=2, P3E="4,0")
    rule = random_rule((sample := read_fcs(fcs)).prepare(), 0, ["A"])
    write_gated(rule, sample, tmp_path / "gated.fcs")
    gated = read_fcs(tmp_path / "gated.fcs")
    assert np.allclose(gated.events, sample.events[rule.codes(sample) == 0], rtol=1e-6)
    assert gated.channels == sample.channels


def test_two_commands_go_from_a_workspace_back_into_it(tmp_path, capsys):
    fcs, wsp = shared_file("flowsom_68983.fcs"), shared_file("flowsom_68983.wsp")
    model, out = tmp_path / "m.json", tmp_path / "out.wsp"
    options = ["--workspace", wsp, "--positive", "NK T cells", "--parent", "Singlets2"]
    report = kgon(capsys, "gate", fcs, *options, "--output", model, "--json").json
    assert report["parent"] == "Lymphocytes/Singlets/Singlets2"
    assert report["populations"][0]["gates"][0]["vertices"]
    assert kgon(capsys, "export", model, "--output", out, "--into", wsp).status == 0
    after = w.by_flowkit(out.read_text(), fcs)
    assert_same(after, w.by_flowkit(wsp.read_text(), fcs))
    (found,) = (events for path, events in after.items() if path.endswith("NK T cells (kgon)"))
    assert np.array_equal(found, load_model(model).predict(read_fcs(fcs)) == "NK T cells")
    assert (
        "535 of 19,225" in kgon(capsys, "predict", model, fcs, "--output", tmp_path / "g.fcs").err
    )
    kgon(capsys, "export", model, "--output", out, "--into", out).assert_refused("out.wsp")


def test_an_empty_gate_has_no_vertices():
    rule = Rule([Population("A", [Gate(("x",), Union((), 1))])])
    assert to_vertices(rule).splitlines()[1:] == ["A,,nothing" + "," * 9]
