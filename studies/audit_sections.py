"""The sections of an audit's page: one function for each step."""

import numpy as np
lazy import pandas as pd

from earbench.report.page import Page
from earbench.studies import audit_figures as figures
from earbench.studies.audit_ablations import audit_ablations
from earbench.studies.audit_importance import audit_importance, audit_top_features
from earbench.studies.audit_mitigation import audit_mitigation
from earbench.studies.audit_models import audit_models
from earbench.studies.audit_participants import describe_participants
from earbench.studies.audit_raters import audit_raters
from earbench.studies.audit_redundancy import audit_sweep, correlation_frame, find_redundancy
from earbench.studies.audit_study import Study, measured_nuisance
from earbench.studies.audit_tables import SPREAD, frame_table, score_table

SELECTED = {"fold": "inside each training fold", "all": "once on all rows, test rows included"}
# More classes than this get no clustermap of their own.
_MAPPED_CLASSES = 12


def participants_section(page: Page, study: Study, prefix: str = "") -> None:
    """The participants table, and each nuisance's distribution by class."""
    benchmark = study.benchmark
    table = describe_participants(benchmark).reset_index(names="count")
    caption = "Who is in the data. A level counts the clusters that have it."
    page.table(frame_table(f"{prefix}participants", caption, table))
    panels = {}
    for name, (codes, levels) in benchmark.nuisances.items():
        measured = measured_nuisance(benchmark, name)
        panels[name] = pd.Series(np.array(levels)[codes]) if measured is None else measured
    if panels:
        figure = figures.distribution_figure(panels, benchmark.truth, benchmark.classes)
        caption = "Nuisances by class. Where the classes differ, a model has a shortcut."
        page.figure(f"{prefix}nuisances", figure, caption)


def redundancy_section(page: Page, study: Study, prefix: str = "") -> None:
    """Clustermaps for all items and for each class, and the features kept at each threshold."""
    benchmark, top = study.benchmark, audit_importance(study).top
    redundancy = find_redundancy(benchmark)
    matrices = {"all": ("all items", redundancy.correlation)}
    for code, name in enumerate(benchmark.classes):
        if len(benchmark.classes) <= _MAPPED_CLASSES and (rows := benchmark.truth == code).any():
            matrix = correlation_frame(study.features[rows])
            matrices[f"class-{code + 1}"] = f"class {name}", matrix
    for key, (items, matrix) in matrices.items():
        caption = (
            f"Distance correlation between features in {items}, clustered by average linkage. "
            "The top five are marked with their rank."
        )
        page.figure(f"{prefix}clustermap-{key}", figures.clustermap(matrix, top), caption)
        table = frame_table("", "", matrix.reset_index(names="feature", allow_duplicates=True))
        page.files[f"tables/{prefix}correlation-{key}.csv"] = table.to_csv()
    names = redundancy.correlation.index.sort_values()
    kept = pd.DataFrame(
        {str(t): names.isin(chosen) for t, chosen in redundancy.kept.items()}, names
    )
    caption = "Features that the Independence Factor keeps on all rows, by threshold."
    page.table(
        frame_table(f"{prefix}kept", caption, kept.reset_index(names="feature")), folded=True
    )


def sweep_section(page: Page, study: Study, prefix: str = "") -> None:
    """Scores at the nine thresholds."""
    sweep = audit_sweep(study)
    caption = (
        f"Features selected {SELECTED[study.selection]}. {sweep.threshold} is the lowest threshold "
        "at which the best model is within three points of the best on all features."
    )
    page.figure(f"{prefix}sweep", figures.sweep_figure(sweep.scores, sweep.threshold), caption)
    scores = sweep.scores.astype({"threshold": str})
    page.table(score_table(f"{prefix}sweep", f"{SPREAD}, by threshold.", scores), folded=True)


def models_section(page: Page, study: Study, prefix: str = "") -> None:
    """The models against their nulls and each other."""
    models = audit_models(study)
    page.table(score_table(f"{prefix}models", f"{SPREAD}, on the kept features.", models.scores))
    folds, nulls = (len(next(iter(scores.values()))) for scores in (models.true, models.null))
    caption = (
        "Left: every fit, and the medians. Right: the share of a column's scores that reach the "
        "row's mean, with one added to both counts; the diagonal tests a model against its own "
        f"null. No p can be under {1 / (folds + 1):.3f}, or {1 / (nulls + 1):.3f} on the diagonal."
    )
    figure = figures.null_figure(models.true, models.null, models.p_values)
    page.figure(f"{prefix}nulls", figure, caption)
    p_values = models.p_values.reset_index(names="model", allow_duplicates=True)
    page.table(frame_table(f"{prefix}p-values", "Empirical p-values.", p_values), folded=True)
    fits = [
        (model, labels, score)
        for labels, by_model in (("true", models.true), ("permuted", models.null))
        for model, scores in by_model.items()
        for score in scores.tolist()
    ]
    frame = pd.DataFrame(fits, columns=["model", "labels", "balanced accuracy"])
    page.files[f"tables/{prefix}fits.csv"] = frame_table("", "", frame).to_csv()


def importance_section(page: Page, study: Study, prefix: str = "") -> None:
    """SHAP ranks across models, and each top feature alone."""
    benchmark, importance, alone = (
        study.benchmark,
        audit_importance(study),
        audit_top_features(study),
    )
    caption = (
        "Rank by mean absolute SHAP value in each model. The overall order is by mean rank, "
        "weighted by the models' scores. A feature also stands for those that it made redundant."
    )
    page.figure(f"{prefix}ranks", figures.rank_figure(importance), caption)
    table = pd.concat([importance.mean_rank.rename("mean rank"), importance.weighted], axis=1)
    table = table.reset_index(names="feature", allow_duplicates=True)
    caption = "Each feature's share of a model's mean absolute SHAP value, times the model's score."
    page.table(frame_table(f"{prefix}importance", caption, table), folded=True)
    panels = {
        f"{name}\nalone: {score:.1%}": study.features[name]
        for name, score in zip(alone["feature"], alone["median"], strict=True)
    }
    figure = figures.distribution_figure(panels, benchmark.truth, benchmark.classes)
    page.figure(f"{prefix}top-features", figure, "The top five features by class.")
    page.table(score_table(f"{prefix}top-features", f"{SPREAD}, on one feature.", alone))


def ablations_section(page: Page, study: Study) -> None:
    """Scores with fewer features, other features or fewer items."""
    scores = audit_ablations(study)
    caption = (
        f"{SPREAD}. The top five are chosen {SELECTED[study.selection].replace('training ', '')}."
    )
    page.figure("ablations", figures.variants_figure(scores, "variant"), caption)
    page.table(score_table("ablations", f"{SPREAD}.", scores))


def mitigation_section(page: Page, study: Study) -> None:
    """Scores and probes after dropping each nuisance's features."""
    mitigation = audit_mitigation(study)
    if mitigation.scores.empty:
        page.text("No nuisance was mitigated: the plan names none, or none is a shortcut.")
        return
    scores = mitigation.scores
    page.text(
        f"These models are fitted on {study.matched.name}. A correlate is a feature whose distance "
        "correlation with the nuisance, or with one of its own features, reaches the threshold. "
        "'Matched' is balanced accuracy within the nuisance's levels. 'Reliance' is how far the "
        "outputs follow the nuisance among items of one class; where it is flagged, the bias "
        "remains. A variant that would drop every feature is not listed."
    )
    named = scores.assign(variant=scores["nuisance"] + ": " + scores["dropped"])
    page.figure(
        "mitigation", figures.variants_figure(named, "variant"), f"{SPREAD}, by what is dropped."
    )
    page.table(score_table("mitigation", f"{SPREAD}, and the probes.", scores))
    caption = "Each feature's largest distance correlation with a nuisance or its own features."
    page.table(frame_table("nuisance-features", caption, mitigation.features, 2), folded=True)


def raters_section(page: Page, study: Study) -> None:
    """Each rater's score, their agreement, their ratings and the models fitted on them."""
    raters, benchmark = audit_raters(study), study.rated
    if study.plan.ratings and study.plan.ratings.credit:
        page.text(study.plan.ratings.credit)
    if len(raters.decisions):
        caption = "Each rater's own decisions, in percent."
        page.table(score_table("raters", caption, raters.decisions.reset_index()))
    caption = (
        "Agreement on the items that every rater rated: Light's kappa for the decision, and the "
        "intraclass correlations of Shrout and Fleiss for the scales. ICC(2,1) is one rater's "
        "absolute agreement; the k forms are for the raters' mean."
    )
    page.table(frame_table("agreement", caption, raters.agreement.reset_index()))
    means = raters.ratings.groupby(level="row").mean()
    panels = {str(scale): values for scale, values in means.items()}
    figure = figures.distribution_figure(panels, benchmark.truth[means.index], benchmark.classes)
    page.figure("ratings", figure, "Each item's mean rating, by class.")
    if len(raters.models):
        caption = f"{SPREAD}, on the means of the cleaned ratings."
        page.table(score_table("rating-models", caption, raters.models))
    cleaning = raters.cleaning.reset_index(allow_duplicates=True)
    page.table(frame_table("cleaning", "Values that each cleaning rule touched.", cleaning))
