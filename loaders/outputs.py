"""Write outputs without harming anything that earbench did not write.

A file is earbench's only while it holds the very bytes that earbench wrote. A folder lists those
digests in a manifest; for a lone file they are kept in the cache.
"""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
lazy from filelock import FileLock

from earbench.loaders.errors import InputError, examples
from earbench.loaders.files import cache_folder, file_digest, write_atomically

_STAGING = ".earbench-staging"
_LOCK = ".earbench-lock"


class _Manifest(msgspec.Struct):
    digests: dict[str, list[str]] = {}  # two for a file while its new version is moved in
    sources: dict[str, str] = {}


def manifest_name(kind: str) -> str:
    """The hidden file that lists a folder's outputs of one kind."""
    return f".earbench-{kind}.json"


def write_own_file(path: Path, content: str | bytes) -> None:
    """Write one file, unless that would replace a file that earbench did not write."""
    data = content.encode() if isinstance(content, str) else content
    digest, written = hashlib.sha256(data).hexdigest(), cache_folder() / "written"
    if os.path.lexists(path):
        held = _digest(path)
        if held is None or not (held == digest or (written / held).exists()):
            raise InputError(_foreign([path]))
    with suppress(OSError):  # a read-only cache only makes the next overwrite a refusal
        written.mkdir(parents=True, exist_ok=True)
        (written / digest).touch()
    write_atomically(path, data)


class OutputFolder:
    """Files that reach their folder together, once all of them are written."""

    def __init__(self, root: Path, manifest: str) -> None:
        self.root, self._manifest = root, root / manifest
        self._old = _read_manifest(self._manifest)
        self._new = _Manifest()
        self._staged: dict[str, Path] = {}

    def write(self, name: str, content: str | bytes, source: str | None = None) -> None:
        """Add a file at a relative path. `source` names what it was made from, for `reuse`."""
        data = content.encode() if isinstance(content, str) else content
        digest, held = hashlib.sha256(data).hexdigest(), _digest(self.root / name)
        self._staged.pop(name, None)
        if held != digest:
            self._stage(name).write_bytes(data)
        elif name not in self._old.digests:
            return  # the user's own copy stays the user's
        self._new.digests[name] = [digest]
        if source:
            self._new.sources[name] = source

    def reuse(self, names: Sequence[str], source: str) -> bool:
        """Keep files if all were made from `source` and are intact. Say whether they were kept."""
        old = self._old
        if not all(old.sources.get(name) == source and self._is_ours(name) for name in names):
            return False
        for name in names:
            self._new.digests[name], self._new.sources[name] = old.digests[name], source
        return True

    def adopt(self, name: str) -> bool:
        """Allow replacing a file that earbench wrote and the user edited. Say whether it is one."""
        if name not in self._old.digests or not (held := _digest(self.root / name)):
            return False
        self._old.digests[name] = [held]
        return True

    def check(self, names: Collection[str]) -> None:
        """Refuse if writing these files would replace anything that earbench did not write."""
        folders = {(self.root / name).parent for name in names}
        foreign = [folder for folder in folders if not self._inside(folder)]
        foreign += [
            self.root / name
            for name in names
            if os.path.lexists(self.root / name) and not self._is_ours(name)
        ]
        if foreign:
            raise InputError(_foreign(sorted(foreign)))

    def _stage(self, name: str) -> Path:
        self._staged[name] = self.root / _STAGING / hashlib.sha256(name.encode()).hexdigest()
        return self._staged[name]

    def _is_ours(self, name: str) -> bool:
        return _digest(self.root / name) in self._old.digests.get(name, ())

    def _inside(self, folder: Path) -> bool:
        """Whether a folder can be made or used without following a link out of the root."""
        if not folder.resolve().is_relative_to(self.root.resolve()):
            return False
        return next(filter(os.path.lexists, (folder, *folder.parents))).is_dir()

    def _commit(self, prune: bool, seal: str | None) -> None:
        old, new, root, staged = self._old, self._new, self.root, self._staged
        if not new.digests:
            return
        self.check(staged)
        obsolete = old.digests.keys() - new.digests.keys()
        if not prune:
            new.digests |= {name: old.digests[name] for name in obsolete}
            obsolete = set()
        if seal in new.digests and seal not in staged and (staged or obsolete):
            shutil.copyfile(root / seal, self._stage(seal))
        # Whatever needs room on the disk comes before the first file is replaced.
        manifest = root / _STAGING / "final"
        manifest.write_bytes(msgspec.json.encode(new, order="sorted"))
        for folder in {(root / name).parent for name in staged}:
            folder.mkdir(parents=True, exist_ok=True)
        # After a kill from here on, both versions of each file are still known to be ours.
        both = old.digests | {n: old.digests.get(n, []) + new.digests[n] for n in staged}
        write_atomically(root / _STAGING / "both", msgspec.json.encode(_Manifest(both)))
        (root / _STAGING / "both").replace(self._manifest)
        if seal in staged:
            (root / seal).unlink(missing_ok=True)
        # The deepest go first, so that no page links to one that is not there yet.
        for name in sorted(staged.keys() - {seal}, key=lambda name: -name.count("/")):
            staged[name].replace(root / name)
        for name in obsolete:
            self._remove(name)
        if seal in staged:
            staged[seal].replace(root / seal)
        manifest.replace(self._manifest)

    def _remove(self, name: str) -> None:
        if self._inside((self.root / name).parent) and self._is_ours(name):
            (self.root / name).unlink()
            with suppress(OSError):  # stops at the first folder that holds something
                for folder in Path(name).parents[:-1]:
                    (self.root / folder).rmdir()


@contextmanager
def output_folder(
    root: Path, *, kind: str, prune: bool = False, seal: str | None = None
) -> Iterator[OutputFolder]:
    """Collect files, and move them into `root` if the block ends without error.

    With `prune`, files of an earlier call that this one did not write again are removed. The file
    named by `seal` is absent while the others change, so a kill leaves no mix that looks whole.
    Each `kind` of output has its own manifest, and treats the files of other kinds as the user's.
    """
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file. Name a folder to write to.")
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / _LOCK):
        try:
            shutil.rmtree(root / _STAGING, ignore_errors=True)
            (root / _STAGING).mkdir()
            folder = OutputFolder(root, manifest_name(kind))
            yield folder
            folder._commit(prune, seal)
        finally:
            shutil.rmtree(root / _STAGING, ignore_errors=True)
            with suppress(OSError):  # a waiting writer sees the unlink and locks a new file
                (root / _LOCK).unlink()


def _digest(path: Path) -> str | None:
    return file_digest(path) if path.is_file() and not path.is_symlink() else None


def _read_manifest(path: Path) -> _Manifest:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Manifest)
    except FileNotFoundError:
        return _Manifest()
    except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
        raise InputError(
            f"{path} is damaged, so earbench cannot tell its own files from yours. "
            "Write to a new folder."
        ) from None


def _foreign(paths: Sequence[Path]) -> str:
    return (
        f"Nothing was written, since earbench would have replaced {examples(paths)}, which this "
        "command did not write or which was edited since. Move that away, or choose another place."
    )
