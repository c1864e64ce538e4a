"""The voice paper's features of one recording: eGeMAPS, cepstral peak prominence, length, level."""

import warnings
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft
lazy import opensmile

from earbench.loaders.audio import Samples
from earbench.loaders.errors import InputError
from earbench.loaders.uvfp import CPP_COLUMNS
from earbench.stats.arrays import Floats

OTHER_FEATURES = (*CPP_COLUMNS, "duration", "level")
_PITCH_HZ = (60, 333.3)
_BLOCK_FRAMES = 1024
_TINY = 1e-30


def acoustic_features(samples: Samples, rate: int, feature_set: str) -> Floats:
    """The 88 eGeMAPS features, then `OTHER_FEATURES`. What the audio leaves undefined is NaN."""
    power = np.mean(np.square(samples, dtype=np.float64))
    level = 10 * np.log10(power) if power else np.nan
    others = [*cpp_statistics(samples, rate), len(samples) / rate, level]
    return np.concatenate([egemaps(samples, rate, feature_set), others])


def egemaps(samples: Samples, rate: int, feature_set: str) -> Floats:
    """openSMILE's functionals. Recordings under 60 ms have none."""
    # openSMILE takes 16-bit integers, and would wrap whatever reaches full scale.
    clipped = np.clip(samples, -1, 32767 / 32768)
    with warnings.catch_warnings(action="ignore"):  # callers report the NaNs with the file's name
        values = _smile(feature_set)(clipped, rate)
    return np.asarray(values, np.float64).ravel()


def egemaps_names(feature_set: str) -> tuple[str, ...]:
    """The 88 names, which all versions share."""
    return tuple(_smile(feature_set).feature_names)


def cpp_statistics(samples: Samples, rate: int) -> list[float]:
    """The mean, coefficient of variation, and 20th and 80th percentiles of CPP."""
    values = cepstral_peak_prominence(samples, rate)
    if not len(values):
        return [np.nan] * len(CPP_COLUMNS)
    return [values.mean(), values.std() / values.mean(), *np.percentile(values, [20, 80])]


def cepstral_peak_prominence(samples: Samples, rate: int) -> Floats:
    """CPP in dB for each 40 ms frame, every 10 ms. Frames of digital silence have none.

    It is the height of the dB cepstrum's largest value among the periods of `_PITCH_HZ`, above a
    line fitted over those periods. Frames and range fall where the voice paper's authors put them.
    """
    margin, hop = round(0.04 * rate), round(0.01 * rate)
    half = round(margin / 2)
    if len(samples) <= 2 * margin:
        return np.zeros(0)
    inner = samples[margin - half : len(samples) - margin + half]
    frames = sliding_window_view(inner, 2 * half + 1)[::hop]
    window = np.hanning(2 * half + 3)[1:-1]
    periods = np.arange(round(rate / _PITCH_HZ[1]) - 1, round(rate / _PITCH_HZ[0]))
    centred = periods - periods.mean()
    parts = []
    for first in range(0, len(frames), _BLOCK_FRAMES):
        block = frames[first : first + _BLOCK_FRAMES]
        spectrum = _decibels(rfft(block[block.any(axis=1)] * window))
        cepstrum = _decibels(rfft(np.hstack([spectrum, spectrum[:, :0:-1]]))[:, periods])
        slope = cepstrum @ centred / (centred @ centred)
        line = cepstrum.mean(axis=1) + slope * centred[cepstrum.argmax(axis=1)]
        parts.append(cepstrum.max(axis=1) - line)
    return np.concatenate(parts)


def _decibels(values: Any) -> Floats:
    decibels: Floats = 20 * np.log10(np.maximum(np.abs(values), _TINY))
    return decibels


@cache
def _smile(feature_set: str) -> Any:
    if not opensmile.__file__.isascii():
        raise InputError(
            f"openSMILE cannot run from {opensmile.__file__}. Install it under an ASCII-only path."
        )
    with warnings.catch_warnings(action="ignore"):  # it calls the older versions deprecated
        return opensmile.Smile(
            opensmile.FeatureSet[feature_set], opensmile.FeatureLevel.Functionals
        )
