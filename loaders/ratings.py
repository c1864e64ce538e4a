"""Read raters' files, and clean them by rules that are counted."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

from earbench.loaders.columns import find_column, folded, numbers, texts
from earbench.loaders.errors import InputError, examples, quoted
from earbench.loaders.tables import read_table

Scales = Mapping[str, tuple[float, float]]

BLANK = "blank: missing"
NOT_A_NUMBER = "not a number: missing"
OFF_SCALE = "off the scale: missing"
REPEATED = "item rated again: first rating kept"
CONTRADICTED = "of those, with another value"
RULES = (BLANK, NOT_A_NUMBER, OFF_SCALE, REPEATED, CONTRADICTED)

_WORDS = {"no": "0", "false": "0", "yes": "1", "true": "1"}


class Ratings(NamedTuple):
    """Clean ratings by rater and item, and how many values each rule touched, by rater."""

    values: pd.DataFrame
    cleaning: pd.DataFrame


def read_ratings(files: Mapping[str, Path], item: str, scales: Scales) -> Ratings:
    """Each rater's table: an `item` column, and one for each scale, within its two ends."""
    read = {rater: _read_rater(path, item, scales) for rater, path in files.items()}
    values = pd.concat({rater: kept for rater, (kept, _) in read.items()}, names=["rater", "item"])
    cleaning = pd.DataFrame({rater: counts for rater, (_, counts) in read.items()})
    return Ratings(values, cleaning.rename_axis("rule"))


def _read_rater(path: Path, item: str, scales: Scales) -> tuple[pd.DataFrame, pd.Series]:
    table = read_table(path, [item, *scales])
    items = texts(table[find_column(item, table.columns, path)])
    if (unnamed := items.index[items == ""]).size:
        raise InputError(f"{path}, row {unnamed[0]}: column {quoted(item)} is blank.")
    counts = pd.Series(0, index=list(RULES))
    kept = {}
    for scale, (low, high) in scales.items():
        written = texts(table[find_column(scale, table.columns, path)])
        text = written.map(folded).replace(_WORDS)
        blank = text == ""
        numeric = pd.to_numeric(text.str.replace(",", "."), errors="coerce").notna()
        values = pd.Series(numbers(text.where(numeric, ""), path), index=table.index)
        valid = values.between(low, high)
        if (slips := ~blank & ~valid).sum() > max(1, valid.sum() / 4):
            raise InputError(
                f"{path}: column {quoted(scale)} should hold numbers from {low:g} to {high:g}, but "
                f"{slips.sum():,} of its values do not: {examples(written[slips].unique())}. "
                "That is too many for typing slips: check the scale."
            )
        by_item = values.where(valid).groupby(items)
        kept[scale] = by_item.first()
        counts += np.array(
            [
                blank.sum(),
                (~blank & ~numeric).sum(),
                (numeric & ~valid).sum(),
                valid.sum() - kept[scale].count(),
                (valid & (values != by_item.transform("first"))).sum(),
            ]
        )
    return pd.DataFrame(kept), counts
