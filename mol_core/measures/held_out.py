"""The rows that a measure is taken on, with their weights and their cases.

Measured values are of `HeldOut` labels, or of the `WholePool` if they need none. Estimates are of
`PseudoLabeled` rows, and a check is of `NewRows`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from mol_core.front.presets import POOLED
from mol_core.learning.distributions import Distributions
from mol_core.learning.features.design import row_slices
from mol_core.learning.measuring.baselines import TEACHER
from mol_core.measures.cutoffs import binned
from mol_core.measures.definitions import Measure
from mol_core.measures.groups import Group
from mol_core.measures.intervals import Cases
from mol_core.measures.policies import Candidate, Candidates
from mol_core.measures.subjects import Forecast, Subject
from mol_core.problem.holding_out.next_period import period_numbers
from mol_core.problem.links import per_class, per_output
from mol_core.problem.problem import Problem
from mol_core.record.joint_classes.builtin import CoefficientStore
from mol_core.record.joint_classes.calibration import calibrated
from mol_core.record.record import Indices
from mol_core.record.solving import ExactSolver

# Estimates only put candidates in order, and more rows change that little.
MOST_ESTIMATED = 12_000
# Predictions that are worked on at once, as float64, and those that are kept, as a byte each.
CELLS = 16_000_000
KEPT_CELLS = 100_000_000
# Each class is sought in the same groups of rows, so those of one column are kept.
KEPT_SUBJECTS = 64
# The fixed numbers that a pick is held against.
CONSTANTS = 41


class RowSet(ABC):
    """`rows` (n,) are positions in the table of `problem`."""

    rows: np.ndarray

    def __init__(self, solver: ExactSolver) -> None:
        self.solver, self.record, self.problem = solver, solver.record, solver.record.problem
        self._bins: dict[int, np.ndarray] = {}
        self._certainty: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        # A few choices are read in many measures and groups.
        self._kept_raw = lru_cache(1)(self._raw)
        self._kept_rows = lru_cache(1)(self._weights_and_labels)
        self._kept_actions = lru_cache(1)(self._actions)
        self._kept_subjects = lru_cache(KEPT_SUBJECTS)(self._subject)

    @cached_property
    def periods(self) -> np.ndarray | None:
        """(n,) if a measure of these rows is a promise about the next period."""
        return period_numbers(self.problem, self.rows) if self.problem.time else None

    def raw(self, models: Indices) -> np.ndarray:
        """(n, C, M)."""
        few = len(models) * len(self.rows) * self.problem.outputs < CELLS // 16
        return self._kept_raw(tuple(models)) if few else self._raw(models)

    def _raw(self, models: Indices) -> np.ndarray:
        parts = (self.rows[part] for part in row_slices(len(self.rows)))
        return np.concatenate([self.solver.store.predict_pool(models, rows) for rows in parts])

    def chunks(self, count: int, bytes_each: int = 8) -> list[slice]:
        """Of `count` models, as many at a time as fit in memory."""
        size = CELLS * 8 // (bytes_each * len(self.rows) * self.problem.outputs)
        return row_slices(count, max(size, 1))

    def predictions(
        self, candidates: Candidates, measure: Measure | None = None, bytes_each: int = 8
    ) -> Iterator[np.ndarray]:
        """Chunks of (n, N) actions, or of (n, C, N) raw predictions if the measure judges those."""
        for some in map(candidates.take, self.chunks(len(candidates), bytes_each)):
            if not (measure and measure.scored):
                yield self._kept_actions(tuple(some))
            elif measure.calibrated:
                yield self.calibrated(some.models, self._raw_of(some))
            else:
                yield self._raw_of(some)

    def calibrated(self, models: Indices, raw: np.ndarray) -> np.ndarray:
        """The (n, C, M) raw predictions of these models, as the logits of their probabilities."""
        return calibrated(self.solver.calibrations(models), raw)

    def _raw_of(self, some: Candidates) -> np.ndarray:
        models, each = np.unique(some.models, return_inverse=True)
        return self.raw(models)[..., each]

    def _actions(self, candidates: tuple[Candidate, ...]) -> np.ndarray:
        some = Candidates.of(candidates)
        return some.actions(self.record.link, self._raw_of(some))

    def bins(self, models: np.ndarray) -> np.ndarray:
        """(M, n) `cutoffs.binned` predictions. Each search needs them again, so they are kept."""
        known = {model: self._bins.get(model) for model in models.tolist()}
        if new := [model for model, bins in known.items() if bins is None]:
            known |= zip(new, self._binned(new), strict=True)
            room = KEPT_CELLS // len(self.rows)
            self._bins |= {model: np.array(known[model]) for model in new if model < room}
        return np.array(list(known.values()))

    def certainty(self, model: int) -> tuple[np.ndarray, np.ndarray]:
        """(n,) the bin of the score that a review goes by, and the class above its band."""
        if self.problem.outputs == 1:
            return self.bins(np.array([model]))[0], np.ones(len(self.rows), dtype=np.int16)
        if model not in self._certainty:
            scores = self.record.link.mean(self.raw([model]))
            likeliest = scores[..., 0].argmax(axis=1).astype(np.int16)
            self._certainty[model] = binned(special.logit(scores.max(axis=1)))[0], likeliest
        return self._certainty[model]

    def _binned(self, models: list[int]) -> np.ndarray:
        chunks = self.chunks(len(models))
        return np.vstack([binned(self.raw(models[chunk])[:, 0]) for chunk in chunks])

    def weights(self, k: int) -> np.ndarray:
        """(n,) how much each row counts among objective k's rows of all classes."""
        problem, t = self.problem, self.problem.task_of[k]
        weights = problem.task_weights[:, t] * problem.rows.sample_weight
        return np.asarray(weights * problem.balance(t, problem.full.training))[self.rows]

    def shifts(self, k: int, rows: np.ndarray) -> np.ndarray | None:
        """The `Cases.shifts` of those weights, at some of these rows."""
        return None

    @abstractmethod
    def labels(self, k: int) -> np.ndarray:
        """(n, C)."""

    def _weights_and_labels(self, objectives: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """A row that several objectives have counts once."""
        weight, label = self.weights(objectives[0]), self.labels(objectives[0])
        for k in objectives[1:]:
            own = self.weights(k)
            label = np.where((own > weight)[:, None], self.labels(k), label)
            weight = np.maximum(own, weight)
        return weight, label

    def subject(self, group: Group) -> Subject:
        among = group.among[self.rows].tobytes()
        found = self._kept_subjects(group.objectives, among, group.by_class, group.balanced)
        return replace(found, positive_class=group.positive_class)

    def _subject(
        self, objectives: tuple[int, ...], among: bytes, by_class: bool, balanced: bool
    ) -> Subject:
        problem, k = self.problem, objectives[0]
        weight, label = self._kept_rows(objectives)
        rows = np.flatnonzero((weight > 0) & np.frombuffer(among, dtype=bool))
        weight, label = weight[rows], label[rows]
        if problem.classes:
            amounts = per_class(label) * weight[:, None]
            if by_class and problem.objectives[k].by_class:
                amounts = amounts * problem.costs(k)
            if balanced:
                amounts = amounts / np.maximum(amounts.sum(axis=0), 1e-300)
            kept = amounts.any(axis=1)
            rows, weight = rows[kept], amounts[kept].sum(axis=1)
            label = self._classes(amounts[kept] / weight[:, None])
        else:
            label = label[:, 0]
        cases = Cases(weight, problem.rows.unit[self.rows[rows]], self.shifts(k, rows))
        return Subject(rows, label, cases, problem.losses[k])

    def _classes(self, chances: np.ndarray) -> np.ndarray:
        return np.asarray(chances.argmax(axis=1))

    def lacks(self, group: Group, measure: Measure) -> bool:
        """Whether the measure needs rows of a class that are not here."""
        return False

    def objective_with(self, group: Group, measure: Measure) -> int | None:
        """The objective whose measured risk this is, if it is one's."""
        return None


class HeldOut(RowSet):
    """True labels, each predicted by a fit that did not see its row."""

    def __init__(self, solver: ExactSolver) -> None:
        super().__init__(solver)
        self.rows = self.record.held_out.rows
        labeled = np.flatnonzero(self.record.held_out.mask & self.problem.any_label)
        # Rows of a class that no objective is about.
        self._absent = np.setdiff1d(labeled, self.rows)

    def _raw(self, models: Indices) -> np.ndarray:
        """Baseline b counts as the model -1 - b."""
        own, record = [model for model in models if model >= 0], self.record
        self.solver.measure(own)
        if len(own) == len(models):
            return self.solver.store.held_out(models)
        each = (
            self._raw([at])
            if at >= 0
            else record.baseline_predictions(record.summary.baselines[-1 - at])[:, 0, :, None]
            for at in models
        )
        return np.concatenate(list(each), axis=2)

    def weights(self, k: int) -> np.ndarray:
        return self.problem.label_weights(k, self.record.held_out.mask, by_class=False)[self.rows]

    def shifts(self, k: int, rows: np.ndarray) -> np.ndarray | None:
        return self.problem.label_shifts(k, self.rows[rows])

    def labels(self, k: int) -> np.ndarray:
        return self.record.held_out.labels[:, k]

    def lacks(self, group: Group, measure: Measure) -> bool:
        problem, rows = self.problem, self._absent[group.among[self._absent]]
        if group.by_class or not problem.classes:
            return False
        labels = problem.labels[problem.objectives[group.objectives[0]].target][rows]
        classes = per_class(labels[~np.isnan(labels[:, 0])]).argmax(axis=1)
        return bool(measure.needs(classes == group.positive_class).any())

    def objective_with(self, group: Group, measure: Measure) -> int | None:
        weights = self.record.held_out.weights
        for k in (k for k in group.objectives if measure.is_risk_under(self.problem.losses[k])):
            subject = self.subject(group)
            own = np.bincount(subject.rows, subject.cases.weight, len(weights))
            if np.allclose(weights[:, k], own, atol=0):
                return k
        return None

    @cached_property
    def constants(self) -> np.ndarray:
        """(C, constants) raw predictions: of each class, or of the labels' quantiles and mean."""
        link, count = self.record.link, len(self.problem.classes)
        if count:
            return link.raw(per_output((np.eye(count) + 1) / (count + 1))).T
        labels = self.record.held_out.labels[self.record.held_out.weights > 0]
        numbers = np.r_[np.quantile(labels, np.linspace(0, 1, CONSTANTS)), labels.mean()]
        return link.raw(numbers[:, None]).T

    def baseline(self, name: str, group: Group) -> np.ndarray:
        """(n, C, 1) each row's raw prediction by its own objective's baseline."""
        raw = self.record.baseline_predictions(name)
        owner = np.argmax([self.weights(k) for k in group.objectives], axis=0)
        return np.asarray(raw[np.arange(len(raw)), np.array(group.objectives)[owner], :, None])


class WholePool(RowSet):
    """Every row of the pool, for a measure that does not look at labels."""

    def __init__(self, solver: ExactSolver) -> None:
        super().__init__(solver)
        rows = self.problem.rows
        self.rows = np.flatnonzero((rows.sample_weight > 0) & ~rows.test)

    def shifts(self, k: int, rows: np.ndarray) -> np.ndarray | None:
        """Labels that were drawn by class may have come out of this pool, and belong as is."""
        problem = self.problem
        if not (problem.weighting and problem.weighting.by_class):
            return None
        balance = problem.balance(problem.task_of[k], problem.full.training)
        return np.asarray(1 / balance[self.rows[rows]][None] - 1)

    def labels(self, k: int) -> np.ndarray:
        return np.full((len(self.rows), self.problem.outputs), 1 / len(self.problem.classes))

    def _binned(self, models: list[int]) -> np.ndarray:
        # By rows and not by models, since the rows' features cost the most.
        size, predict = max(CELLS // 8 // len(models), 1), self.solver.store.predict_pool
        parts = (self.rows[part] for part in row_slices(len(self.rows), size))
        return np.hstack([binned(predict(models, rows)[:, 0]) for rows in parts])


class PseudoLabeled(WholePool):
    """Rows of the pool with the teachers' labels. A small group is drawn more often."""

    def __init__(self, solver: ExactSolver) -> None:
        super().__init__(solver)
        self._pool = self.record.pool()
        self.labeling, self._chance = self._pool.sample(MOST_ESTIMATED)
        self.rows = self.labeling.rows
        self._drawn = np.searchsorted(self._pool.rows, self.rows)

    def weights(self, k: int) -> np.ndarray:
        own = self.problem.task_of == self.problem.task_of[k]
        taught = self.labeling.mass[:, own].any(axis=1)
        return np.asarray(super().weights(k) / self._chance * taught)

    def labels(self, k: int) -> np.ndarray:
        """The teacher's own means. An objective by class stores them tilted by its costs."""
        problem, pool = self.problem, self._pool
        members = np.flatnonzero(problem.task_of == problem.task_of[k]).tolist()
        if plain := [j for j in members if not problem.objectives[j].by_class]:
            return pool.label[self._drawn, plain[0]]
        amounts = pool.mass[self._drawn][:, members] * pool.size[members]
        tilted = [per_class(pool.label[self._drawn, j]) for j in members]
        costs = np.sum([np.asarray(problem.costs(j)) for j in members], axis=0)
        total = np.einsum("nk,knc->nc", amounts, tilted) / np.where(costs > 0, costs, 1)
        chances = total / np.maximum(super().weights(k), 1e-300)[:, None]
        # Classes that no objective is about share what is left.
        chances[:, costs == 0] = (1 - chances.sum(axis=1, keepdims=True)) / max(sum(costs == 0), 1)
        return per_output(np.clip(chances, 0, 1))

    def _classes(self, chances: np.ndarray) -> np.ndarray:
        return chances

    def subject(self, group: Group) -> Subject:
        subject, sides, own = super().subject(group), self.labeling.sides, list(group.objectives)
        if self.problem.classes:
            return subject
        if sides and ((at := sides.index[subject.rows][:, own].max(axis=1)) >= 0).all():
            known = sides.distributions.take(at)
        else:
            known = Distributions.around(subject.label, self._noise(own))
        return replace(subject, forecast=Forecast(known, self.solver.store.support[1]))

    def _noise(self, objectives: list[int]) -> float:
        """How far uniform noise reaches that gives the teacher's mean absolute error."""
        record = self.record
        if TEACHER not in record.summary.baselines:
            return 0.0
        taught = record.link.mean(record.baseline_predictions(TEACHER))
        errors = np.abs(taught - record.held_out.labels)[:, objectives, 0]
        return 2 * float(errors[record.held_out.weights[:, objectives] > 0].mean())


class SelfLabeled(WholePool):
    """Rows of the pool with the Pooled model's own chances, for a study without teachers."""

    def __init__(self, solver: ExactSolver) -> None:
        super().__init__(solver)
        self.rows = np.sort(np.random.default_rng(0).permutation(self.rows)[:MOST_ESTIMATED])
        pooled = self.record.models.index[self.record.summary.presets[POOLED]]
        self._chances = self.record.link.mean(self._raw([pooled]))[..., 0]

    def labels(self, k: int) -> np.ndarray:
        return np.asarray(self._chances)

    def _classes(self, chances: np.ndarray) -> np.ndarray:
        return chances


class FoldPool(PseudoLabeled):
    """One fold's share of the unlabeled rows, with that fold's own teachers and models."""

    def __init__(self, solver: ExactSolver, at: int) -> None:
        WholePool.__init__(self, solver)
        splits, rows = self.problem.splits, self.problem.rows
        self._split, self._pool = splits[at].name, self.record.pool(splits[at].name)
        free = np.flatnonzero(
            (rows.fold < 0)[self._pool.rows] & ~self.problem.any_label[self._pool.rows]
        )
        drawn = np.random.default_rng(0).permutation(free)[:MOST_ESTIMATED]
        self._drawn = np.sort(drawn[at :: len(splits)])
        self.labeling, self._chance = self._pool.take(self._drawn), np.ones(len(self._drawn))
        self.rows = self.labeling.rows

    def _binned(self, models: list[int]) -> np.ndarray:
        return RowSet._binned(self, models)

    def _raw(self, models: Indices) -> np.ndarray:
        store = self.solver.store
        assert isinstance(store, CoefficientStore)
        self.solver.measure(list(models))
        frame = self.problem.table.iloc[self.rows]
        return store.joint(self._split).predict(store.parameters(models, self._split), frame)


class NewRows(RowSet):
    """All rows of a new table, or its `labeled` ones, with one model's (n, C, 1) predictions."""

    periods = None

    def __init__(
        self, solver: ExactSolver, problem: Problem, raw: np.ndarray, labeled: bool
    ) -> None:
        super().__init__(solver)
        self.problem, self._labeled = problem, labeled
        self.rows, self._predictions = np.arange(len(raw)), raw

    def _raw(self, models: Indices) -> np.ndarray:
        return self._predictions

    def weights(self, k: int) -> np.ndarray:
        labeled = self.problem.labeled(self.problem.objectives[k].target)
        return np.asarray(super().weights(k) * (labeled if self._labeled else 1))

    def labels(self, k: int) -> np.ndarray:
        labels = self.problem.labels[self.problem.objectives[k].target]
        return np.asarray(np.nan_to_num(labels, nan=1 / max(len(self.problem.classes), 1)))
