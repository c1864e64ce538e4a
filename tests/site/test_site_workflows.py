"""The pull-request check, on a real git repository, and the workflow files."""

import runpy
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import yaml

import earbench
from earbench.loaders.errors import InputError

GITHUB = Path(__file__).parents[2] / ".github"
check = runpy.run_path(str(GITHUB / "check_entry.py"))["check"]


def git(*arguments):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *settings, *arguments], check=True, capture_output=True)


@pytest.fixture
def proposed(challenge, monkeypatch):
    """A new entry on a branch. Calling it commits the branch and checks it from `main`."""
    monkeypatch.chdir(challenge.folder)
    challenge.add("old", 1)
    challenge.say(baselines=["toy/promised"])
    git("init", "--initial-branch=main")
    git("add", ".")
    git("commit", "-m", "Start")
    git("switch", "-c", "entry")
    entry = challenge.add("new", 1, model="model.py:build")
    (entry / "model.py").write_text("open('executed', 'w')\n")

    def run():
        git("add", "--force", ".")
        git("commit", "-m", "Enter")
        git("switch", "main")
        return check("entry")

    run.entry = entry
    return run


def test_a_valid_entry_passes_and_its_code_is_not_run(proposed):
    (line,) = proposed()
    assert line.startswith("submissions/toy/new")
    assert not list(Path().rglob("executed"))


def test_an_entry_that_earbench_wrote_passes(proposed):
    frame = pd.read_csv(proposed.entry / "predictions.csv")
    earbench.write_entry("submissions/toy/written", "toy.yaml", frame)
    assert proposed()[1].startswith("submissions/toy/written: valid")


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("submissions/maintainers.yaml", "baselines: [toy/new]", "only adds files"),
        ("toy.yaml", "name: toy", "only adds files"),
        (".github/workflows/publish.yml", "on: push", "only adds files"),
        ("submissions/toy/new/history/v0.json", "{}", "only adds files"),
        ("submissions/toy/new/result.json", "{}", "computed after the merge"),
        ("submissions/toy/new/.gitattributes", "* ident", "start none with"),
        ("submissions/toy/old/model.py", "", "exists already"),
        ("submissions/toy/old/predictions.csv", "", "exists already"),
        ("submissions/toy/Promised/submission.yaml", "", "exists already"),
        ("submissions/toy/other/notes.txt", "", "has no submission.yaml"),
        ("submissions/toy/new/submission.yaml", "{benchmark: toy.yaml, name: x}", "not the folder"),
        ("submissions/toy/new/submission.yaml", "{benchmark: toy, name: x, rerun: yes}", "unknown"),
        ("submissions/toy/new/predictions.csv", "id,label\nclip-0,well\n", "479"),
    ],
)
def test_a_pull_request_is_refused(proposed, path, text, message):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    with pytest.raises(InputError, match=message):
        proposed()


def test_a_link_is_refused(proposed):
    (proposed.entry / "labels.csv").symlink_to("../../../table.csv")
    with pytest.raises(InputError, match="no links"):
        proposed()


def test_actionlint_accepts_the_workflows(program):
    files = sorted(GITHUB.glob("workflows/*.yml"))
    done = subprocess.run([program("actionlint"), *files], capture_output=True, text=True)
    assert len(files) >= 2
    assert done.returncode == 0, done.stdout


def test_the_check_reads_only_and_never_checks_out_the_pull_request():
    workflow = yaml.safe_load((GITHUB / "workflows/check-entry.yml").read_text())
    assert workflow["permissions"] == {"contents": "read"}
    for step in workflow["jobs"]["check-entry"]["steps"]:
        assert not {"ref", "repository", "cache"} & set(step.get("with", ()))
        assert "${{" not in step.get("run", "")
