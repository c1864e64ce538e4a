"""A benchmark as Parquet shards that the Hugging Face Hub can show and `datasets` can load."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace
lazy import pandas as pd
lazy import pyarrow as pa
lazy from datasets import Audio, ClassLabel, Features
lazy from pyarrow.parquet import write_table

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.exports import File, Layout, with_progress
from earbench.benchmarks.schema import Inputs, Spec
from earbench.loaders.columns import numbers, texts
from earbench.loaders.errors import InputError, quoted, require_extra
from earbench.loaders.sources import Source, publication
from earbench.stats.arrays import Ints

SHARD_BYTES = 2**28
_AUDIO_ROWS_PER_GROUP = 100  # the Hub's viewer reads whole row groups
_OPEN_LICENCE = re.compile(
    r"apache-2\.0|mit|bsd-[23]-clause|cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-[234]\.0"
    r"|odbl|odc-by|pddl|cdla-(permissive-[12]|sharing-1)\.0"
)


def hub_licence(spec: Spec) -> str | None:
    """The Hub's name for the licence, if it is a well-known one that allows passing data on."""
    published = publication(spec.data)
    name = "-".join((published.licence if published else spec.licence).lower().split())
    return name if _OPEN_LICENCE.fullmatch(name) else None


def check_labels_open(benchmark: Benchmark) -> None:
    """Refuse to let secret labels out."""
    if benchmark.spec.secret and not benchmark.spec.labels_hidden:
        raise InputError(
            f"The test labels of {benchmark.name} are secret, and this would hand them out. "
            "Export with --hide-labels; that copy can be pushed. To end the secrecy, remove "
            "'secret' from the YAML and move the key away."
        )


def check_publishable(spec: Spec) -> None:
    """Refuse to publish data unless its licence is known to allow it."""
    if hub_licence(spec):
        return
    if published := publication(spec.data):
        raise InputError(
            f"The licence of {spec.name} does not allow publishing it: {published.licence}."
        )
    if not spec.redistributable:
        stated = f"its licence, {quoted(spec.licence)}, is not known" if spec.licence else ""
        raise InputError(
            f"{spec.name} stays private: {stated or 'it states no licence'} to allow publishing. "
            "Set 'licence' to an open one such as CC-BY-4.0 or, if yours does allow it, add "
            "'redistributable: true'."
        )


def hub_spec(benchmark: Benchmark) -> Spec:
    """The definition that reads the shards beside it, pinned to the original's fingerprint."""
    spec, layout = benchmark.spec, Layout(benchmark)
    inputs = Inputs(audio=layout.audio) if spec.inputs.audio else layout.feature_inputs(["split"])
    published = publication(spec.data)
    return replace(
        spec,
        data=Source("hub", path="."),
        licence=published.licence if published else spec.licence,
        redistributable=spec.redistributable and not published,
        classes=benchmark.classes,
        inputs=inputs,
        fingerprint=benchmark.digest,
    )


def hub_splits(benchmark: Benchmark) -> dict[str, Ints]:
    """Rows by split. Several folds share one split, `items`, and the YAML draws them again."""
    everything = np.arange(len(benchmark.ids))
    if len(benchmark.folds) > 1:
        return {"items": everything}
    train, test = benchmark.folds[0]
    unused = np.delete(everything, np.concatenate([train, test]))
    splits = {"train": train, "test": test, "unused": unused}
    return {name: rows for name, rows in splits.items() if len(rows)}


def hub_files(benchmark: Benchmark) -> Iterator[File]:
    """The shards, and the publisher's licence text where there is one."""
    require_extra("hub", "datasets")
    layout, table = Layout(benchmark), _table(benchmark)
    features = Features.from_arrow_schema(table.schema)
    features[layout.label] = ClassLabel(names=list(benchmark.classes))
    sizes = np.full(len(table), table.nbytes // len(table))
    if paths := benchmark.audio_paths() if benchmark.spec.inputs.audio else []:
        features[layout.audio] = Audio()
        sizes += [path.stat().st_size for path in paths]
    shards = [
        (f"data/{split}-{number:05}.parquet", part)
        for split, rows in hub_splits(benchmark).items()
        for number, part in enumerate(_cut(rows, sizes))
    ]
    for name, rows in with_progress(shards, "Shards"):
        shard, content = table.take(rows), pa.BufferOutputStream()
        if paths:
            shard = shard.append_column(layout.audio, _embedded([paths[row] for row in rows]))
        group = _AUDIO_ROWS_PER_GROUP if paths else None
        write_table(shard.cast(features.arrow_schema), content, row_group_size=group)
        yield name, content.getvalue().to_pybytes()
    if (published := publication(benchmark.spec.data)) and (text := published.find("LICENSE")):
        yield "LICENSE", text.read_bytes()


def _table(benchmark: Benchmark) -> pa.Table:
    """Numbers as floats, and whatever names a level as text, so that `007` and `NA` survive."""
    spec, layout = benchmark.spec, Layout(benchmark)
    groups = [*spec.factors.items(), *spec.nuisances.items()]
    uncut = [spec.id, spec.cluster, spec.parallel, *(name for name, g in groups if not g.cuts)]
    as_text = {layout.name_of(name) for name in (*uncut, spec.folds.column) if name}
    split = [layout.name_of(spec.folds.column)] if spec.folds.column else []
    columns = {}
    for name in dict.fromkeys([*layout.columns, *split, *benchmark.feature_names]):
        column = benchmark.table[name]
        if name == layout.label:
            columns[name] = pa.array(benchmark.truth, pa.int64())
        elif name in as_text and not pd.api.types.is_float_dtype(column.dtype):
            columns[name] = pa.array(texts(column)).cast(pa.string())
        else:
            columns[name] = pa.array(numbers(column, benchmark.name), from_pandas=True)
    return pa.table(columns)


def _cut(rows: Ints, sizes: Ints) -> list[Ints]:
    shard = np.cumsum(sizes[rows]) // SHARD_BYTES
    return np.split(rows, np.flatnonzero(np.diff(shard)) + 1)


def _embedded(paths: list[Path]) -> pa.Array:
    return pa.array([{"bytes": path.read_bytes(), "path": path.name} for path in paths])
