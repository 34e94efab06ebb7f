"""How a model's raw prediction becomes a mean.

Axis 1 of every array is the output: one for a number or two classes (the second class's
probability), and one per class for more.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

# Means this close to the edge of their range are moved off it, so that their link is finite.
EDGE = 1e-6
# exp of more than this overflows in float32 once it is squared.
LARGEST_EXPONENT = 40.0

Elementwise = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Link:
    """`mean` inverts `raw`, and `slope` is d mean / d raw as a function of the mean."""

    name: str
    mean: Elementwise
    raw: Elementwise
    slope: Elementwise

    def __reduce__(self) -> tuple[Callable[[str], "Link"], tuple[str]]:
        return link_named, (self.name,)


def _bernoulli_variance(mean: np.ndarray) -> np.ndarray:
    return mean * (1 - mean)


def _centered_log(mean: np.ndarray) -> np.ndarray:
    logs = np.log(np.maximum(mean, EDGE))
    return logs - logs.mean(axis=1, keepdims=True)


IDENTITY = Link("identity", np.asarray, np.asarray, np.ones_like)
LOG = Link(
    "log",
    lambda raw: np.exp(np.clip(raw, -LARGEST_EXPONENT, LARGEST_EXPONENT)),
    lambda mean: np.log(np.maximum(mean, np.exp(-LARGEST_EXPONENT))),
    np.asarray,
)
LOGIT = Link(
    "logit",
    special.expit,
    lambda mean: special.logit(np.clip(mean, EDGE, 1 - EDGE)),
    _bernoulli_variance,
)
SOFTMAX = Link(
    "softmax", lambda raw: special.softmax(raw, axis=1), _centered_log, _bernoulli_variance
)


def link_named(name: str) -> Link:
    return {link.name: link for link in (IDENTITY, LOG, LOGIT, SOFTMAX)}[name]


def per_class(mean: np.ndarray) -> np.ndarray:
    """Probabilities with a column for every class, the first of two included."""
    return np.concatenate([1 - mean, mean], axis=1) if mean.shape[1] == 1 else mean


def per_output(probabilities: np.ndarray) -> np.ndarray:
    """The inverse of `per_class`."""
    return probabilities[:, 1:] if probabilities.shape[1] == 2 else probabilities


def tilted(mean: np.ndarray, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Reweight (n, C) probabilities by a factor per class: each row's total, and the result."""
    scaled = per_class(mean) * factors
    total = scaled.sum(axis=1)
    fallback = np.tile(factors / factors.sum(), (len(mean), 1))
    return total, per_output(np.divide(scaled, total[:, None], fallback, where=total[:, None] > 0))
