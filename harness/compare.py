"""Compare entries on one benchmark, from their results alone."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import msgspec
import numpy as np
lazy from scipy.stats import kruskal

from earbench.harness.cells import optional
from earbench.harness.comparison import (
    Comparison,
    Contrast,
    Difference,
    SeedTest,
    Underspecification,
    Winner,
)
from earbench.harness.ranks import GroupKey, Standing, pair, rank_ranges, standings
from earbench.harness.result import SCHEMA, Result, Status
from earbench.loaders.columns import find_column
from earbench.loaders.errors import InputError, counted, examples
from earbench.stats import paired
from earbench.stats.jackknife import ALPHA, Estimates
from earbench.stats.metrics import METRICS

MAX_ENTRIES = 100

Table = dict[GroupKey, list[Standing]]


def compare_results(results: Sequence[Result], contrast: str | None = None) -> Comparison:
    """Every pair of entries, overall and cell by cell."""
    if not 2 <= len(results) <= MAX_ENTRIES:
        found = counted(len(results), "entry", "entries")
        raise InputError(f"A comparison takes from 2 to {MAX_ENTRIES} entries, not {found}.")
    ranks = rank_ranges(results)
    names = [result.entry.name for result in results]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(f"Several entries are called {examples(repeated)}. Rename them.")
    card, higher = results[0].benchmark, METRICS[results[0].ranking_metric].higher_is_better
    each = [standings(result) for result in results]
    table = {key: [own[key] for own in each] for key in each[0]}
    overall = _adjust(list(_differences(names, (), table[()])))
    by_cell = _adjust([d for key in table if key for d in _differences(names, key, table[key])])
    factors = [b.factors[0] for b in card.breakdowns if len(b.factors) == 1 and not b.per_cluster]
    contrasts = []
    if contrast is not None:
        factor = find_column(contrast, factors, "--contrast takes a factor")
        pairs = combinations(range(len(names)), 2)
        contrasts = _adjust(
            [_contrast(names, table, factor, first, second) for first, second in pairs]
        )
    sign = -1 if higher else 1
    return Comparison(
        SCHEMA,
        card,
        results[0].ranking_metric,
        tuple(sorted(ranks, key=lambda rank: (rank.value is None, sign * (rank.value or 0)))),
        (*overall, *by_cell),
        tuple(_winners(names, table, by_cell, sign)),
        tuple(contrasts),
        tuple(_underspecified(names, table, factors, overall, sign)),
        tuple(test for result in results for test in _seed_tests(result, factors)),
        results[0].options,
    )


def _adjust[Test: (Difference, Contrast)](tests: list[Test]) -> list[Test]:
    adjusted = paired.holm(np.array([test.p_value for test in tests], dtype=float))
    return [
        msgspec.structs.replace(test, p_adjusted=p, significant=p is not None and p < ALPHA)
        for test, p in zip(tests, optional(adjusted), strict=True)
    ]


def _figures(found: Estimates, alpha: float = ALPHA) -> list[tuple[float | None, ...]]:
    """Each difference's value, bounds and p-value."""
    tested = (np.where(found.measured, x, np.nan) for x in (*found.bounds(alpha), found.p_value()))
    return list(zip(*map(optional, (found.value, *tested)), strict=True))


def _differences(names: list[str], key: GroupKey, row: list[Standing]) -> Iterator[Difference]:
    first, second = np.triu_indices(len(names), 1)
    figures = _figures(pair(row)[0].differences(first, second))
    for a, b, (value, low, high, p_value) in zip(first, second, figures, strict=True):
        status: Status = "ok" if low is not None else "few_clusters"
        if value is None:
            status = "empty" if row[a].cell.status == "empty" else "undefined"
        yield Difference(
            names[a], names[b], dict(key), value, low, high, p_value, None, False, status
        )


def _winners(
    names: list[str], table: Table, differences: list[Difference], sign: int
) -> Iterator[Winner]:
    clear = {
        (tuple(d.group.items()), *sorted([d.first, d.second])) for d in differences if d.significant
    }
    for key, row in table.items():
        values = {
            n: s.cell.value for n, s in zip(names, row, strict=True) if s.cell.value is not None
        }
        if key and values:
            best, *rest = sorted(values, key=lambda name: sign * values[name])
            tied = tuple(name for name in rest if (key, *sorted([best, name])) not in clear)
            yield Winner(dict(key), best, values[best], tied)


def _levels(table: Table, factor: str, first: int, second: int) -> dict[str, list[Standing]]:
    """Two entries' standings at each level of a factor where both have an interval."""
    return {
        key[0][1]: [row[first], row[second]]
        for key, row in table.items()
        if len(key) == 1 and key[0][0] == factor and row[first].leave_out and row[second].leave_out
    }


def _contrast(names: list[str], table: Table, factor: str, first: int, second: int) -> Contrast:
    levels, who = _levels(table, factor, first, second), (names[first], names[second], factor)
    if len(levels) < 2:
        return Contrast(*who, (), None, None, None, None, None, False, "undefined")
    one, other, found = paired.contrasts([pair(row) for row in levels.values()])
    at = int(found.p_value().argmin())
    value, low, high, p_value = _figures(found, ALPHA / len(one))[at]
    p_value = None if p_value is None else min(p_value * len(one), 1.0)
    named = (list(levels)[one[at]], list(levels)[other[at]])
    status: Status = "few_clusters" if low is None else "ok"
    return Contrast(*who, named, value, low, high, p_value, None, False, status)


def _underspecified(
    names: list[str], table: Table, factors: list[str], overall: list[Difference], sign: int
) -> Iterator[Underspecification]:
    for tie in (d for d in overall if d.status == "ok" and not d.significant):
        for factor in factors:
            levels = _levels(table, factor, names.index(tie.first), names.index(tie.second))
            if len(levels) < 2:
                continue
            values = np.array([[s.cell.value for s in row] for row in levels.values()], float).T
            ours, theirs = np.sign(values[:, :, None] - values[:, None, :])
            if (ours * theirs < 0).any():
                tau = (ours * theirs).sum() / np.sqrt((ours**2).sum() * (theirs**2).sum())
                first, second = (
                    tuple(np.array(list(levels))[np.argsort(sign * own, kind="stable")].tolist())
                    for own in values
                )
                yield Underspecification(tie.first, tie.second, factor, first, second, float(tau))


def _seed_tests(result: Result, factors: list[str]) -> Iterator[SeedTest]:
    if result.runs < 2:
        return
    for factor in factors:
        cells = result.cells_of((factor,), result.ranking_metric)
        seeds = np.array([cell.runs for cell in cells if cell.value is not None], dtype=float)
        if len(seeds) > 1 and np.ptp(seeds) > 0:
            statistic, p_value = map(float, kruskal(*seeds))
            yield SeedTest(result.entry.name, factor, statistic, p_value, result.runs)
