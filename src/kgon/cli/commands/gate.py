"""`kgon gate`."""

from typing import Any

from kgon.cli.app import command
from kgon.cli.options import SEARCH, Files, FloorOptions, Outputs, Reading, SearchOptions, choice
from kgon.cli.pipeline import read_and_learn
from kgon.cli.progress import LiveProgress


@command
def gate(
    files: Files,
    reading: Reading,
    search: SearchOptions,
    floor: FloorOptions,
    outputs: Outputs,
    max_gates: int = SEARCH("--max-gates N", "The most gates in a chain.", 3),
    shape: str = SEARCH(
        "--shape polygon|box", "A polygon is a box too where no slant pays.", "polygon"
    ),
    exact: bool = SEARCH("--exact", "Make each gate optimal on the training rows.", False),
    importance: bool = SEARCH("--importance", "Show what each marker's loss would cost.", False),
) -> None:
    """Find a short chain of two-column gates that selects a population, as a sorter needs.

    Without --positive, every population gets a chain. Several files are samples, and validation
    leaves out whole ones.
    """
    from kgon.cli.reports.gates import GateReport
    from kgon.learn.datasets import gate_dataset
    from kgon.model.dataset import Dataset
    from kgon.model.scores import Floor

    Floor.of(**vars(floor))  # a bad one is refused before the files are read
    shape = choice("--shape", shape, {"polygon": "polygon", "box": "box"})
    options = {"max_gates": max_gates, "shape": shape, "exact": exact, "importance": importance}

    def learn(dataset: Dataset, live: LiveProgress) -> Any:
        keywords: dict[str, Any] = search.keywords(live.seconds) | vars(floor) | options
        return gate_dataset(dataset, progress=live, **keywords)

    read_and_learn(files, reading, learn, GateReport, outputs, seed=search.seed)
