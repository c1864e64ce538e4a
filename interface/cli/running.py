"""`bench run`, `bench rerun` and `bench demo`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import earbench
from earbench.cli.app import (
    BenchmarkArgument,
    JobsOption,
    JsonOption,
    SchedulerOption,
    TrackOption,
    app,
)
lazy from earbench.report import terminal
lazy from earbench.report.console import Screen

TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Stop if one fold takes longer.")
]


def option_pairs(option: list[str] | None) -> dict[str, str]:
    """The values of a repeated `--option KEY=VALUE`."""
    if any("=" not in pair for pair in option or ()):
        raise typer.BadParameter("write each as KEY=VALUE.", param_hint="--option")
    return dict(pair.split("=", 1) for pair in option or ())


def _count(text: str, least: int = 1) -> Any:
    return typer.Option(metavar="N", min=least, help=text)


@app.command()
def run(
    benchmark: BenchmarkArgument,
    models: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL...",
            help="A baseline's name or file.py:function. Several get a folder each in --out.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The entry's folder.")],
    features: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Columns to use, one name a line.")
    ] = None,
    runs: Annotated[int, _count("Train with this many seeds.")] = 1,
    seed: Annotated[int, _count("The first run's seed.", 0)] = 0,
    null: Annotated[
        bool, typer.Option("--null", help="Also train on labels permuted by cluster.")
    ] = False,
    epochs: Annotated[int | None, _count("Passed to the model.")] = None,
    device: Annotated[str | None, typer.Option(help="Passed to the model: cpu, cuda.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Passed to the model; repeatable.")
    ] = None,
    jobs: JobsOption = None,
    threads: Annotated[int | None, _count("Threads for each fold's numeric libraries.")] = None,
    scheduler: SchedulerOption = None,
    time_limit: TimeLimit = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Reuse no finished fold.")] = False,
    name: Annotated[str | None, typer.Option(help="The entry's name.")] = None,
    author: Annotated[list[str] | None, typer.Option(help="An author; repeatable.")] = None,
    json: JsonOption = False,
    track: TrackOption = True,
) -> None:
    """Train a model on each fold, write its entry and score it. The model's code is executed."""
    options = option_pairs(option)
    results = earbench.run_models(
        benchmark,
        models,
        out,
        features=features,
        runs=runs,
        seed=seed,
        null=null,
        epochs=epochs,
        device=device,
        threads=threads,
        options=options,
        jobs=jobs,
        scheduler=scheduler,
        time_limit=time_limit,
        fresh=fresh,
        name=name,
        authors=author,
        track=track,
    )
    if json:
        texts = [result.to_json() for result in results]
        text = f"[{','.join(texts)}]\n" if len(models) > 1 else "".join(texts) or "null\n"
        typer.echo(text.encode(), nl=False)
    elif len(results) == 1:
        terminal.print_result(results[0])
    elif results:
        terminal.print_overview(results)


@app.command()
def rerun(
    entry: Annotated[Path, typer.Argument(metavar="ENTRY", help="One entry's folder.")],
    benchmark: Annotated[
        str | None, typer.Option(help="The YAML, if the entry's benchmark is not built in.")
    ] = None,
    tolerance: Annotated[
        float,
        typer.Option(
            metavar="SHARE", help="For GPU models: allow this change in decisions and metrics."
        ),
    ] = 0.0,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    time_limit: TimeLimit = None,
) -> None:
    """Execute an entry's model, compare the predictions and record the entry as rerun.

    This is no sandbox: read the model's files first.
    """
    outcome = earbench.rerun(
        entry, benchmark, tolerance=tolerance, jobs=jobs, scheduler=scheduler, time_limit=time_limit
    )
    print(f"Reproduced: {outcome}.")
    if outcome.recorded:
        print("Recorded as rerun in maintainers.yaml.")
    else:
        print("Not recorded, since the entry is not in a tree of <benchmark>/<name>/ folders.")


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where it all goes.")] = Path("demo"),
    jobs: JobsOption = None,
    track: TrackOption = True,
) -> None:
    """An offline tour on synthetic data: run three models, score, track and build the site."""
    tour, screen = earbench.demo(out, jobs=jobs, track=track), Screen()
    screen.heading("A synthetic voice study: generated numbers, with two planted faults")
    terminal.print_overview(tour.results)
    screen.heading("What to look at")
    for finding in tour.findings():
        screen.line(finding)
    screen.heading("Next")
    for title, step in tour.next_steps().items():
        print(f"{title:<26}{step}")
