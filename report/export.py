"""Results as the files of a paper: tables, figures, citations and a methods paragraph."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from earbench.harness.compare import compare_results
from earbench.harness.ranks import check_comparable
from earbench.harness.result import Result
from earbench.loaders.errors import InputError, quoted, refuse, suggestion
from earbench.loaders.outputs import output_folder, write_own_file
from earbench.report import citing, shapes
from earbench.report.escaping import slug
from earbench.report.tables import Table
from earbench.report.withholding import is_secret, publishable
lazy from earbench.report.figures import figure_bytes
lazy from earbench.report.plots import paper_figures

Format = Literal["latex", "markdown", "csv", "bibtex", "methods", "pdf"]

_SUFFIXES = {
    "latex": ".tex",
    "markdown": ".md",
    "csv": ".csv",
    "bibtex": ".bib",
    "methods": ".txt",
    "pdf": ".pdf",
}
_WRITERS = {"latex": Table.to_latex, "markdown": Table.to_markdown, "csv": Table.to_csv}
# The pairs grow with the square of the entries, so beyond this they come only when asked for.
_MOST_COMPARED = 6


def export_results(
    results: Sequence[Result],
    kind: Format,
    out: Path | None = None,
    names: Sequence[str] | None = None,
    metric: str | None = None,
) -> str:
    """The export as text or, with `out`, the list of the files that it was written to."""
    if kind not in _SUFFIXES:
        raise InputError(f"{quoted(kind)} is not a format. {suggestion(kind, _SUFFIXES)}")
    if kind == "pdf" and out is None:
        raise InputError("Figures need a folder to go to. Pass --out.")
    one_file = out is None or (out.suffix.lower() in _SUFFIXES.values() and not out.is_dir())
    if out and one_file and out.suffix.lower() != _SUFFIXES[kind]:
        raise InputError(f"{out} is no name for {kind}. Pass the --format that you mean.")
    boards: dict[object, list[Result]] = {}
    for result in results:
        boards.setdefault((result.board, *result.options.items()), []).append(result)
    if kind == "csv" and one_file and not names:
        files: dict[str, str | bytes] = {"cells": _all_cells(results).to_csv()}
    else:
        files = dict(_files(list(boards.values()), kind, names or (), metric))
    if not files:
        raise InputError("These results have no groups, so there is no figure to draw.")
    if out and not one_file:
        with output_folder(out, kind="export") as folder:
            for name, content in files.items():
                folder.write(name + _SUFFIXES[kind], content)
        return "".join(f"{out / name}{_SUFFIXES[kind]}\n" for name in files)
    if len(files) > 1 and kind in ("csv", "pdf"):
        raise InputError(
            f"One {kind.upper()} file cannot hold {', '.join(files)}. Pass a folder to --out, "
            "or one name to --table."
        )
    first = next(iter(files.values()))
    whole = first if isinstance(first, bytes) else "\n".join(map(str, files.values()))
    if out is None:
        return str(whole)
    write_own_file(out, whole)
    return f"{out}\n"


def _files(
    boards: list[list[Result]], kind: Format, names: Sequence[str], metric: str | None
) -> Iterator[tuple[str, str | bytes]]:
    """Each file's name and content. Results of different boards never share a table."""
    if kind == "bibtex":
        records = (record for results in boards for record in citing.bibtex_records(results[0]))
        yield "references", "\n\n".join(dict.fromkeys(records)) + "\n"
        return
    benchmarks = [results[0].benchmark.name for results in boards]
    for place, results in enumerate(boards, 1):
        check_comparable(results)
        card = results[0].benchmark
        if metric and metric not in card.metrics:
            raise InputError(
                f"{card.name} has no {quoted(metric)}. {suggestion(metric, card.metrics)}"
            )
        prefix = slug(card.name) + f"-{place}" * (benchmarks.count(card.name) > 1)
        if kind == "methods":
            yield f"{prefix}-methods", citing.methods(results) + "\n"
        elif kind == "pdf":
            figures = paper_figures([publishable(result) for result in results], metric)
            for name, draw in _chosen(figures, names):
                yield f"{prefix}-{name}", figure_bytes(draw(), "pdf")
        else:
            tables = _tables(results, names, metric, kind)
            for name, table in _chosen(((table.name, table) for table in tables), names):
                labelled = dataclasses.replace(table, name=f"{prefix}-{name}")
                yield labelled.name, _WRITERS[kind](labelled)


def _chosen[Part](
    parts: Iterable[tuple[str, Part]], names: Sequence[str]
) -> list[tuple[str, Part]]:
    by_name = {slug(name): part for name, part in parts}
    refuse(
        [
            f"There is no table or figure {quoted(name)}. {suggestion(name, by_name)}"
            for name in names
            if name not in by_name
        ]
    )
    return [(name, by_name[name]) for name in names or by_name]


def _tables(
    results: list[Result], names: Sequence[str], metric: str | None, kind: Format
) -> Iterator[Table]:
    public = [publishable(result) for result in results]
    yield from shapes.paper_tables(public, metric)
    if len(results) > 1:
        yield shapes.ranks_table(results)
    if 1 < len(results) <= _MOST_COMPARED or "differences" in names:
        yield _differences(results, public[0])
    if kind == "csv" or "cells" in names:
        yield _all_cells(results)


def _differences(results: list[Result], public: Result) -> Table:
    comparison = compare_results(results)
    if is_secret(public.benchmark):
        shown = [cell.group for cell in public.cells]
        kept = (d for d in comparison.differences if d.group in shown and d.status == "ok")
        comparison = replace(comparison, differences=tuple(kept))
    return shapes.differences_table(comparison)


def _all_cells(results: Sequence[Result]) -> Table:
    return shapes.cells_table([publishable(result) for result in results])
