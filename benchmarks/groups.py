"""Turn a factor's or a nuisance's column into levels."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np
lazy import pandas as pd

from earbench.benchmarks.schema import Grouping
from earbench.loaders.columns import Levels, folded, levels, numbers, texts
from earbench.loaders.errors import InputError
from earbench.stats.arrays import Floats

UNKNOWN = "unknown"
# A value held by this share of the rows gets its own bin: that is how fixed lengths show.
_COMMON_SHARE = 0.1
# A nuisance with no more distinct numbers than this keeps each as a level.
_FEW_VALUES = 5
_SAMPLE = 1000
_NUMBER_AND_UNIT = r"[-+−]?\d*[.,]?\d+([eE][-+]?\d+)?( ?%| ?m?s| [a-zA-Z]{1,4})?"


def factor_levels(column: pd.Series, grouping: Grouping, source: object) -> Levels:
    """The bins between the cuts, or else the column's distinct values, with `unknown` last."""
    if grouping.cuts:
        return _binned(numbers(column, source), grouping.cuts)
    codes, names = levels(column)
    known = [name for name in names if folded(name) not in ("", UNKNOWN)]
    with suppress(ValueError):
        known = sorted(known, key=float)
    position = {name: index for index, name in enumerate(known)}
    recode = np.array([position.get(name, len(known)) for name in names], dtype=np.intp)
    return Levels(recode[codes], (*known, UNKNOWN) if len(known) < len(names) else tuple(known))


def nuisance_levels(column: pd.Series, grouping: Grouping, source: object) -> Levels:
    """As `factor_levels`, but numbers without cuts are binned at their quartiles."""
    if grouping.cuts or grouping.categorical:
        return factor_levels(column, grouping, source)
    if not (pd.api.types.is_numeric_dtype(column.dtype) or mostly_numbers(column)):
        return factor_levels(column, grouping, source)
    try:
        values = numbers(column, source)
    except InputError as error:
        raise InputError(f"{error} If they are names, give it 'categorical: true'.") from None
    known = values[np.isfinite(values)]
    distinct, counts = np.unique(known, return_counts=True)
    if len(distinct) <= _FEW_VALUES:
        return factor_levels(column, grouping, source)
    common = distinct[counts >= _COMMON_SHARE * len(values)]
    return _quartiles(values, np.unique(np.quantile(known, [0.25, 0.5, 0.75])), common)


def _quartiles(values: Floats, cuts: Floats, common: Floats) -> Levels:
    """The bins that hold anything, in rising order. Each common value is taken out of its bin."""
    marks = np.union1d(cuts, common)
    digits = next(n for n in range(4, 18) if len({f"{x:.{n}g}" for x in marks}) == len(marks))

    def text(value: float) -> str:
        return _plain(float(f"{value:.{digits}g}"))

    codes, names = _binned(values, cuts.tolist(), text)
    if cuts[-1] in common:
        names = tuple(name.replace(">=", ">") for name in names)
    for position, value in enumerate(common):
        codes[values == value] = len(names) + position
    names = (*names, *(f"={text(value)}" for value in common))
    rising = pd.Series(values).groupby(codes).min().sort_values().index.to_numpy()
    position_of = np.zeros(len(names), dtype=np.intp)
    position_of[rising] = np.arange(len(rising))
    return Levels(position_of[codes], tuple(names[code] for code in rising))


def mostly_numbers(column: pd.Series) -> bool:
    """Whether a column is meant as numbers, so that a typing slip in it is refused."""
    distinct = pd.Series(texts(column).unique())
    distinct = distinct.iloc[:: 1 + len(distinct) // _SAMPLE]
    numeric = distinct.str.fullmatch(_NUMBER_AND_UNIT).sum()
    return bool(numeric > _FEW_VALUES and numeric > len(distinct) / 2)


def _plain(value: float) -> str:
    return f"{value + 0.0}".removesuffix(".0")


def _binned(values: Floats, cuts: Sequence[float], text: Callable[[float], str] = _plain) -> Levels:
    edges = list(map(text, cuts))
    dash = " to " if cuts[0] < 0 else "-"
    names = (f"<{edges[0]}", *map(dash.join, pairwise(edges)), f">={edges[-1]}")
    missing = np.isnan(values)
    codes = np.where(missing, len(names), np.searchsorted(cuts, values, side="right"))
    return Levels(codes, (*names, UNKNOWN) if missing.any() else names)
