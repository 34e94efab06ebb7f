"""Linear and kernel teachers. Each predicts through a partial function, which can go to Dask."""

from collections.abc import Callable
from functools import partial

import numpy as np

from mol_core.learning.features.blocks import fit_kernel, sample_rows
from mol_core.learning.features.design import row_slices
from mol_core.learning.features.feature_map import Kernel, arcsinh, similarities
from mol_core.learning.teachers.data import BaseLearner, Predict, TeacherData, with_tasks
from mol_core.learning.teachers.ridge import fit_ridge

# Candidates in a blend learn from at most this many rows; trees make use of the rest.
LINEAR_ROWS = 12_000
KERNEL_ROWS = 3000
LANDMARKS = 256
# Feature scales. The ridge penalty is shared, so a larger scale means less shrinkage.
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
# Predicting goes through so many rows at once, which stay in the cache.
CACHED_ROWS = 512

Features = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _candidate(
    name: str, predict: Predict, data: TeacherData, used: np.ndarray, on_used: np.ndarray
) -> BaseLearner:
    """`on_used` is held out on the rows that it learned from. The others are new to it."""
    held_out = np.empty(data.label.shape)
    held_out[used], held_out[~used] = on_used, predict(data.encoded[~used], data.task[~used])
    return BaseLearner(name, predict, held_out)


def _per_task(coefficients: np.ndarray, encoded: np.ndarray, task: np.ndarray) -> np.ndarray:
    """`coefficients` are (tasks, 1 + d, C)."""
    raw = np.empty((len(task), coefficients.shape[2]))
    for number, own in enumerate(coefficients):
        raw[task == number] = own[0] + encoded[task == number] @ own[1:]
    return raw


def constant(data: TeacherData) -> BaseLearner:
    """Where there is only free text."""
    raw = data.loss.link.raw(data.mean)
    predict = partial(_per_task, np.array([raw] * data.tasks))
    return BaseLearner("constant", predict, np.repeat(raw, len(data), axis=0))


def own_linear(data: TeacherData, rng: np.random.Generator | None = None) -> BaseLearner:
    """One linear model per task on its own labels: the paper's teacher. `rng` allows a sample."""
    used = data.some_units(LINEAR_ROWS, rng) if rng else np.ones(len(data), dtype=bool)
    held_out, coefficients = np.empty(data.label.shape), []
    for number in range(data.tasks):
        own = data.task == number
        used |= own & ~used[own].any()
        part = data.take(own & used)
        ridge = fit_ridge(np.hstack([np.ones((len(part), 1)), part.encoded]), part)
        held_out[own & used] = ridge.held_out
        coefficients.append(ridge.coefficients)
    predict = partial(_per_task, np.array(coefficients))
    return _candidate("linear", predict, data, used, held_out[used])


def _shared(
    features: Features, coefficients: np.ndarray, encoded: np.ndarray, task: np.ndarray
) -> np.ndarray:
    """A ridge model of all tasks."""
    raw = np.empty((len(task), coefficients.shape[1]))
    for rows in row_slices(len(task), CACHED_ROWS):
        raw[rows] = features(encoded[rows], task[rows]) @ coefficients
    return raw


def _linear_features(tasks: int, encoded: np.ndarray, task: np.ndarray) -> np.ndarray:
    member = np.eye(tasks)[task]
    parts = [np.ones((len(task), 1)), encoded, TASK_SIZE * member]
    if tasks * encoded.shape[1] <= MAX_SLOPES:
        slopes = member[:, :, None] * encoded[:, None, :]
        parts.append(SLOPE_BY_TASK_SIZE * slopes.reshape(len(task), -1))
    return np.hstack(parts)


def shared_linear(data: TeacherData, rng: np.random.Generator) -> BaseLearner:
    """Shared slopes, plus each task's penalized deviations from them."""
    used = data.some_units(LINEAR_ROWS, rng)
    part, features = data.take(used), partial(_linear_features, data.tasks)
    ridge = fit_ridge(features(part.encoded, part.task), part)
    predict = partial(_shared, features, ridge.coefficients)
    return _candidate("shared linear", predict, data, used, ridge.held_out)


def _kernel_features(
    tasks: int, block: Kernel, encoded: np.ndarray, task: np.ndarray
) -> np.ndarray:
    inputs = with_tasks(encoded.astype(np.float64), task, tasks)
    # The linear part, weak as it is, takes over where no landmark is near.
    linear = arcsinh(inputs) * block.stretch * LINEAR_SIZE
    parts = [np.ones((len(task), 1)), linear, inputs[:, encoded.shape[1] :]]
    return np.hstack([*parts, block.transform(inputs)])


def _kernel_predictor(tasks: int, block: Kernel, coefficients: np.ndarray) -> Predict:
    """Of `_kernel_features` times the coefficients, with every product that can be made once."""
    width = len(block.stretch)
    intercept, linear, by_task, own = np.split(coefficients, [1, 1 + width, -block.width])
    dual = block.whitening @ own
    starts = intercept + (by_task if tasks > 1 else 0)
    lengths = (block.landmarks**2).sum(axis=1)
    arrays = block.stretch, 2 * block.landmarks.T, lengths
    return partial(
        _kernel_raw,
        starts,
        LINEAR_SIZE * linear,
        dual,
        *(a.astype(block.precision) for a in arrays),
    )


def _kernel_raw(
    starts: np.ndarray,
    linear: np.ndarray,
    dual: np.ndarray,
    stretch: np.ndarray,
    landmarks: np.ndarray,
    lengths: np.ndarray,
    encoded: np.ndarray,
    task: np.ndarray,
) -> np.ndarray:
    raw = starts[task]
    for rows in row_slices(len(task), CACHED_ROWS):
        inputs = with_tasks(encoded[rows], task[rows], len(starts))
        points = arcsinh(inputs.astype(stretch.dtype, copy=False)) * stretch
        exponent = points @ landmarks
        exponent -= lengths
        exponent -= np.einsum("ij,ij->i", points, points)[:, None]
        raw[rows] += points @ linear + similarities(exponent) @ dual
    return np.asarray(raw)


def kernel(data: TeacherData, relevance: np.ndarray, rng: np.random.Generator) -> BaseLearner:
    """`relevance` (d,) stretches each encoded column."""
    used = data.some_units(KERNEL_ROWS // data.label.shape[1], rng)
    part = data.take(used)
    inputs = with_tasks(part.encoded, part.task, data.tasks)
    apart = np.full(inputs.shape[1] - len(relevance), TASK_DISTANCE * np.linalg.norm(relevance) / 2)
    landmarks, stretch = sample_rows(inputs, LANDMARKS, rng), np.concatenate([relevance, apart])
    candidates = []
    for sharpness in SHARPNESS if len(data) <= ROWS_FOR_BOTH else [np.sqrt(np.prod(SHARPNESS))]:
        block = fit_kernel(landmarks, stretch, sharpness=sharpness, size=1.0)
        ridge = fit_ridge(_kernel_features(data.tasks, block, part.encoded, part.task), part)
        predict = _kernel_predictor(data.tasks, block, ridge.coefficients)
        candidates.append(_candidate("kernel", predict, data, used, ridge.held_out))
    return min(candidates, key=lambda candidate: data.held_out_risk(candidate.held_out))
