"""How a user's own estimator meets the table, as a teacher or as the joint class."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from mol_core.errors import InputError, cause_of
from mol_core.learning.features.encoding import Encoder, OneHot, Scaled
from mol_core.problem.links import EDGE, Link, per_output
from mol_core.problem.objectives import Value


def takes_columns(estimator: Any, encoder: Encoder) -> bool:
    """Whether it gets the feature columns as they are, and not encoded.

    It does if they are numbers without gaps, or if it has a ColumnTransformer for them.
    """
    steps = [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else []
    return any(isinstance(step, ColumnTransformer) for step in steps) or all(
        isinstance(part, Scaled) and part.column.kind != "date" and not part.gaps
        for part in encoder.parts
    )


def inputs_for(estimator: Any, encoder: Encoder, frame: pd.DataFrame) -> Any:
    if not takes_columns(estimator, encoder):
        return encoder.transform(frame)
    # A vectorizer takes no missing text, so that is an empty one.
    return frame[encoder.names].fillna({part.column.name: "" for part in encoder.words})


def model_inputs(estimator: Any, encoder: Encoder, frame: pd.DataFrame) -> Any:
    """Unlike a teacher, a model is exported, so it is shown no rare category."""
    inputs = inputs_for(estimator, encoder, frame)
    for part in encoder.parts if isinstance(inputs, pd.DataFrame) else ():
        if isinstance(part, OneHot):
            inputs[part.column.name] = part.without_rare(inputs[part.column.name])
    return inputs


def weight_keyword(estimator: Any) -> str | None:
    """The keyword under which `fit` takes row weights, if it does."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = weight_keyword(last)
        return inner and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def seeded_clone(estimator: Any, seed: int) -> Any:
    fresh = clone(estimator)
    unset = [k for k, v in fresh.get_params().items() if k.endswith("random_state") and v is None]
    return fresh.set_params(**dict.fromkeys(unset, seed))


def mean_from(estimator: Any, inputs: Any, classes: tuple[Value, ...], link: Link) -> np.ndarray:
    """(n, C) predicted means, inside the link's range."""
    if not is_classifier(estimator):
        mean = np.asarray(estimator.predict(inputs), dtype=float).reshape(len(inputs), -1)
    elif classes:
        known = [classes.index(value) for value in estimator.classes_.tolist()]
        every = np.zeros((len(inputs), len(classes)))
        every[:, known] = estimator.predict_proba(inputs)
        mean = per_output(every)
    else:
        raise ValueError("it is a classifier, and the target is a number")
    if mean.shape[1] != (len(classes) if len(classes) > 2 else 1) or not np.isfinite(mean).all():
        raise ValueError("it must predict one finite number, or a probability per class")
    return np.clip(mean, link.low + EDGE, link.high - EDGE)


@contextmanager
def blaming(estimator: Any, role: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, CancelledError):
        raise
    except Exception as error:
        raise InputError(
            f"{type(estimator).__name__} failed as the {role} ({cause_of(error)}); pass an "
            "estimator that suits this table and loss, or change what it objects to."
        ) from error
