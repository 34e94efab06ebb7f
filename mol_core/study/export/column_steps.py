"""An exported pipeline's first step: from the raw table to what the model was trained on."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

from mol_core.learning.features.encoding import Encoder, OneHot, Part, Scaled
from mol_core.learning.features.words import COMPOSED, Words
from mol_core.study.export import cleaning
from mol_core.study.export.cleaning import Steps, call, method

# What a missing date becomes when it is cast to a number.
NOT_A_TIME = float(np.iinfo(np.int64).min)


def affine(scale: np.ndarray, shift: np.ndarray | float, clip: float | None = None) -> MinMaxScaler:
    """x * scale + shift, perhaps clipped."""
    scaler = MinMaxScaler((-clip, clip), clip=True) if clip else MinMaxScaler()
    scaler.fit(np.zeros((1, len(scale))))
    scaler.scale_, scaler.min_ = scale, shift + np.zeros(len(scale))
    return scaler


def encoding(encoder: Encoder, recipe: Mapping[str, Any]) -> ColumnTransformer:
    """Gives the matrix of `Encoder.transform`."""
    runs = _runs(encoder)
    kinds: dict[type, Callable[..., Steps]] = {OneHot: _one_hot, Scaled: _scaled, Words: _words}
    steps = [kinds[type(run[0])](run, recipe) for run in runs]
    widths = [sum(part.width for part in run) for run in runs]
    return _side_by_side(runs, steps, widths, "default")


def selection(encoder: Encoder, recipe: Mapping[str, Any]) -> Pipeline:
    """Gives the feature columns as a clean frame, for a user's estimator that takes them so."""
    runs = _runs(encoder, join_text=False)
    steps = [_cleaned(run[0], recipe) for run in runs]
    cleaned = _side_by_side(runs, steps, list(map(len, runs)), "pandas")
    names = [part.column.name for part in encoder.parts]
    named = cleaning.keyword_method("names", "set_axis", labels=names, axis=1)
    return Pipeline([("clean", cleaned), *named])


def _runs(encoder: Encoder, *, join_text: bool = True) -> list[list[Any]]:
    """Neighboring columns that are read alike share a step, which keeps wide tables fast."""

    def likeness(part: Part) -> Hashable:
        column = part.column
        if isinstance(part, OneHot):
            return "text" if join_text and not part.aliases else ("alone", column.name)
        if isinstance(part, Words) or part.gaps or part.periods or column.kind == "date":
            return "alone", column.name
        return replace(column, name=""), part.clip

    return [list(run) for _, run in groupby(encoder.parts, likeness)]


def _side_by_side(
    runs: list[list[Part]], steps: list[Steps], widths: list[int], output: str
) -> ColumnTransformer:
    names = [f"{run[0].column.kind}_{number}" for number, run in enumerate(runs)]
    columns = [[part.column.name for part in run] for run in runs]
    plan = [(name, "passthrough", own) for name, own in zip(names, columns, strict=True)]
    transformer = ColumnTransformer(plan, sparse_threshold=0, verbose_feature_names_out=False)
    dummy = pd.DataFrame(0.0, index=[0], columns=[name for own in columns for name in own])
    transformer.set_output(transform=output).fit(dummy)
    # Pinned, because the steps pass arrays whatever `sklearn.set_config` says.
    pipelines = [Pipeline([(name, _pinned(step)) for name, step in each]) for each in steps]
    # A single name, not in a list, hands `pd.to_datetime` the Series that it needs.
    transformer.transformers = transformer.transformers_ = [
        (name, step, own[0] if run[0].column.kind == "date" else own)
        for name, step, run, own in zip(names, pipelines, runs, columns, strict=True)
    ]
    ends = np.cumsum([0, *widths]).tolist()
    transformer.output_indices_ |= {n: slice(*ends[at : at + 2]) for at, n in enumerate(names)}
    return transformer


def _pinned(step: Any) -> Any:
    if isinstance(step, FeatureUnion) and isinstance(step.transformer_list[0][1], TfidfVectorizer):
        # A union's own method would pass the setting on, and a vectorizer takes none.
        return TransformerMixin.set_output(step, transform="default")
    return step.set_output(transform="default")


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


def _one_hot(run: Sequence[OneHot], _: Mapping[str, Any]) -> Steps:
    """A column with aliases is alone in its run. They get columns too, which are then folded in."""
    aliases, known = run[0].aliases, run[0].categories
    categories = [np.array([*part.categories, *aliases], dtype=object) for part in run]
    one_hot = OneHotEncoder(categories=categories, handle_unknown="ignore", sparse_output=False)
    one_hot.fit(np.array([[each[0] for each in categories]], dtype=object))
    steps = [*cleaning.text_array(len(run)), ("one_hot", one_hot)]
    if aliases:
        meant = [known.index(category) for category in (*known, *aliases.values())]
        steps.append(("aliases", call(np.dot, b=np.eye(len(known))[meant])))
    return steps


def _words(run: Sequence[Words], recipe: Mapping[str, Any]) -> Steps:
    (part,) = run
    projection = TruncatedSVD(part.width)
    projection.components_ = np.ascontiguousarray(part.projection.T, dtype=float)
    projection.n_features_in_ = len(part.projection)
    return [
        *cleaning.free_text(part.column, recipe),
        ("texts", call(np.ravel)),
        ("tfidf", FeatureUnion(list(part.vocabulary.vectorizers().items()))),
        ("scores", projection),
        ("center", affine(np.ones(part.width), part.shift)),
    ]


def _scaled(run: Sequence[Scaled], recipe: Mapping[str, Any]) -> Steps:
    first, dummy = run[0], np.zeros((1, len(run)))
    column, untidy = first.column, cleaning.needs_tidying(first.column, recipe)
    if column.kind == "date":
        missing = NOT_A_TIME
        steps = [
            *(cleaning.tidy_dates(column, recipe) if untidy else cleaning.parse_dates(column)),
            ("seconds", call(np.asarray, dtype="datetime64[s]")),
            ("column", call(np.expand_dims, axis=1)),
            ("number", call(np.asarray, dtype="float64")),
        ]
    else:
        missing = np.nan
        steps = cleaning.tidy_numbers(column, recipe) if untidy else []
        steps += cleaning.number_array(len(run))
    imputer = SimpleImputer(missing_values=missing, strategy="median").fit(dummy)
    imputer.statistics_ = np.array([part.fill for part in run])
    scales, shifts = np.array([[part.scale, part.shift] for part in run]).T
    scaled = Pipeline([("fill", imputer), ("scale", affine(scales, shifts, first.clip))])
    branches = [("scaled", scaled)]
    if first.gaps:
        indicator = MissingIndicator(missing_values=missing, features="all")
        branches.append(("missing", indicator.fit(dummy)))
    if first.periods:
        repeat = call(np.repeat, repeats=2 * len(first.periods), axis=1)
        angles = [("fill", imputer), ("repeat", repeat), ("angle", affine(*first.waves))]
        branches.append(("cycles", Pipeline([*angles, ("sine", call(np.sin))])))
    return [*steps, ("encode", FeatureUnion(branches))]
