"""The participants' copy of a benchmark: all that they need, and nothing that gives a test label.

Ids, clusters and file names become keyed digests, and rows are sorted by those, which shuffles
them. A test row keeps only its inputs. Columns that the YAML does not name are left out.
"""

import io
import re
from collections.abc import Iterator

import numpy as np
from msgspec.structs import asdict, replace
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.csv

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.exports import File, Layout, with_progress
from earbench.benchmarks.schema import Folds, Inputs, Spec
from earbench.loaders.columns import texts
from earbench.loaders.errors import InputError, counted, require_extra
from earbench.loaders.sources import Source, publication
lazy from earbench.loaders.conditions import Perturbation
lazy from earbench.loaders.plain_audio import perturbed_wav, plain_wav

ITEMS = "items.csv"


def check_secrecy(benchmark: Benchmark) -> None:
    """Refuse a benchmark whose test labels cannot be kept from participants."""
    spec, name = benchmark.spec, benchmark.name
    if spec.labels_hidden:
        raise InputError(f"{name} is a participants' copy already. Hand out its folder as it is.")
    if len(benchmark.folds) > 1:
        trained = np.zeros(len(benchmark.ids), dtype=bool)
        for fold in benchmark.folds:
            trained[fold.train_rows] = True
        exposed = int(trained[np.unique(benchmark.test_rows)].sum())
        raise InputError(
            f"{name} has {len(benchmark.folds)} folds, and {counted(exposed, 'test item')} are "
            "training items in another fold, so their labels cannot stay secret. Use one split: "
            "'folds: {column: split}' or 'folds: {shuffle: {count: 1, test_size: 0.3}}'."
        )
    if publication(spec.data):
        raise InputError(f"The labels of {name} are published, so they cannot be kept secret.")
    if not (spec.inputs.features or spec.inputs.audio):
        raise InputError(f"{name} has no 'inputs', so participants would have nothing to work on.")


def participants_copy(benchmark: Benchmark) -> tuple[Spec, pd.DataFrame]:
    """The copy's definition and table. The table's index is each row's place in the original."""
    spec, (fold,) = benchmark.spec, benchmark.folds
    aliases = pd.Series(benchmark.aliases)
    rows = np.concatenate([aliases[side].sort_values().index for side in fold])
    tested = np.arange(len(rows)) >= len(fold.train_rows)
    layout = Layout(benchmark)
    split, audio = layout.free_name("split"), layout.audio
    columns = {name: texts(benchmark.table[name]).array.take(rows) for name in layout.columns}
    columns[layout.label] = pd.array(benchmark.classes, dtype="str").take(benchmark.truth[rows])
    for kind, column, groups in (
        ("event", spec.parallel, benchmark.parallel),
        ("cluster", spec.cluster, (benchmark.clusters, benchmark.cluster_names)),
    ):
        if column and groups:
            codes, names = groups
            opaque = pd.Series(benchmark.opaque(names, kind)).where(np.array(names) != "", "")
            columns[layout.name_of(column)] = opaque.array.take(codes[rows])
    table = pd.DataFrame(columns, index=rows)
    table.loc[tested] = ""
    if spec.inputs.audio:
        # The original column may double as a group, and would name the training files.
        if (original := layout.name_of(spec.inputs.audio)) in table:
            table[original] = aliases
        table[audio] = "audio/" + aliases + ".wav"
    table[layout.id] = aliases
    table.insert(1, split, np.where(tested, "test", "train"))
    features = benchmark.features().iloc[rows] if benchmark.feature_names else table[[]]
    table = pd.concat([table.drop(columns=features.columns, errors="ignore"), features], axis=1)
    copy = replace(
        spec,
        data=Source(path=ITEMS),
        classes=benchmark.classes,
        inputs=Inputs(audio=audio) if spec.inputs.audio else layout.feature_inputs(table.columns),
        folds=Folds(column=split),
        fingerprint=None,
        secret=None,
        labels_hidden=True,
    )
    return copy, table


def participants_files(benchmark: Benchmark, table: pd.DataFrame) -> Iterator[File]:
    """The table and the recordings, in the table's order, so that file times tell nothing."""
    content = io.BytesIO()
    pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), content)
    yield ITEMS, content.getvalue()
    if not benchmark.spec.inputs.audio:
        return
    require_extra("audio", "soundfile", "soxr")
    paths, tested = benchmark.audio_paths(), set(benchmark.test_rows.tolist())
    folders = condition_folders(benchmark.spec)
    aliases = table[Layout(benchmark).id]
    for row, alias in with_progress(list(zip(table.index, aliases, strict=True)), "Recordings"):
        yield f"audio/{alias}.wav", plain_wav(paths[row])
        for name, condition in benchmark.spec.conditions.items() if row in tested else ():
            changed = perturbed_wav(paths[row], Perturbation(**asdict(condition)))
            yield f"{folders[name]}/{alias}.wav", changed


def condition_folders(spec: Spec) -> dict[str, str]:
    """Where each condition's test recordings are. An awkward name gives way to a number."""
    return {
        name: f"conditions/{name}" if re.fullmatch(r"[\w-]{1,60}", name) else f"conditions/no.{at}"
        for at, name in enumerate(spec.conditions, 1)
    }
