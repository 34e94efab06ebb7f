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
from mol_core.export.steps import (
    Steps,
    call,
    chain,
    keyword_method,
    logit,
    named,
    product,
    refusing,
)
from mol_core.learning.adapter import takes_columns
from mol_core.learning.models.builtin import BuiltIn
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.policies import Candidate, Policy
from mol_core.problem.divergences import divergence
from mol_core.problem.links import EDGE, per_output
from mol_core.problem.losses import loss_named
from mol_core.problem.objectives import Value
from mol_core.problem.support import UNBOUNDED
from mol_core.record.joint_classes.calibration import UNCHANGED, Calibration
from mol_core.record.record import Record

NO_REFIT = (
    "`fit` was called on an exported model, directly or through cross-validation or a search. It "
    "holds a trade-off that a refit would lose. Call `predict` as it is, wrap it in "
    "`FrozenEstimator`, or learn the study again."
)


@config_context(transform_output="default")
def pipeline_of(evaluator: Evaluator, candidate: Candidate) -> Pipeline:
    store, record, (model, policy) = evaluator.store, evaluator.record, candidate
    parameters, calibration = store.parameters([model])[0], evaluator.calibration(model)
    if not isinstance(joint := store.joint(), BuiltIn):
        columns = selection if takes_columns(parameters, record.encoder) else ordered_encoding
        steps = [("columns", columns(record.encoder, record.summary.recipe))]
        if not calibration:
            return _pipeline(record, steps, policy.around(parameters))
        terms = _logits(parameters, record.summary.classes)
        head = _classifier(record.summary.classes, terms, policy, calibration)
        return _pipeline(record, steps, Pipeline([("scores", terms.step), ("calibrated", head)]))
    pipeline = _built_in(record, joint, parameters, policy, calibration)
    if not store.predicts_alike(pipeline, model, calibration):
        versions = record.summary.versions
        raise InputError(
            "These libraries build a pipeline that predicts differently from the study; "
            f"install scikit-learn {versions['scikit-learn']} and pandas {versions['pandas']}."
        )
    return pipeline


def _built_in(
    record: Record,
    joint: BuiltIn,
    coefficients: np.ndarray,
    policy: Policy,
    calibration: Calibration,
) -> Pipeline:
    columns, order = encoding(record.encoder, record.summary.recipe)
    classes = record.summary.classes
    outputs = [f" for {name}" for name in classes] if coefficients.shape[1] > 1 else [""]
    inputs = Inputs(order, record.encoder.feature_names, outputs)
    terms = features_of(joint.features, coefficients, inputs)
    steps = [("columns", columns), *([("features", terms.step)] if terms.step else [])]
    if classes:
        return _pipeline(record, steps, _classifier(classes, terms, policy, calibration))
    return _pipeline(record, steps, _regressor(record, joint, terms))


def _alone(estimator: Any) -> Pipeline:
    """skops stores no method that a class inherits, and a pipeline's are its own."""
    return Pipeline([("model", estimator)])


def _logits(estimator: Any, classes: list[Value]) -> Terms:
    """A step that gives a user's classifier's raw predictions, as the study takes them."""
    order = per_output(estimator.classes_[:, None] == np.array(classes, dtype=object))
    steps = [("chances", call(_alone(estimator).predict_proba)), ("order", product(order))]
    if len(classes) == 2:
        return Terms(chain([*steps, *logit(EDGE)]), [], np.eye(1), np.zeros(1))
    steps += [("within", call(np.clip, a_min=EDGE, a_max=1 - EDGE)), ("logit", call(np.log))]
    return Terms(chain(steps), [], np.eye(len(classes)), np.zeros(len(classes)))


def _pipeline(record: Record, steps: Steps, head: Any) -> Pipeline:
    if any(part.column.renamed for part in record.encoder.parts):
        # scikit-learn finds a column by name only if all names are strings.
        renaming = [("frame", call(pd.DataFrame)), *keyword_method("names", "rename", columns=str)]
        steps = [*((name, named(step, record.encoder.names)) for name, step in renaming), *steps]
    return Pipeline([*steps, ("model", head)], memory=refusing(NO_REFIT))


def _clipped(head: Any, lowest: float, highest: float) -> TransformedTargetRegressor:
    ends = {"a_min": lowest, "a_max": highest}
    clip = FunctionTransformer(inverse_func=np.clip, inv_kw_args=ends, check_inverse=False)
    clipped = TransformedTargetRegressor(Ridge(), transformer=clip, check_inverse=False)
    clipped.fit(np.zeros((2, 1)), np.zeros(2)).set_params(regressor=head).regressor_ = head
    return clipped


def _classifier(
    classes: list[Value], terms: Terms, policy: Policy, calibration: Calibration
) -> Any:
    """Its scores are calibrated, and its `predict` keeps the trade-off."""
    linear = _logistic(classes, terms, calibration)
    if not calibration:
        head = policy.around(linear)
    elif len(classes) == 2:
        head = policy.after(calibration.straight).around(linear)
        if calibration.bend.size:
            bent = _bent(classes, linear, calibration.bend)
            head.predict_proba, head.predict_log_proba = bent.predict_proba, bent.predict_log_proba
    else:
        head = linear
        head.predict = _alone(policy.around(_logistic(classes, terms, UNCHANGED))).predict
    # Around a cutoff, too.
    head.coef_, head.intercept_ = linear.coef_, linear.intercept_
    return head


def _bent(classes: list[Value], linear: LogisticRegression, bend: np.ndarray) -> Pipeline:
    steps = [
        ("line", product(linear.coef_.T)),
        ("bend", call(np.interp, xp=bend[0] - linear.intercept_, fp=bend[1])),
    ]
    head = _logistic(classes, Terms(None, [], np.eye(1), np.zeros(1)), UNCHANGED)
    return Pipeline([("log_odds", chain(steps)), ("probabilities", head)])


def _logistic(classes: list[Value], terms: Terms, calibration: Calibration) -> LogisticRegression:
    head = LogisticRegression()
    head.classes_ = np.array(classes, dtype=object if isinstance(classes[0], str) else None)
    head.coef_ = np.ascontiguousarray(calibration.slope * terms.slopes.T)
    head.intercept_ = calibration.line(np.array(terms.intercept)[None])[0]
    head.n_features_in_ = len(terms.slopes)
    # scikit-learn 1.6 and 1.7 read this.
    head.multi_class = "deprecated"
    return head


def _regressor(record: Record, joint: BuiltIn, terms: Terms) -> Any:
    linear = Ridge(alpha=joint.penalty)
    if record.link.bounded:
        power = divergence(loss_named(record.objectives[0].loss or "")).power
        linear = TweedieRegressor(power=power, link="log").fit(np.zeros((2, 1)), np.ones(2))
    linear.n_features_in_ = len(terms.slopes)
    head = linear if joint.support == UNBOUNDED else _clipped(linear, *joint.support)
    for own in (linear, head):
        own.coef_, own.intercept_ = terms.slopes[:, 0].copy(), float(np.array(terms.intercept)[0])
    return head
