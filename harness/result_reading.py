"""Read a stored result, and refuse one whose parts do not fit together."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec

from earbench.harness.result import SCHEMA, Cell, Group, Probe, Result
from earbench.loaders.errors import InputError, quoted
from earbench.loaders.files import PathLike, check_file
from earbench.stats.metrics import METRICS, RELATIVE_F1

MAX_BYTES = 2**29


class _Version(msgspec.Struct):
    schema: int


def read_result(path: PathLike) -> Result:
    """The result stored in `path`."""
    check_file(Path(path), MAX_BYTES)
    data = Path(path).read_bytes()
    try:
        if (schema := msgspec.json.decode(data, type=_Version).schema) != SCHEMA:
            raise InputError(f"{path}: result schema {schema} is unknown here. Upgrade earbench.")
        result = msgspec.json.decode(data, type=Result)
        fault = next(_faults(result), None)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        fault = str(error)
    if fault:
        raise InputError(f"{path}: not a whole result ({fault}). Score the entry again.")
    return result


def _faults(result: Result) -> Iterator[str]:
    card = result.benchmark
    named = {*card.metrics, *(p.metric for p in result.probes if p.metric is not None)}
    named |= {figure.metric for figure in (*card.published, result.official) if figure}
    yield from (f"the metric {quoted(name)} is unknown" for name in named - METRICS.keys())
    if not card.metrics:
        yield "the metrics are missing"
    yield from _cell_faults(result)
    figures: tuple[Cell | Probe, ...] = (*result.cells, *result.probes)
    if any(figure.status == "ok" and figure.value is None for figure in figures):
        yield "a value is missing"
    for part in (*result.cells, *result.probes, *result.summaries, result.official):
        if (
            part
            and (part.low, part.high) != (None, None)
            and None in (part.value, part.low, part.high)
        ):
            yield "a part of an interval is missing"
    runs = result.runs if result.runs > 1 else 0
    if any(len(cell.runs) != runs for cell in result.cells if cell.value is not None):
        yield "a run is missing"
    if any(not 0 < len(part.clusters) == len(part.values) for part in result.leave_out):
        yield "a leave-out value is missing"
    sides = {len(result.confusion), *map(len, result.confusion)}
    if result.confusion and sides != {len(card.classes)}:
        yield "a class is missing"


def _cell_faults(result: Result) -> Iterator[str]:
    """Each breakdown must have the same groups in every metric, each once."""
    groups: dict[tuple[str, ...], dict[str, list[Group]]] = defaultdict(lambda: defaultdict(list))
    for cell in result.cells:
        groups[tuple(cell.group)][cell.metric].append(cell.group)
    card, ranking = result.benchmark, result.ranking_metric
    if groups.keys() - {(), *(breakdown.factors for breakdown in card.breakdowns)}:
        yield "a breakdown is missing"
    overall = {ranking, *(metric for metric in card.metrics if metric != RELATIVE_F1)}
    needed: set[tuple[tuple[str, ...], str]] = {((), metric) for metric in overall}
    # Where labels are secret, all of a breakdown's cells may be withheld.
    for breakdown in (b for b in card.breakdowns if b.factors in groups or not card.min_items):
        needed |= {(breakdown.factors, metric) for metric in (breakdown.metric, *overall)}
    if not all(metric in groups[factors] for factors, metric in needed):
        yield "a cell is missing"
    for by_metric in groups.values():
        ranked = by_metric[ranking]
        if any(own != ranked for own in by_metric.values()) or by_metric.keys() - {*card.metrics}:
            yield "a cell is missing"
        if len({tuple(group.values()) for group in ranked}) < len(ranked):
            yield "a cell is repeated"
