"""What a metric is given: one run's outcomes, and the cells to compute it for.

Classes are coded from 0. A row is one prediction of one item in one fold.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from earbench.stats.arrays import Bools, Floats, Ints, in_pairs
from earbench.stats.partition import Partition, Strata

PROBABILITY_TOLERANCE = 1e-3
# With fewer clusters in a class, the jackknife cannot see how that class varies.
_MIN_CLASS_CLUSTERS = 3


@dataclass(frozen=True, eq=False)
class Truth:
    """The test rows' true classes and folds."""

    labels: Ints
    class_count: int
    folds: Ints
    positive: int | None = None


class Ranking(NamedTuple):
    """Rows in rising order of one class's score, and where that class's own rows stand in it."""

    rows: Ints
    targets: Ints
    ties: Ints  # two rows: where each target's run of equal scores starts, and where it ends


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One run's decisions, and its scores with a column for each class."""

    truth: Truth
    decisions: Ints
    scores: Floats | None = None

    @cached_property
    def correct(self) -> Floats:
        """1 for each right decision, else 0."""
        return np.asarray(self.decisions == self.truth.labels, dtype=np.float64)

    @cached_property
    def probabilities(self) -> Floats | None:
        """The scores, if every row of them is a probability distribution."""
        if self.scores is None or self.scores.min() < 0:
            return None
        off_by = np.abs(self.scores.sum(axis=1) - 1).max()
        # The small allowance keeps 0.333 + 0.333 + 0.333 inside the tolerance.
        return self.scores if off_by <= PROBABILITY_TOLERANCE + 1e-12 else None

    @cached_property
    def evidence(self) -> dict[int, Floats]:
        """The score that orders items for each class. Two classes need only one."""
        if self.scores is None:
            return {}
        if self.truth.class_count > 2:
            return dict(enumerate(self.scores.T))
        positive = 1 if self.truth.positive is None else self.truth.positive
        own, other = self.scores[:, positive], self.scores[:, 1 - positive]
        # Of two logits only the difference counts. Where rows have one sum, subtracting would add
        # nothing but rounding.
        sums = own + other
        same_sum = np.ptp(sums) <= 2.001 * PROBABILITY_TOLERANCE * np.abs(sums).max()
        return {positive: own if same_sum else own - other}

    @cached_property
    def rankings(self) -> list[Ranking]:
        """The rows sorted by each class's evidence, once for all breakdowns."""
        return list(in_pairs(self._rank, self.evidence, len(self.decisions)))

    def _rank(self, target: int) -> Ranking:
        values = np.ascontiguousarray(self.evidence[target])
        rows, ordered = np.argsort(values), np.sort(values)
        targets = np.flatnonzero((self.truth.labels == target)[rows])
        own = ordered[targets]
        ties = np.array([ordered.searchsorted(own), ordered.searchsorted(own, "right")])
        return Ranking(rows, targets, ties)


@dataclass(frozen=True, eq=False)
class Layout:
    """Cells, with the finer divisions of them that metrics and runs share."""

    cells: Partition
    truth: Truth

    @cached_property
    def by_class(self) -> Strata:
        """Each cell divided by true class."""
        return self.cells.split(self.truth.labels, self.truth.class_count)

    @cached_property
    def classes_present(self) -> Floats:
        """The tally of classes in the truth."""
        return self.by_class.pool((self.by_class.count > 0).astype(np.float64))

    @cached_property
    def by_fold(self) -> Strata:
        """Each cell divided by fold."""
        return self.cells.split(self.truth.folds, int(self.truth.folds.max()) + 1)

    def class_clusters(self, rows: Bools | None = None) -> Ints:
        """For each cell of `by_class`, the clusters that hold any of the marked rows."""
        by_class = self.by_class
        units = (
            by_class.unit_cell if rows is None else by_class.unit_cell[by_class.units_with(rows)]
        )
        return np.bincount(units, minlength=by_class.cell_count)

    def thin(self, rows: Bools | None = None) -> Bools:
        """Cells whose marked rows have two classes, one in too few clusters for an interval."""
        clusters = self.class_clusters(rows)
        cells, size = self.by_class.parent_cell[clusters > 0], self.cells.cell_count
        lacking = np.bincount(cells, clusters[clusters > 0] < _MIN_CLASS_CLUSTERS, size) > 0
        return np.asarray(lacking & (np.bincount(cells, minlength=size) == 2))
