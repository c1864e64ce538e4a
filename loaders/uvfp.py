"""The vocal fold paralysis data of Low, Rao, Randolph, Song and Ghosh.

The recordings are not public: a row is one recording's 88 eGeMAPS features, joined with its
speaker's sex, age and side of paralysis, its device, duration, level and cepstral peak prominence.
Rows keep the published order, on which the published logistic models depend.
"""

import csv
import hashlib
from pathlib import Path

lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.csv

from earbench.loaders.errors import InputError
from earbench.loaders.files import check_file
from earbench.loaders.publications import Download, Publication

FEATURES = "data/input/features/egemaps_vector_both.csv"
DURATIONS = "data/input/features/egemaps_vector_both_duration.csv"
CPP = "data/input/features/egemaps_vector_both_cpp.csv"
TRIMMED = "data/input/features/egemaps_trimmed_to_3500ms_reading.csv"
DEMOGRAPHICS = "data/input/VFP_DeidentifiedDemographics.csv"
RATINGS = {
    "ch": "data/input/annotations/annotations_ch_22-10-16T01-03-17.csv",
    "cjs": "data/input/annotations/annotations_cjs_22-10-12T13-27-01.csv",
    "ps": "data/input/annotations/annotations_ps_22-05-29T23-42-51.csv",
}
MEAN_RATINGS = "data/input/annotations_avg.csv"

# Each file's size and SHA-256.
_FILES = {
    FEATURES: (773504, "465650ea821bc01964431629b0f5d9a949445a3a3a22ab1b5c74b71be46b9bc1"),
    DURATIONS: (726155, "6af741e3d53d21a409d990ce8998bef8926e52cc756a245a83078aea971a80fa"),
    CPP: (783276, "3762bed6ac7af5bc0bf316985d1411f63e7e82a64f56adc272c77148585cf585"),
    TRIMMED: (471915, "b31a0f7467af8d09ba350a2eea7e4767a14dc8f6a23d66b50a6b1331fa09a917"),
    DEMOGRAPHICS: (6707, "e942ba3ef63180960be0f3faa04caeb759767781bd9940f10866d9f2d59f0092"),
    RATINGS["ch"]: (7468, "cd1a2b195f02844054dae22a34cd1747fd5f6e1782604f92e02b512c12f7ff7c"),
    RATINGS["cjs"]: (10258, "6914afa888d1bc1a9bd75b3722d870e4545e2baf1cec90208f6bd222571c4252"),
    RATINGS["ps"]: (6718, "3f45bad610a4c613892de701daa3704efe9252140a6fd8d19eda3f6d733ec943"),
    MEAN_RATINGS: (20955, "388596fbb4cdab52d26f78b6743de419de16250996ef2a9146e18eb277e7d677"),
    "LICENSE": (11357, "c71d239df91726fc519c6eb72d318ec65820627232b2f796219e87dcf35d0ab4"),
}
PUBLICATION = Publication(
    folder="vfp",
    url="https://raw.githubusercontent.com/danielmlow/vfp/2f2f28ee77b584110a9663f9eb2f1fed46bf0496/",
    licence="Apache-2.0",
    metadata=tuple(Download(name, size, f"sha256:{sha}") for name, (size, sha) in _FILES.items()),
)

TASKS = ("reading", "vowel", "both", "reading-trimmed")
CPP_COLUMNS = ["cpp_amean", "cpp_stddevNorm", "cpp_percentile20", "cpp_percentile80"]
_IPAD = (3, 4, 5, 8, 9, 12, 13, 18, 24, 27, 28, 29, 31, 33, 38, 53, 54, 55, 56, 64, 65, 66, 71, 74)
_FIRST_FEATURE, _LEVEL = "F0semitoneFrom27.5Hz_sma3nz_amean", "equivalentSoundLevel_dBp"


def voice_files(*names: str) -> list[Path]:
    """Files of the publication, downloaded if need be, and checked whatever their line ends."""
    paths = PUBLICATION.require(names)
    for name, path in zip(names, paths, strict=True):
        check_file(path, 2**24)
        data = path.read_bytes()
        if not _is_published(name, data):
            unix = data.replace(b"\r\n", b"\n")
            if not (_is_published(name, unix) or _is_published(name, unix.replace(b"\n", b"\r\n"))):
                raise InputError(
                    f"{path}: not the published file; its checksum differs. "
                    "Restore it, or move it away to have it downloaded again."
                )
    return paths


def read_voices(task: str) -> pd.DataFrame:
    """One row for each recording of a task."""
    if task == "reading-trimmed":
        features, demographics = voice_files(TRIMMED, DEMOGRAPHICS)
        rows = _read(features)
        ids = rows["wav_file"].str.removesuffix(".wav").str.replace("Speech_", "Speech")
        # The published CPP is of the untrimmed audio, so it has no place here.
        measures = pd.DataFrame({"duration": pd.to_timedelta(rows["end"]).dt.total_seconds()})
    else:
        features, demographics, durations, cpp = voice_files(FEATURES, DEMOGRAPHICS, DURATIONS, CPP)
        rows = _read(features)
        ids = rows["filename"]
        parts = [_by_id(durations, ["duration"], ids), _by_id(cpp, CPP_COLUMNS, ids)]
        measures = pd.concat(parts, axis="columns")
    on_ipad = rows["sid"].isin([f"VFP{number}" for number in _IPAD])
    facts = {
        "id": ids,
        "diagnosis": rows["target"].map({0: "control", 1: "uvfp"}),
        "participant": rows["sid"],
        "task": ids.str.contains("_Speech").map({True: "reading", False: "vowel"}),
        "device": on_ipad.map({True: "ipad", False: "clinic"}),
        "level": rows[_LEVEL],
    }
    people = _participants(demographics).reindex(rows["sid"]).set_axis(rows.index)
    inputs = rows[rows.columns[rows.columns.slice_indexer(_FIRST_FEATURE, _LEVEL)]]
    table = pd.concat([pd.DataFrame(facts), people, measures, inputs], axis="columns")
    if task in ("reading", "vowel"):
        table = table[table["task"] == task]
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def _is_published(name: str, data: bytes) -> bool:
    return hashlib.sha256(data).hexdigest() == _FILES[name][1]


def _read(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    options = pyarrow.csv.ConvertOptions(include_columns=columns, column_types={"end": pa.string()})
    table: pd.DataFrame = pyarrow.csv.read_csv(path, convert_options=options).to_pandas()
    return table


def _by_id(path: Path, columns: list[str], ids: pd.Series) -> pd.DataFrame:
    return (
        _read(path, ["filename", *columns]).set_index("filename").reindex(ids).set_axis(ids.index)
    )


def _participants(path: Path) -> pd.DataFrame:
    """Sex, age and side. Each line holds a patient and a control, whose occupations stay unread."""
    sexes, people = {"F": "female", "M": "male"}, {}
    for row in csv.reader(path.read_text(encoding="utf-8-sig").splitlines()[1:]):
        people[row[0]] = (sexes[row[2]], int(row[1]), row[4].split()[0].lower())
        people[row[5]] = (sexes[row[7]], int(row[6]), "none")
    return pd.DataFrame(people.values(), index=list(people), columns=["sex", "age", "side"])
