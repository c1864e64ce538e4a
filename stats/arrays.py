"""Array types, and small operations that the statistics share."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

# On fewer rows, threads mostly wait for the interpreter's lock.
_THREADED_ROWS = 50_000


def ratio(numerator: ArrayLike, denominator: ArrayLike, otherwise: float = np.nan) -> Floats:
    """The quotient, or `otherwise` where the denominator is zero."""
    quotient = np.full(np.broadcast(numerator, denominator).shape, otherwise, dtype=np.float64)
    np.divide(numerator, denominator, out=quotient, where=np.not_equal(denominator, 0))
    return quotient


def sums(codes: Ints, values: ArrayLike, size: int = 0) -> Floats:
    """The sum of the values that have each code."""
    return np.asarray(np.bincount(codes, np.asarray(values), size), dtype=np.float64)


def compress(keys: Ints, size: int) -> tuple[Ints, Ints]:
    """The distinct values among keys below `size`, in order, and each key's position among them.

    >>> compress(np.array([7, 2, 7]), 10)
    (array([2, 7]), array([1, 0, 1]))
    """
    if size > 16 * len(keys) + 4096:
        return np.unique(keys, return_inverse=True)
    seen = np.zeros(size, dtype=bool)
    seen[keys] = True
    distinct = np.flatnonzero(seen)
    position = np.empty(size, dtype=np.intp)
    position[distinct] = np.arange(len(distinct))
    return distinct, position[keys]


def in_pairs[Part, Done](
    work: Callable[[Part], Done], parts: Iterable[Part], rows: int
) -> Iterator[Done]:
    """`map`, two at a time if each part has many rows. More at once would cost too much memory."""
    if rows < _THREADED_ROWS:
        yield from map(work, parts)
        return
    with ThreadPoolExecutor(2) as threads:
        yield from threads.map(work, parts, buffersize=2)


def lookup(first: Ints, second: Ints) -> Ints:
    """For each code in `first`, the code in `second` of one of its rows."""
    table = np.zeros(int(first.max()) + 1, dtype=np.intp)
    table[first] = second
    return table


def determines(first: Ints, second: Ints) -> bool:
    """Whether rows with the same code in `first` have the same code in `second`."""
    return bool((lookup(first, second)[first] == second).all())
