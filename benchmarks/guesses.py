"""Guess what each column of a lab's table is, from its name and its values."""

import re
from collections.abc import Collection
from functools import cached_property

import numpy as np
lazy import pandas as pd

from earbench.loaders.columns import Levels, folded, levels, numbers
from earbench.loaders.errors import InputError
from earbench.stats.arrays import Floats, determines

# Whole names in order of preference, without an `id`, `no` or `name` at their end.
NAMES = {
    "id": ("", "item", "recording", "clip", "sample", "utterance", "file", "audio", "wav", "path"),
    "label": (
        *("label", "class", "target", "diagnosis", "scenelabel", "truth", "ytrue", "y", "outcome"),
        *("scene", "emotion", "species", "digit", "word", "status", "condition", "group"),
    ),
    "cluster": (
        *("cluster", "participant", "speaker", "subject", "patient", "person", "individual"),
        *("talker", "child", "user", "animal", "spk", "subj", "sid", "pid", "location"),
    ),
    "factor": (
        "sex",
        "gender",
        "age",
        "accent",
        "language",
        "dialect",
        "ethnicity",
        "city",
        "task",
    ),
}
_NUISANCE = re.compile(
    r"(recording|audio|clip)?"
    r"(duration|length|level|snr|samplerate|device|microphone|mic|recorder|site|room)"
    r"(s|sec|seconds|ms|db|dbfs|hz|type|model)?"
)
SIDES = {
    "train": ("train", "training", "dev", "devel", "development", "val", "valid", "validation"),
    "test": ("test", "testing", "eval", "evaluation", "holdout"),
    "unused": ("unused", ""),
}
MOST_LEVELS = 20


class Column:
    """One column's facts, each worked out when first asked for."""

    def __init__(self, values: pd.Series) -> None:
        self.values, self.name = values, str(values.name)
        self.key = re.sub(r"[\W_]+", "", folded(self.name))
        self.stem = re.sub("(id|no|nr|number|name|code|path)$", "", self.key)

    @cached_property
    def levels(self) -> Levels:
        return levels(self.values)

    @cached_property
    def numbers(self) -> Floats | None:
        try:
            values = numbers(self.values, "")
        except InputError:
            return None
        return values if np.isfinite(values).any() else None

    @cached_property
    def distinct(self) -> int:
        if self.numbers is not None:
            return len(np.unique(self.numbers[np.isfinite(self.numbers)]))
        return sum(map(bool, self.levels.names))

    @property
    def is_whole(self) -> bool:
        """Whether it holds text or whole numbers, as names and codes do."""
        return self.numbers is None or not np.nan_to_num(self.numbers % 1).any()

    @property
    def is_unique(self) -> bool:
        return self.is_whole and sum(map(bool, self.levels.names)) == len(self.values)

    @property
    def is_categorical(self) -> bool:
        most = MOST_LEVELS if self.numbers is None else 10
        return self.is_whole and 2 <= self.distinct <= min(most, len(self.values) // 2)

    @property
    def is_counter(self) -> bool:
        """Whether it numbers the rows, which in a sorted table gives the label away."""
        return bool(
            self.numbers is not None and self.is_unique and np.ptp(self.numbers) < 2 * self.distinct
        )

    @property
    def is_identifier(self) -> bool:
        named = re.search(r"(^|[\W_])(?i:id)$|[a-z]I[dD]$", self.name)
        return bool(named) or self.stem in NAMES["cluster"]

    @property
    def is_age(self) -> bool:
        return self.numbers is not None and "age" in re.split(r"[\W_]+", folded(self.name))

    @property
    def is_nuisance(self) -> bool:
        return bool(_NUISANCE.fullmatch(self.key) or _NUISANCE.fullmatch(self.stem))

    @property
    def is_split(self) -> bool:
        if self.numbers is not None or self.distinct > MOST_LEVELS:
            return False
        words = {*map(folded, self.levels.names)}
        return bool(words & {*SIDES["test"]} or "train" in words)

    @property
    def is_audio(self) -> bool:
        first = self.values.head(20).astype("str")
        return bool(first.str.strip().str.contains(r"(?i)\.(?:wav|wave|flac)$").all())

    def determines(self, other: Column) -> bool:
        """Whether each of its values goes with one value of `other`."""
        return determines(self.levels.codes, other.levels.codes)


def named(columns: Collection[Column], role: str) -> list[Column]:
    """The columns with a usual name for a role, the likeliest first."""
    return [
        column
        for name in NAMES[role]
        for column in columns
        if name in (column.key, column.stem) and (name or column.key == "id")
    ]


def round_cuts(values: Floats) -> list[float]:
    """Cuts near the terciles, at two significant digits."""
    known = values[np.isfinite(values)]
    cuts = {float(f"{cut:.2g}") for cut in np.quantile(known, [1 / 3, 2 / 3])}
    return sorted(int(cut) if cut.is_integer() else cut for cut in cuts)
