"""The words that move a model most. They describe the model, and measure nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mol_core.analysis.explore.sampling import model_chunks
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.record import Indices

# The most common words take part, and a model is linearized on so many rows.
CANDIDATES = 3000
ROWS = 600
NUMBER_SIDES = ("Lower", "Higher")
EXPLAINED = "How far each word, as the whole text, moves the prediction from that of an empty one."


@dataclass(frozen=True, eq=False)
class TopWords:
    """For each model and side, the words that pull most toward it, the strongest first.

    sides: the classes, or `NUMBER_SIDES`. top: (M, sides, count) positions in `words`.
    pull: likewise, on the raw scale and as a share of that model's strongest.
    """

    column: str
    sides: list[str]
    words: list[str]
    top: np.ndarray
    pull: np.ndarray


def top_words(store: ModelStore, models: Indices, count: int) -> Iterator[TopWords]:
    """For each column of free text. A model that is not linear counts by its average slopes."""
    record, encoder = store.record, store.record.encoder
    if not encoder.words:
        return
    pool = record.pool().rows
    rows = pool[:: -(-len(pool) // max(ROWS, 3 * encoder.width))]
    encoded = encoder.transform(record.problem.table.iloc[rows])
    inverse = np.linalg.pinv(encoded - encoded.mean(axis=0), rtol=1e-5)
    chunks = model_chunks(np.asarray(models), CANDIDATES * record.problem.outputs)
    slopes = [np.tensordot(inverse, store.predict_rows(chunk, rows), 1) for chunk in chunks]
    sides = list(map(str, record.summary.classes or NUMBER_SIDES))
    for part in (text for text in encoder.words if text.vocabulary.words):
        words = part.vocabulary.words[:CANDIDATES]
        scores = part.vocabulary.transform(pd.Series(words, dtype="str")) @ part.projection
        own = encoder.source == encoder.parts.index(part)
        found = [_strongest(np.tensordot(scores, each[own], 1), count) for each in slopes]
        top, pull = map(np.concatenate, zip(*found, strict=True))
        used, top = np.unique(top, return_inverse=True)
        yield TopWords(part.column.name, sides, [words[at] for at in used], top, pull)


def _strongest(raw: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """From (words, C, M) changes in the raw prediction."""
    pull = (np.hstack([-raw, raw]) if raw.shape[1] == 1 else raw - raw.mean(axis=1)[:, None]).T
    top = np.argsort(-pull, axis=2, kind="stable")[..., :count]
    pull = np.maximum(np.take_along_axis(pull, top, axis=2), 0)
    return top, pull / np.maximum(pull.max(axis=(1, 2), keepdims=True), 1e-300)
