"""Quantile LightGBM, tuned for one quantile: the size of its trees, and how many."""

import lightgbm
import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from benchmarks.by_hand import LARGE

# Leaves, and the fewest rows in one.
SHAPES = ((4, 5), (15, 10), (63, 20))
MOST_TREES = 1500
PATIENCE = 30


def as_codes(features):
    return np.column_stack(
        [
            cells if cells.dtype.kind in "if" else pd.factorize(cells, sort=True)[0]
            for _, cells in features.items()
        ]
    ).astype(float)


def cost(predicted, truth, level):
    """The mean pinball loss."""
    return np.maximum(level * (truth - predicted), (1 - level) * (predicted - truth)).mean(axis=0)


def _settings(level, shape):
    return {
        "objective": "quantile",
        "alpha": level,
        "learning_rate": 0.06,
        "num_leaves": shape[0],
        "min_data_in_leaf": shape[1],
        "min_data_in_bin": 1,
        "feature_fraction_bynode": 0.8,
        "num_threads": 1,
        "verbosity": -1,
    }


def tuned(codes, labels, units, level, seed):
    """The settings that four folds pick, or on many rows one held-out quarter."""
    folds = list(GroupKFold(4, shuffle=True, random_state=seed).split(codes, groups=units))
    scored = []
    for shape in SHAPES:
        (losses, _) = lightgbm.cv(
            _settings(level, shape),
            lightgbm.Dataset(codes, labels),
            MOST_TREES,
            folds=folds[:1] if len(codes) > LARGE else folds,
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
        ).values()
        scored.append((losses[-1], _settings(level, shape) | {"num_iterations": len(losses)}))
    return min(scored, key=lambda entry: entry[0])[1]


def fitted(settings, codes, labels):
    return lightgbm.train(settings, lightgbm.Dataset(codes, labels))
