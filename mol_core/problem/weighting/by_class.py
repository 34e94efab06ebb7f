"""Labels that were drawn by class: the classes' shares among the unlabeled rows, with their error.

Drawing by class leaves each class's rows as they are. So the mean of any score over the unlabeled
rows is a mix of its means in the classes, and the mix can be solved for (black box shift
estimation, Lipton et al. 2018). The score here is a ridge regression on binned columns.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from mol_core.problem.limits import MANY_CLASSES
from mol_core.problem.weighting.binning import BINS
from mol_core.problem.weighting.comparison import TwoSamples

FOLDS = 5
# For the score, a column has this many bins, and no more columns than this are used.
SCORE_BINS = 6
MOST_COLUMNS = 160
# Each bin counts as if it had this many more labels, of no class.
PENALTY = 30.0
# An estimated share is at least this part of the labels' share.
LEAST = 0.005
# A share that came out too high also has its error understated, and that is just when a precision
# passes falsely. So errors count this many times.
CAUTION = 1.3
# Of many classes, no one is likely to fill the pool. A share's prior deviation is this many times
# the share, which is about what Zipf's law gives.
UNEVEN = 2.0


@dataclass(frozen=True, eq=False)
class ByClass:
    """`odds` (m,) are a `TwoSamples`'s, and `shifts` (R, m) their independent standard errors.

    parts: (R, m) the part of each row's unit in those errors, in standard errors. The same labels
        give the shares and the measures, so luck moves both. A weight that shifts by its part too
        carries that covariance into every interval.
    """

    odds: np.ndarray
    shifts: np.ndarray
    parts: np.ndarray


def class_scores(comparison: TwoSamples, label: np.ndarray) -> np.ndarray:
    """(m, C - 1) from (m, C) indicators. A labeled row's comes from a fit without its unit."""
    labeled, design = comparison.labeled, _design(comparison)
    known, center = design[labeled].toarray(), design[~labeled].mean(axis=0)
    label, stratum = label[labeled, 1:], comparison.stratum[labeled]
    centered = known.copy()
    for each in np.unique(stratum):
        for array in (centered, label):
            array[stratum == each] -= array[stratum == each].mean(axis=0)
    fold = np.unique(comparison.unit[labeled], return_inverse=True)[1] % FOLDS
    gram = centered.T @ centered + PENALTY * np.eye(len(center))
    scores, held_out = np.zeros((len(labeled), label.shape[1])), np.zeros(label.shape)
    for each in range(FOLDS):
        held = fold == each
        own = gram - centered[held].T @ centered[held]
        slopes = linalg.cho_solve(linalg.cho_factor(own), centered[~held].T @ label[~held])
        held_out[held] = (known[held] - center) @ slopes
        share = held.mean()
        if label.shape[1] >= MANY_CLASSES:
            # A mean of fits varies less than a labeled row's one fit. Over many scores, a test
            # would take that for a difference between the rows.
            share = (np.arange(len(labeled)) % FOLDS == each)[:, None]
        scores += (design @ slopes - center @ slopes) * share
    scores[labeled] = held_out
    return scores


def _design(comparison: TwoSamples) -> sparse.csr_array:
    """(m, p) indicators of coarse bins. Of very many columns, those that differ most are used."""
    binned, labeled, columns = comparison.binned, comparison.labeled, []
    for codes, ordered in zip(binned.codes, binned.ordered, strict=True):
        shares = np.bincount(codes, None, BINS) / len(codes)
        coarse = ((np.cumsum(shares) - shares / 2) * SCORE_BINS).astype(int)
        many = ordered and np.count_nonzero(shares) > SCORE_BINS
        merged = coarse if many else np.arange(BINS)
        columns.append(np.searchsorted(np.unique(merged[shares > 0]), merged)[codes])
    columns.sort(key=lambda codes: -abs(codes[labeled].mean() - codes.mean()) / (codes.std() or 1))
    codes = np.column_stack(columns[:MOST_COLUMNS])
    ends = np.cumsum(codes.max(axis=0) + 1)
    places, starts = codes + np.r_[0, ends[:-1]], np.arange(len(codes) + 1) * codes.shape[1]
    return sparse.csr_array((np.ones(codes.size), places.ravel(), starts), (len(codes), ends[-1]))


def by_class(comparison: TwoSamples, label: np.ndarray, scores: np.ndarray) -> ByClass:
    """Each stratum has shares of its own."""
    labeled, found = comparison.labeled, [np.empty((2, 0, len(label)))]
    odds = np.where(labeled, 0.0, 1.0)
    for stratum in comparison.strata:
        own, others = stratum & labeled, scores[stratum & ~labeled]
        if not own.any() or not len(others):
            continue
        indicators = label[own][:, label[own].any(axis=0)]
        shares, covariance, influence = _shares(
            indicators, scores[own], others, comparison.design_effect
        )
        per_share = indicators * len(others) / indicators.sum(axis=0)
        odds[own] = per_share @ shares
        variances, directions = np.linalg.eigh(covariance)
        directions, errors = directions[:, variances > 1e-12], np.sqrt(variances[variances > 1e-12])
        by_unit = pd.DataFrame(influence).groupby(comparison.unit[own]).transform("sum").to_numpy()
        found.append(np.zeros((2, len(errors), len(label))))
        found[-1][0][:, own] = CAUTION * (per_share @ directions * errors).T
        found[-1][1][:, own] = (by_unit @ directions / errors).T
    return ByClass(odds, *np.concatenate(found, axis=1))


def _shares(
    label: np.ndarray, known: np.ndarray, others: np.ndarray, design_effect: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The posterior (C,) mean, its (C, C) covariance, and the (n, C) influence of each label.

    Of few classes, the prior lets a share be anywhere.
    """
    counts = label.sum(axis=0)
    drawn, means = counts / counts.sum(), label.T @ known / counts[:, None]
    prior, residual = np.diag(drawn) - np.outer(drawn, drawn), known - label @ means
    if len(counts) > MANY_CLASSES:
        prior *= UNEVEN**2 / len(counts)
    overall = np.atleast_2d(np.cov(np.vstack([known, others]).T))
    # One more row with the overall spread, since a class with a single label shows none.
    within = (residual.T @ residual + overall) / max(len(known) - len(counts) + 1, 1)
    shares = drawn
    # The noise depends on the shares, which the first round finds.
    for _ in range(2):
        noise = (within * (shares**2 / counts).sum() + overall / len(others)) * design_effect
        gain = prior @ means @ np.linalg.pinv(means.T @ prior @ means + noise, hermitian=True)
        shares = np.maximum(drawn + gain @ (others.mean(axis=0) - drawn @ means), LEAST * drawn)
        shares /= shares.sum()
    influence = -(label @ (shares / counts))[:, None] * residual @ gain.T
    return shares, prior - gain @ means.T @ prior, influence
