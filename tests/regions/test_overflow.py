"""Points near the largest float raise no warning, and depth agrees with `contains`."""

import numpy as np
import pytest

import kgon

POINTS = np.array([(x, y) for x in (-1.7e308, 0, 1.7e308) for y in (-1.7e308, 0.5, 1.7e308)])
PARTS = [
    kgon.Ball([1, 0], 2),
    kgon.Ball([-1e308, 0], 1e200),
    kgon.Polytope([[3, -2], [1, 1]], [1, 5]),
    kgon.Box([-1e308, 0], [1e308, np.inf]),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("region", [*PARTS, kgon.Union(PARTS[::2], 2)])
def test_far_points(region):
    inside = region.contains(POINTS)
    assert inside[4]
    assert (np.any([cuts.all(axis=0) for cuts in region.cuts(POINTS)], axis=0) == inside).all()
    depths = region.depth(POINTS)
    assert ((depths >= 0) == inside).all()
    assert ((depths < 0) == ~inside).all()
