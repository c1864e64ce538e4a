"""Each command and its Python function, on a synthetic study and on ten times as much.

python -m perf.commands [ITEMS]

Every call starts from an empty cache and writes to a new folder. A function is timed with its
imports already done.
"""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import earbench
from perf.timing import BENCH, data_folder, print_table, run, seconds
from tests.support import predict, save_entry, study_table, write_study

STUDY, TREE, ENTRY = "study.yaml", "entries", "entries/study/0"
FEATURES = 10
JOBS: dict[str, Callable[[], object]] = {
    "list": lambda: earbench.list_benchmarks(),
    f"info {STUDY}": lambda: earbench.info(STUDY),
    "init study.csv --label truth --out out.yaml": lambda: earbench.init(
        "study.csv", "out.yaml", label="truth"
    ),
    f"data get {STUDY}": lambda: earbench.get_data(STUDY),
    f"data verify {STUDY}": lambda: earbench.verify_data(STUDY),
    f"data export {STUDY} --out out": lambda: earbench.export_data(STUDY, "out"),
    f"validate {ENTRY}": lambda: earbench.validate(ENTRY),
    f"score {ENTRY} --no-track": lambda: earbench.score(ENTRY),
    f"compare {TREE}": lambda: earbench.compare(TREE),
    f"export {TREE}": lambda: earbench.export(TREE),
    f"leaderboard {TREE} --out out": lambda: earbench.build_leaderboard(TREE, "out"),
    f"run {STUDY} sgd --out out --no-track": lambda: earbench.run(STUDY, "sgd", "out"),
    "rerun trained": lambda: earbench.rerun("trained"),
    f"audit {STUDY} --out out --model sgd --threshold 0.5 --quick": lambda: earbench.audit(
        STUDY, "out", models=["sgd"], threshold=0.5, quick=True
    ),
    f"audit redundancy {STUDY} --json": lambda: earbench.audit_redundancy(STUDY),
    "features clips --out out.csv": lambda: earbench.features("clips", "out.csv"),
    "demo --out out --no-track": lambda: earbench.demo("out"),
}


def prepare(items: int) -> None:
    """A table with five folds, three scored entries, and a spoken digit for every 500 items."""
    table = study_table(clusters=items // 3)
    noise = np.random.default_rng(0).normal(size=(FEATURES, len(table)))
    for number, values in enumerate(noise):
        table[f"f_{number}"] = (values + (table["truth"] == "patient")).round(6)
    keys = {"inputs": {"features": ["f_*"]}, "folds": {"kfold": {"count": 5}}}
    benchmark = write_study(table, nuisances=["device"], **keys)
    for seed in range(3):
        save_entry(f"{TREE}/study/{seed}", predict(benchmark, seed))
    earbench.score_entries(TREE).raise_refusals()
    earbench.run(benchmark, "sgd", "trained")
    Path("clips").mkdir()
    for clip in sorted((data_folder() / "fsdd/recordings").iterdir())[: items // 500]:
        shutil.copy(clip, "clips")


def afresh(job: Callable[[], object]) -> float:
    for name in ("out", "cache"):
        shutil.rmtree(name, ignore_errors=True)
    for path in Path().glob("out.*"):
        path.unlink()
    return seconds(job, repeats=1)


def main(items: int = 10_000) -> None:
    os.environ["EARBENCH_DATA"] = str(data_folder())
    logging.disable()
    rows: dict[str, list[float]] = {line: [] for line in JOBS}
    for size in (items, 10 * items):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.environ["EARBENCH_CACHE"] = f"{folder}/cache"
            prepare(size)
            for line, function in JOBS.items():
                if size == items:
                    afresh(function)
                rows[line] += [
                    afresh(lambda line=line: run(BENCH, *line.split())),
                    afresh(function),
                ]
            os.chdir(Path(folder).parent)
    header = [
        f"{way}, {size:,} items (s)"
        for size in (items, 10 * items)
        for way in ("Command", "Python")
    ]
    names = [" ".join(line.split()[: 1 + line.startswith(("data", "audit red"))]) for line in rows]
    table = [[f"`{name}`", *times] for name, times in zip(names, rows.values(), strict=True)]
    print_table(["`bench`", *header], table)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
