import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import earbench
from tests.support import SCENES, predict, save_entry, study_table, write_study


@pytest.fixture
def confounded():
    """Most patients, and few controls, were recorded in the ward."""
    table = study_table(clusters=120)
    speaker = table["speaker"].str[1:].astype(int)
    table["room"] = np.where(
        (speaker // 2 % 5 > 0) == (table["truth"] == "patient"), "ward", "booth"
    )
    return table


def test_shortcut_is_learned_on_the_training_fold(confounded):
    table = confounded.assign(split=np.where(confounded["speaker"] < "s060", "train", "test"))
    tested = table["split"] == "test"
    # The tie is reversed in the test set, so a rule that peeked would do well there.
    table.loc[tested, "room"] = table["room"].map({"ward": "booth", "booth": "ward"})
    benchmark = write_study(table, nuisances=["room"], folds={"column": "split"})
    result = earbench.score(predict(benchmark), benchmark)
    rule = table["room"][tested].map({"ward": "patient", "booth": "control"})
    shortcut = result.probe("room", "shortcut")
    assert shortcut.value == pytest.approx(balanced_accuracy_score(table["truth"][tested], rule))
    assert (shortcut.flagged, shortcut.reason) == (False, "no shortcut")
    assert result.probe("room", "margin").value == pytest.approx(
        result.cell().value - shortcut.value
    )


def test_matched_scores_equal_their_definitions(confounded):
    benchmark = write_study(confounded, nuisances=["room"])
    frame = predict(benchmark)
    result = earbench.score(frame, benchmark)
    rooms = [rows for _, rows in confounded.merge(frame, on="id").groupby("room")]
    pairs = np.array([rows["truth"].value_counts().prod() for rows in rooms])
    accuracies = [balanced_accuracy_score(rows["truth"], rows["label"]) for rows in rooms]
    aucs = [roc_auc_score(rows["truth"], rows["patient"]) for rows in rooms]
    expected = np.average(accuracies, weights=pairs / list(map(len, rooms)))
    assert result.probe("room", "matched").value == pytest.approx(expected)
    assert result.probe("room", "matched_auc").value == pytest.approx(
        np.average(aucs, weights=pairs)
    )
    assert result.probe("room", "shortcut").flagged
    assert not result.probe("room", "reliance").flagged


def test_an_entry_that_is_the_shortcut_is_found_out(confounded):
    benchmark = write_study(confounded, nuisances=["room", "device"])
    labels = confounded["room"].map({"ward": "patient", "booth": "control"})
    result = earbench.score(confounded[["id"]].assign(label=labels), benchmark)
    assert result.probe("room", "matched").value == pytest.approx(0.5)
    assert result.probe("room", "reliance").value == pytest.approx(1)
    assert [p.nuisance for p in result.probes if p.probe == "reliance" and p.flagged] == ["room"]
    assert any("does not clearly beat room alone" in finding for finding in result.findings)


def test_a_nuisance_that_is_the_label_cannot_be_matched():
    table = study_table()
    benchmark = write_study(table.assign(room=table["truth"], same="x"), nuisances=["room", "same"])
    result = earbench.score(predict(benchmark), benchmark)
    assert result.probe("room", "shortcut").value == 1
    assert result.probe("same", "shortcut").reason == "no shortcut"
    for probe in ("matched", "matched_auc", "reliance"):
        assert result.probe("room", probe).status == "undefined"
    assert result.probe("same", "reliance").status == "undefined"


@pytest.mark.parametrize("nuisance", ["site", "device"])
def test_many_classes(nuisance):
    table = study_table(clusters=90, classes=SCENES, clips=12)
    benchmark = write_study(table, nuisances=[nuisance])
    frame = predict(benchmark)[["id", "label"]]
    levels = [rows for _, rows in table.merge(frame, on="id").groupby(nuisance)]
    expected = np.mean([balanced_accuracy_score(rows["truth"], rows["label"]) for rows in levels])
    honest = earbench.score(frame, benchmark)
    assert honest.probe(nuisance, "matched").value == pytest.approx(expected)
    assert not honest.probe(nuisance, "reliance").flagged
    frame.loc[(table[nuisance] == table[nuisance][0]) & (table.index % 2 == 0), "label"] = "bus"
    assert earbench.score(frame, benchmark).probe(nuisance, "reliance").flagged


def test_counterfactual_counts_changed_decisions():
    benchmark = write_study(study_table())
    clean, quiet = predict(benchmark), predict(benchmark, 1, skill=0)
    result = earbench.score(pd.concat([clean, quiet.assign(condition="quiet")]), benchmark)
    before, after = (earbench.score(frame, benchmark).cell().value for frame in (clean, quiet))
    assert result.cell().value == before
    changed = (clean["label"] != quiet["label"]).mean()
    assert result.probe("quiet", "counterfactual").value == pytest.approx(changed)
    assert result.probe("quiet", "counterfactual_change").value == pytest.approx(after - before)


def test_null_predictions_give_an_empirical_p_value():
    benchmark = write_study(study_table(), folds={"shuffle": {"count": 9, "test_size": 0.5}})
    entry = save_entry("entry", predict(benchmark, skill=9))
    permuted = predict(benchmark, skill=0)
    permuted.to_csv(entry / "null_predictions.csv", index=False)
    null = earbench.score(entry).null
    assert null.values == pytest.approx(earbench.score(permuted, benchmark).cell().folds)
    assert null.p_value == pytest.approx(1 / 10)


@pytest.mark.parametrize(("patients", "status"), [(2, "few_clusters"), (3, "ok")])
def test_a_class_of_two_clusters_gives_no_interval_anywhere(patients, status):
    table = study_table(clusters=30, clips=12)
    table["truth"] = np.where(table["speaker"] < f"s{patients:03}", "patient", "control")
    official = {"name": "theirs", "metric": "balanced_accuracy"}
    benchmark = write_study(
        table,
        nuisances=["device"],
        official=official | {"factor": "device", "levels": ["a", "b"]},
    )
    result = earbench.score(predict(benchmark, skill=4), benchmark)
    probes = [result.probe("device", n) for n in ("shortcut", "margin", "matched", "matched_auc")]
    assert {figure.status for figure in (result.cell(), *probes)} == {status}
    assert (result.official.low is not None) == (status == "ok")
    assert any("No shortcut" in finding for finding in result.findings) == (status == "ok")
