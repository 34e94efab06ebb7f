"""Pipeline steps that read a pandas table's cells as `problem.tables` reads them, or else raise.

An export may hold none of this package's code, so each step is one call into pandas or NumPy.
Steps that call a method are kept for the columns that need them: whoever loads such a step with
skops has to trust `operator.methodcaller`, which can call anything.
"""

import csv
import io
import operator
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer

from mol_core.learning.features.encoding import OneHot
from mol_core.tables import numbers
from mol_core.tables.cells import MISSING_SPELLINGS, NO_BREAK_SPACE, PLACEHOLDERS
from mol_core.tables.columns import Column
from mol_core.tables.dates import ISO
from mol_core.tables.names import fold
from mol_core.tables.numbers import CURRENCIES, MARKS, MINUS, SPACES, numeric_placeholders

Steps = list[tuple[str, Any]]

SPACES_AROUND = r"^\s+|\s+$"


def call(function: Any, **keywords: Any) -> FunctionTransformer:
    return FunctionTransformer(function, kw_args=keywords or None)


def method(name: str, *arguments: Any) -> FunctionTransformer:
    """No keywords, because skops loses them."""
    return FunctionTransformer(operator.methodcaller(name, *arguments))


def keyword_method(step: str, name: str, **keywords: Any) -> Steps:
    method = call(operator.attrgetter(name))
    return [(f"{step}_method", method), (step, call(operator.call, **keywords))]


def declared_missing(recipe: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(cell.strip() for cell in recipe.get("missing", ()))


def needs_tidying(column: Column, recipe: Mapping[str, Any]) -> bool:
    return column.kind != "text" and (column.untidy or bool(declared_missing(recipe)))


def missing_spellings(column: Column, recipe: Mapping[str, Any]) -> tuple[str, ...]:
    if column.kind != "text":
        return (*MISSING_SPELLINGS, *PLACEHOLDERS, *declared_missing(recipe))
    literal = fold(column.name) in map(fold, recipe.get("text", ()))
    return (*(("",) if literal else MISSING_SPELLINGS), *declared_missing(recipe))


def _flat(width: int, steps: Steps) -> Steps:
    """pandas knows None, NA and NaT for missing, but converts only one dimension."""
    return [
        ("cells", call(np.asarray, dtype="object")),
        ("flat", call(np.ravel)),
        *steps,
        ("columns", call(np.reshape, shape=(-1, width))),
    ]


def number_array(width: int) -> Steps:
    """From a DataFrame to float64."""
    steps = [("number", call(pd.to_numeric)), ("double", call(np.asarray, dtype="float64"))]
    return _flat(width, steps)


def text_array(width: int) -> Steps:
    """From a DataFrame to stripped strings, with an empty one for a missing cell."""
    blanks = SimpleImputer(strategy="constant", fill_value="")
    steps = [("text", call(pd.array, dtype="str")), ("array", call(np.asarray, dtype="object"))]
    return [
        *_flat(width, steps),
        ("blanks", blanks.fit(np.full((1, width), "", dtype=object))),
        ("unicode", call(np.asarray, dtype="str")),
        ("spaces", call(np.strings.replace, old=NO_BREAK_SPACE, new=" ")),
        ("strip", call(np.strings.strip)),
        ("object", call(np.asarray, dtype="object")),
    ]


def parse_dates(column: Column) -> Steps:
    # Without a format, pandas would guess the order of day and month from the first cell.
    return [("parse", call(pd.to_datetime, format=column.date_format or ISO, utc=True))]


def _rewrite(name: str, patterns: Mapping[str, str]) -> Steps:
    """`replace(regex=patterns)`, which changes strings and no other cell."""
    return keyword_method(name, "replace", regex=dict(patterns))


def _blank(cells: Sequence[Any]) -> FunctionTransformer:
    return method("mask", operator.methodcaller("isin", list(cells)))


def tidy_numbers(column: Column, recipe: Mapping[str, Any]) -> Steps:
    """From a DataFrame of columns like this one to one of float64."""
    steps = [
        *_rewrite("strip", {SPACES_AROUND: ""}),
        ("missing", _blank(missing_spellings(column, recipe))),
    ]
    if column.kind == "boolean":
        steps += _rewrite("words", {"(?i)^false$": "0", "(?i)^true$": "1"})
    else:
        mark, comma = MARKS[column.decimal or "point"]
        gap, space = f"[{comma}{SPACES}{numbers.APOSTROPHES}]", f"[{SPACES}]?"
        more = rf"(?:{gap}(\d{{2,3}}))?"
        grouped = rf"^(\D*[1-9]\d{{0,2}}){more * 3}{gap}(\d{{3}}(?:[{mark}]\d*)?\D*)$"
        # One step each, since `replace` looks for all its patterns in the cell as it first was.
        steps += _rewrite("thousands", {grouped: r"\1\2\3\4\5"})
        steps += _rewrite("currency", {f"{space}[{CURRENCIES}]{space}": ""})
        steps += _rewrite("minus", {rf"^(?:\((.+)\)|(.+)-|{MINUS}(.+))$": r"-\1\2\3"})
        steps += _rewrite("percent", {f"{space}%$": "e-2"})
    if column.decimal == "comma":
        # A point that is left shows another convention, so it must not pass as a number.
        steps += _rewrite("decimal", {r"\.": " (a point, not a decimal comma) ", ",": "."})
    steps += [("nan", method("fillna", np.nan)), ("float", method("astype", "float64"))]
    if placeholders := numeric_placeholders(declared_missing(recipe)):
        steps.append(("placeholders", _blank(placeholders)))
    return [("object", method("astype", "object")), *steps]


def tidy_dates(column: Column, recipe: Mapping[str, Any]) -> Steps:
    """From a Series to one that `parse_dates` can take."""
    missing = [*missing_spellings(column, recipe), *numeric_placeholders(declared_missing(recipe))]
    return [
        ("object", method("astype", "object")),
        *_rewrite("strip", {SPACES_AROUND: ""}),
        ("missing", _blank(missing)),
    ]


def tidy_text(part: OneHot, recipe: Mapping[str, Any]) -> Steps:
    """From a DataFrame of this column to one of its categories, for a user's estimator."""
    steps = [("text", method("astype", "str")), *_rewrite("strip", {SPACES_AROUND: ""})]
    steps += _rewrite("spaces", {NO_BREAK_SPACE: " "})
    if others := aliases(part):
        steps.append(("aliases", method("replace", others)))
    blank = _blank(missing_spellings(part.column, recipe))
    return [*steps, ("missing", blank), ("str", method("astype", "str"))]


def _as_pandas_reads(part: OneHot) -> dict[str, Any]:
    """The categories that `read_csv` takes for something else, such as 007, true and None."""
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_ALL).writerow(part.categories)
    row = pd.read_csv(io.StringIO(file.getvalue()), header=None).to_dict("records")[0]
    read = zip(part.categories, row.values(), strict=True)
    return {category: value for category, value in read if not isinstance(value, str)}


def aliases(part: OneHot) -> dict[str, str]:
    """Categories' other spellings: with an accent as two characters, or 7 and 7.0 for 007."""
    meanings = defaultdict(set)
    for category in part.categories:
        meanings[unicodedata.normalize("NFD", category)].add(category)
    for category, value in _as_pandas_reads(part).items():
        if isinstance(value, bool):
            meanings[str(value)].add(category)
        elif not pd.isna(value):
            for spelling in (str(float(value)), re.sub(r"\.0$", "", str(value))):
                meanings[spelling].add(category)
    return {
        spelling: categories.pop()
        for spelling, categories in meanings.items()
        if len(categories) == 1 and spelling not in part.categories
    }


def lost_categories(part: OneHot) -> list[str]:
    """Those that `read_csv`, left to itself, turns into a missing cell or into one another."""
    read = _as_pandas_reads(part)
    values = list(read.values())
    return [
        category for category, value in read.items() if pd.isna(value) or values.count(value) > 1
    ]
