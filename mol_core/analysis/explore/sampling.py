"""Enough of the pool to draw a curve for every model."""

import numpy as np

from mol_core.learning.labeling import Labeling
from mol_core.record.layout import FIRST_BATCH
from mol_core.record.record import Record

# Predictions held at once: 160 MB of float64.
CELLS = 20_000_000
# More rows change no digit that is shown.
MOST_ROWS = 50_000
FEWEST_ROWS = 5_000


def model_chunks(models: np.ndarray, cells_per_model: int) -> list[np.ndarray]:
    size = max(1, CELLS // cells_per_model)
    return [models[start : start + size] for start in range(0, len(models), size)]


def pool_sample(record: Record) -> Labeling:
    pool = record.pool()
    models = int((record.models.batch == FIRST_BATCH).sum())
    size = int(np.clip(CELLS // models, FEWEST_ROWS, MOST_ROWS))
    return pool.sample(size)[0]
