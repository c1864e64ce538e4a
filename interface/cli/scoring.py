"""`bench validate`, `bench score` and `bench compare`."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import earbench
from earbench.cli.app import JsonOption, TrackOption, app
lazy from earbench.api import scoring
lazy from earbench.harness import tracking
lazy from earbench.report import terminal
lazy from earbench.report.entry_page import write_report
lazy from earbench.report.terminal_comparison import print_comparison

_OWN, _SHEET = "Your own questions (kept off the leaderboard)", "One spreadsheet, no benchmark"

Paths = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="Predictions files, entries or trees of them."),
]
Benchmark = Annotated[
    str | None, typer.Option(help="A built-in name or a YAML path, for entries that name none.")
]


def _option(metavar: str, text: str, panel: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel)


By = Annotated[
    list[str] | None, _option("A,B", "Columns to break down by; age:40:65 sets cuts.", _OWN)
]
Metrics = Annotated[list[str] | None, _option("A,B", "Metrics; the first one ranks.", _OWN)]
Subset = Annotated[
    bool,
    typer.Option(
        "--subset", help="Score only the test items that are there.", rich_help_panel=_OWN
    ),
]
Threshold = Annotated[float | None, _option("NUMBER", "Decide positive above this score.", _OWN)]
Unit = Annotated[
    Literal["item", "cluster"],
    _option("item|cluster", "Decide for each item, or for each cluster from its mean score.", _OWN),
]


def _joined(values: list[str] | None) -> str:
    return ",".join(values or ())


def _print_json(text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()


@app.command()
def validate(paths: Paths, benchmark: Benchmark = None) -> None:
    """Check entries. Needs no test labels."""
    batch = earbench.validate(paths, benchmark)
    for path, description in batch.done.items():
        print(f"{path}: {description}")
    batch.raise_refusals()


@app.command()
def score(
    paths: Paths,
    benchmark: Benchmark = None,
    json: JsonOption = False,
    track: TrackOption = True,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the entry's page as one HTML file.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Score unchanged entries again.")] = False,
    by: By = None,
    nuisance: Annotated[
        list[str] | None, _option("A,B", "Columns to probe as shortcuts.", _OWN)
    ] = None,
    metrics: Metrics = None,
    subset: Subset = False,
    threshold: Threshold = None,
    unit: Unit = "item",
    truth: Annotated[str | None, _option("COLUMN", "The true class.", _SHEET)] = None,
    score: Annotated[
        list[str] | None,
        _option("COLUMN", "The positive class's score, or one for each class.", _SHEET),
    ] = None,
    label: Annotated[str | None, _option("COLUMN", "The predicted class.", _SHEET)] = None,
    cluster: Annotated[
        str | None, _option("COLUMN", "The participant or location.", _SHEET)
    ] = None,
    fold: Annotated[str | None, _option("COLUMN", "The cross-validation fold.", _SHEET)] = None,
    positive: Annotated[
        str | None, _option("CLASS", "The class that a high score means.", _SHEET)
    ] = None,
) -> None:
    """Score a predictions file, an entry or a tree of entries."""
    asked: dict[str, Any] = {"subset": subset, "threshold": threshold, "unit": unit, "force": force}
    asked |= {"by": _joined(by), "nuisance": _joined(nuisance), "metrics": _joined(metrics)}
    sheet: dict[str, Any] = {"truth": truth, "score": _joined(score), "label": label}
    sheet |= {"cluster": cluster, "fold": fold, "positive": positive}
    if any(sheet.values()):
        if truth is None or len(paths) > 1:
            raise typer.BadParameter("the options for a spreadsheet take one PATH and --truth.")
        batch = scoring.Batch({paths[0]: scoring.score(paths[0], benchmark, **asked, **sheet)}, {})
    else:
        batch = scoring.score_entries(paths, benchmark, **asked)
    results = list(batch.done.values())
    alone = len(results) == 1 and not batch.refused
    if json and alone:
        _print_json(results[0].to_json())
    elif json and (results or len(batch.refused) != 1):
        _print_json("[" + ",".join(result.to_json() for result in results) + "]\n")
    elif alone:
        terminal.print_result(results[0])
    elif results:
        terminal.print_overview(results)
    # Tracking comes after printing: MLflow takes seconds to start, and may fail.
    if track and results:
        tracking.track(results)
    batch.raise_refusals()
    if report:
        if not alone:
            raise typer.BadParameter("--report writes one entry's page, so give one entry.")
        write_report(results[0], report)


@app.command()
def compare(
    paths: Paths,
    benchmark: Benchmark = None,
    contrast: Annotated[
        str | None, typer.Option(metavar="FACTOR", help="Test whether the gain differs by level.")
    ] = None,
    json: JsonOption = False,
    by: By = None,
    metrics: Metrics = None,
    subset: Subset = False,
    threshold: Threshold = None,
    unit: Unit = "item",
) -> None:
    """Paired differences between entries, overall and cell by cell."""
    comparison = earbench.compare(
        paths,
        benchmark,
        contrast=contrast,
        by=_joined(by),
        metrics=_joined(metrics),
        subset=subset,
        threshold=threshold,
        unit=unit,
    )
    if json:
        _print_json(comparison.to_json())
    else:
        print_comparison(comparison)
