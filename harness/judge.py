"""Check and score entries on disk, loading each benchmark once."""

from contextlib import suppress
from pathlib import Path

import msgspec

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.registry import BenchmarkLike, built_in, load_benchmark, read_definition
from earbench.benchmarks.schema import Secret, read_spec
from earbench.harness.entries import Entry, stored_result
from earbench.harness.maintainers import MAINTAINERS_FILE
from earbench.harness.predictions import Predictions, read_predictions
from earbench.harness.questions import Questions, answer
from earbench.harness.result import Result
from earbench.harness.result_store import save_result, sealed_result
from earbench.loaders.errors import InputError, quoted, suggestion


class Judge:
    """Applies one set of questions to many entries."""

    def __init__(self, benchmark: BenchmarkLike | None, questions: Questions) -> None:
        self.questions = questions
        self._given = None if benchmark is None else questions.apply_to(load_benchmark(benchmark))
        self._loaded: dict[tuple[str, Path], Benchmark | InputError] = {}
        self._secrets: dict[tuple[str, Path | None], Secret | None] = {}

    def benchmark_of(self, entry: Entry) -> Benchmark:
        """The benchmark that the user gave, or else the one that the entry names."""
        name = entry.submission.benchmark
        if self._given is not None:
            # A path there is never followed, so it cannot contradict the user's choice.
            if name.lower() in ("", self._given.name.lower()) or name.endswith((".yaml", ".yml")):
                return self._given
            raise InputError(
                f"{entry.path} is an entry for {quoted(name)}, not {self._given.name}."
            )
        if not name:
            raise InputError(
                f"{entry.path} does not name its benchmark. Pass --benchmark, or put it in a "
                "folder with a submission.yaml."
            )
        key = (name, entry.tree)
        if key not in self._loaded:
            definition = _definition_named(name, entry)
            try:
                self._loaded[key] = self.questions.apply_to(load_benchmark(definition))
            except InputError as error:
                self._loaded[key] = error
        if isinstance(found := self._loaded[key], InputError):
            raise found
        return found

    def read(self, entry: Entry) -> tuple[Predictions, Predictions | None]:
        """An entry's checked predictions, and its null predictions. This needs no test labels."""
        benchmark, asked = self.benchmark_of(entry), self.questions

        def read(path: Path) -> Predictions:
            return read_predictions(path, benchmark, subset=asked.subset, threshold=asked.threshold)

        return read(entry.predictions), read(entry.null) if entry.null else None

    def score(self, entry: Entry, *, save: bool = True, force: bool = False) -> Result:
        """An entry's result. It is saved in the entry unless the questions are an author's own."""
        benchmark = self.benchmark_of(entry)
        stored = entry.result_path is not None and not self.questions.recorded()
        if stored and not force and (result := sealed_result(entry, benchmark)):
            return result
        # Digests come first, so that an edit during scoring shows as a stale result.
        files = entry.files if stored else {}
        predictions, null = self.read(entry)
        submission = msgspec.structs.replace(entry.submission, benchmark=benchmark.name)
        result = answer(benchmark, predictions, submission, self.questions, null)
        result = msgspec.structs.replace(result, files=files)
        if stored and save:
            save_result(entry, benchmark, result)
        return result

    def stored(self, entry: Entry) -> Result:
        """An entry's saved result, if its files and its benchmark's secrecy are as they were."""
        return self.still_public(stored_result(entry), entry.path, entry)

    def still_public(self, result: Result, source: object, entry: Entry | None = None) -> Result:
        """Refuse a result from before its labels became secret, if a YAML at hand says so."""
        card = result.benchmark
        if (key := (card.name, entry.tree if entry else None)) not in self._secrets:
            self._secrets[key] = self._declared_secret(card.name, entry)
        secret = self._secrets[key]
        if secret and (
            card.min_items < secret.min_items or card.min_clusters < secret.min_clusters
        ):
            raise InputError(
                f"{source} was scored before {quoted(card.name)} got its present 'secret' sizes. "
                "Run `bench score` on it again."
            )
        return result

    def _declared_secret(self, name: str, entry: Entry | None) -> Secret | None:
        if self._given is not None and self._given.name == name:
            return self._given.spec.secret
        with suppress(InputError):
            return read_definition(_definition_named(name, entry))[0].secret
        return None


def _definition_named(name: str, entry: Entry | None) -> Path:
    """The YAML with this name: built in, listed by the maintainers, or in the current folder."""
    known = built_in()
    if name.lower() in known:
        return known[name.lower()]
    paths = [entry.tree / path for path in entry.maintainers.benchmarks] if entry else []
    listed = {read_spec(path).name: path for path in paths}
    if name in listed:
        return listed[name]
    nearby = []
    if not entry or not Path.cwd().is_relative_to(entry.folder.resolve()):
        for path in Path().glob("*.y*ml"):
            with suppress(InputError):
                nearby += [path] if name in (read_spec(path).name, path.name) else []
    if len(nearby) == 1:
        return nearby[0]
    raise InputError(
        f"{entry and entry.path}: the benchmark {quoted(name)} is not built in, and an entry "
        "cannot point to a file. Pass --benchmark with its YAML, or list that under 'benchmarks' "
        f"in {MAINTAINERS_FILE}. {suggestion(name, [*known, *listed])}"
    )
