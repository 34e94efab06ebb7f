"""How often the 95% band holds the true risks of all cached models, on simulated studies.

python -m benchmarks.bands [--studies N] [--defaults] [--sides]
"""

import argparse
from itertools import product

import joblib
import numpy as np
import pandas as pd

from benchmarks.internals import store_of
from mol_core import learn
from mol_core.study.study import record_of

LABELS, ROWS, FRESH, COLUMNS = 100, 500, 5000, 5
# A side's true risk is taken over so many labels of each fresh row.
DRAWS = 10
NOISES = {
    "Gaussian": lambda rng, size: rng.normal(size=size),
    "t(5)": lambda rng, size: rng.standard_t(5, size) * np.sqrt(3 / 5),
}
LINEAR = {"model": "linear", "teacher": "linear", "max_models": 300}


def one_study(count, noise, seed, keywords):
    """Whether the band held, its median width over the risk, and measured over true risk."""
    rng = np.random.default_rng([seed, count])
    centers = 0.5 * rng.normal(size=(count, COLUMNS))
    slopes = 0.5 * rng.normal(size=COLUMNS) + 0.3 * rng.normal(size=(count, COLUMNS))

    def draw(rows):
        group = np.repeat(np.arange(count), rows)
        x = rng.normal(size=(len(group), COLUMNS)) + centers[group]
        truth = (x * slopes[group]).sum(axis=1) + 0.5 * np.sin(2 * x[:, 0])
        return pd.DataFrame(x).add_prefix("x").assign(group=group), truth

    table, truth = draw(ROWS)
    labels = truth + NOISES[noise](rng, len(truth))
    table["y"] = np.where(table.index % ROWS < LABELS, labels, np.nan)
    if keywords.get("per_side"):
        table = table[table["group"] < count // 2]
        keywords = keywords | {"per": "group"} if count > 2 else keywords | {"ignore": "group"}
    else:
        keywords = keywords | {"per": "group"}
    study = learn(table, target="y", seed=seed, jobs=1, progress=False, **keywords)
    record, (fresh, truth) = record_of(study), draw(FRESH)
    errors = store_of(study).predict(record.models.offered, fresh)[:, 0] - truth[:, None]
    # The noise has variance 1.
    true = 1 + (errors**2).reshape(count, FRESH, -1).mean(axis=1).T
    if record.sided:
        noises = NOISES[noise](rng, (DRAWS, len(truth), 1))
        sides = [sum(np.maximum(sign * (errors - it), 0) for it in noises) for sign in (1, -1)]
        by_group = np.reshape(sides, (2, count, FRESH, -1))[:, : count // 2].mean(axis=2) / DRAWS
        true = by_group.T.reshape(-1, count)
    measured, low, high = record.measured(record.models.offered)
    held = ((low <= true) & (true <= high)).all()
    # Toward a corner, a side's true risk can be 0.
    width, ratio = (it / np.maximum(true, 1e-9) for it in (high - low, measured))
    return held, np.median(width), np.median(ratio) if record.sided else ratio.mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--objectives", type=int, nargs="+", default=[2, 4, 8])
    parser.add_argument("--noise", nargs="+", choices=NOISES, default=list(NOISES))
    parser.add_argument("--defaults", action="store_true", help="in place of linear models")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--sides", action="store_true", help="half as many groups, by side")
    arguments = parser.parse_args()
    keywords = {} if arguments.defaults else LINEAR
    keywords = keywords | {"per_side": arguments.sides}
    print("objectives | noise | held | width over risk | measured over true risk")
    for count, noise in product(arguments.objectives, arguments.noise):
        runs = joblib.Parallel(arguments.jobs)(
            joblib.delayed(one_study)(count, noise, seed, keywords)
            for seed in range(arguments.studies)
        )
        held, width, ratio = np.mean(runs, axis=0)
        error = np.std(runs, axis=0)[2] / np.sqrt(len(runs))
        print(
            f"{count} | {noise} | {held:.1%} | {width:.2f} | {ratio:.3f} ± {error:.3f}", flush=True
        )


if __name__ == "__main__":
    main()
