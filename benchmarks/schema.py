"""The benchmark YAML. Built-in benchmarks and users' own pass through the same schema."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

import yaml
from msgspec import Meta, Struct, field, to_builtins

from earbench.benchmarks.classes import class_key
from earbench.loaders.columns import folded
from earbench.loaders.documents import read_document, to_record
from earbench.loaders.errors import quoted, refuse, suggestion
from earbench.loaders.sources import Source, source_problems
from earbench.stats.metrics import METRICS

MAX_FOLDS = 1000
MAX_DECIBELS = 120

Seed = Annotated[int, Meta(ge=0, lt=2**32)]
Number = Annotated[float, Meta(ge=-1e50, le=1e50)]
Positive = Annotated[float, Meta(gt=0, lt=1e9)]


class Block(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """A mapping in the YAML."""


class Inputs(Block, frozen=True):
    """What a model gets: columns that match `features`, or the files in the `audio` column."""

    features: tuple[str, ...] = ()
    audio: str | None = None


class Grouping(Block, frozen=True):
    """How a factor's or a nuisance's column becomes levels. A cut starts the next bin."""

    cuts: tuple[Number, ...] = ()
    categorical: bool = False  # keeps a nuisance coded as numbers from being binned


class Condition(Block, frozen=True):
    """A perturbation of the test audio, for the counterfactual probe."""

    gain_db: Number | None = None
    trim_seconds: Positive | None = None
    band_hz: tuple[Number, Number] | None = None
    snr_db: Number | None = None


class Shuffle(Block, frozen=True):
    """Repeated random splits by cluster."""

    count: Annotated[int, Meta(ge=1, le=MAX_FOLDS)] = 50
    test_size: Annotated[float, Meta(gt=0, lt=1)] = 0.2
    seed: Seed = 0


class KFold(Block, frozen=True):
    """Each cluster is tested once."""

    count: Annotated[int, Meta(ge=2, le=MAX_FOLDS)] = 5
    seed: Seed = 0


class Folds(Block, frozen=True):
    """At most one way to split. With none, every row is a test item."""

    column: str | None = None
    shuffle: Shuffle | None = None
    kfold: KFold | None = None
    # The words of the column that put a row on each side.
    train: tuple[str, ...] = ("train",)
    test: tuple[str, ...] = ("test",)
    unused: tuple[str, ...] = ("unused",)


class Official(Block, frozen=True):
    """A challenge's own figure: a metric overall, or its mean over some levels of a factor."""

    name: str
    metric: str
    factor: str | None = None
    levels: tuple[str, ...] = ()


class Published(Block, frozen=True):
    """A figure from the literature, shown as a reference row. `note` says how it was computed."""

    name: str
    metric: str
    value: Number
    note: str = ""
    official: bool = False  # the value is the challenge's own figure, not the metric overall


class Secret(Block, frozen=True):
    """Marks the test labels as secret. Smaller cells than this are never published."""

    min_items: Annotated[int, Meta(ge=1, lt=2**31)] = 10
    min_clusters: Annotated[int, Meta(ge=2, lt=2**31)] = 5
    key: str | None = None  # the private key's path, if it is not beside the YAML


class Spec(Block, frozen=True, kw_only=True):
    """One benchmark's definition."""

    name: Annotated[str, Meta(min_length=1, max_length=100)]
    version: Annotated[int, Meta(ge=1, lt=2**31)] = 1
    title: str = ""
    description: str = ""
    licence: str = ""
    url: str = ""
    citations: tuple[str, ...] = ()  # BibTeX entries
    synthetic: bool = False
    redistributable: bool = False  # the licence allows publishing, though it is no well-known one
    fingerprint: str | None = None  # data that gives another is refused
    data: Source
    id: str
    label: str
    classes: tuple[str, ...] = ()
    positive: str | None = None
    inputs: Inputs = field(default_factory=Inputs)
    cluster: str | None = None
    factors: dict[str, Grouping] = {}
    intersections: tuple[tuple[str, ...], ...] = ()
    headline: tuple[str, ...] = ()
    nuisances: dict[str, Grouping] = {}
    parallel: str | None = None
    conditions: dict[str, Condition] = {}
    folds: Folds = field(default_factory=Folds)
    metrics: tuple[str, ...] = ()
    official: Official | None = None
    published: tuple[Published, ...] = ()
    allow: tuple[Literal["identical_rows", "identical_recordings", "label_copy"], ...] = ()
    secret: Secret | None = None
    labels_hidden: bool = False  # a participants' copy, whose test rows have no label or group


def read_spec(path: Path) -> Spec:
    """The checked definition in a YAML file."""
    document = read_document(path)
    # A key without settings asks for the defaults; dropping it would publish labels or skip folds.
    if "secret" in document:
        switch = folded(str(document["secret"]))
        if switch in ("none", "true", "yes", "false", "no"):
            document["secret"] = None if switch in ("false", "no") else {}
    if isinstance(folds := document.get("folds"), dict):
        folds |= {way: {} for way in ("shuffle", "kfold") if folds.get(way, {}) is None}
    return check_spec(to_record(document, Spec, path), path)


def spec_text(spec: Spec) -> str:
    """The YAML that `read_spec` turns back into `spec`."""
    return yaml.safe_dump(
        to_builtins(spec), sort_keys=False, allow_unicode=True, default_flow_style=None, width=100
    )


def check_spec(spec: Spec, source: object) -> Spec:
    """Return `spec` if its keys agree with each other."""
    problems = [*source_problems(spec.data), *_fold_problems(spec.folds)]

    def check_among(key: str, names: tuple[str | None, ...], valid: list[str], kind: str) -> None:
        problems.extend(
            f"'{key}': {quoted(name)} is not {kind}. {suggestion(name, valid)}".strip()
            for name in names
            if name is not None and name not in valid
        )
        if len(set(names)) < len(names):
            problems.append(f"'{key}' repeats a name.")

    factors, metrics = list(spec.factors), list(METRICS)
    check_among("metrics", spec.metrics, metrics, "a metric")
    check_among("headline", spec.headline, factors, "a factor")
    for intersection in spec.intersections:
        check_among("intersections", intersection, factors, "a factor")
        if len(intersection) < 2:
            problems.append("'intersections' takes lists of two or more factors: [[sex, age]].")
    if len({frozenset(names) for names in spec.intersections}) < len(spec.intersections):
        problems.append("'intersections' lists the same factors twice.")
    for figure in spec.published:
        check_among("published.metric", (figure.metric,), metrics, "a metric")
    if spec.official:
        check_among("official.metric", (spec.official.metric,), metrics, "a metric")
        check_among("official.factor", (spec.official.factor,), factors, "a factor")
        if bool(spec.official.factor) != bool(spec.official.levels):
            problems.append("'official' takes factor and levels together.")
    if not spec.name.strip() or re.search(r"[\x00-\x1f\x7f-\x9f]", spec.name):
        problems.append("'name' must be one line of text.")
    if any(not name or name != name.strip() for name in spec.classes):
        problems.append("'classes' holds a blank name, or one with a space at its end.")
    if folded(spec.id) == folded(spec.label):
        problems.append("'id' and 'label' name the same column.")
    if len(set(map(class_key, spec.classes))) < len(spec.classes):
        problems.append("'classes' repeats a class; letter case does not tell classes apart.")
    for key, groupings in (("factors", spec.factors), ("nuisances", spec.nuisances)):
        problems.extend(
            f"'{key}.{name}.cuts' must rise."
            for name, grouping in groupings.items()
            if any(low >= high for low, high in pairwise(grouping.cuts))
        )
    for name, condition in spec.conditions.items():
        problems.extend(f"'conditions.{name}' {fault}." for fault in _faults(name, condition))
    if len({*map(folded, spec.conditions)}) < len(spec.conditions):
        problems.append("'conditions' repeats a name; letter case does not tell them apart.")
    if spec.inputs.features and spec.inputs.audio:
        problems.append("'inputs' takes features or audio, not both.")
    if spec.conditions and not spec.inputs.audio:
        problems.append("'conditions' perturb audio, so they need 'inputs: {audio: COLUMN}'.")
    refuse([f"{source}: {problem}" for problem in problems])
    return spec


def _fold_problems(folds: Folds) -> Iterator[str]:
    if sum(way is not None for way in (folds.column, folds.shuffle, folds.kfold)) > 1:
        yield "'folds' takes one of column, shuffle and kfold."
    words = [*map(folded, (*folds.train, *folds.test, *folds.unused)), ""]
    if len(set(words)) < len(words):
        yield "'folds' lists a word twice, or a blank one, under train, test and unused."
    if not folds.column and folds != Folds(shuffle=folds.shuffle, kfold=folds.kfold):
        yield "'folds.column' must name the column that holds train and test."


def _faults(name: str, condition: Condition) -> Iterator[str]:
    if folded(name) in ("", "clean") or name != name.strip():
        yield "needs another name: blank and 'clean' stand for the unchanged audio"
    if condition == Condition():
        yield "changes nothing. Give it gain_db, trim_seconds, band_hz or snr_db"
    if condition.band_hz and not 0 <= condition.band_hz[0] < condition.band_hz[1]:
        yield "needs band_hz as [low, high], with 0 <= low < high"
    if max(abs(condition.gain_db or 0), abs(condition.snr_db or 0)) > MAX_DECIBELS:
        yield f"is beyond the limit of {MAX_DECIBELS} dB"
