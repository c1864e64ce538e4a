"""Match written labels to a benchmark's classes."""

import re

import numpy as np
lazy import pandas as pd

from earbench.loaders.columns import folded, levels, texts
from earbench.loaders.errors import InputError, counted, examples, quoted, refuse, suggestion
from earbench.stats.arrays import Ints

MAX_CLASSES = 5000
# Pairs of (negative, positive) that need no `positive` key.
_SELF_EVIDENT = [
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("negative", "positive"),
]
_WHOLE_NUMBER = re.compile(r"(-?\d+)(?:[.,]0+)?")


def class_key(label: str) -> str:
    """The form in which `Park` equals `park`, and `1.0` equals `1`."""
    whole = _WHOLE_NUMBER.fullmatch(label)
    return whole[1] if whole else folded(label)


def find_classes(column: pd.Series, source: object) -> tuple[str, ...]:
    """The distinct labels in a column, in order."""
    names = {class_key(name): name for name in reversed(levels(column).names) if name}
    if len(names) > MAX_CLASSES:
        raise InputError(f"{source}: {len(names):,} classes is over the limit of {MAX_CLASSES:,}.")
    return tuple(sorted(names.values()))


def find_positive(classes: tuple[str, ...], positive: str | None, source: object) -> int | None:
    """The position of the positive class, if it is named or self-evident."""
    keys = [class_key(name) for name in classes]
    if positive is None:
        return next((keys.index(yes) for no, yes in _SELF_EVIDENT if {no, yes} == set(keys)), None)
    if len(classes) != 2:
        raise InputError(f"{source}: 'positive' needs two classes, and there are {len(classes)}.")
    if class_key(positive) not in keys:
        raise InputError(
            f"{source}: 'positive': {quoted(positive)} is not a class. "
            + suggestion(positive, classes)
        )
    return keys.index(class_key(positive))


def class_codes(
    column: pd.Series, classes: tuple[str, ...], source: object, *, allow_blank: bool = False
) -> Ints:
    """Each label's position in `classes`, or -1 where a blank is allowed."""
    codes, written = pd.factorize(texts(column))
    position = {class_key(name): index for index, name in enumerate(classes)}
    found = np.array([position.get(class_key(name), -1) for name in written.tolist()], np.intp)
    unmatched: list[int] = np.flatnonzero(found < 0).tolist()
    unknown = [code for code in unmatched if written[code] or not allow_blank]
    problems = []
    for code in unknown[:5]:
        rows, name = column.index[codes == code], written[code]
        if not name:
            cause, fix = "the label is blank", "Give every item a label."
        elif _WHOLE_NUMBER.fullmatch(name) and not any(map(_WHOLE_NUMBER.fullmatch, classes)):
            cause = f"the label {quoted(name)} is a number, and which class it means is a guess"
            fix = f"Write the class names: {examples(classes, most=20)}."
        else:
            cause, fix = f"the label {quoted(name)} is not a class", suggestion(name, classes)
        problems.append(f"{source}, row {rows[0]}: {cause} ({counted(len(rows), 'row')}). {fix}")
    if len(unknown) > 5:
        problems.append(f"{source}: nor are {examples(written[unknown[5:]])} classes.")
    refuse(problems)
    return found[codes]
