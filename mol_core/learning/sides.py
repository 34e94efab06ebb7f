"""The part of a labeling that judges sides: a distribution for each row and objective.

`Means` has all that solving and tuning do differently for sides, as it is without them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mol_core.learning.distributions import Distributions
from mol_core.problem.divergences import Divergence
from mol_core.problem.support import UNBOUNDED, Support, support_of

# A side's loss is only curved near the label. So a row of penalty may pull a prediction at most
# this share of the noise, or a search would start from a constant.
PULL = 0.03
# Sides are tuned at the median, at this quantile and at its mirror image.
PROBED_LEVEL = 0.9


class Means:
    #: Decrements, as shares of the risk, at which to stop: in a trial of a penalty, and in a fold.
    trial_decrement, fold_decrement = 5e-5, 3e-6
    #: Whether a fold's models are worth a proof under a weak penalty.
    proves_folds = True
    #: How many waves of spread-out weights are solved before the others.
    waves = 1
    #: How far soft and hard labels move toward their mean for a start, since a link is infinite at
    #: 0 and 1.
    softening = 0.02, 0.3

    @property
    def unit(self) -> float:
        """The order of an error in the raw prediction."""
        return 1.0

    def penalty_scale(self, rows: int) -> float:
        """The share of the loss's curvature that a row of penalty stands for."""
        return 1.0

    def probes(self, losses: Sequence[Divergence]) -> np.ndarray:
        """(M, K) weights to tune at, beside those of the tasks."""
        return np.empty((0, len(losses)))

    def support(self, targets: Iterable[np.ndarray]) -> Support:
        """Where predictions are clipped, given each target's true labels."""
        return UNBOUNDED


class ManyClasses(Means):
    """Each class's curvature lies on rows of its own, so the last digits take many passes."""

    trial_decrement, fold_decrement = 3e-4, 4e-5
    proves_folds = False


@dataclass(frozen=True, eq=False)
class Sides(Means):
    """`index` (n, K) is a row's place in `distributions`, and -1 where it has no side's mass.

    `low` (K,) is true for a shortfall. Raw predictions are (n, 1, M), less an `origin`.
    """

    distributions: Distributions
    index: np.ndarray
    low: np.ndarray

    # A side's risk is mostly noise, and its curvature changes from row to row, which costs passes.
    # So solves stop sooner, and a good start is worth one more wave.
    trial_decrement, fold_decrement = 3e-4, 4e-5
    proves_folds = False
    waves = 2
    softening = 0.0, 0.0

    @property
    def unit(self) -> float:
        return self.distributions.deviation

    def penalty_scale(self, rows: int) -> float:
        most = PULL * rows * self.unit
        return float(most / max(self.distributions.mean.std(), most))

    def probes(self, losses: Sequence[Divergence]) -> np.ndarray:
        lean = np.where(self.low, PROBED_LEVEL, 1 - PROBED_LEVEL)
        both = np.where([loss.side is not None for loss in losses], [lean, 1 - lean], 0.5)
        return np.asarray(both / both.sum(axis=1, keepdims=True))

    def support(self, targets: Iterable[np.ndarray]) -> Support:
        ends = np.array(list(map(support_of, targets)))
        return float(ends.min()), float(ends.max())

    def take(self, which: np.ndarray | slice) -> "Sides":
        return replace(self, index=self.index[which])

    @property
    def taught(self) -> bool:
        """False for true labels, each of which is only blurred a little."""
        return bool(self.distributions.offsets.shape[1] > 2)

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
