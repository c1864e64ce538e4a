"""Downloads, against a loopback server that misbehaves on demand."""

import hashlib
import io
import logging
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import earbench
from earbench import InputError
from earbench.loaders import download, tut
from earbench.loaders.publications import Download, Publication
from tests.support import killed_at

CONTENT = np.random.default_rng(0).bytes(400_000)


def declared(name, content):
    return Download(name, len(content), f"md5:{hashlib.md5(content).hexdigest()}")


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


@pytest.fixture
def publisher(serve, tmp_path, monkeypatch):
    """Serves `files`, doing to each request what the next item of `faults` says."""
    monkeypatch.setenv("EARBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("EARBENCH_DATA", str(tmp_path / "own"))
    monkeypatch.setattr(download, "_FIRST_PAUSE_SECONDS", 0)
    state = SimpleNamespace(files={}, faults=[], starts=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            fault = state.faults.pop(0) if state.faults else None
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            state.starts.append(start)
            if fault == "hang up":
                return
            if isinstance(fault, int):
                self.send_error(fault)
                return
            start = 0 if fault == "no ranges" else start
            body = state.files[self.path[1:]][start:]
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:70_000] if fault == "cut" else body)

    def publish(files, audio=None):
        state.files = files | (audio or {})
        parts = (tuple(declared(*file) for file in part.items()) for part in (files, audio or {}))
        return Publication("set", url, "Test licence", *parts)

    url, state.publish = serve(Handler) + "/", publish
    return state


def test_a_file_is_downloaded_once_and_its_licence_shown(publisher, caplog):
    published = publisher.publish({"a/b.csv": CONTENT})
    with caplog.at_level(logging.INFO), ThreadPoolExecutor(4) as pool:
        found = list(pool.map(published.require, [["a/b.csv"]] * 4))
    assert [paths[0].read_bytes() for paths in found] == [CONTENT] * 4
    assert publisher.starts == [0]
    assert "Test licence" in caplog.text


def test_broken_transfers_resume_for_as_long_as_they_make_headway(publisher):
    publisher.faults = [503, 429, *["cut"] * 5]
    (path,) = publisher.publish({"b.csv": CONTENT}).require(["b.csv"])
    assert path.read_bytes() == CONTENT
    assert publisher.starts == [0, 0, *range(0, 6 * 2**16, 2**16)]


def test_a_server_without_ranges_starts_again(publisher):
    publisher.faults = ["cut", "no ranges"]
    assert publisher.publish({"b.csv": CONTENT}).require(["b.csv"])[0].read_bytes() == CONTENT
    assert publisher.starts == [0, 2**16]


def test_giving_up_names_the_files_leaves_none_and_resumes_later(publisher):
    published = publisher.publish({"a.csv": CONTENT, "b.csv": b"second"})
    publisher.faults = ["cut", *["hang up"] * download.ATTEMPTS]
    with pytest.raises(InputError, match="no connection") as refusal:
        published.require(["a.csv", "b.csv"])
    for name in ("a.csv", "b.csv"):
        assert published.url + name in str(refusal.value)
        assert str(published.cache / name) in str(refusal.value)
        assert published.find(name) is None
    publisher.starts.clear()
    assert published.require(["a.csv"])[0].read_bytes() == CONTENT
    assert publisher.starts == [2**16]


def test_a_missing_file_is_not_asked_for_again(publisher):
    publisher.faults = [404]
    with pytest.raises(InputError, match="HTTP 404"):
        publisher.publish({"b.csv": CONTENT}).require(["b.csv"])
    assert publisher.starts == [0]


@pytest.mark.parametrize("served", [CONTENT[::-1], CONTENT[:100], CONTENT * 3], ids=len)
def test_other_bytes_are_never_kept(publisher, served):
    published = publisher.publish({"b.csv": CONTENT})
    publisher.files["b.csv"] = served
    with pytest.raises(InputError, match="checksum"):
        published.require(["b.csv"])
    assert [path.name for path in published.cache.iterdir() if path.name != ".lock"] == []


def test_a_bad_partial_file_is_downloaded_afresh(publisher):
    published = publisher.publish({"b.csv": CONTENT})
    published.cache.mkdir(parents=True)
    (published.cache / ".b.csv.download").write_bytes(b"junk")
    assert published.require(["b.csv"])[0].read_bytes() == CONTENT


def test_an_archive_saved_by_hand_is_checked_unpacked_and_left_alone(publisher, tmp_path):
    archive = zipped({"set/lists/a.txt": "hello"})
    published = publisher.publish({"meta.zip": archive})
    (tmp_path / "own/set").mkdir(parents=True)
    (placed := tmp_path / "own/set/meta.zip").write_bytes(archive[:-1])
    with pytest.raises(InputError, match="checksum differs"):
        published.require(["lists/a.txt"])
    placed.write_bytes(archive)
    assert published.require(["lists/a.txt"])[0].read_text() == "hello"
    assert (publisher.starts, list(placed.parent.iterdir())) == ([], [placed])


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"set/../../escaped": "x"}, "outside"),
        ({"set/..\\escaped": "x"}, "outside"),
        ({"set/zeros": bytes(10**7)}, "100 times"),
    ],
)
def test_unsafe_archives_unpack_nothing(publisher, tmp_path, members, message):
    published = publisher.publish({"meta.zip": zipped({"set/a.txt": "x", **members})})
    with pytest.raises(InputError, match=message):
        published.require(["a.txt"])
    assert not [path for path in tmp_path.rglob("[!.]*") if path.is_file()]


def test_get_and_verify_a_scene_set_with_its_audio(publisher, monkeypatch):
    scenes = earbench.list_benchmarks()[0].classes
    sides = {
        side: [f"audio/{scene}-oslo-{at + start}-0-a.wav" for at, scene in enumerate(scenes)]
        for side, start in (("train", 0), ("evaluate", 10))
    }
    wav = io.BytesIO()
    soundfile.write(wav, np.random.default_rng(0).uniform(-1, 1, 800), 8000, format="WAV")
    lists = {
        f"set/evaluation_setup/fold1_{side}.txt": "\n".join(
            map("\t".join, zip(names, scenes, strict=True))
        )
        for side, names in sides.items()
    }
    audio = {
        f"{side}.zip": zipped({f"set/{name}": wav.getvalue() for name in names})
        for side, names in sides.items()
    }
    published = publisher.publish({"meta.zip": zipped(lists)}, audio)
    monkeypatch.setattr(tut.SceneSet, "publication", published)
    monkeypatch.setitem(tut.SETS, "2018", tut.SceneSet("set", 0, ".txt", (10, 10)))

    earbench.get_data("tut-urban")
    assert len(publisher.starts) == 1
    with pytest.raises(InputError, match=r"lacks 20 recordings.*bench data get tut-urban --audio"):
        earbench.verify_data("tut-urban", audio=True)
    first = earbench.get_data("tut-urban", audio=True).audio_paths()[0]
    assert "22 downloaded files match" in earbench.verify_data("tut-urban", audio=True)[1]
    assert not list(published.cache.glob("*.download"))

    first.write_bytes(wav.getvalue()[:-2] + b"xx")
    with pytest.raises(InputError, match=f"1 file changed.*{first.name}"):
        earbench.verify_data("tut-urban", audio=True)
    first.unlink()
    earbench.get_data("tut-urban", audio=True)
    assert (first.read_bytes(), len(publisher.starts)) == (wav.getvalue(), 4)


def test_the_voice_data_has_no_audio_to_get(bench, data):
    assert "Apache-2.0" in bench("data", "get", "uvfp-reading").stdout
    assert "10 files match" in earbench.verify_data("uvfp-reading")[1]
    with pytest.raises(InputError, match="not public"):
        earbench.get_data("uvfp-reading", audio=True)


def test_after_a_kill_or_a_full_disk_the_download_completes(publisher, tmp_path):
    members = {f"set/audio/{number}.wav": CONTENT[number:] for number in range(3)}
    published = publisher.publish({"list.txt": CONTENT, "audio.zip": zipped(members)})
    prelude = f"""
import earbench.cli, resource
from earbench.loaders.download import Download, Publication, fetch
published = {published!r}
earbench.cli.app = lambda: fetch(published, published.metadata)
"""
    expected = {"list.txt": CONTENT} | {n.removeprefix("set/"): c for n, c in members.items()}

    def held():
        files = (path for path in published.cache.glob("**/[!.]*") if path.is_file())
        named = {path.relative_to(published.cache).as_posix(): path for path in files}
        return {name: path.read_bytes() for name, path in named.items() if name[0] != "."}

    steps = int(killed_at(0, [], prelude).stderr.split()[-1])
    fill = "resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    for moment, more, status in [(0, fill, 1), *((n, "", -9) for n in range(2, steps + 1, 2))]:
        shutil.rmtree(published.cache)
        assert killed_at(moment, [], prelude + more).returncode == status
        assert held().items() <= expected.items()
        download.fetch(published, published.metadata)
        assert held() == expected
