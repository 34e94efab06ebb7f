"""Steps 1 and 2, and the joint class, on one set of training rows: the full table or a fold's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mol_core.learning.features.blocks import polynomial_shape
from mol_core.learning.features.encoding import Encoder, fit_encoder
from mol_core.learning.labeling import Labeling, true_labels
from mol_core.learning.models.builtin import BuiltIn
from mol_core.learning.models.estimator import OwnEstimator, check_estimator
from mol_core.learning.models.selection import fit_class
from mol_core.learning.progress import Clock
from mol_core.learning.solvers.solver import Solver
from mol_core.learning.teachers.pseudo_labeling import Faculty, pseudo_label
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Fit:
    """`faculty` is None for supervised training."""

    faculty: Faculty | None
    labeling: Labeling
    joint: BuiltIn | OwnEstimator
    solver: Solver


@dataclass(frozen=True, eq=False)
class Learner:
    """`jobs` and `backend` are joblib's, for the fits of a user's estimator."""

    problem: Problem
    recipe: Recipe
    clock: Clock
    jobs: int = 1
    backend: str | None = None

    @cached_property
    def encoder(self) -> Encoder:
        return fit_encoder(self.problem.table[~self.problem.rows.test], self.problem.features)

    @cached_property
    def encoded(self) -> np.ndarray:
        return self.encoder.transform(self.problem.table, np.float32)

    def check(self) -> None:
        """Refuse what cannot work, before any time is spent."""
        encoded = self.encoded
        if not isinstance(self.recipe.model, str):
            check_estimator(self.recipe.model, self.problem)
        elif self.recipe.model == "polynomial":
            polynomial_shape(encoded, self.recipe.degree)

    def training(self, fold: int | None) -> np.ndarray:
        """(n,) the rows that remain without `fold`, whose rows leave the pool too."""
        return np.asarray(~self.problem.rows.test & (self.problem.rows.fold != fold))

    def fit(self, fold: int | None = None) -> Fit:
        recipe, faculty = self.recipe, None
        if recipe.method == "supervised":
            labeling = true_labels(self.problem, self.training(fold))
        else:
            teacher = recipe.teacher if isinstance(recipe.teacher, str) else "auto"
            with self.clock.timing("teachers"):
                faculty, labeling = pseudo_label(
                    self.problem,
                    self.encoder,
                    self.encoded,
                    self.training(fold),
                    teacher,
                    recipe.seed,
                )
        with self.clock.timing("features and penalty"):
            return self._fit(faculty, labeling)

    def supervised_fit(self, fold: int | None = None) -> Fit:
        return self._fit(None, true_labels(self.problem, self.training(fold)))

    def _fit(self, faculty: Faculty | None, labeling: Labeling) -> Fit:
        problem, recipe = self.problem, self.recipe
        if isinstance(recipe.model, str):
            pool = self.encoded[labeling.rows]
            return Fit(
                faculty,
                labeling,
                *fit_class(problem, pool, labeling, recipe, noisy=faculty is None),
            )
        own = OwnEstimator(
            recipe.model, problem, self.encoder, recipe.seed, self.jobs, self.backend
        )
        return Fit(faculty, labeling, own, own.solver(labeling))

    def row_counts(self, labeling: Labeling) -> np.ndarray:
        """(K,) how many of the full fit's rows each objective has; a class has its share."""
        problem, training, counts = self.problem, self.training(None), []
        for k, objective in enumerate(problem.objectives):
            rows = problem.rows.stands_for
            if self.recipe.method == "supervised":
                rows = 1.0 * (training & problem.labeled(objective.target))
            weights = rows * problem.task_weights[:, problem.task_of[k]]
            total = weights @ problem.balance(objective.target, training)
            share = 1.0 if objective.of_class is None else labeling.size[k] / total
            counts.append(share * rows[weights > 0].sum())
        return np.array(counts)
