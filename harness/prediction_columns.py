"""Work out which column of a predictions table is which."""

import logging
from dataclasses import dataclass, field

import numpy as np
lazy import pandas as pd

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.classes import class_codes, class_key
from earbench.harness.ids import UNKNOWN, match_ids
from earbench.loaders.columns import folded, numbers
from earbench.loaders.errors import InputError, examples, quoted, refuse
from earbench.loaders.tables import UNNAMED
from earbench.stats.arrays import Floats, Ints

_log = logging.getLogger(__name__)

_NAMES = {
    "id": ("id", "filename"),
    "label": (
        "label",
        "scene_label",
        "prediction",
        "predicted",
        "predicted_label",
        "pred",
        "y_pred",
    ),
    "fold": ("fold",),
    "run": ("run",),
    "condition": ("condition",),
}


@dataclass
class Columns:
    """The table's column for each role, and for each class that has scores."""

    roles: dict[str, str] = field(default_factory=dict)
    scores: dict[int, str] = field(default_factory=dict)


def header_names(benchmark: Benchmark) -> tuple[str, ...]:
    """Names that mark a row as the header."""
    return (*_NAMES["id"], *_NAMES["label"], benchmark.spec.id)


def find_columns(table: pd.DataFrame, benchmark: Benchmark, source: object) -> Columns:
    """Assign columns by their names or, in a file without a header, by their contents."""
    named = [name for name in table.columns if not name.startswith(UNNAMED)]
    if not named:
        return _infer_columns(table, benchmark, source)
    columns, problems = Columns(), []

    def only(found: list[str], what: str) -> str:
        if len(found) > 1:
            problems.append(f"{source}: {examples(found)} could each be {what}. Keep one.")
        return found[0]

    by_key: dict[str, list[str]] = {}
    for name in named:
        by_key.setdefault(class_key(name), []).append(name)
    for position, name in enumerate(benchmark.classes):
        if found := by_key.get(class_key(name)):
            columns.scores[position] = only(found, f"the score of {quoted(name)}")
    others = [name for name in named if name not in columns.scores.values()]
    for role, names in {**_NAMES, "id": (*_NAMES["id"], folded(benchmark.spec.id))}.items():
        if found := [name for wanted in names for name in others if folded(name) == wanted]:
            # Beside 'prediction', a 'label' may well be the truth. Two ids can do no such harm.
            columns.roles[role] = found[0] if role == "id" else only(found, f"the entry's {role}")
    has = f"The columns are {examples(named, most=12)}."
    if "id" not in columns.roles:
        problems.append(f"{source}: no column is called 'id' or 'filename'. {has}")
    if "label" not in columns.roles and not columns.scores:
        problems.append(
            f"{source}: need a 'label' column, or scores in columns named as the classes "
            f"({examples(benchmark.classes)}). {has}"
        )
    absent = [name for at, name in enumerate(benchmark.classes) if at not in columns.scores]
    if columns.scores and absent and len(benchmark.classes) > 2:
        problems.append(f"{source}: some classes have a score column, but not {examples(absent)}.")
    if len(benchmark.folds) > 1 and "fold" not in columns.roles:
        problems.append(
            f"{source}: {benchmark.name} has {len(benchmark.folds)} folds, so each row needs its "
            "fold, from 0, in a 'fold' column."
        )
    refuse(problems)
    if unused := [name for name in others if name not in columns.roles.values()]:
        _log.info("%s: ignoring %s. Scores are named as their class.", source, examples(unused))
    return columns


def _infer_columns(table: pd.DataFrame, benchmark: Benchmark, source: object) -> Columns:
    """Accept a file without a header only where its contents leave one reading."""
    needs_header = InputError(
        f"{source}: found no header, and the contents do not show what each column is. Add a "
        "first row that names them: id, label, and each score as its class. "
        f"Row {table.index[0]} has {examples(table.iloc[0].tolist())}."
    )
    rest = list(table.columns)
    counts_rows = len(rest) > 2 and table[rest[0]].tolist() == list(map(str, range(len(table))))
    if counts_rows and _are_ids(table[rest[1]], benchmark):
        rest.pop(0)
    if not _are_ids(table[rest[0]], benchmark):
        raise needs_header
    columns = Columns({"id": rest.pop(0)})
    folds, classes = (
        set(map(str, range(len(benchmark.folds)))),
        {*map(class_key, benchmark.classes)},
    )

    def take(role: str, found: list[str]) -> None:
        if len(found) != 1:
            raise needs_header
        columns.roles[role] = found[0]
        rest.remove(found[0])

    if len(folds) > 1:
        take("fold", [name for name in rest if set(table[name].unique()) == folds])
    if len(rest) == 1:
        take("label", rest[:])
        return columns
    take("label", [name for name in rest if {*map(class_key, table[name].unique())} <= classes])
    labels = class_codes(table[columns.roles["label"]], benchmark.classes, source)
    try:
        scores = np.column_stack([numbers(table[name], source) for name in rest])
    except InputError:
        raise needs_header from None
    owners = _score_owners(scores, labels, len(classes))
    if owners is None:
        raise needs_header
    columns.scores = dict(zip(owners, rest, strict=True))
    return columns


def _are_ids(column: pd.Series, benchmark: Benchmark) -> bool:
    found = match_ids(column.head(50), benchmark) != UNKNOWN
    return bool(found[0] and column.head(50).nunique() > min(len(column), 50) // 4)


def _score_owners(scores: Floats, labels: Ints, class_count: int) -> list[int] | None:
    """Each score column's class, if the labels follow the scores without exception."""
    if len(np.unique(labels)) < class_count:
        return None
    if scores.shape[1] == 1 and class_count == 2:
        score = scores[:, 0]
        owners = [k for k in (0, 1) if score[labels == k].min() >= score[labels != k].max()]
        return owners if len(owners) == 1 else None
    top = scores == scores.max(axis=1, keepdims=True)
    fits = np.array([top[labels == k].all(axis=0) for k in range(class_count)])
    one_to_one = (fits.sum(axis=0) == 1).all() and (fits.sum(axis=1) == 1).all()
    return list(fits.argmax(axis=0).tolist()) if one_to_one else None
