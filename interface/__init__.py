"""Score audio models overall, by group, by intersection and against known shortcuts."""

lazy from earbench.api.audio import features, reproduce_scenes
lazy from earbench.api.audits import audit, audit_participants, audit_redundancy, reproduce_voice
lazy from earbench.api.benchmarks import init, list_benchmarks, load
lazy from earbench.api.comparing import compare
lazy from earbench.api.data import export_data, get_data, push_data, verify_data
lazy from earbench.api.describing import info
lazy from earbench.api.publishing import build_leaderboard, export
lazy from earbench.api.running import rerun, run, run_models, write_entry
lazy from earbench.api.scoring import metric_frame, score, score_entries, validate
lazy from earbench.api.touring import demo
lazy from earbench.benchmarks.benchmark import Benchmark
lazy from earbench.harness.result import Result
lazy from earbench.harness.result_reading import read_result
lazy from earbench.loaders.errors import InputError
lazy from earbench.studies.audit_ablations import audit_ablations
lazy from earbench.studies.audit_importance import audit_importance, audit_top_features
lazy from earbench.studies.audit_mitigation import audit_mitigation
lazy from earbench.studies.audit_models import audit_models
lazy from earbench.studies.audit_raters import audit_raters
lazy from earbench.studies.audit_redundancy import audit_sweep
lazy from earbench.studies.audit_study import Study
lazy from earbench.studies.independence_factor import IndependenceFactor

__version__ = "0.1.0"
__all__ = [
    "Benchmark",
    "IndependenceFactor",
    "InputError",
    "Result",
    "Study",
    "audit",
    "audit_ablations",
    "audit_importance",
    "audit_mitigation",
    "audit_models",
    "audit_participants",
    "audit_raters",
    "audit_redundancy",
    "audit_sweep",
    "audit_top_features",
    "build_leaderboard",
    "compare",
    "demo",
    "export",
    "export_data",
    "features",
    "get_data",
    "info",
    "init",
    "list_benchmarks",
    "load",
    "metric_frame",
    "push_data",
    "read_result",
    "reproduce_scenes",
    "reproduce_voice",
    "rerun",
    "run",
    "run_models",
    "score",
    "score_entries",
    "validate",
    "verify_data",
    "write_entry",
]
