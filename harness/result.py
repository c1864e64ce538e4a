"""The result of scoring one entry: the one record that terminal, MLflow, site and LaTeX render.

It is strict JSON, and identical for identical input. `SCHEMA` versions its layout. `PROTOCOL`
versions the way its numbers are computed, and rises with any change that moves one.
"""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
lazy import pandas as pd

from earbench.harness.submission import Count, Submission

SCHEMA = 1
PROTOCOL = 1

Status = Literal["ok", "few_clusters", "undefined", "empty"]
Group = dict[str, str]
# The bounds keep arithmetic on a damaged file from overflowing.
Figure = Annotated[float, Meta(ge=-1e50, le=1e50)]


class Record(Struct, frozen=True, omit_defaults=True, kw_only=True, gc=False):
    """A part of a result. Fields at their default stay out of the JSON."""


class Reference(Record, frozen=True):
    """A figure from the literature."""

    name: str
    metric: str
    value: Figure
    note: str = ""
    official: bool = False  # it is the challenge's official figure, not the metric overall


class Breakdown(Record, frozen=True):
    """A factor or an intersection, and the metric that best describes its cells.

    That is the ranking metric, unless cells with one class call for another. In a `per_cluster`
    breakdown each cell is one cluster, so it has quantiles in place of intervals.
    """

    factors: tuple[str, ...]
    metric: str
    per_cluster: bool = False


class BenchmarkCard(Record, frozen=True, kw_only=True):
    """What a reader of a result needs to know of its benchmark."""

    name: str
    version: Count
    fingerprint: str
    classes: tuple[str, ...]
    metrics: tuple[str, ...]  # the first one ranks
    items: Count
    clusters: Count
    folds: Count
    breakdowns: tuple[Breakdown, ...] = ()
    headline: tuple[str, ...] = ()
    nuisances: tuple[str, ...] = ()
    positive: str | None = None
    cluster: str | None = None
    title: str = ""
    description: str = ""
    licence: str = ""
    url: str = ""
    citations: tuple[str, ...] = ()
    published: tuple[Reference, ...] = ()
    synthetic: bool = False
    # Above zero, the test labels are secret and smaller cells are never published.
    min_items: Count = 0
    min_clusters: Count = 0


class Cell(Record, frozen=True):
    """One metric on the items of one group. The aggregated cell's group is empty."""

    group: Group
    metric: str
    value: Figure | None
    low: Figure | None
    high: Figure | None
    items: Count
    clusters: Count
    status: Status
    reason: str | None = None
    folds: tuple[Figure | None, ...] = ()  # aggregated cell only: each fold's value
    runs: tuple[Figure | None, ...] = ()  # each run's value


class Summary(Record, frozen=True):
    """One statistic over the cells of a breakdown.

    `statistic` is `worst`, `gap`, `std`, `heterogeneity`, `quantiles`,
    `equalized_odds_difference` or `demographic_parity_difference`.
    """

    factors: tuple[str, ...]
    metric: str
    statistic: str
    group: Group | None  # worst: the cell; quantiles: the part of the breakdown that they cover
    value: Figure | None
    low: Figure | None
    high: Figure | None
    p_value: Figure | None
    complete: bool
    left_out: tuple[Group, ...] = ()
    reason: str | None = None
    chance: Figure | None = None  # gap: what equal groups of these sizes would show on average
    quantiles: tuple[Figure, ...] = ()  # minimum, quartiles and maximum


class Probe(Record, frozen=True):
    """One question about one nuisance.

    `probe` is `shortcut`, `margin`, `matched`, `matched_auc`, `reliance`, `consistency`,
    `counterfactual` (the share of changed decisions) or `counterfactual_change` (in the metric).
    For the last two, `nuisance` is the condition's name.
    """

    nuisance: str
    probe: str
    value: Figure | None
    low: Figure | None
    high: Figure | None
    p_value: Figure | None
    status: Status
    flagged: bool  # significant after correcting for the number of nuisances
    metric: str | None = None
    reason: str | None = None
    clusters: Count | None = None
    class_clusters: dict[str, Count] = {}  # matched: the clusters that remain, by class
    folds: tuple[Figure | None, ...] = ()


class Headline(Record, frozen=True):
    """The ranking metric's worst cell and largest gap over all the headline factors."""

    worst: Summary | None
    gap: Summary | None
    above_chance: bool  # only such entries are ranked by gap


class OfficialFigure(Record, frozen=True):
    """The figure that the data's own challenge reports."""

    name: str
    metric: str
    value: Figure | None
    low: Figure | None
    high: Figure | None


class Null(Record, frozen=True):
    """The ranking metric after training on permuted labels, for each run and fold."""

    values: tuple[Figure, ...]
    median: Figure
    p_value: Figure


class LeaveOut(Record, frozen=True):
    """A cell's ranking metric without each of its clusters, which pairs it with other entries.

    `clusters` numbers them, or fixed blocks of them where they run to thousands.
    """

    group: Group
    clusters: tuple[Count, ...]
    values: tuple[Figure, ...]


class Result(Record, frozen=True, kw_only=True):
    """Everything that scoring found."""

    schema: Count
    protocol: Count
    benchmark: BenchmarkCard
    entry: Submission
    runs: Count
    predictions: str  # a digest of what was predicted, whatever the file's form
    headline: Headline
    cells: tuple[Cell, ...]
    summaries: tuple[Summary, ...]
    probes: tuple[Probe, ...]
    findings: tuple[str, ...]
    # Truth by decision, pooled over folds, mean over runs.
    confusion: tuple[tuple[Figure, ...], ...]
    leave_out: tuple[LeaveOut, ...]
    official: OfficialFigure | None = None
    null: Null | None = None
    options: dict[str, str] = {}  # an author's own questions; any keeps it off the leaderboard
    coverage: dict[str, Count] = {}  # with `subset`: predicted, expected and extra items
    files: dict[str, str] = {}  # a digest of each file of the entry, which shows later edits

    @property
    def ranking_metric(self) -> str:
        """The metric that ranks entries on this benchmark."""
        return self.benchmark.metrics[0]

    @property
    def board(self) -> tuple[str, int, int, str]:
        """Results are ranked together only where this is equal."""
        card = self.benchmark
        return card.name, card.version, self.protocol, card.fingerprint

    def cell(self, metric: str | None = None, /, **group: str) -> Cell:
        """One cell, such as `result.cell("accuracy", city="paris")`; by default the ranking one."""
        metric = metric or self.ranking_metric
        for cell in self.cells:
            if cell.metric == metric and cell.group == group:
                return cell
        raise KeyError(f"The result has no {metric} for {group or 'all items'}.")

    def cells_of(self, factors: tuple[str, ...], metric: str) -> list[Cell]:
        """A breakdown's cells for one metric, in level order."""
        return [c for c in self.cells if c.metric == metric and tuple(c.group) == factors]

    def summary(self, factors: tuple[str, ...], metric: str, statistic: str) -> Summary | None:
        """A breakdown's summary, if the result has it."""
        wanted = (factors, metric, statistic)
        return next(
            (s for s in self.summaries if (s.factors, s.metric, s.statistic) == wanted), None
        )

    def probe(self, nuisance: str, probe: str) -> Probe | None:
        """A nuisance's probe, if the result has it."""
        return next((p for p in self.probes if (p.nuisance, p.probe) == (nuisance, probe)), None)

    def to_json(self) -> str:
        """The result as `result.json` holds it: one line for each cell, summary and probe."""
        parts = []
        for key, value in msgspec.to_builtins(self).items():
            if isinstance(value, list | tuple) and value:
                text = b"[\n  " + b",\n  ".join(map(msgspec.json.encode, value)) + b"\n ]"
            else:
                text = msgspec.json.encode(value)
            parts.append(f' "{key}": {text.decode()}')
        return "{\n" + ",\n".join(parts) + "\n}\n"

    def to_frame(self) -> pd.DataFrame:
        """One row for each cell: a column for each factor, then the metric and its figures."""
        names = ["metric", "value", "low", "high", "items", "clusters", "status", "reason"]
        figures = pd.DataFrame({name: [getattr(c, name) for c in self.cells] for name in names})
        groups = pd.DataFrame([cell.group for cell in self.cells])
        groups.columns = [f"{name}_group" if name in names else name for name in groups.columns]
        return pd.concat([groups, figures], axis="columns")

    def __repr__(self) -> str:
        cell = self.cell()
        return f"<Result {self.entry.name} on {self.benchmark.name}: {cell.metric} {cell.value}>"

    def _repr_html_(self) -> str:
        shown = {b.factors: b.metric for b in self.benchmark.breakdowns if not b.per_cluster}
        rows = [not c.group or shown.get(tuple(c.group)) == c.metric for c in self.cells]
        frame = self.to_frame()[rows].dropna(axis="columns", how="all").fillna("")
        return frame.to_html(index=False, float_format="{:.3f}".format)
