"""A small synthetic study in the shape of the voice data, with two planted faults.

The shortcut: most patients were recorded for longer than any control, and two features grow with
the recording's length. The weak subgroup: from 65 on, the voice features do not tell the classes
apart.
"""

from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from earbench.harness.maintainers import MAINTAINERS_FILE
from earbench.loaders.outputs import output_folder

NAME = "demo-voices"
VOICE_FEATURES = ("f_jitter", "f_shimmer", "f_harmonicity", "f_breathiness")
LENGTH_FEATURES = ("f_pause_count", "f_energy_total")
NOISE_FEATURES = ("f_pitch", "f_formant_1", "f_formant_2", "f_tilt")

_SPEAKERS, _TAKES = 240, 3
_DEFINITION = f"""\
name: {NAME}
title: Demo voices (synthetic)
description: >-
  Generated numbers, not recordings of people. Two faults are planted: most patients' recordings
  are longer than any control's, and the voice features carry little signal from age 65 on.
synthetic: true
licence: CC0-1.0
data: {{loader: table, path: synthetic-voices.csv}}
id: recording
label: diagnosis
classes: [control, patient]
positive: patient
inputs: {{features: ["f_*"]}}
cluster: speaker
factors: {{sex: {{}}, age: {{cuts: [40, 65]}}}}
intersections: [[sex, age]]
nuisances: {{duration: {{cuts: [5]}}, device: {{}}}}
folds: {{kfold: {{count: 5, seed: 0}}}}
metrics: [balanced_accuracy, roc_auc, sensitivity, specificity]
"""


MODEL = "voice_only.py:voice_only"
_MODEL_SOURCE = f'''\
"""A participant's model, which leaves out the features that grow with a recording's length."""

from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

LEFT_OUT = {LENGTH_FEATURES}


def voice_only(context):
    kept = [at for at, name in enumerate(context.feature_names) if name not in LEFT_OUT]
    return make_pipeline(make_column_transformer((StandardScaler(), kept)), LogisticRegression())
'''
BASELINES = ("logistic", "random-forest")
TREE = "submissions"


def study_table(seed: int = 0) -> pd.DataFrame:
    """Three recordings from each of 240 speakers, half of them patients."""
    random = np.random.RandomState(seed)
    speaker = np.repeat(np.arange(_SPEAKERS), _TAKES)

    def by_speaker(values: Any) -> Any:
        return np.asarray(values)[speaker]

    def variation() -> Any:
        return by_speaker(random.normal(0, 0.8, _SPEAKERS)) + random.normal(0, 0.6, len(speaker))

    patient = by_speaker(random.permutation(_SPEAKERS) % 2 == 1)
    age = by_speaker(random.randint(18, 90, _SPEAKERS))
    long = patient & by_speaker(random.random(_SPEAKERS) < 0.6)
    duration = np.where(long, 9.0, 3.5) + random.uniform(-0.5, 0.5, len(speaker))
    signal = (patient - 0.5) * np.where(age >= 65, 0.0, 1.5)
    table = pd.DataFrame(
        {
            "recording": [f"s{who:03}_{row % _TAKES + 1}" for row, who in enumerate(speaker)],
            "speaker": [f"s{who:03}" for who in speaker],
            "diagnosis": np.where(patient, "patient", "control"),
            "sex": by_speaker(random.choice(["female", "male"], _SPEAKERS)),
            "age": age,
            "device": by_speaker(random.choice(["headset", "tablet"], _SPEAKERS)),
            "duration": duration,
            **{name: signal + variation() for name in VOICE_FEATURES},
            **{name: duration * 0.6 + variation() for name in LENGTH_FEATURES},
            **{name: variation() for name in NOISE_FEATURES},
        }
    )
    return table.round(3)


def write_study(folder: Path) -> Path:
    """Write a table, its YAML and a model file, as a user would, and return the YAML's path."""
    with output_folder(folder, kind="demo") as files:
        files.write("synthetic-voices.csv", study_table().to_csv(index=False, lineterminator="\n"))
        files.write(f"{NAME}.yaml", _DEFINITION)
        files.write(MODEL.partition(":")[0], _MODEL_SOURCE)
        # `bench rerun` adds to this file, so a second demo leaves it as it is.
        if not (folder / TREE / MAINTAINERS_FILE).exists():
            baselines = ", ".join(f"{NAME}/{name}" for name in BASELINES)
            said = f"benchmarks: [../{NAME}.yaml]\nbaselines: [{baselines}]\n"
            files.write(f"{TREE}/{MAINTAINERS_FILE}", said)
    return folder / f"{NAME}.yaml"
