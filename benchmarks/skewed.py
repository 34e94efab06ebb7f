"""With a skewed target or uneven weights: how often the 95% band holds Balanced's true risks.

python -m benchmarks.skewed DATA_FOLDER [--studies N] [--linear]
"""

import argparse
from functools import cache
from itertools import product
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from mol_core import Objective, learn

LABELS, UNLABELED, FRESH = (200, 1000), 1000, 100_000
TABLES = ("flight delays", "lognormal target", "lognormal weights")
LINEAR = {"model": "linear", "teacher": "linear"}


@cache
def table_of(folder, name):
    if name == "flight delays":
        flights = pd.read_parquet(folder / "flights.parquet").dropna()
        flights = flights.drop(columns=["dest", "dep_delay"])
        return flights.rename(columns={"origin": "group", "arr_delay": "y"})
    rng = np.random.default_rng(0)
    x, group = rng.normal(size=(2 * FRESH, 4)), rng.integers(2, size=2 * FRESH)
    logs = 0.5 * x[:, 0] + (group - 0.5) * 0.6 * x[:, 1] + rng.normal(size=len(x))
    table = pd.DataFrame(x).add_prefix("x").assign(group=np.array(["a", "b"])[group])
    if name == "lognormal weights":
        return table.assign(y=logs, weight=rng.lognormal(sigma=2, size=len(x)))
    return table.assign(y=np.exp(logs))


def one_study(folder, keywords, name, labels, seed):
    rows = table_of(folder, name).sample(labels + UNLABELED + FRESH, random_state=seed)
    table, fresh = rows.iloc[:-FRESH].copy(), rows.iloc[-FRESH:]
    table["y"] = table["y"].where(np.arange(len(table)) < labels)
    weight, names = "weight" if "weight" in table else None, sorted(table["group"].unique())
    objectives = [Objective(each, "y", rows={"group": each}, row_weights=weight) for each in names]
    choice = learn(
        table, objectives=objectives, seed=seed, jobs=1, progress=False, **keywords
    ).pick()
    losses = (choice.pipeline.predict(fresh) - fresh["y"]) ** 2
    weights = [np.where(fresh["group"] == each, fresh.get("weight", 1), 0) for each in names]
    true = np.array([np.average(losses, weights=own) for own in weights])
    held = ((choice.low <= true) & (true <= choice.high)).all()
    return name, labels, held, np.median((choice.high - choice.low) / true)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--studies", type=int, default=40)
    parser.add_argument("--linear", action="store_true", help="in place of the defaults")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    runs = joblib.Parallel(arguments.jobs)(
        joblib.delayed(one_study)(arguments.data, LINEAR if arguments.linear else {}, *run)
        for run in product(TABLES, LABELS, range(arguments.studies))
    )
    found = pd.DataFrame(runs, columns=["table", "labels", "held", "width"])
    summary = found.groupby(["table", "labels"]).agg({"held": "mean", "width": "median"})
    print(summary.round(3).to_string())


if __name__ == "__main__":
    main()
