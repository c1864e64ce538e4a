"""Get a benchmark's files, and verify those that this machine has."""

import shutil

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.exports import with_progress
from earbench.benchmarks.registry import STAND_IN
from earbench.loaders import uvfp
from earbench.loaders.errors import InputError, counted, examples, refuse, require_extra
from earbench.loaders.publications import Publication
from earbench.loaders.sources import publication
lazy from earbench.loaders.audio import check_audio
lazy from earbench.loaders.download import fetch

_SHOWN = 20


def get_files(benchmark: Benchmark, *, audio: bool) -> None:
    """Download what loading the benchmark did not: the rest of the metadata, and the audio."""
    if published := publication(benchmark.spec.data):
        published.require([file.name for file in published.metadata if not file.is_archive])
    if not audio:
        return
    if published and not published.audio:
        raise InputError(f"The recordings of {benchmark.name} are not public.")
    # Archives that were unpacked here are looked at again, in case a file was cut short since.
    if published and (_absent(benchmark) or any(map(published.unpacked, published.audio))):
        _check_room(published)
        fetch(published, published.audio)
    check_recordings_present(benchmark)


def check_recordings_present(benchmark: Benchmark) -> None:
    """Refuse unless each item's recording is on this machine."""
    if absent := _absent(benchmark):
        fix = "Check 'data.audio_folder' and 'data.audio_suffix'."
        if publication(benchmark.spec.data):
            fix = f"Run: bench data get {benchmark.name} --audio"
        raise InputError(
            f"{benchmark.name} lacks {counted(len(absent), 'recording')} of "
            f"{len(benchmark.ids):,}, the first of them at {absent[0]}. {fix}"
        )


def verify_files(benchmark: Benchmark, *, audio: bool) -> list[str]:
    """What was checked, as sentences. Whatever fails a check is refused."""
    checked = [f"{counted(len(benchmark.ids), 'item')} pass the load checks."]
    if benchmark.spec.title.startswith(STAND_IN):
        raise InputError(f"{benchmark.name}: the lists of clips are not the published ones.")
    published = publication(benchmark.spec.data)
    if published is uvfp.PUBLICATION:
        held = [file.name for file in published.metadata if published.find(file.name)]
        checked.append(f"{len(uvfp.voice_files(*held))} files match their published SHA-256.")
    elif published:
        archives = (*published.metadata, *(published.audio if audio else ()))
        members = [member for archive in archives for member in published.unpacked(archive)]
        if damaged := [m.path for m in with_progress(members, "Checksums") if not m.is_intact()]:
            raise InputError(
                f"{counted(len(damaged), 'file')} changed since the download, the first of them "
                f"{damaged[0]}. Delete what is damaged ({examples(p.name for p in damaged)}) and "
                f"run: bench data get {benchmark.name}{' --audio' * audio}"
            )
        checked.append(f"{counted(len(members), 'downloaded file')} match their archive's CRC.")
    if audio:
        checked.append(
            f"{counted(_read_recordings(benchmark), 'recording')} are whole and readable."
        )
    return checked


def _absent(benchmark: Benchmark) -> list[str]:
    return [str(path) for path in benchmark.audio_paths() if not path.is_file()]


def _check_room(published: Publication) -> None:
    needed = sum(file.size for file in published.audio if not published.is_unpacked(file))
    published.cache.mkdir(parents=True, exist_ok=True)
    if needed > (free := shutil.disk_usage(published.cache).free):
        raise InputError(
            f"The audio needs over {needed / 1e9:.1f} GB, and {published.cache} has "
            f"{free / 1e9:.1f} GB free. Set EARBENCH_CACHE to a folder on a larger disk."
        )


def _read_recordings(benchmark: Benchmark) -> int:
    check_recordings_present(benchmark)
    require_extra("audio", "soundfile", "soxr")
    problems: list[str] = []
    for path in with_progress(benchmark.audio_paths(), "Recordings"):
        try:
            check_audio(path)
        except InputError as error:
            problems.extend(error.problems)
    more = [f"and {len(problems) - _SHOWN:,} more."] if len(problems) > _SHOWN else []
    refuse(problems[:_SHOWN] + more)
    return len(benchmark.ids)
