"""Chains of gates: what they find, what they prove, and how they stop."""

from itertools import combinations_with_replacement

import numpy as np
import pytest

from kgon import Box, InputError
from kgon.learn.gating import design
from kgon.learn.gating.fitting import fit_chains
from kgon.learn.gating.proof import Prover
from kgon.learn.gating.soft_chain import SoftChain
from kgon.learn.rows import Rows
from kgon.model.gates import Gate
from kgon.model.scores import Scores
from kgon.regions import Polytope
from kgon.solvers.budget import Budget
from tests.inputs import table
from tests.support import shared_file


def gate(points, positive, **options):
    return fit_chains(points, positive, {"cells": 1}, **{"time_limit": None} | options)["cells"]


def cells(count, flips=0.0, seed=0):
    """Positives lie above a diagonal in columns 1 and 4, and in a corner of columns 2 and 5."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, 6))
    inside = (points[:, 1] > points[:, 4]) & (points[:, 2] > -0.5) & (points[:, 5] < 0.5)
    return points, inside ^ (rng.random(count) < flips)


def f_score(predicted, positive, beta=1.0):
    return Scores.count(predicted, positive).f_beta(beta)


def test_planted_gates_are_found_through_noise_with_no_side_to_spare():
    points, positive = cells(1500, flips=0.03)
    chain = gate(points, positive, max_gates=4)
    assert {s.columns: s.shape for s in chain} == {(1, 4): "polygon of 1 side", (2, 5): "box"}
    fresh, truth = cells(5000, seed=1)
    assert f_score(chain.predict(fresh), truth) > 0.98
    for step, passed in zip(chain, chain.passes(points), strict=True):
        assert step.scores == Scores.count(passed, positive)
    assert chain.validation == pytest.approx(chain.score, abs=0.03)


def test_a_rare_population_among_many_columns_gets_one_simple_gate():
    points = np.random.default_rng(0).normal(size=(600, 60))
    points[:8, 57] += 7
    chain = gate(points, np.arange(600) < 8)
    assert [step.shape for step in chain] == ["box"]
    assert chain.steps[0].region.low[-1] > 2.5
    assert (chain.score, chain.validation) == (1, None)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_separable_classes_get_no_errors_in_any_units_and_beside_an_outlier(scale):
    points, positive = cells(400)
    points[np.argmin(positive)] = [0, -1e12, 0, 0, 0, 0]
    chain = gate((points + 1000) * scale, positive)
    assert chain.score == 1
    assert all(step.optimal for step in chain)
    for step in chain:
        assert step.region.to_dict()["digits"] < 17
        assert step.region.rounded(step.region.digits).describe() == step.region.describe()


def test_beta_trades_purity_for_yield():
    rng = np.random.default_rng(0)
    positive = np.arange(800) < 200
    points = rng.normal(size=(800, 1)) + 1.5 * positive[:, None]
    pure, full = (gate(points, positive, beta=beta).scores for beta in (0.3, 3))
    assert pure.precision > full.precision + 0.2
    assert full.recall > pure.recall + 0.3


@pytest.mark.parametrize("beta", [1e-6, 0.1])
def test_a_tiny_beta_gives_a_pure_gate_and_not_an_empty_one(beta):
    scores = gate(*cells(400, flips=0.05), beta=beta).scores
    assert scores.precision > 0.92
    assert scores.recall > 0.2


def test_a_gap_far_finer_than_the_spread_is_found():
    rng = np.random.default_rng(0)
    positive = np.arange(400) < 100
    points = rng.exponential(size=(400, 3)) * (rng.random((400, 3)) < 0.08)
    points[positive, 2] += 1e-4
    assert gate(points, positive).score > 0.85


def test_neither_row_order_nor_threads_nor_weights_for_repeats_matter():
    points, positive = cells(240, flips=0.05)
    points = points.round(1)
    counts = np.random.default_rng(0).integers(0, 3, 240)
    rows = np.random.default_rng(1).permutation(np.repeat(np.arange(240), counts))
    weighted = gate(points, positive, weights=counts, n_jobs=1)
    assert weighted == gate(points[rows], positive[rows], n_jobs=2)


def test_thinned_rows_still_give_the_planted_gates(monkeypatch):
    monkeypatch.setattr(design, "_DESIGN_ROWS", 1000)
    points, positive = cells(8000)
    positive &= points[:, 2] > 1.8
    chain = gate(points, positive)
    assert {step.columns for step in chain} == {(1, 4), (2, 5)}
    assert chain.score > 0.98


def test_a_thinned_sample_stands_for_all_rows():
    points, positive = cells(40_000)
    sampler = design.Design(
        Rows(points, positive), design.Settings(3, 1, None, *[False] * 3), Budget()
    )
    guide = SoftChain.of(5 * np.eye(points.shape[1] + 1)[[2]])
    thin, full = (sampler._drawn(most, guide)[0] for most in (4000, 40_000))
    assert len(thin.masses) == pytest.approx(4000, rel=0.05)
    assert thin.scores(guide).precision == pytest.approx(full.scores(guide).precision, abs=0.04)
    assert thin.scores(guide).error_rate == pytest.approx(full.scores(guide).error_rate, abs=0.02)


def test_distinct_rows_are_those_of_numpy():
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 3, (500, 5))
    merged = Rows(rows[:, :4] * 1.0, rows[:, 4]).merged()
    found = np.column_stack([merged.points, merged.labels, merged.weights]).tolist()
    assert sorted(found) == np.column_stack(np.unique(rows, axis=0, return_counts=True)).tolist()


def every_box(points):
    spans = [
        [(low <= x) & (x <= high) for low, high in combinations_with_replacement(np.unique(x), 2)]
        for x in points.T
    ]
    return [across & up for across in spans[0] for up in spans[1]]


def every_halfplane(points):
    """On a grid from 0 to 3, these directions and offsets give every one."""
    heights = [points @ [a, b] for a in range(-6, 7) for b in range(-6, 7)]
    return [height <= offset for height in heights for offset in np.unique(height)]


@pytest.mark.parametrize("exact", [False, True])
def test_no_gate_beats_a_bound_and_optimal_means_that_none_gains(exact):
    rng, claims = np.random.default_rng(0), []
    for case in range(12):
        points, beta = rng.integers(0, 4, (60, 4)) * 1.0, [1, 0.5, 2][case % 3]
        positive = (points[:, 0] + points[:, 1] < 4) & (points[:, 2] > 0) ^ (rng.random(60) < 0.2)
        weights = rng.random(60) + 0.5 if case % 2 else None
        gates = [Gate((0, 1), Polytope([[1, 1]], [3.5])), Gate((2, 3), Box([0.5, -1], [4, 2.5]))]
        prover = Prover(Rows(points, positive, weights), gates, beta)
        prover.settle(exact, Budget())
        steps = prover.steps()
        kept = [step.region.contains(points[:, step.columns]) for step in steps]
        for index, step in enumerate(steps):
            others = np.all([np.ones(60, bool), *kept[:index], *kept[index + 1 :]], axis=0)
            rivals = (every_box if step.shape == "box" else every_halfplane)(
                points[:, step.columns]
            )
            masks = np.unique(np.array(rivals) & others, axis=0)
            best = max(Scores.count(mask, positive, weights).f_beta(beta) for mask in masks)
            assert best <= step.bound + 1e-12
            assert step.optimal == (best <= steps[-1].scores.f_beta(beta) + 1e-12)
            claims.append(step.optimal)
    assert set(claims) == ({True} if exact else {True, False})


def test_a_gain_too_large_for_chance_replaces_a_gate():
    points, positive = cells(400, flips=0.02)
    gates = [Gate((1, 4), Polytope([[-1, 1]], [0])), Gate((2, 5), Box([0.7, -9], [9, 0.5]))]
    prover = Prover(Rows(points, positive), gates, 1.0)
    prover.settle(False, Budget())
    assert prover.gates[1].region.low[0] == pytest.approx(-0.5, abs=0.1)


def test_exact_gates_are_optimal_and_score_at_least_as_well_in_training():
    points, positive = cells(300, flips=0.1)
    exact = gate(points, positive, exact=True)
    assert all(step.optimal and step.bound == pytest.approx(exact.score) for step in exact)
    assert exact.score > gate(points, positive).score


def test_ctrl_c_keeps_the_gates_so_far_and_starts_no_more():
    points, positive = cells(6000, flips=0.2)

    pressed = []

    def impatient(progress):
        if progress.value and not pressed:
            pressed.append(progress)
            raise KeyboardInterrupt

    chains = fit_chains(points, positive, {"in": 1, "out": 0}, time_limit=None, progress=impatient)
    assert [chain.stopped for chain in chains.values()] == ["interrupt"] * 2
    assert chains["in"].score > 0.55
    assert not any(step.optimal for step in chains["in"])
    assert not chains["out"].predict(points).any()


def test_no_time_gives_a_chain_that_selects_and_claims_nothing():
    chain = gate(*cells(100), time_limit=0)
    assert (chain.stopped, chain.score) == ("time_limit", 0)
    assert [(step.bound, step.optimal) for step in chain] == [(1, False)]


def test_columns_that_say_nothing_give_an_open_gate():
    chain = gate(np.ones((30, 3)), np.arange(30) < 10)
    assert chain.predict(np.zeros((1, 3))).all()
    assert chain.steps[0].optimal


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_gates": 0}, "from 1 to 16, not 0"),
        ({"max_gates": 2.5}, "whole number"),
        ({"beta": -1}, "beta"),
        ({"time_limit": "soon"}, "time limit"),
        ({"weights": np.ones(3)}, "Weights must have shape"),
        ({"weights": np.arange(20) < 5}, "one class"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        gate(np.arange(40).reshape(20, 2), np.arange(20) < 5, **options)


def test_quasars_on_unseen_rows():
    shared_file("sdss_point_sources.csv")
    points, weights = table("sdss_point_sources.csv", "class", "quasar")
    chain = gate(points[::2], weights[::2] > 0, max_gates=2)
    assert f_score(chain.predict(points[1::2]), weights[1::2] > 0) > 0.86
