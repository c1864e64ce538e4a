"""Probes: whether a score is earned, asked of each nuisance from the predictions alone."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np

from earbench.harness.cells import (
    estimate,
    from_tallies,
    listed_folds,
    obstacle,
    optional,
    status_of,
)
from earbench.harness.predictions import Predictions
from earbench.harness.result import Probe
from earbench.harness.sample import Sample
from earbench.stats import association
from earbench.stats.arrays import compress, ratio, sums
from earbench.stats.confounds import Matching, agreement
from earbench.stats.jackknife import ALPHA, MIN_CLUSTERS, Jackknife
from earbench.stats.metrics import METRICS
from earbench.stats.outcomes import Outcomes
from earbench.stats.paired import holm
from earbench.stats.score_metrics import roc_auc

NO_SHORTCUT = "no shortcut"
_UNTESTED = "one class has too few clusters to test it against chance"
_UNMATCHED = "no level holds two classes"


def probe_entry(sample: Sample, predictions: Predictions, runs: list[Outcomes]) -> list[Probe]:
    """All probes of an entry, flagged after Holm's correction within each kind."""
    probes: list[Probe] = []
    for name in sample.nuisances:
        rule = sample.outcomes(sample.shortcuts[name])
        probes.append(_shortcut(sample, name, rule))
        probes.append(_change(sample, name, "margin", runs, rule * len(runs)))
        probes.extend(_matched(sample, name, runs))
        probes.append(_reliance(sample, name, runs))
        probes.extend(_consistency(sample, name, runs))
    for name in dict.fromkeys([*sample.spec.conditions, *predictions.conditions]):
        probes.extend(_counterfactual(sample, name, runs, predictions.conditions.get(name)))
    return _flag(probes)


def probe_shortcuts(sample: Sample) -> list[Probe]:
    """Only the `shortcut` probes, which need no entry."""
    rules = sample.shortcuts.items()
    return _flag([_shortcut(sample, name, sample.outcomes(rule)) for name, rule in rules])


def _flag(probes: list[Probe]) -> list[Probe]:
    for kind in {probe.probe for probe in probes}:
        members = [at for at, probe in enumerate(probes) if probe.probe == kind]
        adjusted = holm(np.array([probes[at].p_value for at in members], dtype=float))
        for at, flagged in zip(members, (adjusted < ALPHA).tolist(), strict=True):
            reason = probes[at].reason
            if kind == "shortcut" and not flagged:
                reason = reason or (_UNTESTED if probes[at].p_value is None else NO_SHORTCUT)
            probes[at] = msgspec.structs.replace(probes[at], flagged=flagged, reason=reason)
    return probes


def _record(
    nuisance: str, probe: str, metric: str | None, figure: Jackknife, undefined: str
) -> Probe:
    found = figure.estimates
    value, measured = optional(found.value)[0], bool(found.measured[0])
    status, reason = status_of(value, found.clusters[0], measured, undefined)
    low, high = optional(np.concatenate(found.bounds())) if measured else (None, None)
    p_value = optional(found.p_value())[0] if measured and found.scale == "difference" else None
    clusters = int(found.clusters[0])
    return Probe(
        nuisance, probe, value, low, high, p_value, status, False, metric, reason, clusters
    )


def _unmeasured(nuisance: str, probe: str, metric: str | None, reason: str) -> Probe:
    return Probe(nuisance, probe, None, None, None, None, "undefined", False, metric, reason)


def _shortcut(sample: Sample, name: str, rule: list[Outcomes]) -> Probe:
    overall, ranking = sample.division(), sample.ranking
    found = estimate(overall.layout, ranking, rule)
    probe = _record(name, "shortcut", ranking, found, METRICS[ranking].undefined)
    # Balanced accuracy has a known chance level, whichever metric ranks.
    balanced = estimate(overall.layout, "balanced_accuracy", rule).estimates
    lead = np.maximum(balanced.value - 1 / overall.class_counts[0], 0)
    p_value = replace(balanced, value=lead, scale="difference").p_value()
    return msgspec.structs.replace(
        probe,
        p_value=optional(np.where(balanced.measured, p_value, np.nan))[0],
        folds=listed_folds(sample, ranking, rule),
    )


def _change(
    sample: Sample, name: str, probe: str, first: list[Outcomes], second: list[Outcomes]
) -> Probe:
    """The paired difference in the ranking metric."""
    metric, layout = METRICS[sample.ranking], sample.division().layout
    if reason := obstacle(sample.ranking, [*first, *second]):
        return _unmeasured(name, probe, sample.ranking, reason)
    tallies = (
        metric.compute(layout, ours) - metric.compute(layout, theirs)
        for ours, theirs in zip(first, second, strict=True)
    )
    found = from_tallies(layout, tallies, "difference", two_classes=metric.two_classes)
    return _record(name, probe, sample.ranking, found, metric.undefined)


def _matched(sample: Sample, name: str, runs: list[Outcomes]) -> Iterator[Probe]:
    codes, names = sample.nuisances[name]
    layout = sample.division().layout
    matching = Matching(layout, codes, len(names))
    counts = zip(layout.by_class.code, layout.class_clusters(matching.rows).tolist(), strict=True)
    matched = partial(
        from_tallies, layout, scale="proportion", rows=matching.rows, two_classes=True
    )
    found = matched(map(matching.balanced_accuracy, runs))
    yield msgspec.structs.replace(
        _record(name, "matched", "balanced_accuracy", found, _UNMATCHED),
        class_clusters={sample.classes[k]: n for k, n in counts},
    )
    if reason := obstacle("roc_auc", runs):
        yield _unmeasured(name, "matched_auc", "roc_auc", reason)
    else:
        found = matched(roc_auc(matching.pairs, run) for run in runs)
        yield _record(name, "matched_auc", "roc_auc", found, _UNMATCHED)


def _reliance(sample: Sample, name: str, runs: list[Outcomes]) -> Probe:
    """Test each item's mean output, over its folds and runs, against the nuisance."""
    rows = np.flatnonzero(sample.distinct)
    position = np.zeros(int(sample.items.max()) + 1, dtype=np.intp)
    position[sample.items[rows]] = np.arange(len(rows))
    item = position[sample.items]
    weight = 1 / np.bincount(item)[item] / len(runs)
    codes, names = sample.nuisances[name]
    levels = compress(codes[rows], len(names))[1]
    clusters = compress(sample.clusters[rows], int(sample.clusters.max()) + 1)[1]
    items = association.Grouped(levels, sample.truth.labels[rows], clusters)
    if levels.max() >= association.MAX_LEVELS:
        too_many = f"it is not tested over {association.MAX_LEVELS:,} levels"
        return _unmeasured(name, "reliance", None, too_many)
    if len(sample.classes) == 2:
        output = sum(next(iter(run.evidence.values()), run.decisions) for run in runs)
        means = sums(item, output * weight)
        means -= means.mean()
        p_value = association.score_test(means, items)
        outputs = association.Outputs(np.arange(len(rows)), np.zeros_like(rows), means)
    else:
        classes = len(sample.classes)
        votes = np.concatenate([item * classes + run.decisions for run in runs])
        keys, vote = compress(votes, len(rows) * classes)
        shares = sums(vote, np.tile(weight, len(runs)))
        outputs = association.Outputs(keys // classes, keys % classes, shares)
        p_value = association.randomisation_test(outputs, items)
    if np.isnan(p_value):
        return _unmeasured(name, "reliance", None, "it does not vary within any class")
    effect, count = association.partial_correlation(outputs, items), int(clusters.max()) + 1
    status, reason = status_of(effect, count, count >= MIN_CLUSTERS, "")
    tested = p_value if status == "ok" else None
    return Probe(name, "reliance", effect, None, None, tested, status, False, None, reason, count)


def _consistency(sample: Sample, name: str, runs: list[Outcomes]) -> Iterator[Probe]:
    if sample.moments is None:
        return
    folds, levels = sample.truth.folds, sample.nuisances[name].codes
    keys = sample.moments * (int(folds.max()) + 1) + folds
    moments = compress(keys, int(keys.max()) + 1)[1]
    paired = (association.variety(moments, levels) > 1)[moments]
    cells = sample.division().cells
    tallies = (agreement(cells, moments, levels, run.decisions) for run in runs)
    found = from_tallies(sample.division().layout, tallies, "proportion", paired)
    yield _record(name, "consistency", None, found, "no parallel recordings differ in it")


def _counterfactual(
    sample: Sample, name: str, runs: list[Outcomes], perturbed: Predictions | None
) -> Iterator[Probe]:
    if perturbed is None:
        yield _unmeasured(name, "counterfactual", None, "the entry has no such condition")
        return
    cells, changed = sample.division().cells, sample.outcomes(perturbed)
    tallies = (
        ratio(cells.sum(ours.decisions != theirs.decisions), cells.count)
        for ours, theirs in zip(changed, runs, strict=True)
    )
    found = from_tallies(sample.division().layout, tallies, "proportion")
    yield _record(name, "counterfactual", None, found, "")
    yield _change(sample, name, "counterfactual_change", changed, runs)
