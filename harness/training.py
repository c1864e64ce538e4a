"""Train models on every fold and seed of their benchmarks, and gather the predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, product
from numbers import Integral
from typing import NamedTuple

lazy import pandas as pd

from earbench.benchmarks.benchmark import Benchmark
from earbench.harness.blinding import blind_fold
from earbench.harness.context import Context, Curves
from earbench.harness.fitting import Fit, fit_fold
from earbench.harness.frames import Answer, answers_frame, role_columns
from earbench.harness.inputs import Inputs, table_inputs
from earbench.harness.models import Model
from earbench.harness.runner import Runner, Task, core_count
from earbench.harness.submission import Training
from earbench.harness.versions import library_versions
from earbench.loaders.errors import InputError, quoted, refuse
from earbench.stats.arrays import Ints
from earbench.stats.metrics import METRICS
lazy from earbench.harness.audio_inputs import audio_inputs

MAX_RUNS = 1000
_OWN_OPTIONS = ("epochs", "device", "threads")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Every choice that can change the predictions."""

    runs: int = 1
    seed: int = 0  # of the first run
    features: tuple[str, ...] | None = None
    null: bool = False
    epochs: int | None = None
    device: str | None = None
    threads: int | None = None
    options: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        ranges = {
            "runs": (self.runs, 1, MAX_RUNS),
            "seed": (self.seed, 0, 2**31),
            "epochs": (self.epochs, 1, 10**6),
            "threads": (self.threads, 1, 4096),
        }
        problems = [
            f"{name} must be a whole number from {low} to {high:,}, not {quoted(value)}."
            for name, (value, low, high) in ranges.items()
            if value is not None and not (isinstance(value, Integral) and low <= value <= high)
        ]
        problems += [f"Set {name} with --{name}." for name in _OWN_OPTIONS if name in self.options]
        refuse(problems)

    @property
    def seeds(self) -> range:
        """One seed for each run."""
        return range(self.seed, self.seed + self.runs)


class Job(NamedTuple):
    """One model to train on one benchmark."""

    benchmark: Benchmark
    model: Model
    settings: Settings = Settings()


class Trained(NamedTuple):
    """A job's predictions, in the entry format, with the record of how they were made."""

    predictions: pd.DataFrame
    null: pd.DataFrame | None
    training: Training
    parameters: int | None
    curves: Curves


class _Step(NamedTuple):
    null: bool
    seed: int
    fold: int


def recorded_settings(training: Training, *, null: bool) -> Settings:
    """The settings that an entry's record stands for."""
    options, seeds = dict(training.options), sorted(training.seeds) or [0]
    if seeds != list(range(seeds[0], seeds[0] + len(seeds))):
        raise InputError("'training.seeds' must be consecutive numbers, as `bench run` makes them.")
    try:
        counts = {name: int(options.pop(name)) for name in ("epochs", "threads") if name in options}
    except ValueError:
        raise InputError("'training.options': epochs and threads must be whole numbers.") from None
    return Settings(
        runs=len(seeds),
        seed=seeds[0],
        features=training.features or None,
        null=null,
        epochs=counts.get("epochs"),
        threads=counts.get("threads"),
        device=options.pop("device", None),
        options=options,
    )


def train_jobs(jobs: Sequence[Job], runner: Runner) -> list[Trained]:
    """Train all jobs as one batch of tasks, so that no core waits between them."""
    plans = [_Plan(job, runner) for job in jobs]
    total = sum(len(plan.steps) for plan in plans)
    # Threads change rounding, so their number follows the work and never `jobs`.
    spare = max(1, core_count() // total) if any(plan.inputs.threaded for plan in plans) else 1
    threads = max(job.settings.threads or spare for job in jobs)
    fits = runner.run(
        (task for plan in plans for task in plan.tasks()),
        ", ".join(dict.fromkeys(job.model.name for job in jobs)),
        total=total,
        threads=threads,
        default_jobs=1 if any(plan.inputs.device != "cpu" for plan in plans) else None,
    )
    remaining = iter(fits)
    return [plan.gather(list(islice(remaining, len(plan.steps))), threads) for plan in plans]


class _Plan:
    def __init__(self, job: Job, runner: Runner) -> None:
        self.benchmark, self.model, self.settings = job
        role_columns(self.benchmark, self.settings.runs, bool(self.benchmark.spec.conditions))
        self.inputs = _inputs(job, runner)
        nulls = (False, True) if self.settings.null else (False,)
        folds = range(len(self.benchmark.folds))
        self.steps = [_Step(*step) for step in product(nulls, self.settings.seeds, folds)]
        self._restores: list[Ints] = []

    def tasks(self) -> Iterator[Task[Fit]]:
        benchmark, model, settings, inputs = self.benchmark, self.model, self.settings, self.inputs
        for null, seed, fold in self.steps:
            train, test = benchmark.folds[fold]
            data, restore = blind_fold(benchmark, inputs, train, test, seed, null=null)
            self._restores.append(restore)
            context = Context(
                seed=seed,
                fold=fold,
                folds=len(benchmark.folds),
                classes=benchmark.classes,
                input_shape=inputs.shape,
                feature_names=inputs.names,
                epochs=settings.epochs,
                device=inputs.device,
                options=dict(sorted(settings.options.items())),
            )
            name = f"{model.name} on fold {fold}"
            name += f", run {seed}" * (settings.runs > 1) + ", with permuted labels" * null
            yield Task(name, partial(fit_fold, model, context, data), model.keep)

    def gather(self, fits: list[Fit], threads: int) -> Trained:
        settings, inputs = self.settings, self.inputs
        answers: dict[bool, list[Answer]] = {False: [], True: []}
        curves: Curves = {}
        for (null, seed, fold), fit, restore in zip(self.steps, fits, self._restores, strict=True):
            answers[null] += [
                Answer(fold, seed, condition, output.take(restore))
                for condition, output in fit.outputs.items()
            ]
            if not null:
                curves |= {f"{name}/run{seed}/fold{fold}": c for name, c in fit.curves.items()}
        own = {
            "epochs": settings.epochs,
            "device": inputs.device != "cpu" and inputs.device,
            "threads": (threads > 1 or inputs.threaded) and threads,
        }
        training = Training(
            seeds=tuple(settings.seeds),
            features=inputs.names if settings.features else (),
            options=settings.options | {name: str(value) for name, value in own.items() if value},
            versions=library_versions() | inputs.versions | self.model.versions,
            seconds=round(sum(f.seconds for f in fits[: len(fits) // (1 + settings.null)]), 2),
        )
        predictions = answers_frame(self.benchmark, answers[False])
        null_predictions = None
        if settings.null:
            # Only the ranking metric is computed on them.
            needs = {METRICS[name].needs for name in self.benchmark.spec.metrics[:1]}
            scored = bool(needs & {"scores", "probabilities"})
            null_predictions = answers_frame(self.benchmark, answers[True], scores=scored)
        return Trained(predictions, null_predictions, training, fits[0].parameters, curves)


def _inputs(job: Job, runner: Runner) -> Inputs:
    benchmark, model, settings = job
    features = None if settings.features is None else list(settings.features)
    if benchmark.spec.inputs.audio:
        options, device = settings.options, settings.device
        return audio_inputs(benchmark, model.takes, features, options, device, runner)
    if model.takes == "audio":
        raise InputError(f"{model.name} listens to audio, and {benchmark.name} has none.")
    return table_inputs(benchmark, features, settings.device)
