"""What Low, Rao, Randolph, Song and Ghosh published, from their paper and its output files."""

import re

lazy import pandas as pd

MODELS = ("logistic", "sgd", "random-forest", "mlp")

# The Independence Factor's threshold behind the paper's 39, 13 and 19 features.
THRESHOLDS = {"reading": 0.5, "vowel": 0.3, "both": 0.4}

TOP_FIVE = {
    "reading": (
        "equivalentSoundLevel_dBp",
        "shimmerLocaldB_sma3nz_stddevNorm",
        "F1amplitudeLogRelF0_sma3nz_amean",
        "mfcc1V_sma3nz_amean",
        "F0semitoneFrom27.5Hz_sma3nz_pctlrange0-2",
    ),
    "vowel": (
        "equivalentSoundLevel_dBp",
        "F0semitoneFrom27.5Hz_sma3nz_meanFallingSlope",
        "mfcc1_sma3_amean",
        "hammarbergIndexV_sma3nz_stddevNorm",
        "F0semitoneFrom27.5Hz_sma3nz_amean",
    ),
    "both": (
        "equivalentSoundLevel_dBp",
        "mfcc1V_sma3nz_amean",
        "loudnessPeaksPerSec",
        "F1frequency_sma3nz_amean",
        "MeanUnvoicedSegmentLength",
    ),
}

# For each of MODELS, in percent: the median of 50 folds, then the 5th and 95th percentiles.
_SCORES = {
    "reading": {
        "independent": "84 76-92, 78 71-86, 87 77-91, 83 76-91",
        "top5": "81 73-89, 75 56-87, 85 77-90, 86 78-92",
        "without-top5": "85 76-92, 82 71-89, 85 77-90, 87 77-92",
        "without-ipad": "82 71-87, 79 66-87, 80 72-88, 82 73-88",
        "duration-only": "81 73-88, 76 50-88, 85 77-93, 81 73-88",
        "cpp-only": "76 64-84, 74 60-84, 71 64-78, 76 64-84",
    },
    "vowel": {
        "independent": "80 70-90, 74 58-87, 84 75-90, 81 74-91",
        "top5": "78 67-87, 72 57-82, 81 72-87, 82 74-92",
        "without-top5": "84 75-93, 80 70-90, 84 74-94, 86 72-93",
        "without-ipad": "78 71-89, 74 60-85, 81 73-90, 79 68-90",
        "duration-only": "70 61-77, 50 31-68, 86 76-94, 80 70-91",
        "cpp-only": "82 73-90, 77 40-86, 77 65-85, 82 71-90",
    },
    "both": {
        "independent": "79 70-84, 70 61-77, 84 77-91, 82 75-88",
        "top5": "80 70-86, 72 55-83, 81 74-89, 82 74-88",
        "without-top5": "84 74-89, 79 71-87, 85 76-91, 85 76-91",
        "without-ipad": "79 70-87, 77 67-84, 81 73-88, 81 74-88",
        "duration-only": "70 64-76, 64 45-70, 86 73-92, 76 67-84",
        "cpp-only": "72 65-80, 68 44-78, 72 65-78, 74 68-84",
    },
    "reading-trimmed": {
        "all": "87 80-91, 82 75-89, 88 79-95, 87 80-94",
        "without-intensity-correlates-0.3": "84 78-89, 79 66-87, 85 78-91, 83 76-90",
        "without-intensity-correlates-0.4": "88 80-92, 83 76-90, 87 78-93, 87 81-92",
    },
    "ratings": {
        "cape-v": "80 69-88, 77 45-92, 83 72-92, 81 71-90",
        "noise-and-loudness": "76 59-86, 64 45-78, 73 62-83, 77 63-87",
    },
}


def published_scores() -> pd.DataFrame:
    """The published balanced accuracies, one row for each task, variant and model."""
    rows = [
        (task, variant, model, *(int(percent) / 100 for percent in re.split("[ -]", figures)))
        for task, variants in _SCORES.items()
        for variant, line in variants.items()
        for model, figures in zip(MODELS, line.split(", "), strict=True)
    ]
    return pd.DataFrame(rows, columns=["task", "variant", "model", "median", "p5", "p95"])
