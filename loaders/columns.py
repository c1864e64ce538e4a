"""Turn one column of a user's table into text, numbers or codes."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from earbench.loaders.errors import InputError, counted, examples, quoted, suggestion

_MISSING_NUMBERS = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "."]
_NUMBER = r"(?i)[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf(inity)?)"
_THOUSANDS = r"[+-]?[1-9]\d{0,2}(,\d{3})+"


class Levels(NamedTuple):
    """A column as codes into its distinct names."""

    codes: NDArray[np.intp]
    names: tuple[str, ...]


def folded(text: str) -> str:
    """The form in which two spellings of one name are equal."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def find_column(name: str, columns: Iterable[str], source: object) -> str:
    """The column called `name`, in another letter case if that is unambiguous."""
    columns = list(columns)
    if name in columns:
        return name
    matches = [column for column in columns if folded(column) == folded(name)]
    if len(matches) != 1:
        raise InputError(f"{source}: no column {quoted(name)}. {suggestion(name, columns)}".strip())
    return matches[0]


def texts(column: pd.Series) -> pd.Series:
    """A column as trimmed text, blank where missing. Whole numbers lose their `.0`."""
    if not isinstance(column.dtype, pd.StringDtype):
        if column.dtype == object:
            column = column.map(_text, na_action="ignore")
        else:
            codes, values = pd.factorize(column)
            names = pd.array([*(_text(value).strip() for value in values.tolist()), ""], "str")
            return pd.Series(names.take(codes), index=column.index, name=column.name)
    return column.astype("str").fillna("").str.strip()


def _text(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def numbers(column: pd.Series, source: object) -> NDArray[np.float64]:
    """A column as floats, NaN where missing. Decimal commas and percentages are understood."""
    if pd.api.types.is_numeric_dtype(column.dtype):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    with suppress(pa.ArrowException):
        # Arrow tries every value before it fails, which is slow for a column of words.
        _parse(column.head(20))
        return _parse(column)
    written = texts(column)
    text = written.mask(written.str.lower().isin(_MISSING_NUMBERS)).str.replace("−", "-")
    with_comma = text[text.str.contains(",", regex=False)]
    if len(with_comma) and (
        with_comma.str.fullmatch(_THOUSANDS).all() or text.str.contains(".", regex=False).any()
    ):
        raise InputError(
            f"{source}, row {with_comma.index[0]}: in column {quoted(column.name)}, the comma in "
            f"{quoted(with_comma.iloc[0])} could mark decimals or thousands. Write numbers with a "
            "decimal point and no thousands mark."
        )
    percent = text.str.endswith("%").to_numpy()
    text = text.str.replace(",", ".").str.removesuffix("%").str.strip()
    wrong = written[text.notna() & ~text.str.fullmatch(_NUMBER)]
    if len(wrong):
        raise InputError(
            f"{source}, row {wrong.index[0]}: column {quoted(column.name)} must hold numbers, but "
            f"has {examples(wrong.unique())} in {counted(len(wrong), 'row')}."
        )
    return _parse(text) / np.where(percent, 100, 1)


def _parse(text: pd.Series) -> NDArray[np.float64]:
    values = pc.cast(pa.array(text, pa.large_string()), pa.float64())
    return np.asarray(values.to_numpy(zero_copy_only=False))


def levels(column: pd.Series) -> Levels:
    """A column's distinct texts in code-point order, with each row's code.

    Spellings that differ only in letter case are one level, named by the commonest of them.
    """
    codes, found = pd.factorize(texts(column), sort=True)
    spellings = found.to_numpy().tolist()
    joined = "".join(spellings)
    if not unicodedata.is_normalized("NFC", joined):
        # macOS may save an accent apart from its letter.
        composed = [unicodedata.normalize("NFC", name) for name in spellings]
        recode, found = pd.factorize(pd.Series(composed), sort=True)
        codes, spellings = recode[codes], found.to_numpy().tolist()
    elif folded(joined) == joined:
        return Levels(codes, tuple(spellings))
    keys, distinct = pd.factorize(pd.Index([folded(name) for name in spellings], dtype="str"))
    if len(distinct) == len(spellings):
        return Levels(codes, tuple(spellings))
    commonest_first = np.argsort(-np.bincount(codes), kind="stable")
    chosen = commonest_first[np.unique(keys[commonest_first], return_index=True)[1]]
    kept, merged = np.unique(chosen[keys], return_inverse=True)
    return Levels(merged[codes], tuple(spellings[position] for position in kept))
