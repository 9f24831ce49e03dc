import numpy as np
import pytest

from kgon.solvers.polygon import anchored, anchors, hull_anchors, local_search


@pytest.fixture(params=["hulls", "wedges", "fine cells", "cells before hulls"])
def method(request, monkeypatch):
    """Send small inputs down each of the ways that their size would otherwise decide."""
    cost = {"hulls": 0, "cells before hulls": 4e7}.get(request.param, np.inf)
    monkeypatch.setattr(hull_anchors, "cost", lambda task: cost)
    if request.param == "fine cells":
        monkeypatch.setattr(anchored, "_FEW_PAIRS", 0)
        monkeypatch.setattr(anchored, "_FEW_POINTS", 0)
        monkeypatch.setattr(anchored, "LAST_LEVEL", 6)
        monkeypatch.setattr(anchors, "_WORTH_HISTOGRAM", 0)
    if request.param == "cells before hulls":
        monkeypatch.setattr(anchors, "has_spare_side", lambda task, guess: False)
    return request.param


@pytest.fixture
def no_local_search(monkeypatch):
    """Local search finds most small optima, which would hide a bound that is too low."""

    def everything(task, *_):
        return local_search.counted(task, np.empty((0, 4)))

    for module in (anchored, hull_anchors, local_search):
        monkeypatch.setattr(module, "improved", everything)
    monkeypatch.setattr(hull_anchors, "_of_edges", everything)
