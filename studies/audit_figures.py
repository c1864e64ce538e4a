"""The audit's figures. Each takes finished numbers and computes no statistic of the study."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from scipy.cluster import hierarchy
lazy import pandas as pd

from earbench.report.figures import GREY, MARKERS, PAGE_WIDTH, PALETTE, styled
from earbench.stats.arrays import Floats, Ints
from earbench.stats.jackknife import ALPHA
from earbench.studies.audit_importance import Importance

_SCORE = "Balanced accuracy"
_NAMED_FEATURES = 120
_RANKED_FEATURES = 15
_BINS = 30
_BARS = 12


@styled()
def clustermap(correlation: pd.DataFrame, top: Sequence[str]) -> Figure:
    """The matrix in the order of average-linkage clustering, with the top features marked."""
    count = len(correlation)
    figure = Figure(figsize=(9, 7.6) if count > 30 else (PAGE_WIDTH, 5.2))
    tree, axes = figure.subplots(1, 2, width_ratios=(1, 9))
    order = [0]
    if count > 1:
        links = hierarchy.linkage(correlation.to_numpy(), method="average", metric="euclidean")
        order = hierarchy.leaves_list(links).tolist()
        _draw_tree(tree, links, order)
    tree.set_ylim(count - 0.5, -0.5)
    tree.axis("off")
    values = correlation.to_numpy()[np.ix_(order, order)]
    image = axes.imshow(values, vmin=0, vmax=1, aspect="auto", interpolation="none")
    names = correlation.index[order]
    named = [at for at, name in enumerate(names) if count <= _NAMED_FEATURES or name in top]
    labels = [f"{n} ({top.index(n) + 1})" if n in top else n for n in names[named]]
    axes.set_yticks(named, labels, fontsize=min(9, 420 / max(len(named), 1)))
    axes.yaxis.tick_right()
    axes.tick_params(length=0)
    axes.set_xticks([])
    for label, name in zip(axes.get_yticklabels(), names[named], strict=True):
        if name in top:
            label.set(fontweight="bold", color=PALETTE[1])
    figure.colorbar(image, location="bottom", shrink=0.4, pad=0.01, label="Distance correlation")
    return figure


@styled()
def sweep_figure(scores: pd.DataFrame, chosen: float) -> Figure:
    """Each model's median against the threshold, with the number of features kept."""
    figure = Figure(figsize=(PAGE_WIDTH, 3.2))
    axes = figure.subplots()
    for index, (model, rows) in enumerate(scores.groupby("model", sort=False)):
        axes.plot(rows["threshold"], rows["median"], label=_legible(model), **_look(index))
    sizes = scores.groupby("threshold")["features"].first()
    axes.set_xticks(sizes.index, [f"{threshold}\n{size:g}" for threshold, size in sizes.items()])
    axes.axvline(chosen, color=GREY, linestyle=":", label="chosen")
    axes.set(xlabel="Threshold, and features kept", ylabel=_SCORE)
    axes.grid(axis="y")
    figure.legend(loc="outside right upper")
    return figure


@styled()
def null_figure(true: Mapping[str, Floats], null: Mapping[str, Floats], p: pd.DataFrame) -> Figure:
    """Scores on true and permuted labels, beside the matrix of p-values."""
    figure = Figure(figsize=(2.1 * max(len(true), 3), 3.4))
    spread, matrix = figure.subplots(1, 2, width_ratios=(4, 3))
    places, jitter = np.arange(len(true)), np.random.default_rng(0)
    for index, (label, scores) in enumerate({"true labels": true, "permuted": null}.items()):
        centres = places + 0.4 * index - 0.2
        counts = [len(values) for values in scores.values()]
        across = np.repeat(centres, counts) + jitter.uniform(-0.11, 0.11, sum(counts))
        every = np.concatenate(list(scores.values()))
        spread.scatter(across, every, s=7, alpha=0.6, label=label, **_look(index))
        medians = [np.median(values) for values in scores.values()]
        spread.hlines(medians, centres - 0.16, centres + 0.16, color="black")
    spread.set_xticks(places, list(true), rotation=20, ha="right")
    spread.set(ylabel=_SCORE, ylim=(0, 1.02))
    spread.legend(loc="lower center", ncols=2)
    matrix.imshow(p < ALPHA, cmap=ListedColormap(["#F1F3F5", "#9CCFEE"]), vmin=0, vmax=1)
    for (row, column), value in np.ndenumerate(p.to_numpy()):
        weight = "bold" if value < ALPHA else "normal"
        matrix.text(column, row, f"{value:.3f}", ha="center", va="center", fontweight=weight)
    matrix.set_xticks(places, list(true), rotation=20, ha="right")
    matrix.set_yticks(places, list(true))
    matrix.set_title("p: row beats column")
    return figure


@styled()
def rank_figure(importance: Importance) -> Figure:
    """The leading features' rank in each model, as parallel coordinates."""
    mean = importance.mean_rank.head(_RANKED_FEATURES)
    ranks = importance.ranks.loc[mean.index].assign(**{"overall order": np.arange(len(mean)) + 1})
    figure = Figure(figsize=(PAGE_WIDTH + 1.5, 4.6))
    axes = figure.subplots()
    for index, (name, row) in enumerate(ranks.iterrows()):
        look = _look(index) if name in importance.top else {"color": GREY, "linewidth": 0.6}
        axes.plot(np.arange(len(row)), row.to_numpy(), **look)
    # A logarithmic axis leaves room for the names where the ranks are close.
    axes.set_yscale("symlog", linthresh=_RANKED_FEATURES, linscale=0.7)
    ticks = [r for r in (1, 5, 10, 15, 20, 30, 50, 100, 300, 1000) if r <= ranks.to_numpy().max()]
    axes.set_yticks(ticks, list(map(str, ticks)))
    axes.set_xticks(range(ranks.shape[1]), list(ranks.columns))
    axes.set(ylabel="Rank (1 is the most important)", ylim=(ranks.to_numpy().max() * 1.05 + 0.5, 0))
    for place, name in enumerate(mean.index, 1):
        weight = "bold" if name in importance.top else "normal"
        axes.text(ranks.shape[1] - 0.9, place, name, va="center", fontsize=8, fontweight=weight)
    return figure


@styled()
def distribution_figure(
    panels: Mapping[str, pd.Series], truth: Ints, classes: Sequence[str]
) -> Figure:
    """Each column's distribution in each class: a histogram of numbers, or bars of levels."""
    columns = min(len(panels), 3 if len(panels) > 6 else 2)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(PAGE_WIDTH + 1, 2.1 * rows + 0.3))
    for place, (title, values) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        by_class = [values[truth == code].dropna() for code in range(len(classes))]
        numeric = pd.api.types.is_numeric_dtype(values)
        if numeric and values.nunique() > _BARS:
            edges = np.histogram_bin_edges(values.dropna(), _BINS)
            for index, part in enumerate(by_class):
                counts = np.histogram(part, edges)[0]
                axes.stairs(counts, edges, fill=True, alpha=0.55, color=_colour(index))
        else:
            _draw_bars(axes, by_class, values.value_counts().head(_BARS).sort_index().index)
        axes.set_title(title, fontsize=8.5)
        axes.set_ylabel("Count")
    keys = [figure.axes[0].fill([], [], color=_colour(i))[0] for i in range(len(classes))]
    figure.legend(keys, classes, loc="outside lower center", ncols=min(len(classes), 5))
    return figure


@styled()
def variants_figure(scores: pd.DataFrame, variant: str) -> Figure:
    """Medians with their 5th and 95th percentiles. A `published` column is drawn as ticks."""
    variants, models = scores[variant].unique(), scores["model"].unique()
    figure = Figure(figsize=(PAGE_WIDTH + 1, 0.9 + len(variants) * (0.14 + 0.09 * len(models))))
    axes = figure.subplots()
    for index, model in enumerate(models):
        rows = scores[scores["model"] == model]
        offset = 0.75 * ((index + 0.5) / len(models) - 0.5)
        down = pd.Index(variants).get_indexer(pd.Index(rows[variant])) + offset
        axes.hlines(down, rows["p5"], rows["p95"], color=_colour(index), linewidth=1)
        axes.scatter(rows["median"], down, s=16, label=_legible(model), **_look(index))
        if "published" in rows:
            label = "published" if index == len(models) - 1 else None
            axes.scatter(rows["published"], down, marker="|", color="black", label=label)
    axes.set_yticks(range(len(variants)), list(variants))
    axes.set(xlabel=_SCORE, ylim=(len(variants) - 0.5, -0.5))
    axes.grid(axis="x")
    figure.legend(loc="outside upper center", ncols=5)
    return figure


def _draw_tree(axes: Axes, links: Floats, order: list[int]) -> None:
    # SciPy's own drawing recurses once for each level, which a long chain of features exceeds.
    places, heights = np.argsort(order).tolist(), [0.0] * len(order)
    across, down = [], []
    for first, second, height in ((int(a), int(b), h) for a, b, h, _ in links):
        across += [heights[first], height, height, heights[second], np.nan]
        down += [places[first], places[first], places[second], places[second], np.nan]
        places.append((places[first] + places[second]) / 2)
        heights.append(height)
    axes.plot(across, down, color=GREY, linewidth=0.6)
    axes.invert_xaxis()


def _draw_bars(axes: Axes, by_class: list[pd.Series], levels: pd.Index) -> None:
    places, width = np.arange(len(levels)), 0.8 / len(by_class)
    for index, part in enumerate(by_class):
        counts = part.value_counts().reindex(levels, fill_value=0)
        axes.bar(places + (index + 0.5) * width - 0.4, counts, width, color=_colour(index))
    labels = [f"{level:.3g}" if isinstance(level, float) else str(level) for level in levels]
    axes.set_xticks(places, labels, rotation=45 if len(levels) > 4 else 0, fontsize=8)


def _colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def _look(index: int) -> dict[str, Any]:
    return {"color": _colour(index), "marker": MARKERS[index % len(MARKERS)]}


def _legible(name: object) -> str:
    """matplotlib leaves a label that starts with an underscore out of the legend."""
    return str(name).lstrip("_")
