"""One audit's data and settings, and the memory that lets its steps share their work."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace
lazy import pandas as pd

from earbench.baselines.registry import ModelLike, find_model
from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.registry import BenchmarkLike, load_benchmark
from earbench.harness.inputs import table_inputs
from earbench.harness.runner import Runner
from earbench.harness.submission import CLEAN
from earbench.loaders.errors import InputError, examples, quoted, refuse, require_extra
from earbench.loaders.files import PathLike
from earbench.stats.dependence import QUADRATIC_ROWS
from earbench.studies.audit_fits import Design, Trials, fit_designs
from earbench.studies.audit_plan import Plan, check_plan, default_plan, read_plan
from earbench.studies.voice_published import MODELS

MAX_FEATURES = 2000
QUICK_FOLDS = 3

Selection = Literal["fold", "all"]


@dataclass(frozen=True)
class Report:
    """The page that was written, and its findings."""

    path: Path
    findings: list[str]


class Study:
    """A benchmark with the settings of its audit. Pass it to several steps to share their work.

    `selection` says whether features are chosen inside each training fold or once on all rows.
    `threshold` fixes the Independence Factor's threshold, and skips the sweep. `runner` replaces
    `jobs` and `scheduler`, for studies that share their workers.
    """

    def __init__(
        self,
        benchmark: BenchmarkLike,
        *,
        models: Sequence[ModelLike] = MODELS,
        plan: PathLike | Plan | None = None,
        selection: Selection = "fold",
        threshold: float | None = None,
        quick: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        runner: Runner | None = None,
    ) -> None:
        self.selection, self.threshold, self.quick = selection, threshold, quick
        self.benchmark = self._load(benchmark)
        self.features = feature_table(self.benchmark)
        self.models = [
            find_model(model) for model in ([models] if isinstance(models, str) else models)
        ]
        self._check()
        if plan is None:
            plan = default_plan(self.benchmark)
        self.plan = plan if isinstance(plan, Plan) else read_plan(Path(plan))
        self.matched = self._load(self.plan.matched) if self.plan.matched else self.benchmark
        if self.matched is not self.benchmark:
            feature_table(self.matched)
            if obstacle := fitting_obstacle(self.matched):
                raise InputError(f"{self.matched.name}: {obstacle}")
        rated = self.plan.ratings and self.plan.ratings.benchmark
        self.rated = self._load(rated) if rated else self.benchmark
        check_plan(self.plan, self.benchmark, self.matched, self.rated)
        self.runner = runner or Runner(jobs, scheduler)
        self._in_use = runner is not None
        self._outcomes: dict[object, Any] = {}

    @cached_property
    def design(self) -> Design:
        """All features in every fold."""
        return Design.of(self.benchmark, self.features)

    def fit[Key](self, designs: Mapping[Key, Design], title: str) -> dict[Key, Trials]:
        """Each of the study's models under each design."""
        return fit_designs(self.runner, designs, self.models, title)

    @contextmanager
    def working(self) -> Iterator[None]:
        """Keep the workers for a block, however many steps it runs."""
        if self._in_use:
            yield
            return
        self._in_use = True
        try:
            with self.runner:
                yield
        finally:
            self._in_use = False

    def _load(self, source: BenchmarkLike) -> Benchmark:
        benchmark = load_benchmark(source)
        if benchmark.spec.labels_hidden:
            raise InputError(f"{benchmark.name} hides its test labels, which an audit needs.")
        folds = benchmark.spec.folds
        if not self.quick or len(benchmark.folds) <= QUICK_FOLDS:
            return benchmark
        folds = replace(
            folds,
            shuffle=folds.shuffle and replace(folds.shuffle, count=QUICK_FOLDS),
            kfold=folds.kfold and replace(folds.kfold, count=QUICK_FOLDS),
        )
        return Benchmark(replace(benchmark.spec, folds=folds), benchmark.table, benchmark.path)

    def _check(self) -> None:
        problems = []
        if self.selection not in ("fold", "all"):
            problems.append(f"selection is 'fold' or 'all', not {quoted(self.selection)}.")
        if self.threshold is not None and not 0 < self.threshold <= 1:
            problems.append(f"The threshold must be above 0 and at most 1, not {self.threshold}.")
        if not self.models:
            problems.append("Name at least one model.")
        names = Counter(model.name for model in self.models)
        if repeated := [name for name, count in names.items() if count > 1]:
            problems.append(f"Several models are called {examples(repeated)}. Rename them.")
        if on_audio := [model.name for model in self.models if model.takes == "audio"]:
            problems.append(f"{examples(on_audio)}: an audit's models take features, not audio.")
        if obstacle := fitting_obstacle(self.benchmark):
            problems.append(f"{self.benchmark.name}: {obstacle}")
        refuse(problems)


def step[Outcome](
    function: Callable[[Study], Outcome],
) -> Callable[[Study | BenchmarkLike], Outcome]:
    """Make a step run once for a study, and take a benchmark in place of a default study."""

    def run(study: Study | BenchmarkLike) -> Outcome:
        study = study if isinstance(study, Study) else Study(study)
        if function not in study._outcomes:
            with study.working():
                study._outcomes[function] = function(study)
        outcome: Outcome = study._outcomes[function]
        return outcome

    run.__name__, run.__qualname__ = function.__name__, function.__qualname__
    run.__doc__, run.__module__ = function.__doc__, function.__module__
    return run


def feature_table(benchmark: Benchmark) -> pd.DataFrame:
    """The benchmark's inputs, if an audit can work on them."""
    if not benchmark.spec.inputs.features:
        raise InputError(
            f"{benchmark.name} has no feature table to audit. Its YAML needs "
            "'inputs: {features: [...]}'; `bench features` makes such a table from recordings."
        )
    if (count := len(benchmark.feature_names)) > MAX_FEATURES:
        raise InputError(f"{count:,} features is over the audit's limit of {MAX_FEATURES:,}.")
    if len(benchmark.ids) > QUADRATIC_ROWS:
        require_extra("audit", "numba")
    inputs = table_inputs(benchmark)
    return pd.DataFrame(
        inputs.take(np.arange(len(benchmark.ids)), CLEAN), columns=list(inputs.names)
    )


def fitting_obstacle(benchmark: Benchmark) -> str | None:
    """Why models cannot be fitted and scored on a benchmark's folds."""
    if not len(benchmark.folds[0].train_rows):
        return "there are no training items. Add 'folds: {shuffle: {count: 50}}' to its YAML."
    if any(np.ptp(benchmark.truth[fold.train_rows]) == 0 for fold in benchmark.folds):
        return "a fold has one class to train on."
    if all(np.ptp(benchmark.truth[fold.test_rows]) == 0 for fold in benchmark.folds):
        return "no fold has two classes to test on."
    return None


def measured_nuisance(benchmark: Benchmark, name: str) -> pd.Series | None:
    """A nuisance's own values, if it is a quantity and not a set of categories."""
    if not benchmark.spec.nuisances[name].categorical:
        with suppress(InputError):
            return benchmark.features([name])[name].replace([np.inf, -np.inf], np.nan)
    return None


def nuisance_table(benchmark: Benchmark, name: str) -> pd.DataFrame:
    """A nuisance as a model's input: its values, or an indicator of each of its levels."""
    if (values := measured_nuisance(benchmark, name)) is not None:
        return values.to_frame()
    codes, levels = benchmark.nuisances[name]
    common = np.sort(np.argsort(-np.bincount(codes), kind="stable")[:MAX_FEATURES])
    return pd.DataFrame({f"{name} {levels[code]}": codes == code for code in common}, dtype=float)
