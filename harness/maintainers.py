"""`maintainers.yaml`, at the top of a tree of entries: what only maintainers may say of them.

An entry's key there is `<benchmark folder>/<entry folder>`.
"""

from pathlib import Path

import msgspec
import yaml
from msgspec import Struct
lazy from filelock import FileLock

from earbench.loaders.documents import read_document, to_record
from earbench.loaders.files import write_atomically

MAINTAINERS_FILE = "maintainers.yaml"


class External(Struct, frozen=True):
    """Predictions published elsewhere, of which the tree holds only the result."""

    url: str
    sha256: str


class Maintainers(Struct, frozen=True, omit_defaults=True):
    """The file's content."""

    benchmarks: tuple[str, ...] = ()  # YAML files, relative to this one, that entries may name
    baselines: tuple[str, ...] = ()
    rerun: dict[str, str] = {}  # a digest of the entry's files as they were when it was rerun
    external: dict[str, External] = {}


def read_maintainers(tree: Path) -> Maintainers:
    """What the maintainers of a tree say; nothing if it has no such file."""
    path = tree / MAINTAINERS_FILE
    return to_record(read_document(path), Maintainers, path) if path.exists() else Maintainers()


def record_rerun(tree: Path, key: str, digest: str) -> None:
    """Note that an entry with this digest was rerun and gave its own predictions."""
    with FileLock(tree / f".{MAINTAINERS_FILE}.lock"):
        said = read_maintainers(tree)
        said = msgspec.structs.replace(said, rerun={**said.rerun, key: digest})
        document = msgspec.json.decode(msgspec.json.encode(said))
        text = yaml.safe_dump(document, sort_keys=False, allow_unicode=True)
        write_atomically(tree / MAINTAINERS_FILE, text)
