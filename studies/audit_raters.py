"""People's ratings: how right they are, how far they agree, and what models make of them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
lazy import pandas as pd

from earbench.benchmarks.benchmark import Benchmark
from earbench.loaders.columns import folded, texts
from earbench.loaders.errors import InputError, examples, quoted
from earbench.loaders.ratings import Ratings, read_ratings
from earbench.stats.agreement import ICC_FORMS, complete, intraclass_correlations, lights_kappa
from earbench.stats.arrays import Ints
from earbench.studies.audit_fits import Design, keep_rows, summarise
from earbench.studies.audit_plan import RatingsPlan
from earbench.studies.audit_study import Study, fitting_obstacle, step

ABOVE_YES = "decision above the first yes: yes"


@dataclass(frozen=True, eq=False)
class Raters:
    """`ratings` is indexed by rater and by the item's row in the benchmark."""

    ratings: pd.DataFrame
    cleaning: pd.DataFrame
    decisions: pd.DataFrame
    agreement: pd.DataFrame
    models: pd.DataFrame


@step
def clean_ratings(study: Study) -> Ratings:
    """The plan's ratings by rater and benchmark row, with decisions as 0 or 1."""
    plan = _ratings_plan(study)
    files = {rater: Path(file) for rater, file in plan.files.items()}
    values, cleaning = read_ratings(files, plan.item, plan.scales)
    raters, items = (values.index.get_level_values(level) for level in ("rater", "item"))
    rows = rated_rows(study.rated, items, plan.suffix)
    values.index = pd.MultiIndex.from_arrays([raters, rows], names=["rater", "row"])
    if (twice := items[values.index.duplicated()]).size:
        raise InputError(f"The ratings spell one item in two ways: {examples(twice)}.")
    if plan.decision:
        above = values[plan.decision] - plan.scales[plan.decision][0]
        cleaning.loc[ABOVE_YES] = (above > 1).groupby(level="rater").sum()
        values[plan.decision] = np.sign(above)
    if obstacle := fitting_obstacle(rated_items(study.rated, rows)):
        raise InputError(f"Among the rated items, {obstacle}")
    return Ratings(values, cleaning)


@step
def audit_raters(study: Study) -> Raters:
    """Score each rater, measure their agreement, and fit the models on their mean ratings."""
    plan, benchmark = _ratings_plan(study), study.rated
    values, cleaning = clean_ratings(study)
    means = values.groupby(level="row").mean()
    rated = rated_items(benchmark, means.index.to_numpy())
    others = [scale for scale in plan.scales if scale != plan.decision]
    sets = plan.sets or ({"all scales": tuple(others)} if others else {})
    designs = {name: Design.of(rated, means[sorted({*scales})]) for name, scales in sets.items()}
    return Raters(
        values,
        cleaning,
        _decisions(values[plan.decision].dropna(), benchmark) if plan.decision else pd.DataFrame(),
        _agreement(values, plan.decision),
        summarise(study.fit(designs, "Ratings"), "scales"),
    )


def rated_rows(benchmark: Benchmark, items: pd.Index, suffix: str) -> Ints:
    """Each rated item's row in the benchmark. A rated cluster is stood for by its first row."""
    names = [folded(item).removesuffix(folded(suffix)) for item in items]
    columns = [name for name in (benchmark.spec.id, benchmark.spec.cluster) if name]
    unknown: list[list[str]] = []
    for column in columns:
        keys = texts(benchmark.column(column)).map(folded).to_numpy()
        rows = pd.Series(np.arange(len(keys))).groupby(keys).first().reindex(names)
        unknown.append(list(items[rows.isna().to_numpy()].unique()))
        if not unknown[-1]:
            classes = pd.Series(benchmark.truth).groupby(keys).nunique()[names]
            if (mixed := items[classes.to_numpy() > 1]).size:
                raise InputError(
                    f"The rated {examples(mixed.unique())} hold more than one class. "
                    f"Rate items by {quoted(benchmark.spec.id)} instead."
                )
            return rows.to_numpy(np.intp)
    fewest = min(unknown, key=len)
    raise InputError(
        f"The ratings name {examples(fewest)}, which {benchmark.name} lacks in "
        f"{' and '.join(map(quoted, columns))}. If the names only end differently, give the "
        "ending as 'ratings.suffix'."
    )


def rated_items(benchmark: Benchmark, rows: Ints) -> Benchmark:
    """The benchmark on the rated rows alone."""
    return keep_rows(benchmark, np.isin(np.arange(len(benchmark.ids)), rows))


def _ratings_plan(study: Study) -> RatingsPlan:
    if study.plan.ratings is None:
        raise InputError(f"{study.benchmark.name} has no ratings. Name their files in a plan.")
    return study.plan.ratings


def _decisions(called: pd.Series, benchmark: Benchmark) -> pd.DataFrame:
    positive = benchmark.truth[called.index.get_level_values("row")] == benchmark.positive
    sensitivity = called.where(positive).groupby(level="rater").mean()
    specificity = 1 - called.where(~positive).groupby(level="rater").mean()
    columns = {
        "items": called.groupby(level="rater").size(),
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
    }
    return pd.DataFrame(columns)


def _agreement(values: pd.DataFrame, decision: str | None) -> pd.DataFrame:
    rows = {}
    for scale in values.columns:
        matrix = complete(values[scale].unstack("rater").to_numpy())
        found = (
            {"kappa": lights_kappa(matrix)}
            if scale == decision
            else intraclass_correlations(matrix)
        )
        rows[scale] = {"items": len(matrix)} | found
    table = pd.DataFrame(rows.values(), list(rows), ["items", "kappa", *ICC_FORMS])
    return table.rename_axis("scale")
