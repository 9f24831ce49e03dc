"""Halfspaces and balls, beside pyscan."""

import numpy as np

import kgon
from benchmarks.harness import case, fastest, solve, timed, verdict
from benchmarks.wide import make
from tests.inputs import blobs, table, tied

HALFSPACES = kgon.Halfspaces()


def pyscan_best(points, weights):
    """The recounted value of pyscan's exact halfspace, and its seconds. The classes are equal."""
    import pyscan

    plain, weighted, scan = {
        2: (pyscan.Point, pyscan.WPoint, pyscan.max_halfplane),
        3: (pyscan.Point3, pyscan.WPoint3, pyscan.max_halfspace),
    }[points.shape[1]]
    net = [plain(*point, 1.0) for point in points]
    classes = [[weighted(1.0, *point, 1.0) for point in points[weights == w]] for w in (1, -1)]
    (shape, _), seconds = timed(scan, net, *classes, pyscan.DISC)
    inside = np.array([shape.contains(point) for point in net])
    return max(weights @ inside, weights @ ~inside), seconds


def race(name, family, points, weights):
    solution, seconds = fastest(family, points, weights)
    value, peer = pyscan_best(points, weights)
    measured = f"{peer / seconds:,.0f}×: {verdict(solution, seconds)}; pyscan {peer:.3g} s"
    return name, f"{measured}, value {value:,}"


@case
def against_pyscan():
    yield race("one side, blobs 14,000", kgon.Polygons(1), *blobs(14_000))
    yield race("3-D halfspace, blobs 800", HALFSPACES, *blobs(800, 3))


@case
def exact():
    for count, dimension in ((10**6, 2), (30_000, 3), (500, 4), (100, 5)):
        name = f"halfspace, blobs {count:,} in {dimension}-D"
        yield name, verdict(*solve(HALFSPACES, *blobs(count, dimension)))
    yield "disk, blobs 10,000", verdict(*solve(kgon.Balls(), *blobs(10_000)))


@case
def defaults():
    for family, dimension in ((HALFSPACES, 2), (HALFSPACES, 3), (kgon.Balls(), 2)):
        name = f"{family.noun}, blobs 1,000,000 in {dimension}-D, default gap"
        result = solve(family, *blobs(10**6, dimension), gap=None, time_limit=10)
        yield name, verdict(*result)


@case
def tied_tables():
    runs = [solve(HALFSPACES, *tied(72, 5, seed)) for seed in range(24)]
    proven = sum(solution.optimal for solution, _ in runs)
    slowest = max(seconds for _, seconds in runs)
    measured = f"{proven} proven; the slowest in {slowest:.3g} s"
    yield "halfspace, 24 tables of 72 tied rows in 5 columns", measured
    for count, dimension in ((150, 6), (72, 8)):
        name = f"halfspace, {count} tied rows in {dimension} columns"
        yield name, verdict(*solve(HALFSPACES, *tied(count, dimension, 2), time_limit=30))
    points, weights = tied(72, 5, 1)
    run = solve(HALFSPACES, (points - points.mean(axis=0)) / points.std(axis=0), weights)
    yield "halfspace, 72 tied rows in 5 columns, standardised", verdict(*run)
    points, weights = blobs(1_500, 4)
    yield (
        "halfspace, blobs 1,500 in 4-D, rounded",
        verdict(*solve(HALFSPACES, points.round(), weights)),
    )


@case
def weak_optima():
    for kind in ("heavy tails", "1% positives", "far outlier", "real weights", "pure noise"):
        for family in (kgon.Balls(), kgon.Stripes(2)):
            run = solve(family, *make(kind, 10**6, 2), gap=0.02, time_limit=10)
            yield f"{family.noun}, {kind}, 1,000,000 rows", verdict(*run)


@case
def threads():
    one, two = (solve(HALFSPACES, *blobs(30_000, 3), n_jobs=jobs)[1] for jobs in (1, 2))
    yield "halfspace, blobs 30,000 in 3-D, two threads", f"{one / two:.2f}×"
    for name, family, data, gap in (
        ("halfspace, blobs 120 in 6-D", HALFSPACES, blobs(120, 6), 0),
        ("disk, heavy tails 1,000,000", kgon.Balls(), make("heavy tails", 10**6, 2), 0.02),
    ):
        one, two = (solve(family, *data, gap=gap, n_jobs=jobs)[1] for jobs in (1, 2))
        yield f"{name}, two threads", f"{one / two:.2f}×"


@case
def wide():
    points = blobs(100_000, 30)[0]
    weights = np.where(points.sum(axis=1) > 1, 1, -1)
    yield (
        "halfspace, 100,000 separable rows, 30 columns",
        verdict(*solve(HALFSPACES, points, weights)),
    )


@case
def published():
    for name, label, errors in (("voicepath", "label", 19), ("haberman", "status", 66)):
        points, weights = table(f"{name}.csv", label, "-1")
        solution, seconds = solve(HALFSPACES, points, weights)
        found = (weights > 0).sum() - solution.value
        yield name, f"{found:.0f} errors, {errors} published; {verdict(solution, seconds)}"
