"""What differs in the models' behavior. These describe the exported models and judge nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mol_core.analysis.compare.comparison import Comparison
from mol_core.analysis.scoring import beside
from mol_core.measures.bins import MOST_VALUES, spelled
from mol_core.problem.problem import Problem

# Rows predicted for all features' shuffles together, which keeps a wide table to seconds.
SHUFFLED_ROWS = 30_000
FEWEST_ROWS, MOST_ROWS = 100, 2000
CURVE_ROWS = 500
CURVE_POINTS = 25
MOVERS = 50


@dataclass(frozen=True, eq=False)
class Reliance:
    """(F, M) how far a prediction moves on average when a feature is shuffled; largest first."""

    features: list[str]
    moves: np.ndarray
    rows: int


@dataclass(frozen=True, eq=False)
class Response:
    """(points, outputs, M) the mean prediction when every row is given each value of `at`."""

    feature: str
    at: list
    categories: bool
    means: np.ndarray
    rows: int


@dataclass(frozen=True, eq=False)
class Movers:
    """`moved` is the number of rows whose class changes, or the mean absolute change."""

    table: pd.DataFrame
    moved: float
    rows: int


def sample_rows(problem: Problem, size: int) -> pd.DataFrame:
    """Rows that stand for the pool, each for as many as any other."""
    rng = np.random.default_rng(0)
    weight = problem.rows.sample_weight
    size = min(size, int(np.count_nonzero(weight)))
    drawn = rng.choice(len(weight), size, replace=problem.sampled, p=weight / weight.sum())
    return problem.table.iloc[drawn]


def _outputs(comparison: Comparison, encoded: np.ndarray, decisions: bool) -> np.ndarray:
    store = comparison.store
    raw = store.feature_map().predict(store.parameters(comparison.models), encoded)
    return comparison.decisions(raw) if decisions else comparison.scores(raw)


def _distance(comparison: Comparison, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Summed over outputs. What one class gains another loses, so classes count half."""
    return np.asarray(np.abs(first - second).sum(axis=1) / (2 if comparison.classes else 1))


def reliance(comparison: Comparison, decisions: bool = False) -> Reliance:
    """With `decisions`, a move is a change of the predicted class."""
    encoder = comparison.record.encoder
    size = int(np.clip(SHUFFLED_ROWS // len(encoder.parts), FEWEST_ROWS, MOST_ROWS))
    encoded = encoder.transform(sample_rows(comparison.record.problem, size))
    # The sample is in random order, so each row's neighbor is a random other row.
    before, donors = _outputs(comparison, encoded, decisions), np.roll(encoded, 1, axis=0)
    source, moves = encoder.source, np.empty((len(encoder.parts), len(comparison.models)))
    for at in range(len(moves)):
        after = _outputs(comparison, np.where(source == at, donors, encoded), decisions)
        moves[at] = _distance(comparison, before, after).mean(axis=0)
    order = np.argsort(-moves.max(axis=1), kind="stable")
    return Reliance([encoder.parts[at].column.name for at in order], moves[order], len(encoded))


def response(comparison: Comparison, feature: str, decisions: bool = False) -> Response:
    """Partial dependence, over the feature's common categories or its quantiles."""
    record = comparison.record
    column, cells = record.problem.columns[feature], record.problem.table[feature].dropna()
    categories = column.kind in ("text", "boolean")
    if categories:
        grid = cells.value_counts().index[:MOST_VALUES].sort_values()
    elif cells.nunique() <= CURVE_POINTS:
        grid = cells.drop_duplicates().sort_values()
    else:
        levels = np.linspace(0.01, 0.99, CURVE_POINTS)
        grid = cells.quantile(levels, interpolation="nearest").drop_duplicates()
    rows = sample_rows(record.problem, CURVE_ROWS)
    means = [
        _outputs(comparison, record.encoder.transform(rows.assign(**{feature: cell})), decisions)
        for cell in grid
    ]
    at = [spelled(cell, column) if categories else cell for cell in grid]
    shape = (len(at), len(rows), max(len(comparison.classes), 1), len(comparison.models))
    return Response(feature, at, categories, np.reshape(means, shape).mean(axis=1), len(rows))


def movers(comparison: Comparison, names: Sequence[str], first: int, second: int) -> Movers:
    """The rows on which two choices differ most, those that change class first."""
    problem, pair = comparison.record.problem, [first, second]
    predicted = comparison.actions(comparison.fitted)[:, pair]
    scores = comparison.scores(comparison.fitted)[..., pair]
    distance = _distance(comparison, scores[..., 0], scores[..., 1])
    flipped = (predicted[:, 0] != predicted[:, 1]) & bool(comparison.classes)
    order = np.lexsort((-distance, ~flipped))[:MOVERS]
    top = order[flipped[order] | (distance[order] > 0)]
    shown = {}
    for at, values in zip(pair, predicted[top].T, strict=True):
        if comparison.classes:
            values = comparison.candidates[at].policy.outcomes(comparison.classes)[values]
        shown[f"{names[at]}: prediction"] = values
    if len(comparison.classes) == 2:
        shown |= {f"{names[at]}: score": scores[top, 1, i] for i, at in enumerate(pair)}
    elif comparison.classes:
        shown["Change in scores"] = distance[top]
    else:
        shown["Change"] = predicted[top, 1] - predicted[top, 0]
    cells = problem.table.iloc[top].reset_index(drop=True)
    table = beside(pd.DataFrame(shown), cells)
    return Movers(
        table, float(flipped.sum() if comparison.classes else distance.mean()), len(predicted)
    )
