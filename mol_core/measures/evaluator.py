"""The one way to measure a study's models."""

from functools import cached_property, lru_cache

import numpy as np

from mol_core.measures import cutoffs
from mol_core.measures.definitions import MEASURES
from mol_core.measures.held_out import FoldPool, HeldOut, PseudoLabeled, SelfLabeled, WholePool
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.policies import PLAIN, Candidates
from mol_core.measures.quantity import Quantity
from mol_core.problem.problem import Problem
from mol_core.record.joint_classes.calibration import Calibration
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.record import Indices
from mol_core.record.solving import ExactSolver

KEPT_TABLES = 12
# Tables of so few candidates are cheap, and must not push out those of a search.
FEW = 10
# With review there are far more policies, so only the presets and so many more models are tried.
REVIEWING_MODELS = 12
# Fewer unlabeled rows tell a test nothing.
FEWEST_UNLABELED = 200


class Evaluator:
    """A study as all that decides, shows or exports takes it. It reads no row before it has to."""

    def __init__(self, store: ModelStore) -> None:
        self.store, self.record, self.solver = store, store.record, ExactSolver(store)
        self._tables = {few: lru_cache(KEPT_TABLES)(self._table) for few in (False, True)}
        self._searched = lru_cache(2)(self._with_every_policy)

    def __reduce__(self) -> tuple[object, ...]:
        """A copy has its own lock, and measures anew."""
        return Evaluator, (self.store,)

    @property
    def problem(self) -> Problem:
        return self.record.problem

    @cached_property
    def held_out(self) -> HeldOut:
        return HeldOut(self.solver)

    @cached_property
    def pool(self) -> WholePool:
        return WholePool(self.solver)

    @cached_property
    def pseudo(self) -> PseudoLabeled:
        return PseudoLabeled(self.solver)

    @cached_property
    def self_labeled(self) -> SelfLabeled:
        return SelfLabeled(self.solver)

    @cached_property
    def fold_pools(self) -> list[FoldPool]:
        """Empty unless a teacher of two classes meets labeled and unlabeled rows alike."""
        problem, record = self.problem, self.record
        weighted = problem.class_shares is not None or (
            problem.weighting and len(problem.weighting.shifts)
        )
        unlike = problem.time or problem.tested or problem.informed or weighted
        tilted = any(objective.class_costs for objective in problem.objectives)
        if unlike or tilted or len(problem.classes) != 2 or record.summary.own_estimator:
            return []
        unlabeled = np.count_nonzero((problem.rows.fold < 0) & ~problem.any_label)
        enough = record.taught and unlabeled >= FEWEST_UNLABELED
        return [FoldPool(self.solver, at) for at in range(len(problem.splits)) if enough]

    def table(self, quantity: Quantity, candidates: Candidates) -> MeasureTable:
        return self._tables[len(candidates) <= FEW](quantity, candidates)

    def _table(self, quantity: Quantity, candidates: Candidates) -> MeasureTable:
        # A baseline column need be filled only beside the labels.
        whole = MEASURES[quantity.key].label_free and (candidates.models >= 0).all()
        rows = self.pool if whole else self.held_out
        return MeasureTable(self, rows, quantity, candidates)

    def calibration(self, model: int) -> Calibration:
        return self.solver.calibrations([model])[0]

    def band(self, models: Indices) -> np.ndarray:
        """(3, M, K) the objectives' measured risks, and the low and high ends of their band."""
        self.solver.measure(models)
        return np.array(self.record.measured(models))

    def everything(self, reviews: bool = False) -> Candidates:
        """Each model with each policy that a search tries, if it `reviews` or if not."""
        return self._searched(len(self.record.models.ids), reviews)

    def _with_every_policy(self, models: int, reviews: bool) -> Candidates:
        record, two_classes = self.record, len(self.record.summary.classes) == 2
        if not (reviews and record.summary.classes):
            return Candidates.product(np.arange(models), cutoffs.GRID if two_classes else (PLAIN,))
        cached, presets = (
            record.models.cached,
            map(record.models.index.get, record.summary.presets.values()),
        )
        front = np.flatnonzero(cached)[np.lexsort(record.models.weights[cached].T)]
        spread = front[np.linspace(0, len(front) - 1, REVIEWING_MODELS).astype(int)]
        few = np.unique([*presets, *spread, *np.flatnonzero(~cached)])
        return Candidates.product(few, cutoffs.with_review(two_classes))
