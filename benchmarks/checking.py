"""How often `check` fails a harmless table, and passes a harmful one.

python -m benchmarks.checking DATA_FOLDER [--seeds FIRST COUNT] [--jobs N] [--out FILE]

Each new table is checked with no labels, a few and all. Whether it is harmless or harmful is told
by the exported model and the true labels of up to 5,000 such rows, with no code of `check`. One
that is neither is left out.
"""

import argparse
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from benchmarks.tables import CASES, IN_TIME
from mol_core import InputError, learn

LABELS, UNLABELED, NEW_ROWS, FEW = 500, 1000, 1000, 20
# Hours: a study's four months, and the month after them.
PAST, MONTH = 2880, 720
# Harmless: every objective's risk is at most so many times its usual, and every rule is kept.
# Harmful: some risk is at least so many times its usual, or a rule is missed by five points.
HARMLESS, HARMFUL, MISSED = 1.1, 1.5, 0.05
# Ordinary months differ by a factor of two, so there it takes that much more.
HARMFUL_MONTH = 3.0
RECALL, COVERAGE = 0.7, 0.8
SETTINGS = ("wine", "abalone", "housing", "adult", "reviews", "wine level", "electricity", "bike")
# These change the labels alone, or nothing, so harm from them cannot show in the features.
UNSEEN = ("nothing", "nothing, in a small table", "labels scrambled", "labels moved")


@dataclass
class Setting:
    """A shipped `choice`, and `fresh` rows that it has not seen."""

    name: str
    choice: object
    target: str
    per: str
    fresh: pd.DataFrame
    monthly: bool

    def truth(self, table, groups):
        """Each objective's risk, and by how much the rule is missed."""
        model, y = self.choice.pipeline, table[self.target]
        if hasattr(model, "classes_"):
            chances = model.predict_proba(table)
            own = chances[np.arange(len(y)), np.searchsorted(model.classes_, y)]
            losses = pd.Series(-np.log(own.clip(1e-12)), y.index)
        else:
            losses = (model.predict(table) - y) ** 2
        risks, missed = losses.groupby(groups).mean(), -1.0
        if self.name == "wine level":
            error = model.predict(table) - y
            risks = pd.Series([error.clip(lower=0).mean(), -error.clip(upper=0).mean()])
            missed = COVERAGE - (error >= 0).mean()
        elif len(self.choice.rules):
            found = pd.Series(model.predict(table) == ">50K", y.index)[y == ">50K"]
            risks = losses.groupby([groups, y]).mean()
            missed = RECALL - found.groupby(groups).mean().min()
        return risks, missed


def setting_of(folder, name, seed):
    """Odd seeds take the default model, and even ones a linear one."""
    rng, options, rules = np.random.default_rng([seed, SETTINGS.index(name)]), {}, []
    if monthly := f"{name} in time" in IN_TIME:
        case = IN_TIME[f"{name} in time"]
        table = type(case)(**vars(case) | {"window": PAST + MONTH}).read(folder, seed)
        if name == "electricity":
            dates = table["time"].dt
            table = table.assign(week=dates.isocalendar().week.astype(int), date=dates.day_of_year)
        past, fresh, target, per = table[:PAST], table[PAST:], case.target, case.per
        options = {"time": "time", "ignore": "time", "use_group": True}
    else:
        if name == "reviews":
            table, target, per = pd.read_csv(folder / "review_sentences.csv"), "sentiment", "topic"
            options = {"free_text": table.columns.difference([target, per])[0]}
        else:
            case = CASES[name.split()[0]]
            table, target, per = case.read(folder), case.target, case.per
        table = table.drop_duplicates().sample(frac=1, random_state=rng).reset_index(drop=True)
        past, fresh = table[: LABELS + UNLABELED], table[LABELS + UNLABELED :][:5000]
        past = past.assign(**{target: past[target].where(past.index < LABELS)})
    options |= {} if seed % 2 else {"model": "linear", "teacher": "linear"}
    options |= {"per_side": True} if name == "wine level" else {"per": per}
    rules = {"adult": [f"recall>={RECALL} by sex"], "wine level": [f"coverage>={COVERAGE}"]}
    options |= {"per_class": True} if name == "adult" else {}
    study = learn(past, target=target, max_models=20, jobs=1, progress=False, **options)
    try:
        choice = study.pick(rules=rules.get(name, []))
    except InputError:
        return None
    return Setting(name, choice, target, per, fresh, monthly)


def by_importance(setting, table, rng):
    """The features, by how far the predictions move when one is shuffled."""
    model = setting.choice.pipeline
    predict = getattr(model, "predict_proba", model.predict)
    moves = {
        name: np.var(predict(table.assign(**{name: rng.permutation(table[name])})) - predict(table))
        for name in table.columns.difference([setting.target, setting.per, "time"])
    }
    return sorted(moves, key=moves.get, reverse=True)


def changes(setting, table, rng):
    """By name, a table that something has happened to."""
    target, per, y = setting.target, setting.per, table[setting.target]
    names, some = by_importance(setting, table, rng), rng.random(len(table)) < 0.4
    numbers = [name for name in names if table[name].dtype.kind in "if"]
    texts = [name for name in names if name not in numbers]
    found = {
        "nothing": table,
        "nothing, in a small table": table,
        "one group": table[table[per] == table[per].mode()[0]],
        "labels scrambled": table.assign(**{target: y.mask(some, rng.permutation(y))}),
        "groups respelled": table.assign(**{per: table[per].mask(~some, table[per] + "_new")}),
    }
    if y.dtype.kind in "if":
        found["labels moved"] = table.assign(**{target: y + y.std()})
    if numbers:
        name, other = rng.choice(numbers[:3], 2, replace=False)
        x, weak = table[name], table[numbers[-1]]
        found |= {
            "upper half of a column": table[x >= x.median()],
            "weakest column moved": table.assign(**{weak.name: weak + weak.std()}),
            "slight noise": table.assign(**{name: x + rng.normal(0, x.std() / 20, len(x))}),
            "times 2.2": table.assign(**{name: x * 2.2}),
            "divided by 10": table.assign(**{name: x / 10}),
            "moved": table.assign(**{name: x + 1.5 * x.std()}),
            "stuck": table.assign(**{name: x.median()}),
            "60% empty": table.assign(**{name: x.where(some)}),
            "5% placeholders": table.assign(**{name: x.mask(rng.random(len(x)) < 0.05, -999)}),
            "swapped": table.assign(**{name: table[other], other: x}),
            "shuffled": table.assign(**{name: rng.permutation(x)}),
        }
    if texts:
        cells = table[texts[0]]
        found["text reversed"] = table.assign(**{cells.name: cells.str[::-1]})
        found["text cut short"] = table.assign(**{cells.name: cells.str[:6]})
    return found


def verdicts(folder, name, seed, setting=None):
    if not (setting := setting or setting_of(folder, name, seed)):
        return []
    rng, fresh, target, found = np.random.default_rng(seed), setting.fresh, setting.target, []
    usual = (
        setting.choice.measured if setting.monthly else setting.truth(fresh, fresh[setting.per])[0]
    )
    for change, table in changes(setting, fresh, rng).items():
        risks, missed = setting.truth(table, fresh[setting.per][table.index])
        ratio = (risks / usual).max()
        harmful = ratio >= (HARMFUL_MONTH if setting.monthly else HARMFUL) or missed >= MISSED
        if not harmful and (ratio > HARMLESS or missed > 0):
            continue
        kind = "harmless"
        if harmful:
            # So is a month that was harmful before anything was done to it.
            unseen = change in UNSEEN or (found and found[0]["kind"] == "harmful, in the labels")
            kind = "harmful, in the labels" if unseen else "harmful, in the features"
        table = table[: NEW_ROWS // 5 if "small" in change else NEW_ROWS]
        few = table[target].where(rng.permutation(len(table)) < FEW)
        tables = {"none": table.drop(columns=target), "few": table.assign(**{target: few})}
        for labels, rows in (tables | {"all": table}).items():
            try:
                verdict = setting.choice.check(rows)["verdict"][0]
            except InputError:
                verdict = "refused"
            about = {"setting": name, "seed": seed, "change": change, "ratio": ratio}
            found.append(about | {"kind": kind, "labels": labels, "verdict": verdict})
    return found


def report(found):
    def shares(rows, by):
        counts = pd.crosstab([rows[name] for name in by], rows["verdict"])
        total = counts.sum(axis=1)
        print(counts.div(total, axis=0).round(3).assign(tables=total).to_string(), end="\n\n")

    shares(found, ["kind", "labels"])
    print("Harmless tables to which nothing was done:")
    shares(found.query("kind == 'harmless' and change.str.startswith('nothing')"), ["labels"])
    print("By change:")
    shares(found, ["kind", "change"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    # The thresholds of `check` were set on seeds below 100.
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 10))
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--out", type=Path, help="a CSV file for every verdict")
    arguments = parser.parse_args()
    seeds = range(arguments.seeds[0], sum(arguments.seeds))
    runs = joblib.Parallel(arguments.jobs)(
        joblib.delayed(verdicts)(arguments.data, *run) for run in product(SETTINGS, seeds)
    )
    found = pd.DataFrame([row for run in runs for row in run])
    if arguments.out:
        found.to_csv(arguments.out, index=False)
    report(found)


if __name__ == "__main__":
    main()
