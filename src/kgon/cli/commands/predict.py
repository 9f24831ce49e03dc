"""`kgon predict`."""

import sys
from pathlib import Path

from kgon import io
from kgon.atomic import check_outputs
from kgon.cli.app import command
from kgon.cli.options import DATA, MATRIX, OUTPUT, File, FileOptions, ModelFile
from kgon.cli.progress import LiveProgress
from kgon.cli.terminal import note
from kgon.errors import InputError


@command
def predict(
    model: ModelFile,
    file: File,
    reading: FileOptions,
    matrix: str | None = MATRIX,
    workspace: Path | None = DATA(
        "--workspace FILE", "Compensate as this workspace does the file."
    ),
    output: Path | None = OUTPUT(
        "--output FILE", "A .csv, .tsv, .gz, .parquet, .fcs or .h5ad. Default: print."
    ),
) -> None:
    """Copy a file, and add a saved model's label to every row; or save the gated events as FCS."""
    from kgon.io.export.predictions import Predictions, check_output
    from kgon.io.fcs.segments import is_fcs

    check_outputs([output], [model, file, workspace], printing=output is None)
    if output:
        check_output(output)
    rule = io.load_model(model)
    if workspace:
        if matrix or not is_fcs(file):
            raise InputError("--workspace gives the matrix of an FCS file, in place of --matrix.")
        gating = io.read_workspace(workspace).gating(io.read_fcs(file, reading.sheet))
        rule = gating.with_matrix(rule)
        note(gating.note)
    if output and output.suffix.lower() == ".fcs":
        from kgon.io.export.fcs import write_gated

        with LiveProgress(f"Reading {file.name}"):
            notes = write_gated(rule, io.read_fcs(file, reading.sheet), output, matrix)
        return note(*notes)
    with LiveProgress(f"Reading {file.name}") as live:
        predictions = Predictions(rule, file, reading.read_options(), matrix)
        if output:
            live.begin(f"Writing {output.name}")
            predictions.write(output)
    if not output:
        sys.stdout.buffer.writelines(predictions.text())
        sys.stdout.buffer.flush()
    note(*predictions.notes)
    counts = [f"{rows:,} {label}" for label, rows in predictions.counts.items()]
    if predictions.incomplete:
        counts.append(f"{predictions.incomplete:,} left empty for a missing value")
    if members := [f"{name} ({rows:,})" for name, rows in predictions.members.items()]:
        note(f"Added a column for each population, 1 for its members: {', '.join(members)}.")
    note(f"Added the column {predictions.column}: {', '.join(counts)}.")
