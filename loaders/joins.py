"""Add a metadata table's columns to a table of items, matching rows by id or by cluster."""

from pathlib import Path

import numpy as np
lazy import pandas as pd

from earbench.loaders.columns import find_column, folded, texts
from earbench.loaders.errors import InputError, counted, examples, quoted, refuse
from earbench.loaders.tables import UNNAMED, read_table


def join_metadata(
    items: pd.DataFrame, source: object, path: Path, on: str, key: str
) -> pd.DataFrame:
    """`items` with the columns of the table in `path`, whose column `key` matches their `on`.

    An item without a match is refused, since `7` for `007` would else pass as missing metadata.
    """
    wanted = texts(items[find_column(on, items.columns, source)])
    metadata = read_table(path, (key,))
    key = find_column(key, metadata.columns, path)
    metadata = metadata[[name for name in metadata.columns if not name.startswith(UNNAMED)]]
    metadata = metadata.assign(**{key: texts(metadata[key])})
    metadata = metadata[metadata[key] != ""]
    if not metadata[key].is_unique:
        metadata = metadata[~metadata.apply(texts).duplicated()]
    if len(repeated := metadata[key][metadata[key].duplicated()]):
        raise InputError(
            f"{path}, row {repeated.index[0]}: column {quoted(key)} repeats "
            f"{examples(repeated.unique())} with other values. Keep one row for each."
        )
    codes, distinct = pd.factorize(wanted)
    rows = _match(distinct, pd.Index(metadata[key]))
    if (rows < 0).any():
        raise InputError(
            f"{path}: no row for {counted(int((rows < 0).sum()), 'value')} of {quoted(on)} in "
            f"{source}: {examples(distinct[rows < 0])}. Column {quoted(key)} has "
            f"{examples(metadata[key], most=3)}. Add the rows; cells that are not known stay blank."
        )
    added = metadata.drop(columns=key).iloc[rows[codes]].set_axis(items.index)
    ours = {folded(name): name for name in items.columns}
    shared = [name for name in added.columns if folded(name) in ours]
    refuse(
        [
            f"{source}, row {differ.idxmax()}: column {quoted(name)} is also in {path}, with "
            "another value. Rename or remove one of the two."
            for name in shared
            if (differ := texts(added[name]) != texts(items[ours[folded(name)]])).any()
        ]
    )
    return pd.concat([items, added.drop(columns=shared)], axis="columns")


def _match(wanted: pd.Index, keys: pd.Index) -> np.ndarray:
    """Each wanted key's position, or -1. Letter case counts only where it tells keys apart."""
    rows = keys.get_indexer(wanted)
    if (open_rows := rows < 0).any() and (loose := pd.Index(map(folded, keys))).is_unique:
        rows[open_rows] = loose.get_indexer(pd.Index(map(folded, wanted[open_rows])))
    return rows
