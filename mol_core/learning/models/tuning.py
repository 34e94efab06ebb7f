"""Choose the ridge penalty on pool rows that are held out from the solve.

The pool's rows are dealt into hands. A trial solves a few probe weights without one hand, and
scores them on it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Protocol

import numpy as np

from mol_core.learning.solvers.algebra import cholesky, ridged, solve_with
from mol_core.learning.solvers.batched_loss import squared_length
from mol_core.learning.solvers.quadratic import Moments, QuadraticSolver
from mol_core.learning.solvers.solver import Solver

HANDS = 5
# A weak penalty, as the pull of this many rows toward zero, and the factor of the walk's steps.
WEAK_PULL = 3.0
STEP = 4.0
# Penalties, in units of the loss's curvature, beyond which nothing changes.
STRONGEST = 1e3
WEAKEST = 1e-9
# The walk ends once a step gains less than the first share of the risk and the penalty adds less
# than the second. A still weaker penalty would only make solves slower.
SMALL_GAIN = 2e-4
HARMLESS = 1e-3
# The penalty counts in every estimated risk, so it must gain this share of what it adds there.
SURCHARGE = 0.05
# A margin on the most that tuning could gain.
HOPE = 2.0


@dataclass(frozen=True, eq=False)
class Trial:
    """`losses` has one weighted sum per hand tried, and `penalty_term` is a hand's share too.

    `central` (P, C) is the probes' mean model.
    """

    penalty: float
    losses: np.ndarray
    penalty_term: float
    central: np.ndarray

    @property
    def score(self) -> float:
        return float(self.losses.mean() + SURCHARGE * self.penalty_term)


class Tuner(Protocol):
    #: Half of the loss's mean second derivative, which makes penalties comparable.
    curvature: float

    def trials(self, columns: np.ndarray, hands: int) -> Callable[[float], Trial]:
        """A function that tries one penalty on these columns, with the first `hands` hands."""

    def solver(self, columns: np.ndarray, trial: Trial) -> Solver:
        """The solver on all hands."""


def tune(
    tuner: Tuner,
    columns: np.ndarray,
    *,
    hands: int,
    rows: int,
    pull: float,
    noise: float,
    rival: float,
) -> Trial:
    """Walk downhill from the `pull` of so many rows, unless no penalty could reach `rival`.

    `noise` is the part of the risk that no model changes.
    """
    attempt = tuner.trials(columns, hands)
    best = attempt(tuner.curvature * pull / rows)
    # A weaker penalty wins back about what this one costs, and a stronger one the overfitting.
    risk = best.losses.mean() + noise
    if risk * (1 - HOPE * best.central.size / rows) - HOPE * best.penalty_term > rival:
        return best
    for factor in (1 / STEP, STEP):
        first = best
        while WEAKEST < best.penalty * factor / tuner.curvature < STRONGEST:
            trial, risk = attempt(best.penalty * factor), best.losses.mean() + noise
            if trial.score >= best.score:
                break
            gain, best = best.score - trial.score, trial
            settled = gain < SMALL_GAIN * risk and best.penalty_term < HARMLESS * risk
            if settled or risk - (1 + HOPE) * gain > rival:
                break
        if best is not first:
            break
    return best


class QuadraticTuner:
    curvature = 1.0

    def __init__(self, hands: Sequence[Moments], floor: np.ndarray, probes: np.ndarray) -> None:
        self.hands, self.floor, self.probes = hands, floor, probes
        self.total = reduce(add, hands)

    def trials(self, columns: np.ndarray, hands: int) -> Callable[[float], Trial]:
        total, held = self.total.select(columns), [h.select(columns) for h in self.hands[:hands]]
        rests = [
            (
                np.tensordot(self.probes, total.gram - h.gram, 1),
                self.probes @ (total.cross - h.cross),
            )
            for h in held
        ]

        def attempt(penalty: float) -> Trial:
            losses = []
            for hand, (grams, sides) in zip(held, rests, strict=True):
                factors = map(cholesky, ridged(grams, penalty))
                models = np.array(list(map(solve_with, factors, sides)))
                losses.append((hand.distances(models) * self.probes).sum(axis=1).mean())
            term = penalty * squared_length(models[..., None]).mean() / HANDS
            return Trial(penalty, np.array(losses), term, models.mean(axis=0)[:, None])

        return attempt

    def solver(self, columns: np.ndarray, trial: Trial) -> Solver:
        return QuadraticSolver(self.total.select(columns), self.floor, trial.penalty)
