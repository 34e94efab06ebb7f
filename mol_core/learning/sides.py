"""The part of a labeling that judges sides: a distribution for each row and objective."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mol_core.learning.distributions import Distributions


@dataclass(frozen=True, eq=False)
class Sides:
    """`index` (n, K) is a row's place in `distributions`, and -1 where it has no side's mass.

    `low` (K,) is true for a shortfall. Raw predictions are (n, 1, M), less an `origin`.
    """

    distributions: Distributions
    index: np.ndarray
    low: np.ndarray

    def take(self, which: np.ndarray | slice) -> "Sides":
        return replace(self, index=self.index[which])

    @property
    def taught(self) -> bool:
        """False for true labels, each of which is only blurred a little."""
        return bool(self.distributions.offsets.shape[1] > 2)

    @property
    def origin(self) -> float:
        """Counted from here, predictions keep their digits in float32."""
        return self.distributions.center

    @cached_property
    def _groups(self) -> list[tuple[np.ndarray, np.ndarray | slice, np.ndarray]]:
        """Objectives that share their distributions, their rows, and those rows' places."""
        members: dict[bytes, list[int]] = {}
        for k in np.flatnonzero((self.index >= 0).any(axis=0)).tolist():
            members.setdefault(self.index[:, k].tobytes(), []).append(k)
        groups = []
        for group in members.values():
            own = (places := self.index[:, group[0]]) >= 0
            rows = slice(None) if own.all() else np.flatnonzero(own)
            groups.append((np.array(group), rows, places[own].astype(np.intp)))
        return groups

    def _each(
        self, raw: np.ndarray, origin: float
    ) -> Iterator[tuple[np.ndarray, np.ndarray | slice, np.ndarray, np.ndarray, np.ndarray]]:
        for group, rows, at in self._groups:
            mean = (self.distributions.mean[at] - origin).astype(raw.dtype)
            error = raw[rows, 0] - mean[:, None]
            yield group, rows, error, *self.distributions.expected(at, error)

    def weighted(
        self, mass: np.ndarray, weights: np.ndarray, raw: np.ndarray, origin: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each model's sum under (M, K) weights, and its gradient in the predictions."""
        value, gradient = np.zeros(len(weights)), np.zeros_like(raw)
        for group, rows, error, excess, chance in self._each(raw, origin):
            own, amounts = mass[rows][:, group], weights[:, group].T.astype(raw.dtype)
            low = self.low[group][:, None]
            value += (amounts * (own.T @ excess - low * (own.T @ error))).sum(axis=0)
            chance *= own @ amounts
            chance -= own @ (low * amounts)
            gradient[rows, 0] += chance
        return value, gradient

    def risks(self, mass: np.ndarray, raw: np.ndarray, origin: float) -> np.ndarray:
        """(M, K), and 0 for an objective without a side."""
        risks = np.zeros((raw.shape[2], len(self.low)))
        for group, rows, error, excess, _ in self._each(raw, origin):
            own = mass[rows][:, group]
            risks[:, group] = excess.T @ own - self.low[group] * (error.T @ own)
        return risks

    def density(self, predicted: np.ndarray) -> np.ndarray:
        """(n, K) the curvature of each row's loss, near (n,) predictions in the target's units."""
        density, known = np.zeros(self.index.shape), self.distributions
        for group, rows, at in self._groups:
            own = np.arange(len(density))[rows, None]
            density[own, group] = known.density(at, predicted[rows] - known.mean[at])[:, None]
        return density
