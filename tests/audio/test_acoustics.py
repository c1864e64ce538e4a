import numpy as np
import opensmile
import pandas as pd
import pytest

import earbench
from earbench import InputError
from earbench.harness.feature_table import metadata_rows
from earbench.loaders.acoustics import (
    cepstral_peak_prominence,
    cpp_statistics,
    egemaps,
    egemaps_names,
)
from earbench.loaders.conditions import Perturbation
from tests.audio.synthetic import RATE, tone, vowel, write

EGEMAPS = "eGeMAPSv02"


def test_cpp_falls_steadily_as_noise_is_added():
    ratios = (40, 30, 20, 15, 10, 5, 0, -5)
    means = [cpp_statistics(Perturbation(snr_db=r)(vowel(), RATE), RATE)[0] for r in ratios]
    assert (np.diff(means) < -0.3).all(), means
    assert means[0] - means[-1] > 8


@pytest.mark.parametrize("rate", [16_000, 11_025])
def test_cpp_equals_its_definition_frame_by_frame(rate):
    samples = Perturbation(snr_db=15)(vowel(0.3, rate=rate), rate)
    margin, expected = round(0.04 * rate), []
    half = round(margin / 2)
    window = np.sin(np.pi * np.arange(1, 2 * half + 2) / (2 * half + 2)) ** 2
    periods = np.arange(round(rate / 333.3) - 1, round(rate / 60))
    for centre in range(margin, len(samples) - margin, round(0.01 * rate)):
        spectrum = 20 * np.log10(
            abs(np.fft.fft(samples[centre - half : centre + half + 1] * window))
        )
        cepstrum = 20 * np.log10(abs(np.fft.fft(spectrum)))[periods]
        line = np.polyfit(periods, cepstrum, 1)
        expected.append(cepstrum.max() - np.polyval(line, periods[cepstrum.argmax()]))
    np.testing.assert_allclose(cepstral_peak_prominence(samples, rate), expected, atol=1e-6)
    mean = np.mean(expected)
    summary = [mean, np.std(expected) / mean, *np.quantile(expected, [0.2, 0.8])]
    np.testing.assert_allclose(cpp_statistics(samples * np.float32(0.25), rate), summary)


def test_full_scale_samples_do_not_wrap():
    square = np.sign(tone(125, 0.5)).astype(np.float32)
    np.testing.assert_array_equal(
        egemaps(square, RATE, EGEMAPS), egemaps(np.minimum(square, 0.99997), RATE, EGEMAPS)
    )


def test_the_names_are_the_voice_benchmarks(data):
    assert list(egemaps_names(EGEMAPS)) == earbench.load("uvfp-reading").feature_names


def test_the_command_writes_opensmiles_values_and_the_rest(bench, tmp_path):
    plain = write(tmp_path / "in/plain.wav", vowel())
    write(tmp_path / "in/deep/right.flac", np.c_[0 * vowel(), 2 * vowel()])
    write(tmp_path / "in/=short.WAV", tone(440, 0.04, amplitude=0.5**0.5))
    write(tmp_path / "in/silent.wav", np.zeros(RATE))
    (tmp_path / "in/._plain.wav").write_text("Finder")
    (tmp_path / "in/phone.m4a").write_text("other")
    done = bench("features", "in", "--out", "table.csv", "--jobs", 1)
    assert "'phone.m4a'" in done.stderr
    assert "left blank: './=short.WAV', 'silent.wav'" in done.stderr
    table = pd.read_csv("table.csv", index_col="id")
    assert table.shape == (4, 88 + 6 + 1)
    expected = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02).process_file(str(plain)).iloc[0]
    np.testing.assert_allclose(table.loc["plain.wav", expected.index].astype(float), expected)
    assert table["duration"].tolist() == [0.04, 1, 1, 1]
    level = table["level"]
    assert level["./=short.WAV"] == pytest.approx(-6.02, abs=0.05)
    assert level["deep/right.flac"] == pytest.approx(level["plain.wav"], abs=0.01)
    assert table.loc["./=short.WAV", expected.index].isna().all()
    assert table["extractor"].str.fullmatch(r"eGeMAPSv02 by openSMILE \S+ at 16000 Hz").all()


def test_a_trimmed_table_with_labels_is_a_benchmark(tmp_path):
    lines = ["Name;Diagnosis;level"]
    for number in range(4):
        write(tmp_path / f"in/{number:03}.wav", vowel(0.4 + number / 10))
        lines.insert(1, f"{number:03};{'ab'[number // 2]};x")
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    table = earbench.features("in", "voices.parquet", trim=0.4, metadata="labels.csv", jobs=1)
    assert table["Diagnosis"].tolist() == list("aabb")
    assert table["metadata_level"].tolist() == list("xxxx")
    assert table["duration"].tolist() == [0.4] * 4
    (tmp_path / "voices.yaml").write_text(
        "name: voices\ndata: {path: voices.parquet}\nid: id\nlabel: diagnosis\npositive: b\n"
        'inputs: {features: ["*_sma3*", "*PerSec", "*SegmentLength*", "*_dBp"]}\n'
    )
    features = earbench.load("voices.yaml").features()
    assert features.shape == (4, 88)
    assert len(features.drop_duplicates()) == 1  # only their lengths differed


def test_features_refuse_bad_input_and_spare_a_users_file(tmp_path):
    for name in ("a/1", "b/1", "2"):
        write(tmp_path / f"in/{name}.wav", vowel(0.1))
    (tmp_path / "empty").mkdir()
    (tmp_path / "labels.csv").write_text("file,label\n1.wav,x\n2,x\n2.wav,y\n")
    for message, arguments in {
        "holds no WAV": {"audio": "empty"},
        "above 0": {"trim": 0},
        r"\.csv or \.parquet": {"out": "table.xlsx"},
        "feature_set": {"feature_set": "ComParE"},
        "(?s)fits several.*no row for.*several rows for": {"metadata": "labels.csv"},
        "did not write": {"out": "labels.csv"},
    }.items():
        with pytest.raises(InputError, match=message):
            earbench.features(**{"audio": "in", "jobs": 1} | arguments)
    assert (tmp_path / "labels.csv").read_text().startswith("file,label")


def test_the_column_of_recordings_need_not_come_first(tmp_path):
    (tmp_path / "labels.csv").write_text("site,file\nLima,b\nOslo,a\n")
    rows = metadata_rows(tmp_path / "labels.csv", None, pd.Series(["a.wav", "b.wav"]))
    assert rows.to_dict("list") == {"site": ["Oslo", "Lima"]}
