"""The settings of `benchmarks.rules --settings`: ways to draw labels, weights, units and errors.

Each pick pushes against its rule, so that a biased measurement ends in a broken rule.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
import pandas as pd

from benchmarks.draws import FRESH, TABLES, UNLABELED, table_of
from benchmarks.tables import CASES
from mol_core import Objective, Rule

BY_CLASS = {"target": "y", "per": "group", "per_class": True}
BY_GROUP = {"target": "y", "per": "group"}
# Each is some way below what the most accurate model reaches.
ACCURACY = {"adult": 0.76, "housing": 0.76, "bike": 0.68, "flights": 0.8}
PRECISION = {"adult": 0.6, "housing": 0.7, "bike": 0.5, "flights": 0.7}
DRAWN_BY = {
    "adult": "age",
    "housing": "median_income",
    "bike": "temperature",
    "flights": "distance",
}
# An error's bound lies this far from the error at the group's own corner to that at the other's.
SHARE_OF_THE_RANGE = 0.6
# That is often barely within reach. An easier bound is this many times the error at its own corner.
WITH_ROOM = 1.4
SIMULATED_ROWS = 40_000


@dataclass(frozen=True)
class Setting:
    """`draw(rng)` gives the table to learn from, and fresh rows. `picks` are `pick`'s keywords."""

    way: str
    table: str
    draw: Callable
    options: dict
    picks: list = field(default_factory=list)


def hidden(table, labeled):
    return table.assign(y=table["y"].where(np.asarray(labeled)))


def at_random(table, rng, labels=500):
    table = table.sample(frac=1, random_state=rng)
    seen = table[: labels + UNLABELED]
    return hidden(seen, np.arange(len(seen)) < labels), table[len(seen) :][:FRESH]


def one_group_in_full(table, rng):
    table = table.sample(frac=1, random_state=rng)
    seen, smallest = table[:4000], table["group"].value_counts().idxmin()
    return hidden(seen, (np.arange(4000) < 400) | (seen["group"] == smallest)), table[4000:][:FRESH]


def by_class_from_elsewhere(table, rng):
    table = table.sample(frac=1, random_state=rng)
    labeled = table[3500:6500].groupby("y").head(250)
    return pd.concat([labeled, table[:3500].assign(y=np.nan)]), table[6500:][:FRESH]


def by_class_from_the_pool(table, rng):
    table = table.sample(frac=1, random_state=rng)
    seen = table[:4000]
    return hidden(seen, rng.random(4000) < np.where(seen["y"], 0.25, 0.08)), table[4000:][:FRESH]


def by_a_column(column, table, rng):
    """The chance of a label rises smoothly, from 4% to 40%."""
    table = table.sample(frac=1, random_state=rng)
    chance = 0.04 + 0.36 * table[column][:4000].rank(pct=True) ** 3
    return hidden(table[:4000], rng.random(4000) < chance), table[4000:][:FRESH]


def with_weights(table, rng):
    """Weights say nothing of a row here, so the fresh rows do without their noise."""
    seen, fresh = at_random(table, rng, 1000)
    return seen.assign(weight=rng.lognormal(0, 2, len(seen))), fresh


def of_classes(folder):
    for name in TABLES:
        table = table_of(folder, name)
        picks = [
            {"rules": Rule("recall", at_least=0.7, by="group"), "best": "accuracy"},
            {"rules": Rule("accuracy", at_least=ACCURACY[name]), "best": "recall of 1"},
            {"rules": Rule("precision", at_least=PRECISION[name]), "best": "recall of 1"},
        ]
        ways = {
            "at random": at_random,
            "one group in full": one_group_in_full,
            "by class, from elsewhere": by_class_from_elsewhere,
            "by class, from the pool": by_class_from_the_pool,
            "by a column": partial(by_a_column, DRAWN_BY[name]),
        }
        for way, draw in ways.items():
            yield Setting(way, name, partial(draw, table), BY_CLASS, picks)
        objectives = [Objective(str(y), "y", of_class=y, row_weights="weight") for y in (0, 1)]
        picks = [{"rules": Rule("recall", at_least=0.7), "best": "accuracy"}, *picks[1:]]
        options = {"objectives": objectives, "ignore": "group"}
        yield Setting("lognormal weights", name, partial(with_weights, table), options, picks)


def patients(count, visits, rng):
    """Simulated. A patient's traits let a rich model recall that patient's own level."""
    traits, level = rng.normal(size=(count, 4)), rng.normal(size=count)
    of = np.repeat(np.arange(count), visits)
    table = pd.DataFrame(traits[of] + 0.3 * rng.normal(size=(len(of), 4))).add_prefix("x")
    ill = (traits[:, :2].sum(axis=1) + level)[of] + 0.3 * rng.normal(size=len(of)) > 0.5
    group = np.where(of % 2, "north", "south")
    return table.assign(patient=[f"p{each}" for each in of], group=group, y=ill.astype(int))


def simulated_patients(rng):
    seen = patients(200, 10, rng)
    return hidden(seen, np.arange(len(seen)) < 800), patients(FRESH, 1, rng)


def parkinsons(table, rng):
    """900 rows of 28 patients, judged on the other 14."""
    known = table["subject"].isin(rng.permutation(table["subject"].unique())[:28])
    return table[known].sample(900, random_state=rng), table[~known]


def of_repeated_units(folder):
    picks = [
        {"rules": Rule("recall", at_least=0.7), "best": "accuracy"},
        {"rules": Rule("accuracy", at_least=0.68), "best": "recall of 1"},
    ]
    options = BY_CLASS | {"ignore": "patient", "model": "smooth", "max_models": 100}
    yield Setting("repeated units", "simulated", simulated_patients, options, picks)
    table = pd.read_csv(folder / "parkinsons_telemonitoring.csv").drop(columns="motor_UPDRS")
    table = table.rename(columns={"sex": "group", "total_UPDRS": "y"})
    options = BY_GROUP | {"ignore": "subject", "model": "auto", "teacher": "auto"}
    picks = [{"rules": Rule("rmse", at_most=bound)} for bound in (8, 16)]
    yield Setting("repeated units", "Parkinson's", partial(parkinsons, table), options, picks)


@cache
def tables_of_numbers(folder):
    tables = {}
    for name, ruled in {"bike": "no", "housing": "INLAND"}.items():
        case = CASES[name]
        table = case.read(folder)
        y, group = table.pop(case.target).astype(float), table.pop(case.per) == ruled
        tables[name] = table.assign(y=y, group=np.where(group, "ruled", "other"))
    rng = np.random.default_rng(1)
    x, ruled = rng.normal(size=(SIMULATED_ROWS, 3)), rng.random(SIMULATED_ROWS) < 0.4
    table = pd.DataFrame(x).add_prefix("x").assign(group=np.where(ruled, "ruled", "other"))
    signal = x[:, 0] + np.where(ruled, 0.7, -0.7) * x[:, 1]
    noises = {"normal": rng.normal(size=len(x)), "lognormal": rng.lognormal(0, 0.8, len(x))}
    return tables | {f"simulated, {name}": table.assign(y=signal + e) for name, e in noises.items()}


def of_errors(folder, learn):
    """One group's error is bounded, and all weight goes to the other."""
    rows = {"group": "ruled"}
    for name, table in tables_of_numbers(folder).items():
        for labels in (300, 1000):
            draw = partial(at_random, table, labels=labels)
            # The bounds come from a draw of their own.
            seen, fresh = draw(np.random.default_rng(2**32))
            study, picks = learn(seen, **BY_GROUP), []
            corners = [
                study.pick({group: 1}).pipeline.predict(fresh) for group in ("ruled", "other")
            ]
            for measure in ("rmse", "mae"):
                own, other = (
                    value_of(Rule(measure, at_most=0, rows=rows), each, fresh)[0]
                    for each in corners
                )
                for bound in (own + SHARE_OF_THE_RANGE * (other - own), WITH_ROOM * own):
                    rule = Rule(measure, at_most=float(f"{bound:.4g}"), rows=rows)
                    picks.append({"weights": {"other": 1}, "rules": rule})
            yield Setting(f"errors, {labels} labels", name, draw, BY_GROUP, picks)


def value_of(rule, predicted, fresh):
    """In each of the rule's groups, with none of the product's code."""
    y, predicted = fresh["y"], pd.Series(np.asarray(predicted, dtype=float), fresh.index)
    each = {
        "recall": predicted[y == 1],
        "precision": y[predicted == 1],
        "accuracy": predicted == y,
        "rmse": (predicted - y) ** 2,
        "mae": (predicted - y).abs(),
    }[rule.measure]
    group = fresh["group"][each.index]
    each = each[group == rule.rows["group"]] if rule.rows else each
    means = each.groupby(group).mean().to_numpy() if rule.by else np.array([each.mean()])
    return np.sqrt(means) if rule.measure == "rmse" else means
