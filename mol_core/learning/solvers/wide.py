"""Ridge regression under any loss on features too many for a Gram matrix, with cross-validation.

All inner folds are solved at once by conjugate gradients, while the penalty falls step by step.
A ridge shrinks the predictions' spread along with the noise, so each step is also tried stretched.
"""

from typing import cast

import numpy as np
from scipy import sparse, special

from mol_core.learning.features.design import Design, row_slices
from mol_core.learning.labeling import Labeling
from mol_core.problem.divergences import Divergence

# Penalties, in rows: one row of length 1 adds this much curvature to the loss.
PENALTY_ROWS = 16 / 4.0 ** np.arange(9)
STRETCHES = np.array([0, 0.5, 0.8, 1, 1.2, 1.5, 2, 3, 4.5])
# A step must lower the held-out risk by this share, and the path ends after so many that do not.
GAIN = 2e-3
PATIENCE = 2
# A step counts as two of those if its log-likelihood is this far behind.
CLEAR = 3.0
# A penalty is solved once the preconditioned gradient's square has fallen to this share.
SOLVED = 0.02
MOST_PASSES = 12
# Under an exponential link, the most that a raw prediction moves in a trial step.
LONGEST_MOVE = 2.0


def cross_fit(design: Design, labeling: Labeling, fold: np.ndarray) -> np.ndarray:
    """(P, C, folds) coefficients, each without the rows of one (n,) `fold`.

    They lower the sum of the labeling's objectives from the design's offset, which it must have.
    """
    assert design.offset is not None
    shape = design.width, labeling.label.shape[2], fold.max() + 1
    coefficients, own = np.zeros(shape, dtype=np.float32), np.flatnonzero(labeling.mass.any(axis=1))
    if len(np.unique(fold[own])) > 1:
        offset = design.offset[own]
        design = design if len(own) == len(design) else design.take(own)
        words = cast(sparse.csr_array, design.leaves)
        # Few rows have few of the terms. Many have most, and are not worth a copy.
        used = np.flatnonzero(words.sum(axis=0))
        if 2 * len(used) > words.shape[1]:
            used = np.arange(words.shape[1])
        else:
            words = words[:, used]
        columns = np.append(np.arange(design.dense.shape[1]), design.dense.shape[1] + used)
        features = Design(design.dense, words)
        path = _Path(features, offset, labeling.take(own), fold[own], shape[2])
        coefficients[columns] = path.best()
    return coefficients


def cross_predict(
    design: Design, mass: np.ndarray, label: np.ndarray, loss: Divergence, fold: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (P, C) model for new rows, and what is added to each row's offset when it is held out."""
    coefficients = cross_fit(design, Labeling.single(mass, label, loss), fold)
    held_out = design.raw(coefficients)[np.arange(len(design)), :, fold]
    return coefficients.mean(axis=2), design.less_offset(held_out)


class _Path:
    """Arrays end in an axis of folds. `raw` is what the coefficients add to the offset."""

    def __init__(
        self, design: Design, offset: np.ndarray, labeling: Labeling, fold: np.ndarray, folds: int
    ) -> None:
        self.design, self.labeling, self.fold = design, labeling, fold
        self.link, self.offset = labeling.losses[0].link, offset[..., None]
        everything = np.ones(len(labeling.losses))
        curvature = (labeling.information(self.link.mean(offset)) @ everything).mean(axis=1)
        self.curvature = float(curvature.sum()) or 1.0
        # In these units the curvature is 1, whatever the loss and the size of the labels.
        curvature = (curvature / self.curvature).astype(np.float32)
        self.mass = labeling.mass[..., None] * (fold[:, None] != np.arange(folds))[:, None]
        squares = (_squares(design.take(at), curvature[at]) for at in row_slices(len(design)))
        self.diagonal = np.sum(list(squares), axis=0)[:, None, None]
        self.rows = curvature.sum() ** 2 / (curvature @ curvature or 1)
        self.length = float(self.diagonal[1:].sum()) or 1.0
        self.raw = np.zeros((*offset.shape, folds))
        self.coefficients = np.zeros((design.width, *self.raw.shape[1:]), dtype=np.float32)

    def best(self) -> np.ndarray:
        """Few rows cannot tell the best step, so each counts by its held-out likelihood."""
        mean, evidence, misses = np.zeros_like(self.coefficients), -np.inf, 0
        lowest = plain = np.inf
        for penalty_rows in PENALTY_ROWS:
            self._solve(penalty_rows * self.length / self.rows)
            risks = self._held_out_risks()
            if lowest == np.inf:
                # The risk that counts as one unit of deviance, unless the loss has its own.
                dispersion = self.labeling.losses[0].dispersion or risks[0] or 1.0
            logs = -self.rows / 2 * risks / dispersion
            total = np.logaddexp(evidence, special.logsumexp(logs))
            mean *= float(np.exp(evidence - total))
            mean += float(np.exp(logs - total) @ STRETCHES) * self.coefficients
            unstretched = risks[STRETCHES == 1].item()
            better = risks.min() < lowest * (1 - GAIN) or unstretched < plain * (1 - GAIN)
            evidence, lowest, plain = total, min(lowest, risks.min()), min(plain, unstretched)
            misses = 0 if better else misses + 1 + (logs.max() < total - CLEAR)
            if misses >= PATIENCE:
                break
        return mean

    def _held_out_risks(self) -> np.ndarray:
        """Labels move toward the offset by one row's share, so a few rows never prove certainty."""
        held = self.raw[np.arange(len(self.fold)), :, self.fold]
        raw, risks = self.offset + held[..., None] * STRETCHES, np.zeros(len(STRETCHES))
        for k, loss in enumerate(self.labeling.losses):
            label = self.labeling.label[:, k]
            label = label + (self.link.mean(self.offset[..., 0]) - label) / (len(label) + 1)
            risks += self.labeling.mass[:, k] @ loss.value(label, raw)
        return risks

    def _residual(self, raw: np.ndarray) -> np.ndarray:
        total, label = np.zeros_like(raw), self.labeling.label[..., None]
        for k, loss in enumerate(self.labeling.losses):
            total += self.mass[:, k, None] * loss.gradient(label[:, k], raw + self.offset)
        return total / self.curvature

    def _solve(self, penalty: float) -> None:
        """The folds are so alike that they share each step's length."""
        ridge = np.full_like(self.coefficients, penalty)
        ridge[0] = 0
        scaling = 1 / np.maximum(self.diagonal + ridge, np.finfo(np.float32).tiny)
        residual, step = self._residual(self.raw), 0.5
        direction, before = np.zeros((2, *ridge.shape), dtype=np.float32)
        first = last = np.inf
        for passes in range(MOST_PASSES):
            flat = residual.astype(np.float32).reshape(len(residual), -1)
            gradient = self.design.transposed_times(flat).reshape(ridge.shape)
            gradient += ridge * self.coefficients
            scaled = gradient * scaling
            size = _dot(scaled, gradient)
            first = first if passes else size
            if size <= SOLVED * first:
                return
            # Polak and Ribiere's rule, which starts over by itself where progress stalls.
            direction *= max((size - _dot(scaled, before)) / last, 0)
            direction -= scaled
            move, before, last = self.design.raw(direction).astype(float), gradient, size
            if self.link.bounded:
                step = min(step, LONGEST_MOVE / (float(np.abs(move).max()) or 1))
            # The slopes at both ends of a trial step say where the minimum lies.
            bend = _dot(self._residual(self.raw + step * move) - residual, move)
            bend += step * _dot(ridge * direction, direction)
            if bend <= 0:
                return
            share = -_dot(gradient, direction) / bend
            length = step * (min(max(share, -1), 3) if self.link.bounded else share)
            self.coefficients += length * direction
            self.raw += length * move
            residual, step = self._residual(self.raw), abs(length) or step


def _squares(design: Design, weights: np.ndarray) -> np.ndarray:
    assert design.leaves is not None
    return np.append(weights @ design.dense**2, weights @ design.leaves.power(2))


def _dot(left: np.ndarray, right: np.ndarray) -> float:
    return float(np.vdot(left, right))


def side_by_side(matrices: list[sparse.csr_array]) -> sparse.csr_array:
    return matrices[0] if len(matrices) == 1 else sparse.hstack(matrices, format="csr")
