"""How often a rule holds on fresh rows, and at what accuracy, beside other libraries.

pip install mapie oxonfair
python -m benchmarks.rules DATA_FOLDER [--draws N] [--model auto] [--no-peers] [--keep FOLDER]
python -m benchmarks.rules DATA_FOLDER --settings [PATTERN]
"""

import argparse
import re
import warnings
from itertools import chain, product
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import rule_settings
from benchmarks.draws import TABLES, Draw
from mol_core import InputError, Rule, Study, learn
from mol_core.measures.policies import Candidates
from mol_core.measures.quantity import Quantity
from mol_core.study.study import evaluator_of, record_of

LABELS = (300, 1000)
BOUNDS = {"recall": 0.8, "selection_rate_ratio": 0.8, "recall_gap": 0.1}


def judged(flagged, fresh, measure):
    """Whether the rule holds on the fresh rows, and the accuracy. None is no model."""
    if flagged is None:
        return {"held": np.nan, "accuracy": np.nan}
    flagged, positive = pd.Series(np.asarray(flagged, dtype=float)), fresh["y"] == 1
    recall = flagged[positive].groupby(fresh["group"]).mean()
    selection, bound = flagged.groupby(fresh["group"]).mean(), BOUNDS[measure]
    held = {
        "recall": recall.min() >= bound,
        "selection_rate_ratio": selection.min() >= bound * selection.max(),
        "recall_gap": np.ptp(recall) <= bound,
    }[measure]
    return {"held": float(held), "accuracy": flagged.where(positive, 1 - flagged).mean()}


def of_peers(draw, kept):
    from benchmarks.rule_peers import Peers

    path = kept and kept / f"{draw.name}-peers.csv"
    if path and path.exists():
        return pd.read_csv(path)
    peers = Peers(draw)
    results = pd.DataFrame(
        {"rule": measure, "way": name, **judged(flagged, draw.fresh, measure)}
        for measure, bound in BOUNDS.items()
        for name, flagged in peers.under(measure, bound)
    )
    if path:
        results.to_csv(path, index=False)
    return results


def filtered(study):
    """The most accurate model with no cutoff whose recalls, or their low ends, meet the bound."""
    models, evaluator = record_of(study).models, evaluator_of(study)
    uncut = Candidates.product(models.offered)
    recall = evaluator.table(Quantity("recall", by="group"), uncut)
    ends = recall.measure.ends(recall.measured)
    accuracy = evaluator.table(Quantity("accuracy"), uncut).values()
    for name, values in {"filter": ends.value, "cautious filter": ends.low}.items():
        meets = (values >= BOUNDS["recall"]).all(axis=0)
        best = models.offered[np.where(meets, accuracy, -1).argmax()]
        yield name, study.choice(models.ids[best]) if meets.any() else None


def picked(study, measure):
    rule = Rule(
        measure, by="group", **{"at_most" if "gap" in measure else "at_least": BOUNDS[measure]}
    )
    ways = {
        "pick": {"best": "accuracy"},
        "pick by weights": {},
        "pick as measured": {"best": "accuracy", "confidence": None},
    }
    for name, options in ways.items():
        try:
            yield name, study.pick(rules=[rule], **options)
        except InputError:
            yield name, None
    if measure == "recall":
        yield from filtered(study)


def trial(options, name, labels, seed):
    """Each choice is judged by its exported pipeline, on raw rows without their group."""
    draw = Draw.of(options.folder, name, labels, seed)
    rows = draw.fresh.drop(columns=["group", "y"])
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        study = draw.study(options.model, options.keep)
        results = pd.DataFrame(
            {"rule": measure, "way": way}
            | judged(choice and choice.pipeline.predict(rows), draw.fresh, measure)
            for measure in BOUNDS
            for way, choice in picked(study, measure)
        )
        if not options.no_peers:
            results = pd.concat([results, of_peers(draw, options.keep)])
    return results.assign(table=name, labels=labels)


def learned(table, **options):
    return learn(
        table, **{"model": "linear", "teacher": "linear", "jobs": 1} | options, progress=False
    )


def trial_in(setting, seed, kept):
    """Per rule: whether the study asked a question, gave a model, and gave one that broke it."""
    seen, fresh = setting.draw(np.random.default_rng(seed))
    path, results = kept and kept / f"{setting.way}-{setting.table}-{seed}", []
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        study = Study.load(path) if path and path.exists() else learned(seen, **setting.options)
        if path and not path.exists():
            study.save(path)
        for pick in setting.picks:
            rule, model, broken = pick["rules"], True, False
            try:
                values = rule_settings.value_of(
                    rule, study.pick(**pick).pipeline.predict(fresh), fresh
                )
                broken = values.min() < (rule.at_least or 0) or values.max() > (
                    rule.at_most or np.inf
                )
            except InputError:
                model = False
            results.append({"rule": str(rule), "broken": broken, "model": model})
    asked = bool(record_of(study).doubts)
    return pd.DataFrame(results).assign(asked=asked)


def in_every_setting(options):
    print("Of all draws: vouched for and broken; gave a model; asked a question.")
    for setting in chain(
        rule_settings.of_classes(options.folder),
        rule_settings.of_repeated_units(options.folder),
        rule_settings.of_errors(options.folder, learned),
    ):
        if re.search(options.settings, name := f"{setting.way}; {setting.table}"):
            trials = (
                joblib.delayed(trial_in)(setting, seed, options.keep)
                for seed in range(options.seed, options.seed + options.draws)
            )
            results = pd.concat(joblib.Parallel(options.jobs)(trials))
            for rule, row in results.groupby("rule", sort=False).mean().iterrows():
                print(
                    f"{name}; {rule}: {row.broken:.0%} {row.model:.0%} {row.asked:.0%}", flush=True
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the first draw")
    parser.add_argument("--model", choices=["linear", "auto"], default="linear")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder for the studies and the peers' results")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--settings", nargs="?", const=".", help="beyond random labels; no peers")
    options = parser.parse_args()
    if options.settings:
        return in_every_setting(options)
    settings = product(TABLES, LABELS, range(options.seed, options.seed + options.draws))
    trials = (joblib.delayed(trial)(options, *setting) for setting in settings)
    results = pd.concat(joblib.Parallel(options.jobs)(trials))
    results["none"] = results["held"].isna()
    means = results.groupby(["rule", "way", "table", "labels"]).mean()
    cells = means.apply(lambda row: f"{row.held:.0%} {row.accuracy:.3f} {row.none:.0%}", axis=1)
    print("Held, accuracy (both of the draws that gave a model), and no model:")
    print(cells.unstack(["table", "labels"]).to_string())


if __name__ == "__main__":
    main()
