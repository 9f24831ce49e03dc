"""Short rules in all columns on unseen rows, beside an optimal tree, a forest and PRIM.

Rows 0, 2, 4, ... train and the others test. ConTree finds the best tree of depth 3, which has up to
seven tests. PRIM gives a series of boxes, of which the one with the best training F1 is taken.
"""

import resource
import warnings
from statistics import geometric_mean

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score

import kgon
from benchmarks.cases.gating import events
from benchmarks.harness import case, timed
from tests.inputs import DATA, table

SDSS, SAMUSIK = ("sdss_point_sources.csv", "class"), ("samusik_marrow_2000.csv.gz", "population")


def _public(*source, step=1):
    points, weights = table(*source)
    return points[::step], weights[::step] > 0


def _cluster(name):
    labels = np.loadtxt(DATA / "bodenmiller_pbmc_clusters.csv", dtype=str, skiprows=1)
    return _public("bodenmiller_pbmc.csv.gz", "cell_type", "nk")[0], labels == name


def _bundled(load, is_positive):
    points, target = load(return_X_y=True)
    return points, is_positive(target)


def _friedman():
    points, target = datasets.make_friedman1(3000, 15, noise=1, random_state=0)
    return points, target > np.median(target)


TABLES = {
    "SDSS quasar": lambda: _public(*SDSS, "quasar"),
    "SDSS white dwarf": lambda: _public(*SDSS, "white_dwarf"),
    "Samusik 5": lambda: _public(*SAMUSIK, "5"),
    "skin, every 12th row": lambda: _public("skin_segmentation.csv.gz", "class", "skin", step=12),
    "Bodenmiller cluster 6": lambda: _cluster("6"),
    "breast cancer": lambda: _bundled(datasets.load_breast_cancer, lambda y: y == 1),
}
OTHER_TABLES = {
    "SDSS star": lambda: _public(*SDSS, "star"),
    "Samusik 23": lambda: _public(*SAMUSIK, "23"),
    "Bodenmiller cluster 3": lambda: _cluster("3"),
    "haberman": lambda: _public("haberman.csv", "status", "-1"),
    "wine 1": lambda: _bundled(datasets.load_wine, lambda y: y == 1),
    "odd digits": lambda: _bundled(datasets.load_digits, lambda y: y % 2 == 1),
    "diabetes above 140": lambda: _bundled(datasets.load_diabetes, lambda y: y > 140),
    "Friedman 1": _friedman,
}


def _tested(model, points, positive):
    """What the model says of the test rows, and the seconds of its fit."""
    _, seconds = timed(model.fit, points[::2], positive[::2].astype(int))
    return np.asarray(model.predict(points[1::2])) == 1, seconds


def _against_trees(tables):
    from pycontree import ConTree

    points, positive = events(300, 5, 0.3)
    warnings.filterwarnings("ignore", "Fitting exceeds")  # ConTree then has a tree, but no proof
    kgon.ShapeClassifier("auto").fit(points, positive)  # loads the kernels
    counts = []
    for name, load in tables.items():
        points, positive = load()
        ours = kgon.ShapeClassifier("auto")
        peers = ConTree(max_depth=3, time_limit=10), RandomForestClassifier(random_state=0)
        runs = [_tested(model, points, positive) for model in (ours, *peers)]
        counts.append([int((said != positive[1::2]).sum()) for said, _ in runs])
        guess = min(positive[1::2].sum(), (~positive[1::2]).sum())
        length = ours.region_.describe().count("\n") + 1
        yield (
            f"auto on {name}",
            f"{counts[-1][0]} errors, {length} lines, {runs[0][1]:.2g} s; "
            f"ConTree {counts[-1][1]}, forest {counts[-1][2]}, majority {guess}",
        )
    ours, tree, forest = map(geometric_mean, np.transpose(counts).clip(1).tolist())
    measured = f"{ours / tree:.2f} of ConTree's, {ours / forest:.2f} of the forest's"
    yield f"auto on those {len(counts)}, in the geometric mean", measured


@case
def trees():
    yield from _against_trees(TABLES)


@case
def other_trees():
    yield from _against_trees(OTHER_TABLES)


def _prim(points, positive):
    """The test F1 of PRIM's first box."""
    import prim

    frame = pd.DataFrame(points).add_prefix("x")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        box = prim.Prim(frame[::2], positive[::2] * 1.0, mass_min=0.01).find_box()
    density, coverage = (box.peeling_trajectory[name] for name in ("density", "coverage"))
    box.select(int((density * coverage / (density + coverage)).argmax()))
    inside = np.ones(len(frame), dtype=bool)
    for name, limits in box.limits.iterrows():
        low, high, seen = limits["min"], limits["max"], frame[name][::2]
        inside &= (frame[name] >= low) | (low == seen.min())
        inside &= (frame[name] <= high) | (high == seen.max())
    return f1_score(positive[1::2], inside[1::2])


def _box_scores(points, positive):
    """The test F1 of one box, of three, and of PRIM."""
    options = {"objective": "fbeta", "inside": 1, "n_columns": "auto", "gap": 0.99}
    families = kgon.Boxes(), kgon.Unions(kgon.Boxes(), 3)
    runs = [_tested(kgon.ShapeClassifier(x, **options), points, positive) for x in families]
    return [*(f1_score(positive[1::2], said) for said, _ in runs), _prim(points, positive)]


def _mean_scores(scores):
    return "F1: one {:.3f}, three {:.3f}, PRIM {:.3f}".format(*np.mean(scores, axis=0))


@case
def boxes():
    scores = []
    for name, load in (TABLES | OTHER_TABLES).items():
        scores.append(_box_scores(*load()))
        yield f"boxes on {name}", _mean_scores(scores[-1:])
    yield "boxes, on average", _mean_scores(scores)


@case
def box_splits():
    """On a few hundred rows, the split alone moves F1 by more than the methods differ."""
    for name in ("breast cancer", "haberman", "wine 1", "diabetes above 140"):
        points, positive = (TABLES | OTHER_TABLES)[name]()
        orders = (np.random.default_rng(seed).permutation(len(points)) for seed in range(100, 120))
        scores = [_box_scores(points[order], positive[order]) for order in orders]
        yield f"boxes on {name}, mean of 20 splits", _mean_scores(scores)


@case
def hard_table():
    """A curved edge in 20 directions, which takes every face and term that there is."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(100_000, 40))
    hidden = points @ rng.normal(size=(40, 20)) / 6
    signal = np.tanh(2 * hidden[:, :10]).sum(axis=1) + (hidden[:, 10:15] * hidden[:, 15:]).sum(
        axis=1
    )
    positive = signal + rng.normal(size=len(points)) / 2 > 0
    kgon.ShapeClassifier("auto").fit(*events(300, 5, 0.3))  # loads the kernels
    warnings.filterwarnings("ignore", "The search")
    for limit in (30, 5):
        said, seconds = _tested(
            model := kgon.ShapeClassifier("auto", time_limit=limit), points, positive
        )
        ending = "cut short" if model.solution_.stopped else "finished"
        measured = f"{seconds:.3g} s, {ending}, test error {(said != positive[1::2]).mean():.1%}"
        yield f"auto on 50,000 rows × 40 columns, limit {limit} s", measured


@case
def million():
    points, positive = events(1_100_000)
    model = kgon.ShapeClassifier(kgon.Polyhedra(6), n_columns="all", time_limit=60)
    model.fit(points[:500], positive[:500])
    _, seconds = timed(model.fit, points[:1_000_000], positive[:1_000_000])
    score = f1_score(positive[1_000_000:], model.predict(points[1_000_000:]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    measured = f"{seconds:.3g} s, {peak:.1f} GB, test F1 {score:.3f}"
    yield "6 faces on 1,000,000 rows × 30 columns", measured
