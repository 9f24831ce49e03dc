import json

import numpy as np
import pandas as pd
import pytest
import shapely

from tests.commands import kgon


@pytest.fixture
def places():
    """A grid that is mostly without cases, with nobody at all in some cells."""
    rng = np.random.default_rng(0)
    lat, lon = np.indices((12, 12)).reshape(2, -1) / 4 + [[60], [10]]
    people = rng.integers(0, 4, 144) * 100
    hot = np.hypot(lat - 61, (lon - 11) / 2) < 0.45
    cases = rng.poisson(people * np.where(hot, 0.02, 0.001))
    return pd.DataFrame({"lat": lat, "lon": lon, "people": people, "ill": cases})


@pytest.fixture
def scan(capsys, tmp_path):
    def run(frame, *options):
        frame.to_csv(tmp_path / "places.csv", index=False)
        return kgon(
            capsys,
            "scan",
            tmp_path / "places.csv",
            "--cases",
            "ill",
            "--permutations",
            19,
            *options,
        )

    return run


@pytest.mark.parametrize(
    "options", [[], ["--units", "plane"], ["--shape", "box"], ["--shape", "polygon"]]
)
def test_geojson_covers_the_cases_that_are_reported(scan, places, tmp_path, options):
    outputs = "--json", "--geojson", tmp_path / "c.json", "--plot", tmp_path / "map.png"
    found = scan(places, "--population", "people", "--clusters", 2, *options, *outputs).json
    assert (found["columns"], found["model"], found["p_value"]) == (["lon", "lat"], "poisson", 0.05)
    features = json.loads((tmp_path / "c.json").read_text())["features"]
    assert len(features) == 2
    for feature, cluster in zip(features, found["clusters"], strict=True):
        outline = shapely.geometry.shape(feature["geometry"])
        assert outline.exterior.is_ccw
        inside = shapely.intersects_xy(outline, places.lon, places.lat)
        assert places.ill[inside].sum() == cluster["observed"] == feature["properties"]["observed"]
        assert places.people[inside].sum() / places.people.sum() == pytest.approx(cluster["share"])


def test_one_row_a_person_is_the_same_as_counts(scan, places):
    places["well"] = places.pop("people") // 100
    counted = scan(places, "--controls", "well", "--shape", "box", "--json").json
    rows = [
        places.loc[places.index.repeat(places[name]), ["lat", "lon"]].assign(ill=name)
        for name in ("ill", "well")
    ]
    listed = scan(pd.concat(rows), "--positive", "ill", "--shape", "box", "--json").json
    for key in ("model", "statistic", "region", "p_value", "expected"):
        assert counted[key] == listed[key]
    assert (
        "it is proven that no box is higher"
        in scan(pd.concat(rows), "--positive", "ill", "--shape", "box").out
    )


def test_refusals(scan, places):
    population = "--population", "people"
    scan(places).assert_refused("--population")
    scan(places.assign(ill=1), *population).assert_refused("population is 0")
    scan(places.assign(ill=-1), *population).assert_refused("negative")
    scan(places.assign(lat=places.lat * 2), *population).assert_refused("--units plane")
    scan(places, *population, "--columns", "lat,ill").assert_refused("must all differ")


@pytest.mark.parametrize("shape", ["ball", "box", "halfspace"])
@pytest.mark.parametrize("north", [0, 27.2])
def test_geojson_is_cut_at_the_180th_meridian(scan, places, tmp_path, shape, north):
    places = places.assign(lon=(places.lon + 169.1 + 180) % 360 - 180, lat=places.lat + north)
    options = "--population", "people", "--shape", shape, "--geojson", tmp_path / "c.json", "--json"
    report = scan(places, *options).json
    shapes = shapely.from_geojson((tmp_path / "c.json").read_text()).geoms
    assert all(each.is_valid and np.abs(each.bounds).max() <= 180 for each in shapes)
    covered = np.any([shapely.intersects_xy(x, places.lon, places.lat) for x in shapes], axis=0)
    assert places.ill[covered].sum() == report["observed"]
    assert ("from 0 to 360" in " ".join(report["notes"])) == (shape != "ball")


def test_the_places_are_the_columns_named_so_or_the_only_two(scan, places):
    places = places.assign(income=np.random.default_rng(0).random(144))
    named = places.rename(columns={"lon": "x", "lat": "y"})
    assert scan(named, "--population", "people", "--json").json["columns"] == ["y", "x"]
    unnamed = places.rename(columns={"lon": "a", "lat": "b"})
    assert "--columns" in scan(unnamed, "--population", "people").err
