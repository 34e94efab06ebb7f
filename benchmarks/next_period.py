"""What a study promises on four months, against what its model does in the month after.

python -m benchmarks.next_period DATA_FOLDER [--parts PART ...] [--keep FOLDER]
"""

import argparse
from itertools import product
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from benchmarks import simulated_series
from benchmarks.tables import CASES, IN_TIME
from mol_core import InputError, Study, learn

LEVEL = 0.9
LEVELS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9, 0.95, 0.98)
MONTH = 720
LEARNED_SHARE = 0.8
QUIET = {"jobs": 1, "progress": False}


def costs(level):
    return {"too low": level, "too high": 1 - level}


def pinball(predicted, truth, level=LEVEL):
    error = np.asarray(predicted) - np.asarray(truth)
    return np.mean(error * ((error > 0) - level))


def level(options, name, window):
    """A service level with and without proof, Balanced's band, and levels that cross."""
    case = IN_TIME[name]
    table = case.whole(options.data)
    step = (len(table) - 5 * MONTH) / options.windows
    start = int(step * (window + np.random.default_rng(options.seed).random()))
    past, later = table[start:][: 4 * MONTH], table[start:][4 * MONTH : 5 * MONTH]
    kept, truth = options.keep and options.keep / f"{name}-{start}", later[case.target].to_numpy()
    if kept and kept.exists():
        study = Study.load(kept)
    else:
        study = learn(past, target=case.target, per_side=True, time="time", **QUIET)
        if kept:
            study.save(kept)
    found = {"table": name}
    for key, confidence in (("vouched", 0.9), ("unproven", None)):
        try:
            choice = study.pick(rules=f"coverage>={LEVEL}", best="excess", confidence=confidence)
        except InputError:
            continue
        predicted = choice.pipeline.predict(later)
        found[f"{key} coverage"] = np.mean(predicted >= truth)
        found[f"{key} cost"] = pinball(predicted, truth)
    error = (balanced := study.pick()).pipeline.predict(later) - truth
    risks = np.array([error.clip(0).mean(), -error.clip(max=0).mean()])
    found["band held"] = bool(((balanced.low <= risks) & (risks <= balanced.high)).all())
    lower, higher = (study.pick(costs(own)).pipeline.predict(later) for own in (0.75, 0.8))
    found["80% below 75%"] = np.mean(higher < lower)
    return found


def on_levels(options, run):
    names = [name for name in IN_TIME if not name.startswith("flights")]
    found = pd.DataFrame(run(level, product([options], names, range(options.windows))))
    found["offered"] = found["vouched coverage"].notna()
    for key in ("vouched", "unproven"):
        coverage = found[f"{key} coverage"]
        found[f"{key} held"] = (coverage >= LEVEL).astype(float).where(coverage.notna())
    found["cost ratio"] = found["vouched cost"] / found["unproven cost"]
    both = pd.concat([found, found.assign(table="both")]).groupby("table")
    summary = both.mean().drop(columns=["vouched cost", "unproven cost"])
    summary["median ratio"] = both["cost ratio"].median()
    summary["worst coverage"] = both["vouched coverage"].min()
    return summary.T


def ratios(folder, name, seed, forward):
    """Balanced's later risk over its measured one, on each objective."""
    case = IN_TIME[name]
    table = case.read(folder, seed)
    earlier = table[case.time] <= table[case.time].quantile(LEARNED_SHARE)
    keywords = case.keywords | ({} if forward else {"time": "none"})
    choice, later = learn(table[earlier], **keywords, seed=seed, **QUIET).pick(), table[~earlier]
    errors = choice.pipeline.predict(later) - later[case.target]
    risks = (errors**2).groupby(later[case.per]).mean()[choice.measured.index]
    inside = risks.between(choice.low, choice.high)
    ratio = risks / choice.measured
    return pd.DataFrame({"table": name, "forward": forward, "ratio": ratio, "inside": inside})


def on_order(options, run):
    found = pd.concat(run(ratios, product([options.data], IN_TIME, range(8), (True, False))))
    found["off"] = np.maximum(found["ratio"], 1 / found["ratio"])
    return found.groupby(["table", "forward"]).agg({"off": ["median", "max"], "inside": "mean"})


def series(folder, kind, seed):
    """The median's error over that of each naive forecast. Nothing tells `learn` of the series."""
    past, later, season = simulated_series.stores(kind, seed, folder)
    choice = learn(past, target="sales", per_side=True, **QUIET).pick(costs(0.5))
    own = past.groupby("store")["sales"]
    repeat = past.set_index(["store", "date"])["sales"]
    naive = {
        "own median": later["store"].map(own.median()),
        "last value": later["store"].map(own.last()),
        "seasonal repeat": repeat[list(zip(later["store"], later["date"] - season, strict=True))],
    }
    error = pinball(choice.pipeline.predict(later), later["sales"], 0.5)
    return {"kind": kind} | {k: error / pinball(v, later["sales"], 0.5) for k, v in naive.items()}


def on_series(options, run):
    runs = product([options.data], simulated_series.KINDS, range(options.seed, options.seed + 3))
    return pd.DataFrame(run(series, runs)).groupby("kind", sort=False).agg(["mean", "max"])


def trend(noise, seed):
    past, later = simulated_series.trend(noise, seed)
    choice = learn(past, target="sales", per_side=True, time="day", **QUIET).pick(costs(LEVEL))
    return {"noise": noise, "coverage": np.mean(choice.pipeline.predict(later) >= later["sales"])}


def on_trend(options, run):
    found = run(trend, product((3, 8, 20), range(options.seed, options.seed + 8)))
    return pd.DataFrame(found).groupby("noise").agg(["mean", "min"])


def crossing(folder, name, labels):
    """How often levels cross, and what it costs to make them multiples of one spread per side."""
    case = CASES[name]
    table = case.read(folder).sample(frac=1, random_state=0, ignore_index=True)
    past, fresh = table[:2500].astype({case.target: float}), table[2500:6000]
    past.loc[labels:, case.target] = np.nan
    study = learn(past, target=case.target, per_side=True, **QUIET)
    each = np.array([study.pick(costs(own)).pipeline.predict(fresh) for own in LEVELS])
    apart = each - each[LEVELS.index(0.5)]
    reach, tied = apart.mean(axis=1), each.copy()
    for side in (reach < 0, reach > 0):
        spread = reach[side] @ apart[side] / (reach[side] @ reach[side])
        tied[side] += np.outer(reach[side], spread.clip(0)) - apart[side]
    own, repaired = (
        np.array([pinball(one, fresh[case.target], at) for one, at in zip(of, LEVELS, strict=True)])
        for of in (each, tied)
    )
    crossed, ratio = each[LEVELS.index(0.8)] < each[LEVELS.index(0.75)], repaired / own
    found = {"80% below 75%": crossed.mean(), "mean cost": ratio.mean(), "worst": ratio.max()}
    return {"table": name, "labels": labels} | found


def on_crossing(options, run):
    runs = product([options.data], ("housing", "bike", "abalone", "wine"), (200, 2500))
    return pd.DataFrame(run(crossing, runs)).set_index(["table", "labels"])


PARTS = {"level": on_levels, "order": on_order, "series": on_series, "trend": on_trend}
PARTS["crossing"] = on_crossing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--windows", type=int, default=20, help="of each table")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--keep", type=Path, help="a folder for the windows' studies, to use again")
    options = parser.parse_args()

    def run(function, arguments):
        return joblib.Parallel(options.jobs)(joblib.delayed(function)(*own) for own in arguments)

    for part in options.parts:
        print(PARTS[part](options, run).round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
