"""Which of the teacher-only columns a teacher sees.

A teacher that has learned to lean on a column is lost on the rows that lack it. So each common
pattern of filled columns is a view with teachers of its own, and a row goes to the nearest view.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mol_core.learning.setup import Setup
from mol_core.learning.teachers.teacher import Teacher, tabulated
from mol_core.problem.problem import Problem
from mol_core.tables.columns import Column

# A pattern is common from this share of the pool on, and so many of those get a view.
COMMON = 0.05
MOST_VIEWS = 3


@dataclass(frozen=True, eq=False)
class TeacherView:
    """`rows` (n,) is true on the rows that it serves, which are this `share` of the pool."""

    columns: tuple[Column, ...]
    rows: np.ndarray
    share: float


def views(problem: Problem, training: np.ndarray) -> list[TeacherView]:
    columns, pool = problem.teacher_only, problem.rows.sample_weight * training
    if not columns:
        return [TeacherView((), np.ones(len(pool), dtype=bool), 1.0)]
    filled = problem.table[[column.name for column in columns]].notna().to_numpy()
    # Nothing can be learned about a column that no labeled row has.
    filled = filled & filled[training & problem.any_label].any(axis=0)
    patterns, pattern = np.unique(filled, axis=0, return_inverse=True)
    shares = np.bincount(pattern, pool) / pool.sum()
    common = [at for at in np.argsort(-shares, kind="stable")[:MOST_VIEWS] if shares[at] >= COMMON]
    chosen = np.unique([*patterns[common], filled.any(axis=0), filled[0] & False], axis=0)
    apart = np.column_stack([(patterns != each).sum(axis=1) for each in chosen])
    nearest = apart.argmin(axis=1)[pattern]
    return [
        TeacherView(
            tuple(column for column, seen in zip(columns, chosen[at], strict=True) if seen),
            nearest == at,
            float(pool[nearest == at].sum() / pool.sum()),
        )
        for at in np.unique(nearest)
    ]


def means_in(setup: Setup, view: TeacherView, teachers: Sequence[Teacher]) -> np.ndarray:
    """(T, n, C) on the rows of this view and of each task, and 0 on the others."""
    problem = setup.problem
    means = np.zeros((len(teachers), len(problem.table), problem.outputs))
    for t, teacher in enumerate(teachers):
        if len(rows := np.flatnonzero(view.rows & (problem.task_weights[:, t] > 0))):
            means[t, rows] = teacher.mean(problem.table, setup.encoded, rows)
    return means


def joined(seen: list[TeacherView], teachers: Sequence[Teacher], means: np.ndarray) -> Teacher:
    """One task's teacher, which answers each row as that row's view does: with its (n, C) means."""
    shares, held_out, trust = Counter[str](), np.zeros_like(teachers[0].held_out), 0.0
    for view, teacher in zip(seen, teachers, strict=True):
        shares.update({name: view.share * share for name, share in teacher.shares.items()})
        held_out += teacher.held_out * view.rows[teacher.rows, None]
        trust += teacher.trust * view.rows[teacher.rows].mean()
    rows, unseen, reference = teachers[0].rows, teachers[0].unseen, teachers[0].reference
    return Teacher(tabulated(means), dict(shares), None, rows, held_out, unseen, reference, trust)
