"""Sampling and recounting, on tables that `--sample` makes count as large."""

from types import SimpleNamespace

import duckdb
import numpy as np
import pytest

from kgon import InputError, Region
from kgon.io.load import load_dataset
from kgon.io.options import ReadOptions
from kgon.learn.objectives import OBJECTIVES
from kgon.learn.strata import Strata
from kgon.model.scores import Scores
from tests.commands import kgon, planted, write_planted

BOX = ("--label", "kind", "--positive", "in", "--shape", "box", "--columns", "x,y")
BOX += ("--time-limit", "inf")


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    path = write_planted(tmp_path_factory.mktemp("large") / "t.csv", 20_000, flips=2000)
    with path.open("a") as file:
        file.write("0,,0,in\n" * 3 + "0,0,0,\n" * 2)
    duckdb.sql(f"COPY (FROM '{path}') TO '{path.with_suffix('.parquet')}'")
    return path, path.with_suffix(".parquet")


@pytest.mark.parametrize("objective", ["errors", "balanced", "f1"])
def test_counts_are_exact_and_only_proofs_are_bounds(tables, capsys, objective):
    options = (*BOX, "--objective", objective, "--json")
    exact = kgon(capsys, "fit", tables[0], *options, "--gap", 0).json
    result, same = (kgon(capsys, "fit", x, *options, "--sample", 400).json for x in tables)
    assert result["region"] == same["region"]
    points, inside = planted(20_000, flips=2000)
    errors = (Region.from_dict(result["region"]).contains(points[:, :2]) != inside).sum()
    assert (result["rows"], result["errors"], result["left_out"]) == (20_000, errors, 5)
    assert 300 < result["sample"]["rows"] < 500
    assert result["value"] <= exact["value"] <= result["bound"]
    assert not result["optimal"]
    ordered = [result["sample"]["likely_score_bound"], exact["score"], result["score"]]
    assert ordered == sorted(ordered, reverse=objective == "f1")


def test_the_guarantee_is_named(tables, capsys):
    text = kgon(capsys, "fit", tables[1], *BOX, "--sample", 400).out
    assert "nothing is proven of the file" in text
    assert "optimal" not in text


def test_held_out_rows_are_never_trained_on(tables, capsys):
    options = (*BOX, "--sample", 19_990, "--holdout", 0.3, "--json")
    result = kgon(capsys, "fit", tables[1], *options).json
    assert 5700 < result["holdout"]["rows"] < 6300
    assert 19_950 < result["holdout"]["rows"] + result["sample"]["rows"] <= 20_000
    training, test = load_dataset(tables[1], ReadOptions("kind", sample=19_990)).split(0.3, 0)
    assert len(training.complete_in([0, 1]).points) == result["sample"]["rows"]
    assert 0 <= result["holdout"]["rows"] - len(test.complete_in([0, 1]).points) < 30


def test_a_rare_class_at_the_end_of_a_file_is_drawn(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,kind\n" + "0.5,out\n" * 50_000 + "1.5,in\n" * 40)
    dataset = load_dataset(path, ReadOptions("kind", sample=1000, positive=["in"], binary=True))
    assert np.count_nonzero(dataset.codes == dataset.targets[0]) == 40
    with path.open("a") as file:
        file.write("many,out\n")
    with pytest.raises(InputError, match=r"row 50,041 .* 'many'"):
        load_dataset(path, ReadOptions("kind", sample=1000))


def test_a_column_whose_gaps_are_all_at_the_start_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("kgon.io.load_table._HEAD_ROWS", 100)
    rows = "0.5,0.5,,,a\n" * 100 + "0.5,0.5,0.5,,b\n" * 900
    (path := tmp_path / "t.csv").write_text("x,y,late,never,kind\n" + rows)
    assert load_dataset(path, ReadOptions("kind", sample=100)).names == ["x", "y", "late"]


@pytest.mark.parametrize("objective", ["errors", "balanced", "fbeta"])
def test_the_likely_bound_fails_no_more_often_than_delta(objective):
    """A family of one shape is the worst case: no other shape can flatter the sample."""
    rng = np.random.default_rng(0)
    strata = Strata(30_000, 70_000, 500, 500)

    def score(found, admitted):
        scores = Scores(found, admitted, 30_000 - found, 70_000 - admitted)
        by_name = {"errors": scores.errors, "balanced": scores.balanced_error}
        return by_name.get(objective, scores.f_beta())

    truth, sign = score(15_000, 35_000), -1 if objective == "fbeta" else 1
    failures = naive = 0
    for _ in range(1000):
        drawn = rng.hypergeometric([15_000, 35_000], [15_000, 35_000], 500) * strata.weights
        fit = SimpleNamespace(
            goal=OBJECTIVES[objective](1, 1), size_choices=1, score_bound=score(*drawn)
        )
        failures += sign * strata.likely_bound(fit) > sign * truth
        naive += sign * fit.score_bound > sign * truth
    assert failures <= 50 < 400 < naive
