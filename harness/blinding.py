"""Cut one fold from a benchmark so that nothing but the inputs can tell a model the test labels."""

import hashlib
from typing import NamedTuple

import numpy as np

from earbench.benchmarks.benchmark import Benchmark
from earbench.harness.fitting import FoldData
from earbench.harness.inputs import Inputs
from earbench.harness.submission import CLEAN
from earbench.loaders.errors import InputError
from earbench.stats.arrays import Ints


class BlindFold(NamedTuple):
    """A fold's data, and the order that puts its answers back: `output.take(restore)`."""

    data: FoldData
    restore: Ints


def blind_fold(
    benchmark: Benchmark,
    inputs: Inputs,
    train_rows: Ints,
    test_rows: Ints,
    seed: int = 0,
    *,
    null: bool = False,
) -> BlindFold:
    """Training items in table order, and test items shuffled. `null` permutes the labels."""
    if not len(train_rows):
        raise InputError(
            f"{benchmark.name} has no training items. Add 'folds' to its YAML, such as "
            "'folds: {kfold: {count: 5}}'."
        )
    ids, listed = benchmark.ids, np.arange(len(test_rows))
    cluster_keys = benchmark.clusters[train_rows]
    if benchmark.aliases is not None:
        # Order everything as the participants' copy does, so that their entries can be rerun.
        ids = benchmark.aliases
        train_rows, listed = train_rows[ids[train_rows].argsort()], ids[test_rows].argsort()
        opaque = benchmark.opaque(benchmark.cluster_names, "cluster")
        cluster_keys = (
            np.array(opaque)[benchmark.clusters[train_rows]]
            if benchmark.spec.cluster
            else np.arange(len(train_rows))
        )
    # A model knows its seed but never the ids, so it cannot undo the shuffle.
    unseen = hashlib.sha256("\0".join(ids[test_rows[listed]].tolist()).encode()).digest()
    random = np.random.RandomState([seed, *np.frombuffer(unseen, "<u4")])
    order = listed[random.permutation(len(test_rows))]
    clusters = np.unique(cluster_keys, return_inverse=True)[1]
    groups = random.permutation(clusters.max() + 1)[clusters]
    labels = benchmark.truth[train_rows]
    factors = {}
    for name in dict.fromkeys([*benchmark.spec.headline, *benchmark.factors]):
        codes, names = benchmark.factors[name]
        present, codes = np.unique(codes[train_rows], return_inverse=True)
        factors[name] = codes, tuple(names[code] for code in present)
    conditions = (CLEAN,) if null else (CLEAN, *inputs.conditions)
    data = FoldData(
        train=inputs.take(train_rows, CLEAN),
        labels=permute_by_cluster(labels, clusters, random) if null else labels,
        tests={name: inputs.take(test_rows[order], name) for name in conditions},
        groups=groups,
        factors=factors,
        adapt=inputs.adapt,
    )
    return BlindFold(data, np.argsort(order))


def permute_by_cluster(labels: Ints, clusters: Ints, random: np.random.RandomState) -> Ints:
    """Give each cluster the labels of a random other one, shuffled and repeated to fit its size.

    `clusters` counts from 0 without gaps. A cluster with one label gets one label.
    """
    sizes = np.bincount(clusters)
    starts = np.cumsum(sizes) - sizes
    donors = random.permutation(len(sizes))[clusters]
    giving, taking = (np.lexsort((random.random(len(labels)), clusters)) for _ in range(2))
    place = np.argsort(taking) - starts[clusters]
    permuted: Ints = labels[giving[starts[donors] + place % sizes[donors]]]
    return permuted
