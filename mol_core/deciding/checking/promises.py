"""What a study measured of one model, as plain numbers for a new table to be held against."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy import special

from mol_core.deciding.assessment import Assessment
from mol_core.deciding.disclosure import Disclosure
from mol_core.deciding.learn_then_test import AS_MEASURED, CONFIDENT
from mol_core.measures.definitions import RISK, measures_for
from mol_core.measures.groups import Plan, objective_column
from mol_core.measures.intervals import Interval, Moments
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.quantity import Quantity
from mol_core.problem.links import per_class
from mol_core.problem.losses import is_custom
from mol_core.problem.problem import Problem

# No spread can be told from fewer units or periods.
FEWEST_UNITS = 3
# The share of periods whose risk counts as within the study's normal spread.
NORMAL = 0.95


@dataclass(frozen=True)
class Risk:
    """An objective's. In time, the worst period's was `usual` times as high, luck aside.

    One more such period's is rarely over `utmost` times as high.
    """

    moments: Moments
    usual: float = 1.0
    utmost: float = 1.0


@dataclass(frozen=True, eq=False)
class Promises:
    """They hold no row.

    risks: by objective, in the first of these quantities that can be measured. One that has no band
        is None.
    measured: of those and of the `listed` quantities, each group's value with its interval.
    plans: how those and the rules form their groups. A rule that has none goes by the new table.
    groups: for each rule, the names of its groups. kept: whether the study found that it holds.
    left_out: for each rule, the share of its rows that were in no group.
    classes: (tasks, classes) how many labels of equal weight each was worth.
    notes: what a check cannot do for want of the study.
    """

    risks: dict[Quantity, dict[str, Risk | None]]
    listed: list[Quantity]
    measured: dict[Quantity, dict[str, Interval]]
    plans: dict[Quantity, Plan]
    groups: list[list[str]]
    kept: list[bool]
    left_out: list[float]
    classes: np.ndarray
    notes: tuple[str, ...] = ()


def promises_of(shipped: Assessment) -> Promises:
    """Under the names of its disclosure."""
    study, disclosure, rules = shipped.record.problem, shipped.disclosure, shipped.decision.rules
    keys = [measure.key for measure in measures_for(study, brief=True)]
    # Whoever checks may lack the code of a user's own loss, and then goes by a plain measure.
    plain = next(key for key in keys if key != RISK.key)
    own_loss = RISK.key not in keys or any(map(is_custom, study.loss_of))
    keys = [RISK.key] * (RISK.key in keys) + [plain] * own_loss
    risks = [Quantity(key, by=objective_column(study)) for key in keys]
    pairs = product((None, *shipped.columns), shipped.quantities())
    listed = [quantity.grouped(by) for by, quantity in pairs if quantity.key != RISK.key]
    ruled = [shipped.table(rule.quantity) for rule in rules]
    tables = {quantity: shipped.table(quantity) for quantity in (*risks, *listed)}
    hidden = [rule for rule in rules if disclosure.hides(rule.quantity)]
    planned = (own for own in (*tables.values(), *ruled) if not disclosure.hides(own.quantity))
    return Promises(
        {quantity: _risks(shipped, tables[quantity]) for quantity in risks},
        listed,
        {quantity: _by_group(table, disclosure) for quantity, table in tables.items()},
        {disclosure.quantity(table.quantity): _plan(table) for table in planned},
        list(map(disclosure.names, ruled)),
        [rule.state in (CONFIDENT, AS_MEASURED) for rule in shipped.rules],
        list(map(share_left_out, ruled)),
        _class_counts(study),
        tuple(
            f"The rule '{disclosure.rule(rule)}' selects rows by a rare cell, which a bundle does "
            "not name. To measure it, check with the study."
            for rule in hidden
        ),
    )


def _plan(table: MeasureTable) -> Plan:
    """With no cell but those of its groups."""
    common = [group.label for group in table.groups if group.label in table.plan.common]
    return replace(table.plan, common=list(dict.fromkeys(common)))


def share_left_out(table: MeasureTable) -> float:
    return table.left_out / max(table.left_out + sum(len(own.rows) for own in table.subjects), 1)


def _by_group(table: MeasureTable, disclosure: Disclosure) -> dict[str, Interval]:
    return {name: table.ends.at(at, 0) for at, name in enumerate(disclosure.names(table))}


def _class_counts(study: Problem) -> np.ndarray:
    counts = np.ones((len(study.tasks), len(study.classes)))
    for k, t in enumerate(study.task_of if study.classes else ()):
        weight = study.label_weights(k, study.full.training, by_class=False)
        labels = np.nan_to_num(per_class(study.labels[study.tasks[t].target]))
        counts[t] = weight @ labels * weight.sum() / (weight @ weight) + 0.5
    return counts


def _risks(shipped: Assessment, table: MeasureTable) -> dict[str, Risk | None]:
    study, found = shipped.record.problem, dict[str, Risk | None]()
    errors = shipped.record.by_model("measured", "errors", [shipped.candidate.model])[0]
    for at, group in enumerate(table.groups):
        # A side's band allows for more than its rows' spread.
        error = errors[group.objectives[0]] if study.sided[group.objectives[0]] else 0
        old = table.measured.at(at, 0)
        if np.isnan(old.value) or (np.isinf(error) and not study.time):
            found[group.name] = None
        elif study.time:
            found[group.name] = _in_time(table, at)
        else:
            variance = np.maximum(old.variance, (error * old.value) ** 2)
            found[group.name] = Risk(old._replace(variance=variance))
    return found


def _in_time(table: MeasureTable, at: int) -> Risk:
    """With factors for how much more its periods differ than their rows explain."""
    rows, subject = table.rows, table.subjects[at]
    predicted = next(rows.predictions(table.candidates, table.measure))
    fold = rows.problem.rows.fold[rows.rows[subject.rows]]
    periods = (subject.among(fold == period) for period in np.unique(fold))
    whole, *each = (
        table.measure.on(own, predicted[own.rows]).moments.at(0) for own in (subject, *periods)
    )
    value, variance = np.array(each)[:, :2].T
    value, variance = value[value > 0], variance[value > 0]
    if len(value) < FEWEST_UNITS:
        return Risk(whole)
    logs = np.log(value / whole.value)
    seen, chance = logs.var(ddof=1), np.mean(variance / value**2)
    real = np.sqrt(1 - chance / seen) if seen > chance else 0.0
    reach = special.stdtrit(len(logs) - 1, NORMAL) * np.sqrt(seen * (1 + 1 / len(logs)))
    ends = logs.mean() + real * np.array([logs.max() - logs.mean(), reach])
    return Risk(whole, *np.exp(np.maximum(ends, 0)))
