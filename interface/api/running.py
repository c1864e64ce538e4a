"""Run models, write entries and rerun them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

lazy import pandas as pd

from earbench.baselines.registry import ModelLike, find_model
from earbench.benchmarks.registry import BenchmarkLike, load_benchmark
from earbench.harness import tracking
from earbench.harness.entries import find_entries
from earbench.harness.frames import folds_frame
from earbench.harness.inputs import FeaturesLike, feature_list
from earbench.harness.judge import Judge
from earbench.harness.maintainers import MAINTAINERS_FILE, record_rerun
from earbench.harness.models import file_model
from earbench.harness.predictions import read_predictions
from earbench.harness.questions import Questions
from earbench.harness.rerun import Rerun, own_model, rerun_entry
from earbench.harness.result import Result
from earbench.harness.runner import Runner
from earbench.harness.running import Order, run_entries, score_folders
from earbench.harness.training import Job, Settings
from earbench.harness.writing import write_files
from earbench.loaders.errors import InputError, examples
from earbench.loaders.files import PathLike

_log = logging.getLogger(__name__)


def run(benchmark: BenchmarkLike, model: ModelLike, out: PathLike, **options: Any) -> Result | None:
    """Train `model` on each fold, write its entry to the folder `out`, and score it.

    `model` is a baseline's name, `file.py:function` or a function; `options` are those of
    `run_models`. On a benchmark whose test labels are hidden, there is no result to return.
    """
    return next(iter(run_models(benchmark, [model], out, **options)), None)


def run_models(
    benchmark: BenchmarkLike,
    models: Sequence[ModelLike],
    out: PathLike,
    *,
    features: FeaturesLike | None = None,
    runs: int = 1,
    seed: int = 0,
    null: bool = False,
    epochs: int | None = None,
    device: str | None = None,
    threads: int | None = None,
    options: Mapping[str, object] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    time_limit: float | None = None,
    fresh: bool = False,
    name: str | None = None,
    authors: str | Sequence[str] | None = None,
    track: bool = False,
) -> list[Result]:
    """Run models as one batch. With more than one, each entry is a folder in `out`.

    `features` is a list of columns or a file with one a line. `null` also trains on labels permuted
    by cluster. `time_limit` is in seconds for each fold, and `fresh` reuses no finished fold.
    """
    found = [find_model(model) for model in models]
    names = [model.name for model in found]
    if len(set(names)) < len(names) or not names or (name and len(names) > 1):
        raise InputError(f"Each model needs a name of its own, and these are {examples(names)}.")
    settings = Settings(
        runs=runs,
        seed=seed,
        features=None if features is None else tuple(feature_list(features)),
        null=null,
        epochs=epochs,
        device=device,
        threads=threads,
        options={key: str(value) for key, value in (options or {}).items()},
    )
    loaded = load_benchmark(benchmark)
    folders = [Path(out) / each for each in names] if len(names) > 1 else [Path(out)]
    orders = [
        Order(Job(loaded, model, settings), folder, {"name": name, "authors": authors or None})
        for model, folder in zip(found, folders, strict=True)
    ]
    with Runner(jobs, scheduler, time_limit, fresh=fresh) as runner:
        trained = run_entries(orders, runner)
    _log.info("Wrote %s.", ", ".join(map(str, folders)))
    if loaded.spec.labels_hidden:
        _log.info("The test labels are hidden, so only the maintainers can score it.")
        return []
    results = score_folders(loaded, folders)
    if track:
        tracking.track(results, [each.curves for each in trained])
    return results


def write_entry(
    out: PathLike,
    benchmark: BenchmarkLike,
    predictions: pd.DataFrame | Sequence[Any],
    *,
    name: str | None = None,
    authors: str | Sequence[str] | None = None,
    description: str | None = None,
    links: str | Sequence[str] | None = None,
    parameters: int | None = None,
    extra_data: str | Sequence[str] | None = None,
    model: str | None = None,
) -> Path:
    """Check the predictions of your own training loop, and write them to `out` as an entry.

    `predictions` is a frame in the entry format, or a list with a part for each fold: a frame with
    ids, or an array of class names or scores in the order of `fold.test`. `model`, as
    `file.py:function`, is copied into the entry so that it can be rerun.
    """
    loaded, folder = load_benchmark(benchmark), Path(out)
    if not isinstance(predictions, pd.DataFrame):
        predictions = folds_frame(loaded, predictions)
    read_predictions(predictions, loaded)
    fields = {
        "benchmark": loaded.name,
        "name": name,
        "authors": authors,
        "description": description,
        "links": links,
        "parameters": None if parameters is None else int(parameters),
        "extra_data": extra_data,
    }
    carried = file_model(model) if model else None
    write_files(folder, predictions, None, carried, {"name": folder.resolve().name}, fields)
    return folder


def rerun(
    entry: PathLike,
    benchmark: BenchmarkLike | None = None,
    *,
    tolerance: float = 0.0,
    jobs: int | None = None,
    scheduler: str | None = None,
    time_limit: float | None = None,
) -> Rerun:
    """Execute one entry's model afresh, and refuse the entry unless its predictions come out.

    In a tree of entries, a match is recorded in `maintainers.yaml`. This is no sandbox.
    """
    found, *others = find_entries([entry])
    if others:
        raise InputError(f"{entry} holds several entries. Read each model, and rerun it alone.")
    if not (reference := found.submission.model):
        raise InputError(f"{found.path} carries no model: its submission.yaml has no 'model'.")
    digest, loaded = found.digest, Judge(benchmark, Questions()).benchmark_of(found)
    is_file = ":" in reference or reference.endswith(".py")
    model = own_model(found, reference) if is_file else find_model(reference)
    with Runner(jobs, scheduler, time_limit, fresh=True) as runner:
        outcome = rerun_entry(found, loaded, model, runner, tolerance)
    if not ((found.tree / MAINTAINERS_FILE).exists() or found.key.startswith(f"{loaded.name}/")):
        return outcome
    record_rerun(found.tree, found.key, digest)
    return replace(outcome, recorded=True)
