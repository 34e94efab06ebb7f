"""An exported `trees` pipeline against one-hot encoding and `HistGradientBoosting`.

python -m benchmarks.speed.serving DATA_FOLDER [--cases NAME...]
"""

import argparse
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from benchmarks.internals import store_of
from benchmarks.tables import CASES
from mol_core import learn
from mol_core.study.study import record_of

# Rows in a call, and the calls whose median counts.
SIZES = {1: 200, 100_000: 3}


def peer(rows, labels, classifies, trees=None):
    """With its defaults, or with so many trees."""
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    text = make_column_selector(dtype_exclude="number")
    kind = HistGradientBoostingClassifier if classifies else HistGradientBoostingRegressor
    sized = {"max_iter": trees, "early_stopping": False} if trees else {}
    columns = make_column_transformer((one_hot, text), remainder="passthrough")
    return make_pipeline(columns, kind(random_state=0, **sized)).fit(rows, labels)


def compare(name, study, table, target):
    record, rows = record_of(study), table[record_of(study).encoder.names]
    trees = len(store_of(study).feature_map().trees.free)
    fitted = partial(peer, rows, table[target], record.link.classifies)
    models = study.pick().pipeline, fitted(), fitted(trees // record.problem.outputs)
    for size, calls in SIZES.items():
        batch = rows.sample(size, replace=True, random_state=0)
        times = [
            [timeit.timeit(partial(model.predict, batch), number=1) for model in models]
            for _ in range(calls)
        ]
        ours, default, alike = 1000 * np.median(times, axis=0)
        print(
            f"{name}, {trees} trees, {size:,} rows: {ours:.1f} ms; {ours / default:.1f} times the "
            f"default peer's, and {ours / alike:.1f} times that of one with as many trees",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=["adult", "bike", "housing"])
    arguments = parser.parse_args()
    for name in arguments.cases:
        case = CASES[name]
        table = case.read(arguments.data, 0)
        study = learn(table, **case.keywords, model="trees", progress=False)
        compare(name, study, table, case.target)


if __name__ == "__main__":
    main()
