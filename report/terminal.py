"""A result in the terminal."""

from collections.abc import Sequence
from statistics import median

from earbench.harness.result import Breakdown, Cell, Probe, Result, Summary
from earbench.loaders.errors import capitalised, counted
from earbench.report.console import Screen
from earbench.report.formats import MISSING, estimate, group_name, metric_label, number, p_value

_MOST_ROWS = 60
_METRIC_WIDTH = 22
# Shown beside a breakdown's own metric, in this order, as far as the screen is wide.
_BESIDE = ("balanced_accuracy", "roc_auc", "sensitivity", "specificity", "accuracy")
_STATUS = {"few_clusters": "*", "undefined": "undefined", "empty": "empty"}


def print_result(result: Result) -> None:
    """The aggregated, unitary and intersectional tables, the probes and the findings."""
    screen, card = Screen(), result.benchmark
    screen.line(f"{result.entry.name} on {card.name} v{card.version}", "bold")
    notes = [card.title, "synthetic data" * card.synthetic]
    notes += [f"{key}: {value}" for key, value in result.options.items()]
    if any(notes):
        screen.line("; ".join(filter(None, notes)))
    clusters = counted(card.clusters, "cluster") + (f" ({card.cluster})" if card.cluster else "")
    screen.line(
        f"{counted(card.items, 'item')}, {clusters}, {counted(card.folds, 'fold')}, "
        f"{counted(result.runs, 'run')}. Fingerprint {card.fingerprint}."
    )
    screen.line("Shares are in percent. Brackets hold 95% intervals, by cluster.", "dim")
    _print_aggregated(screen, result)
    for breakdown in card.breakdowns:
        kind = "Unitary" if len(breakdown.factors) == 1 else "Intersectional"
        screen.heading(f"{kind}: {' × '.join(breakdown.factors)}")
        (_print_quantiles if breakdown.per_cluster else _print_cells)(screen, result, breakdown)
    if result.probes:
        screen.heading("Probes")
        header = ["nuisance", "probe", "note", "value", "test"]
        screen.table(header, map(_probe_row, result.probes), names=3)
    if result.findings:
        screen.heading("Findings")
    for finding in result.findings:
        screen.line(f"- {finding}")


def print_overview(results: Sequence[Result]) -> None:
    """One line for each of many results."""

    def row(result: Result) -> list[str]:
        worst, metric = result.headline.worst, result.ranking_metric
        flags = dict.fromkeys(
            p.nuisance for p in result.probes if p.probe == "reliance" and p.flagged
        )
        return [
            *(result.benchmark.name, result.entry.name, metric_label(metric), ", ".join(flags)),
            _figure(result.cell()),
            f"{group_name(worst.group)}: {number(worst.value, metric)}" if worst else MISSING,
        ]

    header = ["benchmark", "entry", "metric", "follows", "score", "worst group"]
    Screen().table(header, map(row, results), names=4)


def _figure(cell: Cell) -> str:
    if cell.value is None:
        return _STATUS[cell.status]
    return estimate(cell.value, cell.low, cell.high, cell.metric) + _STATUS.get(cell.status, "")


def _print_aggregated(screen: Screen, result: Result) -> None:
    screen.heading("Aggregated")
    cells = [cell for cell in result.cells if not cell.group]
    rows = [[metric_label(cell.metric), _figure(cell)] for cell in cells]
    if official := result.official:
        figures = (official.value, official.low, official.high, official.metric)
        rows.append([official.name, estimate(*figures)])
    header = ["metric", "value"]
    if result.benchmark.folds > 1:
        header.append("median of folds")
        for row, cell in zip(rows, cells, strict=False):
            folds = [value for value in cell.folds if value is not None]
            row.append(number(median(folds) if folds else None, cell.metric))
    screen.table(header, rows)
    _print_reasons(screen, cells)
    if worst := result.headline.worst:
        figures = (worst.value, worst.low, worst.high, worst.metric)
        screen.line(f"Worst group: {group_name(worst.group)}, {estimate(*figures)}")


def _print_cells(screen: Screen, result: Result, breakdown: Breakdown) -> None:
    factors, card = breakdown.factors, result.benchmark
    beside = [m for m in _BESIDE if m in card.metrics and result.cell(m).value is not None]
    room = max((screen.width - 15 - 9 * len(factors)) // _METRIC_WIDTH, 1)
    metrics = list(dict.fromkeys([breakdown.metric, result.ranking_metric, *beside]))[:room]
    columns = [result.cells_of(factors, metric) for metric in metrics]
    rows = list(zip(*columns, strict=True))
    screen.table(
        [*factors, "items", "clusters", *map(metric_label, metrics)],
        (
            [
                *row[0].group.values(),
                f"{row[0].items:,}",
                f"{row[0].clusters:,}",
                *map(_figure, row),
            ]
            for row in rows[:_MOST_ROWS]
        ),
        names=len(factors),
    )
    if len(rows) > _MOST_ROWS:
        screen.line(f"… and {len(rows) - _MOST_ROWS:,} more cells; --json has them all.", "dim")
    _print_reasons(screen, [cell for row in rows[:_MOST_ROWS] for cell in row])
    summaries = [s for s in result.summaries if s.factors == factors]
    own = [s for s in summaries if s.metric == breakdown.metric and not s.reason]
    if own:
        left_out = own[0].left_out
        note = f" (without {counted(len(left_out), 'cell')})" if left_out else ""
        label = metric_label(breakdown.metric)
        gaps = [s for s in own if s.statistic == "gap"]
        parts = [_summary_text(s) for s in own if s not in gaps]
        screen.line(f"{capitalised(label)}{note}: {'; '.join(parts)}")
        for gap in gaps:
            screen.line(_summary_text(gap))
    if parity := [s for s in summaries if s.statistic.endswith("_difference") and s.complete]:
        screen.line(
            "; ".join(f"{metric_label(s.statistic)} {number(s.value)}" for s in parity), "dim"
        )


def _summary_text(summary: Summary) -> str:
    figure = estimate(summary.value, summary.low, summary.high, summary.metric)
    if summary.statistic == "worst":
        return f"worst {' × '.join((summary.group or {}).values())} {figure}"
    if summary.statistic == "gap":
        return f"Gap {figure}; equal groups would show {number(summary.chance, summary.metric)}"
    return (
        f"SD {figure}" if summary.statistic == "std" else f"differences {p_value(summary.p_value)}"
    )


def _print_reasons(screen: Screen, cells: list[Cell]) -> None:
    if any(cell.status == "few_clusters" for cell in cells):
        screen.line("* Too few clusters for an interval.", "dim")
    undefined: dict[str | None, dict[str, None]] = {}
    for cell in cells:
        if cell.status == "undefined":
            undefined.setdefault(cell.reason, {})[metric_label(cell.metric)] = None
    for reason, labels in undefined.items():
        screen.line(f"Undefined {', '.join(labels)}: {reason}.", "dim")


def _print_quantiles(screen: Screen, result: Result, breakdown: Breakdown) -> None:
    rows = [
        [metric_label(metric), group_name(s.group), *(number(q, metric) for q in s.quantiles)]
        for metric in dict.fromkeys([breakdown.metric, "accuracy"])
        for s in result.summaries
        if (s.factors, s.metric) == (breakdown.factors, metric)
        and bool(s.group) == (len(s.factors) > 1)
    ]
    header = ["metric", "clusters of", "min", "25%", "median", "75%", "max"]
    screen.table(header, rows[:_MOST_ROWS], names=2)


def _probe_row(probe: Probe) -> list[str]:
    note = probe.reason or ""
    if probe.probe == "matched" and 0 < len(probe.class_clusters) <= 2 and not note:
        note = "clusters: " + ", ".join(f"{n} {name}" for name, n in probe.class_clusters.items())
    elif probe.probe in ("shortcut", "reliance") and probe.flagged:
        note = "flagged"
    value = estimate(probe.value, probe.low, probe.high, probe.metric)
    if probe.probe == "reliance" and probe.value is not None:
        value = f"r = {probe.value:.2f}"
    test = "" if probe.p_value is None else p_value(probe.p_value)
    return [probe.nuisance, probe.probe, note, value, test]
