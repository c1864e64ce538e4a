"""The audit's frames as tables for the page."""

import math

lazy import pandas as pd

from earbench.report.tables import Field, Table, Value
from earbench.studies.audit_fits import METRIC

SPREAD = "Median balanced accuracy over the folds, in percent, with the 5th and 95th percentiles"
_HEADINGS = {
    "median": "balanced accuracy",
    "null": "permuted labels",
    "p_value": "p",
    "roc_auc": "ROC AUC",
}
_SHARES = ["null", "matched", "balanced_accuracy", "sensitivity", "specificity"]


def frame_table(name: str, caption: str, frame: pd.DataFrame, stub: int = 1) -> Table:
    """A frame's columns as they are."""
    rows = [[_field(value) for value in row] for row in frame.itertuples(index=False)]
    return Table(name, caption, [str(column) for column in frame.columns], rows, stub)


def score_table(name: str, caption: str, scores: pd.DataFrame) -> Table:
    """A frame with the columns of `summarise`: the median takes in its percentiles."""
    frame = scores.astype(object)
    if "median" in frame:
        frame["median"] = pd.Series(ranges(scores, "median", "p5", "p95"), frame.index, object)
        frame["features"] = [int(size) if size % 1 == 0 else size for size in scores["features"]]
    for column in frame.columns.intersection(_SHARES):
        shares = [Value(_finite(value), METRIC) for value in scores[column]]
        frame[column] = pd.Series(shares, frame.index, object)
    frame = frame.drop(columns=["p5", "p95"], errors="ignore")
    frame = frame.rename(columns=lambda column: _HEADINGS.get(column, column.replace("_", " ")))
    stub = list(frame.columns).index("model") + 1 if "model" in frame else 1
    return frame_table(name, caption, frame, stub)


def ranges(scores: pd.DataFrame, *columns: str) -> list[Value]:
    """Three columns as a value with its two ends."""
    rows = (map(_finite, row) for row in scores[list(columns)].itertuples(index=False))
    return [Value(value, METRIC, low, high) for value, low, high in rows]


def _finite(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else float(value)


def _field(value: Field | bool) -> Field:
    return ("no", "yes")[value] if isinstance(value, bool) else value
