"""`bench list`, `bench info` and `bench init`."""

import os
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer
lazy import msgspec

import earbench
from earbench.cli.app import BenchmarkArgument, JsonOption, app
lazy from earbench.baselines.registry import BASELINES
lazy from earbench.report.terminal_benchmarks import print_catalogue, print_info


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


def _print_json(value: object) -> None:
    typer.echo(msgspec.json.format(msgspec.json.encode(value)))


@app.command("list")
def list_all(json: JsonOption = False) -> None:
    """The built-in benchmarks and the baselines."""
    if json:
        baselines = {name: baseline.description for name, baseline in BASELINES.items()}
        _print_json({"benchmarks": earbench.list_benchmarks(), "baselines": baselines})
    else:
        print_catalogue(earbench.list_benchmarks(), BASELINES)


@app.command()
def info(benchmark: BenchmarkArgument, json: JsonOption = False) -> None:
    """One benchmark's groups, folds, shortcuts, licence and citations."""
    (_print_json if json else print_info)(earbench.info(benchmark))


@app.command()
def init(
    table: Annotated[Path, typer.Argument(help="A CSV, TSV, xlsx or Parquet file.")],
    out: Annotated[Path | None, _option("FILE", "The YAML to write; else NAME.yaml.")] = None,
    name: Annotated[str | None, _option("TEXT", "The benchmark's name.")] = None,
    id: Annotated[str | None, _option("COLUMN", "Names each recording.")] = None,
    label: Annotated[str | None, _option("COLUMN", "What a model predicts.")] = None,
    positive: Annotated[str | None, _option("CLASS", "Of two classes, the one to detect.")] = None,
    cluster: Annotated[str | None, _option("COLUMN", "The participant or location.")] = None,
    by: Annotated[list[str] | None, _option("A,B", "Columns to break results down by.")] = None,
    nuisance: Annotated[list[str] | None, _option("A,B", "Columns to probe as shortcuts.")] = None,
    features: Annotated[list[str] | None, _option("A,B*", "The columns that a model sees.")] = None,
    audio: Annotated[str | None, _option("COLUMN", "Names each recording's file.")] = None,
    audio_folder: Annotated[Path | None, _option("DIR", "Where those files are.")] = None,
    metadata: Annotated[Path | None, _option("TABLE", "A second table to join.")] = None,
    on: Annotated[str | None, _option("COLUMN[=ITS]", "The column to join on.")] = None,
    split: Annotated[str | None, _option("COLUMN", "Says train or test.")] = None,
    test_size: Annotated[float | None, _option("SHARE", "Hold out this share, once.")] = None,
    kfold: Annotated[int | None, _option("N", "Draw this many folds.")] = None,
    secret: Annotated[bool, typer.Option("--secret", help="Keep the test labels secret.")] = False,
) -> None:
    """Draft a benchmark YAML from a table. Whatever you do not say is guessed, and reported."""
    drafted = earbench.init(
        table,
        out,
        name=name,
        id=id,
        label=label,
        positive=positive,
        cluster=cluster,
        by=by and ",".join(by),
        nuisance=nuisance and ",".join(nuisance),
        features=features and ",".join(features),
        audio=audio,
        audio_folder=audio_folder,
        metadata=metadata,
        on=on,
        split=split,
        test_size=test_size,
        kfold=kfold,
        secret=secret,
    )
    path = shlex.quote(os.path.relpath(str(drafted.path)))
    print(f"Wrote {path}. Check it, then run: bench info {path}")
