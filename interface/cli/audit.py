"""`bench audit` and `bench reproduce voice`."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperGroup

import earbench
from earbench.cli.app import BenchmarkArgument, JobsOption, JsonOption, SchedulerOption, app
from earbench.cli.reproduce import reproduce
lazy from earbench.report.console import Screen
lazy from earbench.studies.audit_study import Report
lazy from earbench.studies.voice_published import MODELS

OutOption = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the report.")]
QuickOption = Annotated[bool, typer.Option("--quick", help="Use three folds: a rough first look.")]


class _ReportByDefault(TyperGroup):
    """Reads `bench audit BENCHMARK` as `bench audit report BENCHMARK`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] not in self.commands:
            args = ["report", *args]
        return super().parse_args(ctx, args)


audits = typer.Typer(
    cls=_ReportByDefault,
    help="Study a feature table: redundancy, nulls, SHAP, ablations and mitigation.",
    no_args_is_help=True,
)
app.add_typer(audits, name="audit")


@audits.command()
def report(
    benchmark: BenchmarkArgument,
    out: OutOption,
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="A baseline or file.py:function; repeat for several.",
            show_default="the voice paper's four",
        ),
    ] = None,
    plan: Annotated[
        Path | None,
        typer.Option(metavar="YAML", help="Feature sets, subgroups, mitigation and ratings."),
    ] = None,
    selection: Annotated[
        Literal["fold", "all"],
        typer.Option(help="Select features inside each training fold, or once on all rows."),
    ] = "fold",
    threshold: Annotated[
        float | None,
        typer.Option(help="The Independence Factor's threshold.", show_default="by a sweep"),
    ] = None,
    quick: QuickOption = False,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """The whole audit as one HTML report. The word 'report' may be left out.

    For the first step alone, run: bench audit redundancy BENCHMARK
    """
    _print(
        earbench.audit(
            benchmark,
            out,
            models=model or MODELS,
            plan=plan,
            selection=selection,
            threshold=threshold,
            quick=quick,
            jobs=jobs,
            scheduler=scheduler,
        )
    )


@audits.command()
def redundancy(benchmark: BenchmarkArgument, as_json: JsonOption = False) -> None:
    """The features that the Independence Factor keeps at each threshold, on all rows."""
    found = earbench.audit_redundancy(benchmark)
    if as_json:
        print(json.dumps({str(threshold): names for threshold, names in found.kept.items()}))
        return
    for threshold, names in found.kept.items():
        print(f"{threshold}: {len(names):,} of {len(found.correlation):,} features")
    print("Add --json for their names.")


@reproduce.command()
def voice(
    out: OutOption,
    quick: QuickOption = False,
    sweep: Annotated[
        bool, typer.Option(help="Sweep the nine thresholds, which takes half of the time.")
    ] = True,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """The vocal fold paralysis study of Low, Rao, Randolph, Song and Ghosh."""
    _print(earbench.reproduce_voice(out, quick=quick, sweep=sweep, jobs=jobs, scheduler=scheduler))


def _print(report: Report) -> None:
    screen = Screen()
    for finding in report.findings:
        screen.line(f"- {finding}")
    print(f"Report: {report.path}")
