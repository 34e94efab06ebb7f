"""A checked problem: rows, objectives and folds as arrays. Code behind this trusts it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mol_core.problem.divergences import Divergence, divergence
from mol_core.problem.holding_out.cases import find_cases, shared_cells, telling_cells
from mol_core.problem.holding_out.series_keys import series_key
from mol_core.problem.holding_out.splits import FOLDS, FULL, LEAD, Split
from mol_core.problem.links import Link, per_class, per_output
from mol_core.problem.losses import Loss
from mol_core.problem.objectives import Objective, Value
from mol_core.problem.values import cell_of, class_index, matching
from mol_core.problem.weighting.weighting import Weighting
from mol_core.tables.columns import Column
from mol_core.tables.usability import VECTORS


@dataclass(frozen=True, eq=False)
class Rows:
    """The part that each row of the table plays; all (n,).

    sample_weight: how many rows of the whole pool it stands for; 0 outside the pool's sample.
    unit: rows with the same number are duplicates or were kept together.
    fold: the fold that holds it out, or -1. Rows of a test table are the only fold, 0.
    test: whether it came from the test table, from which nothing learns.
    """

    sample_weight: np.ndarray
    unit: np.ndarray
    fold: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class Task:
    """Rows and a target that one teacher serves, for objectives that differ by class or side."""

    target: str
    rows: Mapping[str, Any] | None
    row_weights: str | None
    teacher: Any
    loss: Divergence


@dataclass(frozen=True, eq=False)
class Problem:
    """`table` is a clean frame of the labeled rows, the pool's sample and any test rows.

    `objectives` have the table's own column names and no defaults left. `class_shares` is
    (classes,) or (tasks, classes). `pool_size` counts the whole pool. With a `time` column, units
    are numbered in its order and each fold is a period. `vectors` has a sentence model's (n, d) for
    each column of free text, and those that a teacher-only column holds. `keep_together` is a
    column that the user named, if `units_told`, and else one that was found. Without a
    `weighting`, labels count as they are. `asked` is the recipe as plain data.
    """

    table: pd.DataFrame
    columns: Mapping[str, Column]
    features: tuple[Column, ...]
    objectives: tuple[Objective, ...]
    loss_of: tuple[Loss, ...]
    classes: tuple[Value, ...]
    class_shares: np.ndarray | None
    rows: Rows
    pool_size: int
    time: str | None = None
    teacher_only: tuple[Column, ...] = ()
    keep_together: str | None = None
    units_told: bool = False
    vectors: Mapping[str, np.ndarray] = field(default_factory=dict)
    weighting: Weighting | None = None
    asked: Mapping[str, Any] = field(default_factory=dict)

    @property
    def free_text(self) -> tuple[Column, ...]:
        return tuple(column for column in (*self.features, *self.teacher_only) if column.free_text)

    @property
    def given_vectors(self) -> tuple[Column, ...]:
        return tuple(column for column in self.teacher_only if column.unusable == VECTORS)

    @property
    def informed(self) -> bool:
        """Whether the teachers see more than the model's encoded columns."""
        return bool(self.free_text or self.teacher_only)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(objective.name for objective in self.objectives)

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(objective.target for objective in self.objectives))

    @cached_property
    def losses(self) -> tuple[Divergence, ...]:
        pairs = zip(self.objectives, self.loss_of, strict=True)
        return tuple(divergence(loss, len(self.classes), each.side) for each, loss in pairs)

    @property
    def sided(self) -> np.ndarray:
        """(K,) whether each objective is a side."""
        return np.array([objective.side is not None for objective in self.objectives])

    @property
    def link(self) -> Link:
        return self.losses[0].link

    @property
    def outputs(self) -> int:
        return len(self.classes) if len(self.classes) > 2 else 1

    @property
    def tested(self) -> bool:
        return bool(self.rows.test.any())

    @cached_property
    def full(self) -> Split:
        return Split(FULL, ~self.rows.test, self.rows.test)

    @cached_property
    def splits(self) -> tuple[Split, ...]:
        """Those that risks are measured on: the test table's, or each fold that has a label."""
        if self.tested:
            return (self.full,)
        fold = self.rows.fold
        numbers = np.unique(fold[self.label_matrix(fold >= 0).any(axis=1)])
        return tuple(Split(str(at), self._training(fold == at), fold == at) for at in numbers)

    def _training(self, held_out: np.ndarray) -> np.ndarray:
        if not self.time:
            return ~held_out
        earlier = self.times < np.nanmin(self.times[held_out])
        if self.keep_together and not self.returning:
            cells = self.table[self.keep_together]
            earlier &= ~cells.isin(cells[held_out].dropna()).to_numpy()
        return np.asarray(earlier)

    @cached_property
    def returning(self) -> bool:
        """Whether the units of `keep_together` outlast a period, so that time alone parts rows."""
        if not (self.time and self.keep_together):
            return False
        times = pd.Series(self.times).groupby(self.table[self.keep_together].to_numpy())
        lives = times.transform("max") - times.transform("min")
        return bool(lives[self.any_label].median() > np.nanmax(self.times) * (1 - LEAD) / FOLDS)

    @cached_property
    def times(self) -> np.ndarray:
        """(n,) each row's rank in the time column, or NaN."""
        return np.asarray(self.table[self.time].rank(method="dense"), dtype=float)

    @cached_property
    def series(self) -> tuple[str, ...] | None:
        """In time, the columns that name a series: none for a single one, and None if none do."""
        dated = ~np.isnan(self.times) & ~self.rows.test
        others = (c for c in self.columns.values() if c.name not in (*self.targets, self.time))
        # The model's own come first, and names before numbers.
        columns = sorted(others, key=lambda c: (c not in self.features, not c.categorical))
        rows = self.rows.sample_weight[dated].sum()
        return series_key(self.table[dated], self.times[dated], rows, columns)

    @property
    def independent(self) -> bool:
        """Whether the user said that each row is a unit, whatever it looks like."""
        return self.units_told and self.keep_together is None

    @cached_property
    def cases(self) -> np.ndarray:
        """(n,) equal on the rows of one person or thing. In time, a unit is no such case."""
        cells = telling_cells(self.table, self.features, self.time)
        unit = None if self.time or self.independent else self.rows.unit
        key = self.table[self.keep_together] if self.keep_together else None
        return find_cases(cells, self.table[self.targets], unit, key)

    @cached_property
    def _shared(self) -> dict[str, pd.Index]:
        return {}

    def shared(self, column: str) -> pd.Index:
        """The cells of a column that so many cases share that they name none."""
        if column not in self._shared:
            self._shared[column] = shared_cells(self.table[column], self.cases)
        return self._shared[column]

    @property
    def sampled(self) -> bool:
        return bool(self.rows.sample_weight.max() > 1)

    @cached_property
    def order(self) -> np.ndarray:
        """The objectives by name. Random draws follow it, so the user's order changes nothing."""
        return np.array(sorted(range(len(self.names)), key=self.names.__getitem__))

    @cached_property
    def task_of(self) -> np.ndarray:
        """(K,) each objective's index in `tasks`."""
        keys = [repr((o.target, o.rows, o.row_weights, id(o.teacher))) for o in self.objectives]
        seen = list(dict.fromkeys(keys[k] for k in self.order))
        return np.array([seen.index(key) for key in keys])

    @cached_property
    def tasks(self) -> tuple[Task, ...]:
        tasks: dict[int, Task] = {}
        for k in self.order:
            o, loss = self.objectives[k], divergence(self.loss_of[k], len(self.classes))
            tasks.setdefault(
                self.task_of[k], Task(o.target, o.rows, o.row_weights, o.teacher, loss)
            )
        return tuple(tasks.values())

    @property
    def task_shares(self) -> np.ndarray:
        """(T, K) weights that are equal on one task's objectives and 0 on the others."""
        member = self.task_of == np.arange(len(self.tasks))[:, None]
        return np.asarray(member / member.sum(axis=1, keepdims=True))

    @cached_property
    def task_weights(self) -> np.ndarray:
        """(n, tasks) how much each row counts in each task; 0 outside of it."""
        return task_weights(self.table, self.tasks, self.columns)

    @cached_property
    def labels(self) -> dict[str, np.ndarray]:
        """Target -> (n, outputs) labels, NaN on unlabeled rows. Classes are indicators."""
        targets = dict.fromkeys(task.target for task in self.tasks)
        return {target: self.coded(self.table[target], target) for target in targets}

    def coded(self, cells: pd.Series, target: str) -> np.ndarray:
        if not self.classes:
            return cells.to_numpy(dtype=float)[:, None]
        known = [cell_of(value, self.columns[target]) for value in self.classes]
        indicators = np.column_stack([(cells == cell).to_numpy(dtype=float) for cell in known])
        indicators[cells.isna().to_numpy()] = np.nan
        return per_output(indicators)

    def labeled(self, target: str) -> np.ndarray:
        return np.asarray(~np.isnan(self.labels[target][:, 0]))

    @property
    def any_label(self) -> np.ndarray:
        return np.any([self.labeled(target) for target in self.labels], axis=0)

    def class_index(self, value: Any, target: str | None = None) -> int:
        """Of a class as a user names it, read as a cell of this target or else of the first."""
        return class_index(value, self.classes, self.columns[target or self.targets[0]])

    def costs(self, k: int) -> np.ndarray | None:
        """How much each class counts in objective k, or None if the class does not matter."""
        objective = self.objectives[k]
        if not objective.by_class:
            return None
        if objective.class_costs is None:
            return np.eye(len(self.classes))[self.class_index(objective.of_class, objective.target)]
        costs = np.ones(len(self.classes))
        for value, cost in objective.class_costs.items():
            costs[self.class_index(value, objective.target)] = cost
        return costs

    def class_factors(
        self, t: int, among: np.ndarray, weights: np.ndarray | float = 1.0
    ) -> np.ndarray | None:
        """For task t, each class's true share over its share of the labels `among` these rows."""
        if (shares := self.class_shares) is None:
            return None
        if shares.ndim > 1:
            shares, among = shares[t], among & (self.task_weights[:, t] > 0)
        target = self.tasks[t].target
        counts = (weights * (among & self.labeled(target))) @ np.nan_to_num(
            per_class(self.labels[target])
        )
        return np.asarray(shares * (counts.sum() or 1) / np.where(counts > 0, counts, 1))

    def balance(self, t: int, among: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """(n,) weights that undo task t's sampling by class; 1 on unlabeled rows."""
        factors, labels = self.class_factors(t, among, weights), self.labels[self.tasks[t].target]
        if factors is None:
            return np.ones(len(self.table))
        return np.asarray(np.nan_to_num(per_class(labels) @ factors, nan=1.0))

    def stands_for(self, t: int, among: np.ndarray) -> np.ndarray:
        """(n,) the weights with which task t's labels `among` these rows stand for the pool."""
        if self.weighting is None:
            return self.balance(t, among)
        weights = self.weighting.weights(self.targets.index(self.tasks[t].target))
        return weights if self.weighting.by_class else weights * self.balance(t, among, weights)

    def label_shifts(self, k: int, rows: np.ndarray) -> np.ndarray | None:
        """(R, len(rows)) the standard errors of those weights in objective k, if they have any."""
        if self.weighting is None or not len(self.weighting.shifts):
            return None
        return self.weighting.shifts_at(self.targets.index(self.objectives[k].target), rows)

    def label_weights(self, k: int, among: np.ndarray, *, by_class: bool = True) -> np.ndarray:
        """(n,) how much the true label of each row `among` these counts in objective k."""
        target, costs, t = self.objectives[k].target, self.costs(k), self.task_of[k]
        weights = self.task_weights[:, t] * self.stands_for(t, among)
        if by_class and costs is not None:
            weights = weights * (per_class(self.labels[target]) @ costs)
        return np.where(among & self.labeled(target), weights, 0.0)

    def pooled_label_weights(self, among: np.ndarray) -> np.ndarray:
        """(n,) the most that each label counts in any objective, whatever its class."""
        return np.max([self.label_weights(k, among, by_class=False) for k in self.order], axis=0)

    def label_matrix(self, among: np.ndarray) -> np.ndarray:
        """(n, K) every objective's `label_weights`."""
        return np.column_stack([self.label_weights(k, among) for k in range(len(self.objectives))])


def task_weights(
    frame: pd.DataFrame, tasks: Sequence[Task], columns: Mapping[str, Column]
) -> np.ndarray:
    inside = [matching(frame, task.rows, columns) for task in tasks]
    ones = np.ones(len(frame))
    weights = [frame[task.row_weights] if task.row_weights else ones for task in tasks]
    return np.where(np.column_stack(inside), np.column_stack(weights), 0.0)
