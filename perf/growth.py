"""How scoring grows: ten times each size, a million items' memory, and a tree of 200 entries.

python -m perf.growth    (needs GNU time)
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import earbench
from earbench.harness import tracking
from perf.large import write_large
from perf.timing import BENCH, data_folder, print_table, seconds
from tests.support import predict, save_entry

BASE = {"items": 100_000, "clusters": 1000, "cities": 5, "runs": 1}
PROBED = {"nuisances": ["city", "device"]}


def whole_process(definition: Path, predictions: Path) -> tuple[float, float]:
    """Seconds and peak gigabytes of `bench score`."""
    command = [BENCH, "score", predictions, "--benchmark", definition, "--no-track", "--json"]
    start = time.perf_counter()
    with subprocess.Popen(
        ["/usr/bin/time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        kilobytes = process.communicate()[1].split()[-1]
    assert process.returncode == 0
    return time.perf_counter() - start, int(kilobytes) * 1024 / 1e9


def tenfold(folder: Path) -> None:
    def timed(**sizes: int) -> float:
        definition, predictions = write_large(folder, **BASE | sizes, **PROBED)
        return seconds(lambda: earbench.score(predictions, definition))

    base = timed()
    rows = [
        [f"{key} × 10", base, (time := timed(**{key: size * 10})), time / base]
        for key, size in BASE.items()
    ]
    print_table(
        ["From 100,000 items, 1,000 clusters, 65 cells, 1 run", "Before (s)", "After (s)", "Ratio"],
        rows,
    )


def memory(folder: Path) -> None:
    rows = [
        [f"{clusters or 'No'} clusters, {classes} classes", *whole_process(*files)]
        for classes in (2, 10)
        for clusters in (10_000, None)
        for files in [write_large(folder, 10**6, clusters, classes=classes, **PROBED)]
    ]
    print_table(
        ["A million items, 505 cells, scores, all metrics, probes", "Seconds", "Peak GB"], rows
    )


def tree_times(folder: Path, name: str) -> dict[str, float]:
    benchmark = earbench.load(name)
    for seed in range(200):
        save_entry(folder / str(seed // 20) / str(seed), predict(benchmark, seed), name)
    few = seconds(lambda: earbench.score_entries(folder / "0", force=True), 2)
    start = time.perf_counter()
    results = list(earbench.score_entries(folder, force=True).done.values())
    times = {"Score 20": few, "Score 200": time.perf_counter() - start}
    times["Rescore 200 unchanged"] = seconds(lambda: earbench.score_entries(folder))
    tracking.track(results[:1], folder=folder)
    batches = []
    log_batch = tracking.MlflowClient.log_batch

    def timed(*arguments: object) -> None:
        batches.append(seconds(lambda: log_batch(*arguments), 1))

    with patch.object(tracking.MlflowClient, "log_batch", timed):
        times["Track 200"] = seconds(lambda: tracking.track(results, folder=folder), 1)
    times["of which MLflow's `log_batch`"] = sum(batches)
    times["Track 200 again"] = seconds(lambda: tracking.track(results, folder=folder), 1)
    return times


def tree(folder: Path) -> None:
    names = ("uvfp-reading", "tut-mobile")
    columns = [tree_times(folder / name, name) for name in names]
    rows = [
        [job, *(x for times in columns for x in (times[job], times[job] / times["Score 200"]))]
        for job in columns[0]
    ]
    header = [text for name in names for text in (f"`{name}` (s)", "Share of scoring 200")]
    print_table(["Synthetic entries", *header], rows)


def main() -> None:
    data_folder()
    for part in (tenfold, memory, tree):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["EARBENCH_CACHE"] = f"{scratch}/.cache"
            part(Path(scratch))


if __name__ == "__main__":
    main()
