"""Ridge regression under any loss, tuned on each unit's prediction with that unit left out.

Leaving a unit out is one Newton step from the full fit, which is exact under square loss. The
penalty falls step by step, so that one Newton step also carries the fit from each to the next.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from mol_core.learning.features.design import Design
from mol_core.learning.solvers.algebra import cholesky, ridged, solve_with
from mol_core.learning.solvers.wide import cross_predict
from mol_core.learning.teachers.data import TeacherData
from mol_core.problem.holding_out.splits import FOLDS, split_units
from mol_core.problem.limits import MANY_CLASSES

# Penalties, in rows: one row adds this much curvature to the loss.
PENALTY_ROWS = 10 ** np.arange(3, -4.1, -0.5)
# A smaller penalty must lower the held-out risk by this share.
GAIN = 1e-4
# Newton's steps divide by the curvature, which vanishes where classes separate.
LEAST_CURVATURE = 1e-8
POLISH_STEPS = 2
# Rows times squared features from which every other penalty is skipped.
COSTLY = 3e7
# A penalty of so many rows keeps every leverage far enough from 1 for float32 to tell.
FIRM_ROWS = 0.1
# Rows per feature from which one eigendecomposition costs less than a product for each penalty.
TALL = 3


@dataclass(frozen=True, eq=False)
class Ridge:
    """coefficients: (P, C). held_out: (n, C) raw predictions, and `risk` their mean loss."""

    coefficients: np.ndarray
    held_out: np.ndarray
    risk: float


def fit_ridge(features: np.ndarray, data: TeacherData) -> Ridge:
    """`features` (n, P) start with a column of ones, which is not penalized."""
    if features.shape[1] > len(features) + 1:
        # The solution lies in the span of the rows, which is then the smaller space.
        basis = linalg.block_diag([[1.0]], np.linalg.qr(features[:, 1:].T)[0])
        ridge = fit_ridge(features @ basis, data)
        return Ridge(basis @ ridge.coefficients, ridge.held_out, ridge.risk)

    if data.label.shape[1] > MANY_CLASSES:
        return _cross_fitted(features, data)

    path, best, misses = _Path(features, data), None, 0
    # A penalty far above the features' own curvature leaves the constant, whatever it is.
    grid = PENALTY_ROWS[len(features) * 30 >= PENALTY_ROWS]
    stride = 1 + path.costly
    for penalty_rows in grid[::stride]:
        candidate = path.step(penalty_rows)
        if best is None or candidate.risk < best[1].risk * (1 - GAIN):
            best, misses = (penalty_rows, candidate), 0
        elif (misses := misses + stride) >= 2 and penalty_rows <= 3:
            break
    assert best is not None
    penalty_rows, ridge = best
    path.coefficients = ridge.coefficients.copy()
    for _ in range(0 if data.loss.quadratic else POLISH_STEPS // stride):
        ridge = path.step(penalty_rows)
    return ridge


def _cross_fitted(features: np.ndarray, data: TeacherData) -> Ridge:
    """Many classes, all at once: one at a time, each takes a Gram matrix and they settle slowly."""
    center, start = features[:, 1:].mean(axis=0), data.loss.link.raw(data.mean)
    centered = features[:, 1:] - center
    # The penalty is the same along any axes, and the principal ones need few passes.
    axes = np.linalg.eigh(centered.T @ centered)[1]
    turned = np.hstack([features[:, :1], centered @ axes], dtype=np.float32)
    design = Design(turned, None, np.repeat(start, len(data), axis=0))
    fold = split_units(data.unit, data.label.argmax(axis=1), FOLDS, np.random.default_rng(0))
    model, added = cross_predict(
        design, data.weight / data.weight.sum(), data.label, data.loss, fold
    )
    slopes, held_out = axes @ model[1:], start + added
    coefficients = np.vstack([start + model[0] - center @ slopes, slopes])
    return Ridge(coefficients, held_out, data.held_out_risk(held_out))


class _Path:
    def __init__(self, features: np.ndarray, data: TeacherData) -> None:
        self.features, self.data, self.loss = features, data, data.loss
        self.coefficients = np.zeros((features.shape[1], data.label.shape[1]))
        self.coefficients[0] = self.loss.link.raw(data.mean)
        start = self.loss.link.mean(self.coefficients[:1])
        self.curvature = float(self.loss.information(start).mean())
        self.units, self.costly = _by_size(data.unit), features.size * features.shape[1] > COSTLY
        if self.loss.quadratic:
            self.gram = _gram(features, self.curvature * data.weight)

    def step(self, penalty_rows: float) -> Ridge:
        """One Newton step for each output in turn."""
        penalty, weight = penalty_rows * self.curvature, self.data.weight
        raw = self.features @ self.coefficients
        outputs = raw.shape[1]
        shifts = np.empty_like(raw)
        for output, (own, label) in enumerate(_each_output(raw, self.data.label)):
            information = self.loss.information(self.loss.link.mean(own))[:, 0]
            curvature = weight * np.maximum(information, LEAST_CURVATURE * self.curvature)
            gram = self.gram if self.loss.quadratic else _gram(self.features, curvature)
            factor = cholesky(ridged(gram, penalty))
            self._newton(self.coefficients[:, output], own, label, factor, penalty)
            raw[:, output] = own[:, 0]
            residual = weight * self.loss.gradient(label, own)[:, 0]
            shifts[:, output] = self._shifts(self._whitened(factor, penalty), curvature, residual)
        if outputs > 1:
            # Softmax ignores what the outputs have in common, and each output's step has taken
            # that part for its own.
            self.coefficients -= self.coefficients.mean(axis=1, keepdims=True)
            raw -= raw.mean(axis=1, keepdims=True)
            shifts *= 1 - 1 / outputs
        return Ridge(self.coefficients.copy(), raw + shifts, self.data.held_out_risk(raw + shifts))

    def _newton(
        self,
        own: np.ndarray,
        raw: np.ndarray,
        label: np.ndarray,
        factor: np.ndarray,
        penalty: float,
    ) -> None:
        """Moves the (P,) coefficients `own`, and with them the first column of `raw`."""
        weight = self.data.weight

        def objective() -> float:
            return float(weight @ self.loss.value(label, raw) + penalty / 2 * own[1:] @ own[1:])

        gradient = (weight * self.loss.gradient(label, raw)[:, 0]) @ self.features
        gradient[1:] += penalty * own[1:]
        before, start, direction = objective(), own.copy(), solve_with(factor, gradient)
        for length in (*0.5 ** np.arange(12), 0):
            own[:] = start - length * direction
            raw[:, 0] = self.features @ own
            if self.loss.quadratic or objective() <= before:
                return

    @cached_property
    def _single(self) -> np.ndarray:
        return self.features.astype(np.float32)

    @cached_property
    def _principal(self) -> tuple[np.ndarray, np.ndarray]:
        """The features along axes that make the Gram matrix diagonal, and that diagonal."""
        total, center = self.gram[0, 0], self.gram[0, 1:] / self.gram[0, 0]
        values, axes = np.linalg.eigh(self.gram[1:, 1:] - total * np.outer(center, center))
        turn = linalg.block_diag([[1.0]], axes)
        turn[0, 1:] = -center @ axes
        return self.features @ turn, np.r_[total, np.maximum(values, 0)]

    def _whitened(self, factor: np.ndarray, penalty: float) -> np.ndarray:
        """The features along axes that make the penalized Gram matrix the identity."""
        if not self.loss.quadratic or len(self.features) < TALL * len(factor):
            root = linalg.lapack.dtrtri(factor, lower=True)[0].T
            rough = self.costly and penalty >= FIRM_ROWS * self.curvature
            features = self._single if rough else self.features
            return np.asarray(features @ root.astype(features.dtype, copy=False))
        turned, diagonal = self._principal
        return np.asarray(turned * np.r_[diagonal[0], diagonal[1:] + penalty] ** -0.5)

    def _shifts(
        self, whitened: np.ndarray, curvature: np.ndarray, residual: np.ndarray
    ) -> np.ndarray:
        """How each row's raw prediction moves when its unit leaves."""
        root = np.sqrt(curvature)
        whitened *= root[:, None]
        scaled, shifts = residual / root, np.empty(len(root))
        for members in self.units:
            if members.shape[1] == 1:
                rows = members[:, 0]
                leverage = np.einsum("np,np->n", whitened, whitened)[rows]
                shifts[rows] = scaled[rows] * leverage / np.maximum(1 - leverage, 1e-9)
                continue
            block, side = whitened[members], scaled[members][..., None]
            turned = block.transpose(0, 2, 1)
            if members.shape[1] <= block.shape[2]:
                hat = block @ turned
                moved = np.linalg.solve(_identity_minus(hat), hat @ side)
            else:
                moved = block @ np.linalg.solve(_identity_minus(turned @ block), turned @ side)
            shifts[members] = moved[..., 0]
        return np.asarray(shifts / root)


def _each_output(raw: np.ndarray, label: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Raw predictions and labels with one output first, and all other classes merged beside it.

    An output's turn sees what the caller has written into `raw` for those before it.
    """
    if raw.shape[1] == 1:
        yield raw, label
        return
    before = np.full(len(raw), -np.inf)
    after = [before, *np.logaddexp.accumulate(raw.T[:0:-1])]
    for own, chance in zip(raw.T, label.T, strict=True):
        others = np.logaddexp(before, after.pop())
        yield np.array([own, others]).T, np.array([chance, 1 - chance]).T
        before = np.logaddexp(before, own)


def _identity_minus(hat: np.ndarray) -> np.ndarray:
    return np.asarray((1 + 1e-9) * np.eye(hat.shape[1]) - hat)


def _gram(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scaled = features * np.sqrt(weights)[:, None]
    return np.asarray(scaled.T @ scaled)


def _by_size(unit: np.ndarray) -> list[np.ndarray]:
    """For each size of unit, the (units, size) positions of their rows."""
    order = np.argsort(unit, kind="stable")
    _, starts, sizes = np.unique(unit[order], return_index=True, return_counts=True)
    return [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes)]
