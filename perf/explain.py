"""SHAP for the voice paper's four models on one fold, beside `KernelExplainer` as the paper ran it.

The paper explained each pipeline's decisions against five k-means centres, with `nsamples="auto"`
and `l1_reg="aic"`. Imports and fitting are left out on both sides. The last lines compare the two
Kernel SHAP estimates for the perceptron with a far larger sample.
"""

import warnings

import numpy as np
import shap

import earbench
from earbench.baselines.registry import find_model
from earbench.harness.fitting import train
from earbench.harness.submission import CLEAN
from earbench.stats.shapley import kernel_shap
from earbench.studies.audit_redundancy import reduced_design
from earbench.studies.audit_shap import shap_values
from earbench.studies.voice_published import MODELS
from perf.timing import data_folder, print_table, seconds

CHECKED_ITEMS = 10


def compare(name, estimator, training, items):
    def paper():
        explainer = shap.KernelExplainer(estimator.predict, shap.kmeans(training, 5))
        explainer.shap_values(items, nsamples="auto", l1_reg="aic", silent=True)

    own, peer = seconds(lambda: shap_values(estimator, training, items)), seconds(paper, repeats=1)
    return name, own, peer, peer / own


def print_errors(estimator, training, items):
    def predict(rows):
        return estimator.predict_proba(rows)[:, 1:]

    centres = shap.kmeans(training, 5)
    setting = (predict, items, centres.data, centres.weights)
    close = kernel_shap(*setting, pairs=20_000)
    theirs = shap.KernelExplainer(predict, centres).shap_values(items, l1_reg="aic", silent=True)
    for name, values in (("earbench", kernel_shap(*setting)), ("KernelExplainer", theirs)):
        error = np.linalg.norm(values - close) / np.linalg.norm(close)
        print(f"Relative error of {name}: {error:.1%}")


def main():
    data_folder()
    warnings.simplefilter("ignore")
    study = earbench.Study("uvfp-reading", selection="all", threshold=0.5)
    context, data, _ = next(reduced_design(study).folds())
    fitted = {name: train(find_model(name), context, data) for name in MODELS}
    rows = [compare(name, model, data.train, data.tests[CLEAN]) for name, model in fitted.items()]
    own, peer = (sum(row[column] for row in rows) for column in (1, 2))
    rows.append(("all four", own, peer, peer / own))
    print_table(["Model", "earbench (s)", "KernelExplainer (s)", "Ratio"], rows)
    print_errors(fitted["mlp"], data.train, data.tests[CLEAN][:CHECKED_ITEMS])


if __name__ == "__main__":
    main()
