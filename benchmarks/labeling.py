"""What labels from `to_label` are worth, against labels that are drawn at random.

    python -m benchmarks.labeling DATA

Each draw learns from 300 random labels, and then gets 400 from a sheet, or so many more at random.
The pick is the most accurate model that is vouched for, and fresh rows judge it.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.draws import FRESH, table_of
from mol_core import InputError, learn

FIRST, ASKED, POOL = 300, 400, 10_000
AT_RANDOM = (400, 700, 1000)
BOUND = 0.8
RULES = [f"recall>={BOUND} by group"]


def judged(study, fresh):
    try:
        choice = study.pick(rules=RULES, best="accuracy")
    except InputError:
        return {"model": False}
    flagged = choice.pipeline.predict(fresh) == 1
    cases = fresh["y"] == 1
    recall = pd.Series(flagged)[cases].groupby(fresh["group"]).mean().min()
    accuracy = np.mean(flagged == cases)
    said = choice.scores().query("measure == 'accuracy' and group == '(all)'").iloc[0]
    return {
        "model": True,
        "accuracy": accuracy,
        "held": recall >= BOUND,
        "covered": said["low"] <= accuracy <= said["high"],
        "bias": said["value"] - accuracy,
    }


def one_draw(table, seed, model, per):
    table = table.sample(POOL + FRESH, random_state=seed, ignore_index=True)
    truth, fresh = table[:POOL].assign(id=np.arange(POOL)), table[POOL:].reset_index(drop=True)
    options = {"per_class": True, "per": per, "model": model, "teacher": model, "positive": 1}

    def with_labels(count):
        rows = truth.assign(y=truth["y"].where(truth["id"] < count))
        return learn(rows, target="y", jobs=1, progress=False, **options)

    study = with_labels(FIRST)
    sheet = study.to_label(ASKED, rules=RULES, best="accuracy")
    sheet["y"] = truth["y"][sheet["id"]].to_numpy()
    yield {"labels": f"{ASKED} asked for", **judged(study.update(sheet, progress=False), fresh)}
    for more in AT_RANDOM:
        yield {"labels": f"{more} at random", **judged(with_labels(FIRST + more), fresh)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--table", default="adult")
    parser.add_argument("--draws", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0, help="that of the first draw")
    parser.add_argument("--model", default="linear", help="linear or auto; also the teacher")
    parser.add_argument("--per-group", action="store_true", help="objectives by group and class")
    given = parser.parse_args()
    table, per = table_of(given.data, given.table), "group" if given.per_group else None
    seeds = range(given.seed, given.seed + given.draws)
    found = pd.DataFrame([row for seed in seeds for row in one_draw(table, seed, given.model, per)])
    summary = found.set_index("labels").astype(float).groupby(level=0, sort=False)
    print(summary.mean().assign(error=summary["accuracy"].sem()).round(3).to_string())


if __name__ == "__main__":
    main()
