"""What `bench info` says of a benchmark."""

from dataclasses import dataclass

import numpy as np

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.schema import Spec
from earbench.harness.shortcuts import Shortcut, benchmark_shortcuts
from earbench.stats.arrays import Ints


@dataclass(frozen=True)
class Size:
    """Items, and the clusters that they come from."""

    items: int
    clusters: int


@dataclass(frozen=True)
class Overview:
    """A benchmark's definition, with its sizes and its own shortcuts."""

    definition: Spec
    fingerprint: str
    size: Size
    features: int
    folds: list[dict[str, Size]]  # train and test
    classes: dict[str, Size]
    factors: dict[str, dict[str, Size]]  # of the test items, or of training if those are hidden
    shortcuts: list[Shortcut]


def overview_of(benchmark: Benchmark) -> Overview:
    """Count a benchmark's items, and probe its nuisances."""
    everything, clusters = np.arange(len(benchmark.ids)), benchmark.clusters

    def sizes(codes: Ints, names: tuple[str, ...], rows: Ints) -> dict[str, Size]:
        items = np.bincount(codes[rows], minlength=len(names)).tolist()
        pairs = np.unique(clusters[rows] * len(names) + codes[rows])
        held = np.bincount(pairs % len(names), minlength=len(names)).tolist()
        return dict(zip(names, map(Size, items, held, strict=True), strict=True))

    def size(rows: Ints) -> Size:
        return Size(len(rows), int(np.count_nonzero(np.bincount(clusters[rows]))))

    labelled = everything[benchmark.truth >= 0]
    counted = labelled if benchmark.spec.labels_hidden else np.unique(benchmark.test_rows)
    return Overview(
        definition=benchmark.spec,
        fingerprint=benchmark.fingerprint,
        size=size(everything),
        features=len(benchmark.feature_names),
        folds=[{"train": size(train), "test": size(test)} for train, test in benchmark.folds],
        classes=sizes(benchmark.truth, benchmark.classes, labelled),
        factors={name: sizes(*levels, counted) for name, levels in benchmark.factors.items()},
        shortcuts=benchmark_shortcuts(benchmark),
    )
