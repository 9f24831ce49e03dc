"""Gating across samples, to a floor, and on twenty large files."""

import json
import tempfile
from pathlib import Path
from statistics import fmean

import numpy as np

import kgon
from benchmarks.cases.commands import command
from benchmarks.cases.gating import events, load
from benchmarks.harness import case
from kgon.model.scores import Scores
from tests import workspaces
from tests.fcs_files import write_fcs
from tests.inputs import DATA

FLOWSOM = "flowsom_68983.fcs", "flowsom_68983_labels.csv"
SHIFTED = {
    FLOWSOM: ["NK T cells", "NK cells", "gd T cells"],
    ("bodenmiller_pbmc.csv.gz", "bodenmiller_pbmc_clusters.csv"): ["0", "3"],
}
FILES, EVENTS, CHANNELS = 20, 1_000_000, 30


def shifted(points, rng):
    """Each channel moved by about a tenth of its deviation, and stretched by about a tenth."""
    middle, width = points.mean(axis=0), points.shape[1]
    moved = middle + rng.normal(0, 0.1, width) * points.std(axis=0)
    return moved + (points - middle) * rng.lognormal(0, 0.1, width)


def _six_samples(points, positive, seed):
    """The F1 reported from five samples; and on fresh ones, that of gates from five and one."""
    rng = np.random.default_rng(seed)
    groups = rng.permutation(len(points)) % 6
    moved = np.empty_like(points)
    for group in range(6):
        moved[groups == group] = shifted(points[groups == group], rng)
    five, one = (
        kgon.GatingClassifier().fit(moved[rows], positive[rows], groups=groups[rows])
        for rows in (groups < 5, groups == 0)
    )
    fresh = np.vstack([shifted(points[groups == 5], rng) for _ in range(20)])
    truth = np.tile(positive[groups == 5], 20)
    scores = (Scores.count(model.predict(fresh), truth).f_beta() for model in (five, one))
    return five.chains_[True].validation, *scores


@case
def donors():
    """Fresh samples are twenty shifts of the sixth part, which no fit has seen."""
    for source, labels in SHIFTED.items():
        data = load(*source)
        for label in labels:
            positive = data.codes == data.classes.index(label)
            runs = np.array([_six_samples(data.points, positive, seed) for seed in range(3)])
            reported, five, one = runs.mean(axis=0)
            yield (
                f"{source[0].split('_')[0]} {label} in six shifted samples, mean of 3 seeds",
                f"F1 reported {reported:.3f}, fresh {five:.3f} (at most "
                f"{np.abs(runs[:, 0] - runs[:, 1]).max():.3f} apart); from one sample {one:.3f}",
            )


@case
def purity_floor():
    fcs, workspace = DATA / FLOWSOM[0], DATA / "flowsom_68983.wsp"
    workspace.stat()
    options = "--workspace", workspace, "--positive", "DN T cells", "--min-purity", 0.95, "--json"
    runs = (command("gate", fcs, *options, "--holdout", 0.5, "--seed", seed) for seed in range(5))
    held = [json.loads(output)["populations"][0]["holdout"] for output, _, _ in runs]
    purity, found = (fmean(each[key] for each in held) for key in ("purity", "yield"))
    yield (
        "flowsom DN T cells, `--min-purity 0.95`, mean of five halves",
        f"held-out purity {purity:.3f}, yield {found:.3f}",
    )


def write_files(folder):
    """The arguments for FCS files, for their labels, and for a workspace of them all."""
    names = ["FSC-A", "FITC-A", "PE-A", *(f"FL{n}-A" for n in range(3, CHANNELS))]
    spill = np.maximum(np.eye(CHANNELS - 1), 0.001)
    matrix = ",".join(map(str, [CHANNELS - 1, *names[1:], *spill.ravel()]))
    files, labels = [folder / f"{number}.fcs" for number in range(FILES)], []
    for number, path in enumerate(files):
        points, positive = events(EVENTS, CHANNELS, share=0.01, seed=number + 1)
        values = 150 * np.sinh(np.float32(shifted(points, np.random.default_rng(number))) / 2 + 2)
        values[:, 1:] = values[:, 1:] @ np.float32(spill)
        write_fcs(path, values, names, SPILLOVER=matrix)
        path.with_suffix(".csv").write_text(
            "kind\n" + "\n".join("01"[x] for x in positive.tolist())
        )
        labels += ["--labels", path.with_suffix(".csv")]
    corners = [(600, 600), (9000, 300), (9000, 9000), (300, 9000)]
    target = workspaces.rectangle("1", ("FL3-A", 700), ("FL4-A", None, 500))
    double = workspaces.polygon("Double", workspaces.DYES, corners, target)
    tree, axes = (
        workspaces.rectangle("Cells", ("FSC-A", 100), below=[double]),
        dict.fromkeys(names[1:], "biex"),
    )
    entries = (workspaces.sample(tree, name=path.name, axes=axes) for path in files)
    return files, labels, workspaces.write_workspace(folder / "all.wsp", *entries)


@case
def twenty_files():
    with tempfile.TemporaryDirectory() as folder:
        files, labels, workspace = write_files(Path(folder))
        model, drawn = Path(folder, "model.json"), ["--workspace", workspace, "--parent", "Cells"]
        for title, arguments in (
            ("`gate`, labels in CSV", ["gate", *files, *labels, "--output", model]),
            ("`score` of that model", ["score", model, *files, *labels]),
            ("`gate`, labels from a workspace", ["gate", *files, *drawn]),
            ("`score` of that workspace", ["score", workspace, *files]),
        ):
            _, seconds, peak = command(*arguments)
            size = f"{FILES} files of {EVENTS:,} × {CHANNELS}"
            yield f"{size}: {title}", f"{seconds:.3g} s, {peak:.1f} GB"
