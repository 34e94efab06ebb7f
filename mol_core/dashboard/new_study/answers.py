"""Between the form's answers and a recipe.

Answers have a recipe's keys, but no paths. `kind` says what is traded off, and with it which of
`target`, `targets`, `per`, `per_class`, `per_side` and `objectives` count. `sentence_model` is only
a tick.
"""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from mol_core.dashboard.shell.reading import header_line, read_options
from mol_core.dashboard.shell.settings import Settings
from mol_core.errors import InputError
from mol_core.problem.directions import SIGNS, spelled_entry
from mol_core.problem.objectives import Objective, flat_shares
from mol_core.problem.recipe import TABLES, Recipe
from mol_core.problem.recipe_file import plain_data, recipe_from
from mol_core.problem.sentence_names import public
from mol_core.problem.values import one_or_many

Answers = dict[str, Any]

GROUPS, CLASSES, BOTH, TARGETS, OWN = "groups", "classes", "both", "targets", "own"
SIDES, ALONE = "sides", "alone"
#: By column, the order of its categories, if it has a direction.
ORDERS = "orders"
UNGROUPED = (CLASSES, ALONE)
TRADED = ("target", "per", "per_class", "per_side", "objectives")
_SETTINGS = [key.name for key in fields(Recipe) if key.name not in (*TABLES, *TRADED)]


class Unanswered(InputError):
    """Nothing is wrong, but the form is not complete yet."""


def answers_of(recipe: Recipe) -> Answers:
    """The tables that the recipe names are left behind."""
    answers = {key: value for key, value in plain_data(recipe).items() if key not in TABLES}
    if recipe.objectives:
        kind = OWN
    elif len(recipe.target) > 1:
        kind = TARGETS
    elif recipe.target_alone:
        kind = ALONE
    elif recipe.per_side:
        kind = SIDES
    else:
        kind = (BOTH if recipe.per_class else GROUPS) if recipe.per else CLASSES
    shares = answers.pop("class_shares", {})
    answers |= {
        "kind": kind,
        "target": next(iter(recipe.targets)),
        "per": list(recipe.per),
        "sentence_model": _is_offered(recipe.sentence_model),
        "targets": list(recipe.target),
        "objectives": [entry_of(objective) for objective in recipe.objectives],
        "header": header_line(recipe.header),
        "shares_by_group": any(isinstance(share, Mapping) for share in shares.values()),
    }
    return answers | {shares_key(answers): _floats(flat_shares(shares))}


def first_target(answers: Mapping[str, Any]) -> str | None:
    if answers.get("kind") == OWN:
        return next((entry.get("target") for entry in answers.get("objectives", [])), None)
    if answers.get("kind") == TARGETS:
        return next(iter(answers.get("targets", [])), None)
    return answers.get("target")


def shares_key(answers: Mapping[str, Any]) -> str:
    """True shares are of one target and its groups, and do not count once those are others."""
    grouped = answers.get("shares_by_group") and answers.get("kind") not in UNGROUPED
    groups = (answers.get("kind") == OWN or answers.get("per")) if grouped else None
    return f"class_shares {[first_target(answers), groups or None]}"


def _is_offered(name: str | None) -> bool:
    """In any revision, and in any folder."""
    offered = Settings.current().offered_model
    if not (name and offered):
        return False
    return public(name).partition("@")[0] == public(offered).partition("@")[0]


def entry_of(objective: Objective) -> Answers:
    """One objective's answers."""
    entry = plain_data(objective)
    rows = {column: one_or_many(values) for column, values in entry.get("rows", {}).items()}
    costs = _floats(entry.get("class_costs", {}))
    return entry | new_entry() | {"rows": rows, "columns": list(rows), "class_costs": costs}


def own_entries(objectives: Iterable[Objective]) -> list[Answers]:
    """To start from. The study's loss, or the one that suits the target, goes on applying."""
    return [{k: v for k, v in entry_of(each).items() if k != "loss"} for each in objectives]


def new_entry() -> Answers:
    """`id` keeps an objective's widgets its own when another is removed."""
    return {"id": secrets.token_hex(4)}


def recipe_of(answers: Mapping[str, Any], tables: Mapping[str, Path]) -> Recipe:
    data = {key: answers.get(key) for key in _SETTINGS} | asdict(read_options(answers))
    data["class_shares"] = _given(answers.get(shares_key(answers), {}))
    ticked = answers.get("sentence_model") and answers.get("free_text")
    data["sentence_model"] = Settings.current().offered_model if ticked else None
    for role in TABLES[1:]:
        data[f"{role}_sheet"] = answers.get(f"{role}_sheet") or None
    for key in SIGNS:
        orders = answers.get(ORDERS, {})
        data[key] = [spelled_entry(name, orders.get(name, ())) for name in data[key] or ()]
    if answers.get("model") != "polynomial":
        data["degree"] = None
    return recipe_from(_given(data | _traded(answers)) | dict(tables))


def _traded(answers: Mapping[str, Any]) -> Answers:
    kind, target, per = answers.get("kind", GROUPS), answers.get("target"), answers.get("per")
    if kind == OWN:
        if not answers.get("objectives"):
            raise Unanswered("Add an objective.")
        return {"objectives": [_objective(entry) for entry in answers["objectives"]]}
    if kind == TARGETS:
        if len(answers.get("targets", [])) < 2:
            raise Unanswered("Choose two or more columns to predict.")
        ticks = {key: answers.get(key) for key in ("per_class", "per_side")}
        return {"target": answers["targets"], "per": per, **ticks}
    if target is None:
        raise Unanswered("Choose the column to predict.")
    if kind in UNGROUPED:
        return {"target": target, "per_class": kind == CLASSES}
    if kind == SIDES:
        return {"target": target, "per": per, "per_side": True}
    if not per:
        raise Unanswered("Choose the column with the groups.")
    return {"target": target, "per": per, "per_class": kind == BOTH}


def _objective(entry: Mapping[str, Any]) -> Answers:
    if not entry.get("name", "").strip() or entry.get("target") is None:
        raise Unanswered("Give each objective a name and a column to predict.")
    rows = {column: entry.get("rows", {}).get(column) for column in entry.get("columns", [])}
    for column, values in rows.items():
        if not values:
            raise Unanswered(f"Choose which values of {column!r} count for {entry['name']!r}.")
    data = {key.name: entry.get(key.name) for key in fields(Objective)}
    data |= {"rows": rows, "class_costs": _given(entry.get("class_costs", {}))}
    if entry.get("of_class") is not None:
        del data["class_costs"], data["side"]
    return _given(data)


def _given(values: Mapping[str, Any]) -> Answers:
    return {key: value for key, value in values.items() if value not in (None, {})}


def _floats(amounts: Mapping[str, float]) -> dict[str, float]:
    return {key: float(amount) for key, amount in amounts.items()}
