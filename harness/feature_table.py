"""A folder of recordings as a table of features that a benchmark can use."""

import io
import logging
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
lazy import pandas as pd

from earbench.harness.acoustics import feature_tables
from earbench.harness.audio_options import AudioOptions
from earbench.harness.ids import AMBIGUOUS, UNKNOWN, match_names
from earbench.harness.runner import Runner
from earbench.harness.versions import distribution_versions
from earbench.loaders.audio import SUFFIXES
from earbench.loaders.columns import find_column, folded, texts
from earbench.loaders.conditions import Perturbation
from earbench.loaders.errors import InputError, counted, examples, quoted, refuse
from earbench.loaders.recordings import Recordings
from earbench.loaders.tables import UNNAMED, read_table

logger = logging.getLogger(__name__)

TABLE_SUFFIXES = (".csv", ".parquet")
_OTHER_AUDIO = (".mp3", ".m4a", ".aac", ".ogg", ".opus", ".aif", ".aiff", ".wma", ".webm", ".nsp")


def find_recordings(places: Sequence[Path]) -> list[Path]:
    """The named files, and the WAV and FLAC files at any depth in the named folders."""
    found: list[Path] = []
    for place in places:
        if not place.is_dir():
            found.append(place)
            continue
        inside = sorted(_visible_files(place))
        if others := [path.name for path in inside if path.suffix.lower() in _OTHER_AUDIO]:
            logger.warning("%s: only WAV and FLAC are read, so not %s.", place, examples(others))
        if not (audio := [path for path in inside if path.suffix.lower() in SUFFIXES]):
            raise InputError(f"{place}: the folder holds no WAV or FLAC file.")
        found += audio
    if not found:
        raise InputError("Name at least one recording or folder.")
    # Links keep their own names, which `resolve` would lose.
    return list(dict.fromkeys(Path(os.path.abspath(path)) for path in found))  # noqa: PTH100


def feature_table(
    paths: list[Path],
    options: AudioOptions,
    trim: float | None,
    known: pd.DataFrame | None,
    runner: Runner,
) -> pd.DataFrame:
    """A row for each recording: its name, the `known` columns, its features and their extractor."""
    recordings = Recordings.check(paths, options.rate)
    names = recording_names(paths)
    if trim is not None:
        if short := names[recordings.seconds < trim].tolist():
            logger.warning("Shorter than %g s, so left as they are: %s.", trim, examples(short))
        recordings = recordings.under(Perturbation(trim_seconds=trim))
    [features] = feature_tables([recordings], options.feature_set, runner)
    if blank := names[features.isna().any(axis="columns")].tolist():
        logger.warning("Too short or silent for some features, left blank: %s.", examples(blank))
    version = distribution_versions(["opensmile"])["opensmile"]
    features["extractor"] = f"{options.feature_set} by openSMILE {version} at {options.rate} Hz" + (
        f" on the first {trim:g} s" if trim else ""
    )
    known = pd.DataFrame() if known is None else known
    taken = {folded(name) for name in ("id", *features.columns)}
    known = known.rename(columns=lambda name: f"metadata_{name}" if folded(name) in taken else name)
    return pd.concat([names.rename("id"), known, features], axis="columns")


def recording_names(paths: list[Path]) -> pd.Series:
    """Each path below the folder that all of them share."""
    shared = os.path.commonpath([path.parent for path in paths])
    names = (path.relative_to(shared).as_posix() for path in paths)
    texts = (os.fsencode(name).decode(errors="backslashreplace") for name in names)
    # The same path, in a form that no spreadsheet takes for a formula.
    return pd.Series([f"./{text}" if text.lstrip()[0] in "=+-@" else text for text in texts])


def metadata_rows(path: Path, column: str | None, names: pd.Series) -> pd.DataFrame:
    """A table's other columns, joined by `column` or else by the first that names recordings."""
    table = read_table(path, [column] if column else ())
    table = table[[name for name in table.columns if not name.startswith(UNNAMED)]]
    if table.empty:
        raise InputError(f"{path}: the table has no rows under a header.")
    naming = (c for c in table.columns if match_names(texts(table[c]), pd.Index(names)).max() >= 0)
    key = find_column(column, table.columns, path) if column else next(naming, table.columns[0])
    written = texts(table[key])
    places = match_names(written, pd.Index(names))
    counts = np.bincount(places[places >= 0], minlength=len(names))
    wrong = {
        "fits several recordings; add the folder": written[places == AMBIGUOUS],
        "has no row for": names[counts == 0],
        "has several rows for": names[counts > 1],
    }
    refuse([f"{path}: {quoted(key)} {why}: {examples(n)}." for why, n in wrong.items() if len(n)])
    if len(unused := written[places == UNKNOWN]):
        rows = counted(len(unused), "row")
        logger.warning("%s: left out %s with no recording: %s.", path, rows, examples(unused))
    matched = table[places >= 0].drop(columns=key).set_axis(places[places >= 0])
    return matched.sort_index()


def table_bytes(table: pd.DataFrame, suffix: str) -> bytes:
    """The table as a file of one of `TABLE_SUFFIXES`."""
    if suffix == ".csv":
        return table.to_csv(index=False, lineterminator="\n").encode()
    content = io.BytesIO()
    table.to_parquet(content, index=False)
    return content.getvalue()


def _visible_files(folder: Path) -> list[Path]:
    """Names with a leading dot are left out: macOS leaves a `._x.wav` beside each `x.wav`."""
    files: list[Path] = []
    waiting, seen = [folder], set()
    while waiting:
        if (real := (folder := waiting.pop()).resolve()) in seen:
            continue
        seen.add(real)
        for path in sorted(folder.iterdir()):
            if not path.name.startswith("."):
                (waiting if path.is_dir() else files).append(path)
    return files
