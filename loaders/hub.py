"""Parquet data sets in the Hugging Face layout: fetch one commit, read it, upload one.

Reading needs Arrow alone, so a commit that is in the cache loads offline and quickly.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

lazy import pandas as pd
lazy import pyarrow as pa
lazy from huggingface_hub import HfApi, errors
lazy from pyarrow.parquet import ParquetFile

from earbench.loaders.errors import InputError, examples, quoted, require_extra
from earbench.loaders.files import cache_folder, write_atomically
from earbench.loaders.tables import MAX_BYTES, MAX_VALUES

DEFINITION = "benchmark.yaml"
SHARDS = "data/*.parquet"
COMMIT = re.compile(r"[0-9a-f]{40}")
REPOSITORY = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)


def fetch_shards(repo: str, revision: str, pattern: str) -> list[Path]:
    """The files of one commit that match `pattern`, downloaded once."""
    folder = cache_folder() / "hub" / repo.replace("/", "--") / revision
    receipt = folder / f".{hashlib.sha256(pattern.encode()).hexdigest()[:16]}.json"
    if receipt.is_file():
        paths = [folder / name for name in json.loads(receipt.read_bytes())]
        if all(path.is_file() for path in paths):
            return paths
    with _client(repo) as client:
        # Unlike a snapshot, which takes whatever is on disk, this fails if the server is away.
        listed = client.list_repo_files(repo, repo_type="dataset", revision=revision)
        names = sorted(name for name in listed if fnmatchcase(name, pattern) and ".." not in name)
        if not names:
            raise InputError(
                f"{repo}: no file matches {quoted(pattern)}. Set 'data.files'; "
                f"it has {examples(listed, most=10)}."
            )
        for name in names:
            client.hf_hub_download(
                repo, name, repo_type="dataset", revision=revision, local_dir=folder
            )
    write_atomically(receipt, json.dumps(names))
    return [folder / name for name in names]


def upload(folder: Path, repo: str, *, public: bool, message: str) -> str:
    """Make `folder` the content of a repository, in one commit. Return that commit."""
    with _client(repo) as client:
        client.create_repo(repo, repo_type="dataset", private=not public, exist_ok=True)
        found = client.dataset_info(repo)
        if bool(found.private) == public:
            state, flag = ("private", "drop") if public else ("public", "pass")
            raise InputError(
                f"{repo} exists and is {state}, so nothing was uploaded. Name another "
                f"repository, or {flag} --public."
            )
        held = {file.rfilename for file in found.siblings or ()} - {".gitattributes"}
        if held and DEFINITION not in held:
            raise InputError(
                f"{repo} holds files that earbench did not write ({examples(sorted(held))}), so "
                "nothing was uploaded. Name a new repository."
            )
        commit = client.upload_folder(
            repo_id=repo,
            repo_type="dataset",
            folder_path=folder,
            commit_message=message,
            ignore_patterns=".*",
            delete_patterns=SHARDS,
            parent_commit=found.sha,
        )
    return str(commit.oid)


def read_shards(paths: Sequence[Path]) -> pd.DataFrame:
    """The shards as one table, with classes by name and each row's `split`.

    An audio column holds the names under which `unpack_audio` writes the recordings.
    """
    parts = [_read_shard(path) for path in paths]
    if odd := [path for path, part in zip(paths, parts, strict=True) if {*part} != {*parts[0]}]:
        raise InputError(f"{odd[0]}: its columns differ from those of {paths[0].name}.")
    table = pd.concat(parts)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def unpack_audio(paths: Sequence[Path], column: str) -> dict[str, Path]:
    """Write the embedded recordings to the cache, once, and say where each name now is."""
    found: dict[str, Path] = {}
    for path in paths:
        status = path.stat()
        state = repr((str(path.resolve()), status.st_size, status.st_mtime_ns))
        folder = cache_folder() / "hub-audio" / hashlib.sha256(state.encode()).hexdigest()[:16]
        with _open(path) as file:
            names = _audio_names(path, file, column)
            targets = [folder / name for name in names]
            if not all(target.is_file() for target in targets):
                batches = file.iter_batches(32, columns=[f"{column}.bytes"])
                clips = (clip for batch in batches for clip in batch[0].field(0).to_pylist())
                for target, clip in zip(targets, clips, strict=True):
                    if clip is None:
                        raise InputError(f"{path}: column {quoted(column)} embeds no recordings.")
                    write_atomically(target, clip)
        found |= dict(zip(names, targets, strict=True))
    return found


def _read_shard(path: Path) -> pd.DataFrame:
    with _open(path) as file:
        schema = file.schema_arrow
        embedded = [field.name for field in schema if _is_audio(field.type)]
        plain = [field.name for field in schema if not pa.types.is_nested(field.type)]
        _check_size(path, file.metadata, plain)
        table: pd.DataFrame = file.read(plain).to_pandas(ignore_metadata=True)
        table = table.assign(**{name: _audio_names(path, file, name) for name in embedded})
        described = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    for name, feature in described.get("info", {}).get("features", {}).items():
        if name in plain and feature.get("_type") == "ClassLabel":
            table[name] = table[name].map(dict(enumerate(feature["names"])))
    return table if "split" in table else table.assign(split=re.split("[-.]", path.name)[0])


def _check_size(path: Path, facts: Any, columns: list[str]) -> None:
    """Hold the columns that are read, audio aside, to the limits of any table."""
    groups, wanted = map(facts.row_group, range(facts.num_row_groups)), set(columns)
    chunks = (group.column(at) for group in groups for at in range(facts.num_columns))
    size = sum(chunk.total_uncompressed_size for chunk in chunks if chunk.path_in_schema in wanted)
    if size > MAX_BYTES or facts.num_rows * len(columns) > MAX_VALUES:
        raise InputError(
            f"{path}: it is over the limit of {MAX_BYTES >> 20:,} MiB or {MAX_VALUES:,} values."
        )


def _is_audio(kind: pa.DataType) -> bool:
    return bool(pa.types.is_struct(kind)) and {"bytes", "path"} <= {field.name for field in kind}


def _audio_names(path: Path, file: Any, column: str) -> list[str]:
    """Names of our own making, so that a repository cannot choose where we write."""
    schema = file.schema_arrow
    if column not in schema.names or not _is_audio(schema.field(column).type):
        raise InputError(f"{path}: column {quoted(column)} embeds no recordings.")
    prefix = re.sub(r"\W", "-", f"{path.parent.name}-{path.stem}-{column}")
    written = file.read([f"{column}.path"])[0].combine_chunks().field(0).to_pylist()
    flac = (PurePosixPath(name or "").suffix.lower() == ".flac" for name in written)
    return [f"{prefix}-{row}.{'flac' if is_flac else 'wav'}" for row, is_flac in enumerate(flac)]


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    try:
        with ParquetFile(path) as file:
            yield file
    except (pa.ArrowException, json.JSONDecodeError) as error:
        raise InputError(f"{path}: not a readable Parquet file ({error}).") from None


@contextmanager
def _client(repo: str) -> Iterator[HfApi]:
    require_extra("hub", "huggingface_hub")
    try:
        yield HfApi(library_name="earbench")
    except errors.RevisionNotFoundError:
        raise InputError(f"{repo} has no such commit. Check 'data.revision'.") from None
    except errors.RepositoryNotFoundError:
        raise InputError(
            f"{repo}: no such data set, or no access to it. For a private one, set HF_TOKEN."
        ) from None
    except (
        errors.HTTPError,  # type: ignore[attr-defined]
        errors.HFValidationError,
        errors.LocalEntryNotFoundError,
    ) as error:
        raise InputError(f"{repo}: the request to the Hub failed: {error}") from None
