"""A whole linear study of a simulated DataFrame, against a scikit-learn loop that only solves.

python -m benchmarks.speed.linear_study [--labels N...]
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.speed.solvers import CASES, ROWS, best_peer, path, simulated, timed
from mol_core import learn
from mol_core.study.study import record_of


def table_of(x, group, labeling, labels):
    """The solver benchmark's rows, of which the first have a label drawn around its mean."""
    rng, mean = np.random.default_rng(1), labeling.label[np.arange(ROWS), group, 0]
    drawn = mean + rng.normal(size=ROWS) if labeling.quadratic else rng.random(ROWS) < mean
    target = np.where(np.arange(ROWS) < labels, drawn, np.nan)
    return pd.DataFrame(x).add_prefix("x").assign(group=np.array(["a", "b"])[group], y=target)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=int, nargs="+", default=[600, 6000])
    counts = parser.parse_args().labels
    print("loss | labels | teacher | study s | loop s | speed-up")
    for loss in ("square", "log"):
        x, group, labeling = simulated(*CASES[loss])
        loop = best_peer(x, group, labeling, path(2))[1]
        theirs = timed(loop, x, group, labeling, path(2))[1]
        for labels in counts:
            table = table_of(x, group, labeling, labels)
            for teacher in ("linear", "auto"):
                keywords = {"loss": loss, "model": "linear", "teacher": teacher, "progress": False}
                study = partial(learn, table, target="y", per="group", **keywords)
                runs = sorted((timed(study) for _ in range(3)), key=lambda run: run[1])
                learned, ours = runs[1]
                print(
                    f"{loss} | {labels} | {teacher} | {ours:.2f} | {theirs:.1f} | "
                    f"{theirs / ours:.1f} | {record_of(learned).summary.seconds}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
