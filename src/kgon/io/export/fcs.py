"""The events that a model selects, as an FCS file that FlowIO writes."""

import re
from array import array
from pathlib import Path

import numpy as np

from kgon.atomic import replacing
from kgon.io.fcs.sample import FcsSample
from kgon.model.rule import MISSING, Rule
from kgon.model.scales import extra_library

_POPULATION = "population_id"
_OUTDATED = re.compile(r"guid|datatype|p\d+(e|datatype)")


def write_gated(rule: Rule, sample: FcsSample, path: Path, matrix: str | None = None) -> list[str]:
    """Write the events of all populations, whole or not at all. Returns sentences on what it did.

    The values are not compensated or scaled, and the keywords and the matrix go with them.
    """
    inputs, note = sample.inputs_of(rule, matrix)
    codes = rule.codes(inputs)
    kept = (codes != MISSING) & (codes < len(rule.populations))
    keywords = {key: x for key, x in sample.keywords.items() if x and not _OUTDATED.fullmatch(key)}
    if sample.compensated_in_r:  # which fewer events might not show
        keywords = {key: x for key, x in keywords.items() if key not in ("spill", "spillover")}
    keywords |= {"fil": path.name, "originality": "DataModified"}
    with np.errstate(over="ignore", invalid="ignore"):
        events = sample.stored[kept].astype(np.float32)
    for place, parameter in enumerate(sample.parameters):
        if parameter.decades or parameter.transformed:  # floats have no log amplification
            events[:, place] = sample.column(place)[kept]
            keywords |= {f"p{place + 1}g": "1", f"p{place + 1}r": f"{parameter.channel.top:.9g}"}
    detectors = [c.detector or name for c, name in zip(sample.channels, sample.names, strict=True)]
    markers = [channel.marker for channel in sample.channels]
    notes = [note, f"Wrote {len(events):,} of {len(sample):,} events to {path}."]
    if len(rule.populations) > 1:
        events = np.column_stack([events, (codes[kept] + 1).astype(np.float32)])
        detectors, markers = [*detectors, _POPULATION], [*markers, ""]
        keywords[f"p{len(detectors)}r"] = str(len(rule.labels))
        numbered = (f"{n} {each.name}" for n, each in enumerate(rule.populations, start=1))
        notes.append(f"The channel {_POPULATION} has each event's label: {', '.join(numbered)}.")
    create = extra_library("flowio").create_fcs
    with replacing(path) as temporary, temporary.open("wb") as file:
        create(file, array("f", events.tobytes()), detectors, markers, keywords)
    return notes
