"""Tampere's urban acoustic scene sets, as DCASE 2018 to 2020 split them.

A clip is called `scene-city-location-segment-device.wav`, so the two fold lists hold everything.
Clips in neither list are left out: many come from test locations.
"""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from earbench.loaders.errors import InputError, counted, quoted
from earbench.loaders.files import read_text
from earbench.loaders.publications import Download, Publication

LICENCE = "Experimental and non-commercial use only, with credit to Tampere University"

_MAX_LIST_BYTES = 2**27
_LINE = (
    r"^(?P<audio>(?:[^\t]*/)?(?P<moment>[a-z_]+-(?P<location>(?P<city>[a-z_]+)-\d+)-\d+)"
    r"-(?P<device>[a-z0-9]+)\.wav)\t(?P<scene>[a-z_]+)(?:\t|$)"
)


@dataclass(frozen=True)
class SceneSet:
    """One set. `lists` identifies its training and test lists by a digest, or else by length."""

    folder: str
    record: int
    suffix: str
    lists: tuple[str, str] | tuple[int, int]

    @property
    def list_names(self) -> list[str]:
        return [f"evaluation_setup/fold1_{side}{self.suffix}" for side in ("train", "evaluate")]

    @property
    def publication(self) -> Publication:
        rows = map(str.split, Path(__file__).with_name("tut_archives.tsv").read_text().splitlines())
        metadata, *audio = (
            Download(f"{self.folder}.{part}.zip", int(size), f"md5:{digest}")
            for record, part, size, digest in rows
            if record == str(self.record)
        )
        url = f"https://zenodo.org/record/{self.record}/files/"
        return Publication(self.folder, url, LICENCE, (metadata,), tuple(audio))


SETS = {
    "2018": SceneSet(
        "TUT-urban-acoustic-scenes-2018-development",
        1228142,
        ".txt",
        ("ed68e42bc0eedcbd", "bd5df83e2f3bde74"),
    ),
    "2018-mobile": SceneSet(
        "TUT-urban-acoustic-scenes-2018-mobile-development", 1228235, ".txt", (7202, 2878)
    ),
    "2019": SceneSet(
        "TAU-urban-acoustic-scenes-2019-development",
        2589280,
        ".csv",
        ("47d44884e0c43111", "44c6914e1162c14c"),
    ),
    "2020-mobile": SceneSet(
        "TAU-urban-acoustic-scenes-2020-mobile-development",
        3819968,
        ".csv",
        ("b841f55b3f545f33", "ddfcac8673887b67"),
    ),
}


def read_scenes(name: str) -> tuple[pd.DataFrame, bool]:
    """One row a clip, and whether these are the published clips.

    Other data in the official layout loads, to be labelled as such. A copy with only one of its two
    lists intact is damaged, and refused.
    """
    scenes = SETS[name]
    paths = scenes.publication.require(scenes.list_names)
    train, test = lists = [_read_list(path) for path in paths]
    intact = [
        known == (len(clips) if isinstance(known, int) else list_digest(clips))
        for clips, known in zip(lists, scenes.lists, strict=True)
    ]
    if any(intact) and not all(intact):
        raise InputError(
            f"{paths[intact.index(False)]}: not the published list of clips. "
            "Restore it, or move it away to have it downloaded again."
        )
    table: pd.DataFrame = pa.concat_tables(lists).to_pandas()
    table.insert(0, "id", table["audio"])
    table["split"] = pd.Series(["train", "test"]).repeat([len(train), len(test)]).array
    device = table["device"]
    table["device_kind"] = _either(device.str.startswith("s"), "simulated", "real")
    table["device_seen"] = _either(device.isin(device[: len(train)].unique()), "seen", "unseen")
    return table.set_axis(pd.RangeIndex(1, len(table) + 1)), all(intact)


def list_digest(clips: pa.Table) -> str:
    """A digest of names and labels, whatever their order and the file's line ends."""
    lines = pc.binary_join_element_wise(clips["audio"], clips["scene"], "\t").sort()
    return hashlib.sha256("\n".join(lines.to_pylist()).encode()).hexdigest()[:16]


def _either(condition: pd.Series, yes: str, no: str) -> pd.Series:
    return pd.Series(no, index=condition.index).mask(condition, yes)


def _read_list(path: Path) -> pa.Table:
    text = re.sub(r"\Afilename\b.*", "", read_text(path, _MAX_LIST_BYTES))
    lines = pc.utf8_trim_whitespace(pa.array(text.splitlines(), pa.string()))
    filled = lines.filter(pc.not_equal(lines, ""))
    clips = pc.extract_regex(filled, _LINE)
    if not len(clips):
        raise InputError(f"{path}: the file lists no clips.")
    if clips.null_count:
        wrong = filled.filter(clips.is_null())[0]
        raise InputError(
            f"{path}, line {lines.index(wrong).as_py() + 1}: expected "
            f"'audio/scene-city-location-segment-device.wav', a tab and the scene, not "
            f"{quoted(wrong)} ({counted(clips.null_count, 'line')})."
        )
    return pa.Table.from_struct_array(clips)
