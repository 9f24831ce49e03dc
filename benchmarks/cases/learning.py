"""Column search, choice of size, and accuracy on new rows beside other classifiers."""

import warnings

import numpy as np

import kgon
from benchmarks.harness import case, timed
from benchmarks.wide import FAMILIES, make
from kgon.learn import fit_shape
from tests.inputs import planted_polygon, table

BODENMILLER = "bodenmiller_pbmc.csv.gz", "cell_type"
SAMUSIK = "samusik_marrow_2000.csv.gz", "population"
SDSS = "sdss_point_sources.csv", "class"


def fit(family, points, positive, **options):
    """A fit and its seconds. A first run of at most a second loads and compiles kernels."""
    fit_shape(family, points, positive, **options | {"time_limit": 1})
    return timed(fit_shape, family, points, positive, **{"time_limit": 60} | options)


def verdict(result, seconds):
    proof = "optimal" if result.solution.optimal else f"bound {result.score_bound:.4g}"
    return (
        f"{seconds:.3g} s, columns {result.columns}, {result.objective} {result.score:.4g}, {proof}"
    )


@case
def columns():
    for name, source in (
        ("Bodenmiller igm-, 36 pairs", (*BODENMILLER, "igm-")),
        ("Bodenmiller nk, 36 pairs", (*BODENMILLER, "nk")),
        ("Samusik 5, 741 pairs", (*SAMUSIK, "5")),
    ):
        points, signs = table(*source)
        result, seconds = fit(kgon.Polygons(4), points, signs > 0)
        yield f"{name}, 4 sides", verdict(result, seconds)
        if result.solution.optimal:
            _, alone = fit(kgon.Polygons(4), points, signs > 0, n_jobs=1)
            yield f"{name}, two threads against one", f"{alone / seconds:.2f}×"


@case
def long_and_wide():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1_000_000, 30))
    positive = (np.hypot(points[:, 3] - 0.5, points[:, 17]) < 1) ^ (rng.random(len(points)) < 0.05)
    yield "1,000,000 rows, 435 pairs, 4 sides", verdict(*fit(kgon.Polygons(4), points, positive))


@case
def either_inside():
    """What it costs a fit to rule out the other class inside, which `maximize` does not try."""
    warnings.filterwarnings("ignore", "The search was stopped")
    for family, dimension, _ in FAMILIES[3:]:
        points, weights = make("far outlier", 1_000_000, dimension)
        fit_shape(family, points[::10], weights[::10] > 0, time_limit=1)
        alone, seconds = timed(kgon.maximize, family, points, weights, time_limit=4)
        model, both = timed(kgon.ShapeClassifier(family, time_limit=4).fit, points, weights > 0)
        yield (
            f"{family.noun}, 1,000,000 rows, at most 4 s",
            f"maximize {seconds:.2g} s, gap {alone.gap:.1%}; "
            f"estimator {both:.2g} s, gap {model.solution_.gap:.1%}",
        )


@case
def sizes():
    for sides in (3, 5):
        tables = [planted_polygon(sides, seed) for seed in range(10)]
        found = [fit_shape(kgon.Polygons("auto"), *rows).family.sides for rows in tables]
        name = f"planted {sides}-gon, 2,000 points, 10% noise"
        yield name, f"size found {found.count(sides)} times in 10"
        # A size that meets the time limit would be dearer still, so the ratio errs against "auto".
        each = [
            timed(fit_shape, kgon.Polygons(k), *tables[0], time_limit=5)[1] for k in range(1, 9)
        ]
        seconds = fit(kgon.Polygons("auto"), *tables[0])[1]
        cost = f"{seconds / max(each):.2f}× ({seconds:.3g} s against {max(each):.3g} s)"
        yield f"{name}, 'auto' against the dearest of 1 to 8 sides", cost


@case
def accuracy():
    """Three stratified folds. The shape has 4 sides on 2 columns; the others use every column."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_validate
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.tree import DecisionTreeClassifier

    warnings.simplefilter("ignore", ConvergenceWarning)
    models = {
        "kgon": kgon.ShapeClassifier(objective="errors", gap=0.02, time_limit=2),
        "depth-2 tree": DecisionTreeClassifier(max_depth=2, random_state=0),
        "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
        "forest": RandomForestClassifier(n_jobs=-1, random_state=0),
    }
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    for source in (
        (*SDSS, "quasar"),
        (*SDSS, "white_dwarf"),
        (*BODENMILLER, "igm-"),
        (*BODENMILLER, "nk"),
        (*SAMUSIK, "5"),
        ("skin_segmentation.csv.gz", "class", "skin"),
        ("voicepath.csv", "label", "-1"),
        ("haberman.csv", "status", "-1"),
        ("chorley.csv", "cancer", "larynx"),
    ):
        points, signs = table(*source)
        scores = [f"majority {max((signs > 0).mean(), (signs < 0).mean()):.2%}"]
        for name, model in models.items():
            accuracies = cross_validate(model, points, signs, cv=folds)["test_score"]
            scores.append(f"{name} {accuracies.mean():.2%}")
        name = f"{source[0].partition('.')[0]} {source[2]}"
        yield f"{name}, cross-validated accuracy", ", ".join(scores)
