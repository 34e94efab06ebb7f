"""Solve more models for a study and measure them. Callers take turns behind one lock."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property

import numpy as np

from mol_core.learning.measuring.band import LossSums
from mol_core.learning.measuring.held_out import refit_and_score
from mol_core.learning.models.joint import ParetoSet
from mol_core.learning.solvers.iterative import in_threads
from mol_core.learning.solvers.solver import Solutions, Solver
from mol_core.problem.holding_out.splits import FULL, Split
from mol_core.problem.preparing.pool import Mapper
from mol_core.record.joint_classes.calibration import UNCHANGED, Calibration, score_note
from mol_core.record.joint_classes.calibrator import Calibrator
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.layout import model_id
from mol_core.record.record import Indices
from mol_core.record.row_free import RowFree


class ExactSolver:
    def __init__(self, store: ModelStore) -> None:
        self.store, self.record, self.lock = store, store.record, threading.RLock()
        self._solver: Solver | None = None

    @contextmanager
    def _turn(self) -> Iterator[Mapper]:
        """Our threads, since BLAS's own wait for each other and crawl while any core is busy."""
        from mol_core.learning.workers import open_workers

        with self.lock, nullcontext() if self.store.parallel else open_workers(None) as workers:
            yield workers.map if workers else map

    @contextmanager
    def solving(self) -> Iterator[Solver]:
        """The full fit's solver."""
        with self._turn() as mapper:
            self._solver = self._solver or self.store.solver(FULL, mapper)
            with in_threads(self._solver, mapper) as solver:
                yield solver

    def add(self, solved: Solutions) -> int:
        """Add exactly solved models as one batch, not yet measured. Returns the first's index."""
        ids, known = list(map(model_id, solved.weights, solved.risks)), self.record.models.index
        if new := {model: at for at, model in enumerate(ids) if model not in known}:
            batch, exact = solved.take(list(new.values())), np.ones(len(new), dtype=bool)
            self.store.put_batch(next(iter(new)), list(new), self.store.joint(), batch, exact)
            self.record.models = self.record.read_models()
        return self.record.models.index[ids[0]]

    def measure(self, models: Indices | slice = slice(None)) -> None:
        """Measure those of the models that were added and are not measured yet."""
        for batch in np.unique(self.record.models.batch[models]):
            if f"measured-{batch}.npz" not in self.record.archive.parts:
                self._measure(batch)

    def calibrations(self, models: Indices) -> list[Calibration]:
        """What makes each model's scores probabilities, if anything can."""
        record = self.record
        if not (len(models) and record.summary.classes) or score_note(record):
            return [UNCHANGED] * len(models)
        if isinstance(record, RowFree):
            return list(map(record.calibration, models))
        # Baseline columns have numbers below 0.
        own = [model for model in models if model >= 0 and not record.repeats_scores(model)]
        self.measure(own)
        known = dict(zip(own, self._calibrator.of(own), strict=True))
        return [known.get(model, UNCHANGED) for model in models]

    @cached_property
    def _calibrator(self) -> Calibrator:
        return Calibrator(self.store)

    def complete(self) -> None:
        """Put into the archive all that saving needs of the models that were added."""
        self.measure()
        self.store.flush()

    def _measure(self, batch: str) -> None:
        store, record = self.store, self.record
        members = np.flatnonzero(record.models.batch == batch)

        def refit(split: Split) -> ParetoSet:
            if split.name == FULL:
                models = store.parameters(members)
            else:
                with in_threads(store.solver(split.name, mapper), mapper) as solver:
                    models = solver.fit(record.models.weights[members])
            return ParetoSet(None, record.pool(split.name), store.joint(split.name), models)

        with self._turn() as mapper:
            put_measured(store, batch, refit)


def put_measured(store: ModelStore, batch: str, refit: Callable[[Split], ParetoSet]) -> None:
    """Score the models that `refit` gives for each split, as those of this batch."""
    held_out = store.record.held_out
    splits = list(refit_and_score(held_out, held_out.splits, refit))
    sums = LossSums.total([each.sums for each in splits])
    arrays = {"risks": sums.risks, "errors": sums.errors} | store.measured_arrays(splits)
    store.archive.put(f"measured-{batch}.npz", arrays)
