"""`kgon scan`."""

from dataclasses import dataclass
from pathlib import Path

import typer

from kgon.cli.app import command
from kgon.cli.options import (
    DATA,
    JOBS,
    OUTPUT,
    PERMUTATIONS,
    SCHEDULER,
    SEARCH,
    Display,
    File,
    PointReading,
    choice,
)
from kgon.cli.process import INTERRUPTED
from kgon.cli.progress import LiveProgress
from kgon.cli.shapes import ShapeOptions
from kgon.cli.terminal import note
from kgon.errors import InputError

_UNITS = {"auto": None, "degrees": True, "plane": False}


@dataclass(frozen=True)
class CountOptions:
    """Where the counts are."""

    cases: str = DATA("--cases COLUMN", "Counts of cases, or each person's label.", ...)
    population: str | None = DATA("--population COLUMN", "People at risk: Poisson.")
    controls: str | None = DATA("--controls COLUMN", "Counts of controls: Bernoulli.")
    positive: list[str] | None = DATA("--positive VALUE", "The label of a case; may be repeated.")
    units: str = DATA(
        "--units degrees|plane", "Default: degrees for longitude and latitude.", "auto"
    )


class ClusterShapes(ShapeOptions):
    default, also = "ball", ""


@dataclass(frozen=True)
class ScanOutputs(Display):
    geojson: Path | None = OUTPUT("--geojson FILE", "Save the clusters as GeoJSON.")


@dataclass(frozen=True)
class ScanOptions:
    """Under the names that `kgon.scan` takes them by."""

    max_share: float = SEARCH("--max-share SHARE", "The most population in a cluster.", 1.0)
    clusters: int = SEARCH("--clusters N", "How many to seek.", 1)
    permutations: int = PERMUTATIONS(999)
    seed: int = SEARCH("--seed N", "Seed of the shuffles.", 0)
    gap: float | None = SEARCH("--gap SHARE", "Stop when proven this close.")
    time_limit: float = SEARCH("--time-limit SECONDS", "For the search and the shuffles.", 30)
    n_jobs: int = JOBS
    scheduler: str | None = SCHEDULER


@command
def scan(
    file: File,
    counts: CountOptions,
    reading: PointReading,
    shape: ClusterShapes,
    search: ScanOptions,
    outputs: ScanOutputs,
) -> None:
    """Find the most likely cluster of cases, and test whether it could be chance."""
    from kgon.atomic import write_text
    from kgon.cli.reports.scan import ScanReport
    from kgon.io.load_counts import load_counts
    from kgon.learn.scanning import clusters

    family, units = shape.family(), choice("--units", counts.units, _UNITS)
    if family.chooses_size:
        raise InputError(f"A scan needs a number for --{family.size_name}, not auto.")
    outputs.check(file)
    with LiveProgress(f"Reading {file.name}") as live:
        options = reading.read_options(positive=counts.positive or ())
        table = load_counts(file, options, counts.cases, counts.population, counts.controls, units)
        if (outputs.plot or outputs.geojson) and len(table.dataset.names) != 2:
            raise InputError("A map and GeoJSON need two columns: name them with --columns X,Y.")
        live.begin("Scanning")
        found = clusters.scan(
            family,
            table.dataset.points,
            table.cases,
            table.population,
            controls=table.controls,
            degrees=table.degrees,
            progress=live,
            **vars(search),
        )
    report = ScanReport(table, family, found, search.max_share)
    outputs.show(report)
    if found.stopped == "interrupt":
        raise typer.Exit(INTERRUPTED)
    if outputs.geojson:
        write_text(outputs.geojson, report.geojson() + "\n")
        note(f"Saved the clusters to {outputs.geojson}.")
    outputs.draw(report.picture)
