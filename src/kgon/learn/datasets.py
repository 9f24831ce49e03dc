"""From a `Dataset` to a `Fit`: hold rows out, search, then score the rule on every row there is."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from kgon.arrays import Floats, Mask
from kgon.errors import InputError
from kgon.families import Family, Polyhedra
from kgon.learn.classes import fit_in_turn, rarest_first
from kgon.learn.counting import columns_of, count
from kgon.learn.curve import ORIGIN, FrontierFit, FrontierShape, frontier
from kgon.learn.encoding import filled, medians
from kgon.learn.fitting import fit_shape
from kgon.learn.gating.results import Chain
from kgon.learn.objectives import check_objective
from kgon.learn.results import ShapeFit, gravest, rows_left
from kgon.learn.rows import Rows
from kgon.learn.strata import DELTA, Strata
from kgon.model.dataset import UNLABELLED, Dataset
from kgon.model.fit import Fit, Holdout, Proof, Result
from kgon.model.gates import Gate
from kgon.model.rule import Rule
from kgon.model.scores import Floor, Scores
from kgon.regions import Box, Union
from kgon.text import by_reason, name_list

UNGATED = "ungated"
_BACKGROUNDS = {UNGATED, "unlabeled", "unlabelled", "unassigned", "unclassified", "other"}
_FEW_COLUMNS = 3


def columns_to_use(family: Family, dataset: Dataset, named: bool, asked: int | str | None) -> int:
    """How many columns an exact shape is on: all that were `named`, or few; else the best pair."""
    offered, center = len(dataset.names), getattr(family, "center", None)
    asked = offered if asked == "all" else asked if isinstance(asked, int) else None
    fixed = family.dimension
    if asked and fixed not in (None, asked) and fixed != Polyhedra().dimension:
        raise InputError(f"--dimensions must be {fixed} here, not {asked}.")
    used = asked or fixed or (offered if named or offered <= _FEW_COLUMNS else 2)
    if used > offered:
        passed = f", beside {by_reason(dataset.skipped)}; --columns A,B uses the ones that it names"
        raise InputError(
            f"This shape needs {used} columns, but there is only {name_list(dataset.names)}"
            f"{passed * bool(dataset.skipped)}."
        )
    if center and used < offered:
        raise InputError(f"--center has {used} numbers, so name {used} columns with --columns.")
    return used


def fit_dataset(
    family: Family | str,
    dataset: Dataset,
    *,
    holdout: float | None = None,
    seed: int = 0,
    on_recount: Callable[[Rule, str | None], None] = lambda rule, stopped: None,
    **options: Any,
) -> Fit[ShapeFit]:
    """Fit one shape to the target class. `options` go to `fit_shape`.

    The rule of a sample is recounted on the whole file. `on_recount` hears of that first, and of
    what stopped the search.
    """
    (code,) = dataset.targets
    dataset.check_class(code)
    training, test = dataset.split(holdout, seed)
    gappy = set(np.flatnonzero(np.isnan(training.points).any(axis=0)).tolist())
    training, test = (training, test) if options.get("exact", True) else _filled(training, test)
    label, positive = dataset.classes[code], training.codes == code
    drawn = int(np.count_nonzero(positive))
    if drawn in (0, len(positive)):
        raise InputError("--holdout leaves one of the two classes with no row to train on.")
    if on_disk := dataset.on_disk:
        weights = _class_weights(on_disk.counts[code], dataset.file_rows, positive)
        options["weights"] = np.where(positive, *weights)
    options["groups"] = training.groups
    result = fit_shape(family, training.points, positive, seed=seed, **options)
    result = _without_idle_blanks(result, training.points, positive, options)
    solution, scores = result.solution, result.scores
    if solution.stopped == "interrupt" and result.region == Union((), len(result.columns)):
        raise KeyboardInterrupt  # before there was any shape to show

    proof = Proof(solution.value, solution.bound, solution.optimal)
    other = dataset.other_label(code)
    fit = _assembled(training, test, {label: result}, other, proof, solution.stopped)
    if on_disk:
        on_recount(fit.rule, fit.stopped)
        held_groups = [name for name, _ in test.by_group()] if test else []
        scores, held = on_disk.recount(fit.rule, code, held_groups or holdout or 0)
        drawn, rows = int(np.count_nonzero(fit.training.codes == code)), len(fit.training.codes)
        choices = math.comb(len(dataset.names), len(result.columns)) // result.column_choices
        choices *= 1 if result.exact else result.size_choices * result.orientations
        counts = int(scores.positives), int(scores.negatives), drawn, rows - drawn
        proof = _of_whole_file(result, scores, Strata(*counts, weights, choices))
        held_out = {label: _holdout(held, training)} if holdout else {}
        fit = replace(fit, scores={label: scores}, proof=proof, held_out=held_out, groups={})
    # The guarantee holds for any shape, one fitted to a sample too, and pays for skipped columns.
    offered = len(dataset.names) + len(dataset.skipped)
    own = fit.rule.transforms
    encoded = bool(own.levels or (own.fills and not gappy.isdisjoint(result.columns)))
    counted = replace(result, scores=scores, weighted=False, offered_columns=offered)
    counted = replace(counted, encoded=encoded)
    remarks = [result.note] if result.note else []
    guarantee = counted.error_bound(DELTA) if dataset.groups is None else None
    return replace(fit, remarks=remarks, guarantee=guarantee)


def fit_every_class(
    family: Family | str,
    dataset: Dataset,
    *,
    holdout: float | None = None,
    seed: int = 0,
    **options: Any,
) -> Fit[ShapeFit]:
    """A list of shapes that labels every class. `options` go to `fit_shape`.

    The scores are those of the label that the whole list gives.
    """
    training, test = _filled(*dataset.split(holdout, seed))
    rows = Rows(training.points, training.codes, training.weights, training.groups)
    order = sorted(rarest_first(rows), key=lambda code: code == UNLABELLED)
    names = ["no label" if code == UNLABELLED else dataset.classes[code] for code in order]
    results = dict(zip(names, fit_in_turn(family, rows, order, **options), strict=False))
    stopped = gravest(result.solution.stopped for result in results.values())
    chains = {name: result.gates for name, result in results.items()}
    used = columns_of(chains.values())
    training = training.complete_in(used, test)
    rule = Rule.from_chains(chains, training.names, names[-1], training.transforms, training.points)

    def scores(part: Dataset) -> dict[str, Scores]:
        part = part.subset(part.is_complete(used))
        said = np.select(
            [result.predict(part.points) for result in results.values()], order[:-1], order[-1]
        )
        pairs = zip(names, order, strict=True)
        return {name: Scores.count(said == code, part.codes == code) for name, code in pairs}

    trained, tested = scores(training), scores(test) if test else {}
    right = sum(each.true_positives for each in trained.values())
    proof = Proof(right, len(training.codes), right == len(training.codes))
    held_out = {name: Holdout(each, None, DELTA) for name, each in tested.items() if each.total}
    remarks = [
        f"For {name_list([name for name in results if results[name].note == note])}: {note}"
        for note in dict.fromkeys(filter(None, (result.note for result in results.values())))
    ]
    remarks += ["The scores are of a random sample of the file's rows."] * bool(dataset.on_disk)
    return Fit(rule, training, results, trained, proof, held_out, stopped, remarks, test=test)


def _filled(training: Dataset, test: Dataset | None) -> tuple[Dataset, Dataset | None]:
    """With the training medians for blanks, if these are all the rows of a table."""
    transforms, names = training.transforms, training.names
    if training.on_disk or training.reread or transforms.channels:
        return training, test
    fills = medians(training.points, [c for c, x in enumerate(names) if x not in transforms.levels])
    transforms = replace(transforms, fills={names[column]: x for column, x in fills.items()})

    def complete(part: Dataset) -> Dataset:
        return replace(part, points=filled(part.points, fills), transforms=transforms)

    return complete(training), test and complete(test)


def _without_idle_blanks(
    result: ShapeFit, points: Floats, positive: Mask, options: Mapping[str, Any]
) -> ShapeFit:
    """`result`; or, if it is a box that loses rows to a column it leaves open, a fit without it."""
    box, solution = result.region, result.solution
    if not (isinstance(box, Box) and result.exact and result.unlabelled) or solution.stopped:
        return result
    idle = np.isinf(box.low) & np.isinf(box.high) & np.isnan(points[:, result.columns]).any(axis=0)
    if idle.all() or not idle.any():
        return result
    kept = tuple(np.array(result.columns)[~idle].tolist())
    options = {**options, "n_columns": None, "permutations": 0}
    if options.get("time_limit"):
        options["time_limit"] = max(options["time_limit"] - solution.seconds, 0)
    refit = fit_shape(result.family, points[:, kept], positive, **options)
    if refit.solution.stopped:
        return result
    # The rows chose the number of columns, so bounds on new rows pay for that as for a size.
    sizes = max(len(result.columns), result.size_choices)
    refit = replace(refit, columns=kept, runners_up=(), size_choices=sizes, chance=result.chance)
    return _without_idle_blanks(refit, points, positive, options)


def _class_weights(members: int, file_rows: int, positive: Mask) -> tuple[float, float]:
    """What a drawn positive and a drawn negative stand for, if the file has so many `members`."""
    drawn = int(np.count_nonzero(positive))
    return Strata(members, file_rows - members, drawn, len(positive) - drawn).weights


def _of_whole_file(result: ShapeFit, scores: Scores, strata: Strata) -> Proof:
    """A sample proves nothing of its file, whose bound is therefore that of a flawless shape."""
    objective = result.goal
    flawless = Scores(scores.positives, 0, 0, scores.negatives)
    value, bound = (objective.value_of(x, result.inside) for x in (scores, flawless))
    better = max if objective.maximised else min
    likely = better(strata.likely_bound(result), objective.measure(scores))
    return Proof(value, bound, scores.errors == 0, likely)


def frontier_dataset(
    family: Family,
    dataset: Dataset,
    *,
    point: int | None = None,
    floor: Floor | None = None,
    beta: float = 1.0,
    holdout: float | None = None,
    seed: int = 0,
    **options: Any,
) -> Fit[FrontierFit]:
    """Trace the target's frontier. The rule is shape number `point`, or the best at the `floor`."""
    (code,) = dataset.targets
    if options["n_columns"] == len(dataset.names) and not dataset.on_disk:
        dataset = dataset.complete_in(range(len(dataset.names)))  # no shape could take the others
    dataset.check_class(code)
    check_objective("fbeta", beta)
    training, test = dataset.split(holdout, seed)
    positive, remarks = training.codes == code, []
    if (on_disk := dataset.on_disk) and 0 < np.count_nonzero(positive) < len(positive):
        weights = _class_weights(on_disk.counts[code], dataset.file_rows, positive)
        options["weights"] = (1 - (holdout or 0)) * np.where(positive, *weights)
        remarks.append("The curve and its proof are of a random sample, scaled to the file.")
    curve = frontier(family, training.points, positive, **options)
    if curve.stopped == "interrupt" and not curve.shapes:
        raise KeyboardInterrupt
    if point and point > len(curve.shapes):
        raise InputError(f"--point {point} is past the curve's {len(curve.shapes)} shapes.")
    if not (chosen := curve.shapes[point - 1] if point else curve.best_at(floor, beta)):
        used = options["n_columns"]
        chosen = FrontierShape.of(ORIGIN, curve.totals, Union((), used), (*range(used),))
        remarks.append(
            f"No shape was found{f' with a {floor}' * bool(floor)}; the rule selects nothing."
        )
    held = []
    if test:
        truth = test.codes == code  # in a sample the heavier class counts 1, so intervals are wide
        scaled = np.where(truth, *weights) / max(weights) if on_disk else None
        calls = (rows_left(shape.gates, test.points)[-1] for shape in curve.shapes)
        held = [Scores.count(called, truth, scaled) for called in calls]
    results = {dataset.classes[code]: FrontierFit(family, curve, chosen, held)}
    proof = Proof(chosen.recall, curve.recall_bound(chosen.precision), curve.optimal)
    fit = _assembled(training, test, results, dataset.other_label(code), proof, curve.stopped)
    return replace(fit, training=training, remarks=remarks)  # the curve counts every row


def gate_dataset(
    dataset: Dataset, *, holdout: float | None = None, seed: int = 0, **options: Any
) -> Fit[Chain]:
    """Gate the target classes, or else every population. `options` go to `fit_chains`."""
    from kgon.learn.gating.fitting import fit_chains  # which loads its kernels

    codes, other, remarks = _populations(dataset)
    training, test = dataset.split(holdout, seed)
    present = set(np.unique(training.codes).tolist())
    if absent := [dataset.classes[code] for code in codes if code not in present]:
        if len(absent) == len(codes):
            raise InputError(f"No row of {name_list(absent)} is left to train on.")
        remarks.append(f"Not gated, as no row is left to train on: {name_list(absent)}.")
    populations = {dataset.classes[code]: code for code in codes if code in present}
    options |= {"weights": training.weights, "groups": training.groups}
    chains = fit_chains(training.points, training.codes, populations, **options)
    stopped = gravest(chain.stopped for chain in chains.values())
    if stopped == "interrupt" and not any(chain.score for chain in chains.values()):
        raise KeyboardInterrupt  # before there was any gate to show

    # Of whole chains nothing is proven, so their bound is the F-beta of a flawless one.
    flawless = all(chain.scores.errors == 0 for chain in chains.values())
    proof = Proof(fmean(chain.score for chain in chains.values()), 1.0, flawless)
    left_out = {
        (name, training.group_names[code]): each.gates
        for name, chain in chains.items()
        if chain.validated
        for code, each in chain.validated.groups.items()
    }
    if stopped == "interrupt" and training.reread:
        remarks.append("After Ctrl-C the files were not counted in full: all counts are estimates.")
        training = replace(training, reread=None)
    fit = _assembled(training, test, chains, other, proof, stopped, left_out)
    if dataset.on_disk:
        remarks.append(
            f"These rows are a random sample of the file's {fit.training.file_rows:,}; "
            "the scores and proofs are of the sample."
        )
    return replace(fit, remarks=remarks)


def _assembled(
    training: Dataset,
    test: Dataset | None,
    results: Mapping[str, Result],
    other: str,
    proof: Proof,
    stopped: str | None,
    left_out: Mapping[tuple[str, str], Sequence[Gate]] | None = None,
) -> Fit[Result]:
    """The rule that the results make, scored on the rows that have all of its columns."""
    chains = {name: result.gates for name, result in results.items()}
    training = training.complete_in(columns_of(chains.values()), test)
    rule = Rule.from_chains(chains, training.names, other, training.transforms, training.points)
    trained, tested, groups = count(chains, training, test, left_out or {})
    held_out = {name: _holdout(scores, training) for name, scores in tested.items() if scores.total}
    return Fit(rule, training, results, trained, proof, held_out, stopped, test=test, groups=groups)


def _holdout(scores: Scores, training: Dataset) -> Holdout:
    """The rows of a few groups are no independent draws, and bound nothing."""
    held = Holdout.counted(scores, DELTA)
    return held if training.groups is None else replace(held, error_bound=None)


def _populations(dataset: Dataset) -> tuple[list[int], str, list[str]]:
    """The classes to gate, the label of all other rows, and what to tell the user of the choice."""
    classes = dataset.classes
    codes = [0] if len(classes) == 1 else list(dataset.targets)
    for code in codes:
        dataset.check_class(code)
    if len(codes) == 1:
        return codes, dataset.other_label(codes[0]), []
    if codes:
        return codes, "other" if UNGATED in (classes[code] for code in codes) else UNGATED, []
    rest = [name for name in classes if name.casefold() in _BACKGROUNDS]
    codes = [code for code, name in enumerate(classes) if name not in rest]
    if not codes:
        raise InputError(f"Say with --positive which label to select: {name_list(classes)}.")
    remarks = [f"Rows labelled {name_list(rest)} count as negatives, and get no gates."]
    return codes, rest[0] if rest else UNGATED, remarks if rest else []
