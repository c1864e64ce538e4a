"""Who is in the data: the table that opens a clinical paper."""

import numpy as np
lazy import pandas as pd

from earbench.benchmarks.benchmark import Benchmark
from earbench.stats.arrays import Bools

# A factor with more levels is given by their number.
_LISTED_LEVELS = 20


def describe_participants(benchmark: Benchmark) -> pd.DataFrame:
    """Counts of items and of clusters by level, and cut factors' mean and SD, for each class."""
    names = [*benchmark.classes, "all classes"]
    members = [benchmark.truth == code for code in range(len(benchmark.classes))]
    columns = [_describe(benchmark, rows) for rows in (*members, benchmark.truth >= 0)]
    table = pd.DataFrame([column.values() for column in columns], names, list(columns[0]), object)
    return table.T


def _describe(benchmark: Benchmark, rows: Bools) -> dict[str, float]:
    clusters, unit = benchmark.clusters[rows], benchmark.spec.cluster
    found: dict[str, float] = {"items": len(clusters)}
    if unit:
        found[f"clusters ({unit})"] = len(np.unique(clusters))
    for name, (codes, levels) in benchmark.factors.items():
        if len(levels) > _LISTED_LEVELS:
            found[f"{name}: levels"] = len(np.unique(codes[rows]))
            continue
        for code, level in enumerate(levels):
            found[f"{name} {level}"] = len(np.unique(clusters[codes[rows] == code]))
        if benchmark.spec.factors[name].cuts:
            values = benchmark.features([name])[name][rows].groupby(clusters).mean()
            found[f"{name}: mean"], found[f"{name}: SD"] = float(values.mean()), float(values.std())
    return found
