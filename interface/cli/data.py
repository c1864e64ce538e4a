"""`bench data`: get, verify, export and push."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import earbench
from earbench.cli.app import BenchmarkArgument, app
lazy from earbench.benchmarks.schema import spec_text
lazy from earbench.report.console import Screen

data = typer.Typer(help="Data in and out.", no_args_is_help=True)
app.add_typer(data, name="data")

Audio = Annotated[bool, typer.Option("--audio", help="The recordings too. Scoring needs none.")]


@data.command()
def get(benchmark: BenchmarkArgument, audio: Audio = False) -> None:
    """Download a benchmark's files from their publisher. A broken transfer resumes."""
    loaded, screen = earbench.get_data(benchmark, audio=audio), Screen()
    screen.line(f"{loaded.name} is ready: {len(loaded.ids):,} items{' with audio' * audio}.")
    screen.line(f"Licence: {loaded.spec.licence or 'not stated'}. {loaded.spec.url}")


@data.command()
def verify(benchmark: BenchmarkArgument, audio: Audio = False) -> None:
    """Check a benchmark's files against their checksums, and its data for leaks."""
    print(*earbench.verify_data(benchmark, audio=audio), sep="\n")


@data.command()
def export(
    benchmark: BenchmarkArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    hide_labels: Annotated[
        bool, typer.Option("--hide-labels", help="Write a challenge's participants' copy.")
    ] = False,
) -> None:
    """Write a Hub-ready Parquet data set with a card, or a copy without test labels."""
    print(f"Wrote {earbench.export_data(benchmark, out, hide_labels=hide_labels)} and its data.")


@data.command()
def push(
    benchmark: BenchmarkArgument,
    repo: Annotated[str, typer.Argument(metavar="OWNER/NAME", help="The Hub data set.")],
    public: Annotated[bool, typer.Option("--public", help="Let everyone read it.")] = False,
) -> None:
    """Upload to the Hugging Face Hub, privately, and print the YAML that reads that commit."""
    pinned = earbench.push_data(benchmark, repo, public=public)
    print(f"Uploaded {repo}, {'public' if public else 'private'}.", file=sys.stderr)
    typer.echo(spec_text(pinned).encode(), nl=False)
