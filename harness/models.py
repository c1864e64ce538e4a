"""A model as a worker can rebuild it anywhere: an import string, a file's source or a function."""

import ast
import hashlib
import importlib
import importlib.abc
import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from earbench.harness import reads
from earbench.harness.context import Context
from earbench.harness.versions import distribution_versions, module_versions
from earbench.loaders.errors import InputError, quoted, suggestion
from earbench.loaders.files import check_file

MAX_BYTES = 2**22

Builder = Callable[[Context], Any]
Takes = Literal["features", "audio", "any"]


@dataclass(frozen=True)
class Model:
    """What builds a model, and everything that must be the same for its work to be reused."""

    name: str
    reference: str | None  # what `submission.yaml` says: a baseline's name or `file.py:function`
    target: str | Builder  # `module:function`, or the function itself
    takes: Takes = "any"
    description: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    digest: str = ""
    # A file's source, with that of the modules beside it that it imports, by relative path.
    folder: Path | None = None
    sources: dict[str, bytes] = field(default_factory=dict, repr=False)

    @property
    def keep(self) -> bool:
        """Whether a change would show. A live function may depend on anything in its session."""
        return isinstance(self.target, str)

    def load(self) -> Builder:
        """The function. A file is executed anew, so nothing carries over from another fold."""
        if not isinstance(self.target, str):
            return self.target
        if "torch" in self.versions:
            # Imported only inside the function, it would miss the seed in a worker's first fold.
            importlib.import_module("torch")
        name, _, function = self.target.rpartition(":")
        module = (
            _execute(self.folder, self.sources, name)
            if self.folder
            else importlib.import_module(name)
        )
        if not callable(builder := getattr(module, function, None)):
            own = [n for n, v in vars(module).items() if inspect.isfunction(v)]
            raise InputError(
                f"{name} has no function {quoted(function)}. {suggestion(function, own)}"
            )
        return builder  # type: ignore[no-any-return]


def installed_model(
    name: str, target: str, takes: Takes, description: str = "", libraries: tuple[str, ...] = ()
) -> Model:
    """A model in an installed module, which is not imported here."""
    spec = importlib.util.find_spec(target.partition(":")[0])
    assert spec
    assert spec.origin
    digest = hashlib.sha256(Path(spec.origin).read_bytes()).hexdigest()
    return Model(name, name, target, takes, description, distribution_versions(libraries), digest)


def function_model(function: Builder) -> Model:
    """A model from a function of the calling script or notebook."""
    name = getattr(function, "__name__", "model").strip("<>")
    return Model(name, None, function)


def file_model(reference: str, base: Path = Path()) -> Model:
    """The model that `file.py:function` names. The file is read, and not executed."""
    file, _, function = reference.rpartition(":")
    if not file.endswith(".py") or not function.isidentifier():
        raise InputError(f"{quoted(reference)}: name a model as file.py:function.")
    path = (base / Path(file).expanduser()).absolute()
    folder, sources, libraries = path.parent, {}, set()
    waiting = [path]
    while waiting:
        path = waiting.pop()
        if (relative := path.relative_to(folder).as_posix()) in sources:
            continue
        check_file(path, MAX_BYTES)
        sources[relative] = path.read_bytes()
        for module in _imports(path, sources[relative], relative):
            if module[0] in sys.stdlib_module_names:
                continue
            beside = list(_files_of(folder, module))
            waiting.extend(beside)
            if not beside and not (folder / module[0]).is_dir():
                libraries.add(module[0])
    main = Path(file).name
    return Model(
        name=Path(file).stem if function in ("model", "build", "make") else function,
        reference=f"{main}:{function}",
        target=f"{main}:{function}",
        versions=module_versions(libraries),
        folder=folder,
        sources=dict(sorted(sources.items())),
    )


def _imports(path: Path, source: bytes, relative: str) -> Iterator[list[str]]:
    """The dotted name, split, of everything that a file may import."""
    try:
        tree = ast.parse(source, path)
    except (SyntaxError, ValueError) as error:
        line = f", line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        raise InputError(f"{path}{line}: not valid Python ({error.args[0]}).") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = relative.split("/")[: -node.level] if node.level else []
            package += node.module.split(".") if node.module else []
            yield from ([*package, alias.name] for alias in node.names)


def _files_of(folder: Path, module: list[str]) -> Iterator[Path]:
    """The files in `folder` that importing `module` executes."""
    for depth in range(1, len(module) + 1):
        stem = folder.joinpath(*module[:depth])
        yield from (
            path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()
        )


class _Sources(importlib.abc.MetaPathFinder, importlib.abc.SourceLoader):  # type: ignore[misc]
    """Imports the sources as they were read, also on a machine that lacks the files."""

    def __init__(self, folder: Path, sources: dict[str, bytes]) -> None:
        self.folder, self.sources = folder, sources
        self.paths: dict[str, str] = {}

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        if name in sys.stdlib_module_names:
            return None
        for relative in (f"{stem}/__init__.py", f"{stem}.py"):
            if relative in self.sources:
                return self.spec(name, relative)
        if any(relative.startswith(f"{stem}/") for relative in self.sources):
            self.paths[name] = stem
            return ModuleSpec(name, None, is_package=True)
        return None

    def spec(self, name: str, relative: str) -> ModuleSpec | None:
        self.paths[name] = relative
        # The stubs still ask for `load_module`, which Python has dropped.
        return importlib.util.spec_from_file_location(name, self.folder / relative, loader=self)  # type: ignore[arg-type]

    def get_filename(self, name: str) -> str:
        return str(self.folder / self.paths[name])

    def get_data(self, path: str) -> bytes:
        return self.sources[Path(path).relative_to(self.folder).as_posix()]

    def forget(self) -> None:
        sys.meta_path.remove(self)
        with suppress(ValueError):
            sys.path.remove(str(self.folder))
        for name in self.paths:
            sys.modules.pop(name, None)


def _execute(folder: Path, sources: dict[str, bytes], main: str) -> ModuleType:
    reads.watch()
    for earlier in [finder for finder in sys.meta_path if isinstance(finder, _Sources)]:
        earlier.forget()
    name = main.removesuffix(".py")
    if not name.isidentifier() or name in sys.modules or name in sys.stdlib_module_names:
        name = "earbench_model"
    finder = _Sources(folder, sources)
    sys.meta_path.insert(0, finder)
    sys.path.append(str(folder))  # for processes that the model starts
    spec = finder.spec(name, main)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    finder.exec_module(module)
    return module
