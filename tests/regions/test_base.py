import pytest

import kgon


@pytest.mark.parametrize("points", [[["Ayr", 1]], [[{}, 1]], [[1, 2], [3]]])
def test_points_that_are_no_numbers_are_refused_as_input(points):
    box = kgon.Box([0, 0], [1, 1])
    with pytest.raises(kgon.InputError, match="real numbers"):
        box.contains(points)
    with pytest.raises(kgon.InputError, match="real numbers"):
        kgon.plot.plot_fit(box, points, [True] * len(points))
