"""AnnData files, in and out."""

import numpy as np
import pytest
from scipy import sparse

from kgon.io.tables import h5ad
from tests.commands import kgon, planted

anndata, pd = pytest.importorskip("anndata"), pytest.importorskip("pandas")
POINTS, INSIDE = planted(300)


def write(path, form=np.asarray):
    obs = pd.DataFrame(index=[f"cell{n}" for n in range(300)])
    obs["kind"] = pd.Categorical(
        np.where(INSIDE, "in/side", np.where(POINTS[:, 0] > 1.21, "b", "c"))
    )
    obs["donor"], obs["x"], obs["leak"] = np.arange(300) % 3, 1.0, INSIDE + POINTS[:, 2] / 9
    obs.loc["cell0", "kind"] = None
    layers = {"scaled": form(np.float32(POINTS))}
    var = pd.DataFrame(index=["x", "y", "noise"])
    anndata.AnnData(form(9 * POINTS), obs, var, {"a": 1}, layers=layers).write_h5ad(path)
    return path


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_a_layer_goes_in_and_memberships_come_out_in_a_copy(capsys, tmp_path, form):
    path, model, copy = write(tmp_path / "a.h5ad", form), tmp_path / "m.json", tmp_path / "b.h5ad"
    before = path.read_bytes()
    options = ["--label", "kind", "--group", "donor", "--layer", "scaled", "--output", model]
    result = kgon(capsys, "gate", path, *options, "--json").json
    assert (result["candidate_columns"], result["left_out"]) == (["x", "y", "noise"], 1)
    assert [group["name"] for group in result["populations"][0]["groups"]] == ["0", "1", "2"]
    assert kgon(capsys, "predict", model, path, "--output", copy).status == 0
    old, new = anndata.read_h5ad(path), anndata.read_h5ad(copy)
    assert (new.obs["in_in_side"][1:] == INSIDE[1:]).all()  # by the layer that the model recalls
    assert ((new.obs["prediction"] == "in/side")[1:] == INSIDE[1:]).all()
    assert new.obs[old.obs.columns].equals(old.obs)
    assert (new.uns, (new.X != old.X).sum(), path.read_bytes()) == (old.uns, 0, before)


def test_of_many_variables_only_the_named_are_read(capsys, tmp_path, monkeypatch):
    monkeypatch.setattr(h5ad, "_MOST_VARIABLES", 2)
    command = ["gate", write(tmp_path / "a.h5ad"), "--label", "kind", "--positive", "b"]
    kgon(capsys, *command).assert_refused("3 variables", "--columns")
    assert kgon(capsys, *command, "--columns", "noise,X", "--json").json["errors"] == 0


def test_bad_input_is_named(capsys, tmp_path):
    path = write(tmp_path / "a.h5ad")
    kgon(capsys, "gate", path, "--label", "kind", "--layer", "raw").assert_refused("X, scaled")
    kgon(capsys, "gate", path, "--label", "type").assert_refused("no column 'type'", "kind")
    path.write_bytes(path.read_bytes()[:3000])
    kgon(capsys, "gate", path, "--label", "kind").assert_refused("damaged or cut short")
