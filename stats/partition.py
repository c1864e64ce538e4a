"""Sums over cells, with and without each cluster: all that a jackknife needs.

A *unit* is the part of one cluster that lies in one cell. A *tally* is a vector that holds a
quantity for every cell, followed by the same quantity for every unit's cell with that unit left
out. Arithmetic on tallies gives tallies, so a metric written once yields its value and all of its
leave-one-cluster-out values together, in time and memory linear in the rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earbench.stats.arrays import Bools, Floats, Ints, compress, sums


@dataclass(frozen=True, eq=False)
class Partition:
    """Rows divided into cells, and cells into units."""

    cell_count: int
    row_unit: Ints
    unit_cell: Ints

    @cached_property
    def row_cell(self) -> Ints:
        """Each row's cell."""
        return self.unit_cell[self.row_unit]

    @cached_property
    def narrow_row_unit(self) -> Ints:
        """`row_unit` in the fewest bytes, so that random reads of it stay in the cache."""
        return self.row_unit.astype(np.min_scalar_type(len(self.unit_cell)))

    @cached_property
    def count(self) -> Floats:
        """The tally of rows."""
        return self.tally(np.bincount(self.row_unit, minlength=len(self.unit_cell)))

    def sum(self, values: Floats | Bools) -> Floats:
        """The tally of a value given for each row."""
        return self.tally(np.bincount(self.row_unit, values, len(self.unit_cell)))

    def tally(self, unit_sums: Floats | Ints) -> Floats:
        """The tally of a value already summed within each unit."""
        totals = self.per_cell(unit_sums)
        return np.concatenate([totals, totals[self.unit_cell] - unit_sums])

    def per_cell(self, unit_values: Floats | Ints | Bools) -> Floats:
        """Each cell's sum of a value given for each unit."""
        return sums(self.unit_cell, unit_values, self.cell_count)

    def totals(self, tally: Floats) -> Floats:
        """A tally's value for each whole cell."""
        return tally[: self.cell_count]

    def without(self, tally: Floats) -> Floats:
        """A tally's value for each unit's cell, with that unit left out."""
        return tally[self.cell_count :]

    def shares(self, tally: Floats) -> Floats:
        """What each unit adds to a tally."""
        return self.totals(tally)[self.unit_cell] - self.without(tally)

    def units_with(self, rows: Bools) -> Bools:
        """Which units hold any of the marked rows."""
        found = np.zeros(len(self.unit_cell), dtype=bool)
        found[self.row_unit[rows]] = True
        return found

    def split(self, codes: Ints, size: int, rows: Ints | None = None) -> Strata:
        """Divide every cell by a code below `size`, given for each row or for each of `rows`."""
        units = self.row_unit if rows is None else self.row_unit[rows]
        unit_keys, row_unit = compress(units * size + codes, len(self.unit_cell) * size)
        parent_unit, unit_code = np.divmod(unit_keys, size)
        cell_keys, unit_cell = compress(
            self.unit_cell[parent_unit] * size + unit_code, self.cell_count * size
        )
        parent_cell, code = np.divmod(cell_keys, size)
        return Strata(len(cell_keys), row_unit, unit_cell, self, parent_cell, parent_unit, code)


@dataclass(frozen=True, eq=False)
class Strata(Partition):
    """A partition whose cells divide those of a coarser one. Only cells with rows exist."""

    parent: Partition
    parent_cell: Ints
    parent_unit: Ints
    code: Ints

    def pool(self, tally: Floats) -> Floats:
        """Add up a finite tally over the strata of each coarser cell."""
        parent = self.parent
        totals = np.bincount(self.parent_cell, self.totals(tally), parent.cell_count)
        shares = np.bincount(self.parent_unit, self.shares(tally), len(parent.unit_cell))
        return np.concatenate([totals, totals[parent.unit_cell] - shares])


@dataclass(frozen=True, eq=False)
class Cells(Partition):
    """A partition that knows each unit's cluster."""

    unit_cluster: Ints

    @classmethod
    def of(cls, cells: Ints, cell_count: int, clusters: Ints) -> Cells:
        """Partition rows by their cell and cluster codes. Units are in cluster order."""
        size = (int(clusters.max(initial=0)) + 1) * cell_count
        keys, row_unit = compress(clusters * cell_count + cells, size)
        unit_cluster, unit_cell = np.divmod(keys, cell_count)
        return cls(cell_count, row_unit, unit_cell, unit_cluster)

    @classmethod
    def whole(cls, clusters: Ints) -> Cells:
        """One cell of all rows."""
        return cls.of(np.zeros_like(clusters), 1, clusters)
