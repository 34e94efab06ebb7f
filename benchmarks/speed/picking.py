"""Seconds for a pick under rules on adult with 1,000 labels: the first after loading, and the next.

python -m benchmarks.speed.picking DATA_FOLDER
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from mol_core import Study, learn

LABELS = 1000
REPEATS = 5
DECISIONS = [
    ("recall>={} by sex", "accuracy"),
    ("recall>={} by sex", None),
    ("selection_rate_ratio>={} by sex", "accuracy"),
]


def seconds(folder, rule, best):
    study, took = Study.load(folder), []
    for bound in (0.8, 0.75):
        start = time.perf_counter()
        study.pick(rules=rule.format(bound), best=best)
        took.append(time.perf_counter() - start)
    return took


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    adult = pd.read_csv(parser.parse_args().folder / "adult.csv.gz").sample(frac=1, random_state=0)
    adult["income"] = adult["income"].where(np.arange(len(adult)) < LABELS)
    for rows in (4000, len(adult)):
        study = learn(adult[:rows], target="income", per="sex", per_class=True, progress=False)
        with tempfile.TemporaryDirectory() as folder:
            study.save(Path(folder) / "adult")
            for rule, best in DECISIONS:
                runs = [seconds(Path(folder) / "adult", rule, best) for _ in range(REPEATS)]
                first, later = np.median(runs, axis=0)
                about = f"{rows} rows, {len(study.front)} {study.model} models"
                print(f"{about}, {rule.format(0.8)}, best={best}: {first:.2f}, then {later:.2f}")


if __name__ == "__main__":
    main()
