"""Confusion and calibration of classifiers, on held-out predictions."""

from dataclasses import dataclass, replace

import numpy as np

from mol_core.analysis.compare.comparison import Comparison
from mol_core.measures import definitions
from mol_core.measures.differences import stacked
from mol_core.measures.intervals import Interval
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


def confusion(comparison: Comparison, subject: Subject) -> np.ndarray:
    """(true class, predicted class, M) counts of rows."""
    predicted = comparison.predicted(comparison.held_out[subject.rows])
    return definitions.confusion(subject.label, predicted, len(comparison.classes))


def calibration(comparison: Comparison, subject: Subject, positive_class: int) -> list[Calibration]:
    """One per choice, in bins of equally many rows."""
    # A class's share is the selection rate of the true labels.
    subject = replace(subject, positive_class=positive_class)
    whole = definitions.SELECTION_RATE.ratio(subject, subject.label[:, None])
    count = int(np.clip(len(subject.rows) // ROWS_PER_BIN, 2, MOST_BINS))
    found = []
    for score in comparison.record.link.scores(comparison.held_out[subject.rows])[
        :, positive_class
    ].T:
        edges = np.quantile(score, np.arange(1, count) / count)
        bins = np.unique(np.searchsorted(edges, score), return_inverse=True)[1]
        each = stacked([whole.among(bins == at) for at in range(bins.max() + 1)])
        ends = whole.measure.ends(each).array[..., 0]
        weight = subject.cases.weight
        mean = np.bincount(bins, weight * score) / np.bincount(bins, weight)
        found.append(Calibration(mean, Interval(*ends), np.bincount(bins)))
    return found
