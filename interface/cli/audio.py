"""`bench features` and `bench reproduce scenes`."""

from pathlib import Path
from typing import Annotated

import typer

import earbench
from earbench.cli.app import JobsOption, SchedulerOption, TrackOption, app
from earbench.cli.reproduce import reproduce
from earbench.cli.running import option_pairs
from earbench.loaders.errors import counted


@app.command()
def features(
    audio: Annotated[
        list[Path],
        typer.Argument(metavar="AUDIO...", help="WAV or FLAC files, or folders of them."),
    ],
    out: Annotated[Path, typer.Option(metavar="TABLE", help="A .csv or .parquet file to write.")],
    trim: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Keep only each recording's start.")
    ] = None,
    metadata: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Labels and groups to join.")
    ] = None,
    on: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="Its column of recordings' names.", show_default="detected"
        ),
    ] = None,
    feature_set: Annotated[
        str, typer.Option(help="eGeMAPSv01a, eGeMAPSv01b or eGeMAPSv02.")
    ] = "eGeMAPSv02",
    rate: Annotated[int, typer.Option(metavar="HZ", help="Resample to this first.")] = 16_000,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Extract eGeMAPS, CPP, duration and level. openSMILE's licence is non-commercial."""
    table = earbench.features(
        audio,
        out,
        trim=trim,
        metadata=metadata,
        on=on,
        feature_set=feature_set,
        rate=rate,
        jobs=jobs,
        scheduler=scheduler,
    )
    print(f"Wrote {out}: {counted(len(table), 'recording')}, {table['extractor'][0]}.")


@reproduce.command()
def scenes(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the entries and the report.")],
    runs: Annotated[int, typer.Option(metavar="N", min=1, help="Seeds for each network.")] = 5,
    network: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="Repeatable.", show_default="the paper's five"),
    ] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", min=1, show_default="60")] = None,
    device: Annotated[
        str | None, typer.Option(help="cpu, cuda or cuda:N.", show_default="a GPU if there is one")
    ] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="For the trainer; repeatable.")
    ] = None,
    jobs: JobsOption = None,
    threads: Annotated[int | None, typer.Option(metavar="N", min=1, help="For each fit.")] = None,
    scheduler: SchedulerOption = None,
    track: TrackOption = True,
) -> None:
    """The scene paper: five networks with five seeds each, on TUT Urban 2018 and its Mobile set."""
    options = option_pairs(option)
    done = earbench.reproduce_scenes(
        out,
        runs=runs,
        networks=network,
        epochs=epochs,
        device=device,
        threads=threads,
        options=options,
        jobs=jobs,
        scheduler=scheduler,
        track=track,
    )
    print(*done.notices, f"Wrote {done.page}.", sep="\n")
