"""The report of `kgon scan`."""

import math
from typing import Any

import numpy as np

from kgon import plot
from kgon.cli.reports import STOPS, chance_json, chance_text
from kgon.cli.terminal import say
from kgon.families import Family
from kgon.io.export.geojson import clusters_to_geojson, western_end
from kgon.io.load_counts import CountTable
from kgon.learn.scanning.clusters import Cluster, Scan
from kgon.learn.scanning.globe import unwrapped
from kgon.text import name_list


class ScanReport:
    def __init__(self, table: CountTable, family: Family, found: Scan, max_share: float) -> None:
        self.table, self.family, self.found, self.data = table, family, found, table.dataset
        self.points = self.data.points.astype(np.float64)
        self.points = unwrapped(self.points) if table.degrees else self.points
        self.cap = f" with at most {100 * max_share:g}% of the population" * (max_share < 1)
        self.notes = list(self.data.notes)
        is_turned = (self.points != self.data.points).any()
        if (
            table.degrees
            and family.noun != "ball"
            and (is_turned or np.ptp(self.points[:, 0]) > 180)
        ):
            west = western_end(self.points)
            self.notes.append(
                f"Longitudes are read from {west:g} to {west + 360:g}, and no {family.noun} that "
                "would wrap round from one end to the other is searched."
            )

    def as_json(self) -> dict[str, Any]:
        found = self.found
        return {
            **self._cluster(found),
            "clusters": list(map(self._cluster, found.clusters)),
            "model": found.model,
            "shape": self.family.noun,
            "size": self.family.size,
            "columns": self.data.names,
            "degrees": self.table.degrees,
            "rows": len(self.points),
            "cases": int(self.table.cases.sum()),
            "stopped": found.stopped,
            "seconds": round(found.seconds, 3),
            "left_out": self.data.left_out,
            "notes": self.notes,
        }

    def _cluster(self, cluster: Cluster) -> dict[str, Any]:
        region = {
            "region": cluster.region.to_dict(),
            "rule": cluster.region.describe(self.data.names),
        }
        return self._figures(cluster) | chance_json(cluster.chance) | region

    def _figures(self, cluster: Cluster) -> dict[str, Any]:
        names = "statistic", "bound", "optimal", "observed", "expected", "share", "p_value"
        risk = cluster.relative_risk if math.isfinite(cluster.relative_risk) else None
        return {name: getattr(cluster, name) for name in names} | {"relative_risk": risk}

    def say(self) -> None:
        found, data = self.found, self.data
        say(
            f"{data.name}: {self.table.cases.sum():,.0f} cases in {len(self.points):,} rows, "
            f"placed by {name_list(data.names)}, under the {found.model.capitalize()} model."
        )
        for sentence in self.notes:
            say(sentence)
        if not found.clusters:
            proof = "has a higher" if found.optimal else "was found with a higher"
            say(
                f"\nNo {self.family.title}{self.cap} {proof} rate of cases inside than outside.",
                bold=True,
            )
        for number, cluster in enumerate(found.clusters, 1):
            say(f"\nCluster {number}:", bold=True)
            for line in cluster.region.describe(data.names).splitlines():
                say(f"  {line}")
            expected, risk = map(_figure, (cluster.expected, cluster.relative_risk))
            say(
                f"  {cluster.observed:,} observed, {expected} expected, relative risk {risk}, "
                f"in {100 * cluster.share:.3g}% of the population."
            )
            rivals = f"no {self.family.title}{self.cap}"
            rivals += " clear of the clusters above" * (number > 1)
            most = f"above {math.ceil(cluster.bound * 1e3) / 1e3}"
            proof = f"it is proven that {rivals} is {'higher' if cluster.optimal else most}"
            say(f"  Log likelihood ratio {cluster.statistic:.3f}; {proof}.")
            if cluster.chance:
                say(f"  {chance_text(cluster.chance)}")
        if found.stopped:
            say(f"\n{STOPS[found.stopped]} ({found.seconds:.1f} s).")

    def geojson(self) -> str:
        clusters = [
            (cluster.region, {"cluster": number, **self._figures(cluster)})
            for number, cluster in enumerate(self.found.clusters, 1)
        ]
        west = western_end(self.data.points) if self.table.degrees else None
        return clusters_to_geojson(clusters, self.data.names, self.points, west)

    def picture(self) -> Any:
        table, regions = self.table, {}
        for number, cluster in enumerate(self.found.clusters, 1):
            caption = f"{number}: {cluster.observed:,} cases, {_figure(cluster.expected)} expected"
            regions[caption + (f", {cluster.chance}" if cluster.chance else "")] = cluster.region
        people = (
            np.ones(len(self.points)) if table.controls is None else table.cases + table.controls
        )
        return plot.plot_clusters(
            regions,
            self.points,
            table.cases,
            people if table.population is None else table.population,
            names=self.data.names,
            degrees=table.degrees,
            title=f"{self.data.name}: most likely {self.family.title}",
        )


def _figure(number: float) -> str:
    return f"{number:,.1f}" if number >= 10 else f"{number:.3g}"
