"""A benchmark: its definition joined with its table, as the arrays that scoring needs.

Arrays are indexed by a row's position in the table.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from earbench.benchmarks import checks, keys, leaks, views
from earbench.benchmarks.classes import class_codes, find_classes, find_positive
from earbench.benchmarks.folds import Fold, Split, column_split, kfold_splits, shuffle_splits
from earbench.benchmarks.groups import factor_levels, nuisance_levels
from earbench.benchmarks.schema import Spec
from earbench.loaders.columns import Levels, find_column, levels, numbers, texts
from earbench.loaders.errors import InputError, examples, quoted, refuse
from earbench.loaders.sources import audio_paths, publication
from earbench.loaders.tables import UNNAMED
from earbench.stats.arrays import Ints


class Benchmark:
    """Items with their labels, clusters, groups and folds.

    `folds` serves as scikit-learn's `cv`, with `features()` and `truth` as its `X` and `y`.
    """

    def __init__(
        self, spec: Spec, table: pd.DataFrame, path: Path | None = None, key: bytes | None = None
    ) -> None:
        self.spec, self.table, self.path, self._key = spec, table, path, key
        self.name = spec.name
        self._source = source = spec.data.path or spec.name
        self._check_columns()
        ids, labels = texts(self.column(spec.id)), self.column(spec.label)
        self.ids = pd.Index(ids, name="id")
        self._id_order: Ints = self.ids.argsort()
        self._refuse(checks.id_problems(ids, self._id_order))
        self.classes = spec.classes or find_classes(labels, source)
        if len(self.classes) < 2:
            raise InputError(f"{source}: need two or more classes, not {examples(self.classes)}.")
        self.positive = find_positive(self.classes, spec.positive, source)
        self.truth = class_codes(labels, self.classes, source, allow_blank=spec.labels_hidden)
        self.clusters, self.cluster_names = self._clusters(ids)
        self.factors = {
            name: factor_levels(self._group_column(name), grouping, source)
            for name, grouping in spec.factors.items()
        }
        self.nuisances = {
            name: nuisance_levels(self._group_column(name), grouping, source)
            for name, grouping in spec.nuisances.items()
        }
        self.parallel = levels(self.column(spec.parallel)) if spec.parallel else None
        view = partial(views.fold_frame, self)
        self.folds = [Fold(*split, self.clusters, view) for split in self._splits()]
        self._refuse(self._fold_problems())
        # Every prediction that an entry owes, in the order in which scoring holds them.
        self.test_rows: Ints = np.concatenate([fold.test_rows for fold in self.folds])
        self.test_folds: Ints = np.repeat(
            np.arange(len(self.folds)), [len(fold.test_rows) for fold in self.folds]
        )

    def __repr__(self) -> str:
        return f"<Benchmark {self.name} v{self.spec.version}: {len(self.ids):,} items>"

    def column(self, name: str) -> pd.Series:
        """A column of the table."""
        columns = self.table.columns
        return self.table[name if name in columns else find_column(name, columns, self._source)]

    @cached_property
    def feature_names(self) -> list[str]:
        """The columns that `inputs.features` matches, in table order."""
        named = [column for column in self.table.columns.tolist() if not column.startswith(UNNAMED)]
        chosen = set(named).intersection(self.spec.inputs.features)
        for pattern in [name for name in self.spec.inputs.features if name not in chosen]:
            matches = [name for name in named if fnmatchcase(name.casefold(), pattern.casefold())]
            chosen.update(matches or [find_column(pattern, named, self._source)])
        return [column for column in named if column in chosen]

    def features(self, names: list[str] | None = None) -> pd.DataFrame:
        """The benchmark's inputs, or other named columns, as floats with NaN where missing."""
        names = self.feature_names if names is None else names
        return pd.DataFrame({name: numbers(self.column(name), self._source) for name in names})

    def audio_paths(self) -> list[Path]:
        """Each item's recording. The first call looks for copies across train and test."""
        return list(self._audio_paths)

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """What a model gets: the features, or the recordings' paths in a column `audio`."""
        if self.spec.inputs.audio:
            return pd.DataFrame({"audio": [str(path) for path in self._audio_paths]})
        return self.features().reindex(range(len(self.ids)))

    def to_pandas(self) -> pd.DataFrame:
        """Every item: id, label, cluster, split if there is one fold, groups and inputs."""
        return views.whole_frame(self)

    def to_datasets(self, fold: int = 0) -> Any:
        """One fold as a Hugging Face `DatasetDict`, with a `ClassLabel`, groups and inputs."""
        return views.dataset_dict(self, fold)

    @cached_property
    def aliases(self) -> pd.Index | None:
        """Each row's id in the participants' copy, if the benchmark has a private key."""
        return pd.Index(self.opaque(self.ids.tolist(), "id"), name="id") if self._key else None

    def opaque(self, names: Iterable[str], kind: str) -> list[str]:
        """Names of one kind as the participants' copy shows them."""
        if self._key is None:
            raise InputError(f"{self.name} has no private key.")
        return keys.opaque(names, self._key, kind)

    @cached_property
    def fingerprint(self) -> str:
        """What identifies the benchmark in results.

        With a private key it is keyed, so that nobody can test guesses of the labels against it.
        """
        return self.opaque([self.digest], "print")[0][1:] if self._key else self.digest

    @cached_property
    def digest(self) -> str:
        """A digest of ids, labels, clusters, groups and folds, whatever the order of the rows."""
        order = self._id_order
        groups = [*sorted(self.factors.items()), *sorted(self.nuisances.items())]
        if self.parallel:
            groups.append(("parallel", self.parallel))
        names = [self.classes, self.positive, [(name, group.names) for name, group in groups]]
        digest = hashlib.sha256(json.dumps(names).encode())
        ids = pa.chunked_array(pa.array(self.ids[order])).cast(pa.large_binary()).combine_chunks()
        separator = pa.scalar(b"\0", pa.large_binary())
        joined = pc.binary_join(pa.LargeListArray.from_arrays([0, len(ids)], ids), separator)
        digest.update(joined[0].as_buffer())
        for codes in (self.truth, self.clusters, *(group.codes for _, group in groups)):
            digest.update(codes.astype("<i4")[order].data)
        for train, test in self.folds:
            side = np.zeros(len(order), dtype=np.uint8)
            side[train], side[test] = 1, 2
            digest.update(side[order].data)
        return digest.hexdigest()[:16]

    def check_inputs(self) -> None:
        """Refuse inputs that give test labels away. It reads no audio."""
        self._refuse(checks.input_problems(self))

    def _refuse(self, problems: Iterable[str]) -> None:
        refuse([f"{self._source}: {problem}" for problem in problems])

    def _check_columns(self) -> None:
        spec = self.spec
        problems: list[str] = []
        single = [spec.id, spec.label, spec.cluster, spec.parallel, spec.folds.column]
        for name in dict.fromkeys([*single, spec.inputs.audio, *spec.factors, *spec.nuisances]):
            try:
                if name is not None:
                    self.column(name)
            except InputError as error:
                problems.extend(error.problems)
        refuse(problems)

    def _clusters(self, ids: pd.Series) -> Levels:
        """Codes in the order of the names. Without a cluster column there are no names."""
        if self.spec.cluster is None:
            rank = np.empty_like(self._id_order)
            rank[self._id_order] = np.arange(len(rank))
            return Levels(rank, ())
        column = self.column(self.spec.cluster)
        clusters = levels(
            texts(column).mask(self.truth < 0, ids) if self.truth.min() < 0 else column
        )
        if clusters.names[0] == "":
            raise InputError(
                f"{self._source}, row {column.index[clusters.codes == 0][0]}: the cluster column "
                f"{quoted(column.name)} is blank. Say which cluster each item belongs to."
            )
        return clusters

    def _group_column(self, name: str) -> pd.Series:
        """The label column counts by its classes, however a row spells them."""
        column = self.column(name)
        if column.name != self.column(self.spec.label).name:
            return column
        names = pd.array([*self.classes, ""], dtype="str").take(self.truth)
        return pd.Series(names, index=column.index, name=column.name)

    def _splits(self) -> list[Split]:
        folds = self.spec.folds
        if folds.column:
            return [column_split(self.column(folds.column), folds, self._source)]
        if folds.shuffle:
            return shuffle_splits(self.clusters, folds.shuffle)
        if folds.kfold:
            return kfold_splits(self.clusters, folds.kfold)
        return [(np.arange(0), np.arange(len(self.ids)))]

    def _fold_problems(self) -> Iterator[str]:
        # Drawn folds keep each cluster whole.
        if self.cluster_names and self.spec.folds.column:
            clusters = Levels(self.clusters, self.cluster_names)
            yield from checks.straddling_problems(self.folds, clusters, "cluster")
        if self.parallel:
            yield from checks.straddling_problems(self.folds, self.parallel, "parallel event")
        if any((self.truth[train] < 0).any() for train, _ in self.folds):
            yield "a training item has no label. Only test labels can be hidden."
        else:
            yield from checks.training_problems(self.folds, self.truth, self.classes)

    @cached_property
    def _audio_paths(self) -> list[Path]:
        spec = self.spec
        if not spec.inputs.audio:
            raise InputError(f"{self.name} has no audio: its YAML lacks 'inputs.audio'.")
        folder = self.path.parent if self.path else Path.cwd()
        paths = audio_paths(spec.data, folder, self.column(spec.inputs.audio))
        if "identical_recordings" not in spec.allow and not publication(spec.data):
            pairs = leaks.identical_recordings(paths, self.folds)
            self._refuse(leaks.twin_problems(pairs, self.ids, "recordings"))
        return paths
