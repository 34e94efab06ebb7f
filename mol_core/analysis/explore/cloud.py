"""Some labeled rows of a study with sides, and which of them each model covers."""

from dataclasses import dataclass

import numpy as np

from mol_core.analysis.explore.sampling import model_chunks
from mol_core.record.joint_classes.store import ModelStore

# More dots hide each other, and slow a drag.
MOST_DOTS = 600


@dataclass(frozen=True, eq=False)
class Cloud:
    """`rows` (n,) are positions in the table. `covered` (M, n) is by held-out predictions."""

    rows: np.ndarray
    labels: np.ndarray
    covered: np.ndarray


def cloud_of(store: ModelStore, models: np.ndarray) -> Cloud:
    held_out, rng = store.record.held_out, np.random.default_rng(0)
    rows, objectives = np.nonzero(held_out.weights * store.record.problem.sided)
    # A row's two sides are one dot.
    labels = held_out.labels[rows, objectives, 0]
    distinct = np.unique(np.column_stack([rows, labels]), axis=0, return_index=True)[1]
    drawn = rng.permutation(distinct)[:MOST_DOTS]
    rows, labels = rows[drawn], labels[drawn]
    chunks = model_chunks(models, len(held_out.rows))
    covered = np.vstack([store.held_out(chunk)[rows, 0].T >= labels for chunk in chunks])
    return Cloud(held_out.rows[rows], labels, covered)
