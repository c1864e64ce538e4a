import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from mlflow import MlflowClient

import earbench
from earbench.harness.tracking import metric_key
from tests.support import killed_at, predict, save_entry, study_table, write_study

LEVELS = ["65+", "[40,60)", "São Paulo", "a/b", "a_b", "..", "x" * 300, "x" * 301]


def runs():
    client = MlflowClient(f"sqlite:///{Path('mlflow.db').absolute()}")
    return client, client.search_runs([client.get_experiment_by_name("study").experiment_id])


def test_four_commands_at_once_on_a_new_store_log_each_entry_once():
    table = study_table(clusters=48)
    table["site"] = [LEVELS[int(speaker[1:]) // 2 % len(LEVELS)] for speaker in table["speaker"]]
    benchmark = write_study(table)
    entries = [save_entry(f"entry{seed}", predict(benchmark, seed)) for seed in range(2)]
    command = [Path(sys.executable).with_name("bench"), "score", "--json"]
    started = [subprocess.Popen([*command, e], stdout=subprocess.DEVNULL) for e in entries * 2]
    assert [process.wait() for process in started] == [0] * 4
    client, logged = runs()
    assert sorted(run.info.run_name for run in logged) == ["entry0", "entry1"]

    run = logged[0]
    result = earbench.score(run.info.run_name, track=True)
    cells = {
        metric_key(c.metric, group=c.group): c.value for c in result.cells if c.value is not None
    }
    assert len(cells) == sum(cell.value is not None for cell in result.cells)
    assert cells.items() <= run.data.metrics.items()
    assert run.data.tags["benchmark.fingerprint"] == benchmark.fingerprint
    artifact = Path(client.download_artifacts(run.info.run_id, "result.json"))
    assert artifact.read_text() == result.to_json()
    assert len(runs()[1]) == 2

    # A run that a kill left unfinished is completed.
    client.update_run(run.info.run_id, "RUNNING")
    earbench.score(run.info.run_name, track=True)
    assert [run.info.status for run in runs()[1]] == ["FINISHED"] * 2


def test_the_result_survives_a_dead_server(bench, monkeypatch):
    entry = save_entry("entry", predict(write_study(study_table())))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"http://user:hunter2@127.0.0.1:{unused.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        done = bench("score", entry, "--json")
    assert "run this again to track" in done.stderr
    assert "hunter2" not in done.stderr
    assert json.loads(done.stdout) == json.loads((entry / "result.json").read_text())


@pytest.mark.parametrize("entry", ["entry", "entry/predictions.csv"])
def test_functions_track_only_when_asked(entry):
    save_entry("entry", predict(write_study(study_table())))
    earbench.score(entry)
    assert not Path("mlflow.db").exists()


KILLED_AT_WRITE = """
import os, sqlalchemy

@sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute")
def kill(connection, cursor, statement, *_):
    if statement.startswith({!r}):
        os.kill(os.getpid(), 9)
"""


def test_after_a_kill_inside_the_store_the_run_is_completed():
    entry = save_entry("entry", predict(write_study(study_table())))
    writes = [
        "\nCREATE TABLE tags",
        "INSERT INTO tags",
        "INSERT INTO latest_metrics",
        "UPDATE runs",
    ]
    for statement in writes:
        assert killed_at(0, ["score", entry], KILLED_AT_WRITE.format(statement)).returncode == -9
    result = earbench.score(entry, track=True)
    client, [run] = runs()
    assert run.info.status == "FINISHED"
    history = client.get_metric_history(run.info.run_id, "balanced_accuracy")
    assert [point.value for point in history] == [result.cell().value]
