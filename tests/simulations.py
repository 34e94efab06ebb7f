"""Small simulated tables, and a quick way to learn from them."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from mol_core import learn

FEATURES = ["x0", "x1", "x2"]


def quick(table, **keywords):
    defaults = {"model": "linear", "teacher": "linear", "progress": False, "jobs": 1}
    return learn(table, **defaults | keywords)


def groups(count=2, labels=40, rows=120, *, classes=0, noise=0.5, seed=0, draw=0):
    """Groups with shifted features and slopes of their own. `draw` gives fresh rows of the same."""
    truth, rng = np.random.default_rng(seed), np.random.default_rng([seed, draw])
    slopes = truth.normal(size=(count, 3, max(classes, 1)))
    group = np.repeat(np.arange(count), rows)
    x = rng.normal(size=(len(group), 3)) + 0.5 * truth.normal(size=(count, 3))[group]
    raw = np.einsum("nd,ndc->nc", x, slopes[group])
    table = pd.DataFrame(x, columns=FEATURES).assign(group=[f"g{g}" for g in group])
    if classes:
        drawn = (softmax(raw, axis=1).cumsum(axis=1) < rng.random((len(x), 1))).sum(axis=1)
        table["y"] = [f"c{c}" for c in drawn]
    else:
        table["y"] = raw[:, 0] + noise * rng.normal(size=len(x))
    return table.assign(y=table["y"].where(np.tile(np.arange(rows) < labels, count)))


def risks(study, kind="estimated"):
    return study.front[[f"{kind}.{name}" for name in study.names]].to_numpy()


def clinic(labels, rows, draw=0):
    """Two classes. `z` tells the sites apart, and the south has fewer cases; `sex` shifts `x`."""
    rng = np.random.default_rng(draw)
    south, sex = rng.random(rows) < 0.4, rng.choice(["f", "m", "x"], rows)
    x, z = rng.normal(0.4 * (sex == "m")), rng.normal(1.5 * south)
    ill = rng.logistic(size=rows) < 2 * x - 0.7 * z + np.where(south, -0.5, 0.3)
    table = pd.DataFrame({"x": x, "z": z, "site": np.where(south, "south", "north"), "sex": sex})
    return table.assign(sick=pd.Series(np.where(ill, "yes", "no")).where(np.arange(rows) < labels))
