"""Every family and feature on inputs that nothing was tuned to.

    python -m benchmarks.wide [FILTER ...]

Each run is a process of its own with default settings, but for a short time limit. Among the
families the three interfaces take turns, so that each meets every family at every size. A filter
is a pattern that the row's label must hold, such as `polygon`, `1,000,000` or `floor|MCC`;
`families` and `features` choose one half.
"""

import itertools
import json
import multiprocessing
import re
import resource
import sys
import tempfile
import time
import warnings
from functools import partial

import duckdb
import numpy as np
import pandas as pd

import kgon
from benchmarks.cases.commands import command
from benchmarks.features import FITS, USES, survey
from tests.inputs import DATA, blobs, noise, table

TIME_LIMIT = 4
SIZES = (100, 10_000, 1_000_000)
FEATURE_SIZES = (2_000, 500_000)
INTERFACES = ("maximize", "estimator", "command")
FAMILIES = [
    (kgon.Intervals(3), 1, "--count 3"),
    (kgon.Boxes(), 2, ""),
    (kgon.Halfspaces(), 2, ""),
    (kgon.Balls(), 2, ""),
    (kgon.Stripes(2), 2, "--count 2"),
    (kgon.Polygons(4), 2, ""),
    (kgon.Unions(kgon.Polygons(3), 2), 2, ""),
    (kgon.Polyhedra(4), 3, ""),
]
KINDS = (
    "heavy tails",
    "far outlier",
    "integer grid",
    "1% positives",
    "separable",
    "pure noise",
    "real weights",
)
TABLES = {
    "penguins": (
        "penguins.csv",
        "species",
        "Chinstrap",
        ["bill_length_mm", "bill_depth_mm", "body_mass_g"],
    ),
    "SDSS": ("sdss_point_sources.csv", "class", "white_dwarf", ["g_r", "u_g", "r_i"]),
    "Bodenmiller": ("bodenmiller_pbmc.csv.gz", "cell_type", "cd8+", ["CD3", "CD4", "CD7"]),
    "skin": ("skin_segmentation.csv.gz", "class", "skin", ["R", "G", "B"]),
}


def make(kind, count, dimension):
    if kind in TABLES:
        points, weights = table(*TABLES[kind])
        complete = np.isfinite(points).all(axis=1)
        return points[complete, :dimension], weights[complete]
    rng = np.random.default_rng(1)
    points, weights = (noise if kind == "pure noise" else blobs)(count, dimension)
    if kind == "heavy tails":
        points /= np.abs(rng.normal(size=(count, 1)))
    elif kind == "far outlier":
        points[[0, -1]] *= [[1e9], [1e12]]
    elif kind == "integer grid":
        points = np.round(8 * points)
    elif kind == "1% positives":
        weights = np.where(np.arange(count) <= count // 100, 1, -1)
        points = np.where(weights[:, None] > 0, points / 5 + 3, 2 * rng.normal(size=points.shape))
    elif kind == "separable":
        weights = np.where(points[:, 0] > 0.5, 1, -1)
    elif kind == "real weights":
        weights = weights * rng.lognormal(size=count)
    return points, weights


def measure(job, frame, *arguments, model=None, time_limit=None):
    """Seconds in all, seconds under the time limit, peak GB, and the gap in value, if any.

    `job` is a call of the `arguments`, or the words of a command that reads `frame`.
    """
    if not isinstance(job, str):
        began = time.perf_counter()
        gap = job(*arguments, **{"time_limit": time_limit} if time_limit else {})
        seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF)
        return seconds, seconds, peak.ru_maxrss / 1e6, gap if time_limit else None
    with tempfile.TemporaryDirectory() as folder:
        paths = {"rows": f"{folder}/rows.parquet", "model": f"{folder}/model.json"}
        duckdb.connect().from_df(frame).write_parquet(paths["rows"])
        if model:
            kgon.io.save_model(model, paths["model"])
        job += f" {{rows}} --json --time-limit {time_limit}" if time_limit else ""
        output, seconds, peak = command(*job.format(**paths).split())
    result = json.loads(output) if time_limit else {}
    if "statistic" in result:
        result["gap"] = 1 - result["statistic"] / result["bound"]
    return seconds, result.get("seconds", 0), peak, result.get("gap")


def run_family(family, dimension, options, interface, kind, count, time_limit=TIME_LIMIT):
    points, weights = make(kind, count, dimension)
    masses = None if weights.dtype.kind == "i" else np.abs(weights)

    def estimator(**limit):
        return kgon.ShapeClassifier(family, **limit).fit(points, weights > 0, masses).solution_.gap

    jobs = {
        "maximize": lambda **limit: kgon.maximize(family, points, weights, **limit).gap,
        "estimator": estimator,
        "command": f"fit --label kind --positive 1 --shape {family.noun} {options}",
    }
    frame = pd.DataFrame(points, columns=[*"xyz"[:dimension]], copy=False).assign(kind=weights)
    return measure(jobs[interface], frame, time_limit=time_limit)


def run_feature(key, interface, count, time_limit=TIME_LIMIT):
    frame, y = survey(count, key[1])
    if key in FITS:
        return measure(FITS[key][interface], frame.assign(y=y), frame, y, time_limit=time_limit)
    model = kgon.GatingClassifier().fit(frame[:1000], y[:1000])
    return measure(USES[key][interface], frame.assign(y=y), model, frame, model=model)


def rows():
    """Each row's half, label and run, and quick runs that load the kernels that it needs."""
    inputs = [(kind, count) for count in SIZES for kind in KINDS]
    inputs += [(name, None) for name, source in TABLES.items() if (DATA / source[0]).exists()]
    for i, (family, *rest) in enumerate(FAMILIES):
        run = partial(run_family, family, *rest)
        quick = ("real weights", 300), ("pure noise", 200), ("heavy tails", 60_000)
        warm_ups = [partial(run, "estimator", *each, 0.7) for each in quick]
        for j, (kind, count) in enumerate(inputs):
            interface = INTERFACES[(i + j) % (3 - (kind == "real weights"))]  # a command takes none
            label = f"{family.noun} | {kind} | {f'{count:,}' if count else 'all'} | {interface}"
            yield "families", label, partial(run, interface, kind, count), warm_ups
    for key, jobs in (FITS | USES).items():
        calls = [name for name in jobs if name != "command"]
        warm_ups = [partial(run_feature, key, name, 3000, 1) for name in calls[-1:]]
        for count, interface in itertools.product(FEATURE_SIZES, jobs):
            label = f"{' | '.join(key)} | {count:,} | {interface}"
            yield "features", label, partial(run_feature, key, interface, count), warm_ups


def report(label, run):
    seconds, limited, peak, gap = run()
    faults = " ".join(["overrun"] * (limited > TIME_LIMIT + 1) + ["memory"] * (peak > 2))
    gap = "" if gap is None else f"{gap:.1%}"
    print(f"| {label} | {seconds:.2f} | {peak:.2f} | {gap} | {faults} |", flush=True)


if __name__ == "__main__":
    print("| What | Input | Rows | Interface | Seconds | GB | Gap | Fault |\n" + "|---" * 8 + "|")
    warnings.filterwarnings("ignore", ".* was stopped by")
    for half, label, run, warm_ups in rows():
        if all(re.search(pattern, f"{half} {label}") for pattern in sys.argv[1:]):
            while warm_ups:  # the forks inherit what these compile and load
                warm_ups.pop()()
            sys.stdout.flush()
            process = multiprocessing.get_context("fork").Process(target=report, args=(label, run))
            process.start()
            process.join()
