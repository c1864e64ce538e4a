"""The voice paper's study on its own data, beside what it published."""

from collections.abc import Iterator, Mapping
from pathlib import Path

lazy import pandas as pd

from earbench.harness.runner import Runner
from earbench.report.page import Page
from earbench.report.tables import Field, Table, Value
from earbench.studies import audit_sections as sections
from earbench.studies.audit_figures import variants_figure
from earbench.studies.audit_findings import mitigation_findings
from earbench.studies.audit_fits import METRIC
from earbench.studies.audit_importance import audit_importance
from earbench.studies.audit_redundancy import audit_sweep, find_redundancy
from earbench.studies.audit_report import QUICK, check_start
from earbench.studies.audit_study import Report, Study
from earbench.studies.audit_tables import SPREAD, frame_table, ranges
from earbench.studies.voice_published import THRESHOLDS, TOP_FIVE
from earbench.studies.voice_scores import SGD_TOLERANCE, TOLERANCE, compare_scores

_DIFFERENCES = (
    "The paper's ROC AUC was computed from decisions, so it is balanced accuracy. The true ROC AUC "
    "stands beside it.",
    "Its test sets were drawn by participant, and not balanced between the groups.",
    "It selected features once, on all rows. The sweeps also select inside each training fold.",
    "It permuted labels by row. Here they are permuted by participant.",
    "Its mitigation dropped the correlates of the 14 intensity features, and kept those 14. "
    "Its text drops both. Both variants are shown.",
)


def paper_studies(runner: Runner, *, quick: bool) -> dict[str, Study]:
    """The three tasks, with features selected as the paper did."""
    return {
        task: Study(f"uvfp-{task}", selection="all", threshold=t, quick=quick, runner=runner)
        for task, t in THRESHOLDS.items()
    }


def write_reproduction(out: Path, runner: Runner, *, quick: bool, sweep: bool) -> Report:
    """The whole study as `index.html`, with its tables and figures beside it."""
    check_start(out, quick)
    studies = paper_studies(runner, quick=quick)
    reading = studies["reading"]
    scores = compare_scores(studies)
    findings = [
        *_score_findings(scores),
        *_feature_findings(studies),
        *mitigation_findings(reading),
    ]
    page = Page(
        "The voice paper, reproduced",
        "Identifying bias in models that detect vocal fold paralysis, by Low, Rao, Randolph, Song "
        "and Ghosh, computed again from their published features.",
        {"Folds": str(len(reading.benchmark.folds)), "Data": reading.benchmark.spec.url},
    )
    if quick:
        page.notice(f"{QUICK} The published medians are of 50 folds.")
    page.section("Findings")
    page.bullets(findings)
    page.section("Where the paper's text and outputs differ")
    page.bullets(_DIFFERENCES)
    _add_scores(page, scores, studies)
    for task, study in studies.items():
        _add_task(page, study, task)
    page.section("Mitigation")
    page.text("The published variant drops the correlates alone; the text also drops own features.")
    sections.mitigation_section(page, reading)
    page.section("Clinicians")
    page.text(
        "One clinician's published file covers 92 of the 151 recordings, so agreement here rests "
        "on fewer items than in the paper. The published rows above use the authors' own means."
    )
    sections.raters_section(page, reading)
    if sweep:
        _add_sweeps(page, studies)
    page.section("Citing the paper")
    page.code("\n".join(reading.benchmark.spec.citations))
    return Report(page.save(out), findings)


def _score_findings(scores: pd.DataFrame) -> Iterator[str]:
    yield (
        f"{scores['within'].sum()} of {len(scores)} published medians are matched within "
        f"{TOLERANCE} ({SGD_TOLERANCE} for sgd); the mean absolute difference is "
        f"{scores['difference'].abs().mean():.3f}."
    )


def _feature_findings(studies: Mapping[str, Study]) -> Iterator[str]:
    for task, study in studies.items():
        top = audit_importance(study).top
        shared = len(set(top) & set(TOP_FIVE[task]))
        yield f"On {task}, {top[0]} ranks first, and the top five share {shared} with the paper's."


def _add_scores(page: Page, scores: pd.DataFrame, studies: Mapping[str, Study]) -> None:
    page.section("Ours and the published")
    named = scores.assign(name=scores["task"] + ": " + scores["variant"])
    page.figure("published", variants_figure(named, "name"), f"{SPREAD}.")
    published = ranges(scores, "published", "published_p5", "published_p95")
    ours = ranges(scores, "median", "p5", "p95")
    rows: list[list[Field]] = [
        [
            *(row[key] for key in ("task", "variant", "model")),
            theirs,
            own,
            Value(row["difference"], METRIC, signed=True),
            "yes" if row["within"] else "no",
            row["roc_auc"],
        ]
        for row, theirs, own in zip(scores.to_dict("records"), published, ours, strict=True)
    ]
    header = ["task", "variant", "model", "published", "ours", "difference", "within", "ROC AUC"]
    caption = f"{SPREAD}. The top five here are the published ones."
    page.table(Table("published", caption, header, rows, stub=3))
    tops = [
        (task, place, name, order[place - 1], order.index(name) + 1)
        for task, study in studies.items()
        if (order := list(audit_importance(study).mean_rank.index))
        for place, name in enumerate(TOP_FIVE[task], 1)
    ]
    header = ["task", "rank", "published", "ours", "our rank of the published"]
    page.table(
        frame_table("top-five", "The top five features.", pd.DataFrame(tops, columns=header))
    )
    sizes = [
        {"task": task}
        | {str(t): len(names) for t, names in find_redundancy(s.benchmark).kept.items()}
        for task, s in studies.items()
    ]
    page.table(frame_table("sizes", "Features kept at each threshold.", pd.DataFrame(sizes)))


def _add_task(page: Page, study: Study, task: str) -> None:
    page.section(f"Task: {task}")
    for title, section in (
        ("Participants", sections.participants_section),
        ("Redundancy", sections.redundancy_section),
        ("Models and their nulls", sections.models_section),
        ("Feature importance", sections.importance_section),
    ):
        page.subsection(title)
        section(page, study, f"{task}-")


def _add_sweeps(page: Page, studies: Mapping[str, Study]) -> None:
    page.section("Threshold sweeps")
    in_folds = {
        task: Study(study.benchmark, models=study.models, quick=study.quick, runner=study.runner)
        for task, study in studies.items()
    }
    chosen = pd.DataFrame({"task": list(THRESHOLDS), "published": map(str, THRESHOLDS.values())})
    for name, group in (("all rows", studies), ("in folds", in_folds)):
        chosen[name] = [str(audit_sweep(study).threshold) for study in group.values()]
    page.table(frame_table("thresholds", "The threshold that the three-point rule picks.", chosen))
    for task, study in studies.items():
        page.subsection(f"Task: {task}")
        sections.sweep_section(page, study, f"{task}-all-rows-")
        sections.sweep_section(page, in_folds[task], f"{task}-in-folds-")
