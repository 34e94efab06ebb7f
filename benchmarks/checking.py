"""How often `check` fails a model on new rows from the same table, and on rows that changed.

python -m benchmarks.checking DATA_FOLDER [--studies N]
"""

import argparse
from itertools import product
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from benchmarks.draws import TABLES, Draw
from mol_core import InputError, learn

LABELS, NEW_ROWS, TRIES = 500, 1000, 5
RULE = "recall >= 0.7 by group"
SCRAMBLED = 0.4
NUMBERS = {
    "adult": "hours_per_week",
    "housing": "median_income",
    "bike": "windspeed",
    "flights": "dep_delay",
}


def alarms(folder, name, kind, seed):
    draw = Draw.of(folder, name, LABELS, seed)
    target, fresh = "y", draw.fresh
    if kind == "classes":
        study = draw.study("linear")
        try:
            choice = study.pick(rules=[RULE])
        except InputError:
            choice = study.pick()
    else:
        target = NUMBERS[name]
        choice = learn(draw.labeled, target=target, per="group", jobs=1, progress=False).pick()
    rng, found = np.random.default_rng(seed), []
    for start in range(0, TRIES * NEW_ROWS, NEW_ROWS):
        new = fresh.iloc[start : start + NEW_ROWS]
        scrambled = new[target].mask(rng.random(len(new)) < SCRAMBLED, rng.permutation(new[target]))
        tables = {
            "same": new,
            "same, no labels": new.drop(columns=target),
            "40% of labels scrambled": new.assign(**{target: scrambled}),
        }
        failed = {key: not choice.check(it)["holds"].all() for key, it in tables.items()}
        found.append({"kind": kind, "table": name, **failed})
    return pd.DataFrame(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--studies", type=int, default=20)
    arguments = parser.parse_args()
    runs = joblib.Parallel(-1)(
        joblib.delayed(alarms)(arguments.data, *run)
        for run in product(TABLES, ("classes", "number"), range(arguments.studies))
    )
    print("The share of tables that fail:")
    print(pd.concat(runs).groupby(["kind", "table"]).mean().round(3).to_string())


if __name__ == "__main__":
    main()
