"""Pipeline steps that read a pandas table's cells as `problem.tables` reads them, or else raise.

An export may hold none of this package's code, so each step is one call into pandas or NumPy.
"""

import csv
import io
import operator
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import FunctionTransformer

from mol_core.learning.encoding import OneHot
from mol_core.problem.columns import Column
from mol_core.problem.tables.cells import MISSING_SPELLINGS, PLACEHOLDERS
from mol_core.problem.tables.dates import ISO
from mol_core.problem.tables.names import fold
from mol_core.problem.tables.numbers import CURRENCIES, MARKS, numeric_placeholders

Steps = list[tuple[str, Any]]

SPACES_AROUND = r"^\s+|\s+$"


def call(function: Any, **keywords: Any) -> FunctionTransformer:
    return FunctionTransformer(function, kw_args=keywords or None)


def method(name: str, *arguments: Any) -> FunctionTransformer:
    """No keywords, because skops loses them."""
    return FunctionTransformer(operator.methodcaller(name, *arguments))


def _rewrite(name: str, patterns: Mapping[str, str]) -> Steps:
    """`replace(regex=patterns)`, which changes strings and no other cell."""
    return [
        (f"{name}_method", call(operator.attrgetter("replace"))),
        (name, call(operator.call, regex=dict(patterns))),
    ]


def _blank(cells: Sequence[Any]) -> FunctionTransformer:
    return method("mask", operator.methodcaller("isin", list(cells)))


def declared_missing(recipe: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(cell.strip() for cell in recipe.get("missing", ()))


def number_steps(column: Column, recipe: Mapping[str, Any]) -> Steps:
    """From a DataFrame of columns like this one to float64."""
    declared = declared_missing(recipe)
    steps = [
        # A copy joins the columns of one type, which every later step then takes at once.
        ("join", method("copy")),
        *_rewrite("strip", {SPACES_AROUND: ""}),
        ("missing", _blank([*MISSING_SPELLINGS, *PLACEHOLDERS, *declared])),
    ]
    if column.kind == "boolean":
        steps += _rewrite("words", {"(?i)^false$": "0", "(?i)^true$": "1"})
    else:
        mark, comma = map(re.escape, MARKS[column.decimal or "point"])
        more = rf"(?:{comma}(\d{{3}}))?"
        grouped = rf"^(\D*[1-9]\d{{0,2}}){comma}(\d{{3}}){more}{more}((?:{mark}\d*)?\D*)$"
        signs = {grouped: r"\1\2\3\4\5", f" ?[{CURRENCIES}] ?": "", " ?%$": "e-2"}
        steps += _rewrite("signs", signs)
    if column.decimal == "comma":
        # A point that is left shows another convention, so it must not pass as a number.
        steps += _rewrite("decimal", {r"\.": " (a point, not a decimal comma) ", ",": "."})
    steps += [("nan", method("fillna", np.nan)), ("number", method("astype", "float64"))]
    if placeholders := numeric_placeholders(declared):
        steps.append(("placeholders", _blank(placeholders)))
    return steps


def date_steps(column: Column, recipe: Mapping[str, Any]) -> Steps:
    """From a Series to a Series of datetime64[s] in UTC."""
    declared = declared_missing(recipe)
    missing = [*MISSING_SPELLINGS, *PLACEHOLDERS, *declared, *numeric_placeholders(declared)]
    return [
        ("object", method("astype", "object")),
        *_rewrite("strip", {SPACES_AROUND: ""}),
        ("missing", _blank(missing)),
        # Without a format, pandas would guess the order of day and month from the first cell.
        ("parse", call(pd.to_datetime, format=column.date_format or ISO, utc=True)),
        ("dates", call(operator.attrgetter("dt"))),
        ("utc", method("tz_localize", None)),
        ("seconds", method("astype", "datetime64[s]")),
    ]


def text_steps(parts: Sequence[OneHot]) -> Steps:
    """From a DataFrame to stripped `str`. The columns share one `code_suffix`."""
    steps: Steps = []
    if codes := {part.column.name: found for part in parts if (found := _codes(part))}:
        steps += [
            ("object", method("astype", dict.fromkeys(codes, "object"))),
            *((f"codes_{at}", _recode(name, codes[name])) for at, name in enumerate(codes)),
        ]
    strip = method("map", operator.methodcaller("strip"), "ignore")
    steps += [("text", method("astype", "str")), ("strip", strip)]
    if (suffix := parts[0].column.code_suffix) is not None:
        steps += _rewrite("whole_numbers", {r"^(-?\d+)(?:\.0)?$": rf"\1{suffix}"})
    return [*steps, ("str", method("astype", "str"))]


def _recode(name: str, codes: Mapping[Any, str]) -> FunctionTransformer:
    # Lists, because skops would turn a dict's keys into strings.
    return method("replace", {name: list(codes)}, {name: list(codes.values())})


def text_missing(column: Column, recipe: Mapping[str, Any]) -> Steps:
    """Only a user's estimator needs this: to a one-hot step, these are just unseen categories."""
    literal = fold(column.name) in map(fold, recipe.get("text", ()))
    spellings = ("",) if literal else MISSING_SPELLINGS
    return [("missing", _blank([*spellings, *declared_missing(recipe)]))]


def _misread(part: OneHot) -> dict[Any, list[str]]:
    """What `read_csv` makes of categories such as 007, true and None, and of which ones."""
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_ALL).writerow(part.categories)
    row = pd.read_csv(io.StringIO(file.getvalue()), header=None).to_dict("records")[0]
    found = defaultdict(list)
    for category, value in zip(part.categories, row.values(), strict=True):
        if not isinstance(value, str):
            found[np.nan if pd.isna(value) else value].append(category)
    return found


def _codes(part: OneHot) -> dict[Any, str]:
    """The numbers and booleans that stand for one category, where `str` does not give it back."""
    codes = {}
    for value, (category, *others) in _misread(part).items():
        spellings = {str(value)} if isinstance(value, bool) else {str(value), str(float(value))}
        if part.column.code_suffix is not None:
            whole = rf"\1{part.column.code_suffix}"
            spellings = {re.sub(r"^(-?\d+)(?:\.0)?$", whole, each) for each in spellings}
        if not others and value is not np.nan and spellings != {category}:
            codes[value] = category
    return codes


def lost_categories(part: OneHot, recipe: Mapping[str, Any]) -> dict[Any, list[str]]:
    """The cells from which, once pandas has read a file, the category cannot be told."""
    # In a DataFrame or a Parquet file, a missing cell never was the word None.
    typed = "table" not in recipe or Path(recipe["table"]).suffix in ("", ".parquet", ".pq")
    return {
        value: categories
        for value, categories in _misread(part).items()
        if (not typed if value is np.nan else len(categories) > 1)
    }


def refusal_steps(name: str, lost: Mapping[Any, list[str]]) -> Steps:
    """From a DataFrame of this column to no columns, raising on a cell of `lost`."""
    examples = " or ".join(map(repr, next(iter(lost.values()))))
    advice = (
        f"pandas may have misread {examples} in the column {name!r}. Read it with dtype=str and "
        "keep_default_na=False, and write a missing cell as an empty string."
    )
    return [
        ("object", method("astype", "object")),
        ("find", method("isin", list(lost))),
        # Casting the advice to a number is how a pipeline without code of its own can raise it.
        ("explain", method("replace", True, advice)),
        ("refuse", method("astype", "float64")),
        ("drop", method("filter", [])),
    ]
