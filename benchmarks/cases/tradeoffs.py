"""The frontier, objectives and scans, the last beside pyscan."""

import numpy as np
from scipy.special import rel_entr
from scipy.stats import binomtest

import kgon
from benchmarks.harness import case, timed
from kgon.learn import fit_shape
from tests.inputs import blobs, table

POLYGONS = kgon.Polygons(4)


def labelled(points, weights):
    return points, weights > 0


def quasars():
    return labelled(*table("sdss_point_sources.csv", "class", "quasar", ["u_g", "g_r"]))


@case
def frontier():
    for name, rows, gap in (
        ("SDSS `quasar`", quasars(), 0.01),
        ("blobs 1,000,000", labelled(*blobs(10**6)), 0.02),
    ):
        kgon.frontier(POLYGONS, *rows, time_limit=3)
        curve, taken = timed(kgon.frontier, POLYGONS, *rows, gap=gap, time_limit=30)
        measured = f"{taken:.3g} s, {len(curve.shapes)} shapes, within {curve.gap:.4f} of yield"
        yield f"frontier, 4 sides, {name}, to {gap}", measured


@case
def objectives():
    for name, family, rows in (
        ("4 sides, SDSS `quasar`", POLYGONS, quasars()),
        ("box, blobs 100,000", kgon.Boxes(), labelled(*blobs(100_000))),
    ):
        options = {"inside": True, "time_limit": 10}

        def fastest(objective, family=family, rows=rows, options=options):
            runs = [timed(fit_shape, family, *rows, objective=objective, **options) for _ in "123"]
            return min(runs, key=lambda run: run[1])

        _, errors = fastest("errors")
        ratios = []
        for objective in ("balanced", "fbeta", "mcc", "entropy", "significance"):
            fit, seconds = fastest(objective)
            ratios.append(
                f"{objective} {seconds / errors:.1f}×{' (open)' * (not fit.solution.optimal)}"
            )
        yield f"objectives, {name}", f"errors {errors:.2g} s; {', '.join(ratios)}"


def pyscan_inside(noun, points, cases):
    """The points in pyscan's exact best shape under the Poisson model, and its seconds."""
    import pyscan

    net = [pyscan.Point(*point, 1.0) for point in points]
    classes = [[pyscan.WPoint(1.0, *point, 1.0) for point in x] for x in (points[cases], points)]
    if noun == "box":
        grid = pyscan.Grid(len(points), *classes)
        found, seconds = timed(pyscan.max_subgrid, grid, pyscan.KULLDORF)
        shape = grid.toRectangle(found)
    else:
        scan = pyscan.max_disk if noun == "ball" else pyscan.max_halfplane
        (shape, _), seconds = timed(scan, net, *classes, pyscan.KULLDORF)
    return np.array([shape.contains(point) for point in net]), seconds


def race(family, count):
    points, cases = labelled(*blobs(count))
    runs = [timed(kgon.scan, family, points, cases, np.ones(count), permutations=0) for _ in "123"]
    found, seconds = min(runs, key=lambda run: run[1])
    inside, peer = pyscan_inside(family.noun, points, cases)
    shares = np.array([inside[cases].mean(), inside.mean()])
    statistic = cases.sum() * (rel_entr(*shares) + rel_entr(*1 - shares))
    measured = f"{peer / seconds:,.0f}×: {seconds:.2g} s, statistic {found.statistic:.2f}"
    measured += f"{', optimal' * found.optimal}; pyscan {peer:.3g} s, {statistic:.2f}"
    return f"scan, {family.noun}, blobs {count:,}", measured


@case
def pyscan():
    """At about the largest sizes that pyscan finishes in 30 s."""
    yield race(kgon.Halfspaces(), 12_000)
    yield race(kgon.Boxes(), 330)
    yield race(kgon.Balls(), 790)


@case
def shuffles():
    rows = labelled(*table("chorley.csv", "cancer", "larynx"))
    kgon.scan(kgon.Balls(), *rows, permutations=9)
    found, seconds = timed(kgon.scan, kgon.Balls(), *rows, permutations=999)
    measured = f"{seconds:.3g} s, p = {found.p_value}, {found.chance.unsettled} unsettled"
    yield "scan, ball, chorley, 999 permutations", measured

    small = 0
    for seed in range(400):
        rng = np.random.default_rng([1, seed])
        points, people = rng.random((40, 2)), rng.integers(100, 1000, 40)
        options = {"permutations": 19, "seed": seed, "n_jobs": 1}
        found = kgon.scan(kgon.Boxes(), points, rng.poisson(people / 200), people, **options)
        small += found.p_value <= 0.05
    low, high = binomtest(small, 400).proportion_ci()
    measured = f"p ≤ 0.05 in {small / 400:.1%} ({low:.1%} to {high:.1%})"
    yield "scan, box, 400 data sets with no cluster", measured
