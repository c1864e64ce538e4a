"""Find entries on disk.

An entry is a folder with `submission.yaml` and predictions, DCASE's `X.output.csv` beside
`X.meta.yaml`, or a bare predictions file. Nothing in an entry leads outside its folder: links are
refused, and no path is taken from its text.
"""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from earbench.harness.maintainers import External, Maintainers, read_maintainers
from earbench.harness.result import Result
from earbench.harness.result_reading import read_result
from earbench.harness.submission import (
    NULL_FILE,
    PREDICTIONS_FILE,
    RESULT_FILE,
    SUBMISSION_FILE,
    Submission,
)
from earbench.loaders import tables
from earbench.loaders.documents import read_document, to_record
from earbench.loaders.errors import InputError, examples
from earbench.loaders.files import PathLike, check_file

_PREDICTIONS = [PREDICTIONS_FILE, "predictions.tsv", "predictions.parquet", "predictions.xlsx"]
_DCASE_OUTPUT, _DCASE_META = ".output.csv", ".meta.yaml"


@dataclass(frozen=True, eq=False)
class Entry:
    """One entry. Its files are read on use, so that one bad entry does not stop a tree."""

    path: Path  # its folder, or its predictions file
    result_path: Path | None
    _said: Callable[[Path], Maintainers] = read_maintainers

    @cached_property
    def folder(self) -> Path:
        """The folder that holds its files."""
        return self.path if self.path.is_dir() else self.path.parent

    @cached_property
    def tree(self) -> Path:
        """The top of the tree that it stands in."""
        return Path(os.path.abspath(self.folder)).parent.parent  # noqa: PTH100

    @property
    def key(self) -> str:
        """Its name in `maintainers.yaml`."""
        return Path(os.path.abspath(self.path)).relative_to(self.tree).as_posix()  # noqa: PTH100

    @property
    def maintainers(self) -> Maintainers:
        """What the maintainers of its tree say."""
        return self._said(self.tree) if self.result_path else Maintainers()

    @property
    def external(self) -> External | None:
        """Where its predictions are published, if the tree holds only their result."""
        return self.maintainers.external.get(self.key)

    @property
    def is_baseline(self) -> bool:
        """Whether the maintainers list it as a baseline."""
        return self.key in self.maintainers.baselines

    @property
    def is_rerun(self) -> bool:
        """Whether the maintainers reran it, as its files stand now."""
        recorded = self.maintainers.rerun.get(self.key)
        return recorded is not None and recorded == self.digest

    @cached_property
    def submission(self) -> Submission:
        """What it says of itself. Its `benchmark` is blank if it does not say."""
        if (described := self._description).exists():
            document = read_document(described)
            if self.path != self.folder:
                document = _from_dcase(document, self._name)
            return to_record(document, Submission, described)
        return Submission(benchmark="", name=self._name)

    @cached_property
    def predictions(self) -> Path:
        """Its predictions file."""
        if self.path != self.folder:
            return self._own(self.path) if self.result_path else self.path
        found = [path for name in _PREDICTIONS if (path := self._own(self.path / name)).exists()]
        if len(found) != 1:
            has = f"has {examples([path.name for path in found])}" if found else "has none"
            raise InputError(f"{self.path}: an entry needs one {PREDICTIONS_FILE}, and this {has}.")
        return found[0]

    @property
    def null(self) -> Path | None:
        """Its predictions after training on permuted labels, if it has them."""
        path = self.path / NULL_FILE
        return path if self.path == self.folder and self._own(path).exists() else None

    @cached_property
    def files(self) -> dict[str, str]:
        """A digest of each file that its result or its rerun depends on, whatever the line ends."""
        paths = [self._description, self.null, None if self.external else self.predictions]
        if self.path == self.folder:
            paths += sorted(self.path.rglob("*.py"))
        digests = {}
        for path in filter(None, paths):
            if self._own(path).exists():
                check_file(path, tables.MAX_BYTES)
                content = path.read_bytes().replace(b"\r\n", b"\n")
                digests[path.relative_to(self.folder).as_posix()] = hashlib.sha256(
                    content
                ).hexdigest()[:32]
        return digests

    @property
    def digest(self) -> str:
        """One digest of all its files."""
        return hashlib.sha256(repr(sorted(self.files.items())).encode()).hexdigest()[:32]

    @property
    def _name(self) -> str:
        if self.path == self.folder:
            return Path(os.path.abspath(self.path)).name  # noqa: PTH100
        name = self.path.name
        return name.removesuffix(_DCASE_OUTPUT) if name.endswith(_DCASE_OUTPUT) else self.path.stem

    @property
    def _description(self) -> Path:
        name = SUBMISSION_FILE if self.path == self.folder else self._name + _DCASE_META
        return self._own(self.folder / name)

    def _own(self, path: Path) -> Path:
        if path.is_symlink():
            raise InputError(f"{path} is a link. An entry must hold its own files.")
        return path


class _Link(Entry):
    """A link in a tree, which is reported and never followed."""

    def _own(self, path: Path) -> Path:
        return super()._own(self.path)

    @property
    def maintainers(self) -> Maintainers:
        return Maintainers()


def find_entries(paths: Iterable[PathLike]) -> list[Entry]:
    """The entries at or below each path, in order and each once."""
    said = cache(read_maintainers)
    entries: dict[str, Entry] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder.")
        described = path.with_name(SUBMISSION_FILE).exists() if path.is_file() else False
        if described and path.name in (SUBMISSION_FILE, *_PREDICTIONS):
            path = path.parent
        found = list(_walk(path, said)) if path.is_dir() else [Entry(path, None)]
        if not found:
            raise InputError(
                f"{path} holds no entry. An entry is a folder with {SUBMISSION_FILE} and "
                f"{PREDICTIONS_FILE}; name a bare predictions file itself."
            )
        for entry in found:
            entries.setdefault(os.path.abspath(entry.path), entry)  # noqa: PTH100
    return list(entries.values())


def stored_result(entry: Entry) -> Result:
    """An entry's saved result, if it is the result of the entry's files as they stand."""
    files = entry.files
    if entry.result_path is None or not entry.result_path.exists():
        raise InputError(f"{entry.path} has no result yet. Run `bench score` on it.")
    result = read_result(entry._own(entry.result_path))
    changed = [
        name for name in {**files, **result.files} if files.get(name) != result.files.get(name)
    ]
    if changed and not entry.external:
        raise InputError(
            f"{entry.path}: the result is stale, since {examples(changed)} changed after scoring. "
            "Run `bench score` on it again."
        )
    return result


def _walk(folder: Path, said: Callable[[Path], Maintainers]) -> Iterator[Entry]:
    with os.scandir(folder) as listing:
        children = sorted((c for c in listing if c.name[0] != "."), key=lambda c: c.name)
    if {child.name for child in children}.intersection([SUBMISSION_FILE, *_PREDICTIONS]):
        yield Entry(folder, folder / RESULT_FILE, said)
        return
    for child in children:
        path = folder / child.name
        if child.is_dir(follow_symlinks=False):
            yield from _walk(path, said)
        elif child.is_dir():
            yield _Link(path, path / RESULT_FILE, said)
        elif child.name.endswith(_DCASE_OUTPUT):
            name = child.name.removesuffix(_DCASE_OUTPUT)
            yield Entry(path, folder / f"{name}.{RESULT_FILE}", said)


def _from_dcase(meta: dict[str, Any], label: str) -> dict[str, Any]:
    """The part of DCASE's system description that `submission.yaml` has keys for."""

    def at(value: Any, *keys: str) -> Any:
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def full_name(author: Any) -> str:
        parts = [at(author, "firstname"), at(author, "lastname")]
        return " ".join(map(str, filter(None, parts))) or str(at(author, "name") or author)

    authors = at(meta, "submission", "authors") or []
    complexity = at(meta, "system", "complexity")
    count = str(at(complexity, "total_parameters") or complexity).replace(",", "").replace("_", "")
    external = at(meta, "system", "external_datasets") or []
    named = (at(dataset, "name") for dataset in external) if isinstance(external, list) else ()
    return {
        "benchmark": "",
        "name": at(meta, "submission", "name") or label,
        "authors": list(map(full_name, authors if isinstance(authors, list) else [authors])),
        "parameters": count if count.isdigit() else None,
        "extra_data": list(filter(None, named)),
    }
