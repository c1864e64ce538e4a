"""Published data sets: what each consists of, and where this machine keeps it.

A file is looked for under `EARBENCH_DATA`, which is never written to, and then in the user's cache,
where downloads go.
"""

import hashlib
import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from earbench.loaders.files import cache_folder
lazy from earbench.loaders.download import fetch


@dataclass(frozen=True)
class Download:
    """One file at its publisher. A zip archive unpacks under a folder named as its data set."""

    name: str  # its path below the data set's address
    size: int
    checksum: str  # "algorithm:digest"

    @property
    def is_archive(self) -> bool:
        return self.name.endswith(".zip")

    def matches(self, path: Path) -> bool:
        """Whether `path` holds exactly the published bytes."""
        algorithm, digest = self.checksum.split(":")
        if not path.is_file() or path.stat().st_size != self.size:
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, algorithm).hexdigest() == digest


@dataclass(frozen=True)
class Member:
    """One file of an archive, with the size and CRC-32 that the archive gave it."""

    path: Path
    size: int
    crc: int

    def is_present(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size == self.size

    def is_intact(self) -> bool:
        return self.is_present() and zlib.crc32(self.path.read_bytes()) == self.crc


@dataclass(frozen=True)
class Publication:
    """A data set at a fixed address. `metadata` is all that scoring needs."""

    folder: str
    url: str
    licence: str
    metadata: tuple[Download, ...]
    audio: tuple[Download, ...] = ()

    @property
    def cache(self) -> Path:
        """The folder that downloads go to."""
        return cache_folder() / "data" / self.folder

    @property
    def places(self) -> list[Path]:
        """The folders that may hold the data set, in order."""
        own = os.environ.get("EARBENCH_DATA")
        return (
            [Path(own).expanduser().absolute() / self.folder, self.cache] if own else [self.cache]
        )

    def find(self, name: str) -> Path | None:
        """A file of the data set, if this machine has it."""
        return next((place / name for place in self.places if (place / name).is_file()), None)

    def receipt(self, archive: Download) -> Path:
        """The list of an archive's files, which is written once all are unpacked."""
        return self.cache / ".unpacked" / f"{archive.name}.tsv"

    def unpacked(self, archive: Download) -> list[Member]:
        """The files that came out of an archive, or none if it was not unpacked here."""
        receipt = self.receipt(archive)
        lines = receipt.read_text(encoding="utf-8").splitlines() if receipt.is_file() else []
        rows = (line.split("\t", 2) for line in lines)
        return [Member(self.cache / name, int(size), int(crc)) for crc, size, name in rows]

    def is_unpacked(self, archive: Download) -> bool:
        """Whether all of an archive's files are in the cache, at their full size."""
        members = self.unpacked(archive)
        return bool(members) and all(member.is_present() for member in members)

    def require(self, names: Sequence[str]) -> list[Path]:
        """Files of the data set, downloaded first if this machine lacks them."""
        if missing := [name for name in names if self.find(name) is None]:
            fetch(self, [file for file in self.metadata if file.is_archive or file.name in missing])
        return [self.find(name) or self.cache / name for name in names]
