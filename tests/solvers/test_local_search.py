import numpy as np

from kgon.solvers.local_search import LocalSearch, cheapest, descent
from kgon.solvers.search import Search


def test_restarts_keep_and_offer_the_best_until_patience_or_the_bound_ends_them():
    search, values = Search(np.array([9, -1])), iter([3, 5, 5, 4, 7, 9, 8])
    local = LocalSearch(search, None, lambda shape: [shape])
    local.restart(lambda: (next(values), local.tries), 100, patience=2)
    assert (local.value, local.shape, local.tries) == (5, 2, 4)  # a tie moves on
    assert search.best == (5, [1])
    local.restart(lambda: (next(values), local.tries), 100)
    assert (search.value, list(values)) == (9, [8])


def test_descent_takes_the_first_move_that_saves_enough():
    assert list(descent(10, lambda x: [x + 1, x - 1, x - 3, 0], abs, margin=1)) == [10, 7, 4, 1]


def test_each_rival_is_fitted_against_the_best_before_it():
    beats = []
    assert cheapest([8, 4, 6], lambda x, beat: beats.append(beat) or x - 1, abs, 5) == 3
    assert beats == [5, 5, 3]
    assert cheapest([], max, abs, 5) is None
