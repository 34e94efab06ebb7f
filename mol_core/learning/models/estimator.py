"""A user's own estimator as the joint class: one fit per trade-off."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import joblib
import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from mol_core.errors import InputError
from mol_core.learning.adapter import blaming, mean_from, model_inputs, seeded_clone, weight_keyword
from mol_core.learning.features.encoding import Encoder
from mol_core.learning.labeling import Labeling
from mol_core.learning.models.joint import Leader, Solve
from mol_core.learning.solvers.solver import Solutions
from mol_core.problem.links import per_class
from mol_core.problem.problem import Problem

# A copy of a row with less weight than this, where the mean is 1, only costs time.
NO_WEIGHT = 1e-9


@dataclass(frozen=True, eq=False)
class OwnEstimator:
    """A model is a fitted clone. `backend` is joblib's, or None for its default."""

    template: Any
    problem: Problem
    encoder: Encoder
    seed: int
    jobs: int = 1
    backend: str | None = None
    parallel: ClassVar[bool] = True
    models_are_arrays: ClassVar[bool] = False

    def check(self) -> None:
        estimator, classes = self.template, self.problem.classes
        if weight_keyword(estimator) is None:
            raise InputError(
                f"{self.name}.fit takes no sample_weight, which is how a trade-off reaches it; "
                "choose an estimator that does."
            )
        lacks_chances = classes and not hasattr(estimator, "predict_proba")
        if bool(classes) != is_classifier(estimator) or lacks_chances:
            wanted = "a classifier with predict_proba" if classes else "a regressor"
            raise InputError(f"{self.name} cannot minimize this study's loss; pass {wanted}.")
        if len({loss.key for loss in self.problem.losses}) > 1:
            raise InputError(
                f"{self.name} has one loss; use the same for all objectives, or a built-in model."
            )

    @property
    def name(self) -> str:
        return type(self.template).__name__

    def predict(self, models: np.ndarray, frame: pd.DataFrame) -> np.ndarray:
        return self.on_inputs(models, model_inputs(self.template, self.encoder, frame))

    def on_inputs(self, models: np.ndarray, inputs: Any) -> np.ndarray:
        link, classes = self.problem.link, self.problem.classes
        with blaming(self.template, "model"):
            means = [mean_from(model, inputs, classes, link) for model in models]
        return np.stack([link.raw(mean) for mean in means], axis=2)

    def fit(self, labeling: Labeling, *, noisy: bool) -> tuple[Self, "EstimatorSolver"]:
        return self, EstimatorSolver(self, labeling)

    def rivals(self, labeling: Labeling, leader: Leader) -> tuple[Self, Solve]:
        return self, EstimatorSolver(self, labeling).fit


@dataclass(frozen=True, eq=False)
class EstimatorSolver:
    joint: OwnEstimator
    labeling: Labeling
    convex: bool = False
    cheap: bool = False

    @property
    def _pool(self) -> Any:
        rows = self.joint.problem.table.iloc[self.labeling.rows]
        return model_inputs(self.joint.template, self.joint.encoder.on_pool, rows)

    def fit(self, weights: np.ndarray) -> np.ndarray:
        joint, labeling = self.joint, self.labeling
        fresh = seeded_clone(joint.template, joint.seed)
        arguments = (fresh, self._pool, joint.problem.classes)
        # On a cluster, every worker takes part.
        jobs = -1 if joint.backend else joint.jobs
        with joblib.parallel_config(joint.backend or "loky"), blaming(joint.template, "model"):
            fitted = joblib.Parallel(n_jobs=jobs)(
                joblib.delayed(_fit_one)(*arguments, *labeling.mixed(row)) for row in weights
            )
        # An ensemble is a sequence, which np.array would take apart.
        return np.fromiter(fitted, dtype=object, count=len(fitted))

    def solve(self, weights: np.ndarray, slack: float | np.ndarray = 0.0) -> Solutions:
        models = self.fit(weights)
        distances = self.labeling.distances(self.joint.on_inputs(models, self._pool))
        risks = self.labeling.floor + np.maximum(distances, 0)
        return Solutions(weights, risks, np.full(len(weights), np.inf), models)


def _fit_one(
    template: Any, inputs: Any, classes: tuple[Any, ...], amount: np.ndarray, label: np.ndarray
) -> Any:
    """A Bregman loss is linear in the label, so each row needs only its objectives' mean label."""
    amount = amount / amount.mean()
    if classes:
        # A soft label is one copy of the row per class, weighted by that class's probability.
        copies = amount[:, None] * per_class(label)
        rows, of_class = np.nonzero(copies > NO_WEIGHT)
        inputs = inputs.iloc[rows] if hasattr(inputs, "iloc") else inputs[rows]
        label, amount = np.array(classes)[of_class], copies[rows, of_class]
    keywords = {str(weight_keyword(template)): amount}
    return seeded_clone(template, 0).fit(inputs, label.ravel(), **keywords)
