"""Four models × 50 folds, true and permuted, on two cores: earbench, a bare loop and pydra-ml.

    python -m perf.running [--pydra PATH/TO/pydraml] [--folds N]

pydra-ml needs old pins, so it lives in an environment of its own:

    python -m venv .venv-pydra
    .venv-pydra/bin/pip install pydra-ml attrs==23.2.0 pydra==0.23 "pandas<3"

With pandas 3 it fails in its report and never exits. Each side is timed once, as whole processes,
on the reading task with the paper's 39 features. earbench starts from an empty cache, and its time
includes writing and scoring the four entries.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import earbench
from perf.timing import BENCH, data_folder, print_table, run, seconds

JOBS = 2
MODELS = {
    "logistic": [
        "sklearn.linear_model",
        "LogisticRegressionCV",
        {
            "solver": "liblinear",
            "l1_ratios": [1],
            "scoring": "accuracy",
        },
    ],
    "sgd": [
        "sklearn.linear_model",
        "SGDClassifier",
        {"loss": "log_loss", "penalty": "elasticnet", "early_stopping": True, "max_iter": 5000},
    ],
    "random-forest": ["sklearn.ensemble", "RandomForestClassifier", {}],
    "mlp": ["sklearn.neural_network", "MLPClassifier", {"alpha": 1, "max_iter": 1000}],
}

# The same fits with nothing around them. Its null is by participant, as earbench's is.
BARE_LOOP = """
import importlib, json, sys
import numpy as np, pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import GroupShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

spec = json.load(open(sys.argv[1]))
table = pd.read_csv(spec["filename"])
X, y, groups = table[spec["x_indices"]].to_numpy(), table.target.to_numpy(), table.who.to_numpy()

def fit(model, fold, train, test, permute):
    labels = y[train]
    if permute:
        _, first, who = np.unique(groups[train], return_index=True, return_inverse=True)
        labels = np.random.RandomState(fold).permutation(labels[first])[who]
    classifier = getattr(importlib.import_module(model[0]), model[1])
    pipeline = make_pipeline(StandardScaler(), classifier(**model[2], random_state=fold))
    pipeline.fit(X[train], labels)
    return pipeline.predict(X[test]), pipeline.predict_proba(X[test])

splitter = GroupShuffleSplit(spec["n_splits"], test_size=0.2, random_state=0)
splits = list(splitter.split(X, y, groups))
Parallel(int(sys.argv[2]))(
    delayed(fit)(model, fold, *split, permute)
    for model in spec["clf_info"] for permute in (False, True) for fold, split in enumerate(splits)
)
"""


def prepare(folder: Path, features: list[str], folds: int) -> None:
    """Write the job once for earbench and once for the peers."""
    reading = earbench.load("uvfp-reading")
    table = reading.features(features).assign(target=reading.truth, who=reading.clusters)
    table.to_csv(folder / "reading.csv", index=False)
    definition = reading.path.read_text().replace("count: 50", f"count: {folds}")
    (folder / "reading.yaml").write_text(definition.replace("name: uvfp-reading", "name: timed"))
    spec = {
        "filename": str(folder / "reading.csv"),
        "x_indices": features,
        "target_vars": ["target"],
        "group_var": "who",
        "n_splits": folds,
        "test_size": 0.2,
        "clf_info": list(MODELS.values()),
        "permute": [False, True],
        "metrics": ["roc_auc_score"],
        "gen_feature_importance": False,
        "gen_permutation_importance": False,
        "permutation_importance_n_repeats": 5,
        "permutation_importance_scoring": "accuracy",
        "gen_shap": False,
        "nsamples": "auto",
        "l1_reg": "aic",
        "plot_top_n_shap": 16,
    }
    (folder / "spec.json").write_text(json.dumps(spec))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--pydra", type=lambda path: Path(path).absolute(), help="its pydraml")
    parser.add_argument("--folds", type=int, default=50)
    arguments = parser.parse_args()
    features = data_folder().parent / "reference" / "uvfp-reading-39-features.txt"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(folder, features.read_text().split(), arguments.folds)
        # pydra-ml sends usage data unless told not to, and gains from one thread a process.
        os.environ.update(EARBENCH_DATA=str(data_folder()), NO_ET="1", OMP_NUM_THREADS="1")

        def ours(cache: str, *commands: list[str]) -> None:
            os.environ["EARBENCH_CACHE"] = str(folder / f"cache-{cache}")
            options = ["--features", features, "--null", "--jobs", JOBS, "--no-track"]
            for models in commands:
                out = f"{cache}-{models[0]}"
                run(BENCH, "run", "reading.yaml", *models, "--out", out, *options, cwd=folder)

        sides = {
            "earbench, one `bench run` of four models": lambda: ours("one", [*MODELS]),
            "the same again, from kept folds": lambda: ours("one", [*MODELS]),
            "earbench, four commands": lambda: ours("four", *([model] for model in MODELS)),
            "bare joblib loop": lambda: run(
                sys.executable, "-c", BARE_LOOP, "spec.json", JOBS, cwd=folder
            ),
        }
        times = {side: seconds(job, repeats=1) for side, job in sides.items()}
        if arguments.pydra:
            # pydra can read one of its results half-written, and then never exits.
            pydra = [arguments.pydra, "-s", "spec.json", "-p", "cf", f"n_procs={JOBS}"]
            try:
                times["pydra-ml"] = seconds(lambda: run("timeout", 330, *pydra, cwd=folder), 1)
            except SystemExit as failure:
                print(f"pydra-ml failed or ran past 330 s: {failure}", file=sys.stderr)
    first = next(iter(times.values()))
    rows = [[side, taken, taken / first] for side, taken in times.items()]
    print_table([f"4 models × {arguments.folds} folds × 2", "Seconds", "Ratio to the first"], rows)


if __name__ == "__main__":
    main()
