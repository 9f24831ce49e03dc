"""Whole commands, from the start of the process to its end."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np

from benchmarks.harness import case
from tests.inputs import DATA, blobs

BLOBS = ("--label", "kind", "--positive", "1", "--json")


def command(*arguments, **environment):
    """The standard output of a command, its seconds, and its peak memory in GB."""
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "kgon", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | environment,
    )
    with process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"kgon {' '.join(map(str, arguments))} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return output, time.perf_counter() - began, usage.ru_maxrss * unit / 1e9


def median_run(*arguments):
    """The middle one of five runs, after one that compiles."""
    return sorted([command(*arguments) for _ in range(6)][1:], key=lambda run: run[1])[2]


def proof(output):
    result = json.loads(output)
    return f"{result['errors']:,} errors, " + (
        "optimal" if result["optimal"] else f"gap {result['gap']:.2%}"
    )


@case
def start_up():
    yield "kgon --help", f"{median_run('--help')[1]:.2f} s"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "blobs.csv")
        np.savetxt(path, np.column_stack(blobs(300)), "%.17g", ",", header="x,y,kind", comments="")
        output, seconds, _ = median_run("fit", path, *BLOBS)
    yield "kgon fit, blobs 300, no plot", f"{seconds:.2f} s, {proof(output)}"


@case
def first_demo():
    with tempfile.TemporaryDirectory() as folder:
        plot = Path(folder, "demo.png")
        output, seconds, _ = command("demo", "--json", "--plot", plot, NUMBA_CACHE_DIR=folder)
    yield "first ever kgon demo, compiling", f"{seconds:.1f} s, {proof(output)}"


@case
def quasars():
    options = ("--label", "class", "--positive", "quasar", "--columns", "u_g,g_r", "--sides", 4)
    arguments = ("fit", DATA / "sdss_point_sources.csv", *options, "--json")
    with tempfile.TemporaryDirectory() as folder:
        command(*arguments, "--time-limit", 1)
        output, seconds, _ = command(*arguments, "--plot", Path(folder, "quasars.png"))
    yield "kgon fit, SDSS quasars, with the plot", f"{seconds:.1f} s, {proof(output)}"


def write_blobs(path, count):
    """Rows from the distribution of `blobs`, made by DuckDB as they do not fit in memory."""
    normal = "sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())"
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(
            f"""SET enable_progress_bar = false; SELECT setseed(0);
                COPY (SELECT (2 - kind) * {normal} + 1 - kind AS x, (2 - kind) * {normal} AS y, kind
                      FROM (SELECT (i < {count // 2})::INTEGER AS kind FROM range({count}) t(i)))
                TO '{path}' (FORMAT parquet)"""
        )


@case
def larger_than_memory():
    with tempfile.TemporaryDirectory() as folder:
        write_blobs(path := Path(folder, "blobs.parquet"), 100_000)
        command("fit", path, *BLOBS, "--sample", 50_000, "--time-limit", 1)
        write_blobs(path, 100_000_000)
        output, seconds, peak = command("fit", path, *BLOBS)
    result = json.loads(output)
    yield (
        "kgon fit, 100,000,000 rows of Parquet",
        f"{seconds:.1f} s, {peak:.2f} GB, {result['errors']:,} errors; with 95% confidence, "
        f"no polygon makes fewer than {result['sample']['likely_score_bound']:,}",
    )
