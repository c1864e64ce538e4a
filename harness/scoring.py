"""Turn predictions into a result. Nothing here touches a file."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from earbench.benchmarks.benchmark import Benchmark
from earbench.harness import summaries
from earbench.harness.cells import (
    Measurement,
    estimate,
    fold_values,
    from_tallies,
    measure,
    obstacle,
    optional,
)
from earbench.harness.findings import findings
from earbench.harness.predictions import Predictions
from earbench.harness.probes import probe_entry
from earbench.harness.result import (
    PROTOCOL,
    SCHEMA,
    BenchmarkCard,
    Cell,
    LeaveOut,
    Null,
    OfficialFigure,
    Reference,
    Result,
    Summary,
)
from earbench.harness.sample import Sample, sample_of
from earbench.harness.submission import Submission
from earbench.loaders.errors import InputError, examples
from earbench.stats.confounds import weighted_mean
from earbench.stats.metrics import METRICS, RELATIVE_F1
from earbench.stats.outcomes import Layout, Outcomes
from earbench.stats.paired import empirical_p_value
from earbench.stats.partition import Cells

# Above this many clusters, a result stores its leave-out values for fixed blocks of them.
_MOST_CLUSTERS = 1000

_samples: WeakKeyDictionary[Benchmark, Sample] = WeakKeyDictionary()


def prepared(benchmark: Benchmark) -> Sample:
    """A benchmark's test rows, divided into cells only once however many entries are scored."""
    if benchmark not in _samples:
        _samples[benchmark] = sample_of(benchmark)
    return _samples[benchmark]


def score_predictions(
    benchmark: Benchmark,
    predictions: Predictions,
    submission: Submission,
    null: Predictions | None = None,
) -> Result:
    """Score an entry as the benchmark defines it."""
    return score_sample(prepared(benchmark), predictions, submission, null)


def score_sample(
    sample: Sample,
    predictions: Predictions,
    submission: Submission,
    null: Predictions | None = None,
    options: dict[str, str] | None = None,
    coverage: dict[str, int] | None = None,
) -> Result:
    """Score predictions whose rows follow `sample`."""
    runs = sample.outcomes(predictions)
    cells: list[Cell] = []
    summarised: list[Summary] = []
    ranked: dict[tuple[str, ...], Measurement] = {}
    for factors in ((), *(breakdown.factors for breakdown in sample.breakdowns)):
        division = sample.division(factors)
        for metric in sample.metrics:
            if metric == RELATIVE_F1 and not division.per_cluster:
                continue
            measurement = measure(sample, division, metric, runs)
            cells += measurement.cells
            if factors:
                summarised += summaries.summarise(sample, measurement, runs)
            if metric == sample.ranking and not division.per_cluster:
                ranked[factors] = measurement
        if len(factors) == 1 and sample.truth.positive is not None and not division.per_cluster:
            summarised += summaries.parity(sample, factors[0], runs)
    headline = tuple(name for name in sample.spec.headline or sample.factors if (name,) in ranked)
    result = Result(
        schema=SCHEMA,
        protocol=PROTOCOL,
        benchmark=_card(sample, headline),
        entry=submission,
        runs=len(runs),
        predictions=predictions.digest(),
        headline=summaries.headline(sample, [ranked[(name,)] for name in headline], runs),
        cells=tuple(cells),
        summaries=tuple(summarised),
        probes=tuple(probe_entry(sample, predictions, runs)),
        findings=(),
        confusion=_confusion(sample, predictions),
        leave_out=tuple(part for one in ranked.values() for part in _leave_out(sample, one, runs)),
        official=_official(sample, runs),
        null=_null(sample, runs, sample.outcomes(null)) if null else None,
        options=options or {},
        coverage=coverage or {},
    )
    return msgspec.structs.replace(result, findings=findings(result))


def _card(sample: Sample, headline: tuple[str, ...]) -> BenchmarkCard:
    spec, overall, positive = sample.spec, sample.division(), sample.truth.positive
    copied = ("name", "version", "cluster", "title", "description", "licence", "url", "citations")
    return BenchmarkCard(
        **{key: getattr(spec, key) for key in copied},
        fingerprint=sample.fingerprint,
        classes=sample.classes,
        positive=None if positive is None else sample.classes[positive],
        metrics=sample.metrics,
        items=overall.items[0],
        clusters=overall.clusters[0],
        folds=sample.by_fold.cells.cell_count,
        breakdowns=sample.breakdowns,
        headline=headline,
        nuisances=tuple(sample.nuisances),
        published=tuple(Reference(**msgspec.structs.asdict(figure)) for figure in spec.published),
        synthetic=spec.synthetic,
        min_items=spec.secret.min_items if spec.secret else 0,
        min_clusters=spec.secret.min_clusters if spec.secret else 0,
    )


def _confusion(sample: Sample, predictions: Predictions) -> tuple[tuple[float, ...], ...]:
    count = len(sample.classes)
    pairs = (sample.truth.labels * count + predictions.decisions).ravel()
    table = np.bincount(pairs, minlength=count**2).reshape(count, count) / len(predictions.runs)
    return tuple(map(tuple, table.tolist()))


def _leave_out(sample: Sample, ranked: Measurement, runs: list[Outcomes]) -> Iterator[LeaveOut]:
    cells, found = ranked.division.cells, ranked.jackknife
    if sample.division().clusters[0] > _MOST_CLUSTERS:
        cells = Cells.of(cells.row_cell, cells.cell_count, sample.blocks)
        found = estimate(Layout(cells, sample.truth), ranked.metric, runs)
    units = np.flatnonzero(found.counted)
    units = units[np.argsort(cells.unit_cell[units], kind="stable")]
    ends = np.cumsum(found.estimates.clusters).astype(int)
    for cell, own in zip(ranked.cells, np.split(units, ends[:-1]), strict=True):
        if cell.status == "ok" and np.isfinite(values := found.without[own]).all():
            clusters = tuple(cells.unit_cluster[own].tolist())
            yield LeaveOut(cell.group, clusters, tuple(values.tolist()))


def _official(sample: Sample, runs: list[Outcomes]) -> OfficialFigure | None:
    official = sample.spec.official
    if official is None or obstacle(official.metric, runs):
        return None
    overall, metric = sample.division().layout, METRICS[official.metric]
    if official.factor is None:
        found = estimate(overall, official.metric, runs).estimates
    else:
        codes, names = sample.factors[official.factor]
        if unknown := [level for level in official.levels if level not in names]:
            raise InputError(f"'official.levels': {official.factor} has no {examples(unknown)}.")
        wanted = np.isin(names, official.levels or names)
        strata = overall.cells.split(codes, len(names))
        layout, chosen = Layout(strata, sample.truth), wanted[strata.code]
        weights = np.concatenate([chosen, chosen[strata.unit_cell]]).astype(np.float64)
        tallies = (weighted_mean(strata, metric.compute(layout, run), weights) for run in runs)
        found = from_tallies(
            overall, tallies, metric.scale, wanted[codes], two_classes=metric.two_classes
        ).estimates
        if chosen.sum() < wanted.sum():
            return None
    low, high = optional(np.where(found.measured, np.concatenate(found.bounds()), np.nan))
    return OfficialFigure(official.name, official.metric, optional(found.value)[0], low, high)


def _null(sample: Sample, runs: list[Outcomes], permuted: list[Outcomes]) -> Null | None:
    true, null = (fold_values(sample, sample.ranking, each).ravel() for each in (runs, permuted))
    true, null = true[np.isfinite(true)], null[np.isfinite(null)]
    if not len(true) or not len(null):
        return None
    p_value = empirical_p_value(float(true.mean()), null, METRICS[sample.ranking].higher_is_better)
    return Null(tuple(null.tolist()), float(np.median(null)), p_value)
