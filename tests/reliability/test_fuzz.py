"""Any input gives a result or a refusal. `--hypothesis-profile fuzz` tries far more of them."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import earbench
from earbench.report import terminal
from earbench.report.terminal_comparison import print_comparison
from earbench.stats.metrics import METRICS
from tests.support import BINARY, SCENES, predict, save_entry, study_table, write_study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
fuzzed = settings(suppress_health_check=list(HealthCheck))

WORDS = ["", " ", "sex", "speaker", "truth", "f", "../x", "accuracy", "ok", "patient", "\0", "é"]
ATOMS = st.sampled_from([None, True, -1, 0, 1, 2, 0.5, 1e308, -1e308, 2**63, *WORDS])
VALUES = (
    ATOMS | st.lists(ATOMS, max_size=2) | st.dictionaries(st.sampled_from(WORDS), ATOMS, max_size=2)
)
FULL = {
    "classes": list(BINARY),
    "inputs": {"features": ["f"]},
    "headline": ["sex"],
    "factors": {"sex": {}, "device": {}, "speaker": {}, "f": {"cuts": [0]}},
    "nuisances": {"site": {}, "f": {}},
    "parallel": "speaker",
    "folds": {"kfold": {"count": 2, "seed": 0}},
    "metrics": ["balanced_accuracy", "roc_auc", "log_loss"],
    "official": {"name": "theirs", "metric": "accuracy", "factor": "sex", "levels": ["f"]},
    "published": [{"name": "paper", "metric": "accuracy", "value": 0.5}],
}


def mutated(data, node):
    """A document with one part replaced, dropped or repeated."""
    if not node or not isinstance(node, dict | list) or data.draw(st.integers(0, 19)) == 19:
        return data.draw(VALUES)
    node = node.copy()
    key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
    action = data.draw(st.integers(0, 7))
    if action == 7:
        del node[key]
    elif action == 6 and isinstance(node, list):
        node.append(node[key])
    else:
        node[key] = mutated(data, node[key])
    return node


def publish():
    """Use the entries' results in every way that needs nothing else."""
    for use in (
        lambda: terminal.print_result(earbench.read_result("entries/study/0/result.json")),
        lambda: print_comparison(earbench.compare("entries", contrast="sex")),
        lambda: earbench.export("entries", "latex"),
        lambda: earbench.export("entries", "methods"),
        lambda: earbench.build_leaderboard("entries", "site"),
    ):
        with suppress(earbench.InputError):
            use()


@pytest.fixture
def study():
    table = study_table()
    table["f"] = np.random.default_rng(0).normal(size=len(table))
    benchmark = write_study(table, **FULL)
    for seed in range(2):
        runs = pd.concat(predict(benchmark, 2 * seed + run).assign(run=run) for run in range(2))
        save_entry(f"entries/study/{seed}", runs, authors=["A"], training={"seeds": [0, 1]})
    return earbench.score_entries("entries").done[Path("entries/study/0")]


@fuzzed
@given(st.data())
def test_a_changed_result(study, data):
    changed = mutated(data, json.loads(study.to_json()))
    Path("entries/study/0/result.json").write_text(json.dumps(changed))
    publish()
    assert earbench.score("entries/study/0") == study


@fuzzed
@given(st.data())
def test_a_changed_definition(study, data):
    changed = mutated(data, yaml.safe_load(Path("study.yaml").read_text()))
    Path("changed.yaml").write_text(yaml.safe_dump(changed))
    with suppress(earbench.InputError):
        benchmark = earbench.load("changed.yaml")
        earbench.info(benchmark)
        result = earbench.score(predict(benchmark), benchmark)
        assert result.cell().items == len(set(benchmark.test_rows))


@fuzzed
@given(st.data())
def test_a_changed_entry(study, data):
    entry = Path(shutil.copytree("entries/study/0", "changed", dirs_exist_ok=True))
    if data.draw(st.booleans()):
        described = yaml.safe_load((entry / "submission.yaml").read_text())
        (entry / "submission.yaml").write_text(yaml.safe_dump(mutated(data, described)))
    else:
        rows = [line.split(",") for line in (entry / "predictions.csv").read_text().splitlines()]
        row = rows[data.draw(st.integers(0, 1) | st.integers(0, len(rows) - 1))]
        row[data.draw(st.integers(0, len(row) - 1))] = str(data.draw(ATOMS))
        (entry / "predictions.csv").write_text("\n".join(map(",".join, rows)))
    with suppress(earbench.InputError):
        assert earbench.score(entry, "study.yaml").cell().items == study.cell().items


@fuzzed
@given(
    seed=st.integers(0, 2**16),
    clusters=st.integers(3, 16),
    classes=st.sampled_from([BINARY, SCENES]),
    metric=st.sampled_from(list(METRICS)),
    skill=st.sampled_from([-50, 0, 1, 50]),
    keys=st.fixed_dictionaries(
        {},
        optional={
            "cluster": st.none(),
            "folds": st.sampled_from([{"kfold": {"count": 2}}, {"shuffle": {"count": 3}}]),
            "nuisances": st.just(["site", "device"]),
            "parallel": st.just("speaker"),
            "secret": st.just({"min_items": 3, "min_clusters": 2}),
        },
    ),
)
def test_a_tiny_study(seed, clusters, classes, metric, skill, keys):
    shutil.rmtree("entries", ignore_errors=True)
    with suppress(earbench.InputError):
        benchmark = write_study(study_table(seed, clusters, classes), metrics=[metric], **keys)
        for number in range(2):
            save_entry(f"entries/study/{number}", predict(benchmark, seed + number, skill))
        for result in earbench.score_entries("entries").done.values():
            for figure in (*result.cells, *result.probes, *result.summaries):
                if figure.low is not None:
                    assert figure.low - 1e-12 <= figure.value <= figure.high + 1e-12
        publish()
