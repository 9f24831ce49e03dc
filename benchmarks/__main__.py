"""Run every case whose name starts with an argument, each in a process of its own."""

import importlib
import multiprocessing
import pkgutil
import resource
import sys
from pathlib import Path

from benchmarks.harness import CASES


def run(name):
    try:
        rows = list(CASES[name]())
    except (FileNotFoundError, ModuleNotFoundError) as error:
        print(f"| {name} | skipped: {error} | |", flush=True)
        return
    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    for row in rows:
        print("|", " | ".join(row), f"| {peak / 1024:,.0f} MB |", flush=True)


if __name__ == "__main__":
    for module in pkgutil.iter_modules([str(Path(__file__).parent / "cases")]):
        importlib.import_module(f"benchmarks.cases.{module.name}")
    print("| Input | Measured | Peak of the case |\n|---|---|---|", flush=True)
    for name in CASES:
        if name.startswith(tuple(sys.argv[1:]) or ""):
            process = multiprocessing.get_context("fork").Process(target=run, args=(name,))
            process.start()
            process.join()
