"""Put a result into words, by fixed rules that read nothing but the result."""

from collections.abc import Iterator

from earbench.harness.result import Probe, Result
from earbench.loaders.errors import capitalised
from earbench.stats.jackknife import ALPHA
from earbench.stats.metrics import METRICS

# A smaller change than this is not called a fall, and fewer changed decisions are not mentioned.
_NOTABLE = 0.02


def findings(result: Result) -> tuple[str, ...]:
    """The sentences that close a report."""
    found = [*_overall(result), *_groups(result)]
    for nuisance in result.benchmark.nuisances:
        if sentences := list(_nuisance(result, nuisance)):
            found.append(" ".join(sentences))
    asked = [probe for probe in result.probes if probe.probe in ("shortcut", "reliance")]
    tested = [p.nuisance for p in asked if p.probe == "shortcut" and p.p_value is not None]
    if tested and not any(probe.flagged for probe in asked):
        found.append(f"No shortcut or reliance was detected for {', '.join(tested)}.")
    return (*found, *_conditions(result))


def _figure(value: float | None, metric: str | None = None) -> str:
    if value is None:
        return "no value"
    as_percent = metric is None or METRICS[metric].in_percent
    return f"{value:.0%}" if as_percent else f"{value:.2f}"


def _overall(result: Result) -> Iterator[str]:
    if result.coverage:
        yield "This covers {predicted:,} of the {expected:,} test predictions.".format_map(
            result.coverage
        )
    if result.cell().status == "ok" and not result.headline.above_chance:
        yield "This entry is not clearly above chance."
    overall = {cell.metric: cell.value for cell in result.cells if not cell.group}
    perfect = 1 in (overall.get("accuracy"), overall.get("balanced_accuracy"))
    if perfect and len(result.benchmark.classes) == 2 and (overall.get("roc_auc") or 1) < 0.999:
        yield (
            "Every label is right, yet the scores do not separate the classes. Check that the "
            "label column holds predictions and not the truth."
        )
    if result.null:
        median = _figure(result.null.median, result.ranking_metric)
        yield f"Trained on permuted labels it scores {median} (p = {result.null.p_value:.3f})."


def _groups(result: Result) -> Iterator[str]:
    worst, metric = result.headline.worst, result.ranking_metric
    if worst and worst.group:
        name = ", ".join(f"{factor} {level}" for factor, level in worst.group.items())
        yield (
            f"The worst group is {name}, at {_figure(worst.value, metric)} against "
            f"{_figure(result.cell().value, metric)} overall."
        )
    tests = [
        (breakdown, test.p_value)
        for breakdown in result.benchmark.breakdowns
        if len(breakdown.factors) == 1
        and (test := result.summary(breakdown.factors, breakdown.metric, "heterogeneity"))
        and test.p_value is not None
    ]
    differing = [breakdown for breakdown, p_value in tests if p_value < ALPHA / len(tests)]
    for breakdown in differing:
        cells = result.cells_of(breakdown.factors, breakdown.metric)
        values = [cell.value for cell in cells if cell.status == "ok" and cell.value is not None]
        low, high = (_figure(value, breakdown.metric) for value in (min(values), max(values)))
        yield (
            f"{capitalised(METRICS[breakdown.metric].label)} differs by {breakdown.factors[0]} "
            f"more than chance would give: from {low} to {high}."
        )
    if tests and not differing:
        yield "No factor's groups differ by more than chance would give."


def _nuisance(result: Result, name: str) -> Iterator[str]:
    probes = {probe.probe: probe for probe in result.probes if probe.nuisance == name}
    if not probes.keys() >= {"shortcut", "margin", "reliance", "matched"}:
        return
    shortcut, margin, reliance = probes["shortcut"], probes["margin"], probes["reliance"]
    if shortcut.flagged:
        yield f"{capitalised(name)} alone scores {_figure(shortcut.value, shortcut.metric)}."
    if shortcut.flagged or reliance.flagged:
        yield from _matched(result, probes["matched"])
    if shortcut.flagged and margin.value is not None:
        ahead = (margin.value > 0) == METRICS[result.ranking_metric].higher_is_better
        if not (margin.flagged and ahead):
            yield f"The entry does not clearly beat {name} alone."
    if reliance.flagged:
        yield f"Among items of one class, its outputs follow {name}."
    if (same := probes.get("consistency")) and same.value is not None:
        yield f"Parallel recordings of another {name} agree on {_figure(same.value)} of decisions."


def _matched(result: Result, matched: Probe) -> Iterator[str]:
    name = matched.nuisance
    if matched.value is None:
        yield f"No level of {name} holds two classes, so nothing separates the entry from it."
        return
    after, before = _figure(matched.value), None
    if "balanced_accuracy" in result.benchmark.metrics:
        before = result.cell("balanced_accuracy").value
    if before is not None and before - matched.value >= _NOTABLE:
        yield f"With {name} matched, this entry falls from {_figure(before)} to {after}."
    else:
        yield f"With {name} matched, its balanced accuracy is {after}."


def _conditions(result: Result) -> Iterator[str]:
    for probe in result.probes:
        if probe.probe == "counterfactual" and (probe.value or 0) >= _NOTABLE:
            sentence = f"Under {probe.nuisance}, {_figure(probe.value)} of decisions change"
            change = result.probe(probe.nuisance, "counterfactual_change")
            before, metric = result.cell().value, result.ranking_metric
            if change and change.flagged and change.value is not None and before is not None:
                sentence += (
                    f", and {METRICS[metric].label} goes from {_figure(before, metric)} "
                    f"to {_figure(before + change.value, metric)}"
                )
            yield sentence + "."
