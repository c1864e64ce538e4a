"""Score one spreadsheet that holds truth, scores and groups, with no benchmark."""

import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
lazy import pandas as pd

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.classes import class_key, find_classes, find_positive
from earbench.benchmarks.schema import Spec
from earbench.harness.prediction_columns import Columns
from earbench.harness.predictions import from_columns
from earbench.harness.questions import Questions, answer
from earbench.harness.result import Result
from earbench.harness.scoring import prepared
from earbench.harness.submission import Submission
from earbench.loaders.columns import find_column, folded, levels
from earbench.loaders.errors import InputError, examples, quoted
from earbench.loaders.files import PathLike
from earbench.loaders.sources import Source
from earbench.loaders.tables import numbered, read_table

_log = logging.getLogger(__name__)

_ROW = "(row)"
_NEGATIVE = re.compile(r"control|healthy|normal|neg|absent|none|(no|non|not)[ _-].+")


@dataclass(frozen=True)
class SheetColumns:
    """Which column holds what. `scores` is one column for two classes, else one for each class."""

    truth: str
    scores: tuple[str, ...] = ()
    label: str | None = None
    cluster: str | None = None
    fold: str | None = None
    positive: str | None = None


def score_sheet(
    sheet: PathLike | pd.DataFrame, named: SheetColumns, questions: Questions
) -> Result:
    """The full result, probes included. Every row is a test item."""
    if isinstance(sheet, pd.DataFrame):
        source = name = "table"
        table = numbered(sheet, source)
    else:
        source, name = str(sheet), Path(sheet).stem[:100]
        table = read_table(Path(sheet), (named.truth, *named.scores))
    if not named.scores and not named.label:
        raise InputError("With --truth, name the predictions with --score, --label or both.")

    def column(wanted: str) -> str:
        return find_column(wanted, table.columns, source)

    truth, scores = column(named.truth), [column(score) for score in named.scores]
    classes = find_classes(table[truth], source)
    positive = _positive(classes, scores, named.positive, source)
    if named.cluster is None:
        _log.info("No --cluster was given, so the intervals take every row as independent.")
    spec = Spec(
        name=name,
        data=Source(path=source),
        id=_ROW,
        label=truth,
        classes=classes,
        positive=positive,
        cluster=named.cluster and column(named.cluster),
    )
    spec = questions.redefine(spec, table)
    table = table.assign(**{_ROW: table.index.astype("str").str.zfill(10)})
    benchmark = Benchmark(spec, table)
    columns = Columns({"id": _ROW}, _score_classes(classes, scores, benchmark.positive, source))
    if named.label:
        columns.roles["label"] = column(named.label)
    predictions = from_columns(table, columns, benchmark, source, threshold=questions.threshold)
    sample = prepared(benchmark)
    if named.fold:
        sample = replace(
            sample, truth=replace(sample.truth, folds=levels(table[column(named.fold)]).codes)
        )
    submission = Submission(benchmark=name, name=",".join(scores)[:200] or columns.roles["label"])
    result = answer(benchmark, predictions, submission, questions, sample=sample)
    options = {"truth": truth, **({"fold": named.fold} if named.fold else {}), **result.options}
    return msgspec.structs.replace(result, options=options)


def _positive(
    classes: tuple[str, ...], scores: list[str], given: str | None, source: str
) -> str | None:
    """The positive class, from names alone: reading it off the scores could flip a bad model."""
    if given is not None or len(classes) != 2:
        return given
    found = find_positive(classes, None, source)
    negative = [at for at, name in enumerate(classes) if _NEGATIVE.fullmatch(folded(name))]
    if found is None and len(negative) == 1:
        found = 1 - negative[0]
    if found is None and len(scores) == 1 and (found := _class_named(scores[0], classes)) is None:
        raise InputError(
            f"{source}: say with --positive which of {examples(classes)} a high "
            f"{quoted(scores[0])} stands for."
        )
    if found is not None:
        _log.info("The positive class is %s; --positive names another.", quoted(classes[found]))
    return None if found is None else classes[found]


def _class_named(column: str, classes: tuple[str, ...]) -> int | None:
    """The class that a column such as `patient` or `p_patient` is named after."""
    keys = [class_key(name) for name in classes]
    endings = r"(?:(?:p|prob|proba|probability|score|logit)[ _.:(-]+)?(.*?)\)?"
    for wanted in (column, re.sub(f"(?i)^{endings}$", r"\1", column)):
        if class_key(wanted) in keys:
            return keys.index(class_key(wanted))
    return None


def _score_classes(
    classes: tuple[str, ...], scores: list[str], positive: int | None, source: str
) -> dict[int, str]:
    found = [_class_named(score, classes) for score in scores]
    if len(scores) == 1 and positive is not None:
        # 'score_1' may be a first model's score as well as class 1's, so a digit decides nothing.
        named = found[0] is not None and not classes[found[0]].isdigit()
        return {found[0] if named and found[0] is not None else positive: scores[0]}
    if scores and sorted(np.array(found, dtype=float)) != list(range(len(classes))):
        raise InputError(
            f"{source}: the truth has the classes {examples(classes, most=20)}, so --score needs "
            "a column for each, named as its class."
        )
    return {at: score for at, score in zip(found, scores, strict=True) if at is not None}
