"""Boxes, intervals and stripes beside their peers, and the cost of a dynamic update."""

import numpy as np

import kgon
from benchmarks import highs_box
from benchmarks.harness import case, fastest, solve, timed, verdict
from tests.inputs import blobs, table


@case
def box_against_highs():
    points, weights = blobs(15_000)
    solution, seconds = fastest(kgon.Boxes(), points, weights)
    (value, proven), peer = timed(highs_box.solve, points, weights)
    yield (
        "2-D box, blobs 15,000",
        f"{verdict(solution, seconds)}; HiGHS {peer:.3g} s, value {value:,}, "
        f"{'optimal:' if proven else 'unproven: over'} {peer / seconds:,.0f}×",
    )


@case
def boxes():
    solve(kgon.Boxes(), *blobs(200_000))  # a second on the full table may not reach every kernel
    yield "2-D box, blobs 1,000,000", verdict(*solve(kgon.Boxes(), *blobs(1_000_000)))
    skin = table("skin_segmentation.csv.gz", "class", "skin")
    yield "3-D box, all of the skin data", verdict(*solve(kgon.Boxes(), *skin))
    for count, dimension in ((5_000, 10), (2_000, 30)):
        run = solve(kgon.Boxes(), *blobs(count, dimension), time_limit=10)
        yield f"box, blobs {count:,} in {dimension}-D", verdict(*run)


@case
def stripes_against_sweep():
    family, (points, weights) = kgon.Stripes(2), blobs(5_000)
    solution, seconds = fastest(family, points, weights)
    kgon.maximize(family, *blobs(20), method="sweep")
    swept, peer = timed(kgon.maximize, family, points, weights, method="sweep", time_limit=None)
    yield (
        "2 stripes, blobs 5,000",
        f"{verdict(solution, seconds)}; sweep {verdict(swept, peer)}: {peer / seconds:,.0f}×",
    )


@case
def stripes():
    solve(kgon.Stripes(2), *blobs(1_000))
    yield "2 stripes, blobs 100,000", verdict(*solve(kgon.Stripes(2), *blobs(100_000)))
    run = solve(kgon.Stripes(2), *blobs(1_000_000), gap=None)
    yield "2 stripes, blobs 1,000,000, default gap", verdict(*run)


@case
def intervals():
    points, weights = blobs(10_000_000, 1)
    solution, seconds = solve(kgon.Intervals(3), points, weights)
    ratios = [
        f"{seconds / timed(sort, points[:, 0])[1]:.1f}× {name}"
        for name, sort in [("np.argsort", np.argsort), ("np.sort (values alone)", np.sort)]
    ]
    measured = f"{verdict(solution, seconds)}: {', '.join(ratios)}"
    yield "3 intervals, 10,000,000 points", measured


def update_seconds(best, size, updates):
    """The mean cost of an update at `size` points, over enough of them to include a rebuild."""
    points, weights = blobs(size + updates // 2, best.dimension)
    order = np.random.default_rng(0).permutation(len(points))
    keys = [best.insert(points[row], weights[row]) for row in order[:size]]

    def slide():
        for key, row in zip(keys, order[size:], strict=False):
            best.delete(key)
            best.insert(points[row], weights[row])

    return timed(slide)[1] / updates


@case
def dynamic():
    from kgon.dynamic import BestHalfspace, BestIntervals

    for make, cost, sizes in [
        (lambda: BestIntervals(3), "log n", (1_000, 10_000, 100_000)),
        (lambda: BestHalfspace(2), "n log n", (250, 500, 1_000, 2_000)),
        (lambda: BestHalfspace(3), "n² log n", (40, 80, 160)),
    ]:
        update_seconds(make(), 8, 4)
        seconds = [update_seconds(make(), size, size // 2) for size in sizes]
        times = ", ".join(f"{s * 1e3:.3g} ms at {n:,}" for s, n in zip(seconds, sizes, strict=True))
        power = np.polyfit(np.log(sizes), np.log(seconds), 1)[0]
        yield f"{make()!r}, one update", f"{times}: as n^{power:.2f}, for {cost} operations"
