"""A model as a plain scikit-learn pipeline that takes the raw table."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, Ridge, TweedieRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from mol_core.errors import InputError
from mol_core.export.column_steps import encoding, ordered_encoding, selection
from mol_core.export.feature_steps import Inputs, Terms, features_of
from mol_core.export.steps import Steps, call, keyword_method, named
from mol_core.learning.adapter import takes_columns
from mol_core.learning.models.builtin import BuiltIn
from mol_core.measures.policies import Candidate
from mol_core.problem.divergences import divergence
from mol_core.problem.losses import loss_named
from mol_core.problem.support import UNBOUNDED
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.record import Record

# As a pipeline's `memory`, this makes `fit` raise before it changes a step, and is in the error.
NO_REFIT = ("This model holds a trade-off that a refit would lose. Learn the study again.",)


@config_context(transform_output="default")
def pipeline_of(store: ModelStore, candidate: Candidate) -> Pipeline:
    record, parameters = store.record, store.parameters([candidate.model])[0]
    if not isinstance(joint := store.joint(), BuiltIn):
        columns = selection if takes_columns(parameters, record.encoder) else ordered_encoding
        steps = [("columns", columns(record.encoder, record.summary.recipe))]
        return _pipeline(record, steps, candidate.policy.around(parameters))
    pipeline, versions = _built_in(record, joint, parameters, candidate), record.summary.versions
    if not store.predicts_alike(pipeline, candidate.model):
        raise InputError(
            "These libraries build a pipeline that predicts differently from the study; "
            f"install scikit-learn {versions['scikit-learn']} and pandas {versions['pandas']}."
        )
    return pipeline


def _built_in(
    record: Record, joint: BuiltIn, coefficients: np.ndarray, candidate: Candidate
) -> Pipeline:
    columns, order = encoding(record.encoder, record.summary.recipe)
    classes = record.summary.classes
    outputs = [f" for {name}" for name in classes] if coefficients.shape[1] > 1 else [""]
    inputs = Inputs(order, record.encoder.feature_names, outputs)
    terms = features_of(joint.features, coefficients, inputs)
    steps = [("columns", columns), *([("features", terms.step)] if terms.step else [])]
    linear = _head(record, joint.penalty, terms)
    head = linear if joint.support == UNBOUNDED else _clipped(linear, *joint.support)
    head = candidate.policy.around(head)
    # Around a cutoff or a clip, too.
    head.coef_, head.intercept_ = linear.coef_, linear.intercept_
    return _pipeline(record, steps, head)


def _pipeline(record: Record, steps: Steps, head: Any) -> Pipeline:
    if any(part.column.renamed for part in record.encoder.parts):
        # scikit-learn finds a column by name only if all names are strings.
        renaming = [("frame", call(pd.DataFrame)), *keyword_method("names", "rename", columns=str)]
        steps = [*((name, named(step, record.encoder.names)) for name, step in renaming), *steps]
    return Pipeline([*steps, ("model", head)], memory=NO_REFIT)


def _clipped(head: Any, lowest: float, highest: float) -> TransformedTargetRegressor:
    ends = {"a_min": lowest, "a_max": highest}
    clip = FunctionTransformer(inverse_func=np.clip, inv_kw_args=ends, check_inverse=False)
    clipped = TransformedTargetRegressor(Ridge(), transformer=clip, check_inverse=False)
    clipped.fit(np.zeros((2, 1)), np.zeros(2)).set_params(regressor=head).regressor_ = head
    return clipped


def _head(record: Record, penalty: float, terms: Terms) -> Any:
    slopes, intercept = terms.slopes, np.array(terms.intercept)
    if classes := record.summary.classes:
        head = LogisticRegression()
        head.classes_ = np.array(classes, dtype=object if isinstance(classes[0], str) else None)
        head.coef_, head.intercept_ = np.ascontiguousarray(slopes.T), intercept
        # scikit-learn 1.6 and 1.7 read this.
        head.multi_class = "deprecated"
    else:
        head = Ridge(alpha=penalty)
        if record.link.bounded:
            power = divergence(loss_named(record.objectives[0].loss or "")).power
            head = TweedieRegressor(power=power, link="log")
            head.fit(np.zeros((2, 1)), np.ones(2))
        head.coef_, head.intercept_ = slopes[:, 0].copy(), float(intercept[0])
    head.n_features_in_ = len(slopes)
    return head
