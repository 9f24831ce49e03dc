"""Several files as one `Dataset`, in which each is a group. One file is in memory at a time."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kgon import io
from kgon.errors import InputError
from kgon.io.fcs.segments import is_fcs
from kgon.io.labels import Classes
from kgon.io.load import checked, labelled_rows, load_dataset
from kgon.io.load_table import MOST_CELLS, MOST_ROWS
from kgon.io.measurements import no_columns
from kgon.io.options import ReadOptions
from kgon.model.dataset import UNLABELLED, Dataset
from kgon.solvers.subsample import inclusion_chances
from kgon.text import fold, name_list, said_once

Files = Sequence[tuple[Path, ReadOptions]]


def load_files(files: Files, on_read: Callable[[int, Path], None] = lambda *_: None) -> Dataset:
    """The labelled rows of all files, or a weighted sample of them if they are too many.

    The first file sets the names and scales of the columns. `on_read` hears of each file in turn.
    """
    if workspaces := [path.name for path, _ in files if path.suffix.lower() == ".wsp"]:
        raise InputError(f"{workspaces[0]} has no events: give it as --workspace, with FCS files.")
    return load_dataset(*files[0]) if len(files) == 1 else _Combination(files, on_read).dataset()


def file_names(paths: Sequence[Path]) -> list[str]:
    """A different name for each file: its own, or else its path."""
    if repeated := [path for path, n in Counter(p.resolve() for p in paths).items() if n > 1]:
        raise InputError(f"{repeated[0].name} is given twice.")
    uses = Counter(path.name for path in paths)
    return [path.name if uses[path.name] == 1 else str(path) for path in paths]


class _Combination:
    def __init__(self, files: Files, on_read: Callable[[int, Path], None]) -> None:
        self.files, self.on_read, self.options = files, on_read, files[0][1]
        self.titles = file_names([path for path, _ in files])
        given = self.options.workspace
        self.workspace = io.read_workspace(given) if given else None
        self.by_gates = self.options.label is None and self.options.labels is None
        self.first: Dataset | None = None
        if len({is_fcs(path) for path, _ in files}) > 1:
            raise InputError("Give either FCS files or tables, not some of each.")

    def dataset(self) -> Dataset:
        parts, total = [], 0
        for number, part in enumerate(self._read()):
            most = self.options.sample or min(MOST_ROWS, MOST_CELLS // len(part.names))
            total += len(part.codes)
            parts.append(_thinned(part, most // len(self.files), [self.options.seed, number]))
            self.first = parts[0]
        first, (names, skipped) = parts[0], _shared_columns(parts)
        self.classes = self._classes(parts)
        counts = Counter(name for part in parts for name in part.group_names)
        self.groups = Classes.of_groups(counts, self.options.case) if self.options.group else None
        self.group_names = self.groups.names if self.groups else self.titles
        parts = [self._aligned(part, names) for part in parts]
        codes = np.concatenate([part.codes for part in parts])
        sources = tuple(source for part in parts for source in part.transforms.sources)
        dataset = replace(
            parts[0],
            name=name_list(self.titles, most=3),
            points=np.concatenate([part.points for part in parts]),
            codes=codes,
            groups=np.concatenate([part.groups for part in parts]),
            targets=self.classes.targets,
            transforms=replace(first.transforms.only(names), sources=sources),
            unlabelled=sum(part.unlabelled for part in parts),
            incomplete=sum(part.incomplete for part in parts),
            skipped=skipped,
            remarks=[*_remarks(parts), *self.classes.notes],
        )
        if len(codes) < total:
            dataset.remarks.append(
                f"The search saw {len(codes):,} of {total:,} {dataset.unit}, drawn to favour rare "
                "labels and weighted. Proofs and the scores after each gate are of those; each "
                "sample is counted in full."
            )
            weights = np.concatenate([part.masses for part in parts])
            dataset = replace(dataset, weights=weights, reread=self._reread)
        return checked(dataset)

    def _read(self, columns: Sequence[str] = ()) -> Iterator[Dataset]:
        for number, (path, options) in enumerate(self.files):
            title = self.titles[number]
            self.on_read(number, path)
            options = replace(
                options, one_of_many=True, sample=None if is_fcs(path) else sys.maxsize
            )
            options = replace(options, columns=columns, exclude=()) if columns else options
            if self.first and self.by_gates and not options.positive:  # branches may end elsewhere
                leaves = [self.first.classes[code] for code in self.first.targets]
                options = replace(options, positive=leaves)
            try:
                part = labelled_rows(path, options, self.first, self.workspace)
            except InputError as error:
                where = "" if path.name in str(error) else f"{title}: "
                raise InputError(f"{where}{error}") from None
            yield replace(part, name=title)

    def _reread(self, columns: Sequence[str]) -> Iterator[Dataset]:
        return (self._aligned(part, columns) for part in self._read(columns))

    def _classes(self, parts: Sequence[Dataset]) -> Classes:
        counts: Counter[str] = Counter()
        for part in parts:
            sizes = np.bincount(part.codes + 1, minlength=len(part.classes) + 1)[1:]
            counts.update(dict(zip(part.classes, sizes.tolist(), strict=True)))
        if self.by_gates:
            gates = [part.classes[code] for part in parts for code in part.targets]
            return Classes.of(counts, gates, "match")
        return self.options.classify(counts)

    def _aligned(self, part: Dataset, names: Sequence[str]) -> Dataset:
        """With these columns on the first file's scales, and the classes and groups of all."""
        places = {fold(name): place for place, name in enumerate(part.names)}
        places |= {name: place for place, name in enumerate(part.names)}
        columns = [places[name if name in part.names else fold(name)] for name in names]
        codes = np.append(self.classes.encode(part.classes), UNLABELLED)[part.codes]
        if self.groups:
            groups = self.groups.encode(part.group_names)[part.groups]
        else:
            groups = np.full(len(codes), self.titles.index(part.name))
        points = part.points[:, columns]
        for place, (name, column) in enumerate(zip(names, columns, strict=True)):
            if self.first and part.names[column] not in part.transforms.scales:
                points[:, place] = self.first.transforms.apply(name, points[:, place])
        part = replace(part, names=list(names), points=points)
        part = replace(part, classes=self.classes.names, codes=codes)
        return replace(part, group_names=self.group_names, groups=groups)


def _thinned(part: Dataset, size: int, seed: Sequence[int]) -> Dataset:
    """About `size` weighted rows, half of them shared equally by the classes.

    The ends of each column are among them, as exports close their gates beyond those.
    """
    if len(part.codes) <= size:
        return part
    counts = np.bincount(part.codes + 1)
    priority = 1 / (np.count_nonzero(counts) * counts[part.codes + 1]) + 1 / len(part.codes)
    chances = inclusion_chances(priority, max(size, 1))
    for column in part.points.T:
        chances[(column == np.fmin.reduce(column)).argmax()] = 1
        chances[(column == np.fmax.reduce(column)).argmax()] = 1
    drawn = np.random.default_rng(seed).random(len(chances)) < chances
    return replace(part, weights=1 / chances).subset(drawn)


def _shared_columns(parts: Sequence[Dataset]) -> tuple[list[str], dict[str, str]]:
    """The columns that every file offers, and why each of the others is passed over."""
    skipped: dict[str, str] = {}
    for part in parts:
        skipped = part.skipped | skipped
    for part in parts:
        offered = set(map(fold, part.names))
        for name in dict.fromkeys(name for each in parts for name in each.names):
            if fold(name) not in offered:
                skipped.setdefault(name, f"not in {part.name}")
    passed = set(map(fold, skipped))
    if not (names := [name for name in parts[0].names if fold(name) not in passed]):
        raise no_columns("The set of files", skipped)
    return names, skipped


def _remarks(parts: Sequence[Dataset]) -> list[str]:
    remarks = said_once((part.name, remark) for part in parts for remark in part.remarks)
    kept, parents, matrices = parts[0].transforms, [], []
    for part in parts:
        own = part.transforms
        if own.parent and kept.parent and own.parent.gates != kept.parent.gates:
            parents.append(part.name)
        if (own.keeps_matrix or kept.keeps_matrix) and own.spillover != kept.spillover:
            matrices.append(part.name)
    if parents:
        remarks.append(
            f"The model has the parent gates of {parts[0].name}, and not what the workspace has, "
            f"and was used here, for {name_list(parents)}."
        )
    if matrices:
        remarks.append(
            f"The workspace has another matrix for {name_list(matrices)}, which was used here; "
            "`kgon predict` and `kgon score` use it if they are given --workspace."
        )
    return remarks
