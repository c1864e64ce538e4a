"""A benchmark as pandas and Hugging Face data."""

from typing import Any

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy from datasets import Audio, ClassLabel, Dataset, DatasetDict

from earbench.loaders.errors import InputError, require_extra
from earbench.stats.arrays import Ints
lazy from earbench.benchmarks.benchmark import Benchmark


def fold_frame(benchmark: Benchmark, rows: Ints, labelled: bool) -> pd.DataFrame:
    """What a training loop may see of some rows. The index is their position."""
    columns = {"id": benchmark.ids[rows].to_numpy()}
    if labelled:
        columns["label"] = np.array(benchmark.classes)[benchmark.truth[rows]]
        columns["cluster"] = benchmark.clusters[rows]
        for name, (codes, names) in benchmark.factors.items():
            columns.setdefault(name, np.array(names)[codes[rows]])
    return _with_inputs(pd.DataFrame(columns, index=rows), benchmark.inputs.iloc[rows])


def whole_frame(benchmark: Benchmark) -> pd.DataFrame:
    """Every item, with its groups as categories."""
    columns: dict[str, Any] = {
        "id": benchmark.ids.array,
        "label": pd.Categorical.from_codes(benchmark.truth, pd.Index(benchmark.classes)),
        "cluster": pd.Index(benchmark.cluster_names or benchmark.ids.sort_values()).array.take(
            benchmark.clusters
        ),
    }
    if len(benchmark.folds) == 1:
        columns["split"] = side = np.full(len(benchmark.ids), "unused")
        side[benchmark.folds[0].train_rows], side[benchmark.test_rows] = "train", "test"
    for name, (codes, names) in (*benchmark.factors.items(), *benchmark.nuisances.items()):
        columns.setdefault(name, pd.Categorical.from_codes(codes, pd.Index(names)))
    return _with_inputs(pd.DataFrame(columns), benchmark.inputs)


def dataset_dict(benchmark: Benchmark, fold: int) -> Any:
    """One fold as a `DatasetDict`. Audio stays undecoded, which needs no codec library."""
    require_extra("hub", "datasets")
    if not 0 <= fold < len(benchmark.folds):
        raise InputError(f"{benchmark.name} has folds 0 to {len(benchmark.folds) - 1}, not {fold}.")
    frame = whole_frame(benchmark).assign(label=benchmark.truth)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category").columns, "str"))
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    text = [
        field.with_type(pa.string()) if field.type == "large_string" else field
        for field in table.schema
    ]
    splits = DatasetDict(
        (name, Dataset(table.take(rows).cast(pa.schema(text)), split=name))
        for name, rows in zip(("train", "test"), benchmark.folds[fold], strict=True)
        if len(rows)
    )
    splits = splits.cast_column("label", ClassLabel(names=list(benchmark.classes)))
    return (
        splits.cast_column("audio", Audio(decode=False)) if benchmark.spec.inputs.audio else splits
    )


def _with_inputs(known: pd.DataFrame, inputs: pd.DataFrame) -> pd.DataFrame:
    """An input takes the place of a group of its name, but never of id, label or cluster."""
    inputs = inputs.rename(columns={name: f"input_{name}" for name in ("id", "label", "cluster")})
    return pd.concat([known.drop(columns=inputs.columns, errors="ignore"), inputs], axis="columns")
