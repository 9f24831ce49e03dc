"""For the wide pass: each feature through the function, the estimator and the command."""

from functools import partial

import numpy as np
import pandas as pd

import kgon
from kgon.learn import fit_shape
from kgon.learn.gating.fitting import fit_chains

POLYGON, ALL = kgon.Polygons(4), {"family": kgon.Polyhedra(4), "n_columns": "all"}


def survey(count, kind):
    """Skewed, tied and heavy-tailed columns. A seventh of the rows are `y`, by a curved rule."""
    rng = np.random.default_rng(2)
    z = rng.normal(size=(10, count))
    risk = z[0] + 0.6 * z[1] - 0.7 * z[0] ** 2 - 0.3 * z[1] ** 2 + 0.3 * z[9]
    columns = [np.exp(z[0]).round(4), (50 + 12 * z[1]).round(1)]
    if kind != "2 columns":
        risk += 0.5 * z[2] - 0.4 * abs(z[3])
        columns += [
            z[2] / np.sqrt(rng.chisquare(3, count)),
            np.round(2 * z[3]),
            z[4] + z[0],
            *z[5:8],
        ]
    frame = pd.DataFrame(dict(zip("abcdefgh", columns, strict=False)))
    if kind == "blanks":
        frame = frame.mask(rng.random(frame.shape) < 0.03)
    if kind == "categories":
        frame["soil"] = np.array([*"PQRSTUVW"])[soil := rng.integers(0, 8, count)]
        risk += soil < 3
    cuts = np.quantile(risk, [0.4, 0.7, 0.9] if kind == "4 classes" else [6 / 7])
    return frame, np.searchsorted(cuts, risk)


def _function(frame, y, family=POLYGON, **options):
    return fit_shape(family, frame.to_numpy(), y > 0, **options).solution.gap


def _estimator(frame, y, **options):
    fits = kgon.ShapeClassifier(**options).fit(frame, y).results_.values()
    return max(fit.solution.gap for fit in fits)


def _fit(command, interfaces=("function", "estimator"), **options):
    both = {"function": _function, "estimator": _estimator}
    return {name: partial(both[name], **options) for name in interfaces} | {
        "command": f"fit --label y {command}"
    }


def _scan(frame, y, **options):
    found = kgon.scan(kgon.Balls(), frame.to_numpy(), y > 0, permutations=99, **options)
    return 1 - found.statistic / found.bound


def _chains(frame, y, **options):
    fit_chains(frame.to_numpy(), y, {"y": 1}, **options)


def _gates(frame, y, **options):
    kgon.GatingClassifier(**options).fit(frame, y)


ONE = "--positive 1"
FITS = {
    ("auto", "8 columns"): _fit(f"{ONE} --shape auto", family="auto"),
    ("all columns", "8 columns"): _fit(f"{ONE} --shape polyhedron --dimensions all", **ALL),
    ("column search", "8 columns"): _fit(ONE),
    ("column search", "blanks"): _fit(ONE),
    ("auto", "categories"): _fit(f"{ONE} --shape auto", ["estimator"], family="auto"),
    ("auto", "4 classes"): _fit("--shape auto", ["estimator"], family="auto"),
    ("sides auto", "2 columns"): _fit(f"{ONE} --sides auto", family=kgon.Polygons("auto")),
    ("F1", "2 columns"): _fit(f"{ONE} --objective f1", objective="fbeta"),
    ("MCC", "2 columns"): _fit(f"{ONE} --objective mcc", objective="mcc"),
    ("floor", "2 columns"): _fit(f"{ONE} --min-purity 0.7", min_precision=0.7),
    ("permutations", "2 columns"): _fit(f"{ONE} --permutations 99", ["function"], permutations=99),
    ("frontier", "2 columns"): {
        "function": lambda frame, y, **limit: kgon.frontier(POLYGON, frame, y > 0, **limit).gap,
        "command": f"frontier --label y {ONE}",
    },
    ("scan", "2 columns"): {
        "function": _scan,
        "command": f"scan --cases y {ONE} --shape ball --permutations 99",
    },
    ("gate", "8 columns"): {
        "function": _chains,
        "estimator": _gates,
        "command": f"gate --label y {ONE}",
    },
}
"""By feature and input: a call that returns the gap, or a command's arguments."""

USES = {
    ("predict", "8 columns"): {
        "function": lambda model, frame: kgon.io.to_model(model).predict(frame),
        "estimator": lambda model, frame: model.predict(frame),
        "command": "predict {model} {rows} --output {rows}.out.parquet",
    },
    ("score", "8 columns"): {"command": "score {model} {rows} --label y --json"},
    ("export", "8 columns"): {
        "function": lambda model, frame: kgon.io.to_sql(kgon.io.to_model(model)),
        "command": "export {model} --format sql",
    },
}
"""The same for the uses of a fitted `GatingClassifier`."""
