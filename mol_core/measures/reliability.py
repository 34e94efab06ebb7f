"""Confusion and calibration of classifiers, on held-out predictions."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mol_core.measures.definitions import MEASURES, score_bins
from mol_core.measures.groups import Group
from mol_core.measures.held_out import HeldOut
from mol_core.measures.intervals import Interval, Moments
from mol_core.measures.policies import REVIEW, Candidates

# A confusion table with more classes cannot be read at a glance, and grows with their square.
MOST_CONFUSED = 12
MISTAKES_NAMED = 3


@dataclass(frozen=True, eq=False)
class Reliability:
    """Per bin of one model's probabilities: their mean, and the class's share of the rows."""

    score: np.ndarray
    share: Interval
    rows: np.ndarray


def confusion(rows: HeldOut, groups: list[Group], candidates: Candidates) -> list[np.ndarray]:
    """(true class, action, N) counts of each group's rows, if there are few classes.

    If any candidate reviews, that is the last action.
    """
    classes = range(len(rows.problem.classes))
    guesses = [*classes, *[REVIEW] * candidates.reviews]
    if not 0 < len(classes) <= MOST_CONFUSED:
        return []
    actions, counts = np.hstack(list(rows.predictions(candidates))), []
    for subject in map(rows.subject, groups):
        said = (actions[subject.rows[subject.label == truth]] for truth in classes)
        counts.append(np.array([[(own == guess).sum(0) for guess in guesses] for own in said]))
    return counts


def commonest_mistakes(
    rows: HeldOut, group: Group, candidates: Candidates
) -> tuple[np.ndarray, list[list[list[Any]]]]:
    """Each class's rows; and per candidate and class, [right, reviewed, [guess, count], ...]."""
    subject, count, found = rows.subject(group), len(rows.problem.classes), []
    for actions in (each for chunk in rows.predictions(candidates) for each in chunk.T):
        right, reviewed = (actions[subject.rows] == each for each in (subject.label, REVIEW))
        own = np.column_stack(
            [np.bincount(subject.label[each], None, count) for each in (right, reviewed)]
        ).tolist()
        wrong = np.c_[subject.label, actions[subject.rows]][~(right | reviewed)]
        for (truth, guess), times in Counter(map(tuple, wrong.tolist())).most_common():
            own[truth] += [[guess, times]] * (len(own[truth]) < 2 + MISTAKES_NAMED)
        found.append(own)
    return np.bincount(subject.label, None, count), found


def calibration(rows: HeldOut, group: Group, model: int, positive_class: int) -> Reliability:
    """In bins of equally many rows."""
    subject = replace(rows.subject(group), positive_class=positive_class)
    raw = rows.calibrated([model], rows.raw([model]))
    bins = score_bins(score := rows.record.link.scores(raw)[subject.rows, positive_class, 0])
    # A class's share is the selection rate of the true labels.
    rate, each = MEASURES["selection_rate"], [subject.among(bins == at) for at in np.unique(bins)]
    moments = Moments(*np.hstack([rate.on(own, own.label[:, None]).moments for own in each]))
    weight = subject.cases.weight
    mean = np.bincount(bins, weight * score) / np.bincount(bins, weight)
    return Reliability(mean, rate.ends(moments), np.bincount(bins))
