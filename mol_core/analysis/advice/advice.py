"""Would more data help? Learning curves from a study's own rows, and what they recommend."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mol_core.analysis.advice.refits import TODAY, Refits, Variant, refit, todays_recipe
from mol_core.analysis.advice.remedies import Kind, Remedy, Verdict, verdict
from mol_core.errors import Message, Option
from mol_core.learning.progress import Progress
from mol_core.measures.differences import Change
from mol_core.problem.holding_out.splits import FULL
from mol_core.problem.recipe import Recipe
from mol_core.record.record import Record

SHARES = (0.25, 0.5, 1.0)
# Where an excess risk falls as 1/n, each doubling of n gains half of what the last one did.
DOUBLING = 0.5
# The same gain from a + b/n, fitted by least squares: its factors on the rises at 1/2 and 1/4.
FITTED = (-1 / 28, 5 / 28)
#: Among the objectives of the curves, their sum with Balanced's weights.
WEIGHTED = "(weighted sum)"


@dataclass(frozen=True, eq=False)
class Advice:
    """`curves` has a row per objective or WEIGHTED, thing `varied` (labels or pool) and `share`.

    Its `rows` is how many the refits had, `risk` is measured, and `change`, `low` and `high`
    compare that risk with the one at a share of 1.
    """

    curves: pd.DataFrame
    remedies: tuple[Remedy, ...]
    verdict: Verdict
    notes: tuple[str, ...]


def subject(record: Record) -> str:
    """Whose risk the advice is about."""
    return "the model" if len(record.names) == 1 else "the Balanced model"


def advise(record: Record, report: Progress = lambda stage, done: None) -> Advice:
    recipe, problem = todays_recipe(record), record.problem
    curves = {"labels": [Variant(labels=share) for share in SHARES]}
    if recipe.method != "supervised":
        curves["pool"] = [Variant(pool=share) for share in SHARES]
    tasks = list(dict.fromkeys(problem.task_of.tolist())) if len(problem.tasks) > 1 else []
    richer = _richer(record, recipe)
    variants = [variant for curve in curves.values() for variant in curve]
    variants += [Variant(labels=0.5, task=task) for task in tasks]
    refits = refit(record, [*variants, richer], report)

    def doubling(kind: Kind, variants: list[Variant], names: tuple[str, ...] = ()) -> Remedy:
        rises = tuple(refits.change({variant: 1}, refits.weights) for variant in variants)
        # Each point alone, and the line through them all, must point the same way.
        mixes = [{variants[0]: DOUBLING}]
        mixes += [dict(zip(variants, FITTED, strict=True))] if len(variants) > 1 else []
        gains = np.min([refits.change(mix, refits.weights) for mix in mixes], axis=0)
        return Remedy(kind, Change(*(gains / (1 + max(rises[0].value, 0)))), rises, names)

    remedies = [doubling("labels", curves["labels"][1::-1])]
    for task in tasks:
        names = tuple(record.names[k] for k in np.flatnonzero(problem.task_of == task))
        remedies.append(doubling("labels", [Variant(labels=0.5, task=task)], names))
    if "pool" in curves and not problem.sampled:
        remedies.append(doubling("pool", curves["pool"][1::-1]))
    if richer != TODAY:
        changed = Option("model", richer.model), Option("teacher", richer.teacher)
        options = tuple(option for option in changed if option.value)
        gain = refits.change({richer: -1}, refits.weights)
        remedies.append(Remedy("class", gain, options=options))
    notes = tuple(_notes(record, recipe, richer))
    return Advice(_curves(refits, curves), tuple(remedies), verdict(remedies), notes)


def _richer(record: Record, recipe: Recipe) -> Variant:
    """The class and its teachers together, since a model is no better than what teaches it."""
    model = None
    if recipe.model not in ("trees", "auto"):
        # If `auto` chose this class, it did so on pseudo-labels; true labels may still want trees.
        model = "auto" if "model" in record.summary.recipe else "trees"
    taught_simply = recipe.teacher == "linear" and recipe.method != "supervised"
    return Variant(model=model, teacher="auto" if taught_simply else None)


def _curves(refits: Refits, curves: dict[str, list[Variant]]) -> pd.DataFrame:
    names, rows = refits.held_out.problem.names, []
    sums = [(WEIGHTED, refits.weights), *zip(names, np.eye(len(names)), strict=True)]
    for varied, variants in curves.items():
        for name, weights in sums:
            for share, variant in zip(SHARES, variants, strict=True):
                counts = np.mean([getattr(each, varied) for each in refits.rounds[variant]], axis=0)
                count = None if name is WEIGHTED else round(counts @ weights)
                risk, change = refits.risks(variant) @ weights, refits.change({variant: 1}, weights)
                rows.append((name, varied, share, count, risk, *change))
    columns = ["objective", "varied", "share", "rows", "risk", "change", "low", "high"]
    return pd.DataFrame(rows, columns=columns).astype({"rows": "Int64"})


def _notes(record: Record, recipe: Recipe, richer: Variant) -> Iterator[str]:
    own = record.summary.own_teachers
    if own or record.summary.fits[FULL]["model"] != recipe.model:
        yield "Your own estimators were not refitted; built-in ones stand in for them."
    if record.summary.recipe.get("method") == "supervised":
        yield Message(
            f"Supervised training ignores unlabeled rows; drop {Option('method')} to use them."
        )
    elif not record.taught:
        yield "This study uses the labels alone, so more unlabeled rows are not on the list."
    elif record.problem.sampled:
        yield (
            "The pool is already larger than the sample that the study keeps. Its curve is that "
            "sample's, and more unlabeled rows are not on the list."
        )
    elif len(record.held_out.rows) >= len(record.problem.table):
        yield "Every row has a label, so newly labeled rows would bring the pool's gain as well."
    if richer == TODAY:
        kinds = "class or teacher" if record.taught else "class"
        yield f"No built-in {kinds} is richer than this study's, so none was tried."
