"""Check that a table predicts every test item of every fold once in each run and condition."""

from dataclasses import dataclass

import numpy as np
lazy import pandas as pd

from earbench.benchmarks.benchmark import Benchmark
from earbench.harness.ids import AMBIGUOUS, UNKNOWN, match_ids
from earbench.loaders.errors import InputError, counted, examples, quoted, refuse
from earbench.stats.arrays import Bools, Ints, compress


@dataclass(frozen=True, eq=False)
class Placement:
    """Where a table's rows belong."""

    rows: Ints  # for each block and covered test row, its position in the table
    covered: Ints  # the benchmark's test rows that the table predicts
    extra: int  # ids that are not test items


def place_rows(
    ids: pd.Series,
    folds: Ints,
    blocks: Ints,
    block_names: list[str],
    benchmark: Benchmark,
    source: object,
    subset: bool,
) -> Placement:
    """Order a table's rows. A block is one run under one condition.

    With `subset`, ids from outside the test set are passed over, and test items may be absent if
    they are absent from every block.
    """
    problems = []

    def report(rows: Bools | Ints, cause: str, fix: str) -> None:
        if len(found := ids.iloc[rows]):
            problems.append(
                f"{source}, row {found.index[0]}: {cause} ({counted(len(found), 'row')}): "
                f"{examples(found.unique())}. {fix}"
            )

    items = match_ids(ids, benchmark)
    slots = _find_slots(items, folds, benchmark)
    placed = np.flatnonzero(slots >= 0)
    tested = np.zeros(len(benchmark.ids), dtype=bool)
    tested[benchmark.test_rows] = True
    is_test = (items >= 0) & tested[items.clip(0)]
    report(items == AMBIGUOUS, "ambiguous ids, which fit several items", "Include their folders.")
    if not subset:
        report(items == UNKNOWN, f"ids that {benchmark.name} lacks", _id_hint(ids, benchmark))
        report((items >= 0) & ~is_test, "items from outside the test set", "Remove them.")
        report(
            is_test & (slots < 0),
            "items that their fold does not test",
            "Use the benchmark's own folds, numbered from 0.",
        )
    size = len(benchmark.test_rows)
    keys, position = compress(blocks[placed] * size + slots[placed], len(block_names) * size)
    if len(keys) < len(placed):
        repeats = placed[np.bincount(position)[position] > 1]
        report(repeats, "ids that appear twice", "Keep one, or number the seeds in a 'run' column.")
    covered = compress(slots[placed], size)[0] if subset else np.arange(size)
    if absent := len(block_names) * len(covered) - len(keys):
        block = int(np.argmax(np.bincount(keys // size, minlength=len(block_names)) < len(covered)))
        missing = np.setdiff1d(covered, keys[keys // size == block] % size)
        fold = benchmark.test_folds[missing[0]]
        rows = benchmark.test_rows[missing[benchmark.test_folds[missing] == fold]]
        where = block_names[block] + (f" in fold {fold}" if len(benchmark.folds) > 1 else "")
        # A message that may reach a participant must not give a secret benchmark's ids away.
        names = benchmark.ids if benchmark.aliases is None else benchmark.aliases
        problems.append(
            f"{source}: {absent:,} of {len(block_names) * len(covered):,} test predictions are "
            f"missing, such as {examples(names[rows])}{where}. Predict every test item"
            + (" in every run." if subset else ", or score a part with --subset.")
        )
    refuse(problems)
    if not len(covered):
        raise InputError(f"{source}: no id is a test item. {_id_hint(ids, benchmark)}")
    rows = np.empty(len(keys), dtype=np.intp)
    rows[position] = placed
    return Placement(rows.reshape(len(block_names), -1), covered, ids[slots < 0].nunique())


def _find_slots(items: Ints, folds: Ints, benchmark: Benchmark) -> Ints:
    """Each row's position among the benchmark's test rows, or -1."""
    count = len(benchmark.ids)
    slot = np.full((len(benchmark.folds), count), -1, dtype=np.int32)
    slot[benchmark.test_folds, benchmark.test_rows] = np.arange(len(benchmark.test_rows))
    return np.where(items >= 0, slot[folds, items.clip(0)], -1).astype(np.intp)


def _id_hint(ids: pd.Series, benchmark: Benchmark) -> str:
    names = benchmark.ids if benchmark.aliases is None else benchmark.aliases
    example = str(names[benchmark.test_rows[0]])
    hint = f"Its ids look like {quoted(example)}."
    if example.isdigit() and len(ids) and names.str.startswith("0").any():
        hint += " Leading zeros count, and spreadsheets drop them."
    return hint
