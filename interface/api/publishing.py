"""Publish results: the leaderboard, and tables and figures for a paper."""

from pathlib import Path

from earbench.loaders.files import PathLike
lazy from earbench.api.comparing import Entries, results_of
lazy from earbench.benchmarks.registry import BenchmarkLike
lazy from earbench.leaderboard.site import build_site
lazy from earbench.report.export import Format, export_results


def build_leaderboard(
    directory: PathLike = "submissions",
    out: PathLike = "site",
    *,
    title: str = "earbench",
    repository: str = "",
) -> Path:
    """Build a static site from the results under `directory`, and return its front page.

    `repository` is the address at which participants open pull requests.
    """
    build_site(Path(directory), Path(out), title, repository)
    return Path(out) / "index.html"


def export(
    entries: Entries,
    format: Format = "latex",
    benchmark: BenchmarkLike | None = None,
    *,
    out: PathLike | None = None,
    tables: list[str] | None = None,
    metric: str | None = None,
) -> str:
    """Tables, BibTeX or a methods paragraph for a paper, as text; or figures as PDF.

    `entries` is what `compare` takes. `out` is a file for the text, or a folder that gets a file
    for each table or figure; the text is then the list of files. `tables` picks some by name, and
    `metric` replaces the ranking metric in the tables and figures by group.
    """
    results = results_of(entries, benchmark)
    return export_results(results, format, None if out is None else Path(out), tables, metric)
