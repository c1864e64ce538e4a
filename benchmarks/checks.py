"""Faults in a benchmark's data that would make its scores wrong."""

from collections.abc import Iterator, Sequence

import numpy as np
lazy import pandas as pd

from earbench.benchmarks import leaks
from earbench.benchmarks.folds import Fold
from earbench.loaders.columns import Levels, texts
from earbench.loaders.errors import counted, examples, quoted
from earbench.stats.arrays import Ints
lazy from earbench.benchmarks.benchmark import Benchmark

_FOLDS_NAMED = 3


def blank_problems(column: pd.Series, what: str) -> Iterator[str]:
    """Rows whose text in `column` is blank."""
    if len(blank := column.index[column == ""]):
        yield f"row {blank[0]} has no {what} ({counted(len(blank), 'row')} in all)."


def id_problems(ids: pd.Series, order: Ints) -> Iterator[str]:
    """Blank and repeated ids. `order` sorts them."""
    yield from blank_problems(ids, "id")
    ranked = ids.array.take(order)
    if len(again := np.sort(order[1:][(ranked[1:] == ranked[:-1]) & (ranked[1:] != "")])):
        repeated = ids.iloc[again]
        yield f"ids are repeated, first in row {repeated.index[0]}: {examples(repeated.unique())}."


def straddling_problems(folds: Sequence[Fold], groups: Levels, noun: str) -> list[str]:
    """Clusters, or parallel events, on both sides of a fold."""
    problems = []
    for number, (train, test) in enumerate(folds):
        tested = groups.codes[test]
        shared = np.unique(tested[np.isin(tested, groups.codes[train], kind="table")])
        if names := [groups.names[code] for code in shared if groups.names[code]]:
            problems.append(
                f"fold {number} has {counted(len(names), noun)} in both train and test: "
                f"{examples(names)}. Put each {noun} on one side."
            )
    return problems[:_FOLDS_NAMED]


def training_problems(folds: Sequence[Fold], truth: Ints, classes: Sequence[str]) -> list[str]:
    """Training sets that lack a class."""
    problems = []
    for number, (train, _) in enumerate(folds):
        counts = np.bincount(truth[train], minlength=len(classes))
        absent = [name for name, count in zip(classes, counts, strict=True) if not count]
        if len(train) and absent:
            problems.append(
                f"fold {number} has no training item of the class "
                f"{examples(absent)}, which no "
                "model could then predict. Change the folds, or leave the class out."
            )
    return problems[:_FOLDS_NAMED]


def input_problems(benchmark: Benchmark) -> Iterator[str]:
    """Inputs that give test labels away. It reads no audio."""
    spec = benchmark.spec
    if spec.inputs.audio:
        files = texts(benchmark.column(spec.inputs.audio))
        yield from (blank := list(blank_problems(files, "recording")))
        if not blank and "identical_recordings" not in spec.allow:
            pairs = leaks.identical_names(files, benchmark.folds)
            yield from leaks.twin_problems(pairs, benchmark.ids, "recordings")
    if not benchmark.feature_names:
        return
    features = benchmark.table[benchmark.feature_names]
    roles = {"label": spec.label, "id": spec.id, "cluster": spec.cluster, "fold": spec.folds.column}
    reserved = {benchmark.column(name).name: role for role, name in roles.items() if name}
    for name, role in reserved.items():
        if name in features:
            yield (
                f"'inputs.features' matches {quoted(name)}, the {role} column, which a model "
                "must never see. Narrow the patterns."
            )
    if "label_copy" not in spec.allow:
        copies = [
            name for name in leaks.label_copies(features, benchmark.truth) if name not in reserved
        ]
        if copies:
            yield (
                f"the feature {examples(copies)} is the label in another coding. Leave it out; "
                "if it is right, add 'allow: [label_copy]'."
            )
    if "identical_rows" not in spec.allow:
        yield from leaks.twin_problems(
            leaks.identical_rows(features, benchmark.folds), benchmark.ids, "rows"
        )
