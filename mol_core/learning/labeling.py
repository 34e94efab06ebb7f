"""The one form of every objective: a mass and a label on each row of the pool."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mol_core.learning.distributions import Distributions
from mol_core.learning.sides import ManyClasses, Means, Sides
from mol_core.problem.divergences import Divergence, divergence
from mol_core.problem.limits import MANY_CLASSES
from mol_core.problem.losses import Square

Losses = tuple[Divergence, ...]

# The levels whose quantiles are averaged in the guides of sides.
MIDDLE = (0.25, 0.75)
TAILS = ((0.03, 0.2), (0.8, 0.97))


@dataclass(frozen=True, eq=False)
class Labeling:
    """risk_k(g) = floor[k] + sum_i mass[i, k] * losses[k](label[i, k], g(row i)).

    rows: (n,) positions in the problem's table.
    mass: (n, K), each column summing to 1. label: (n, K, C), valid also where the mass is 0.
    size: (K,) how many rows of the whole pool each objective has.
    sides: a side's loss is its expectation under these distributions, whose means are its labels.
    """

    rows: np.ndarray
    mass: np.ndarray
    label: np.ndarray
    floor: np.ndarray
    size: np.ndarray
    losses: Losses
    sides: Sides | None = None

    @classmethod
    def normalized(
        cls, amounts: np.ndarray, label: np.ndarray, floor: np.ndarray, losses: Losses
    ) -> "Labeling":
        """From (n, K) amounts for every row of the table."""
        used, size = amounts.any(axis=1), amounts.sum(axis=0)
        # One is a label that every loss accepts.
        label = np.where(amounts[..., None] > 0, label, 1 / label.shape[2])
        mass = amounts / np.where(size > 0, size, 1)
        return cls(np.flatnonzero(used), mass[used], label[used], floor, size, losses)

    @classmethod
    def single(cls, mass: np.ndarray, label: np.ndarray, loss: Divergence) -> "Labeling":
        """One objective, from (n,) masses and (n, C) labels."""
        zero = np.zeros(1)
        return cls(np.arange(len(mass)), mass[:, None], label[:, None], zero, zero, (loss,))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, which: np.ndarray | slice) -> "Labeling":
        """Some rows, with their masses as they are."""
        arrays = {key: getattr(self, key)[which] for key in ("rows", "mass", "label")}
        return replace(self, **arrays, sides=self.sides and self.sides.take(which))

    def with_sides(self, distributions: Distributions, index: np.ndarray) -> "Labeling":
        """`index` has, for each row of the table and each side, its place in the distributions."""
        own = (self.mass > 0) & [loss.side is not None for loss in self.losses]
        used, places = np.unique(index[self.rows][own], return_inverse=True)
        index, label = np.full(own.shape, -1, dtype=np.int32), self.label.copy()
        index[own], label[own, 0] = places, distributions.mean[used][places]
        low = np.array([loss.side == "low" for loss in self.losses])
        return replace(self, label=label, sides=Sides(distributions.take(used), index, low))

    def without_each(self, fold: np.ndarray, folds: int) -> "Labeling":
        """A copy of the objectives for each fold, with no mass on the rows of that (n,) `fold`."""
        mass = np.hstack([self.mass * (fold != omitted)[:, None] for omitted in range(folds)])
        label = np.tile(self.label, (1, folds, 1))
        floor, size = np.tile([self.floor, self.size], folds)
        if sides := self.sides:
            sides = replace(sides, index=np.tile(sides.index, folds), low=np.tile(sides.low, folds))
        return Labeling(self.rows, mass, label, floor, size, self.losses * folds, sides)

    @property
    def kind(self) -> Means:
        return self.sides or (ManyClasses() if self.label.shape[2] > MANY_CLASSES else Means())

    @property
    def one_unit(self) -> bool:
        """Whether all risks are in the target's own units, as those of sides are."""
        return all(loss.side for loss in self.losses)

    @property
    def origin(self) -> float:
        """`weighted` and `distances` take raw predictions less this, to keep float32's digits."""
        return self.sides.distributions.center if self.sides and self.one_unit else 0.0

    def soft(self, weights: np.ndarray) -> bool:
        """Whether the labels are like a teacher's, and so tell the curvature at the optimum."""
        if self.sides:
            return self.sides.taught
        return bool(self.floor.any() or (self.mixed(weights)[1] > 0).mean() > 0.99)

    def guides(self) -> tuple["Labeling", list["Labeling"]]:
        """What trees and the scores of free text are fitted to, and more to add features from.

        For sides that is each distribution's middle, and how far each tail is from it if the tails
        vary. Square loss on those gives good features at a fraction of the cost.
        """
        if not (sides := self.sides):
            return self, []
        # Against the noise, boosting can tell when its gains have ceased to matter.
        sided = np.array([loss.side is not None for loss in self.losses])
        floor = self.floor + sided * sides.taught * sides.distributions.deviation**2
        square = (divergence(Square()),) * len(self.losses)
        plain = replace(self, floor=floor, losses=square, sides=None)

        def toward(values: np.ndarray, others: np.ndarray | float) -> Labeling:
            label = np.where(sides.index >= 0, values[sides.index], others)
            return replace(plain, label=label[..., None])

        between, tails = sides.distributions.between, TAILS if sides.taught else ()
        middle = between(*MIDDLE)
        apart = [toward(between(*tail) - middle, 0.0) for tail in tails]
        return toward(middle, self.label[..., 0]), apart

    def sample(self, size: int) -> tuple["Labeling", np.ndarray]:
        """At most about `size` rows and each one's chance. Drawing by mass keeps rare classes."""
        if len(self) <= size:
            return self, np.ones(len(self))
        chance = np.minimum(size * self.mass.mean(axis=1), 1)
        drawn = np.flatnonzero(np.random.default_rng(0).random(len(self)) < chance)
        mass = self.mass[drawn] / chance[drawn, None]
        return replace(self.take(drawn), mass=mass / mass.sum(axis=0)), chance[drawn]

    def mixed(self, weights: np.ndarray, group: Any = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """Each row's (n,) mass and (n, C) mean label, over a group of the weighted objectives."""
        mass, total = (each[..., group] @ weights[group] for each in (self.mass, self.label_mass))
        return mass, total / np.where(mass > 0, mass, 1)[:, None]

    def merged(self, weights: np.ndarray) -> "Labeling":
        """One objective per loss. Their sum has the gradients of this (K,) weighted sum."""
        losses, groups = zip(*self.by_loss, strict=True)
        mixed = zip(*(self.mixed(weights, group) for group in groups), strict=True)
        mass, label = (np.stack(arrays, axis=1) for arrays in mixed)
        return Labeling(self.rows, mass, label, np.zeros(len(losses)), mass.sum(axis=0), losses)

    @property
    def quadratic(self) -> bool:
        return all(loss.quadratic for loss in self.losses)

    @cached_property
    def by_loss(self) -> list[tuple[Divergence, np.ndarray]]:
        """Objectives that share a loss merge into one term of any weighted sum."""
        plain = (loss for loss in self.losses if not loss.side)
        distinct = {loss.key: loss for loss in sorted(plain, key=lambda loss: loss.name)}
        return [
            (loss, np.flatnonzero([other.key == key for other in self.losses]))
            for key, loss in distinct.items()
        ]

    @cached_property
    def label_mass(self) -> np.ndarray:
        """(n, C, K)."""
        return np.ascontiguousarray((self.mass[..., None] * self.label).transpose(0, 2, 1))

    @cached_property
    def offsets(self) -> np.ndarray:
        """(K,) the part of each risk that depends on the labels alone, less the floor."""
        offsets = np.zeros(len(self.losses))
        for loss, group in self.by_loss:
            offsets[group] = [self.mass[:, k] @ loss.offset(self.label[:, k]) for k in group]
        return offsets

    @cached_property
    def _single(self) -> tuple[np.ndarray, np.ndarray]:
        # Masses too small to matter would be denormal in float32, and slow.
        mass, label_mass = (
            np.where(np.abs(array) > 1e-20, array, 0).astype(np.float32)
            for array in (self.mass, self.label_mass)
        )
        return mass, label_mass

    def weighted(self, weights: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each model's weighted sum, less floors and offsets, and its gradient in `raw`.

        `weights` is (M, K) and `raw` is (n, C, M).
        """
        mass, label_mass = self._single if raw.dtype == np.float32 else (self.mass, self.label_mass)
        flat = label_mass.reshape(-1, mass.shape[1])
        terms = [self.sides.weighted(mass, weights, raw, self.origin)] if self.sides else []
        for loss, group in self.by_loss:
            own = np.zeros(weights.shape[::-1], dtype=raw.dtype)
            own[group] = weights.T[group]
            terms.append(loss.merged(mass @ own, (flat @ own).reshape(raw.shape), raw))
        value, gradient = terms[0]
        for more_value, more_gradient in terms[1:]:
            value, gradient = value + more_value, gradient + more_gradient
        return value, gradient

    def distances(self, raw: np.ndarray) -> np.ndarray:
        """(M, K) the risks of (n, C, M) raw predictions, less floors."""
        risks = np.tile(self.offsets, (raw.shape[2], 1))
        if self.sides:
            risks += self.sides.risks(self.mass, raw, self.origin)
        flat = self.label_mass.reshape(-1, len(self.losses))
        for loss, group in self.by_loss:
            a, b = loss.parts(raw)
            risks[:, group] += (
                a.T @ self.mass[:, group] - b.reshape(len(flat), -1).T @ flat[:, group]
            )
        return risks

    def information(self, mean: np.ndarray) -> np.ndarray:
        """(n, C, K) each objective's curvature in the raw prediction, at (n, C) means."""
        curvature = np.empty((*mean.shape, len(self.losses)))
        if self.sides:
            curvature[:, 0] = self.sides.density(mean[:, 0]) * self.mass
        for loss, group in self.by_loss:
            curvature[..., group] = loss.information(mean)[..., None] * self.mass[:, None, group]
        return curvature

    def mean_label(self, weights: np.ndarray) -> np.ndarray:
        """(1, C) the best constant under these (K,) weights."""
        return np.asarray(self.label_mass.sum(axis=0) @ weights / (self.mass @ weights).sum())[None]


def best_constant(loss: Divergence, label: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(C,) the mean of the (n, C) true labels that have a weight; for a side, their median."""
    own = weights > 0
    if loss.side:
        return np.quantile(label[own], 0.5, axis=0, weights=weights[own], method="inverted_cdf")
    return loss.link.average(weights @ np.nan_to_num(label), weights.sum(), weights[own].mean())
