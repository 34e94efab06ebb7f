"""Choose the ridge penalty on pool rows that are held out from the solve.

The pool is split into inner folds. A trial solves a few weighted sums, the probes, without one
fold, and scores them on it. The search multiplies or divides the penalty while that helps.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Protocol

import numpy as np

from mol_core.learning.solvers.algebra import cholesky, ridged, solve_with
from mol_core.learning.solvers.batched_loss import squared_length
from mol_core.learning.solvers.cone import Cone
from mol_core.learning.solvers.quadratic import GramMoments, QuadraticSolver
from mol_core.learning.solvers.solver import Solver

INNER_FOLDS = 5
# A weak penalty, in rows: it adds the curvature of so many rows. Then the factor between trials.
WEAK_PENALTY_ROWS = 3.0
STEP = 4.0
# Penalties, in units of the loss's curvature, beyond which nothing changes.
STRONGEST = 1e3
WEAKEST = 1e-9
# The search ends once a step gains less than the first share of the risk and the penalty adds less
# than the second. A still weaker penalty would only make solves slower.
SMALL_GAIN = 2e-4
HARMLESS = 1e-3
# The penalty counts in every estimated risk, so it must gain this share of what it adds there.
SURCHARGE = 0.05
# A safety factor on the most that tuning, or a finer solve, could still gain.
SAFETY = 2.0


@dataclass(frozen=True, eq=False)
class Trial:
    """`losses` has one weighted sum per fold tried, and `penalty_term` is a fold's share too.

    `central` (P, C) is the probes' mean model. Their solves may stop short by about the share
    `rough` of the risk, which the next trial then gains whatever its penalty.
    """

    penalty: float
    losses: np.ndarray
    penalty_term: float
    central: np.ndarray
    rough: float = 0.0

    @property
    def score(self) -> float:
        return float(self.losses.mean() + SURCHARGE * self.penalty_term)


#: Tries one penalty.
Attempt = Callable[[float], Trial]


class Tuner(Protocol):
    #: Half of the loss's mean second derivative, which makes penalties comparable.
    curvature: float

    def trials(self, columns: np.ndarray, folds: int) -> Attempt:
        """A function that tries one penalty on these columns, with the first `folds` folds."""

    def solver(self, columns: np.ndarray, trial: Trial, cone: Cone | None) -> Solver:
        """The solver on all folds. The trials knew of no cone."""


def tune(
    attempt: Attempt, curvature: float, penalty_rows: float, rows: int, noise: float, rival: float
) -> Trial:
    """Search from a penalty of `penalty_rows`, unless none could reach the risk of `rival`.

    `noise` is the part of the risk that no model changes.
    """
    best = attempt(curvature * penalty_rows / rows)
    # A weaker penalty wins back about what this one costs, and a stronger one the overfitting.
    risk = best.losses.mean() + noise
    if risk * (1 - SAFETY * best.central.size / rows) - SAFETY * best.penalty_term > rival:
        return best
    for factor in (1 / STEP, STEP):
        first = best
        while WEAKEST < best.penalty * factor / curvature < STRONGEST:
            trial, risk = attempt(best.penalty * factor), best.losses.mean() + noise
            if trial.score >= best.score:
                break
            gain, best = best.score - trial.score, trial
            small = max(SMALL_GAIN, SAFETY * best.rough)
            settled = gain < small * risk and best.penalty_term < HARMLESS * risk
            if settled or risk - (1 + SAFETY) * gain > rival:
                break
        if best is not first:
            break
    return best


class QuadraticTuner:
    curvature = 1.0

    def __init__(self, folds: Sequence[GramMoments], floor: np.ndarray, probes: np.ndarray) -> None:
        self.folds, self.floor, self.probes = folds, floor, probes
        self.total = reduce(add, folds)

    def trials(self, columns: np.ndarray, folds: int) -> Attempt:
        total, held = self.total.select(columns), [h.select(columns) for h in self.folds[:folds]]
        grams = [np.tensordot(self.probes, total.gram - h.gram, 1) for h in held]
        sides = [self.probes @ (total.cross - h.cross) for h in held]

        def attempt(penalty: float) -> Trial:
            losses = []
            for fold, gram, side in zip(held, grams, sides, strict=True):
                factors = map(cholesky, ridged(gram, penalty))
                models = np.array(list(map(solve_with, factors, side)))
                losses.append((fold.distances(models) * self.probes).sum(axis=1).mean())
            term = penalty * squared_length(models[..., None]).mean() / INNER_FOLDS
            return Trial(penalty, np.array(losses), term, models.mean(axis=0)[:, None])

        return attempt

    def solver(self, columns: np.ndarray, trial: Trial, cone: Cone | None) -> Solver:
        return QuadraticSolver(self.total.select(columns), self.floor, trial.penalty, cone)
