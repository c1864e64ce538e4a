"""Fit a model on one fold and check what it predicts. This runs in the worker process."""

import inspect
import random
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from earbench.harness.context import Context, Curves
from earbench.harness.models import Model
from earbench.loaders.errors import InputError, counted, examples
from earbench.stats.arrays import Floats, Ints

Adapter = Callable[[Any, Context], Any]


@dataclass(frozen=True)
class FoldData:
    """All that reaches the worker: no ids, no test labels and no test factors."""

    train: Any
    labels: Ints
    tests: dict[str, Any]  # by condition; `CLEAN` is the unchanged input
    groups: Ints | None = None
    factors: dict[str, tuple[Ints, tuple[str, ...]]] = field(default_factory=dict)
    adapt: Adapter | None = None  # turns what the model's function returns into an estimator

    def factor_frame(self) -> pd.DataFrame:
        """The training items' levels, one column for each factor."""
        columns = {name: np.array(names)[codes] for name, (codes, names) in self.factors.items()}
        return pd.DataFrame(columns, index=range(len(self.labels)))


class Output(NamedTuple):
    """A model's answer for some items: class positions, and `scores[item, class]` if it has any."""

    decisions: Ints
    scores: Floats | None

    def take(self, order: Ints) -> Output:
        """The answers in another order."""
        return Output(self.decisions[order], None if self.scores is None else self.scores[order])


class Fit(NamedTuple):
    """What one fold's training leaves."""

    outputs: dict[str, Output]  # by condition
    seconds: float
    curves: Curves
    parameters: int | None


def fit_fold(model: Model, context: Context, data: FoldData) -> Fit:
    """Train on a fold and predict its test items under each condition."""
    start = time.perf_counter()
    context = replace(context, curves={})
    estimator = train(model, context, data)
    outputs = {name: predict(estimator, items, context) for name, items in data.tests.items()}
    count = getattr(estimator, "parameter_count_", None)
    parameters = None if count is None else int(count)
    return Fit(outputs, time.perf_counter() - start, context.curves, parameters)


def train(model: Model, context: Context, data: FoldData) -> Any:
    """The fitted estimator."""
    _seed(context.fold_seed)
    build = model.load()
    # Again, since the first fold in a worker imports libraries that later ones find loaded.
    _seed(context.fold_seed)
    try:
        inspect.signature(build).bind(context)
    except TypeError:
        raise InputError("the model's function must take one argument, the context.") from None
    estimator = build(context)
    if data.adapt:
        estimator = data.adapt(estimator, context)
    if not hasattr(estimator, "fit"):
        raise InputError(
            f"the model's function returned {type(estimator).__name__}, which has no `fit`. "
            "Return an object with `fit` and `predict_proba` (or `predict`)."
        )
    call_fit(estimator, data.train, data.labels, data.groups, data.factor_frame)
    return estimator


def call_fit(
    estimator: Any, items: Any, labels: Ints, groups: Ints | None, factors: Callable[[], object]
) -> None:
    """Call `fit`, with `groups` and `factors` if it names those arguments."""
    named = inspect.signature(estimator.fit).parameters
    offered = {"groups": lambda: groups, "factors": factors}
    estimator.fit(items, labels, **{name: get() for name, get in offered.items() if name in named})


def predict(estimator: Any, items: Any, context: Context) -> Output:
    """The checked answer: `predict` decides if there is one, and else the highest score."""
    count, classes = len(items), context.classes
    method = next(
        (m for m in ("predict_proba", "decision_function") if hasattr(estimator, m)), None
    )
    decisions = scores = None
    if method:
        # A method that changes its input in place must not change what `predict` gets.
        answer = getattr(estimator, method)(
            items.copy() if isinstance(items, np.ndarray) else items
        )
        known = getattr(estimator, "classes_", None)
        columns = np.arange(len(classes)) if known is None else _codes(known, classes, "classes_")
        scores = _scores(answer, count, columns, len(classes), method)
    if hasattr(estimator, "predict"):
        answer = np.asarray(estimator.predict(items))
        if answer.shape not in ((count,), (count, 1)):
            raise InputError(f"`predict` returned shape {answer.shape}; expected ({count},).")
        decisions = _codes(answer.ravel(), classes, "predict")
    if decisions is not None:
        return Output(decisions, scores)
    if scores is None:
        raise InputError("the model has neither `predict_proba` nor `predict`.")
    return Output(scores.argmax(axis=1), scores)


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _codes(labels: Any, classes: tuple[str, ...], source: str) -> Ints:
    """Positions in `classes`, from positions or from names."""
    position: dict[object, int] = {name: code for code, name in enumerate(classes)}
    position |= {code: code for code in range(len(classes))}
    given = np.asarray(labels).tolist()
    if wrong := [str(label) for label in given if label not in position]:
        raise InputError(
            f"`{source}` gave {examples(dict.fromkeys(wrong))}; expected class positions from 0 to "
            f"{len(classes) - 1}, as `fit` got them, or the class names."
        )
    return np.array([position[label] for label in given], dtype=np.intp)


def _scores(answer: Any, count: int, columns: Ints, classes: int, method: str) -> Floats:
    try:
        given = np.asarray(answer, dtype=np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"`{method}` did not return an array of numbers ({error}).") from None
    probabilities = method == "predict_proba"
    if not probabilities and given.shape == (count,) and len(columns) == 2:
        given = np.column_stack([-given, given])
    if given.shape != (count, len(columns)):
        raise InputError(
            f"`{method}` returned shape {given.shape}; expected ({count}, {len(columns)}), "
            "a row for each test item and a column for each class."
        )
    if wrong := int((~np.isfinite(given)).any(axis=1).sum()):
        raise InputError(f"`{method}` returned NaN or infinity for {counted(wrong, 'test item')}.")
    # A class that the training fold lacks has no column, and is never the best.
    scores = np.full((count, classes), 0.0 if probabilities else given.min() - 1)
    scores[:, columns] = given
    return scores
