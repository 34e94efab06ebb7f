"""Enough of the pool to draw a curve or estimate an error rate for every model."""

from dataclasses import replace

import numpy as np

from mol_core.learning.labeling import Labeling
from mol_core.study.storage.layout import FIRST_BATCH
from mol_core.study.storage.record import Record

# Predictions held at once: 160 MB of float64.
CELLS = 20_000_000
# More rows change no digit that is shown.
MOST_ROWS = 50_000
FEWEST_ROWS = 5_000


def model_chunks(models: np.ndarray, cells_per_model: int) -> list[np.ndarray]:
    size = max(1, CELLS // cells_per_model)
    return [models[start : start + size] for start in range(0, len(models), size)]


def pool_sample(record: Record) -> Labeling:
    """The whole pool if it is small. Otherwise rows drawn by mass, which keeps rare classes."""
    pool = record.pool()
    models = int((record.models.batch == FIRST_BATCH).sum())
    size = int(np.clip(CELLS // models, FEWEST_ROWS, MOST_ROWS))
    if len(pool) <= size:
        return pool
    chance = np.minimum(size * pool.mass.mean(axis=1), 1)
    drawn = np.flatnonzero(np.random.default_rng(0).random(len(pool)) < chance)
    mass = pool.mass[drawn] / chance[drawn, None]
    return replace(pool.take(drawn), mass=mass / mass.sum(axis=0))
