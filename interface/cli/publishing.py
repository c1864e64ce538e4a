"""`bench leaderboard` and `bench export`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import earbench
from earbench.cli.app import app
from earbench.cli.scoring import Benchmark, Paths


@app.command()
def leaderboard(
    directory: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A tree of scored entries.")
    ] = Path("submissions"),
    out: Annotated[Path, typer.Option(metavar="SITE", help="The site's folder.")] = Path("site"),
    title: Annotated[str, typer.Option(help="The site's name.")] = "earbench",
    repository: Annotated[
        str, typer.Option(metavar="URL", help="Where participants open pull requests.")
    ] = "",
) -> None:
    """Build a static site from results."""
    print(earbench.build_leaderboard(directory, out, title=title, repository=repository))


@app.command()
def export(
    paths: Paths,
    format: Annotated[
        Literal["latex", "markdown", "csv", "bibtex", "methods", "pdf"],
        typer.Option(help="Tables, citations, a methods paragraph or figures."),
    ] = "latex",
    benchmark: Benchmark = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A file, or a folder for one file a table or figure."),
    ] = None,
    table: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this table or figure, such as by-city."),
    ] = None,
    metric: Annotated[
        str | None, typer.Option(help="The metric by group.", show_default="the ranking one")
    ] = None,
) -> None:
    """Tables, figures, citations and methods for a paper."""
    text = earbench.export(paths, format, benchmark, out=out, tables=table, metric=metric)
    sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()
