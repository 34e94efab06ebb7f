"""The interface of every solver, and the geometry of weights that they share."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Protocol

import numpy as np


@dataclass(frozen=True, eq=False)
class Solutions:
    """M solved weighted sums.

    weights, risks: (M, K) raw weights and estimated risks, penalty included.
    slack: (M,) a proven limit on how far each weighted sum is above its optimum; may be infinite.
    models: (M, ...) whatever the joint class needs to predict.
    """

    weights: np.ndarray
    risks: np.ndarray
    slack: np.ndarray
    models: np.ndarray

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, which: np.ndarray | Sequence[int]) -> "Solutions":
        return Solutions(*(getattr(self, field.name)[which] for field in fields(self)))

    def __add__(self, other: "Solutions") -> "Solutions":
        pairs = ((getattr(self, f.name), getattr(other, f.name)) for f in fields(self))
        return Solutions(*map(np.concatenate, pairs))


class Solver(Protocol):
    @property
    def convex(self) -> bool:
        """Whether weighted sums are convex problems, on which bounds and other scalarizers rest."""

    @property
    def cheap(self) -> bool:
        """Whether exact solves cost so little that there is no point in rough ones."""

    def fit(self, weights: np.ndarray) -> np.ndarray:
        """Models for (M, K) weights, close enough to the optima to be measured in their place."""

    def solve(self, weights: np.ndarray, slack: float | np.ndarray = 0.0) -> Solutions:
        """Models and their risks. A `slack` of 0 asks for all digits, and infinity for no proof."""


def spread(points: np.ndarray, count: int) -> np.ndarray:
    """Indices of up to `count` points, each the farthest from those before it."""
    chosen = [int(np.argmin(((points - points.mean(axis=0)) ** 2).sum(axis=1)))]
    distance = np.full(len(points), np.inf)
    while len(chosen) < min(count, len(points)):
        distance = np.minimum(distance, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        distance[chosen[-1]] = -1
        chosen.append(int(np.argmax(distance)))
    return np.array(chosen)


def log_ratios(weights: np.ndarray) -> np.ndarray:
    """The coordinates in which optimal coefficients change most evenly."""
    logs = np.log(weights)
    return np.asarray(logs - logs.mean(axis=1, keepdims=True))


def apart(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The distance of each point from each other one."""
    return np.asarray(np.linalg.norm(points[:, None] - others, axis=2))
