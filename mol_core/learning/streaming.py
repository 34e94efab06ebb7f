"""Square loss on a pool too large to hold: each partition returns its moments and nothing else."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from mol_core.learning.builtin import moments_of
from mol_core.learning.encoding import Encoder
from mol_core.learning.features import FeatureMap
from mol_core.learning.labeling import Labeling
from mol_core.learning.quadratic import Moments
from mol_core.learning.teachers.faculty import Faculty
from mol_core.problem.columns import Column
from mol_core.problem.errors import InputError
from mol_core.problem.problem import Task, task_weights
from mol_core.problem.tables import Partition


@dataclass(frozen=True, eq=False)
class Summer:
    tasks: tuple[Task, ...]
    columns: Mapping[str, Column]
    encoder: Encoder
    faculty: Faculty
    features: FeatureMap
    center: float

    def __call__(self, partition: Partition) -> Moments | None:
        total = None
        for frame in partition.chunks():
            weights = task_weights(frame, self.tasks, self.columns)
            if not (weights >= 0).all():
                raise InputError("Some row weights are empty or negative; give each row 0 or more.")
            used = weights.any(axis=1)
            if not used.any():
                continue
            frame, weights = frame[used], weights[used]
            encoded, faculty = self.encoder.transform(frame, np.float32), self.faculty
            amounts, label = faculty.spread(faculty.means(frame, encoded, weights > 0), weights)
            rows, floor = np.arange(len(frame)), faculty.floor
            labeling = Labeling(rows, amounts, label, floor, amounts.sum(axis=0), faculty.losses)
            moments = moments_of(self.features, encoded, labeling, self.center)
            total = moments if total is None else total + moments
        return total


def whole_pool(parts: Iterable[Moments | None]) -> Moments:
    total: Moments = reduce(add, filter(None, parts))
    # The intercept's own moment is the total mass.
    return total.scaled(1 / total.gram[:, 0, 0])
