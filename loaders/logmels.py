"""Log-mel spectrograms, and the memory-mapped cache that holds them.

A cache file holds a pool's frames as float32, then each recording's number of frames as int64.
"""

import hashlib
import logging
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
import torch
import torchaudio
from joblib import cpu_count
from numpy.typing import NDArray
lazy from filelock import FileLock

from earbench.loaders.audio import Samples
from earbench.loaders.errors import InputError, counted
from earbench.loaders.files import cache_folder, replacing
from earbench.loaders.recordings import Recordings
from earbench.stats.arrays import Ints

logger = logging.getLogger(__name__)

_VERSION = 1  # rises with any change that moves a value
_FLOOR = 1e-10  # -100 dB
_BLOCK_FRAMES = 512  # bounds the memory that a long recording takes, and stays in cache
_PORTION = 20  # seconds of audio for one thread at a time
_FEWEST_FRAMES = 32  # CNN14 halves time five times
_MOST_SECONDS = 10.0


@dataclass(frozen=True)
class MelSettings:
    """The defaults are the scene paper's."""

    mels: int = 64
    window_ms: float = 32.0
    hop_ms: float = 10.0

    def window(self, rate: int) -> int:
        """The window's length in samples."""
        return max(2, round(self.window_ms * rate / 1000))

    def hop(self, rate: int) -> int:
        """The step between frames in samples."""
        return max(1, round(self.hop_ms * rate / 1000))

    def input_shape(self, seconds: NDArray[np.float64], rate: int) -> tuple[int, int]:
        """A network's (frames, mels): enough for nine in ten training recordings, up to 10 s.

        >>> MelSettings().input_shape(np.array([10.0, 10.0]), 16_000)
        (1001, 64)
        """
        covered = min(float(np.quantile(seconds, 0.9)), _MOST_SECONDS)
        return max(_FEWEST_FRAMES, 1 + round(covered * rate) // self.hop(rate)), self.mels


@dataclass(frozen=True, eq=False)
class LogMels:
    """Where some recordings' frames lie in a cache file."""

    path: Path
    shape: tuple[int, int]
    starts: Ints
    lengths: Ints

    def frames(self) -> NDArray[np.float32]:
        """All of the file's frames. Pages that were read leave memory with the array."""
        return np.memmap(self.path, np.float32, "r", shape=self.shape)

    def __iter__(self) -> Iterator[NDArray[np.float32]]:
        for start, length in zip(self.starts, self.lengths, strict=True):
            yield np.array(self.frames()[start : start + length])


def log_mels(
    waveforms: Iterable[Samples], rate: int, settings: MelSettings
) -> list[NDArray[np.float32]]:
    """Each waveform's power in dB as (frames, mels), centred on every hop, with mirrored edges.

    They are laid end to end and transformed together, since short ones would be all overhead.
    """
    window, hop = settings.window(rate), settings.hop(rate)
    transform = _transform(rate, settings)
    parts, spans, frames = [], [], 0
    for samples in waveforms:
        parts.append(np.pad(samples, (window // 2, window - window // 2), "reflect"))
        spans.append(slice(frames, frames + 1 + len(samples) // hop))
        frames += -(-len(parts[-1]) // hop) + 1
        parts.append(np.zeros(-len(parts[-1]) % hop + hop, np.float32))
    joined = torch.from_numpy(np.concatenate(parts))
    result = torch.empty(spans[-1].stop, settings.mels)
    for first in range(0, len(result), _BLOCK_FRAMES):
        last = min(first + _BLOCK_FRAMES, len(result)) - 1
        spectrum = transform.spectrogram(joined[first * hop : last * hop + window])
        # Squaring the two parts skips the square root that torchaudio's own power would take.
        power = spectrum.real.square().addcmul_(spectrum.imag, spectrum.imag)
        result[first : last + 1] = transform.mel_scale(power).T
    decibels = result.clamp_(min=_FLOOR).log10_().mul_(10).numpy()
    return [decibels[span] for span in spans]


def cached_log_mels(recordings: Recordings, settings: MelSettings) -> LogMels:
    """The recordings' log-mels, computed on every core unless the cache has them."""
    pool = recordings.pool
    key = hashlib.sha256(f"{_VERSION} {settings} {pool.key}".encode()).hexdigest()[:32]
    path = cache_folder() / "log-mels" / key / "frames.bin"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name("lock")):
        if (lengths := _stored_lengths(path, len(pool), settings.mels)) is None:
            for abandoned in path.parent.glob(".*.partial"):
                abandoned.unlink()
            lengths = _store(path, pool, settings)
    starts, places = np.cumsum(lengths) - lengths, recordings.places
    return LogMels(path, (int(lengths.sum()), settings.mels), starts[places], lengths[places])


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Give each PyTorch operation `count` threads for a while."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@cache
def _transform(rate: int, settings: MelSettings) -> torchaudio.transforms.MelSpectrogram:
    with warnings.catch_warnings(action="ignore"):  # an empty band is refused below
        transform = torchaudio.transforms.MelSpectrogram(
            rate,
            n_fft=settings.window(rate),
            hop_length=settings.hop(rate),
            n_mels=settings.mels,
            center=False,
            norm="slaney",
            mel_scale="slaney",
        )
    if not transform.mel_scale.fb.any(dim=0).all():
        raise InputError(
            f"A {settings.window_ms:g} ms window at {rate} Hz leaves some of {settings.mels} mel "
            "bands empty. Take fewer bands or a longer window."
        )
    transform.spectrogram.power = None
    return transform


def _stored_lengths(path: Path, count: int, mels: int) -> Ints | None:
    with suppress(FileNotFoundError):
        if (size := path.stat().st_size - 8 * count) > 0:
            lengths = np.fromfile(path, np.int64, offset=size)
            if lengths.min() > 0 and lengths.sum() * mels * 4 == size:
                return lengths
    return None


def _store(path: Path, pool: Recordings, settings: MelSettings) -> Ints:
    logger.info("Computing the log-mels of %s.", counted(len(pool), "recording"))
    _transform(pool.rate, settings)
    lengths = np.zeros(len(pool), np.int64)
    with (
        torch_threads(1),
        ThreadPoolExecutor(cpu_count()) as threads,
        replacing(path) as partial,
        partial.open("wb") as file,
    ):
        done = threads.map(
            lambda part: log_mels(part, pool.rate, settings), pool.portions(_PORTION)
        )
        try:
            for place, frames in enumerate(chain.from_iterable(done)):
                lengths[place] = len(frames)
                file.write(frames.data)
        finally:
            threads.shutdown(cancel_futures=True)
        file.write(lengths.data)
    return lengths
