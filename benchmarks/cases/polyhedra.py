"""Polyhedra and unions of polygons, beside HiGHS and beside simpler shapes."""

import numpy as np

import kgon
from benchmarks.harness import case, solve, timed, verdict
from tests.inputs import blobs, clusters, table
from tests.twins import highs

TRIANGLES = kgon.Unions(kgon.Polygons(3), 2)
SHAPES = [("2 triangles", TRIANGLES, 2), ("4 faces", kgon.Polyhedra(4), 3)]


def beside_highs(name, family, make, count, sides, parts=1):
    """`count` is about the largest that HiGHS proves in 30 s."""
    (value, proven), peer = timed(highs.solve, *make(count), sides, parts, 40)
    doubled = solve(family, *make(2 * count))  # first, so that every kernel is loaded
    solution, seconds = solve(family, *make(count))
    assert solution.value >= value
    ratio = f"{'' if proven else 'over '}{peer / seconds:,.0f}× faster"
    peer_verdict = f"HiGHS {peer:.3g} s, value {value}, {'optimal' if proven else 'unproven'}"
    measured = f"{ratio}: {verdict(solution, seconds)}; {peer_verdict}"
    yield name.format(count), measured
    yield name.format(2 * count), verdict(*doubled)


def against(solution, seconds, weights, rival, rival_value):
    positives = weights[weights > 0].sum()
    errors, least = positives - solution.value, positives - solution.bound
    return (
        f"{seconds:.3g} s, {errors:,.0f} errors (at least {least:,.0f}); "
        f"{rival} {positives - rival_value:,.0f}"
    )


@case
def two_faces():
    return beside_highs("2 faces, blobs {}", kgon.Polyhedra(2), lambda n: blobs(n, 3), 60, 2)


@case
def four_faces():
    return beside_highs("4 faces, blobs {}", kgon.Polyhedra(4), lambda n: blobs(n, 3), 100, 4)


@case
def two_triangles():
    return beside_highs("2 triangles, clusters {}", TRIANGLES, clusters, 54, 3, 2)


@case
def skin():
    points, weights = table("skin_segmentation.csv.gz", "class", "skin")
    box, _ = solve(kgon.Boxes(), points, weights)
    ours = solve(kgon.Polyhedra(4), points, weights, time_limit=5)
    measured = against(*ours, weights, "the best box", box.value)
    yield "4 faces, skin_segmentation", measured


@case
def thousand_points():
    for name, family, dimension in SHAPES:
        measured = solve(family, *blobs(1000, dimension), time_limit=30)
        yield f"{name}, blobs 1,000", verdict(*measured)


@case
def bounds():
    """Each search ends at its gap, so the time is what counts."""
    quasars = table("sdss_point_sources.csv", "class", "quasar", ["u_g", "g_r", "r_i"])
    rows = [(f"{name}, blobs 10,000", family, blobs(10_000, d), 0.08) for name, family, d in SHAPES]
    rows += [("2 triangles, clusters 10,000", TRIANGLES, clusters(10_000), 0.08)]
    rows += [("4 faces, SDSS quasars in three colours", kgon.Polyhedra(4), quasars, 0.03)]
    for name, family, data, gap in rows:
        yield f"{name}, to {gap:.0%}", verdict(*solve(family, *data, gap=gap, time_limit=30))


@case
def more_time():
    for name, family, dimension in SHAPES:
        runs = [solve(family, *blobs(10_000, dimension), time_limit=limit) for limit in (2, 10)]
        yield f"{name}, blobs 10,000", "; ".join(verdict(*run) for run in runs)


def planted(count, dimension, flipped):
    """Labels from a polyhedron of four faces, of which a share is flipped."""
    rng = np.random.default_rng(0)
    points, normals = rng.normal(size=(count, dimension)), rng.normal(size=(4, dimension))
    inside = (points @ normals.T < np.linalg.norm(normals, axis=1)).all(axis=1)
    return points, np.where(inside ^ (rng.random(count) < flipped), 1, -1)


@case
def many_columns():
    measured = solve(kgon.Polyhedra(4), *planted(5000, 10, 0))
    yield "4 planted faces, 5,000 × 10", verdict(*measured)
    measured = timed(kgon.maximize, kgon.Polyhedra(4), *planted(1_000_000, 30, 0.02))
    yield "4 planted faces, 1,000,000 × 30, 2% flipped", verdict(*measured)


@case
def conflicts():
    """Bounds in six and eight columns, as time goes on."""
    rng = np.random.default_rng(0)
    points = rng.random((2000, 8))
    inside = (points[:, :4] > [0.6, 0.2, 0.2, 0.2]).all(axis=1)
    inside |= (points[:, 0] < 0.35) & (points[:, 4:] < 0.8).all(axis=1)
    boxes, flipped = kgon.Unions(kgon.Boxes(), 2), rng.random(2000) < 0.05
    inputs = {
        "2 planted boxes, 2,000 × 8, 5% flipped": (
            boxes,
            points,
            np.where(inside ^ flipped, 1, -1),
        ),
        "2 boxes, blobs 2,000 × 6": (boxes, *blobs(2000, 6)),
        "4 planted faces, 3,000 × 6, 5% flipped": (kgon.Polyhedra(4), *planted(3000, 6, 0.05)),
    }
    for name, (family, points, weights) in inputs.items():
        runs = [kgon.maximize(family, points, weights, gap=0, time_limit=x) for x in (2, 15)]
        short, long = ((weights > 0).sum() - run.bound for run in runs)
        errors = (weights > 0).sum() - runs[-1].value
        yield name, f"{errors:,.0f} errors; at least {short:,.0f} in 2 s, {long:,.0f} in 15 s"
