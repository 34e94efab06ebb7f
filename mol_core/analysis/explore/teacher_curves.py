"""Every model's mean prediction along one feature, beside each objective's teacher."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from mol_core.analysis.explore.sampling import model_chunks
from mol_core.errors import InputError
from mol_core.learning.labeling import Labeling
from mol_core.problem.problem import Problem
from mol_core.problem.values import value_of
from mol_core.record.joint_classes.store import ModelStore
from mol_core.tables.columns import Column

# Up to this many values each get a point of their own, as the hours of a day should.
MOST_LEVELS = 32
# With fewer rows in a bin, the other features would make its mean jump about.
ROWS_PER_BIN = 300
FEWEST_BINS, MOST_BINS = 8, 24
MOST_CATEGORIES = 12
# A mean of fewer rows would draw noise.
FEWEST_ROWS = 3


@dataclass(frozen=True, eq=False)
class Curves:
    """Means over the pool rows in each of B bins, with every objective counting the same.

    at: (B,) positions; dates are in milliseconds. labels: the categories, for such a feature.
    teachers: (K, B), NaN where an objective has too few rows. models: (M, B).
    """

    feature: Column
    at: np.ndarray
    labels: list[str] | None
    teachers: np.ndarray
    models: np.ndarray


@dataclass(frozen=True, eq=False)
class _Bins:
    """`members` (B, n) says which rows lie in which bin."""

    members: sparse.csr_array
    at: np.ndarray
    labels: list[str] | None


def has_curves(problem: Problem) -> bool:
    """One curve needs one output, and a teacher's needs labels that are not a fixed class."""
    plain = problem.outputs == 1 and not any(objective.by_class for objective in problem.objectives)
    return plain and bool(curved_features(problem))


def curved_features(problem: Problem) -> list[str]:
    plain = (each for each in problem.features if not each.free_text)
    return [each.name for each in plain if each.kind != "text" or len(problem.shared(each.name))]


def curves(store: ModelStore, pool: Labeling, feature: str, count: int) -> Curves:
    """Of the first `count` models, on the rows of `pool`."""
    record = store.record
    if feature not in curved_features(record.problem) or not has_curves(record.problem):
        raise InputError(f"This study has no curve along {feature!r}.")
    bins, mass = _bins(record.problem, pool, feature), pool.mass.mean(axis=1)
    weighted = bins.members * mass
    sums = [
        weighted @ record.link.mean(store.predict_pool(chunk, pool.rows))[:, 0]
        for chunk in model_chunks(np.arange(count), len(pool))
    ]
    models = np.hstack(sums).T / (bins.members @ mass)
    column = record.problem.columns[feature]
    return Curves(column, bins.at, bins.labels, _teachers(bins, pool).T, models)


def most_disputed(problem: Problem, pool: Labeling) -> str:
    """The feature along which the teachers' curves differ most in shape.

    Sides share a teacher, so there it is the one along which the teachers move most.
    """
    overall, shared = (pool.mass * pool.label[..., 0]).sum(axis=0), problem.sided.any()

    def dispute(feature: str) -> float:
        bins = _bins(problem, pool, feature)
        shapes = np.ma.masked_invalid(_teachers(bins, pool) - overall)
        apart = (shapes**2).mean(axis=1) if shared else shapes.var(axis=1)
        return float(apart.filled(0) @ (bins.members @ pool.mass.mean(axis=1)))

    return max(curved_features(problem), key=dispute)


def positions(curves: Curves, cells: pd.Series) -> np.ndarray:
    """Where these cells lie along the curves, or NaN."""
    if curves.labels is None:
        return np.asarray(_as_numbers(cells, curves.feature), dtype=float)
    spelled = cells.map(lambda cell: str(value_of(cell, curves.feature)), na_action="ignore")
    at = pd.Index(curves.labels).get_indexer(spelled)
    return np.where(at < 0, np.nan, at)


def _as_numbers(cells: pd.Series, column: Column) -> pd.Series:
    dated = column.kind == "date"
    return (cells - pd.Timestamp(0)) / pd.Timedelta(milliseconds=1) if dated else cells


def _teachers(bins: _Bins, pool: Labeling) -> np.ndarray:
    enough = bins.members @ (pool.mass > 0) >= FEWEST_ROWS
    mass = np.where(enough, bins.members @ pool.mass, np.nan)
    return np.asarray(bins.members @ (pool.mass * pool.label[..., 0]) / mass)


def _bins(problem: Problem, pool: Labeling, feature: str) -> _Bins:
    column, cells = problem.columns[feature], problem.table[feature].iloc[pool.rows]
    if column.kind in ("text", "boolean"):
        common = cells.value_counts().index
        if column.kind == "text":
            # The curve's labels go into the HTML file too.
            common = common[common.isin(problem.shared(feature))]
        common = common[:MOST_CATEGORIES].sort_values()
        labels = [str(value_of(cell, column)) for cell in common]
        return _Bins(_members(common.get_indexer(cells)), np.arange(len(common)), labels)
    cells = _as_numbers(cells, column)
    count = np.clip((pool.mass > 0).sum(axis=0).min() // ROWS_PER_BIN, FEWEST_BINS, MOST_BINS)
    levels = cells if cells.nunique() <= MOST_LEVELS else np.ceil(cells.rank(pct=True) * count)
    members = _members(pd.factorize(levels, sort=True)[0])
    return _Bins(members, members @ cells.fillna(0).to_numpy() / members.sum(axis=1), None)


def _members(codes: np.ndarray) -> sparse.csr_array:
    rows = np.flatnonzero(codes >= 0)
    return sparse.csr_array(
        (np.ones(len(rows)), (codes[rows], rows)), (codes.max() + 1, len(codes))
    )
