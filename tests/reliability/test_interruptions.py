"""After a kill or a full disk, nothing half-written is trusted and the same command completes."""

import random
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import earbench
from tests.audio.synthetic import scene_sets, tone_benchmark
from tests.support import killed_at, predict, save_entry, study_table, write_study

COMMANDS = {
    "score": "score out --no-track --force",
    "report": "score entries/study/0 --no-track --report out.html",
    "leaderboard": "leaderboard entries --out out",
    "export": "export entries --format latex --out out.tex",
    "data export": "data export study.yaml --out out --hide-labels",
    "init": "init study.csv --label truth --out out.yaml",
    "run": "run study.yaml sgd --out out --no-track --jobs 1",
    "features": "features tones --out out.csv --jobs 1",
    "demo": "demo --out out --no-track",
    "hub export": "data export study.yaml --out out",
    "audit": "audit study.yaml --out out --model sgd --threshold 0.5 --quick",
    "scenes": "reproduce scenes --out out --network ffnn --runs 1 --epochs 2 --no-track",
}


def contents(path):
    files = [path] if path.is_file() else sorted(path.rglob("*"))
    visible = (file for file in files if file.is_file() and "/." not in f"/{file}")
    # An entry records its training time, and its result a digest of that record.
    timed = rb'seconds"?: ?[0-9.]+|"submission.yaml":"\w+"|[0-9.]+ s\b'
    return {str(file): re.sub(timed, b"", file.read_bytes()) for file in visible}


@pytest.fixture(params=COMMANDS)
def command(request, monkeypatch, tmp_path):
    """A command, with what it writes and in how many steps when nothing goes wrong."""
    arguments = COMMANDS[request.param].split()
    output = Path(next(word for word in arguments if word.startswith("out")))
    monkeypatch.setenv("EARBENCH_CACHE", str(tmp_path / "cache"))
    table = study_table()
    for name, noise in zip(
        "fg", np.random.default_rng(0).normal(size=(2, len(table))), strict=True
    ):
        table[name] = noise + (table["truth"] == "patient")
    split = {"shuffle": {"count": 1, "test_size": 0.5}}
    benchmark = write_study(table, inputs={"features": ["f", "g"]}, folds=split)
    for seed in range(3):
        save_entry(f"entries/study/{seed}", predict(benchmark, seed))
    tone_benchmark(Path("tones"), count=4)
    if request.param == "scenes":
        scene_sets(tmp_path / "data")
        monkeypatch.setenv("EARBENCH_DATA", str(tmp_path / "data"))
    if request.param != "score":
        earbench.score_entries("entries").raise_refusals()

    def reset():
        for folder in ("out", "cache"):
            shutil.rmtree(folder, ignore_errors=True)
        output.unlink(missing_ok=True)
        if request.param == "score":
            shutil.copytree("entries", "out")

    reset()
    clean = killed_at(0, arguments)
    assert clean.returncode == 0, clean.stderr
    steps, expected = int(clean.stderr.split()[-1]), contents(output)
    reset()
    return SimpleNamespace(
        arguments=arguments, output=output, steps=steps, expected=expected, reset=reset
    )


def test_kills_and_a_full_disk(bench, command):
    arguments, output, expected = command.arguments, command.output, command.expected

    def broken_files():
        held = contents(output) if output.exists() else {}
        return [name for name, content in held.items() if content != expected.get(name)]

    def fill_the_disk():
        room = max(map(len, expected.values())) // 2
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    full = bench(*arguments, status=1, preexec_fn=fill_the_disk)
    assert "File too large" in full.stderr
    assert "Traceback" not in full.stderr
    assert not broken_files()
    command.reset()
    endings = []
    # The latest moment comes first, so that the later runs meet what it left.
    for moment in sorted(random.Random(0).sample(range(1, command.steps + 1), 3), reverse=True):
        endings.append(killed_at(moment, arguments).returncode)
        assert not broken_files()
    assert endings[0] == -signal.SIGKILL
    bench(*arguments)
    assert contents(output) == expected


def test_the_data_folder_is_only_read(bench, data, monkeypatch):
    """Root may write anywhere, so this looks for changes as well as taking the permission away."""
    copy = Path(shutil.copytree(data / "vfp", "data/vfp")).parent
    subprocess.run(["chmod", "-R", "a-w", copy], check=True)
    before = {path: path.stat().st_mtime_ns for path in (copy, *copy.rglob("*"))}
    monkeypatch.setenv("EARBENCH_DATA", str(copy.absolute()))
    bench("data", "get", "uvfp-reading")
    predictions = data / "predictions/uvfp-reading-random-forest.csv"
    bench("score", predictions, "--benchmark", "uvfp-reading", "--no-track")
    assert {path: path.stat().st_mtime_ns for path in (copy, *copy.rglob("*"))} == before
