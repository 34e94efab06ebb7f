"""A model as a plain scikit-learn pipeline that takes the raw table.

Each step is fitted on a dummy row, to get whatever state this version of scikit-learn keeps, and
then gets the study's own numbers.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import RandomTreesEmbedding
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge, TweedieRegressor
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    PolynomialFeatures,
    SplineTransformer,
)
from sklearn.tree import ExtraTreeRegressor
from sklearn.tree._tree import NODE_DTYPE, Tree

from mol_core.learning.adapter import takes_columns
from mol_core.learning.features.feature_map import SPLINE_DEGREE, FeatureMap, Kernel
from mol_core.learning.features.trees import Trees
from mol_core.learning.models.builtin import BuiltIn
from mol_core.problem.divergences import divergence
from mol_core.problem.losses import loss_named
from mol_core.problem.support import UNBOUNDED
from mol_core.study.export.cleaning import Steps, call, keyword_method
from mol_core.study.export.column_steps import affine, encoding, selection
from mol_core.study.storage.record import Record


@config_context(transform_output="default")
def built_in_pipeline(
    record: Record, joint: BuiltIn, coefficients: np.ndarray, cutoff: float | None
) -> Pipeline:
    union, slopes = _features(joint.features, coefficients)
    steps = [("columns", encoding(record.encoder, record.summary.recipe))]
    if union:
        steps.append(("features", union.set_output(transform="default")))
    head = _head(record, joint.penalty, slopes, coefficients[0])
    if joint.support != UNBOUNDED:
        head = _clipped(head, *joint.support)
    return _pipeline(record, steps, head, cutoff)


@config_context(transform_output="default")
def estimator_pipeline(record: Record, estimator: Any, cutoff: float | None) -> Pipeline:
    columns = selection if takes_columns(estimator, record.encoder) else encoding
    return _pipeline(
        record, [("columns", columns(record.encoder, record.summary.recipe))], estimator, cutoff
    )


def _pipeline(record: Record, steps: Steps, head: Any, cutoff: float | None) -> Pipeline:
    if any(part.column.renamed for part in record.encoder.parts):
        # scikit-learn finds a column by name only if all names are strings.
        steps = [
            ("frame", call(pd.DataFrame)),
            *keyword_method("names", "rename", columns=str),
            *steps,
        ]
    if cutoff is not None:
        fitted, head = head, FixedThresholdClassifier(head, threshold=cutoff)
        head.set_params(response_method="predict_proba").estimator_ = fitted
    return Pipeline([*steps, ("model", head)])


def _features(features: FeatureMap, coefficients: np.ndarray) -> tuple[Any, np.ndarray]:
    """The transformer, if one is needed, and the head's (features, C) coefficients for it."""
    own = {name: coefficients[span] for name, span in features.spans.items()}
    if features.start is not None:
        own["linear"] = own["linear"] + features.start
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
    steps = [("squash", call(np.arcsinh)), ("stretch", affine(kernel.stretch, 0.0))]
    return Pipeline([*steps, ("similarity", nystroem)])


def _leaves(trees: Trees, dummy: np.ndarray) -> RandomTreesEmbedding:
    """No public interface of scikit-learn builds a tree from its nodes."""
    nodes = np.zeros(len(trees.left), dtype=NODE_DTYPE)
    nodes["left_child"], nodes["right_child"] = trees.left, trees.right
    nodes["feature"], nodes["threshold"] = trees.feature, trees.threshold
    nodes["n_node_samples"] = nodes["weighted_n_node_samples"] = 1
    embedding = RandomTreesEmbedding(n_estimators=1, random_state=0).fit(dummy)
    embedding.set_params(n_estimators=len(trees.free)).estimators_ = []
    for start, stop in pairwise(trees.starts):
        tree = Tree(int(trees.feature.max()) + 1, np.ones(1, dtype=np.intp), 1)
        size = {"max_depth": (stop - start) // 2, "node_count": stop - start}
        values = np.ascontiguousarray(trees.value[start:stop, None, None])
        tree.__setstate__(size | {"nodes": nodes[start:stop], "values": values})
        member = ExtraTreeRegressor()
        member.tree_, member.n_features_in_, member.n_outputs_ = tree, dummy.shape[1], 1
        embedding.estimators_.append(member)
    leaves = [np.flatnonzero(it.tree_.children_left < 0) for it in embedding.estimators_]
    embedding.one_hot_encoder_ = OneHotEncoder(categories=leaves).fit(
        [[each[0] for each in leaves]]
    )
    embedding.one_hot_encoder_.set_output(transform="default")
    return embedding


def _clipped(head: Any, lowest: float, highest: float) -> TransformedTargetRegressor:
    ends = {"a_min": lowest, "a_max": highest}
    clip = FunctionTransformer(inverse_func=np.clip, inv_kw_args=ends, check_inverse=False)
    clipped = TransformedTargetRegressor(Ridge(), transformer=clip, check_inverse=False)
    clipped.fit(np.zeros((2, 1)), np.zeros(2)).set_params(regressor=head).regressor_ = head
    return clipped


def _head(record: Record, penalty: float, slopes: np.ndarray, intercept: np.ndarray) -> Any:
    if classes := record.summary.classes:
        head = LogisticRegression()
        head.classes_ = np.array(classes, dtype=object if isinstance(classes[0], str) else None)
        head.coef_, head.intercept_ = np.ascontiguousarray(slopes.T), intercept.copy()
    else:
        head = Ridge(alpha=penalty)
        if record.link.bounded:
            power = divergence(loss_named(record.objectives[0].loss or "")).power
            head = TweedieRegressor(power=power, link="log")
            head.fit(np.zeros((2, 1)), np.ones(2))
        head.coef_, head.intercept_ = slopes[:, 0].copy(), float(intercept[0])
    head.n_features_in_ = len(slopes)
    return head
