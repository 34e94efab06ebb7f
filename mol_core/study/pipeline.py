"""A model as a plain scikit-learn pipeline that takes the raw table.

Each step is fitted on a dummy row, to get whatever state this version of scikit-learn keeps, and
then gets the study's own numbers.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomTreesEmbedding
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge, TweedieRegressor
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    PolynomialFeatures,
    SplineTransformer,
)
from sklearn.tree import ExtraTreeRegressor

from mol_core.learning.encoding import Encoder, OneHot, Scaled
from mol_core.learning.features import SPLINE_DEGREE, FeatureMap, Kernel
from mol_core.learning.inputs import takes_columns
from mol_core.learning.trees import Trees
from mol_core.problem.losses import Tweedie, loss_named
from mol_core.study.record import Record

# What a missing date becomes when it is cast to a number.
NOT_A_TIME = float(np.iinfo(np.int64).min)


def build_pipeline(record: Record, model: int, cutoff: float | None = None) -> Pipeline:
    encoder, steps = record.encoder, []
    if record.summary.own_estimator:
        head = record.estimator(model)
        plain = takes_columns(head, encoder)
        steps.append(("columns", _selection(encoder) if plain else _encoding(encoder)))
    else:
        features, coefficients = record.joint().features, record.coefficients([model])[0]
        union, slopes = _features(features, coefficients)
        steps += [("columns", _encoding(encoder)), *([("features", union)] if union else [])]
        head = _head(record, slopes, coefficients[0])
    if cutoff is not None:
        fitted, head = head, FixedThresholdClassifier(head, threshold=cutoff)
        head.set_params(response_method="predict_proba").estimator_ = fitted
    return Pipeline([*steps, ("model", head)])


def _dummy(encoder: Encoder) -> pd.DataFrame:
    cells = {"text": "", "date": pd.Timestamp(0), "number": 0.0, "boolean": 0.0}
    return pd.DataFrame({part.column.name: [cells[part.column.kind]] for part in encoder.parts})


def _selection(encoder: Encoder) -> ColumnTransformer:
    kept = [("kept", "passthrough", [part.column.name for part in encoder.parts])]
    selection = ColumnTransformer(kept, verbose_feature_names_out=False)
    return selection.set_output(transform="pandas").fit(_dummy(encoder))


def _encoding(encoder: Encoder) -> ColumnTransformer:
    """Neighboring columns of one kind share a step, which keeps wide tables fast."""
    runs: list[list[Any]] = []
    for part in encoder.parts:
        if runs and _kind(part) in ("text", "number") and _kind(runs[-1][0]) == _kind(part):
            runs[-1].append(part)
        else:
            runs.append([part])
    names = [f"{_kind(run[0])}_{number}" for number, run in enumerate(runs)]
    columns: list[Any] = [[part.column.name for part in run] for run in runs]
    plan = [(name, "passthrough", own) for name, own in zip(names, columns, strict=True)]
    transformer = ColumnTransformer(plan, sparse_threshold=0).fit(_dummy(encoder))
    # A single name, not in a list, hands `pd.to_datetime` the Series that it needs.
    transformer.transformers = transformer.transformers_ = [
        (name, _step(run), own[0] if _kind(run[0]) == "date" else own)
        for name, run, own in zip(names, runs, columns, strict=True)
    ]
    ends = np.cumsum([0, *(sum(part.width for part in run) for run in runs)]).tolist()
    transformer.output_indices_ |= {n: slice(*ends[at : at + 2]) for at, n in enumerate(names)}
    return transformer


def _kind(part: Scaled | OneHot) -> str:
    if isinstance(part, OneHot):
        return "text"
    return "date" if part.column.kind == "date" else "gappy" if part.gaps else "number"


def _call(function: Any, **keywords: Any) -> FunctionTransformer:
    return FunctionTransformer(function, kw_args=keywords or None)


def _step(run: list[Any]) -> Pipeline:
    if isinstance(run[0], OneHot):
        categories = [np.array(part.categories, dtype=object) for part in run]
        one_hot = OneHotEncoder(categories=categories, handle_unknown="ignore", sparse_output=False)
        one_hot.fit(np.array([[each[0] for each in categories]], dtype=object))
        text = [("text", _call(np.asarray, dtype="str")), ("strip", _call(np.strings.strip))]
        return Pipeline(
            [*text, ("object", _call(np.asarray, dtype="object")), ("one_hot", one_hot)]
        )

    first, dummy = run[0], np.zeros((1, len(run)))
    steps, missing = [], np.nan
    if first.column.kind == "date":
        missing = NOT_A_TIME
        steps = [
            ("parse", _call(pd.to_datetime, format=first.column.date_format, utc=True)),
            ("seconds", _call(np.asarray, dtype="datetime64[s]")),
            ("column", _call(np.expand_dims, axis=1)),
            ("number", _call(np.asarray, dtype="float64")),
        ]
    else:
        # Casting first would choke on pandas' own missing value, which this step knows.
        steps = [("number", _affine(np.ones(len(run)), 0.0, names=[p.column.name for p in run]))]
    imputer = SimpleImputer(missing_values=missing, strategy="median").fit(dummy)
    imputer.statistics_ = np.array([part.fill for part in run])
    scales, shifts = np.array([[part.scale, part.shift] for part in run]).T
    branches = [
        ("scaled", Pipeline([("fill", imputer), ("scale", _affine(scales, shifts, first.clip))]))
    ]
    if first.gaps:
        branches.append(
            ("missing", MissingIndicator(missing_values=missing, features="all").fit(dummy))
        )
    if first.periods:
        repeat = _call(np.repeat, repeats=2 * len(first.periods), axis=1)
        angles = [("fill", imputer), ("repeat", repeat), ("angle", _affine(*first.waves))]
        branches.append(("cycles", Pipeline([*angles, ("sine", _call(np.sin))])))
    steps.append(("double", _call(np.asarray, dtype="float64")))
    return Pipeline([*steps, ("encode", FeatureUnion(branches))])


def _affine(
    scale: np.ndarray, shift: np.ndarray | float, clip: float | None = None, names: Any = None
) -> MinMaxScaler:
    """x * scale + shift, perhaps clipped."""
    dummy = np.zeros((1, len(scale)))
    scaler = MinMaxScaler((-clip, clip), clip=True) if clip else MinMaxScaler()
    scaler.fit(dummy if names is None else pd.DataFrame(dummy, columns=names))
    scaler.scale_, scaler.min_ = scale, shift + np.zeros(len(scale))
    return scaler


def _features(features: FeatureMap, coefficients: np.ndarray) -> tuple[Any, np.ndarray]:
    """The transformer, if one is needed, and the head's (features, C) coefficients for it."""
    own = {name: coefficients[span] for name, span in features.spans.items()}
    dummy = np.zeros((2, features.inputs))
    parts, slopes = [("linear", FunctionTransformer().fit(dummy))], [own["linear"]]

    def on(columns: np.ndarray, transformer: Any) -> ColumnTransformer:
        return ColumnTransformer([("terms", transformer, columns.tolist())]).fit(dummy)

    if polynomial := features.polynomial:
        terms = PolynomialFeatures((2, int(polynomial.degree)), include_bias=False)
        parts.append(("polynomial", on(polynomial.columns, terms)))
        slopes.append(own["polynomial"] * polynomial.scale[:, None])
    if splines := features.splines:
        bases = SplineTransformer(knots=splines.knots, degree=SPLINE_DEGREE)
        parts.append(("splines", on(splines.columns, bases)))
        slopes.append(own["splines"])
    if kernel := features.kernel:
        parts.append(("kernel", _kernel(kernel)))
        slopes.append(kernel.whitening @ own["kernel"])
    if trees := features.trees:
        parts.append(("trees", _leaves(trees, dummy)))
        slopes.append(trees.leaf_values(own["trees"], own["leaves"])[trees.left < 0])
    return FeatureUnion(parts) if len(parts) > 1 else None, np.vstack(slopes)


def _kernel(kernel: Kernel) -> Pipeline:
    """The whitening is part of the head's coefficients."""
    count = len(kernel.landmarks)
    nystroem = Nystroem(gamma=1.0, n_components=1).fit(kernel.landmarks[:1])
    nystroem.set_params(n_components=count).component_indices_ = np.arange(count)
    nystroem.components_, nystroem.normalization_ = kernel.landmarks, np.eye(count)
    steps = [("squash", _call(np.arcsinh)), ("stretch", _affine(kernel.stretch, 0.0))]
    return Pipeline([*steps, ("similarity", nystroem)])


def _leaves(trees: Trees, dummy: np.ndarray) -> RandomTreesEmbedding:
    embedding = RandomTreesEmbedding(n_estimators=1, random_state=0).fit(dummy)
    embedding.set_params(n_estimators=len(trees.compiled)).estimators_ = []
    for tree in trees.compiled:
        member = ExtraTreeRegressor()
        member.tree_, member.n_features_in_, member.n_outputs_ = tree, dummy.shape[1], 1
        embedding.estimators_.append(member)
    leaves = [np.flatnonzero(tree.children_left < 0) for tree in trees.compiled]
    embedding.one_hot_encoder_ = OneHotEncoder(categories=leaves).fit(
        [[each[0] for each in leaves]]
    )
    return embedding


def _head(record: Record, slopes: np.ndarray, intercept: np.ndarray) -> Any:
    if record.summary.classes:
        head = LogisticRegression()
        head.classes_ = np.array(record.summary.classes, dtype=_class_type(record))
        head.coef_, head.intercept_ = np.ascontiguousarray(slopes.T), intercept.copy()
    else:
        head = Ridge(alpha=record.joint().penalty)
        if record.link.name == "log":
            loss = loss_named(record.objectives[0].loss or "")
            head = TweedieRegressor(
                power=loss.power if isinstance(loss, Tweedie) else 1, link="log"
            )
            head.fit(np.zeros((2, 1)), np.ones(2))
        head.coef_, head.intercept_ = slopes[:, 0].copy(), float(intercept[0])
    head.n_features_in_ = len(slopes)
    return head


def _class_type(record: Record) -> type | None:
    return object if isinstance(record.summary.classes[0], str) else None
