"""Predictions as people save them give the clean file's result, or a message naming the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import earbench
from tests.support import SCENES, predict, study_table, write_study


@pytest.fixture(scope="module", params=["binary", "scenes"])
def benchmark(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.yaml"
    if request.param == "scenes":
        return write_study(study_table(classes=SCENES), path)
    return write_study(study_table(), path, folds={"shuffle": {"count": 3, "test_size": 0.5}})


@pytest.fixture
def frame(benchmark):
    frame = predict(benchmark)
    return frame if len(benchmark.folds) > 1 else frame.drop(columns="fold")


def score_file(content, benchmark):
    Path("predictions.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return earbench.score("predictions.csv", benchmark)


def refusal(frame, benchmark):
    with pytest.raises(earbench.InputError) as caught:
        score_file(csv(frame), benchmark)
    return str(caught.value)


def csv(frame, **options):
    return frame.to_csv(**{"index": False, **options})


def with_ids(change):
    return lambda f: csv(f.assign(id=f["id"].map(change)))


FORMS = {
    "semicolons and decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "tabs": lambda f: csv(f, sep="\t"),
    "spaces": lambda f: csv(f, sep=" "),
    "byte-order mark and CRLF": lambda f: csv(f, lineterminator="\r\n").encode("utf-8-sig"),
    "UTF-16": lambda f: csv(f, sep="\t").encode("utf-16"),
    "empty rows": lambda f: "\n" + csv(f).replace("\n", "\n\n  \n,,\n", 3),
    "title": lambda f: "My system, second try\n\n" + csv(f),
    "separator line": lambda f: "sep=;\n" + csv(f, sep=";"),
    "index column": lambda f: csv(f, index=True),
    "no header": lambda f: csv(f, header=False),
    "no header, with index": lambda f: csv(f, header=False, index=True),
    "trailing separators": lambda f: csv(f).replace("\n", ",\n").replace(",\n", "\n", 1),
    "concatenated": lambda f: csv(f[:9]) + csv(f[9:]),
    "upper-case header": lambda f: csv(f.rename(columns=str.upper)),
    "DCASE's names": lambda f: csv(f.rename(columns={"id": "filename", "label": "scene_label"})),
    "columns reversed": lambda f: csv(f.iloc[:, ::-1]),
    "no label": lambda f: csv(f.drop(columns="label")),
    "label spelling": lambda f: csv(f.assign(label=f["label"].str.title() + " \r"), quoting=1),
    "no folder": with_ids(lambda name: Path(name).name),
    "no extension": with_ids(lambda name: Path(name).stem),
    "Windows path": with_ids(lambda name: f"C:\\data\\{Path(name).stem}.FLAC"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_give_the_clean_result(benchmark, frame, form):
    assert score_file(FORMS[form](frame), benchmark) == earbench.score(frame, benchmark)


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_other_formats(benchmark, frame, suffix):
    frame = frame.round(6)
    save = frame.to_parquet if suffix == "parquet" else frame.to_excel
    save(f"predictions.{suffix}")
    assert earbench.score(f"predictions.{suffix}", benchmark) == earbench.score(frame, benchmark)


def test_every_problem_is_listed_at_once(benchmark, frame):
    twice, absent = frame["id"][0], frame["id"][1]
    frame.loc[1, "id"], frame.loc[5, "id"] = twice, "stranger.wav"
    frame.loc[2, "label"] = benchmark.classes[1][:-1] + "c"
    frame.loc[3, benchmark.classes[1]] = np.inf
    message = refusal(frame, benchmark)
    assert f"row 2: ids that appear twice (2 rows): '{twice}'" in message
    assert f"2 of {len(frame)} test predictions are missing, such as '{absent}'" in message
    assert "row 7: ids that study lacks (1 row): 'stranger.wav'" in message
    assert f"Did you mean '{benchmark.classes[1]}'?" in message
    assert "row 5: the score 'inf'" in message


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda f: f.assign(label=1), "which class it means is a guess"),
        (lambda f: f.assign(label=f["label"].mask(f.index == 4)), "row 6: the label is blank"),
        (lambda f: f.assign(prediction=f["label"]), "could each be the entry's label"),
        (lambda f: f.assign(fold=7), "there is no fold '7'"),
        (lambda f: f.assign(condition="quiet"), "unchanged input"),
        (lambda f: f.rename(columns={"id": "clip"}), "no column is called 'id'"),
        (lambda f: f.filter(["id", "fold"]), "need a 'label' column"),
        (lambda f: pd.concat([f.assign(run=1), f[1:].assign(run=2)]), "in run '2'"),
        (lambda f: f.mask((f.index == 8)[:, None] & (f.columns == f.columns[-1])), "row 10"),
        (lambda f: f[:0], "no rows"),
    ],
)
def test_refusals_name_the_cause(benchmark, frame, change, cause):
    assert cause in refusal(change(frame), benchmark)


def test_training_items_and_wrong_folds_are_refused():
    table = study_table()
    table["split"] = np.where(table["speaker"] < "s010", "train", "test")
    benchmark = write_study(table, folds={"column": "split"})
    assert "outside the test set" in refusal(table[["id"]].assign(label="control"), benchmark)
    benchmark = write_study(table, folds={"kfold": {"count": 2}})
    frame = predict(benchmark)
    assert "their fold does not test" in refusal(frame.assign(fold=1 - frame["fold"]), benchmark)
    assert "'fold' column" in refusal(frame.drop(columns="fold"), benchmark)


def test_ids_stay_text_and_ambiguity_is_refused():
    ids = ["007", "7", "NA", "a/1.wav", "b/1.wav", "1.5"]
    table = study_table()[:6].assign(id=ids, site="NA", truth=["control", "patient"] * 3)
    benchmark, frame = write_study(table), table[["id"]].assign(label=table["truth"])
    deeper = frame.replace({"id": {"a/1.wav": "D:\\x\\a\\1.wav"}})
    assert score_file(csv(deeper[::-1]), benchmark).cell("accuracy", site="NA").value == 1
    assert "ambiguous" in refusal(frame.replace({"id": {"a/1.wav": "1.wav"}}), benchmark)
    assert "appear twice" in refusal(frame.replace({"id": {"007": "7"}}), benchmark)


@pytest.mark.parametrize("change", [np.log, lambda scores: 3 * scores])
def test_scores_that_are_no_probabilities(benchmark, frame, change):
    expected = earbench.score(frame, benchmark)
    classes = list(benchmark.classes)
    frame[classes] = change(frame[classes])
    result = earbench.score(frame.drop(columns="label"), benchmark)
    assert result.cell().value == expected.cell().value
    assert result.cell("roc_auc").value == pytest.approx(expected.cell("roc_auc").value, abs=1e-3)
    assert result.cell("log_loss").status == "undefined"
    assert "not probabilities" in result.cell("log_loss").reason


@pytest.mark.parametrize("classes", [["control", "patient"], ["patient", "control"]])
def test_a_lone_score(classes):
    table = study_table()
    benchmark = write_study(table, classes=classes)
    frame = table[["id"]].assign(patient=np.where(table["truth"] == "patient", 0.51, 0.5))
    assert earbench.score(frame, benchmark).cell().value == 1
    logits = frame.assign(patient=frame["patient"] - 3)
    assert "threshold would be a guess" in refusal(logits, benchmark)
    assert earbench.score(logits.assign(label="control"), benchmark).cell("roc_auc").value == 1


def test_a_headerless_score_is_not_guessed():
    benchmark = write_study(study_table())
    frame = predict(benchmark)[["id", "label", "patient"]]
    for unclear in (
        frame.drop(columns="label"),
        frame.assign(patient=frame["patient"].max(axis=0)),
    ):
        with pytest.raises(earbench.InputError):
            score_file(csv(unclear, header=False), benchmark)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_damaged_file_is_scored_whole_or_refused(benchmark, frame, data):
    text = csv(frame).encode()
    start = data.draw(st.integers(0, 120) | st.integers(0, len(text)))
    noise = data.draw(
        st.text(',;\t"\n\r\0 .-e1é', max_size=4).map(str.encode) | st.binary(max_size=3)
    )
    try:
        damaged = text[:start] + noise + text[start + data.draw(st.integers(0, 40)) :]
        outcome = score_file(damaged, benchmark).cell().items
    except earbench.InputError as error:
        outcome = str(error)
    assert outcome == frame["id"].nunique() or "predictions.csv" in outcome
