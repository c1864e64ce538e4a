"""What the models score with less: fewer features, other features, or fewer items."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
lazy import pandas as pd

from earbench.benchmarks.benchmark import Benchmark
from earbench.loaders.errors import InputError
from earbench.studies.audit_fits import Design, keep_rows, summarise
from earbench.studies.audit_importance import audit_importance
from earbench.studies.audit_plan import matching_columns
from earbench.studies.audit_redundancy import reduced_design
from earbench.studies.audit_study import Study, fitting_obstacle, nuisance_table, step

# A nuisance's level with one class is left out in a run of its own from this share of the items.
_NOTABLE_SHARE = 0.05

logger = logging.getLogger(__name__)


@step
def audit_ablations(study: Study) -> pd.DataFrame:
    """Scores with and without the top five, on each nuisance or set, and without subgroups."""
    benchmark, importance = study.benchmark, audit_importance(study)
    tops = importance.fold_tops
    if study.selection == "all":
        tops = [importance.top] * len(tops)
    designs = {"all features": study.design, "independent features": reduced_design(study)}
    designs |= top_designs(study.design, tops)
    for name in benchmark.nuisances:
        designs[f"{name} alone"] = Design.of(benchmark, nuisance_table(benchmark, name))
    for name, patterns in study.plan.feature_sets.items():
        table = benchmark.features(matching_columns(benchmark, patterns))
        designs[f"{name} features only"] = Design.of(benchmark, table)
    for name, level in _subgroups(study):
        try:
            designs[f"without {name} {level}"] = without_level(benchmark, name, level)
        except InputError as error:
            logger.warning("No models were fitted without %s %s: %s", name, level, error)
    return summarise(study.fit(designs, "Ablations"), "variant")


def top_designs(design: Design, tops: Sequence[Sequence[str]]) -> dict[str, Design]:
    """Each fold's top features alone, and all the others if there are any."""
    others = [[name for name in design.table.columns if name not in top] for top in tops]
    designs = {"top five": replace(design, columns=tops)}
    if all(others):
        designs["without top five"] = replace(design, columns=others)
    return designs


def without_level(benchmark: Benchmark, name: str, level: str) -> Design:
    """All features, on the items outside one level of a factor or a nuisance."""
    codes, levels = (benchmark.factors | benchmark.nuisances)[name]
    others = keep_rows(benchmark, codes != levels.index(level))
    if obstacle := fitting_obstacle(others):
        raise InputError(obstacle)
    return Design.of(others, others.features())


def _subgroups(study: Study) -> Iterator[tuple[str, str]]:
    if study.plan.without is not None:
        yield from ((name, level) for name, of in study.plan.without.items() for level in of)
        return
    truth = study.benchmark.truth
    for name, (codes, levels) in study.benchmark.nuisances.items():
        for code in np.flatnonzero(np.bincount(codes) >= _NOTABLE_SHARE * len(codes)):
            if np.ptp(truth[codes == code]) == 0:
                yield name, levels[code]
