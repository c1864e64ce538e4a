"""Fetch a publication's files: resumed, retried, checked, and never visible until whole."""

import logging
import shutil
import time
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import requests
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn
lazy from filelock import FileLock

from earbench.loaders.errors import InputError, quoted
from earbench.loaders.files import replacing, write_atomically
from earbench.loaders.publications import Download, Publication

ATTEMPTS = 4  # in a row that bring no new bytes
MAX_EXPANSION = 100
MAX_MEMBERS = 1_000_000

_FIRST_PAUSE_SECONDS = 0.5
_TIMEOUT_SECONDS = (10, 60)
_CHUNK = 2**16
_log = logging.getLogger(__name__)


def fetch(publication: Publication, files: Sequence[Download]) -> None:
    """Bring files into the cache. Archives are unpacked, then removed if they were downloaded."""
    _log.info("Fetching %s. Licence: %s.", publication.folder, publication.licence)
    publication.cache.mkdir(parents=True, exist_ok=True)
    with FileLock(publication.cache / ".lock"):
        for position, file in enumerate(files):
            # A finished archive is skipped only if its files are all still there.
            if file.is_archive and publication.is_unpacked(file):
                continue
            try:
                _fetch_one(publication, file)
            except requests.RequestException as error:
                raise InputError(_by_hand(publication, files[position:], error)) from None


def _fetch_one(publication: Publication, file: Download) -> None:
    if placed := publication.find(file.name):
        if not file.matches(placed):
            raise InputError(
                f"{placed}: not the published file; its checksum differs. "
                "Replace it, or move it away to have it downloaded."
            )
        if file.is_archive:
            _unpack(placed, publication, file)
        return
    partial = publication.cache / f".{PurePosixPath(file.name).name}.download"
    _download(publication.url + file.name, partial, file)
    if file.is_archive:
        _unpack(partial, publication, file)
        partial.unlink()
    else:
        (publication.cache / file.name).parent.mkdir(parents=True, exist_ok=True)
        partial.replace(publication.cache / file.name)


def _download(url: str, partial: Path, file: Download) -> None:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn()
    bar = Progress(*columns, TimeRemainingColumn(), console=Console(stderr=True))
    with bar:
        task = bar.add_task(PurePosixPath(file.name).name, total=file.size)
        # The second pass starts afresh, in case the bytes that the first resumed from were bad.
        for _ in range(2):
            partial.touch()
            _persist(url, partial, file.size, lambda done: bar.update(task, completed=done))
            if file.matches(partial):
                return
            partial.unlink()
    raise InputError(
        f"{url}: the download does not match its published checksum; nothing was kept."
    )


def _persist(url: str, partial: Path, size: int, report: Callable[[int], None]) -> None:
    """Repeat the transfer for as long as it makes headway."""
    failures, furthest = 0, partial.stat().st_size
    while furthest < size:
        try:
            return _transfer(url, partial, size, report)
        except requests.RequestException as error:
            reached = partial.stat().st_size
            failures, furthest = (0, reached) if reached > furthest else (failures + 1, furthest)
            status = 500 if error.response is None else error.response.status_code
            if failures >= ATTEMPTS or (status < 500 and status not in (408, 429)):
                raise
            time.sleep(_FIRST_PAUSE_SECONDS * (2**failures - 1))
    return None


def _transfer(url: str, partial: Path, size: int, report: Callable[[int], None]) -> None:
    start = partial.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        if response.status_code == requests.codes.range_not_satisfiable:
            return
        response.raise_for_status()
        resumed = response.status_code == requests.codes.partial_content
        with partial.open("ab" if resumed else "wb") as out:
            for chunk in response.iter_content(_CHUNK):
                out.write(chunk)
                report(out.tell())
                if out.tell() > size:
                    return


def _unpack(path: Path, publication: Publication, file: Download) -> None:
    """Unpack each member whole, then record what came out, for `verify` and for the next run."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = _safe_members(archive, publication, file)
            for name, member in members.items():
                with (
                    replacing(publication.cache / name) as partial,
                    archive.open(member) as source,
                    partial.open("wb") as target,
                ):
                    shutil.copyfileobj(source, target, 2**20)
    except zipfile.BadZipFile as error:
        raise InputError(f"{file.name}: not a readable archive ({error}).") from None
    lines = [f"{member.CRC}\t{member.file_size}\t{name}\n" for name, member in members.items()]
    write_atomically(publication.receipt(file), "".join(lines))


def _safe_members(
    archive: zipfile.ZipFile, publication: Publication, file: Download
) -> dict[str, zipfile.ZipInfo]:
    """The archive's files by their path below the data set's folder."""
    members = [member for member in archive.infolist() if not member.is_dir()]
    expanded = sum(member.file_size for member in members)
    if expanded > MAX_EXPANSION * file.size or len(members) > MAX_MEMBERS:
        raise InputError(
            f"{file.name}: it unpacks to over {MAX_EXPANSION} times its size or {MAX_MEMBERS:,} "
            "files, which is the limit."
        )
    safe = {}
    for member in members:
        name = member.filename.removeprefix(f"{publication.folder}/")
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or {"\\", ":"} & set(name):
            raise InputError(f"{file.name}: {quoted(name)} would land outside the data folder.")
        safe[name] = member
    return safe


def _by_hand(
    publication: Publication, files: Sequence[Download], error: requests.RequestException
) -> str:
    cause = "no connection" if error.response is None else f"HTTP {error.response.status_code}"
    lines = [
        f"  {publication.url}{file.name}\n    as {publication.cache / file.name}" for file in files
    ]
    return "\n".join(
        [
            f"Cannot download from {urlsplit(publication.url).netloc}: {cause}. Run the command "
            "again to resume, or save these files yourself:",
            *lines,
            f"A folder {quoted(publication.folder)} under EARBENCH_DATA serves as well.",
        ]
    )
