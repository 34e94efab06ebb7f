"""What free text adds to a teacher: a ridge on its terms, its vector and its neighborhood.

A text's neighborhood is the mean vector of the pool's texts that are most like it. Texts on one
subject share it even where they share no word, which is how unlabeled rows help the teacher too.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from mol_core.learning.features.design import Design, row_slices
from mol_core.learning.features.terms import Text
from mol_core.learning.features.word_scores import beside_words, inner_folds
from mol_core.learning.features.words import PoolWords
from mol_core.learning.setup import Setup
from mol_core.learning.solvers.wide import cross_predict, side_by_side
from mol_core.learning.teachers.blend import FittedBlend
from mol_core.learning.teachers.data import TeacherData, with_tasks
from mol_core.learning.teachers.teacher import Model, tabulated

# Neighbors are sought among this many texts of the pool, for so many rows at once.
ANCHORS = 4000
AT_ONCE = 1024
NEIGHBORS = 12
# The neighbors' share of a neighborhood, and how often they are averaged.
PULL = 0.7
STEPS = 2
# Squared lengths of the terms, the vector and the neighborhood. A larger one is shrunk less.
WITH_MODEL = (0.5, 0.5, 1.0)
WITHOUT_MODEL = (1.0, 0.0, 0.5)
# The shares of a task's own ridge, beside that of all tasks, among which held-out rows choose.
OWN_SHARES = np.linspace(0, 1, 5)


def text_features(setup: Setup, training: np.ndarray) -> Design:
    """Of every row of the table."""
    dense, words = [], []
    for text in setup.texts:
        modeled = text.column.name in setup.problem.vectors
        terms, vector, near = np.sqrt(WITH_MODEL if modeled else WITHOUT_MODEL, dtype=np.float32)
        cells = setup.problem.table[text.column.name]
        distinct = np.flatnonzero(training & cells.notna() & ~cells.where(training).duplicated())
        vectors = _vectors(setup, text, training)
        vectors[cells.isna().to_numpy()] = 0
        dense.append(near * _neighborhoods(vectors, distinct))
        dense += [np.multiply(vectors, vector, out=vectors)] * modeled
        words.append(text.tfidf * (terms / np.float32(max(len(text.vocabulary.terms), 1) ** 0.5)))
    return Design(np.hstack(dense), side_by_side(words))


def with_vectors(setup: Setup, training: np.ndarray) -> Setup:
    """For a user's own teacher: each text is encoded as its vector, on the study's rows only."""
    parts = []
    for text in setup.texts:
        vectors = _vectors(setup, text, training)
        none, rows = np.zeros((len(text.vocabulary), vectors.shape[1])), np.arange(len(vectors))
        shift, scaled = np.zeros(vectors.shape[1]), vectors * np.sqrt(vectors.shape[1])
        parts.append(
            PoolWords(text.column, text.vocabulary, none, shift, shift[:, None], rows, scaled)
        )
    return setup.with_words([*parts])


def _vectors(setup: Setup, text: Text, training: np.ndarray) -> np.ndarray:
    """(n, d) the sentence model's, or else the topics; centered, and of length 1."""
    if (vectors := setup.problem.vectors.get(text.column.name)) is None:
        return np.asarray(normalize(text.topics(training).crossed), dtype=np.float32)
    center = vectors[training].mean(axis=0, dtype=np.float32)
    return np.asarray(normalize(vectors - center, copy=False))


def _neighborhoods(vectors: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    if len(distinct) <= NEIGHBORS:
        return vectors
    anchors = distinct[:: -(-len(distinct) // ANCHORS)]
    away = -vectors[anchors].T
    nearest = np.vstack(
        [
            np.argpartition(vectors[rows] @ away, NEIGHBORS)[:, :NEIGHBORS].copy()
            for rows in row_slices(len(vectors), AT_ONCE)
        ]
    )
    shares = np.repeat(vectors.any(axis=1) * np.float32(PULL / NEIGHBORS), NEIGHBORS)
    starts = np.arange(len(vectors) + 1) * NEIGHBORS
    pull = sparse.csr_array((shares, nearest.ravel(), starts), (len(vectors), len(anchors)))
    mixed = vectors
    for _ in range(STEPS):
        mixed = pull @ mixed[anchors]
        mixed += (1 - PULL) * vectors
    return np.asarray(normalize(mixed, copy=False))


def with_text(
    setup: Setup,
    text: Design,
    tasks: list[int],
    data: TeacherData,
    rows: np.ndarray,
    columns: FittedBlend,
) -> tuple[list[Model], FittedBlend]:
    """Each task's teacher, on its own rows: the blend of the other `columns`, plus the text.

    The columns take part again, so that text can take over what they only stood in for.
    """

    def design(rows: np.ndarray, task: np.ndarray, offset: np.ndarray | None = None) -> Design:
        beside = beside_words(with_tasks(setup.encoded[rows], task, data.tasks))
        own = text.take(rows)
        return Design(np.hstack([beside, own.dense]), own.leaves, offset)

    problem, blend, teachers = setup.problem, columns.blend, []
    fold = inner_folds(problem, rows, data.task, data.label, setup.recipe.seed)
    models, added = _ridges(design(rows, data.task, columns.held_out), data, fold)
    for number, (t, model) in enumerate(zip(tasks, models, strict=True)):
        own = np.flatnonzero(problem.task_weights[:, t])
        raw = np.zeros((len(problem.table), problem.outputs))
        for at in (own[part] for part in row_slices(len(own))):
            task = np.full(len(at), number)
            raw[at] = design(at, task).times(model) + blend(setup.encoded[at], task)
        teachers.append(tabulated(data.loss.link.mean(blend.clipped(raw))))
    held_out = blend.clipped(columns.held_out + added)
    reference = blend.clipped(columns.reference + added)
    return teachers, replace(columns, held_out=held_out, reference=reference)


def _ridges(
    labeled: Design, data: TeacherData, fold: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each task's coefficients, and what they add to the offset on each row, held out."""

    def fitted(own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mass = data.weight * own / (data.weight @ own)
        return cross_predict(labeled, mass, data.label, data.loss, fold)

    shared, added = fitted(np.ones(len(data)))
    if data.tasks == 1:
        return [shared], added
    own, raws = zip(*(fitted(data.task == t) for t in range(data.tasks)), strict=True)
    change = np.array(raws)[data.task, np.arange(len(data))] - added
    share = min(OWN_SHARES, key=lambda part: data.risk(labeled.offset + added + part * change))
    return [shared + np.float32(share) * (each - shared) for each in own], added + share * change
