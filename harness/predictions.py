"""Read an entry's predictions into arrays that follow the benchmark's test rows."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.classes import class_codes
from earbench.harness.coverage import Placement, place_rows
from earbench.harness.prediction_columns import Columns, find_columns, header_names
from earbench.harness.submission import CLEAN
from earbench.loaders.columns import Levels, folded, levels, numbers, texts
from earbench.loaders.errors import InputError, counted, quoted, refuse
from earbench.loaders.files import PathLike
from earbench.loaders.tables import numbered, read_table
from earbench.stats.arrays import Floats, Ints

MAX_BLOCKS = 1000


@dataclass(frozen=True, eq=False)
class Predictions:
    """Decisions by run and test row, and scores by run, test row and class."""

    runs: tuple[str, ...]
    decisions: Ints
    scores: Floats | None = None
    lone_class: int | None = None  # of two classes, the only one whose score was given
    conditions: dict[str, Predictions] = field(default_factory=dict)
    covered: Ints | None = None  # for a subset, the benchmark's test rows that it holds
    extra: int = 0  # for a subset, the ids that were passed over

    def digest(self) -> str:
        """A digest of what was predicted, whatever the file's form and order."""
        digest = hashlib.sha256(self.decisions.astype("<i4").tobytes())
        if self.scores is not None:
            # Single precision hides a last digit lost in saving.
            with np.errstate(over="ignore"):
                digest.update(self.scores.astype("<f4").tobytes())
        for name, condition in self.conditions.items():
            digest.update((name + condition.digest()).encode())
        return digest.hexdigest()[:16]


def read_predictions(
    predictions: PathLike | pd.DataFrame,
    benchmark: Benchmark,
    *,
    subset: bool = False,
    threshold: float | None = None,
) -> Predictions:
    """Read and check a file or a frame, and refuse it with all of its problems at once."""
    if isinstance(predictions, pd.DataFrame):
        source, table = "predictions", numbered(predictions, "predictions")
    else:
        source = str(predictions)
        table = read_table(Path(predictions), header_names(benchmark), headless=True)
    columns = find_columns(table, benchmark, source)
    found = from_columns(table, columns, benchmark, source, subset=subset, threshold=threshold)
    # Arrow would keep the table's memory, which NumPy cannot use, all through scoring.
    del table
    pa.default_memory_pool().release_unused()
    return found


def from_columns(
    table: pd.DataFrame,
    columns: Columns,
    benchmark: Benchmark,
    source: str,
    *,
    subset: bool = False,
    threshold: float | None = None,
) -> Predictions:
    """The predictions in a table whose columns are known."""
    problems: list[str] = []

    def attempt[Part](read: Callable[[], Part]) -> Part | None:
        try:
            return read()
        except InputError as error:
            problems.extend(error.problems)
            return None

    roles = {role: table[name] for role, name in columns.roles.items()}
    placed = attempt(lambda: _place(roles, benchmark, source, subset))
    if placed and subset:
        # Rows that were passed over may hold anything.
        table = table.iloc[placed[0].rows.ravel()]
        rows = np.arange(len(table)).reshape(placed[0].rows.shape)
        placed = (replace(placed[0], rows=rows), *placed[1:])
    given = {
        position: attempt(partial(_read_scores, table[name], source))
        for position, name in columns.scores.items()
    }
    labels = None
    if "label" in roles:
        written = table[columns.roles["label"]]
        labels = attempt(lambda: class_codes(written, benchmark.classes, source))
    refuse(problems)
    assert placed is not None
    placement, runs, conditions = placed
    scores, lone = _stack(given, len(benchmark.classes))
    if labels is None or threshold is not None:
        labels = decide(scores, lone, benchmark.positive, threshold, source)
    blocks = {
        name: Predictions(runs, labels[rows], None if scores is None else scores[rows], lone)
        for name, rows in zip(conditions, np.split(placement.rows, len(conditions)), strict=True)
    }
    covered = placement.covered if subset else None
    return replace(blocks.pop(CLEAN), conditions=blocks, covered=covered, extra=placement.extra)


def decide(
    scores: Floats | None,
    lone_class: int | None,
    positive: int | None,
    threshold: float | None,
    source: object,
) -> Ints:
    """Decisions from scores whose last axis is the class. On a tie the first class wins."""
    if scores is None:
        raise InputError(f"{source}: --threshold and --unit cluster need scores, not only labels.")
    if threshold is None and lone_class is None:
        return np.asarray(scores.argmax(axis=-1))
    target = lone_class if positive is None else positive
    if target is None:
        raise InputError(f"{source}: --threshold needs two classes, one of them 'positive'.")
    if threshold is None and not 0 <= scores.min() <= scores.max() <= 1:
        given = scores[..., lone_class]
        raise InputError(
            f"{source}: the only score runs from {given.min():.3g} to {given.max():.3g}, so it is "
            "no probability and its threshold would be a guess. Add a 'label' column, give "
            "probabilities, or pass --threshold."
        )
    above = scores[..., target] > (0.5 if threshold is None else threshold)
    return np.where(above, target, 1 - target)


def _place(
    roles: dict[str, pd.Series], benchmark: Benchmark, source: str, subset: bool
) -> tuple[Placement, tuple[str, ...], tuple[str, ...]]:
    ids = texts(roles["id"])
    zeros = np.zeros(len(ids), dtype=np.intp)
    if ids.empty:
        raise InputError(f"{source}: the table has no rows.")
    folds = _read_folds(roles["fold"], len(benchmark.folds), source) if "fold" in roles else zeros
    runs = _read_runs(roles["run"], source) if "run" in roles else Levels(zeros, ("0",))
    conditions = Levels(zeros, (CLEAN,))
    if "condition" in roles:
        written = texts(roles["condition"])
        conditions = levels(written.mask(written.str.lower().isin(["", CLEAN]), CLEAN))
    if CLEAN not in conditions.names:
        raise InputError(
            f"{source}: no row holds a prediction on the unchanged input. Give those rows the "
            f"condition '{CLEAN}', or leave it blank."
        )
    if (count := len(runs.names) * len(conditions.names)) > MAX_BLOCKS:
        raise InputError(
            f"{source}: {count:,} runs × conditions is over the limit of {MAX_BLOCKS}."
        )
    names = [
        (f" in run {quoted(run)}" if "run" in roles else "")
        + (f" under {quoted(condition)}" if "condition" in roles else "")
        for condition in conditions.names
        for run in runs.names
    ]
    blocks = conditions.codes * len(runs.names) + runs.codes
    placement = place_rows(ids, folds, blocks, names, benchmark, source, subset)
    declared = {folded(name): name for name in benchmark.spec.conditions}
    return placement, runs.names, tuple(declared.get(folded(n), n) for n in conditions.names)


def _read_folds(column: pd.Series, count: int, source: str) -> Ints:
    folds = numbers(column, source)
    if len(wrong := column[~np.isin(folds, np.arange(count))]):
        raise InputError(
            f"{source}, row {wrong.index[0]}: there is no fold {quoted(wrong.iloc[0])} "
            f"({counted(len(wrong), 'row')}). Folds are numbered from 0 to {count - 1}."
        )
    return folds.astype(np.intp)


def _read_runs(column: pd.Series, source: str) -> Levels:
    codes, names = levels(column)
    if names[0] == "" and len(names) > 1:
        raise InputError(f"{source}, row {column.index[codes == 0][0]}: the run is blank.")
    order = sorted(range(len(names)), key=lambda code: (len(names[code]), names[code]))
    return Levels(np.argsort(order)[codes], tuple(names[code] for code in order))


def _read_scores(column: pd.Series, source: str) -> Floats:
    scores = numbers(column, source)
    if len(wrong := column[~(np.abs(scores) < 1e150)]):
        raise InputError(
            f"{source}, row {wrong.index[0]}: the score {quoted(wrong.iloc[0])} in column "
            f"{quoted(column.name)} is not a finite number ({counted(len(wrong), 'row')})."
        )
    return scores


def _stack(given: dict[int, Floats | None], count: int) -> tuple[Floats | None, int | None]:
    """Scores with a column for each class, and the class whose score was alone."""
    scores = {position: values for position, values in given.items() if values is not None}
    if not scores:
        return None, None
    lone = next(iter(scores)) if len(scores) < count else None
    if lone is not None:
        scores[1 - lone] = 1 - scores[lone]
    return np.column_stack([scores[position] for position in range(count)]), lone
