"""Panels of gates, as cytometrists draw them."""

import numpy as np
import pytest

from kgon import GatingClassifier
from kgon.io import read_fcs
from kgon.model.scores import Scores
from kgon.plot import plot_gates
from kgon.plot.panels import Panel, PanelAxis
from tests.fcs_files import stained


def test_axes_are_in_the_instruments_units_and_held_out_panels_have_their_own_figures(tmp_path):
    path, dyes = stained(tmp_path / "run.fcs")
    _, points, transforms, _ = read_fcs(path).prepare(["CD3", "CD4/8"])
    labels = (dyes > 1000).all(axis=1)
    model = GatingClassifier(1).fit(points[:300], labels[:300])
    labels[300:310] = True
    held_out = points[300:], labels[300:]
    training, test = plot_gates(
        model.chains_, points[:300], labels[:300], transforms=transforms, held_out=held_out
    ).axes
    assert (training.get_xlabel(), training.get_ylabel()) == ("CD3 (FITC-A)", "CD4/8 (PE-A)")
    ticks = {text.get_text(): text.get_position()[0] for text in training.get_xticklabels()}
    assert (ticks["0"], ticks["10³"]) == (0, pytest.approx(np.arcsinh(1000 / 150)))
    scores = Scores.count(model.predict(points[300:]), labels[300:])
    assert f"Held out, gate 1 of 1: True\nyield {scores.recall:.1%}" in test.get_title("left")
    assert "yield 100.0%" in training.get_title("left")
    assert test.texts[0].get_text() == f"{scores.selected} ({scores.selected}%)"


def test_thinning_keeps_every_event_of_a_rare_target():
    points, target = np.random.default_rng(0).random((200_000, 2)), np.arange(200_000) < 7
    panel = Panel.of(
        "", [PanelAxis("", None, np.array([0, 1]))] * 2, points, target, np.ones(200_000)
    )
    assert (panel.targets == points[:7]).all()
    assert len(panel.dots) < 25_000
