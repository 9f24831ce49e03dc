"""`kgon demo`."""

from dataclasses import replace
from pathlib import Path

from kgon.cli.app import command
from kgon.cli.options import TIME_LIMIT, Outputs, SearchOptions
from kgon.cli.pipeline import deliver
from kgon.cli.progress import LiveProgress

_COLUMNS = ["worst radius", "worst texture", "worst smoothness", "worst concave points"]


@command
def demo(outputs: Outputs, time_limit: float | None = TIME_LIMIT) -> None:
    """Fit a polygon to real data that scikit-learn ships, and draw kgon-demo.png."""
    outputs = replace(outputs, plot=outputs.plot or Path("kgon-demo.png"))
    outputs.check()

    from sklearn.datasets import load_breast_cancer

    from kgon.cli.reports.shape import ShapeReport
    from kgon.families import Polygons
    from kgon.learn.datasets import fit_dataset
    from kgon.model.dataset import Dataset

    data = load_breast_cancer()
    dataset = Dataset(
        "Breast Cancer Wisconsin",
        [name.replace(" ", "_") for name in _COLUMNS],
        data.data[:, [list(data.feature_names).index(name) for name in _COLUMNS]],
        data.target_names.tolist(),
        data.target,
        targets=[data.target_names.tolist().index("benign")],
        remarks=["Cell nuclei, measured by W. Wolberg, W. N. Street and O. Mangasarian."],
    )
    keywords = SearchOptions(None, time_limit, holdout=0.25, seed=0, jobs=-1).keywords(spent=0)
    with LiveProgress() as live:
        fit = fit_dataset(Polygons(4), dataset, inside=True, progress=live, **keywords)
    deliver(ShapeReport(fit), outputs)
