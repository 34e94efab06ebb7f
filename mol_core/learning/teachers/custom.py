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
from mol_core.problem.holding_out.splits import FOLDS, split_units
from mol_core.problem.links import Link, per_class
from mol_core.problem.objectives import Value
from mol_core.problem.problem import Task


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

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        with blaming(self.estimator, "teacher"):
            return mean_from(self.estimator, self._inputs(frame), self.classes, self.link)

    def _inputs(self, frame: pd.DataFrame) -> Any:
        if not self.given:
            return inputs_for(self.estimator, self.encoder, frame)
        if hasattr(self.estimator, "feature_names_in_"):
            return frame[list(self.estimator.feature_names_in_)]
        return frame[self.encoder.names].to_numpy()


def fit_custom(
    setup: Setup, task: Task, rows: np.ndarray, weight: np.ndarray, rng: np.random.Generator
) -> tuple[Custom, np.ndarray]:
    """The teacher, and its (n, C) means on the labeled `rows`, each held out if it can be."""
    problem, encoder = setup.problem, setup.encoder
    frame, link = problem.table.iloc[rows], problem.link
    if is_fitted(task.teacher):
        given = Custom(task.teacher, True, encoder, problem.classes, link)
        return given, given(frame)
    label = problem.labels[task.target][rows]
    truth = np.array(problem.classes)[per_class(label).argmax(axis=1)] if problem.classes else label
    keyword, seed = weight_keyword(task.teacher), int(rng.integers(2**31))

    def fit(which: np.ndarray) -> Custom:
        weights = {keyword: weight[which]} if keyword and np.ptp(weight) else {}
        with blaming(task.teacher, "teacher"):
            inputs = inputs_for(task.teacher, encoder, frame[which])
            fitted = seeded_clone(task.teacher, seed).fit(inputs, truth[which].ravel(), **weights)
        return Custom(fitted, False, encoder, problem.classes, link)

    stratum = np.unique(truth, return_inverse=True)[1] if problem.classes else np.zeros(len(rows))
    fold = split_units(problem.rows.unit[rows], stratum, FOLDS, rng)
    held_out = np.empty(label.shape)
    for number in np.unique(fold):
        held_out[fold == number] = fit(fold != number)(frame[fold == number])
    return fit(np.ones(len(rows), dtype=bool)), held_out
