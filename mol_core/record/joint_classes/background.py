"""The rows that a row's reasons are measured from.

Each column has the pool's distribution, but is shuffled by itself. So they are nobody's rows, and a
model that is kept without its study gives the same reasons.
"""

import numpy as np
import pandas as pd

from mol_core.learning.features.encoding import Encoder, OneHot, Scaled
from mol_core.learning.features.part import Part
from mol_core.problem.holding_out.cases import FEWEST_CASES
from mol_core.problem.problem import Problem
from mol_core.problem.values import cells_of, numbers_of

ROWS = 32


def background_of(problem: Problem, encoder: Encoder) -> np.ndarray:
    """(rows, features) numbers, or places among the categories. Free text is empty."""
    weight = problem.rows.sample_weight
    count = int(np.clip(np.count_nonzero(weight) // FEWEST_CASES, 1, ROWS))
    rng = np.random.default_rng(0)
    pool, weight = problem.table[weight > 0], weight[weight > 0]
    each = (_spread(part, pool[part.column.name], weight, count) for part in encoder.parts)
    return np.column_stack([rng.permutation(own) for own in each])


def _spread(part: Part, cells: pd.Series, weight: np.ndarray, count: int) -> np.ndarray:
    """One value for each equal share of the rows."""
    values = np.full(len(cells), np.nan)
    if isinstance(part, OneHot):
        values = np.where((codes := part.codes(cells)) < 0, np.nan, codes)
    elif isinstance(part, Scaled):
        values = numbers_of(cells, part.column)
    order = np.argsort(values, kind="stable")
    values, ends = values[order], np.cumsum(weight[order]) / weight.sum() * count
    middles = values[np.searchsorted(ends, np.arange(count) + 0.5)]
    if isinstance(part, OneHot) or len(np.unique(values)) <= count:
        return middles
    # A mean counts a long tail, and is no one row's cell.
    means = pd.Series(values).groupby(np.ceil(ends - 1e-9) - 1).mean().reindex(range(count))
    return np.where(np.isnan(middles), np.nan, means.fillna(pd.Series(middles)))


def as_frame(encoder: Encoder, background: np.ndarray) -> pd.DataFrame:
    """A clean one."""
    columns = {}
    for part, values in zip(encoder.parts, background.T, strict=True):
        if part.column.kind == "text":
            known = np.array([*part.categories, None], dtype=object)
            cells = pd.Series(known[np.nan_to_num(values, nan=-1).astype(int)], dtype="str")
        else:
            cells = cells_of(values, part.column)
        columns[part.column.name] = cells
    return pd.DataFrame(columns)
