"""An audit in a few sentences, by fixed rules."""

from collections.abc import Iterator

from earbench.harness.result import Result
from earbench.stats.jackknife import ALPHA
from earbench.studies.audit_ablations import audit_ablations
from earbench.studies.audit_importance import audit_importance
from earbench.studies.audit_mitigation import (
    NOTHING,
    THRESHOLDS,
    audit_mitigation,
    closest_correlation,
    probe_trial,
)
from earbench.studies.audit_models import audit_models, reduced_trials
from earbench.studies.audit_redundancy import chosen_threshold, reduced_design
from earbench.studies.audit_study import Study, nuisance_table, step


@step
def audit_findings(study: Study) -> list[str]:
    """What the audit found."""
    scores = audit_models(study).scores
    best = scores.sort_values("median", ascending=False, kind="stable").iloc[0]
    verdict = "beats" if best["p_value"] < ALPHA else "does not clearly beat"
    found = [
        f"At threshold {chosen_threshold(study)}, {reduced_design(study).size:g} of "
        f"{study.features.shape[1]:,} features remain. On them {best['model']} does best, at "
        f"{best['median']:.0%}, which {verdict} its {best['null']:.0%} on permuted labels "
        f"(p = {best['p_value']:.3f}).",
        f"The most important features are {', '.join(audit_importance(study).top)}.",
    ]
    result = probe_trial(best["model"], reduced_trials(study)[best["model"]])
    nuisances = [
        text
        for name in study.benchmark.nuisances
        if (text := " ".join(_nuisance(study, name, result)))
    ]
    if not study.benchmark.nuisances:
        nuisances = ["The benchmark names no nuisances, so no shortcut was looked for."]
    elif all(p.p_value is None for p in result.probes if p.probe == "shortcut") and not nuisances:
        nuisances = ["There are too few clusters to look for a shortcut."]
    return [
        *found,
        *(nuisances or ["No shortcut or reliance was detected."]),
        *mitigation_findings(study),
    ]


def mitigation_findings(study: Study) -> Iterator[str]:
    """For each mitigated nuisance and variant, the best score and which models still follow it."""
    scores = audit_mitigation(study).scores
    for (nuisance, dropped), rows in scores.groupby(["nuisance", "dropped"], sort=False):
        start = "With all features" if dropped == NOTHING else f"Without its {dropped}"
        tested = rows["p_value"].count()
        follow = (
            f"{rows['flagged'].sum()} of {tested} models follow it"
            if tested
            else "reliance cannot be tested"
        )
        yield (
            f"Mitigating {nuisance} on {study.matched.name}. {start} ({rows['features'].iloc[0]:g} "
            f"left), the best score is {rows['median'].max():.0%} and {follow}."
        )


def _nuisance(study: Study, name: str, result: Result) -> Iterator[str]:
    shortcut, reliance = result.probe(name, "shortcut"), result.probe(name, "reliance")
    if shortcut and shortcut.flagged:
        scores = audit_ablations(study)
        alone = scores["median"][scores["variant"] == f"{name} alone"].max()
        yield f"Shortcut: {name} alone scores {alone:.0%}."
        top = audit_importance(study).top
        closeness = closest_correlation(study.features[top], nuisance_table(study.benchmark, name))
        if carriers := [
            n for n, value in zip(top, closeness, strict=True) if value >= THRESHOLDS[-1]
        ]:
            yield f"Top features that correlate with it: {', '.join(carriers)}."
    if reliance and reliance.flagged:
        yield f"Among items of one class, the outputs of {result.entry.name} follow {name}."
