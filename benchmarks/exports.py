"""What both kinds of export share: which columns leave the building, and under which names."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from rich.console import Console
from rich.progress import track

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.schema import Inputs
from earbench.loaders.columns import folded

File = tuple[str, bytes | str]  # a relative path and its content


class Layout:
    """The columns that the YAML names, features aside. No other column is ever exported."""

    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark, spec = benchmark, benchmark.spec
        named = [spec.id, spec.label, spec.cluster, spec.parallel, *spec.factors, *spec.nuisances]
        self.columns = list(dict.fromkeys(self.name_of(name) for name in named if name))
        self.id, self.label = self.columns[:2]
        self.audio = self.free_name("audio")

    def name_of(self, column: str) -> str:
        """A column's name as the table spells it."""
        return str(self._benchmark.column(column).name)

    def free_name(self, wanted: str) -> str:
        """A name for a new column."""
        taken = {*map(folded, (*self.columns, *self._benchmark.feature_names))}
        while wanted in taken:
            wanted += "_"
        return wanted

    def feature_inputs(self, columns: Iterable[str]) -> Inputs:
        """The YAML's patterns, unless they would match a new column among `columns`."""
        inputs, features = self._benchmark.spec.inputs, self._benchmark.feature_names
        others = {*columns} - {*features}
        if any(
            fnmatchcase(folded(name), folded(glob)) for name in others for glob in inputs.features
        ):
            return Inputs(features=tuple(features))
        return inputs


def with_progress[Item](items: Sequence[Item], description: str) -> Iterable[Item]:
    """`items`, with a progress bar on a terminal."""
    console = Console(stderr=True)
    return track(items, description, console=console, disable=not console.is_terminal)
