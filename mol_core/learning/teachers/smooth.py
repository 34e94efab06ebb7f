"""Linear and kernel teachers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mol_core.learning.features.blocks import fit_kernel, sample_rows
from mol_core.learning.features.design import chunks
from mol_core.learning.features.feature_map import Kernel
from mol_core.learning.teachers.data import Lesson, Member, with_tasks
from mol_core.learning.teachers.ridge import fit_ridge

# Candidates in a blend learn from at most this many rows; trees make use of the rest.
LINEAR_ROWS = 12_000
KERNEL_ROWS = 3000
LANDMARKS = 256
# Feature sizes, which set how hard the one ridge holds each kind back.
TASK_SIZE = 3.0
SLOPE_BY_TASK_SIZE = 0.5
LINEAR_SIZE = 0.5
# A slope per task and column is worth its cost up to this many.
MAX_SLOPES = 300
# How far apart two tasks are for the kernel, where a typical column counts 1.
TASK_DISTANCE = 0.7
SHARPNESS = (0.12, 0.6)
# Both widths are tried only while that is cheap.
ROWS_FOR_BOTH = 1500

Features = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class PerTask:
    """coefficients: (tasks, 1 + d, C)."""

    coefficients: np.ndarray

    def __call__(self, encoded: np.ndarray, task: np.ndarray) -> np.ndarray:
        raw = np.empty((len(task), self.coefficients.shape[2]))
        for number, own in enumerate(self.coefficients):
            raw[task == number] = own[0] + encoded[task == number] @ own[1:]
        return raw


def own_linear(lesson: Lesson, rng: np.random.Generator | None = None) -> Member:
    """One linear model per task on its own labels: the paper's teacher. `rng` allows a sample."""
    used = lesson.some_units(LINEAR_ROWS, rng) if rng else np.ones(len(lesson), dtype=bool)
    held_out, coefficients = np.empty(lesson.label.shape), []
    for number in range(lesson.tasks):
        own = lesson.task == number
        used |= own & ~used[own].any()
        part = lesson.take(own & used)
        ridge = fit_ridge(np.hstack([np.ones((len(part), 1)), part.encoded]), part)
        held_out[own & used] = ridge.held_out
        coefficients.append(ridge.coefficients)
    predict = PerTask(np.array(coefficients))
    held_out[~used] = predict(lesson.encoded[~used], lesson.task[~used])
    return Member("linear", predict, held_out, np.ones(len(lesson), dtype=bool))


@dataclass(frozen=True, eq=False)
class Shared:
    """A ridge model on the rows of all tasks."""

    features: Features
    coefficients: np.ndarray

    def __call__(self, encoded: np.ndarray, task: np.ndarray) -> np.ndarray:
        raw = np.empty((len(task), self.coefficients.shape[1]))
        for rows in chunks(len(task)):
            raw[rows] = self.features(encoded[rows], task[rows]) @ self.coefficients
        return raw


@dataclass(frozen=True)
class LinearFeatures:
    tasks: int

    def __call__(self, encoded: np.ndarray, task: np.ndarray) -> np.ndarray:
        member = np.eye(self.tasks)[task]
        parts = [np.ones((len(task), 1)), encoded, TASK_SIZE * member]
        if self.tasks * encoded.shape[1] <= MAX_SLOPES:
            slopes = member[:, :, None] * encoded[:, None, :]
            parts.append(SLOPE_BY_TASK_SIZE * slopes.reshape(len(task), -1))
        return np.hstack(parts)


@dataclass(frozen=True, eq=False)
class KernelFeatures:
    tasks: int
    kernel: Kernel

    def __call__(self, encoded: np.ndarray, task: np.ndarray) -> np.ndarray:
        inputs = with_tasks(encoded.astype(np.float64), task, self.tasks)
        # The linear part, weak as it is, takes over where no landmark is near.
        linear = np.arcsinh(inputs) * self.kernel.stretch * LINEAR_SIZE
        parts = [np.ones((len(task), 1)), linear, inputs[:, encoded.shape[1] :]]
        return np.hstack([*parts, self.kernel.transform(inputs)])


def _shared(name: str, features: Features, lesson: Lesson, used: np.ndarray) -> Member:
    part = lesson.take(used)
    ridge = fit_ridge(features(part.encoded, part.task), part)
    predict, held_out = Shared(features, ridge.coefficients), np.empty(lesson.label.shape)
    held_out[used] = ridge.held_out
    held_out[~used] = predict(lesson.encoded[~used], lesson.task[~used])
    return Member(name, predict, held_out, np.ones(len(lesson), dtype=bool))


def shared_linear(lesson: Lesson, rng: np.random.Generator) -> Member:
    """Slopes in common, from which each task may depart at a price."""
    used = lesson.some_units(LINEAR_ROWS, rng)
    return _shared("shared linear", LinearFeatures(lesson.tasks), lesson, used)


def kernel(lesson: Lesson, relevance: np.ndarray, rng: np.random.Generator) -> Member:
    """`relevance` (d,) stretches each encoded column."""
    used = lesson.some_units(KERNEL_ROWS // lesson.label.shape[1], rng)
    inputs = with_tasks(lesson.encoded[used], lesson.task[used], lesson.tasks)
    apart = np.full(inputs.shape[1] - len(relevance), TASK_DISTANCE * np.linalg.norm(relevance) / 2)
    landmarks, stretch = sample_rows(inputs, LANDMARKS, rng), np.concatenate([relevance, apart])
    members = []
    for sharpness in SHARPNESS if len(lesson) <= ROWS_FOR_BOTH else [np.sqrt(np.prod(SHARPNESS))]:
        fitted = fit_kernel(landmarks, stretch, sharpness=sharpness, size=1.0)
        members.append(_shared("kernel", KernelFeatures(lesson.tasks, fitted), lesson, used))
    return min(members, key=lambda member: lesson.risk(member.held_out))
