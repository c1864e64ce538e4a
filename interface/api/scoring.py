"""Validate and score entries."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

lazy import pandas as pd

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.registry import BenchmarkLike, load_benchmark
from earbench.harness import tracking
from earbench.harness.entries import Entry, find_entries
from earbench.harness.fairness import Metrics, to_metric_frame
from earbench.harness.judge import Judge
from earbench.harness.predictions import read_predictions
from earbench.harness.questions import Names, Questions, answer, names
from earbench.harness.result import Result
from earbench.harness.scoring import prepared
from earbench.harness.sheet import SheetColumns, score_sheet
from earbench.harness.submission import Submission
from earbench.loaders.errors import InputError, counted
from earbench.loaders.files import PathLike

Unit = Literal["item", "cluster"]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Batch[Outcome]:
    """What came of each entry, by its path."""

    done: dict[Path, Outcome]
    refused: dict[Path, str]

    def raise_refusals(self) -> None:
        """Raise one error that lists the refused entries, if there are any."""
        causes = list(dict.fromkeys(self.refused.values()))
        if len(self.refused) + len(self.done) > 1 and causes:
            listed = [
                cause if str(path) in cause else f"{path}: {cause}"
                for path, cause in self.refused.items()
            ]
            causes = ["\n".join([f"refused {counted(len(listed), 'entry', 'entries')}:", *listed])]
        if causes:
            raise InputError(*causes)


def score(
    predictions: PathLike | pd.DataFrame,
    benchmark: BenchmarkLike | None = None,
    *,
    by: Names = None,
    nuisance: Names = None,
    metrics: Names = None,
    subset: bool = False,
    threshold: float | None = None,
    unit: Unit = "item",
    truth: str | None = None,
    score: Names = None,
    label: str | None = None,
    cluster: str | None = None,
    fold: str | None = None,
    positive: str | None = None,
    name: str = "predictions",
    force: bool = False,
    track: bool = False,
) -> Result:
    """Score one entry: a folder, which gets its `result.json`, a file, or a DataFrame (`name`).

    `by`, `nuisance`, `metrics`, `subset`, `threshold` and `unit` ask an author's own questions.
    With `truth`, the table needs no benchmark: `score`, `label`, `cluster` and `fold` name its
    other columns, and `positive` a class.
    """
    questions = Questions(names(by), names(nuisance), names(metrics), subset, threshold, unit)
    if truth is not None:
        if benchmark is not None or subset:
            raise InputError(
                "With --truth the table is its own benchmark, and all of it is scored."
            )
        columns = SheetColumns(truth, names(score), label, cluster, fold, positive)
        result = score_sheet(predictions, columns, questions)
    elif score or label or cluster or fold or positive:
        raise InputError("--score, --label, --cluster, --fold and --positive go with --truth.")
    elif isinstance(predictions, pd.DataFrame):
        result = score_frame(
            predictions, name, benchmark_for_frame(benchmark, questions), questions
        )
    else:
        result = Judge(benchmark, questions).score(_one_entry(predictions), force=force)
    if track:
        tracking.track([result])
    return result


def score_entries(
    paths: PathLike | Iterable[PathLike],
    benchmark: BenchmarkLike | None = None,
    *,
    by: Names = None,
    nuisance: Names = None,
    metrics: Names = None,
    subset: bool = False,
    threshold: float | None = None,
    unit: Unit = "item",
    force: bool = False,
    track: bool = False,
) -> Batch[Result]:
    """Score every entry at or below `paths`. A refused entry does not stop the others.

    An unchanged entry that this machine has scored keeps its result, unless `force` is set.
    """
    questions = Questions(names(by), names(nuisance), names(metrics), subset, threshold, unit)
    judge = Judge(benchmark, questions)
    batch = _each(paths, lambda entry: judge.score(entry, force=force))
    if track and batch.done:
        tracking.track(list(batch.done.values()))
    return batch


def validate(
    paths: PathLike | Iterable[PathLike], benchmark: BenchmarkLike | None = None
) -> Batch[str]:
    """Check every entry at or below `paths`, and describe the valid ones. Needs no test labels."""
    judge = Judge(benchmark, Questions())

    def describe(entry: Entry) -> str:
        found, _ = judge.read(entry)
        if entry.result_path:
            _ = entry.files
        parts = [
            counted(found.decisions.shape[1], "prediction"),
            counted(len(found.runs), "run"),
            "labels only" if found.scores is None else "with scores",
            *([counted(len(found.conditions), "condition")] if found.conditions else []),
        ]
        return f"valid for {judge.benchmark_of(entry).name}: {', '.join(parts)}"

    return _each(paths, describe)


def metric_frame(
    predictions: PathLike | pd.DataFrame,
    benchmark: BenchmarkLike | None = None,
    *,
    metrics: Metrics | None = None,
    by: Names = None,
    run: int | str | None = None,
) -> Any:
    """An entry as fairlearn's `MetricFrame`, by the headline factors unless `by` names others.

    Folds are pooled. With two classes, labels are 1 for the positive class and 0 for the other.
    """
    questions = Questions(by=names(by))
    if isinstance(predictions, pd.DataFrame):
        loaded = benchmark_for_frame(benchmark, questions)
        found = read_predictions(predictions, loaded)
    else:
        judge, entry = Judge(benchmark, questions), _one_entry(predictions)
        loaded, (found, _) = judge.benchmark_of(entry), judge.read(entry)
    return to_metric_frame(prepared(loaded), found, metrics, None if run is None else str(run))


def benchmark_for_frame(benchmark: BenchmarkLike | None, questions: Questions) -> Benchmark:
    """The benchmark that a DataFrame, which cannot name one, is scored on."""
    if benchmark is None:
        raise InputError("A DataFrame needs a benchmark, or `truth` to name its column of labels.")
    return questions.apply_to(load_benchmark(benchmark))


def score_frame(frame: pd.DataFrame, name: str, benchmark: Benchmark, asked: Questions) -> Result:
    """Score a DataFrame of predictions."""
    found = read_predictions(frame, benchmark, subset=asked.subset, threshold=asked.threshold)
    return answer(benchmark, found, Submission(benchmark=benchmark.name, name=name), asked)


def _one_entry(path: PathLike) -> Entry:
    entries = find_entries([path])
    if len(entries) > 1:
        raise InputError(f"{path} holds {len(entries)} entries. Use earbench.score_entries.")
    return entries[0]


def _each[Outcome](
    paths: PathLike | Iterable[PathLike], work: Callable[[Entry], Outcome]
) -> Batch[Outcome]:
    batch: Batch[Outcome] = Batch({}, {})
    for entry in find_entries(
        paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    ):
        try:
            if entry.external:
                _log.info("%s is external, so its stored result stands.", entry.path)
            else:
                batch.done[entry.path] = work(entry)
        except (InputError, OSError) as error:
            batch.refused[entry.path] = str(error)
    return batch
