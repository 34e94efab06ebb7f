"""Fit the scores through which a model reads free text.

A ridge on all terms is fitted to the labeling at equal weights. If objectives have different rows
or targets, one more is fitted for each such task, and with sides for each tail. What each gives to
a column's words is a score, so a model can mix them, and needs no coefficient per term.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mol_core.learning.features.design import Design
from mol_core.learning.features.terms import Text
from mol_core.learning.features.words import Words
from mol_core.learning.labeling import Labeling
from mol_core.learning.solvers.wide import cross_fit, side_by_side
from mol_core.problem.holding_out.splits import split_units
from mol_core.problem.links import per_class
from mol_core.problem.problem import Problem

# Few rows get more inner folds, since each row counts and the folds are cheap.
FOLDS, MANY_FOLDS = 5, 10
FEW_ROWS = 500


def inner_folds(
    problem: Problem, rows: np.ndarray, task: np.ndarray, label: np.ndarray, seed: int
) -> np.ndarray:
    """(n,) whole units, with tasks and classes spread evenly; or else stretches of time.

    So are the rows that have a text. A fold that held them all would be scored by no words.
    """
    unit, folds = problem.rows.unit[rows], MANY_FOLDS if len(rows) < FEW_ROWS else FOLDS
    texts = problem.table[[column.name for column in problem.free_text]]
    worded = texts.notna().to_numpy()[rows].any(axis=1)
    if problem.time:
        units = pd.Series(worded).groupby(unit).any()
        place = units.groupby(units).cumcount() * folds // units.groupby(units).transform("size")
        return np.asarray(place.loc[unit])
    if problem.classes:
        task = task * len(problem.classes) + per_class(label).argmax(axis=1)
    return split_units(unit, task + worded * (task.max() + 1), folds, np.random.default_rng(seed))


def beside_words(encoded: np.ndarray) -> np.ndarray:
    """The intercept, and the other columns at a size at which together they count like a text."""
    scaled = encoded / np.sqrt(max(encoded.shape[1], 1))
    return np.hstack([np.ones((len(encoded), 1)), scaled], dtype=np.float32)


def fit_words(
    problem: Problem, texts: Sequence[Text], encoded: np.ndarray, labeling: Labeling, seed: int
) -> list[Words]:
    """`encoded` has the other columns, on every row of the table."""
    tasks, rows, (labeling, tails) = problem.task_shares, labeling.rows, labeling.guides()
    equal = np.full(len(problem.objectives), 1 / len(problem.objectives))
    task = (labeling.mass @ tasks.T).argmax(axis=1)
    fold = inner_folds(problem, rows, task, labeling.mixed(equal)[1], seed)
    parts, dense = [text.tfidf[rows] for text in texts], beside_words(encoded[rows])
    words = side_by_side(parts)

    def fitted(guide: Labeling, weights: np.ndarray) -> np.ndarray:
        offset = np.repeat(problem.link.raw(guide.mean_label(weights)), len(rows), axis=0)
        design = Design(dense, words, np.nan_to_num(offset))
        return cross_fit(design, guide.merged(weights), fold)

    shared = fitted(labeling, equal)
    # A task's scores say how it differs from the rest.
    apart = [fitted(labeling, own) - shared for own in tasks] if len(tasks) > 1 else []
    apart += [fitted(tail, equal) for tail in tails]
    slopes = np.hstack([shared, *apart])[dense.shape[1] :]
    ends = np.cumsum([part.shape[1] for part in parts])[:-1]
    mass = labeling.mass @ equal / (labeling.mass @ equal).sum()
    found = []
    for text, tfidf, own in zip(texts, parts, np.split(slopes, ends), strict=True):
        centers = np.tensordot(mass @ tfidf, own, 1)
        crossed = np.empty((len(rows), own.shape[1]))
        for number in np.unique(fold):
            held = np.flatnonzero(fold == number)
            crossed[held] = tfidf[held] @ own[..., number] - centers[:, number]
        spread = np.sqrt(mass @ crossed**2)
        spread[spread == 0] = 1
        start = np.eye(len(spread), problem.outputs) * spread[:, None]
        projection = (own.mean(axis=2) / spread).astype(np.float32)
        shift, crossed = -centers.mean(axis=1) / spread, (crossed / spread).astype(np.float32)
        found.append(Words(text.column, text.vocabulary, projection, shift, start, rows, crossed))
    return found
