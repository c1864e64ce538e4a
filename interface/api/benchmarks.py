"""Find, load, describe and draft benchmarks."""

import logging
from collections.abc import Sequence
from pathlib import Path

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.registry import BenchmarkLike, built_in, load_benchmark
from earbench.benchmarks.schema import Spec, read_spec
from earbench.loaders.errors import InputError
from earbench.loaders.files import PathLike
lazy from earbench.benchmarks.drafts import Choices, Draft, default_name
lazy from earbench.loaders.outputs import write_own_file

_log = logging.getLogger(__name__)


def load(benchmark: BenchmarkLike) -> Benchmark:
    """Load a benchmark by its built-in name or from a YAML path, fetching its metadata if needed.

    Besides the checks that scoring makes, it looks for the same recording in train and test.
    """
    loaded = load_benchmark(benchmark)
    if loaded.spec.inputs.audio and loaded.spec.data.loader == "table":
        loaded.audio_paths()
    return loaded


def list_benchmarks() -> list[Spec]:
    """The built-in benchmarks' definitions. This reads no data."""
    return [read_spec(path) for path in built_in().values()]


def init(
    table: PathLike,
    out: PathLike | None = None,
    *,
    name: str | None = None,
    id: str | None = None,
    label: str | None = None,
    positive: str | None = None,
    cluster: str | None = None,
    by: Sequence[str] | str | None = None,
    nuisance: Sequence[str] | str | None = None,
    features: Sequence[str] | str | None = None,
    audio: str | None = None,
    audio_folder: PathLike | None = None,
    metadata: PathLike | None = None,
    on: str | None = None,
    split: str | None = None,
    test_size: float | None = None,
    kfold: int | None = None,
    secret: bool = False,
) -> Benchmark:
    """Draft a commented YAML for a table, log what was assumed, and load it.

    Whatever is not given is guessed. The YAML goes to `out`, or else to NAME.yaml.
    """
    if sum(way is not None for way in (split, test_size, kfold)) > 1:
        raise InputError("Give one of a split column, a test size and a number of folds.")
    choices = Choices(
        name=name,
        id=id,
        label=label,
        positive=positive,
        cluster=cluster,
        by=_names(by),
        nuisance=_names(nuisance),
        features=_names(features),
        audio=audio,
        audio_folder=Path(audio_folder) if audio_folder else None,
        metadata=Path(metadata) if metadata else None,
        on=on,
        split=split,
        test_size=test_size,
        kfold=kfold,
        secret=secret,
    )
    path = Path(out or f"{default_name(Path(f'{name}.yaml' if name else table))}.yaml")
    draft = Draft(Path(table), path.parent, choices)
    write_own_file(path, draft.text)
    for assumption in draft.assumptions:
        _log.info("Assumed %s.", assumption)
    try:
        return load(path)
    except InputError as error:
        raise InputError(f"{path} is written, but does not load yet. {error}") from None


def _names(given: Sequence[str] | str | None) -> list[str] | None:
    if given is None:
        return None
    names = given.split(",") if isinstance(given, str) else given
    return [name.strip() for name in names if name.strip()]
