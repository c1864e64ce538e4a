"""Check a pull request that adds entries: `python .github/check_entry.py COMMIT`.

Run it in a checkout of the branch that the pull request targets. COMMIT is never checked out: the
files of its new entries are copied out of git as data, and nothing in them is executed.
"""

import re
import subprocess
import sys
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import earbench
from earbench.harness.entries import find_entries
from earbench.harness.maintainers import read_maintainers
from earbench.harness.submission import RESULT_FILE, SUBMISSION_FILE
from earbench.harness.writing import MANIFEST
from earbench.loaders.errors import InputError, quoted, refuse

TREE = Path("submissions")
MOST_FILES = 200
MOST_BYTES = 100 * 2**20
NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}")
REGULAR_FILES = ("100644", "100755")


class Change(NamedTuple):
    """One file that the pull request touches."""

    path: PurePosixPath
    mode: str
    blob: str
    added: bool


def git(*arguments: str) -> bytes:
    """A git command's output."""
    return subprocess.run(["git", *arguments], stdout=subprocess.PIPE, check=True).stdout


def changes(commit: str) -> list[Change]:
    """What `commit` changes since it left this branch."""
    listing = git("diff", "--raw", "-z", "--no-renames", "--no-abbrev", f"HEAD...{commit}", "--")
    fields = listing.decode(errors="replace").split("\0")[:-1]
    found = []
    for description, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, blob, status = description.split()
        found.append(Change(PurePosixPath(path), mode, blob, status == "A"))
    return found


def objection(change: Change, taken: set[str]) -> str | None:
    """Why a pull request with entries may not make this change."""
    top, *names = change.path.parts
    if top != TREE.name or len(names) != 3:
        return f"an entry's pull request only adds files directly in {TREE}/BENCHMARK/NAME/"
    if not all(map(NAME.fullmatch, names[:2] if names[2] == MANIFEST else names)):
        return "use only letters, digits, '.', '_' and '-' in names, and start none with '.' or '-'"
    if not change.added or "/".join(names[:2]).casefold() in taken:
        return "this entry exists already, and others may cite it. Submit under a new name"
    if change.mode not in REGULAR_FILES:
        return "an entry holds only regular files, with no links"
    if names[2].casefold().endswith(RESULT_FILE):
        return "the result is computed after the merge. Take this file out with `git rm --cached`"
    if int(git("cat-file", "-s", change.blob)) > MOST_BYTES:
        return f"the file is over the limit of {MOST_BYTES >> 20} MiB"
    return None


def check(commit: str) -> list[str]:
    """A line for each valid new entry. Raises InputError with every problem found."""
    changed = changes(commit)
    if not any(change.path.parts[0].casefold() == TREE.name for change in changed):
        return ["This pull request holds no entry."]
    if len(changed) > MOST_FILES:
        raise InputError(f"{len(changed):,} files are over the limit of {MOST_FILES}.")
    said = read_maintainers(TREE)
    # A key that the maintainers list would give its badge to whoever took the name.
    existing = (path.relative_to(TREE).as_posix() for path in TREE.glob("*/*"))
    taken = {key.casefold() for key in (*existing, *said.baselines, *said.rerun, *said.external)}
    refuse([f"{quoted(c.path)}: {why}." for c in changed if (why := objection(c, taken))])
    for change in changed:
        Path(change.path).parent.mkdir(parents=True, exist_ok=True)
        Path(change.path).write_bytes(git("cat-file", "blob", change.blob))
    folders = sorted({Path(change.path.parent) for change in changed})
    refuse(
        [f"{f} has no {SUBMISSION_FILE}." for f in folders if not (f / SUBMISSION_FILE).exists()]
    )
    refuse(
        [
            f"{entry.path} names the benchmark {quoted(entry.submission.benchmark)}, which is not "
            "the folder that it stands in."
            for entry in find_entries(folders)
            if entry.submission.benchmark != entry.folder.parent.name
        ]
    )
    batch = earbench.validate(folders)
    batch.raise_refusals()
    return [f"{path}: {description}" for path, description in batch.done.items()]


if __name__ == "__main__":
    try:
        print(*check(sys.argv[1]), sep="\n")
    except InputError as error:
        sys.exit(f"Error: {error}")
