"""Twelve updates in a row: whether the advice to switch is right, and the disk that they take.

    python -m benchmarks.updating DATA

A study starts with 300 labels, and each update brings 100 labeled rows and 200 others. Its
decision is exported whenever the advice is to switch. Fresh rows judge both models.
"""

import argparse
import tempfile
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.draws import FRESH, TABLES, table_of
from mol_core import InputError, Study, learn

FIRST, LABELS, UPDATES = 300, 100, 12
BOUND = 0.7
ASKED = {"rules": [f"recall>={BOUND}"], "best": "accuracy"}


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def merit(choice, fresh):
    """A model that breaks the rule is worse than any that keeps it."""
    flagged = choice.predict(fresh)["prediction"] == 1
    return np.mean(flagged == fresh["y"]) - (flagged[fresh["y"] == 1].mean() < BOUND)


def one_run(table, seed, model, folder):
    table = table.sample(frac=1, random_state=seed, ignore_index=True)
    ends = 3 * (FIRST + LABELS * np.arange(UPDATES + 1))
    rows, fresh = table[: ends[-1]], table[ends[-1] :][:FRESH]
    rows = rows.assign(y=rows["y"].where(rows.index % 3 == 0))
    options = {"target": "y", "per_class": True, "positive": 1, "model": model, "teacher": model}
    study = learn(rows[: ends[0]], **options, jobs=1, progress=False)
    study.keep("launch", study.pick(**ASKED))
    study.save(folder / "updated")
    for start, end in pairwise(ends):
        study = Study.load(folder / "updated").update(rows[start:end], key="none", progress=False)
        study.save(folder / "updated")
        _, old, new, verdict, *_ = study.last_update.decisions.iloc[0]
        gain = merit(study.choice(new), fresh) - merit(study.choice(old), fresh) if new else np.nan
        yield {"verdict": verdict, "new is better": float(gain > 0), "gain": gain}
        if verdict == "switch":
            study.decisions["launch"].export(folder / "model.joblib")
    learn(rows, **options, jobs=1, progress=False).save(folder / "fresh")
    yield {"disk": size(folder / "updated") / size(folder / "fresh")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="per table")
    parser.add_argument("--model", default="linear", help="linear or auto; also the teacher")
    given, found = parser.parse_args(), []
    warnings.simplefilter("ignore", UserWarning)
    for name in TABLES:
        for seed in range(given.runs):
            with tempfile.TemporaryDirectory() as folder:
                try:
                    found += one_run(table_of(given.data, name), seed, given.model, Path(folder))
                except InputError as error:
                    print(f"{name}, seed {seed}: {error}")
    found = pd.DataFrame(found)
    each = found.groupby("verdict").agg({"new is better": ["size", "sum"], "gain": "median"})
    print(each.to_string(), found["disk"].describe().round(2).to_string(), sep="\n")


if __name__ == "__main__":
    main()
