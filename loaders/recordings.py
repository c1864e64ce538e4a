"""Many recordings, checked together and read one at a time."""

import hashlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np
import xxhash
from joblib import cpu_count
from numpy.typing import ArrayLike, NDArray

from earbench.loaders.audio import RATE, Samples, check_audio, read_audio
from earbench.loaders.conditions import Perturbation
from earbench.loaders.errors import InputError, refuse
from earbench.stats.arrays import Ints

READERS = ("soundfile", "soxr", "xxhash")
_BATCH = 16  # files for one thread at a time


class _File(NamedTuple):
    digest: str
    path: str
    seconds: float


@dataclass(frozen=True, eq=False)
class Recordings:
    """A sequence of mono waveforms at `rate`, each read when it is asked for.

    Indexing by an array or a slice selects from the same pool of files, so that every fold shares
    what is cached for that pool. The pool is ordered by content and tells nothing of the items.
    """

    _pool: tuple[_File, ...] = field(repr=False)
    places: Ints = field(repr=False)  # each item's place in the pool
    rate: int = RATE
    perturbation: Perturbation = field(default_factory=Perturbation)

    @classmethod
    def check(cls, paths: Iterable[Path], rate: int = RATE) -> Recordings:
        """The recordings in `paths`, or a refusal that lists every one that cannot be read."""
        paths = list(paths)
        distinct = list(dict.fromkeys(paths))
        with ThreadPoolExecutor(cpu_count()) as threads:
            batches = (distinct[at : at + _BATCH] for at in range(0, len(distinct), _BATCH))
            done = threads.map(lambda batch: [_check(path) for path in batch], batches)
            checked = dict(zip(distinct, chain.from_iterable(done), strict=True))
        refuse([problem for problem in checked.values() if isinstance(problem, str)])
        files = [file for path in paths if isinstance(file := checked[path], _File)]
        return cls(*_pooled(files), rate)

    def under(self, perturbation: Perturbation) -> Recordings:
        """These recordings, perturbed. They become a pool of their own."""
        perturbation.check(self.rate)
        return Recordings(*_pooled(self._files()), self.rate, perturbation)

    def portions(self, seconds: float, overhead: float = 0) -> list[Recordings]:
        """Consecutive parts of about `seconds`, where each recording counts `overhead` more."""
        portion = np.cumsum(self.seconds + overhead) // seconds
        parts = np.split(self.places, np.flatnonzero(np.diff(portion)) + 1)
        return [replace(self, places=places) for places in parts]

    @property
    def pool(self) -> Recordings:
        """Every recording that these were selected from."""
        return replace(self, places=np.arange(len(self._pool)))

    @property
    def key(self) -> str:
        """A digest of the files' content and order, the rate and the perturbation."""
        digests = "".join(file.digest for file in self._files())
        return hashlib.sha256(f"{self.rate} {self.perturbation} {digests}".encode()).hexdigest()

    @property
    def seconds(self) -> NDArray[np.float64]:
        """Each recording's length."""
        most = self.perturbation.trim_seconds or np.inf
        return np.array([min(file.seconds, most) for file in self._files()])

    @property
    def shape(self) -> tuple[int]:
        """The number of recordings, as scikit-learn asks for it."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[Samples]:
        return map(self._read, self._files())

    @overload
    def __getitem__(self, index: int) -> Samples: ...
    @overload
    def __getitem__(self, index: slice | list[int] | NDArray[Any]) -> Recordings: ...
    def __getitem__(self, index: Any) -> Samples | Recordings:
        places = self.places[index]
        return replace(self, places=places) if places.ndim else self._read(self._pool[places])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> ArrayLike:
        waveforms = list(self)
        if len({len(waveform) for waveform in waveforms}) > 1:
            raise ValueError(
                "The recordings differ in length, so they make no matrix. Take them one at a "
                "time, or name features with --features to get a table."
            )
        return np.array(waveforms, dtype)

    def _files(self) -> list[_File]:
        return [self._pool[place] for place in self.places]

    def _read(self, file: _File) -> Samples:
        path = Path(file.path)
        samples, rate = read_audio(path, self.rate)
        if content_digest(path) != file.digest:
            raise InputError(f"{path} changed while it was in use. Run the command again.")
        return self.perturbation(samples, rate)


def _pooled(files: list[_File]) -> tuple[tuple[_File, ...], Ints]:
    digests = np.array([file.digest for file in files])
    _, first, places = np.unique(digests, return_index=True, return_inverse=True)
    return tuple(files[index] for index in first), places


def content_digest(path: Path) -> str:
    """A digest of a large file. XXH3 is ten times as fast as SHA-256, and this needs no secrecy."""
    digest = xxhash.xxh3_128()
    with path.open("rb", buffering=0) as file:
        while block := file.read(2**18):
            digest.update(block)
    return digest.hexdigest()


def _check(path: Path) -> _File | str:
    try:
        seconds = check_audio(path)
    except InputError as error:
        return str(error)
    return _File(content_digest(path), str(path.absolute()), seconds)
