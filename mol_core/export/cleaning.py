"""Pipeline steps that read a pandas table's cells as `tables` reads them, or else raise.

An export may hold none of this package's code, so each step is one call into pandas or NumPy.
Steps that call a method are kept for the columns that need them: whoever loads such a step with
skops has to trust `operator.methodcaller`, which can call anything.
"""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import FunctionTransformer

from mol_core.export.steps import Steps, call, filling, keyword_method, method
from mol_core.learning.features.encoding import OneHot
from mol_core.problem.holding_out.cases import RARE
from mol_core.tables.cells import clock, numbers, periods
from mol_core.tables.cells.arrow_types import MISSING_SPELLINGS, NO_BREAK_SPACE, PLACEHOLDERS
from mol_core.tables.cells.dates import ISO
from mol_core.tables.cells.numbers import CURRENCIES, MARKS, MINUS, SPACES
from mol_core.tables.cells.placeholders import as_categories, as_numbers, declared_missing
from mol_core.tables.cells.spellings import key_of
from mol_core.tables.columns import Column
from mol_core.tables.names import fold

SPACES_AROUND = r"^\s+|\s+$"
# Under pandas 2, "str" would turn a missing cell into the text "None".
TEXT = "string[python]"
# How that type spells a missing cell.
GAP = str(pd.NA)


def needs_tidying(column: Column, recipe: Mapping[str, Any]) -> bool:
    return column.kind != "text" and (column.untidy or bool(declared_missing(recipe)))


def missing_spellings(column: Column, recipe: Mapping[str, Any]) -> tuple[str, ...]:
    if column.kind != "text":
        return (*MISSING_SPELLINGS, *PLACEHOLDERS, *declared_missing(recipe))
    literal = fold(column.name) in map(fold, recipe.get("text", ()))
    return (*(("",) if literal else MISSING_SPELLINGS), *declared_missing(recipe))


def _objects() -> Steps:
    """From a frame of pandas or polars to one of pandas, in which each cell keeps its type."""
    return [("objects", call(pd.DataFrame, dtype="object"))]


def number_array(width: int) -> Steps:
    """From a DataFrame to float64. pandas knows None, NA and NaT, but converts one dimension."""
    return [
        ("cells", call(np.asarray, dtype="object")),
        ("flat", call(np.ravel)),
        ("number", call(pd.to_numeric)),
        ("double", call(np.asarray, dtype="float64")),
        # A reshape, whose own keyword differs between versions of NumPy.
        ("columns", call(np.frombuffer, dtype=f"({width},)float64")),
    ]


def free_text(column: Column, recipe: Mapping[str, Any]) -> Steps:
    """From a DataFrame of this column to its texts. A placeholder has no words."""
    missing = missing_text(column, recipe)
    # In strings of a fixed width, one long cell would make every cell as long.
    return [*text_array("T", spaced=True, has_gap=GAP not in missing), *_emptied(missing, 1)]


def missing_text(column: Column, recipe: Mapping[str, Any]) -> list[str]:
    spellings = {*missing_spellings(column, recipe), *as_categories(declared_missing(recipe))}
    return sorted(spellings - {""})


def lookalikes(part: OneHot, recipe: Mapping[str, Any]) -> list[str]:
    """Spellings of a missing cell that have a category's key, as NA has that of Na."""
    return [cell for cell in missing_text(part.column, recipe) if key_of(cell) in part.code_of]


def _emptied(cells: Iterable[str], width: int) -> Steps:
    empty = np.full(width, "", dtype=object)
    return [(f"missing_{at}", filling(cell, empty)) for at, cell in enumerate(cells)]


def key_array(parts: Sequence[OneHot], recipe: Mapping[str, Any]) -> Steps:
    """From a DataFrame to each cell's `key_of`."""
    # Strings of a fixed width have no room for ß as SS.
    steps = text_array("T", spaced=True, has_gap=False)
    if missing := sorted({cell for part in parts for cell in lookalikes(part, recipe)}):
        steps += [*_emptied(missing, len(parts)), ("strings", call(np.asarray, dtype="T"))]
    else:
        steps.pop()
    return [
        *steps,
        ("capitals", call(np.strings.upper)),
        ("joined", call(np.strings.replace, old=" ", new="")),
        ("keys", call(np.asarray, dtype="object")),
    ]


def text_array(strings: str, *, spaced: bool, has_gap: bool) -> Steps:
    """From a DataFrame to stripped strings.

    spaced: a space within them can matter. has_gap: so can `GAP`, and a missing cell is emptied.
    """
    return [
        # Or pandas would first bring the columns to one type, and spell 7 as 7.0.
        *_objects(),
        ("cells", call(np.asarray, dtype="object")),
        ("text", call(pd.DataFrame, dtype=TEXT)),
        *([("blanks", method("fillna", ""))] if has_gap else []),
        ("unicode", call(np.asarray, dtype=strings)),
        *([("spaces", call(np.strings.replace, old=NO_BREAK_SPACE, new=" "))] if spaced else []),
        ("strip", call(np.strings.strip)),
        ("object", call(np.asarray, dtype="object")),
    ]


def parse_dates(column: Column) -> Steps:
    """Without a format, pandas would guess the order of day and month from the first cell."""
    rules, spelled = periods.rewrites(column.date_format or ISO)
    text: Steps = [("text", method("map", str, "ignore"))] if rules else []
    steps = _rewrite("period", rules)
    # Where 2015.1 is not 2015.10, a number misses the rewrites, and so raises.
    steps = [*steps, *text] if periods.needs_text(column.date_format) else [*text, *steps]
    return [*steps, ("parse", call(pd.to_datetime, format=spelled, utc=True))]


def _rewrite(name: str, patterns: Mapping[str, str]) -> Steps:
    """They change strings and no other cell. One at a time, or pandas 2 fails on a lone gap."""
    return [
        step
        for at, (old, new) in enumerate(patterns.items())
        for step in keyword_method(f"{name}_{at}", "replace", to_replace=old, value=new, regex=True)
    ]


def _blank(cells: Sequence[Any]) -> FunctionTransformer:
    return method("mask", operator.methodcaller("isin", list(cells)))


def tidy_numbers(column: Column, recipe: Mapping[str, Any]) -> Steps:
    """From a DataFrame of columns like this one to one of float64."""
    steps = _objects()
    if column.clock:
        steps.append(("text", method("map", str, "ignore")))
    steps += _rewrite("strip", {SPACES_AROUND: ""})
    steps.append(("missing", _blank(missing_spellings(column, recipe))))
    steps += _hours() if column.clock else _numbers(column)
    if column.placeholders:
        steps.append(("placeholders", _blank(column.placeholders)))
    return steps


def _hours() -> Steps:
    steps = [step for name, rules in clock.REWRITES.items() for step in _rewrite(name, rules)]
    durations = ("durations", method("apply", pd.to_timedelta))
    return [*steps, durations, ("hours", method("div", np.array(clock.HOUR)))]


def _numbers(column: Column) -> Steps:
    steps = []
    if column.kind == "boolean":
        steps += _rewrite("words", {"(?i)^false$": "0", "(?i)^true$": "1"})
    else:
        mark, comma = MARKS[column.decimal or "point"]
        gap, space = f"[{comma}{SPACES}{numbers.APOSTROPHES}]", f"[{SPACES}]*"
        more = rf"(?:{gap}(\d{{2,3}}))?"
        grouped = rf"^(\D*[1-9]\d{{0,2}}){more * 3}{gap}(\d{{3}}(?:[{mark}]\d*)?\D*)$"
        steps += _rewrite("nothing", {f"^(?:{numbers.NO_MONEY})$": "0"})
        steps += _rewrite("thousands", {grouped: r"\1\2\3\4\5"})
        steps += _rewrite("currency", {f"{space}[{CURRENCIES}]{space}": ""})
        steps += _rewrite("minus", {rf"^(?:\((.+)\)|(.+)-|{MINUS}(.+))$": r"-\1\2\3"})
        steps += _rewrite("percent", {f"{space}%$": "e-2"})
    if column.decimal == "comma":
        # A point that is left shows another convention, so it must not pass as a number.
        steps += _rewrite("decimal", {r"\.": " (a point and not a decimal comma) ", ",": "."})
    return [*steps, ("nan", method("fillna", np.nan)), ("float", method("astype", "float64"))]


def tidy_dates(column: Column, recipe: Mapping[str, Any]) -> Steps:
    """From a Series to one of datetime64[s], in UTC."""
    missing = [*missing_spellings(column, recipe), *as_numbers(declared_missing(recipe))]
    steps = [
        ("series", call(pd.Series)),
        ("object", method("astype", "object")),
        *_rewrite("strip", {SPACES_AROUND: ""}),
        ("missing", _blank(missing)),
        *parse_dates(column),
        ("dates", call(operator.attrgetter("dt"))),
        ("utc", method("tz_localize", None)),
        ("floor", method("astype", "datetime64[s]")),
    ]
    if column.placeholders:
        dates = np.array(column.placeholders, dtype=np.int64).astype("datetime64[s]")
        steps.append(("placeholders", method("mask", operator.methodcaller("isin", dates))))
    return steps


def tidy_text(part: OneHot, recipe: Mapping[str, Any]) -> Steps:
    """From a DataFrame of this column to one of its categories, for a user's estimator."""
    steps = [*_objects(), ("text", method("astype", TEXT))]
    steps += _rewrite("strip", {SPACES_AROUND: ""})
    steps += _rewrite("spaces", {NO_BREAK_SPACE: " "})
    missing = ["", *missing_text(part.column, recipe)]
    blank = ("missing", _blank([cell for cell in missing if cell not in part.categories]))
    gaps = method("mask", operator.methodcaller("isna"))
    cells = [("cells", method("astype", "object")), ("nan", gaps)]
    if part.column.any_case:
        names = part.meanings(part.shared or part.categories) | {"": ""}
        steps += [blank, ("blanks", method("fillna", ""))]
        steps.append(("capitals", method("map", operator.methodcaller("upper"))))
        steps += _rewrite("joined", {" ": ""})
        steps.append(("names", method("apply", operator.methodcaller("map", names))))
        return [*steps, ("rare", method("fillna", RARE)), ("empty", _blank([""])), *cells]
    if part.aliases:
        steps.append(("aliases", method("replace", part.aliases)))
    steps += [blank, *cells]
    if part.shared is not None:
        known = operator.methodcaller("isin", [*part.shared, np.nan])
        steps.append(("rare", method("where", known, RARE)))
    return steps
