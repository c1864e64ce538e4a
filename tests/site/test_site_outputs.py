"""Outputs arrive together, and never harm a file that earbench did not write."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from earbench.loaders.errors import InputError
from earbench.loaders.outputs import manifest_name, output_folder, write_own_file

OLD = {"index": "old", "a/page": "old", "gone/page": "old"}
NEW = {"index": "new", "a/page": "new", "b/page": "new"}


def write(root, files, **options):
    with output_folder(root, prune=True, **{"kind": "site"} | options) as folder:
        for name, text in files.items():
            folder.write(name, text)


def held(root):
    files = (path for path in root.rglob("*") if path.is_file() and path.suffix != ".json")
    return {path.relative_to(root).as_posix(): path.read_text() for path in files}


@pytest.mark.parametrize("name", ["index", "b", "b/page"])
def test_a_users_file_in_the_way_refuses_everything(tmp_path, name):
    write(tmp_path, OLD)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        write(tmp_path, NEW)
    assert held(tmp_path) == OLD | {name: "mine"}


def test_edited_and_identical_files_of_the_user_are_never_pruned(tmp_path):
    (tmp_path / "model.py").write_text("same")
    write(tmp_path, OLD | {"model.py": "same"})
    (tmp_path / "gone/page").write_text("edited")
    write(tmp_path, NEW)
    assert held(tmp_path) == NEW | {"gone/page": "edited", "model.py": "same"}


def test_one_kind_of_output_spares_another(tmp_path):
    write(tmp_path, OLD)
    write(tmp_path, {"table": "new"}, kind="other")
    with pytest.raises(InputError, match="did not write"):
        write(tmp_path, NEW, kind="other")
    assert held(tmp_path) == OLD | {"table": "new"}


def test_links_and_the_manifest_cannot_lead_outside(tmp_path):
    root, outside = tmp_path / "root", tmp_path / "outside"
    write(outside, {"page": "old"})
    write(root, OLD)
    manifest = json.loads((root / manifest_name("site")).read_text())
    manifest["digests"]["../outside/page"] = manifest["digests"]["index"]
    (root / manifest_name("site")).write_text(json.dumps(manifest))
    write(root, {"index": "new"})
    (root / "b").symlink_to(outside)
    with pytest.raises(InputError):
        write(root, {"b/other": "new"})
    assert held(outside) == {"page": "old"}


@pytest.mark.parametrize("moves", range(6))
@pytest.mark.parametrize("then", [OLD, NEW])
def test_any_interruption_is_mended_by_the_next_call(tmp_path, monkeypatch, moves, then):
    write(tmp_path, OLD)
    move, allowed = Path.replace, iter(range(moves))

    def interrupted(source, target):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupted)
        with pytest.raises(KeyboardInterrupt):
            write(tmp_path, NEW, seal="index")
    assert held(tmp_path) in (OLD, NEW) or "index" not in held(tmp_path)
    write(tmp_path, then)
    assert held(tmp_path) == then


def test_writers_take_turns(tmp_path):
    versions = [dict.fromkeys(NEW, str(number)) for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda files: write(tmp_path, files), versions))
    assert held(tmp_path) in versions


def test_a_lone_file_is_replaced_only_if_it_is_ours(tmp_path):
    path = tmp_path / "report.html"
    write_own_file(path, "first")
    write_own_file(path, "second")
    assert path.read_text() == "second"
    path.write_text("second, with my notes")
    with pytest.raises(InputError, match="edited since"):
        write_own_file(path, "third")
    assert path.read_text() == "second, with my notes"
