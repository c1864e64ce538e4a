"""Audit a feature table, whole or step by step, and reproduce the voice paper."""

from collections.abc import Sequence
from pathlib import Path

lazy import pandas as pd

from earbench.baselines.registry import ModelLike
from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.registry import BenchmarkLike, load_benchmark
from earbench.harness.runner import Runner
from earbench.loaders.files import PathLike
from earbench.studies.audit_participants import describe_participants
from earbench.studies.audit_plan import Plan
from earbench.studies.audit_redundancy import Redundancy, find_redundancy
from earbench.studies.audit_study import Report, Selection, Study
from earbench.studies.voice_published import MODELS
lazy from earbench.studies.audit_report import write_audit
lazy from earbench.studies.voice_report import write_reproduction


def audit(
    benchmark: BenchmarkLike,
    out: PathLike,
    *,
    models: Sequence[ModelLike] = MODELS,
    plan: PathLike | Plan | None = None,
    selection: Selection = "fold",
    threshold: float | None = None,
    quick: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """Run the voice paper's analysis on a benchmark's features, and write the report to `out`."""
    study = Study(
        benchmark,
        models=models,
        plan=plan,
        selection=selection,
        threshold=threshold,
        quick=quick,
        jobs=jobs,
        scheduler=scheduler,
    )
    return write_audit(study, Path(out))


def audit_redundancy(benchmark: BenchmarkLike | Study) -> Redundancy:
    """The features' distance correlations on all rows, and the names kept at each threshold."""
    return find_redundancy(_loaded(benchmark))


def audit_participants(benchmark: BenchmarkLike | Study) -> pd.DataFrame:
    """Items, clusters and factors' levels, counted for each class."""
    return describe_participants(_loaded(benchmark))


def reproduce_voice(
    out: PathLike,
    *,
    quick: bool = False,
    sweep: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """Run the voice paper's study on its data, and write it beside the published figures."""
    with Runner(jobs, scheduler) as runner:
        return write_reproduction(Path(out), runner, quick=quick, sweep=sweep)


def _loaded(benchmark: BenchmarkLike | Study) -> Benchmark:
    return benchmark.benchmark if isinstance(benchmark, Study) else load_benchmark(benchmark)
