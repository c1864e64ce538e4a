"""Match an entry's ids to a benchmark's items by name, never by position.

An exact match comes first. Otherwise the longest ending of the path that names one item decides,
with its extension or without, in any letter case.
"""

from collections.abc import Iterator

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from earbench.benchmarks.benchmark import Benchmark
from earbench.stats.arrays import Ints

UNKNOWN, AMBIGUOUS = -1, -2
_EXTENSION = r"\.(wav|wave|flac|mp3|ogg|opus|m4a|mp4|aac|aiff?|wma|webm|sph|npy|npz|pt|pkl|h5)$"
_DEEPEST = 8


def match_ids(written: pd.Series, benchmark: Benchmark) -> Ints:
    """Each id's row in the benchmark, or `UNKNOWN` or `AMBIGUOUS`."""
    tested = benchmark.test_rows
    if len(written) == len(tested) and _as_array(written).equals(_as_array(benchmark.ids[tested])):
        return tested
    if benchmark.aliases is None:
        return match_names(written, benchmark.ids)
    rows = match_names(written, benchmark.aliases)
    if len(open_rows := np.flatnonzero(rows == UNKNOWN)):
        rows[open_rows] = match_names(written.iloc[open_rows], benchmark.ids)
    return rows


def match_names(written: pd.Series, known: pd.Index) -> Ints:
    """Each name's position in `known`, or `UNKNOWN` or `AMBIGUOUS`."""
    wanted, names = _as_array(written), _as_array(known)
    rows = _find_exact(wanted, names)
    if len(open_rows := np.flatnonzero(rows == UNKNOWN)):
        rows[open_rows] = _find_by_ending(wanted.take(open_rows), names)
    return rows


def _as_array(ids: pd.Series | pd.Index) -> pa.Array:
    return pa.table([pa.array(ids, pa.large_string())], ["id"])[0].combine_chunks()


def _find_exact(wanted: pa.Array, known: pa.Array) -> Ints:
    found = pc.index_in(wanted, value_set=known).fill_null(UNKNOWN)
    return np.array(found, dtype=np.intp)


def _find_by_ending(wanted: pa.Array, known: pa.Array) -> Ints:
    wanted, known = _as_paths(wanted), _as_paths(known)
    depth = min(pc.max(pc.count_substring(paths, "/")).as_py() or 0 for paths in (wanted, known))
    rows = np.full(len(wanted), UNKNOWN)
    for ours, theirs in zip(_endings(wanted, depth), _endings(known, depth), strict=True):
        open_rows = np.flatnonzero(rows == UNKNOWN)
        found = _find_exact(ours.take(open_rows), theirs)
        if (found >= 0).any():
            first = _find_exact(theirs, theirs)
            shared = np.bincount(first) > 1
            rows[open_rows] = np.where((found >= 0) & shared[found.clip(0)], AMBIGUOUS, found)
        if (rows != UNKNOWN).all():
            break
    return rows


def _as_paths(ids: pa.Array) -> pa.Array:
    if not pc.all(pc.string_is_ascii(ids)).as_py():
        ids = pc.utf8_normalize(ids, "NFC")
    return pc.replace_substring(pc.utf8_lower(ids), "\\", "/").fill_null("")


def _endings(paths: pa.Array, depth: int) -> Iterator[pa.Array]:
    """The paths cut to ever fewer folders, each time with and then without the extension."""
    for folders in range(min(depth, _DEEPEST), -1, -1):
        ending = pc.replace_substring_regex(paths, rf"^.*/((?:[^/]*/){{{folders}}}[^/]*)$", r"\1")
        yield ending
        yield pc.replace_substring_regex(ending, _EXTENSION, "")
