"""Apply a model or a workspace to a file, and find the labels to hold its populations against."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kgon.arrays import Floats, Integers, Mask
from kgon.errors import InputError
from kgon.io.export.display_axes import own_displays, usual_arcsinh
from kgon.io.fcs.parameters import MARKER
from kgon.io.fcs.sample import FcsSample
from kgon.io.fcs.segments import is_fcs
from kgon.io.labels import Classes, find_class
from kgon.io.load_fcs import event_groups, event_labels, read_sample
from kgon.io.load_table import (
    open_table,
    reading_for,
    row_labels,
    row_texts,
    table_inputs,
    with_rows,
)
from kgon.io.options import ReadOptions
from kgon.io.workspaces.sample_gates import SampleGates
from kgon.io.workspaces.workspace import Workspace
from kgon.model.dataset import UNLABELLED
from kgon.model.gated_sample import GatedPopulation, GatedSample
from kgon.model.levels import as_texts
from kgon.model.manual_gates import ManualGate
from kgon.model.rule import MISSING, Rule
from kgon.model.scales import Scale
from kgon.model.transforms import Transforms
from kgon.text import counted, fold


def apply_gates(
    gates: Rule | Workspace,
    path: Path,
    options: ReadOptions,
    truth: Workspace | None = None,
    matrix: str | None = None,
) -> GatedSample:
    """The populations of `gates` in a file. Labels come from `options`, or else from `truth`.

    A population is held against the label of its own name, or against those in `options.positive`.
    """
    options = replace(options, one_of_many=True)
    if is_fcs(path):
        sample = read_sample(path, options)
        gating = truth.gating(sample) if truth else None
        labels, texts = event_labels(sample, options), event_groups(sample, options)
        if isinstance(gates, Workspace):
            gated = _by_workspace(gates.gating(sample).as_counted())
            gating = gating.as_counted() if gating else None
        else:
            rule = gating.with_matrix(gates) if gating and not matrix else gates
            columns, note = sample.inputs_of(rule, matrix)
            gated = _by_rule(rule, sample.name, columns, [note])
    elif isinstance(gates, Workspace) or truth or matrix:
        raise InputError(f"Workspaces and --matrix are for FCS files, and {path.name} is none.")
    else:
        gating, (gated, labels, texts) = None, _on_table(gates, path, options)
    if texts:
        groups = Classes.of_groups(Counter(texts), options.case)
        gated = replace(gated, group_names=groups.names, groups=groups.encode(texts))
    if labels:
        classes = options.classify(Counter(labels))
        return _with_labels(gated, classes.names, classes.encode(labels), options)
    return _with_workspace(gated, gating, options) if gating else gated


def _on_table(
    rule: Rule, path: Path, options: ReadOptions
) -> tuple[GatedSample, list[str] | None, list[str] | None]:
    """The rule on a table, read as `predict` reads it; and the label and group of each row."""
    table = with_rows(open_table(path, reading_for(rule, path, options)))
    is_data = ~table.arrays(f"SELECT {table.no_data} FROM {table.source}")[0]
    labels, groups = row_labels(table, options, is_data), row_texts(table, options.group, is_data)
    batches = list(table_inputs(table, rule))
    columns = {name: np.concatenate([x[name] for x in batches])[is_data] for name in batches[0]}
    return _by_rule(rule, table.name, columns, table.notes), labels, groups


def _by_workspace(gating: SampleGates) -> GatedSample:
    sample, hierarchy, parents = gating.sample, gating.hierarchy, gating.parents
    every, populations = np.ones(len(sample), dtype=np.bool_), []
    for place in sorted(range(len(hierarchy.gates)), key=hierarchy.lineage):
        name, gate = gating.names[place], hierarchy.gates[place]
        if name in gating.members:
            among = every if (parent := parents[name]) is None else gating.members[parent]
            recorded = gating.recorded.get(place)
            populations.append(
                GatedPopulation(name, parent, gating.members[name], among, gate, recorded)
            )
    shown = Transforms(_shown_scales(sample, gating), hierarchy.channels)
    columns, notes = gating.columns, gating.notes
    return GatedSample(sample.name, len(sample), populations, columns, shown, notes, gating.unread)


def _shown_scales(sample: FcsSample, gating: SampleGates) -> dict[str, Scale]:
    scales = {}
    for name, channel in gating.hierarchy.channels.items():
        place = sample.channels.index(channel)
        usual = usual_arcsinh(channel.top) if sample.parameters[place].role == MARKER else None
        if scale := gating.scales.get(place, usual):
            scales[name] = scale
    return scales


def _by_rule(
    rule: Rule, name: str, columns: Mapping[str, Floats], notes: Sequence[str]
) -> GatedSample:
    """The parent's gates, if the model has any, and then its own populations."""
    size, parent = len(columns[rule.table_columns[0]]), rule.transforms.parent_gates
    every, populations = np.ones(size, dtype=np.bool_), list[GatedPopulation]()
    members = parent.members(columns, size)
    for place, gate in enumerate(parent.gates):
        above = None if gate.parent is None else populations[gate.parent]
        among = above.events if above else every
        populations.append(
            GatedPopulation(gate.name, above.name if above else None, members[place], among, gate)
        )
    last, among = (populations[-1].name, populations[-1].events) if populations else (None, every)
    for each, events in zip(rule.populations, rule.memberships(columns).values(), strict=True):
        populations.append(GatedPopulation(str(each.name), last, events, among, each.gates))
    if blank := int(np.count_nonzero(rule.codes(columns) == MISSING)):
        notes = [*notes, f"{name} has {counted(blank, 'row')} with a blank, in no learnt gate."]
    levels = rule.transforms.levels.items()
    known = {**columns, **{n: x.holds(as_texts(columns[x.column])) for n, x in levels}}
    drawn = {column: np.asarray(known[column], dtype=np.float64) for column in rule.columns}
    scales = {
        column: display.scale for column, display in own_displays(rule).items() if display.scale
    }
    channels = {c: channel for c in rule.columns if (channel := rule.transforms.channel(c))}
    shown = Transforms(scales, channels, fills=rule.transforms.fills)
    return GatedSample(name, size, populations, drawn, shown, notes)


def _with_labels(
    gated: GatedSample, names: Sequence[str], codes: Integers, options: ReadOptions
) -> GatedSample:
    def rows_of(label: str) -> Mask | None:
        return None if (code := find_class(names, label)) is None else codes == code

    labelled = (codes != UNLABELLED) | options.keep_unlabelled
    if left_out := gated.size - int(labelled.sum()):
        note = f"{gated.name} has {counted(left_out, 'row')} with no label, in no yield or purity"
        gated = replace(gated, notes=[*gated.notes, f"{note} without --keep-unlabelled."])
    truths = _truths(gated, rows_of, options.positive)
    return replace(gated, labelled=labelled, truths=truths, labels_all=True)


def _with_workspace(gated: GatedSample, gating: SampleGates, options: ReadOptions) -> GatedSample:
    def rows_of(label: str) -> Mask | None:
        try:
            return gating.members[gating.find(label)]
        except InputError as error:
            if options.positive and gating.names:
                raise
            reasons[label] = str(error)
            return None

    reasons: dict[str, str] = {}
    labelled, truths = (
        np.ones(gated.size, dtype=np.bool_),
        _truths(gated, rows_of, options.positive),
    )
    unscored = [why for name, why in reasons.items() if name not in truths and gating.names]
    notes = [*gated.notes, *gating.notes, *unscored]
    return replace(gated, labelled=labelled, truths=truths, notes=notes)


def _truths(
    gated: GatedSample, rows_of: Callable[[str], Mask | None], positive: Sequence[str]
) -> dict[str, Mask]:
    """The events of each population's labels. Those of a model's parent are not `positive`."""
    learnt = [each for each in gated.populations if not isinstance(each.gates, ManualGate)]
    truths = {}
    for name in (each.name for each in learnt or gated.populations):
        is_own = not positive or fold(name) in map(fold, positive)
        for labels in [[name], name.split(" or ")] if is_own else [positive]:
            if found := [rows for rows in map(rows_of, labels) if rows is not None]:
                truths[name] = np.logical_or.reduce(found)
                break
    return truths
