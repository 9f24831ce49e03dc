"""Reading an FCS file, beside FlowIO and FlowUtils used directly."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import case, timed
from kgon.io import read_fcs
from tests.fcs_files import write_fcs

EVENTS, CHANNELS = 1_000_000, 30


def directly(path):
    import flowio
    import flowutils

    data = flowio.FlowData(path)
    matrix, _ = flowutils.compensate.get_spill(data.text["spillover"])
    return np.arcsinh(flowutils.compensate.compensate(data.as_array(), matrix) / 150)


@case
def read():
    events = np.random.default_rng(0).integers(0, 1024, (EVENTS, CHANNELS), dtype=np.uint16)
    names = [f"FL{number}" for number in range(CHANNELS)]
    matrix = ",".join(map(str, [CHANNELS, *names, *np.maximum(np.eye(CHANNELS), 0.01).ravel()]))
    for kind, dtype in [("float", "<f4"), ("integer", ">u2")]:
        with tempfile.TemporaryDirectory() as folder:
            path = write_fcs(Path(folder, "run.fcs"), events, names, dtype=dtype, SPILLOVER=matrix)
            ours, seconds = timed(lambda file: read_fcs(file).prepare(cofactor=150).points, path)
            theirs, peer = timed(directly, path)
        assert np.allclose(ours[::100], theirs[::100])
        yield (
            f"read, compensate and scale {EVENTS:,} {kind} events of {CHANNELS} channels",
            f"{seconds:.2f} s, against {peer:.2f} s",
        )
