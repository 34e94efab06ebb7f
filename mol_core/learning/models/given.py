"""A model that the user has already, as a column of its predictions. Ours learn a correction."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from mol_core.errors import InputError, Option
from mol_core.learning.features.encoding import Encoder, OneHot, Scaled, scaled
from mol_core.learning.features.part import Part
from mol_core.problem.links import EDGE
from mol_core.problem.problem import Problem
from mol_core.problem.sought import sought_class
from mol_core.problem.values import cell_among

# Larger scores are no log odds.
LARGEST_LOGIT = 50.0
# Under a log link, a prediction of 0 counts as this share of the mean.
LEAST = 1e-4
# Theirs is followed however far out it lies, in standard deviations.
FAR = 1e6
# The logit of a class that is predicted with no chance beside it.
NAMED = 3.0
# In standard errors.
CLEAR = 2.0


@dataclass(frozen=True, eq=False)
class Given:
    """Its raw predictions are encoded @ `slopes` (d, C) + `constant` (C,)."""

    slopes: np.ndarray
    constant: np.ndarray

    def __call__(self, encoded: np.ndarray) -> np.ndarray:
        own = np.flatnonzero(self.slopes.any(axis=1))
        return np.asarray(encoded[:, own].astype(float) @ self.slopes[own] + self.constant)


def with_given_part(problem: Problem, encoder: Encoder, seen: np.ndarray) -> Encoder:
    """With that column, if there is one, encoded on the scale of raw predictions."""
    if (name := problem.asked.get("build_on")) is None:
        return encoder
    part = _part(problem, problem.table[name], seen)
    return Encoder(tuple(part if own.column.name == name else own for own in encoder.parts))


def _part(problem: Problem, cells: pd.Series, seen: np.ndarray) -> Part:
    column, link, option = problem.columns[str(cells.name)], problem.link, Option("build_on")
    if empty := np.count_nonzero(cells.isna() & problem.any_label):
        raise InputError(
            f"{column.name!r} is empty on {empty:,} labeled rows, and a model needs it to start "
            f"from; fill them in, or drop {option}."
        )
    if column.kind == "text" and problem.classes:
        known = list(cells.dropna().unique())
        names = tuple(cell_among(each, known, column) for each in problem.classes)
        if set(known) <= set(names):
            return OneHot(column, names)
    elif column.kind in ("number", "boolean") and problem.outputs > 1:
        raise InputError(
            f"Among {len(problem.classes)} classes, {option} takes the predicted class. If "
            f"{column.name!r} numbers it, add {Option('text', column.name)}."
        )
    elif column.kind in ("number", "boolean") and not (link.name == "log" and cells.min() < 0):
        if link.name == "log":
            part = scaled(cells[seen], column, "log", LEAST * float(cells[seen].mean()) or LEAST)
        elif problem.classes and cells.dropna().between(0, 1).all():
            part = scaled(cells[seen], column, "logit", EDGE)
        else:
            part = scaled(cells[seen], column)
        return replace(part, clip=FAR, gaps=False, periods=())
    wanted = "predictions, in the target's units"
    if problem.classes:
        wanted = "predicted classes" + ", probabilities or scores" * (problem.outputs == 1)
    raise InputError(
        f"{column.name!r} does not suit this study; {option} takes a model's {wanted}."
    )


def given_of(
    problem: Problem, encoder: Encoder, encoded: np.ndarray, training: np.ndarray
) -> Given | None:
    """Only the `training` labels tell which class a score is about, and what its units mean."""
    if (name := problem.asked.get("build_on")) is None:
        return None
    slopes, span = np.zeros((encoder.width, problem.outputs)), encoder.span(name)
    part = encoder.parts[encoder.source[span.start]]
    if isinstance(part, OneHot):
        slopes[span] = NAMED * (np.eye(part.width) if part.width > 2 else np.array([[-1], [1]]))
        return Given(slopes, np.zeros(problem.outputs))
    assert isinstance(part, Scaled)
    slope = 1 / part.scale if part.scale else 0.0
    constant = -part.shift * slope if part.scale else part.linked(np.array([part.fill]))[0]
    if problem.classes:
        rows = np.flatnonzero(training & problem.any_label)
        own, label = encoded[rows, span].astype(float), problem.labels[problem.targets[0]][rows, 0]
        cells = problem.table[name]
        if part.link or -LARGEST_LOGIT < cells.min() < 0 < cells.max() < LARGEST_LOGIT:
            sign = _sign(problem, own[:, 0], label)
            slope, constant = sign * slope, sign * constant
        elif label.std():
            weights = problem.pooled_label_weights(training)[rows]
            fitted = LogisticRegression().fit(own, label, weights / weights.mean())
            slope, constant = fitted.coef_.item(), fitted.intercept_.item()
        else:
            slope = constant = 0.0
    slopes[span] = slope
    return Given(slopes, np.array([constant]))


def _sign(problem: Problem, score: np.ndarray, label: np.ndarray) -> int:
    """-1 if it is about the first class. It is about the class sought, unless the labels object."""
    covariance = (label - label.mean()) @ score
    if abs(covariance) > CLEAR * label.std() * score.std() * np.sqrt(len(label)):
        return int(np.sign(covariance))
    return -1 if sought_class(problem) == 0 else 1
