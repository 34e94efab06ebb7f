"""Run the algorithm on the full table and on every split, with threads, a clock and progress.

The calling thread learns the front. The splits start beside it, and each waits at its last step
for the weights that the front chose.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from mol_core.front.presets import BALANCED
from mol_core.learning.algorithm import ALGORITHMS, supervised
from mol_core.learning.cover.covering import Cover, cover
from mol_core.learning.cover.settings import CoverSettings
from mol_core.learning.measuring.band import BAND_MODELS, LossSums
from mol_core.learning.measuring.baselines import column_predictions, named, own_predictions
from mol_core.learning.measuring.held_out import HeldOutRows, Scored, refit_and_score
from mol_core.learning.models.joint import Fit, Joint, ParetoSet
from mol_core.learning.progress import Clock, Progress
from mol_core.learning.setup import Setup
from mol_core.learning.solvers.iterative import in_threads
from mol_core.learning.solvers.solver import log_ratios, spread
from mol_core.learning.streaming import on_whole_pool
from mol_core.learning.teachers.sides import blurred_labels
from mol_core.learning.workers import Result, Workers
from mol_core.problem.holding_out.splits import FULL, Split
from mol_core.problem.preparing.pool import Mapper
from mol_core.tables import Partition

# Trade-offs on the supervised front, beside the corners and the presets' weighted sums.
SUPERVISED_MODELS = 9


@dataclass(frozen=True, eq=False)
class Front:
    """`streamed`: the whole pool counts. `compared`: the models that get a supervised rival."""

    fit: Fit
    settings: CoverSettings
    cover: Cover
    streamed: bool
    compared: np.ndarray


@dataclass(frozen=True, eq=False)
class Measured:
    """Losses on the held-out rows, and the band's critical values."""

    sums: LossSums
    critical: np.ndarray


@dataclass(frozen=True, eq=False)
class Outcome:
    """Predictions are raw: Balanced's (n, C), the supervised (n, C, M), a baseline's (n, K, C)."""

    front: Front
    splits: list[Scored]
    measured: Measured
    balanced_predictions: np.ndarray
    supervised: Measured
    supervised_predictions: np.ndarray
    baselines: dict[str, np.ndarray]
    baselines_measured: Measured


@dataclass(eq=False)
class Execution:
    setup: Setup
    pool: Sequence[Partition]
    workers: Workers
    clock: Clock
    report: Progress

    def __post_init__(self) -> None:
        self.held_out = HeldOutRows(self.setup.problem, self.setup.problem.splits)
        self.algorithm = ALGORITHMS[self.setup.recipe.method]

    def run(self) -> Outcome:
        setup, held_out, splits = self.setup, self.held_out, self.held_out.splits
        columns = {name: column_predictions(held_out, name) for name in setup.recipe.baseline}
        self.report("Fitting teachers and features", 0.05)
        with self.workers.background(setup.fits_at_once) as self.background:
            self.front: Future[Front] = self.background.promise()
            self.last_rival: Future[Joint] = self.background.promise()
            mapper = map if setup.joint_class.parallel else self.background.map
            keep = self._balanced if setup.joint_class.models_are_arrays else None
            timed = self._timed(mapper, "measuring")
            refits = refit_and_score(held_out, splits, self._refit, timed, keep)
            wanted = () if self.algorithm is supervised else splits[::-1]
            timed = self._timed(mapper, "supervised front")
            rivals = refit_and_score(held_out, wanted, self._rival, timed)
            self.front.set_result(self.algorithm(setup, setup.problem.full.training, self._cover))
            self.background.turns.release()

            scored, own = list[Scored](), []
            for each in chain(refits, rivals):
                self.clock.lap("waiting")
                if len(scored) < len(splits):
                    own.append((held_out.of(each.split), own_predictions(setup, held_out, each)))
                    self.clock.lap("measuring")
                # A split's teachers are large, and are not needed again.
                scored.append(replace(each, refit=replace(each.refit, teachers=None)))
                done = len(scored) / (len(splits) + len(wanted))
                self.report("Measuring on held-out labels", 0.35 + 0.6 * done)
        baselines = named(held_out, held_out.joined(own), columns)
        return self._outcome(scored[: len(splits)], scored[len(splits) :], baselines)

    def _cover(self, fit: Fit) -> Front:
        self.clock.lap("teachers and features")
        whole = on_whole_pool(self.setup, fit, self.pool, self.workers, self.report)
        self.clock.lap("streaming")
        self.report("Solving the trade-offs", 0.3)
        settings = CoverSettings.of(self.setup.problem, self.setup.recipe, fit.labeling)
        with in_threads(whole.solver, self.workers.map) as solver:
            covered = cover(solver, settings)
        self.clock.lap("solving")
        self.report("Measuring on held-out labels", 0.35)
        risks = covered.scales.apply(covered.solutions.risks, "range")
        always = [*range(risks.shape[1]), *covered.presets.values()]
        compared = np.unique([*always, *spread(risks, SUPERVISED_MODELS)])
        compared = compared[np.lexsort(-covered.solutions.weights[compared].T[::-1])]
        return Front(whole, settings, covered, whole is not fit, compared)

    def _wait(self, promise: Future[Result], finished: str) -> Result:
        self.clock.lap(finished)
        result = self.background.wait(promise)
        self.clock.lap("waiting")
        return result

    def _balanced(self) -> list[int]:
        return [self.front.result().cover.presets[BALANCED]]

    def _refit(self, split: Split) -> ParetoSet:
        def solve(fit: Fit) -> ParetoSet:
            return fit.at(self._wait(self.front, "teachers and features").cover.solutions.weights)

        if split.name != FULL:
            return self.algorithm(self.setup.of(split), split.training, solve)
        # A test table measures the very models that are shipped.
        fit, solved = (front := self._wait(self.front, "waiting")).fit, front.cover.solutions
        return ParetoSet(fit.teachers, fit.labeling, fit.joint, solved.models)

    def _rival(self, split: Split) -> ParetoSet:
        labeling = blurred_labels(setup := self.setup.of(split), split.training)
        # The last split begins, since in time it has the most labels to choose a class on.
        leads = split is self.held_out.splits[-1]
        leader = None if leads else partial(self._wait, self.last_rival, "supervised front")
        joint, solve = setup.scored(labeling).joint_class.rivals(labeling, leader)
        if leads:
            self.last_rival.set_result(joint)
        front = self._wait(self.front, "supervised front")
        return ParetoSet(
            None, labeling, joint, solve(front.cover.solutions.weights[front.compared])
        )

    def _best_class(self, sums: LossSums) -> slice:
        """The rivals of the class that measures best. Picking after looking favors the rival."""
        front = self.front.result()
        weights = front.cover.solutions.weights[front.compared]
        risks = (sums.risks.reshape(-1, *weights.shape) * weights).sum(axis=2)
        balanced = front.compared == front.cover.presets[BALANCED]
        first = int(risks[:, balanced].argmin()) * len(weights)
        return slice(first, first + len(weights))

    def _timed(self, mapper: Mapper, stage: str) -> Mapper:
        def task(score: Callable[[Split], Scored], split: Split) -> Scored:
            self.clock.lap("waiting")
            scored = score(split)
            self.clock.lap(stage)
            return scored

        return lambda score, splits: mapper(partial(task, score), splits)

    def _outcome(
        self, splits: list[Scored], rivals: list[Scored], baselines: dict[str, np.ndarray]
    ) -> Outcome:
        front, held_out = self.front.result(), self.held_out

        def measured(sums: LossSums, models: np.ndarray | None = None) -> Measured:
            models = np.arange(len(sums.risks)) if models is None else models
            seed, light = self.setup.recipe.seed, bool(self.setup.problem.classes)
            return Measured(sums, sums.critical_values(models, seed, light=light))

        if not rivals:
            # A supervised study is its own rival.
            refits = {each.split: each.refit for each in splits}

            def compared(split: Split) -> ParetoSet:
                return replace(refits[split], models=refits[split].models[front.compared])

            rivals = list(refit_and_score(held_out, list(refits), compared))
        raw, everyone = np.stack(list(baselines.values()), axis=3), np.arange(len(held_out.rows))
        banded = spread(log_ratios(front.cover.solutions.weights), BAND_MODELS)
        supervised_sums = LossSums.total([each.sums for each in rivals])
        best = self._best_class(supervised_sums)
        balanced = held_out.joined(part for each in splits for part in each.predictions)
        return Outcome(
            front,
            splits,
            measured(LossSums.total([each.sums for each in splits]), banded),
            balanced[..., front.cover.presets[BALANCED] if balanced.shape[2] > 1 else 0],
            measured(supervised_sums.take(best)),
            held_out.joined(part for each in rivals for part in each.predictions)[..., best],
            baselines,
            measured(held_out.sums([(everyone, raw)])),
        )
