"""Solve a convex monotone scalarizer, with limits, through the weighted sum that has its optimum.

The optimal value of a weighted sum is concave in the weights, and its gradient is the risks. So
near solved weights w the front is R(w + d) = R + J d - (d' J d / 2) 1, with J symmetric. Each
round minimizes the scalarizer on that surface and solves the weights that it finds.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize

from mol_core.front.scalarizers import Scalarizer, trim
from mol_core.learning.solvers.solver import Solutions, Solver

MAX_ROUNDS = 60
# Relative changes of one weight: to measure J, and after which J is measured again.
NUDGE = 0.01
STALE = 0.05
# One round changes a weight by at most this factor.
TRUST = 2.5
# As shares of each range: where an exact search stops, and where a rough one does.
EXACT = 1e-9
ROUGH = 1e-4
# Cutting planes per round, for a function with kinks.
CUTS = 20

Score = Callable[[np.ndarray], float]
Gradient = Callable[[np.ndarray], np.ndarray]


def search(
    solver: Solver, scalarizer: Scalarizer, start: np.ndarray, min_weight: float, *, exact: bool
) -> Solutions:
    """The best model on the trimmed simplex. If the limits rule all out, the nearest to them."""
    span = scalarizer.scales.span
    slack = 0.0 if exact else float(span.min()) * ROUGH
    if scalarizer.rule == "sum":
        free = solver.solve(trim(scalarizer.slopes, min_weight)[None], slack)
        if scalarizer.allows(free.risks)[0]:
            return free
    current = solver.solve(trim(start, min_weight)[None], slack)
    tolerance = max(EXACT if exact else ROUGH, 1e-13 * float((current.risks[0] / span).max()))
    reach, last, measured_at, slopes = np.log(TRUST), np.zeros(len(span)), None, np.empty(0)
    for _ in range(MAX_ROUNDS):
        weights, risks = current.weights[0], current.risks[0]
        if measured_at is None or np.abs(np.log(weights / measured_at)).max() > STALE:
            measured_at, slopes = weights, _sensitivity(solver, weights, risks, slack)
        surface = _Surface(weights, risks, _tangent(slopes, weights), span)
        move = surface.best(scalarizer, reach, min_weight, margin=4 * tolerance)
        if np.abs(surface.change(move)).max() < tolerance:
            break
        if move @ last < -0.5 * last @ last:
            reach = np.abs(move).max() / 2
        last = move
        current = solver.solve(trim(weights * (1 + move), min_weight)[None], slack)
    return current


def _sensitivity(
    solver: Solver, weights: np.ndarray, risks: np.ndarray, slack: float
) -> np.ndarray:
    nudged = weights * (1 + NUDGE * np.eye(len(weights)))
    moved = solver.solve(nudged / nudged.sum(axis=1, keepdims=True), slack).risks
    return np.asarray((moved - risks).T / (NUDGE * weights))


def _tangent(slopes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The nearest J that a true front could have: symmetric, concave, and with J w = 0."""
    root = np.sqrt(weights)
    off = np.eye(len(root)) - np.outer(root, root)
    values, vectors = np.linalg.eigh(off @ ((slopes + slopes.T) / 2 * np.outer(root, root)) @ off)
    return np.asarray((vectors * np.minimum(values, 0)) @ vectors.T / np.outer(root, root))


@dataclass(frozen=True, eq=False)
class _Surface:
    """A move is each weight's relative change. A change of the risks is in shares of `span`."""

    weights: np.ndarray
    risks: np.ndarray
    slopes: np.ndarray
    span: np.ndarray

    def change(self, move: np.ndarray) -> np.ndarray:
        step = self.weights * move
        linear = self.slopes @ step
        return np.asarray((linear - step @ linear / 2) / self.span)

    def jacobian(self, move: np.ndarray) -> np.ndarray:
        linear = self.slopes @ (self.weights * move)
        return np.asarray((self.slopes - linear) * self.weights / self.span[:, None])

    def best(
        self, scalarizer: Scalarizer, reach: float, min_weight: float, margin: float
    ) -> np.ndarray:
        count = len(self.weights)
        lows = np.minimum(np.maximum(np.expm1(-reach), min_weight / self.weights - 1), 0)
        limits = np.full(count, np.inf) if scalarizer.limits is None else scalarizer.limits
        room = (limits - self.risks) / self.span - margin
        program = _Program(self, [(low, np.expm1(reach)) for low in lows], room)

        move, limited = np.zeros(count), np.isfinite(room)
        if (room < 0).any():
            unlimited = _Program(self, program.bounds, np.full(count, np.inf))
            move = unlimited.lowest(np.eye(count)[limited], -room[limited], move)
            if (self.change(move) > room + margin / 2).any():
                return move
        if callable(scalarizer.rule):
            return self._best_of_function(scalarizer, program, move)
        planes = np.diag(scalarizer.slopes * self.span)
        levels = scalarizer.weights * scalarizer.scales.apply(self.risks, scalarizer.scale)
        if scalarizer.rule == "sum":
            return program.lowest(planes.sum(axis=0)[None], np.zeros(1), move)
        used = scalarizer.weights > 0
        return program.lowest(planes[used], levels[used], move)

    def _best_of_function(
        self, scalarizer: Scalarizer, program: "_Program", move: np.ndarray
    ) -> np.ndarray:
        """Gradients are enough if it is smooth; cutting planes find a kink."""

        def score(change: np.ndarray) -> float:
            return float(scalarizer.score((self.risks + self.span * change)[None])[0])

        def gradient(change: np.ndarray, step: float) -> np.ndarray:
            steps = step * np.eye(len(change))
            return np.array([score(change + s) - score(change - s) for s in steps]) / (2 * step)

        moves = [program.smooth(score, lambda change: gradient(change, 1e-6), move), move]
        rng, planes, levels = np.random.default_rng(0), [], []
        for _ in range(CUTS):
            # Just off the point, since differences that straddle a kink give no true plane.
            change = self.change(moves[-1]) + 1e-5 * rng.random(len(move))
            planes.append(gradient(change, 1e-7))
            levels.append(score(change) - planes[-1] @ change)
            moves.append(program.lowest(np.array(planes), np.array(levels), moves[-1]))
            if np.abs(moves[-1] - moves[-2]).max() < EXACT:
                break
        return min(filter(program.allows, moves), key=lambda m: score(self.change(m)), default=move)


@dataclass(frozen=True, eq=False)
class _Program:
    """Moves within `bounds` that keep the weights' sum, and change no risk by more than `room`."""

    surface: _Surface
    bounds: list[tuple[float, float]]
    room: np.ndarray

    def allows(self, move: np.ndarray) -> bool:
        return bool((self.surface.change(move) <= self.room + EXACT).all())

    def lowest(self, planes: np.ndarray, levels: np.ndarray, start: np.ndarray) -> np.ndarray:
        """Minimize the highest of `levels + planes @ change`."""
        surface, size = self.surface, np.abs(planes).max() or 1.0
        planes, levels = planes / size, (levels - levels.max()) / size
        below = {
            "type": "ineq",
            "fun": lambda x: x[-1] - levels - planes @ surface.change(x[:-1]),
            "jac": lambda x: np.c_[-planes @ surface.jacobian(x[:-1]), np.ones(len(levels))],
        }
        top = (levels + planes @ surface.change(start)).max()
        last = np.eye(len(start) + 1)[-1]
        return self._run(lambda x: x[-1], lambda _: last, np.append(start, top), below)

    def smooth(self, score: Score, gradient: Gradient, start: np.ndarray) -> np.ndarray:
        surface, origin = self.surface, np.zeros(len(start))
        level, size = score(origin), np.abs(gradient(origin)).max() or 1.0

        def slope(x: np.ndarray) -> np.ndarray:
            return np.append(gradient(surface.change(x[:-1])) @ surface.jacobian(x[:-1]), 0) / size

        return self._run(
            lambda x: (score(surface.change(x[:-1])) - level) / size, slope, np.append(start, 0)
        )

    def _run(self, score: Score, gradient: Gradient, start: np.ndarray, *more: Any) -> np.ndarray:
        """The variables are the move and the level of a maximum. `more` are constraints."""
        surface, limited = self.surface, np.isfinite(self.room)
        total = np.append(surface.weights, 0)
        constraints = [*more, {"type": "eq", "fun": total.dot, "jac": lambda _: total}]
        if limited.any():
            constraints.append(
                {
                    "type": "ineq",
                    "fun": lambda x: (self.room - surface.change(x[:-1]))[limited],
                    "jac": lambda x: np.pad(-surface.jacobian(x[:-1])[limited], ((0, 0), (0, 1))),
                }
            )
        found = optimize.minimize(
            score,
            start,
            jac=gradient,
            method="SLSQP",
            bounds=[*self.bounds, (None, None)],
            constraints=constraints,
            options={"ftol": 1e-16, "maxiter": 100},
        ).x
        return np.asarray((found if np.isfinite(found).all() else start)[:-1])
