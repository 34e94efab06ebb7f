"""Studies that build on a given model: their risk against its own, and a fairness rule on it.

    python -m benchmarks.building_on DATA risk
    python -m benchmarks.building_on DATA rule    # needs oxonfair

The given model is LightGBM, learned on a third of the table. A stale one learned on a third whose
labels have since changed: one group's numbers are 20% of their spread higher and all are 15% wider,
or half of one group's cases were missed.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor

from benchmarks.tables import CASES
from mol_core import InputError, learn

TABLES = ("housing", "wine", "abalone", "bike", "adult")
POOL, FRESH, LABELS = 5000, 8000, 100
GAP = 0.05


def drawn(folder, name, seed, *, stale=False):
    """The pool and fresh rows, each with the given model's column `theirs`."""
    case, rng = CASES[name], np.random.default_rng(seed)
    table = case.read(folder).sample(frac=1, random_state=seed).reset_index(drop=True)
    classes, third = table[case.target].dtype == "str", len(table) // 3
    if classes:
        table[case.target] = 1 * (table[case.target] == table[case.target].max())
    x = table.drop(columns=[case.target, case.per])
    x, y = x.astype(dict.fromkeys(x.select_dtypes("str"), "category")), table[case.target][:third]
    changed = (table[case.per] == table[case.per].mode()[0])[:third]
    if stale and classes:
        y = y * ~(changed & (rng.random(third) < 0.5))
    elif stale:
        y = y.mean() + (y - y.mean()) / 1.15 - 0.2 * y.std() * changed
    model = (LGBMClassifier if classes else LGBMRegressor)(learning_rate=0.06, verbose=-1, n_jobs=1)
    model.fit(x[:third], y)
    table["theirs"] = model.predict_proba(x)[:, 1] if classes else model.predict(x)
    return table[third : 2 * third][:POOL].copy(), table[2 * third :][:FRESH], classes


def ratio(choice, fresh, case, classes):
    """Its risk over the given model's, under its own weights. Of numbers, as an RMSE."""
    model, y = choice.pipeline, fresh[case.target]
    both = pd.DataFrame({"theirs": fresh["theirs"]})
    both["ours"] = model.predict_proba(fresh)[:, 1] if classes else model.predict(fresh)
    losses = -np.log(both.add(y - 1, axis=0).abs()) if classes else both.sub(y, axis=0) ** 2
    risks = choice.weights @ losses.groupby(fresh[case.per]).mean()
    return (risks["ours"] / risks["theirs"]) ** (1 if classes else 0.5)


def risk(folder, draws):
    print("| Table | Given model | Balanced | Its worst draw | Pooled | Its worst draw |")
    for name, stale in ((name, stale) for name in TABLES for stale in (False, True)):
        case, ratios = CASES[name], []
        for seed in range(draws):
            pool, fresh, classes = drawn(folder, name, seed, stale=stale)
            pool[case.target] = pool[case.target].where(pool.groupby(case.per).cumcount() < LABELS)
            study = learn(
                pool, **case.keywords, build_on="theirs", max_models=12, jobs=1, progress=False
            )
            choices = (study.choice(study.presets[preset]) for preset in ("Balanced", "Pooled"))
            ratios.append([ratio(choice, fresh, case, classes) for choice in choices])
        cells = " | ".join(f"{own.mean():.3f} | {own.max():.3f}" for own in np.transpose(ratios))
        behind = (np.array(ratios) > 1.01).sum(axis=0)
        print(f"| {name} | {'stale' if stale else 'current'} | {cells} | {behind}", flush=True)


def flags(pool, fresh, labels):
    """By method, whom it flags among the fresh rows. Each is told the group of every row."""
    from fairlearn.postprocessing import ThresholdOptimizer
    from oxonfair import DataDict, FairPredictor, group_metrics
    from sklearn.linear_model import LogisticRegression

    known, table = pool[:labels], pool.assign(income=pool["income"][:labels])
    yield "The given model", fresh["theirs"] > 0.5
    keywords = {"target": "income", "per": "sex", "per_class": True, "build_on": "theirs"}
    for sees in (True, False):
        study = learn(table, **keywords, use_group=sees, model="linear", jobs=1, progress=False)
        name = "Paretoscope" if sees else "Paretoscope, not seeing the group"
        try:
            choice = study.pick(rules=[f"selection_rate_gap<={GAP} by sex"], best="accuracy")
            yield name, choice.pipeline.predict(fresh)
        except InputError:
            yield name, None

    passing = LogisticRegression().fit([[0], [1]], [0, 1])
    passing.coef_[:], passing.intercept_[:] = 1, 0
    fair = ThresholdOptimizer(
        estimator=passing, prefit=True, predict_method="decision_function", tol=GAP
    )
    fair.fit(known[["theirs"]].to_numpy(), known["income"], sensitive_features=known["sex"])
    yield (
        "Fairlearn",
        fair.predict(fresh[["theirs"]].to_numpy(), sensitive_features=fresh["sex"], random_state=0),
    )

    def data(rows):
        chances = np.c_[1 - rows["theirs"], rows["theirs"]]
        return DataDict(rows["income"].to_numpy(), chances, rows["sex"].to_numpy(str))

    oxon = FairPredictor(None, data(known))
    oxon.fit(group_metrics.accuracy, group_metrics.demographic_parity, GAP)
    yield "OxonFair", oxon.predict(data(fresh))


def rule(folder, draws):
    rows = []
    for labels, seed in ((labels, seed) for labels in (200, 1000) for seed in range(draws)):
        pool, fresh, _ = drawn(folder, "adult", seed)
        for name, flagged in flags(pool, fresh, labels):
            own = None if flagged is None else pd.Series(np.asarray(flagged, float), fresh.index)
            gap = np.nan if own is None else np.ptp(own.groupby(fresh["sex"]).mean())
            accuracy = np.nan if own is None else (own == fresh["income"]).mean()
            rows.append((labels, name, own is not None, gap <= GAP, gap, accuracy))
    found = pd.DataFrame(rows, columns=["labels", "method", "model", "held", "gap", "accuracy"])
    print(found.groupby(["labels", "method"], sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=["risk", "rule"])
    parser.add_argument("--draws", type=int, default=10)
    arguments = parser.parse_args()
    {"risk": risk, "rule": rule}[arguments.part](arguments.data, arguments.draws)
