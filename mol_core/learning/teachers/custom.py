"""A user's own estimator as a teacher."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from mol_core.learning.adapter import blaming, inputs_for, mean_from, seeded_clone, weight_keyword
from mol_core.learning.features.encoding import Encoder
from mol_core.learning.setup import Setup
from mol_core.learning.teachers.data import teacher_data
from mol_core.learning.teachers.teacher import Teacher, corrected
from mol_core.problem.holding_out.splits import FOLDS, split_units
from mol_core.problem.links import Link, per_class
from mol_core.problem.objectives import Value


def is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


@dataclass(frozen=True, eq=False)
class Custom:
    """`given` says that it came fitted, to the table's own columns."""

    estimator: Any
    given: bool
    encoder: Encoder
    classes: tuple[Value, ...]
    link: Link

    def __call__(self, frame: pd.DataFrame, _: object, rows: np.ndarray) -> np.ndarray:
        with blaming(self.estimator, "teacher"):
            inputs = self._inputs(frame.iloc[rows])
            return mean_from(self.estimator, inputs, self.classes, self.link)

    def _inputs(self, frame: pd.DataFrame) -> Any:
        if not self.given:
            return inputs_for(self.estimator, self.encoder, frame)
        if hasattr(self.estimator, "feature_names_in_"):
            return frame[list(self.estimator.feature_names_in_)]
        return frame[self.encoder.names].to_numpy()


def fit_custom(setup: Setup, training: np.ndarray, t: int, rng: np.random.Generator) -> Teacher:
    """Task t's. Its labeled rows are held out, unless it came fitted."""
    problem, encoder, estimator = setup.problem, setup.encoder, setup.problem.tasks[t].teacher
    rows, data = teacher_data(problem, setup.encoded[:, :0], training, [t])
    shares, everyone = {type(estimator).__name__: 1.0}, np.ones(len(rows), dtype=bool)
    if is_fitted(estimator):
        given = Custom(estimator, True, encoder, problem.classes, problem.link)
        mean = given(problem.table, None, rows)
        return Teacher(given, shares, None, rows, mean, everyone, mean)
    label, weight = data.label, data.weight
    truth = np.array(problem.classes)[per_class(label).argmax(axis=1)] if problem.classes else label
    keyword, seed = weight_keyword(estimator), int(rng.integers(2**31))

    def fit(which: np.ndarray) -> Custom:
        weights = {keyword: weight[which]} if keyword and np.ptp(weight) else {}
        with blaming(estimator, "teacher"):
            inputs = inputs_for(estimator, encoder, problem.table.iloc[rows[which]])
            fitted = seeded_clone(estimator, seed).fit(inputs, truth[which].ravel(), **weights)
        return Custom(fitted, False, encoder, problem.classes, problem.link)

    stratum = np.unique(truth, return_inverse=True)[1] if problem.classes else np.zeros(len(rows))
    fold = split_units(problem.rows.unit[rows], stratum, FOLDS, rng)
    held_out = np.empty(label.shape)
    for number in np.unique(fold):
        held_out[fold == number] = fit(fold != number)(problem.table, None, rows[fold == number])
    factors = problem.class_factors(t, training)
    mean = corrected(held_out, factors)
    return Teacher(fit(everyone), shares, factors, rows, mean, everyone, mean)
