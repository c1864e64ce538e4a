"""What an entry says of itself in `submission.yaml`."""

from typing import Annotated

from msgspec import Meta, Struct

SUBMISSION_FILE = "submission.yaml"
PREDICTIONS_FILE = "predictions.csv"
NULL_FILE = "null_predictions.csv"
RESULT_FILE = "result.json"
CLEAN = "clean"  # the condition of the unchanged input

Count = Annotated[int, Meta(ge=0, lt=2**62)]


class Training(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """How `bench run` made the predictions: enough to make them again."""

    seeds: tuple[Count, ...] = ()
    features: tuple[str, ...] = ()
    options: dict[str, str] = {}
    versions: dict[str, str] = {}
    seconds: Annotated[float, Meta(ge=0, lt=1e12)] | None = None


class Submission(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """An entry's own description. Badges are not here: only maintainers award them."""

    benchmark: str
    name: Annotated[str, Meta(min_length=1, max_length=200)]
    description: str = ""
    authors: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    parameters: Count | None = None
    extra_data: tuple[str, ...] = ()
    model: str | None = None  # a baseline's name, or `model.py:function` in the entry's folder
    training: Training | None = None
