"""What a study measures on some months, against the risk of its model in the period after.

python -m benchmarks.next_period DATA_FOLDER [--windows N]
"""

import argparse
from itertools import product
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from benchmarks.tables import IN_TIME
from mol_core import learn

LEARNED_SHARE = 0.8


def ratios(folder, name, seed, forward):
    """Balanced's later risk over its measured one, on each objective."""
    case = IN_TIME[name]
    table = case.read(folder, seed)
    earlier = table[case.time] <= table[case.time].quantile(LEARNED_SHARE)
    keywords = case.keywords | ({} if forward else {"time": None})
    study = learn(table[earlier], **keywords, seed=seed, jobs=1, progress=False)
    choice, later = study.pick(), table[~earlier]
    errors = choice.pipeline.predict(later) - later[case.target]
    risks = (errors**2).groupby(later[case.per]).mean()[choice.measured.index]
    return pd.DataFrame({"table": name, "forward": forward, "ratio": risks / choice.measured})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--windows", type=int, default=8)
    arguments = parser.parse_args()
    runs = joblib.Parallel(-1)(
        joblib.delayed(ratios)(arguments.data, *run)
        for run in product(IN_TIME, range(arguments.windows), (True, False))
    )
    found = pd.concat(runs)
    found["off"] = np.maximum(found["ratio"], 1 / found["ratio"])
    summary = found.groupby(["table", "forward"]).agg({"ratio": "median", "off": ["median", "max"]})
    print("Next period's risk over the measured, and the factor between them:")
    print(summary.round(2).to_string())


if __name__ == "__main__":
    main()
