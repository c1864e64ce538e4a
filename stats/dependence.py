"""Distance correlation between all columns at once, and the Independence Factor built on it.

Values are the usual biased (V-statistic) ones of Székely, Rizzo and Bakirov, from 0 for independent
columns to 1 for a linear relation. A constant column has 0 with every other, and a missing value
counts as its column's mean.
"""

from collections.abc import Sequence

import numpy as np

from earbench.stats.arrays import Floats, Ints, ratio
lazy from earbench.stats.dependence_sweep import products_by_sweep

# Up to here a matrix product over all pairs of rows beats loading and running the compiled sweep.
QUADRATIC_ROWS = 3000


def distance_correlation(values: Floats) -> Floats:
    """The matrix of distance correlations between the columns of `values`.

    >>> x = np.array([-2.0, -1, 0, 1, 2])
    >>> distance_correlation(np.column_stack([x, 3 * x, x**2]))[0].round(3)
    array([1.   , 1.   , 0.516])
    """
    rows = len(values)
    # The statistic ignores shift and scale; removing both keeps the sums below well conditioned.
    # Subtracting a value before the mean leaves a constant column at exactly zero.
    known = ~np.isnan(values)
    shifted = np.where(known, values - values[known.argmax(axis=0), range(values.shape[1])], 0)
    centred = np.where(known, shifted - ratio(shifted.sum(axis=0), known.sum(axis=0)), 0)
    scaled = np.ascontiguousarray(ratio(centred, np.abs(centred).max(axis=0), 0.0))
    order = np.argsort(scaled, axis=0)
    totals = _distance_totals(scaled, order)
    if rows <= QUADRATIC_ROWS:
        products = _products_by_lag(scaled)
    else:
        products = products_by_sweep(scaled, order, totals)
    grand = totals.sum(axis=0)
    covariance = 2 * products - 2 / rows * totals.T @ totals + np.outer(grand, grand) / rows**2
    spread = np.sqrt(covariance.diagonal())
    correlation: Floats = np.sqrt(ratio(covariance, np.outer(spread, spread), 0.0).clip(0, 1))
    np.fill_diagonal(correlation, 1)
    return correlation


def independent_columns(correlation: Floats, names: Sequence[str], threshold: float) -> Ints:
    """The Independence Factor: the positions of the columns kept, in order of name.

    A column is kept if its correlation with each one kept before it is under `threshold`. A
    threshold of 1 keeps every column, exact copies included.

    >>> correlation = np.array([[1, 0.9, 0.1], [0.9, 1, 0.2], [0.1, 0.2, 1]])
    >>> independent_columns(correlation, ["b", "a", "c"], 0.5)
    array([1, 2])
    """
    redundant = np.zeros(len(names), dtype=bool)
    kept = []
    for column in sorted(range(len(names)), key=names.__getitem__):
        if threshold >= 1 or not redundant[column]:
            kept.append(column)
            redundant |= correlation[column] >= threshold
    return np.array(kept, dtype=np.intp)


def _distance_totals(values: Floats, order: Ints) -> Floats:
    """Each value's summed distance to the others in its column."""
    rows = len(values)
    rising = np.take_along_axis(values, order, axis=0)
    running = rising.cumsum(axis=0)
    rank = np.arange(1, rows + 1)[:, None]
    totals = np.empty_like(values)
    np.put_along_axis(totals, order, (2 * rank - rows) * rising + running[-1] - 2 * running, axis=0)
    return totals


def _products_by_lag(values: Floats) -> Floats:
    """The sum over pairs of rows of |x − x'| |y − y'|, for all columns x and y."""
    products = np.zeros((values.shape[1],) * 2)
    buffer = np.empty_like(values)
    for lag in range(1, len(values)):
        distances = np.subtract(values[lag:], values[:-lag], out=buffer[lag:])
        np.abs(distances, out=distances)
        products += distances.T @ distances
    return products
