"""A small synthetic study, and predictions for it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import earbench

BINARY = ("control", "patient")
SCENES = ("bus", "park", "tram")
# A kill at a random time would nearly always land in the imports, so this counts file operations.
_KILLED_AT = """
import atexit, os, sys
from earbench.cli import main

moment, done, here = int(sys.argv.pop(1)), 0, os.getcwd()

def count(event, arguments):
    global done
    writing = event == "open" and isinstance(arguments[2], int) and arguments[2] & os.O_ACCMODE
    if (writing or event in ("os.rename", "os.remove")) and not isinstance(arguments[0], int):
        done += os.path.abspath(os.fsdecode(arguments[0])).startswith(here)
        if done == moment > 0:
            os.kill(os.getpid(), 9)

sys.addaudithook(count)
atexit.register(lambda: print(done, file=sys.stderr))
main()
"""


def study_table(seed=0, clusters=40, classes=BINARY, clips=4):
    """Speakers with one class, sex and site each, recorded on two devices."""
    random = np.random.default_rng(seed)
    speaker = np.repeat(np.arange(clusters), random.integers(2, clips + 1, clusters))
    return pd.DataFrame(
        {
            "id": [f"audio/clip{number}.wav" for number in range(len(speaker))],
            "truth": np.array(classes)[speaker % len(classes)],
            "speaker": [f"s{number:03}" for number in speaker],
            "sex": np.array(["f", "m"])[speaker // len(classes) % 2],
            "site": random.choice(["north", "south", "west"], clusters)[speaker],
            "device": random.choice(["a", "b"], len(speaker)),
        }
    )


def write_study(table, path="study.yaml", **keys):
    """Save a table with its YAML, and load them. A key set to None is left out."""
    path = Path(path)
    table.to_csv(path.with_suffix(".csv"), index=False)
    definition = {
        "name": path.stem,
        "synthetic": True,
        "data": {"path": path.with_suffix(".csv").name},
        "id": "id",
        "label": "truth",
        "cluster": "speaker",
        "positive": "patient" if "patient" in set(table["truth"]) else None,
        "factors": ["sex", "site", "device"],
        "intersections": [["sex", "device"]],
        **keys,
    }
    path.write_text(yaml.safe_dump(definition))
    return earbench.load(path)


def predict(benchmark, seed=0, skill=1.5, decimals=2):
    """Noisy probabilities for every test row. Rounding makes ties."""
    random = np.random.default_rng(seed)
    rows, count = benchmark.test_rows, len(benchmark.classes)
    by_cluster = random.normal(0, 0.7, (benchmark.clusters.max() + 1, count))
    logits = random.normal(size=(len(rows), count)) + by_cluster[benchmark.clusters[rows]]
    weights = np.exp(np.round(logits + skill * np.eye(count)[benchmark.truth[rows]], decimals))
    frame = pd.DataFrame(weights / weights.sum(axis=1, keepdims=True), columns=benchmark.classes)
    frame.insert(0, "label", frame.idxmax(axis="columns"))
    frame.insert(0, "fold", benchmark.test_folds)
    frame.insert(0, "id", benchmark.ids[rows])
    return frame


def save_entry(folder, frame, benchmark="study", **keys):
    """Write an entry by hand, as a participant without earbench would."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    frame.to_csv(folder / "predictions.csv", index=False)
    described = {"benchmark": benchmark, "name": folder.name, **keys}
    (folder / "submission.yaml").write_text(yaml.safe_dump(described))
    return folder


def killed_at(moment, arguments, prelude=""):
    """Run `bench`, and kill it at this file operation. With 0 it ends by printing their number."""
    command = [sys.executable, "-c", prelude + _KILLED_AT, str(moment), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)
