"""The algorithm: fit teachers, pseudo-label, solve the Pareto set, and measure it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from mol_core.learning.algorithm import Fit, Learner
from mol_core.learning.cover.covering import Cover, Plan, cover
from mol_core.learning.labeling import Labeling
from mol_core.learning.measuring.baselines import (
    CONSTANT,
    TEACHER,
    column_predictions,
    own_predictions,
)
from mol_core.learning.measuring.held_out import BAND_MODELS, Judged, Part, Tally, joined
from mol_core.learning.models.builtin import BuiltIn
from mol_core.learning.models.estimator import OwnEstimator
from mol_core.learning.progress import Progress
from mol_core.learning.solvers.iterative import sharing_passes
from mol_core.learning.solvers.quadratic import QuadraticSolver
from mol_core.learning.solvers.solver import Joint, log_ratios, spread
from mol_core.learning.streaming import Summer, whole_pool
from mol_core.learning.workers import Workers
from mol_core.tables import Partition

# Trade-offs on the supervised front, beside the corners and the presets' weighted sums.
SUPERVISED_MODELS = 9


@dataclass(frozen=True, eq=False)
class Measured:
    """Losses on the judged rows, the band's critical values, and perhaps (n, C, M) predictions."""

    tally: Tally
    critical: np.ndarray
    predictions: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Fold:
    """One measured fit: `number` is None if it is the full fit, judged on a test table."""

    number: int | None
    labeling: Labeling
    joint: BuiltIn | OwnEstimator
    models: np.ndarray
    tally: Tally
    parts: list[Part]


@dataclass(frozen=True, eq=False)
class Outcome:
    """`baselines` has (n, K, C) raw predictions by name. `streamed`: the whole pool counts."""

    full: Fit
    plan: Plan
    cover: Cover
    folds: list[Fold]
    measured: Measured
    supervised_weights: np.ndarray
    supervised: Measured
    baselines: dict[str, np.ndarray]
    baselines_measured: Measured
    streamed: bool


class Run:
    def __init__(
        self, learner: Learner, partitions: Sequence[Partition], workers: Workers, report: Progress
    ) -> None:
        self.learner, self.partitions = learner, partitions
        self.workers, self.report = workers, report
        self.problem, self.recipe, self.clock = learner.problem, learner.recipe, learner.clock
        self.judged = Judged(self.problem)
        self.own_estimator = not isinstance(self.recipe.model, str)
        self.folds: list[int | None] = [None]
        if not self.problem.tested:
            self.folds = np.unique(self.judged.fold).tolist()

    def __call__(self) -> Outcome:
        baselines = {name: column_predictions(self.judged, name) for name in self.recipe.baseline}
        numbers = list(dict.fromkeys([None, *self.folds]))
        tasks: list[Callable[[], Any]] = [partial(self._fit, number) for number in numbers]
        fitted = self._each(tasks, "Fitting teachers and features", 0.05, 0.55)
        fits = {number: fit for number, (fit, _) in zip(numbers, fitted, strict=True)}
        own = [predictions for _, predictions in fitted if predictions]
        del fitted

        full, streamed = fits[None], self._can_stream(fits[None])
        if streamed:
            full = fits[None] = self._stream(full)
        self.report("Solving the trade-offs", 0.6)
        plan = self._plan(full.labeling)
        with self.clock.timing("solving"), sharing_passes(full.solver, self.workers.map) as solver:
            covered = cover(solver, plan)
        compared = self._compared(covered)
        weights = covered.solutions.weights[compared]

        # The longer tasks go first, so that the threads end together.
        rivaled = self.folds if self.recipe.method != "supervised" else []
        tasks = [partial(self._supervise, number, weights) for number in rivaled]
        tasks += [partial(self._measure, n, fits.pop(n), covered) for n in self.folds]
        results = self._each(tasks, "Measuring on held-out labels", 0.7, 0.95)
        rivals, folds = results[: len(rivaled)], results[len(rivaled) :]
        rivals = rivals or [
            self._parts(fold.number, fold.joint, fold.models[compared]) for fold in folds
        ]

        with self.clock.timing("bands"):
            order = np.argsort(np.concatenate([self.judged.held(number) for number in self.folds]))
            merged = {name: np.concatenate([each[name] for each in own])[order] for name in own[0]}
            baselines = merged | {_distinct(name): raw for name, raw in baselines.items()}
            return Outcome(
                full=full,
                plan=plan,
                cover=covered,
                folds=folds,
                measured=self._front_measured(folds, covered),
                supervised_weights=weights,
                supervised=self._measured_from([part for parts in rivals for part in parts]),
                baselines=baselines,
                baselines_measured=self._baselines_measured(baselines),
                streamed=streamed,
            )

    def _each(
        self, tasks: list[Callable[[], Any]], stage: str, start: float, end: float
    ) -> list[Any]:
        """A user's estimator brings its own parallelism, so its fits take turns."""

        def call(at: int) -> Any:
            task = tasks[at]
            # A finished task must not keep its solver's arrays alive.
            tasks[at] = tuple
            return task()

        self.report(stage, start)
        results = []
        for result in (map if self.own_estimator else self.workers.map)(call, range(len(tasks))):
            results.append(result)
            self.report(stage, start + (end - start) * len(results) / len(tasks))
        return results

    def _fit(self, fold: int | None) -> tuple[Fit, dict[str, np.ndarray]]:
        fit = self.learner.fit(fold)
        if fold not in self.folds:
            return fit, {}
        with self.clock.timing("teachers"):
            own = own_predictions(self.learner, fit, fold, self.judged.rows[self.judged.held(fold)])
        return fit if fold is None else replace(fit, faculty=None), own

    def _can_stream(self, full: Fit) -> bool:
        quadratic = isinstance(full.solver, QuadraticSolver)
        return self.problem.sampled and quadratic and full.faculty is not None

    def _stream(self, full: Fit) -> Fit:
        """Replace the sample's moments by the whole pool's."""
        assert full.faculty and isinstance(full.joint, BuiltIn)
        problem, features = self.problem, full.joint.features
        center = float(full.labeling.mean_label(np.ones(len(problem.names)))[0, 0])
        tasks = tuple(replace(task, teacher=None) for task in problem.tasks)
        summer = Summer(
            tasks, problem.columns, self.learner.encoder, full.faculty, features, center
        )

        def report(rows: int) -> None:
            self.report("Pseudo-labeling the whole pool", 0.55 + 0.05 * rows / problem.pool_size)

        with self.clock.timing("streaming"):
            moments = whole_pool(summer, self.partitions, self.workers, report)
        # The penalty was tuned for the sample, and must pull no harder per row on the whole pool.
        # It falls with the group that gained least, which still needs it most.
        rows = [
            problem.rows.stands_for[full.labeling.rows][own > 0] for own in full.labeling.mass.T
        ]
        joint = replace(full.joint, penalty=full.joint.penalty / min(each.mean() for each in rows))
        solver = QuadraticSolver(moments, full.labeling.floor, joint.penalty)
        return replace(full, joint=joint, solver=solver)

    def _plan(self, labeling: Labeling) -> Plan:
        rows = self.learner.row_counts(labeling)
        return Plan(
            shares=rows / rows.sum(),
            order=self.problem.order,
            classes=tuple(objective.of_class for objective in self.problem.objectives),
            min_weight=self.recipe.min_weight,
            max_models=self.recipe.max_models,
            tolerance=self.recipe.tolerance,
            seed=self.recipe.seed,
        )

    def _compared(self, covered: Cover) -> np.ndarray:
        risks = covered.scales.apply(covered.solutions.risks, "range")
        always = [*range(risks.shape[1]), *covered.presets.values()]
        chosen = np.unique([*always, *spread(risks, SUPERVISED_MODELS)])
        return np.asarray(chosen[np.lexsort(-covered.solutions.weights[chosen].T[::-1])])

    def _parts(self, fold: int | None, joint: Joint, models: np.ndarray) -> Iterator[Part]:
        return self.judged.parts(fold, joint, models, self.learner.encoder)

    def _measure(self, fold: int | None, fit: Fit, covered: Cover) -> Fold:
        with self.clock.timing("measuring"):
            solved = covered.solutions
            models = solved.models if fold is None else fit.solver.fit(solved.weights)
            parts = list(self._parts(fold, fit.joint, models)) if self.own_estimator else []
            tally = self.judged.tally(parts or self._parts(fold, fit.joint, models))
        return Fold(fold, fit.labeling, fit.joint, models, tally, parts)

    def _supervise(self, fold: int | None, weights: np.ndarray) -> list[Part]:
        with self.clock.timing("supervised front"):
            fit = self.learner.supervised_fit(fold)
            return list(self._parts(fold, fit.joint, fit.solver.fit(weights)))

    def _front_measured(self, folds: list[Fold], covered: Cover) -> Measured:
        tally = reduce(add, (fold.tally for fold in folds))
        models = spread(log_ratios(covered.solutions.weights), BAND_MODELS)
        parts = [part for fold in folds for part in fold.parts]
        critical = tally.critical_values(models, self.recipe.seed)
        return Measured(tally, critical, joined(parts) if parts else None)

    def _measured_from(self, parts: list[Part]) -> Measured:
        tally = self.judged.tally(parts)
        critical = tally.critical_values(np.arange(len(tally.risks)), self.recipe.seed)
        return Measured(tally, critical, joined(parts))

    def _baselines_measured(self, baselines: dict[str, np.ndarray]) -> Measured:
        raw, everyone = np.stack(list(baselines.values()), axis=3), np.arange(len(self.judged.rows))
        each = [self.judged.tally([(everyone, raw[:, k])]) for k in range(raw.shape[1])]
        tally = Tally([own.losses[k] for k, own in enumerate(each)], each[0].weights)
        return Measured(tally, tally.critical_values(np.arange(len(baselines)), self.recipe.seed))


def _distinct(column: str) -> str:
    return f"column {column}" if column in (CONSTANT, TEACHER) else column
