"""Fixtures that every test may use."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.register_profile("fuzz", settings.get_profile("seeded"), max_examples=1500)
settings.load_profile("seeded")

if os.environ.get("EARBENCH_DATA"):
    os.environ["EARBENCH_DATA"] = str(Path(os.environ["EARBENCH_DATA"]).resolve())
# The Hub's client overflows on a timeout of weeks, which some mirrors' settings ask for.
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 0)) > 600:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "600"


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["EARBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(autouse=True)
def _private_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    if not os.environ.get("EARBENCH_DATA"):
        pytest.skip("EARBENCH_DATA is unset, so there is no real data")
    return Path(os.environ["EARBENCH_DATA"])


@pytest.fixture(scope="session")
def reference(data):
    """The folder of independently computed and published values."""
    return data.parent / "reference"


@pytest.fixture(scope="session")
def bench():
    """Run the installed command, and check its exit status."""

    def run(*arguments, status=0, **options):
        command = [Path(sys.executable).with_name("bench"), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert status or "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("EARBENCH_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI: {report.longrepr}"
    return report
