"""Simulated groups with a known truth, so that a model's true risks can be computed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special, stats
from sklearn.preprocessing import PolynomialFeatures

from mol_core.demos.experiments.exhibit import METHODS
from mol_core.demos.experiments.training import Trained, train
from mol_core.learning.labeling import Labeling
from mol_core.problem.divergences import Divergence, divergence
from mol_core.problem.losses import loss_named

# Evenly spread points on which expectations are taken; a power of two, as Sobol's sequence needs.
POINTS = 8192
MAX_DENSITY = 2.0
NEWTON_STEPS = 30
#: How `learn` reads a world's table.
PER_GROUP = {"target": "y", "per": "group"}

Field = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class World:
    """Groups A, B, ... on the cube [-1, 1]^columns.

    density: (n, columns) points to (n, K) densities, up to a factor and at most `MAX_DENSITY`.
    truth: the same to (n, K) best raw predictions. noise: a label's deviation, under square loss.
    """

    groups: int
    columns: int
    loss: str
    density: Field
    truth: Field
    noise: float = 1.0

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(ascii_uppercase[: self.groups])

    @cached_property
    def divergence(self) -> Divergence:
        return divergence(loss_named(self.loss), 2)

    def frame(self, points: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(points, columns=[f"x{j + 1}" for j in range(self.columns)])

    def table(self, labels: ArrayLike, unlabeled: ArrayLike, seed: int) -> pd.DataFrame:
        """So many rows per group. For one seed, a larger table contains a smaller one."""
        parts = []
        for k, count, more in np.broadcast(range(self.groups), labels, unlabeled):
            labeled, bare, noise = np.random.default_rng([seed, k]).spawn(3)
            points = np.vstack([self._draw(k, count, labeled), self._draw(k, more, bare)])
            raw, y = self.truth(points[:count])[:, k], np.full(len(points), np.nan)
            if self.loss == "log":
                y[:count] = noise.logistic(size=count) < raw
            else:
                y[:count] = noise.normal(raw, self.noise)
            parts.append(self.frame(points).assign(group=self.names[k], y=y))
        return pd.concat(parts, ignore_index=True)

    def train(
        self, rows: tuple[int, int], weights: np.ndarray, method: str, seed: int, **joint: Any
    ) -> Trained:
        """With linear teachers, on so many labeled and unlabeled `rows` per group."""
        options = {"teacher": "linear", "method": METHODS[method], "seed": seed}
        return train(self.table(*rows, seed), weights, **PER_GROUP, **options, **joint)

    def _draw(self, k: int, count: int, rng: np.random.Generator) -> np.ndarray:
        kept = np.empty((0, self.columns))
        while len(kept) < count:
            offered = rng.uniform(-1, 1, (POINTS, self.columns))
            accepted = rng.uniform(0, MAX_DENSITY, POINTS) < self.density(offered)[:, k]
            kept = np.vstack([kept, offered[accepted]])
        return kept[:count]

    @cached_property
    def points(self) -> np.ndarray:
        return np.asarray(2 * stats.qmc.Sobol(self.columns, rng=0).random(POINTS) - 1)

    @cached_property
    def everywhere(self) -> pd.DataFrame:
        """The rows on which `excess` wants predictions."""
        return self.frame(self.points)

    @cached_property
    def population(self) -> Labeling:
        """The truth as pseudo-labels; its floors are the true noise."""
        density = self.density(self.points)
        mean = self.divergence.link.mean(self.truth(self.points))
        mass = density / density.sum(axis=0)
        noise = special.entr(mean) + special.entr(1 - mean) if self.loss == "log" else self.noise**2
        floor, losses = (mass * noise).sum(axis=0), (self.divergence,) * self.groups
        return Labeling.normalized(mass, mean[..., None], floor, losses)

    def excess(self, raw: np.ndarray) -> np.ndarray:
        """(n, 1, M) raw predictions `everywhere` to (M, K) true risks less the noise."""
        return self.population.distances(raw)

    def best_polynomials(self, degree: int, weights: np.ndarray) -> np.ndarray:
        """(n, 1, M) raw predictions `everywhere` of each weighted sum's true optimum."""
        basis = np.linalg.qr(PolynomialFeatures(degree).fit_transform(self.points))[0]
        loss, raws = self.divergence, []
        for own in weights:
            mass, raw = self.population.mass @ own, np.zeros((POINTS, 1))
            label = self.population.label_mass @ own / mass[:, None]
            for _ in range(NEWTON_STEPS):
                curvature = mass[:, None] * loss.information(loss.link.mean(raw))
                gradient = basis.T @ (mass[:, None] * loss.gradient(label, raw))
                step = basis @ np.linalg.solve(basis.T @ (curvature * basis), gradient)
                raw -= step
                if loss.quadratic or np.abs(step).max() < 1e-3:
                    break
            raws.append(raw)
        return np.stack(raws, axis=2)


def waves(
    loss: str = "square",
    *,
    groups: int = 2,
    columns: int = 3,
    bend: float = 0,
    noise: float = 1,
) -> World:
    """Each group's truth is linear, unless it has a `bend`, and the groups crowd in turns.

    Group k has the angle t = 2 pi k / K, the density 1 + 0.9 sin(3 (x1 + x2 x3) + t), and the
    truth 1.5 cos(t) + sin(t) x2 + (x1 + ... + xd) / sqrt(d) + bend * x1^2.
    """
    angle = 2 * np.pi * np.arange(groups) / groups

    def density(x: np.ndarray) -> np.ndarray:
        return np.asarray(1 + 0.9 * np.sin(3 * (x[:, [0]] + x[:, [1]] * x[:, [2]]) + angle))

    def truth(x: np.ndarray) -> np.ndarray:
        shared = x.sum(axis=1, keepdims=True) / np.sqrt(columns) + bend * x[:, [0]] ** 2
        return np.asarray(1.5 * np.cos(angle) + np.sin(angle) * x[:, [1]] + shared)

    return World(groups, columns, loss, density, truth, noise)
