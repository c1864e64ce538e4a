"""Metrics of scores.

Each takes a layout and one run's outcomes, and returns a tally that is NaN where the metric is
undefined. AUC compares pairs within a fold only, since folds' scores come from different models.
"""

from functools import partial

import numpy as np

from earbench.stats.arrays import Floats, Ints, in_pairs, ratio, sums
from earbench.stats.outcomes import Layout, Outcomes, Ranking
from earbench.stats.partition import Strata

_SMALLEST_PROBABILITY = 1e-15


def log_loss(layout: Layout, outcomes: Outcomes) -> Floats:
    """The mean natural logarithm of the true class's probability, negated."""
    _, given = _probabilities(outcomes)
    losses = -np.log(np.clip(given, _SMALLEST_PROBABILITY, 1))
    return ratio(layout.cells.sum(losses), layout.cells.count)


def brier(layout: Layout, outcomes: Outcomes) -> Floats:
    """The mean squared error of the probabilities, halved for two classes as is usual."""
    probabilities, given = _probabilities(outcomes)
    errors = np.einsum("ij,ij->i", probabilities, probabilities) - 2 * given + 1
    scale = 2 if outcomes.truth.class_count == 2 else 1
    return ratio(layout.cells.sum(np.maximum(errors, 0) / scale), layout.cells.count)


def roc_auc(layout: Layout, outcomes: Outcomes) -> Floats:
    """The share of rightly ordered pairs, ties counting half.

    With more than two classes it is the mean, over the classes present, of each against the rest.
    """
    strata = layout.by_fold
    total, defined = np.zeros((2, len(layout.cells.count)))
    for tallies in in_pairs(partial(_wins, strata), outcomes.rankings, len(strata.row_unit)):
        wins, pairs = map(strata.pool, tallies)
        total += ratio(wins, pairs, otherwise=0)
        defined += pairs > 0
    return ratio(total, defined)


def _probabilities(outcomes: Outcomes) -> tuple[Floats, Floats]:
    """All probabilities, and those given to the true class."""
    probabilities, labels = outcomes.probabilities, outcomes.truth.labels
    assert probabilities is not None, "the registry checks this first"
    return probabilities, probabilities[np.arange(len(labels)), labels]


def _wins(strata: Strata, ranking: Ranking) -> tuple[Floats, Floats]:
    """The tallies of pairs in which the target's row outranks the other's, and of all pairs."""
    units = strata.narrow_row_unit[ranking.rows]
    target_units = units[ranking.targets]
    held = np.bincount(target_units, minlength=len(strata.unit_cell))
    targets = strata.tally(held)
    lost = _unit_wins(strata.unit_cell, units, np.arange(len(units)), target_units, ranking.ties)
    # Each pair is seen from both of its rows, so a cell's total is half of the sum.
    totals = strata.per_cell(lost) / 2
    mixed = (held > 0) & (held < strata.shares(strata.count))
    if mixed.any():
        # A pair inside one unit leaves with it only once.
        places, kept = np.flatnonzero(mixed[units]), mixed[target_units]
        alone = np.arange(len(lost))
        lost -= _unit_wins(alone, units, places, target_units[kept], ranking.ties[:, kept]) / 2
    wins = np.concatenate([totals, totals[strata.unit_cell] - lost])
    return wins, targets * (strata.count - targets)


def _unit_wins(unit_group: Ints, units: Ints, places: Ints, targets: Ints, ties: Ints) -> Floats:
    """The winning pairs that each unit's rows are part of, pairing rows of one group.

    `units` follows the ranking, and `places` picks the rows that take part. `targets` holds the
    unit of each target among them.
    """
    # A key is a group in its high bits and a place in its low ones, so sorting ranks each group.
    shift, size = len(units).bit_length(), int(unit_group.max()) + 1
    kind: type[np.integer] = np.uint32 if size << shift < 2**32 else np.int64
    bases = (unit_group << shift).astype(kind)
    keys = bases[units if len(places) == len(units) else units[places]]
    keys |= places.astype(kind)
    keys.sort()
    # Searching in rising order is several times faster.
    sought = bases[targets] | ties.astype(kind)
    order = np.argsort(sought[0])
    (low, high), targets = keys.searchsorted(sought.take(order, axis=1)), targets[order]
    groups = unit_group[targets]
    counts = np.bincount(groups, minlength=size)
    starts = keys.searchsorted(np.arange(size, dtype=kind) << shift)
    # Every row is beaten by the targets above it in its group, and by half of those tied with it.
    steps = np.concatenate([counts, np.full(2 * len(targets), -0.5)])
    above = sums(np.concatenate([starts, low, high]), steps, len(keys) + 1)
    np.cumsum(above, out=above)
    keys &= (1 << shift) - 1
    # A target beats the rows below it, less the targets among them: all but those above it.
    below = (low + high) / 2 - (starts + counts)[groups]
    return sums(units[keys], above[:-1], len(unit_group)) + sums(targets, below, len(unit_group))
