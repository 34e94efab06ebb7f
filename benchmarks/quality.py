"""Held-out weighted risk of the defaults, against a tuned model retrained for each weighting, and
against `--method supervised`.

python -m benchmarks.quality DATA_FOLDER [--cases NAME...]
"""

import argparse
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import by_hand
from benchmarks.tables import CASES, EVERY_CASE
from mol_core.learning.algorithm import ALGORITHMS
from mol_core.learning.setup import set_up
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe

TEST_SHARE = 0.3
SIZES = (40, 200, "all")


def split(folder, name, size, seed):
    """Training rows, which of them are labeled, their units, and test rows. Twins stay together."""
    case, rng = EVERY_CASE[name], np.random.default_rng(seed)
    table = case.read(folder, seed)
    features = table.drop(columns=[case.target, case.per])
    unit = pd.factorize(pd.util.hash_pandas_object(features, index=False))[0]
    tested = (rng.random(len(table)) < TEST_SHARE)[unit]
    if case.keep_together:
        unit = pd.factorize(table[case.keep_together])[0]
        tested = (rng.permutation(unit.max() + 1) < TEST_SHARE * unit.max())[unit]
    elif case.time:
        tested = (table[case.time] > table[case.time].quantile(1 - TEST_SHARE)).to_numpy()
    train, test = table[~tested].reset_index(drop=True), table[tested].reset_index(drop=True)
    rank = pd.Series(rng.random(len(train))).groupby(train[case.per]).rank().to_numpy()
    return train, rank <= (np.inf if size == "all" else size), unit[~tested], test


def weightings(count):
    """Equal weights, and halfway from there to each objective alone."""
    equal = np.full((1, count), 1 / count)
    return np.vstack([equal, (equal + np.eye(count)) / 2])


def weighted_risk(losses, groups, weights):
    return pd.Series(losses).groupby(groups.to_numpy()).mean().to_numpy() @ weights


def baseline(folder, name, size, seed):
    case = CASES[name]
    train, labeled, unit, test = split(folder, name, size, seed)
    columns = train.columns.drop([case.target, case.per])
    encoder, train = by_hand.encoder().fit(train[columns]), train[labeled]
    known, fresh = (encoder.transform(rows[columns]) for rows in (train, test))
    labels, truth = (rows[case.target].to_numpy() for rows in (train, test))
    group, risks = pd.factorize(train[case.per], sort=True)[0], []
    for weights in weightings(group.max() + 1):
        per_row = (weights / np.bincount(group))[group] * len(group)
        losses = by_hand.held_out_losses(known, labels, per_row, unit[labeled], fresh, truth, seed)
        risks.append(weighted_risk(losses, test[case.per], weights))
    return np.mean(risks)


def ours(folder, name, size, seed, method="pseudo-label"):
    """The full fit of `learn`, without the folds that measure it."""
    case = EVERY_CASE[name]
    train, labeled, _, test = split(folder, name, size, seed)
    train[case.target] = train[case.target].where(labeled)
    recipe = Recipe(train, **case.keywords, seed=seed)
    setup = set_up(problem := prepare(recipe).problem, recipe)
    weights = weightings(len(problem.names))
    learned = ALGORITHMS[method](setup, problem.full.training, lambda fit: fit.at(weights))
    raw = learned.joint.predict(learned.models, test)
    losses = problem.losses[0].value(problem.coded(test[case.target], case.target), raw)
    pairs = zip(losses.T, weights, strict=True)
    return np.mean([weighted_risk(own, test[case.per], row) for own, row in pairs])


def compare(rival, folder, name, size, seed):
    run = folder, name, size, seed
    with threadpool_limits(1):
        by_hand = rival(*run) if name in CASES else np.nan
        return name, str(size), ours(*run), by_hand, ours(*run, "supervised")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", nargs="+", choices=EVERY_CASE, default=list(EVERY_CASE))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 10, 11])
    parser.add_argument("--cache", help="a folder that keeps the baseline's results between runs")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    rival = joblib.Memory(arguments.cache, verbose=0).cache(baseline)
    runs = joblib.Parallel(arguments.jobs)(
        joblib.delayed(compare)(rival, arguments.data, name, size, seed)
        for seed in arguments.seeds
        for name in arguments.cases
        for size in SIZES
    )
    risks = pd.DataFrame(runs, columns=["table", "labels", "ours", "baseline", "supervised"])
    cells = [risks["table"], risks["labels"]]
    for other in ("baseline", "supervised"):
        logs = np.log(risks["ours"] / risks[other]).groupby(cells, sort=False).mean()
        ratios = np.exp(logs).unstack(sort=False).dropna()
        summary = {"geometric mean": np.exp(np.log(ratios).mean()), "worst": ratios.max()}
        print(f"Over the {other}:")
        print(pd.concat([ratios, pd.DataFrame(summary).T]).round(3).to_string())


if __name__ == "__main__":
    main()
