"""Labels against unlabeled rows: what each method's worst excess risk depends on."""

from dataclasses import replace
from math import comb

import numpy as np
import pandas as pd

from mol_core.demos.experiments import sweeps
from mol_core.demos.experiments.epsilon import Setting
from mol_core.demos.experiments.exhibit import METHODS, PSEUDO_LABELING, SUPERVISED, Exhibit, Scope
from mol_core.demos.experiments.sweeps import curve, sweep, sweep_exhibit

BASE = Setting()
# A linear teacher cannot follow a truth with this much of x1 squared in it.
BEND = 2.0
# Columns, and the degree that keeps the joint class at 70 to 84 terms.
SAME_SIZE = {3: 6, 4: 4, 6: 3, 11: 2}
LABEL_RATES = (
    "Known rates, without constants: supervised training needs K·VC(G)/ε² labels (Súkeník "
    "and Lampert 2024); for pseudo-labeling, Σ VC(Hₖ)/ε⁴ are sufficient."
)


def against_labels(loss: str, scope: Scope) -> Exhibit:
    table = _by_labels(replace(BASE, loss=loss), scope)
    return sweep_exhibit(
        f"{loss.capitalize()} loss, with {BASE.unlabeled:,} unlabeled rows per group. "
        f"{_method(scope)} {LABEL_RATES}",
        f"{loss.capitalize()} loss: {_saving(table)}",
        table,
        "Labels per group",
    )


def wrong_teacher(scope: Scope) -> Exhibit:
    table = _by_labels(replace(BASE, bend=BEND), scope)
    pseudo, supervised = (curve(table, method) for method in METHODS)
    most = pseudo.index[-1]
    return sweep_exhibit(
        f"The truth gains a term {BEND:g}·x1², which the joint class can express and the linear "
        "teachers cannot. The model learns its teachers' mistake, and more labels do not cure it.",
        f"With a wrong teacher and {most:,} labels per group, ε is {pseudo[most]:.3f} for "
        f"pseudo-labeling and {supervised[most]:.3f} for supervised training.",
        table,
        "Labels per group",
    )


def against_unlabeled(scope: Scope) -> Exhibit:
    sizes = (30, 100, 300, 1000, 4000, 12_000) if scope.full else (30, 300, 4000)
    table = sweep(scope, "unlabeled", {size: replace(BASE, unlabeled=size) for size in sizes})
    return sweep_exhibit(
        f"{BASE.labels} labels per group. Unlabeled rows teach the joint class where each group "
        "lives, until the teachers' own error is all that is left. Known rate, without "
        "constants: VC(G)/ε² unlabeled rows are sufficient.",
        _change(table, "unlabeled rows per group"),
        table,
        "Unlabeled rows per group",
    )


def against_class(scope: Scope) -> Exhibit:
    degrees = range(2, 8) if scope.full else (2, 3, 5)
    settings = {comb(BASE.columns + n, n): replace(BASE, degree=n) for n in degrees}
    table = sweep(scope, "joint_terms", settings)
    return sweep_exhibit(
        f"{BASE.labels} labels per group, and polynomials of degree {degrees[0]} to "
        f"{degrees[-1]}. The size of the joint class, VC(G), is in the rate of labels for "
        "supervised training, and not in that for pseudo-labeling.",
        _change(table, "terms in the joint class"),
        table,
        "Terms in the joint class",
    )


def against_teachers(scope: Scope) -> Exhibit:
    counts = SAME_SIZE if scope.full else (3, 6, 11)
    settings = {n + 1: replace(BASE, columns=n, degree=SAME_SIZE[n]) for n in counts}
    table = sweep(scope, "teacher_terms", settings)
    return sweep_exhibit(
        f"{BASE.labels} labels per group. More columns make the teachers larger, while a lower "
        "degree keeps the joint class near 80 terms. The teachers' size, VC(Hₖ), is in the rate "
        "of labels for pseudo-labeling.",
        _change(table, "terms in a teacher"),
        table,
        "Terms in each teacher",
    )


def against_objectives(scope: Scope) -> Exhibit:
    counts = (2, 3, 4, 6) if scope.full else (2, 3, 4)
    table = sweep(scope, "objectives", {count: replace(BASE, groups=count) for count in counts})
    return sweep_exhibit(
        f"{BASE.labels} labels per group, so the total grows with K. The known bounds ask for no "
        "more than that, but ε is the worst case over all trade-offs, and more objectives have "
        "more of them. So it can still grow.",
        _change(table, "objectives"),
        table,
        "Objectives, K",
    )


def _by_labels(setting: Setting, scope: Scope) -> pd.DataFrame:
    """`saving` is how many times more labels supervised training needs for the same epsilon."""
    sizes = [25 * 2**step for step in (range(9) if scope.full else (2, 4, 6))]
    settings = {size: replace(setting, labels=size) for size in sizes}
    # Beyond this the labels would rival the unlabeled rows.
    fewer = {size: each for size, each in settings.items() if size < setting.unlabeled / 2}
    pseudo = sweep(scope, "labels", fewer, [PSEUDO_LABELING])
    supervised = sweep(scope, "labels", settings, [SUPERVISED])
    needed = [
        sweeps.labels_to_reach(curve(supervised, SUPERVISED), eps) for eps in pseudo["epsilon"]
    ]
    return pd.concat(
        [pseudo.assign(saving=needed / pseudo["labels"]), supervised], ignore_index=True
    )


def _saving(table: pd.DataFrame) -> str:
    saving, sizes = curve(table, PSEUDO_LABELING, "saving"), table["labels"]
    shown = saving[saving.index <= 4 * BASE.labels]

    def factor(labels: int, times: float) -> str:
        """Beyond either end of the supervised curve, only a bound is known."""
        if np.isinf(times):
            return f"over {sizes.max() / labels:g}"
        return f"at most {times:.2g}" if np.isclose(times * labels, sizes.min()) else f"{times:.1f}"

    factors = [factor(*each) for each in shown.items()]
    return (
        f"to match pseudo-labeling with {' / '.join(map(str, shown.index))} labels per group, "
        f"supervised training needs {' / '.join(factors)} times as many."
    )


def _method(scope: Scope) -> str:
    curves = f"the {sweeps.QUANTILE:.0%} quantile of {len(sweeps.repeats(scope))} repeats"
    return f"Curves are {curves}, shaded from the median to the worst."


def _change(table: pd.DataFrame, varied: str) -> str:
    pseudo, supervised = (curve(table, method) for method in METHODS)
    return (
        f"From {pseudo.index[0]:,} to {pseudo.index[-1]:,} {varied}, ε goes from "
        f"{pseudo.iloc[0]:.2f} to {pseudo.iloc[-1]:.2f} for pseudo-labeling, and from "
        f"{supervised.iloc[0]:.2f} to {supervised.iloc[-1]:.2f} for supervised training."
    )
