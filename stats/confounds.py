"""What a nuisance alone achieves, and what is left of a score when the nuisance is held fixed."""

from dataclasses import replace

import numpy as np

from earbench.stats.arrays import Bools, Floats, Ints, compress, ratio
from earbench.stats.decision_metrics import balanced_accuracy
from earbench.stats.outcomes import Layout, Outcomes
from earbench.stats.partition import Partition, Strata


def class_shares(levels: Ints, level_count: int, labels: Ints, class_count: int) -> Floats:
    """For each level, each class's share once all classes are given the same size.

    The shortcut rule picks the largest. A level that was never seen gets equal shares.
    """
    flat = np.bincount(levels * class_count + labels, minlength=level_count * class_count)
    counts = flat.reshape(level_count, class_count)
    normalised = ratio(counts, counts.sum(axis=0), otherwise=0)
    return ratio(normalised, normalised.sum(axis=1, keepdims=True), otherwise=1 / class_count)


class Matching:
    """All rows, compared only with rows at the same level of a nuisance."""

    def __init__(self, overall: Layout, levels: Ints, level_count: int) -> None:
        self._strata = overall.cells.split(levels, level_count)
        self._layout = layout = Layout(self._strata, overall.truth)
        mixed = (layout.classes_present >= 2).astype(np.float64)
        self.rows: Bools = self._strata.totals(mixed)[self._strata.row_cell].astype(bool)
        self._weights = mixed
        if overall.truth.class_count == 2:
            ones, count = self._strata.sum(overall.truth.labels == 1), self._strata.count
            self._weights = ratio(ones * (count - ones), count, otherwise=0)
        folds = overall.truth.folds
        pairing = compress(folds * level_count + levels, (int(folds.max()) + 1) * level_count)[1]
        # AUC never pairs rows of different folds, so a fold for each level matches them.
        self.pairs = Layout(overall.cells, replace(overall.truth, folds=pairing))

    def balanced_accuracy(self, outcomes: Outcomes) -> Floats:
        """The tally of the mean within-level balanced accuracy. One-class levels drop out."""
        return weighted_mean(self._strata, balanced_accuracy(self._layout, outcomes), self._weights)


def weighted_mean(strata: Strata, values: Floats, weights: Floats) -> Floats:
    """The tally of a weighted mean over strata. A value may be NaN where its weight is zero."""
    weight = strata.pool(weights)
    total = strata.pool(np.where(weights > 0, values * weights, 0))
    return ratio(total, np.where(weight > 1e-9, weight, 0))


def agreement(cells: Partition, moments: Ints, levels: Ints, decisions: Ints) -> Floats:
    """The tally of the share of equal decisions, over pairs of one moment at different levels."""
    by_moment = cells.split(moments, int(moments.max()) + 1)
    level_count = int(levels.max()) + 1

    def pairs(groups: Strata) -> Floats:
        by_level = groups.split(levels, level_count)
        return groups.count**2 - by_level.pool(by_level.count**2)

    by_decision = by_moment.split(decisions, int(decisions.max()) + 1)
    equal = by_decision.pool(pairs(by_decision))
    return ratio(by_moment.pool(equal), by_moment.pool(pairs(by_moment)))
