"""Fit a `History` to what a linear model leaves of the labels, so that it takes nothing from a lag.

Each of its parts has to foretell later labels from earlier ones, or is left out.
"""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.utils.extmath import randomized_svd

from mol_core.learning.features.encoding import Encoder, OneHot, Scaled
from mol_core.learning.features.history import History
from mol_core.problem.directions import directions_in
from mol_core.problem.problem import Problem
from mol_core.problem.series import Grid, by_season

# The labels are cut into so many spans of time, each about as long as a measured period.
SPANS = 10
FEWEST_LABELS = 20
# A trend's rise from span to span is this many standard errors. A random walk's seldom is.
STEADY = 2.5
# The penalty on the other columns, as a share of the rows. It leaves to time what they share.
PENALTY = 1e-3
LINEAR_ROWS = 20_000
# Under a log link, this share of the mean is added to a label, which may be 0.
FLOOR = 0.1
# A level forgets within these shares of a span.
MEMORIES = (0.01, 0.06, 0.15, 0.4, 1.0, 3.0)
# Seasons are mixtures of at most so many shapes that the series share.
SHAPES = 4
SHARES = (0.5, 0.8, 1.0)
KNOTS = 20
# The line and the tables are fitted in turn, so many times.
ROUNDS = 3
# Each shape, and a level that moves, must cut the error by these shares.
SHAPE_GAIN, LEVEL_GAIN = 0.03, 0.03


def fit_history(
    problem: Problem, encoder: Encoder, encoded: np.ndarray, training: np.ndarray, *, linear: bool
) -> History | None:
    """Of one numeric target, if the model sees the time. A `linear` one has only a trend."""
    if problem.time not in encoder.names or problem.classes or len(problem.targets) > 1:
        return None
    directed = [direction.column for direction in directions_in(problem.asked, problem.columns)]
    if problem.time in directed:
        return None
    rows = np.flatnonzero(training & problem.any_label & ~np.isnan(problem.times))
    own = np.flatnonzero(encoder.source == encoder.names.index(problem.time))
    if len(rows) < FEWEST_LABELS or len(np.unique(problem.times[rows])) < SPANS:
        return None
    label = problem.labels[problem.targets[0]][rows]
    raw = problem.link.raw(label + FLOOR * label.mean() * problem.link.bounded)[:, 0]
    inputs, time, values = encoded[rows], own[0], np.full(len(training), np.nan)
    slopes, left = _linear_fit(inputs, raw, time)
    steady = _is_steady(inputs[:, time], slopes[time] * inputs[:, time] + left)
    codes, count = _series_codes(problem, encoder)
    trend = History(slopes * (np.arange(len(slopes)) == time), np.array(time), codes)
    series = np.rint(encoded @ codes).astype(int)
    linear = linear or bool({*directed} & {*(problem.series or ())})
    if linear or count == 1 or not (grid := Grid.of(problem, series, count)):
        return trend if steady else None
    part = encoder.parts[encoder.names.index(problem.time)]
    assert isinstance(part, Scaled)
    clock = np.array([1, -part.shift - grid.first * part.scale]) / (part.scale * grid.size)
    # A season in the tables takes the place of the waves, and a level that of an unsure trend.
    inputs[:, own[1:] if steady else own] = 0
    history = bare = replace(trend, slopes=0 * slopes, clock=clock)
    for _ in range(ROUNDS):
        tables = replace(history, slopes=bare.slopes)(encoded[rows])[:, 0]
        slopes, left = _linear_fit(inputs, raw - tables, time)
        values[rows] = left + tables
        history = _with_tables(replace(bare, slopes=slopes), grid.matrix(values), grid.seasons)
    # A model is held to its directions, and what it starts from is not.
    free = ~np.isin(encoder.source, list(map(encoder.names.index, directed)))
    return replace(history, slopes=history.slopes * free)


def _linear_fit(inputs: np.ndarray, raw: np.ndarray, time: int) -> tuple[np.ndarray, np.ndarray]:
    """Its slopes, and the residuals. An indicator's penalty is as light as it is rare."""
    spread = inputs.std(axis=0)
    scale = 1 / np.where(spread > 1e-6, spread, np.inf)
    scale[time] *= 100
    some = slice(None, None, -(-len(raw) // LINEAR_ROWS))
    ridge = Ridge(PENALTY * len(raw[some])).fit(inputs[some] * scale.astype(float), raw[some])
    slopes = ridge.coef_ * scale
    return slopes, raw - inputs @ slopes - ridge.intercept_


def _is_steady(time: np.ndarray, values: np.ndarray) -> bool:
    distinct, at = np.unique(time, return_inverse=True)
    span = at * SPANS // len(distinct)
    rises = np.diff(np.bincount(span, values) / np.bincount(span))
    return bool(abs(rises.mean()) > STEADY * rises.std(ddof=1) / np.sqrt(len(rises)))


def _series_codes(problem: Problem, encoder: Encoder) -> tuple[np.ndarray, int]:
    """(d,) what takes an encoded row to its series, and their count with those of no category."""
    names, codes, count = problem.series or (), np.zeros(encoder.width), 1
    for at, part in enumerate(encoder.parts):
        if part.column.name in names and isinstance(part, OneHot):
            codes[encoder.source == at] = count * np.arange(1, part.width + 1)
            count *= part.width + 1
    return codes, count


def _with_tables(history: History, left: np.ndarray, lengths: tuple[int, ...]) -> History:
    """From (series, steps) residuals, and the `lengths` that a season may have."""
    steps = left.shape[1]
    if steps < 2 * SPANS:
        return history
    found = [_seasons(left, length) for length in lengths if length < steps]
    if found and (seasons := min(found, key=lambda each: each[0])[1]).any():
        left = left - seasons[:, np.arange(steps) % seasons.shape[1]]
        history = replace(history, seasons=np.hstack([seasons, seasons[:, :1]]))
    error, memory = _best_memory(left)
    if error < (1 - LEVEL_GAIN) * _forward_error(left, np.inf):
        knots = np.linspace(0, steps - 1, KNOTS + 1)
        # An earlier knot stands for the steps around it, and the last for those to come.
        reach = np.r_[np.full(KNOTS, max(memory, knots[1] / 3)), memory]
        near = np.exp(-np.abs(np.arange(steps)[:, None] - knots) / reach)
        levels = _mean(np.nan_to_num(left) @ near, ~np.isnan(left) @ near)
        history = replace(history, levels=levels, span=np.array(knots[1]))
    return history


def _seasons(left: np.ndarray, length: int) -> tuple[float, np.ndarray]:
    """The forward error when each season is foretold from the others, and their table."""
    steps, known = left.shape[1], ~np.isnan(left)
    best, seasons = _best_memory(left)[0], np.zeros((len(left), length))
    for shape in randomized_svd(np.nan_to_num(left), SHAPES, random_state=0)[0].T:
        # At each step, how much of the shape the labeled series show, and how surely.
        amount = by_season(np.array([shape @ np.nan_to_num(left), shape**2 @ known]), length)
        total = (amount := np.nan_to_num(amount)).sum(axis=1, keepdims=True)
        others = np.outer(shape, _mean(*(total - amount)).ravel()[:steps])
        error, share = min((_best_memory(left - share * others)[0], share) for share in SHARES)
        if error < (1 - SHAPE_GAIN) * best:
            best, left = error, left - share * others
            seasons += share * np.outer(shape, _mean(*total)[0])
    return best, seasons


def _best_memory(left: np.ndarray) -> tuple[float, float]:
    """The least forward error, and the steps within which that level forgets."""
    memories = np.multiply(MEMORIES, left.shape[1] / SPANS)
    return min((_forward_error(left, memory), memory) for memory in memories.tolist())


def _forward_error(left: np.ndarray, memory: float) -> float:
    """Of foretelling each span by the level at its start: exponential smoothing."""
    steps = np.arange(left.shape[1])
    span = steps * SPANS // len(steps)
    age = np.searchsorted(span, np.arange(SPANS)) - 1 - steps[:, None]
    weight = np.where(age < 0, 0, np.exp(-np.abs(age) / memory))
    levels = _mean(np.nan_to_num(left) @ weight, ~np.isnan(left) @ weight)
    return float(np.nansum(np.abs(left - levels[:, span])[:, span > 0]))


def _mean(total: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """0 where there is nothing to take a mean of."""
    return np.asarray(np.divide(total, weight, np.zeros_like(total), where=weight > 1e-200))
