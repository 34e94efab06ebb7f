"""Square loss on a pool too large to hold: each partition returns its moments and nothing else."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

import numpy as np
import pandas as pd

from mol_core.errors import InputError
from mol_core.learning.labeling import Labeling
from mol_core.learning.models.builtin import BuiltIn, moments_of
from mol_core.learning.models.joint import Fit
from mol_core.learning.progress import Progress
from mol_core.learning.setup import Setup
from mol_core.learning.solvers.quadratic import GramMoments, QuadraticSolver
from mol_core.learning.teachers.teacher import Teachers
from mol_core.learning.workers import Workers
from mol_core.problem.problem import Task, task_weights
from mol_core.tables import Partition
from mol_core.tables.columns import Column

#: A count of rows, and their moments if there are any.
Summed = tuple[int, GramMoments | None]


@dataclass(frozen=True, eq=False)
class PartitionMoments:
    tasks: tuple[Task, ...]
    columns: Mapping[str, Column]
    teachers: Teachers
    joint: BuiltIn
    center: float

    def __call__(self, partition: Partition) -> Summed:
        return _total(map(self.of_chunk, partition.chunks()))

    def of_chunk(self, frame: pd.DataFrame) -> Summed:
        weights, teachers = task_weights(frame, self.tasks, self.columns), self.teachers
        if not (weights >= 0).all():
            raise InputError("Some row weights are empty or negative; give each row 0 or more.")
        if not (used := weights.any(axis=1)).any():
            return 0, None
        frame, weights = frame[used], weights[used]
        encoded = self.joint.encoder.transform(frame, np.float32)
        mass, label = teachers.per_objective(teachers.means(frame, encoded, weights > 0), weights)
        rows = np.arange(len(frame))
        labeling = Labeling(rows, mass, label, teachers.floor, mass.sum(axis=0), teachers.losses)
        return len(frame), moments_of(self.joint.features, encoded, labeling, self.center)


def on_whole_pool(
    setup: Setup, fit: Fit, pool: Sequence[Partition], workers: Workers, report: Progress
) -> Fit:
    """The fit with the whole pool's moments in place of the sample's, if its solver takes them."""
    problem, teachers, labeling, joint = setup.problem, fit.teachers, fit.labeling, fit.joint
    if not (problem.sampled and teachers and teachers.portable):
        return fit
    if not (labeling.quadratic and isinstance(joint, BuiltIn)):
        return fit
    center = float(labeling.mean_label(np.ones(len(problem.names)))[0, 0])
    tasks = tuple(replace(task, teacher=None) for task in problem.tasks)
    moments, done = PartitionMoments(tasks, problem.columns, teachers, joint, center), 0

    def counted(part: Summed) -> Summed:
        nonlocal done
        done += part[0]
        report("Pseudo-labeling the whole pool", 0.2 + 0.1 * done / problem.pool_size)
        return part

    if workers.cluster is not None:
        _, total = _total(map(counted, workers.map_partitions(moments, pool)))
    else:
        # Threads take chunks, since a CSV file is one partition. They are summed as on a cluster.
        frames = ((at, frame) for at, each in enumerate(pool) for frame in each.chunks())
        sums = workers.map(lambda pair: (pair[0], moments.of_chunk(pair[1])), frames)
        grouped = groupby(sums, itemgetter(0))
        _, total = _total(_total(counted(part) for _, part in own) for _, own in grouped)
    assert total is not None
    # The penalty was tuned on the sample. It shrinks as the rows grow, and it does so with the
    # group that gained the fewest rows, which still needs it most.
    growth = [problem.rows.sample_weight[labeling.rows][own > 0].mean() for own in labeling.mass.T]
    joint = replace(joint, penalty=joint.penalty / min(growth))
    # The intercept's own moment is the total mass.
    floor = teachers.floor
    total = total.scaled(1 / total.gram[:, 0, 0])
    solver = QuadraticSolver(total, floor, joint.penalty, joint.features.cone)
    return replace(fit, labeling=replace(labeling, floor=floor), joint=joint, solver=solver)


def _total(parts: Iterable[Summed]) -> Summed:
    rows, total = 0, None
    for count, part in parts:
        rows, total = rows + count, total + part if total and part else total or part
    return rows, total
