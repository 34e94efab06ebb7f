"""What differs in the models' behavior. These describe the exported models and judge nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mol_core.analysis.compare.comparison import Lineup
from mol_core.analysis.compare.groups import MOST_GROUPS, spelled
from mol_core.errors import InputError
from mol_core.study.storage.record import Record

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


def sample_rows(record: Record, size: int) -> pd.DataFrame:
    """Rows that stand for the pool, each for as many as any other."""
    problem, rng = record.problem, np.random.default_rng(0)
    weight = problem.rows.stands_for
    size = min(size, int(np.count_nonzero(weight)))
    drawn = rng.choice(len(weight), size, replace=problem.sampled, p=weight / weight.sum())
    return problem.table.iloc[drawn]


def check_predicts(record: Record) -> None:
    if record.summary.own_estimator:
        raise InputError(
            "This study's models are your own estimator, whose code the dashboard never loads, so "
            "it cannot predict on new rows. Use `paretoscope predict --trust`."
        )


def _outputs(lineup: Lineup, encoded: np.ndarray, decisions: bool) -> np.ndarray:
    record = lineup.record
    raw = record.joint().features.predict(record.coefficients(lineup.models), encoded)
    return lineup.decisions(raw) if decisions else lineup.scores(raw)


def _distance(lineup: Lineup, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Summed over outputs. What one class gains another loses, so classes count half."""
    return np.asarray(np.abs(first - second).sum(axis=1) / (2 if lineup.classes else 1))


def reliance(lineup: Lineup, decisions: bool = False) -> Reliance:
    """With `decisions`, a move is a change of the predicted class."""
    check_predicts(lineup.record)
    encoder = lineup.record.encoder
    size = int(np.clip(SHUFFLED_ROWS // len(encoder.parts), FEWEST_ROWS, MOST_ROWS))
    encoded = encoder.transform(sample_rows(lineup.record, size))
    # The sample is in random order, so each row's neighbor is a random other row.
    before, donors = _outputs(lineup, encoded, decisions), np.roll(encoded, 1, axis=0)
    source, moves = encoder.source, np.empty((len(encoder.parts), len(lineup.models)))
    for at in range(len(moves)):
        after = _outputs(lineup, np.where(source == at, donors, encoded), decisions)
        moves[at] = _distance(lineup, before, after).mean(axis=0)
    order = np.argsort(-moves.max(axis=1), kind="stable")
    return Reliance([encoder.parts[at].column.name for at in order], moves[order], len(encoded))


def response(lineup: Lineup, feature: str, decisions: bool = False) -> Response:
    """Partial dependence, over the feature's common categories or its quantiles."""
    record = lineup.record
    check_predicts(record)
    column, cells = record.problem.columns[feature], record.problem.table[feature].dropna()
    categories = column.kind in ("text", "boolean")
    if categories:
        grid = cells.value_counts().index[:MOST_GROUPS].sort_values()
    elif cells.nunique() <= CURVE_POINTS:
        grid = cells.drop_duplicates().sort_values()
    else:
        levels = np.linspace(0.01, 0.99, CURVE_POINTS)
        grid = cells.quantile(levels, interpolation="nearest").drop_duplicates()
    rows = sample_rows(record, CURVE_ROWS)
    means = [
        _outputs(lineup, record.encoder.transform(rows.assign(**{feature: cell})), decisions)
        for cell in grid
    ]
    at = [spelled(cell, column) if categories else cell for cell in grid]
    shape = (len(at), len(rows), max(len(lineup.classes), 1), len(lineup.models))
    return Response(feature, at, categories, np.reshape(means, shape).mean(axis=1), len(rows))


def movers(lineup: Lineup, names: Sequence[str], first: int, second: int) -> Movers:
    """The rows on which two choices differ most, those that change class first."""
    problem, pair = lineup.record.problem, [first, second]
    said, scores = lineup.said(lineup.fitted)[:, pair], lineup.scores(lineup.fitted)[..., pair]
    distance = _distance(lineup, scores[..., 0], scores[..., 1])
    flipped = (said[:, 0] != said[:, 1]) & bool(lineup.classes)
    order = np.lexsort((-distance, ~flipped))[:MOVERS]
    top = order[flipped[order] | (distance[order] > 0)]
    values = np.array(lineup.classes)[said[top]] if lineup.classes else said[top]
    shown = {f"{names[at]}: prediction": values[:, i] for i, at in enumerate(pair)}
    if len(lineup.classes) == 2:
        shown |= {f"{names[at]}: score": scores[top, 1, i] for i, at in enumerate(pair)}
    elif lineup.classes:
        shown["Change in scores"] = distance[top]
    else:
        shown["Change"] = said[top, 1] - said[top, 0]
    cells = problem.table.iloc[top].reset_index(drop=True)
    table = beside(pd.DataFrame(shown), cells)
    return Movers(table, float(flipped.sum() if lineup.classes else distance.mean()), len(said))


def beside(added: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """`added`, then `cells`, of which a column that is in the way is renamed."""
    for name in added.columns.intersection(cells.columns):
        free = f"input.{name}"
        while free in cells.columns or free in added.columns:
            free = f"input.{free}"
        cells = cells.rename(columns={name: free})
    return pd.concat([added, cells], axis=1)
