"""Whole studies on real tables, against what a user would do instead.

python -m benchmarks.speed.studies DATA_FOLDER [wine] [adult] [fairlearn]
"""

import argparse
import tempfile
import warnings
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from fairlearn.reductions import GridSearch, TruePositiveRateParity
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge

from benchmarks import by_hand
from benchmarks.internals import store_of
from benchmarks.quality import split
from benchmarks.speed.solvers import timed
from benchmarks.tables import CASES
from mol_core import Study, learn
from mol_core.study.study import record_of

WEIGHTS = np.linspace(0.01, 0.99, 101)
GAPS = (0.01, 0.02, 0.04, 0.06, 0.08, 0.12)
# Just wide enough to close the gap. The default of 2 would waste most of the grid.
GRID_LIMIT = 0.15
# An exact pick is brief, so its time is the median over this many fresh openings of the study.
OPENINGS = 5


def binned(features):
    """Integer codes of at most 255 bins a column, and which columns are categories."""
    categorical = [cells.dtype.kind not in "if" for _, cells in features.items()]
    codes = [
        pd.factorize(cells, sort=True, use_na_sentinel=False)[0]
        if cells.nunique() < 255
        else pd.qcut(cells, 255, labels=False, duplicates="drop")
        for _, cells in features.items()
    ]
    return np.column_stack(codes).astype(float), categorical


def boosted_at(weight, codes, categorical, labels, first, fold):
    """The full fit and each fold's, and the cross-validated weighted risk."""
    kind = HistGradientBoostingClassifier if labels.dtype == bool else HistGradientBoostingRegressor
    per_row = np.where(first, weight / first.mean(), (1 - weight) / (~first).mean())
    losses = np.empty(len(labels))
    for number in [*np.unique(fold), None]:
        held, model = fold == number, kind(categorical_features=categorical, random_state=0)
        model.fit(codes[~held], labels[~held], sample_weight=per_row[~held])
        if held.any():
            losses[held] = by_hand.losses(model, codes[held], labels[held])
    return np.average(losses, weights=per_row)


def against_boosting(folder, name, stride):
    """The peer's fits are independent, so its time at every `stride`th weight scales to all."""
    case, weights = CASES[name], WEIGHTS[::stride]
    table = case.read(folder)
    study, seconds = timed(lambda: learn(table, target=case.target, per=case.per, progress=False))
    record, labels = record_of(study), table[case.target].to_numpy()
    labels = labels == record.summary.classes[1] if record.summary.classes else labels
    first = (table[case.per] == study.names[0]).to_numpy()

    def peer():
        codes, categorical = binned(table.drop(columns=[case.target, case.per]))
        shared = codes, categorical, labels, first, record.problem.rows.fold
        return joblib.Parallel(-1)(joblib.delayed(boosted_at)(w, *shared) for w in weights)

    theirs, peer_seconds = timed(peer)
    peer_seconds *= len(WEIGHTS) / len(weights)
    picks = (
        study.pick(dict(zip(study.names, (w, 1 - w), strict=True)), scale="raw") for w in weights
    )
    ours = [choice.measured @ [w, 1 - w] for choice, w in zip(picks, weights, strict=True)]
    print(
        f"{name}: {seconds:.1f} s against {peer_seconds:.0f} s, {peer_seconds / seconds:.1f} times"
    )
    print(f"  cross-validated risk against the peer's: {np.mean(ours) / np.mean(theirs):.3f}")
    print(f"  seconds by stage, summed over threads: {record.summary.seconds}")
    exact_pick(study)


def features_of(joint, encoded):
    design = joint.features.transform(encoded)
    return np.hstack(
        [design.dense[:, 1:], *([design.leaves.toarray()] if joint.features.trees else [])]
    )


def exact_pick(study):
    """The peer is given the fitted feature map, the pseudo-labels and the penalty."""
    weights = dict(zip(study.names, (0.377, 0.623), strict=True))
    with tempfile.TemporaryDirectory() as folder:
        study.save(folder)
        other, times = dict(zip(study.names, (0.613, 0.387), strict=True)), []
        for _ in range(OPENINGS):
            pick = partial(Study.load(folder).pick, scale="raw", exact=True)
            choice, seconds = timed(pick, weights)
            times.append((seconds, timed(pick, other)[1]))
        first, later = np.median(times, axis=0)
    record, w = record_of(study), choice.weights.to_numpy()
    pool, joint = record.pool(), store_of(study).joint()
    rows = record.problem.table.iloc[pool.rows]
    x, transforming = timed(features_of, joint, record.encoder.transform(rows))
    mass = pool.mass @ w
    label = pool.label_mass[:, 0] @ w / mass
    if pool.quadratic:
        peers, data = [Ridge(joint.penalty, solver="cholesky")], (x, label, mass)
    else:
        solvers = ("newton-cholesky", "lbfgs")
        peers = [LogisticRegression(C=0.5 / joint.penalty, solver=s, max_iter=300) for s in solvers]
        sides = np.repeat([0, 1], len(x))
        data = np.vstack([x, x]), sides, np.concatenate([mass * (1 - label), mass * label])
    with warnings.catch_warnings(action="ignore"):
        fit, seconds = min((timed(peer.fit, *data) for peer in peers), key=lambda run: run[1])
    slopes, seconds = fit.coef_.ravel(), seconds + transforming
    risks = pool.floor + pool.distances((x @ slopes + fit.intercept_)[:, None, None])[0]
    value = w @ risks + joint.penalty * slopes @ slopes
    print(
        f"  exact pick: first {first:.3f} s, later {later:.3f} s, against {seconds:.2f} s; "
        f"{seconds / first:.1f} and {seconds / later:.1f} times; "
        f"value against the peer's {w @ choice.estimated / value - 1:+.1e}"
    )


def best_accuracies(flagged, truth, women):
    """Of (n, M) decisions: the best accuracy within each recall gap, or NaN if none is."""
    gap = np.abs(flagged[truth & women].mean(axis=0) - flagged[truth & ~women].mean(axis=0))
    accuracy = pd.Series(100 * (flagged == truth[:, None]).mean(axis=0))
    return pd.Series({most: accuracy[gap <= most].max() for most in GAPS})


def against_fairlearn(folder, seed):
    train, _, _, test = split(folder, "adult", "all", seed)
    keywords = {"target": "income", "per": "sex", "per_class": True, "progress": False}
    study, seconds = timed(lambda: learn(train, **keywords))
    record, truth = record_of(study), (test["income"] == ">50K").to_numpy()
    ours = store_of(study).predict(record.models.offered, test)[:, 0] > 0

    codes, categorical = binned(pd.concat([train, test]).drop(columns=["income", "sex"]))
    boosting = HistGradientBoostingClassifier(categorical_features=categorical, random_state=0)

    def search(size):
        grid = GridSearch(boosting, TruePositiveRateParity(), grid_size=size, grid_limit=GRID_LIMIT)
        grid.fit(codes[: len(train)], train["income"] == ">50K", sensitive_features=train["sex"])
        return grid.predictors_

    size = int(np.ceil(seconds / (timed(search, 5)[1] / 5)))
    models, peer_seconds = timed(search, size)
    theirs = np.column_stack([model.predict(codes[len(train) :]) for model in models]) == 1
    women = (test["sex"] == "Female").to_numpy()
    print(f"adult by sex and class: {ours.shape[1]} models in {seconds:.0f} s, ", end="")
    print(f"against {size} in {peer_seconds:.0f} s; best held-out accuracy within a recall gap:")
    best = {"ours": ours, "GridSearch": theirs}
    table = pd.DataFrame({k: best_accuracies(v, truth, women) for k, v in best.items()}).T
    print(table.round(2), flush=True)
    return table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", default=["wine", "adult", "fairlearn"])
    parser.add_argument(
        "--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4], help="for Fairlearn"
    )
    parser.add_argument("--stride", type=int, default=1, help="time fewer of the peer's weights")
    arguments = parser.parse_args()
    # Neither side pays for imports.
    import mol_core.study.learn  # noqa: F401

    for name in arguments.cases:
        if name == "fairlearn":
            tables = [against_fairlearn(arguments.data, seed) for seed in arguments.seeds]
            ours, theirs = (
                pd.DataFrame([t.loc[side] for t in tables]).reset_index(drop=True)
                for side in tables[0].index
            )
            lead = ours - theirs
            means = {"ours": ours[lead.notna()].mean(), "GridSearch": theirs[lead.notna()].mean()}
            summary = means | {"lead": lead.mean(), "its error": lead.sem(), "splits": lead.count()}
            print("Where both have a model:", pd.DataFrame(summary).T.round(2), sep="\n")
        else:
            against_boosting(arguments.data, name, arguments.stride)


if __name__ == "__main__":
    main()
