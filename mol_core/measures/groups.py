"""The groups of rows that a quantity is taken on.

A category is a group, and so is each value of a number or a date that has few. Otherwise, or when
asked, `bins.py` cuts those into ranges. A row with an empty cell is in no group.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd

from mol_core.errors import InputError, listed
from mol_core.measures.bins import MOST_GROUPS, Ranges, ranges_of, spelled, usual_bins
from mol_core.measures.definitions import RISK, Measure, measure_of
from mol_core.measures.quantity import CUT, QUARTERS, By, Quantity
from mol_core.problem.objectives import Value
from mol_core.problem.problem import Problem
from mol_core.problem.sought import sought_class, which_class
from mol_core.problem.values import distinct, matching
from mol_core.tables.columns import Column

ALL, OTHERS, EMPTY = "(all)", "(all others)", "(empty, left out)"


@dataclass(frozen=True, eq=False)
class Group:
    """The rows `among` (n,) of the table that belong to any of some objectives of one target.

    prefix: the start of its name, where a study's targets or objectives each have these groups.
    by_class: the classes count as they do in the one objective. balanced: they count equally.
    positive_class: the index of the class that is sought.
    """

    label: str
    objectives: tuple[int, ...]
    among: np.ndarray
    prefix: str = ""
    by_class: bool = False
    balanced: bool = False
    positive_class: int | None = None

    @property
    def name(self) -> str:
        return self.prefix + self.label


@dataclass(frozen=True, eq=False)
class Grouping:
    """`empty` has the rows that are in no group. `lumped`: some categories share one."""

    groups: list[Group]
    empty: list[Group]
    lumped: bool


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a study's rows settle about a quantity's groups, so that any table gets the same.

    The `quantity` is spelled out. `common` are the cells of its `by` that enough cases share.
    """

    quantity: Quantity
    ranges: Ranges | None = None
    common: Collection[str] = ()


def objective_column(problem: Problem) -> str:
    """The name under which the objectives count as a column's groups, in `by` and `rows`."""
    return "(objective)" if "objective" in problem.columns else "objective"


def group_columns(problem: Problem) -> list[str]:
    """The columns that select the objectives' rows."""
    named = (name for objective in problem.objectives for name in objective.rows or ())
    return [name for name in dict.fromkeys(named) if name not in problem.targets]


def columns_to_group_by(problem: Problem) -> list[str]:
    """Every column but the targets: those that select objectives' rows, then categories."""
    columns = [column for column in problem.columns.values() if column.name not in problem.targets]
    first = group_columns(problem)
    columns.sort(key=lambda c: (c.name not in first, bool(c.unusable), c.kind != "text"))
    return [column.name for column in columns]


def by_of(study: Problem, given: By | str) -> By:
    """From text that may be a column's very name."""
    if isinstance(given, str):
        return By(given) if given in study.columns else by_of(study, By.read(given))
    if not given.bins or given.column in study.columns:
        return given
    # A name such as "tax cut 2020" was taken for bins.
    return next((By(name) for name in study.columns if By.read(name) == given), given)


def needs_class(problem: Problem, measure: Measure) -> bool:
    """Two classes have one AUC."""
    return measure.of_a_class and not (measure.scored and len(problem.classes) == 2)


def spelled_out(study: Problem, quantity: Quantity, positive: Any = None) -> Quantity:
    """Checked, and with the class and the bins that it left open. `positive` is a decision's."""
    quantity = quantity.grouped(quantity.split and by_of(study, quantity.split))
    objective, measure = objective_column(study), measure_of(study, quantity.key)
    rows = {name: values for name, values in quantity.rows if name != objective}
    by = None if quantity.by == objective else quantity.by
    _check(study, rows, by)
    if quantity.bins and not by:
        raise InputError(f"The objectives have no ranges; drop {quantity.bins!r}.")
    if by and not quantity.bins and by not in group_columns(study):
        quantity = replace(quantity, bins=usual_bins(study, by, _selected(study, rows)))
    if quantity.of_class is not None and not measure.of_a_class:
        raise InputError(f"{quantity.key} is not about one class; drop it, or use recall.")
    if quantity.of_class is None and not needs_class(study, measure):
        return quantity
    sought = sought_class(study, positive if quantity.of_class is None else quantity.of_class)
    if sought is not None:
        return replace(quantity, of_class=str(study.classes[sought]))
    if len(study.classes) > 2 and objective in quantity.columns:
        # Each objective may have a class of its own.
        return quantity
    raise which_class(study, quantity.key)


def _selected(problem: Problem, rows: dict[str, tuple]) -> np.ndarray:
    return matching(problem.table, rows, problem.columns) & problem.task_weights.any(axis=1)


def plan_of(study: Problem, quantity: Quantity) -> Plan:
    quantity = spelled_out(study, quantity)
    rows = {name: values for name, values in quantity.rows if name != objective_column(study)}
    if not (by := quantity.split) or by.column not in study.columns:
        return Plan(quantity)
    if by.bins:
        return Plan(quantity, ranges_of(study, by, _selected(study, rows)))
    text = study.columns[by.column].kind == "text"
    return Plan(quantity, common=study.shared(by.column) if text else ())


def grouping_of(problem: Problem, plan: Plan, measure: Measure) -> Grouping:
    quantity = plan.quantity
    rows, objective = dict(quantity.rows), objective_column(problem)
    named, by = rows.pop(objective, None), None if quantity.by == objective else quantity.split
    # Risks in different losses do not add up.
    unlike = measure.key == RISK.key and len({loss.key for loss in problem.losses}) > 1
    apart = quantity.by == objective or named is not None or unlike
    among, labels = _selected(problem, rows), list[str]()
    if plan.ranges:
        labels, group_of = plan.ranges.labels, plan.ranges.places(problem)
    elif by:
        cells = problem.table[by.column].where(among)
        labels, group_of = _by_value(problem.columns[by.column], cells, plan.common)
    groups, empty = list[Group](), list[Group]()
    sets = _objective_sets(problem, named, apart=apart)
    for name, members in sets.items():
        tasks = problem.task_of[list(members)]
        whole = Group(
            name,
            members,
            among & problem.task_weights[:, tasks].any(axis=1),
            by_class=apart and not measure.across_classes,
            balanced=measure.balanced,
            positive_class=_positive(problem, quantity, measure, members[0]),
        )
        if not by:
            groups.append(whole)
            continue
        whole = replace(whole, prefix=f"{name}/" if len(sets) > 1 else "")
        empty.append(replace(whole, label=EMPTY, among=whole.among & (group_of < 0)))
        for at, label in enumerate(labels):
            groups.append(replace(whole, label=label, among=whole.among & (group_of == at)))
    if not (groups := [group for group in groups if group.among.any()]):
        raise InputError(f"No row of this study is among those of {str(quantity)!r}; widen it.")
    if quantity.between and (quantity.by is None or len(groups) < 2):
        raise InputError(f"{str(quantity)!r} needs two groups to compare; name a column with 'by'.")
    if quantity.between and groups[0].prefix:
        raise InputError(
            f"{str(quantity)!r} would compare unlike things; select one with 'where "
            f"{objective}={problem.names[0]}'."
        )
    return Grouping(groups, empty, len(labels) > MOST_GROUPS)


def _check(problem: Problem, rows: dict[str, tuple], by: str | None) -> None:
    for name in (*rows, *filter(None, [by])):
        if name in problem.targets:
            raise InputError(
                f"{name!r} is a target, which new rows do not have; select by another column, or "
                "name a class with 'of CLASS'."
            )
        if name not in problem.columns:
            known = sorted([objective_column(problem), *columns_to_group_by(problem)])
            known.sort(
                key=lambda other: -SequenceMatcher(None, name.lower(), other.lower()).ratio()
            )
            if name == by and (start := name.split(" cut")[0].split(" in ")[0]) in known:
                raise InputError(
                    f"Cannot read 'by {name}'; for bins, write '{start} {QUARTERS}' or as in "
                    f"'{start} {CUT}25,60'."
                )
            raise InputError(f"This study has no column {name!r}; use {listed(known)}.")
        for value in rows.get(name, ()):
            # Without its rows, a study cannot tell.
            if (
                len(problem.table)
                and not matching(problem.table, {name: value}, problem.columns).any()
            ):
                values = distinct(problem.table[name], problem.columns[name])
                raise InputError(f"No row has {value!r} in {name!r}; use {listed(values)}.")


def _objective_sets(
    problem: Problem, named: tuple[object, ...] | None, *, apart: bool
) -> dict[str, tuple[int, ...]]:
    for name in named or ():
        if str(name) not in problem.names:
            raise InputError(f"There is no objective {name!r}; use {listed(problem.names)}.")
    if apart:
        return {str(name): (problem.names.index(str(name)),) for name in named or problem.names}
    sets: dict[str, tuple[int, ...]] = {}
    for k, objective in enumerate(problem.objectives):
        name = objective.target if len(problem.targets) > 1 else ALL
        sets[name] = (*sets.get(name, ()), k)
    return sets


def _by_value(
    column: Column, cells: pd.Series, shared: Collection[str]
) -> tuple[list[str], np.ndarray]:
    """Labels, and each cell's index among them, or -1."""
    counts, values = cells.value_counts(), pd.Index(cells.dropna().unique())
    values = values[values.isin(counts.index[:MOST_GROUPS])]
    # A shared file does not name a rare category, and its place in the alphabet would tell.
    common = values.isin(shared if column.kind == "text" else values)
    values = values[common].sort_values().append(values[~common])
    labels = [spelled(value, column) for value in values]
    if len(counts) > MOST_GROUPS:
        labels.append(OTHERS)
    return labels, np.where(cells.isna(), -1, values.get_indexer(cells) % (len(values) + 1))


def only_class(problem: Problem, k: int) -> int | None:
    """The one class that objective k is about, if it is about only one."""
    if problem.objectives[k].of_class is None:
        return None
    return int(np.argmax(np.asarray(problem.costs(k))))


def _positive(study: Problem, quantity: Quantity, measure: Measure, k: int) -> int | None:
    """Of a quantity that is spelled out."""
    if quantity.of_class is not None:
        return study.class_index(quantity.of_class)
    if len(study.classes) == 2:
        # The measure is the same for both.
        return 1
    if measure.of_a_class and only_class(study, k) is None:
        raise which_class(study, quantity.key)
    return only_class(study, k) if measure.of_a_class else None


def class_of(study: Problem, measure: Measure, group: Group) -> Value | None:
    """The class that a group's value is about, if the class matters."""
    own = group.positive_class
    return study.classes[own] if own is not None and needs_class(study, measure) else None


def class_cells(classes: Iterable[Value | None]) -> pd.Series:
    """A table's column `class`. Each keeps its own type among the empty cells."""
    return pd.Series([np.nan if own is None else own for own in classes], dtype=object)


def class_column(study: Problem, quantity: Quantity) -> tuple[str, Value | None]:
    """A table's `measure` and `class`. The former leaves out the class that the study seeks."""
    if quantity.of_class is None:
        return str(quantity), None
    own = study.class_index(quantity.of_class)
    short = replace(quantity, of_class=None) if own == sought_class(study) else quantity
    return str(short), study.classes[own]
