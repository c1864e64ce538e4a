"""The worst cell and the largest gap, with intervals that allow for having picked them.

Both take the estimates of two or more cells that all have intervals.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtr, ndtri, stdtrit

from earbench.stats.arrays import Floats
from earbench.stats.jackknife import ALPHA, Estimates, welch_freedom

_PAIR_BLOCK = 256


class Extreme(NamedTuple):
    """A value with its interval."""

    value: float
    low: float
    high: float


def worst(cells: Estimates, higher_is_better: bool, families: int = 1) -> tuple[int, Extreme]:
    """The worst cell's position, and an interval for the worst true value.

    The true worst lies beyond the outer bound only if that one cell's interval fails, but beyond
    the inner bound if any cell's does, so only the inner bound takes Bonferroni's correction.
    `families` is the number of factors among which the caller will pick again.
    """
    low, high = cells.bounds()
    wide_low, wide_high = cells.bounds(ALPHA / len(cells.value) / families)
    if higher_is_better:
        position, bounds = int(cells.value.argmin()), (low.min(), wide_high.min())
    else:
        position, bounds = int(cells.value.argmax()), (wide_low.max(), high.max())
    return position, Extreme(float(cells.value[position]), *map(float, bounds))


def gap(cells: Estimates, families: int = 1) -> Extreme:
    """The largest difference between cells, from Welch intervals on all pairs at once."""
    value, variance, freedom = cells.value, cells.error**2, cells.freedom
    count = len(value)
    level = 1 - ALPHA / families / (count * (count - 1))
    quantile, least_quantile = stdtrit(freedom, level), ndtri(level)
    low = 0.0
    high = span = float(np.ptp(value))
    for start in range(0, count - 1, _PAIR_BLOCK):
        first, second = np.triu_indices(min(_PAIR_BLOCK, count - start), 1, count - start)
        first, second = first + start, second + start
        difference = np.abs(value[first] - value[second])
        error = np.sqrt(variance[first] + variance[second])
        # Welch's quantile lies between the normal one and the larger of the two cells' own, so
        # most pairs are ruled out before the slow t quantile is computed.
        narrow = least_quantile * error
        wide = np.maximum(quantile[first], quantile[second]) * error
        low = max(low, float((difference - wide).max()))
        high = max(high, float((difference + narrow).max()))
        near = (difference - narrow > low) | (difference + wide > high)
        first, second, difference = first[near], second[near], difference[near]
        pair = welch_freedom(variance[first], freedom[first], variance[second], freedom[second])
        half = stdtrit(pair, level) * error[near]
        low = float((difference - half).max(initial=low))
        high = float((difference + half).max(initial=high))
    return Extreme(span, low, min(high, 1.0) if cells.scale == "proportion" else high)


def chance_gap(errors: Floats) -> float:
    """The expected range of equal groups measured with these standard errors.

    >>> round(chance_gap(np.ones(2)), 3)  # 2 / sqrt(pi)
    1.128
    """
    errors = np.maximum(errors, 1e-12)
    grid = np.linspace(0, 7 * errors.max(), 129)
    below = ndtr(grid[:, None] / errors)
    return float(2 * np.trapezoid(1 - below.prod(axis=1) - (1 - below).prod(axis=1), grid))
