"""Confusion and calibration of classifiers, on held-out predictions."""

from dataclasses import dataclass

import numpy as np

from mol_core.analysis.compare.comparison import Lineup
from mol_core.measures import intervals as metrics
from mol_core.measures import ratios
from mol_core.measures.intervals import Interval
from mol_core.measures.ratios import Ratio
from mol_core.measures.subjects import Subject

MOST_BINS = 10
# Fewer rows in a bin would draw noise.
ROWS_PER_BIN = 30


@dataclass(frozen=True, eq=False)
class Calibration:
    """Per bin of one model's scores: their mean, and the share of rows that are of the class."""

    score: np.ndarray
    share: Interval
    rows: np.ndarray


def confusion(lineup: Lineup, subject: Subject) -> np.ndarray:
    """(true class, predicted class, M) counts of rows."""
    said = lineup.said(lineup.held_out[subject.rows])
    return metrics.confusion(subject.label, said, len(lineup.classes))


def calibration(lineup: Lineup, subject: Subject, sought: int) -> list[Calibration]:
    """One per choice, in bins of equally many rows."""
    positive = 1.0 * (subject.label == sought)[:, None]
    whole = Ratio(ratios.SELECTED, positive, np.ones_like(positive), subject.cases)
    count = int(np.clip(len(positive) // ROWS_PER_BIN, 2, MOST_BINS))
    found = []
    for score in lineup.scores(lineup.held_out[subject.rows])[:, sought].T:
        edges = np.quantile(score, np.arange(1, count) / count)
        bins = np.unique(np.searchsorted(edges, score), return_inverse=True)[1]
        shares = [whole.among(bins == at).interval() for at in range(bins.max() + 1)]
        ends = np.hstack([(it.value, it.low, it.high) for it in shares])
        weight = subject.cases.weight
        mean = np.bincount(bins, weight * score) / np.bincount(bins, weight)
        found.append(Calibration(mean, Interval(*ends), np.bincount(bins)))
    return found
