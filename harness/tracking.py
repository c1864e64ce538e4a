"""Log results to MLflow: one experiment for each benchmark, one run for each entry."""

import hashlib
import logging
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
lazy from filelock import FileLock
lazy from mlflow import MlflowClient
lazy from mlflow.entities import Metric

from earbench.harness.result import Group, Result
from earbench.harness.submission import RESULT_FILE
from earbench.harness.versions import library_versions
from earbench.loaders.files import cache_folder, write_atomically

Curves = Mapping[str, Mapping[int, float]]

_log = logging.getLogger(__name__)

_SQLITE = "sqlite:///"
_IDENTITY = "earbench.result"
_LONGEST_KEY = 250
_SPELLED = {">=": "ge", "<": "lt", ">": "gt", "+": "plus"}


def track(
    results: Sequence[Result], curves: Sequence[Curves] | None = None, folder: Path | None = None
) -> bool:
    """Log to `folder`'s mlflow.db, else to `MLFLOW_TRACKING_URI`, else to ./mlflow.db.

    A failure is reported and not raised, because the results are already in the caller's hands.
    """
    local = f"{_SQLITE}{(folder or Path()).absolute().as_posix()}/mlflow.db"
    uri = local if folder else os.environ.get("MLFLOW_TRACKING_URI") or local
    shown = re.sub(r"//[^/@]*@", "//", uri)
    try:
        added = _log_all(uri, results, curves or [{}] * len(results))
    except Exception as error:  # MLflow passes on whatever its database or server raises
        cause = str(error).replace(uri, shown).partition("\n")[0][:300]
        _log.warning("MLflow at %s failed, so run this again to track: %s", shown, cause)
        return False
    _log.info("MLflow at %s: %d new, %d already there.", shown, added, len(results) - added)
    return True


def metric_key(*parts: str, group: Group | None = None) -> str:
    """A valid MLflow key. A name that had to change ends in a digest, which keeps it distinct.

    >>> metric_key("accuracy", group={"city": "paris"})
    'accuracy/city/paris'
    """
    names = [*parts, *(name for pair in (group or {}).items() for name in pair)]
    key = "/".join(map(_key_part, names))
    return key if len(key) <= _LONGEST_KEY else f"{key[: _LONGEST_KEY - 20]}-{_digest(key)}"


@lru_cache(maxsize=4096)
def _key_part(name: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]*", name):
        return name
    spelled = re.sub(r">=|[<>+]", lambda sign: _SPELLED[sign[0]], name)
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', spelled)} {_digest(name)[:6]}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _log_all(uri: str, results: Sequence[Result], curves: Sequence[Curves]) -> int:
    # MLflow reads these as it is imported. Its own retries would wait minutes for a dead server.
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
    database = Path(uri.removeprefix(_SQLITE)).absolute() if uri.startswith(_SQLITE) else None
    lock = Path(f"{database}.lock") if database else cache_folder() / f"mlflow-{_digest(uri)}.lock"
    # Two processes that create a store at once corrupt it, and two that log one entry repeat it.
    with FileLock(lock):
        if database and not database.exists():
            # Built elsewhere first, so that a kill leaves no half-made store.
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                MlflowClient(f"{_SQLITE}{scratch}/new.db").search_experiments(max_results=1)
                write_atomically(database, Path(scratch, "new.db").read_bytes())
        client = MlflowClient(uri)
        experiments: dict[str, str] = {}
        added = 0
        for result, own_curves in zip(results, curves, strict=True):
            if (name := result.benchmark.name) not in experiments:
                experiments[name] = _experiment(client, name, database)
            added += _log_result(client, experiments[name], result, own_curves)
        return added


def _experiment(client: Any, name: str, database: Path | None) -> str:
    if experiment := client.get_experiment_by_name(name):
        if experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
        return str(experiment.experiment_id)
    # A relative location would follow the working directory.
    artifacts = database and (database.parent / "mlflow-artifacts" / _digest(name)).as_uri()
    return str(client.create_experiment(name, artifacts))


def _log_result(client: Any, experiment: str, result: Result, curves: Curves) -> bool:
    described = msgspec.structs.replace(result.entry, training=None)
    content = msgspec.json.encode(msgspec.structs.replace(result, entry=described, files={}))
    identity = _digest(content.decode())
    found = client.search_runs([experiment], f"tags.`{_IDENTITY}` = '{identity}'", max_results=1)
    if found and found[0].info.status == "FINISHED":
        return False
    card = result.benchmark
    tags = {
        _IDENTITY: identity,
        "earbench.version": library_versions()["earbench"],
        "earbench.schema": result.schema,
        "earbench.protocol": result.protocol,
        "benchmark.version": card.version,
        "benchmark.fingerprint": card.fingerprint,
        "benchmark.synthetic": card.synthetic,
        **{f"option.{key}": value for key, value in result.options.items()},
    }
    if result.entry.training:
        versions = result.entry.training.versions.items()
        tags |= {f"version.{_key_part(name[:100])}": value[:100] for name, value in versions}
    # A run that a kill left unfinished is completed, not repeated.
    run = found[0] if found else client.create_run(experiment, tags=tags, run_name=described.name)
    # MLflow drops a point that it has, but only if its time is the same too.
    start, run_id = run.info.start_time, run.info.run_id
    metrics = [Metric(key, value, start, 0) for key, value in _figures(result).items()]
    for name, curve in curves.items():
        metrics += [Metric(name, value, start, step) for step, value in curve.items()]
    # The artifact goes first, since MLflow reads the run's metrics back to find its folder.
    client.log_text(run_id, result.to_json(), RESULT_FILE)
    client.log_batch(run_id, metrics)
    client.set_terminated(run_id)
    return True


def _figures(result: Result) -> dict[str, float]:
    figures = {metric_key(cell.metric, group=cell.group): cell.value for cell in result.cells}
    overall, headline = result.cell(), result.headline
    figures |= {
        f"low/{overall.metric}": overall.low,
        f"high/{overall.metric}": overall.high,
        f"worst/{overall.metric}": headline.worst.value if headline.worst else None,
        f"gap/{overall.metric}": headline.gap.value if headline.gap else None,
        "official": result.official.value if result.official else None,
    }
    figures |= {metric_key("probe", p.probe, p.nuisance): p.value for p in result.probes}
    return {key: value for key, value in figures.items() if value is not None}
