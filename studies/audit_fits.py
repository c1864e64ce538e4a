"""Fit the audit's models on one choice of items and features after another.

A fit is a task of the runner behind `bench run`, which keeps it under a digest of its data, model
and seed. Features always reach a model in order of name, so steps that ask for the same set share
their fits, in one audit or across several.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Self

import numpy as np
lazy import pandas as pd

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.folds import Split
from earbench.harness.blinding import blind_fold
from earbench.harness.context import Context
from earbench.harness.fitting import FoldData, Output, fit_fold
from earbench.harness.inputs import matrix_inputs
from earbench.harness.models import Model
from earbench.harness.runner import Runner, Task
from earbench.harness.submission import CLEAN
from earbench.stats.arrays import Floats, Ints
from earbench.stats.metrics import METRICS
from earbench.stats.outcomes import Layout, Outcomes, Truth
from earbench.stats.partition import Cells

METRIC = "balanced_accuracy"


@dataclass(frozen=True, eq=False)
class Design:
    """What to fit: for each of a benchmark's splits, some columns of a numeric table.

    With `permutations`, each split is fitted that many times on labels permuted by cluster.
    """

    benchmark: Benchmark
    table: pd.DataFrame
    columns: Sequence[Sequence[str]]
    splits: Sequence[Split]
    permutations: int = 0

    @classmethod
    def of(cls, benchmark: Benchmark, table: pd.DataFrame) -> Self:
        """All of `table`, in each of the benchmark's folds."""
        splits = [(fold.train_rows, fold.test_rows) for fold in benchmark.folds]
        return cls(benchmark, table, [list(table.columns)] * len(splits), splits)

    @property
    def size(self) -> float:
        """The median number of features in a fold."""
        return float(np.median([len(names) for names in self.columns]))

    @property
    def repeats(self) -> int:
        """How often each split is fitted."""
        return self.permutations or 1

    def folds(self) -> Iterator[tuple[Context, FoldData, Ints]]:
        """What each fit is given, and the order that puts its answers back."""
        benchmark, null = self.benchmark, self.permutations > 0
        matrix = self.table.to_numpy(np.float64)
        folds = list(zip(self.columns, self.splits, strict=True))
        # Each fit has its own seed. With one for all, SGD is lucky or unlucky in all folds at once.
        for seed, (columns, split) in enumerate(folds * self.repeats):
            names = tuple(sorted(columns))
            chosen = matrix[:, self.table.columns.get_indexer(pd.Index(names))]
            inputs = matrix_inputs(np.ascontiguousarray(chosen), names)
            context = Context(
                seed=seed, classes=benchmark.classes, input_shape=inputs.shape, feature_names=names
            )
            yield context, *blind_fold(benchmark, inputs, *split, seed, null=null)


@dataclass(frozen=True, eq=False)
class Trial:
    """One model's answers under one design, fit by fit."""

    design: Design
    outputs: Sequence[Output]

    @cached_property
    def output(self) -> Output:
        """All answers, one fit after another."""
        scores = [output.scores for output in self.outputs if output.scores is not None]
        decisions = np.concatenate([output.decisions for output in self.outputs])
        return Output(decisions, np.concatenate(scores) if scores else None)

    @cached_property
    def scores(self) -> Floats:
        """Each fit's balanced accuracy. A test set with one class has none, and is left out."""
        return self._by_fit(METRIC)

    @property
    def median(self) -> float:
        """The median balanced accuracy, which is the figure that the voice paper reports."""
        return _percentile(self.scores, 50)

    def summary(self) -> dict[str, float]:
        """The number of features, the median with its percentiles, and the median ROC AUC."""
        areas = np.empty(0) if self.output.scores is None else self._by_fit("roc_auc")
        return {
            "features": self.design.size,
            "median": self.median,
            "p5": _percentile(self.scores, 5),
            "p95": _percentile(self.scores, 95),
            "roc_auc": _percentile(areas, 50),
        }

    def _by_fit(self, metric: str) -> Floats:
        benchmark = self.design.benchmark
        tests = [test for _, test in self.design.splits] * self.design.repeats
        fits = np.repeat(np.arange(len(tests)), list(map(len, tests)))
        labels = benchmark.truth[np.concatenate(tests)]
        truth = Truth(labels, len(benchmark.classes), fits, benchmark.positive)
        cells = Cells.of(fits, len(tests), np.zeros_like(fits))
        tally = METRICS[metric].compute(Layout(cells, truth), Outcomes(truth, *self.output))
        values = cells.totals(tally)
        return values[~np.isnan(values)]


Trials = dict[str, Trial]  # by model


def run_designs[Value](
    runner: Runner,
    job: Callable[[Model, Context, FoldData], Value],
    designs: Sequence[Design],
    models: Sequence[Model],
    title: str,
) -> Iterator[dict[str, list[tuple[Value, Ints]]]]:
    """For each design, each model's value of `job` on every fold, with the fold's order."""
    orders: list[list[Ints]] = [[] for _ in designs]

    def tasks() -> Iterator[Task[Value]]:
        for design, restores in zip(designs, orders, strict=True):
            for position, (context, data, restore) in enumerate(design.folds()):
                restores.append(restore)
                for model in models:
                    name = f"{model.name} on fold {position % len(design.splits)}"
                    yield Task(name, partial(job, model, context, data), model.keep)

    total = len(models) * sum(len(design.splits) * design.repeats for design in designs)
    values = iter(runner.run(tasks(), title, total=total))
    for restores in orders:
        by_model: dict[str, list[tuple[Value, Ints]]] = {model.name: [] for model in models}
        for restore, model in product(restores, models):
            by_model[model.name].append((next(values), restore))
        yield by_model


def fit_designs[Key](
    runner: Runner, designs: Mapping[Key, Design], models: Sequence[Model], title: str
) -> dict[Key, Trials]:
    """Every model under every design."""
    fitted = run_designs(runner, fit_fold, list(designs.values()), models, title)
    return {
        key: {
            model: Trial(design, [fit.outputs[CLEAN].take(restore) for fit, restore in fits])
            for model, fits in by_model.items()
        }
        for (key, design), by_model in zip(designs.items(), fitted, strict=True)
    }


def summarise[Key](trials: Mapping[Key, Trials], *keys: str) -> pd.DataFrame:
    """One row for each design and model. `keys` name the parts of the designs' keys."""
    rows = [
        dict(zip(keys, key if isinstance(key, tuple) else (key,), strict=True))
        | {"model": model}
        | trial.summary()
        for key, by_model in trials.items()
        for model, trial in by_model.items()
    ]
    columns = [*keys, "model", "features", "median", "p5", "p95", "roc_auc"]
    return pd.DataFrame(rows, columns=columns)


def keep_rows(benchmark: Benchmark, rows: Iterable[bool]) -> Benchmark:
    """The benchmark on some of its rows, with folds drawn anew by its own rule."""
    return Benchmark(benchmark.spec, benchmark.table[list(rows)], benchmark.path)


def _percentile(values: Floats, percent: float) -> float:
    return float(np.percentile(values, percent)) if len(values) else np.nan
