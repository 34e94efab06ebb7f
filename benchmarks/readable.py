"""Additive models with directions: their risk, their directions, their probabilities, their time.

pip install interpret-core
python -m benchmarks.readable DATA risk
python -m benchmarks.readable DATA directions calibration speed
"""

import argparse
import io
import time
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import onnxruntime
import pandas as pd
import skops.io
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import GridSearchCV

from benchmarks.tables import CASES
from mol_core import learn
from mol_core.study.choice import to_bytes

# What a person of each field would expect: the rising columns, and the falling ones.
EXPECTED = {
    "adult": (["capital_gain", "education_num", "hours_per_week"], []),
    "heart": (["age", "st_depression"], ["max_heart_rate"]),
    "housing": (["median_income"], []),
    "wine": (["alcohol"], ["volatile_acidity"]),
    "abalone": (["shell_weight", "height"], []),
    "bike": ([], ["humidity", "windspeed"]),
    "students": (["study_time"], ["failures"]),
}
MOST_ROWS = 20_000
quietly = partial(learn, progress=False, time="none", jobs=1)


def split(folder, name, seed):
    case = CASES[name]
    table = case.read(folder).sample(frac=1, random_state=seed).reset_index(drop=True)
    third = len(table) // 3
    held = dict(zip(("increasing", "decreasing"), EXPECTED[name], strict=True))
    return table[third:][:MOST_ROWS].reset_index(drop=True), table[:third], case.target, held


def peers(x, y, held, classes):
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    signs = [(name in held["increasing"]) - (name in held["decreasing"]) for name in x]
    kind = ExplainableBoostingClassifier if classes else ExplainableBoostingRegressor
    yield kind(interactions=0, monotone_constraints=signs, n_jobs=1).fit(x, y)
    trees = (LGBMClassifier if classes else LGBMRegressor)(
        learning_rate=0.05, monotone_constraints=signs, verbose=-1, n_jobs=1
    )
    grid = {"n_estimators": [50, 150, 400], "num_leaves": [4, 24]}
    scoring = "neg_log_loss" if classes else "neg_mean_squared_error"
    yield GridSearchCV(trees, grid, scoring=scoring, cv=3).fit(x, y)


def risk(folder, arguments):
    print("| Table | Labels | Additive | `auto` | LightGBM |\n" + "|---" * 5 + "|")
    for name, labels in ((n, size) for size in arguments.labels for n in arguments.tables):
        ratios = []
        for seed in range(arguments.draws if labels else 1):
            pool, test, target, held = split(folder, name, seed)
            if labels >= len(pool):
                break
            classes, count = pool[target].nunique() == 2, labels or len(pool)
            table = pool.assign(**{target: pool[target][:count]})
            keywords = {"target": target, "loss": "log" if classes else "square", **held}
            ours = [
                quietly(table, model=m, **keywords).pick().pipeline for m in ("additive", "auto")
            ]
            x = pd.concat([pool[:count], test]).drop(columns=target)
            x = x.astype(dict.fromkeys(x.select_dtypes("str"), "category"))
            theirs = list(peers(x[:count], pool[target][:count], held, classes))
            risks = [
                log_loss(test[target], model.predict_proba(rows))
                if classes
                else mean_squared_error(test[target], model.predict(rows))
                for model, rows in zip(ours + theirs, [test] * 2 + [x[count:]] * 2, strict=True)
            ]
            ratios.append(np.delete(risks, 2) / risks[2])
        if ratios:
            cells = " | ".join(f"{ratio:.3f}" for ratio in np.exp(np.log(ratios).mean(axis=0)))
            print(f"| {name} | {labels or 'all'} | {cells} |", flush=True)


def adult(folder, seed, labels, **keywords):
    pool, test, target, held = split(folder, "adult", seed)
    table = pool.assign(income=pool[target][:labels])
    return partial(quietly, table, target=target, per_class=True, **keywords), test, held


def chances(choice, suffix):
    data = to_bytes(choice, suffix)
    if suffix == "joblib":
        return joblib.load(io.BytesIO(data)).predict_proba
    if suffix == "skops":
        return skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data)).predict_proba
    session = onnxruntime.InferenceSession(data)

    def tensor(cells):
        return (
            cells.to_numpy(object, na_value="") if cells.dtype == "str" else cells.to_numpy(float)
        )

    names = [each.name for each in session.get_inputs()]
    return lambda rows: session.run(None, {name: tensor(rows[name]) for name in names})[-1]


def directions(folder, arguments):
    (study_of, test, held), rng = adult(folder, 0, 1000), np.random.default_rng(0)
    rows = test.sample(100_000, replace=True, random_state=0).reset_index(drop=True)
    which, moved = rng.choice(held["increasing"], len(rows)), rows.copy()
    for name in held["increasing"]:
        moved[name] += (which == name) * 10 ** rng.uniform(-2, 7, len(rows))
    for model in ("additive", "trees"):
        choice = study_of(model=model, **held).pick(rules=["selection_rate_ratio>=0.8 by sex"])
        for suffix in ("joblib", "skops", "onnx"):
            before, after = (own[:, 1] for own in map(chances(choice, suffix), (rows, moved)))
            print(
                f"{model}, {suffix}: {(after < before).sum()} fell, {(after > before).sum()} rose"
            )


def calibration(folder, arguments):
    print("| Objectives | Labels | Median | Worst model | Under 0.03 |")
    for per, labels in ((per, size) for per in ((), "sex") for size in (200, 1000, None)):
        errors = []
        for seed in range(arguments.draws if labels else 1):
            study_of, test, _ = adult(folder, seed, labels, per=per, max_models=24)
            study, own = study_of(model="additive"), []
            for id in study.front["model"]:
                chance = study.choice(id).pipeline.predict_proba(test)[:, 1]
                gaps = np.bincount((chance * 10).astype(int), (test["income"] == ">50K") - chance)
                own.append(np.abs(gaps).sum() / len(test))
            errors.append(own)
        every, worst = np.concatenate(errors), np.mean([max(own) for own in errors])
        row = f"{np.median(every):.3f} | {worst:.3f} | {(every < 0.03).mean():.0%}"
        print(f"| {4 if per else 2} | {labels or 'all'} | {row} |", flush=True)


def speed(folder, arguments):
    for per in ((), "sex"):
        study_of, _, held = adult(folder, 0, 1000, per=per)
        for keywords in ({}, {"model": "additive"}, {"model": "additive", **held}, held):
            start = time.process_time()
            study_of(**keywords)
            took = time.process_time() - start
            print(f"{4 if per else 2} objectives, {list(keywords)}: {took:.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (risk, directions, calibration, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    parser.add_argument("--draws", type=int, default=4)
    parser.add_argument("--labels", type=int, nargs="+", default=[200, 1000, 0], help="0 for all")
    parser.add_argument("--tables", nargs="+", default=list(EXPECTED))
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments.data, arguments)
