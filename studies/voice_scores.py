"""The voice paper's tables of scores, computed as its authors' outputs were."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
lazy import pandas as pd
lazy from sklearn.model_selection import train_test_split

from earbench.loaders import uvfp
from earbench.loaders.columns import numbers
from earbench.loaders.tables import read_table
from earbench.studies.audit_ablations import top_designs, without_level
from earbench.studies.audit_fits import Design, keep_rows, summarise
from earbench.studies.audit_mitigation import NOTHING, THRESHOLDS, mitigation_designs, variant_name
from earbench.studies.audit_raters import rated_items, rated_rows
from earbench.studies.audit_redundancy import reduced_design
from earbench.studies.audit_study import Study
from earbench.studies.voice_published import TOP_FIVE, published_scores

# The paper's models were unseeded, and SGD's scores vary most.
TOLERANCE, SGD_TOLERANCE = 0.03, 0.06
_FIRST_RATING_SEED = 42


def compare_scores(studies: Mapping[str, Study]) -> pd.DataFrame:
    """Every published row beside ours. `studies` are the three tasks', selecting on all rows."""
    reading = studies["reading"]
    with reading.working():
        trials = reading.fit(published_designs(studies), "Published rows")
    published = published_scores().rename(
        columns={"median": "published", "p5": "published_p5", "p95": "published_p95"}
    )
    rows = published.merge(summarise(trials, "task", "variant"), validate="one_to_one")
    difference = rows["median"] - rows["published"]
    allowed = np.where(rows["model"] == "sgd", SGD_TOLERANCE, TOLERANCE)
    return rows.assign(difference=difference, within=difference.abs() <= allowed)


def published_designs(studies: Mapping[str, Study]) -> dict[tuple[str, str], Design]:
    """The design behind each published task and variant."""
    designs = {
        (task, variant): design
        for task, study in studies.items()
        for variant, design in _task_designs(task, study)
    }
    mitigated = mitigation_designs(studies["reading"])
    designs["reading-trimmed", "all"] = mitigated["level", NOTHING]
    for threshold in THRESHOLDS:
        variant = f"without-intensity-correlates-{threshold}"
        designs["reading-trimmed", variant] = mitigated["level", variant_name(threshold, own=False)]
    return designs | {("ratings", name): d for name, d in _rating_designs(studies["reading"])}


def _task_designs(task: str, study: Study) -> Iterator[tuple[str, Design]]:
    benchmark = study.benchmark
    yield "independent", reduced_design(study)
    tops = top_designs(study.design, [TOP_FIVE[task]] * len(benchmark.folds))
    yield "top5", tops["top five"]
    yield "without-top5", tops["without top five"]
    yield "without-ipad", without_level(benchmark, "device", "ipad")
    # The authors' tables of duration and CPP lack one patient's vowels, which moves their folds.
    measured = keep_rows(benchmark, benchmark.column("duration").notna())
    yield "duration-only", Design.of(measured, measured.features(["duration"]))
    yield "cpp-only", Design.of(measured, measured.features(uvfp.CPP_COLUMNS))


def _rating_designs(study: Study) -> Iterator[tuple[str, Design]]:
    """Models on the authors' own means of all three clinicians, split as the authors did."""
    plan = study.plan.ratings
    assert plan
    (path,) = uvfp.voice_files(uvfp.MEAN_RATINGS)
    table = read_table(path, [plan.item])
    rows = rated_rows(study.rated, pd.Index(table[plan.item]), plan.suffix)
    rated = rated_items(study.rated, rows)
    means = pd.DataFrame({scale: numbers(table[scale], path) for scale in plan.scales}, rows)
    positions = np.argsort(np.argsort(rows))
    splits = [
        tuple(train_test_split(positions, test_size=0.2, random_state=_FIRST_RATING_SEED + fold))
        for fold in range(len(rated.folds))
    ]
    for name, scales in plan.sets.items():
        yield name, replace(Design.of(rated, means.sort_index()[list(scales)]), splits=splits)
