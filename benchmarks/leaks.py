"""Find inputs that give test labels away.

Each search narrows its suspects step by step, so clean data costs a column or two, or a few
kilobytes of each recording.
"""

import hashlib
import math
import wave
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
lazy import pandas as pd

from earbench.benchmarks.folds import Fold
from earbench.loaders.columns import numbers, texts
from earbench.loaders.errors import InputError, counted, quoted
from earbench.loaders.files import file_digest
from earbench.stats.arrays import Ints

# Coarse features repeat by chance. Equal rows count only if fewer pairs than this are expected.
_CHANCE_PAIRS = 0.01
# With fewer items, a coarse feature may follow the label by chance.
_FEWEST_ITEMS = 20
_SAMPLE = 64


def label_copies(features: pd.DataFrame, truth: Ints) -> list[str]:
    """Columns that hold one value for each class, and another for every other class."""
    labelled = np.flatnonzero(truth >= 0)
    if len(labelled) < _FEWEST_ITEMS:
        return []
    sample = labelled[np.argsort(truth[labelled], kind="stable")][:: -(-len(labelled) // _SAMPLE)]
    cells = features.iloc[sample].to_numpy(dtype=object, na_value="")
    same_class = np.diff(truth[sample]) == 0
    suspects = ((cells[1:] == cells[:-1]) == same_class[:, None]).all(axis=0)
    classes, copies = len(np.unique(truth[labelled])), []
    for name in features.columns[suspects]:
        codes = _codes(features[name].iloc[labelled])
        if codes.max() + 1 == len(pd.unique(_paired(codes, truth[labelled]))) == classes > 1:
            copies.append(name)
    return copies


def identical_rows(features: pd.DataFrame, folds: Sequence[Fold]) -> tuple[Ints, Ints]:
    """Pairs of a training row and a test row whose features are all equal, beyond chance."""
    steps = [lambda rows, name=name: _codes(features[name].iloc[rows]) for name in features]
    train, test = _twins(len(features), steps, folds)
    if not len(train):
        return train, test
    filled = (features.iloc[train].apply(texts) != "").to_numpy().any(axis=1)
    counts = filled & (_chance_pairs(features) <= _CHANCE_PAIRS)
    return train[counts], test[counts]


def identical_names(column: pd.Series, folds: Sequence[Fold]) -> tuple[Ints, Ints]:
    """Pairs of a training row and a test row that name the same file."""
    return _twins(len(column), [lambda rows: pd.factorize(texts(column))[0]], folds)


def identical_recordings(paths: Sequence[Path], folds: Sequence[Fold]) -> tuple[Ints, Ints]:
    """Pairs of a training row and a test row with the same audio. Absent files match nothing."""

    def step(whole: bool) -> Callable[[Ints], Ints]:
        return lambda rows: pd.factorize(
            np.array([_content(paths[row], whole) or str(row) for row in rows], dtype=object)
        )[0]

    return _twins(len(paths), [step(False), step(True)], folds)


def twin_problems(pairs: tuple[Ints, Ints], ids: pd.Index, what: str) -> Iterator[str]:
    """The message for such pairs. `what` is `rows` or `recordings`."""
    if len(pairs[0]):
        shown = zip(ids[pairs[0][:3]], ids[pairs[1][:3]], strict=True)
        yield (
            f"identical {what} are in train and test, for {counted(len(pairs[0]), 'test item')}: "
            f"{', '.join(f'{quoted(train)} and {quoted(test)}' for train, test in shown)}. Remove "
            f"the copies or put them in one cluster; if they are right, add "
            f"'allow: [identical_{what}]'."
        )


def _twins(
    count: int, steps: Sequence[Callable[[Ints], Ints]], folds: Sequence[Fold]
) -> tuple[Ints, Ints]:
    """Each test row that every step codes like a training row of its fold, and that row."""
    none = np.arange(0)
    if not steps or not any(len(fold.train_rows) for fold in folds):
        return none, none
    rows, groups = np.arange(count), np.zeros(count, dtype=np.intp)
    for step in steps:
        groups = pd.factorize(_paired(groups, step(rows)))[0]
        shared = np.bincount(groups)[groups] > 1
        if not shared.any():
            return none, none
        rows, groups = rows[shared], groups[shared]
    # Rows without a twin keep a group of their own.
    group_of, twin = np.arange(count) + count, np.full(count, -1)
    group_of[rows] = groups
    for train, test in folds:
        trained = np.full(2 * count, -1)
        trained[group_of[train]] = train
        twin[test] = np.maximum(twin[test], trained[group_of[test]])
    return twin[twin >= 0], np.flatnonzero(twin >= 0)


def _paired(first: Ints, second: Ints) -> Ints:
    return first * (int(second.max()) + 1) + second


def _codes(column: pd.Series) -> Ints:
    """Codes by value, so that `1.0` equals `1`. A column that is not numbers is refused on use."""
    with suppress(InputError):
        return pd.factorize(numbers(column, ""), use_na_sentinel=False)[0]
    return pd.factorize(texts(column))[0]


def _chance_pairs(features: pd.DataFrame) -> float:
    """How many pairs of rows would be equal if the columns were independent."""
    codes = pd.DataFrame({name: _codes(features[name]) for name in features}).drop_duplicates()
    pairs = math.comb(len(codes), 2)
    ties = (np.bincount(codes[name]) for name in codes)
    shares = [((counts * (counts - 1)).sum() / 2 + 1) / (pairs + 1) for counts in ties]
    return float(math.comb(len(features), 2) * math.prod(shares))


def _content(path: Path, whole: bool) -> str | None:
    """A digest of a recording, or of its size and its middle. A PCM WAV's tags do not count."""
    with suppress(OSError, ValueError):
        with suppress(wave.Error, EOFError, RuntimeError), wave.open(str(path)) as audio:
            digest = hashlib.sha256(repr(audio.getparams()).encode())
            audio.setpos(0 if whole else audio.getnframes() // 2)
            digest.update(audio.readframes(256))
            while whole and (frames := audio.readframes(2**18)):
                digest.update(frames)
            return digest.hexdigest()
        if whole:
            return file_digest(path)
        with path.open("rb") as file:
            middle = file.seek(path.stat().st_size // 2)
            return f"{middle}:{hashlib.sha256(file.read(1024)).hexdigest()}" if middle else None
    return None
