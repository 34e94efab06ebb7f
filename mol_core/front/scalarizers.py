"""Rules that turn a model's risks into one number, and the best cached model under each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

Scale = Literal["range", "excess", "raw"]
SCALES = ("range", "excess", "raw")
RULES = ("sum", "max")

# Risks that differ by less than this share of their size differ by rounding alone.
ROUNDING = 1e-10
# A range below this share of the risk is the solver's noise, and dividing by it would magnify it.
NO_RANGE = 1e-7


@dataclass(frozen=True)
class Scales:
    """Each objective's risk at its own corner (`ideal`) and its range over the corners; (K,).

    `span` is never zero. An objective without a range has its own size there instead, which
    makes its scaled risk vanish.
    """

    ideal: np.ndarray
    span: np.ndarray

    @classmethod
    def of_corners(cls, risks: np.ndarray) -> "Scales":
        """Row k of `risks` holds the risks of the corner that favors objective k."""
        ideal = np.diag(risks).copy()
        span = risks.max(axis=0) - ideal
        size = np.abs(risks).max(axis=0)
        return cls(ideal, np.where(span > NO_RANGE * size, span, np.where(size > 0, size, 1.0)))

    def offset(self, scale: Scale) -> np.ndarray:
        return np.zeros_like(self.ideal) if scale == "raw" else self.ideal

    def divisor(self, scale: Scale) -> np.ndarray:
        return self.span if scale == "range" else np.ones_like(self.span)

    def apply(self, risks: np.ndarray, scale: Scale) -> np.ndarray:
        return (risks - self.offset(scale)) / self.divisor(scale)


@dataclass(frozen=True)
class Scalarizer:
    """A weighted sum, a weighted maximum or a convex monotone function of the scaled risks.

    `weights` (K,) sum to 1. `limits` (K,) cap the raw risks, and are infinite where there is none.
    """

    rule: Literal["sum", "max"] | Callable[[np.ndarray], float]
    weights: np.ndarray
    scale: Scale
    scales: Scales
    limits: np.ndarray | None = None

    @property
    def slopes(self) -> np.ndarray:
        """The weights as they act on raw risks, not normalized."""
        return self.weights / self.scales.divisor(self.scale)

    def score(self, risks: np.ndarray) -> np.ndarray:
        """(M, K) raw risks to (M,) scores; lower is better."""
        scaled = self.scales.apply(risks, self.scale)
        if callable(self.rule):
            return np.array([float(self.rule(row)) for row in scaled])
        terms = scaled * self.weights
        return terms.sum(axis=1) if self.rule == "sum" else terms[:, self.weights > 0].max(axis=1)

    def allows(self, risks: np.ndarray) -> np.ndarray:
        if self.limits is None:
            return np.ones(len(risks), dtype=bool)
        return np.asarray((risks <= self.limits).all(axis=1))

    def best(self, risks: np.ndarray) -> int | None:
        """The first row with the lowest score within the limits, if any is within them."""
        allowed = np.flatnonzero(self.allows(risks))
        return int(allowed[np.argmin(self.score(risks[allowed]))]) if len(allowed) else None


def corners(count: int, min_weight: float) -> np.ndarray:
    """(K, K) raw weights: the vertices of the trimmed simplex."""
    return min_weight + (1 - count * min_weight) * np.eye(count)


def trim(weights: np.ndarray, min_weight: float) -> np.ndarray:
    """Normalize (K,) weights, raise the small ones to `min_weight` and keep the others' ratios."""
    raised = np.zeros(len(weights), dtype=bool)
    while True:
        share = (1 - raised.sum() * min_weight) / weights[~raised].sum()
        trimmed = np.where(raised, min_weight, weights * share)
        if not (trimmed < min_weight).any():
            return trimmed
        raised |= trimmed < min_weight


def undominated(risks: np.ndarray) -> np.ndarray:
    """(M,) true where no other row is as good on every risk and better on one. Ties are kept."""
    slack = ROUNDING * np.abs(risks).max(axis=0)
    return np.array(
        [
            not ((risks <= row + slack).all(axis=1) & (risks < row - slack).any(axis=1)).any()
            for row in risks
        ]
    )
