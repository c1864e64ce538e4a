"""Train/test splits by cluster, and the view of one that a training loop uses."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
lazy import pandas as pd

from earbench.benchmarks.schema import Folds, KFold, Shuffle
from earbench.loaders.columns import folded, levels
from earbench.loaders.errors import InputError, examples, quoted
from earbench.stats.arrays import Ints

Split = tuple[Ints, Ints]
type View = Callable[[Ints, bool], pd.DataFrame]

MAX_FOLD_ROWS = 200_000_000  # items times folds


@dataclass(frozen=True, eq=False)
class Fold:
    """One split. It unpacks as row positions `(train, test)`, as scikit-learn's `cv` expects."""

    train_rows: Ints
    test_rows: Ints
    _clusters: Ints = field(repr=False)
    _view: View = field(repr=False)

    def __iter__(self) -> Iterator[Ints]:
        return iter((self.train_rows, self.test_rows))

    @property
    def train(self) -> pd.DataFrame:
        """The training items: id, label, cluster, factors and inputs."""
        return self._view(self.train_rows, True)

    @property
    def test(self) -> pd.DataFrame:
        """The test items: id and inputs only."""
        return self._view(self.test_rows, False)

    def split(self, validation: float = 0.2, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The training items as `(train, validation)`, with no cluster in both."""
        if not 0 < validation < 1:
            raise InputError(f"validation is a share of the clusters, so {validation} cannot be.")
        clusters = np.unique(self._clusters[self.train_rows], return_inverse=True)[1]
        train, held_out = shuffle_splits(clusters, Shuffle(1, validation, seed))[0]
        return self._view(self.train_rows[train], True), self._view(self.train_rows[held_out], True)


def column_split(column: pd.Series, folds: Folds, source: object) -> Split:
    """The split that a column of `train` and `test` spells out."""
    codes, written = levels(column)
    sides = [{*map(folded, names)} for names in (folds.train, folds.test, (*folds.unused, ""))]
    train, test, unused = (np.array([folded(name) in side for name in written]) for side in sides)
    if wrong := [written[code] for code in np.flatnonzero(~(train | test | unused))]:
        raise InputError(
            f"{source}: column {quoted(column.name)} has {examples(wrong)}. A fold column holds "
            "'train', 'test' or 'unused'; list other words under 'folds', as in "
            "'train: [train, dev]'."
        )
    if not test.any():
        raise InputError(
            f"{source}: no row of column {quoted(column.name)} says {examples(folds.test)}."
        )
    return np.flatnonzero(train[codes]), np.flatnonzero(test[codes])


def shuffle_splits(clusters: Ints, shuffle: Shuffle) -> list[Split]:
    """The splits of scikit-learn's `GroupShuffleSplit`, for clusters coded in sorted order."""
    _check_size(len(clusters), shuffle.count)
    count = int(clusters.max(initial=-1)) + 1
    tested = math.ceil(shuffle.test_size * count)
    if tested >= count:
        raise InputError(f"Holding out {tested} of {count} clusters leaves none to train on.")
    # RandomState, unlike Generator, promises the same stream in every NumPy release.
    random = np.random.RandomState(shuffle.seed)
    return [_hold_out(clusters, random.permutation(count)[:tested]) for _ in range(shuffle.count)]


def kfold_splits(clusters: Ints, kfold: KFold) -> list[Split]:
    """Splits that test each cluster once."""
    _check_size(len(clusters), kfold.count)
    count = int(clusters.max()) + 1
    if kfold.count > count:
        raise InputError(f"{kfold.count} folds need as many clusters, and there are {count}.")
    order = np.random.RandomState(kfold.seed).permutation(count)
    return [_hold_out(clusters, part) for part in np.array_split(order, kfold.count)]


def _check_size(items: int, folds: int) -> None:
    if items * folds > MAX_FOLD_ROWS:
        raise InputError(
            f"{folds} folds of {items:,} items is over the limit of {MAX_FOLD_ROWS:,}."
        )


def _hold_out(clusters: Ints, tested: Ints) -> Split:
    in_test = np.isin(clusters, tested, kind="table")
    return np.flatnonzero(~in_test), np.flatnonzero(in_test)
