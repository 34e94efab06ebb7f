"""`--per-side` against quantile LightGBM, tuned and retrained for each weighting.

python -m benchmarks.sides DATA_FOLDER [--cases NAME...] [--sizes N...] [--speed]
"""

import argparse
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import quantile_peer
from benchmarks.speed.solvers import timed
from mol_core import learn
from mol_core.learning.algorithm import ALGORITHMS
from mol_core.learning.setup import set_up
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.study.study import record_of

LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
SIZES = (100, 500, "all")
TEST_SHARE = 0.3
MOST_ROWS = 21_000
# The file, the target, and the columns that would give it away.
CASES = {
    "bike": ("bike_sharing.csv.gz", "registered", ["casual"]),
    "abalone": ("abalone.csv", "rings", []),
    "housing": ("california_housing.csv.gz", "median_house_value", []),
    "wine": ("wine_quality.csv", "quality", []),
    "crime": ("communities_and_crime.csv.gz", "ViolentCrimesPerPop", []),
    "absences": ("student_performance.csv", "absences", []),
    "delays": ("flights.parquet", "arr_delay", ["dep_delay"]),
    "hours": ("adult.csv.gz", "hours_per_week", []),
}
# No setting was chosen on these.
FRESH = {
    "casual riders": ("bike_sharing.csv.gz", "casual", ["registered"]),
    "electricity": ("electricity.csv.gz", "demand", ["time"]),
    "grades": ("student_performance.csv", "G3", []),
    "children": ("contraceptive_method.csv", "children", []),
    "capital gains": ("adult.csv.gz", "capital_gain", []),
    "voices": ("parkinsons_telemonitoring.csv", "total_UPDRS", ["motor_UPDRS", "subject"]),
}
# The last rows are tested, in the order of the file.
IN_TIME = {
    "bike in time": ("bike_sharing.csv.gz", "registered", ["casual"]),
    "electricity in time": ("electricity.csv.gz", "demand", ["time", "week"]),
}
EVERY_CASE = CASES | FRESH | IN_TIME


def read(folder, name):
    file, target, dropped = EVERY_CASE[name]
    table = (pd.read_parquet if file.endswith("parquet") else pd.read_csv)(folder / file)
    table = table.drop(columns=dropped).dropna(subset=target)
    table = table.rename_axis("hours").reset_index() if name in IN_TIME else table
    table = table.sample(min(MOST_ROWS, len(table)), random_state=0)
    numbers = table.select_dtypes("number").columns
    return table.astype(dict.fromkeys(numbers, float)).reset_index(drop=True), target


def split(table, target, size, seed):
    """Each row's unit, and which rows are tested and which labeled. Twins stay together."""
    rng, features = np.random.default_rng(seed), table.drop(columns=target)
    unit = pd.factorize(pd.util.hash_pandas_object(features, index=False))[0]
    tested = (rng.random(len(table)) < TEST_SHARE)[unit]
    if "hours" in table:
        tested = (table["hours"] > table["hours"].quantile(1 - TEST_SHARE)).to_numpy()
    rank = pd.Series(rng.random(len(table))).where(~tested).rank().to_numpy()
    return unit, tested, rank <= (np.inf if size == "all" else size)


def theirs(folder, name, size, seed):
    """(test rows, levels) predictions."""
    table, target = read(folder, name)
    unit, tested, labeled = split(table, target, size, seed)
    codes, labels = quantile_peer.as_codes(table.drop(columns=target)), table[target].to_numpy()
    known = codes[labeled], labels[labeled]
    settings = (quantile_peer.tuned(*known, unit[labeled], level, seed) for level in LEVELS)
    return np.column_stack(
        [quantile_peer.fitted(it, *known).predict(codes[tested]) for it in settings]
    )


def ours(folder, name, size, seed, method):
    """The same from the full fit of `learn`, without the folds that measure it."""
    table, target = read(folder, name)
    _, tested, labeled = split(table, target, size, seed)
    train = table.assign(**{target: table[target].where(labeled)})[~tested]
    recipe = Recipe(
        train, target, per_side=True, time="hours" if name in IN_TIME else "none", seed=seed
    )
    setup = set_up(problem := prepare(recipe).problem, recipe)
    weights = np.column_stack([1 - LEVELS, LEVELS])
    learned = ALGORITHMS[method](setup, problem.full.training, lambda fit: fit.at(weights))
    return learned.joint.predict(learned.models, table[tested])[:, 0]


def compare(peer, folder, name, size, seed, method):
    table, target = read(folder, name)
    truth = table[target].to_numpy()[split(table, target, size, seed)[1], None]
    with threadpool_limits(1):
        both = ours(folder, name, size, seed, method), peer(folder, name, size, seed)
    costs = [quantile_peer.cost(it, truth, LEVELS) for it in both]
    # Where many labels equal the prediction, every share between these two is the right one.
    below, covered = ((np.array(both) > truth).mean(axis=1), (np.array(both) >= truth).mean(axis=1))
    off, beyond = np.abs(covered - LEVELS), np.abs(np.clip(LEVELS, below, covered) - LEVELS)
    points = 100 * np.array([*off, *beyond]).mean(axis=1)
    return name, str(size), np.log(costs[0] / costs[1]).mean(), *points


def quality(arguments):
    peer = joblib.Memory(arguments.cache, verbose=0).cache(theirs)
    runs = joblib.Parallel(arguments.jobs)(
        joblib.delayed(compare)(peer, arguments.data, name, size, seed, arguments.method)
        for seed in arguments.seeds
        for name in arguments.cases
        for size in arguments.sizes
    )
    kinds = ["cost", "ours", "peer", "ours, with ties", "peer, with ties"]
    runs = pd.DataFrame(runs, columns=["table", "labels", *kinds])
    means = runs.groupby(["table", "labels"], sort=False).mean().unstack(sort=False)
    ratios = np.exp(means["cost"])
    summary = {"geometric mean": np.exp(means["cost"].mean()), "worst": ratios.max()}
    print("Held-out cost over the peer's:")
    print(pd.concat([ratios, pd.DataFrame(summary).T]).round(3).to_string())
    print("Points between the coverage and the quantile asked for:")
    points = means[kinds[1:]]
    print(pd.concat([points, points.mean().to_frame("mean").T]).round(1).to_string())


def measured_at(level, codes, labels, unit, fold):
    """Seconds to tune once, and to fit in full and in each fold."""
    settings, tuning = timed(quantile_peer.tuned, codes, labels, unit, level, 0)

    def refit():
        for held in (fold == number for number in [*np.unique(fold), -1]):
            model = quantile_peer.fitted(settings, codes[~held], labels[~held])
            model.predict(codes[held] if held.any() else codes[:1])

    return tuning, timed(refit)[1]


def speed(folder, name, size, stride):
    """The peer's fits are independent, so its time at every `stride`th weight scales to all."""
    table, target = read(folder, name)
    table[target] = table[target].where(table.index < (np.inf if size == "all" else size))
    study, seconds = timed(lambda: learn(table, target=target, per_side=True, progress=False))
    problem, levels = record_of(study).problem, np.linspace(0.01, 0.99, 101)[stride // 2 :: stride]
    labeled, rows = problem.any_label, problem.rows
    codes = quantile_peer.as_codes(problem.table.drop(columns=target))
    shared = [it[labeled] for it in (codes, problem.labels[target][:, 0], rows.unit, rows.fold)]
    each = joblib.Parallel(-1)(joblib.delayed(measured_at)(it, *shared) for it in levels)
    tuning, fitting = np.mean(each, axis=0) * 101 / joblib.cpu_count()
    print(
        f"{name}, {size} labels: {seconds:.1f} s against {tuning + fitting:.0f} s, "
        f"{(tuning + fitting) / seconds:.1f} times; {fitting / seconds:.1f} without its tuning",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", nargs="+", choices=EVERY_CASE, default=list(CASES | FRESH))
    parser.add_argument(
        "--sizes", nargs="+", type=lambda n: n if n == "all" else int(n), default=SIZES
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--method", choices=ALGORITHMS, default="pseudo-label")
    parser.add_argument("--cache", help="a folder that keeps the peer's results between runs")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--speed", action="store_true", help="time whole studies instead")
    parser.add_argument("--stride", type=int, default=1, help="time fewer of the peer's weights")
    arguments = parser.parse_args()
    if not arguments.speed:
        return quality(arguments)
    # Neither side pays for imports.
    import mol_core.study.learn  # noqa: F401

    for name in arguments.cases:
        for size in arguments.sizes:
            speed(arguments.data, name, size, arguments.stride)


if __name__ == "__main__":
    main()
