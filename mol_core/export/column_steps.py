"""An exported pipeline's first step: from the raw table to what the model was trained on."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import OneHotEncoder

from mol_core.export import cleaning
from mol_core.export.steps import (
    Steps,
    affine,
    by_columns,
    call,
    chain,
    filling,
    keyword_method,
    method,
    named,
    pinned,
    product,
)
from mol_core.learning.features.encoding import Encoder, OneHot, Part, Scaled
from mol_core.learning.features.words import COMPOSED, Words

# What a missing date becomes when it is cast to a number.
NOT_A_TIME = float(np.iinfo(np.int64).min)


def encoding(encoder: Encoder, recipe: Mapping[str, Any]) -> tuple[ColumnTransformer, np.ndarray]:
    """A step that gives `encoder.transform(table)[:, order]`, and that order.

    Columns that are read alike share their steps, since one row's time goes by the steps.
    """
    alike: dict[Hashable, list[Any]] = {}
    for part in encoder.parts:
        alike.setdefault(_likeness(part, recipe), []).append(part)
    groups, ends = list(alike.values()), np.cumsum([0, *(part.width for part in encoder.parts)])
    spans = dict(zip(encoder.names, pairwise(ends.tolist()), strict=True))
    order: list[int] = []
    for group in groups:
        each = [list(range(*spans[part.column.name])) for part in group]
        if isinstance(group[0], Scaled):
            order += [own.pop(0) for own in each]
        order += [at for own in each for at in own]
    kinds: dict[type, Callable[..., Steps]] = {OneHot: _one_hot, Scaled: _scaled, Words: _words}
    steps = [kinds[type(group[0])](group, recipe) for group in groups]
    widths = [sum(part.width for part in group) for group in groups]
    names = encoder.feature_names
    step = named(_side_by_side(groups, steps, widths, "default"), [names[at] for at in order])
    return step, np.array(order)


def _likeness(part: Part, recipe: Mapping[str, Any]) -> Hashable:
    column = part.column
    if isinstance(part, OneHot):
        return ("alone", column.name) if part.aliases else "text"
    if isinstance(part, Words) or part.periods or column.kind == "date":
        return "alone", column.name
    return cleaning.needs_tidying(column, recipe) and replace(column, name=""), part.clip


def ordered_encoding(encoder: Encoder, recipe: Mapping[str, Any]) -> Any:
    """Gives the very matrix of `Encoder.transform`, for a user's estimator."""
    step, order = encoding(encoder, recipe)
    back = pinned(call(np.take, indices=np.argsort(order), axis=1))
    return Pipeline([("encode", step), ("order", named(back, encoder.feature_names))])


def selection(encoder: Encoder, recipe: Mapping[str, Any]) -> Pipeline:
    """Gives the feature columns as a clean frame, for a user's estimator that takes them so."""

    def likeness(part: Part) -> Hashable:
        plain = isinstance(part, Scaled) and part.column.kind != "date"
        return replace(part.column, name="") if plain else part.column.name

    runs = [list(run) for _, run in groupby(encoder.parts, likeness)]
    steps = [_cleaned(run[0], recipe) for run in runs]
    cleaned = _side_by_side(runs, steps, list(map(len, runs)), "pandas")
    naming = keyword_method("names", "set_axis", labels=encoder.names, axis=1)
    return named(Pipeline([("clean", cleaned), *naming]), encoder.names)


def _side_by_side(
    groups: list[list[Part]], steps: list[Steps], widths: list[int], output: str
) -> ColumnTransformer:
    names = [f"{group[0].column.kind}_{number}" for number, group in enumerate(groups)]
    columns = [[part.column.name for part in group] for group in groups]
    plan = [(name, "passthrough", own) for name, own in zip(names, columns, strict=True)]
    dummy = pd.DataFrame(0.0, index=[0], columns=[name for own in columns for name in own])
    transformer = by_columns(plan, dummy, output)
    # A single name, not in a list, hands `pd.to_datetime` the Series that it needs.
    transformer.transformers = transformer.transformers_ = [
        (name, chain(each), own[0] if group[0].column.kind == "date" else own)
        for name, each, group, own in zip(names, steps, groups, columns, strict=True)
    ]
    ends = np.cumsum([0, *widths]).tolist()
    transformer.output_indices_ |= {n: slice(*ends[at : at + 2]) for at, n in enumerate(names)}
    return transformer


def _cleaned(part: Part, recipe: Mapping[str, Any]) -> Steps:
    column = part.column
    if isinstance(part, OneHot):
        return cleaning.tidy_text(part, recipe)
    if column.free_text:
        steps = [("frame", call(pd.DataFrame, dtype="str")), ("accents", method("map", COMPOSED))]
        return [*cleaning.free_text(column, recipe), *steps]
    if column.kind != "date":
        return cleaning.tidy_numbers(column, recipe)
    return [*cleaning.tidy_dates(column, recipe), ("frame", method("to_frame"))]


def _one_hot(group: Sequence[OneHot], _: Mapping[str, Any]) -> Steps:
    """A column with aliases is alone. They get columns too, which are then folded in."""
    aliases, known = group[0].aliases, group[0].categories
    categories = [np.array([*part.categories, *aliases], dtype=object) for part in group]
    one_hot = OneHotEncoder(categories=categories, handle_unknown="ignore", sparse_output=False)
    one_hot.fit(np.array([[each[0] for each in categories]], dtype=object))
    every = np.concatenate(categories).tolist()
    spaced, has_gap = any(" " in it for it in every), cleaning.GAP in every
    steps = [*cleaning.text_array("str", spaced=spaced, has_gap=has_gap), ("one_hot", one_hot)]
    if aliases:
        meant = [known.index(category) for category in (*known, *aliases.values())]
        steps.append(("aliases", product(np.eye(len(known))[meant])))
    return steps


def _words(group: Sequence[Words], recipe: Mapping[str, Any]) -> Steps:
    (part,) = group
    return [
        *cleaning.free_text(part.column, recipe),
        ("texts", call(np.ravel)),
        ("tfidf", FeatureUnion(list(part.vocabulary.vectorizers().items()))),
        ("scores", product(part.projection)),
        ("center", affine(np.ones(part.width), part.shift)),
    ]


def _scaled(group: Sequence[Scaled], recipe: Mapping[str, Any]) -> Steps:
    """Gives every value, then the gaps, and then the cycles of a column that is alone."""
    first, fills = group[0], np.array([part.fill for part in group])
    column, untidy = first.column, cleaning.needs_tidying(first.column, recipe)
    gaps = [at for at, part in enumerate(group) if part.gaps]
    if column.kind == "date":
        # pandas parses an array, and no Series of polars.
        parsing = [("array", call(np.asarray)), *cleaning.parse_dates(column)]
        steps = [
            *(cleaning.tidy_dates(column, recipe) if untidy else parsing),
            ("seconds", call(np.asarray, dtype="datetime64[s]")),
            ("number", call(np.asarray, dtype="float64")),
            ("column", call(pd.DataFrame)),
            ("fill", filling(NOT_A_TIME, fills, gaps)),
        ]
    else:
        steps = cleaning.tidy_numbers(column, recipe) if untidy else []
        steps += [*cleaning.number_array(len(group)), ("fill", filling(np.nan, fills, gaps))]
    scales, shifts = np.array([[it.scale, it.shift] for it in group] + [[1, 0]] * len(gaps)).T
    scaled = affine(scales, shifts, first.clip)
    if not first.periods:
        return [*steps, ("scale", scaled)]
    repeat = np.outer(np.eye(len(scales))[0], np.ones(2 * len(first.periods)))
    angles = [("repeat", product(repeat)), ("angle", affine(*first.waves))]
    branches = [("scale", pinned(scaled)), ("cycles", chain([*angles, ("sine", call(np.sin))]))]
    return [*steps, ("encode", FeatureUnion(branches))]
