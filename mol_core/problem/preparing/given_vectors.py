"""Teacher-only columns whose cells are lists of numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mol_core.errors import InputError
from mol_core.problem.problem import Problem
from mol_core.tables.cells.arrow_types import shortened

_PUNCTUATION = str.maketrans("[],", "   ")


def with_given_vectors(problem: Problem) -> Problem:
    given = {column.name: _parsed(problem.table[column.name]) for column in problem.given_vectors}
    return replace(problem, vectors={**problem.vectors, **given}) if given else problem


def _parsed(cells: pd.Series) -> np.ndarray:
    """(n, d), with 0 for an empty cell."""
    vectors = None
    for at, cell in cells.dropna().items():
        try:
            numbers = np.array(cell.translate(_PUNCTUATION).split(), dtype=np.float32)
        except ValueError:
            numbers = np.empty(0, dtype=np.float32)
        if vectors is None:
            vectors = np.zeros((len(cells), len(numbers)), dtype=np.float32)
        if not (0 < len(numbers) == vectors.shape[1] and np.isfinite(numbers).all()):
            raise InputError(
                f"The column {cells.name!r} must hold lists of equally many finite numbers, but "
                f"has {shortened(cell)!r}; correct or empty that cell."
            )
        vectors[at] = numbers
    return np.zeros((len(cells), 1), dtype=np.float32) if vectors is None else vectors
