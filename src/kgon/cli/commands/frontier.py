"""`kgon frontier`."""

from typing import Any

from kgon.cli.app import command
from kgon.cli.options import (
    OUTPUT,
    SCHEDULER,
    SEARCH,
    SHAPE,
    File,
    FloorOptions,
    Outputs,
    Reading,
    SearchOptions,
)
from kgon.cli.pipeline import read_and_learn
from kgon.cli.progress import LiveProgress
from kgon.cli.shapes import ShapeOptions
from kgon.errors import InputError


@command
def frontier(
    file: File,
    reading: Reading,
    shape: ShapeOptions,
    search: SearchOptions,
    floor: FloorOptions,
    outputs: Outputs,
    dimensions: int | None = SHAPE("--dimensions N", "Columns of a box, ball or halfspace."),
    gap: float | None = SEARCH("--gap YIELD", "Stop when proven this close; 0 for exact."),
    point: int | None = OUTPUT("--point N", "The shape to print and save, by its number."),
    scheduler: str | None = SCHEDULER,
) -> None:
    """Trace every best trade-off between purity and yield, and prove what is out of reach."""
    from kgon.cli.reports.frontier import FrontierReport
    from kgon.families.maximize import DEFAULT_TIME_LIMIT
    from kgon.learn.datasets import columns_to_use, frontier_dataset
    from kgon.model.dataset import Dataset
    from kgon.model.scores import Floor

    family, least = shape.family(), Floor.of(**vars(floor))
    if family.chooses_size:
        raise InputError(f"A frontier needs a number for --{family.size_name}, not auto.")
    if (point is not None) + (least is not None) + (search.beta is not None) > 1:
        raise InputError("Choose the shape in one way: by --point, by a floor or by --beta.")
    if point is not None and point < 1:
        raise InputError(f"--point takes a number from 1 up, not {point}.")
    if dimensions is not None and dimensions < 1:
        raise InputError(f"--dimensions takes a number from 1 up, not {dimensions}.")

    def learn(dataset: Dataset, live: LiveProgress) -> Any:
        return frontier_dataset(
            family,
            dataset,
            point=point,
            floor=least,
            n_columns=columns_to_use(family, dataset, bool(reading.columns), dimensions),
            gap=gap,
            scheduler=scheduler,
            progress=live,
            **search.keywords(live.seconds, DEFAULT_TIME_LIMIT),
        )

    read_options = {"seed": search.seed, "binary": True, "ordered": family.order_only}
    read_and_learn([file], reading, learn, FrontierReport, outputs, **read_options)
