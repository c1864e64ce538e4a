"""Extract many recordings' acoustic features in parallel, keeping what is finished."""

from collections.abc import Sequence
from functools import partial

import numpy as np
lazy import pandas as pd

from earbench.harness.runner import Runner, Task
from earbench.harness.versions import distribution_versions
from earbench.loaders.acoustics import OTHER_FEATURES, acoustic_features, egemaps_names
from earbench.loaders.recordings import READERS, Recordings
from earbench.stats.arrays import Floats

_TASK_SECONDS = 60
_OVERHEAD_SECONDS = 1  # starting openSMILE on a recording costs about as much as this much audio


def feature_tables(
    sets: Sequence[Recordings], feature_set: str, runner: Runner
) -> list[pd.DataFrame]:
    """For each set of recordings, a table with a row for each."""
    versions = distribution_versions([*READERS, "opensmile"])
    portions = (part for whole in sets for part in whole.portions(_TASK_SECONDS, _OVERHEAD_SECONDS))
    # A pool of its own keeps a task small, and its key free of the other files.
    parts = [part.under(part.perturbation) for part in portions]
    tasks = [
        Task(f"Feature extraction, part {number}", partial(_extract, part, feature_set, versions))
        for number, part in enumerate(parts, 1)
    ]
    values = np.concatenate(runner.run(tasks, "Extracting features"))
    ends = np.cumsum([len(part) for part in sets])
    columns = [*egemaps_names(feature_set), *OTHER_FEATURES]
    return [pd.DataFrame(part, columns=columns) for part in np.split(values, ends[:-1])]


def _extract(recordings: Recordings, feature_set: str, _versions: dict[str, str]) -> Floats:
    """The versions are here to be part of the task's key."""
    return np.array([acoustic_features(one, recordings.rate, feature_set) for one in recordings])
