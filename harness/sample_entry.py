"""The entry that comes with a participants' copy, to show the format."""

from collections.abc import Iterator

import yaml
lazy import pandas as pd

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.exports import File
from earbench.harness.submission import PREDICTIONS_FILE, SUBMISSION_FILE


def sample_entry(benchmark: Benchmark) -> Iterator[File]:
    """Equal scores for every class, under the opaque ids in their own order."""
    ids = sorted(benchmark.opaque(benchmark.ids[benchmark.test_rows].tolist(), "id"))
    rows = pd.DataFrame({"id": ids})
    if conditions := benchmark.spec.conditions:
        rows = pd.DataFrame({"condition": ["clean", *conditions]}).merge(rows, "cross")
        rows = rows[["id", "condition"]]
    scores = pd.DataFrame(1 / len(benchmark.classes), rows.index, list(benchmark.classes))
    table = pd.concat([rows, scores], axis="columns").to_csv(index=False, lineterminator="\n")
    description = {"benchmark": benchmark.name, "name": "Sample entry", "authors": []}
    yield (
        f"sample_entry/{SUBMISSION_FILE}",
        yaml.safe_dump(description, sort_keys=False, allow_unicode=True),
    )
    yield f"sample_entry/{PREDICTIONS_FILE}", table
