"""FlowJo workspaces and Gating-ML, against FlowKit and against gates worked out by hand."""

import re

import numpy as np
import pytest

from kgon import InputError
from kgon.io import read_fcs, read_workspace
from kgon.model.scales import Biexponential, Hyperlog, Logarithm
from tests import workspaces as w
from tests.fcs_files import write_fcs
from tests.support import shared_file


@pytest.fixture
def run(tmp_path):
    return w.run(tmp_path / "run.fcs")


@pytest.fixture
def gated(tmp_path, run):
    def gated(*samples, fcs=run[0]):
        return read_workspace(w.write_workspace(tmp_path / "w.wsp", *samples)).gating(read_fcs(fcs))

    return gated


def test_flowjos_own_counts():
    fcs, wsp = shared_file("flowsom_68983.fcs"), shared_file("flowsom_68983.wsp")
    gating = read_workspace(wsp).gating(read_fcs(fcs))
    theirs = dict(re.findall(r'<Population name="([^"]+)"[^>]*count="(\d+)"', wsp.read_text()))
    assert list(gating.members) == list(theirs)
    for name, members in gating.members.items():
        assert members.sum() == pytest.approx(int(theirs[name]), rel=0.01, abs=3)
        assert gating.as_counted().members[name].sum() == int(theirs[name])


def test_a_counted_polygon_is_tested_on_flowjos_grid(tmp_path, gated):
    """A step is 1,024, so the triangle has the corners (0, 0), (10, 0) and (0, 10)."""
    steps = np.array([[5.4, 5.4], [5.6, 5.4], [-30, 3], [10.4, -9], [10.6, 0], [2, 2], [900, 1]])
    fcs = write_fcs(tmp_path / "run.fcs", steps * 1024, ["FSC-A", "SSC-A"])

    def counted(count):
        gate = w.population(
            "A",
            "PolygonGate",
            w.dimension("FSC-A") + w.dimension("SSC-A") + w.vertices([(9, 9), (1e4, 9), (9, 1e4)]),
            count=count,
        ).replace("eventsInside", 'gateResolution="256" eventsInside')
        gating = gated(w.sample(gate, spill=None), fcs=fcs)
        assert np.flatnonzero(gating.members["A"]).tolist() == [5]
        return np.flatnonzero(gating.as_counted().members["A"]).tolist()

    assert (counted(4), counted(-1)) == ([0, 2, 3, 5], [5])


def test_the_compliance_gates_of_gating_ml():
    import flowkit

    fcs, xml = shared_file("gatingml_data1.fcs"), shared_file("gatingml_data1_gates.xml")
    members = read_workspace(xml).gating(read_fcs(fcs)).members
    results = flowkit.parse_gating_xml(str(xml)).gate_sample(flowkit.Sample(str(fcs)))
    assert len(members) == 49
    assert all(np.array_equal(m, results.get_gate_membership(n)) for n, m in members.items())
    for name in ("Polygon1", "Polygon4", "ScaleRect1"):
        assert np.array_equal(members[name], np.loadtxt(shared_file(f"gatingml_data1_{name}.csv")))


@pytest.mark.parametrize("scale", ["linear", "biex", "log", "logicle", "fasinh"])
def test_every_gate_on_every_scale_as_flowkit_reads_it(tmp_path, run, gated, scale):
    gating = gated(w.sample(*w.TREE, scale=scale))
    expected = w.by_flowkit((tmp_path / "w.wsp").read_text(), run[0])
    assert len(gating.members) == len(expected) == 11
    for place, members in enumerate(gating.members.values()):
        assert np.array_equal(members, expected[gating.hierarchy.path(place)])
        assert 0 < members.sum() < 3000


@pytest.mark.parametrize(
    "numbers", [(262144, -10, 4.418539922, 0), (4194304, -1000, 5.5, 1), (1e4, -3.98, 4, 0.3)]
)
def test_the_biexponential_is_flowkits(numbers):
    from flowkit import transforms

    top, width, decades, negative = numbers
    values = np.sinh(np.linspace(-12, 17, 999))
    expected = transforms.WSPBiexTransform(negative, width, decades, top).apply(values) / 4096
    assert np.allclose(Biexponential(*numbers)(values), expected, rtol=0, atol=1e-11)


@pytest.mark.parametrize("scale", [Biexponential(), Hyperlog(), Logarithm(3)])
def test_scales_have_inverses(scale):
    places = np.linspace(0, 1, 50)
    assert np.allclose(scale(scale.inverse(places)), places)


def test_only_parameters_with_the_prefix_are_compensated(run, gated):
    gates = [w.rectangle("raw", ("PE-A", 900)), w.rectangle("comp", ("Comp-PE-A", 900))]
    members = gated(w.sample(*gates)).members
    assert np.array_equal(members["raw"], (run[1] @ w.SPILL)[:, 1] >= 900)
    assert np.array_equal(members["comp"], run[1][:, 1] >= 900)


def test_the_workspaces_matrix_prevails(run, gated):
    gating = gated(w.sample(w.rectangle("A", ("Comp-PE-A", 900)), spill=((1, 0.5), (0, 1))))
    raw = run[1] @ w.SPILL
    assert np.array_equal(gating.members["A"], raw[:, 1] - 0.5 * raw[:, 0] >= 900)
    assert gating.prepare().transforms.keeps_matrix
    assert not gated(w.sample(*w.TREE)).prepare().transforms.keeps_matrix
    assert (
        not gated(w.sample(w.rectangle("A", ("PE-A", 9)), spill=None))
        .prepare()
        .transforms.compensate
    )


def test_an_instruments_identity_matrix_is_not_kept_for_other_files(tmp_path, gated):
    fcs, dyes = w.run(tmp_path / "run.fcs", spill=(identity := ((1, 0), (0, 1))))
    text = w.sample(w.rectangle("A", ("Comp-PE-A", 900)), spill=identity)
    gating = gated(text.replace("Edited", "Acquisition-defined"), fcs=fcs)
    transforms = gating.prepare().transforms
    assert np.array_equal(gating.members["A"], dyes[:, 1] >= 900)
    assert (transforms.compensate, transforms.keeps_matrix) == (True, False)


def test_a_compensated_export_takes_the_gates_of_its_raw_file(tmp_path, run, gated):
    events = np.c_[read_fcs(run[0]).events[:, :3], run[1]]
    export = write_fcs(tmp_path / "e.fcs", events, ["Time", "FSC-A", "SSC-A", *w.DYES])
    raw, done = (gated(w.sample(*w.TREE), fcs=path).members for path in (run[0], export))
    assert all(np.array_equal(raw[name], done[name]) for name in raw)


def test_a_spectral_matrix_unmixes_by_least_squares(tmp_path, run, gated):
    spectra = np.array([[1, 0.2, 0.6], [0.1, 1, 0.3]])
    fcs = write_fcs(tmp_path / "run.fcs", run[1] @ spectra, ["FITC-A", "PE-A", "V1-A"])
    text = w.sample(w.rectangle("A", ("Comp-PE-A", 900)), spill=spectra[:, :2].tolist())
    cell = '<transforms:coefficient data-type:parameter="V1-A" transforms:value="{}"/>'
    text = text.replace("</transforms:spillover>", f"{cell}</transforms:spillover>").format(
        0.6, 0.3
    )
    assert np.array_equal(gated(text, fcs=fcs).members["A"], run[1][:, 1] >= 900)


def test_a_side_at_the_end_of_an_axis_holds_what_piles_up_there(run, gated):
    members = gated(w.sample(w.rectangle("A", ("Comp-PE-A", 2, 4e5)), scale="log")).members["A"]
    assert members.all()


def test_nothing_piles_up_at_the_top_of_a_biexponential_for_a_rectangle(run, gated):
    members = gated(w.sample(w.rectangle("A", ("Comp-PE-A", 2, 3e5)))).members["A"]
    assert np.array_equal(members, (run[1][:, 1] >= 2) & (run[1][:, 1] < 3e5))
    assert (run[1][:, 1] > 3e5).any()


def test_a_gate_on_a_compensated_channel_is_never_applied_to_raw_values(gated):
    gating = gated(w.sample(w.rectangle("A", ("Comp-PE-A", 900)), spill=None))
    assert "Comp-PE-A, and no matrix" in gating.unread["A"]


def test_a_compensated_channel_may_have_a_name_of_the_users(run, gated):
    text = w.sample(w.rectangle("A", ("Comp-PE-A", 900))).replace("Comp-PE-A", "CD4 unmixed")
    row = '<transforms:spillover data-type:parameter="PE-A"'
    text = text.replace(row, f'{row} userProvidedCompInfix="CD4 unmixed"')
    assert np.array_equal(gated(text).members["A"], run[1][:, 1] >= 900)


def test_a_not_whose_population_is_gone_has_a_copy_of_its_gate(run, gated):
    node = w.rectangle("A-", ("Comp-PE-A", 900)).replace("Population", "NotNode")
    node = node.replace("</Gate>", '</Gate><Dependents><Dependent name="A"/></Dependents>')
    assert np.array_equal(gated(w.sample(node)).members["A-"], run[1][:, 1] < 900)
    moved = gated(w.sample(node, w.rectangle("A", ("Comp-PE-A", 50))))
    assert np.array_equal(moved.members["A-"], run[1][:, 1] < 50)


def test_time_and_gain_are_in_flowjos_units(tmp_path, gated):
    fcs, _ = w.run(tmp_path / "run.fcs", TIMESTEP=0.01, P2G=2)
    keywords = {"$P1N": "Time", "$TIMESTEP": 0.01, "$P2N": "FSC-A", "$P2G": 2, "$P2R": 262144}
    axes = {"Time": ("linear", {"minRange": 0, "maxRange": 60, "gain": 0.02})}
    gates = [w.rectangle("T", ("Time", 10.01, 20.01)), w.rectangle("F", ("FSC-A", 100000))]
    members = gated(w.sample(*gates, keywords=keywords, axes=axes), fcs=fcs).members
    assert np.flatnonzero(members["T"]).tolist() == list(range(501, 1001))
    assert np.array_equal(members["F"], read_fcs(fcs).stored[:, 1] >= 100000)


def test_a_gate_that_cannot_be_read_is_named_and_costs_no_other(gated):
    curly = w.population("Q1", "CurlyQuad", w.dimension("PE-A", 5), w.rectangle("Kid", ("PE-A", 5)))
    others = [w.rectangle("Derived", ("tSNE", 0)), w.polygon("Odd", w.DYES, w.HOOK)]
    gating = gated(
        w.sample(curly, *others, w.rectangle("Fine", ("PE-A", 5), count=9), scale="unknown")
    )
    assert list(gating.members) == ["Fine"]
    words = ["CurlyQuad", "rests on 'Q1'", "no one channel 'tSNE'", "miltenyi scale", "against 9"]
    assert all(word in note for word, note in zip(words, gating.notes[1:], strict=True))
    with pytest.raises(InputError, match="CurlyQuad"):
        gating.prepare(parent="Kid")


def test_gates_go_by_the_shortest_name_that_is_theirs_alone(gated):
    gating = gated(w.sample(*w.TREE))
    assert gating.names[:3] == ["Cells", "Hook", "Hook/Bright"]
    assert gating.find("cells/oval/bright") == "Oval/Bright"
    with pytest.raises(InputError, match="Hook/Bright, Oval/Bright"):
        gating.find("Bright")


def test_samples_match_by_keywords_before_names(tmp_path, gated):
    def entry(name, low, **keywords):
        return w.sample(w.rectangle("A", ("Time", low)), name=name, keywords=keywords)

    fcs, _ = w.run(tmp_path / "run.fcs", GUID="g2")
    entries = [entry("run.fcs", 1000, GUID="g1"), entry("renamed.fcs", 2000, GUID="g2")]
    assert gated(*entries, fcs=fcs).members["A"].sum() == 1000
    assert gated(entry("a.fcs", 10), entry("RUN.fcs", 20), fcs=fcs).members["A"].sum() == 2980
    assert "is not in w.wsp" in gated(entry("a.fcs", 10), entry("b.fcs", 10), fcs=fcs).notes[0]
    with pytest.raises(InputError, match=r"gates differ among a\.fcs, b\.fcs"):
        gated(entry("a.fcs", 10), entry("b.fcs", 20), fcs=fcs)


def test_a_name_matches_in_either_unicode_form(tmp_path, gated):
    fcs, _ = w.run(tmp_path / "Mu\u0308ller.fcs", FIL="1.fcs")
    names = {"a.fcs": 10, "M\xfcller.fcs": 20}
    entries = [w.sample(w.rectangle("A", ("Time", low)), name=n) for n, low in names.items()]
    assert gated(*entries, fcs=fcs).members["A"].sum() == 2980


def test_a_new_file_is_not_given_one_of_several_edited_matrices(gated):
    entries = [w.sample(*w.TREE, name=f"{x}.fcs", spill=((1, x), (0, 1))) for x in (0.1, 0.3)]
    with pytest.raises(InputError, match="matrices differ"):
        gated(*entries)


def test_a_label_is_what_was_asked_for_whatever_else_the_sample_has(gated):
    hook = w.polygon("Hook", w.DYES, w.HOOK, w.rectangle("Bright", ("Comp-PE-A", 700)))
    for gates in (w.TREE, [hook]):
        assert gated(w.sample(*gates)).classes(["hook/bright"], None)[0].names[0] == "Hook/Bright"
    assert gated(w.sample(w.rectangle("NK1_1+", ("Time", 9)))).find("NK1/1+") == "NK1_1+"


def test_another_run_keeps_its_own_matrix_unless_the_user_made_one(tmp_path, gated):
    fcs, dyes = w.run(tmp_path / "other.fcs", spill=((1, 0.4), (0.3, 1)))
    gate = w.rectangle("A", ("Comp-PE-A", 900))
    assert np.array_equal(gated(w.sample(gate), fcs=fcs).members["A"], dyes[:, 1] >= 900)
    assert gated(w.sample(gate, spill=((1, 0), (0, 1))), fcs=fcs).spillover.matrix[0] == (1, 0)


def test_populations_as_labels(gated):
    gating = gated(w.sample(*w.TREE))
    classes, codes = gating.classes(["Q2", "Q2-"], "Hook")
    assert classes.names == ["Q2", "Q2-", "ungated"]
    assert np.array_equal(codes == 0, gating.members["Q2"][gating.members["Hook"]])
    assert "outside Hook" in classes.notes[0]
    _, codes = gating.classes(["Q2", "Oval"], None, as_one=True)
    assert np.array_equal(codes == 0, gating.members["Either"])
    assert gating.classes([], "Oval")[0].names[0] == "Oval/Bright"
    with pytest.raises(InputError, match="also in Q2"):
        gating.classes(["Q2", "Both"], None)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><Workspace>&e;</Workspace>', "DOCTYPE"),
        ('<!DOCTYPE a [<!ENTITY e "x"><!ENTITY f "&e;&e;">]><Workspace n="&f;"/>', "DOCTYPE"),
        ('<Workspace flowJoVersion="7.6.5"/>', "before FlowJo 10"),
        ("<Workspace><SampleList>", "cut short"),
        ("<a>" * 1000 + "</a>" * 1000, "not a FlowJo 10 workspace"),
        ("<html/>", "neither"),
        ("", "not a FlowJo 10 workspace"),
    ],
    ids=range(7),
)
def test_other_files_are_refused(tmp_path, text, reason):
    (tmp_path / "w.wsp").write_text(text)
    with pytest.raises(InputError, match=reason):
        read_workspace(tmp_path / "w.wsp")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["flowjo", "gatingml"])
def test_a_damaged_workspace_is_read_or_refused_in_words(tmp_path, run, kind):
    from lxml import etree

    path, sample = w.write_workspace(tmp_path / "w.wsp", w.sample(*w.TREE)), read_fcs(run[0])
    if kind == "gatingml":
        path, sample = (
            shared_file("gatingml_data1_gates.xml"),
            read_fcs(shared_file("gatingml_data1.fcs")),
        )
    rng, content, unread = np.random.default_rng(0), path.read_bytes(), 0
    junk = ["", "0", "-1", "nan", "inf", "-inf", "1e308", "1e-320", "x", "Cells/Either", "And1"]
    for _ in range(400 if kind == "flowjo" else 100):
        root = etree.fromstring(content)
        for _ in range(4 if kind == "flowjo" else 12):
            elements = root.findall(".//*")
            element = elements[rng.integers(len(elements))]
            if element.keys() and rng.random() < 0.8:
                element.set(str(rng.choice(element.keys())), str(rng.choice(junk)))
            elif len(element) < 9 and len(elements) > 200:
                element.getparent().remove(element)
        (tmp_path / "damaged.xml").write_bytes(etree.tostring(root))
        try:
            gating = read_workspace(tmp_path / "damaged.xml").gating(sample)
            assert sorted([*gating.members, *gating.unread]) == sorted(gating.names)
            unread += bool(gating.unread)
        except InputError:
            continue
    assert unread > 20
