"""`kgon export`: a saved model for another program."""

import sys
from pathlib import Path

import typer

from kgon import io
from kgon.atomic import check_outputs, write_text
from kgon.cli.app import command
from kgon.cli.options import OUTPUT, SQL, ModelFile
from kgon.cli.terminal import note, say
from kgon.errors import InputError

_SUFFIXES = {".sql": "sql", ".xml": "gatingml", ".geojson": "geojson"}
_SUFFIXES |= {".wsp": "flowjo", ".csv": "vertices"}


@command
def export(
    file: ModelFile,
    kind: str | None = OUTPUT("--format NAME", "sql, gatingml, geojson, flowjo or vertices."),
    output: Path | None = OUTPUT(
        "--output FILE", "A .sql, .xml, .geojson, .wsp or .csv. Default: print."
    ),
    into: Path | None = OUTPUT("--into FILE", "Add the gates to a copy of this workspace."),
    dialect: str | None = SQL("--dialect NAME", "standard (default), mysql, adql and others."),
    where: str | None = SQL("--where POPULATION", "Write only the condition to be in it."),
    table: str | None = SQL("--table NAME", "Write a query that adds predict's columns."),
) -> None:
    """Write a saved model as SQL, Gating-ML 2.0, GeoJSON, a FlowJo workspace or vertices."""
    for_sql = (dialect, where, table) != (None, None, None)
    if kind is None:
        kind = _SUFFIXES.get(
            output.suffix.lower() if output else "", "flowjo" if into else "sql" * for_sql
        )
    if (name := kind.lower().replace("-", "")) not in _SUFFIXES.values():
        wrong = f", not {kind!r}" if kind else ""
        raise InputError(f"Choose --format sql, gatingml, geojson, flowjo or vertices{wrong}.")
    if for_sql and name != "sql":
        raise InputError("--dialect, --where and --table go with --format sql.")
    if into and name != "flowjo":
        raise InputError("--into goes with an output that is a workspace, named .wsp.")
    check_outputs([output], [file, into])
    model, notes = io.load_model(file), list[str]()
    if name == "flowjo":
        text, notes = io.to_workspace(model, into)
    elif name == "sql":
        text = io.to_sql(model, dialect or "standard", where=where, table=table)
    else:
        text = getattr(io, f"to_{name}")(model)
    if output is not None:
        write_text(output, text + "\n")
    elif sys.stdout.isatty():
        say(text)
    else:
        typer.echo(text.encode())
    note(*notes)
    if name == "sql" and model.membership_columns and where is None and table is None:
        note(
            "This is the label of the first population that takes a row. For all of a population's "
            "rows, as the report counts them, add --table NAME or --where POPULATION."
        )
    if name in ("sql", "geojson") and any(map(model.transforms.is_compensated, model.columns)):
        note(
            "The model was fitted on compensated channels, so give this export compensated values."
        )
