"""Trials of a penalty under a loss without moments. All hands and probes descend together."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy import linalg

from mol_core.learning.features.design import Design
from mol_core.learning.labeling import Labeling
from mol_core.learning.models.tuning import HANDS, WEAK_PULL, Trial
from mol_core.learning.solvers.algebra import cholesky, solve_with
from mol_core.learning.solvers.batched_loss import Passes, Piece, squared_length
from mol_core.learning.solvers.iterative import IterativeSolver
from mol_core.learning.solvers.preconditioner import definite
from mol_core.learning.solvers.solver import Solver

# Shares of the risk that a trial's solve may stop short, and the sketch before the trials.
TRIAL_DECREMENT = 5e-5
SKETCH_DECREMENT = 3e-3
# How far labels move toward their mean for a start, since a link is infinite at 0 and 1.
SOFTENING = {"soft": 0.02, "hard": 0.3}


class IterativeTuner:
    def __init__(
        self, hands: Sequence[Sequence[Piece]], labeling: Labeling, probes: np.ndarray
    ) -> None:
        self.hands, self.floor, self.probes = hands, labeling.floor, probes
        self.weights, self.link = probes.mean(axis=0), labeling.losses[0].link
        self.overall = labeling.mean_label(self.weights)
        constant = self.link.raw(self.overall)[..., None]
        spread = labeling.distances(np.repeat(constant, len(labeling), axis=0))[0]
        self.size = float(self.weights @ (self.floor + spread))
        soft = labeling.floor.any() or (self._merged(labeling) > 0).mean() > 0.99
        self._linearize(partial(self._softened, SOFTENING["soft" if soft else "hard"]))
        self.curvature = float(self.systems[:, 0, 0].sum() / 2)
        if not soft:
            # Hard labels say little about the curvature at the optimum; a rough model does.
            columns = np.arange(self.systems.shape[1])
            attempt = self._trials(columns, 1, self.weights[None], SKETCH_DECREMENT)
            sketch = attempt(self.curvature * WEAK_PULL / len(labeling)).central
            self._linearize(lambda piece: self.link.mean(piece[0].times(sketch.astype(np.float32))))

    def _merged(self, labeling: Labeling) -> np.ndarray:
        mass = labeling.mass @ self.weights
        return np.asarray(labeling.label_mass @ self.weights / mass[:, None])

    def _softened(self, softening: float, piece: Piece) -> np.ndarray:
        label = self._merged(piece[1])
        return np.asarray(label + softening * (self.overall - label))

    def _linearize(self, mean_of: Callable[[Piece], np.ndarray]) -> None:
        """Per hand, (P, P + C) the normal equations for fitting the link of these means."""

        def system(piece: Piece) -> np.ndarray:
            (design, labeling), mean = piece, mean_of(piece)
            curvature = (labeling.information(mean) @ self.weights).mean(axis=1)
            side = (curvature[:, None] * self.link.raw(mean)).astype(np.float32)
            both = [design.gram(curvature, np.float32), design.transposed_times(side)]
            return np.hstack(both, dtype=np.float64)

        self.systems = np.array([Passes(hand).total(system) for hand in self.hands])

    def trials(self, columns: np.ndarray, hands: int) -> Callable[[float], Trial]:
        return self._trials(columns, hands, self.probes, TRIAL_DECREMENT)

    def _trials(
        self, columns: np.ndarray, hands: int, probes: np.ndarray, decrement: float
    ) -> Callable[[float], Trial]:
        parts = [Passes(hand).select(columns) for hand in self.hands]
        rests = (self.systems.sum(axis=0) - self.systems[:hands])[:, columns]
        hessians, sides = rests[:, :, columns], rests[:, :, self.systems.shape[1] :]
        if hands == 1:
            passes = Passes([piece for part in parts[1:] for piece in part.pieces])
        else:
            passes = Passes([_without_each_hand(parts)])
        weights = linalg.block_diag(*[probes] * hands)
        hand_of = np.repeat(np.arange(hands), len(probes))
        last: np.ndarray | None = None

        def attempt(penalty: float) -> Trial:
            nonlocal last
            factors = [cholesky(matrix) for matrix in definite(hessians, penalty)]

            def precondition(open_: np.ndarray, gradient: np.ndarray) -> np.ndarray:
                solved = np.empty_like(gradient)
                for hand in np.unique(hand_of[open_]):
                    own = hand_of[open_] == hand
                    side = gradient[own].transpose(1, 0, 2)
                    step = solve_with(factors[hand], side.reshape(len(columns), -1))
                    solved[own] = step.reshape(side.shape).transpose(1, 0, 2)
                return solved

            def done(_: np.ndarray, __: np.ndarray, drop: np.ndarray) -> np.ndarray:
                return drop <= decrement * self.size

            if last is None:
                last = np.array(list(map(solve_with, factors, sides)))[hand_of]
            last = passes.minimize(weights, last, penalty, precondition, done, np.float32)[0]
            models = last.reshape(hands, len(probes), *last.shape[1:])
            losses = [
                (part.distances(own, np.float32) * probes).sum(axis=1).mean()
                for part, own in zip(parts, models, strict=False)
            ]
            term = penalty * squared_length(models[0]).mean() / HANDS
            return Trial(penalty, np.array(losses), term, models[0].mean(axis=0))

        return attempt

    def solver(self, columns: np.ndarray, trial: Trial) -> Solver:
        passes = Passes([piece for hand in self.hands for piece in hand]).select(columns)
        return IterativeSolver(passes, self.floor, trial.penalty, trial.central)


def _without_each_hand(parts: Sequence[Passes]) -> Piece:
    """A small pool as one piece, with a copy of the objectives for each hand that omits it."""
    designs, labelings = zip(*(piece for part in parts for piece in part.pieces), strict=True)
    count, first = len(parts), labelings[0]
    hand = np.repeat(np.arange(count), [sum(len(d) for d, _ in part.pieces) for part in parts])
    rows, mass, label = (
        np.concatenate([getattr(each, key) for each in labelings])
        for key in ("rows", "mass", "label")
    )
    labeling = Labeling(
        rows,
        np.hstack([mass * (hand != omitted)[:, None] for omitted in range(count)]),
        np.tile(label, (1, count, 1)),
        np.tile(first.floor, count),
        np.tile(first.size, count),
        first.losses * count,
    )
    return Design(np.vstack([design.dense for design in designs])), labeling
