"""How often a bound on one group's RMSE or MAE holds, when the weights all go to the other group.

python -m benchmarks.rules_on_errors DATA_FOLDER [--draws N]
"""

import argparse
from itertools import product
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.draws import UNLABELED
from benchmarks.tables import CASES
from mol_core import InputError, Rule, learn

OPTIONS = {"target": "y", "per": "group", "model": "linear", "teacher": "linear", "jobs": 1}
# The bound lies this far from the error at the group's own corner to that at the other's.
SHARE_OF_THE_RANGE = 0.6
SIMULATED_ROWS = 40_000


def tables(folder):
    for name, ruled in {"bike": "no", "housing": "INLAND"}.items():
        case = CASES[name]
        table = case.read(folder)
        y, group = table.pop(case.target).astype(float), table.pop(case.per) == ruled
        yield name, table.assign(y=y, group=np.where(group, "ruled", "other"))
    rng = np.random.default_rng(1)
    x, ruled = rng.normal(size=(SIMULATED_ROWS, 3)), rng.random(SIMULATED_ROWS) < 0.4
    table = pd.DataFrame(x).add_prefix("x").assign(group=np.where(ruled, "ruled", "other"))
    signal = x[:, 0] + np.where(ruled, 0.7, -0.7) * x[:, 1]
    yield "simulated, normal", table.assign(y=signal + rng.normal(size=SIMULATED_ROWS))
    yield "simulated, lognormal", table.assign(y=signal + rng.lognormal(0, 0.8, SIMULATED_ROWS))


def errors(choice, rows):
    rows = rows[rows["group"] == "ruled"]
    error = choice.pipeline.predict(rows) - rows["y"]
    return pd.Series({"rmse": np.sqrt(np.square(error).mean()), "mae": error.abs().mean()})


def drawn(table, labels, seed):
    table = table.sample(frac=1, random_state=np.random.default_rng([seed, labels]))
    seen, fresh = table[: labels + UNLABELED], table[labels + UNLABELED :]
    seen = seen.assign(y=seen["y"].where(np.arange(len(seen)) < labels))
    return learn(seen, progress=False, **OPTIONS), fresh


def trial(table, labels, seed, bounds):
    """1 where the rule held, 0 where it did not, and NaN for no model."""
    held = dict.fromkeys(bounds.index, np.nan)
    with threadpool_limits(1):
        study, fresh = drawn(table, labels, seed)
        for measure, bound in bounds.items():
            rule = Rule(measure, at_most=bound, rows={"group": "ruled"})
            try:
                choice = study.pick({"other": 1}, rules=rule)
            except InputError:
                continue
            held[measure] = float(errors(choice, fresh)[measure] <= bound)
    return held


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=100)
    options = parser.parse_args()
    for (name, table), labels in product(tables(options.folder), (300, 1000)):
        # The bounds come from a draw of their own.
        study, fresh = drawn(table, labels, options.draws)
        own, other = (errors(study.pick({it: 1}), fresh) for it in ("ruled", "other"))
        bounds = own + SHARE_OF_THE_RANGE * (other - own)
        trials = (joblib.delayed(trial)(table, labels, it, bounds) for it in range(options.draws))
        for measure, held in pd.DataFrame(joblib.Parallel(-1)(trials)).items():
            print(name, labels, measure, f"held {held.mean():.0%}, none {held.isna().mean():.0%}")


if __name__ == "__main__":
    main()
