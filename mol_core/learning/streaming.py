"""Square loss on a pool too large to hold: each partition returns its moments and nothing else."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np
import pandas as pd

from mol_core.errors import InputError
from mol_core.learning.features.encoding import Encoder
from mol_core.learning.features.feature_map import FeatureMap
from mol_core.learning.labeling import Labeling
from mol_core.learning.models.builtin import moments_of
from mol_core.learning.solvers.quadratic import Moments
from mol_core.learning.teachers.pseudo_labeling import Faculty
from mol_core.learning.workers import Workers
from mol_core.problem.problem import Task, task_weights
from mol_core.tables import Partition
from mol_core.tables.columns import Column


@dataclass(frozen=True, eq=False)
class Summed:
    rows: int
    moments: Moments

    def __add__(self, other: "Summed") -> "Summed":
        return Summed(self.rows + other.rows, self.moments + other.moments)


@dataclass(frozen=True, eq=False)
class Summer:
    tasks: tuple[Task, ...]
    columns: Mapping[str, Column]
    encoder: Encoder
    faculty: Faculty
    features: FeatureMap
    center: float

    def __call__(self, partition: Partition) -> Summed | None:
        return _total(map(self.of_chunk, partition.chunks()))

    def of_chunk(self, frame: pd.DataFrame) -> Summed | None:
        weights = task_weights(frame, self.tasks, self.columns)
        if not (weights >= 0).all():
            raise InputError("Some row weights are empty or negative; give each row 0 or more.")
        used = weights.any(axis=1)
        if not used.any():
            return None
        frame, weights = frame[used], weights[used]
        encoded, faculty = self.encoder.transform(frame, np.float32), self.faculty
        amounts, label = faculty.spread(faculty.means(frame, encoded, weights > 0), weights)
        rows, floor = np.arange(len(frame)), faculty.floor
        labeling = Labeling(rows, amounts, label, floor, amounts.sum(axis=0), faculty.losses)
        return Summed(len(frame), moments_of(self.features, encoded, labeling, self.center))


def whole_pool(
    summer: Summer, partitions: Sequence[Partition], workers: Workers, report: Callable[[int], None]
) -> Moments:
    """`report` hears the rows so far. The order of the sums is the same here and on a cluster."""
    done = 0

    def heard(part: Summed | None) -> Summed | None:
        nonlocal done
        report(done := done + (part.rows if part else 0))
        return part

    if workers.cluster is not None:
        total = _total(map(heard, workers.map_partitions(summer, partitions)))
    else:
        # Threads take chunks, since a CSV file of any size is one partition.
        frames = ((at, frame) for at, each in enumerate(partitions) for frame in each.chunks())
        sums = workers.map(lambda pair: (pair[0], summer.of_chunk(pair[1])), frames)
        grouped = groupby(sums, itemgetter(0))
        total = _total(_total(heard(part) for _, part in own) for _, own in grouped)
    assert total is not None
    # The intercept's own moment is the total mass.
    return total.moments.scaled(1 / total.moments.gram[:, 0, 0])


def _total(parts: Iterable[Summed | None]) -> Summed | None:
    total = None
    for part in filter(None, parts):
        total = part if total is None else total + part
    return total
