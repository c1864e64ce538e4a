"""Save an entry's result, and know again the results that this machine computed.

Anyone can write a `result.json`, so scoring reuses one only if the cache holds its seal: a digest
of the result, the benchmark's definition and the scoring code.
"""

import hashlib
import logging
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

import msgspec

from earbench.benchmarks.benchmark import Benchmark
from earbench.harness.entries import Entry, stored_result
from earbench.harness.result import Result
from earbench.harness.result_reading import read_result
from earbench.loaders.errors import InputError
from earbench.loaders.files import cache_folder, write_atomically
from earbench.stats import metrics

HISTORY_FOLDER = "history"

_log = logging.getLogger(__name__)


def sealed_result(entry: Entry, benchmark: Benchmark) -> Result | None:
    """The saved result, if scoring again would give the same."""
    with suppress(InputError):
        result = stored_result(entry)
        if _seal(result, benchmark).exists():
            return result
    return None


def save_result(entry: Entry, benchmark: Benchmark, result: Result) -> None:
    """Write an entry's result, keeping whatever else stood in its place."""
    path = entry.result_path
    assert path is not None
    if path.is_file() and not path.is_symlink():
        _keep_previous(entry, path, result)
    write_atomically(path, result.to_json())
    # Without a seal the entry is only scored again.
    with suppress(OSError):
        seal = _seal(result, benchmark)
        seal.parent.mkdir(parents=True, exist_ok=True)
        seal.touch()


def _keep_previous(entry: Entry, path: Path, result: Result) -> None:
    try:
        previous = read_result(path)
    except InputError:
        names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
        aside = next(name for name in names if not name.exists() and not name.is_symlink())
        path.rename(aside)
        _log.warning(
            "%s was not a result that this earbench wrote. It is now %s.", path, aside.name
        )
        return
    # An earlier version's board must stay readable, so that a citation keeps its meaning.
    if previous.board[1:3] != result.board[1:3] and entry.path == entry.folder:
        history = entry.folder / HISTORY_FOLDER
        if history.is_symlink():
            raise InputError(f"{history} is a link. An entry must hold its own files.")
        _, version, protocol, fingerprint = previous.board
        name = f"v{version}-p{protocol}-{''.join(filter(str.isalnum, fingerprint[:64]))}.json"
        write_atomically(history / name, path.read_bytes())


def _seal(result: Result, benchmark: Benchmark) -> Path:
    sealed = (result, benchmark.spec, benchmark.fingerprint, _code_version())
    return cache_folder() / "seals" / hashlib.sha256(msgspec.msgpack.encode(sealed)).hexdigest()


@cache
def _code_version() -> list[int]:
    """Changes whenever the scoring code is upgraded or edited."""
    folders = (Path(__file__).parent, Path(metrics.__file__).parent)
    return [path.stat().st_mtime_ns for folder in folders for path in sorted(folder.glob("*.py"))]
