"""Gating-ML as Cytobank writes it."""

import numpy as np
import pytest

from kgon.io import read_fcs, read_workspace
from tests import workspaces as w

UNUSED_MATRIX = """<transforms:spectrumMatrix transforms:id="Spill_1">
    <transforms:fluorochromes><data-type:fcs-dimension data-type:name="Comp_PE-A"/>
    </transforms:fluorochromes>
    <transforms:detectors><data-type:fcs-dimension data-type:name="PE-A"/></transforms:detectors>
    <transforms:spectrum><transforms:coefficient transforms:value="2"/></transforms:spectrum>
    </transforms:spectrumMatrix>"""


def element(kind, key, content, **facts):
    notes = "".join(f"<{name}>{value}</{name}>" for name, value in facts.items())
    notes = f"<data-type:custom_info><cytobank>{notes}</cytobank></data-type:custom_info>"
    return f'<gating:{kind} gating:id="{key}">{notes}{content}</gating:{kind}>'


def gate(name, channel, low, file="", **facts):
    side = w.dimension(channel, low).replace(" ", ' gating:compensation-ref="FCS" ', 1)
    facts |= {"name": name, "gate_id": name, "fcs_file_filename": file}
    return element("RectangleGate", f"Gate_{name}{file}", side, **facts)


def population(name, *gates):
    terms = "".join(
        f'<gating:gateReference gating:ref="Gate_{each.lstrip("-")}" '
        f'gating:use-as-complement="{str(each[0] == "-").lower()}"/>'
        for each in gates
    )
    return element("BooleanGate", f"GateSet_{name}", f"<gating:and>{terms}</gating:and>", name=name)


@pytest.fixture
def gated(tmp_path):
    def gated(*parts, name="a.fcs"):
        (fcs, dyes), path = w.run(tmp_path / name), tmp_path / "gates.xml"
        path.write_text(f"<gating:Gating-ML {w.SPACES}>{''.join(parts)}</gating:Gating-ML>")
        return read_workspace(path).gating(read_fcs(fcs)), dyes

    return gated


def test_populations_make_a_tree_and_keep_their_names(gated):
    gates = gate("T", "FITC-A", 500), gate("CD4", "PE-A", 900), gate("Late", "Time", 1000)
    populations = population("CD4-", "-CD4", "T"), population("T", "T", "T")
    gating, dyes = gated(*gates, *populations, population("Late CD4", "T", "CD4", "Late"))
    assert gating.parents == {
        "T": None,
        "CD4-": "T",
        "Late CD4 gate 1": "T",
        "Late CD4": "Late CD4 gate 1",
    }
    t_cells, helpers = dyes[:, 0] >= 500, dyes[:, 1] >= 900
    assert np.array_equal(gating.members["CD4-"], t_cells & ~helpers)
    assert np.array_equal(gating.members["Late CD4"], t_cells & helpers & (np.arange(3000) >= 1000))


@pytest.mark.parametrize(("name", "low"), [("a.fcs", 500), ("b.fcs", 9000)])
def test_a_file_takes_the_gate_that_was_tailored_to_it(gated, name, low):
    gates = gate("T", "FITC-A", 500), gate("T", "FITC-A", 9000, "b.fcs")
    gating, dyes = gated(*gates, population("T", "T", "T"), name=name)
    assert gating.names == ["T"]
    assert np.array_equal(gating.members["T"], dyes[:, 0] >= low)
    assert ("tailored to this file" in gating.note) == (name == "b.fcs")


def test_a_gate_that_is_tailored_to_populations_is_named(gated):
    tailored = gate("T", "FITC-A", 500, tailored_per_population="true")
    assert "tailored" in gated(tailored, population("T", "T", "T"))[0].unread["T"]


def test_a_matrix_that_no_gate_uses_is_not_learnt_with(gated):
    gating, _ = gated(UNUSED_MATRIX, gate("T", "FITC-A", 500))
    transforms = gating.prepare().transforms
    assert (transforms.spillover.matrix, transforms.keeps_matrix) == (w.SPILL, False)
