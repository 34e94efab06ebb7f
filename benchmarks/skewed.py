"""With a skewed target: how often the 95% band holds Balanced's true risks, or the study warns.

python -m benchmarks.skewed DATA_FOLDER [--studies N]
"""

import argparse
from itertools import product
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from mol_core import learn

LABELS, UNLABELED, FRESH = (200, 1000), 1000, 100_000


def table_of(folder, name):
    if name == "flight delays":
        flights = pd.read_parquet(folder / "flights.parquet").dropna()
        flights = flights.drop(columns=["dest", "dep_delay"])
        return flights.rename(columns={"origin": "group", "arr_delay": "y"})
    rng = np.random.default_rng(0)
    x, group = rng.normal(size=(2 * FRESH, 4)), rng.integers(2, size=2 * FRESH)
    logs = 0.5 * x[:, 0] + (group - 0.5) * 0.6 * x[:, 1] + rng.normal(size=len(x))
    return pd.DataFrame(x).add_prefix("x").assign(group=np.array(["a", "b"])[group], y=np.exp(logs))


def one_study(folder, name, labels, seed):
    rows = table_of(folder, name).sample(labels + UNLABELED + FRESH, random_state=seed)
    table, fresh = rows.iloc[:-FRESH].copy(), rows.iloc[-FRESH:]
    table["y"] = table["y"].where(np.arange(len(table)) < labels)
    study = learn(table, target="y", per="group", seed=seed, jobs=1, progress=False)
    choice = study.pick()
    errors = choice.pipeline.predict(fresh) - fresh["y"]
    true = (errors**2).groupby(fresh["group"].astype(str)).mean()[list(study.names)].to_numpy()
    held = ((choice.low <= true) & (true <= choice.high)).all()
    warned = any("A few rows decide" in it for it in study.warnings)
    return name, labels, held, warned, held or warned


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--studies", type=int, default=40)
    arguments = parser.parse_args()
    runs = joblib.Parallel(-1)(
        joblib.delayed(one_study)(arguments.data, *run)
        for run in product(("flight delays", "lognormal"), LABELS, range(arguments.studies))
    )
    found = pd.DataFrame(runs, columns=["target", "labels", "held", "warned", "either"])
    print(found.groupby(["target", "labels"]).mean().round(3).to_string())


if __name__ == "__main__":
    main()
