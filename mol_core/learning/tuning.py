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

from mol_core.learning.algebra import cholesky, ridged, solve_with
from mol_core.learning.iterative import IterativeSolver, definite
from mol_core.learning.labeling import Labeling
from mol_core.learning.passes import Passes, Piece, squared_length
from mol_core.learning.quadratic import Moments, QuadraticSolver
from mol_core.learning.solver import Solver

# The walk starts at the pull of this many rows toward zero, and moves by this factor.
FIRST_PULL = 3.0
STEP = 4.0
# Penalties, in units of the loss's curvature, beyond which nothing changes.
STRONGEST = 1e3
WEAKEST = 1e-9
# A penalty that is less than this share of the risk need not get smaller.
HARMLESS = 1e-4
# A trial's solve may stop this share of the risk short.
TRIAL_DECREMENT = 3e-5


@dataclass(frozen=True, eq=False)
class Trial:
    """`losses` has one weighted sum per hand tried. `central` (P, C) is the probes' mean model."""

    penalty: float
    losses: np.ndarray
    penalty_term: float
    central: np.ndarray


class Tuner(Protocol):
    #: Half of the loss's mean second derivative, which makes penalties comparable.
    curvature: float

    def trials(self, columns: np.ndarray, hands: int) -> Callable[[float], Trial]:
        """A function that tries one penalty on these columns, with the first `hands` hands."""

    def solver(self, columns: np.ndarray, trial: Trial) -> Solver:
        """The solver on all hands."""


def tune(tuner: Tuner, columns: np.ndarray, hands: int, rows: int, noise: float) -> Trial:
    """Walk downhill in the penalty. `noise` is the part of the risk that no model changes."""
    attempt = tuner.trials(columns, hands)
    best = attempt(tuner.curvature * FIRST_PULL / rows)
    for factor in (1 / STEP, STEP):
        first = best
        while WEAKEST < best.penalty * factor / tuner.curvature < STRONGEST:
            trial, risk = attempt(best.penalty * factor), best.losses.mean() + noise
            if trial.losses.mean() >= best.losses.mean():
                break
            gain, best = best.losses.mean() - trial.losses.mean(), trial
            if max(gain, best.penalty_term) < HARMLESS * risk:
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
            term = penalty * squared_length(models[..., None]).mean()
            return Trial(penalty, np.array(losses), term, models.mean(axis=0)[:, None])

        return attempt

    def solver(self, columns: np.ndarray, trial: Trial) -> Solver:
        return QuadraticSolver(self.total.select(columns), self.floor, trial.penalty)


class IterativeTuner:
    def __init__(
        self, hands: Sequence[Sequence[Piece]], labeling: Labeling, probes: np.ndarray
    ) -> None:
        self.hands, self.floor, self.probes = hands, labeling.floor, probes
        self.weights = probes.mean(axis=0)
        self.overall = labeling.mean_label(self.weights)
        # Hard labels have no finite link and no curvature, so they start nearer to their mean.
        self.softening = 0.02 if labeling.floor.any() or _soft(labeling, self.weights) else 0.3
        self.systems = [Passes(hand).total(self._least_squares) for hand in hands]
        self.curvature = float(sum(system[0, 0] for system in self.systems) / 2)
        constant = labeling.losses[0].link.raw(self.overall)[..., None]
        spread = labeling.distances(np.repeat(constant, len(labeling), axis=0))[0]
        self.size = float(self.weights @ (self.floor + spread))

    def _least_squares(self, piece: Piece) -> np.ndarray:
        """(P, P + C) the normal equations for fitting the link of the merged labels."""
        design, labeling = piece
        label = labeling.label_mass @ self.weights / (labeling.mass @ self.weights)[:, None]
        mean = label + self.softening * (self.overall - label)
        curvature = (labeling.information(mean) @ self.weights).mean(axis=1)
        raw = labeling.losses[0].link.raw(mean)
        side = design.transposed_times(curvature[:, None] * raw)
        return np.hstack([design.gram(curvature, np.float32), side])

    def trials(self, columns: np.ndarray, hands: int) -> Callable[[float], Trial]:
        parts = [Passes(hand).select(columns) for hand in self.hands]
        total, width = np.sum(self.systems, axis=0), len(self.systems[0])
        rests = [(total - system)[columns] for system in self.systems[:hands]]
        last: dict[int, np.ndarray] = {}

        def attempt(penalty: float) -> Trial:
            losses = []
            for hand, system in enumerate(rests):
                factor = cholesky(definite(system[:, columns], penalty))
                if hand not in last:
                    start = solve_with(factor, system[:, width:])
                    last[hand] = np.repeat(start[None], len(self.probes), axis=0)
                rest = Passes([p for h, part in enumerate(parts) if h != hand for p in part.pieces])
                last[hand] = self._descend(rest, last[hand], factor, penalty)
                losses.append((parts[hand].distances(last[hand]) * self.probes).sum(axis=1).mean())
            term = penalty * squared_length(last[0]).mean()
            return Trial(penalty, np.array(losses), term, last[0].mean(axis=0))

        return attempt

    def _descend(
        self, passes: Passes, start: np.ndarray, factor: np.ndarray, penalty: float
    ) -> np.ndarray:
        def precondition(_: np.ndarray, gradient: np.ndarray) -> np.ndarray:
            columns = gradient.transpose(1, 0, 2)
            solved = solve_with(factor, columns.reshape(len(factor), -1))
            return solved.reshape(columns.shape).transpose(1, 0, 2)

        def done(_: np.ndarray, __: np.ndarray, decrement: np.ndarray) -> np.ndarray:
            return decrement <= TRIAL_DECREMENT * self.size

        return passes.minimize(self.probes, start, penalty, precondition, done, np.float32)

    def solver(self, columns: np.ndarray, trial: Trial) -> Solver:
        passes = Passes([piece for hand in self.hands for piece in hand]).select(columns)
        return IterativeSolver(passes, self.floor, trial.penalty, trial.central)


def _soft(labeling: Labeling, weights: np.ndarray) -> bool:
    merged = labeling.label_mass @ weights / (labeling.mass @ weights)[:, None]
    return bool((merged > 0).mean() > 0.99)
