"""Recipes as TOML files and as plain data."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from mol_core.errors import InputError, listed
from mol_core.problem.losses import Loss, name_of
from mol_core.problem.objectives import Objective
from mol_core.problem.recipe import TABLES, Recipe
from mol_core.tables.reading.decoding import detect
from mol_core.tables.reading.failures import reading

# Far above any real recipe, and small enough to refuse a table with the wrong name at once.
MAX_RECIPE_BYTES = 1_000_000


def read_recipe(path: Path) -> Recipe:
    """A table's path is looked up beside the recipe first, and then from the current folder."""
    if not path.is_file() or path.stat().st_size > MAX_RECIPE_BYTES:
        raise InputError(f"{str(path)!r} is not a recipe file; check the path.")
    with reading(path):
        data = recipe_data(path.read_bytes(), str(path))
    if "table" not in data:
        raise InputError(f'{str(path)!r} names no table; add a first line like table = "data.csv".')
    for key in TABLES:
        if isinstance(data.get(key), str):
            if re.search(r"[\x00-\x1f]", data[key]):
                raise InputError(
                    f"TOML reads the backslashes in {key} as {data[key]!r}; write the path with "
                    "forward slashes."
                )
            named = Path(data[key]).expanduser()
            beside = path.parent / named
            data[key] = named if named.exists() and not beside.exists() else beside
    if isinstance(model := data.get("sentence_model"), str) and (path.parent / model).is_dir():
        data["sentence_model"] = path.parent / model
    return recipe_from(data)


def recipe_data(content: bytes, name: str) -> dict[str, Any]:
    """A recipe's TOML, with its paths as written. `name` is for messages."""
    if len(content) > MAX_RECIPE_BYTES:
        raise InputError(f"{name!r} is too large for a recipe; check that it is the right file.")
    if (text := detect(content)) is None:
        raise InputError(f"{name!r} has bytes that are not text; save it in UTF-8.")
    try:
        return tomllib.loads(re.sub(r"\r\n?", "\n", str(text)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{name!r} is not valid TOML: {error}. Put text in straight quotes, and write "
            "paths with forward slashes."
        ) from None


def recipe_from(data: Mapping[str, Any]) -> Recipe:
    entries = data.get("objectives", [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError("Start each objective of a recipe with the line [[objectives]].")
    _check_keys(data, Recipe, "A recipe")
    for entry in entries:
        _check_keys(entry, Objective, "An objective")
        if not {"name", "target"} <= entry.keys():
            raise InputError("An objective lacks a name or a target; give each of them both.")
    return Recipe(**{**data, "objectives": tuple(Objective(**entry) for entry in entries)})


def _check_keys(data: Mapping[str, Any], record: type, subject: str) -> None:
    known = [key.name for key in fields(record)]
    if unknown := [key for key in data if key not in known]:
        advice = f"its keys are {', '.join(known)}"
        if set(unknown) <= {key.name for key in fields(Recipe)}:
            advice = "put the study's own keys above the first [[objectives]]"
        raise InputError(f"{subject} has no key {listed(unknown)}; {advice}.")


def plain_data(record: Recipe | Objective) -> dict[str, Any]:
    """The fields that differ from their defaults, less DataFrames and estimators."""
    values = ((key, _plain(getattr(record, key.name))) for key in fields(record))
    data = {key.name: value for key, value in values if value not in (None, [], key.default)}
    return data | ({"per": data["per"][0]} if len(data.get("per", ())) == 1 else {})


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame) or hasattr(value, "predict"):
        return None
    if isinstance(value, Objective):
        return plain_data(value)
    if isinstance(value, Loss):
        return name_of(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, str | int | float | None) else str(value)


def recipe_toml(recipe: Recipe) -> str:
    return tomli_w.dumps(plain_data(recipe))
