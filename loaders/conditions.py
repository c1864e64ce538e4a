"""Perturb a recording, for the counterfactual probe.

The outcome depends on the samples and the settings alone, never on a name or a position.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.signal import butter, sosfilt

from earbench.loaders.audio import Samples
from earbench.loaders.errors import InputError

_FILTER_ORDER = 8


@dataclass(frozen=True)
class Perturbation:
    """Applied in this order: trim, band, noise, gain. Nothing is clipped."""

    gain_db: float | None = None
    trim_seconds: float | None = None
    band_hz: tuple[float, float] | None = None
    snr_db: float | None = None

    def __call__(self, samples: Samples, rate: int) -> Samples:
        if self.trim_seconds is not None:
            samples = samples[: max(1, round(self.trim_seconds * rate))]
        if self.band_hz is not None:
            samples = _band_limited(samples, rate, *self.band_hz)
        if self.snr_db is not None:
            samples = _noisy(samples, self.snr_db)
        if self.gain_db is not None:
            samples = samples * np.float32(10 ** (self.gain_db / 20))
        return samples

    def check(self, rate: int) -> None:
        """Refuse a band that audio at `rate` does not reach."""
        if self.band_hz is not None and self.band_hz[0] >= rate / 2:
            raise InputError(
                f"A band from {self.band_hz[0]:g} Hz leaves nothing of audio at {rate} Hz, "
                f"which ends at {rate / 2:g} Hz."
            )


def _band_limited(samples: Samples, rate: int, low: float, high: float) -> Samples:
    filtered = samples.astype(np.float64)
    if low > 0:
        filtered = sosfilt(butter(_FILTER_ORDER, low, "highpass", fs=rate, output="sos"), filtered)
    if high < rate / 2:
        filtered = sosfilt(butter(_FILTER_ORDER, high, "lowpass", fs=rate, output="sos"), filtered)
    return filtered.astype(np.float32)


def _noisy(samples: Samples, snr_db: float) -> Samples:
    # This seed differs between recordings, yet survives another processor's rounding.
    random = np.random.RandomState([len(samples), int(np.abs(samples).argmax())])
    noise = random.standard_normal(len(samples))
    ratio = np.mean(np.square(samples, dtype=np.float64)) / np.mean(noise**2)
    noisy: Samples = (samples + noise * np.sqrt(ratio) * 10 ** (-snr_db / 20)).astype(np.float32)
    return noisy
