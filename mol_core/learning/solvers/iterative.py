"""Losses without moments: one L-BFGS run serves all trade-offs.

Each model starts from an interpolation of those solved before it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial

import numpy as np

from mol_core.learning.features.design import row_slices
from mol_core.learning.solvers.batched_loss import BatchedLoss, squared_length
from mol_core.learning.solvers.cone import Cone
from mol_core.learning.solvers.lbfgs import Done
from mol_core.learning.solvers.preconditioner import Preconditioner
from mol_core.learning.solvers.solver import Solutions, Solver, apart, log_ratios, spread
from mol_core.problem.preparing.pool import Mapper

# Decrements, as shares of the risk, at which to stop: in float32, and in float64.
SINGLE = 1e-13
DOUBLE = 1e-19
# A solve has stalled if it cannot prove this share of the risk.
STALLED = 3e-6
# Under a weak penalty a decrement misses the flat directions, so a fold proves this share.
FLAT = 1e-3
# A Hessian costs about this many passes, so a model that has taken as many gets its own.
PATIENCE = 8
# Under a weak penalty the Hessians are taken anew after so many passes, at most so often.
STALE = 4 * PATIENCE
RENEWALS = 4
# Rows times coefficients below which a float64 pass is mostly overhead.
CHEAP_CELLS = 400_000
# Interpolation takes this many models, no two closer than this in log ratios.
MAX_ANCHORS = 200
ANCHOR_DISTANCE = 0.05
# Within a cone, each open model holds a few matrices of its faces squared.
CONE_CELLS = 2_000_000


class IterativeSolver:
    convex = True

    def __init__(
        self,
        loss: BatchedLoss,
        floor: np.ndarray,
        penalty: float,
        central: np.ndarray,
        cone: Cone | None = None,
    ) -> None:
        """`central` (P, C) is a rough solution near equal weights."""
        self.loss, self.floor, self.penalty, self.central = loss, floor, penalty, central
        self.cone = cone
        self.cheap = sum(len(design) for design, _ in loss.chunks) * central.size < CHEAP_CELLS
        self.preconditioner = Preconditioner(loss, penalty, central)
        self._places = np.empty((0, len(floor)))
        self._solved = np.empty((0, *central.shape))
        self._anchors: list[int] = []

    def remember(self, weights: np.ndarray, models: np.ndarray) -> None:
        """Take solved models as starting points."""
        first = len(self._places)
        self._places = np.vstack([self._places, log_ratios(weights)])
        self._solved = np.concatenate([self._solved, models])
        for index in first + spread(self._places[first:], MAX_ANCHORS - len(self._anchors)):
            far = apart(self._places[[index]], self._places[self._anchors]) > ANCHOR_DISTANCE
            if far.all() and len(self._anchors) < MAX_ANCHORS:
                self._anchors.append(index)

    def fit(self, weights: np.ndarray) -> np.ndarray:
        if self.preconditioner.weak and self.loss.kind.proves_folds:
            return self.solve(weights, FLAT * weights @ self._sizes).models
        enough = self.loss.kind.fold_decrement * weights @ self._sizes
        return self._in_waves(weights, lambda open_, _, decrement: decrement < enough[open_])

    def solve(self, weights: np.ndarray, slack: float | np.ndarray = 0.0) -> Solutions:
        allowed, sizes = np.broadcast_to(slack, len(weights)), weights @ self._sizes

        def until(floor: float) -> Done:
            return lambda open_, gradient, decrement: (
                (decrement < floor * sizes[open_]) | (self._slack(gradient) < allowed[open_] / 2)
            )

        proven = np.full(len(weights), np.inf)
        if np.isinf(allowed).all():
            models = self.fit(weights)
        else:
            models = self._in_waves(weights, until(SINGLE), final=False)
            # In float64 this takes one pass for a model that is proven already.
            done = until(DOUBLE)

            def record(open_: np.ndarray, gradient: np.ndarray, drop: np.ndarray) -> np.ndarray:
                proven[open_] = self._slack(gradient)
                return np.asarray(done(open_, gradient, drop) | (proven[open_] < allowed[open_]))

            models = self._minimize(weights, models, record, np.float64)
            stalled = proven > np.maximum(allowed, STALLED * sizes)
            if stalled.any() and self.preconditioner.refine():
                models = self._minimize(weights, models, record, np.float64)
            self.remember(weights, models)
        penalties = self.penalty * squared_length(models)[:, None]
        risks = self.floor + np.maximum(self.loss.distances(models), 0) + penalties
        return Solutions(weights, risks, proven, models)

    def _slack(self, gradient: np.ndarray) -> np.ndarray:
        """The ridge makes the problem strongly convex, which turns a gradient into a proof.

        The free intercept adds its gradient times its distance from the optimum, taken as a unit.
        """
        intercept = self.loss.kind.unit * np.abs(gradient[:, 0]).sum(axis=1)
        return np.asarray(squared_length(gradient) / (4 * self.penalty) + intercept)

    def _in_waves(self, weights: np.ndarray, done: Done, *, final: bool = True) -> np.ndarray:
        """Solve a few spread-out weights first, so that the many start next to their optima.

        Models that are not `final` go on to a proof. They take no last, unchecked step, which
        lowers the value but may raise the gradient that was just small enough.
        """
        models = np.empty((len(weights), *self.central.shape))
        wave = 4 * weights.shape[1] + 2
        waves = [np.arange(len(weights))]
        ends = [end for end in (wave, 3 * wave)[: self.loss.kind.waves] if len(weights) > 2 * end]
        if len(self._anchors) < wave and ends:
            first = spread(log_ratios(weights), ends[-1])
            waves = [*np.split(first, ends[:-1]), np.setdiff1d(waves[0], first)]
        for members in waves:
            own, dtype = weights[members], self.preconditioner.dtype
            free = final and dtype is np.float32
            start, among = self._start(own), _among(done, members)
            models[members] = self._minimize(own, start, among, dtype, last_step_free=free)
            if final or members is not waves[-1]:
                self.remember(weights[members], models[members])
        return models

    def _minimize(
        self,
        weights: np.ndarray,
        start: np.ndarray,
        done: Done,
        dtype: type,
        *,
        last_step_free: bool = False,
    ) -> np.ndarray:
        size = max(CONE_CELLS // len(self.cone.matrix) ** 2, 1) if self.cone else len(start)
        if len(start) > size:
            batches = (np.arange(len(start))[at] for at in row_slices(len(start), size))
            each = partial(self._minimize, dtype=dtype, last_step_free=last_step_free)
            return np.vstack([each(weights[at], start[at], _among(done, at)) for at in batches])
        models, slow = self._entered(start.copy()), np.arange(len(start))
        if self._anchors:
            self.preconditioner.start_near(weights, start)
        renewals = iter(range(RENEWALS if self.preconditioner.weak else 0))

        def restart(passes: int, open_: np.ndarray, points: np.ndarray) -> bool:
            if passes == STALE and next(renewals, None) is not None:
                self.preconditioner.forget()
            own, at = weights[slow[open_]], points.reshape(-1, *self.central.shape)
            return passes % PATIENCE == 0 and self.preconditioner.improve(own, at)

        while len(slow):
            models[slow], unfinished = self.loss.minimize(
                weights[slow],
                models[slow],
                self.penalty,
                self.preconditioner.at(weights[slow]),
                _among(done, slow),
                dtype,
                restart,
                self.cone,
                last_step_free=last_step_free,
            )
            slow = slow[unfinished]
        return self._entered(models)

    def _entered(self, models: np.ndarray) -> np.ndarray:
        return self.cone.entered(models) if self.cone else models

    def _start(self, weights: np.ndarray) -> np.ndarray:
        """A cubic radial interpolant, shifted to pass through the nearest solved model."""
        if not self._anchors:
            return np.repeat(self.central[None], len(weights), axis=0)
        places, anchors = log_ratios(weights), self._places[self._anchors]

        def terms(points: np.ndarray) -> np.ndarray:
            return np.hstack([apart(points, anchors) ** 3, np.ones((len(points), 1)), points])

        tail = terms(anchors)[:, len(anchors) :].T
        system = np.vstack([terms(anchors), np.pad(tail, ((0, 0), (0, len(tail))))])
        nearest = len(self._places) - 1 - apart(places, self._places[::-1]).argmin(axis=1)
        shift = terms(places) - terms(self._places[nearest])
        shares = shift @ np.linalg.pinv(system, rcond=1e-12, hermitian=True)[:, : len(anchors)]
        if len(anchors) < weights.shape[1]:
            shares[:] = 0
        return np.asarray(
            self._solved[nearest] + np.tensordot(shares, self._solved[self._anchors], 1)
        )

    @cached_property
    def _sizes(self) -> np.ndarray:
        """(K,) the order of each risk, which tolerances are shares of."""
        distances = self.loss.distances(self.central[None], np.float32)[0]
        return np.asarray(self.floor + np.maximum(distances, 0) + np.finfo(np.float32).tiny)


def _among(done: Done, members: np.ndarray) -> Done:
    return lambda open_, gradient, drop: done(members[open_], gradient, drop)


@contextmanager
def in_threads(solver: Solver, mapper: Mapper) -> Iterator[Solver]:
    """Meanwhile, a solver that passes over the pool sends its chunks to `mapper`."""
    if not isinstance(solver, IterativeSolver):
        yield solver
        return
    solver.loss.mapper = mapper
    try:
        yield solver
    finally:
        solver.loss.mapper = map
