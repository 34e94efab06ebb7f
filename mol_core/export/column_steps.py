"""An exported pipeline's first step: from the raw table to what the model was trained on."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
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
    logit,
    method,
    named,
    pinned,
    product,
)
from mol_core.learning.features.encoding import Encoder, OneHot, Scaled
from mol_core.learning.features.part import Part
from mol_core.learning.features.words import COMPOSED, Words

# What a missing date becomes when it is cast to a number.
NOT_A_TIME = float(np.iinfo(np.int64).min)


def encoding(encoder: Encoder, recipe: Mapping[str, Any]) -> tuple[ColumnTransformer, np.ndarray]:
    """A step that gives `encoder.transform(table)[:, order]`, and that order.

    Columns that are read alike share their steps, since one row's time goes by the steps.
    """
    alike: dict[Hashable, list[Part]] = {}
    for part in encoder.parts:
        alike.setdefault(_reader(part, recipe).likeness(), []).append(part)
    groups, ends = list(alike.values()), np.cumsum([0, *(part.width for part in encoder.parts)])
    spans = dict(zip(encoder.names, pairwise(ends.tolist()), strict=True))
    steps, order = [], []
    for group in groups:
        reader = _reader(group[0], recipe)
        steps.append(reader.encoded(group))
        places = [range(*spans[part.column.name]) for part in group]
        order += [at for own in places for at in own[: reader.leading]]
        order += [at for own in places for at in own[reader.leading :]]
    widths = [sum(part.width for part in group) for group in groups]
    names = encoder.feature_names
    step = named(_side_by_side(groups, steps, widths, "default"), [names[at] for at in order])
    return step, np.array(order)


def ordered_encoding(encoder: Encoder, recipe: Mapping[str, Any]) -> Any:
    """Gives the very matrix of `Encoder.transform`, for a user's estimator."""
    step, order = encoding(encoder, recipe)
    back = pinned(call(np.take, indices=np.argsort(order), axis=1))
    return Pipeline([("encode", step), ("order", named(back, encoder.feature_names))])


def selection(encoder: Encoder, recipe: Mapping[str, Any]) -> Pipeline:
    """Gives the feature columns as a clean frame, for a user's estimator that takes them so."""

    def likeness(part: Part) -> Hashable:
        plain = part.column.kind in ("number", "boolean")
        return replace(part.column, name="") if plain else part.column.name

    runs = [list(run) for _, run in groupby(encoder.parts, likeness)]
    steps = [_reader(run[0], recipe).cleaned() for run in runs]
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


class _Reader(ABC):
    """The steps for one kind of part. They take a DataFrame, or the Series of a date."""

    #: So many of each part's encoded columns come first in a group, and then all the others.
    leading = 0

    def __init__(self, part: Any, recipe: Mapping[str, Any]) -> None:
        self.part, self.column, self.recipe = part, part.column, recipe

    def likeness(self) -> Hashable:
        """Equal for parts that can share their encoding steps."""
        return "alone", self.column.name

    @abstractmethod
    def encoded(self, group: Sequence[Any]) -> Steps:
        """For parts of this one's likeness."""

    @abstractmethod
    def cleaned(self) -> Steps: ...


class _Categories(_Reader):
    def likeness(self) -> Hashable:
        return super().likeness() if self._has_aliases else ("text", self.column.any_case)

    @property
    def _has_aliases(self) -> bool:
        return bool(len(self.part.code_of) > self.part.width)

    def encoded(self, group: Sequence[OneHot]) -> Steps:
        """Aliases get columns too, which are then folded in."""
        categories = [np.array(list(part.code_of), dtype=object) for part in group]
        one_hot = OneHotEncoder(categories=categories, handle_unknown="ignore", sparse_output=False)
        one_hot.fit(np.array([[each[0] for each in categories]], dtype=object))
        if self.column.any_case:
            steps = cleaning.key_array(group, self.recipe)
        else:
            every = np.concatenate(categories).tolist()
            spaced, has_gap = any(" " in cell for cell in every), cleaning.GAP in every
            steps = cleaning.text_array("str", spaced=spaced, has_gap=has_gap)
        steps.append(("one_hot", one_hot))
        if self._has_aliases:
            meant = list(self.part.code_of.values())
            steps.append(("aliases", product(np.eye(self.part.width)[meant])))
        return steps

    def cleaned(self) -> Steps:
        return cleaning.tidy_text(self.part, self.recipe)


class _FreeText(_Reader):
    def encoded(self, group: Sequence[Words]) -> Steps:
        return [
            *cleaning.free_text(self.column, self.recipe),
            ("texts", call(np.ravel)),
            ("tfidf", FeatureUnion(list(self.part.vocabulary.vectorizers().items()))),
            ("scores", product(self.part.projection)),
            ("center", affine(np.ones(self.part.width), self.part.shift)),
        ]

    def cleaned(self) -> Steps:
        steps = [("frame", call(pd.DataFrame, dtype="str")), ("accents", method("map", COMPOSED))]
        return [*cleaning.free_text(self.column, self.recipe), *steps]


class _Numbers(_Reader):
    leading = 1

    def likeness(self) -> Hashable:
        if self.part.periods or self.part.link or self.column.kind == "date":
            return super().likeness()
        untidy = cleaning.needs_tidying(self.column, self.recipe)
        return replace(self.column, name="") if untidy else None, self.part.clip

    def encoded(self, group: Sequence[Scaled]) -> Steps:
        """Gives every value, then the gaps, and then the cycles of a column that is alone."""
        gaps = [at for at, part in enumerate(group) if part.gaps]
        steps = self._filled(np.array([part.fill for part in group]), gaps)
        if self.part.link == "log":
            steps += [
                ("least", call(np.clip, a_min=self.part.edge, a_max=np.inf)),
                ("log", call(np.log)),
            ]
        elif self.part.link:
            steps += logit(self.part.edge)
        lines = [[part.scale, part.shift] for part in group] + [[1, 0]] * len(gaps)
        scales, shifts = np.array(lines).T
        scaled = affine(scales, shifts, self.part.clip)
        if not self.part.periods:
            return [*steps, ("scale", scaled)]
        repeat = np.outer(np.eye(len(scales))[0], np.ones(2 * len(self.part.periods)))
        angles = [("repeat", product(repeat)), ("angle", affine(*self.part.waves))]
        cycles = chain([*angles, ("sine", call(np.sin))])
        return [*steps, ("encode", FeatureUnion([("scale", pinned(scaled)), ("cycles", cycles)]))]

    def _filled(self, fills: np.ndarray, gaps: list[int]) -> Steps:
        untidy = cleaning.needs_tidying(self.column, self.recipe)
        if self.column.kind != "date":
            steps = self.cleaned() if untidy else []
            steps += cleaning.number_array(len(fills))
            return [*steps, ("fill", filling(np.nan, fills, gaps))]
        # pandas parses an array, and no Series of polars.
        parsing = [("array", call(np.asarray)), *cleaning.parse_dates(self.column)]
        return [
            *(cleaning.tidy_dates(self.column, self.recipe) if untidy else parsing),
            ("seconds", call(np.asarray, dtype="datetime64[s]")),
            ("number", call(np.asarray, dtype="float64")),
            ("column", call(pd.DataFrame)),
            ("fill", filling(NOT_A_TIME, fills, gaps)),
        ]

    def cleaned(self) -> Steps:
        if self.column.kind != "date":
            return cleaning.tidy_numbers(self.column, self.recipe)
        return [*cleaning.tidy_dates(self.column, self.recipe), ("frame", method("to_frame"))]


def _reader(part: Part, recipe: Mapping[str, Any]) -> _Reader:
    readers: dict[type, type[_Reader]] = {OneHot: _Categories, Words: _FreeText, Scaled: _Numbers}
    return readers[type(part)](part, recipe)
