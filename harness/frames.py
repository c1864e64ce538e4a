"""Lay out a model's answers as a table in the entry format."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.classes import class_key
from earbench.harness.fitting import Output
from earbench.harness.submission import CLEAN
from earbench.loaders.errors import InputError, counted, examples, quoted

_SYNONYMS = {"id": "filename", "label": "prediction"}


class Answer(NamedTuple):
    """A model's output for a fold's test items, in the fold's order."""

    fold: int
    run: int
    condition: str
    output: Output


def role_columns(benchmark: Benchmark, runs: int, conditions: bool) -> dict[str, str]:
    """The column for each role that the entry needs. A class's name is taken by its scores."""
    needed = {"fold": len(benchmark.folds) > 1, "run": runs > 1, "condition": conditions}
    roles = ["id", *(role for role, used in needed.items() if used), "label"]
    taken = set(map(class_key, benchmark.classes))
    columns = {role: _SYNONYMS.get(role, role) if role in taken else role for role in roles}
    if clash := taken.intersection(columns.values()):
        raise InputError(
            f"{benchmark.name} has a class called {quoted(min(clash))}, and this entry needs a "
            "column of that name. Rename the class."
        )
    return columns


def answers_frame(
    benchmark: Benchmark, answers: Sequence[Answer], *, scores: bool = True
) -> pd.DataFrame:
    """One row for each test item of each answer."""
    folds, runs, conditions, outputs = zip(*answers, strict=True)
    sizes = [len(output.decisions) for output in outputs]
    ids = benchmark.ids if benchmark.aliases is None else benchmark.aliases
    values = {
        "id": ids[np.concatenate([benchmark.folds[fold].test_rows for fold in folds])],
        "fold": np.repeat(folds, sizes),
        "run": np.repeat(runs, sizes),
        "condition": np.repeat(conditions, sizes),
        "label": pd.Index(benchmark.classes)[np.concatenate([o.decisions for o in outputs])],
    }
    roles = role_columns(benchmark, len(set(runs)), set(conditions) != {CLEAN})
    columns: dict[str, Any] = {name: values[role] for role, name in roles.items()}
    if scores and all(output.scores is not None for output in outputs):
        matrix = np.concatenate([output.scores for output in outputs])
        kept: Sequence[int] = range(len(benchmark.classes))
        if benchmark.positive is not None and np.abs(matrix.sum(axis=1) - 1).max() < 1e-6:
            kept = [benchmark.positive]
        columns |= {benchmark.classes[position]: matrix[:, position] for position in kept}
    frame = pd.DataFrame(columns)
    # Entries get published, and a secret benchmark's own ids and order give its labels away.
    return frame if benchmark.aliases is None else frame.sort_values(roles["id"], kind="stable")


def folds_frame(benchmark: Benchmark, parts: Sequence[Any]) -> pd.DataFrame:
    """One table from a training loop's answer for each fold.

    A part is a frame with ids, or an array in the order of `fold.test`: class names, a score for
    each class, or the positive class's probability.
    """
    if len(parts) != len(benchmark.folds):
        raise InputError(
            f"{benchmark.name} has {counted(len(benchmark.folds), 'fold')}, and the predictions "
            f"have {counted(len(parts), 'part')}. Pass a list with one part for each fold."
        )
    frames = [
        part if isinstance(part, pd.DataFrame) else _array_frame(benchmark, fold, part)
        for fold, part in enumerate(parts)
    ]
    if len(frames) > 1:
        frames = [frame.assign(fold=fold) for fold, frame in enumerate(frames)]
    return pd.concat(frames)


def _array_frame(benchmark: Benchmark, fold: int, part: Any) -> pd.DataFrame:
    rows, classes = benchmark.folds[fold].test_rows, benchmark.classes
    ids = benchmark.ids[rows]
    # A series may have been sorted since, and its index then says which item is which.
    for index in (ids, pd.Index(rows)) if isinstance(part, pd.Series) else ():
        if len(part) == len(index) and index.isin(part.index).all():
            part = part.loc[index]
            break
    part = np.asarray(part)
    roles = role_columns(benchmark, 1, False)
    columns: dict[str, Any]
    if part.shape == (len(ids), len(classes)):
        if list(classes) != sorted(classes):
            raise InputError(
                f"Fold {fold}: the score columns could follow {examples(classes)}, or be sorted "
                "as scikit-learn's are. Name them: "
                "pd.DataFrame(scores, columns=model.classes_).assign(id=fold.test.id.values)."
            )
        columns = dict(zip(classes, part.T, strict=True))
    elif part.shape != (len(ids),):
        raise InputError(
            f"Fold {fold}: the predictions have shape {part.shape}; expected ({len(ids)},) or "
            f"({len(ids)}, {len(classes)}), in the order of `fold.test`."
        )
    elif part.dtype.kind == "f" and benchmark.positive is not None:
        columns = {classes[benchmark.positive]: part}
    else:
        columns = {roles["label"]: part}
    return pd.DataFrame({roles["id"]: ids, **columns})
