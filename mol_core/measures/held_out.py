"""The three sets of rows that a measure can be taken on."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import lru_cache

import numpy as np

from mol_core.learning.distributions import Distributions
from mol_core.learning.features.design import row_slices
from mol_core.learning.measuring.baselines import TEACHER
from mol_core.measures.cutoffs import binned
from mol_core.measures.definitions import FALSE_ALARM_RATE, RECALL, Measure
from mol_core.measures.intervals import Cases
from mol_core.measures.parts import Part
from mol_core.measures.subjects import Forecast, Subject
from mol_core.problem.links import per_class, per_output
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.record import Indices

# Estimates only put candidates in order, and more rows change that little.
MOST_ESTIMATED = 12_000
# Predictions that are worked on at once, as float64, and those that are kept, as a byte each.
CELLS = 16_000_000
KEPT_CELLS = 100_000_000


class Sample(ABC):
    """`rows` (n,) are positions in the study's table."""

    rows: np.ndarray

    def __init__(self, store: ModelStore) -> None:
        self.store, self.record, self.problem = store, store.record, store.record.problem
        self._bins: dict[int, np.ndarray] = {}
        # One choice is read in many measures and groups.
        self._alone = lru_cache(1)(lambda model: self._raw([model]))
        self._rows_of = lru_cache(1)(self._rows)

    def raw(self, models: Indices) -> np.ndarray:
        """(n, C, M)."""
        return self._alone(int(models[0])) if len(models) == 1 else self._raw(models)

    def _raw(self, models: Indices) -> np.ndarray:
        parts = (self.rows[it] for it in row_slices(len(self.rows)))
        return np.concatenate([self.store.predict_pool(models, it) for it in parts])

    def chunks(self, count: int, bytes_each: int = 8) -> list[slice]:
        """Of `count` models, as many at a time as fit in memory."""
        size = CELLS * 8 // (bytes_each * len(self.rows) * self.problem.outputs)
        return row_slices(count, max(size, 1))

    def bins(self, models: np.ndarray) -> np.ndarray:
        """(M, n) `cutoffs.binned` predictions. Each search needs them again, so they are kept."""
        known = {model: self._bins.get(model) for model in models.tolist()}
        if new := [model for model, bins in known.items() if bins is None]:
            known |= zip(new, self._binned(new), strict=True)
            room = KEPT_CELLS // len(self.rows)
            self._bins |= {it: np.array(known[it]) for it in new if it < room}
        return np.array(list(known.values()))

    def _binned(self, models: list[int]) -> np.ndarray:
        # By rows and not by models, since the rows' features cost the most.
        size = max(CELLS // 8 // len(models), 1)
        parts = (self.rows[it] for it in row_slices(len(self.rows), size))
        return np.hstack([binned(self.store.predict_pool(models, it)[:, 0]) for it in parts])

    def weights(self, k: int) -> np.ndarray:
        """(n,) how much each row counts among objective k's rows of all classes."""
        problem, t = self.problem, self.problem.task_of[k]
        weights = problem.task_weights[:, t] * problem.rows.sample_weight
        return np.asarray(weights * problem.balance(t, problem.full.training))[self.rows]

    @abstractmethod
    def labels(self, k: int) -> np.ndarray:
        """(n, C)."""

    def _rows(self, objectives: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """(n,) weights and (n, C) labels. A row that several objectives have counts once."""
        weight, label = self.weights(objectives[0]), self.labels(objectives[0])
        for k in objectives[1:]:
            own = self.weights(k)
            weight, label = (
                np.maximum(own, weight),
                np.where((own > weight)[:, None], self.labels(k), label),
            )
        return weight, label

    def subject(self, part: Part) -> Subject:
        problem, k, (weight, label) = (
            self.problem,
            part.objectives[0],
            self._rows_of(part.objectives),
        )
        rows = np.flatnonzero((weight > 0) & part.among[self.rows])
        weight, label = weight[rows], label[rows]
        if problem.classes:
            amounts = per_class(label) * weight[:, None]
            if part.by_class and problem.objectives[k].by_class:
                amounts = amounts * problem.costs(k)
            if part.balanced:
                amounts = amounts / np.maximum(amounts.sum(axis=0), 1e-300)
            kept = amounts.any(axis=1)
            rows, weight = rows[kept], amounts[kept].sum(axis=1)
            label = self._classes(amounts[kept] / weight[:, None])
        cases = Cases(weight, problem.rows.unit[self.rows[rows]])
        label = label if problem.classes else label[:, 0]
        return Subject(part.name, k, rows, label, cases, part.positive_class)

    def _classes(self, chances: np.ndarray) -> np.ndarray:
        return np.asarray(chances.argmax(axis=1))


class HeldOut(Sample):
    """True labels, each predicted by a fit that did not see its row."""

    def __init__(self, store: ModelStore) -> None:
        super().__init__(store)
        self.rows, problem = self.record.held_out.rows, self.problem
        labeled = self.record.held_out.mask & problem.any_label & bool(problem.classes)
        self._left_out = np.setdiff1d(np.flatnonzero(labeled), self.rows)

    def _raw(self, models: Indices) -> np.ndarray:
        return self.store.held_out(models)

    def lacks(self, part: Part, measure: Measure) -> bool:
        """Whether the measure needs labeled rows of a class that no objective holds out."""
        if part.by_class or not len(self._left_out):
            return False
        problem, rows = self.problem, self._left_out[part.among[self._left_out]]
        labels = problem.labels[problem.objectives[part.objectives[0]].target][rows]
        classes = per_class(labels[~np.isnan(labels[:, 0])]).argmax(axis=1)
        sought = classes == part.positive_class
        needed = {RECALL.key: sought, FALSE_ALARM_RATE.key: ~sought}.get(measure.key, classes >= 0)
        return bool(needed.any())

    def _binned(self, models: list[int]) -> np.ndarray:
        return np.vstack([binned(self.raw(models[it])[:, 0]) for it in self.chunks(len(models))])

    def weights(self, k: int) -> np.ndarray:
        return self.problem.label_weights(k, self.record.held_out.mask, by_class=False)[self.rows]

    def labels(self, k: int) -> np.ndarray:
        return self.record.held_out.labels[:, k]


class Pool(Sample):
    """Every row of the pool, for a measure that does not look at labels."""

    def __init__(self, store: ModelStore) -> None:
        super().__init__(store)
        rows = self.problem.rows
        self.rows = np.flatnonzero((rows.sample_weight > 0) & ~rows.test)

    def labels(self, k: int) -> np.ndarray:
        return np.full((len(self.rows), self.problem.outputs), 1 / len(self.problem.classes))


class PseudoLabeled(Sample):
    """Rows of the pool with the teachers' labels. A small group is drawn more often."""

    def __init__(self, store: ModelStore) -> None:
        super().__init__(store)
        self._pool = self.record.pool()
        self.labeling, self._chance = self._pool.sample(MOST_ESTIMATED)
        self.rows = self.labeling.rows
        self._drawn = np.searchsorted(self._pool.rows, self.rows)

    def weights(self, k: int) -> np.ndarray:
        own = self.problem.task_of == self.problem.task_of[k]
        return np.asarray(
            super().weights(k) / self._chance * self.labeling.mass[:, own].any(axis=1)
        )

    def labels(self, k: int) -> np.ndarray:
        """The teacher's own means. An objective by class stores them tilted by its costs."""
        problem, pool = self.problem, self._pool
        members = np.flatnonzero(problem.task_of == problem.task_of[k]).tolist()
        for plain in (it for it in members if not problem.objectives[it].by_class):
            return pool.label[self._drawn, plain]
        amounts = pool.mass[self._drawn][:, members] * pool.size[members]
        tilted = [per_class(pool.label[self._drawn, it]) for it in members]
        costs = np.sum([np.asarray(problem.costs(it)) for it in members], axis=0)
        total = np.einsum("nk,knc->nc", amounts, tilted) / np.where(costs > 0, costs, 1)
        chances = total / np.maximum(super().weights(k), 1e-300)[:, None]
        # Classes that no objective is about share what is left.
        chances[:, costs == 0] = (1 - chances.sum(axis=1, keepdims=True)) / max(sum(costs == 0), 1)
        return per_output(np.clip(chances, 0, 1))

    def _classes(self, chances: np.ndarray) -> np.ndarray:
        return chances

    def subject(self, part: Part) -> Subject:
        subject, sides = super().subject(part), self.labeling.sides
        if self.problem.classes:
            return subject
        own = list(part.objectives)
        if sides and ((at := sides.index[subject.rows][:, own].max(axis=1)) >= 0).all():
            known = sides.distributions.take(at)
        else:
            known = Distributions.around(subject.label, self._noise(own))
        return replace(subject, forecast=Forecast(known, self.store.support[1]))

    def _noise(self, objectives: list[int]) -> float:
        """How far uniform noise reaches that gives the teacher's mean absolute error."""
        record = self.record
        if TEACHER not in record.summary.baselines:
            return 0.0
        taught = record.link.mean(record.baseline_predictions(TEACHER))
        errors = np.abs(taught - record.held_out.labels)[:, objectives, 0]
        return 2 * float(errors[record.held_out.weights[:, objectives] > 0].mean())
