"""Three scikit-learn selectors on 30 samples x 20,000 features, and how convincing noise can look.

python examples/select_features.py [RESAMPLES]
"""

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.svm import LinearSVC

import trilode


def f_test(x, y):
    return f_classif(x, y)[0]


def sparse_svm(x, y):
    model = LinearSVC(penalty="l1", dual=False, tol=0.01, random_state=0)
    return np.abs(model.fit(x, y).coef_[0])


def forest(x, y):
    return RandomForestClassifier(200, random_state=0).fit(x, y).feature_importances_


SELECTORS = {"F test": f_test, "L1 SVM": sparse_svm, "Random forest": forest}
SHOWN = [
    "n_selected",
    "precision",
    "precision_chance",
    "recall",
    "average_precision",
    "groups_hit",
    "false_pseudo",
    "false_random",
]


def main(resamples: str = "10") -> None:
    dataset = trilode.generate("biomarkers-wide", seed=1)
    x, y = dataset.xy()
    print(f"{dataset}\n")

    rankings = {name: select(x, y) for name, select in SELECTORS.items()}
    table = trilode.evaluate(rankings, truth=dataset).experiments[SHOWN].copy()
    splits = StratifiedShuffleSplit(int(resamples), train_size=0.8, random_state=0)
    for name, select in SELECTORS.items():
        again = [select(x[rows], y[rows]) for rows, _ in splits.split(x, y)]
        table.loc[name, "stability"] = trilode.evaluate(again, truth=dataset).summary["stability"]
    print(table.T.round(3).to_string())

    features = dataset.features.assign(p=f_classif(x, y)[1])
    features["d"] = features["achieved_effect"].abs()
    noise, markers = (features[features["role"] == role] for role in ("random", "marker"))
    counts = {
        "p < 0.05": (noise["p"] < 0.05).sum(),
        "|d| > 0.8, a 'large' effect": (noise["d"] > 0.8).sum(),
        "p < 0.001": (noise["p"] < 0.001).sum(),
        "a larger |d| than the median marker": (noise["d"] > markers["d"].median()).sum(),
    }
    print(f"\nOf {len(noise):,} features of pure noise, so many have")
    print(pd.Series(counts).to_string())
    print(f"The most convincing has |d| = {noise['d'].max():.2f} and p = {noise['p'].min():.1g}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
