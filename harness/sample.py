"""The test rows that get scored, prepared once for all entries on a benchmark."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.schema import Spec
from earbench.harness.breakdowns import Division, divide
from earbench.harness.predictions import Predictions
from earbench.harness.result import Breakdown
from earbench.loaders.columns import Levels
from earbench.loaders.errors import InputError, examples
from earbench.stats.arrays import Bools, Ints, compress, determines
from earbench.stats.confounds import class_shares
from earbench.stats.metrics import METRICS, RELATIVE_F1
from earbench.stats.outcomes import Layout, Outcomes, Truth
from earbench.stats.partition import Cells

DEFAULT_RANKING = "balanced_accuracy"
_CROSS_FITS = 5
_BLOCKS = 200


@dataclass(frozen=True, eq=False)
class Sample:
    """Arrays with one element for each scored row."""

    spec: Spec
    classes: tuple[str, ...]
    fingerprint: str
    truth: Truth
    items: Ints
    clusters: Ints
    factors: dict[str, Levels]
    nuisances: dict[str, Levels]
    moments: Ints | None
    shortcuts: dict[str, Predictions]  # the decisions of a rule that sees only the nuisance
    _divisions: dict[tuple[str, ...], Division] = field(default_factory=dict, init=False)

    def take(self, rows: Ints) -> Sample:
        """The same sample with only these rows."""
        return replace(
            self,
            truth=replace(self.truth, labels=self.truth.labels[rows], folds=self.truth.folds[rows]),
            items=self.items[rows],
            clusters=self.clusters[rows],
            factors=_take_levels(self.factors, rows),
            nuisances=_take_levels(self.nuisances, rows),
            moments=None if self.moments is None else self.moments[rows],
            shortcuts={
                name: Predictions(
                    rule.runs,
                    rule.decisions[:, rows],
                    None if rule.scores is None else rule.scores[:, rows],
                )
                for name, rule in self.shortcuts.items()
            },
        )

    def outcomes(self, predictions: Predictions) -> list[Outcomes]:
        """Each run's outcomes."""
        scores = predictions.scores
        return [
            Outcomes(self.truth, decisions, None if scores is None else scores[run])
            for run, decisions in enumerate(predictions.decisions)
        ]

    def division(self, factors: tuple[str, ...] = ()) -> Division:
        """The cells of these factors."""
        if factors not in self._divisions:
            self._divisions[factors] = divide(
                {name: self.factors[name] for name in factors},
                any(name in self.cluster_factors for name in factors),
                self.truth,
                self.clusters,
                self.distinct,
            )
        return self._divisions[factors]

    @cached_property
    def cluster_factors(self) -> set[str]:
        """Factors with one level for each cluster, as the scene sets' location."""
        return {
            name
            for name, (codes, _) in self.factors.items()
            if determines(codes, self.clusters) and determines(self.clusters, codes)
        }

    @cached_property
    def distinct(self) -> Bools:
        """Marks one row of each item."""
        last = np.zeros(int(self.items.max()) + 1, dtype=np.intp)
        last[self.items] = rows = np.arange(len(self.items))
        return np.asarray(last[self.items] == rows)

    @cached_property
    def by_fold(self) -> Layout:
        """A cell for each fold, for values without intervals."""
        folds = self.truth.folds
        return Layout(Cells.of(folds, int(folds.max()) + 1, np.zeros_like(folds)), self.truth)

    @cached_property
    def blocks(self) -> Ints:
        """Each row's fixed block of clusters, for benchmarks whose clusters run to thousands."""
        return _deal(self.clusters, _BLOCKS)

    @property
    def ranking(self) -> str:
        """The metric that ranks."""
        return _ranking(self.spec)

    @cached_property
    def breakdowns(self) -> tuple[Breakdown, ...]:
        """Each factor and intersection, with the metric that describes it."""
        lead = {name: self._lead_metric(self.division((name,))) for name in self.factors}
        found = []
        for factors in (*((name,) for name in self.factors), *self.spec.intersections):
            division = self.division(factors)
            inherited = [lead[name] for name in factors if lead[name] != self.ranking]
            metric = self._lead_metric(division)
            if inherited and not division.per_cluster:
                metric = inherited[0]
            found.append(Breakdown(factors, metric, division.per_cluster))
        return tuple(found)

    @cached_property
    def metrics(self) -> tuple[str, ...]:
        """The declared metrics or else all that apply, and those that one-class cells need."""
        binary = self.truth.positive is not None
        apply = [name for name, metric in METRICS.items() if binary or metric.needs != "positive"]
        if wrong := [name for name in self.spec.metrics if name not in apply]:
            raise InputError(
                f"{self.spec.name}: {examples(wrong)} need two classes, one named as 'positive'."
            )
        if self.ranking == RELATIVE_F1:
            raise InputError(f"{RELATIVE_F1} describes single clusters, so it cannot come first.")
        chosen = [self.ranking, *(self.spec.metrics or (n for n in apply if n != RELATIVE_F1))]
        for breakdown in self.breakdowns:
            chosen.append(breakdown.metric)
            if breakdown.per_cluster:
                chosen.append("accuracy")
            elif binary and (self.division(breakdown.factors).class_counts == 1).any():
                chosen += ["sensitivity", "specificity"]
        return tuple(dict.fromkeys(chosen))

    def _lead_metric(self, division: Division) -> str:
        if division.per_cluster:
            return RELATIVE_F1 if RELATIVE_F1 in self.spec.metrics else "accuracy"
        counts = division.class_counts
        if not METRICS[self.ranking].two_classes or (counts > 1).sum() >= 2 or 1 not in counts:
            return self.ranking
        if self.truth.positive is None:
            return "accuracy"
        is_positive = division.layout.by_class.code == self.truth.positive
        return "sensitivity" if is_positive.mean() >= 0.5 else "specificity"


def sample_of(benchmark: Benchmark) -> Sample:
    """All of a benchmark's test rows."""
    if benchmark.spec.labels_hidden:
        raise InputError(
            f"This copy of {benchmark.name} has no test labels, so only its maintainers can score. "
            "Check an entry with `bench validate`."
        )
    rows, count = benchmark.test_rows, len(benchmark.classes)
    clusters = compress(benchmark.clusters[rows], len(benchmark.ids))[1]
    moments = None
    if benchmark.parallel:
        codes, names = benchmark.parallel
        # An item with a blank there has no parallel recording.
        alone = len(names) + np.arange(len(codes))
        moments = np.where((codes == 0) & (names[0] == ""), alone, codes)[rows]
    return Sample(
        benchmark.spec,
        benchmark.classes,
        benchmark.fingerprint,
        Truth(benchmark.truth[rows], count, benchmark.test_folds, benchmark.positive),
        rows,
        clusters,
        _take_levels(benchmark.factors, rows),
        _take_levels(benchmark.nuisances, rows),
        moments,
        {name: _shortcut_rule(benchmark, name, clusters) for name in benchmark.nuisances},
    )


def _take_levels(groups: dict[str, Levels], rows: Ints) -> dict[str, Levels]:
    return {name: Levels(codes[rows], names) for name, (codes, names) in groups.items()}


def _deal(clusters: Ints, parts: int) -> Ints:
    """Deal clusters out to equal parts, the same way every time."""
    return (np.random.RandomState(0).permutation(int(clusters.max()) + 1) % parts)[clusters]


def _ranking(spec: Spec) -> str:
    return spec.metrics[0] if spec.metrics else DEFAULT_RANKING


def _shortcut_rule(benchmark: Benchmark, nuisance: str, clusters: Ints) -> Predictions:
    """Learn the rule on each training fold or, where there is none, on the other test clusters."""
    codes, names = benchmark.nuisances[nuisance]
    rows, count = benchmark.test_rows, len(benchmark.classes)
    parts, training = benchmark.test_folds, [fold.train_rows for fold in benchmark.folds]
    if not len(training[0]):
        parts = _deal(clusters, _CROSS_FITS)
        training = [rows[parts != part] for part in range(_CROSS_FITS)]
    shares = np.array(
        [
            class_shares(codes[train], len(names), benchmark.truth[train], count)
            for train in training
        ]
    )
    decisions = shares.argmax(axis=2)[parts, codes[rows]]
    scored = METRICS[_ranking(benchmark.spec)].needs in ("scores", "probabilities")
    return Predictions(
        ("0",), decisions[None], shares[parts, codes[rows]][None] if scored else None
    )
