"""Hand one run's decisions to fairlearn."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from fairlearn.metrics import MetricFrame
lazy from sklearn.metrics import accuracy_score

from earbench.harness.predictions import Predictions
from earbench.harness.sample import Sample
from earbench.loaders.errors import InputError, quoted, suggestion

Metrics = Callable[..., Any] | Mapping[str, Callable[..., Any]]


def to_metric_frame(
    sample: Sample, predictions: Predictions, metrics: Metrics | None, run: str | None
) -> Any:
    """A `MetricFrame` over the sample's factors, or its headline factors if it names some."""
    if run is None and len(predictions.runs) == 1:
        run = predictions.runs[0]
    if run not in predictions.runs:
        choices = suggestion("", predictions.runs)
        raise InputError(f"A MetricFrame holds one run, and run={quoted(run)} is none. {choices}")
    factors = {name: sample.factors[name] for name in sample.spec.headline or sample.factors}
    if not factors:
        raise InputError(f"{sample.spec.name} has no factors. Name some columns with `by`.")
    # Fairlearn's parity metrics return 0 on text labels, so the positive class becomes 1.
    positive = sample.truth.positive
    coded = np.array(sample.classes) if positive is None else (np.arange(2) == positive).astype(int)
    return MetricFrame(
        metrics=metrics or {"accuracy": accuracy_score},
        y_true=coded[sample.truth.labels],
        y_pred=coded[predictions.decisions[predictions.runs.index(run)]],
        sensitive_features=pd.DataFrame(
            {name: np.array(names)[codes] for name, (codes, names) in factors.items()}
        ),
    )
