"""Whether prediction-powered inference on the pool would make a rule on recall cheaper.

python -m benchmarks.prediction_powered DATA_FOLDER [--draws N]

Recall is at least r if the mean of y (flagged - r) is at least 0. The powered test takes off the
best multiple of p (flagged - r), whose mean the pool tells (PPI++, Angelopoulos et al. 2023). One
logistic regression gives p and the flags, and its cutoffs are tested from safe to bold.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from benchmarks.by_hand import encoder
from benchmarks.draws import TABLES, Draw

RECALL, ALPHA, LABELS = 0.8, 0.1, 1000
CUTOFFS = np.r_[np.arange(0.002, 0.05, 0.002), np.arange(0.05, 1, 0.01)]


def tests(y, own, pool):
    """(2, cutoffs) whether the plain and the powered test pass.

    `own` are held-out scores, and `pool` the scores of unlabeled rows by every fold's fit.
    """
    margin = (own[:, None] >= CUTOFFS) - RECALL
    truth, guess = y[:, None] * margin, own[:, None] * margin
    known = (pool[..., None] * ((pool[..., None] >= CUTOFFS) - RECALL)).mean(axis=0)
    covariance = ((truth - truth.mean(axis=0)) * (guess - guess.mean(axis=0))).mean(axis=0)
    factor = covariance / (guess.var(axis=0) + known.var(axis=0) * len(y) / len(known))
    mean = (truth - factor * guess).mean(axis=0) + factor * known.mean(axis=0)
    left = 1 - factor * covariance / truth.var(axis=0)
    # Both are exact tests, the powered one at the number of cases that its variance is worth.
    cases, recall = (
        y.sum() / np.array([np.ones(len(left)), left]),
        RECALL + np.array([truth.mean(axis=0), mean]) / y.mean(),
    )
    hits = recall.clip(0, 1) * cases
    return stats.beta.cdf(RECALL, hits, cases - hits + 1) <= ALPHA


def trial(draw):
    encode = encoder().fit(draw.unlabeled.drop(columns="group")).transform
    x, pool, fresh = map(encode, (draw.labeled, draw.unlabeled, draw.fresh))
    y, own, of_pool = draw.labeled["y"].to_numpy(), np.empty(LABELS), []
    for train, held in KFold().split(x):
        model = LogisticRegression(C=0.3).fit(x[train], y[train])
        own[held] = model.predict_proba(x[held])[:, 1]
        of_pool.append(model.predict_proba(pool)[:, 1])
    passes = np.ones((2, len(CUTOFFS)), dtype=bool)
    for group, rows in draw.labeled.groupby("group").indices.items():
        passes &= tests(y[rows], own[rows], np.array(of_pool)[:, draw.unlabeled["group"] == group])
    scores = LogisticRegression(C=0.3).fit(x, y).predict_proba(fresh)[:, 1]
    for way, steps in zip(("plain", "powered"), passes.cumprod(axis=1).sum(axis=1), strict=True):
        flagged, truth = pd.Series(scores >= np.r_[0, CUTOFFS][steps]), draw.fresh["y"] == 1
        held = flagged[truth].groupby(draw.fresh["group"]).mean().min() >= RECALL
        yield {"way": way, "held": held, "accuracy": (flagged == truth).mean()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=100)
    options = parser.parse_args()
    for name in TABLES:
        draws = (Draw.of(options.folder, name, LABELS, seed) for seed in range(options.draws))
        results = pd.DataFrame(result for draw in draws for result in trial(draw))
        print(name, results.groupby("way").mean().round(3).to_dict("index"), flush=True)


if __name__ == "__main__":
    main()
