"""Steps of scikit-learn that hold given numbers, and load in its older versions too.

Each is fitted on a dummy row, to get whatever state this version keeps, and then gets its numbers.
skops trusts scikit-learn's estimators and NumPy's ufuncs by itself, so these serve where they can.
"""

import operator
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction import DictVectorizer
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler
from sklearn.utils.validation import check_is_fitted

Steps = list[tuple[str, Any]]


def call(function: Any, **keywords: Any) -> FunctionTransformer:
    return FunctionTransformer(function, kw_args=keywords or None)


def method(name: str, *arguments: Any) -> FunctionTransformer:
    """No keywords, because skops loses them."""
    return FunctionTransformer(operator.methodcaller(name, *arguments))


def keyword_method(step: str, name: str, **keywords: Any) -> Steps:
    method = call(operator.attrgetter(name))
    return [(f"{step}_method", method), (step, call(operator.call, **keywords))]


def affine(scale: np.ndarray, shift: np.ndarray | float, clip: float | None = None) -> MinMaxScaler:
    """x * scale + shift, perhaps clipped."""
    scaler = MinMaxScaler((-clip, clip), clip=True) if clip else MinMaxScaler()
    scaler.fit(np.zeros((1, len(scale))))
    scaler.scale_, scaler.min_ = scale, shift + np.zeros(len(scale))
    return scaler


def logit(edge: float) -> Steps:
    """Of one column, which is first kept so far from 0 and 1."""
    within = affine(np.array([2.0]), -1.0, 1 - 2 * edge)
    return [("within", within), ("half", call(np.arctanh)), ("logit", affine(np.array([2.0]), 0.0))]


def product(matrix: np.ndarray) -> TruncatedSVD:
    """x @ matrix."""
    step = TruncatedSVD(matrix.shape[1])
    step.components_ = np.ascontiguousarray(matrix.T, dtype=float)
    step.n_features_in_ = len(matrix)
    return step


def kernel_sum(points: np.ndarray, amounts: np.ndarray, **kernel: Any) -> Nystroem:
    """kernel(x, points) @ amounts."""
    step = Nystroem(gamma=1.0, n_components=1, **kernel).fit(points[:1])
    step.set_params(n_components=len(points)).component_indices_ = np.arange(len(points))
    step.components_, step.normalization_ = points, np.ascontiguousarray(amounts.T)
    return step


def filling(missing: Any, fills: np.ndarray, marked: Sequence[int] = ()) -> SimpleImputer:
    """Cells have the type of `fills`. Each `marked` column's gaps are a column after the others."""
    imputer = SimpleImputer(
        missing_values=missing,
        strategy="constant",
        fill_value=fills[0],
        keep_empty_features=True,
        add_indicator=bool(len(marked)),
    )
    dummy = np.zeros((2, len(fills)), dtype=fills.dtype)
    dummy[0, list(marked)] = missing
    imputer.fit(dummy).statistics_ = fills
    if imputer.indicator_:
        pinned(imputer.indicator_).error_on_new = False
    return imputer


def by_columns(plan: list[tuple[str, Any, Any]], dummy: Any, output: str) -> ColumnTransformer:
    transformer = ColumnTransformer(plan, sparse_threshold=0, verbose_feature_names_out=False)
    # scikit-learn 1.6 to 1.8 read this.
    transformer.force_int_remainder_cols = "deprecated"
    return transformer.set_output(transform=output).fit(dummy)


def pinned(step: Any) -> Any:
    """It passes arrays on, whatever `sklearn.set_config` says."""
    # A union would hand the setting down to a vectorizer, which takes none.
    owner = TransformerMixin if isinstance(step, FeatureUnion) else type(step)
    return owner.set_output(step, transform="default")


def chain(steps: Steps) -> Pipeline:
    return Pipeline([(name, pinned(step)) for name, step in steps])


def named(step: Any, names: Sequence[str]) -> Any:
    """Only a vectorizer gives names of its own choosing, so the step borrows that method."""
    holder = DictVectorizer()
    holder.feature_names_ = list(names)
    step.get_feature_names_out = holder.get_feature_names_out
    return step


def refusing(message: str) -> SimpleNamespace:
    """As a pipeline's `memory`, it makes `fit` raise this before a step changes, in a clone too.

    `fit` first asks it to cache a function. No other check of scikit-learn's takes a whole message.
    `format` takes whatever arguments `cache` gets, and its lookup of a missing key runs the check.
    A pipeline in its place would reword the error, before scikit-learn 1.8.
    """
    raising: dict[str, None] = defaultdict(partial(check_is_fitted, Ridge(), msg=message))
    return SimpleNamespace(cache=partial("{0[refit]}".format, raising))
