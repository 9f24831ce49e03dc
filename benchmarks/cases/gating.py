"""Chains of gates on unseen rows, beside Hypergate's recorded scores, and at full size.

Rows 0, 2, 4, ... train and the others test. Hypergate 0.8.5 is an R package and is not run here:
its test F1 and its number of channels were recorded on the same split, with its defaults.
Other populations are held against `benchmarks.greedy_box`, which is run.
"""

from statistics import fmean

import numpy as np

import kgon
from benchmarks.greedy_box import greedy_box
from benchmarks.harness import case, timed
from kgon.io.load import load_dataset
from kgon.io.options import ReadOptions
from kgon.model.scores import Scores
from tests.inputs import DATA, table

CLUSTERS = {"0": (0.893, 7), "3": (0.904, 5), "6": (0.871, 6), "9": (0.937, 6)}
POPULATIONS = {
    ("bodenmiller_pbmc.csv.gz", "cell_type"): {
        "nk": (0.659, 9),
        "igm-": (0.987, 2),
        "dendritic": (0.638, 4),
    },
    ("samusik_marrow_2000.csv.gz", "population"): {"5": (0.862, 12), "23": (0.914, 4)},
    ("flowsom_68983.fcs", "flowsom_68983_labels.csv"): {"NK T cells": (0.985, 4)},
    ("sdss_point_sources.csv", "class"): {"quasar": (0.801, 3), "white_dwarf": (0.870, 4)},
}


def events(count, markers=30, share=0.05, seed=None):
    """Twelve normal populations that differ in a few markers each; the first is the target.

    A `seed` gives other events of the same populations.
    """
    rng = np.random.default_rng(0)
    centers = rng.normal(0, 2.5, (12, markers)) * (rng.random((12, markers)) < 0.15)
    rng = rng if seed is None else np.random.default_rng(seed)
    kinds = rng.choice(12, count, p=[share] + [(1 - share) / 11] * 11)
    points = rng.normal(size=(count, markers))
    points += centers[kinds]
    return points, kinds == 0


def load(name, labels, **reading):
    if not (DATA / name).exists():
        raise FileNotFoundError(DATA / name)
    reading |= {"labels": DATA / labels} if labels.endswith(".csv") else {"label": labels}
    return load_dataset(DATA / name, ReadOptions(keep_unlabelled=True, **reading))


def _split(points, positive, max_gates):
    """Test F1, the chain and the seconds. A short first fit loads and compiles the kernels."""
    model = kgon.GatingClassifier(max_gates)
    model.fit(points[:: len(points) // 1000], positive[:: len(points) // 1000])
    _, seconds = timed(model.fit, points[::2], positive[::2])
    score = Scores.count(model.predict(points[1::2]), positive[1::2]).f_beta()
    return score, model.chains_[True], seconds


def _against_hypergate(title, points, positive, theirs, channels):
    score, chain, seconds = _split(points, positive, (channels + 1) // 2)
    measured = f"test F1 {score:.3f}, {len(chain)} gates, {seconds:.2g} s; Hypergate {theirs:.3f}"
    return score, (title, measured)


@case
def clusters():
    points, _ = table("bodenmiller_pbmc.csv.gz", "cell_type", "nk")
    labels = np.loadtxt(DATA / "bodenmiller_pbmc_clusters.csv", dtype=str, skiprows=1)
    losses = []
    for name, peer in CLUSTERS.items():
        title = f"gating Bodenmiller cluster {name}"
        score, row = _against_hypergate(title, points, labels == name, *peer)
        losses.append(1 - score)
        yield row
    ratio = fmean(losses) / fmean(1 - theirs for theirs, _ in CLUSTERS.values())
    yield "gating the four clusters", f"mean 1 − F1 is {ratio:.2f} of Hypergate's"


@case
def populations():
    ours, theirs = [], []
    for (name, labels), peers in POPULATIONS.items():
        data = load(name, labels)
        for label, peer in peers.items():
            title, positive = f"gating {name.split('_')[0]} {label}", data.classes.index(label)
            score, row = _against_hypergate(title, data.points, data.codes == positive, *peer)
            ours.append(score)
            theirs.append(peer[0])
            yield row
    yield (
        "gating the eight populations",
        f"mean test F1 {fmean(ours):.3f}; Hypergate {fmean(theirs):.3f}",
    )


@case
def other_populations():
    """Every other class of the same files that has 100 training rows or more."""
    gains = []
    for (name, labels), recorded in POPULATIONS.items():
        data = load(name, labels)
        for code, label in enumerate(data.classes):
            positive = data.codes == code
            if label not in {*recorded, "Unlabeled"} and positive[::2].sum() >= 100:
                box = greedy_box(data.points[::2], positive[::2])
                channels = int((np.isfinite(box.low) | np.isfinite(box.high)).sum())
                theirs = Scores.count(box.contains(data.points[1::2]), positive[1::2]).f_beta()
                model = kgon.GatingClassifier((channels + 1) // 2)
                said = model.fit(data.points[::2], positive[::2]).predict(data.points[1::2])
                gains.append(Scores.count(said, positive[1::2]).f_beta() - theirs)
    measured = f"test F1 less a greedy box's: mean {fmean(gains):+.3f}, worst {min(gains):+.3f}"
    yield f"gating {len(gains)} other populations", measured


@case
def triangle():
    data = load("gatingml_data1.fcs", "gatingml_data1_Polygon1.csv", transform="none")
    model, seconds = timed(
        kgon.GatingClassifier().fit, data.points, data.codes == data.classes.index("1")
    )
    chain = model.chains_[True]
    gates = [f"{s.shape} on {', '.join(data.names[c] for c in s.columns)}" for s in chain]
    measured = f"{'; '.join(gates)}: {chain.scores.errors:g} errors, {seconds:.2g} s"
    yield "gating Gating-ML's Polygon1", measured


@case
def million():
    points, positive = events(1_200_000)
    model = kgon.GatingClassifier().fit(points[:2000], positive[:2000])
    _, seconds = timed(model.fit, points[:1_000_000], positive[:1_000_000])
    score = Scores.count(model.predict(points[1_000_000:]), positive[1_000_000:]).f_beta()
    yield "gating 1,000,000 events × 30 markers", f"{seconds:.3g} s, test F1 {score:.3f}"
