"""Polygons: proofs on middling inputs, small gaps on large ones, and a second thread's gain."""

import os
import pickle
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np

import kgon
from benchmarks.harness import case, fastest, solve, timed, verdict
from benchmarks.wide import make
from tests.inputs import blobs, noise, table
from tests.twins import highs


def two_threads(family, points, weights, **options):
    """A solution, and its verdict with the gain over one thread."""
    solution, seconds = solve(family, points, weights, n_jobs=2, **options)
    alone, slower = timed(
        kgon.maximize, family, points, weights, **{"gap": 0, "time_limit": 120} | options, n_jobs=1
    )
    assert solution.stopped or alone.region == solution.region
    return solution, f"{verdict(solution, seconds)}; two threads {slower / seconds:.2f}× one"


@case
def beside_highs():
    (value, proven), peer = timed(highs.solve, *blobs(80), 3, time_limit=90)
    solution, seconds = solve(kgon.Polygons(3), *blobs(80))
    assert solution.value >= value
    ratio = f"{'' if proven else 'over '}{peer / seconds:,.0f}× faster"
    yield "triangle, blobs 80", f"{ratio}: {verdict(solution, seconds)}; HiGHS {peer:.3g} s"


@case
def middling():
    for sides in range(2, 9):
        yield f"{sides} sides, blobs 1,000", verdict(*solve(kgon.Polygons(sides), *blobs(1000)))
    yield "4 sides, pure noise 1,000", verdict(*solve(kgon.Polygons(4), *noise(1000)))
    yield "any convex set, blobs 3,000", verdict(*solve(kgon.Polygons(None), *blobs(3000)))


@case
def natural_killer_cells():
    points, weights = table("bodenmiller_pbmc.csv.gz", "cell_type", "nk", ["CD7", "CD3"])
    rows = np.random.default_rng(0).choice(len(points), 2000, replace=False)
    measured = verdict(*solve(kgon.Polygons(6), points[rows], weights[rows]))
    yield "6 sides, Bodenmiller `nk`, 2,000 rows", measured


def real_tables():
    yield (
        "SDSS `quasar`",
        (4, 3),
        table("sdss_point_sources.csv", "class", "quasar", ["u_g", "g_r"]),
    )
    yield "SDSS `star`", (4,), table("sdss_point_sources.csv", "class", "star", ["r_i", "i_z"])
    markers = table("bodenmiller_pbmc.csv.gz", "cell_type", "nk")[0][:, 6:8]
    clusters = table("bodenmiller_pbmc_clusters.csv", "cluster", "0")[1]
    yield "Bodenmiller cluster `0`", (4,), (markers, clusters)
    yield "skin", (4,), table("skin_segmentation.csv.gz", "class", "skin", ["B", "R"])


def released_seconds(sides, points, weights):
    """The same solve in the checkout that KGON_BASELINE names."""
    source = Path(os.environ["KGON_BASELINE"], "src")
    script = (
        "import pickle, sys, kgon; sides, *rows = pickle.load(sys.stdin.buffer)\n"
        "for limit in (2, 60):\n"
        "    found = kgon.maximize(kgon.Polygons(sides), *rows, gap=0, time_limit=limit)\n"
        "print(found.seconds)"
    )
    path = os.pathsep.join([str(source), os.environ.get("PYTHONPATH", "")])
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        input=pickle.dumps((sides, points, weights)),
        env=os.environ | {"PYTHONPATH": path},
    )
    return float(output)


@case
def real():
    ratios = []
    for name, sizes, rows in real_tables():
        for sides in sizes:
            solution, seconds = fastest(kgon.Polygons(sides), *rows)
            measured = verdict(solution, seconds)
            if "KGON_BASELINE" in os.environ:
                ratios.append(released_seconds(sides, *rows) / seconds)
                measured += f"; {ratios[-1]:.1f}× the baseline"
            yield f"{sides} sides, {name}", measured
    if ratios:
        yield "the geometric mean of those", f"{statistics.geometric_mean(ratios):.1f}×"


@case
def large_majority():
    points, weights = table("sdss_point_sources.csv", "class", "quasar", ["u_g", "g_r"])
    polygons = kgon.Polygons(4)
    ruled_out = solve(polygons, points, -weights, beat=6267)[1]
    yield "4 sides, SDSS without `quasar`, ruled out", f"{ruled_out:.3g} s"
    yield "the same, proven", verdict(*solve(polygons, points, -weights))
    heavy = np.where(weights > 0, 30, -1)
    yield "4 sides, SDSS `quasar` at 30 times the weight", verdict(*solve(polygons, points, heavy))


@case
def uneven_scales():
    polygons = kgon.Polygons(4)
    for count, width in ((1000, 1e-9), (10_000, 1e-4)):
        points, weights = blobs(count)
        found = solve(polygons, points @ [[1, 0.7], [0, width]], weights)
        yield f"4 sides, blobs {count:,} within {width:g} of a slanted line", verdict(*found)
    points, weights = blobs(1000)
    nested = points * 100.0 ** -(np.arange(1000) % 4)[:, None]
    yield "4 sides, blobs 1,000 at four scales", verdict(*solve(polygons, nested, weights))
    points, weights = blobs(300_000)[0], np.where(np.arange(300_000) < 12, 25_000, -1)
    found = solve(polygons, points, weights, gap=0.02)
    yield "4 sides, 12 heavy positives among 300,000, to 2%", verdict(*found)


@case
def ten_thousand():
    yield "4 sides, blobs 10,000", two_threads(kgon.Polygons(4), *blobs(10_000))[1]
    for sides in (2, 3):
        yield (
            f"{sides} sides, blobs 10,000",
            verdict(*solve(kgon.Polygons(sides), *blobs(10_000))),
        )
    measured = verdict(*solve(kgon.Polygons(4), *noise(10_000), time_limit=30))
    yield "4 sides, pure noise 10,000", measured


@case
def a_hundred_thousand():
    measured = verdict(*solve(kgon.Polygons(8), *blobs(100_000)))
    yield "8 sides, blobs 100,000", measured


@case
def a_million_closely():
    measured = verdict(*solve(kgon.Polygons(4), *blobs(1_000_000), gap=0.001, time_limit=10))
    yield "4 sides, blobs 1,000,000, to 0.1%", measured


@case
def a_million_awkward():
    for kind in ("heavy tails", "1% positives", "far outlier", "real weights", "separable"):
        found = solve(kgon.Polygons(4), *make(kind, 1_000_000, 2), gap=0.02, time_limit=10)
        yield f"4 sides, {kind}, 1,000,000, to 2%", verdict(*found)


@case
def a_million():
    points, weights = blobs(1_000_000)
    for sides in (4, 6):
        final, measured = two_threads(kgon.Polygons(sides), points, weights, gap=0.02)
        early = kgon.maximize(kgon.Polygons(sides), points, weights, time_limit=1)
        measured += f"; after 1 s {1 - early.value / final.value:.2%} short"
        yield f"{sides} sides, blobs 1,000,000, to 2%", measured
