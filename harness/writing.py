"""Write an entry whole, without harming a file that earbench did not write."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import yaml
lazy import pandas as pd

from earbench.harness.models import Model
from earbench.harness.submission import NULL_FILE, PREDICTIONS_FILE, SUBMISSION_FILE, Submission
from earbench.loaders.documents import read_document, to_record
from earbench.loaders.errors import InputError
from earbench.loaders.outputs import OutputFolder, manifest_name, output_folder

_KIND = "entry"
MANIFEST = manifest_name(_KIND)
# What an author may add to submission.yaml afterwards, which writing the entry again keeps.
_OF_THE_AUTHOR = ("authors", "links", "extra_data")
_OF_THE_MODEL = ("name", "description", "parameters")


def check_destination(folder: Path, model: Model, fields: Mapping[str, Any]) -> None:
    """Refuse now, before any training, what writing the entry would refuse."""
    with output_folder(folder, kind=_KIND) as files:
        _submission(files, model, {"name": model.name}, fields)
        files.check([SUBMISSION_FILE, PREDICTIONS_FILE, NULL_FILE, *_copies(files, model)])


def write_files(
    folder: Path,
    predictions: pd.DataFrame,
    null: pd.DataFrame | None,
    model: Model | None,
    defaults: Mapping[str, Any],
    fields: Mapping[str, Any],
) -> Submission:
    """Write the entry. `fields` of its description beat those already there, then `defaults`."""
    with output_folder(folder, kind=_KIND, prune=True, seal=PREDICTIONS_FILE) as files:
        submission = _submission(files, model, defaults, fields)
        files.check([NULL_FILE])
        document = msgspec.json.decode(msgspec.json.encode(submission))
        text = yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=100)
        files.write(SUBMISSION_FILE, text)
        for name, source in _copies(files, model).items():
            files.write(name, source)
        for name, frame in ((NULL_FILE, null), (PREDICTIONS_FILE, predictions)):
            if frame is not None:
                files.write(name, _csv(frame))
    return submission


def _copies(files: OutputFolder, model: Model | None) -> dict[str, bytes]:
    """The model's files, less those that the user keeps and edits in the entry itself."""
    copies = dict(model.sources) if model else {}
    for name, source in list(copies.items()):
        try:
            files.check([name])
        except InputError:
            if (files.root / name).is_file() and (files.root / name).read_bytes() == source:
                del copies[name]
    return copies


def _submission(
    files: OutputFolder, model: Model | None, defaults: Mapping[str, Any], fields: Mapping[str, Any]
) -> Submission:
    path, reference = files.root / SUBMISSION_FILE, model.reference if model else None
    kept: dict[str, Any] = {}
    if files.adopt(SUBMISSION_FILE):
        earlier = to_record(read_document(path), Submission, path)
        training = fields.get("training")
        features = [record.features if record else () for record in (earlier.training, training)]
        same_model = earlier.model == reference and features[0] == features[1]
        names = _OF_THE_AUTHOR + (_OF_THE_MODEL if same_model else ())
        kept = {name: value for name in names if (value := getattr(earlier, name))}
    given = {name: value for name, value in fields.items() if value is not None}
    if "training" in given:  # what a run knows of its data adds to what the author declared
        extra = [*kept.get("extra_data", ()), *given.get("extra_data", ())]
        given["extra_data"] = list(dict.fromkeys(extra))
    document = {**defaults, **kept, **given, "model": reference}
    return to_record(msgspec.to_builtins(document), Submission, "The entry's description")


def _csv(frame: pd.DataFrame) -> str:
    named = any(name is not None and name not in frame.columns for name in frame.index.names)
    return frame.to_csv(index=named, lineterminator="\n")
