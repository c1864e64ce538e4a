"""Every metric inherits these tests from one table of independent implementations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from earbench.stats.metrics import METRICS
from earbench.stats.outcomes import Layout, Outcomes, Truth
from earbench.stats.partition import Cells

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def pooled_auc(truth, _, scores, folds):
    """scikit-learn's AUC in each fold, weighted by that fold's pairs."""
    by_class = []
    for target in [1] if scores.shape[1] == 2 else range(scores.shape[1]):
        wins = pairs = 0
        for fold in np.unique(folds):
            is_target, score = truth[folds == fold] == target, scores[folds == fold, target]
            if count := is_target.sum() * (~is_target).sum():
                wins, pairs = wins + count * sk.roc_auc_score(is_target, score), pairs + count
        by_class += [wins / pairs] if pairs else []
    return np.mean(by_class) if by_class else np.nan


def rate(function, label):
    return lambda t, d, *_: function(t, d, labels=[label], average=None, zero_division=np.nan)[0]


def balanced(truth, decisions, *_):
    return sk.balanced_accuracy_score(truth, decisions) if len(set(truth)) > 1 else np.nan


def macro_f1(truth, decisions, *_):
    return sk.f1_score(truth, decisions, labels=np.unique(truth), average="macro")


INDEPENDENT = {
    "accuracy": lambda t, d, *_: sk.accuracy_score(t, d),
    "balanced_accuracy": balanced,
    "macro_f1": macro_f1,
    "relative_f1": macro_f1,
    "roc_auc": pooled_auc,
    "sensitivity": rate(sk.recall_score, 1),
    "specificity": rate(sk.recall_score, 0),
    "ppv": rate(sk.precision_score, 1),
    "npv": rate(sk.precision_score, 0),
    "log_loss": lambda t, _, s, __: sk.log_loss(t, s, labels=range(s.shape[1])),
    "brier": lambda t, _, s, __: sk.brier_score_loss(t, s, labels=range(s.shape[1])),
}


def draw(seed, name, rows=30):
    random = np.random.default_rng(seed)
    classes = 2 if METRICS[name].needs == "positive" else random.integers(2, 5)
    weights = random.integers(1, 5, (rows, classes))
    return {
        "truth": random.integers(classes, size=rows),
        "decisions": random.integers(classes, size=rows),
        "scores": weights / weights.sum(axis=1, keepdims=True),
        "folds": random.integers(random.integers(1, 3), size=rows),
        "cells": random.integers(2, size=rows),
        "clusters": random.integers(4, size=rows),
    }


def tally(name, truth, decisions, scores, folds, cells, clusters, positive=1):
    known = Truth(truth, scores.shape[1], folds, positive if scores.shape[1] == 2 else None)
    partition = Cells.of(cells, 3, clusters)
    values = METRICS[name].compute(Layout(partition, known), Outcomes(known, decisions, scores))
    return partition, values


def test_every_metric_has_an_independent_implementation():
    assert INDEPENDENT.keys() == METRICS.keys()


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("seed", range(6))
def test_values_and_leave_outs_equal_deleting_each_cluster(name, seed):
    rows = draw(seed, name)
    cells, values = tally(name, **rows)

    def naive(kept):
        arrays = (rows[key][kept] for key in ("truth", "decisions", "scores", "folds"))
        return INDEPENDENT[name](*arrays) if kept.any() else np.nan

    expected = [naive(rows["cells"] == cell) for cell in range(3)]
    for cell, cluster in zip(cells.unit_cell, cells.unit_cluster, strict=True):
        expected.append(naive((rows["cells"] == cell) & (rows["clusters"] != cluster)))
    np.testing.assert_allclose(values, expected, atol=1e-12)


@pytest.mark.parametrize("name", METRICS)
@given(seed=st.integers(0, 2**32 - 1))
def test_order_repetition_and_class_names_do_not_matter(name, seed):
    rows = draw(seed, name)
    expected = tally(name, **rows)[1]
    order = np.random.default_rng(seed).permutation(np.tile(np.arange(30), 2))
    repeated = {key: values[order] for key, values in rows.items()}
    np.testing.assert_allclose(tally(name, **repeated)[1], expected, atol=1e-12)
    last = rows["scores"].shape[1] - 1
    renamed = {key: last - rows[key] for key in ("truth", "decisions")}
    reversed_rows = rows | renamed | {"scores": rows["scores"][:, ::-1]}
    np.testing.assert_allclose(tally(name, **reversed_rows, positive=0)[1], expected, atol=1e-12)


def test_two_logits_are_ordered_by_their_difference():
    known = Truth(np.array([0, 1]), 2, np.zeros(2, int), 1)
    outcomes = Outcomes(known, np.array([0, 1]), np.array([[9.0, 5.0], [-3.0, 1.0]]))
    layout = Layout(Cells.whole(np.arange(2)), known)
    assert METRICS["roc_auc"].compute(layout, outcomes)[0] == 1


def test_auc_on_many_rows_and_small_clusters_equals_scikit_learns():
    """Here the sort keys need 64 bits, and classes are ranked on threads."""
    random = np.random.default_rng(0)
    labels, clusters = random.integers(3, size=150_000), np.arange(150_000) // 3
    scores = (random.normal(size=(150_000, 3)) + np.eye(3)[labels]).round(2)
    truth = Truth(labels, 3, np.zeros_like(labels))
    outcomes = Outcomes(truth, scores.argmax(axis=1), scores)
    tally = METRICS["roc_auc"].compute(Layout(Cells.whole(clusters), truth), outcomes)
    for left_out in (-1, 0, 49_999):
        kept = clusters != left_out
        each = [sk.roc_auc_score(labels[kept] == k, scores[kept, k]) for k in range(3)]
        assert tally[1 + left_out] == pytest.approx(np.mean(each), abs=1e-13)
