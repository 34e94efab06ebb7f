"""What a quantity means in one study: its measure, and the groups of rows that it is taken on."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from mol_core.deciding import rules
from mol_core.deciding.rules import Quantity
from mol_core.errors import InputError, listed
from mol_core.measures import definitions
from mol_core.measures.definitions import MONEY_PER, Measure
from mol_core.measures.groups import MOST_GROUPS, groups_of
from mol_core.measures.subjects import only_class
from mol_core.problem.losses import Undefined
from mol_core.problem.problem import Problem
from mol_core.problem.values import class_index, distinct, matching

ALL = "(all)"
# Each group needs labels of its own, and all pairs of them are compared.
MOST_RULED_GROUPS = 60
FIXED = {it.key: it for it in vars(definitions).values() if isinstance(it, Measure)}


@dataclass(frozen=True, eq=False)
class Part:
    """The rows `among` (n,) of the table that belong to any of some objectives of one target.

    whole: the start of its name, where a study's targets or objectives each have these groups.
    by_class: the classes count as they do in the one objective.
    balanced: they count equally. positive_class: the index of the class that is sought.
    """

    name: str
    objectives: tuple[int, ...]
    among: np.ndarray
    whole: str = ""
    by_class: bool = False
    balanced: bool = False
    positive_class: int | None = None


def measures_of(problem: Problem) -> list[str]:
    """Those that are listed unasked."""
    own: tuple[str, ...] = (*rules.OF_CLASSES, *rules.OF_A_CLASS)
    if not problem.classes:
        own = rules.OF_SIDES * bool(problem.sided.any()) + rules.OF_NUMBERS
    # A loaded study does not hold the code of a user's own loss.
    known = not any(isinstance(loss, Undefined) for loss in problem.loss_of)
    return [*own, *["risk"] * known]


def objective_column(problem: Problem) -> str:
    """The name under which the objectives count as a column's groups, in `by` and `rows`."""
    return "(objective)" if "objective" in problem.columns else "objective"


def group_columns(problem: Problem) -> list[str]:
    """The columns that select the objectives' rows."""
    named = (name for objective in problem.objectives for name in objective.rows or ())
    return [name for name in dict.fromkeys(named) if name not in problem.targets]


def measure_of(problem: Problem, quantity: Quantity) -> Measure:
    unlisted = () if problem.classes else rules.OF_SIDES
    if quantity.key not in (*measures_of(problem), *unlisted, "risk"):
        kind = "classes" if problem.classes else "a number"
        raise InputError(
            f"This study predicts {kind}, so it has no {quantity.key}; use "
            f"{', '.join(measures_of(problem))}."
        )
    if quantity.key == "money":
        money = definitions.money if problem.classes else definitions.money_of_sides
        return money(*(MONEY_PER * cost for cost in quantity.costs or (1, 1)))
    return definitions.risk(problem.losses) if quantity.key == "risk" else FIXED[quantity.key]


def parts_of(problem: Problem, quantity: Quantity) -> list[Part]:
    """One per group. A study of several targets has these for each target."""
    rows, objective = dict(quantity.rows), objective_column(problem)
    named, by_objective = rows.pop(objective, None), quantity.by == objective
    # Risks in different losses do not add up.
    unlike = quantity.key == "risk" and len({loss.key for loss in problem.losses}) > 1
    single = by_objective or named is not None or unlike
    sets = _objective_sets(problem, named, apart=single)
    among = _selected(problem, rows) & problem.task_weights.any(axis=1)
    groups = {} if by_objective or quantity.by is None else _groups(problem, quantity.by, among)
    parts = []
    for name, members in sets.items():
        inside = among & (problem.task_weights[:, problem.task_of[list(members)]] > 0).any(axis=1)
        options = (
            single and quantity.key in ("risk", "accuracy", "error_rate"),
            quantity.key == "balanced_accuracy",
            _positive(problem, quantity, members[0], single),
        )
        for group, own in (groups or {"": inside}).items():
            whole = f"{name}/" if group and len(sets) > 1 else ""
            if (inside & own).any():
                parts.append(Part(whole + (group or name), members, inside & own, whole, *options))
    if not parts:
        raise InputError(f"No row of this study is among those of {str(quantity)!r}; widen it.")
    if quantity.between and (quantity.by is None or len(parts) < 2):
        raise InputError(f"{str(quantity)!r} needs two groups to compare; name a column with 'by'.")
    if quantity.between and parts[0].whole:
        raise InputError(
            f"{str(quantity)!r} would compare unlike things; select one with 'where "
            f"{objective}={problem.names[0]}'."
        )
    return parts


def has_few_groups(problem: Problem, column: str) -> bool:
    """Whether measures can be listed by this column."""
    try:
        return bool(parts_of(problem, Quantity("risk", by=column)))
    except InputError:
        return False


def _objective_sets(
    problem: Problem, named: tuple[object, ...] | None, *, apart: bool
) -> dict[str, tuple[int, ...]]:
    for name in named or ():
        if str(name) not in problem.names:
            raise InputError(f"There is no objective {name!r}; use {listed(problem.names)}.")
    if apart:
        return {str(it): (problem.names.index(str(it)),) for it in named or problem.names}
    targets = [objective.target for objective in problem.objectives]
    return {
        target if len(problem.targets) > 1 else ALL: tuple(
            k for k, own in enumerate(targets) if own == target
        )
        for target in problem.targets
    }


def _check_column(problem: Problem, name: str) -> None:
    if name in problem.targets:
        raise InputError(
            f"{name!r} is a target, which new rows do not have; select by another column, or name "
            "a class with 'of CLASS'."
        )
    if name not in problem.columns:
        known = [objective_column(problem), *(problem.columns.keys() - set(problem.targets))]
        known.sort(key=lambda it: (-SequenceMatcher(None, name.lower(), it.lower()).ratio(), it))
        raise InputError(f"This study has no column {name!r}; use {listed(known)}.")


def _selected(problem: Problem, rows: Mapping[str, tuple[object, ...]]) -> np.ndarray:
    for name, values in rows.items():
        _check_column(problem, name)
        for value in values:
            if not matching(problem.table, {name: value}, problem.columns).any():
                known = distinct(problem.table[name], problem.columns[name])
                raise InputError(f"No row has {value!r} in {name!r}; use {listed(known)}.")
    return matching(problem.table, rows, problem.columns)


def _groups(problem: Problem, name: str, among: np.ndarray) -> dict[str, np.ndarray]:
    """A category is never lumped with others. A row with an empty cell is in no group."""
    _check_column(problem, name)
    cells, column = problem.table[name].where(among), problem.columns[name]
    categories = column.kind == "text" or name in group_columns(problem)
    if categories and cells.nunique() > MOST_RULED_GROUPS:
        raise InputError(
            f"{name!r} has {cells.nunique():,} groups, and at most {MOST_RULED_GROUPS} can be "
            f"measured at once; select some with 'where {name}=VALUE'."
        )
    groups = groups_of(cells, column, MOST_RULED_GROUPS if categories else MOST_GROUPS)
    filled = cells.notna().to_numpy()
    return {group: (groups.of == at) & filled for at, group in enumerate(groups.names)}


def _positive(problem: Problem, quantity: Quantity, k: int, single: bool) -> int | None:
    sought = quantity.key in rules.OF_A_CLASS and bool(problem.classes)
    if quantity.of_class is not None:
        if not sought:
            raise InputError(f"{quantity.key} is not about one class; drop it, or use recall.")
        column = problem.columns[problem.objectives[k].target]
        return class_index(quantity.of_class, problem.classes, column)
    if len(problem.classes) == 2:
        return 1
    own = only_class(problem, k) if single else None
    if sought and own is None:
        raise InputError(
            f"Say which class {quantity.key} is about, as in 'of {problem.classes[-1]}'; the "
            f"classes are {listed(problem.classes)}."
        )
    return own
