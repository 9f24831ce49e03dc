"""Shattering, convex subsets and the rectangle game."""

import numpy as np

import kgon
from benchmarks.harness import case, timed
from kgon import theory
from kgon.theory.game import DISTRIBUTIONS
from tests.inputs import blobs


@case
def convex_subset():
    theory.largest_convex_subset(blobs(10)[0])
    grid = np.argwhere(np.ones((40, 25)))
    for name, points in [("blobs 1,000", blobs(1000)[0]), ("a 40 × 25 grid", grid)]:
        corners, seconds = timed(theory.largest_convex_subset, points)
        yield f"largest convex subset, {name}", f"{seconds:.3g} s, {len(corners)} points"


@case
def sixteen_points():
    family = kgon.Polyhedra(4)
    verdict, seconds = timed(theory.shatters, family, theory.example_points(family))
    answer = "shattered" if verdict else "not shattered"
    yield "tetrahedra, all labellings of 16 points", f"{seconds:.3g} s, {answer}"


@case
def rectangle_game():
    for name in DISTRIBUTIONS:
        game, seconds = timed(theory.rectangle_game, rounds=10_000, distribution=name)
        measured = f"{seconds:.3g} s, {game.failure_rate:.2%} of rounds fail"
        yield f"rectangle game, 10,000 rounds, {name}", measured
