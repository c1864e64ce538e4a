"""What a model gets from an audio benchmark: recordings, or their acoustic features."""

from functools import partial

import numpy as np
from msgspec.structs import asdict

from earbench.benchmarks.benchmark import Benchmark
from earbench.harness.audio_options import AudioOptions, audio_options
from earbench.harness.inputs import Inputs
from earbench.harness.models import Takes
from earbench.harness.runner import Runner
from earbench.harness.submission import CLEAN
from earbench.harness.versions import distribution_versions
from earbench.loaders.columns import find_column
from earbench.loaders.conditions import Perturbation
from earbench.loaders.errors import InputError, counted, require_extra
from earbench.loaders.recordings import READERS, Recordings
from earbench.stats.arrays import Ints
lazy from earbench.harness.acoustics import feature_tables
lazy from earbench.harness.networks import as_estimator, choose_device, mel_settings
lazy from earbench.loaders.acoustics import OTHER_FEATURES, egemaps_names
lazy from earbench.loaders.encoders import encoder_revision

_NETWORK_LIBRARIES = ("safetensors", "torch", "torchaudio")


def audio_inputs(
    benchmark: Benchmark,
    takes: Takes,
    features: list[str] | None,
    options: dict[str, str],
    device: str | None,
    runner: Runner,
) -> Inputs:
    """The inputs for a model that `takes` this kind. Every unreadable file is listed first."""
    settings = audio_options(options, only=takes == "audio")
    if features is not None and takes == "audio":
        raise InputError("This model takes audio, so --features does not apply to it.")
    if takes == "features" or features is not None:
        return _feature_inputs(benchmark, features, settings, device, runner)
    return _recording_inputs(benchmark, settings, device, runner)


class _Audio:
    """The recordings that the folds use, and those of the test items under each condition."""

    def __init__(self, benchmark: Benchmark, rate: int) -> None:
        perturbations = {n: Perturbation(**asdict(c)) for n, c in benchmark.spec.conditions.items()}
        tested = np.unique(benchmark.test_rows)
        used = np.union1d(tested, np.concatenate([fold.train_rows for fold in benchmark.folds]))
        paths = benchmark.audio_paths()
        paths = [paths[row] for row in used]
        try:
            clean = Recordings.check(paths, rate)
        except InputError as error:
            advice = []
            if benchmark.spec.data.loader == "tut":
                advice = [f"To download the audio: bench data get {benchmark.name} --audio"]
            if not any(path.exists() for path in paths):
                absent = f"None of {counted(len(paths), 'recording')} is there, such as {paths[0]}."
                raise InputError(" ".join([absent, *advice])) from None
            raise InputError(*error.problems, *advice) from None
        self.conditions = tuple(perturbations)
        self._rows = {CLEAN: used} | dict.fromkeys(perturbations, tested)
        self.recordings = {CLEAN: clean}
        for name, perturbation in perturbations.items():
            self.recordings[name] = clean[self.places(tested, CLEAN)].under(perturbation)

    def places(self, rows: Ints, condition: str) -> Ints:
        return np.searchsorted(self._rows[condition], rows)

    def take(self, rows: Ints, condition: str) -> Recordings:
        return self.recordings[condition][self.places(rows, condition)]


def _recording_inputs(
    benchmark: Benchmark, options: AudioOptions, device: str | None, runner: Runner
) -> Inputs:
    require_extra("audio", *_NETWORK_LIBRARIES)
    device = choose_device(device, here=not runner.scheduler)
    versions = distribution_versions(READERS + _NETWORK_LIBRARIES)
    if options.encoder:
        require_extra("encoder", "transformers")
        versions["encoder"] = encoder_revision(options.encoder)
    audio = _Audio(benchmark, options.rate)
    trained = np.unique(np.concatenate([fold.train_rows for fold in benchmark.folds]))
    seconds = audio.take(trained if len(trained) else benchmark.test_rows, CLEAN).seconds
    frames, mels = mel_settings(options).input_shape(seconds, options.rate)
    return Inputs(
        audio.take,
        (options.frames or frames, mels),
        conditions=audio.conditions,
        # Unpickling this imports PyTorch, so it is seeded before any model's function runs.
        adapt=partial(as_estimator, pretrained=versions.get("encoder", "")),
        device=device,
        threaded=True,
        versions=versions,
    )


def _feature_inputs(
    benchmark: Benchmark,
    names: list[str] | None,
    options: AudioOptions,
    device: str | None,
    runner: Runner,
) -> Inputs:
    require_extra("opensmile", "opensmile")
    egemaps = egemaps_names(options.feature_set)
    source = "The features of a recording"
    chosen = [find_column(name, egemaps + OTHER_FEATURES, source) for name in names or egemaps]
    chosen = list(dict.fromkeys(chosen))
    audio = _Audio(benchmark, options.rate)
    tables = feature_tables(list(audio.recordings.values()), options.feature_set, runner)
    matrices = {
        condition: table[chosen].to_numpy()
        for condition, table in zip(audio.recordings, tables, strict=True)
    }
    return Inputs(
        lambda rows, condition: matrices[condition][audio.places(rows, condition)],
        (len(chosen),),
        tuple(chosen),
        audio.conditions,
        device=device or "cpu",
        versions=distribution_versions([*READERS, "opensmile"]),
    )
