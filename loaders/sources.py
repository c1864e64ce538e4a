"""The `data` block of a benchmark, and the loader that each kind of source uses."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct
lazy import pandas as pd

from earbench.loaders import hub, tut, uvfp
from earbench.loaders.columns import texts
from earbench.loaders.errors import InputError, quoted, suggestion
from earbench.loaders.joins import join_metadata
from earbench.loaders.publications import Publication
from earbench.loaders.tables import read_table


class Metadata(Struct, frozen=True, omit_defaults=True):
    """A further table, joined `on` a column of the first. `key` is its own name for that column."""

    path: str
    on: str
    key: str | None = None


class Source(Struct, frozen=True, omit_defaults=True):
    """Where a benchmark's table comes from. Paths are relative to the YAML."""

    loader: Literal["table", "tut", "uvfp", "hub"] = "table"
    path: str | None = None
    name: str | None = None
    repo: str | None = None
    revision: str | None = None
    files: str | None = None
    metadata: tuple[Metadata, ...] = ()
    audio_folder: str | None = None  # absent: the table's folder
    audio_suffix: str | None = None  # for a column that lacks the extension


_KEYS = {
    "table": ("path", "audio_folder", "audio_suffix"),
    "tut": ("name",),
    "uvfp": ("name",),
    "hub": ("repo", "revision", "files", "path"),
}


def source_problems(source: Source) -> Iterator[str]:
    """Keys that the loader lacks, or would ignore."""
    for key in sorted({key for keys in _KEYS.values() for key in keys} - {*_KEYS[source.loader]}):
        if getattr(source, key) is not None:
            yield f"the {source.loader} loader takes no 'data.{key}'."
    if source.loader == "table" and not source.path:
        yield "the table loader needs 'data.path'."
    names = {"tut": tut.SETS, "uvfp": uvfp.TASKS}.get(source.loader)
    if names and source.name not in names:
        yield f"'data.name': no such set, {quoted(source.name)}. {suggestion('', names)}"
    if source.loader == "hub" and (source.repo or source.revision or not source.path):
        if source.path or not hub.REPOSITORY.fullmatch(source.repo or ""):
            yield "the hub loader needs either 'data.repo', as owner/name, or a local 'data.path'."
        if not hub.COMMIT.fullmatch(source.revision or ""):
            yield "'data.revision' must be a commit's 40 digits: a branch or a tag can move."
    if any("\0" in text for text in (source.path, source.files, source.audio_folder) if text):
        yield "'data' holds a path with a null character."


def read_source(source: Source, folder: Path, expect: Collection[str]) -> tuple[pd.DataFrame, bool]:
    """The source's table, and whether it stands in for published data that it is not.

    `folder` holds the YAML, and `expect` names columns of the header.
    """
    published = True
    match source.loader:
        case "tut":
            table, published = tut.read_scenes(str(source.name))
        case "uvfp":
            table = uvfp.read_voices(str(source.name))
        case "hub":
            table = hub.read_shards(_shards(source, folder))
        case "table":
            table = read_table(local_path(folder, source.path), expect)
    for other in source.metadata:
        path, name = local_path(folder, other.path), source.path or source.repo or source.name
        table = join_metadata(table, name, path, other.on, other.key or other.on)
    return table, not published


def publication(source: Source) -> Publication | None:
    """The published files behind a source, if it has any."""
    if source.loader == "tut":
        return tut.SETS[str(source.name)].publication
    return uvfp.PUBLICATION if source.loader == "uvfp" else None


def audio_paths(source: Source, folder: Path, column: pd.Series) -> list[Path]:
    """Where the recordings named in the audio column are, or else where they belong."""
    names = texts(column).tolist()
    if published := publication(source):
        own, cache = published.places[0], published.cache
        return [own / name if (own / name).exists() else cache / name for name in names]
    if source.loader == "hub":
        unpacked = hub.unpack_audio(_shards(source, folder), str(column.name))
        return [unpacked[name] for name in names]
    beside = local_path(folder, source.path).parent
    root = local_path(folder, source.audio_folder) if source.audio_folder else beside
    return [local_path(root, name + (source.audio_suffix or "")) for name in names]


def local_path(folder: Path, written: str | None) -> Path:
    """A path as a user wrote it, with Windows' separators too."""
    return folder / (written or "").replace("\\", "/")


def _shards(source: Source, folder: Path) -> list[Path]:
    pattern = source.files or hub.SHARDS
    if source.repo:
        return hub.fetch_shards(source.repo, str(source.revision), pattern)
    root = local_path(folder, source.path)
    if Path(pattern).is_absolute() or not (paths := sorted(root.glob(pattern))):
        raise InputError(f"{root}: no file in it matches {quoted(pattern)}.")
    return paths
