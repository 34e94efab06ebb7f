"""Fit the blocks of a feature map to the pool."""

from itertools import pairwise
from math import comb

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist, squareform

from mol_core.errors import InputError, Option
from mol_core.learning.features.feature_map import Kernel, Polynomial, Ramps
from mol_core.problem.limits import MAX_FEATURES

# Quantiles and scales are steady long before this many rows.
SHAPE_ROWS = 5000
# The default degree is the highest, up to the largest, that stays within these terms.
POLYNOMIAL_TERMS = 400
LARGEST_DEFAULT_DEGREE = 5
# The ramps of one column.
PIECES = (3, 31)
# Under the shared penalty, a curve may then wander about as far as its column's slope takes it.
CURVE_SIZE = 1.5
# The kernel's width is the distance to this share of the landmarks, so it follows the dimension.
NEIGHBORS = 0.05
# Directions of the landmarks' kernel matrix below this eigenvalue are rounding.
FLAT = 1e-7


def sample_rows(encoded: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    chosen = rng.choice(len(encoded), min(count, len(encoded)), replace=False)
    return encoded[chosen].astype(np.float64)


def _distinct_counts(sample: np.ndarray) -> np.ndarray:
    return np.asarray(1 + (np.diff(np.sort(sample, axis=0), axis=0) > 0).sum(axis=0))


def polynomial_shape(encoded: np.ndarray, degree: int | None) -> tuple[np.ndarray, int]:
    """The columns to multiply and the degree. Indicators take part only while terms are few."""
    step = max(1, len(encoded) // SHAPE_ROWS)
    columns = np.arange(encoded.shape[1])
    numbers = np.flatnonzero(_distinct_counts(encoded[::step]) > 2)

    def terms(count: int, degree: int) -> int:
        return comb(count + degree, degree) - 1 - count

    if terms(len(columns), degree or 2) > POLYNOMIAL_TERMS and len(numbers):
        columns = numbers
    if degree is None:
        degrees = range(2, LARGEST_DEFAULT_DEGREE + 1)
        degree = max((d for d in degrees if terms(len(columns), d) <= POLYNOMIAL_TERMS), default=2)
    if (total := terms(len(columns), degree) + encoded.shape[1]) > MAX_FEATURES:
        raise InputError(
            f"A degree-{degree} polynomial of {len(columns)} columns has {total:,} features, and "
            f"the limit is {MAX_FEATURES:,}; use fewer columns, a lower {Option('degree')} or "
            f"{Option('model', 'smooth')}."
        )
    return columns, degree


def fit_polynomial(
    encoded: np.ndarray, degree: int | None, rng: np.random.Generator, without: ArrayLike = ()
) -> Polynomial | None:
    columns, degree = polynomial_shape(encoded, degree)
    if degree < 2 or not len(columns := np.setdiff1d(columns, without)):
        return None
    sample = sample_rows(encoded, SHAPE_ROWS, rng)
    terms = Polynomial(columns, np.array(degree), np.ones(1)).transform(sample)
    # Shrinking a rare term's spread to 1 is safe; blowing a tiny one up to 1 is not.
    return Polynomial(columns, np.array(degree), 1 / np.maximum(terms.std(axis=0), 1))


def knots_of(numbers: np.ndarray, most: int) -> np.ndarray:
    """Some of these numbers, in order, from the least to the largest."""
    values, counts = np.unique(numbers, return_counts=True)
    # By the rows' own quantiles, a column that is mostly 0 would get next to no knots.
    levels, weights = np.linspace(0, 1, most), np.sqrt(counts)
    return np.unique(np.quantile(values, levels, weights=weights, method="inverted_cdf"))


def fit_ramps(
    encoded: np.ndarray, relevance: np.ndarray, terms: int, rng: np.random.Generator
) -> Ramps | None:
    """About so many `terms`, for the most relevant numbers. A relevance of 0 gets none."""
    sample = sample_rows(encoded, SHAPE_ROWS, rng)
    columns = np.flatnonzero((_distinct_counts(sample) > 2) & (relevance > 0))
    columns = np.sort(columns[np.argsort(-relevance[columns], kind="stable")[: terms // PIECES[0]]])
    if not len(columns):
        return None
    pieces = min(min(terms, len(sample) // 2) / len(columns), np.sqrt(len(sample)) / 2)
    pieces = int(np.clip(pieces, *PIECES))
    ramps = []
    for column in columns:
        knots = knots_of(sample[:, column], pieces + 1)
        size = CURVE_SIZE / np.sqrt(len(knots) - 1)
        ramps += [(column, low, high, size) for low, high in pairwise(knots)]
    return Ramps(*map(np.array, zip(*ramps, strict=True)))


def fit_kernel(
    landmarks: np.ndarray, relevance: np.ndarray, sharpness: float, size: float
) -> Kernel:
    """A Nystroem map whose features have a squared length of up to `size` squared."""
    points = np.unique(np.arcsinh(landmarks.astype(np.float64)) * relevance, axis=0)
    distances = squareform(pdist(points, "sqeuclidean"))
    neighbor = min(max(2, round(NEIGHBORS * len(points))), len(points) - 1)
    reach = np.median(np.partition(distances, neighbor, axis=1)[:, neighbor])
    gamma = sharpness / reach if reach > FLAT else 1.0
    values, vectors = np.linalg.eigh(np.exp(-gamma * distances))
    kept = values > FLAT * values[-1]
    whitening = vectors[:, kept] * (size / np.sqrt(values[kept]))
    return Kernel(relevance * np.sqrt(gamma), points * np.sqrt(gamma), whitening)


def relevance_from(gains: np.ndarray) -> np.ndarray:
    """How far to stretch each column for a kernel, from what trees gained by splitting on it."""
    return (gains / gains.max()) ** 0.25 if gains.max() > 0 else np.ones(len(gains))
