"""Extract features from recordings, and reproduce the scene paper."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

lazy import pandas as pd

from earbench.harness.audio_options import audio_options
from earbench.harness.runner import Runner
from earbench.loaders.errors import InputError, require_extra
from earbench.loaders.files import PathLike
from earbench.loaders.outputs import write_own_file
lazy from earbench.harness import feature_table as tables
lazy from earbench.harness.training import Settings
lazy from earbench.studies.scenes import Reproduction, reproduce


def features(
    audio: PathLike | Sequence[PathLike],
    out: PathLike | None = None,
    *,
    trim: float | None = None,
    metadata: PathLike | None = None,
    on: str | None = None,
    feature_set: str = "eGeMAPSv02",
    rate: int = 16_000,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """eGeMAPS, CPP, duration and level of files, and of the WAV and FLAC files in folders.

    `trim` keeps each recording's first seconds. `metadata` is a table of labels and groups to join,
    by the column `on` or else the first that names recordings. `out` is a CSV or Parquet file.
    """
    require_extra("opensmile", "opensmile", "soundfile", "soxr", "xxhash")
    options = audio_options({"feature_set": feature_set, "rate": str(rate)})
    if trim is not None and not 0 < trim < float("inf"):
        raise InputError(f"trim is a number of seconds above 0, not {trim}.")
    if out is not None and Path(out).suffix.lower() not in tables.TABLE_SUFFIXES:
        raise InputError(f"{out}: name a {' or '.join(tables.TABLE_SUFFIXES)} file to write.")
    if on and metadata is None:
        raise InputError("'on' names a column of the metadata table, and none is given.")
    places = [audio] if isinstance(audio, str | os.PathLike) else audio
    paths = tables.find_recordings([Path(place) for place in places])
    known = None
    if metadata is not None:
        known = tables.metadata_rows(Path(metadata), on, tables.recording_names(paths))
    with Runner(jobs, scheduler) as runner:
        table = tables.feature_table(paths, options, trim, known, runner)
    if out is not None:
        write_own_file(Path(out), tables.table_bytes(table, Path(out).suffix.lower()))
    return table


def reproduce_scenes(
    out: PathLike,
    *,
    runs: int = 5,
    networks: Sequence[str] | None = None,
    epochs: int | None = None,
    device: str | None = None,
    threads: int | None = None,
    options: Mapping[str, object] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    track: bool = False,
) -> Reproduction:
    """Train the scene paper's networks on its two sets, and write its tables and figures."""
    texts = {key: str(value) for key, value in (options or {}).items()}
    settings = Settings(runs=runs, epochs=epochs, device=device, threads=threads, options=texts)
    with Runner(jobs, scheduler) as runner:
        return reproduce(Path(out), networks, settings, runner, track=track)
