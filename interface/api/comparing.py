"""Compare entries."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
lazy import pandas as pd

from earbench.api.scoring import Unit, benchmark_for_frame, score_frame
from earbench.benchmarks.registry import BenchmarkLike, load_benchmark
from earbench.harness.compare import compare_results
from earbench.harness.comparison import Comparison
from earbench.harness.entries import Entry, find_entries
from earbench.harness.judge import Judge
from earbench.harness.questions import Names, Questions, names
from earbench.harness.result import Result
from earbench.harness.result_reading import read_result
from earbench.harness.submission import SUBMISSION_FILE
from earbench.loaders.errors import InputError
from earbench.loaders.files import PathLike

type Scorable = PathLike | pd.DataFrame | Result
type Entries = PathLike | Iterable[Scorable] | Mapping[str, Scorable]


def compare(
    entries: Entries,
    benchmark: BenchmarkLike | None = None,
    *,
    contrast: str | None = None,
    by: Names = None,
    metrics: Names = None,
    subset: bool = False,
    threshold: float | None = None,
    unit: Unit = "item",
) -> Comparison:
    """Paired differences in the ranking metric between entries, overall and cell by cell.

    `entries` holds paths, DataFrames or results; a mapping names them. `contrast` asks whether
    the gain itself differs between a factor's levels. The other options are those of `score`.
    """
    questions = Questions(names(by), (), names(metrics), subset, threshold, unit)
    return compare_results(results_of(entries, benchmark, questions), contrast)


def results_of(
    entries: Entries, benchmark: BenchmarkLike | None = None, questions: Questions | None = None
) -> list[Result]:
    """Each entry's result, named uniquely: the stored one if it is current. Saves nothing."""
    asked = questions or Questions()
    loaded = None if benchmark is None else load_benchmark(benchmark)
    judge = Judge(loaded, asked)

    def of_entry(entry: Entry) -> Result:
        if not asked.recorded() and (loaded is None or entry.external):
            with suppress(InputError):
                return judge.stored(entry)
        return judge.score(entry, save=False)

    def of_file(path: Path) -> Result:
        entry = Entry(path.parent, path) if path.with_name(SUBMISSION_FILE).exists() else None
        return judge.still_public(read_result(path), path, entry)

    def found(source: Scorable, name: str) -> Iterator[tuple[str, Result]]:
        if not isinstance(source, str | os.PathLike | Result):
            yield name, score_frame(source, name, benchmark_for_frame(loaded, asked), asked)
        elif isinstance(source, Result) or Path(source).suffix.lower() == ".json":
            if asked.recorded():
                raise InputError("A result cannot answer new questions. Give its predictions.")
            if isinstance(source, Result):
                yield name, judge.still_public(source, name)
            else:
                yield str(source), of_file(Path(source))
        else:
            yield from ((str(entry.path), of_entry(entry)) for entry in find_entries([source]))

    if isinstance(entries, Mapping):
        return [
            _renamed(r, name) for name, source in entries.items() for _, r in found(source, name)
        ]
    sources = [entries] if isinstance(entries, str | os.PathLike) else entries
    results = [
        pair for at, source in enumerate(sources, 1) for pair in found(source, f"entry {at}")
    ]
    taken = [(result.benchmark.name, result.entry.name) for _, result in results]
    return [
        result if taken.count(key) == 1 else _renamed(result, where)
        for key, (where, result) in zip(taken, results, strict=True)
    ]


def _renamed(result: Result, name: str) -> Result:
    return msgspec.structs.replace(result, entry=msgspec.structs.replace(result.entry, name=name))
