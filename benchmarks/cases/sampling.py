"""Halving against random draws, judged by the exact solver."""

import numpy as np

import kgon
from benchmarks.harness import case, timed
from kgon.sampling import halving_sample, random_sample, worst_error
from tests.inputs import blobs


@case
def halving():
    family, (points, weights) = kgon.Halfspaces(), blobs(100_000)
    halving_sample(family, *blobs(100), 10)  # loads and compiles kernels
    errors, seconds = {}, {}
    for draw in (halving_sample, random_sample):
        runs = [timed(draw, family, points, weights, 1000, seed=seed) for seed in range(3)]
        errors[draw] = np.mean([worst_error(sample, points, weights) for sample, _ in runs])
        seconds[draw] = max(took for _, took in runs)
    ours, theirs = errors[halving_sample], errors[random_sample]
    yield (
        "halving against random, 1,000 of blobs 100,000, mean of 3 seeds",
        f"{ours / theirs:.2f} of the worst halfplane error ({ours:.4f} against {theirs:.4f}); "
        f"{seconds[halving_sample]:.2g} s",
    )
