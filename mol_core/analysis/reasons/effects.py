"""Each column's curve in every model of an additive study, as Explore draws them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mol_core.analysis.reasons.shares import Explainer
from mol_core.learning.features.part import Part
from mol_core.measures.evaluator import Evaluator
from mol_core.problem.problem import Problem
from mol_core.problem.values import cells_of, numbers_of, value_of
from mol_core.record.record import Indices

# A number's curve has so many points, and leaves out this share of the rows at each end.
POINTS, TAIL = 40, 0.01
MOST_CATEGORIES, MOST_COLUMNS = 12, 24


@dataclass(frozen=True, eq=False)
class Effect:
    """`points` (M, G, C) are the column's shares of the score, at G evenly spaced cells.

    `labels` name each category, or a number's two ends.
    """

    column: str
    categories: bool
    labels: list[str]
    points: np.ndarray


def effects(evaluator: Evaluator, models: Indices) -> list[Effect]:
    """Those that move the score most come first."""
    record, encoder = evaluator.record, evaluator.record.encoder
    grids = {at: _grid(record.problem, part) for at, part in enumerate(encoder.plain)}
    frame = record.background.iloc[np.zeros(POINTS, dtype=int)].reset_index(drop=True)
    frame = frame.assign(**{encoder.names[at]: cells for at, (cells, _) in grids.items()})
    encoded, each = encoder.transform(pd.concat([frame, record.background])), []
    evaluator.solver.calibrations(models)
    for explainer in (Explainer(evaluator, model) for model in models):
        curves = explainer.factor * explainer.curves(encoded)
        each.append((curves[:POINTS] - curves[POINTS:].mean(axis=0)).astype(np.float32))
    points = np.array(each)
    found = [
        Effect(encoder.names[at], _is_named(encoder.parts[at]), labels, points[:, : len(cells), at])
        for at, (cells, labels) in grids.items()
        if len(cells) > 1
    ]
    return sorted(found, key=lambda own: -own.points.std(axis=1).mean())[:MOST_COLUMNS]


def _is_named(part: Part) -> bool:
    return part.column.kind in ("text", "boolean")


def _grid(problem: Problem, part: Part) -> tuple[pd.Series, list[str]]:
    """Clean cells, and the labels. No label is a rare cell."""
    column, cells = part.column, problem.table[part.column.name].dropna()
    if _is_named(part):
        common = cells.value_counts().index
        if column.kind == "text":
            common = common[common.isin(problem.shared(column.name))][:MOST_CATEGORIES]
        known = [cell for cell in part.categories or (0.0, 1.0) if cell in common]
        labels = [str(value_of(cell, column)) for cell in known]
        return pd.Series(known, dtype=cells.dtype), labels
    numbers = numbers_of(cells, column)
    low, high = np.quantile(numbers, [TAIL, 1 - TAIL]) if len(numbers) else (0, 0)
    if low == high:
        return cells[:0], []
    grid = cells_of(np.linspace(low, high, POINTS), column)
    ends = grid.iloc[[0, -1]]
    if column.kind == "date":
        labels = ends.dt.strftime("%Y-%m").tolist()
    else:
        labels = [str(value_of(float(f"{end:.3g}"), column)) for end in ends]
    return grid, labels
