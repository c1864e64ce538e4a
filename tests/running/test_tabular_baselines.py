"""The voice paper's models against its published values, and the fairlearn baseline."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import equalized_odds_difference
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegressionCV
from sklearn.preprocessing import scale

import earbench
from earbench.baselines.fair import fair_logistic
from earbench.baselines.voice import logistic
from earbench.harness.context import Context

VOICE_MODELS = ["logistic", "sgd", "random-forest", "mlp"]


@pytest.fixture(scope="module")
def features(reference):
    return reference / "uvfp-reading-39-features.txt"


def test_logistic_equals_the_published_value_on_every_fold(reference, features):
    result = earbench.run("uvfp-reading", "logistic", "entry", features=features)
    published = pd.read_csv(reference / "uvfp-reading-logistic-39-features-per-fold.csv")
    np.testing.assert_allclose(result.cell().folds, published.balanced_accuracy, atol=1e-12)


def test_sgd_is_near_its_published_median_and_its_null_near_chance(features):
    result = earbench.run("uvfp-reading", "sgd", "entry", features=features, null=True)
    assert np.median(result.cell().folds) == pytest.approx(0.78, abs=0.06)
    assert result.null.median == pytest.approx(0.5, abs=0.05)
    assert result.null.p_value == pytest.approx(1 / 51)


def test_the_four_take_three_classes_and_missing_values(study):
    benchmark = study(classes=("z", "label", "a"), speakers=45, folds=2, missing=0.1)
    results = earbench.run_models(benchmark, VOICE_MODELS, "entries")
    assert [result.entry.name for result in results] == VOICE_MODELS
    assert min(result.cell().value for result in results) > 0.75
    assert sorted(path.name for path in Path("entries").iterdir()) == sorted(VOICE_MODELS)


def test_the_fair_baseline_narrows_the_odds_without_test_factors():
    random = np.random.RandomState(0)
    group = random.randint(2, size=1600)
    labels = (random.rand(1600) < 0.25 + 0.5 * group).astype(int)
    features = np.column_stack([labels, group]) + random.normal(0, (0.7, 0.1), (1600, 2))
    context = Context(classes=("no", "yes"), input_shape=(2,), options={"factor": "site"})
    factors = pd.DataFrame({"other": random.randint(2, size=800), "site": group[:800]})
    fair = fair_logistic(context).fit(features[:800], labels[:800], factors)
    plain = logistic(context).fit(features[:800], labels[:800])

    def difference(model):
        decisions = model.predict(features[800:])
        return equalized_odds_difference(labels[800:], decisions, sensitive_features=group[800:])

    assert (fair.predict(features[800:]) == labels[800:]).mean() > 0.65
    assert difference(fair) < difference(plain) / 2


def test_the_fair_baseline_runs_by_name(study):
    assert earbench.run(study(folds=2), "fair-logistic", "entry", jobs=1).cell().value > 0.9


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("newton_fails", [False, True])
def test_logistic_equals_liblinears_own_search(monkeypatch, newton_fails):
    random, fit = np.random.default_rng(0), LogisticRegressionCV.fit
    labels = np.arange(200) % 2
    items = scale(random.normal(size=(200, 8)) + np.outer(labels, np.linspace(0, 1, 8)))
    paper = LogisticRegressionCV(
        solver="liblinear", l1_ratios=(1,), scoring="accuracy", random_state=0
    ).fit(items, labels)

    def failing(search, *data):
        if newton_fails and search.solver != "liblinear":
            raise ConvergenceWarning
        return fit(search, *data)

    monkeypatch.setattr(LogisticRegressionCV, "fit", failing)
    ours = logistic(Context(classes=("no", "yes"), input_shape=(8,))).fit(items, labels)
    np.testing.assert_allclose(ours.predict_proba(items), paper.predict_proba(items), atol=1e-9)
